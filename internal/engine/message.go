package engine

import (
	"cmp"
	"context"
	"errors"
	"iter"

	"github.com/rouse/rouse/internal/rules/inbox"
	"github.com/rouse/rouse/internal/store"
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

// admit turns a person's message into an inbox entry. It copies only a person's fields, so the entry cannot pose as a wakeup or a result.
func (e *Engine) admit(ctx context.Context, m wake.Message) (inbox.Message, error) {
	agent, err := e.latestAgent(ctx, m.Agent)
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
