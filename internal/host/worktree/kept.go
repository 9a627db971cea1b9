package worktree

import (
	"context"
	"errors"
	"io/fs"
	"slices"
	"time"

	"github.com/rouse/rouse/internal/event"
)

// Kept is a tree as it stood when it was last saved.
type Kept struct {
	event.Tree
	Name    string
	UsedAt  time.Time
	InUse   bool
	Removed bool // by [Folder.Prune]
}

// Forget ends the run that has a context. Its tree goes if nothing was changed there.
func (f Folder) Forget(contextID string) (err error) {
	for _, name := range f.names() {
		if r, _ := f.read(name); r.Context == contextID && contextID != "" {
			err = errors.Join(err, f.forget(name, contextID))
		}
	}
	return err
}

func (f Folder) forget(name, contextID string) error {
	u, unlock := f.lock(name)
	defer unlock()
	r, _ := f.read(name)
	if r.Context != contextID { // a retry has taken it over meanwhile
		return nil
	}
	if r.Context = ""; u.holders > 0 || r.changed() && !r.Open {
		return r.write()
	}
	return f.finish(context.Background(), r)
}

// Recover saves each tree that was in use when rouse was killed, and clears away those that were half made or half removed.
// It calls found for each tree that was changed, with the turns that the kill cut off there.
func (f Folder) Recover(ctx context.Context, found func(tree event.Tree, turns []int64) error) (err error) {
	for _, name := range f.names() {
		err = errors.Join(err, f.recoverTree(ctx, name, found))
	}
	return err
}

func (f Folder) recoverTree(ctx context.Context, name string, found func(event.Tree, []int64) error) error {
	u, unlock := f.lock(name)
	defer unlock()
	r, err := f.read(name)
	inUse, cutOff := u.holders > 0, r.turnsExcept(u.turn) // a retry may have come first
	switch {
	case errors.Is(err, fs.ErrNotExist) && !inUse:
		return f.remove(r)
	case err != nil, len(cutOff) == 0 && (inUse || !r.Open):
		return nil
	}
	unsaved := f.save(ctx, r, inUse)
	if ctx.Err() != nil {
		return unsaved
	}
	if r.changed() {
		if err := found(r.Tree, cutOff); err != nil {
			return errors.Join(unsaved, err)
		}
	} else if !inUse && r.Context == "" {
		return f.remove(r)
	}
	r.Turns = slices.DeleteFunc(r.Turns, func(turn int64) bool { return turn != u.turn })
	return errors.Join(unsaved, r.write())
}

// List returns the trees, the last used at the end. booked names the trees whose runs still have something booked.
func (f Folder) List(booked []string) []Kept {
	return f.each(booked, func(*Kept, *record) {})
}

// Prune is [Folder.List], and removes each tree that is not in use and holds no unsaved work.
// It looks into each of them again first. The branches stay.
func (f Folder) Prune(ctx context.Context, booked []string) ([]Kept, error) {
	var err error
	all := f.each(booked, func(k *Kept, r *record) {
		if k.InUse {
			return
		}
		if unsaved := f.save(ctx, r, false); unsaved == nil && r.Unsaved == "" {
			failure := f.remove(r)
			k.Removed, err = failure == nil, errors.Join(err, failure)
		}
		k.Tree = r.Tree
	})
	return all, err
}

// each calls visit under the lock of each tree whose record can be read.
func (f Folder) each(booked []string, visit func(*Kept, *record)) (all []Kept) {
	for _, name := range f.names() {
		u, unlock := f.lock(name)
		r, err := f.read(name)
		k := Kept{Tree: r.Tree, Name: name, UsedAt: r.UsedAt, InUse: u.holders > 0 || slices.Contains(booked, name)}
		if err == nil {
			visit(&k, r)
		} else {
			k.Unsaved = err.Error()
		}
		if unlock(); !errors.Is(err, fs.ErrNotExist) {
			all = append(all, k)
		}
	}
	slices.SortStableFunc(all, func(a, b Kept) int { return a.UsedAt.Compare(b.UsedAt) })
	return all
}
