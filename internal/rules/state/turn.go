package state

import (
	"slices"
	"time"

	"github.com/rouse/rouse/internal/event"
	"github.com/rouse/rouse/internal/rules/inbox"
	"github.com/rouse/rouse/internal/rules/prompt"
	"github.com/rouse/rouse/internal/rules/schedule"
	"github.com/rouse/rouse/internal/rules/tools"
	"github.com/rouse/rouse/internal/rules/transcript"
	"github.com/rouse/rouse/wake"
)

// A Claim is a turn that has begun, with its attempt counted. Its context takes no other until it is settled.
type Claim struct {
	ID        int64
	Agent     wake.Agent
	Batch     inbox.Batch
	Schedule  schedule.Record // the one whose own turn this is, if any
	Brief     inbox.Brief     // of its events, if it has any
	Limits    wake.Limits
	StartedAt time.Time // in the agent's zone

	Origin       inbox.Origin // of what it books
	Home         string       // the conversation that it answers, which for a job need not be the one that it runs in
	Conversation wake.Conversation
	Recaps       []prompt.Recap
	Generation   int64 // of the context, when the turn began
	Lease        int64 // under which it runs; zero on SQLite

	Probes []AgentHold // the holds whose time was up as it began, and whose end it may prove
}

// ContextKey returns the [Context.Key] of the context that the turn runs in.
func (c Claim) ContextKey() string {
	return Context{Name: c.Conversation.Name, Run: c.Origin.Run}.Key()
}

// Status returns how the turn stands as it begins.
func (c Claim) Status() event.Status {
	if c.Schedule.Check != nil {
		return event.Checking
	}
	return event.Running
}

// A Run is a turn's row in the table running, which reserves its context from its claim to its settle.
type Run struct {
	Agent, Context string
	Turn, Lease    int64
	Stopped        bool // the operator has stopped it, and its runner has yet to return
	Asked          bool // it has asked for an approval, and so may have a request open
	Overruled      Overruled
	Messages       []int64   // those in the turn, in order; none once it is stopped
	LastAlive      time.Time // when it is last known to have run; set only if its process has died
}

// An Ongoing is a running turn in brief, for the claim and for reports.
type Ongoing struct {
	Turn         int64
	Context      string // its [Context.Key]
	Conversation string
	Schedule     string // the id of the one that posted its first message, if one did
	StartedAt    time.Time
	Checking     bool // it has got no further than its check
}

// A Joining is the new list of messages of a turn that a steering message has entered.
type Joining struct {
	Turn     int64
	Messages []int64
}

// An Ending is the record of a turn that is over.
type Ending struct {
	Turn     int64
	At       time.Time // set only for a turn that was cut off before now
	Status   event.Status
	Failure  event.FailureKind
	Reason   string // why it failed or was silent, in a line
	Log      string // what a program printed as it failed
	Usage    wake.Usage
	Channels []wake.Address // where the answer went
	Calls    []Call
	Answer   string
	Prompt   string
	Tree     event.Tree // the run's, if it has changed one
	// Transcript is the part that was not stored while the turn ran.
	Transcript transcript.Part
}

// Progress is what a turn stores while it runs, for those who follow it and in case rouse dies in it.
type Progress struct {
	Prompt     string // "" once it is stored
	Calls      []Call // all so far; nil if they are stored
	Transcript transcript.Part
}

// A Call is a tool call in brief, as the history lists it.
type Call struct {
	Tool  string `json:"tool"`
	Input string `json:"input"`
}

// ExpectTurns makes room for n calls of [Set.Begin], since a claim is large to copy.
func (s *Set) ExpectTurns(n int) { s.changes.Begun = slices.Grow(s.changes.Begun, n) }

// Begin moves the messages of a claim into its turn.
func (s *Set) Begin(c Claim) {
	for i, m := range c.Batch {
		s.Take(s.Message(m.ID), c.ID)
		s.Take(&c.Batch[i], c.ID)
	}
	s.changes.Begun = append(s.changes.Begun, c)
	if c.Status() == event.Running {
		s.Start(c)
	}
}

// Start counts a turn that is about to reach its runner, so that it counts even if rouse dies in it.
func (s *Set) Start(c Claim) {
	s.count(c, 1)
	s.Record(c.Batch.About(c.ID), event.Started{Attempt: c.Batch.Attempt(), Body: event.Excerpt(c.Batch[0].Body)})
}

// Steer moves steering messages into a running turn, unless they are in it already.
func (s *Set) Steer(run *Run, steers ...inbox.Message) {
	before := len(run.Messages)
	for _, steer := range steers {
		if m := s.Message(steer.ID); m != nil && m.State.Waiting() {
			s.Take(m, run.Turn)
			run.Messages = append(run.Messages, m.ID)
			about := m.About()
			about.Turn = run.Turn
			s.Record(about, event.Steered{Body: event.Excerpt(steer.Body)})
		}
	}
	if len(run.Messages) > before {
		slices.Sort(run.Messages)
		s.changes.Joined = append(s.changes.Joined, Joining{run.Turn, run.Messages})
	}
}

// stop ends the messages of a running turn. The turn keeps its context until its runner has returned.
func (s *Set) stop(run Run, cause event.Cause) {
	for _, id := range run.Messages {
		s.End(s.Message(id), inbox.Dropped)
	}
	run.Stopped = true
	s.overrule(run)
	s.CutOffTurn(Ending{Turn: run.Turn, Status: event.Stopped})
	s.Record(s.Messages(run.Messages).About(run.Turn), event.Ended{Status: event.Stopped, Cause: cause})
}

// EndTurn writes a turn's record.
func (s *Set) EndTurn(e Ending) { s.changes.Ended = append(s.changes.Ended, e) }

// Attach makes loose files those of a turn's answer.
func (s *Set) Attach(turn int64, files []inbox.File) {
	for _, f := range files {
		f.Turn = turn
		s.changes.Attached = append(s.changes.Attached, f)
	}
}

// CutOffTurn writes the status, failure and reason of a turn that has no outcome. Its [Progress] stays.
func (s *Set) CutOffTurn(e Ending) { s.changes.CutOff = append(s.changes.CutOff, e) }

// EraseTurn takes a turn out of the history.
func (s *Set) EraseTurn(id int64) { s.changes.Erased = append(s.changes.Erased, id) }

// Free lets a context, and its agent, take another turn.
func (s *Set) Free(run Run) { s.changes.Freed = append(s.changes.Freed, run) }

// Snapshot returns what the turn's tool calls are checked against, without the holdings that the store adds.
func (c Claim) Snapshot() tools.Snapshot {
	return tools.Snapshot{
		Agent: c.Agent.ID, Conversation: c.Conversation.Name, StartedAt: c.StartedAt, TimeZone: c.StartedAt.Location().String(),
		QuietHours: c.Agent.QuietHours, Grants: tools.GrantsFor(c.Agent, c.Batch),
		Limits: inbox.Limits(c.Agent.Limits, c.Schedule.Limits), OwesAnswer: c.Batch.OwesAnswer(),
		Chain: c.Origin.Chain, Asker: c.Batch.Asker(), Person: !c.Batch.Scheduled(),
	}
}

// BriefFor returns the brief that applies to a message, or else the zero one.
func (s *Set) BriefFor(m inbox.Message) inbox.Brief {
	if !m.IsEvent() {
		return inbox.Brief{}
	}
	return s.Policy.Door(m.Channel).Brief
}

// Fresh reports whether the turn's schedule or brief asks for a context with no history.
func (c Claim) Fresh() bool { return c.Schedule.RunsFresh() || c.Brief.Fresh }
