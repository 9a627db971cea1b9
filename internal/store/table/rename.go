package table

import (
	"maps"
	"slices"
	"time"

	"github.com/rouse/rouse/internal/rules/inbox"
	"github.com/rouse/rouse/internal/rules/schedule"
	"github.com/rouse/rouse/internal/rules/state"
	"github.com/rouse/rouse/internal/store/db"
	"github.com/rouse/rouse/internal/text/when"
)

// ofSchedules set the id of the schedule in each table that records one.
var ofSchedules = []*db.Bulk{
	update("messages", "id, schedule"), update("turns", "id, schedule"), update("events", "id, schedule"), update("outbox", "seq, schedule"),
	update("approvals", "id, schedule"),
}

// mergeSpend copies rows of spend to another agent or schedule, given the SELECT that reads them under the new key.
func mergeSpend(t *db.Tx, rows string, args ...any) {
	t.Exec(`INSERT INTO spend (day, agent, schedule, turns, wakeups, tokens, usd) `+rows+` ON CONFLICT (day, agent, schedule) DO UPDATE SET
		turns = spend.turns + excluded.turns, wakeups = spend.wakeups + excluded.wakeups,
		tokens = spend.tokens + excluded.tokens, usd = spend.usd + excluded.usd`, args...)
}

// writeRenamings renames schedules in order, since one may take the name that another has freed, and then their chains and their history.
func writeRenamings(t *db.Tx, now time.Time, renamed []state.Renaming) {
	if len(renamed) == 0 {
		return
	}
	names, agents := map[string]string{}, []string{}
	recent := inbox.Day(now.Add(-2 * when.Day)) // only the present day's counts against a limit
	for _, r := range renamed {
		names[r.Agent+"/"+r.From], agents = r.To, append(agents, r.Agent)
		t.Exec(`UPDATE schedules SET name = $1, folded = $2 WHERE key = $3`, r.To, folded(r.To), r.Key)
		mergeSpend(t, `SELECT day, agent, CAST($4 AS TEXT), turns, wakeups, tokens, usd FROM spend WHERE day >= $1 AND agent = $2 AND schedule = $3`,
			recent, r.Agent, r.From, r.To)
		t.Exec(`DELETE FROM spend WHERE day >= $1 AND agent = $2 AND schedule = $3`, recent, r.Agent, r.From)
		t.Exec(`UPDATE schedules SET follows = $2 WHERE follows <> '' AND follows = $1`, r.Agent+"/"+r.From, r.Agent+"/"+r.To)
		moveConversation(t, now, r.Agent, inbox.JobConversation(r.From), inbox.JobConversation(r.To))
	}
	agents = slices.Compact(agents)
	renameChains(t, agents, names)
	for _, table := range ofSchedules {
		rows := t.Rows(`SELECT `+table.Columns[0]+`, agent, schedule FROM `+table.Table+` WHERE agent`+t.OneOf(`$1`, len(agents))+` AND schedule`+t.OneOf(`$2`, len(names)),
			agents, slices.Sorted(maps.Keys(names)))
		var renamed [][]any
		for scan := range rows {
			var row int64
			var agent, id string
			scan(&row, &agent, &id)
			renamed = append(renamed, []any{row, agent + "/" + names[id]})
		}
		t.Write(table, renamed)
	}
}

// folded returns the value of that column. Most names have none, and so cost its index nothing.
func folded(name string) string {
	if lower := schedule.Fold(name); lower != name {
		return lower
	}
	return ""
}

