package engine

import (
	"cmp"
	"context"
	"errors"
	"iter"

	"github.com/rouse/rouse/internal/rules/inbox"
	"github.com/rouse/rouse/internal/rules/relay"
	"github.com/rouse/rouse/internal/store"
	"github.com/rouse/rouse/internal/text/advice"
	"github.com/rouse/rouse/internal/text/refusal"
	"github.com/rouse/rouse/internal/text/words"
	"github.com/rouse/rouse/wake"
)

const maxKey = 256

// Send stores a person's message, and returns its id. The channel defaults to cli, and the trust to the operator's.
func (e *Engine) Send(ctx context.Context, m wake.Message) (int64, error) {
	return e.SendFiles(ctx, m, nil)
}

// SendFiles is [Engine.Send] for a message with files, whose body may be blank. Unless it is nil, files yields at least one.
func (e *Engine) SendFiles(ctx context.Context, m wake.Message, files iter.Seq2[wake.File, error]) (int64, error) {
	badBody := inbox.CheckBody("message", m.Body)
	if files != nil && len(m.Body) <= wake.MaxBody {
		badBody = nil
	}
	trust, err := inbox.ParseTrust(string(cmp.Or(m.Trust, wake.Operator)))
	m.Trust = trust
	if err := errors.Join(refusal.Field("trust", err), refusal.Field("body", badBody)); err != nil {
		return 0, err
	}
	if len(m.Key) > maxKey {
		return 0, refusal.Field("key", refusal.TooLarge.Errorf("an idempotency key has at most %d bytes", maxKey))
	}
	if len(m.Sender)+len(m.SenderID)+len(m.Enclosed)+len(m.Thread) > wake.MaxBody {
		return 0, refusal.TooLarge.Errorf("a message's sender, enclosed text and thread have at most 1 MiB together")
	}
	entry, err := e.admit(ctx, m)
	if err != nil {
		return 0, err
	}
	if files != nil {
		return e.receiveWith(ctx, store.Arrival{Message: entry}, func(a *store.Arrival) error { return e.addAll(ctx, a, files) })
	}
	return e.store.Receive(ctx, store.Arrival{Message: entry})
}

// admit makes an inbox entry of a person's message. Nothing that comes in this way can pass for a wakeup or a result.
func (e *Engine) admit(ctx context.Context, m wake.Message) (inbox.Message, error) {
	agent, err := e.meet(ctx, m.Agent)
	if err != nil {
		return inbox.Message{}, err
	}
	setup := e.setup.Load()
	to, conversation, err := setup.route(m.Channel)
	if m.Trust != wake.Operator && conversation == inbox.Main {
		conversation = inbox.GuestConversation(to)
	}
	return inbox.Message{
		Message: wake.Message{
			Agent: agent.ID, Source: wake.User, Channel: to, Trust: m.Trust, Body: words.Valid(m.Body),
			Sender: words.Valid(m.Sender), Enclosed: words.Valid(m.Enclosed), Thread: m.Thread, Steer: m.Steer, Key: m.Key,
		},
		Conversation: conversation, Origin: inbox.Origin{Sender: words.Valid(m.SenderID), Aside: setup.door(to).IsAside()},
	}, err
}

// Retry queues again those messages of a turn that failed, and returns how many there are.
func (e *Engine) Retry(ctx context.Context, turn int64) (int, error) { return e.store.Retry(ctx, turn) }

// RetryFailed queues again the failed messages of an agent, all for "" or those of one schedule, and returns how many.
func (e *Engine) RetryFailed(ctx context.Context, agent, schedule string) (int, error) {
	return e.store.RetryFailed(ctx, agent, schedule)
}

// DismissFailed gives up for good what [Engine.RetryFailed] looks at.
func (e *Engine) DismissFailed(ctx context.Context, agent, schedule string) (int, error) {
	return e.store.DismissFailed(ctx, agent, schedule)
}

// Dismiss gives up for good the failed messages of an agent, and returns how many there are.
func (e *Engine) Dismiss(ctx context.Context, id string) (int, error) {
	agent, unknown := e.meet(ctx, id) // one that has left the setup may still have some
	n, err := e.store.Dismiss(ctx, cmp.Or(agent.ID, id), 0)
	if n == 0 {
		err = cmp.Or(err, unknown)
	}
	return n, err
}

// DismissTurn is like [Engine.Dismiss] for the messages that failed in one turn.
func (e *Engine) DismissTurn(ctx context.Context, turn int64) (int, error) {
	record, err := e.history.Turn(ctx, turn)
	if err != nil {
		return 0, err
	}
	n, err := e.store.Dismiss(ctx, record.Agent, turn)
	if n == 0 && err == nil {
		err = advice.Attach(refusal.Conflict.Errorf("no message has failed for good in turn %d, so there is nothing to dismiss", turn), advice.ExplainTurn.On(turn))
	}
	return n, err
}

// Inbox returns where channels put what they receive.
func (e *Engine) Inbox() Inbox { return channelInbox{e} }

type channelInbox struct{ *Engine }

func (e channelInbox) Receive(ctx context.Context, a relay.Arrival) (err error) {
	if a.Decision != nil && a.Dropped == "" {
		return e.receiveDecision(ctx, a)
	}
	addressee := a.Message.Agent
	if err := e.prepare(ctx, &a); err != nil {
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

// Await returns a message once done is true of it.
func (e *Engine) Await(ctx context.Context, id int64, done func(inbox.Message) bool) (inbox.Message, error) {
	m, err := e.history.Message(ctx, id)
	for err == nil && !done(m) {
		changes := e.feed.subscribe(m.Agent, 1, false)
		// It may have changed before the subscription began.
		if m, err = e.history.Message(ctx, id); err == nil && !done(m) {
			select {
			case <-changes.updates:
			case <-ctx.Done():
				err = context.Cause(ctx)
			}
		}
		if e.feed.unsubscribe(changes) && err == nil && !done(m) {
			if m, err = e.history.Message(ctx, id); err == nil && !done(m) { // its turn may have ended as the engine drained
				err = store.ErrClosed
			}
		}
	}
	return m, err
}
