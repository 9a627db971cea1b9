package store

import (
	"context"

	"github.com/rouse/rouse/internal/event"
	"github.com/rouse/rouse/internal/rules/inbox"
	"github.com/rouse/rouse/internal/rules/settle"
	"github.com/rouse/rouse/internal/rules/state"
	"github.com/rouse/rouse/internal/store/db"
	"github.com/rouse/rouse/internal/store/table"
	"github.com/rouse/rouse/internal/text/refusal"
)

// checkLease refuses a claim that was made under an earlier lease. That the present one still holds is checked at the commit.
func (t *tx) checkLease(c *state.Claim) error {
	if c.Lease != t.Lease.ID {
		return refusal.Conflict.Errorf("this node lost its lease during turn %d, so the turn counts as interrupted and its outcome is not kept", c.ID)
	}
	return nil
}

// StartAfterCheck records that a turn's check has found a reason to run it.
func (s *Store) StartAfterCheck(ctx context.Context, c state.Claim) error {
	return s.writeFor(ctx, c.Agent.ID, func(t *tx) error {
		if err := t.checkLease(&c); err != nil {
			return err
		}
		if t.Count(`UPDATE turns SET status = 'running' WHERE id = $1 AND status = 'checking'`, c.ID) > 0 {
			s := t.newSet()
			s.Start(c)
			t.apply(s)
			if t.Count(`UPDATE agents SET ready = TRUE WHERE id = $1 AND turns < max_turns`, c.Agent.ID) > 0 {
				t.announceReady() // see [claim.WaitsForChecks]
			}
		}
		return nil
	})
}

// TakeSteer records that a running turn has taken in a steering message.
func (s *Store) TakeSteer(ctx context.Context, c state.Claim, steer inbox.Message) error {
	return s.writeFor(ctx, c.Agent.ID, func(t *tx) error {
		if err := t.checkLease(&c); err != nil {
			return err
		}
		s := t.newSet()
		for _, run := range t.loadRuns(s, `agent = $1 AND turn = $2 AND NOT stopped`, c.Agent.ID, c.ID) {
			s.LoadMessages(table.Headers(t.Query, `id = $1`, steer.ID)...)
			s.Steer(&run, steer)
		}
		t.apply(s)
		return nil
	})
}

// RecordTree names a working tree in the records of an agent's turns that never reached their settle.
func (s *Store) RecordTree(ctx context.Context, agent string, turns []int64, tree event.Tree) error {
	settle.ScrubAll(&tree, s.Policy().Secrets)
	return s.writeFor(ctx, agent, func(t *tx) error {
		for _, turn := range turns {
			t.Exec(`UPDATE turns SET tree = $3 WHERE id = $1 AND agent = $2`, turn, agent, db.JSON(tree))
		}
		return nil
	})
}
