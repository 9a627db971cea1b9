package table

import (
	"cmp"
	"maps"
	"slices"

	"github.com/rouse/rouse/internal/rules/inbox"
	"github.com/rouse/rouse/internal/rules/state"
	"github.com/rouse/rouse/internal/store/db"
)

// Conditions on messages. Each names ended_at, so that the inbox's indexes serve it.
const (
	IsWaiting = ` ended_at IS NULL AND state <> 'running'`
	IsReady   = ` ended_at IS NULL AND state = 'ready'`
	IsRunning = ` ended_at IS NULL AND state = 'running'`
)

const (
	// standingColumns are the id, and all that changes after a message is posted.
	standingColumns = `id, state, attempts, turn, until, hold_detail, max_folded, cut_in, cancelled, retried, ended_at`
	// placeColumns are what the claim works out again.
	placeColumns = `conversation, channel, thread, trust, origin`
	fixedColumns = `agent, options, posted_at, source, by_agent, steer, cause, kind, schedule, schedule_key, due_at, missed, label, ` + placeColumns
	textColumns  = `sender, enclosed, body`

	headerColumns  = standingColumns + `, ` + fixedColumns + `, octet_length(sender) + octet_length(enclosed) + octet_length(body)`
	messageColumns = headerColumns + `, ` + textColumns
	selectHeaders  = `SELECT ` + headerColumns + ` FROM messages WHERE `
)

func headerFields(m *inbox.Message) []any {
	return []any{
		&m.ID, &m.State, &m.Attempts, &m.Turn, &m.Until, db.JSON(&m.Hold), &m.MaxFolded, &m.CutIn, &m.Cancelled, &m.Retried, &m.EndedAt,
		&m.Agent, db.JSON(&m.Options), &m.PostedAt, &m.Source, &m.ByAgent, &m.Steer, &m.Cause,
		&m.Kind, &m.Schedule, &m.ScheduleKey, &m.DueAt, &m.Missed, &m.Label,
		&m.Conversation, &m.Channel, &m.Thread, &m.Trust, db.JSON(&m.Origin), &m.Size,
	}
}

func messageFields(m *inbox.Message) []any {
	return append(headerFields(m), &m.Sender, &m.Enclosed, &m.Body)
}

func oldestFirst(messages []inbox.Message) []inbox.Message {
	slices.SortFunc(messages, func(a, b inbox.Message) int { return cmp.Compare(a.ID, b.ID) })
	return messages
}

// Messages returns the messages that have these ids, oldest first.
func Messages(q *db.Query, ids ...int64) []inbox.Message {
	if len(ids) == 0 {
		return nil
	}
	return oldestFirst(db.Collect(q.Rows(`SELECT `+messageColumns+` FROM messages WHERE id`+q.OneOf(`$1`, len(ids)), ids), messageFields))
}

// Headers returns the messages that meet a condition, oldest first, without their text.
func Headers(q *db.Query, where string, args ...any) []inbox.Message {
	return oldestFirst(db.Collect(q.Rows(selectHeaders+where, args...), headerFields))
}

// OldestReady returns the oldest ready message of each agent that has one.
func OldestReady(q *db.Query, agents []string) []inbox.Message {
	// The outer LIMIT cuts nothing. It keeps the planner from running the search again for each use of its result.
	return db.Collect(q.Rows(`SELECT `+messageColumns+` FROM (SELECT (
			SELECT id FROM messages WHERE agent = a.id AND`+IsReady+` ORDER BY id LIMIT 1
		) AS oldest FROM agents a WHERE a.id`+q.OneOf(`$1`, len(agents))+` LIMIT $2) AS found JOIN messages ON id = oldest`, agents, len(agents)), messageFields)
}

// ReadyHeads returns the ids of an agent's ready messages, oldest first. Of those that are
// alike in all that decides their context, it leaves out all but the oldest.
func ReadyHeads(q *db.Query, agent string) []int64 {
	return db.Column[int64](q.Rows(`SELECT min(id) FROM messages WHERE agent = $1 AND`+IsReady+`
		GROUP BY conversation, origin, options, trust, by_agent, kind, CASE WHEN kind = 'once' THEN '' ELSE schedule END ORDER BY 1`, agent))
}

// The limit leaves room for the fullest turn.
var foldable = &db.Lookup{Select: selectHeaders + `agent = %[1]s AND ended_at IS NULL AND state IN ('ready', 'deferred')
	AND conversation = %[2]s AND kind IN ('', 'wake') ORDER BY id LIMIT 2000`}

// Foldable returns, by the id of each message, those that wait in its conversation and may share a turn. They have no text.
func Foldable(q *db.Query, firsts []*inbox.Message) map[int64][]inbox.Message {
	found := make(map[int64][]inbox.Message, len(firsts))
	for i, scan := range q.Lookup(foldable, db.Map(firsts, func(m *inbox.Message) []any { return []any{m.Agent, m.Conversation} })) {
		var m inbox.Message
		if scan(headerFields(&m)...) {
			found[firsts[i].ID] = append(found[firsts[i].ID], m)
		}
	}
	return found
}

var (
	postMessages   = insert("messages", `id, state, attempts, turn, until, hold_detail, hold, ended_at,`+fixedColumns+`,`+textColumns)
	placeMessages  = update("messages", `id, `+placeColumns)
	moveMessages   = update("messages", standingColumns+`, hold`)
	rewordMessages = update("messages", `id, options, conversation, channel, trust, by_agent, kind, schedule, schedule_key, label, thread, body`)
)

func writeMessages(t *db.Tx, c *state.Changes) {
	t.Write(postMessages, db.Map(c.Posted, func(m *inbox.Message) []any {
		return []any{
			m.ID, m.State, m.Attempts, m.Turn, m.Until, db.JSON(m.Hold), m.Hold.Kind, m.EndedAt,
			m.Agent, db.JSON(m.Options), m.PostedAt, m.Source, m.ByAgent, m.Steer, m.Cause,
			m.Kind, m.Schedule, m.ScheduleKey, m.DueAt, m.Missed, m.Label,
			m.Conversation, m.Channel, m.Thread, m.Trust, db.JSON(m.Origin), m.Sender, m.Enclosed, m.Body,
		}
	}))
	t.Write(moveMessages, db.Map(c.Moved, func(m *inbox.Message) []any {
		return []any{m.ID, m.State, m.Attempts, m.Turn, m.Until, db.JSON(m.Hold), m.MaxFolded, m.CutIn, m.Cancelled, m.Retried, m.EndedAt, m.Hold.Kind}
	}))
	t.Write(placeMessages, db.Map(c.Placed, func(m *inbox.Message) []any {
		return []any{m.ID, m.Conversation, m.Channel, m.Thread, m.Trust, db.JSON(m.Origin)}
	}))
	writeReworded(t, c.Reworded)
	MarkReady(t, c.Ready)
}

func writeReworded(t *db.Tx, reworded map[int64]*inbox.Message) {
	if len(reworded) == 0 {
		return
	}
	t.Write(rewordMessages, db.Map(slices.Sorted(maps.Keys(reworded)), func(id int64) []any {
		m := reworded[id]
		return []any{id, db.JSON(m.Options), m.Conversation, m.Channel, m.Trust, m.ByAgent, m.Kind, m.Schedule, m.ScheduleKey, m.Label, m.Thread, m.Body}
	}))
}

// MarkReady notes that agents have a ready message, so that a claim looks at them.
func MarkReady(t *db.Tx, agents []string) {
	execAmong(t, `UPDATE agents SET ready = TRUE WHERE NOT ready AND id`, agents)
}
