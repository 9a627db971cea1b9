package history

import (
	"context"

	"github.com/rouse/rouse/internal/rules/state"
	"github.com/rouse/rouse/internal/store/db"
	"github.com/rouse/rouse/internal/store/table"
	"github.com/rouse/rouse/wake"
)

// A Backlog is what one channel has in the outbox that has not got through.
type Backlog struct {
	Channel     wake.Address
	Pending     int
	Undelivered int
}

// Backlogs returns the backlog of each channel that has one.
func (r *Reader) Backlogs(ctx context.Context) (backlogs []Backlog, err error) {
	err = r.read(ctx, func(q *db.Query) {
		backlogs = db.Collect(q.Rows(`SELECT channel, count(*) FILTER (WHERE state = 'pending'), count(*) FILTER (WHERE state = 'undelivered')
			FROM outbox WHERE`+table.IsOpen+` GROUP BY channel ORDER BY channel`),
			func(b *Backlog) []any { return []any{&b.Channel, &b.Pending, &b.Undelivered} })
	})
	return backlogs, err
}

// PendingAddresses returns the channels that have a pending delivery. It is cheaper than [Reader.Backlogs].
func (r *Reader) PendingAddresses(ctx context.Context) (found []wake.Address, err error) {
	err = r.read(ctx, func(q *db.Query) {
		found = db.Column[wake.Address](q.Rows(`SELECT DISTINCT channel FROM outbox WHERE` + table.IsOpen + ` AND state = 'pending'`))
	})
	return found, err
}

// Deliveries returns the first few of a channel's deliveries that are pending, or undelivered.
func (r *Reader) Deliveries(ctx context.Context, to wake.Address, in state.DeliveryState, limit int) (found []state.Delivery, err error) {
	err = r.read(ctx, func(q *db.Query) {
		found = table.Deliveries(q, table.IsOpen+` AND state = $1 AND channel = $2 ORDER BY seq LIMIT $3`, in, to, limit)
	})
	return found, err
}

// Outbox is like [Reader.Inbox] for the deliveries that have not got through. next is where to go on.
func (r *Reader) Outbox(ctx context.Context, agent string, after int64, limit int) (found []state.Delivery, next int64, err error) {
	err = r.read(ctx, func(q *db.Query) {
		page := db.Column[int64](q.Rows(`SELECT seq + 0 FROM outbox WHERE`+table.IsOpen+` AND `+ofAgent(agent)+` AND seq + 0 > $2 ORDER BY 1 LIMIT $3`, agent, after, limit))
		if len(page) > 0 {
			found, next = table.Deliveries(q, `seq`+q.OneOf(`$1`, len(page))+` ORDER BY seq`, page), page[len(page)-1]
		}
	})
	return found, next, err
}
