package state

import (
	"cmp"
	"slices"
	"time"

	"github.com/rouse/rouse/internal/event"
	"github.com/rouse/rouse/internal/rules/inbox"
	"github.com/rouse/rouse/internal/rules/schedule"
	"github.com/rouse/rouse/wake"
)

// Replace gives e the definition of wanted, and returns the result. The schedule keeps its key, its state, its
// pause and its waiting wakeup, which gets the new prompt and channel. The caller records why.
//
// A one-shot has only one wakeup under its key. So a schedule that has fired gets a new key if it becomes a one-shot, stops being
// one, or is a one-shot with a new time. A new one-shot drops the wakeup that was waiting.
func (s *Set) Replace(e *schedule.Record, wanted schedule.Record) *schedule.Record {
	wanted.Agent, wanted.Name = e.Agent, e.Name
	sameShot := e.SameShot(wanted.Schedule)
	if !e.Last.IsZero() && !sameShot && (e.FiresOnce() || wanted.FiresOnce()) {
		if wanted.Paused, wanted.ResumeAt, wanted.PausedAfter = e.Paused, e.ResumeAt, e.PausedAfter; !wanted.FiresOnce() {
			wanted.Last = e.Last
		}
		wanted = wanted.Bound(s.Policy.Calendars, s.Now)
		successor := s.add(wanted, wanted.Start(s.Now))
		if !wanted.FiresOnce() {
			s.handOver(e, successor)
		}
		s.discard(e, event.ByNamesake)
		s.Finish(successor)
		return successor
	}
	s.redefine(e, wanted.Schedule)
	e.Conversation, e.Thread, e.Origin, e.Floating = wanted.Conversation, wanted.Thread, wanted.Origin, wanted.Floating
	s.reword(e)
	return e
}

// Amend is [Set.Replace] for an edit at run time, by the operator or the agent. Its event keeps what the edit took away.
func (s *Set) Amend(e *schedule.Record, wanted schedule.Record, by schedule.Owner, turn int64) *schedule.Record {
	was := *e
	if e = s.Replace(e, wanted); e.Origin != was.Origin {
		s.RecheckRun(was.Agent, was.Conversation, was.Origin)
		for _, m := range s.Waiting(e.Key) {
			m.Origin = e.Origin
		}
	}
	fact := event.Amended{Trigger: schedule.Trigger(e.Schedule), By: string(by)}
	if old := schedule.Trigger(was.Schedule); old != fact.Trigger {
		fact.OldTrigger = old
	}
	if was.Channel != e.Channel {
		fact.OldChannel = was.Channel
	}
	if was.Body != e.Body {
		fact.OldBody = was.Body
	}
	about := e.About()
	about.Turn = turn
	s.Record(about, fact)
	return e
}

// Book is [Set.Put] for the operator. If the operator has a schedule of that name, it goes through [Set.Replace], and replaced is
// its old version.
func (s *Set) Book(wanted schedule.Record) (e, replaced *schedule.Record, err error) {
	e = s.Named(wanted.Agent, wanted.Name)
	if e == nil || e.Owner != schedule.Operator {
		e, err = s.Put(wanted)
		return e, nil, err
	}
	was := *e
	e.Posted = 0 // a count that is given again starts again
	wanted.Schedule = wanted.InZone(s.Zone(wanted.Agent))
	e = s.Replace(e, wanted)
	s.Record(e.About(), event.Replaced{
		Trigger: schedule.Trigger(e.Schedule), OldTrigger: schedule.Trigger(was.Schedule), OldChannel: was.Channel, OldBody: was.Body,
	})
	if wanted.Paused && !e.Paused {
		s.Pause(e, event.SchedulePaused{})
	}
	return e, &was, nil
}

// Rezone moves a schedule that names no zone to its agent's. The caller records the fact that it returns.
func (s *Set) Rezone(e *schedule.Record) event.Rezoned {
	from := e.TimeZone
	s.redefine(e, e.InZone(s.Zone(e.Agent)))
	return event.Rezoned{From: from, To: e.TimeZone}
}

// Resync moves a schedule that is [schedule.Stranded] to its right time.
func (s *Set) Resync(e *schedule.Record, right time.Time) {
	if e.Kind != wake.Cron {
		e.At, s.byKey[e.Key].edited = e.At.Add(right.Sub(e.Next)).Truncate(time.Microsecond), true
	}
	if e.Anchor.Sub(s.Now) > schedule.ClockSlack {
		e.Anchor, s.byKey[e.Key].edited = s.Now, true
	}
	if e.Last.After(s.Now) {
		e.Last = time.Time{}
	}
	s.Record(e.About(), event.Resynced{From: e.EventTime(e.Next), To: e.EventTime(right)})
	e.Next = right
}

