package history

import (
	"cmp"
	"slices"
	"time"

	"github.com/rouse/rouse/internal/event"
	"github.com/rouse/rouse/internal/rules/state"
	"github.com/rouse/rouse/internal/store/db"
)

// Held is the messages of an agent that wait for one cause.
type Held struct {
	Agent string
	Hold  event.Hold // of the first that goes on
	Count int
	Since time.Time // when the oldest was posted
}

// held returns what is held of the agents in the config, by agent and then by when it goes on.
func held(q *db.Query) (all []Held) {
	rows := db.Collect(q.Rows(`SELECT m.agent, m.hold_detail, count(*), min(m.posted_at) FROM messages m JOIN agents a ON a.id = m.agent
		WHERE m.state = 'deferred' AND m.hold <> '' AND a.active GROUP BY m.agent, m.hold_detail ORDER BY m.hold_detail`),
		func(h *Held) []any { return []any{&h.Agent, db.JSON(&h.Hold), &h.Count, &h.Since} })
	slices.SortStableFunc(rows, func(a, b Held) int {
		return cmp.Or(cmp.Compare(a.Agent, b.Agent), cmp.Compare(a.Hold.Until.Micros, b.Hold.Until.Micros))
	})
	places := map[Held]int{}
	for _, h := range rows {
		cause := Held{Agent: h.Agent, Hold: h.Hold}
		cause.Hold.Until = event.Time{}
		if i, seen := places[cause]; seen {
			all[i].Count, all[i].Since = all[i].Count+h.Count, state.Earlier(all[i].Since, h.Since)
		} else {
			places[cause], all = len(all), append(all, h)
		}
	}
	return all
}
