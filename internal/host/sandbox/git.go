package sandbox

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

const (
	maxGitFile  = 1 << 20 // how many bytes are read of a config or a hook
	maxGitPaths = 500     // how many of git's folders and configs are guarded; each costs a mount
)

// A gitGuard makes git's configs and hooks read-only, since the owner of a checkout runs git outside
// the sandbox, and it would run the commands in them. A missing one is created, so that the agent cannot.
type gitGuard struct {
	*view
	seen    map[string]bool      // the git folders and configs that were visited
	configs map[string]gitConfig // by file
	locked  []string             // the paths that were made read-only
	banned  []string             // files that must not exist, and are removed if they appear
	errs    []error

	owners     map[string]bool   // the checkouts that count as the owner's, and are never set aside
	checkouts  []checkoutAtStart // those in which the sandbox can write
	subfolders []string          // the writable mounts that lie below the top of a checkout
	runTree    string            // the real path of [Box.Tree]
}

// guardGit guards the repository of each writable mount, with its worktrees and submodules.
func (v *view) guardGit(b Box) (*gitGuard, error) {
	g := &gitGuard{view: v, seen: map[string]bool{}, configs: map[string]gitConfig{}, owners: map[string]bool{}}
	if b.Tree != "" {
		g.runTree = resolve(b.Tree).end
		g.guardCheckout(g.runTree)
		g.markOwners(g.runTree)
	}
	for _, folder := range writableEnds(nil, b.Mounts) {
		if b.Operator != nil && within(folder, writableEnds(nil, b.Own)...) {
			continue // a guest's own folder is nobody's checkout
		}
		if isGitDir(folder) && filepath.Base(folder) != ".git" { // a bare repository; a .git is guarded below, with its checkout
			g.guardGitDir(folder, folder)
		}
		for top := folder; top != "/"; top = filepath.Dir(top) {
			g.guardCheckout(top)
			if g.markOwners(top); g.owners[top] && top != folder && !within(folder, v.own...) {
				g.subfolders = append(g.subfolders, folder)
			}
		}
	}
	if len(g.seen) > maxGitPaths {
		return nil, fmt.Errorf("the writable mounts have over %d of git's folders and config files to guard; remove some worktrees or submodules", maxGitPaths)
	}
	// The agent is stopped if a locked path is replaced. Files that only point to a repository are
	// exempt, since they vanish whenever the owner removes a worktree. They are still read-only.
	exempt := []string{".git", "gitdir", "commondir"}
	if g.settings("extensions.worktreeconfig") == nil { // turning it on replaces the main config, which stops the agent
		exempt = append(exempt, "config.worktree")
	}
	g.locked = slices.DeleteFunc(g.locked, func(path string) bool { return slices.Contains(exempt, filepath.Base(path)) })
	return g, errors.Join(g.errs...)
}

// settings returns the values that a key has in all the guarded configs.
func (g *gitGuard) settings(key string) (values []string) {
	for _, config := range g.configs {
		values = append(values, config[key]...)
	}
	return values
}

func isGitDir(dir string) bool { return exists(dir+"/config") && exists(dir+"/objects") }

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// firstVisit marks a path as seen, and reports whether it is new. Past maxGitPaths, none is.
func (g *gitGuard) firstVisit(path string) bool {
	path = resolve(path).end
	if g.seen[path] || len(g.seen) > maxGitPaths {
		return false
	}
	g.seen[path] = true
	return true
}

// guardCheckout guards the repository of the checkout at top, if there is one.
func (g *gitGuard) guardCheckout(top string) {
	dir := filepath.Join(top, ".git")
	if !exists(dir) {
		return
	}
	if target := gitDirOf(top); target != dir {
		g.lock(dir, emptyFile)
		dir = target
	}
	g.guardGitDir(dir, top)
}

// gitDirOf returns the folder of a checkout's repository.
func gitDirOf(top string) string {
	dir := filepath.Join(top, ".git")
	if target, ok := strings.CutPrefix(readGitFile(dir), "gitdir: "); ok {
		return gitPath(top, target)
	}
	return dir
}

// guardGitDir guards a repository's git folder, with its submodules and worktrees. Its hooks run in top.
func (g *gitGuard) guardGitDir(dir, top string) {
	if !exists(dir) || !g.firstVisit(dir) {
		return
	}
	g.guardCommondir(dir)
	common := worktree{dir: dir}.commonDir()
	g.guardHooks(common + "/hooks")
	config := gitConfig{}
	for _, file := range append(usersGitConfigs(), common+"/config") {
		g.guardConfig(file, config)
	}
	g.guardConfig(dir+"/config.worktree", config) // git reads it once the owner turns it on, as `git sparse-checkout` does
	for _, path := range config["core.worktree"] {
		top = gitPath(dir, path)
		g.guardCheckout(top)
	}
	g.guardCommands(config, top)
	g.guardSubmodules(dir, top)

	for _, linked := range linkedWorktrees(common) {
		g.lock(linked.dir+"/gitdir", emptyFile)
		g.guardGitDir(linked.dir, linked.top)
		if exists(linked.top + "/.git") {
			g.lock(linked.top+"/.git", emptyFile)
		}
	}
}

