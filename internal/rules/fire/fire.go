// Package fire decides what becomes of a schedule's occurrence. The schedule advances in
// the same change that posts or skips the occurrence, so that none is doubled or lost. It does no I/O.
package fire

import (
	"github.com/rouse/rouse/internal/event"
	"github.com/rouse/rouse/internal/rules/inbox"
	"github.com/rouse/rouse/internal/rules/schedule"
	"github.com/rouse/rouse/internal/rules/state"
	"github.com/rouse/rouse/wake"
)

// Due fires a schedule whose time has come. On a day that its calendar closes, only the first occurrence is recorded as skipped.
func Due(s *state.Set, e *schedule.Record) {
	skipped, afterSkips := e.Skipped(s.Now)
	for _, due := range skipped {
		s.Record(e.About(), event.Closed{Due: e.EventTime(due), Calendar: e.Calendar})
	}
	posted := false
	if e.Next = e.Coming(); !e.Next.IsZero() && !e.Next.After(s.Now) {
		advanced, wakeup := e.Fire(s.Now)
		posted = post(s, e, advanced, wakeup) != nil
	}
	if skipped != nil {
		e.Next = afterSkips
	}
	if posted {
		*e = e.Counted()
	}
	s.Finish(e)
}

// LeaveToOldID skips the due occurrence of a schedule that another node still fires under its agent's old id.
func LeaveToOldID(s *state.Set, e *schedule.Record) {
	advanced, wakeup := e.Fire(s.Now)
	e.Next = advanced.Next
	s.Record(e.About(), event.LeftToOldID{Due: e.EventTime(wakeup.DueAt)})
}

// Now fires an extra occurrence. It returns the wakeup, or nil if the occurrence is skipped.
func Now(s *state.Set, e *schedule.Record) *inbox.Message {
	if e.FiresOnce() && e.Next.IsZero() {
		s.Record(e.About(), event.AlreadyFired{})
		return nil
	}
	advanced, wakeup := e.FireNow(s.Now)
	return post(s, e, advanced, wakeup)
}

// post posts a wakeup and returns it. It returns nil for a cron that already has a wakeup waiting, since both would do the same job.
func post(s *state.Set, e *schedule.Record, advanced schedule.Record, wakeup inbox.Message) *inbox.Message {
	due := e.EventTime(wakeup.DueAt)
	if wakeup.Missed > 0 {
		s.Record(e.About(), event.Collapsed{Count: wakeup.Missed, Due: due})
	}
	e.Next = advanced.Next
	if e.Kind == wake.Cron && len(s.Waiting(e.Key)) > 0 {
		s.Record(e.About(), event.Overlapped{Due: due})
		return nil
	}
	e.Last = advanced.Last
	posted := s.Post(wakeup)
	s.Record(posted.About(), event.Fired{Due: due})
	return posted
}
