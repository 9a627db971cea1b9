// Package settle decides what the end of a turn means: its status, what it books, where
// its answer goes, and what becomes of its messages and its context. It does no I/O.
package settle

import (
	"cmp"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/rouse/rouse/internal/event"
	"github.com/rouse/rouse/internal/rules/answer"
	"github.com/rouse/rouse/internal/rules/inbox"
	"github.com/rouse/rouse/internal/rules/state"
	"github.com/rouse/rouse/internal/rules/tools"
	"github.com/rouse/rouse/internal/rules/transcript"
	"github.com/rouse/rouse/internal/text/secret"
	"github.com/rouse/rouse/internal/text/words"
	"github.com/rouse/rouse/wake"
)

// maxLogged is how many bytes a turn's record keeps of its reason, and of its log.
const maxLogged = 4000

// An Outcome is what came of a claim.
type Outcome struct {
	state.Claim `text:"-"`
	Status      event.Status  `text:"-"` // OK, Failed, Interrupted or Gated; the settle decides the rest
	Reason      string        // for all but OK, in a line
	Log         string        // what a program printed as it failed; it stays in the turn's record
	TooLong     bool          // it failed because its prompt does not fit the model
	NoRetry     bool          // it failed, and its runner wants no further attempt
	Spared      bool          // a shutdown interrupted it, and is to cost its messages no attempt
	Refusal     state.Refusal `text:"-"` // if set, it failed for a cause that holds its agent
	HostFault   bool          // a fault of the host interrupted it
	Reply       wake.Reply
	Prompt      string
	Seen        string `text:"-"` // a digest of the check's output

	Files   []inbox.File // loose ones, for the answer
	LeftOut []LeftOut    // those that could not be stored

	Steers     []inbox.Message `text:"-"` // the messages that it took in on the way
	Requests   []tools.Request `text:"-"` // the calls that the tools accepted
	Refused    []string        // why other calls, and forged lines of the request file, were not
	Calls      []state.Call
	Notices    []string
	Tree       event.Tree
	Transcript transcript.Part // what is not yet stored of it
	Blocked    event.Blocked   `text:"-"` // scrubbed as it is recorded
}

// LeftOut is a file that an answer has to do without.
type LeftOut struct{ Name, Why string }

// empty reports whether the agent has neither written nor attached anything.
func (o *Outcome) empty() bool { return o.Reply.Answer == "" && len(o.Files)+len(o.LeftOut) == 0 }

// text returns the answer or, if that is only files, their names.
func (o *Outcome) text() string {
	return cmp.Or(o.Reply.Answer, answer.FileList(inbox.FileNames(o.Files)...))
}

// line returns what is sent for a turn that is answered.
func (o *Outcome) line() event.Line {
	if text := o.text(); text != "" {
		return event.Line{Text: text}
	}
	return event.Line{Text: "(" + o.Agent.ID + " had nothing to add.)", Code: "nothingToAdd"}
}

// cutShort reports whether the turn ended through no fault of its messages, and is to go on later.
func (o *Outcome) cutShort() bool { return o.Refusal.Kind != "" || o.HostFault }

// holdsAgent reports whether the turn was refused, in words that no guest's command could have written.
func (o *Outcome) holdsAgent() bool {
	return o.Refusal.Kind != "" && (!o.Conversation.Guest || !tools.GuestsRunCommands(o.Agent))
}

// Scrub rids every text that the turn produced of the secrets, and makes it valid.
// It leaves the fields that the settle acts on, since a short secret can be part of any word.
func (o *Outcome) Scrub(secrets []secret.Text) {
	ScrubAll(o, secrets)
	for i, reason := range o.Refused { // the tools, which shorten what they quote, do not know the secrets
		o.Refused[i] = secret.ScrubExcerpt(reason, secrets...)
	}
}

