package store

import (
	"slices"
	"strconv"

	"github.com/rouse/rouse/internal/rules/claim"
	"github.com/rouse/rouse/internal/rules/inbox"
	"github.com/rouse/rouse/internal/rules/state"
	"github.com/rouse/rouse/internal/store/db"
	"github.com/rouse/rouse/internal/store/table"
	"github.com/rouse/rouse/wake"
)

// maxRounds bounds how many of one agent's messages a claim may hold or drop before it lets other work through.
const maxRounds = 20

// headsAtOnce is how many messages are read at a time, in the search for one whose context is free.
const headsAtOnce = 16

// Conditions on an agent, to append to [tx.runsHere].
const (
	wantsTurn = ` AND ready AND turns < max_turns`
	isIdle    = ` AND NOT ready AND turns = 0`
)

// claim begins up to slots turns, for the agents that have gone longest without
// one. It reports whether it stopped short of what there is to do.
func (t *tx) claim(slots int) (more bool) {
	limit, before := min(slots, batchSize), len(t.changes.Claimed)
	runsHere, args := t.runsHere()
	found := t.claimants(runsHere+wantsTurn, args, limit)
	open := found.agents
	for round := 0; round < maxRounds && len(open) > 0; round++ {
		s := t.newSet()
		open = t.claimRound(s, open, t.next(open, found.turns), found)
		t.apply(s)
	}
	claimed := len(t.changes.Claimed) - before
	return len(open) > 0 || claimed < slots && (len(found.agents) == limit || found.roomForMore)
}

// claimPosted is the fast path for wakeups that s has just posted to idle agents: each is inserted as running, and not read back.
// To stay fair it starts none if slots are short or another agent waits for a slot. [tx.claim] then decides.
func (t *tx) claimPosted(s *state.Set, slots int) {
	posted := s.Posted()
	if len(posted) == 0 || len(posted) > slots {
		return
	}
	ids := t.Reserve("messages", "id", len(posted))
	runsHere, args := t.runsHere()
	found := t.claimants(runsHere+isIdle+` AND id`+t.OneOf(nextParameter(args), len(posted))+
		` AND NOT EXISTS (SELECT 1 FROM agents WHERE`+runsHere+wantsTurn+`)`,
		append(args, db.Map(posted, func(m *inbox.Message) string { return m.Agent })), len(posted))
	if s.NumberPosted(ids()); t.Err() != nil {
		return
	}
	// Two cases are left to [tx.claim]: a wakeup that may share its turn with other messages, which are in the
	// inbox, and an agent with several wakeups, since a commit begins at most one turn for each agent.
	starting := make(map[string]*inbox.Message, len(posted))
	for _, m := range posted {
		if _, several := starting[m.Agent]; several || !m.Alone() {
			starting[m.Agent] = nil
		} else {
			starting[m.Agent] = m
		}
	}
	agents := slices.DeleteFunc(found.agents, func(id string) bool { return starting[id] == nil })
	t.claimRound(s, agents, db.Map(agents, func(id string) inbox.Message { return *starting[id] }), found)
}

func nextParameter(args []any) string { return "$" + strconv.Itoa(len(args)+1) }

// claimants are agents that may take a turn here.
type claimants struct {
	agents      []string                   // longest without a turn first
	turns       map[string][]state.Ongoing // of those that are in some already
	roomForMore bool                       // one of them has room for two or more
	anyHold     bool                       // some agent is held; mostly none is, which spares the claim a look at the holds
}

// claimants locks and returns up to limit agents that meet a condition.
func (t *tx) claimants(where string, args []any, limit int) (c claimants) {
	if limit == 0 {
		return c
	}
	var busy []string
	for scan := range t.Rows(`SELECT id, turns, max_turns, EXISTS (SELECT 1 FROM agent_holds) FROM agents WHERE`+where+
		` ORDER BY last_turn, id LIMIT `+nextParameter(args)+t.ifShared(skipLocked), append(args, limit)...) {
		var id string
		var turns, maxTurns int
		scan(&id, &turns, &maxTurns, &c.anyHold)
		if c.agents, c.roomForMore = append(c.agents, id), c.roomForMore || maxTurns-turns > 1; turns > 0 {
			busy = append(busy, id)
		}
	}
	if busy != nil {
		c.turns = table.Ongoing(t.Query, `r.agent`+t.OneOf(`$1`, len(busy)), busy)
	}
	return c
}

