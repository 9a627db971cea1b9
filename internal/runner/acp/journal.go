package acp

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strings"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/rouse/rouse/wake"
)

// maxTurnSize bounds what is read of a journal, for a turn that called no tool.
const maxTurnSize = 64 << 20

// A journal describes the file of JSON lines to which an agent appends a session.
// ACP has no way to take a turn back, so that is done by cutting this file. Each
// mark has bare quotes, and so cannot occur in a message, where quotes are escaped.
type journal struct {
	pattern string // below HOME, with a verb for the session's id; empty if there is no such file
	start   string // marks the first line of a turn
	summary string // marks a line at which a summary replaces the history
	cost    string // marks a line with the running cost, which outlasts the cut

	index string // matches the files in a context's folder that hold the journal's path, and that the agent can make again
	// project, if the pattern's first * depends on the workdir, returns what it is for one, or "".
	project func(home, workdir string) string
}

// journalHome returns the folder below which a conversation's journal lies.
func (r *Runner) journalHome(c wake.Conversation) string {
	if r.ws.Sandboxed() {
		return r.ws.ContextDir(c.ContextID)
	}
	return r.ws.For(c).Home()
}

// withJournal calls f with a session's journal, or returns [errors.ErrUnsupported] if there
// is none. The agent can plant links around the journal, and root follows none that leads out.
func (r *Runner) withJournal(c wake.Conversation, id sdk.SessionId, f func(root *os.Root, name string) error) error {
	home := r.journalHome(c)
	name := r.findJournal(home, id)
	if name == "" {
		return errors.ErrUnsupported
	}
	root, err := os.OpenRoot(home)
	if err != nil {
		return err
	}
	defer root.Close()
	return f(root, name)
}

// findJournal returns the path below home of a session's journal, or "".
func (r *Runner) findJournal(home string, id sdk.SessionId) string {
	if r.profile.journal.pattern == "" || !plainID.MatchString(string(id)) {
		return ""
	}
	names, _ := fs.Glob(os.DirFS(home), fmt.Sprintf(r.profile.journal.pattern, id)) // a bad pattern matches nothing
	if len(names) == 0 {
		return ""
	}
	return names[0]
}

// plainID matches no id that would widen a pattern to another session's journal.
var plainID = regexp.MustCompile(`^[\w-]+$`)

// copyJournal copies a session's journal, if there is one, from one home to another.
func (r *Runner) copyJournal(from, to string, id sdk.SessionId) error {
	name := r.findJournal(from, id)
	if name == "" {
		return nil
	}
	data, err := os.ReadFile(filepath.Join(from, name))
	if err == nil {
		err = os.MkdirAll(filepath.Dir(filepath.Join(to, name)), 0o700)
	}
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(to, name), data, 0o600)
}

var notAlphanumeric = regexp.MustCompile(`[^a-zA-Z0-9]`)

// claudeProject returns the name of the folder in which Claude Code keeps the sessions of a workdir.
func claudeProject(_, workdir string) string {
	return notAlphanumeric.ReplaceAllString(workdir, "-")
}

// geminiProject finds the folder that Gemini CLI has claimed for its workdir as it started.
func geminiProject(home, workdir string) string {
	marks, _ := fs.Glob(os.DirFS(home), ".gemini/tmp/*/.project_root")
	for _, mark := range marks {
		if strings.TrimSpace(readSmall(home, mark)) == workdir {
			return path.Base(path.Dir(mark))
		}
	}
	return ""
}

// cut drops the last turn that starts past an offset. Agents write with a delay,
// so the end of the turn before may lie past it too.
func (j journal) cut(f *os.File, offset int64, force bool) error {
	tail, err := io.ReadAll(io.NewSectionReader(f, offset, maxTurnSize))
	if err != nil {
		return err
	}
	mark := bytes.LastIndex(tail, []byte(j.start))
	if mark < 0 || len(tail) == maxTurnSize {
		return errors.New("the turn's start is not in it")
	}
	start := bytes.LastIndexByte(tail[:mark], '\n') + 1
	var cost []byte
	for line := range bytes.Lines(tail[start:]) {
		if hasMark(line, j.summary) && !force {
			return errors.ErrUnsupported
		}
		if hasMark(line, j.cost) && bytes.HasSuffix(line, []byte("\n")) {
			cost = line
		}
	}
	if err := f.Truncate(offset + int64(start)); err != nil {
		return err
	}
	_, err = f.WriteAt(cost, offset+int64(start))
	return err
}

func hasMark(line []byte, mark string) bool { return mark != "" && bytes.Contains(line, []byte(mark)) }
