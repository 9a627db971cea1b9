package sandbox

import (
	"bufio"
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"time"
)

// The owner's `git status` enters each repository that the index lists, and obeys its config.
// No mount can keep an agent from making one, and a .gitmodules file overrides the setting that has
// git ignore it. So as soon as such a repository may name a command, it is set aside: its .git is renamed.

// maxListing is how long git may take to list an index.
const maxListing = 30 * time.Second

// A worktree is a checkout: its repository, and its top folder.
type worktree struct{ dir, top string }

// gitlinks returns the folders that the index lists as repositories.
func (t worktree) gitlinks() []string {
	return t.list(func(entry string) (string, bool) {
		_, name, _ := strings.Cut(entry, "\t")
		return name, strings.HasPrefix(entry, "160000 ")
	}, "--stage")
}

// untrackedRepositories returns the repositories that `git add -A` would put in the index.
// Among untracked files, git lists only a repository as a folder, with a slash at the end.
func (t worktree) untrackedRepositories() []string {
	return t.list(func(entry string) (string, bool) { return strings.CutSuffix(entry, "/") }, "--others", "--exclude-standard")
}

// list runs `git ls-files`, and returns the absolute path of each entry that pick accepts.
func (t worktree) list(pick func(entry string) (name string, ok bool), options ...string) (paths []string) {
	if info, err := os.Stat(t.dir + "/index"); err != nil || !info.Mode().IsRegular() {
		return nil
	}
	ctx, cancel := context.WithTimeout(context.Background(), maxListing)
	defer cancel()
	// The agent may have written the config. ls-files can run a command in two ways, both turned off
	// here: the file-system monitor, and a fetch of what a partial clone lacks.
	git := exec.CommandContext(ctx, "git", append([]string{"-c", "core.fsmonitor=", "--git-dir", t.dir, "--work-tree", t.top, "ls-files", "-z"}, options...)...)
	git.Dir, git.Env = t.top, []string{"GIT_CONFIG_NOSYSTEM=1", "GIT_ALLOW_PROTOCOL=none"}
	out, err := git.StdoutPipe()
	if err != nil || git.Start() != nil {
		return nil
	}
	for entries := bufio.NewReader(out); err == nil; {
		var entry string
		entry, err = entries.ReadString(0)
		if name, ok := pick(strings.TrimSuffix(entry, "\x00")); ok {
			paths = append(paths, t.top+"/"+name)
		}
	}
	_ = git.Wait() // the owner's git fails on such an index too
	return paths
}

// plainKey matches the settings that `git init`, `git clone` and `git submodule` write, those that
// rouse writes in a run's tree, and the author's name and address. None of them names a command.
var plainKey = regexp.MustCompile(`^(core\.(repositoryformatversion|filemode|bare|logallrefupdates|symlinks|ignorecase|worktree)|` +
	`extensions\.(objectformat|refstorage)|user\.(name|email)|push\.default|remote\..+\.(url|pushurl|fetch|tagopt)|branch\..+\.(remote|merge)|submodule\.(active|.+\.(url|active)))$`)

// commonDir returns the folder that has the config and the hooks.
func (t worktree) commonDir() string {
	return gitPath(t.dir, cmp.Or(readGitFile(t.dir+"/commondir"), "."))
}

// isPlain reports whether a repository has no hook, and only settings that are known to run nothing.
// One with no config counts as plain only if git may still be making it.
func (t worktree) isPlain(mayBeUnfinished bool) bool {
	dotGit, err := os.Lstat(t.top + "/.git")
	if err != nil || dotGit.Mode().Type() == fs.ModeSymlink {
		return false
	}
	common := t.commonDir()
	for _, file := range []string{t.dir + "/commondir", common + "/config"} {
		if info, err := os.Stat(file); err == nil && (!info.Mode().IsRegular() || info.Size() > maxGitFile) {
			return false
		}
	}
	if mayHaveHooks(common + "/hooks") {
		return false
	}
	text := readGitFile(common + "/config")
	if text == "" {
		return mayBeUnfinished
	}
	config := parseGitConfig(text)
	for key := range config {
		if !plainKey.MatchString(key) {
			return false
		}
	}
	elsewhere := func(path string) bool { return resolve(gitPath(t.dir, path)).end != t.top }
	return len(config) > 0 && !slices.ContainsFunc(config["core.worktree"], elsewhere)
}

