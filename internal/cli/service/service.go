// Package service writes the unit by which systemd or launchd keeps the daemon
// running as the user, with what it would find in the user's shell.
package service

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/rouse/rouse/internal/text/refusal"
	"github.com/rouse/rouse/internal/text/words"
)

// A Service is a daemon to keep running. Its paths are absolute.
type Service struct {
	Name      string
	Manager   string // systemd or launchd
	Program   string
	Config    string
	StateDir  string
	Variables []string // those that the config names
	Postgres  bool     // the store is in PostgreSQL
}

// A Unit is the file that describes a service to its manager, with the commands to use it.
type Unit struct {
	File  string   `json:"unit"`
	Text  string   `json:"text"`
	Start []string `json:"start"` // the commands that start it, now and at each boot
	Log   string   `json:"log"`   // the command that follows its log
}

// DefaultManager returns this system's service manager.
func DefaultManager() string {
	if runtime.GOOS == "darwin" {
		return "launchd"
	}
	return "systemd"
}

var validName = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9_.-]{0,63}$`)

// Unit returns the service's unit, which holds no secret. It writes nothing.
func (s Service) Unit() (Unit, error) {
	if s.Name = strings.TrimSuffix(s.Name, ".service"); !validName.MatchString(s.Name) {
		return Unit{}, fmt.Errorf("%.70q cannot name a service; use up to 64 letters, digits, dots, - or _", s.Name)
	}
	env := unitVariables()
	for _, v := range append(slices.Clone(env), variable{"the program", s.Program}, variable{"the config", s.Config}, variable{"stateDir", s.StateDir}) {
		if strings.ContainsFunc(v.Value, unicode.IsControl) || !utf8.ValidString(v.Value) {
			return Unit{}, fmt.Errorf("%s is %.200q, which no unit can hold; use a name without control characters", v.Name, v.Value)
		}
	}
	home, err := os.UserHomeDir()
	if err != nil {
		return Unit{}, fmt.Errorf("a unit goes in the user's home, but %w", err)
	}
	switch strings.ToLower(strings.TrimSpace(s.Manager)) {
	case "systemd":
		return s.systemd(home, env)
	case "launchd":
		return s.launchd(home, env), nil
	}
	return Unit{}, fmt.Errorf("there is no service manager %.40q; %s", s.Manager, words.Hint(s.Manager, []string{"systemd", "launchd"}))
}

// Write puts the unit where its manager looks. Without replace, it keeps one that differs.
func (u Unit) Write(replace bool) error {
	switch old, err := os.ReadFile(u.File); {
	case errors.Is(err, fs.ErrNotExist) || replace:
	case err != nil:
		return fmt.Errorf("read the unit that is there: %w", err)
	case string(old) != u.Text:
		return refusal.Conflict.Errorf("%s exists and differs, so it was left as it is; replace it with --force, or give a second service a --name", u.File)
	}
	if err := os.MkdirAll(filepath.Dir(u.File), 0o755); err != nil {
		return fmt.Errorf("make the unit's folder: %w", err)
	}
	return os.WriteFile(u.File, []byte(u.Text), 0o644)
}

// Drain is how long the daemon lets running turns go on after a signal to stop, unless it is told otherwise.
const Drain = 5 * time.Minute

// stopSeconds is how long the service manager must allow for a stop: the drain, and time to end the turns that outlast it.
const stopSeconds = int(Drain/time.Second) + 30
