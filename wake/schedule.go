package wake

import "time"

// Kind is the kind of a schedule's trigger.
type Kind string

// The kinds of schedule.
const (
	Cron        Kind = "cron"   // fires whenever its expression matches
	Once        Kind = "once"   // fires at one instant
	Follow      Kind = "follow" // fires whenever an occurrence of another schedule ends
	Appointment Kind = "wake"   // the pending wake_me of a job, or of a conversation's people
)

// When is how an occurrence must end for a [Follow] to fire.
type When string

// The endings that can be followed.
const (
	Succeeded When = "succeeded" // with an answer or in silence; one that its check gated has not
	Answered  When = "answered"
	Failed    When = "failed" // for good
)

// Lifetime is how long a schedule lasts.
type Lifetime string

// The lifetimes of a schedule.
const (
	Durable   Lifetime = "durable"   // until it is removed
	Ephemeral Lifetime = "ephemeral" // until a restart, or until its conversation is cleared
)

// A Schedule is a trigger and a prompt.
type Schedule struct {
	Agent string
	Name  string // at most 64 letters, digits, "-", "_" or "."; default: a hash of the content
	// RenamedFrom is the Name that one of [Agent.Schedules] had before. It takes over that one's state and history.
	RenamedFrom string
	// Title is plain text for people, shown beside the id: one line of at most 200 characters.
	Title string
	// Disabled keeps one of [Agent.Schedules] paused for as long as it is set.
	// Any other schedule that has it is added paused, and can be resumed.
	Disabled bool

	Kind       Kind
	Expression string    // for [Cron]: five fields, "@every 90m", or a recurrence rule of RFC 5545
	At         time.Time // for [Once] and [Appointment]
	TimeZone   string    // an IANA name; default: the agent's

	// Follows is the schedule that a [Follow] comes after: its NAME, or AGENT/NAME. Its answer,
	// or the cause of its failure, joins the prompt as data. When defaults to [Succeeded].
	Follows string
	When    When

	// StartAt and EndAt, if set, are the first and the last instant at which a [Cron] may fire.
	// StartAt is also where the grid of @every begins, and a rule's DTSTART.
	StartAt, EndAt time.Time
	// Count, if set, ends a [Cron] once so many of its occurrences have posted a wakeup.
	Count int
	// Calendar names the [Calendar] on whose open days a [Cron] fires. Roll says what becomes of the others.
	Calendar string
	Roll     Roll

	Body    string
	Channel Address // default: cron:NAME
	Trust   Trust   // default: [Operator], or [Participant] with ByAgent
	ByAgent bool    // the agent made it, so it cannot carry operator trust

	Lifetime Lifetime // default: [Durable]

	// Check, if set, runs before the turn and decides whether there is one.
	Check *Check
	// Fresh starts each run with no history, in a context that lasts until what the
	// run has booked is done. The conversation's next turn is shown the answer.
	Fresh bool
	// Overrides are only for the operator's schedule. Any of them makes it Fresh.
	Overrides Overrides
	// MaxLateness, if set, records a wakeup as missed rather than start it later than this.
	MaxLateness time.Duration
	// Jitter delays every occurrence by one stable offset below this.
	Jitter time.Duration
	// Limits holds the schedule's own daily limits, and those of TurnTimeout, ApprovalTimeout,
	// Attempts, RetryDelay and PauseAfter that replace the agent's.
	Limits Limits
}

// ID returns AGENT/NAME.
func (s Schedule) ID() string { return s.Agent + "/" + s.Name }

// Overrides replace an agent's settings for one schedule, and for the turns that its turns book.
// The runner finds them in [Conversation.Overrides], and must apply them itself.
type Overrides struct {
	Model   string `json:"model,omitempty"`
	Workdir string `json:"workdir,omitempty"` // an absolute path
	// Worktree asks for a git working tree and a branch for each run, made from the repository in Workdir.
	// [Conversation.Tree] names them.
	Worktree bool `json:"worktree,omitempty"`
}

// A Check is a command that spares a model call when there is nothing to do.
// It runs in the agent's [Shell], and its output joins the prompt.
type Check struct {
	Command []string
	// OnChange wakes the agent when the output differs from what its last
	// successful turn saw. The default is to wake it on any output.
	OnChange    bool
	OKExitCodes []int         // default: 0
	Timeout     time.Duration // default: 1m
}
