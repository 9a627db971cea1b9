package state

import (
	"slices"
	"strings"

	"github.com/rouse/rouse/internal/event"
	"github.com/rouse/rouse/internal/rules/inbox"
	"github.com/rouse/rouse/internal/rules/schedule"
	"github.com/rouse/rouse/wake"
)

// JobOf returns the schedule that posted a message or began its chain, or nil if there is none.
// The set must have the schedule that [inbox.Origin] names.
func (s *Set) JobOf(m *inbox.Message) *schedule.Record {
	switch {
	case m.Origin.Job != "":
		return s.Named(m.Agent, m.Origin.Job)
	case m.Alone():
		return s.Schedule(m.ScheduleKey)
	default:
		return nil
	}
}

// Overruled is what the operator has removed or cleared while a turn ran. The turn's settle must not bring it back.
type Overruled struct {
	Schedules    []string      `json:"schedules,omitempty"`    // the names of those that were removed
	Appointments []inbox.Chain `json:"appointments,omitempty"` // the chains whose appointment was
	Cleared      bool          `json:"cleared,omitempty"`      // its context is to be forgotten when it ends
}

// Removed reports whether a schedule of that name was removed.
func (o Overruled) Removed(name string) bool {
	return slices.ContainsFunc(o.Schedules, func(removed string) bool { return strings.EqualFold(removed, name) })
}

// overrule stores what a running turn must know when it ends.
func (s *Set) overrule(run Run) { s.changes.Overruled = append(s.changes.Overruled, run) }

// A Removal is a schedule or an appointment that someone has chosen to remove.
type Removal struct {
	schedule.Record
	ByTurn int64 // the turn that removed it, if the agent did
}

// EndChainOf has the store call [Set.EndChains] for a schedule that was removed.
func (s *Set) EndChainOf(e *schedule.Record, byTurn int64) {
	s.changes.Removals = append(s.changes.Removals, Removal{*e, byTurn})
}

// Bookings are all that one agent has booked or is doing. The set has their schedules and messages.
type Bookings struct {
	Runs      []Run
	Schedules []schedule.Record
	Results   []inbox.Message
	Workers   []Worker
}

// EndChains ends the chains of an agent's removed schedules, and keeps its running turns from booking them again. It keeps the
// bookings of the turn that made the removal.
func (s *Set) EndChains(removals []Removal, of Bookings) {
	ends := func(origin inbox.Origin, cause int64) bool {
		return slices.ContainsFunc(removals, func(r Removal) bool { return r.Name == origin.Job && r.ByTurn != cause })
	}
	for _, e := range of.Schedules {
		if ends(e.Origin, e.Cause) {
			s.Remove(s.Schedule(e.Key), event.ByJob)
		}
	}
	for _, result := range of.Results {
		switch m := s.Message(result.ID); {
		case !ends(m.Origin, m.Cause):
		case m.State == inbox.Running:
			m.Cancelled = true
		default:
			s.Drop(m, event.Dropped{Cause: event.ByJob})
		}
	}
	for _, w := range of.Workers {
		if ends(w.Origin, w.Cause) {
			s.Kill(w, event.ByJob)
		}
	}
	for _, run := range of.Runs {
		if run.Stopped {
			continue
		}
		for _, r := range removals {
			if r.Kind != wake.Appointment {
				run.Overruled.Schedules = append(run.Overruled.Schedules, r.Name)
			} else if r.Conversation == s.Message(run.Messages[0]).Conversation {
				run.Overruled.Appointments = append(run.Overruled.Appointments, r.Origin.Chain)
			}
		}
		s.overrule(run)
	}
}

// RecheckRun notes that a message, schedule or worker of a fresh job's run has ended. The store discards the run's context if
// nothing else is left in it.
func (s *Set) RecheckRun(agent, conversation string, origin inbox.Origin) {
	if origin.Run != 0 {
		s.changes.RunsToRecheck = append(s.changes.RunsToRecheck, Context{Agent: agent, Name: conversation, Run: origin.Run, Guest: origin.Guest != ""})
	}
}
