// Package turn takes one claimed turn: it runs the schedule's check, renders the
// prompt, hands it to the runner, and gathers what the settle needs.
package turn

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"slices"
	"sync"
	"time"

	"github.com/rouse/rouse/internal/engine/alarm"
	"github.com/rouse/rouse/internal/event"
	"github.com/rouse/rouse/internal/host/turndir"
	"github.com/rouse/rouse/internal/rules/answer"
	"github.com/rouse/rouse/internal/rules/approval"
	"github.com/rouse/rouse/internal/rules/inbox"
	"github.com/rouse/rouse/internal/rules/prompt"
	"github.com/rouse/rouse/internal/rules/schedule"
	"github.com/rouse/rouse/internal/rules/settle"
	"github.com/rouse/rouse/internal/rules/state"
	"github.com/rouse/rouse/internal/rules/tools"
	"github.com/rouse/rouse/internal/rules/transcript"
	"github.com/rouse/rouse/wake"
)

// ErrShutdown is the cause of a turn's context that marks it as interrupted rather than failed.
var ErrShutdown = errors.New("rouse was shut down in the middle of the turn")

// errKeptCalling is the cause of a turn's context that ends it early, but as a success.
var errKeptCalling = errors.New("rouse ended the turn, since the agent kept making tool calls that were refused")

// maxSteers is how many may wait for the runner at once. Others wait for the next turn.
const maxSteers = 16

// Store is what a turn needs of the store while it runs.
type Store interface {
	Policy() *state.Policy
	StartAfterCheck(context.Context, state.Claim) error
	Snapshot(context.Context, state.Claim) (tools.Snapshot, error)
	RecordProgress(context.Context, state.Claim, state.Progress) error
	TakeSteer(context.Context, state.Claim, inbox.Message) error
	Ask(ctx context.Context, c state.Claim, call approval.Call, mayOpen bool) (approval.Request, error)
	GiveUpRequest(ctx context.Context, id int64, verdict event.Verdict) (approval.Request, error)
	AddFile(ctx context.Context, agent string, guest bool, f wake.File) (inbox.File, error)
	DiscardFiles(context.Context, ...inbox.File)
}

// History is what it reads there.
type History interface {
	Approval(ctx context.Context, id int64) (approval.Request, error)
	MessageFiles(ctx context.Context, messages ...int64) ([]inbox.File, error)
	Content(inbox.File) wake.File
}

// Env is what all turns share.
type Env struct {
	Store   Store
	History History
	Now     func() time.Time
	// Uptime counts the time of a turn and of its check, so that a frozen process times nothing out.
	Uptime alarm.Clock
	// RetryUntilStored repeats a use of the store until it succeeds, is refused or ctx ends, and logs what fails.
	RetryUntilStored func(ctx context.Context, what string, try func() error) error
	// BlameHost returns the fault of the host that explains the failure of a turn, or nil.
	BlameHost func(failure error, began time.Time) error
	// Observe is told what a turn's agent does. It must not block.
	Observe func(*state.Claim, wake.Activity)
	// Waiting is told when a turn begins and ends a wait for the operator. It must not block.
	Waiting func(turn int64, waits bool)
	// Draining is closed once the engine is shutting down.
	Draining <-chan struct{}
	// SpareCutOff gives the attempt back when a shutdown interrupts a turn.
	SpareCutOff bool
}

// Running is a turn that this process has claimed and is taking.
type Running struct {
	env    *Env
	claim  state.Claim
	steers chan wake.Steer
	// decided signals that its request for approval has a verdict.
	decided alarm.Signal
	copies  turndir.Copies // of what an agent in another process has attached; only the turn's own goroutine uses them

	mu      sync.Mutex
	outcome settle.Outcome
	said    redactor
	record  recorder
}

// New returns the turn for a claim.
func New(env *Env, claim state.Claim) *Running {
	return &Running{
		env: env, claim: claim, steers: make(chan wake.Steer, maxSteers), decided: alarm.NewSignal(),
		outcome: settle.Outcome{Claim: claim}, said: redactor{secrets: env.Store.Policy().Secrets},
	}
}

// Take takes the turn, and returns once all that it started has ended.
func (r *Running) Take(ctx context.Context) settle.Outcome {
	began := time.Now()
	reply, err := r.take(ctx)
	o := r.conclude(reply, err)
	if o.Status == event.Failed && o.Refusal.Kind == "" && !o.TooLong && !o.NoRetry {
		if cause := r.env.BlameHost(err, began); cause != nil {
			o.Status, o.HostFault, o.Reason, o.Log = event.Interrupted, true, cause.Error(), o.Reason+"\n"+o.Log
		}
	}
	r.forgetFresh(&o)
	if shell, ok := r.claim.Agent.Shell.(proxiedShell); ok {
		o.Blocked = shell.TakeBlocked(r.claim.Conversation, o.Status == event.Failed && o.Prompt != "")
	}
	return o
}

// A proxied shell knows what its proxy has kept from a conversation's processes.
type proxiedShell interface {
	TakeBlocked(c wake.Conversation, programFailed bool) event.Blocked
}

