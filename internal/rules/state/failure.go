package state

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/rouse/rouse/internal/event"
	"github.com/rouse/rouse/internal/rules/inbox"
	"github.com/rouse/rouse/internal/rules/schedule"
	"github.com/rouse/rouse/internal/text/advice"
	"github.com/rouse/rouse/internal/text/refusal"
	"github.com/rouse/rouse/wake"
)

// GiveUp keeps the messages of a turn as failed, and says so. A cron that keeps
// failing is alerted once, and once more when it pauses itself.
func (s *Set) GiveUp(turn int64, batch inbox.Batch, limits wake.Limits, failure event.Failure) {
	for _, m := range batch {
		s.End(s.Message(m.ID), inbox.Failed)
		about := m.About()
		about.Turn = turn
		s.Record(about, event.GaveUp{Attempts: m.Attempts, Failure: failure})
	}

	first := batch[0]
	s.TellFollowers(first, turn, wake.Failed, s.Scrub(failure.String()))
	alert := event.FailedAlert{
		Agent: first.Agent, Channel: batch.Route().Channel, Messages: len(batch), Attempts: batch.Attempt(),
		Failure: failure, Next: s.Policy.Advise(advice.RetryTurn.On(turn)),
	}
	if len(batch) == 1 {
		alert.Schedule, alert.Title = first.Schedule, first.Options.Title
	}
	t := Trouble{
		About: batch.About(turn), Alert: alert, Waiting: batch.Audience(),
		Notice: event.FailedNotice{Agent: first.Agent, TooLong: failure.Kind == event.TooLong && !batch.Scheduled()},
	}
	if !batch.Scheduled() && !batch.FromOperator() {
		t.Key = AgentFailing(first.Agent) // or anyone could flood the operator
	}
	if cron := s.Schedule(first.ScheduleKey); cron != nil && !cron.FiresOnce() {
		t.Key = ScheduleFailing(cron.Key)
		if cron.Failures++; cron.Failures >= limits.PauseAfter && !cron.Halted() && !cron.Spent {
			s.Pause(cron, event.SchedulePaused{Failures: cron.Failures})
			t.Key, t.Alert = "", event.PausedAlert{
				Schedule: cron.ID(), Title: cron.Title, Failures: cron.Failures, Failure: failure, Next: s.Policy.Advise(advice.ResumeSchedule.On(cron.ID())),
			}
		}
	}
	s.Raise(t)
}

// Retry queues a message of a turn again. A failed one has its attempts restored, and its
// occurrence no longer counts as failed, so that it cannot count twice.
func (s *Set) Retry(m *inbox.Message, turn int64) error {
	if m.State == inbox.Failed {
		if m.Kind == wake.Cron && len(s.Waiting(m.ScheduleKey)) > 0 {
			return refusal.Conflict.Errorf("%s already has a wakeup waiting, which does the same job", m.Schedule)
		}
		if cron := s.Schedule(m.ScheduleKey); cron != nil && !cron.FiresOnce() {
			cron.Failures = max(cron.Failures-1, 0)
			s.Resolve(ScheduleFailing(cron.Key))
		}
		m.Attempts, m.EndedAt, m.Cancelled = 0, time.Time{}, false
	}
	m.Retried = true
	s.Release(m)
	s.Record(m.About(), event.Requeued{Turn: turn})
	return nil
}

// WorthRetrying reports whether a failed message is among those that a retry of many takes. A cron's wakeups
// all do the same job, so none is while another waits, or once the cron has run well, been resumed or gone.
func (s *Set) WorthRetrying(m inbox.Message) bool {
	if m.Kind != wake.Cron {
		return true
	}
	cron := s.Schedule(m.ScheduleKey)
	return cron != nil && !cron.Dormant && cron.Failures > 0 && len(s.Waiting(cron.Key)) == 0
}

// Restore brings back the one-shot or the appointment whose failed wakeup is to be retried, as one that has
// fired, so that it can be listed, paused and removed like any other. m has its text.
// The set has the agent's schedules that are named as [RestoredNames] says, and its appointments.
func (s *Set) Restore(m inbox.Message) {
	if e := s.Schedule(m.ScheduleKey); e != nil {
		e.Spent = false
		return
	}
	names := slices.DeleteFunc(RestoredNames(m), func(name string) bool { return s.Named(m.Agent, name) != nil })
	if len(names) == 0 || m.Kind == wake.Appointment && s.hasAppointment(m) {
		return
	}
	e := schedule.Record{
		Schedule: wake.Schedule{
			Agent: m.Agent, Name: names[0], Kind: m.Kind, At: m.DueAt, TimeZone: s.Zone(m.Agent).String(),
			Body: m.Body, Channel: m.Channel, Trust: m.Trust, ByAgent: m.ByAgent, Lifetime: wake.Durable,
		},
		Key: m.ScheduleKey, Owner: schedule.Operator, Conversation: m.Conversation, Thread: m.Thread,
		Cause: m.Cause, Origin: m.Origin, Last: m.DueAt,
	}
	if m.Options.ApplyTo(&e.Schedule); m.ByAgent {
		e.Owner = schedule.Agent
	}
	if m.Options.Ephemeral {
		e.Lifetime = wake.Ephemeral
	}
	s.addSchedule(&loadedSchedule{Record: e, restored: true})
}

// RestoredNames returns the names under which the schedule that posted m may come back: its own or, if that is taken, another.
func RestoredNames(m inbox.Message) []string {
	_, name, _ := strings.Cut(m.Schedule, "/")
	switch other := fmt.Sprint("retry-", m.ID); {
	case m.Kind == wake.Appointment:
		return []string{name, schedule.AppointmentName(m.Conversation, int(m.ID))}
	case m.Options.Declared: // the config may want its name back
		return []string{other}
	default:
		return []string{name, other}
	}
}

// hasAppointment reports whether the chain of m has booked its one appointment anew.
func (s *Set) hasAppointment(m inbox.Message) bool {
	return slices.ContainsFunc(s.schedules, func(e *loadedSchedule) bool {
		return e.Kind == wake.Appointment && e.Conversation == m.Conversation && e.Origin.Chain == m.Origin.Chain
	})
}
