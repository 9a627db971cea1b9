package event

import (
	"fmt"
	"time"

	"github.com/rouse/rouse/internal/text/when"
)

// The facts about an occurrence of a schedule.
type (
	// Fired is an occurrence that posted its wakeup.
	Fired struct{ Due Time }
	// Overlapped is an occurrence that found an earlier wakeup still waiting.
	Overlapped struct{ Due Time }
	// LeftToOldID is an occurrence that another node fires under the id that its agent is renamed from.
	LeftToOldID struct{ Due Time }
	// Closed is an occurrence on a day that its calendar closes. Later ones on that day get no event.
	Closed struct {
		Due      Time
		Calendar string
	}
	// NotFollowed is a follower that did not fire after its leader: it was paused, or had too many wakeups waiting.
	NotFollowed struct {
		Leader  string
		Waiting int `json:",omitempty"`
	}
	// AlreadyFired is a one-shot that was told to fire a second time.
	AlreadyFired struct{}
	// YieldedToRetry is a wakeup that was dropped because an earlier one awaits its retry. A schedule has only one waiting.
	YieldedToRetry struct{}
	// Collapsed counts the occurrences that passed while rouse was down. Only the latest, Due, fires.
	Collapsed struct {
		Count int
		Due   Time
	}
	// TooLate is a wakeup that would start later than its schedule allows.
	TooLate struct{ Late, Max time.Duration }
	// NeverAhead is a schedule whose last time had passed when it first appeared in the config.
	NeverAhead struct{ Trigger string }
	// Declined is a wakeup that got no turn, because its check found nothing to do.
	Declined struct{ Reason string }
)

func (f Fired) words() string { return "due " + f.Due.String() }

func (f Overlapped) words() string {
	return fmt.Sprintf("the occurrence of %s found an earlier wakeup still waiting", f.Due)
}

func (f LeftToOldID) words() string {
	return fmt.Sprintf("another node still has this agent under its old id, so the occurrence of %s is left to that one", f.Due)
}

func (f Closed) words() string {
	return fmt.Sprintf("the calendar %s closes that day, so the occurrence of %s does not fire, nor any later one that day", f.Calendar, f.Due)
}

func (f NotFollowed) words() string {
	if f.Waiting > 0 {
		return fmt.Sprintf("an occurrence of %s ended while %d earlier wakeups were still waiting", f.Leader, f.Waiting)
	}
	return "an occurrence of " + f.Leader + " ended while this was paused"
}

func (AlreadyFired) words() string   { return "it fires once, and has fired" }
func (YieldedToRetry) words() string { return "an earlier wakeup is waiting for its retry" }

func (f Collapsed) words() string {
	return fmt.Sprintf("%d before the occurrence of %s passed while rouse was down or suspended, or its clock jumped", f.Count, f.Due)
}

func (f TooLate) words() string {
	return fmt.Sprintf("it would start %s late, and maxLateness is %s", when.Span(f.Late), when.Span(f.Max))
}

func (f NeverAhead) words() string {
	return "its time had passed when it first appeared in the config (" + f.Trigger + ")"
}

func (f Declined) words() string { return f.Reason }
