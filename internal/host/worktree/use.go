package worktree

import "sync"

// A use is how this process is using one tree. It is kept by the tree's path, since a reload makes new folders.
type use struct {
	sync.Mutex     // held while the tree is made, saved or removed
	holders    int // the turns, checks and workers in it
	waiters    int // under the lock of uses

	turn int64 // the one among the holders, if any
}

var uses = struct {
	sync.Mutex
	byPath map[string]*use
}{byPath: map[string]*use{}}

// lock returns the use of a tree, which is the caller's alone until unlock.
func (f Folder) lock(name string) (u *use, unlock func()) {
	path := f.Path(name)
	uses.Lock()
	if u = uses.byPath[path]; u == nil {
		u = &use{}
		uses.byPath[path] = u
	}
	u.waiters++
	uses.Unlock()

	u.Lock()
	return u, func() {
		uses.Lock()
		defer uses.Unlock()
		if u.waiters--; u.waiters == 0 && u.holders == 0 {
			delete(uses.byPath, path)
		}
		u.Unlock()
	}
}
