package table

import (
	"github.com/rouse/rouse/internal/rules/state"
	"github.com/rouse/rouse/internal/store/db"
)

const workerColumns = `id, agent, conversation, name, channel, thread, trust, origin, cause, started_at, lease, timeout, command`

var spawnWorkers = insert("workers", workerColumns)

// Workers returns the workers that meet a condition, oldest first.
func Workers(q *db.Query, where string, args ...any) []state.Worker {
	return db.Collect(q.Rows(`SELECT `+workerColumns+` FROM workers WHERE `+where+` ORDER BY id`, args...),
		func(w *state.Worker) []any {
			return []any{&w.ID, &w.Agent, &w.Conversation, &w.Name, &w.Route.Channel, &w.Route.Thread, &w.Trust, db.JSON(&w.Origin), &w.Cause, &w.StartedAt, &w.Lease, &w.Timeout, &w.Command}
		})
}

func writeWorkers(t *db.Tx, c *state.Changes) {
	execAmong(t, `DELETE FROM workers WHERE id`, db.Map(c.Killed, func(w state.Worker) int64 { return w.ID }))
	workers := c.Spawned
	for i, id := range t.Reserve("workers", "id", len(workers))() {
		workers[i].ID = id
	}
	t.Write(spawnWorkers, db.Map(workers, func(w state.Worker) []any {
		return []any{w.ID, w.Agent, w.Conversation, w.Name, w.Route.Channel, w.Route.Thread, w.Trust, db.JSON(w.Origin), w.Cause, w.StartedAt, w.Lease, w.Timeout, w.Command}
	}))
}
