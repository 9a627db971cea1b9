package store

import (
	"context"
	"slices"
	"time"

	"github.com/rouse/rouse/internal/rules/fire"
	"github.com/rouse/rouse/internal/rules/inbox"
	"github.com/rouse/rouse/internal/rules/schedule"
	"github.com/rouse/rouse/internal/rules/state"
	"github.com/rouse/rouse/internal/store/db"
	"github.com/rouse/rouse/internal/store/table"
)

// selectNextDue reads when the first schedule fires, when the first deferred message is ready, and when the first pauses end.
const selectNextDue = `SELECT (SELECT min(next_at) FROM schedules WHERE` + table.IsArmed + `),
	(SELECT min(until) FROM messages WHERE state = 'deferred'),
	(SELECT min(resume_at) FROM schedules WHERE resume_at IS NOT NULL), (SELECT min(resume_at) FROM agents WHERE resume_at IS NOT NULL)`

// Advance fires what is due, ends the pauses and the waits that are over, and claims
// up to slots turns, all in one commit. Its [Changes] say when to call it again.
func (s *Store) Advance(ctx context.Context, slots int) error {
	return s.write(ctx, func(t *tx) error {
		readyBefore := t.changes.Ready
		nextDue, underOldIDs := t.Row(selectNextDue), t.firingUnderOldIDs()
		dueRows := t.Rows(table.SelectSchedules+table.IsArmed+` AND next_at <= $1`+t.ifShared(agentIsFree)+
			` ORDER BY next_at, agent, key LIMIT $2`+t.ifShared(skipLocked), t.now, batchSize)
		var fireAt, releaseAt, scheduleAt, agentAt time.Time
		nextDue(&fireAt, &releaseAt, &scheduleAt, &agentAt)
		resumeAt := state.Earlier(scheduleAt, agentAt)

		var due []schedule.Record
		if t.hasCome(fireAt) { // on SQLite, rows that are not read cost nothing
			due = db.Collect(dueRows, table.ScheduleFields)
		}
		claimedBefore, moved := len(t.changes.Claimed), len(due)
		if len(due) > 0 {
			s := t.fire(due, underOldIDs())
			if !t.hasCome(resumeAt) && !t.hasCome(releaseAt) { // or older messages are about to be ready, and go first
				t.claimPosted(s, slots)
			}
			t.apply(s)
		}
		if t.hasCome(resumeAt) {
			moved += t.endPauses()
		}
		if t.hasCome(releaseAt) {
			moved += t.release(`id IN (SELECT id FROM messages WHERE state = 'deferred' AND until <= $1`+t.ifShared(agentIsFree)+
				` LIMIT $2`+t.ifShared(skipLocked)+`)`, t.now, batchSize)
		}
		more := t.claim(slots - (len(t.changes.Claimed) - claimedBefore))
		t.changes.Ready = readyBefore || more

		// A time that has come is reported unchanged. The engine then calls again at once, and the next time is read after this commit's
		// turns have started.
		next := state.Earlier(state.Earlier(fireAt, releaseAt), resumeAt)
		if moved == 0 && t.hasCome(next) {
			next = t.now.Add(lockedRetry) // another node is busy with its agent
		}
		t.dueAt(next)
		return nil
	})
}

func (t *tx) hasCome(at time.Time) bool { return !at.IsZero() && !at.After(t.now) }

// fire returns the set in which the due schedules have fired.
func (t *tx) fire(due []schedule.Record, underOldIDs []int64) *state.Set {
	s := t.newSet()
	t.loadSchedules(s, due...)
	for _, e := range due {
		if slices.Contains(underOldIDs, e.Key) {
			fire.LeaveToOldID(s, s.Schedule(e.Key))
		} else {
			fire.Due(s, s.Schedule(e.Key))
		}
	}
	return s
}

// Fire makes a schedule due now. It returns the wakeup, or nil if the occurrence was skipped.
func (s *Store) Fire(ctx context.Context, agent, name string) (*inbox.Message, error) {
	var wakeup *inbox.Message
	_, err := s.changeSchedule(ctx, agent, name, func(s *state.Set, e *schedule.Record) error {
		wakeup = fire.Now(s, e)
		return nil
	})
	if err != nil {
		return nil, err
	}
	return wakeup, nil
}
