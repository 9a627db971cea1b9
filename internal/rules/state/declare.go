package state

import (
	"fmt"
	"reflect"
	"slices"
	"time"

	"github.com/rouse/rouse/internal/event"
	"github.com/rouse/rouse/internal/rules/inbox"
	"github.com/rouse/rouse/internal/rules/schedule"
	"github.com/rouse/rouse/internal/text/advice"
	"github.com/rouse/rouse/wake"
)

// Declare makes an agent's config schedules match those wanted, and destroys none: one that is
// no longer wanted lies dormant. The set has those that are stored, and any other that holds a wanted name.
//
// If a schedule that was added at run time has a wanted name and is the same job, it becomes the config's. Otherwise it is renamed
// if it is the agent's. If it is the operator's the config is refused, except when starting: a start must not fail, so it is
// renamed too.
func (s *Set) Declare(stored, wanted []schedule.Record, starting bool) error {
	olds, gone := s.match(stored, wanted)
	for _, e := range gone {
		s.leave(e)
	}
	for i, e := range wanted {
		if err := s.declare(olds[i], e, starting); err != nil {
			return fmt.Errorf("the config's schedule %s: %w", e.ID(), err)
		}
	}
	return nil
}

// match returns the stored version of each wanted schedule, or nil, and the stored ones that are gone.
func (s *Set) match(stored, wanted []schedule.Record) (olds, gone []*schedule.Record) {
	unwanted := make(map[string]*schedule.Record, len(stored))
	for _, e := range stored {
		unwanted[e.Name] = s.Schedule(e.Key)
	}
	take := func(name string) *schedule.Record {
		defer delete(unwanted, name)
		return unwanted[name]
	}
	rest := func() (left []*schedule.Record) {
		for _, e := range stored {
			if old := unwanted[e.Name]; old != nil {
				left = append(left, old)
			}
		}
		return left
	}

	olds = make([]*schedule.Record, len(wanted))
	for i, e := range wanted {
		olds[i] = take(e.Name)
	}
	var added []schedule.Record
	var places []int
	for i, e := range wanted {
		switch former := take(e.RenamedFrom); {
		case former != nil && olds[i] != nil:
			s.inherit(olds[i], former)
		case former != nil:
			olds[i] = former
		case olds[i] == nil && len(unwanted) > 0:
			added, places = append(added, e), append(places, i)
		}
	}
	for i, old := range schedule.Predecessors(added, rest()) {
		if old != nil {
			olds[places[i]] = take(old.Name)
		}
	}
	return olds, rest()
}

// declare makes old, which may be nil, what the config wants.
func (s *Set) declare(old *schedule.Record, wanted schedule.Record, starting bool) error {
	if wanted.RenamedFrom = ""; old == nil {
		old = s.adopt(wanted)
	}
	if old == nil || old.Name != wanted.Name {
		if err := s.freeName(wanted, old, starting); err != nil {
			return err
		}
	}
	if old == nil {
		wanted.Paused = wanted.Disabled
		e, err := s.Put(wanted)
		if err == nil {
			err = e.CheckStart()
		}
		if err == nil && (e.Over() || s.isPast(e)) {
			s.miss(e)
		}
		return err
	}
	if old.Name != wanted.Name {
		s.Rename(old, wanted.Name)
	}
	if old.HasLeft() {
		s.bringBack(old)
	}
	if old.Conversation != wanted.Conversation || !reflect.DeepEqual(old.Schedule, wanted.Schedule) {
		sameShot := old.SameShot(wanted.Schedule)
		firedElsewhere := sameShot && old.Next.IsZero() && !old.At.Equal(wanted.At)
		wasDisabled := old.Disabled
		e := s.Replace(old, wanted)
		s.Record(e.About(), event.Edited{Trigger: schedule.Trigger(e.Schedule), HasFired: firedElsewhere})
		s.applyDisabled(e, wasDisabled)
		if !sameShot && s.isPast(e) {
			s.miss(e)
		}
		return e.CheckStart()
	}
	s.FollowCalendar(old)
	return nil
}

// adopt makes the config the owner of a run-time schedule that is the same job as wanted. It returns that schedule, or nil.
func (s *Set) adopt(wanted schedule.Record) *schedule.Record {
	e := s.Named(wanted.Agent, wanted.Name)
	if e == nil || e.Owner == schedule.Config || !e.SameJob(wanted.Schedule) {
		return nil
	}
	// An export gives the count that was left, so only the times since then go towards it.
	if before := e.Count - wanted.Count; before >= 0 {
		e.Posted = max(e.Posted-before, 0)
	}
	s.RecheckRun(e.Agent, e.Conversation, e.Origin)
	e.Owner, e.Thread, e.Origin, e.Floating, s.byKey[e.Key].edited = schedule.Config, "", inbox.Origin{}, "", true
	s.Record(e.About(), event.Adopted{})
	return e
}