// Rename gives a schedule a name that is free. It keeps all that it has, its history included.
func (s *Set) Rename(e *schedule.Record, name string) {
	from, next := e.Schedule, e.Schedule
	next.Name = name
	s.changes.Renamed = append(s.changes.Renamed, Renaming{Key: e.Key, Agent: e.Agent, From: e.Name, To: name})
	delete(s.scheduleByID, e.ID())
	s.redefine(e, next) // its jitter goes by its name
	s.index(s.byKey[e.Key])
	s.reword(e)
	s.Record(e.About(), event.Renamed{From: from.ID(), To: e.ID()})
}

// inherit ends old, and gives what it had to heir, which is the same job and is already stored.
func (s *Set) inherit(heir, old *schedule.Record) {
	if heir.Last.IsZero() && (old.SameShot(heir.Schedule) || old.Spent && heir.Kind == wake.Cron) {
		heir.Next = old.Redefined(heir.Schedule, s.Policy.Calendars, s.Now).Next
		heir.Spent = old.Spent && heir.Next.IsZero()
	}
	if !old.Anchor.IsZero() && old.Carries(heir.Schedule) { // it keeps its grid
		heir.Anchor, s.byKey[heir.Key].edited = old.Anchor, true
		heir.Next = heir.Start(s.Now)
	}
	// A jitter's offset comes from the id, so one of the two may be an occurrence ahead of the other.
	if heir.Last.IsZero() && !old.Halted() && old.Carries(heir.Schedule) {
		heir.Next = old.Redefined(heir.Schedule, s.Policy.Calendars, s.Now).Next
	}
	heir.Posted += old.Posted
	isFree := len(s.Waiting(heir.Key)) == 0 && (heir.Kind == wake.Cron || heir.Last.IsZero() && heir.Next.IsZero() && !heir.Spent)
	if heir.Last.IsZero() {
		heir.Last, heir.Failures = old.Last, old.Failures
	}
	if heir.Seen = cmp.Or(heir.Seen, old.Seen); !heir.Paused && !old.Disabled {
		heir.Paused, heir.ResumeAt, heir.PausedAfter = old.Paused, old.ResumeAt, old.PausedAfter
	}
	if isFree {
		s.handOver(old, heir)
	}
	s.suspendOrRelease(heir)
	if s.discard(old, event.ByNamesake); old.HasLeft() {
		s.Record(heir.About(), event.Returned{Paused: heir.Paused})
	}
	if old.Name != heir.Name {
		s.changes.Renamed = append(s.changes.Renamed, Renaming{Agent: old.Agent, From: old.Name, To: heir.Name})
		s.Record(heir.About(), event.Renamed{From: old.ID(), To: heir.ID()})
	}
}

// handOver makes the waiting wakeup of one schedule another's.
func (s *Set) handOver(from, to *schedule.Record) {
	s.wakeups[to.Key] = append(s.wakeups[to.Key], s.Waiting(from.Key)...)
	s.wakeups[from.Key] = slices.DeleteFunc(s.wakeups[from.Key], func(m *inbox.Message) bool { return m.State.Waiting() })
	s.reword(to)
	s.changes.Ready = append(s.changes.Ready, to.Agent) // a wakeup that waited for a busy context may now belong to another
}

// A Renaming is a schedule's history that goes to another name. Key is zero if the schedule itself does not.
type Renaming struct {
	Key             int64
	Agent, From, To string
}

func (s *Set) redefine(e *schedule.Record, next wake.Schedule) {
	*e = e.Redefined(next, s.Policy.Calendars, s.Now)
	s.byKey[e.Key].edited = true
	if !e.Next.IsZero() {
		e.Spent = false
	}
	s.Finish(e)
}

// reword brings a schedule's waiting wakeup in line with its definition.
func (s *Set) reword(e *schedule.Record) {
	for _, m := range s.Waiting(e.Key) {
		e.Reword(m)
		s.changes.reworded(m)
	}
}

// suspendOrRelease has a schedule's waiting wakeup wait for as long as the schedule is suspended, and no longer.
func (s *Set) suspendOrRelease(e *schedule.Record) {
	for _, m := range s.Waiting(e.Key) {
		if e.Suspended() {
			s.Suspend(m)
		} else if m.State == inbox.Paused {
			s.Release(m)
		}
	}
}
