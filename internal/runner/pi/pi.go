// Package pi is the runner for the pi coding agent, over its RPC mode.
package pi

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/rouse/rouse/internal/host/workspace"
	"github.com/rouse/rouse/internal/runner"
	"github.com/rouse/rouse/internal/runner/warm"
	"github.com/rouse/rouse/wake"
)

// Program describes pi.
func Program() runner.Program {
	return runner.Program{
		Name:         "pi",
		Command:      []string{"pi"},
		Package:      "@earendil-works/pi-coding-agent",
		VersionArgs:  []string{"--version"},
		LoginHint:    "Type /login, and /quit when you have signed in.", // `pi auth login` needs a provider
		KeyVariables: []string{"ANTHROPIC_API_KEY", "OPENAI_API_KEY", "GEMINI_API_KEY", "OPENROUTER_API_KEY"},
		Tokens:       true,
		USD:          true,
	}
}

// Options configure a [Runner].
type Options struct {
	Command      []string      // default: pi
	Model        string        // as pi's --model takes it; default: pi's own
	Instructions string        // added to pi's system prompt
	KeepWarm     time.Duration // how long pi stays after a turn; zero for not at all
}

// A Runner takes turns with pi. pi finds rouse's tools in the turn.json of
// [Runner.TurnDir], which the caller writes before each turn.
type Runner struct {
	ws   *workspace.Workspace
	opts Options
	pool *warm.Pool[*conn]

	latest runner.Latest[int64] // the size of the history before a turn that [Runner.Rewind] can take back
}

var (
	_ wake.Runner   = (*Runner)(nil)
	_ wake.Rewinder = (*Runner)(nil)
)

// New returns a runner that starts pi in ws when a turn needs it.
func New(ws *workspace.Workspace, opts Options) *Runner {
	if len(opts.Command) == 0 {
		opts.Command = Program().Command
	}
	return &Runner{ws: ws, opts: opts, pool: warm.New[*conn](opts.KeepWarm)}
}

// Run implements [wake.Runner].
func (r *Runner) Run(ctx context.Context, turn wake.Turn) (_ wake.Reply, err error) {
	turn, end := r.ws.Watch(turn)
	defer func() { end(err) }()
	x := &exchange{turn: turn}
	err = r.pool.Run(turn,
		func() (*conn, error) { return r.resume(ctx, turn) },
		func(c *conn) error {
			x.historySize = r.history(turn.Conversation).size()
			return x.run(ctx, c)
		},
	)
	// Left in the history, a prompt that does not fit would fail every later turn too.
	if errors.Is(err, wake.ErrTooLong) && x.begun && !x.tracker.calledTool {
		var cutErr error
		x.reply.Context, cutErr = r.takeBack(turn.Conversation, x.historySize)
		err = errors.Join(err, cutErr)
	}
	// A turn in which pi wrote a summary is never taken back, since the next would pay for another.
	r.latest.Set(turn.Conversation, nil)
	if x.begun && !x.compacted {
		r.latest.Set(turn.Conversation, new(x.historySize))
	}
	return x.reply, err
}

// Try starts pi as for a turn, and gives it no prompt. pi does not start with a model that it does not know.
func (r *Runner) Try(ctx context.Context, turn wake.Turn) (checksModel bool, err error) {
	c, err := r.start(ctx, turn, "--no-session")
	if err == nil {
		c.Stop()
	}
	return true, err
}

// Rewind implements [wake.Rewinder]. It ends the process, which holds the history in memory too.
func (r *Runner) Rewind(_ context.Context, c wake.Conversation) ([]byte, error) {
	size := r.latest.Take(c)
	if size == nil {
		return nil, errors.ErrUnsupported
	}
	return r.takeBack(c, *size)
}

// takeBack cuts the history to the size that it had before a turn, and returns the context to store.
func (r *Runner) takeBack(c wake.Conversation, size int64) ([]byte, error) {
	r.pool.Forget(c)
	if err := r.history(c).cut(size); err != nil {
		return nil, fmt.Errorf("take the turn out of pi's history: %w", err)
	}
	if size == 0 {
		return []byte{}, nil // empty, so that the next turn does not report a lost history
	}
	return []byte(historyFile), nil
}

// TurnDir returns the folder in which pi's tools find their turn.
func (r *Runner) TurnDir(c wake.Conversation) string { return r.ws.TurnDir(c) }

// Forget removes a conversation's history, and ends the process that holds it.
func (r *Runner) Forget(c wake.Conversation) error {
	r.pool.Forget(c)
	r.latest.Set(c, nil)
	return r.ws.Forget(c)
}

// Fork copies the history of one conversation to another, and returns the
// other's [wake.Conversation.Context].
func (r *Runner) Fork(_ context.Context, from, to wake.Conversation) ([]byte, error) {
	found, err := r.history(from).copyTo(r.history(to))
	if err != nil {
		return nil, fmt.Errorf("copy pi's history of %s: %w", from.Name, err)
	}
	if !found {
		return nil, nil
	}
	return []byte(historyFile), nil
}

// Close stops pi if it is idle. A running turn may finish, and pi stops then.
func (r *Runner) Close() error {
	r.pool.Close()
	return nil
}

func (r *Runner) history(c wake.Conversation) history { return history(r.ws.ContextDir(c.ContextID)) }
