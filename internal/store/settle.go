package store

import (
	"context"
	"slices"

	"github.com/rouse/rouse/internal/rules/inbox"
	"github.com/rouse/rouse/internal/rules/settle"
	"github.com/rouse/rouse/internal/rules/state"
	"github.com/rouse/rouse/internal/store/db"
	"github.com/rouse/rouse/internal/store/table"
	"github.com/rouse/rouse/wake"
)

// settling is a call of [Store.Settle].
type settling struct {
	settle.Outcome
	refused error
}

// Settle ends a turn: it records the outcome, applies what the turn booked,
// queues its answer, and frees its context. A second call for a turn does nothing.
// It is refused if the turn's lease has lapsed, since another node may have its messages by now.
func (s *Store) Settle(ctx context.Context, o settle.Outcome) error {
	request := &settling{Outcome: o}
	request.Scrub(s.Policy().Secrets)
	if err := s.submit(ctx, &job{agent: o.Agent.ID, work: request}); err != nil {
		return err
	}
	return request.refused
}

// settleAll settles at most one turn of an agent in each round, so that its next turn's requests are checked against what this one booked.
func (t *tx) settleAll(requests []*settling) {
	for len(requests) > 0 {
		var later []*settling
		var round []*settle.Outcome
		inRound := map[string]bool{}
		for _, r := range requests {
			if inRound[r.Agent.ID] {
				later = append(later, r)
				continue
			}
			t.changes.Settled = append(t.changes.Settled, r.ID)
			if r.refused = t.checkLease(&r.Claim); r.refused == nil {
				round, inRound[r.Agent.ID] = append(round, &r.Outcome), true
			}
		}
		t.settleRound(round)
		requests = later
	}
}

func (t *tx) settleRound(outcomes []*settle.Outcome) {
	s := t.newSet()
	inputs := t.loadTurns(s, outcomes)
	t.loadSteers(s, inputs)
	t.loadContexts(s, inputs)
	t.loadHolds(s, inputs)
	t.recheck(s, inputs)
	if t.Err() != nil {
		return
	}
	for _, in := range inputs {
		settle.Turn(s, *in)
	}
	t.apply(s)
}

// loadTurns returns an input for each outcome whose turn has not been settled.
func (t *tx) loadTurns(s *state.Set, outcomes []*settle.Outcome) (inputs []*settle.Input) {
	runs := make(map[int64]state.Run, len(outcomes))
	for _, run := range t.loadRuns(s, `agent`+t.OneOf(`$1`, len(outcomes)), db.Map(outcomes, func(o *settle.Outcome) string { return o.Agent.ID })) {
		runs[run.Turn] = run
	}
	for _, o := range outcomes {
		if run, ok := runs[o.ID]; ok {
			inputs = append(inputs, settle.NewInput(s, o, run))
		}
	}
	return inputs
}

func (t *tx) loadSteers(s *state.Set, inputs []*settle.Input) {
	var ids []int64
	for _, in := range inputs {
		ids = append(ids, inbox.Batch(in.Steers).IDs()...)
	}
	if ids != nil {
		s.LoadMessages(table.Headers(t.Query, `id`+t.OneOf(`$1`, len(ids)), ids)...)
	}
}

func (t *tx) loadContexts(s *state.Set, inputs []*settle.Input) {
	var contexts []*state.Context
	for _, in := range inputs {
		if in.TouchesContext() {
			contexts = append(contexts, &state.Context{Agent: in.Agent.ID, Name: in.Conversation.Name})
		}
		if in.LeavesRecap() {
			contexts = append(contexts, &state.Context{Agent: in.Agent.ID, Name: in.Home})
		}
	}
	table.FillContextHeaders(t.Query, contexts...)
	s.LoadContexts(contexts...)
}

// recheck checks the turns' requests again, and loads the schedules that hold the names which they book or cancel.
func (t *tx) recheck(s *state.Set, inputs []*settle.Input) {
	asking := slices.DeleteFunc(slices.Clone(inputs), func(in *settle.Input) bool { return len(in.Requests) == 0 || in.Run.Stopped })
	claims := db.Map(asking, func(in *settle.Input) state.Claim {
		c := in.Claim
		if agent, ok := t.agent(c.Agent.ID); ok { // an agent that has left the config keeps the claim's grants, and its bookings lie dormant
			c.Agent = agent
		}
		return c
	})
	var named []wake.Schedule
	for i, snapshot := range snapshots(t.Query, claims) {
		in := asking[i]
		in.Checked = settle.Recheck(in.Requests, snapshot)
		for _, request := range in.Checked {
			for _, name := range request.ScheduleNames() {
				named = append(named, wake.Schedule{Agent: in.Agent.ID, Name: name})
			}
		}
	}
	t.loadNamesakes(s, named)
}
