// Package inbox holds the rules for messages: which of them fold into a turn,
// where its answer goes, when it may start and when it is tried again.
// It does no I/O.
package inbox

import (
	"fmt"
	"strings"
	"time"

	"github.com/rouse/rouse/internal/event"
	"github.com/rouse/rouse/internal/text/advice"
	"github.com/rouse/rouse/internal/text/refusal"
	"github.com/rouse/rouse/internal/text/words"
	"github.com/rouse/rouse/wake"
)

// MaxWaiting is how many people's messages of each level of trust may wait for one agent,
// so that guests never fill the inbox for the operator. Wakeups and results always fit.
const MaxWaiting = 1000

// State is where a message stands.
type State string

// The states of a message. It waits in the first three, and has ended in the last three.
const (
	Ready    State = "ready"
	Deferred State = "deferred" // held, or awaiting a retry
	Paused   State = "paused"   // with its schedule
	Running  State = "running"
	Done     State = "done"
	Failed   State = "failed"
	Dropped  State = "dropped" // stopped, missed, skipped or cancelled
)

// Waiting reports whether a message in this state is in the inbox, and in no turn.
func (s State) Waiting() bool { return s == Ready || s == Deferred || s == Paused }

// Ended reports whether a message in this state has left the inbox.
func (s State) Ended() bool { return s == Done || s == Failed || s == Dropped }

// A Message is a message as the inbox holds it.
type Message struct {
	wake.Message
	ID           int64 // rises in the order of posting
	Conversation string
	Origin       Origin
	PostedAt     time.Time
	Cause        int64 // the turn that booked it, if one did
	Size         int   // of its text, in bytes; known also where the text is not loaded

	// Kind and ScheduleKey identify the schedule that posted a wakeup.
	Kind        wake.Kind
	ScheduleKey int64
	// Options are that schedule's, for a retry after it is gone.
	Options Options
	// ByAgent marks what the agent booked itself.
	ByAgent bool
	// Label is rouse's own wording of a wakeup's trigger, or of how a worker ended.
	Label string
	// Missed counts the earlier occurrences that a late wakeup stands for.
	Missed int

	State     State
	Attempts  int        // those begun so far
	Turn      int64      // the last that it was in
	Until     time.Time  // when a deferred message is ready; kept while it runs, if it joined a turn before its retry was due
	Hold      event.Hold // why it was last held, until it enters a turn
	EndedAt   time.Time
	Retried   bool  // the operator has queued it again
	Cancelled bool  // its schedule was removed while it ran, so it is not retried
	CutIn     int64 // if not zero, the turn that a hold cut short, and that its next one goes on with
	MaxFolded int   // if not zero, the most messages that its turn may have; set when a turn was too long
}

// Options are the fields that most schedules leave unset.
type Options struct {
	Check       *wake.Check   `json:"check,omitzero"`
	Fresh       bool          `json:"fresh,omitzero"`
	MaxLateness time.Duration `json:"maxLateness,omitzero"`
	Jitter      time.Duration `json:"jitter,omitzero"`
	Limits      wake.Limits   `json:"limits,omitzero"`
	Title       string        `json:"title,omitzero"`
	Disabled    bool          `json:"disabled,omitzero"`

	Overrides wake.Overrides `json:"overrides,omitzero"`

	// These are only in a message, since a schedule has its Lifetime and its owner.
	Declared  bool `json:"declared,omitzero"`
	Ephemeral bool `json:"ephemeral,omitzero"`
}

// OptionsOf returns the options of a schedule.
func OptionsOf(s wake.Schedule) Options {
	return Options{s.Check, s.Fresh, s.MaxLateness, s.Jitter, s.Limits, s.Title, s.Disabled, s.Overrides, false, false}
}

// ApplyTo gives a schedule these options.
func (o Options) ApplyTo(s *wake.Schedule) {
	s.Check, s.Fresh, s.MaxLateness, s.Jitter, s.Limits = o.Check, o.Fresh, o.MaxLateness, o.Jitter, o.Limits
	s.Title, s.Disabled, s.Overrides = o.Title, o.Disabled, o.Overrides
}

// About returns e as the subject of an event.
func (e Message) About() event.Subject {
	return event.Subject{Agent: e.Agent, Schedule: e.Schedule, Message: e.ID, Channel: e.Channel}
}

// Held reports whether a hold keeps e waiting.
func (e Message) Held() bool { return e.State == Deferred && e.Hold.Kind != "" }

// HeldAsGuest reports whether e waits because guests have used what they may.
func (e Message) HeldAsGuest() bool { return e.Held() && e.Hold.OnGuests() }

// Retriable reports whether e has failed for good, or waits out the delay after a failed attempt.
func (e Message) Retriable() bool { return e.State == Failed || e.State == Deferred && !e.Held() }

// FiresOnce reports whether a schedule of this kind has one wakeup in its life.
func FiresOnce(kind wake.Kind) bool { return kind == wake.Once || kind == wake.Appointment }

// Alone reports whether e gets a turn of its own, as a schedule's wakeup does.
func (e Message) Alone() bool { return e.Kind != "" && e.Kind != wake.Appointment }

// Steers reports whether e may enter a running turn of its conversation.
func (e Message) Steers() bool { return e.Steer && e.fromOperator() }

func (e Message) fromOperator() bool { return e.Source == wake.User && e.Trust == wake.Operator }

// ParseTrust reads a level of trust as it is typed.
func ParseTrust(text string) (wake.Trust, error) {
	switch trust := wake.Trust(strings.ToLower(strings.TrimSpace(text))); trust {
	case wake.Operator, wake.Participant, wake.Public:
		return trust, nil
	}
	return "", fmt.Errorf("unknown trust %.40q; %s", text,
		words.Hint(text, []string{string(wake.Operator), string(wake.Participant), string(wake.Public)}))
}

// CheckBody refuses a message, a prompt or a note that is blank or too large.
func CheckBody(noun, text string) error {
	if len(text) > wake.MaxBody {
		return refusal.TooLarge.Errorf("the %s is too large: %d bytes, and the limit is 1 MiB; put the text in a file and name that instead", noun, len(text))
	}
	if strings.TrimSpace(text) == "" {
		return refusal.Invalid.Errorf("the %s is blank; say what the agent should do", noun)
	}
	return nil
}

// DueWhenWritten returns the DueAt of a person's message, which is when it was written.
// It is zero for a time that cannot be right, since the sender's clock may be wrong.
func DueWhenWritten(written, now time.Time) time.Time {
	const maxWait = 365 * 24 * time.Hour
	if wait := now.Sub(written); wait < 0 || wait > maxWait {
		return time.Time{}
	}
	return written.UTC()
}

// WakeupDue returns when a wakeup was due, and zero for any other message.
func (e Message) WakeupDue() time.Time {
	if e.Source != wake.Wakeup {
		return time.Time{}
	}
	return e.DueAt
}

// CheckRoom refuses a person's message for an agent that has so many of that trust waiting, if that fills its inbox.
func CheckRoom(agent string, waiting int) error {
	if waiting < MaxWaiting {
		return nil
	}
	err := refusal.Full.Errorf("the inbox of %s is full: %d messages wait, which is the limit; send this again later", agent, waiting)
	return advice.Attach(err, advice.ListAgents.Step())
}
