package inbox

import (
	"cmp"
	"slices"
	"strings"

	"github.com/rouse/rouse/wake"
)

// A Chain is what a schedule's turn books, and what that books in turn. The zero
// Chain is the one that the people of a conversation share.
type Chain struct {
	Job string `json:"job,omitempty"` // the schedule's name
	Run int64  `json:"run,omitempty"` // for a fresh job, the turn that began the chain and its context
}

// An Origin is where a message, a schedule or a worker comes from. All that a turn books inherits it.
type Origin struct {
	Chain
	// Guest is the trust of the least trusted guest who had a part in it, or "" if none did.
	Guest wake.Trust `json:"guest,omitempty"`
	// AmongGuests tells that it was booked in a guests' context, which has none of the operator's files.
	AmongGuests bool `json:"amongGuests,omitempty"`
	// Sender is the [wake.Message.SenderID] of the person who asked.
	Sender string `json:"sender,omitempty"`
	// Aside tells that they asked where [Door.IsAside].
	Aside bool `json:"aside,omitempty"`

	// Overrides and Tree are those with which its run began.
	Overrides wake.Overrides `json:"overrides,omitzero"`
	Tree      string         `json:"tree,omitempty"`
}

// Asker returns the trust of the least trusted person behind a message or schedule of this origin, whose text has the given trust.
// Text that the agent wrote has a participant's trust, which alone does not make it a guest's.
func (o Origin) Asker(trust wake.Trust, byAgent bool) wake.Trust {
	if byAgent && trust != wake.Public {
		trust = wake.Operator
	}
	return LeastTrusted(o.Guest, trust)
}

// With returns o once someone of that trust has had a part in it.
func (o Origin) With(trust wake.Trust) Origin {
	if trust = LeastTrusted(o.Guest, trust); trust != wake.Operator {
		o.Guest = trust
	}
	return o
}

// LeastTrusted returns the lower of two levels of trust. A blank one lowers nothing.
func LeastTrusted(a, b wake.Trust) wake.Trust {
	switch {
	case a == wake.Public || b == wake.Public:
		return wake.Public
	case a == wake.Participant || b == wake.Participant:
		return wake.Participant
	default:
		return wake.Operator
	}
}

// Asker returns the trust of the least trusted person who began m or its chain.
func (m Message) Asker() wake.Trust { return m.Origin.Asker(m.Trust, m.ByAgent) }

// ByGuest reports whether a guest began m or its chain.
func (m Message) ByGuest() bool { return m.Asker() != wake.Operator }

// Confidential reports whether the agent wrote m with the operator's files, so that no guest may read it.
func (m Message) Confidential() bool { return m.ByAgent && !m.ByGuest() && !m.Origin.AmongGuests }

// Job returns the name of the schedule that posted m or began its chain, or "" if a person did.
func (m Message) Job() string {
	if !m.Alone() {
		return m.Origin.Job
	}
	_, name, _ := strings.Cut(m.Schedule, "/")
	return cmp.Or(m.Origin.Job, name)
}

// Asker returns the trust of the least trusted person who began the turn or its chain.
func (b Batch) Asker() wake.Trust {
	asker := wake.Operator
	for _, m := range b {
		asker = LeastTrusted(asker, m.Asker())
	}
	return asker
}

// ByGuest reports whether a guest had a part in the turn or its chain.
func (b Batch) ByGuest() bool { return slices.ContainsFunc(b, Message.ByGuest) }

// Origin returns the origin of what the turn books. A person who speaks in it wins over a job's note.
func (b Batch) Origin() Origin {
	lead := b.lead()
	origin := lead.Origin
	origin.Job = lead.Job()
	return origin.With(b.Asker())
}
