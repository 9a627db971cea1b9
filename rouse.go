// Package rouse wakes AI agents from inside your own program. It is the engine
// of the rouse daemon, with your own [wake.Runner] and [wake.Channel].
//
// A schedule puts a prompt in an agent's inbox at a set time. The agent takes a
// turn on it, may book its own next turn, and the answer goes to whoever asked.
// All of it is stored before it is acted on, so a crash loses and doubles nothing.
//
// Start with [Open]. [Engine.Send] gives an agent a message, [Engine.Schedule] books
// one for later, and [Engine.Wait] returns the answer.
//
// The methods that return an iterator read the store as the loop goes on. The loop's
// body may call the engine. An error ends the sequence.
package rouse

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"sync"
	"time"

	"github.com/rouse/rouse/internal/engine"
	"github.com/rouse/rouse/internal/event"
	"github.com/rouse/rouse/internal/rules/inbox"
	"github.com/rouse/rouse/internal/rules/schedule"
	"github.com/rouse/rouse/internal/store"
	"github.com/rouse/rouse/internal/text/refusal"
	"github.com/rouse/rouse/internal/text/words"
	"github.com/rouse/rouse/wake"
)

// A request that is refused changes nothing, and [errors.Is] matches its error
// with one of these.
var (
	ErrInvalid  error = refusal.Invalid  // the request is wrong in itself
	ErrNotFound error = refusal.NotFound // it names something that does not exist
	ErrConflict error = refusal.Conflict // it does not fit the state of things
	ErrTooLarge error = refusal.TooLarge // it is past a size limit
	ErrFull     error = refusal.Full     // the inbox or the disk is full; it may be sent again later
)

// The other errors that [errors.Is] can match. Any further one comes from the store or the context.
var (
	ErrClosed  = store.ErrClosed                        // the engine has been closed
	ErrFailed  = errors.New("the turn did not succeed") // from Wait: the message is out of attempts
	ErrStopped = errors.New("the turn was stopped")     // from Wait: the message was stopped, or taken out before its turn

	ErrInterrupted = errors.New("the engine was closed in the middle of its work") // from Close: a turn was cut off
)

// Options configure an [Engine]. Only Database is required.
type Options struct {
	// Database is the path of a SQLite file, which is made if it is missing. For PostgreSQL it is a
	// postgres:// URL or a "host=… dbname=…" string. Engines that share a PostgreSQL database share the work.
	Database string
	// Node names this engine among those that share a database. Default: the host's name.
	Node string

	// Agents are those to start with. If a stored agent is not among them, and FindAgent does not
	// find it, its messages and schedules wait until [Engine.SetAgent] brings it back.
	Agents []wake.Agent
	// FindAgent returns the agent with an id, or an error that matches [ErrNotFound]. It lets each
	// process learn of the agents that another process, or an earlier run, gave to [Engine.SetAgent].
	// It is asked only about stored agents, so it cannot add one.
	//
	// After any other error the agent's work waits, and FindAgent is called again.
	// It must be safe for concurrent use, and must not call the engine.
	FindAgent func(ctx context.Context, id string) (wake.Agent, error)
	// Channels carry the answers, by the kind of their addresses: "sms" serves
	// "sms:+15550100". Answers to cli, cron:* and chat:* are only recorded.
	Channels map[string]wake.Channel
	// Alerts is where the operator is told of trouble. Default: only the events.
	Alerts wake.Address
	// Calendars are those that [wake.Schedule.Calendar] may name. If one is
	// left out later, the schedules that name it keep their copy of it.
	Calendars map[string]wake.Calendar

	TimeZone    *time.Location // for agents that have none of their own; default: the host's
	Concurrency int            // turns at once in this process; default: 4
	Retention   time.Duration  // how long history and events are kept; default: 30 days

	// Logger gets a line for each event. What people and agents wrote, and their addresses,
	// are left out unless it is enabled for [slog.LevelDebug]. Default: no log.
	Logger *slog.Logger
}

