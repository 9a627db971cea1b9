package store

import (
	"context"

	"github.com/rouse/rouse/internal/rules/schedule"
	"github.com/rouse/rouse/internal/store/table"
)

// Resync recomputes the schedules that were timed while the clock was ahead, and returns them. It also ends each hold and retry
// delay that may have been timed by that clock.
func (s *Store) Resync(ctx context.Context) (stranded []schedule.Stranded, err error) {
	err = s.writeAll(ctx, func(t *tx) error {
		stranded = table.Stranded(t.Query, t.now, `TRUE`)
		s := t.newSet()
		for _, e := range stranded {
			s.LoadSchedules(table.Schedules(t.Query, `key = $1`, e.Key)...)
			if t.Err() == nil {
				s.Resync(s.Schedule(e.Key), e.Right)
			}
		}
		t.apply(s)

		// What still has a reason to wait is held again.
		far := t.now.Add(schedule.ClockSlack)
		t.release(`state = 'deferred' AND until > $1`, far)
		t.Exec(`UPDATE agent_holds SET until = $1 WHERE until > $2`, t.now, far)
		t.Exec(`UPDATE outbox SET retry_at = NULL WHERE`+table.IsOpen+` AND retry_at > $1`, far)
		t.changes.Outgoing = true
		t.announceReady()
		return nil
	})
	return stranded, err
}
