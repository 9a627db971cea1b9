package table

import (
	"time"

	"github.com/rouse/rouse/internal/event"
	"github.com/rouse/rouse/internal/rules/state"
	"github.com/rouse/rouse/internal/store/db"
	"github.com/rouse/rouse/wake"
)

var saveHolds = upsert("agent_holds", `holder, refusals, until, detail`,
	`(holder) DO UPDATE SET refusals = excluded.refusals, until = excluded.until, detail = excluded.detail`)

// Holds returns the holds on some agents and on their accounts, also those whose time is up.
func Holds(q *db.Query, agents ...wake.Agent) []state.AgentHold {
	var holders []string
	for _, agent := range agents {
		holders = append(holders, state.Holders(agent)...)
	}
	if holders == nil {
		return nil
	}
	return db.Collect(q.Rows(`SELECT holder, refusals, detail, until FROM agent_holds WHERE holder`+q.OneOf(`$1`, len(holders)), holders),
		func(h *state.AgentHold) []any {
			return []any{&h.Holder, &h.Refusals, db.JSON(&h.Hold), &h.Until.Micros} // the column rules, since a resync changes it
		})
}

func writeHolds(t *db.Tx, c *state.Changes) {
	t.Write(saveHolds, db.Map(c.Held, func(h state.AgentHold) []any { return []any{h.Holder, h.Refusals, h.Until.Time(), db.JSON(h.Hold)} }))
	execAmong(t, `DELETE FROM agent_holds WHERE holder`, c.Lifted)
}

// HoldsInForce returns, by agent, the hold that keeps each from starting turns the longest.
func HoldsInForce(q *db.Query, now time.Time) map[string]event.Hold {
	holds := map[string]event.Hold{}
	for scan := range q.Rows(`SELECT a.id, h.detail, h.until FROM agent_holds h JOIN agents a ON a.id = h.holder WHERE h.until > $1
		UNION ALL SELECT a.id, h.detail, h.until FROM agent_holds h JOIN agents a ON h.holder = '`+state.AccountPrefix+`' || a.account
		WHERE h.until > $1 ORDER BY 3`, now) {
		var agent string
		var h event.Hold
		if scan(&agent, db.JSON(&h), &h.Until.Micros) {
			holds[agent] = h
		}
	}
	return holds
}
