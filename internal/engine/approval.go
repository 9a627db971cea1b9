package engine

import (
	"context"
	"fmt"

	"github.com/rouse/rouse/internal/rules/approval"
	"github.com/rouse/rouse/internal/rules/inbox"
	"github.com/rouse/rouse/internal/rules/relay"
	"github.com/rouse/rouse/internal/store"
	"github.com/rouse/rouse/internal/text/refusal"
	"github.com/rouse/rouse/wake"
)

// Decide answers a request for approval as the operator, and returns it. An answer that comes too late is refused.
func (e *Engine) Decide(ctx context.Context, d wake.Decision) (approval.Request, error) {
	return e.store.Decide(ctx, d)
}

// Revoke ends the standing approval that a request was given.
func (e *Engine) Revoke(ctx context.Context, id int64) (approval.Request, error) {
	return e.store.Revoke(ctx, id)
}

// receiveDecision handles an arrival that answers a request for approval. An answer from anyone but the operator is only recorded.
func (e *Engine) receiveDecision(ctx context.Context, a relay.Arrival) error {
	m, id := a.Message, a.Decision.Approval
	to, _, err := e.setup.Load().route(m.Channel)
	if err != nil {
		return err
	}
	m.Channel = to
	r, err := e.history.Approval(ctx, id)
	if err != nil && refusal.KindOf(err) != refusal.NotFound {
		return err
	}
	stored := store.Arrival{Source: a.Source, Cursor: a.Cursor}
	switch {
	case m.Trust != wake.Operator:
		stored.Dropped = fmt.Sprintf("only an operator can answer request %d", id)
	case err != nil || !r.AnswerableFrom(m):
		stored.Dropped = fmt.Sprintf("request %d is not known on this channel", id)
		stored.Reply = fmt.Sprintf("Request %d is not known here, so this answer changes nothing.", id)
	default:
		m.Agent, stored.Decision = r.Agent, a.Decision
	}
	stored.Message = inbox.Message{Message: m}
	_, err = e.store.Receive(ctx, stored)
	return err
}

// setWaiting frees a turn's slot while the turn waits for the operator. The turn resumes without waiting for a slot, so the
// concurrency may be exceeded for a while.
func (e *Engine) setWaiting(turn int64, waits bool) {
	if e.tasks.setWaiting(turn, waits); waits {
		e.ready.Notify()
	}
}
