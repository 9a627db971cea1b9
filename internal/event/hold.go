package event

import (
	"fmt"
	"strconv"
)

// A Hold is why a message may not start its turn yet. The zero Hold holds nothing.
type Hold struct {
	Kind  HoldKind
	Scope Scope
	Until Time

	// These describe a limit that is reached.
	Limit        string  `json:",omitempty"` // its key, such as turnsPerDay
	Max          float64 `json:",omitempty"`
	Schedule     string  `json:",omitempty"` // its id, if the limit is a schedule's own
	Conversation string  `json:",omitempty"` // if the limit is on its guests

	// These describe a provider's limit that a turn has met.
	Since   Time   `json:",omitzero"`
	Account string `json:",omitempty"` // whose agents it holds, for [AccountScope]
	Detail  string `json:",omitempty"` // one line from the runner
	Probing bool   `json:",omitempty"` // its end is not known, so Until is when one turn tries again
}

// HoldKind is what holds a message.
type HoldKind string

// The kinds of hold.
const (
	QuietHours    HoldKind = "quiet"
	DailyLimit    HoldKind = "limit"
	ProviderLimit HoldKind = "provider"
)

// Scope is how far a hold reaches.
type Scope string

// The scopes of a hold.
const (
	MessageScope      Scope = "message"      // other messages of the agent may start
	ConversationScope Scope = "conversation" // the guests of one conversation
	GuestsScope       Scope = "guests"       // all of the agent's guests
	AgentScope        Scope = "agent"
	AccountScope      Scope = "account"
)

// FromTurn reports whether the hold began when a turn met a limit. Such a hold applies to the operator's messages too.
func (h Hold) FromTurn() bool { return h.Since != Time{} }

// OnGuests reports whether the hold is only on what guests began.
func (h Hold) OnGuests() bool { return h.Scope == ConversationScope || h.Scope == GuestsScope }

// Same reports whether two values describe one hold. It ignores the zone in which Until is
// shown, and Until itself while the hold is probing, since each probe moves it.
func (h Hold) Same(other Hold) bool {
	if h.Probing && other.Probing {
		return h.Since == other.Since
	}
	h.Until.Zone, h.Until.Offset = other.Until.Zone, other.Until.Offset
	return h == other
}

func (h Hold) words() string {
	if h.Probing {
		return h.reason() + "; held, and tried again at growing intervals from " + h.Until.String()
	}
	return h.reason() + "; held until " + h.Until.String()
}

func (h Hold) reason() string {
	whose := "the agent"
	switch {
	case h.Schedule != "":
		whose = "the schedule " + h.Schedule
	case h.Account != "":
		whose = "the account " + h.Account
	}
	limit := fmt.Sprintf("limits.%s: %s", h.Limit, strconv.FormatFloat(h.Max, 'f', -1, 64))
	switch {
	case h.Scope == ConversationScope:
		return "the guests of " + h.Conversation + " have reached their limit, " + limit
	case h.Scope == GuestsScope:
		return "guests have used their half of the daily limit, " + limit
	case h.Kind == DailyLimit:
		return whose + " has reached its daily limit, " + limit
	case h.Kind == ProviderLimit:
		return whose + " has reached its provider's limit"
	default:
		return "it is within the agent's quiet hours"
	}
}
