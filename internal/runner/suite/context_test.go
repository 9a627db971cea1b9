package suite

import (
	"context"
	"errors"
	"net/http"
	"strings"
	"testing"

	"github.com/rouse/rouse/internal/runner/acp"
	"github.com/rouse/rouse/internal/testkit/model"
	"github.com/rouse/rouse/wake"
)

func hasItsGrantsTools(t *testing.T, r *rig) {
	if r.name == "acp" {
		t.Skip("left to itself, Claude Code goes on offering the tools of a session's first turn")
	}
	usual, none, all := wake.Grants{Wake: true, Approve: true}, wake.Grants{Approve: true}, wake.Grants{Wake: true, Schedule: wake.Durable, Approve: true}
	for i, grants := range []wake.Grants{usual, none, all} {
		req := r.take(t, plan{prompt: "What can you do?", grants: &grants}).last()
		if req.Offers("wake_me") != grants.Wake || req.Offers("schedule") != (grants.Schedule == wake.Durable) {
			t.Errorf("turn %d, with the grants %+v, is offered %q", i+1, grants, req.Tools)
		}
	}
}

// beat takes a silent turn and has it taken back, as the engine does. It returns the turn's prompt.
func (r *rig) beat(t *testing.T, in *wake.Conversation) (prompt string, res *result, err error) {
	t.Helper()
	before, prompt := *in, "Anything new? "+word()
	res = r.take(t, plan{in: in, prompt: prompt, calls: []model.Response{model.Say("NO_REPLY")}})
	rewinder, ok := r.runner.(wake.Rewinder)
	if !ok {
		return prompt, res, errors.ErrUnsupported
	}
	stored, err := rewinder.Rewind(t.Context(), before)
	if err == nil {
		in.Context = stored
	}
	return prompt, res, err
}

func rewinds(t *testing.T, r *rig) {
	chat, question, reply := conversation("chat:beats"), word(), word()
	first, _, err := r.beat(t, &chat)
	res := r.take(t, plan{in: &chat, prompt: "Remember " + question, calls: []model.Response{model.Say(reply)}})
	if err != nil || res.last().Contains(first) || res.notices != "" {
		t.Errorf("taking back a first turn: %v; it is still there: %v; notices %q", err, res.last().Contains(first), res.notices)
	}

	warm, _, err := r.beat(t, &chat)
	if !r.rewinds {
		if !errors.Is(err, errors.ErrUnsupported) {
			t.Errorf("taking back a later turn: %v", err)
		}
		return
	}
	cold, beat, coldErr := r.beat(t, &chat)
	res = r.take(t, plan{in: &chat, prompt: "Recall."})
	req := res.last()
	if err != nil || coldErr != nil || req.Contains(warm) || req.Contains(cold) || len(req.Messages) != len(beat.last().Messages) {
		t.Errorf("after taking back two turns (%v, %v), the model got %.80q", err, coldErr, req.Messages)
	}
	if req.Count(question) != 1 || req.Count(reply) != 1 || res.notices != "" {
		t.Errorf("the turn before them is now %.80q; notices %q", req.Messages, res.notices)
	}
	r.wantUsage(t, beat.Usage, 1)
	r.wantUsage(t, r.take(t, plan{in: &chat, prompt: "Two calls.", calls: r.run("true")}).Usage, 2)
}

// Without a sandbox, the history lies in the HOME that all conversations share.
func TestRewindWithoutASandbox(t *testing.T) {
	t.Parallel()
	codex, _ := acp.Lookup("codex")
	rewinds(t, newRig(t, rowOf(t, codex.Program), false))
}

func survivesALongPrompt(t *testing.T, r *rig) {
	text, paste := word(), word()
	r.take(t, plan{prompt: "Remember " + text})
	refuses := func(_ context.Context, req model.Request) model.Response {
		if req.Contains(paste) {
			return model.Fail(http.StatusBadRequest, "prompt is too long: 250000 tokens > 200000 maximum")
		}
		return model.Say("done")
	}
	res := r.try(t.Context(), t, plan{prompt: strings.Repeat(paste+" ", 100), then: refuses, aside: refuses})
	if !errors.Is(res.err, wake.ErrTooLong) {
		t.Fatalf("the turn ended with %q, %v", res.Answer, res.err)
	}
	if r.rewinds && !r.take(t, plan{prompt: "Recall.", then: refuses}).last().Contains(text) {
		t.Error("the failure cost the conversation its context")
	}
}
