package turn

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/rouse/rouse/internal/engine/alarm"
	"github.com/rouse/rouse/internal/event"
	"github.com/rouse/rouse/internal/rules/answer"
	"github.com/rouse/rouse/internal/rules/approval"
	"github.com/rouse/rouse/internal/rules/settle"
	"github.com/rouse/rouse/internal/rules/tools"
	"github.com/rouse/rouse/internal/text/advice"
	"github.com/rouse/rouse/wake"
)

// maxUnanswered is how many of a turn's requests may expire. The turn's timeout is paused while it waits, so nothing else would
// end a turn that keeps asking.
const maxUnanswered = 3

// These are for the model.
var (
	errDenied     = errors.New("the operator denied this call")
	errUnanswered = errors.New("the operator did not answer in time, so this call is denied")
	errAbandoned  = errors.New("the turn ended before the operator had answered")
)

// An asker puts a turn's calls to the operator, one at a time.
type asker struct {
	*Running
	turnCtx context.Context
	endTurn context.CancelCauseFunc
	limit   *alarm.Limit

	busy       chan struct{} // full while a call is being asked about
	unanswered int           // guarded by busy
}

// An askFunc is a [wake.Turn.Ask].
type askFunc func(ctx context.Context, tool, input string) error

// newAsk returns nil for a turn without the grant to ask. end ends ctx, and with it the turn.
func (r *Running) newAsk(ctx context.Context, end context.CancelCauseFunc, limit *alarm.Limit, grants tools.Grants) askFunc {
	if !grants.Ask {
		return nil
	}
	return (&asker{Running: r, turnCtx: ctx, endTurn: end, limit: limit, busy: make(chan struct{}, 1)}).ask
}

func (a *asker) ask(ctx context.Context, tool, input string) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(a.turnCtx, cancel)()
	call, err := approval.NewCall(tool, input, a.env.Store.Policy().Secrets)
	if err != nil {
		a.observe(wake.Activity{Notice: fmt.Sprintf("denied the tool call %.80q: %v", tool, err)})
		return err
	}
	select {
	case a.busy <- struct{}{}:
		defer func() { <-a.busy }()
	case <-ctx.Done():
		return errAbandoned
	}

	var r approval.Request
	err = a.retryStore(ctx, func() (err error) {
		r, err = a.env.Store.Ask(ctx, a.claim, call, a.unanswered < maxUnanswered)
		return err
	})
	switch {
	case err != nil:
	case r.Verdict == event.Undecided:
		r, err = a.await(ctx, r)
	case r.Verdict == event.Expired:
		a.observe(wake.Activity{Notice: fmt.Sprintf("denied the tool call %.80q without asking, since %d requests of this turn had no answer", tool, maxUnanswered)})
	}
	switch {
	case ctx.Err() != nil, a.turnCtx.Err() != nil, r.Verdict == event.Abandoned:
		return errAbandoned
	case err != nil:
		return fmt.Errorf("the operator could not be asked: %w", err)
	case r.Verdict == event.Approved:
		a.transcribe(fmt.Sprintf("the operator approved this call in request %d", r.ID))
		return nil
	case r.Verdict == event.Expired:
		a.unanswered++
		return errUnanswered
	default:
		return errDenied
	}
}

// await returns a request once it has a verdict. Meanwhile the turn uses neither its time nor a slot.
func (a *asker) await(ctx context.Context, r approval.Request) (_ approval.Request, err error) {
	defer a.limit.Pause()()
	a.env.Waiting(r.Turn, true)
	defer a.env.Waiting(r.Turn, false)
	notice := strings.TrimSpace(fmt.Sprintf("request %d waits for approval. %s", r.ID, a.env.Store.Policy().Advise(advice.Decide.On(r.ID))))
	a.transcribe(notice)
	a.env.Observe(&a.claim, wake.Activity{Notice: notice})

	patience, cancel := a.env.Uptime.WithLimit(ctx, a.claim.Limits.ApprovalTimeout, errUnanswered)
	defer cancel()
	for id := r.ID; r.Verdict == event.Undecided && err == nil; {
		next := func() (approval.Request, error) { return a.env.History.Approval(a.turnCtx, id) }
		select {
		case <-a.decided:
		case <-a.env.Draining: // the channels no longer listen for an answer
			a.endTurn(ErrShutdown)
		case <-patience.Done():
			verdict := event.Expired
			if ctx.Err() != nil {
				verdict = event.Abandoned
			}
			next = func() (approval.Request, error) { return a.env.Store.GiveUpRequest(a.turnCtx, id, verdict) }
		}
		// If the turn is over, its settle closes the request.
		err = a.retryStore(a.turnCtx, func() (err error) {
			r, err = next()
			return err
		})
	}
	return r, err
}

// askAboutWorkers asks the operator about each spawn. It removes those that are denied from the outcome, and returns the answer
// with a line for each. It runs after the runner, since the calls of an agent in another process are only known then.
func (r *Running) askAboutWorkers(ctx context.Context, ask askFunc, made calls, text string) string {
	var kept []tools.Request
	var denied tools.Refusals
	for i, request := range made.accepted {
		if worker, spawns := made.workers[i]; spawns {
			if err := ask(ctx, "spawn", worker.Input()); err != nil {
				denied, text = append(denied, tools.NewRefusal("spawn", err)), answer.NotStarted(text, worker.Name, err)
				continue
			}
		}
		kept = append(kept, request)
	}
	r.note(func(o *settle.Outcome) { o.Requests, o.Refused = kept, append(o.Refused, denied.Lines()...) })
	return text
}

// Decided tells the turn that its request has a verdict. It does not block.
func (r *Running) Decided() { r.decided.Notify() }
