package sandbox

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// A checkoutAtStart is a checkout with what it held when the sandbox started.
type checkoutAtStart struct {
	worktree
	nested []string // the repositories that its index listed
	steps  string   // of a rebase that was under way
}

func samePath(a, b string) bool { return resolve(a).end == resolve(b).end }

// markOwners takes a guarded checkout for the owner's, with the repositories that its index lists, since every earlier turn has had
// those swept. It trusts nothing else that the git folder names: an earlier turn may have forged a submodule's or a worktree's record.
func (g *gitGuard) markOwners(top string) {
	t := worktree{gitDirOf(top), resolve(top).end}
	if g.owners[t.top] || !exists(t.dir) {
		return
	}
	g.owners[t.top] = true
	for _, c := range g.checkouts {
		if c.top == t.top && samePath(c.dir, t.dir) {
			for _, nested := range c.nested {
				g.markOwners(nested)
			}
		}
	}
}

// isOwnersWorktree reports whether a checkout obeys only the config of one of the owner's, and cannot be pointed at another.
func (g *gitGuard) isOwnersWorktree(t worktree) bool {
	for _, path := range []string{t.top + "/.git", t.dir + "/commondir", t.dir + "/config.worktree"} {
		if r := resolve(path); g.layerAt(r.end).kind == writable || slices.ContainsFunc(r.links, func(l link) bool { return g.layerAt(l.at).kind == writable }) {
			return false // the agent could change it after this look
		}
	}
	for key := range parseGitConfig(readGitFile(t.dir + "/config.worktree")) {
		if !sparseKey.MatchString(key) {
			return false
		}
	}
	isPath := func(program string) bool { return strings.Contains(program, "/") }
	isRelative := func(folder string) bool { return !filepath.IsAbs(folder) && !strings.HasPrefix(folder, "~/") }
	if slices.ContainsFunc(g.settings("core.hookspath"), isRelative) || slices.ContainsFunc(g.settings("core.fsmonitor"), isPath) {
		return false // these may name files in the worktree, which the agent may have written
	}
	for top := range g.owners {
		if top != t.top && samePath(t.commonDir(), worktree{dir: gitDirOf(top)}.commonDir()) {
			return true
		}
	}
	return false
}

// sparseKey matches the settings that `git sparse-checkout` writes for a worktree.
var sparseKey = regexp.MustCompile(`^(core\.sparsecheckout(cone)?|index\.sparse)$`)