func (r *Running) take(ctx context.Context) (reply wake.Reply, err error) {
	defer func() {
		if p := recover(); p != nil {
			err = fmt.Errorf("the runner panicked: %v\n%s", p, debug.Stack())
		}
	}()
	leave, err := r.enter(ctx)
	if err != nil {
		return reply, err
	}
	defer leave()
	found, err := r.check(ctx)
	if err != nil {
		return reply, err
	}
	files, byMessage, err := r.received(ctx)
	if err != nil {
		return reply, err
	}
	text := prompt.Render(prompt.Input{
		Batch: r.claim.Batch, Now: r.env.Now().In(r.promptZone()), Check: found.output, Recaps: r.claim.Recaps,
		Instruction: r.claim.Brief.Body, Files: byMessage, Delivers: r.env.Store.Policy().Delivers, Branch: r.branch(),
	})
	r.note(func(o *settle.Outcome) {
		o.Prompt, o.Seen = text, found.digest
		r.storeWithin(storeTextWithin)
	})

	limit, cancel := r.env.Uptime.WithLimit(ctx, r.claim.Limits.TurnTimeout, timedOut(r.claim.Limits.TurnTimeout))
	defer cancel()
	defer r.copies.Close()
	if reply, err = r.run(limit, text, files); err != nil {
		return reply, err
	}
	reply.Context = r.rewind(limit, reply)
	return reply, r.attachAll(limit, r.copies.Files(), reply.Files)
}

// forgetFresh removes the turn's fresh context if no later turn will use it. It does nothing if neither the runner nor a working
// tree got that far.
func (r *Running) forgetFresh(o *settle.Outcome) {
	if f, ok := r.claim.Agent.Runner.(wake.Forgetter); ok && (o.Prompt != "" || o.Conversation.Tree != "") && o.EndsContext() {
		if err := f.Forget(r.claim.Conversation); err != nil {
			o.Notices = append(o.Notices, "the fresh context could not be removed: "+err.Error())
		}
	}
}

// promptZone returns the zone of the turn's schedule, if it has one, or else the agent's.
func (r *Running) promptZone() *time.Location {
	if s := r.claim.Schedule.Schedule; s.TimeZone != "" {
		return schedule.Zone(s)
	}
	return r.claim.StartedAt.Location()
}

// run hands the prompt to the runner, and serves rouse's tools until the runner returns.
func (r *Running) run(limit *alarm.Limit, text string, files []wake.File) (reply wake.Reply, err error) {
	ctx, end := context.WithCancelCause(limit)
	defer end(nil)
	c := &r.claim
	grants := tools.GrantsFor(c.Agent, c.Batch)
	ask := r.newAsk(ctx, end, limit, grants)
	box, err := r.openTools(ctx, func() { end(errKeptCalling) }, ask)
	if err != nil {
		return reply, err
	}
	closeTools := sync.OnceValue(func() calls {
		made := box.close()
		if made.refused.TooMany() { // a program may have exited before it could be ended
			end(errKeptCalling)
		}
		r.note(func(o *settle.Outcome) {
			o.Requests, o.Refused = made.accepted, slices.Concat(made.refused, made.forged).Lines()
		})
		return made
	})
	defer closeTools() // also if the runner panics

	reply, err = c.Agent.Runner.Run(ctx, wake.Turn{
		ID: c.ID, Attempt: c.Batch.Attempt(), Agent: c.Agent.ID, Conversation: c.Conversation,
		Prompt: text, Messages: c.Batch.Messages(), MessageIDs: c.Batch.IDs(), Files: files,
		Tools: tools.Offered(grants), Call: box.call, Approve: grants.Approve,
		Steers: r.steers, Observe: r.observe, Ask: ask,
	})
	made := closeTools()
	if ask != nil && (err == nil || errors.Is(context.Cause(ctx), errKeptCalling)) { // a turn that fails starts no worker
		reply.Answer = r.askAboutWorkers(ctx, ask, made, reply.Answer)
	}

	switch cause := context.Cause(ctx); {
	case errors.Is(cause, errKeptCalling):
		r.observe(wake.Activity{Notice: cause.Error()})
		if answer.Clean(reply.Answer) == "" { // a blank answer would count as silence
			reply.Answer = "[" + cause.Error() + "]"
		}
		return reply, nil
	case cause != nil && !errors.Is(err, cause):
		return reply, cause // a program that is told to end may exit with 0 and half an answer
	}
	return reply, err
}

// retryStore repeats try through an outage of the store, so that the outage costs the messages no attempt.
func (r *Running) retryStore(ctx context.Context, try func() error) error {
	err := r.env.RetryUntilStored(ctx, "go on with a turn", func() error {
		if ctx.Err() != nil { // RetryUntilStored tries once more after ctx ends, but a stopped turn must not go on
			return ctx.Err()
		}
		return try()
	})
	if err != nil {
		return cmp.Or(context.Cause(ctx), err)
	}
	return nil
}

// Offer hands the runner a steering message. It does not block.
func (r *Running) Offer(m inbox.Message) {
	c := &r.claim
	text := prompt.Steer(m, r.env.Now().In(c.StartedAt.Location()))
	steer := wake.Steer{
		Prompt: text,
		Taken: sync.OnceFunc(func() {
			r.note(func(o *settle.Outcome) {
				o.Steers = append(o.Steers, m)
				r.record.Note(r.env.Now(), transcript.Steer, r.clean(text))
				r.storeWithin(storeTextWithin)
			})
			_ = r.env.Store.TakeSteer(context.Background(), *c, m) // if this fails, the settle records the steer
		}),
	}
	select {
	case r.steers <- steer:
	default:
	}
}

// note adds to the outcome, from any of the runner's goroutines.
func (r *Running) note(add func(*settle.Outcome)) {
	r.mu.Lock()
	defer r.mu.Unlock()
	add(&r.outcome)
}
