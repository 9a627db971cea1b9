package wake

import (
	"context"
	"strings"
	"time"
)

// An Address names a channel: "cli", or KIND:NAME, such as "cron:builds" or
// "mail:me@example.com". Blanks in a name become "-". The kind is read in lower
// case, and so is the name for the kinds chat, mail and webhook.
//
// One of several accounts with a service is a kind of its own, as in "telegram.family:1234".
// A thread of a chat is named CHAT/THREAD.
type Address string

// CLI is the address of the command line and the console.
const CLI Address = "cli"

// Kind returns the part before the colon.
func (a Address) Kind() string {
	kind, _, _ := strings.Cut(string(a), ":")
	return kind
}

// Name returns the part after the colon.
func (a Address) Name() string {
	_, name, _ := strings.Cut(string(a), ":")
	return name
}

// Local reports whether answers to a are read in the history, not delivered.
func (a Address) Local() bool {
	return a == CLI || a.Kind() == "cron" || a.Kind() == "chat"
}

// A Channel carries answers to the addresses of one kind. It may also be a
// [FileChannel], a [Doorkeeper] or a [Typist].
type Channel interface {
	// Resolve reports whether the channel serves an address, with an error that
	// says what to do if it does not. An address that only the operator can read
	// and write is private, and shares the conversation named "main".
	// It must answer at once, and not call the engine.
	Resolve(to Address) (private bool, err error)

	// Deliver makes one attempt; the caller retries. Deliveries to one address
	// come one at a time and in order, but an "approval" goes before those that wait.
	// See [DeliveryError] for failures.
	Deliver(ctx context.Context, d Delivery) error
}

// A FileChannel is a [Channel] that carries an answer's files. Any other channel gets only their names, at the end of the text.
type FileChannel interface {
	// DeliverFiles is called in place of Deliver for a delivery that has files.
	DeliverFiles(ctx context.Context, d Delivery, files []File) error
}

// A Doorkeeper is a [Channel] that knows who may write on its addresses. rouse asks it before
// a waiting message starts its turn. The answer can lower the message's trust, and never raises it.
type Doorkeeper interface {
	// Trust returns the trust that a sender has on an address, or "" if they may not write there.
	// senderID is the [Message.SenderID]. If that is "", Trust returns the least that anyone has there.
	// It must answer at once, and not call the engine.
	Trust(at Address, senderID string) Trust
}

// A Typist is a [Channel] that can show that an answer is on its way.
type Typist interface {
	// Typing shows that the agent is at work, until ctx ends.
	Typing(ctx context.Context, to Address)
}

// A Delivery is an answer, an alert, a notice or a request for approval, on its way out.
type Delivery struct {
	ID     string // the same in every attempt; letters, digits and "_"
	Kind   string // "answer", "alert", "notice" or "approval"
	Agent  string
	To     Address
	Thread string // the [Message.Thread] that it answers, if any
	Topic  string // a short title, for a channel that must start a thread
	Text   string // Markdown, as a model writes it; never empty
	Time   time.Time

	Turn int64  // the turn that it comes from, if any
	Job  string // the title or the name of the schedule behind that turn, if any
	// Approval is the id of the request, if Kind is "approval". A [Decision] answers it.
	Approval int64

	// Code is set if rouse wrote the text of a notice or an answer, so that a channel can use its own words:
	//
	//	failed        a message gets no answer
	//	tooLong       a message does not fit the model
	//	limit         a message waits for a daily limit to end
	//	held          a message waits for a provider's limit to end
	//	lostBooking   something that the agent has just booked was refused
	//	removed       a message waits for an agent that was removed
	//	nothingToAdd  the agent stayed silent towards its operator
	//
	// Send Text for a code that you do not know.
	Code string
	// Until is when the wait ends, for the codes "limit" and "held". It is zero if that is not known.
	Until time.Time
}

// A DeliveryError tells the caller of [Channel.Deliver] what to do next. Any
// other error is retried with back-off.
type DeliveryError struct {
	Err        error
	Permanent  bool          // no retry can succeed
	RetryAfter time.Duration // the wait that the service asked for
}

// Error returns the text of Err.
func (e *DeliveryError) Error() string { return e.Err.Error() }

// Unwrap returns Err.
func (e *DeliveryError) Unwrap() error { return e.Err }

// A Decision is the operator's answer to a request for approval.
type Decision struct {
	Approval int64 // as in [Delivery.Approval]
	Approve  bool  // false denies the call
	Always   bool  // with Approve: also approve this exact call each later time that this job makes it
}
