// Package openai is the runner for any endpoint that speaks OpenAI's Chat Completions
// or its Responses API. It keeps nothing on disk: the history travels in the turn.
package openai

import (
	"bytes"
	"cmp"
	"context"
	"sync"

	"github.com/rouse/rouse/internal/host/workspace"
	"github.com/rouse/rouse/internal/runner"
	"github.com/rouse/rouse/internal/text/secret"
	"github.com/rouse/rouse/wake"
)

const (
	defaultContextTokens = 32_000
	toolTokens           = 1500 // about what the descriptions of all the tools take
)

// Options configure a [Runner].
type Options struct {
	BaseURL       string      // such as http://localhost:11434/v1
	APIKey        secret.Text // empty for an endpoint that needs none
	Model         string
	API           string               // "chat" or "responses"; empty to go by the endpoint
	Request       map[string]any       // fields to set in each request; a nil one is left out of it
	Instructions  string               // the system message
	ContextTokens int                  // the model's context window; default: 32,000
	Shell         wake.Shell           // nil: no shell tool
	Workspace     *workspace.Workspace // where its agent's files lie; it may be nil if no turn has any
}

// A Runner takes turns by calling a model and the tools that it asks for.
type Runner struct {
	endpoint      *endpoint
	instructions  string
	contextTokens int
	shell         wake.Shell
	ws            *workspace.Workspace

	options Options
	models  sync.Map // by the name of a job's model, the runner that speaks to it

	lastCompaction runner.Latest[compaction]
}

// A compaction is a stored history, and the shorter one that a turn made of it.
type compaction struct{ from, to []byte }

var (
	_ wake.Runner        = (*Runner)(nil)
	_ wake.Forgetter     = (*Runner)(nil)
	_ wake.Forker        = (*Runner)(nil)
	_ wake.Rewinder      = (*Runner)(nil)
	_ wake.PromptLimiter = (*Runner)(nil)
)

// New returns a runner. It makes no request; see [Runner.Probe].
func New(o Options) *Runner {
	return &Runner{
		endpoint:      newEndpoint(o),
		instructions:  o.Instructions,
		contextTokens: cmp.Or(max(0, o.ContextTokens), defaultContextTokens),
		shell:         o.Shell,
		ws:            o.Workspace,
		options:       o,
	}
}

// For returns the runner for a job's model, or r itself for "". What is learnt of one model, such as its window, is not true of another.
func (r *Runner) For(model string) *Runner {
	if model == "" || model == r.options.Model {
		return r
	}
	forModel, ok := r.models.Load(model)
	if !ok {
		o := r.options
		o.Model = model
		forModel, _ = r.models.LoadOrStore(model, New(o))
	}
	return forModel.(*Runner) //nolint:forcetypeassert // it holds nothing else
}

// Run implements [wake.Runner]. Where the endpoint reports no usage, the
// reply's is an estimate, so that a limit on tokens still holds.
func (r *Runner) Run(ctx context.Context, turn wake.Turn) (_ wake.Reply, err error) {
	r = r.For(turn.Conversation.Overrides.Model)
	if r.ws != nil {
		var end func(error)
		turn, end = r.ws.Watch(turn)
		defer func() { end(err) }()
	}
	if r.shell == nil || !mayRunCommands(turn) {
		turn.Prompt += runner.Texts(ctx, turn.Files, min(r.PromptLimit()-len(turn.Prompt), runner.MaxTexts))
	}
	s := newSession(r, turn)
	s.unanswered[0].images = runner.Images(ctx, turn, imageBudget)
	err = s.converse(ctx)
	stored := s.historyToStore(err)
	var made *compaction
	if s.compacted && err == nil {
		made = &compaction{from: turn.Conversation.Context, to: s.past.encode()}
	}
	r.lastCompaction.Set(turn.Conversation, made)
	return wake.Reply{Answer: s.transcript.Answer(), Usage: s.usage, Context: stored.encode()}, err
}

// Forget removes the folders of a guest's context.
func (r *Runner) Forget(c wake.Conversation) error {
	r.For(c.Overrides.Model).lastCompaction.Set(c, nil)
	if r.ws == nil {
		return nil
	}
	return r.ws.Forget(c)
}

// Fork returns a copy of from's context, to be stored as the other conversation's.
func (r *Runner) Fork(_ context.Context, from, _ wake.Conversation) ([]byte, error) {
	return bytes.Clone(from.Context), nil
}

// Rewind returns the history from before the turn. If the turn compacted it, it stays
// compacted, or every run of a silent job would pay for the same summary.
func (r *Runner) Rewind(_ context.Context, c wake.Conversation) ([]byte, error) {
	if last := r.For(c.Overrides.Model).lastCompaction.Take(c); last != nil && bytes.Equal(last.from, c.Context) {
		return last.to, nil
	}
	h, _ := decode(c.Context) // the turn started afresh from one that cannot be read
	return h.encode(), nil
}

// PromptLimit gives a turn's messages half of what the instructions and the tools
// leave of the window. The other half is for the history and the answer.
func (r *Runner) PromptLimit() int {
	const floor = 1 << 10
	return max(floor, (r.window()-estimate(r.instructions)-toolTokens)/2*bytesPerToken)
}

// window returns the size of the context window in tokens: the configured one, or less if the server has less.
func (r *Runner) window() int {
	return min(r.contextTokens, cmp.Or(r.endpoint.knownWindow(), r.contextTokens))
}
