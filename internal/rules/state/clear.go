package state

import (
	"slices"

	"github.com/rouse/rouse/internal/event"
	"github.com/rouse/rouse/internal/rules/inbox"
	"github.com/rouse/rouse/internal/rules/schedule"
	"github.com/rouse/rouse/wake"
)

// Halted is what a stop or a clear has ended. Their processes end once the changes are stored.
type Halted struct {
	Turns, Workers []int64
}

// Halt ends turns and workers.
func (s *Set) Halt(runs []Run, workers []Worker, cause event.Cause) (h Halted) {
	for _, run := range runs {
		if h.Turns = append(h.Turns, run.Turn); !run.Stopped {
			s.stop(run, cause)
		}
	}
	for _, w := range workers {
		h.Workers = append(h.Workers, w.ID)
		s.Kill(w, cause)
	}
	return h
}

// HaltFor ends the turns and workers that answer at an address. If there are none, it ends those in the address's chat. If there
// are none either, and the address is the operator's direct chat, it ends them all. So a late stop in a group ends no other job.
func (s *Set) HaltFor(at wake.Address, runs []Run, workers []Worker) Halted {
	for _, reaches := range []func(wake.Address) bool{
		func(to wake.Address) bool { return to == at },
		func(to wake.Address) bool { return inbox.Chat(to) == inbox.Chat(at) },
		func(wake.Address) bool { return s.Policy.inDirectChat(at) },
	} {
		runs := slices.DeleteFunc(slices.Clone(runs), func(run Run) bool {
			return !slices.ContainsFunc(s.Messages(run.Messages), func(m inbox.Message) bool { return reaches(m.Channel) })
		})
		workers := slices.DeleteFunc(slices.Clone(workers), func(w Worker) bool { return !reaches(w.Route.Channel) })
		if len(runs)+len(workers) > 0 {
			return s.Halt(runs, workers, event.ByStop)
		}
	}
	return Halted{}
}

// Cleared is what came of clearing a conversation.
type Cleared struct {
	Halted
	Old     wake.Conversation // the context that it had
	InUse   bool              // a job's turn still runs in Old, which is forgotten when that ends
	Dropped []schedule.Record // the appointments and ephemeral schedules that went with it
}

// Clear starts a conversation afresh. It ends what its people began: their turn, workers and appointment,
// and the ephemeral schedules. Jobs and their chains go on. of has what is booked in the conversation.
func (s *Set) Clear(c Context, of Bookings) Cleared {
	cleared := Cleared{Old: c.Conversation()}
	var runs []Run
	for _, run := range of.Runs {
		if run.Stopped || s.Messages(run.Messages).Origin().Job == "" {
			runs = append(runs, run)
		} else if !run.Overruled.Cleared { // else it runs in a still older context
			run.Overruled.Cleared, cleared.InUse = true, true
			s.overrule(run)
		}
	}
	var workers []Worker
	for _, w := range of.Workers {
		if w.Origin.Job == "" {
			workers = append(workers, w)
		}
	}
	cleared.Halted = s.Halt(runs, workers, event.ByClear)

	for _, stored := range of.Schedules {
		e := s.Schedule(stored.Key) // a one-shot may have ended with its turn
		if e != nil && (e.Lifetime == wake.Ephemeral || e.Kind == wake.Appointment && e.Origin.Job == "") {
			cleared.Dropped = append(cleared.Dropped, *e)
			s.Remove(e, event.ByClear)
		}
	}
	for _, note := range of.Results {
		if m := s.Message(note.ID); m.State.Waiting() && m.Origin.Chain == (inbox.Chain{}) {
			s.Drop(m, event.Dropped{Cause: event.ByClear})
		}
	}
	s.Save(c.Next())
	s.Record(event.Subject{Agent: c.Agent}, event.Cleared{Conversation: c.Name})
	return cleared
}

// Renew gives a conversation an empty context, and keeps its bookings. It stops a turn that only answers people. Any other turn
// finishes in the old context, which is discarded afterwards.
func (s *Set) Renew(c Context, runs []Run) (halted Halted) {
	inUse := false
	for _, run := range runs {
		inUse = inUse || !run.Overruled.Cleared // else it runs in a still older context
		run.Overruled.Cleared = true
		if run.Stopped || slices.ContainsFunc(s.Messages(run.Messages), func(m inbox.Message) bool { return m.Source != wake.User }) {
			s.overrule(run)
		} else {
			halted.Turns = append(halted.Turns, run.Turn)
			s.stop(run, event.ByClear)
		}
	}
	if !inUse {
		s.Discard(c)
	}
	s.Save(c.Next())
	s.Record(event.Subject{Agent: c.Agent}, event.Cleared{Conversation: c.Name})
	return halted
}