// claimRound decides on the next message of each agent, and begins one turn at most for each. It returns
// the agents whose message was held, dropped or moved, since their next one may start.
func (t *tx) claimRound(s *state.Set, agents []string, next []inbox.Message, c claimants) (turnedAway []string) {
	if c.anyHold {
		s.LoadHolds(table.Holds(t.Query, t.agents(agents)...)...)
	}
	proposals, turnedAway, idle := t.propose(s, agents, next)
	t.loadSpend(s, proposals)
	if t.Err() != nil {
		return nil
	}
	admitted := make([]*state.Claim, 0, len(proposals))
	for _, p := range proposals {
		switch turns := c.turns[p.Agent.ID]; {
		case turns != nil && claim.WaitsForChecks(p, turns):
			idle = append(idle, p.Agent.ID)
		case claim.Admit(s, p):
			admitted = append(admitted, &p.Claim)
		default:
			turnedAway = append(turnedAway, p.Agent.ID)
		}
	}
	if idle != nil { // they are ready again when they get a message, or one of their turns ends or passes its check
		t.Exec(`UPDATE agents SET ready = FALSE WHERE id`+t.OneOf(`$1`, len(idle)), idle)
	}
	t.begin(s, admitted)
	return turnedAway
}

// next returns, for each agent that has one, the oldest ready message that need not wait for one of its turns.
func (t *tx) next(agents []string, turns map[string][]state.Ongoing) []inbox.Message {
	all := table.OldestReady(t.Query, agents)
	found := all[:0] // each agent adds one at most, so this never overtakes the loop
	for _, oldest := range all {
		busy := turns[oldest.Agent]
		if busy == nil || t.firstFree([]inbox.Message{oldest}, busy) != 0 {
			found = append(found, oldest)
			continue
		}
		for ids := range slices.Chunk(table.ReadyHeads(t.Query, oldest.Agent), headsAtOnce) {
			if id := t.firstFree(table.Headers(t.Query, `id`+t.OneOf(`$1`, len(ids)), ids), busy); id != 0 {
				found = append(found, table.Messages(t.Query, id)...)
				break
			}
		}
	}
	return found
}

// firstFree returns the id of the first of some messages that need not wait for these turns, or zero. It changes nothing.
func (t *tx) firstFree(messages []inbox.Message, turns []state.Ongoing) int64 {
	trial := t.newSet()
	if t.loadForPlacing(trial, messages); t.Err() != nil {
		return 0
	}
	for _, stored := range messages {
		m := trial.Message(stored.ID)
		if claim.Place(trial, m); m.State != inbox.Ready || m.Conversation != stored.Conversation || !claim.Waits(trial, *m, turns) {
			return m.ID // one that is set aside or moved is dealt with at once
		}
	}
	return 0
}

// propose returns a proposal for each agent that has a message to start, the agents whose
// next message has just been moved or set aside, and those that have none.
func (t *tx) propose(s *state.Set, agents []string, oldest []inbox.Message) (proposals []*claim.Proposal, turnedAway, idle []string) {
	firsts := make(map[string]*inbox.Message, len(oldest))
	var folding []*inbox.Message
	for i := range oldest {
		first := &oldest[i]
		if firsts[first.Agent] = first; !first.Alone() {
			folding = append(folding, first)
		}
	}
	waiting, all := table.Foldable(t.Query, folding), oldest
	for _, first := range folding {
		all = append(all, waiting[first.ID]...)
	}
	if t.loadForPlacing(s, all); t.Err() != nil {
		return nil, nil, nil
	}

	for _, id := range agents {
		if firsts[id] == nil {
			idle = append(idle, id)
			continue
		}
		first := s.Message(firsts[id].ID)
		stays := claim.Place(s, first)
		var others []inbox.Message
		for _, other := range waiting[first.ID] {
			if m := s.Message(other.ID); m != first && claim.Place(s, m) {
				others = append(others, *m)
			}
		}
		if agent, _ := t.agent(id); stays {
			proposals = append(proposals, claim.Propose(s, agent, *first, others))
		} else {
			turnedAway = append(turnedAway, id)
		}
	}
	return proposals, turnedAway, idle
}

