package store

import (
	"context"
	"slices"

	"github.com/rouse/rouse/internal/event"
	"github.com/rouse/rouse/internal/rules/inbox"
	"github.com/rouse/rouse/internal/rules/state"
	"github.com/rouse/rouse/internal/store/db"
	"github.com/rouse/rouse/internal/store/table"
	"github.com/rouse/rouse/internal/text/advice"
	"github.com/rouse/rouse/internal/text/refusal"
	"github.com/rouse/rouse/wake"
)

// Retry queues the failed messages of a turn again, with their attempts restored, and
// ends the back-off of those that have attempts left. It returns how many there are.
func (s *Store) Retry(ctx context.Context, turn int64) (n int, err error) {
	record, err := s.History().Turn(ctx, turn)
	if err != nil {
		return 0, err
	}
	err = s.writeFor(ctx, record.Agent, func(t *tx) error {
		messages := table.Messages(t.Query, inbox.Batch(record.Messages).IDs()...)
		s := t.newSet()
		t.loadMessages(s, messages...)
		n = 0
		for _, m := range messages {
			if !m.Retriable() {
				continue
			}
			if m.State == inbox.Failed && inbox.FiresOnce(m.Kind) {
				t.restore(s, m)
			}
			if err := s.Retry(s.Message(m.ID), turn); err != nil {
				return err
			}
			n++
		}
		if n == 0 {
			return nothingToRetry(turn, messages)
		}
		t.apply(s)
		return nil
	})
	return n, err
}

// NoSchedule stands in place of a schedule's id for the messages that none has posted.
const NoSchedule = "none"

// failed returns an agent's failed messages without their text: all for "", or those of one schedule.
func (t *tx) failed(agent, schedule string) []inbox.Message {
	return table.Headers(t.Query, `agent = $1 AND state = 'failed' AND $2 IN ('', coalesce(nullif(schedule, ''), '`+NoSchedule+`'))`, agent, schedule)
}

// RetryFailed queues again what is [state.Set.WorthRetrying] of an agent's failed
// messages: of all for "", or of one schedule's. It returns how many that is.
func (s *Store) RetryFailed(ctx context.Context, agent, schedule string) (n int, err error) {
	err = s.writeFor(ctx, agent, func(t *tx) error {
		failed := t.failed(agent, schedule)
		s := t.newSet()
		t.loadMessages(s, failed...)
		n = 0
		for _, m := range slices.Backward(failed) { // so that a cron's latest takes its one place
			if !s.WorthRetrying(m) {
				continue
			}
			if inbox.FiresOnce(m.Kind) {
				for _, whole := range table.Messages(t.Query, m.ID) {
					t.restore(s, whole)
				}
			}
			if err := s.Retry(s.Message(m.ID), m.Turn); err != nil {
				return err
			}
			n++
		}
		t.apply(s)
		return nil
	})
	return n, err
}

func (t *tx) restore(s *state.Set, m inbox.Message) {
	wanted := db.Map(state.RestoredNames(m), func(name string) wake.Schedule { return wake.Schedule{Agent: m.Agent, Name: name} })
	s.LoadSchedules(table.Namesakes(t.Query, wanted)...)
	s.LoadSchedules(table.Bodiless(t.Query, `agent = $1 AND conversation = $2 AND owner = 'agent' AND kind = 'wake'`, m.Agent, m.Conversation)...)
	s.Restore(m)
}

// Dismiss gives up for good the failed messages of an agent: those of one turn, or all for zero. It returns how many there are.
func (s *Store) Dismiss(ctx context.Context, agent string, turn int64) (int, error) {
	return s.dismiss(ctx, agent, func(t *tx) []inbox.Message {
		return table.Headers(t.Query, `agent = $1 AND state = 'failed' AND $2 IN (CAST(0 AS BIGINT), turn)`, agent, turn)
	})
}

// DismissFailed is like [Store.Dismiss] for the messages of one schedule.
func (s *Store) DismissFailed(ctx context.Context, agent, schedule string) (int, error) {
	return s.dismiss(ctx, agent, func(t *tx) []inbox.Message { return t.failed(agent, schedule) })
}

func (s *Store) dismiss(ctx context.Context, agent string, find func(*tx) []inbox.Message) (n int, err error) {
	err = s.writeFor(ctx, agent, func(t *tx) error {
		failed := find(t)
		s := t.newSet()
		s.LoadMessages(failed...) // without their schedules, which a failure has already dealt with
		for _, m := range failed {
			s.Drop(s.Message(m.ID), event.Dismissed{})
		}
		n = len(failed)
		t.apply(s)
		return nil
	})
	return n, err
}

func nothingToRetry(turn int64, messages []inbox.Message) error {
	err := refusal.Conflict.Errorf("none of the messages of turn %d is kept as failed, so there is nothing to retry", turn)
	if slices.ContainsFunc(messages, func(m inbox.Message) bool { return !m.State.Ended() }) {
		err = refusal.Conflict.Errorf("what turn %d took is still in the inbox, so there is nothing to retry", turn)
	}
	return advice.Attach(err, advice.ExplainTurn.On(turn))
}
