package config

import (
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"github.com/rouse/rouse/internal/config/file"
	"github.com/rouse/rouse/internal/rules/schedule"
	"github.com/rouse/rouse/internal/text/secret"
)

// parseListen reads HOST:PORT. It never quotes its text, since a URL could hold a password.
func parseListen(text string) (string, error) {
	if port, err := strconv.ParseUint(text, 10, 16); err == nil {
		return "", fmt.Errorf("a port needs a host; write 127.0.0.1:%d to be reached from this machine only", port)
	}
	host, port, err := net.SplitHostPort(text)
	number, badPort := strconv.ParseUint(strings.TrimSpace(port), 10, 16)
	if host = strings.TrimSpace(host); err != nil || badPort != nil || strings.ContainsAny(host, "@/ ") {
		return "", errors.New("expected HOST:PORT with a port up to 65535, as in 127.0.0.1:7685")
	}
	return net.JoinHostPort(host, strconv.FormatUint(number, 10)), nil
}

// sharePort reports whether two results of parseListen cannot both be bound.
func sharePort(a, b string) bool {
	hostA, portA, _ := net.SplitHostPort(a)
	hostB, portB, _ := net.SplitHostPort(b)
	everywhere := func(host string) bool { return host == "" || net.ParseIP(host).IsUnspecified() }
	return portA == portB && portA != "" && portA != "0" && (hostA == hostB || everywhere(hostA) || everywhere(hostB))
}

// One setting of a PostgreSQL connection string, as in `host=db` or `password='a b'`.
const dsnSetting = `(?s)(\w+)\s*=\s*(?:'((?:[^'\\]|\\.)*)'|((?:[^\s\\]|\\.)*))`

var (
	dsnShape    = regexp.MustCompile(`^(?:` + dsnSetting + `\s*)+$`)
	dsnSettings = regexp.MustCompile(dsnSetting)
	dsnEscape   = regexp.MustCompile(`(?s)\\(.)`)
)

// readStateDir reads the state folder, or returns the default one.
func readStateDir(v file.Value) string {
	if dir := v.Path(); dir != "" {
		return dir
	}
	if base := os.Getenv("XDG_STATE_HOME"); filepath.IsAbs(base) {
		return filepath.Join(base, "rouse")
	}
	home, err := os.UserHomeDir()
	if err != nil {
		v.Fault("there is no default, since %v; name a folder", err)
		return ""
	}
	return filepath.Join(home, ".local", "state", "rouse")
}

// readDatabase reads a PostgreSQL URL or connection string from the variable that v names.
func readDatabase(v file.Value) secret.Text {
	if v.Blank() {
		return secret.Text{}
	}
	text := strings.TrimSpace(v.Credential(file.StandInDatabase).Reveal())
	switch {
	case strings.HasPrefix(text, "postgres://"), strings.HasPrefix(text, "postgresql://"):
		u, err := url.Parse(text)
		if err != nil {
			v.Fault("the URL in %.80s cannot be read; percent-encode the password, as in %%2F for /", v.Word())
			break
		}
		v.KeepSecret(file.Passwords(u)...)
	case dsnShape.MatchString(text):
		for _, setting := range dsnSettings.FindAllStringSubmatch(text, -1) {
			if written := setting[2] + setting[3]; strings.HasSuffix(setting[1], "password") {
				v.KeepSecret(written, dsnEscape.ReplaceAllString(written, "$1"))
			}
		}
	default:
		v.Fault("%.80s must hold a PostgreSQL URL, as in postgres://USER:PASSWORD@HOST/DATABASE; for SQLite, remove the key", v.Word())
	}
	return secret.New(text)
}

// readOwnNode returns this daemon's name, or "" after a fault.
func readOwnNode(v file.Value) string {
	name := file.Parse(v, "", parseNode)
	if text := strings.TrimSpace(os.Getenv("ROUSE_NODE")); text != "" {
		name, err := parseNode(text)
		if err != nil {
			v.FaultOnLine("$ROUSE_NODE: %v", err)
		}
		return name
	}
	if !v.Blank() {
		return name
	}
	host, err := os.Hostname()
	if err != nil {
		v.Fault("there is no default, since %v; give this daemon a name", err)
	}
	return strings.ToLower(host)
}

// parseNode ignores letter case, as host names do.
func parseNode(text string) (string, error) {
	name, err := schedule.ParseName(text)
	return strings.ToLower(name), err
}

// readNode reads the node of an agent, and refuses one on which it could never run.
func (a *agentReader) readNode(v file.Value) {
	a.Node = file.Parse(v, "", parseNode)
	if here, there := a.top.Node, a.Node; a.ID != "" && here != "" && there != "" && there != here && !a.top.OnPostgres() {
		v.Fault("this daemon is %q, and without databaseEnv there is no other to run the agent; remove the key, or share a database", here)
	}
}
