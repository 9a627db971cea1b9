package chattest

import (
	"context"
	"errors"
	"sync"

	"github.com/rouse/rouse/internal/rules/relay"
)

// An Inbox keeps the promises of [relay.Inbox], in memory.
type Inbox struct {
	// Stored gets each new arrival that has a message.
	Stored chan relay.Arrival

	mu      sync.Mutex
	seen    map[string]bool
	cursors map[string]string
	// refuse is the text of a message that fails once before it is stored. repeat is that of one
	// which is stored, and then fails once without its cursor, so that it comes again.
	refuse, repeat string
}

// NewInbox returns an empty one.
func NewInbox() *Inbox {
	return &Inbox{Stored: make(chan relay.Arrival, 1000), seen: map[string]bool{}, cursors: map[string]string{}}
}

var errStore = errors.New("the store has failed")

// Receive implements [relay.Inbox].
func (in *Inbox) Receive(_ context.Context, a relay.Arrival) error {
	in.mu.Lock()
	defer in.mu.Unlock()
	m := a.Message
	if m.Body != "" && m.Body == in.refuse {
		in.refuse = ""
		return errStore
	}
	if key := string(m.Channel) + " " + m.Key; m.Agent != "" && (m.Key == "" || !in.seen[key]) {
		in.seen[key] = true
		in.Stored <- a
	}
	if m.Body != "" && m.Body == in.repeat {
		in.repeat = ""
		return errStore
	}
	if a.Source != "" {
		in.cursors[a.Source] = a.Cursor
	}
	return nil
}

// Cursor implements [relay.Inbox].
func (in *Inbox) Cursor(_ context.Context, source string) (string, error) {
	in.mu.Lock()
	defer in.mu.Unlock()
	return in.cursors[source], nil
}
