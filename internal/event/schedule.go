package event

import (
	"fmt"
	"strings"

	"github.com/rouse/rouse/internal/text/words"
	"github.com/rouse/rouse/wake"
)

// The facts about a schedule, an agent or a conversation.
type (
	// Scheduled is a schedule that was added.
	Scheduled struct{ Trigger, Owner string }
	// Edited is a schedule that changed in the config.
	Edited struct {
		Trigger  string
		HasFired bool // it is a one-shot that has fired at the same local time in another zone
	}
	// Replaced is a schedule that the operator added again under its name. The Old fields describe the one that it replaced.
	Replaced struct {
		Trigger, OldTrigger string
		OldChannel          wake.Address
		OldBody             string
	}
	// Amended is a schedule that the operator or the agent edited at run time. Only the Old fields that changed are set.
	Amended struct {
		Trigger, By string
		OldTrigger  string       `json:",omitempty"`
		OldChannel  wake.Address `json:",omitempty"`
		OldBody     string       `json:",omitempty"`
	}
	// Adopted is a schedule that was added at run time, and that the config now declares.
	Adopted struct{}
	// Renamed is a schedule or an agent that has a new id, and keeps its state and history.
	Renamed struct{ From, To string }
	// Withdrawn is a schedule that left the config, and lies dormant.
	Withdrawn struct{}
	// Returned is a schedule that came back to the config. PassedSince is the first occurrence that passed meanwhile, if any.
	Returned struct {
		Paused      bool `json:",omitempty"`
		PassedSince Time `json:",omitzero"`
	}
	// Resynced is a schedule whose next time was worked out again, since the clock had been ahead.
	Resynced struct{ From, To Time }
	// Rezoned is a schedule that followed a change of the default zone.
	Rezoned struct {
		From, To  string
		Schedules int `json:",omitempty"` // if the event is about an agent, how many of its schedules did
	}
	// Unscheduled is a schedule that was removed.
	Unscheduled struct{ Cause Cause }
	// Finished is a cron that is over. Count is zero unless it has reached its count.
	Finished struct{ Count int }
	// SchedulePaused is a pause: after Failures in a row, by the config if Disabled, or else by the operator.
	SchedulePaused struct {
		Failures int
		Disabled bool `json:",omitempty"`
		Until    Time `json:",omitzero"`
	}
	// AgentPaused is the operator's pause of a whole agent.
	AgentPaused struct {
		Until Time `json:",omitzero"`
	}
	// Resumed is the end of a pause. PassedSince is the first occurrence that passed meanwhile, if any.
	Resumed struct {
		Timed       bool `json:",omitempty"` // the time that it was paused until has come
		PassedSince Time `json:",omitzero"`
	}
	// Erased records that an agent was erased. It has no id, since nothing of that agent may stay.
	Erased struct{}
	// Cleared is a conversation that forgot its context.
	Cleared struct{ Conversation string }
	// OpenedToGuests is a chat of the operator's that starts anew, since a guest has written in it.
	OpenedToGuests struct{ Conversation string }
	// Forked is a conversation that starts from a copy of another.
	Forked struct{ From, To string }
)

func (f Scheduled) words() string { return f.Trigger + ", by the " + f.Owner }

func (f Edited) words() string {
	if f.HasFired {
		return f.Trigger + ", edited in the config; it has fired at that local time, and does not fire again"
	}
	return f.Trigger + ", edited in the config"
}

func (f Replaced) words() string {
	return fmt.Sprintf("%s, by the operator, in place of %s on %s: %s", f.Trigger, f.OldTrigger, f.OldChannel, f.OldBody)
}

func (f Amended) words() string {
	parts := []string{f.Trigger + ", edited by the " + f.By}
	for _, old := range [][2]string{{"trigger", f.OldTrigger}, {"channel", string(f.OldChannel)}, {"prompt", f.OldBody}} {
		if old[1] != "" {
			parts = append(parts, "its "+old[0]+" was: "+old[1])
		}
	}
	return strings.Join(parts, "; ")
}

func (Adopted) words() string {
	return "it was added at run time, and is now the config's, with its state"
}

func (f Renamed) words() string { return f.From + " is now " + f.To + ", and keeps its past" }

func (Withdrawn) words() string {
	return "it is no longer in the config; its state is kept for as long as the history, in case it comes back"
}

func (f Returned) words() string {
	switch {
	case f.Paused:
		return "it is back in the config, and still paused"
	case f.PassedSince != Time{}:
		return fmt.Sprintf("it is back in the config; its occurrences since %s passed while it was away", f.PassedSince)
	default:
		return "it is back in the config, with the state that it had"
	}
}

func (f Resynced) words() string {
	return fmt.Sprintf("the clock had been ahead, so it is due at %s, and not at %s", f.To, f.From)
}

func (f Rezoned) words() string {
	if f.Schedules > 0 {
		return words.Count(f.Schedules, "schedule") + " with no zone moved with the default one from " + f.From + " to " + f.To
	}
	return "it names no zone, so it moved with the default one from " + f.From + " to " + f.To
}

func (f Unscheduled) words() string { return f.Cause.String() }

func (f Finished) words() string {
	if f.Count > 0 {
		return fmt.Sprintf("it is over: it has fired %s, which is its count", words.Count(f.Count, "time"))
	}
	return "it is over: it has reached its end"
}

func (f SchedulePaused) words() string {
	switch {
	case f.Disabled:
		return "by the config; it does not fire until it is enabled there"
	case f.Failures == 0:
		return "by the operator; it does not fire until " + pauseEnd(f.Until)
	}
	return words.Count(f.Failures, "occurrence") + " in a row failed (limits.pauseAfter)"
}

func (f AgentPaused) words() string {
	return "by the operator; it takes no turn until " + pauseEnd(f.Until)
}

func (f Resumed) words() string {
	cause := "by the operator"
	if f.Timed {
		cause = "the time of its pause is up"
	}
	if f.PassedSince == (Time{}) {
		return cause
	}
	return fmt.Sprintf("%s; its occurrences since %s passed while it was paused", cause, f.PassedSince)
}

func (Erased) words() string    { return "an agent was erased, with all that was stored about it" }
func (f Cleared) words() string { return f.Conversation }

func (f OpenedToGuests) words() string {
	return f.Conversation + " starts anew, without the operator's history and files, since a guest has written in it"
}

func (f Forked) words() string { return f.To + " starts from a copy of " + f.From }

func pauseEnd(until Time) string {
	if until == (Time{}) {
		return "it is resumed"
	}
	return until.String()
}