// An Engine fires schedules, runs turns and delivers answers until it is closed.
// It is safe for concurrent use.
type Engine struct {
	engine *engine.Engine
	waits  sync.RWMutex // each Wait holds it, so that the store stays open until it has read its answer
}

// Open opens the store, retries the turns that the last run left unfinished, and
// starts the engine. It waits for a database that cannot be reached; ctx bounds
// that wait, and not the engine's life.
func Open(ctx context.Context, o Options) (*Engine, error) {
	openStore, err := storeAt(o.Database, o.Node)
	if err != nil {
		return nil, err
	}
	calendars := schedule.Calendars{}
	for name, given := range o.Calendars {
		c, err := schedule.NewCalendar(name, given, time.Now())
		if err != nil {
			return nil, refusal.Invalid.Errorf("calendar %.80q: %w", name, err)
		}
		calendars[name] = c
	}
	options := engine.Options{Log: o.Logger, Store: openStore, FindAgent: o.FindAgent, Discreet: true, SpareCutOff: true}
	e, err := engine.Open(ctx, options, engine.Setup{
		Agents: o.Agents, Channels: o.Channels, Alerts: o.Alerts, Zone: o.TimeZone, Concurrency: o.Concurrency, Retention: o.Retention,
		Calendars: calendars,
	})
	if err != nil {
		return nil, err
	}
	e.Start()
	return &Engine{engine: e}, nil
}

// Close stops the engine. It lets running turns end and then sends the answers that are due, until
// ctx ends. It does not wait to retry a delivery; what it has not sent stays stored.
//
// A turn that still runs when ctx ends is interrupted, and one that waits for an approval is
// interrupted at once. Close then returns [ErrInterrupted]. Such a turn uses no attempt, and runs
// again in another process or after the next [Open]. Close returns only when every runner has returned.
func (e *Engine) Close(ctx context.Context) error {
	var err error
	if n := e.engine.Drain(ctx); n > 0 {
		err = errors.Join(fmt.Errorf("%w: %s will run again", ErrInterrupted, words.Count(n, "turn")), ctx.Err())
	}
	e.waits.Lock()
	defer e.waits.Unlock()
	return errors.Join(err, e.engine.Close())
}

// SetAgent adds an agent, or replaces the one with its id from its next turn on.
// Other processes then call [Options.FindAgent] for it, so first store whatever that reads.
func (e *Engine) SetAgent(ctx context.Context, agent wake.Agent) error {
	return e.engine.SetAgent(ctx, agent)
}

// RemoveAgent removes an agent from every process, and keeps what is stored about it.
// A running turn ends as usual. People whose messages still wait get a notice.
//
// Its messages and schedules wait until the agent is added again. Those of [wake.Agent.Schedules]
// are kept only for [Options.Retention]. To delete everything, use [Engine.Erase].
func (e *Engine) RemoveAgent(ctx context.Context, id string) error {
	return e.engine.RemoveAgent(ctx, id)
}

// Erase removes an agent from every process, stops its turns and workers, and deletes all that is
// stored about it, unsent answers included. In each process, a runner that is a [wake.Forgetter]
// forgets the agent's contexts. Erase returns [ErrNotFound] if nothing is stored under the id.
//
// It cancels the agent's turns and the deliveries that are under way, and waits for them to
// return. So it must not be called from [wake.Runner.Run] or [wake.Channel.Deliver].
// If it fails, the agent may be removed but not yet erased. Call it again to finish.
func (e *Engine) Erase(ctx context.Context, agent string) error {
	return e.engine.Erase(ctx, agent)
}

// Send stores a person's message in an agent's inbox, and returns its id.
// Channel defaults to [wake.CLI]. Trust is required: it is the caller who knows
// who wrote the text. Source, Schedule and DueAt are ignored.
func (e *Engine) Send(ctx context.Context, m wake.Message) (int64, error) {
	return e.SendFiles(ctx, m)
}