// linkedWorktrees returns the worktrees that a repository's common folder lists.
func linkedWorktrees(common string) (linked []worktree) {
	files, _ := filepath.Glob(escapeGlob.Replace(common) + "/worktrees/*/gitdir")
	for _, file := range files {
		dir := filepath.Dir(file)
		linked = append(linked, worktree{dir, filepath.Dir(gitPath(dir, readGitFile(file)))})
	}
	return linked
}

// guardCommondir guards the file that tells git where the config and the hooks are. If it is missing, a harmless
// one is made that names its own folder. That would break a reftable repository, so there the file is banned instead.
func (g *gitGuard) guardCommondir(dir string) {
	file := resolve(dir).end + "/commondir"
	if !slices.Contains(readGitConfig(dir + "/config")["extensions.refstorage"], "reftable") {
		g.lock(dir+"/commondir", func(root *os.Root, name string) error { return root.WriteFile(name, []byte(".\n"), 0o644) })
	} else if g.layerAt(file).kind == writable {
		g.banned = append(g.banned, file)
		g.errs = append(g.errs, os.RemoveAll(file))
	}
}

var escapeGlob = strings.NewReplacer(`\`, `\\`, `*`, `\*`, `?`, `\?`, `[`, `\[`)

// guardCommands guards the hook folders and the file-system monitor that a config names.
func (g *gitGuard) guardCommands(config gitConfig, top string) {
	for _, folder := range hookFolders(config, top) {
		g.guardHooks(folder)
	}
	for _, program := range config["core.fsmonitor"] {
		if strings.Contains(program, "/") && exists(gitPath(top, program)) {
			g.lock(gitPath(top, program), emptyFile)
		}
	}
}

// hookFolders returns the folders that core.hooksPath names for the checkout at top.
func hookFolders(config gitConfig, top string) (folders []string) {
	for _, folder := range config["core.hookspath"] {
		if folder == "" {
			continue
		}
		folder = gitPath(top, folder)
		if filepath.Base(folder) == "_" { // husky's folder, whose hooks run those in the folder above
			folders = append(folders, filepath.Dir(folder))
		}
		folders = append(folders, folder)
	}
	return folders
}

func (g *gitGuard) guardSubmodules(dir, top string) {
	t := worktree{dir, resolve(top).end}
	if slices.ContainsFunc(g.writable, func(folder string) bool { return within(t.top, folder) || within(folder, t.top) }) {
		c := checkoutAtStart{t, t.gitlinks(), t.rebaseSteps()}
		g.checkouts = append(g.checkouts, c)
		for _, path := range c.nested {
			g.guardCheckout(resolve(path).end)
		}
	}
	_ = filepath.WalkDir(dir+"/modules", func(path string, _ fs.DirEntry, _ error) error {
		if !isGitDir(path) {
			return nil
		}
		g.guardGitDir(path, path)
		return fs.SkipDir
	})
}

// guardHooks guards a folder of hooks, and the scripts to which they are links.
func (g *gitGuard) guardHooks(folder string) {
	g.lock(folder, func(root *os.Root, name string) error { return root.Mkdir(name, 0o755) })
	entries, _ := os.ReadDir(folder) // core.hooksPath may name no folder, such as /dev/null
	for _, entry := range entries {
		if entry.Type() == fs.ModeSymlink {
			g.lock(folder+"/"+entry.Name(), emptyFile)
		}
	}
}

// gitPath makes a path absolute as git would in folder. It does not clean the result, since a ".." may come after a link.
func gitPath(folder, path string) string {
	if rest, ok := strings.CutPrefix(path, "~/"); ok {
		folder, path = userHome(), rest
	} else if filepath.IsAbs(path) {
		return path
	}
	return folder + "/" + strings.TrimRight(path, "/")
}

func emptyFile(root *os.Root, name string) error { return root.WriteFile(name, nil, 0o644) }

// lock makes a path read-only if the sandbox could write it. create makes it if it is missing.
func (g *gitGuard) lock(path string, create func(root *os.Root, name string) error) {
	r := resolve(path)
	if i := slices.IndexFunc(r.links, func(l link) bool { return g.layerAt(l.at).kind == writable }); i >= 0 {
		g.errs = append(g.errs, &MountError{Path: r.links[i].at, Reason: "is a link that the agent could point at commands for your git to run; " +
			"remove it, and name its target in git's config, as core.hooksPath does for hooks"})
		return
	}
	top := g.layerAt(r.end)
	if top.kind != writable || top.from != top.at {
		return
	}
	if !exists(r.end) {
		if err := makeIn(top.at, strings.TrimPrefix(r.end, top.at+"/"), create); err != nil {
			g.errs = append(g.errs, fmt.Errorf("guard %s from the agent: %w", r.end, err))
			return
		}
	}
	g.layers = append(g.layers, layer{kind: readOnly, at: r.end, from: r.end})
	g.locked = append(g.locked, r.end)
}

// makeIn makes a file or folder, and follows no link out of folder.
func makeIn(folder, name string, create func(root *os.Root, name string) error) error {
	root, err := os.OpenRoot(folder)
	if err != nil {
		return err
	}
	defer root.Close()
	if err := root.MkdirAll(filepath.Dir(name), 0o755); err != nil {
		return err
	}
	if err := create(root, name); !errors.Is(err, fs.ErrExist) {
		return err
	}
	return nil
}
