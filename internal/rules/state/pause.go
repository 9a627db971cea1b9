package state

import (
	"time"

	"github.com/rouse/rouse/internal/event"
	"github.com/rouse/rouse/internal/rules/schedule"
	"github.com/rouse/rouse/wake"
)

// Pause stops a schedule from firing, and holds the wakeup that it has waiting. It takes the place of any earlier pause.
func (s *Set) Pause(e *schedule.Record, why event.SchedulePaused) {
	if e.Paused, e.ResumeAt, e.PausedAfter = true, (time.Time{}), why.Failures; why.Until != (event.Time{}) {
		e.ResumeAt = why.Until.Time().UTC()
	}
	s.suspendOrRelease(e)
	s.Record(e.About(), why)
}

// Resume ends a schedule's pause. A cron catches up on nothing; a one-shot whose time has passed fires at once.
// A pause whose time is up has ended at that time, so an occurrence from then on is not passed over.
func (s *Set) Resume(e *schedule.Record) {
	through, timed := s.Now, !e.ResumeAt.IsZero() && !e.ResumeAt.After(s.Now)
	if timed {
		through = e.ResumeAt.Add(-time.Nanosecond)
	}
	fact := event.Resumed{PassedSince: skipPassed(e, through), Timed: timed}
	e.Paused, e.ResumeAt, e.PausedAfter, e.Failures = false, time.Time{}, 0, 0
	s.suspendOrRelease(e)
	s.Resolve(ScheduleFailing(e.Key))
	s.changes.Resumed = append(s.changes.Resumed, e.Agent)
	s.Record(e.About(), fact)
	s.Finish(e)
}

// skipPassed moves a cron past the occurrences that came while it was halted, and returns the first of them, if any.
func skipPassed(e *schedule.Record, through time.Time) (first event.Time) {
	if e.Kind != wake.Cron || e.Spent {
		return first
	}
	if !e.Next.IsZero() && e.Next.Before(through) {
		first = e.EventTime(e.Next)
	}
	e.Next = e.Resume(through)
	return first
}
