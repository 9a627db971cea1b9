// Package event holds what happened, as typed data. Code acts on a [Fact]'s type and
// fields; only [Words] turns one into a sentence, and nothing reads a sentence back.
//
// To add a fact, declare it with a words method in the file of its topic, and list it in kind.go.
package event

import (
	"time"

	"github.com/rouse/rouse/wake"
)

// Type is the public name for a group of facts.
type Type string

// The types of event.
const (
	TypeReceived    Type = "received"    // a person's message was stored
	TypeFired       Type = "fired"       // an occurrence was posted as a wakeup
	TypeSkipped     Type = "skipped"     // an occurrence found another waiting
	TypeMissed      Type = "missed"      // an occurrence came too late
	TypeHeld        Type = "held"        // a message waits for a limit or quiet hours
	TypeGated       Type = "gated"       // a check found no reason for a turn
	TypeDropped     Type = "dropped"     // a message was taken out, or never let in
	TypeStarted     Type = "started"     // a turn began
	TypeSteered     Type = "steered"     // a message entered a running turn
	TypeEnded       Type = "ended"       // a turn ended, in any way
	TypeFailed      Type = "failed"      // a message is out of attempts
	TypeRetried     Type = "retried"     // the operator queued a message or a delivery again
	TypeTool        Type = "tool"        // a call of one of rouse's tools took effect
	TypeRefused     Type = "refused"     // such a call was refused
	TypeApproval    Type = "approval"    // a call was put to the operator, or answered
	TypeScheduled   Type = "scheduled"   // a schedule was added or edited
	TypeUnscheduled Type = "unscheduled" // a schedule was removed
	TypePaused      Type = "paused"      // a schedule or an agent
	TypeResumed     Type = "resumed"     // a schedule or an agent
	TypeWorker      Type = "worker"      // a worker began or ended
	TypeCleared     Type = "cleared"     // a conversation
	TypeForked      Type = "forked"      // a conversation
	TypeDelivered   Type = "delivered"   // a channel took a delivery
	TypeUndelivered Type = "undelivered" // a delivery was given up
	TypeNotice      Type = "notice"      // a line for a channel that was waiting, or from a runner
	TypeAlert       Type = "alert"       // the operator should look
)

// An Event records one thing that happened.
type Event struct {
	ID   int64
	Time time.Time
	Type Type
	Subject
	Fact Fact   // nil for an event that was stored as text alone
	Text string // the fact in words; it may hold outside text
}

// A Subject is what an event is about. Fields that do not apply are zero.
type Subject struct {
	Agent    string
	Schedule string // its id
	Turn     int64
	Message  int64
	Channel  wake.Address
}

// Status is how a turn stands, or how it ended.
type Status string

// The statuses of a turn.
const (
	Running     Status = "running"
	OK          Status = "ok"
	Silent      Status = "silent"
	Failed      Status = "failed"
	Stopped     Status = "stopped"
	Interrupted Status = "interrupted"

	// Checking is a turn whose check is running. It is not yet in the history.
	Checking Status = "checking"
	// Gated ends a turn whose check found no reason for it. It is not kept in the history.
	Gated Status = "gated"
)

// Succeeded reports whether a turn with this status did its job.
func (s Status) Succeeded() bool { return s == OK || s == Silent }
