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
	maxGitFile  = 1 << 20 // what is read of a config
	maxGitPaths = 500     // each is a mount
)

// A gitGuard makes read-only whatever names a command for git, which the owner of
// a checkout runs outside the sandbox. What is missing is made, or the agent could make it.
type gitGuard struct {
	*view
	seen    map[string]bool
	configs map[string]gitConfig // by file
	locked  []string             // the configs and hooks
	banned  []string             // files that cannot be made in advance, and so are removed
	errs    []error

	guarded map[string]bool // the folders whose .git is
	trees   []worktree      // the checkouts in which the sandbox can write
	inner   []string        // the writable mounts that lie below the top of a checkout
	tree    string          // the real path of [Box.Tree]
}

// guardGit guards the repository of each writable mount, with its worktrees and submodules.
func (v *view) guardGit(b Box) (*gitGuard, error) {
	g := &gitGuard{view: v, seen: map[string]bool{}, configs: map[string]gitConfig{}, guarded: map[string]bool{}}
	if b.Tree != "" {
		g.tree = resolve(b.Tree).end
		g.checkout(g.tree)
	}
	for _, folder := range writableEnds(nil, b.Mounts) {
		if b.Operator != nil && within(folder, writableEnds(nil, b.Own)...) {
			continue // a guest's own folder is nobody's checkout
		}
		if isGitDir(folder) && filepath.Base(folder) != ".git" { // which is guarded below, with its checkout
			g.gitDir(folder, folder)
		}
		for top := folder; top != "/"; top = filepath.Dir(top) {
			if g.checkout(top); g.guarded[top] && top != folder && !within(folder, v.own...) {
				g.inner = append(g.inner, folder)
			}
		}
	}
	if len(g.seen) > maxGitPaths {
		return nil, fmt.Errorf("the writable mounts have over %d of git's folders and config files to guard; remove some worktrees or submodules", maxGitPaths)
	}
	// The files that only point to a repository go when the owner removes a worktree, which harms nobody.
	g.locked = slices.DeleteFunc(g.locked, func(path string) bool {
		return slices.Contains([]string{".git", "gitdir", "commondir"}, filepath.Base(path))
	})
	return g, errors.Join(g.errs...)
}

func isGitDir(dir string) bool { return exists(dir+"/config") && exists(dir+"/objects") }

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// first reports whether a path is met for the first time.
func (g *gitGuard) first(path string) bool {
	path = resolve(path).end
	if g.seen[path] || len(g.seen) > maxGitPaths {
		return false
	}
	g.seen[path] = true
	return true
}

func (g *gitGuard) checkout(top string) {
	dir := filepath.Join(top, ".git")
	if !exists(dir) {
		return
	}
	if target := gitDirOf(top); target != dir {
		g.lock(dir, emptyFile)
		dir = target
	}
	g.guarded[resolve(top).end] = exists(dir)
	g.gitDir(dir, top)
}

// gitDirOf returns the folder of a checkout's repository.
func gitDirOf(top string) string {
	dir := filepath.Join(top, ".git")
	if target, ok := strings.CutPrefix(readGitFile(dir), "gitdir: "); ok {
		return from(top, target)
	}
	return dir
}

// gitDir guards a repository's own folder. Its hooks run in top.
func (g *gitGuard) gitDir(dir, top string) {
	if !exists(dir) || !g.first(dir) {
		return
	}
	g.commondir(dir)
	common := worktree{dir: dir}.commonDir()
	g.hooks(common + "/hooks")
	config := gitConfig{}
	for _, file := range append(usersGitConfigs(), common+"/config") {
		g.config(file, config)
	}
	if len(config["extensions.worktreeconfig"]) > 0 {
		g.config(dir+"/config.worktree", config)
	}
	for _, path := range config["core.worktree"] {
		top = from(dir, path)
		g.checkout(top)
	}
	g.commands(config, top)
	g.submodules(dir, top)

	worktrees, _ := filepath.Glob(escapeGlob.Replace(common) + "/worktrees/*/gitdir")
	for _, file := range worktrees {
		g.lock(file, emptyFile)
		top := filepath.Dir(from(filepath.Dir(file), readGitFile(file)))
		g.gitDir(filepath.Dir(file), top)
		if exists(top + "/.git") {
			g.lock(top+"/.git", emptyFile)
			g.guarded[resolve(top).end] = resolve(gitDirOf(top)).end == resolve(filepath.Dir(file)).end
		}
	}
}

