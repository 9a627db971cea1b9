package store

import (
	"context"

	"github.com/rouse/rouse/internal/event"
	"github.com/rouse/rouse/internal/rules/state"
	"github.com/rouse/rouse/internal/store/table"
)

// Alert is like [Store.Alert] for an alert with a subject.
func (s *Store) Alert(ctx context.Context, about event.Subject, key string, alert event.Fact) error {
	// No agent's lock covers the key, and two nodes must not both find it new.
	return s.writeAll(ctx, func(t *tx) error {
		s := t.newSet()
		s.Raise(state.Trouble{About: about, Key: key, Alert: alert})
		t.apply(s)
		return nil
	})
}

// Resolve records that a trouble given to [Store.Alert] is over.
func (s *Store) Resolve(ctx context.Context, key string) error {
	return s.write(ctx, func(t *tx) error {
		s := t.newSet()
		s.Resolve(key)
		t.apply(s)
		return nil
	})
}

// Record is like [Store.Record] for a fact with a subject.
func (s *Store) Record(ctx context.Context, about event.Subject, fact event.Fact) error {
	return s.write(ctx, func(t *tx) error {
		t.record(about, fact)
		return nil
	})
}

// SeeAlerts records that the operator has seen the alerts up to an event's id. It cannot mark those that are still to come.
func (s *Store) SeeAlerts(ctx context.Context, through int64) error {
	return s.write(ctx, func(t *tx) error {
		var latest int64
		t.Row(`SELECT coalesce(max(id), 0) FROM events WHERE type = 'alert' AND id <= $1`, through)(&latest)
		if latest > table.AlertsSeen(t.Query) {
			table.SeeAlerts(t.Tx, latest)
		}
		return nil
	})
}