// loadForPlacing adds messages to a set, with what [claim.Place] goes by: their schedules, their jobs and the contexts that guests may have.
func (t *tx) loadForPlacing(s *state.Set, messages []inbox.Message) {
	s.LoadMessages(messages...)
	t.loadPosters(s, messages) // without wakeups, since these are the only ones that their schedules have waiting
	var jobs []wake.Schedule
	for i := range messages {
		if m := &messages[i]; m.Origin.Job != "" {
			jobs = append(jobs, wake.Schedule{Agent: m.Agent, Name: m.Origin.Job})
		}
	}
	s.LoadSchedules(table.Namesakes(t.Query, jobs)...)

	var contexts []*state.Context
	seen := map[[2]string]bool{}
	for i := range messages {
		m := &messages[i]
		for _, name := range []string{m.Conversation, claim.Home(s, m)} {
			if key := [2]string{m.Agent, name}; name != inbox.Main && !seen[key] {
				contexts, seen[key] = append(contexts, &state.Context{Agent: m.Agent, Name: name}), true
			}
		}
	}
	table.FillContextHeaders(t.Query, contexts...)
	s.LoadContexts(contexts...)
}

// loadSpend gives each proposal's gate the spend that it goes by.
func (t *tx) loadSpend(s *state.Set, proposals []*claim.Proposal) {
	var budgets []state.Budget
	var gates []*inbox.Gate
	for _, p := range proposals {
		for _, name := range p.Gate.Budgets(p.Batch) {
			budgets, gates = append(budgets, state.Budget{Agent: p.Agent.ID, Schedule: name}), append(gates, &p.Gate)
		}
	}
	spent := table.Spent(t.Query, s.Local, budgets)
	for i, budget := range budgets {
		if gates[i].Spent == nil {
			gates[i].Spent = map[string]inbox.Spend{}
		}
		if gates[i].Spent[budget.Schedule] = spent[budget]; budget.Schedule == inbox.GuestBudget {
			gates[i].OperatorHasSchedules = t.Row(`SELECT 1 FROM schedules WHERE agent = $1 AND`+table.IsListed+`
				AND (owner <> 'agent' OR conversation = 'main') LIMIT 1`, budget.Agent)(new(int))
		}
	}
}

// begin loads what the admitted turns still lack: their contexts, their ids, and the text of the messages that were folded in.
func (t *tx) begin(s *state.Set, claims []*state.Claim) {
	s.ExpectTurns(len(claims))
	contexts := db.Map(claims, func(c *state.Claim) *state.Context {
		return &state.Context{Agent: c.Agent.ID, Name: c.Batch[0].Conversation, Run: c.Origin.Run}
	})
	ids := t.Reserve("turns", "id", len(claims))
	table.FillContexts(t.Query, contexts...)
	for i, id := range ids() {
		c := claims[i]
		if c.ID, c.Lease = id, t.Lease.ID; len(c.Batch) > 1 {
			for j, text := range table.Messages(t.Query, c.Batch.IDs()...) {
				m := &c.Batch[j]
				m.Sender, m.Enclosed, m.Body = text.Sender, text.Enclosed, text.Body
			}
		}
		if t.Err() == nil {
			claim.Begin(s, *c, *contexts[i])
		}
	}
}
