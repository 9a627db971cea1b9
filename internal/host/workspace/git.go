package workspace

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/rouse/rouse/internal/event"
	"github.com/rouse/rouse/internal/host/sandbox"
	"github.com/rouse/rouse/internal/host/worktree"
	"github.com/rouse/rouse/wake"
)

// gitDefaults names the file that gives a run's git an author. git reads it as the system's config, so that any other config overrides it.
const gitDefaults = "git-defaults"

func (w *Workspace) treesDir() string { return filepath.Join(w.dir, "trees") }

// Trees returns the working trees of the agent's runs.
func (w *Workspace) Trees() worktree.Folder {
	trees := worktree.Folder{Dir: w.treesDir(), RemoveAll: removeAll}
	if w.cfg.Sandbox {
		trees.Agent = new(w.agent().box(nil))
	}
	return trees
}

// HasTrees reports whether any run of the agent's has ever had a tree.
func (w *Workspace) HasTrees() bool { return fileExists(w.treesDir()) }

func (w *Workspace) forgetTree(c wake.Conversation) error {
	if !w.HasTrees() {
		return nil
	}
	return w.Trees().Forget(c.ContextID)
}

func (w *Workspace) inTree() bool { return w.job != nil && w.job.tree != "" }

// Enter checks the workdir of a conversation's job, and makes its tree. Unless it fails, [Workspace.Leave] must follow.
// turn is zero for a check or a worker.
func (w *Workspace) Enter(ctx context.Context, c wake.Conversation, turn int64) error {
	if err := w.CheckWorkdir(c.Overrides.Workdir); err != nil || c.Tree == "" {
		return err
	}
	top := cmp.Or(c.Overrides.Workdir, w.Workdir())
	if _, err := w.Trees().Source(c.Tree); err != nil { // the tree may be new, and then top must be a repository
		if _, err := w.Trees().Repository(top); err != nil {
			return err
		}
	}
	defaults := fmt.Sprintf("[user]\n\tname = %[1]s\n\temail = %[1]s@rouse.invalid\n[include]\n\tpath = /etc/gitconfig\n", w.cfg.Agent)
	if err := w.writeFile(gitDefaults, []byte(defaults)); err != nil {
		return err
	}
	return w.Trees().Enter(ctx, worktree.Run{Name: c.Tree, Repository: top, Context: c.ContextID, Turn: turn, Unshared: !w.For(c).Shared()})
}

// Leave puts the commits of a conversation's tree on its branch. It returns the tree, if there is one and the run has changed it.
func (w *Workspace) Leave(c wake.Conversation) (event.Tree, error) {
	if c.Tree == "" {
		return event.Tree{}, nil
	}
	return w.Trees().SaveAndLeave(c.Tree)
}

// showRepository mounts the workdir's git folder if that lies outside the workdir, as it does for a linked worktree or a submodule.
func (w *Workspace) showRepository(box *sandbox.Box) {
	if w.inTree() || !w.Shared() {
		return
	}
	if repo, err := box.Repository(w.Workdir()); err == nil && !isBelow(repo.Common, w.Workdir()) {
		box.Mounts = append(box.Mounts, sandbox.Mount{Path: repo.Common, Write: true})
	}
}

// showTree gives a box the run's tree in place of a work folder, and lets it write no part of the owner's repository.
func (w *Workspace) showTree(box *sandbox.Box) {
	isWorkFolder := func(m sandbox.Mount) bool { return m.Path == w.Workdir() || m.Path == w.ownWorkdir() }
	box.Tree, box.Mounts = w.Workdir(), slices.DeleteFunc(box.Mounts, isWorkFolder)
	box.Own = append(slices.DeleteFunc(box.Own, isWorkFolder), sandbox.Mount{Path: box.Tree, Write: true}, sandbox.Mount{Path: w.File(gitDefaults)})
	if !w.Shared() { // this guest's tree has its own objects, and no mount shows it the owner's repository
		return
	}
	if repo, err := w.Trees().Source(w.job.tree); err == nil { // otherwise git reports the missing objects
		box.Borrow(repo)
	}
}
