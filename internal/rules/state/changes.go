package state

import (
	"slices"
	"time"

	"github.com/rouse/rouse/internal/event"
	"github.com/rouse/rouse/internal/rules/approval"
	"github.com/rouse/rouse/internal/rules/inbox"
	"github.com/rouse/rouse/internal/rules/schedule"
)

// Changes are what the store must write for a [Set]. What is new may have no id yet.
type Changes struct {
	Posted   []*inbox.Message         // new messages
	Moved    []*inbox.Message         // messages whose state has changed
	Placed   []*inbox.Message         // messages whose channel, conversation or trust has changed
	Reworded map[int64]*inbox.Message // waiting wakeups whose schedule was edited, by id

	Removed  []int64            // the keys of schedules to delete
	Added    []*schedule.Record // new schedules, and restored ones, which have their keys
	Advanced []*schedule.Record // schedules whose times, pause or failures have changed
	Edited   []*schedule.Record // schedules whose definition has changed
	Renamed  []Renaming

	Begun     []Claim
	Joined    []Joining
	Ended     []Ending
	CutOff    []Ending     // of turns that have no outcome
	Attached  []inbox.File // that now belong to a turn's answer
	Erased    []int64      // turns that leave no record
	Freed     []Run        // turns that no longer occupy their context
	Overruled []Run        // running turns that were stopped, or have more to know when they end
	Contexts  []Context
	Spent     []Spending
	Spawned   []Worker
	Killed    []Worker

	Asked, Decided []approval.Request

	Held     []AgentHold
	Lifted   []string // holders whose hold is over
	Reopened []string // holders whose held messages are to be judged again

	Outgoing         []Delivery
	Raised, Resolved []string // keys of troubles
	Events           []event.Event

	// These are for the store to follow up.
	LeaderEnds    []LeaderEnd // for the schedules that follow others
	Removals      []Removal   // whose chains end with them
	Resumed       []string    // agents that may have messages of a chain to go on with
	RunsToRecheck []Context   // contexts of fresh runs, to discard if nothing is booked in them
	Discarded     []Context   // for the runner to forget

	Ready []string  // agents that may have gained a message that can start
	Due   time.Time // the first instant at which one of these changes needs the timer
}

// Changes returns all that differs from what was loaded. It ends the use of the set.
func (s *Set) Changes() *Changes {
	c := &s.changes
	for _, m := range s.messages {
		c.addMessage(m)
	}
	for _, e := range s.schedules {
		c.addSchedule(e)
	}
	c.addHolds(s.holds)
	return c
}

func (c *Changes) addMessage(m *loadedMessage) {
	if !m.isNew && placeOf(&m.Message) != m.placed {
		c.Placed = append(c.Placed, &m.Message)
	}
	switch {
	case m.isNew:
		c.Posted = append(c.Posted, &m.Message)
	case stateOf(&m.Message) != m.stored:
		c.Moved = append(c.Moved, &m.Message)
	default:
		return
	}
	if m.State == inbox.Ready && m.stored.state != inbox.Ready {
		c.Ready = append(c.Ready, m.Agent)
	}
	c.Due = Earlier(c.Due, m.Until)
}

func (c *Changes) reworded(m *inbox.Message) {
	if c.Reworded == nil {
		c.Reworded = map[int64]*inbox.Message{}
	}
	c.Reworded[m.ID] = m
}

func (c *Changes) addSchedule(e *loadedSchedule) {
	advanced := progressOf(&e.Record) != e.stored
	switch {
	case e.removed && e.Key > 0:
		c.Removed = append(c.Removed, e.Key)
		return
	case e.removed:
		return
	case e.Key < 0, e.restored:
		c.Added = append(c.Added, &e.Record)
	case advanced:
		c.Advanced = append(c.Advanced, &e.Record)
	}
	if e.edited && e.Key > 0 {
		c.Edited = append(c.Edited, &e.Record)
		c.Ready = append(c.Ready, e.Agent) // what waits for a busy context may now belong to another
	}
	if (advanced || e.edited) && !e.Halted() {
		c.Due = Earlier(c.Due, e.Next)
	}
	if advanced {
		c.Due = Earlier(c.Due, e.ResumeAt)
	}
}

// NumberAdded gives some of the added schedules their keys, in order.
func (c *Changes) NumberAdded(added []*schedule.Record, keys []int64) {
	for _, m := range c.Reworded {
		if m.ScheduleKey > 0 {
			continue
		}
		if i := slices.IndexFunc(added, func(e *schedule.Record) bool { return e.Key == m.ScheduleKey }); i >= 0 {
			m.ScheduleKey = keys[i]
		}
	}
	for i, e := range added {
		e.Key = keys[i]
	}
}

// Earlier returns the earlier of two times. The zero time stands for never.
func Earlier(a, b time.Time) time.Time {
	if a.IsZero() || !b.IsZero() && b.Before(a) {
		return b
	}
	return a
}
