package service

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

var goBuildFolder = regexp.MustCompile(`/go-build\d*/`)

// FromGoRun reports whether `go run` built a program, which is then only temporary.
func FromGoRun(program string) bool { return goBuildFolder.MatchString(program) }

// Program returns the path by which a service is to find this binary. It prefers
// the one on PATH, which may be a link that always leads to the newest version.
func Program() (string, error) {
	self, err := os.Executable()
	if err != nil {
		return "", err
	}
	if FromGoRun(self) {
		return "", errors.New("a service needs a lasting binary, and this one is from `go run`; run `go install ./cmd/rouse`, and then `rouse service`")
	}
	if onPath, err := exec.LookPath("rouse"); err == nil && followLinks(onPath) == followLinks(self) {
		return filepath.Abs(onPath)
	}
	return self, nil
}

func followLinks(path string) string {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		return target
	}
	return path
}

// A variable is one entry of an environment.
type variable struct{ Name, Value string }

// unitVariables returns the variables of this shell that the daemon needs, and that
// a service manager would not set. None of them is a secret.
func unitVariables() []variable {
	var folders []string
	for _, folder := range append(filepath.SplitList(os.Getenv("PATH")), "/usr/local/bin", "/usr/bin", "/bin") {
		if filepath.IsAbs(folder) && !slices.Contains(folders, folder) {
			folders = append(folders, folder)
		}
	}
	all := []variable{{"PATH", strings.Join(folders, ":")}}
	for _, name := range []string{"HOME", "XDG_STATE_HOME", "LANG", "LC_ALL", "TZ", "ROUSE_NODE", "SSL_CERT_FILE", "SSL_CERT_DIR", "NODE_EXTRA_CA_CERTS"} {
		if value := os.Getenv(name); value != "" {
			all = append(all, variable{name, value})
		}
	}
	return all
}
