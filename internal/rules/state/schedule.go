package state

import (
	"slices"
	"strings"
	"time"

	"github.com/rouse/rouse/internal/event"
	"github.com/rouse/rouse/internal/rules/inbox"
	"github.com/rouse/rouse/internal/rules/schedule"
	"github.com/rouse/rouse/internal/text/refusal"
	"github.com/rouse/rouse/wake"
)

type loadedSchedule struct {
	schedule.Record
	stored                    progress
	edited, restored, removed bool
}

// progress is all that changes in a schedule while its definition stays the same.
type progress struct {
	next, last, resumeAt time.Time
	paused, spent        bool
	failures, posted     int
	pausedAfter          int
	seen                 string
}

func progressOf(e *schedule.Record) progress {
	return progress{e.Next, e.Last, e.ResumeAt, e.Paused, e.Spent, e.Failures, e.Posted, e.PausedAfter, e.Seen}
}

func (s *Set) addSchedule(e *loadedSchedule) {
	s.schedules, s.byKey[e.Key] = append(s.schedules, e), e
	s.index(e)
}

func (s *Set) index(e *loadedSchedule) {
	s.scheduleByID[e.ID()] = e
	if folded := schedule.Fold(e.Name); folded != e.Name {
		if s.byFolded == nil {
			s.byFolded = map[[2]string][]*loadedSchedule{}
		}
		key := [2]string{e.Agent, folded}
		s.byFolded[key] = append(s.byFolded[key], e)
	}
}

// holders returns the schedules that have e's agent and, in any letter case, its name.
func (s *Set) holders(e schedule.Record) (found []*schedule.Record) {
	folded := schedule.Fold(e.Name)
	if plain := s.Named(e.Agent, folded); plain != nil {
		found = append(found, plain)
	}
	for _, other := range s.byFolded[[2]string{e.Agent, folded}] {
		if !other.removed && schedule.Fold(other.Name) == folded && !slices.Contains(found, &other.Record) { // it may have been renamed
			found = append(found, &other.Record)
		}
	}
	return found
}

// forget deletes a schedule without an event, and leaves its wakeups alone.
func (s *Set) forget(e *schedule.Record) {
	s.byKey[e.Key].removed = true
	s.RecheckRun(e.Agent, e.Conversation, e.Origin)
}

func (e *loadedSchedule) live() *schedule.Record {
	if e == nil || e.removed {
		return nil
	}
	return &e.Record
}

// Schedule returns the schedule with a key, or nil if there is none.
func (s *Set) Schedule(key int64) *schedule.Record { return s.byKey[key].live() }

// Named returns an agent's schedule of that name, or nil if there is none.
func (s *Set) Named(agent, name string) *schedule.Record {
	return s.scheduleByID[wake.Schedule{Agent: agent, Name: name}.ID()].live()
}

// Title returns the title of the schedule with an id, even if it has just ended.
func (s *Set) Title(id string) string {
	if e := s.scheduleByID[id]; e != nil {
		return e.Title
	}
	return ""
}

// PostedBy returns the schedule whose own turn a message starts, or else the zero Record. A wakeup
// that is retried after its schedule has gone keeps the name and the options that it was posted under.
func (s *Set) PostedBy(first inbox.Message) (e schedule.Record) {
	switch stored := s.Schedule(first.ScheduleKey); {
	case !first.Alone():
	case stored != nil:
		e = *stored
	case first.Retried:
		first.Options.ApplyTo(&e.Schedule)
		e.Agent, e.Name, _ = strings.Cut(first.Schedule, "/")
	}
	return e
}

// Put adds a schedule, in place of any that the same owner holds under its name.
// What an agent books in place of a paused one is paused too, or a routine rebooking would undo the pause.
func (s *Set) Put(e schedule.Record) (*schedule.Record, error) {
	e.Schedule = e.InZone(s.Zone(e.Agent)) // the zone may have changed since it was asked for
	old, err := s.namesake(e)
	if err != nil {
		return nil, refusal.Field("name", err)
	}
	if old != nil {
		if e.Owner == schedule.Agent && old.Paused {
			e.Paused, e.ResumeAt, e.PausedAfter, e.Failures = true, old.ResumeAt, old.PausedAfter, old.Failures
		}
		if e.Last = old.Last; old.Carries(e.Schedule) {
			e.Anchor = old.Anchor
		}
		s.Remove(old, event.ByNamesake)
	}
	e = e.Bound(s.Policy.Calendars, s.Now)
	added := s.add(e, s.firstTime(e, old))

	about := e.About()
	about.Turn = e.Cause
	s.Record(about, event.Scheduled{Trigger: schedule.Trigger(e.Schedule), Owner: string(e.Owner)})
	return added, nil
}

// namesake returns the schedule that e would take the place of, or nil, and refuses a name that is another's.
// A schedule that has left the config holds its name only until that is wanted.
func (s *Set) namesake(e schedule.Record) (*schedule.Record, error) {
	old := s.Named(e.Agent, e.Name)
	if old != nil && !old.HasLeft() {
		return old, old.CheckOwner(e)
	}
	for _, twin := range s.holders(e) {
		if !twin.HasLeft() {
			return nil, twin.CheckOwner(e)
		}
	}
	if old != nil {
		s.Remove(old, event.ByConfig)
	}
	return nil, nil
}

func (s *Set) add(e schedule.Record, next time.Time) *schedule.Record {
	e.Key, e.Next = -int64(len(s.schedules)+1), next
	added := &loadedSchedule{Record: e}
	s.addSchedule(added)
	return &added.Record
}

// firstTime returns when e is due. A cron that is booked again with the same
// times goes on from the old one, so that an occurrence that is due this very moment is not lost.
func (s *Set) firstTime(e schedule.Record, old *schedule.Record) time.Time {
	switch {
	case old == nil || !old.Carries(e.Schedule):
		return e.Start(s.Now)
	case old.Halted():
		return old.Resume(s.Now)
	default:
		return old.Next
	}
}

// Remove deletes a schedule with the wakeup that it has waiting. One that is
// running finishes its turn, but is not retried.
func (s *Set) Remove(e *schedule.Record, cause event.Cause) {
	s.Record(e.About(), event.Unscheduled{Cause: cause})
	if cause == event.ByOperator || cause == event.ByConfig {
		s.EndChainOf(e, 0)
	}
	s.discard(e, cause)
}

// discard is [Set.Remove] with no event for the schedule itself.
func (s *Set) discard(e *schedule.Record, cause event.Cause) {
	s.forget(e)
	for _, m := range s.wakeups[e.Key] {
		if m.State == inbox.Running {
			m.Cancelled = true
		} else if m.State.Waiting() {
			s.Drop(m, event.Orphaned{Cause: cause})
		}
	}
}

// Finish ends a cron that is over, once none of its wakeups is left. It leaves any other schedule alone.
func (s *Set) Finish(e *schedule.Record) {
	if e.Spent || !e.Over() || slices.ContainsFunc(s.wakeups[e.Key], func(m *inbox.Message) bool { return !m.State.Ended() }) {
		return
	}
	var fact event.Finished
	if e.Posted >= e.Count {
		fact.Count = e.Posted
	}
	s.retire(e)
	s.Record(e.About(), fact)
}

// FollowCalendar gives a schedule the version of its calendar that is in force.
func (s *Set) FollowCalendar(e *schedule.Record) {
	if days, ok := s.Policy.Calendars[e.Calendar]; ok && !days.Equal(e.Days) {
		s.redefine(e, e.Schedule)
	}
}
