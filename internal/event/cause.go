package event

import "cmp"

// A Cause is why a turn, a worker, a schedule or a message was ended early.
type Cause string

// The causes.
const (
	ByStop      Cause = "stop"
	ByClear     Cause = "clear"
	ByOperator  Cause = "operator"
	ByAgent     Cause = "agent"
	ByConfig    Cause = "config"
	ByRestart   Cause = "restart"
	ByNamesake  Cause = "namesake"  // another schedule took its name
	ByJob       Cause = "job"       // the schedule whose chain it was part of was removed
	ByErasure   Cause = "erasure"   // its agent is being erased
	ByUnlisting Cause = "unlisting" // its sender is no longer listed
)

func (c Cause) String() string {
	switch c {
	case ByStop:
		return "the operator stopped it"
	case ByClear:
		return "the conversation was cleared"
	case ByOperator:
		return "the operator removed it"
	case ByAgent:
		return "the agent cancelled it"
	case ByConfig:
		return "it is no longer in the config"
	case ByRestart:
		return "it was ephemeral, and rouse restarted"
	case ByNamesake:
		return "it was replaced"
	case ByJob:
		return "the job that it was part of was removed"
	case ByErasure:
		return "the agent is being erased"
	case ByUnlisting:
		return "the config no longer lists its sender"
	default:
		return string(c)
	}
}

// A Failure is why an attempt did not succeed.
type Failure struct {
	Kind   FailureKind
	Detail string `json:",omitempty"` // one line from the runner, the check or the agent
}

// FailureKind decides whether a failure is retried, and how it is reported.
type FailureKind string

// The kinds of failure.
const (
	RunFailed FailureKind = "run"       // the runner or the check returned an error
	TooLong   FailureKind = "tooLong"   // the prompt does not fit the model
	NoRetry   FailureKind = "noRetry"   // the runner said that no further attempt can succeed
	Reported  FailureKind = "reported"  // the agent said that it had failed
	ShutDown  FailureKind = "shutDown"  // rouse was stopped during the turn
	Crashed   FailureKind = "crashed"   // rouse died during the turn
	CutShort  FailureKind = "cutShort"  // a provider's limit or a fault of the host ended the turn, so no attempt is used
	OutOfTime FailureKind = "outOfTime" // the next attempt would start after maxLateness
)

func (f Failure) String() string {
	switch f.Kind {
	case Reported:
		return "the agent reported that it failed: " + cmp.Or(f.Detail, "it gave no reason")
	case Crashed:
		return "rouse went down in the middle of the turn"
	case OutOfTime:
		return "its last attempt did not succeed, and " + f.Detail
	default:
		return f.Detail
	}
}
