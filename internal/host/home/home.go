// Package home finds the files that agent programs keep in HOME, also where a variable has moved them.
// The agent can write there, so no link is followed out of a folder of its own.
package home

import (
	"crypto/rand"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
)

// A move is a variable that relocates the paths which begin with start: its value replaces their prefix folder.
type move struct{ variable, start, folder string }

// Of two moves for a path, the first wins.
var moves = []move{
	{ClaudeSignInVariable, ".claude/.credentials.json", ".claude/"},
	{"CLAUDE_CONFIG_DIR", ".claude/", ".claude/"},
	{"CLAUDE_CONFIG_DIR", ".claude.json", ""},
	{"CODEX_HOME", ".codex/", ".codex/"},
	{"GEMINI_CLI_HOME", ".gemini/", ""},
	{"PI_CODING_AGENT_DIR", ".pi/agent/", ".pi/agent/"},
	{"XDG_CONFIG_HOME", ".config/", ".config/"},
	{"XDG_DATA_HOME", ".local/share/", ".local/share/"},
}

// ClaudeSignInVariable names the folder of Claude Code's sign-in.
const ClaudeSignInVariable = "CLAUDE_SECURESTORAGE_CONFIG_DIR"

// IsVariable reports whether a variable tells a program where its home is, or a part of that.
func IsVariable(name string) bool {
	return slices.Contains([]string{"HOME", "OPENCODE_CONFIG_DIR", "XDG_CACHE_HOME", "XDG_STATE_HOME"}, name) ||
		slices.ContainsFunc(moves, func(m move) bool { return m.variable == name })
}

// A Home is an agent's. A file's name is its usual path there.
type Home struct {
	Dir      string
	Env      map[string]string // the agent's variables
	Workdir  string            // from which their relative paths count
	Writable []string          // the folders that a sandbox lets it write
	Links    map[string]string // see [Links]
}

// Path returns where a file lies.
func (h Home) Path(name string) string {
	dir, rest := h.locate(name)
	return filepath.Join(dir, rest)
}

// locate returns a folder that the agent cannot replace, and a file's path in it.
func (h Home) locate(name string) (dir, rest string) {
	dir, rest = h.Dir, name
	if i := slices.IndexFunc(moves, func(m move) bool { return h.Env[m.variable] != "" && strings.HasPrefix(name, m.start) }); i >= 0 {
		dir, rest = h.Env[moves[i].variable], strings.TrimPrefix(name, moves[i].folder)
		if below, ok := strings.CutPrefix(dir, "~/"); ok {
			dir = filepath.Join(h.Dir, below)
		} else if !filepath.IsAbs(dir) {
			dir = filepath.Join(h.Workdir, dir)
		}
	}
	if target, linked := h.Links[rest]; linked && dir == h.Dir {
		if end, err := filepath.EvalSymlinks(target); err == nil { // dotfiles are often links themselves
			dir, rest = filepath.Split(end)
		}
	}
	for _, outer := range h.Writable {
		if way, err := filepath.Rel(outer, dir); err == nil && filepath.IsLocal(way) {
			dir, rest = outer, filepath.Join(way, rest)
		}
	}
	return dir, rest
}

// Read returns the first limit bytes of a file. It waits for no pipe.
func (h Home) Read(name string, limit int64) ([]byte, error) {
	dir, rest := h.locate(name)
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	file, err := root.OpenFile(rest, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.NewSectionReader(file, 0, limit))
}

// Replace puts a new file in place of an old one, at one stroke.
func (h Home) Replace(name string, data []byte) error {
	dir, rest := h.locate(name)
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	temp := rest + "." + rand.Text()
	file, err := root.OpenFile(temp, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = file.Write(data)
	if err = errors.Join(err, file.Sync(), file.Close()); err != nil {
		return errors.Join(err, root.Remove(temp))
	}
	return root.Rename(temp, rest)
}
