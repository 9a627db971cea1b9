package acp

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/rouse/rouse/internal/host/process"
	"github.com/rouse/rouse/internal/runner"
	"github.com/rouse/rouse/wake"
)

// Agents file a session under its working folder. That changes when the config does, when
// a context becomes a guest's, and when a guest's is forked. The session then has to move.

// placeFile, in a context's folder, holds the [Runner.place] of its session.
const placeFile = "acp-place"

// place names a conversation's working folder and home.
func (r *Runner) place(c wake.Conversation) string {
	ws := r.ws.For(c)
	return ws.Workdir() + "\n" + ws.Home()
}

// hasMoved reports whether a context was last used elsewhere. With no note, that was the agent's own place.
func (r *Runner) hasMoved(c wake.Conversation) bool {
	return cmp.Or(r.readNote(c, placeFile), r.place(wake.Conversation{})) != r.place(c)
}

// beginMove does the part of a move that must come before the agent starts.
func (r *Runner) beginMove(ctx context.Context, turn wake.Turn, id sdk.SessionId) error {
	c := turn.Conversation
	if r.profile.moveArgs != nil {
		return r.runToEnd(ctx, turn, r.profile.moveArgs(r.ws.For(c).Workdir()))
	}
	if dir := r.ws.ContextDir(c.ContextID); r.profile.journal.index != "" {
		names, _ := fs.Glob(os.DirFS(dir), r.profile.journal.index)
		for _, name := range names {
			if err := os.RemoveAll(filepath.Join(dir, name)); err != nil {
				return err
			}
		}
	}
	if home := r.journalHome(c); !r.ws.Sandboxed() && r.findJournal(home, id) == "" { // it began in the agent's home
		return r.copyJournal(r.ws.Home(), home, id)
	}
	return nil
}

// endMove does the rest, before the agent loads the session.
func (r *Runner) endMove(c wake.Conversation, id sdk.SessionId) error {
	if err := r.moveJournal(c, id); err != nil {
		return err
	}
	return r.writeNote(c, placeFile, r.place(c))
}

// runToEnd runs the agent's program with other arguments, as the turn's process is run.
func (r *Runner) runToEnd(ctx context.Context, turn wake.Turn, args []string) error {
	spec, _ := r.spec(turn.Conversation, grantOf(turn))
	stderr := process.NewTail(runner.KeptStderr)
	spec.Argv, spec.Stderr = r.profile.With(r.opts.Command, args), stderr
	p, err := r.ws.Start(ctx, spec)
	if err != nil {
		return err
	}
	err = p.Wait()
	if exit, ok := errors.AsType[*process.ExitError](err); ok && exit.Signal == 0 {
		return lostError{stderr.Explain(err)}
	}
	return err
}

// moveJournal puts a session's journal where the agent will look. If there is none, the agent's load reports that.
func (r *Runner) moveJournal(c wake.Conversation, id sdk.SessionId) error {
	j := r.profile.journal
	if j.project == nil || r.findJournal(r.journalHome(c), id) == "" {
		return nil
	}
	return r.withJournal(c, id, func(root *os.Root, name string) error {
		workdir, _ := filepath.EvalSymlinks(r.ws.For(c).Workdir())
		projects, _, _ := strings.Cut(j.pattern, "*")
		oldProject, rest, _ := strings.Cut(strings.TrimPrefix(name, projects), "/")
		moved := path.Join(projects, cmp.Or(j.project(root.Name(), workdir), oldProject), rest)
		return errors.Join(root.MkdirAll(path.Dir(moved), 0o700), root.Rename(name, moved))
	})
}

// moveOpencode has opencode change its database itself, since the agent can write that file and rouse must not open it.
func moveOpencode(workdir string) []string {
	return []string{"db", "UPDATE session SET directory = '" + strings.ReplaceAll(workdir, "'", "''") + "'"}
}
