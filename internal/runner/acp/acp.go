// Package acp is the runner for any agent that speaks the Agent Client Protocol.
// What sets Claude Code, Codex, opencode and Gemini CLI apart is a [Profile].
package acp

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"maps"
	"strconv"
	"strings"
	"time"

	"github.com/rouse/rouse/internal/host/workspace"
	"github.com/rouse/rouse/internal/runner"
	"github.com/rouse/rouse/internal/runner/warm"
	"github.com/rouse/rouse/wake"
)

// The files that a profile can have its agent read.
const (
	settingsFile     = "acp-settings.json"
	instructionsFile = "acp-instructions.md"
	pluginFile       = "acp-plugin.ts"
)

// Options configure a [Runner].
type Options struct {
	Command      []string      // default: the profile's
	Model        string        // as the agent names it; default: the agent's own
	Instructions string        // added to the system prompt, or else to a process's first prompt
	KeepWarm     time.Duration // how long the agent stays after a turn; zero for not at all
}

// A Runner takes turns with an ACP agent. The agent finds rouse's tools in the
// turn.json of [Runner.TurnDir], which the caller writes before each turn.
type Runner struct {
	ws      *workspace.Workspace
	profile Profile
	opts    Options
	grace   time.Duration // [cancelGrace], except in tests
	pool    *warm.Pool[*session]

	latest runner.Latest[checkpoint] // to which [Runner.Rewind] goes back
}

var (
	_ wake.Runner   = (*Runner)(nil)
	_ wake.Rewinder = (*Runner)(nil)
)

// New returns a runner that starts the agent in ws when a turn needs it.
func New(ws *workspace.Workspace, profile Profile, opts Options) *Runner {
	if len(opts.Command) == 0 {
		opts.Command = profile.Command
	}
	return &Runner{ws: ws, profile: profile, opts: opts, grace: cancelGrace, pool: warm.New[*session](opts.KeepWarm)}
}

// Run implements [wake.Runner].
func (r *Runner) Run(ctx context.Context, turn wake.Turn) (reply wake.Reply, err error) {
	turn, end := r.ws.Watch(turn)
	defer func() { end(err) }()
	if r.opensNoFile(turn.Conversation, grantOf(turn)) {
		turn.Prompt += runner.Texts(ctx, turn.Files, runner.MaxTexts)
	}
	var before *checkpoint
	var calledTool bool
	err = r.pool.Run(turn,
		func() (*session, error) { return r.open(ctx, turn) },
		func(s *session) error {
			before, s.isNew = r.checkpoint(turn.Conversation, s), false
			reply, calledTool, err = s.runTurn(ctx, turn)
			before.stored = reply.Context
			return err
		},
	)
	r.latest.Set(turn.Conversation, before)
	// Left in the history, a prompt that does not fit would fail every later turn too.
	if errors.Is(err, wake.ErrTooLong) && !calledTool && before != nil {
		if stored, cutErr := r.takeBack(before, true); cutErr == nil {
			reply.Context = stored
		} else if !errors.Is(cutErr, errors.ErrUnsupported) {
			err = errors.Join(err, cutErr)
		}
	}
	return reply, err
}

// Try starts the agent as for a turn, and gives it no prompt. One that gets its model in a variable leaves that for its provider to check.
func (r *Runner) Try(ctx context.Context, turn wake.Turn) (checksModel bool, err error) {
	s, err := r.open(ctx, turn)
	if err == nil {
		s.Stop()
	}
	return r.profile.modelVariable == "", err
}

// TurnDir returns the folder in which the agent's tools find their turn.
func (r *Runner) TurnDir(c wake.Conversation) string { return r.ws.TurnDir(c) }

// Forget removes a conversation's context, and ends the process that holds it.
func (r *Runner) Forget(c wake.Conversation) error {
	r.pool.Forget(c)
	r.latest.Set(c, nil)
	return r.ws.Forget(c)
}

// Close stops the agent if it is idle. A running turn may finish, and the agent stops then.
func (r *Runner) Close() error {
	r.pool.Close()
	return nil
}

// model returns that of a conversation's turns, or "" for the agent's own choice.
func (r *Runner) model(c wake.Conversation) string { return cmp.Or(c.Overrides.Model, r.opts.Model) }

// spec describes the process that serves a conversation. It also returns the restraint that it has applied, whose meta is for the session.
func (r *Runner) spec(c wake.Conversation, g grant) (workspace.Spec, restraint) {
	p := r.profile
	spec := workspace.Spec{Argv: r.opts.Command, Conversation: c, Approve: g.approve, Env: map[string]string{}, ContextPaths: p.contextPaths}
	spec.Memory = r.memoryDir(c) != ""
	maps.Copy(spec.Env, p.env)
	if r.ws.Sandboxed() {
		maps.Copy(spec.Env, p.sandboxed)
	}
	blanks := strings.NewReplacer("${context}", r.ws.ContextDir(c.ContextID), "${settings}", r.ws.File(settingsFile), "${password}", rand.Text())
	for name, value := range spec.Env {
		spec.Env[name] = blanks.Replace(value)
	}
	spec.Files = map[string][]byte{}
	if p.settings != "" {
		settings := strings.NewReplacer("${instructions}", strconv.Quote(r.ws.File(instructionsFile)), "${plugin}", strconv.Quote(r.ws.File(pluginFile))).Replace(p.settings)
		spec.Files = map[string][]byte{settingsFile: []byte(settings), instructionsFile: []byte(r.opts.Instructions), pluginFile: []byte(p.plugin)}
	}
	restrained := r.restraint(c, g)
	restrained.apply(&spec)
	switch model := r.model(c); {
	case model == "" || p.modelVariable == "":
	case p.modelKey == "":
		spec.Env[p.modelVariable] = model
	default:
		spec.Env[p.modelVariable] = mergeJSON(spec.Env[p.modelVariable], object{p.modelKey: model})
	}
	return spec, restrained
}
