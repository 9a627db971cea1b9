package store

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"

	"github.com/rouse/rouse/internal/store/db"
)

var errLeaseLost = errors.New("this node has lost its lease")

// locks are the names that this process has, or waits to have, to itself. A name
// is locked under a lease, so a node that freezes loses it like one that dies.
type locks struct {
	mu       sync.Mutex
	wanted   map[string]int
	released map[string]bool // the names that have been let go, and whose rows may have to be deleted
	changed  chan struct{}   // closed when a name may have come free
}

// Exclusively runs fn once no other process on the store runs one of that name.
// If this process loses its claim to the name, fn's context ends.
func (s *Store) Exclusively(ctx context.Context, name string, fn func(context.Context) error) error {
	return s.withLock(ctx, name, true, fn)
}

// IfFree is like [Store.Exclusively], but does nothing if another process has the name.
func (s *Store) IfFree(ctx context.Context, name string, fn func(context.Context) error) error {
	return s.withLock(ctx, name, false, fn)
}

func (s *Store) withLock(ctx context.Context, name string, wait bool, fn func(context.Context) error) error {
	if s.cluster == nil {
		return fn(ctx)
	}
	locks := &s.cluster.locks
	locks.want(name, +1)
	defer s.cluster.node.Nudge() // [tx.catchUp] releases the lock, and runs at each beat until it succeeds
	defer locks.want(name, -1)
	for {
		changed := locks.watch()
		request := &locking{name: name}
		err := s.submit(ctx, &job{work: request})
		lease := request.lease
		if err != nil || lease == nil && !wait {
			return err
		}
		if lease != nil {
			held, cancel := context.WithCancelCause(ctx)
			defer cancel(nil)
			defer context.AfterFunc(lease, func() { cancel(errLeaseLost) })()
			return fn(held)
		}
		select {
		case <-changed:
		case <-s.closing:
			return ErrClosed
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

// locking is one try at a name.
type locking struct {
	name  string
	lease context.Context // under which this process has the name; nil if another has it
}

var takeLocks = &db.Bulk{Table: "locks", Columns: []string{"name", "lease"}, OnConflict: `DO NOTHING`}

// lockAll looks before it inserts, which spares a node that waits a write each time.
// It inserts in order, so that no two nodes wait for each other.
func (t *tx) lockAll(requests []*locking) {
	if len(requests) == 0 {
		return
	}
	holders := map[string]int64{}
	findHolders := func(names []string) (free []string) {
		for scan := range t.Rows(`SELECT name, lease FROM locks WHERE name`+t.OneOf(`$1`, len(names)), names) {
			var name string
			var lease int64
			scan(&name, &lease)
			holders[name] = lease
		}
		return slices.DeleteFunc(names, func(name string) bool { return holders[name] != 0 })
	}
	if free := findHolders(db.Map(requests, func(r *locking) string { return r.name })); len(free) > 0 {
		slices.Sort(free)
		t.Write(takeLocks, db.Map(free, func(name string) []any { return []any{name, t.Lease.ID} }))
		findHolders(free)
	}
	for _, r := range requests {
		if r.lease = nil; holders[r.name] == t.Lease.ID {
			r.lease = t.Lease.Held
		}
	}
}

// releaseUnwantedLocks never releases a name that is in use, since a name is wanted before the writer is asked for it.
func (t *tx) releaseUnwantedLocks() {
	l := &t.store.cluster.locks
	l.mu.Lock()
	names := slices.Collect(maps.Keys(l.released))
	l.mu.Unlock()
	if t.unlocked = names; len(names) > 0 && t.Count(`DELETE FROM locks WHERE lease = $1 AND name`+t.OneOf(`$2`, len(names)), t.Lease.ID, names) > 0 {
		t.commit.News = true
	}
}

func (l *locks) want(name string, by int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.wanted == nil {
		l.wanted, l.released = map[string]int{}, map[string]bool{}
	}
	delete(l.released, name)
	if l.wanted[name] += by; l.wanted[name] == 0 {
		delete(l.wanted, name)
		l.released[name] = true
	}
}

// forget notes that the rows of some names are gone.
func (l *locks) forget(names []string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, name := range names {
		delete(l.released, name)
	}
}

func (l *locks) watch() <-chan struct{} {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.changed == nil {
		l.changed = make(chan struct{})
	}
	return l.changed
}

func (l *locks) wakeWaiters() {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.changed != nil {
		close(l.changed)
		l.changed = nil
	}
}
