package service

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/rouse/rouse/internal/host/statedir"
)

const envHeader = `# The daemon's secrets, one NAME="value" a line. Restart the service after an edit.` + "\n"

// proxyVariables go with the secrets, since their addresses can hold passwords.
var proxyVariables = []string{"HTTPS_PROXY", "HTTP_PROXY", "ALL_PROXY", "NO_PROXY", "https_proxy", "http_proxy", "all_proxy", "no_proxy"}

// PostgreSQL's clients read these for what a URL leaves out.
var (
	databaseFiles    = []string{"PGPASSFILE", "PGSERVICEFILE", "PGSSLCERT", "PGSSLKEY", "PGSSLROOTCERT"}
	databaseSettings = []string{
		"PGCHANNELBINDING", "PGCONNECT_TIMEOUT", "PGDATABASE", "PGHOST", "PGMAXPROTOCOLVERSION", "PGMINPROTOCOLVERSION", "PGOPTIONS", "PGPASSWORD", "PGPORT",
		"PGREQUIREAUTH", "PGSERVICE", "PGSSLCERTMODE", "PGSSLMODE", "PGSSLNEGOTIATION", "PGSSLPASSWORD", "PGSSLSNI", "PGTARGETSESSIONATTRS", "PGUSER",
	}
)

// Within double quotes, systemd and sh agree on what needs a backslash.
var valueEscaper = strings.NewReplacer(`\`, `\\`, `"`, `\"`, `$`, `\$`, "`", "\\`")

// Secrets is what [Service.SaveSecrets] did, by the names of the variables.
type Secrets struct {
	File    string   `json:"envFile"`
	Saved   []string `json:"saved"`
	Differ  []string `json:"differ"`  // the file keeps a value that may not be this process's
	Missing []string `json:"missing"` // the config needs them, and neither the file nor this process has them
}

// SaveSecrets adds to the environment file those of this process's variables that
// the daemon needs. It changes no line that is there, and leaves the file private.
func (s Service) SaveSecrets() (_ Secrets, err error) {
	result := Secrets{statedir.ServiceEnv(s.StateDir), []string{}, []string{}, []string{}}
	if err := os.MkdirAll(s.StateDir, 0o700); err != nil {
		return result, fmt.Errorf("make the state folder: %w", err)
	}
	file, err := os.OpenFile(result.File, os.O_RDWR|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return result, fmt.Errorf("save the service's secrets: %w", err)
	}
	defer func() { err = errors.Join(err, file.Close()) }()
	old, err := io.ReadAll(file)
	if err = errors.Join(err, file.Chmod(0o600)); err != nil {
		return result, fmt.Errorf("save the service's secrets: %w", err)
	}

	var added strings.Builder
	if len(old) == 0 {
		added.WriteString(envHeader)
	} else if !bytes.HasSuffix(old, []byte("\n")) {
		added.WriteString("\n")
	}
	for _, name := range s.secretNames() {
		value, set := lookupEnv(name)
		line := name + `="` + valueEscaper.Replace(value) + `"` + "\n"
		switch listed := regexp.MustCompile(`(?m)^[ \t]*` + regexp.QuoteMeta(name) + `=`).Match(old); {
		case listed && set && !bytes.Contains(old, []byte(line)):
			result.Differ = append(result.Differ, name)
		case listed: // and unchanged
		case set:
			added.WriteString(line)
			result.Saved = append(result.Saved, name)
		case slices.Contains(s.Variables, name):
			result.Missing = append(result.Missing, name)
		}
	}
	_, err = file.WriteString(added.String())
	return result, err
}

// secretNames returns the names of the variables that the daemon reads, sorted.
func (s Service) secretNames() []string {
	names := slices.Concat(s.Variables, proxyVariables)
	if s.Postgres {
		names = slices.Concat(names, databaseFiles, databaseSettings)
	}
	return slices.Compact(slices.Sorted(slices.Values(names)))
}

// lookupEnv returns a variable of this process. The path of a file is made absolute, since the service starts in another folder.
func lookupEnv(name string) (value string, set bool) {
	value, set = os.LookupEnv(name)
	namesFile := slices.Contains(databaseFiles, name) && value != "" && value != "system" // which stands for the system's roots
	if path, err := filepath.Abs(value); namesFile && err == nil {
		return path, true
	}
	return value, set
}
