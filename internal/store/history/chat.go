package history

import (
	"context"
	"slices"

	"github.com/rouse/rouse/internal/rules/inbox"
	"github.com/rouse/rouse/internal/rules/schedule"
	"github.com/rouse/rouse/internal/rules/state"
	"github.com/rouse/rouse/internal/store/db"
	"github.com/rouse/rouse/internal/store/table"
	"github.com/rouse/rouse/wake"
)

// Post returns the delivery that made the post with an id, in the chat of an address. Ids are stored only when an attempt ends, so
// for an unknown id it returns the delivery that is being posted there, if any.
func (r *Reader) Post(ctx context.Context, at wake.Address, id string) (d state.Delivery, ok bool, err error) {
	err = r.read(ctx, func(q *db.Query) {
		// This is read first, so that an attempt which ends in between is found by its ids.
		posting := table.Deliveries(q, table.IsOpen+` AND state = 'pending' AND channel IN ($1, $2) AND begun > 0 ORDER BY seq LIMIT 1`, at, inbox.Chat(at))
		if found := append(table.Posted(q, inbox.Chat(at), id), posting...); len(found) > 0 {
			d, ok = found[0], true
		}
	})
	return d, ok, err
}

// Posters returns the agents that have answered lately in the chat of an address.
func (r *Reader) Posters(ctx context.Context, at wake.Address) (agents []string, err error) {
	err = r.read(ctx, func(q *db.Query) {
		agents = db.Column[string](q.Rows(`SELECT DISTINCT agent FROM (SELECT agent, kind FROM outbox WHERE`+table.InChat+`
			ORDER BY seq DESC LIMIT 200) AS latest WHERE kind = 'answer'`, inbox.Chat(at)))
	})
	return agents, err
}

// AtWork returns the agents that have a turn or a worker whose answer goes to an address or, if none has, anywhere in its chat. They are in order.
func (r *Reader) AtWork(ctx context.Context, at wake.Address) (agents []string, err error) {
	err = r.read(ctx, func(q *db.Query) {
		find := func(where string, address wake.Address) []string {
			return db.Column[string](q.Rows(`SELECT agent FROM messages WHERE agent IN (SELECT agent FROM running) AND`+table.IsRunning+` AND `+where+`
				UNION SELECT agent FROM workers WHERE `+where, address))
		}
		if agents = find(`channel = $1`, at); len(agents) == 0 {
			agents = find(inChatOrThread("$1"), inbox.Chat(at)+"/")
		}
	})
	slices.Sort(agents)
	return agents, err
}

// inChatOrThread is the condition that a row's channel is in a chat. The parameter is the chat's address and a "/".
func inChatOrThread(parameter string) string {
	return `substr(channel || '/', 1, length(` + parameter + `)) = ` + parameter
}

// Soonest returns up to limit of an agent's schedules, those that fire next first. If chat is set, it keeps to those that answer there or in its threads.
func (r *Reader) Soonest(ctx context.Context, agent string, chat wake.Address, limit int) (found []schedule.Record, err error) {
	where, args := `agent = $1 AND`+table.IsListed, []any{agent, limit}
	if chat != "" {
		where, args = where+` AND `+inChatOrThread("$3"), append(args, chat+"/")
	}
	err = r.read(ctx, func(q *db.Query) {
		found = withJobs(q, table.Schedules(q, where+` ORDER BY paused, next_at IS NULL, next_at, name LIMIT $2`, args...))
	})
	return found, err
}
