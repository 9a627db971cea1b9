package history

import (
	"context"
	"math"
	"time"

	"github.com/rouse/rouse/internal/event"
	"github.com/rouse/rouse/internal/rules/inbox"
	"github.com/rouse/rouse/internal/rules/state"
	"github.com/rouse/rouse/internal/store/db"
	"github.com/rouse/rouse/internal/store/table"
	"github.com/rouse/rouse/internal/text/when"
)

// AgentStatus is how an agent stands.
type AgentStatus struct {
	ID       string
	TimeZone string // its own, if it has one
	Paused   bool
	ResumeAt time.Time  // when its pause ends by itself, if it does
	Hold     event.Hold // that keeps it from starting any turn, if one does

	Turns []state.Ongoing // that it is in, oldest first

	Queued  int // waiting messages, held ones included
	Held    int
	Failed  int       // messages that can be queued again
	RetryAt time.Time // when the first message that is held or awaits a retry is ready
	NextAt  time.Time // when its next schedule fires

	Holds []Held // what Held counts, by cause

	Approvals []int64 // its open requests

	Workers []state.Worker
	Today   inbox.Spend
}

// State returns "running", "paused", "held", "waiting" (for a slot or a retry) or "idle".
func (a AgentStatus) State() string {
	switch {
	case len(a.Turns) > 0:
		return "running"
	case a.Paused:
		return "paused"
	case a.Held > 0, a.Hold.Kind != "":
		return "held"
	case a.Queued > 0:
		return "waiting"
	default:
		return "idle"
	}
}

// Agents returns how each agent of the config stands, in the order of their ids.
func (r *Reader) Agents(ctx context.Context) ([]AgentStatus, error) {
	return r.AgentsAfter(ctx, "", math.MaxInt32)
}

// AgentsAfter returns a page of [Reader.Agents]: up to limit of those that come after an id.
func (r *Reader) AgentsAfter(ctx context.Context, id string, limit int) ([]AgentStatus, error) {
	return r.agents(ctx, `> $1`, id, limit)
}

// Agent returns how one agent stands. One that is not in the config has only its id.
func (r *Reader) Agent(ctx context.Context, id string) (AgentStatus, error) {
	found, err := r.agents(ctx, `= $1`, id, 1)
	if len(found) == 0 {
		return AgentStatus{ID: id}, err
	}
	return found[0], err
}

// agents reads the first of those whose ids meet a comparison with id.
func (r *Reader) agents(ctx context.Context, comparison, id string, limit int) (agents []AgentStatus, err error) {
	err = r.read(ctx, func(q *db.Query) {
		holds, turns := table.HoldsInForce(q, r.now()), table.Ongoing(q, `TRUE`)
		workers := map[string][]state.Worker{}
		for _, w := range table.Workers(q, `TRUE`) {
			workers[w.Agent] = append(workers[w.Agent], w)
		}
		approvals := map[string][]int64{}
		for _, r := range table.Requests(q, table.IsUndecided) {
			approvals[r.Agent] = append(approvals[r.Agent], r.ID)
		}
		causes := map[string][]Held{}
		for _, h := range held(q) {
			causes[h.Agent] = append(causes[h.Agent], h)
		}
		// A schedule with a calendar may be due for an occurrence that is only skipped.
		coming := map[string]time.Time{}
		for _, e := range table.Bodiless(q, `calendar <> '' AND NOT paused AND NOT dormant AND agent `+comparison, id) {
			coming[e.Agent] = state.Earlier(coming[e.Agent], e.Coming().UTC())
		}
		agents = db.Collect(q.Rows(`SELECT a.id, a.own_zone, a.paused, a.resume_at,
				(SELECT count(*) FROM messages WHERE agent = a.id AND`+table.IsWaiting+`),
				(SELECT count(*) FROM messages WHERE agent = a.id AND ended_at IS NULL AND state = 'deferred' AND hold <> ''),
				(SELECT count(*) FROM messages WHERE agent = a.id AND state = 'failed'),
				(SELECT min(until) FROM messages WHERE agent = a.id AND ended_at IS NULL AND state = 'deferred'),
				(SELECT min(next_at) FROM schedules WHERE agent = a.id AND NOT paused AND NOT dormant AND calendar = '')
			FROM agents a WHERE a.active AND a.id `+comparison+` ORDER BY a.id LIMIT $2`, id, limit),
			func(a *AgentStatus) []any {
				return []any{&a.ID, &a.TimeZone, &a.Paused, &a.ResumeAt, &a.Queued, &a.Held, &a.Failed, &a.RetryAt, &a.NextAt}
			})
		for i := range agents {
			a := &agents[i]
			a.Turns, a.Workers, a.Hold, a.Approvals = turns[a.ID], workers[a.ID], holds[a.ID], approvals[a.ID]
			a.NextAt, a.Holds = state.Earlier(a.NextAt, coming[a.ID]), causes[a.ID]
		}
		fillToday(q, agents, r.now())
	})
	return agents, err
}

// HasLeft reports whether the store knows an agent that no process has now.
func (r *Reader) HasLeft(ctx context.Context, agent string) (left bool, err error) {
	err = r.read(ctx, func(q *db.Query) { q.Row(`SELECT NOT active FROM agents WHERE id = $1`, agent)(&left) })
	return left, err
}

// StoredIDs returns the id of every agent that is stored, also of those that no process has.
func (r *Reader) StoredIDs(ctx context.Context) (ids []string, err error) {
	err = r.read(ctx, func(q *db.Query) { ids = db.Column[string](q.Rows(`SELECT id FROM agents ORDER BY id`)) })
	return ids, err
}

// fillToday gives each agent what it has used on its own local day.
func fillToday(q *db.Query, agents []AgentStatus, now time.Time) {
	local := make(map[string]time.Time, len(agents))
	for _, a := range agents {
		local[a.ID] = now.In(when.ZoneOr(a.TimeZone, now.Location()))
	}
	budgets := db.Map(agents, func(a AgentStatus) state.Budget { return state.Budget{Agent: a.ID} })
	spent := table.Spent(q, func(agent string) time.Time { return local[agent] }, budgets)
	for i := range agents {
		agents[i].Today = spent[budgets[i]]
	}
}

// BookedTrees returns the names of the working trees whose chains may lead to another turn of an agent's.
func (r *Reader) BookedTrees(ctx context.Context, agent string) (names []string, err error) {
	err = r.read(ctx, func(q *db.Query) {
		for _, origin := range table.Booked(q, agent) {
			if origin.Tree != "" {
				names = append(names, origin.Tree)
			}
		}
	})
	return names, err
}
