package engine

import (
	"cmp"
	"context"

	"github.com/rouse/rouse/internal/text/advice"
	"github.com/rouse/rouse/internal/text/refusal"
)

// Retry queues again those messages of a turn that failed, and returns how many there are.
func (e *Engine) Retry(ctx context.Context, turn int64) (int, error) { return e.store.Retry(ctx, turn) }

// RetryFailed queues again the failed messages of an agent, all for "" or those of one schedule, and returns how many.
func (e *Engine) RetryFailed(ctx context.Context, agent, schedule string) (int, error) {
	return e.store.RetryFailed(ctx, agent, schedule)
}

// DismissFailed gives up for good the failed messages of an agent: all for "", or those of one schedule.
func (e *Engine) DismissFailed(ctx context.Context, agent, schedule string) (int, error) {
	return e.store.DismissFailed(ctx, agent, schedule)
}

// Dismiss gives up for good the failed messages of an agent, and returns how many there are.
func (e *Engine) Dismiss(ctx context.Context, id string) (int, error) {
	agent, unknown := e.latestAgent(ctx, id) // an agent that has left the setup may still have failed messages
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
