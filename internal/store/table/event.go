package table

import (
	"database/sql"
	"strconv"

	"github.com/rouse/rouse/internal/event"
	"github.com/rouse/rouse/internal/store/db"
)

const eventColumns = `time, type, agent, schedule, turn, message, channel, text, kind, detail`

// SelectEvents begins a statement for [ScanEvent], up to its condition.
const SelectEvents = `SELECT id, ` + eventColumns + ` FROM events WHERE `

var addEvents = insert("events", eventColumns)

// ScanEvent reads a row of [SelectEvents], and puts its fact in words unless it was stored with a text.
func ScanEvent(scan db.Scan) (e event.Event, ok bool) {
	var kind string
	var detail sql.NullString
	if !scan(&e.ID, &e.Time, &e.Type, &e.Agent, &e.Schedule, &e.Turn, &e.Message, &e.Channel, &e.Text, &kind, &detail) {
		return e, false
	}
	if kind == "" {
		return e, true
	}
	var err error
	if e.Fact, err = event.Decode(kind, detail.String); err != nil {
		e.Text = err.Error() // one damaged event must not hide those after it
	} else if e.Text == "" {
		e.Text = event.Words(e.Fact)
	}
	return e, true
}

// Events returns the events that meet a condition.
func Events(q *db.Query, where string, args ...any) (found []event.Event) {
	for scan := range q.Rows(SelectEvents+where, args...) {
		if e, ok := ScanEvent(scan); ok {
			found = append(found, e)
		}
	}
	return found
}

// WriteEvents stores events, which get their ids in this order.
func WriteEvents(t *db.Tx, events []event.Event) {
	t.Write(addEvents, db.Map(events, func(e event.Event) []any {
		return []any{e.Time, e.Type, e.Agent, e.Schedule, e.Turn, e.Message, e.Channel, "", event.Kind(e.Fact), db.JSON(e.Fact)}
	}))
}

// alertsSource is the cursor that tells how far the operator has read the alerts.
const alertsSource = "rouse alerts"

var seeAlerts = upsert("cursors", `source, cursor`, `(source) DO UPDATE SET cursor = excluded.cursor`)

// AlertsSeen returns the id of the event up to which the operator has seen the alerts.
func AlertsSeen(q *db.Query) (id int64) {
	q.Row(`SELECT CAST(cursor AS BIGINT) FROM cursors WHERE source = $1`, alertsSource)(&id)
	return id
}

// SeeAlerts stores what [AlertsSeen] returns.
func SeeAlerts(t *db.Tx, id int64) {
	t.Write(seeAlerts, [][]any{{alertsSource, strconv.FormatInt(id, 10)}})
}
