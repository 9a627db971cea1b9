package wake

import (
	"context"
	"io"
	"time"
)

// An Agent is one inbox, and what takes turns on it.
type Agent struct {
	ID string
	// RenamedFrom is an id that the agent had before. It takes over all that is stored under that id: inbox,
	// schedules, contexts and history. That is refused while either id has a turn or a worker running.
	RenamedFrom string

	Runner Runner
	Shell  Shell // runs workers and checks; nil if the agent has neither

	// Grants apply in a turn that the operator started. Nil grants only Wake.
	Grants *Grants
	// ScheduledGrants apply in a turn that no person started. Nil means
	// [Grants.Scheduled].
	ScheduledGrants *Grants
	// ParticipantGrants apply in a turn that a participant started, and in the turns that it books.
	// Nil grants only Wake, and only if Grants does.
	ParticipantGrants *Grants
	// PublicGrants are the same for the public. Nil grants nothing. A turn that was booked
	// for a participant or the public gets only what ScheduledGrants allow too.
	PublicGrants *Grants

	// Parallel is how many of its contexts may be in a turn at once. Default: 1.
	Parallel int

	Limits Limits

	// Account, if set, names the account with a provider that the agent uses.
	// When one agent meets a [LimitError], all that have its account wait.
	Account string

	// TimeZone, such as "Asia/Tokyo", is the zone of its prompts, quiet hours and daily limits. Its
	// schedules that name no zone follow this one, also when it changes. Default: the engine's.
	TimeZone string

	// QuietHours, such as "22:00-07:00", holds wakeups until the range ends.
	QuietHours string

	// Node, if set, pins the agent to the process with that name, of those that share a database.
	Node string

	// Schedules are the declared ones: the store is made to match them.
	Schedules []Schedule
}

// Grants are what the operator lets an agent do in a turn.
type Grants struct {
	Wake     bool     // book and cancel its appointment
	Schedule Lifetime // make schedules of this lifetime; "" for none
	Spawn    bool     // start workers
	Approve  bool     // have the runner's permission requests approved
	Ask      bool     // put each such request to the operator, through [Turn.Ask]; it overrides Approve
}

// Scheduled returns what is left of g by default in a turn that no person
// started: a schedule that could add schedules would multiply unattended.
func (g Grants) Scheduled() Grants {
	g.Schedule = ""
	return g
}

// Limits bound what an agent or a schedule may use. Zero means the default.
type Limits struct {
	TurnTimeout time.Duration // default: 30m
	Attempts    int           // per message; default: 5
	RetryDelay  time.Duration // the first back-off, then four times longer each time; default: 30s
	PauseAfter  int           // occurrences failed in a row before a schedule pauses; default: 5

	ApprovalTimeout time.Duration // how long a request waits for the operator; default: 10m

	MinDelay  time.Duration // the floor for an agent's own delays and recurrences; default: 1s
	Schedules int           // schedules of its own that it may hold; default: 50
	Workers   int           // workers that it may run at once; default: 8

	// At a daily limit, work is held until local midnight.
	WakeupsPerDay int // turns started only by the agent's own bookings; default: 1,500
	TurnsPerDay   int // default: none, as for the two below
	TokensPerDay  int64
	USDPerDay     float64
	// BindOperator makes an agent's daily limits hold the operator's messages too. By default those always get a turn.
	BindOperator bool

	// These bound the turns that participants and the public start in one conversation,
	// with the turns that those book. Default: none.
	GuestTurnsPerDay int
	GuestTurnsPer10m int
}

// A Shell runs commands where an agent runs. It may also be a [GuestShell].
type Shell interface {
	// Exec runs argv for a conversation, with no input and no tools, and returns
	// its exit status. When ctx ends, or the command does, so does its whole
	// process tree. The error is nil whenever the command ran to its own end.
	Exec(ctx context.Context, conversation string, argv []string, stdout, stderr io.Writer) (status int, err error)
}

// A GuestShell is a [Shell] that can keep the operator's files and keys from workers that run for others.
type GuestShell interface {
	// ForGuest returns the shell for the workers of a turn with [Conversation.Guest] set.
	// It takes that turn's [Turn.Conversation] and [Turn.Approve].
	ForGuest(c Conversation, approve bool) Shell
}