// applyDisabled pauses a schedule that the config has just disabled, and resumes one that it has just enabled.
func (s *Set) applyDisabled(e *schedule.Record, wasDisabled bool) {
	switch {
	case e.Disabled && !wasDisabled:
		s.Pause(e, event.SchedulePaused{Disabled: true})
	case wasDisabled && !e.Disabled:
		s.Resume(e)
	}
}

// freeName makes wanted's name available, in any letter case. self is wanted's stored version, or nil.
func (s *Set) freeName(wanted schedule.Record, self *schedule.Record, starting bool) error {
	for _, holder := range s.holders(wanted) {
		switch {
		case holder == self, holder.HasLeft():
		case holder.Owner == schedule.Agent, holder.Owner == schedule.Operator && starting:
			s.giveSpareName(holder)
		default:
			return holder.CheckOwner(wanted)
		}
	}
	return nil
}

// giveSpareName renames a schedule whose name another needs, and tells the operator. It goes on firing.
func (s *Set) giveSpareName(e *schedule.Record) {
	from := e.ID()
	s.Rename(e, e.SpareName(s.Now))
	s.Raise(Trouble{
		About: e.About(),
		Alert: event.SetAsideAlert{From: from, To: e.ID(), Title: e.Title, Owner: string(e.Owner), Next: s.Policy.Advise(advice.RemoveTwin.On(e.ID()))},
	})
}

func (s *Set) isPast(e *schedule.Record) bool { return e.Kind == wake.Once && !e.Next.After(s.Now) }

// miss ends a schedule whose time had passed when the config first gave it.
func (s *Set) miss(e *schedule.Record) {
	s.Record(e.About(), event.NeverAhead{Trigger: schedule.Trigger(e.Schedule)})
	if e.Kind == wake.Cron {
		s.Finish(e)
	} else {
		s.retire(e)
	}
}

// leave lets a schedule that the config no longer has lie dormant, with its waiting wakeup.
func (s *Set) leave(e *schedule.Record) {
	if e.HasLeft() {
		return
	}
	e.Left, e.Dormant, s.byKey[e.Key].edited = s.Now, true, true
	s.suspendOrRelease(e)
	s.Record(e.About(), event.Withdrawn{})
}

// bringBack undoes leave. As after a pause, a cron catches up on nothing, and a one-shot fires even if it is late.
func (s *Set) bringBack(e *schedule.Record) {
	e.Left, e.Dormant, s.byKey[e.Key].edited = time.Time{}, false, true
	fact := event.Returned{Paused: e.Paused}
	if !e.Paused {
		fact.PassedSince = skipPassed(e, s.Now)
	}
	s.suspendOrRelease(e)
	s.Record(e.About(), fact)
	s.Finish(e)
}

// Transfer readies the schedules of an agent for its new id, which the store then gives
// them. The set also has those of the new id that hold one of their names.
func (s *Set) Transfer(schedules []schedule.Record, to string) {
	for _, stored := range schedules {
		e := s.Schedule(stored.Key)
		switch rival := s.Named(to, e.Name); {
		case rival == nil:
		case rival.Owner == schedule.Config && e.Owner == schedule.Config:
			s.inherit(rival, e)
			continue
		case rival.Owner == schedule.Config:
			s.giveSpareName(e)
		default:
			s.giveSpareName(rival)
		}
		next := e.Schedule
		next.Agent = to
		e.Next = e.Redefined(next, s.Policy.Calendars, s.Now).Next // its jitter goes by its id
	}
}

// AnnounceLeaving tells the operator, and the people on channels that are still served, that an agent
// has left the config with messages waiting, or with a number of schedules that were added at run time.
func (s *Set) AnnounceLeaving(agent string, waiting inbox.Batch, schedules int) {
	if len(waiting) == 0 && schedules == 0 {
		return
	}
	s.Raise(Trouble{
		About:   event.Subject{Agent: agent},
		Alert:   event.LeftAlert{Agent: agent, Waiting: len(waiting), Schedules: schedules, Next: s.Policy.Advise(advice.RenameAgent.On(agent))},
		Notice:  event.LeftNotice{Agent: agent},
		Waiting: slices.DeleteFunc(waiting.FromPeople().Audience(), func(r inbox.Route) bool { return !s.Policy.Door(r.Channel).Served }),
	})
}
