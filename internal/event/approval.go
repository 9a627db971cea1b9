package event

import (
	"fmt"

	"github.com/rouse/rouse/wake"
)

// A Verdict is how a request for approval stands.
type Verdict string

// The verdicts. Only an approved call is made.
const (
	Undecided Verdict = "open"
	Approved  Verdict = "approved"
	Denied    Verdict = "denied"
	Expired   Verdict = "expired"   // nobody answered in time
	Abandoned Verdict = "abandoned" // its turn ended, or the agent gave the call up
)

// Words completes "the request …".
func (v Verdict) Words() string {
	switch v {
	case Undecided:
		return "is open"
	case Expired:
		return "had no answer in time"
	case Abandoned:
		return "was given up by its turn"
	default:
		return "was " + string(v)
	}
}

// A Request is the id of a request for approval, with the start of its call.
type Request struct {
	ID   int64
	Call Excerpt
}

// The facts about approvals.
type (
	// Asked is a call that waits for the operator.
	Asked struct{ Request Request }
	// Decided is the end of that wait. On is where an operator answered, unless that was the API or the library.
	Decided struct {
		Request Request
		Verdict Verdict
		Always  bool
		On      wake.Address
	}
	// Preapproved is a call that an earlier request has approved for always.
	Preapproved struct{ Request Request }
	// Revoked is the end of such a standing approval.
	Revoked struct{ Request Request }
	// LateDecision is an answer to a request that was no longer open.
	LateDecision struct {
		ID      int64
		Verdict Verdict
	}
)

func (f Asked) words() string {
	return fmt.Sprintf("request %d waits for approval: %s", f.Request.ID, f.Request.Call)
}

func (f Decided) words() string {
	text := fmt.Sprintf("request %d %s", f.Request.ID, f.Verdict.Words())
	if f.Always {
		text += " for always"
	}
	if f.On != "" {
		text += " on " + string(f.On)
	}
	return text + ": " + string(f.Request.Call)
}

func (f Preapproved) words() string {
	return fmt.Sprintf("not asked, since request %d was approved for always: %s", f.Request.ID, f.Request.Call)
}

func (f Revoked) words() string {
	return fmt.Sprintf("request %d is no longer approved for always: %s", f.Request.ID, f.Request.Call)
}

func (f LateDecision) words() string {
	return fmt.Sprintf("request %d %s, so this answer changes nothing", f.ID, f.Verdict.Words())
}
