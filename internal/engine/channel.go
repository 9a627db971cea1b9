package engine

import (
	"cmp"
	"context"
	"crypto/rand"
	"slices"

	"github.com/rouse/rouse/internal/rules/state"
	"github.com/rouse/rouse/internal/store/history"
	"github.com/rouse/rouse/internal/text/refusal"
	"github.com/rouse/rouse/wake"
)

// ChannelStatus is how one address stands.
type ChannelStatus struct {
	history.Backlog
	Problem  string // why it is not receiving or not delivering; "" if it is healthy
	Refusals Refusals
}

// Channels returns the status of each address that the setup lists or that has a backlog.
func (e *Engine) Channels(ctx context.Context) ([]ChannelStatus, error) {
	backlogs, err := e.history.Backlogs(ctx)
	if err != nil {
		return nil, err
	}
	for _, to := range e.setup.Load().Addresses {
		if !slices.ContainsFunc(backlogs, func(b history.Backlog) bool { return b.Channel == to }) {
			backlogs = append(backlogs, history.Backlog{Channel: to})
		}
	}
	slices.SortFunc(backlogs, func(a, b history.Backlog) int { return cmp.Compare(a.Channel, b.Channel) })

	all := make([]ChannelStatus, len(backlogs))
	for i, b := range backlogs {
		all[i] = ChannelStatus{Backlog: b, Problem: e.listeners.problem(b.Channel.Kind()), Refusals: e.refusals.of(b.Channel)}
		for _, in := range []state.DeliveryState{state.Pending, state.Undelivered} {
			head, err := e.history.Deliveries(ctx, b.Channel, in, 1)
			if err != nil {
				return nil, err
			}
			for _, d := range head {
				all[i].Problem = cmp.Or(all[i].Problem, d.Error)
			}
		}
	}
	return all, nil
}

// Deliveries returns the first few of a channel's deliveries in a state. One that has left the setup may still have some.
func (e *Engine) Deliveries(ctx context.Context, typed wake.Address, in state.DeliveryState, limit int) ([]state.Delivery, error) {
	to, _, unknown := e.setup.Load().route(typed)
	if unknown != nil {
		backlogs, err := e.history.Backlogs(ctx)
		if !slices.ContainsFunc(backlogs, func(b history.Backlog) bool { return b.Channel == to }) {
			return nil, cmp.Or(err, unknown)
		}
	}
	return e.history.Deliveries(ctx, to, in, limit)
}

// Redeliver has what a channel has not taken tried again now, and returns how
// many that is. which is a channel's address, or the id of one delivery.
func (e *Engine) Redeliver(ctx context.Context, which string) (int64, error) {
	return e.store.Redeliver(ctx, which)
}

// Discard gives up for good what a channel has not taken, and returns how many that is. which is as for [Engine.Redeliver].
func (e *Engine) Discard(ctx context.Context, which string) (int, error) {
	return e.store.Discard(ctx, which)
}

// TestChannel sends one line to an address, at once and without retries.
func (e *Engine) TestChannel(ctx context.Context, typed wake.Address) error {
	setup := e.setup.Load()
	to, _, err := setup.route(typed)
	if err != nil {
		return err
	}
	if !setup.delivers(to) {
		return refusal.Conflict.Errorf("nothing is sent to %s: its answers are read in the history and the console", to)
	}
	_, err = e.outbox.Send(ctx, wake.Delivery{
		ID: "test_" + rand.Text(), Kind: "notice", Code: "test", To: to, Time: e.now(),
		Topic: "rouse test", Text: "This is a test from rouse. Answers on this channel will arrive here.",
	})
	if err != nil {
		return refusal.Conflict.Errorf("%s did not take the line: %w", to, err)
	}
	return nil
}
