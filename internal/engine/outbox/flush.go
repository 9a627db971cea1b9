package outbox

import (
	"context"
	"sync"

	"github.com/rouse/rouse/internal/store/history"
)

// flush sends what is due while the engine stops, such as the answers of the last turns. It waits for no retry, and skips an
// address that another node is serving. What it does not send stays stored.
func (o *Outbox) flush(ctx context.Context, lanes *sync.WaitGroup) {
	if ctx.Err() != nil {
		return
	}
	backlogs, _ := o.History.Backlogs(ctx)
	for _, b := range backlogs {
		if _, unserved := o.Channel(b.Channel); b.Pending == 0 || unserved != nil {
			continue
		}
		o.mu.Lock()
		l, open := o.lanes[b.Channel]
		o.mu.Unlock()
		lanes.Go(func() {
			if open {
				<-l.ended
			}
			_ = o.Store.IfFree(ctx, lockName(b.Channel), func(held context.Context) error { return o.sendDue(held, b) })
		})
	}
}

// sendDue makes no more attempts than the backlog had deliveries, since other nodes may go on adding to it.
func (o *Outbox) sendDue(held context.Context, b history.Backlog) error {
	for range b.Pending {
		d, found, err := o.Store.NextDelivery(held, b.Channel)
		if err != nil || !found || o.untilDue(d) > 0 {
			return err
		}
		if err := o.deliver(held, d); err != nil || held.Err() != nil {
			return err
		}
	}
	return nil
}