// SendFiles is like [Engine.Send] for a message with files, which it reads and stores before it returns.
// Body may be empty, and Steer is ignored. If a file is past a limit or cannot be read, nothing is stored.
func (e *Engine) SendFiles(ctx context.Context, m wake.Message, files ...wake.File) (int64, error) {
	if m.Trust == "" {
		return 0, refusal.Invalid.Errorf("the message has no Trust; set it to wake.Operator, wake.Participant or wake.Public")
	}
	if len(files) == 0 {
		return e.engine.Send(ctx, m)
	}
	return e.engine.SendFiles(ctx, m, func(yield func(wake.File, error) bool) {
		for _, f := range files {
			if !yield(f, nil) {
				return
			}
		}
	})
}

// Dismiss gives up an agent's failed messages, and returns how many there were.
// Until then they stay in [Engine.Inbox], whatever [Options.Retention] is.
func (e *Engine) Dismiss(ctx context.Context, agent string) (int, error) {
	return e.engine.Dismiss(ctx, agent)
}

// Wait waits until a message has been dealt with, and returns the answer. The answer is empty if
// the agent stayed silent, or if a schedule's check found nothing to do. If the message is out of attempts,
// the error is [ErrFailed] with the cause. If it was stopped or dropped, the error is [ErrStopped].
//
// The reply's Usage is the sum over all the message's attempts. It is set with those two errors too.
func (e *Engine) Wait(ctx context.Context, message int64) (wake.Reply, error) {
	e.waits.RLock()
	defer e.waits.RUnlock()
	var reply wake.Reply
	m, err := e.engine.Await(ctx, message, func(m inbox.Message) bool { return m.State.Ended() })
	if err == nil {
		reply.Usage, err = e.engine.History().Cost(ctx, m)
	}
	if err != nil {
		return wake.Reply{}, err
	}
	turn, err := e.engine.History().Turn(ctx, m.Turn)
	switch noTurn := errors.Is(err, ErrNotFound); {
	case noTurn && m.State == inbox.Done: // a gated turn leaves no record
		return reply, nil
	case noTurn, turn.Status == event.Stopped, turn.Status == event.Interrupted && m.State == inbox.Dropped:
		return reply, ErrStopped
	case err != nil, turn.Status == event.Silent:
		return reply, err
	case turn.Status != event.OK:
		return reply, fmt.Errorf("%w: %s", ErrFailed, turn.ReasonAndLog())
	}
	reply.Answer = turn.Answer
	for _, f := range turn.Attached {
		reply.Files = append(reply.Files, e.engine.History().Content(f))
	}
	return reply, nil
}

// Stop ends an agent's running turn and its workers. The turn books nothing,
// sends nothing and is not retried.
func (e *Engine) Stop(ctx context.Context, agent string) error {
	_, err := e.engine.Stop(ctx, agent)
	return err
}

// Clear stops the turn and the workers of a channel's conversation, forgets its
// context, and drops its appointment and its ephemeral schedules.
func (e *Engine) Clear(ctx context.Context, agent string, channel wake.Address) error {
	_, err := e.engine.Clear(ctx, agent, channel)
	return err
}

// SetPaused pauses or resumes a schedule, given as AGENT/NAME, or an agent. A
// schedule also pauses itself, at [wake.Limits.PauseAfter].
func (e *Engine) SetPaused(ctx context.Context, id string, paused bool) error {
	if agent, name, ok := strings.Cut(id, "/"); ok {
		return e.engine.PauseSchedule(ctx, agent, name, paused)
	}
	return e.engine.PauseAgent(ctx, id, paused)
}

// Resync takes the present clock to be right, after an alert that it has been ahead.
// The schedules that wait for a time by the wrong clock get their right ones.
func (e *Engine) Resync(ctx context.Context) error {
	_, err := e.engine.Resync(ctx)
	return err
}
