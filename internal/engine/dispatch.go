package engine

import (
	"context"
	"errors"
	"time"

	"github.com/rouse/rouse/internal/engine/turn"
	"github.com/rouse/rouse/internal/engine/worker"
	"github.com/rouse/rouse/internal/event"
	"github.com/rouse/rouse/internal/rules/state"
	"github.com/rouse/rouse/internal/store"
	"github.com/rouse/rouse/internal/text/refusal"
	"github.com/rouse/rouse/internal/text/when"
	"github.com/rouse/rouse/wake"
)

// storeRetry is the wait after the store has failed, as it does on a full disk.
const storeRetry = time.Second

var errStopped = errors.New("it was stopped")

// dispatch fires what is due and claims turns, whenever a commit or the alarm notifies e.ready.
func (e *Engine) dispatch(ctx context.Context) {
	failing := false
	for e.ready.Notify(); ; {
		select {
		case <-ctx.Done():
			return
		case <-e.ready:
		}
		err := e.store.Advance(ctx, e.freeSlots())
		if err == nil {
			err = e.checkClock(ctx)
		}
		switch {
		case ctx.Err() != nil:
			return
		case err != nil && !failing:
			e.log.Error("no turn can start until the store works again; nothing is lost", "error", err)
		case err == nil && failing:
			e.log.Info("the store works again")
		}
		if failing = err != nil; failing {
			when.Sleep(ctx, storeRetry)
			e.ready.Notify()
		}
	}
}

// freeSlots returns how many turns may start. Schedules still fire during a fault of the host, and their wakeups wait.
func (e *Engine) freeSlots() int {
	if e.Fault() != nil {
		return 0
	}
	return max(e.store.Policy().Concurrency-e.tasks.running(), 0)
}

// onCommit acts on what a commit has decided. It runs in the store's writer, so it only starts and signals.
func (e *Engine) onCommit(c store.Changes) {
	e.feed.publishEvents(c.Events)
	for _, id := range c.Settled {
		e.tasks.removeTurn(id)
	}
	for _, claim := range c.Claimed {
		e.startTurn(c.Lease, claim)
	}
	for _, w := range c.Spawned {
		e.startWorker(c.Lease, w)
	}
	for _, steer := range c.Steers {
		for _, t := range e.tasks.find([]int64{steer.Turn}, nil) {
			t.turn.Offer(steer.Message)
		}
	}
	for _, t := range e.tasks.find(c.Decided, nil) {
		t.turn.Decided()
	}
	for _, t := range e.tasks.find(c.Stopped, c.Killed) {
		t.cancel(errStopped)
	}
	for _, agent := range c.Removed {
		e.keepForgetter(agent)
	}
	for _, erasure := range c.Erasures {
		e.base.run(func(ctx context.Context) { e.joinErasure(ctx, erasure) })
	}
	if discarded := c.Discarded; len(discarded) > 0 {
		e.base.run(func(context.Context) { e.forget(discarded) })
	}
	if c.Transcribed || len(c.Settled)+len(c.Events) > 0 {
		e.transcripts.ring()
	}
	if len(c.ToFind) > 0 {
		e.finder.request(c.ToFind...)
	}
	if c.Ready {
		e.ready.Notify()
	}
	if c.Outgoing {
		e.outbox.Wake()
	}
	e.alarm.Set(c.Due)
}

func (e *Engine) startTurn(lease context.Context, claim state.Claim) {
	t := newLeasedTask(e.turns.ctx, lease, claim.Agent.ID)
	t.turn = turn.New(&e.turnEnv, claim)
	e.tasks.addTurn(claim.ID, t)
	e.turns.run(func(stage context.Context) {
		defer t.end()
		e.showTyping(t.ctx, claim)
		outcome := t.turn.Take(t.ctx)
		if outcome.Status == event.Interrupted && !outcome.HostFault {
			e.cutOff.Add(1)
		}
		_ = e.retryUntilStored(stage, "settle a turn", func() error { return e.store.Settle(context.WithoutCancel(stage), outcome) })
		if e.tasks.removeTurn(claim.ID) { // the settle never committed, so the dispatcher has not heard of the free slot
			e.ready.Notify()
		}
		e.store.DiscardFiles(stage, outcome.Files...) // deletes only those that the settle did not attach to an answer
	})
}

// showTyping lets a person who waits see that the agent is at work, until ctx ends.
func (e *Engine) showTyping(ctx context.Context, claim state.Claim) {
	to := claim.Batch.Route().Channel
	if typist, ok := e.setup.Load().Channels[to.Kind()].(wake.Typist); ok && !claim.Batch.Scheduled() {
		e.turns.run(func(context.Context) { typist.Typing(ctx, to) })
	}
}

func (e *Engine) startWorker(lease context.Context, w state.Worker) {
	t := newLeasedTask(e.workers.ctx, lease, w.Agent)
	e.tasks.addWorker(w.ID, t)
	e.workers.run(func(stage context.Context) {
		defer t.end()
		defer e.tasks.removeWorker(w.ID)
		agent, _ := e.store.Agent(w.Agent) // an agent that has left the config has no shell, and the result says so
		how, output := worker.Run(t.ctx, e.uptime.Read, turn.Shell(agent, w.Context, w.Approve), w)
		_ = e.retryUntilStored(stage, "post a worker's result", func() error { return e.store.EndWorker(context.WithoutCancel(stage), w, how, output) })
	})
}

// retryUntilStored repeats try until it succeeds or is refused, and logs each new error. Once ctx has ended it tries one last
// time, and leaves the work to the next start.
func (e *Engine) retryUntilStored(ctx context.Context, what string, try func() error) error {
	for logged := ""; ; when.Sleep(ctx, storeRetry) {
		last := ctx.Err() != nil
		err := try()
		switch {
		case err == nil, ctx.Err() != nil && (errors.Is(err, ctx.Err()) || errors.Is(err, context.Cause(ctx))):
			return err
		case last || refusal.Final(err):
			e.log.Error("could not "+what, "error", err)
			return err
		case err.Error() != logged:
			logged = err.Error()
			e.log.Error("could not "+what+", and will keep trying", "error", err)
		}
	}
}

func (e *Engine) observe(c *state.Claim, a wake.Activity) {
	e.feed.publishActivity(Activity{Activity: a, Agent: c.Agent.ID, Conversation: c.Conversation.Name, Turn: c.ID})
}