// ScrubAll rids each text in what ptr points to of the secrets, and makes it valid.
func ScrubAll(ptr any, secrets []secret.Text) {
	words.EditStrings(ptr, func(text reflect.Value) { text.SetString(words.Valid(secret.Scrub(text.String(), secrets...))) })
}

// Input is an outcome, and what the store holds on its turn at this moment.
type Input struct {
	Outcome
	Run     state.Run
	Checked []Request // from [Recheck]
}

// NewInput returns the input for the outcome of a run whose messages the set has.
// The turn's job gets the name that it has now, since a reload may have renamed it.
func NewInput(s *state.Set, o *Outcome, run state.Run) *Input {
	in := &Input{Outcome: *o, Run: run}
	if first := s.Message(o.Batch[0].ID); first != nil && o.Origin.Job != "" {
		in.Origin.Job = first.Job()
	}
	if e := s.Schedule(o.Schedule.Key); e != nil {
		in.Schedule.Name = e.Name
	}
	return in
}

// A verdict is how a turn ends, after its requests have been checked.
type verdict struct {
	status  event.Status
	failure event.Failure
	silence string // the reason that the agent gave for it
}

// Turn ends a turn, and frees its context. The set has the context of its conversation if
// [Outcome.TouchesContext], and that of its home if [Outcome.LeavesRecap], without their data.
func Turn(s *state.Set, in Input) {
	defer s.Free(in.Run)
	if !in.holdsAgent() {
		s.EndProbes(in.Probes, in.Refusal.Kind == "" && !in.Run.Stopped && (in.Status == event.OK || in.Status == event.Failed))
	}
	if in.Run.Stopped {
		record(s, in, verdict{status: event.Stopped}, nil)
		return
	}
	s.Steer(&in.Run, in.Steers...) // in case TakeSteer failed while the turn ran
	batch := s.Messages(in.Run.Messages)
	if in.Status == event.Gated {
		s.EraseTurn(in.ID)
		saveContext(s, in, in.Status)
		succeed(s, in.Outcome, batch)
		noteBlocked(s, batch[0].About(), in.Blocked)
		s.Record(batch[0].About(), event.Declined{Reason: in.Reason})
		return
	}

	about, v := batch.About(in.ID), judge(in, batch)
	if v.status == event.OK && answer.IsSilence(in.Reply.Answer) {
		in.Reply.Answer = "" // a silence word is never shown as an answer
	}
	attach(s, &in, v)
	for _, reason := range in.Refused {
		s.Record(about, event.Refused{Reason: reason})
	}
	bookings := newBookings(s, in, batch) // first: it reads the schedule's pause, and succeed may end the schedule
	if v.status.Succeeded() {
		succeed(s, in.Outcome, batch)
	}
	if bookings.apply(in.Checked, v.status); bookings.dropped != nil {
		if v.status == event.Silent {
			v, in.Reply.Answer = verdict{status: event.OK}, ""
		}
		in.Reply.Answer = bookings.quoteDropped(in.Reply.Answer)
	}

	var channels []wake.Address
	if v.status == event.Silent {
		s.TellFollowers(batch[0], in.ID, wake.Succeeded, "")
	}
	if v.status == event.OK {
		s.TellFollowers(batch[0], in.ID, wake.Answered, in.text())
		for _, route := range batch.Audience() {
			channels = append(channels, route.Channel)
			s.Send(about, "answer", route, in.line())
		}
	}
	record(s, in, v, channels)
	s.Record(about, event.Ended{Status: v.status, Failure: v.failure, Reason: v.silence, Answer: event.Excerpt(in.text())})
	switch {
	case v.failure.Kind == event.CutShort:
		cutShort(s, in)
	case in.Spared:
		giveBack(s, in.Run, 0, time.Time{})
	case !v.status.Succeeded():
		fail(s, in.Run, in.Limits, v.failure)
	}
}

