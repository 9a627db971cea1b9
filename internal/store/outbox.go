package store

import (
	"context"

	"github.com/rouse/rouse/internal/event"
	"github.com/rouse/rouse/internal/rules/state"
	"github.com/rouse/rouse/internal/store/db"
	"github.com/rouse/rouse/internal/store/table"
	"github.com/rouse/rouse/internal/text/advice"
	"github.com/rouse/rouse/internal/text/refusal"
	"github.com/rouse/rouse/wake"
)

// The outbox's calls are carried out a batch at a time, since a burst has a lane for each address.
type (
	// looking is a call of [Store.NextDelivery].
	looking struct {
		to   wake.Address
		next *state.Delivery
	}
	// beginning is a call of [Store.BeginAttempt].
	beginning struct {
		state.Delivery
		refused error
	}
	// ending is a call of [Store.EndAttempt].
	ending struct {
		state.Delivery
		attempt state.Attempt
	}
)

// NextDelivery returns what a channel is to be sent next, if anything: a request for approval, or else the oldest.
func (s *Store) NextDelivery(ctx context.Context, to wake.Address) (d state.Delivery, found bool, err error) {
	request := &looking{to: to}
	if err := s.submit(ctx, &job{work: request}); err != nil || request.next == nil {
		return d, false, err
	}
	return *request.next, true, nil
}

func (t *tx) lookAll(requests []*looking) {
	if len(requests) == 0 {
		return
	}
	for i, next := range table.NextDeliveries(t.Query, db.Map(requests, func(r *looking) wake.Address { return r.to })) {
		requests[i].next = next
	}
}

// BeginAttempt counts an attempt at a delivery before it is made, so that one which kills the process is counted too.
func (s *Store) BeginAttempt(ctx context.Context, d state.Delivery) error {
	request := &beginning{Delivery: d}
	if err := s.submit(ctx, &job{work: request}); err != nil {
		return err
	}
	return request.refused
}

func (t *tx) beginAll(requests []*beginning) {
	for _, r := range requests {
		if t.isErased(r.Delivery) {
			r.refused = state.ErrErased
		}
	}
	if ids := db.Map(requests, func(r *beginning) string { return r.ID }); len(ids) > 0 {
		t.Exec(`UPDATE outbox SET begun = begun + 1 WHERE id`+t.OneOf(`$1`, len(ids)), ids)
	}
}

// AbandonAttempt takes back the count of an attempt that this process has cut short, and lived through.
func (s *Store) AbandonAttempt(ctx context.Context, d state.Delivery) error {
	return s.write(ctx, func(t *tx) error {
		t.Exec(`UPDATE outbox SET begun = begun - 1 WHERE id = $1 AND begun > 0`, d.ID)
		return nil
	})
}

// EndAttempt records how an attempt at a delivery went.
func (s *Store) EndAttempt(ctx context.Context, d state.Delivery, a state.Attempt) error {
	return s.submit(ctx, &job{work: &ending{d, a}})
}

func (t *tx) endAll(requests []*ending) {
	if len(requests) == 0 {
		return
	}
	const attempted = `UPDATE outbox SET attempts = attempts + 1, begun = 0, state = $2, ended_at = $3, error = $4`
	s, over := t.newSet(), t.endedElsewhere(db.Map(requests, func(r *ending) string { return r.ID }))
	var delivered []string
	for _, r := range requests {
		if over[r.ID] || t.isErased(r.Delivery) {
			continue
		}
		if after := s.Attempted(r.Delivery, r.attempt); after.State == state.Delivered {
			delivered = append(delivered, r.ID)
		} else {
			t.Exec(attempted+`, retry_at = $5 WHERE id = $1`, r.ID, after.State, after.EndedAt, after.Error, after.RetryAt)
		}
		table.AddPosts(t.Tx, r.Delivery, r.attempt.Posts)
	}
	if delivered != nil {
		t.Exec(attempted+` WHERE id`+t.OneOf(`$1`, len(delivered)), delivered, state.Delivered, t.now, "")
	}
	t.apply(s)
}

// endedElsewhere reports which deliveries another node has sent or deleted. That happens if this node was frozen during an attempt.
func (t *tx) endedElsewhere(ids []string) map[string]bool {
	if !t.Shared() {
		return nil
	}
	ended := make(map[string]bool, len(ids))
	for _, id := range ids {
		ended[id] = true
	}
	for scan := range t.Rows(`SELECT id, state FROM outbox WHERE id`+t.OneOf(`$1`, len(ids))+` FOR UPDATE`, ids) {
		var id string
		var now state.DeliveryState
		scan(&id, &now)
		ended[id] = now == state.Delivered
	}
	return ended
}

// isErased reports whether a delivery has gone with its agent since it was read. It looks only if the agent has left the roster.
func (t *tx) isErased(d state.Delivery) bool {
	_, here := t.agent(d.Agent)
	return !here && d.Agent != "" && !t.Row(`SELECT 1 FROM outbox WHERE id = $1`, d.ID)(new(int)) && t.Err() == nil
}

// Redeliver has all that a channel has not taken tried again now, in order and
// under the same ids, and returns how many that is. which is a channel's address, or the id of one delivery.
func (s *Store) Redeliver(ctx context.Context, which string) (n int64, err error) {
	err = s.write(ctx, func(t *tx) error {
		n = t.Count(`UPDATE outbox SET state = 'pending', attempts = 0, retry_at = $2, ended_at = NULL
			WHERE`+table.IsOpen+` AND (channel = $1 OR id = $1)`, which, t.now)
		if n > 0 {
			t.record(event.Subject{}, event.Resent{Count: n, Which: which})
			t.changes.Outgoing = true
		}
		return nil
	})
	if err == nil && n == 0 {
		err = nothingOpen(which)
	}
	return n, err
}

// Discard deletes all that a channel has not taken, and returns how many that is. which is as for [Store.Redeliver].
func (s *Store) Discard(ctx context.Context, which string) (n int, err error) {
	err = s.write(ctx, func(t *tx) error {
		open := table.Deliveries(t.Query, table.IsOpen+` AND (channel = $1 OR id = $1) ORDER BY seq`, which)
		if n = len(open); n == 0 {
			return nothingOpen(which)
		}
		s := t.newSet()
		for _, d := range open {
			t.Exec(`DELETE FROM outbox WHERE id = $1 AND`+table.IsOpen, d.ID)
			s.Record(d.About(), event.Discarded{Kind: d.Kind, ID: d.ID})
		}
		s.ResolveChannel(open[0].To)
		t.apply(s)
		t.changes.Outgoing = true // a lane may be waiting to try one again
		return nil
	})
	return n, err
}

func nothingOpen(which string) error {
	return advice.Attach(refusal.NotFound.Errorf("nothing waits or is undelivered under %.80q", which), advice.ListChannels.Step())
}
