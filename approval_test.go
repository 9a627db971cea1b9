package rouse_test

import (
	"context"
	"errors"
	"testing"

	"github.com/rouse/rouse"
	"github.com/rouse/rouse/internal/testkit/expect"
	"github.com/rouse/rouse/internal/testkit/must"
	"github.com/rouse/rouse/internal/testkit/sqlitefile"
	"github.com/rouse/rouse/wake"
)

// A refunder pays only what it is allowed to.
type refunder struct{}

func (refunder) Run(ctx context.Context, turn wake.Turn) (wake.Reply, error) {
	if turn.Ask(ctx, "refund", `{"euros": 40}`) == nil {
		return wake.Reply{Answer: "Paid."}, nil
	}
	return wake.Reply{Answer: "Not paid."}, nil
}

func TestAProgramAnswersItsRunnersRequests(t *testing.T) {
	ctx := t.Context()
	e := must.Get(rouse.Open(ctx, rouse.Options{
		Database: sqlitefile.New(t), Agents: []wake.Agent{{ID: "shop", Runner: refunder{}, Grants: &wake.Grants{Ask: true}}},
	}))
	defer e.Close(ctx)
	message := must.Get(e.Send(ctx, wake.Message{Agent: "shop", Trust: wake.Operator, Body: "Refund the order."}))
	for event, err := range e.Events(ctx, "shop", 0) {
		if must.Do(t, err); event.Type == "approval" {
			break
		}
	}
	want := rouse.Approval{ID: 1, Agent: "shop", Turn: 1, Tool: "refund", Input: `{"euros":40}`}
	expect.Equal(t, "what waits", collect(e.Approvals(ctx, "shop")), []rouse.Approval{want})

	must.Do(t, e.Decide(ctx, wake.Decision{Approval: 1, Approve: true, Always: true}))
	expect.Equal(t, "the answer", must.Get(e.Wait(ctx, message)).Answer, "Paid.")
	if err := e.Decide(ctx, wake.Decision{Approval: 1}); !errors.Is(err, rouse.ErrConflict) {
		t.Errorf("a second answer got %v", err)
	}
	want.Always = true
	expect.Equal(t, "what stands", collect(e.Approvals(ctx, "")), []rouse.Approval{want})
	must.Do(t, e.Revoke(ctx, 1))
	expect.Equal(t, "what is left", len(collect(e.Approvals(ctx, ""))), 0)
}
