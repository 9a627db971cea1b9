package rouse

import (
	"context"
	"iter"

	"github.com/rouse/rouse/wake"
)

// An Approval is a tool call that a turn has asked the operator about, with [wake.Turn.Ask].
type Approval struct {
	ID     int64
	Agent  string
	Turn   int64
	Job    string // the id of the schedule behind the turn, if any
	Tool   string
	Input  string // whole, with invisible characters escaped
	Always bool   // it was approved for always, and no longer waits
}

// Approvals yields the requests that wait for [Engine.Decide], and then those that
// were approved for always. It yields those of one agent, or of all if agent is "".
func (e *Engine) Approvals(ctx context.Context, agent string) iter.Seq2[Approval, error] {
	return func(yield func(Approval, error) bool) {
		for _, always := range []bool{false, true} {
			found, err := e.engine.History().Approvals(ctx, agent, always)
			if err != nil {
				yield(Approval{}, err)
				return
			}
			for _, r := range found {
				if !yield(Approval{r.ID, r.Agent, r.Turn, r.Job, r.Tool, r.Input, r.Always}, nil) {
					return
				}
			}
		}
	}
}

// Decide answers a request as the operator. It returns [ErrConflict] if the request no longer waits.
func (e *Engine) Decide(ctx context.Context, d wake.Decision) error {
	_, err := e.engine.Decide(ctx, d)
	return err
}

// Revoke withdraws an approval that was given for always, so that the next such call is asked about.
func (e *Engine) Revoke(ctx context.Context, approval int64) error {
	_, err := e.engine.Revoke(ctx, approval)
	return err
}
