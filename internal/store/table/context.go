package table

import (
	"slices"
	"time"

	"github.com/rouse/rouse/internal/rules/inbox"
	"github.com/rouse/rouse/internal/rules/state"
	"github.com/rouse/rouse/internal/store/db"
)

const contextColumns = `generation, used, guest, guest_turns, recaps`

var (
	contextWithData    = &db.Lookup{Select: `SELECT ` + contextColumns + `, inherited, data FROM contexts WHERE agent = %[1]s AND name = %[2]s`}
	contextWithoutData = &db.Lookup{Select: `SELECT ` + contextColumns + `, inherited, NULL FROM contexts WHERE agent = %[1]s AND name = %[2]s`}

	// NULL for the data keeps what is stored, unless the generation changes.
	saveContexts = upsert("contexts", `agent, name, `+contextColumns+`, saved_at, data`, `(agent, name) DO UPDATE SET saved_at = excluded.saved_at,
		generation = excluded.generation, used = excluded.used, guest = excluded.guest, guest_turns = excluded.guest_turns, recaps = excluded.recaps,
		inherited = CASE WHEN excluded.generation = contexts.generation THEN contexts.inherited ELSE '' END,
		data = CASE WHEN excluded.data IS NULL AND excluded.generation = contexts.generation THEN contexts.data ELSE excluded.data END`)
)

// FillContexts reads the contexts that have their Agent, Name and Run set. One that has no row stays as it is.
func FillContexts(q *db.Query, contexts ...*state.Context) { fill(q, contextWithData, contexts) }

// FillContextHeaders is like [FillContexts], and leaves out the runner's data.
func FillContextHeaders(q *db.Query, contexts ...*state.Context) {
	fill(q, contextWithoutData, contexts)
}

func fill(q *db.Query, l *db.Lookup, contexts []*state.Context) {
	for i, scan := range q.Lookup(l, db.Map(contexts, func(c *state.Context) []any { return []any{c.Agent, c.Key()} })) {
		c := contexts[i]
		scan(&c.Generation, &c.Used, &c.Guest, db.JSON(&c.GuestTurns), db.JSON(&c.Recaps), &c.Inherited, &c.Data)
	}
}

func writeContexts(t *db.Tx, now time.Time, contexts []state.Context) {
	t.Write(saveContexts, db.Map(contexts, func(c state.Context) []any {
		return []any{c.Agent, c.Key(), c.Generation, c.Used, c.Guest, db.JSON(c.GuestTurns), db.JSON(c.Recaps), now, c.Data}
	}))
}

// Booked returns the origins of all that may lead to a turn of an agent's.
func Booked(q *db.Query, agent string) []inbox.Origin {
	return db.Collect(q.Rows(`SELECT origin FROM schedules WHERE agent = $1 AND owner = 'agent' AND origin IS NOT NULL
		UNION ALL SELECT origin FROM messages WHERE agent = $1 AND ended_at IS NULL AND origin IS NOT NULL
		UNION ALL SELECT origin FROM messages WHERE agent = $1 AND state = 'failed' AND origin IS NOT NULL
		UNION ALL SELECT origin FROM workers WHERE agent = $1`, agent), func(origin *inbox.Origin) []any { return []any{db.JSON(origin)} })
}

// InUse reports whether the context of a fresh job's run has a turn, or anything that may lead to one.
func InUse(q *db.Query, c state.Context) bool {
	return slices.ContainsFunc(Booked(q, c.Agent), func(origin inbox.Origin) bool { return origin.Run == c.Run }) ||
		len(Runs(q, `agent = $1 AND context = $2`, c.Agent, c.Key())) > 0
}

// DeleteContext deletes a context, and fills c with what it held.
func DeleteContext(t *db.Tx, c *state.Context) {
	FillContexts(t.Query, c)
	t.Exec(`DELETE FROM contexts WHERE agent = $1 AND name = $2`, c.Agent, c.Key())
}