// RenameAgent gives an agent all that is stored under another id. The two have no schedule
// of the same name, and no turn or worker. Of a conversation that both have had, the older context stays.
func RenameAgent(t *db.Tx, now time.Time, from, to string) {
	t.Exec(`UPDATE schedules SET agent = $2, dormant = (left_at IS NOT NULL) WHERE agent = $1`, from, to)
	t.Exec(`UPDATE schedules SET follows = $2 || substr(follows, length($1) + 1) WHERE follows <> '' AND substr(follows, 1, length($1)) = $1`, from+"/", to+"/")
	for _, table := range ofSchedules {
		t.Exec(`UPDATE `+table.Table+` SET agent = $2,
			schedule = CASE WHEN schedule = '' THEN '' ELSE $3 || substr(schedule, length(agent) + 1) END WHERE agent = $1`, from, to, to)
	}
	mergeSpend(t, `SELECT day, CAST($2 AS TEXT), schedule, turns, wakeups, tokens, usd FROM spend WHERE agent = $1`, from, to)
	t.Exec(`DELETE FROM spend WHERE agent = $1`, from)
	t.Exec(`UPDATE files SET agent = $2 WHERE agent = $1`, from, to)
	t.Exec(`UPDATE receipts SET key = $3 || substr(key, length($1) + 1) WHERE substr(key, 1, length($1)) = $1
		AND NOT EXISTS (SELECT 1 FROM receipts r WHERE r.channel = receipts.channel AND r.key = $2 || substr(receipts.key, length($1) + 1))`,
		from+"/", to+"/", to+"/")
	t.Exec(`UPDATE agent_holds SET holder = $2 WHERE holder = $1 AND NOT EXISTS (SELECT 1 FROM agent_holds WHERE holder = $3)`, from, to, to)
	for _, name := range db.Column[string](t.Rows(`SELECT name FROM contexts WHERE agent = $1 ORDER BY name`, from)) {
		moveContext(t, now, state.Context{Agent: from, Name: name}, state.Context{Agent: to, Name: name})
	}
	t.Exec(`UPDATE agents SET ready = TRUE, paused = paused OR (SELECT paused FROM agents WHERE id = $1),
		resume_at = CASE WHEN paused THEN resume_at ELSE (SELECT resume_at FROM agents WHERE id = $1) END WHERE id = $2`, from, to)
	t.Exec(`DELETE FROM agents WHERE id = $1`, from)
}

// moveConversation moves a job's own conversation, if it has had one, with what is booked in it.
func moveConversation(t *db.Tx, now time.Time, agent, from, to string) {
	if !moveContext(t, now, state.Context{Agent: agent, Name: from}, state.Context{Agent: agent, Name: to}) {
		return
	}
	t.Exec(`UPDATE schedules SET conversation = $3 WHERE agent = $1 AND conversation = $2 AND owner = 'agent'`, agent, from, to)
	t.Exec(`UPDATE messages SET conversation = $3 WHERE agent = $1 AND conversation = $2 AND`+IsWaiting, agent, from, to)
	t.Exec(`UPDATE running SET context = $3 WHERE agent = $1 AND context = $2
		AND NOT EXISTS (SELECT 1 FROM running WHERE agent = $1 AND context = $3)`, agent, from, to)
	t.Exec(`UPDATE workers SET conversation = $3 WHERE agent = $1 AND conversation = $2`, agent, from, to)
}

// moveContext keeps the id by which a runner knows a context. It leaves an empty generation
// behind, so that a later owner of the old name does not get the same id. It reports whether there was anything to move.
func moveContext(t *db.Tx, now time.Time, from, to state.Context) bool {
	if FillContexts(t.Query, &from, &to); !from.Used && !from.Guest && from.Recaps == nil {
		return false
	}
	moved := from
	moved.Agent, moved.Name, moved.Generation = to.Agent, to.Name, to.Generation+1
	writeContexts(t, now, []state.Context{moved, {Agent: from.Agent, Name: from.Name, Generation: from.Generation + 1}})
	t.Exec(`UPDATE contexts SET inherited = $1 WHERE agent = $2 AND name = $3`, from.Conversation().ContextID, to.Agent, to.Name)
	return true
}

// ofChains set the origin in each table that has one, for the rows that meet a condition: those that may yet lead to a turn.
var ofChains = []struct {
	*db.Bulk
	where string
}{
	{update("schedules", "key, origin"), `owner = 'agent'`},
	{update("messages", "id, origin"), `(ended_at IS NULL OR state = 'failed')`},
	{update("workers", "id, origin"), `TRUE`},
}

// renameChains has chains follow their jobs. names has each job's new name, by its old id.
func renameChains(t *db.Tx, agents []string, names map[string]string) {
	for _, table := range ofChains {
		rows := t.Rows(`SELECT `+table.Columns[0]+`, agent, origin FROM `+table.Table+
			` WHERE agent`+t.OneOf(`$1`, len(agents))+` AND origin IS NOT NULL AND `+table.where, agents)
		var renamed [][]any
		for scan := range rows {
			var row int64
			var agent string
			var origin inbox.Origin
			scan(&row, &agent, db.JSON(&origin))
			if origin.Job = names[agent+"/"+origin.Job]; origin.Job != "" {
				renamed = append(renamed, []any{row, db.JSON(origin)})
			}
		}
		t.Write(table.Bulk, renamed)
	}
}
