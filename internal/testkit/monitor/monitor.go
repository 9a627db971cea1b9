// Package monitor lets a test wait for a condition on the state of a stand-in.
package monitor

import (
	"context"
	"sync"
	"testing"
	"time"
)

// patience is how long [Mutex.Await] waits before it fails the test.
const patience = time.Minute

// A Mutex guards some state, and tells those who wait of each change. Its zero value is ready for use.
type Mutex struct {
	sync.Mutex
	changed chan struct{} // closed at the next change; nil if nobody has waited since the last
}

// Change calls f with the lock held, and wakes those who wait.
func (m *Mutex) Change(f func()) {
	m.Lock()
	defer m.Unlock()
	f()
	if m.changed != nil {
		close(m.changed)
		m.changed = nil
	}
}

// Wait calls done with the lock held, now and after each change. It reports whether that came true before ctx ended.
func (m *Mutex) Wait(ctx context.Context, done func() bool) bool {
	for {
		m.Lock()
		if m.changed == nil {
			m.changed = make(chan struct{})
		}
		ok, changed := done(), m.changed
		m.Unlock()
		if ok {
			return true
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return false
		}
	}
}

// Await is [Mutex.Wait], and fails a test that has waited too long for what.
func (m *Mutex) Await(t testing.TB, what string, done func() bool) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	if !m.Wait(ctx, done) {
		t.Fatalf("gave up waiting for %s", what)
	}
}
