package workspace

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rouse/rouse/internal/host/sandbox"
	"github.com/rouse/rouse/wake"
)

// A job is the extra state of a workspace that has a job's workdir or a working tree.
type job struct {
	agent *Workspace
	tree  string // the working tree's name, or ""
	home  string // see [Workspace.showRunHome]
}

// forJob returns a copy of w that works in the conversation's tree or workdir, or w itself if
// it has neither. agent is the workspace of the agent's own turns.
func (w *Workspace) forJob(agent *Workspace, c wake.Conversation) *Workspace {
	j := *w
	j.job = &job{agent: agent, tree: c.Tree, home: w.runHome(c)}
	switch {
	case c.Tree != "":
		j.cfg.Workdir = filepath.Join(w.treesDir(), c.Tree)
	case c.Overrides.Workdir != "" && w.Shared():
		j.cfg.Workdir = c.Overrides.Workdir
	default:
		return w
	}
	return &j
}

// agent returns the workspace of the agent's own turns.
func (w *Workspace) agent() *Workspace {
	switch {
	case w.guest != nil:
		return w.guest.agent
	case w.job != nil:
		return w.job.agent
	}
	return w
}

// Shell returns the shell for the checks and workers of a turn, which get what the turn gets.
// It takes that turn's [wake.Turn.Conversation] and [wake.Turn.Approve].
func (w *Workspace) Shell(c wake.Conversation, approve bool) wake.Shell {
	if !c.Guest && c.Overrides.Workdir == "" && c.Tree == "" {
		return w
	}
	return turnShell{w, c, approve || !c.Guest}
}

type turnShell struct {
	ws           *Workspace
	conversation wake.Conversation
	approve      bool
}

func (t turnShell) Exec(ctx context.Context, _ string, argv []string, stdout, stderr io.Writer) (status int, err error) {
	c := t.conversation
	if err := t.ws.Enter(ctx, c, 0); err != nil {
		return 0, err
	}
	if c.Tree != "" {
		defer t.ws.Trees().Leave(c.Tree)
	}
	return t.ws.For(c).exec(ctx, Spec{Argv: argv, Conversation: c, Approve: t.approve, Stdout: stdout, Stderr: stderr})
}

// Protect sets the paths that a job's workdir must not let the agent change, such as the job files.
func (w *Workspace) Protect(paths []string) { w.protected.Store(&paths) }

// CheckWorkdir refuses a folder as a job's workdir if it would undo the sandbox. It starts and changes nothing.
func (w *Workspace) CheckWorkdir(dir string) error {
	if !w.cfg.Sandbox || dir == "" {
		return nil
	}
	// If the agent's own mounts are refused too, the job is not to blame.
	if err := w.For(wake.Conversation{Overrides: wake.Overrides{Workdir: dir}}).Check(); err != nil && w.Check() == nil {
		return err
	}
	controlled := sandbox.Box{Mounts: []sandbox.Mount{{Path: dir, Write: true}}}.Controlled()
	if paths := w.protected.Load(); paths != nil {
		if i := slices.IndexFunc(*paths, controlled); i >= 0 {
			return fmt.Errorf("%s would let the agent %s write %s, which the config relies on; use a folder that does not hold it, or move it", dir, w.cfg.Agent, (*paths)[i])
		}
	}
	return nil
}

// CheckOverrides is [Workspace.CheckWorkdir], and also refuses a worktree if the workdir is no git repository.
func (w *Workspace) CheckOverrides(o wake.Overrides) error {
	err := w.CheckWorkdir(o.Workdir)
	if err == nil && o.Worktree {
		_, err = w.Trees().Repository(cmp.Or(o.Workdir, w.Workdir()))
	}
	return err
}

func (w *Workspace) workdirsDir() string { return filepath.Join(w.dir, "workdirs") }

// recordWorkdir adds a job's workdir to [Workspace.hostileFolders] before a sandbox first shows it. The
// record is permanent, since a link that the agent leaves there must not decide what any later sandbox shows.
func (w *Workspace) recordWorkdir() error {
	if err := w.Check(); err != nil {
		return err
	}
	if err := os.MkdirAll(w.workdirsDir(), 0o700); err != nil {
		return err
	}
	if err := os.Symlink(w.Workdir(), filepath.Join(w.workdirsDir(), folderName(w.Workdir()))); !errors.Is(err, fs.ErrExist) {
		return err
	}
	return nil
}

// hostileFolders returns the folders that the agent can write from other sandboxes, or once could.
func (w *Workspace) hostileFolders() (folders []string) {
	records, _ := os.ReadDir(w.workdirsDir()) // most agents have none
	for _, record := range records {
		if folder, err := os.Readlink(filepath.Join(w.workdirsDir(), record.Name())); err == nil {
			folders = append(folders, folder)
		}
	}
	if w.job != nil {
		folders = append(folders, w.job.agent.Workdir(), w.job.agent.ownWorkdir())
	}
	return folders
}

// showPrograms mounts each of the box's programs that lies in a folder which the agent can write from another
// sandbox, and which this one does not mount. The sandbox would not show a program there by itself.
func (w *Workspace) showPrograms(box *sandbox.Box) {
	hostile := slices.Clone(box.Hostile)
	if box.Operator != nil {
		for _, m := range slices.Concat(box.Operator.Own, box.Operator.Mounts) {
			if m.Write {
				hostile = append(hostile, m.Path)
			}
		}
	}
	if len(hostile) == 0 {
		return
	}
	for _, name := range box.Programs {
		file, err := w.agent().LookPath(name)
		if err != nil || !slices.ContainsFunc(hostile, func(dir string) bool { return isBelow(file, dir) }) ||
			slices.ContainsFunc(slices.Concat(box.Own, box.Mounts), func(m sandbox.Mount) bool { return isBelow(file, m.Path) }) {
			continue
		}
		if before, _, found := strings.Cut(file, "/node_modules/"); found {
			file = before + "/node_modules"
		}
		box.Mounts = append(box.Mounts, sandbox.Mount{Path: file})
	}
}
