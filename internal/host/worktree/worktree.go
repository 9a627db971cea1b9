// Package worktree gives each run of a job a git working tree and a branch of its own.
//
// A tree is no worktree in git's sense, since that could write the owner's refs, config and hooks. It
// is a repository of its own, which may at most read the owner's objects. rouse
// copies the run's commits to the owner's repository, and runs git for that in a sandbox too.
package worktree

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"time"

	"github.com/rouse/rouse/internal/event"
	"github.com/rouse/rouse/internal/host/sandbox"
)

// A Folder holds the trees of one agent. It is safe for concurrent use.
type Folder struct {
	Dir   string
	Agent *sandbox.Box // the sandbox of the agent's own turns, or nil without one
	// RemoveAll removes a folder that the agent has written.
	RemoveAll func(dir string) error
}

// A Run says which tree to work in.
type Run struct {
	Name       string
	Repository string // the top of the owner's checkout
	Context    string // its id
	Turn       int64  // zero for a check or a worker
	// Unshared is for a guest with whom the repository is not shared. The tree then borrows nothing. It gets
	// a copy of the history of the owner's HEAD, and the remotes without their passwords.
	Unshared bool
}

// Repository returns the repository whose top folder is given.
func (f Folder) Repository(top string) (sandbox.Repository, error) {
	if f.Agent == nil {
		return sandbox.Box{}.Repository(top)
	}
	return f.Agent.Repository(top)
}

// Source returns the owner's repository, of which a tree was made.
func (f Folder) Source(name string) (sandbox.Repository, error) {
	r, err := f.read(name)
	if err != nil {
		return sandbox.Repository{}, err
	}
	return f.Repository(r.Repository)
}

// Enter makes a run's tree unless it is there, and keeps it from being removed until [Folder.Leave].
// If the run's branch exists already, a new tree goes on from that.
func (f Folder) Enter(ctx context.Context, run Run) error {
	u, unlock := f.lock(run.Name)
	defer unlock()
	r, err := f.read(run.Name)
	if _, gone := os.Lstat(r.Path); errors.Is(err, fs.ErrNotExist) || errors.Is(gone, fs.ErrNotExist) {
		if r, err = f.make(ctx, run); err != nil {
			return fmt.Errorf("make a working tree of %s: %w", run.Repository, errors.Join(err, f.remove(r)))
		}
	} else if err != nil {
		return err
	}
	if u.holders == 0 {
		removeIndexLock(r.Path)
	}
	r.Context, r.Open, r.UsedAt = run.Context, true, time.Now()
	if run.Turn != 0 {
		r.Turns = append(r.Turns, run.Turn)
	}
	if err := r.write(); err != nil {
		return err
	}
	u.holders, u.turn = u.holders+1, cmp.Or(run.Turn, u.turn)
	return nil
}

// removeIndexLock removes the lock that a killed git leaves behind, which would fail every later commit.
func removeIndexLock(tree string) {
	if root, err := os.OpenRoot(tree); err == nil {
		_ = root.Remove(".git/index.lock") // there is seldom one
		root.Close()
	}
}

func (f Folder) make(ctx context.Context, run Run) (*record, error) {
	r := &record{Tree: event.Tree{Path: f.Path(run.Name), Repository: run.Repository, Branch: event.Branch(run.Name)}}
	if err := errors.Join(f.remove(r), os.MkdirAll(r.Path, 0o700)); err != nil {
		return r, err
	}
	unshared := "UNSHARED="
	if run.Unshared {
		unshared += "yes"
	}
	made, err := f.run(ctx, r, step{script: makeScript, limit: maxMakeTime, env: []string{unshared}})
	r.Base, r.Saved = strings.Join(made["base"], ""), strings.Join(made["saved"], "")
	r.Known = append([]string{r.Base}, made["known"]...)
	return r, err
}

// Leave ends an [Folder.Enter]. The last to leave a tree saves it.
func (f Folder) Leave(name string) {
	u, unlock := f.lock(name)
	defer unlock()
	if u.holders--; u.holders > 0 {
		return
	}
	if r, err := f.read(name); err == nil && r.Open {
		_ = f.finish(context.Background(), r) // the record says what went wrong, and stays open if it cannot
	}
}

// SaveAndLeave is [Folder.Leave] for a turn, which saves the tree whoever else is in it.
// It returns how the tree stands, or the zero Tree if the run has changed nothing.
func (f Folder) SaveAndLeave(name string) (event.Tree, error) {
	u, unlock := f.lock(name)
	defer unlock()
	r, err := f.read(name)
	r.Turns = r.turnsExcept(u.turn)
	u.holders, u.turn = u.holders-1, 0
	if err == nil {
		err = f.save(context.Background(), r, u.holders > 0)
	}
	if !r.changed() {
		return event.Tree{}, err
	}
	return r.Tree, err
}

// remove takes the record away first, so that no half of a tree is taken for a whole one.
func (f Folder) remove(r *record) error {
	if err := os.Remove(r.Path + recordSuffix); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return f.RemoveAll(r.Path)
}
