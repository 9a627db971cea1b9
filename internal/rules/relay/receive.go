package relay

import (
	"context"
	"time"

	"github.com/rouse/rouse/wake"
)

// A Listener is a [wake.Channel] that fetches its messages. Of the engines that share
// a database, one listens at a time.
type Listener interface {
	// Listen connects, calls ready, and then receives until ctx ends or something
	// fails. The caller shows the error and calls Listen again, with back-off or
	// after the wait that a [wake.DeliveryError] asks for.
	Listen(ctx context.Context, inbox Inbox, ready func()) error
}

// An Inbox is where a channel puts what it receives.
type Inbox interface {
	// Receive stores an arrival, once however often it is given. The channel
	// acknowledges it only after Receive has returned nil. After an error that is
	// not a final refusal, the channel should give the arrival again later.
	Receive(ctx context.Context, a Arrival) error
	// Cursor returns the last cursor stored for a source, or "".
	Cursor(ctx context.Context, source string) (string, error)
}

// An Arrival is one thing that a channel received.
type Arrival struct {
	// Message is what to put in the inbox. Its Key tells a repeat from a new one.
	// An arrival that only moves the cursor has no Message.Agent.
	Message wake.Message
	// Files came with Message. Receive reads them before it returns, unless it has seen the Key.
	// One whose Open fails is tried a few more times, unless the error is a permanent [wake.DeliveryError].
	// The message is kept either way.
	Files []wake.File
	// ReplyTo is the id that a [Poster] gave for the post to which Message replies.
	// The message then goes to the agent that wrote the post, with the post enclosed.
	ReplyTo string
	// Quoted is what Message replies to, as the channel has it. It is enclosed unless ReplyTo names a post that is still stored.
	Quoted string
	// Gather, if set, has Message wait that long for more from its sender, so that a split text or an album is one turn.
	// Continues tells that it is a later part of one, so what it replies to is not enclosed again.
	Gather    time.Duration
	Continues bool
	// Command, if set, is carried out with no model, and Message only says who gave it and where.
	// It is "stop", "new", "status", "schedules" or "help", and only the operator's is obeyed.
	// CommandPrefix is what people type before a command here, for the help. Default: "/".
	Command, CommandPrefix string
	// Decision, if set, answers an approval in the same way. It counts only with the operator's trust, for
	// a request of Message.Agent or one that was sent to this chat. The operator is told what came of it.
	Decision *wake.Decision
	// Written is when the sender wrote Message, if the channel knows. It may have
	// waited on the channel's server for as long as rouse was down.
	Written time.Time
	// Dropped, if set, keeps Message from the agent. It is the reason, and is recorded as an event.
	Dropped string
	// Reply, if set with Dropped, is sent to Message.Channel as a notice, in Message.Thread.
	// Set it only for a sender who is known to be real.
	Reply string
	// MovedTo, if set, is the address that the service has given to Message.Channel for good.
	// Once that is served, what is booked or kept for the old address follows.
	MovedTo wake.Address
	// Source names the place that is being read, and Cursor how far it has been
	// read. The cursor is stored in one transaction with the rest.
	Source, Cursor string
}
