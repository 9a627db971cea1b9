package event

import (
	"cmp"
	"fmt"
	"strings"
)

// The facts about a turn.
type (
	// Started is a turn that is about to reach its runner.
	Started struct {
		Attempt int
		Body    Excerpt
	}
	// Steered is a message that entered a running turn.
	Steered struct{ Body Excerpt }
	// Ended is the end of a turn.
	Ended struct {
		Status  Status
		Failure Failure `json:",omitzero"`
		Cause   Cause   `json:",omitempty"` // of a stop
		Reason  string  `json:",omitempty"` // that the agent gave for its silence
		Answer  Excerpt `json:",omitempty"`
	}
	// Called is a call of one of rouse's tools that took effect.
	Called struct{ Tool, Args Excerpt }
	// Refused is a call that was refused. Call is empty if Reason names it.
	Refused struct {
		Call   Excerpt
		Reason string
	}
	// Voided is a booking that did not take effect, because its turn did not succeed.
	Voided struct{ Call Excerpt }
	// Remarked is a warning or a note from a runner to the operator.
	Remarked struct{ Text string }
)

func (f Started) words() string { return fmt.Sprintf("attempt %d: %s", f.Attempt, f.Body) }
func (f Steered) words() string { return string(f.Body) }

func (f Ended) words() string {
	return string(f.Status) + ": " + cmp.Or(f.Failure.String(), f.Cause.String(), f.Reason, string(f.Answer), "no answer")
}

func (f Called) words() string { return strings.TrimSpace(string(f.Tool + " " + f.Args)) }

func (f Refused) words() string {
	if f.Call == "" {
		return f.Reason
	}
	return string(f.Call) + ": " + f.Reason
}

func (f Voided) words() string {
	return string(f.Call) + ": the turn did not succeed, so it books nothing"
}

func (f Remarked) words() string { return f.Text }

// The facts about a worker.
type (
	// WorkerStarted is a worker that a turn spawned.
	WorkerStarted struct{ Name string }
	// WorkerEnded is a worker whose result was posted. How completes "the worker …".
	WorkerEnded struct{ Name, How string }
	// WorkerKilled is a worker that was ended, and posts no result.
	WorkerKilled struct {
		Name  string
		Cause Cause
	}
)

func (f WorkerStarted) words() string { return "worker '" + f.Name + "' started" }
func (f WorkerEnded) words() string   { return "worker '" + f.Name + "' " + f.How }
func (f WorkerKilled) words() string  { return "worker '" + f.Name + "' was ended: " + f.Cause.String() }
