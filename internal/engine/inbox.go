package engine

import (
	"context"

	"github.com/rouse/rouse/internal/event"
	"github.com/rouse/rouse/internal/rules/inbox"
	"github.com/rouse/rouse/internal/rules/relay"
	"github.com/rouse/rouse/internal/store"
	"github.com/rouse/rouse/wake"
)

// An Inbox is a [relay.Inbox] that also counts what a channel does not take.
type Inbox interface {
	relay.Inbox
	// Refuse counts one request. The address must be one that the config names,
	// and the reason rouse's own words, so that a stranger can choose neither.
	Refuse(ctx context.Context, agent string, at wake.Address, reason string)
}

// Inbox returns where channels put what they receive.
func (e *Engine) Inbox() Inbox { return channelInbox{e} }

type channelInbox struct{ *Engine }

func (e channelInbox) Receive(ctx context.Context, a relay.Arrival) (err error) {
	if a.Decision != nil && a.Dropped == "" {
		return e.receiveDecision(ctx, a)
	}
	addressee := a.Message.Agent
	if err := e.prepareArrival(ctx, &a); err != nil {
		return err
	}
	if a.Command != "" && a.Dropped == "" {
		return e.obey(ctx, a, addressee)
	}
	entry := inbox.Message{Message: a.Message}
	if a.Message.Agent != "" && a.Dropped == "" {
		if len(a.Message.Body) > wake.MaxBody {
			return inbox.CheckBody("message", a.Message.Body)
		}
		if entry, err = e.admit(ctx, a.Message); err != nil {
			return err
		}
		entry.DueAt = inbox.DueWhenWritten(a.Written, e.now())
	}
	arrival := store.Arrival{
		Message: entry, Dropped: a.Dropped, Reply: a.Reply, Addressee: addressee, Gather: a.Gather, Source: a.Source, Cursor: a.Cursor,
	}
	if len(a.Files) > 0 && entry.Agent != "" && a.Dropped == "" {
		_, err = e.receiveWith(ctx, arrival, func(with *store.Arrival) error { return e.fetchAll(ctx, with, a.Files) })
		return err
	}
	_, err = e.store.Receive(ctx, arrival)
	return err
}

func (e channelInbox) Cursor(ctx context.Context, source string) (string, error) {
	return e.store.Cursor(ctx, source)
}

func (e channelInbox) Refuse(ctx context.Context, agent string, at wake.Address, reason string) {
	if n := e.refusals.add(at, reason, e.now()); n > 0 {
		about := event.Subject{Agent: agent, Channel: at}
		_ = e.store.Record(ctx, about, event.TurnedAway{Count: n, Reason: reason}) // the count stands without it
	}
}
