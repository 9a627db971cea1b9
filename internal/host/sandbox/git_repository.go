package sandbox

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

const maxAlternates = 16

// A Repository is where git keeps what belongs to a checkout.
type Repository struct {
	Top     string   // the checkout, or the repository itself if it is bare
	Dir     string   // holds the checkout's HEAD
	Common  string   // holds the refs and the config; it is Dir, except for a linked worktree
	Objects []string // the folders that hold its objects, its own first
}

// Repository finds the repository of the checkout at top, without running git there. If the program could have
// written a .git file, the repository that it names must point back. If it could have written a list of
// alternates, that is ignored. Symbolic links are checked later, when a path is mounted.
func (b Box) Repository(top string) (Repository, error) {
	r := Repository{Top: top, Dir: filepath.Join(top, ".git")}
	switch info, err := os.Stat(r.Dir); {
	case err == nil && info.IsDir(): // an ordinary checkout
	case err == nil: // a linked worktree or a submodule
		r.Dir = resolve(gitDirOf(top)).end
		if b.Controls(top+"/.git") && !pointsBack(r.Dir, top) {
			return r, fmt.Errorf("%s/.git names a repository that does not have it as a worktree; run `git worktree repair` there", top)
		}
	case isGitDir(top): // a bare repository
		r.Dir = top
	default:
		return r, noRepository(top)
	}
	r.Common = r.Dir
	if filepath.Base(filepath.Dir(r.Dir)) == "worktrees" && !isGitDir(r.Dir) {
		r.Common = filepath.Dir(filepath.Dir(r.Dir))
	}
	if !isGitDir(r.Common) {
		return r, noRepository(top)
	}
	r.Objects = []string{r.Common + "/objects"}
	for i := 0; i < len(r.Objects) && i < maxAlternates; i++ { // the list grows on the way
		file := r.Objects[i] + "/info/alternates"
		for line := range strings.Lines(readGitFile(file)) {
			other := resolve(gitPath(r.Objects[i], strings.TrimSpace(line))).end
			if !b.Controls(file) && filepath.Base(other) == "objects" && exists(other) {
				r.Objects = append(r.Objects, other)
			}
		}
	}
	return r, nil
}

// pointsBack reports whether a folder of git's names top as its checkout, as that of a worktree or a submodule does.
func pointsBack(dir, top string) bool {
	leadsTo := func(path, want string) bool { return resolve(gitPath(dir, path)).end == resolve(want).end }
	return leadsTo(readGitFile(dir+"/gitdir"), top+"/.git") ||
		slices.ContainsFunc(readGitConfig(dir + "/config")["core.worktree"], func(path string) bool { return leadsTo(path, top) })
}

func noRepository(folder string) error {
	if !exists(folder) {
		return fmt.Errorf("%s is no git repository, since there is no such folder", folder)
	}
	for above := filepath.Dir(folder); above != "/"; above = filepath.Dir(above) {
		if exists(above + "/.git") {
			return fmt.Errorf("%s is no git repository, but a folder inside %s; name the top of a repository", folder, above)
		}
	}
	return fmt.Errorf("%s is no git repository; name one as the workdir, or remove worktree", folder)
}

// Borrow shows a repository's objects, read-only. Where the box's other mounts show the repository or its checkout, they become read-only too.
func (b *Box) Borrow(r Repository) {
	owners := []string{resolve(r.Top).end, resolve(r.Common).end}
	for i, m := range b.Mounts {
		if m.Write && within(resolve(m.Path).end, owners...) {
			b.Mounts[i].Write = false
			b.Hostile = append(b.Hostile, m.Path)
		}
	}
	writable := writableEnds(nil, slices.Concat(b.Own, b.Mounts))
	for _, folder := range owners {
		if within(folder, writable...) {
			b.Mounts = append(b.Mounts, Mount{Path: folder})
		}
	}
	for _, folder := range r.Objects {
		if !slices.ContainsFunc(b.Mounts, func(m Mount) bool { return !m.Write && within(folder, m.Path) }) {
			b.Borrowed = append(b.Borrowed, folder)
		}
	}
}
