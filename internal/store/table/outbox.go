package table

import (
	"crypto/rand"

	"github.com/rouse/rouse/internal/rules/state"
	"github.com/rouse/rouse/internal/store/db"
	"github.com/rouse/rouse/wake"
)

// IsOpen is the condition of the index of deliveries that have not got through.
const IsOpen = ` state <> 'delivered'`

const queuedColumns = `id, state, queued_at, agent, turn, schedule, kind, approval, channel, thread, topic, job, code, until, text`

var queueDeliveries = insert("outbox", queuedColumns)

const selectDeliveries = `SELECT attempts, begun, retry_at, ended_at, error, ` + queuedColumns + `,
	kind = 'answer' AND EXISTS (SELECT 1 FROM files WHERE files.turn = outbox.turn) FROM outbox WHERE `

func deliveryFields(d *state.Delivery) []any {
	return []any{
		&d.Attempts, &d.Begun, &d.RetryAt, &d.EndedAt, &d.Error,
		&d.ID, &d.State, &d.Time, &d.Agent, &d.Turn, &d.Schedule, &d.Kind, &d.Approval, &d.To, &d.Thread, &d.Topic, &d.Job, &d.Code, &d.Until, &d.Text, &d.HasFiles,
	}
}

// Deliveries returns the deliveries that meet a condition.
func Deliveries(q *db.Query, where string, args ...any) []state.Delivery {
	return db.Collect(q.Rows(selectDeliveries+where, args...), deliveryFields)
}

var nextDelivery = &db.Lookup{Select: selectDeliveries + `seq = coalesce(
	(SELECT min(seq) FROM outbox WHERE approval <> 0 AND state = 'pending' AND channel = %[1]s),
	(SELECT min(seq) FROM outbox WHERE` + IsOpen + ` AND state = 'pending' AND channel = %[1]s))`}

// NextDeliveries returns, for each address, its oldest pending request for approval, or else its oldest pending delivery, or nil.
func NextDeliveries(q *db.Query, addresses []wake.Address) []*state.Delivery {
	next := make([]*state.Delivery, len(addresses))
	for i, scan := range q.Lookup(nextDelivery, db.Map(addresses, func(to wake.Address) []any { return []any{to} })) {
		next[i] = new(state.Delivery)
		scan(deliveryFields(next[i])...)
	}
	return next
}

func writeDeliveries(t *db.Tx, deliveries []state.Delivery) {
	t.Write(queueDeliveries, db.Map(deliveries, func(d state.Delivery) []any {
		return []any{"msg_" + rand.Text(), d.State, d.Time, d.Agent, d.Turn, d.Schedule, d.Kind, d.Approval, d.To, d.Thread, d.Topic, d.Job, d.Code, d.Until, d.Text}
	}))
}
