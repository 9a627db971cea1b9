package schedule

import (
	"hash/fnv"
	"time"

	"github.com/rouse/rouse/internal/event"
	"github.com/rouse/rouse/internal/rules/inbox"
	"github.com/rouse/rouse/internal/text/when"
	"github.com/rouse/rouse/wake"
)

// maxMissed bounds the counting of missed occurrences: two years of every minute.
const maxMissed = 1 << 20

// Zone returns the zone of a schedule that [Normalize] has passed. It is UTC if this host lacks a zone that another host stored.
func Zone(s wake.Schedule) *time.Location { return when.ZoneOr(s.TimeZone, time.UTC) }

// EventTime returns t as an event about e shows it: in e's zone.
func (e Record) EventTime(t time.Time) event.Time { return event.At(t.In(Zone(e.Schedule))) }

// Start returns when a schedule that is added or edited at now is due.
// A cron catches up on nothing, and repeats nothing after a clock was set back.
// A one-shot keeps its instant, even one that has passed.
func (e Record) Start(now time.Time) time.Time {
	switch {
	case e.Kind != wake.Cron:
		return e.After(time.Time{})
	case e.Last.After(now):
		return e.After(e.Last)
	default:
		return e.After(now)
	}
}

// Resume is like [Record.Start] for a cron that carries on with the same times. It never returns a time before Next, since each
// earlier occurrence has been posted or skipped.
func (e Record) Resume(now time.Time) time.Time {
	if start := e.Start(now); start.After(e.Next) || start.IsZero() {
		return start
	}
	return e.Next
}

// Fire advances a schedule that is due at now, and returns its wakeup. All occurrences up to now collapse into one wakeup, which
// is due at the last of them.
func (e Record) Fire(now time.Time) (Record, inbox.Message) {
	due, missed := e.Next, 0
	e.Next = time.Time{}
	if e.Kind == wake.Cron {
		c := e.clock()
		t := c.firing(due)
		for ; !t.IsZero() && !t.After(now) && missed < maxMissed; t = c.firing(t) {
			due, missed = t, missed+1
		}
		if e.Next = t; missed == maxMissed || e.Days != nil {
			e.Next = c.due(now)
		}
	}
	e.Last = due
	return e, e.wakeup(due, missed)
}

// Counted returns e after one more occurrence has posted its wakeup.
func (e Record) Counted() Record {
	if e.Count > 0 {
		e.Posted++
	}
	if e.countReached() {
		e.Next = time.Time{}
	}
	return e
}

// FireNow is like [Record.Fire] for an extra occurrence that is due at now.
// It uses up a one-shot, and leaves a cron's next time alone.
func (e Record) FireNow(now time.Time) (Record, inbox.Message) {
	if e.Kind != wake.Cron {
		e.Next = time.Time{}
	}
	e.Last = now
	return e, e.wakeup(now, 0)
}

func (e Record) wakeup(due time.Time, missed int) inbox.Message {
	options := inbox.OptionsOf(e.Schedule)
	options.Disabled = false // what a retry restores is no longer the config's to enable
	if e.Kind == wake.Once { // it is deleted when it fails, and a retry restores it
		options.Declared, options.Ephemeral = e.Owner == Config, e.Lifetime == wake.Ephemeral
	}
	return inbox.Message{
		Message: wake.Message{
			Agent: e.Agent, Source: wake.Wakeup, Channel: e.Channel, Thread: e.Thread,
			Trust: e.Trust, Body: e.Body, Schedule: e.ID(), DueAt: due,
		},
		Conversation: e.Conversation,
		Origin:       e.Origin,
		Cause:        e.Cause,
		Kind:         e.Kind,
		ScheduleKey:  e.Key,
		Options:      options,
		ByAgent:      e.ByAgent,
		Label:        Trigger(e.Schedule),
		Missed:       missed,
	}
}

// Reword gives a wakeup that waits all that it takes from e's definition.
func (e Record) Reword(m *inbox.Message) {
	now := e.wakeup(m.DueAt, m.Missed)
	m.Body, m.Size, m.Channel, m.Thread, m.Trust, m.Schedule = now.Body, len(now.Body), now.Channel, now.Thread, now.Trust, now.Schedule
	m.Conversation, m.Kind, m.ScheduleKey, m.Options, m.ByAgent, m.Label = now.Conversation, now.Kind, now.ScheduleKey, now.Options, now.ByAgent, now.Label
}

// Trigger words when a schedule fires: a cron's expression as written, what it follows, or a one-shot's time.
func Trigger(s wake.Schedule) string {
	switch s.Kind {
	case wake.Cron:
		return s.Expression
	case wake.Follow:
		return "after " + s.Follows + " has " + string(s.When)
	default:
		return "once, at " + when.Show(s.At.In(Zone(s)))
	}
}

// jitter returns the offset of a schedule's occurrences, which depends only on its id.
func jitter(s wake.Schedule) time.Duration {
	steps := s.Jitter.Milliseconds()
	if steps <= 0 {
		return 0
	}
	hash := fnv.New64a()
	hash.Write([]byte(s.ID()))
	return time.Duration(hash.Sum64()%uint64(steps)) * time.Millisecond
}

// SameTimes reports whether two versions of a schedule have the same occurrences.
func SameTimes(a, b wake.Schedule) bool {
	return a.Kind == b.Kind && a.Expression == b.Expression && a.At.Equal(b.At) && a.TimeZone == b.TimeZone && a.Jitter == b.Jitter &&
		a.StartAt.Equal(b.StartAt) && a.EndAt.Equal(b.EndAt) && a.Calendar == b.Calendar && a.Roll == b.Roll
}

// Carries reports whether next, which replaces e, continues from e's next time: e is a cron with the same times, and is not over.
func (e Record) Carries(next wake.Schedule) bool {
	return e.Kind == wake.Cron && !e.Next.IsZero() && SameTimes(e.Schedule, next)
}
