package turn

import (
	"context"

	"github.com/rouse/rouse/internal/event"
	"github.com/rouse/rouse/internal/rules/settle"
	"github.com/rouse/rouse/wake"
)

// A jobShell knows the folders of a job that has [wake.Overrides].
type jobShell interface {
	// Shell returns the shell for a turn's check and workers.
	Shell(c wake.Conversation, approve bool) wake.Shell
	// Enter makes the folders ready. Leave saves the run's tree, and returns it if the run has changed it.
	Enter(ctx context.Context, c wake.Conversation, turn int64) error
	Leave(wake.Conversation) (event.Tree, error)
}

// enter makes the folders of the turn's job ready. Unless it fails, leave must follow, however the turn ends.
func (r *Running) enter(ctx context.Context) (leave func(), err error) {
	c := r.claim.Conversation
	shell, ok := r.claim.Agent.Shell.(jobShell)
	if !ok || c.Overrides == (wake.Overrides{}) {
		return func() {}, nil
	}
	if err := shell.Enter(ctx, c, r.claim.ID); err != nil {
		if cause := context.Cause(ctx); cause != nil {
			return nil, cause
		}
		return nil, err
	}
	return func() {
		tree, err := shell.Leave(c)
		if err != nil {
			r.observe(wake.Activity{Notice: err.Error()})
		}
		r.note(func(o *settle.Outcome) { o.Tree = tree })
	}, nil
}

// branch returns the git branch of the turn's working tree, or "".
func (r *Running) branch() string {
	if _, ok := r.claim.Agent.Shell.(jobShell); !ok || r.claim.Conversation.Tree == "" {
		return ""
	}
	return event.Branch(r.claim.Conversation.Tree)
}
