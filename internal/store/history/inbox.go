package history

import (
	"context"

	"github.com/rouse/rouse/internal/rules/inbox"
	"github.com/rouse/rouse/internal/store/db"
	"github.com/rouse/rouse/internal/store/table"
)

// ofAgent returns the condition that a row is of the agent $1, or of any for "". Either way it goes by an index that begins with the agent.
func ofAgent(agent string) string {
	if agent == "" {
		return `agent >= $1`
	}
	return `agent = $1`
}

// Inbox returns up to limit of an agent's messages, or of all for "", that have not ended or are kept as failed. They are the oldest after an id.
func (r *Reader) Inbox(ctx context.Context, agent string, after int64, limit int) (found []inbox.Message, err error) {
	err = r.read(ctx, func(q *db.Query) {
		// The sum keeps the planner off the index by id, which has the whole history.
		some := `SELECT id + 0 AS id FROM messages WHERE ` + ofAgent(agent) + ` AND id + 0 > $2`
		found = table.Messages(q, db.Column[int64](q.Rows(some+` AND ended_at IS NULL UNION ALL `+some+` AND state = 'failed' ORDER BY 1 LIMIT $3`, agent, after, limit))...)
	})
	return found, err
}