// judge returns the status of a turn. An operator who spoke in private always hears back, so that turn is never silent.
func judge(in Input, batch inbox.Batch) verdict {
	failed := func(kind event.FailureKind, detail string) verdict {
		return verdict{status: event.Failed, failure: event.Failure{Kind: kind, Detail: detail}}
	}
	switch report := lastReport(in.Checked); {
	case in.cutShort():
		return verdict{status: event.Interrupted, failure: event.Failure{Kind: event.CutShort, Detail: in.Reason}}
	case in.Status == event.Interrupted:
		return verdict{status: event.Interrupted, failure: event.Failure{Kind: event.ShutDown, Detail: in.Reason}}
	case in.TooLong:
		return failed(event.TooLong, in.Reason)
	case in.NoRetry:
		return failed(event.NoRetry, in.Reason)
	case in.Status == event.Failed:
		return failed(event.RunFailed, in.Reason)
	case report.Failed:
		return failed(event.Reported, report.Reason)
	case !batch.OwesAnswer() && (report.Nothing || in.empty() || answer.IsSilence(in.Reply.Answer)):
		return verdict{status: event.Silent, silence: report.Reason}
	default:
		return verdict{status: event.OK}
	}
}

// attach gives an answer its files, and says which it lacks. A turn that sends no answer keeps none.
func attach(s *state.Set, in *Input, v verdict) {
	if v.status != event.OK {
		in.Files = nil
		return
	}
	in.Files = slices.SortedFunc(slices.Values(in.Files), func(a, b inbox.File) int { return cmp.Compare(a.ID, b.ID) }) // as they are sent
	s.Attach(in.ID, in.Files)
	for _, f := range in.LeftOut {
		in.Reply.Answer = answer.LeftOut(in.Reply.Answer, f.Why, f.Name)
	}
}

// succeed ends the messages of a turn that did its job, and any run of failures with them.
func succeed(s *state.Set, o Outcome, batch inbox.Batch) {
	for _, m := range batch {
		s.End(s.Message(m.ID), inbox.Done)
	}
	if e := s.Schedule(o.Schedule.Key); e != nil {
		if e.Failures > 0 {
			s.Resolve(state.ScheduleFailing(e.Key))
		}
		e.Failures, e.Seen = 0, cmp.Or(o.Seen, e.Seen)
	}
	if !batch.Scheduled() {
		s.Resolve(state.AgentFailing(o.Agent.ID))
	}
}

// record writes a turn's record. A turn that failed or was stopped has still
// cost money and changed its context, so those are stored however it ended.
func record(s *state.Set, in Input, v verdict, channels []wake.Address) {
	log := strings.TrimSpace(noteBlocked(s, in.Batch.About(in.ID), in.Blocked) + "\n" + in.Log)
	usage := in.Reply.Usage
	s.EndTurn(state.Ending{
		Turn: in.ID, Status: v.status, Failure: v.failure.Kind,
		Reason: words.Shorten(s.Scrub(cmp.Or(v.failure.String(), v.silence)), maxLogged), Log: words.Shorten(log, maxLogged),
		Usage: usage, Channels: channels, Calls: in.Calls, Answer: in.Reply.Answer, Prompt: in.Prompt,
		Tree: in.Tree, Transcript: in.Transcript,
	})
	if usage != (wake.Usage{}) {
		s.Spend(in.Claim, inbox.Spend{Tokens: usage.InputTokens + usage.OutputTokens, USD: usage.USD})
	}
	if saveContext(s, in, v.status); v.status == event.OK && in.LeavesRecap() {
		saveRecap(s, in)
	}
	for _, notice := range in.Notices {
		s.Record(in.Batch.About(in.ID), event.Remarked{Text: notice})
	}
}

// noteBlocked records what the proxy held back, if anything, and returns it in words.
func noteBlocked(s *state.Set, about event.Subject, blocked event.Blocked) string {
	if len(blocked.Blocks) == 0 {
		return ""
	}
	s.Record(about, blocked)
	return s.Scrub(event.Words(blocked))
}
