package engine

import (
	"context"
	"crypto/rand"
	"errors"

	"github.com/rouse/rouse/internal/event"
	"github.com/rouse/rouse/internal/text/when"
	"github.com/rouse/rouse/wake"
)

// AlertsSentTo returns the channel to which alerts are sent, or "" if they are only recorded.
func (e *Engine) AlertsSentTo() wake.Address {
	if policy := e.store.Policy(); policy.Delivers(policy.Alerts) {
		return policy.Alerts
	}
	return ""
}

// SeeAlerts records that the operator has seen the alerts up to an event's id.
func (e *Engine) SeeAlerts(ctx context.Context, through int64) error {
	return e.store.SeeAlerts(ctx, through)
}

// Alert tells the operator of a trouble outside the engine, once for a key until [Engine.Resolve].
func (e *Engine) Alert(ctx context.Context, key string, alert event.Fact) error {
	return e.store.Alert(ctx, event.Subject{}, key, alert)
}

// Resolve records that a trouble given to [Engine.Alert] is over.
func (e *Engine) Resolve(ctx context.Context, key string) error { return e.store.Resolve(ctx, key) }

// alertDirectly sends an alert past the outbox, which needs the store, and records it when the store allows.
func (e *Engine) alertDirectly(ctx context.Context, alert event.Fact) {
	d := wake.Delivery{ID: "alert_" + rand.Text(), Kind: "alert", Topic: "rouse alert", Time: e.now()}
	d.Text = event.New(d.Time, event.Subject{}, alert, e.store.Policy().Secrets).Text
	e.intake.run(func(context.Context) {
		_ = e.retryUntilStored(ctx, "record an alert", func() error { return e.store.Record(ctx, event.Subject{}, alert) })
	})
	e.intake.run(func(context.Context) {
		for failures := 1; ; failures++ {
			policy := e.store.Policy()
			if d.To = policy.Alerts; !policy.Delivers(d.To) {
				return
			}
			_, err := e.outbox.Send(ctx, d)
			if err == nil || ctx.Err() != nil {
				return
			}
			e.log.Warn("an alert could not be sent", "channel", d.To, "error", e.Scrub(err.Error()))
			if said, ok := errors.AsType[*wake.DeliveryError](err); ok && said.Permanent || !when.Sleep(ctx, alertRetries.After(failures)) {
				return
			}
		}
	})
}