// commondir guards the file that tells git where the config and the hooks are.
// One that names its own folder is harmless, except that reftable then locks itself out.
func (g *gitGuard) commondir(dir string) {
	file := resolve(dir).end + "/commondir"
	if !slices.Contains(readGitConfig(dir + "/config")["extensions.refstorage"], "reftable") {
		g.lock(dir+"/commondir", func(root *os.Root, name string) error { return root.WriteFile(name, []byte(".\n"), 0o644) })
	} else if g.top(file).kind == writable {
		g.banned, g.errs = append(g.banned, file), append(g.errs, os.RemoveAll(file))
	}
}

var escapeGlob = strings.NewReplacer(`\`, `\\`, `*`, `\*`, `?`, `\?`, `[`, `\[`)

// commands guards the programs that a config names.
func (g *gitGuard) commands(config gitConfig, top string) {
	for _, folder := range hookFolders(config, top) {
		g.hooks(folder)
	}
	for _, program := range config["core.fsmonitor"] {
		if strings.Contains(program, "/") && exists(from(top, program)) {
			g.lock(from(top, program), emptyFile)
		}
	}
}

// hookFolders returns those that a config names, for a checkout.
func hookFolders(config gitConfig, top string) (folders []string) {
	for _, folder := range config["core.hookspath"] {
		if folder == "" {
			continue
		}
		if folder = from(top, folder); filepath.Base(folder) == "_" { // husky's, whose hooks run those in the folder above
			folders = append(folders, filepath.Dir(folder))
		}
		folders = append(folders, folder)
	}
	return folders
}

func (g *gitGuard) submodules(dir, top string) {
	t := worktree{dir, resolve(top).end}
	if slices.ContainsFunc(g.writable, func(folder string) bool { return within(t.top, folder) || within(folder, t.top) }) {
		g.trees = append(g.trees, t)
		for _, path := range t.gitlinks() {
			g.checkout(resolve(path).end)
		}
	}
	_ = filepath.WalkDir(dir+"/modules", func(path string, _ fs.DirEntry, _ error) error {
		if !isGitDir(path) {
			return nil
		}
		g.gitDir(path, path)
		return fs.SkipDir
	})
}

// hooks guards a folder of hooks, and the scripts to which they are links.
func (g *gitGuard) hooks(folder string) {
	g.lock(folder, func(root *os.Root, name string) error { return root.Mkdir(name, 0o755) })
	entries, _ := os.ReadDir(folder) // such as /dev/null
	for _, entry := range entries {
		if entry.Type() == fs.ModeSymlink {
			g.lock(folder+"/"+entry.Name(), emptyFile)
		}
	}
}

// from returns what git takes a path to mean in a folder. It keeps each "..", which may follow a link.
func from(folder, path string) string {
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
	if i := slices.IndexFunc(r.links, func(l link) bool { return g.top(l.at).kind == writable }); i >= 0 {
		g.errs = append(g.errs, &MountError{Path: r.links[i].at, Reason: "is a link that the agent could point at commands for your git to run; " +
			"remove it, and name its target in git's config, as core.hooksPath does for hooks"})
		return
	}
	top := g.top(r.end)
	if top.kind != writable || top.from != top.at {
		return
	}
	if !exists(r.end) {
		if err := makeIn(top.at, strings.TrimPrefix(r.end, top.at+"/"), create); err != nil {
			g.errs = append(g.errs, fmt.Errorf("guard %s from the agent: %w", r.end, err))
			return
		}
	}
	g.layers, g.locked = append(g.layers, layer{kind: readOnly, at: r.end, from: r.end}), append(g.locked, r.end)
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