// mayHaveHooks is false for a folder of samples, and for one that is missing, as while git makes or removes it.
func mayHaveHooks(folder string) bool {
	entries, err := os.ReadDir(folder)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
		_, err = os.Readlink(folder) // what a link leads to may appear later
		return err == nil
	}
	return err != nil || slices.ContainsFunc(entries, func(hook fs.DirEntry) bool { return filepath.Ext(hook.Name()) != ".sample" })
}

// sweep sets aside each repository that has appeared in a checkout and is not plain, and returns a notice for each.
// changes is nil at the end of a turn. Otherwise each path is added to it before it is read, so that no change is missed.
func (g *gitGuard) sweep(changes *notifier) (notices []string) {
	running := changes != nil
	tops, met := slices.Clone(g.subfolders), map[string]bool{}
	for _, t := range g.checkouts {
		g.watchPath(changes, t.dir+"/index")
		tops = append(tops, t.gitlinks()...)
		if !running {
			notices = append(notices, g.sweepRebase(t)...)
		}
		if t.top == g.runTree && !running { // the owner may `git add` what the run has left
			tops = append(tops, t.untrackedRepositories()...)
		}
	}
	for ; len(tops) > 0; tops = tops[1:] {
		g.watchPath(changes, tops[0]+"/.git")
		top := resolve(tops[0]).end
		// A repository of the owner's is read-only, and stays. But one inside a run's
		// tree was left by a turn that crashed, so it is checked when this turn ends.
		insideRunTree := g.runTree != "" && top != g.runTree && within(top, g.runTree)
		stays := g.owners[top] && (running || !insideRunTree)
		if met[top] || stays || g.layerAt(top).kind != writable || !exists(top+"/.git") {
			continue
		}
		met[top] = true
		t := worktree{gitDirOf(top), top}
		g.watchPath(changes, t.dir+"/commondir", t.dir+"/index")
		g.watchPath(changes, t.commonDir()+"/config", t.commonDir()+"/hooks/*")
		if len(met) <= maxGitPaths && (t.isPlain(running) || g.isOwnersWorktree(t)) {
			tops = append(tops, t.gitlinks()...)
		} else if aside, err := g.setAside(top, ".git"); errors.Is(err, fs.ErrNotExist) {
			continue // the agent has just removed it
		} else if err != nil {
			notices = append(notices, fmt.Sprintf("%s/.git may name commands for your git to run, and cannot be set aside: %v", top, err))
		} else {
			notices = append(notices, fmt.Sprintf("%s/.git may name commands for your git to run; it is now %s", top, aside))
		}
	}
	return notices
}

func (t worktree) rebaseSteps() string { return readGitFile(t.dir + "/rebase-merge/git-rebase-todo") }

var execStep = regexp.MustCompile(`(?m)^\s*(x|exec)\s.*`)

// sweepRebase sets aside an unfinished rebase whose steps have a command that was not there at the start. `git status`
// would suggest `git rebase --continue`, which runs it.
func (g *gitGuard) sweepRebase(c checkoutAtStart) (notices []string) {
	steps, known := c.rebaseSteps(), execStep.FindAllString(c.steps, -1)
	hasNew := slices.ContainsFunc(execStep.FindAllString(steps, -1), func(step string) bool { return !slices.Contains(known, step) })
	if steps == c.steps || len(steps) < maxGitFile/2 && !hasNew { // a longer list may not have been read whole
		return nil
	}
	aside, err := g.setAside(resolve(c.dir).end, "rebase-merge")
	if err != nil {
		return []string{fmt.Sprintf("the unfinished rebase in %s has commands for your git to run, and cannot be set aside: %v", c.top, err)}
	}
	return []string{fmt.Sprintf("the unfinished rebase in %s has commands for your git to run; its folder is now %s", c.top, aside)}
}

// setAside gives an entry of a folder another name, which it returns.
func (g *gitGuard) setAside(folder, entry string) (name string, err error) {
	mount := slices.IndexFunc(g.writable, func(path string) bool { return within(folder, path) })
	if mount < 0 {
		return "", fs.ErrPermission
	}
	root, err := os.OpenRoot(g.writable[mount])
	if err != nil {
		return "", err
	}
	defer root.Close()
	folder = "." + strings.TrimPrefix(folder, g.writable[mount])
	name = entry + ".set-aside-" + strings.ToLower(rand.Text()[:6])
	if info, err := root.Stat(folder); err == nil && info.Mode()&0o200 == 0 {
		_ = root.Chmod(folder, info.Mode()|0o200) // if this fails, so does the rename
	}
	return name, root.Rename(folder+"/"+entry, folder+"/"+name)
}
