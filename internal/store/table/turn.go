package table

import (
	"cmp"
	"slices"
	"time"

	"github.com/rouse/rouse/internal/rules/state"
	"github.com/rouse/rouse/internal/store/db"
)

var (
	beginTurns  = insert("turns", `id, agent, conversation, schedule, status, attempt, started_at, messages`)
	joinTurns   = update("turns", `id, messages`)
	endTurns    = update("turns", `id, status, ended_at, input_tokens, output_tokens, usd, channels, failure, error, log, calls, transcript, answer, prompt, tree`)
	cutOffTurns = update("turns", `id, status, ended_at, failure, error`)
	beginRuns   = insert("running", `agent, context, turn, lease`)
)

func writeTurns(t *db.Tx, now time.Time, c *state.Changes) {
	t.Write(beginTurns, db.Map(c.Begun, func(c state.Claim) []any {
		first := &c.Batch[0]
		return []any{c.ID, first.Agent, first.Conversation, first.Schedule, c.Status(), c.Batch.Attempt(), now, db.JSON(c.Batch.IDs())}
	}))
	t.Write(joinTurns, db.Map(c.Joined, func(j state.Joining) []any { return []any{j.Turn, db.JSON(j.Messages)} }))
	t.Write(endTurns, db.Map(c.Ended, func(e state.Ending) []any {
		return []any{
			e.Turn, e.Status, now, e.Usage.InputTokens, e.Usage.OutputTokens, e.Usage.USD,
			db.JSON(e.Channels), e.Failure, e.Reason, e.Log, db.JSON(e.Calls), db.JSON(e.Transcript), e.Answer, e.Prompt, db.JSON(e.Tree),
		}
	}))
	t.Write(cutOffTurns, db.Map(c.CutOff, func(e state.Ending) []any { return []any{e.Turn, e.Status, cmp.Or(e.At, now), e.Failure, e.Reason} }))
	execAmong(t, `DELETE FROM turns WHERE id`, c.Erased)
}

// Runs returns the running turns that meet a condition, oldest first, without their messages.
func Runs(q *db.Query, where string, args ...any) []state.Run {
	runs := db.Collect(q.Rows(`SELECT agent, context, turn, lease, stopped, asked, overruled FROM running WHERE `+where, args...),
		func(r *state.Run) []any {
			return []any{&r.Agent, &r.Context, &r.Turn, &r.Lease, &r.Stopped, &r.Asked, db.JSON(&r.Overruled)}
		})
	slices.SortFunc(runs, func(a, b state.Run) int { return cmp.Compare(a.Turn, b.Turn) })
	return runs
}

// Ongoing returns, by agent and oldest first, the running turns whose row r of running meets a condition.
func Ongoing(q *db.Query, where string, args ...any) map[string][]state.Ongoing {
	found := map[string][]state.Ongoing{}
	for scan := range q.Rows(`SELECT r.agent, r.turn, r.context, t.conversation, t.schedule, t.started_at, t.status = 'checking'
		FROM running r JOIN turns t ON t.id = r.turn WHERE `+where+` ORDER BY r.turn`, args...) {
		var agent string
		var o state.Ongoing
		if scan(&agent, &o.Turn, &o.Context, &o.Conversation, &o.Schedule, &o.StartedAt, &o.Checking) {
			found[agent] = append(found[agent], o)
		}
	}
	return found
}

// writeRuns also keeps each agent's count of running turns, by which a claim finds the agents that have room.
func writeRuns(t *db.Tx, c *state.Changes) {
	t.Write(beginRuns, db.Map(c.Begun, func(c state.Claim) []any { return []any{c.Agent.ID, c.ContextKey(), c.ID, c.Lease} }))
	execAmong(t, `UPDATE agents SET turns = turns + 1, last_turn = (SELECT max(turn) FROM running WHERE agent = agents.id) WHERE id`,
		db.Map(c.Begun, func(c state.Claim) string { return c.Agent.ID }))
	for _, run := range c.Overruled {
		t.Exec(`UPDATE running SET stopped = $1, overruled = $2 WHERE agent = $3 AND context = $4`, run.Stopped, db.JSON(run.Overruled), run.Agent, run.Context)
	}
	if len(c.Freed) == 0 {
		return
	}
	agents := db.Map(c.Freed, func(r state.Run) string { return r.Agent })
	t.Exec(`DELETE FROM running WHERE agent`+t.OneOf(`$1`, len(agents))+` AND turn`+t.OneOf(`$2`, len(agents)), agents, db.Map(c.Freed, func(r state.Run) int64 { return r.Turn }))
	execAmong(t, `UPDATE agents SET turns = (SELECT count(*) FROM running WHERE agent = agents.id),
		ready = EXISTS (SELECT 1 FROM messages WHERE agent = agents.id AND`+IsReady+`) WHERE id`, agents)
}
