// Package engine joins the store to the loops around it: the timer, turns,
// workers, the outbox and the channels that listen. The daemon and the library
// are both this engine.
package engine

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/rouse/rouse/internal/engine/alarm"
	"github.com/rouse/rouse/internal/engine/outbox"
	"github.com/rouse/rouse/internal/engine/turn"
	"github.com/rouse/rouse/internal/store"
	"github.com/rouse/rouse/internal/store/history"
	"github.com/rouse/rouse/internal/text/advice"
	"github.com/rouse/rouse/internal/text/when"
	"github.com/rouse/rouse/wake"
)

// Options are what stays the same for as long as an engine runs.
type Options struct {
	// Store opens the store with the options that the engine needs.
	Store func(context.Context, store.Options) (*store.Store, error)
	Now   func() time.Time // the wall clock; default: [time.Now]
	Log   *slog.Logger     // default: none
	// Advise words the next step of an alert. Default: [advice.Plain].
	Advise func(advice.Step) string
	// ProbeHost returns the fault of the host that would keep a turn from beginning. Default: none is looked for.
	ProbeHost func() error
	// PruneHost deletes what the host keeps outside the store from before a time. Default: it keeps nothing.
	PruneHost func(cutoff time.Time) error
	// EraseHost deletes the host's files of an agent that another process is erasing. Default: there are none.
	EraseHost func(agent string) error

	// FindAgent, if set, returns a stored agent that the setup lacks or that another process has set, or a refusal of the kind NotFound.
	FindAgent func(ctx context.Context, id string) (wake.Agent, error)
	// Discreet keeps the text and names of people and agents out of the log, except at the debug level.
	Discreet bool
	// SpareCutOff gives the attempt back when [Engine.Drain] interrupts a turn. The daemon leaves it off, since the turn itself may be
	// what restarts the daemon.
	SpareCutOff bool
}

// An Engine is safe for concurrent use.
type Engine struct {
	now       func() time.Time
	log       *slog.Logger
	advise    func(advice.Step) string
	pruneHost func(cutoff time.Time) error
	eraseHost func(agent string) error
	store     *store.Store
	history   *history.Reader
	outbox    *outbox.Outbox
	feed      feed

	transcripts bell // some transcript may have grown or ended

	applying sync.Mutex // one change of setup at a time
	setup    atomic.Pointer[Setup]

	ready          alarm.Signal // the store may have something to fire or claim
	alarm          *alarm.Alarm
	uptime         *alarm.Uptime
	health         health
	turnEnv        turn.Env
	tasks          *tasks
	listeners      listeners
	refusals       refusalCounts
	finder         finder
	removedRunners sync.Map     // by the id of an agent that was removed, its runner if that is a [wake.Forgetter]
	cutOff         atomic.Int64 // turns that the drain has interrupted

	clockChecked atomic.Bool // since the start, or the last step back

	// The engine stops from the outside in: first what brings in work, then the
	// work, then delivery, and last what all of these rely on.
	intake, turns, workers, delivery, base *stage

	closing  sync.Once
	closeErr error
}

