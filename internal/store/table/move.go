package table

import (
	"time"

	"github.com/rouse/rouse/internal/rules/state"
	"github.com/rouse/rouse/internal/store/db"
	"github.com/rouse/rouse/wake"
)

// A chat that has moved has a row among the cursors: the source is this and its old address, and the cursor its new one.
const movedPrefix = "moved "

// A Move is a chat that its service has given another address.
type Move struct{ From, To wake.Address }

// AddMove stores a move.
func AddMove(t *db.Tx, m Move) {
	t.Exec(`INSERT INTO cursors (source, cursor) VALUES ($1, $2) ON CONFLICT (source) DO UPDATE SET cursor = excluded.cursor`, movedPrefix+string(m.From), m.To)
}

// Moves returns all that are stored.
func Moves(q *db.Query) []Move {
	return db.Collect(q.Rows(`SELECT substr(source, length('`+movedPrefix+`') + 1), cursor FROM cursors WHERE source LIKE '`+movedPrefix+`%' ORDER BY source`),
		func(m *Move) []any { return []any{&m.From, &m.To} })
}

// FollowMove gives a chat's new address to all that is booked, waits or is kept for the old one, and
// reports whether there was anything. The config's schedules stay as the file has them.
func FollowMove(t *db.Tx, now time.Time, m Move) (followed bool) {
	from, to := string(m.From), string(m.To)
	for _, agent := range db.Column[string](t.Rows(`SELECT agent FROM contexts c WHERE name = $1 AND used
		AND NOT EXISTS (SELECT 1 FROM contexts WHERE agent = c.agent AND name = $2 AND used)
		AND NOT EXISTS (SELECT 1 FROM running WHERE agent = c.agent AND context = c.name) ORDER BY agent`, from, to)) {
		followed = moveContext(t, now, state.Context{Agent: agent, Name: from}, state.Context{Agent: agent, Name: to}) || followed
	}
	const set = ` SET channel = $2, conversation = CASE WHEN conversation = $1 THEN $2 ELSE conversation END WHERE channel = $1`
	for _, statement := range []string{
		`UPDATE schedules` + set + ` AND owner <> 'config'`,
		`UPDATE messages` + set + ` AND (` + IsWaiting + ` OR state = 'failed')`,
		`UPDATE workers` + set,
		`UPDATE outbox SET channel = $2, state = 'pending', attempts = 0, begun = 0, retry_at = NULL, ended_at = NULL, error = '' WHERE channel = $1 AND` + IsOpen,
	} {
		followed = t.Count(statement, from, to) > 0 || followed
	}
	return followed
}
