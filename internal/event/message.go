package event

import (
	"fmt"

	"github.com/rouse/rouse/internal/text/words"
	"github.com/rouse/rouse/wake"
)

// The facts about a message.
type (
	// Received is a person's message that was stored.
	Received struct{ Body Excerpt }
	// Rejected is a message that its channel did not let in.
	Rejected struct{ Reason string }
	// TurnedAway counts the requests that a channel has refused since the last such fact.
	TurnedAway struct {
		Count  int
		Reason string // of the last
	}
	// Obeyed is a command that the operator gave in a chat.
	Obeyed struct{ Command string }
	// Dropped is a waiting message that was taken out.
	Dropped struct{ Cause Cause }
	// Orphaned is a waiting wakeup whose schedule was removed.
	Orphaned struct{ Cause Cause }
	// Rerouted is a waiting message whose channel, conversation or trust has changed with the config.
	Rerouted struct {
		Conversation string
		Trust        wake.Trust
	}
	// JobHalted is a message of a job's chain that waits because that job is paused or dormant.
	JobHalted struct {
		Job  string
		Left bool // it has left the config
	}
	// Unheard is a message that waits because the config no longer lists who asked for it.
	Unheard struct{}
	// NotRetried is a wakeup whose attempt failed after its schedule was removed.
	NotRetried struct{}
	// GaveUp is a message that gets no further attempt.
	GaveUp struct {
		Attempts int
		Failure  Failure
	}
	// Dismissed is a failed message that the operator does not want tried again.
	Dismissed struct{}
	// Requeued is a message of a turn that the operator queued again.
	Requeued struct{ Turn int64 }
)

func (f Received) words() string { return string(f.Body) }
func (f Rejected) words() string { return f.Reason }

func (f TurnedAway) words() string {
	if f.Count == 1 {
		return "a request was refused: " + f.Reason
	}
	return fmt.Sprintf("%d more requests were refused; the last: %s", f.Count, f.Reason)
}

func (f Obeyed) words() string   { return "the operator gave the command " + f.Command }
func (f Dropped) words() string  { return f.Cause.String() }
func (f Orphaned) words() string { return "its schedule is gone: " + f.Cause.String() }

func (f Rerouted) words() string {
	return fmt.Sprintf("by the config in force it now runs in %s, with the trust %s", f.Conversation, f.Trust)
}

func (f JobHalted) words() string {
	if f.Left {
		return "it is part of the job " + f.Job + ", and waits for that to come back to the config"
	}
	return "it is part of the job " + f.Job + ", and waits while that is paused"
}

func (Unheard) words() string {
	return "the config no longer lists who asked for it; it waits until it does"
}

func (NotRetried) words() string { return "its schedule is gone, so it is not retried" }

func (f GaveUp) words() string {
	return fmt.Sprintf("after %s: %s", words.Count(f.Attempts, "attempt"), f.Failure)
}

func (Dismissed) words() string { return "it had failed, and the operator dismissed it" }

func (f Requeued) words() string {
	return fmt.Sprint("the operator queued it again, from turn ", f.Turn)
}