// Open opens the store, takes over from the last process to use it, and puts
// setup in force. Nothing fires and no turn starts until [Engine.Start].
func Open(ctx context.Context, options Options, setup Setup) (*Engine, error) {
	e := &Engine{
		now: options.Now, log: options.Log, advise: options.Advise, pruneHost: options.PruneHost, eraseHost: options.EraseHost,
		ready: alarm.NewSignal(), tasks: newTasks(),
		intake: newStage(), turns: newStage(), workers: newStage(), delivery: newStage(), base: newStage(),
	}
	if e.now == nil {
		e.now = time.Now
	}
	if e.log == nil {
		e.log = slog.New(slog.DiscardHandler)
	}
	if e.advise == nil {
		e.advise = advice.Plain
	}
	e.health = health{probeHost: options.ProbeHost, began: alarm.NewSignal(), thawed: make(chan time.Duration, 1)}
	if options.ProbeHost == nil {
		e.health.probeHost = func() error { return nil }
	}
	e.finder = finder{find: options.FindAgent, pending: map[string]bool{}, more: alarm.NewSignal()}
	policy, declared, err := setup.compile(e.advise)
	if err != nil {
		return nil, err
	}
	e.setup.Store(&setup)
	e.outbox = outbox.New(outbox.Env{Now: e.now, RetryUntilStored: e.retryUntilStored, Channel: e.channel, Shared: e.sharesChat})
	e.store, err = options.Store(ctx, store.Options{Now: e.now, OnCommit: e.onCommit, OnError: e.NoteError, Logger: e.log, Finds: options.FindAgent != nil})
	if err != nil {
		return nil, err
	}
	e.uptime = alarm.NewUptime(e.health.onThaw) // only now, or a slow start of the database would count as a freeze
	e.alarm = alarm.New(e.now, e.ready.Notify, e.uptime)
	e.alarm.SetBack = e.recheckClock
	e.history = e.store.History()
	e.outbox.Store, e.outbox.History = e.store, e.history
	e.turnEnv = turn.Env{Store: e.store, History: e.history, Now: e.now, Uptime: e.uptime.Read, BlameHost: e.blameHost, RetryUntilStored: e.retryUntilStored, Observe: e.observe}
	e.turnEnv.Waiting, e.turnEnv.Draining, e.turnEnv.SpareCutOff = e.setWaiting, e.intake.ctx.Done(), options.SpareCutOff

	e.base.run(e.alarm.Run)
	e.startLog(options.Discreet)
	if err = e.store.Start(ctx, policy, declared); err == nil {
		err = e.findPending(ctx)
	}
	if err != nil {
		_ = e.Close()
		return nil, err
	}
	return e, nil
}

// Start sets the engine going.
func (e *Engine) Start() {
	e.intake.run(e.dispatch)
	e.intake.run(e.prune)
	e.intake.run(e.watchHealth)
	if e.finder.find != nil {
		e.intake.run(e.keepFinding)
	}
	e.delivery.run(func(ctx context.Context) { e.outbox.Run(ctx, e.base.ctx) })
	e.applying.Lock()
	defer e.applying.Unlock()
	e.listeners.started = true
	e.listen(e.setup.Load())
}

// Drain stops the engine in order, and returns how many turns it interrupted. No new turn starts. Running turns may finish until
// ctx ends, but those that wait for an approval are interrupted at once. Workers are then cut off, due deliveries are sent until
// ctx ends, and each [Engine.Follow] and [Engine.Await] ends. The store still takes messages, for the next start.
func (e *Engine) Drain(ctx context.Context) (interrupted int) {
	e.applying.Lock()
	e.listeners.started = false
	e.applying.Unlock()
	e.intake.stop(nil)

	interrupt := context.AfterFunc(ctx, func() { e.turns.cancel(turn.ErrShutdown) })
	e.turns.wait()
	interrupt()
	e.workers.stop(turn.ErrShutdown)

	if ctx.Err() != nil {
		e.base.cancel(nil) // before any further attempt can begin
	}
	abort := context.AfterFunc(ctx, func() { e.base.cancel(nil) })
	e.delivery.stop(nil)
	abort()
	e.feed.close()
	e.base.stop(nil)
	return int(e.cutOff.Swap(0))
}

// Close interrupts whatever still runs, and closes the store.
func (e *Engine) Close() error {
	e.closing.Do(func() {
		now, cancel := context.WithCancel(context.Background())
		cancel()
		e.Drain(now)
		e.closeErr = e.store.Close()
	})
	return e.closeErr
}

// History returns what is stored, to read. Every change goes through the engine.
func (e *Engine) History() *history.Reader { return e.history }

// Now returns the time, in the zone of the setup.
func (e *Engine) Now() time.Time { return e.now().In(e.setup.Load().Zone) }

// NowFor returns the time in the zone of an agent. For any other id it is [Engine.Now].
func (e *Engine) NowFor(id string) time.Time {
	agent, _ := e.Agent(id)
	return e.now().In(e.setup.Load().zoneOf(agent))
}

// prune deletes old history once an hour, resting between batches so that no wakeup waits for it.
func (e *Engine) prune(ctx context.Context) {
	for rest := time.Minute; when.Sleep(ctx, rest); {
		more, err := e.store.Prune(ctx, e.setup.Load().Retention)
		if !more && e.pruneHost != nil {
			err = errors.Join(err, e.pruneHost(e.now().Add(-e.setup.Load().Retention)))
		}
		if err != nil && ctx.Err() == nil {
			e.log.Error("old history could not be pruned", "error", err)
		}
		if rest = time.Hour; more && err == nil {
			rest = 10 * time.Millisecond
		}
	}
}
