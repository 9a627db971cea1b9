package outbox

import "context"

// underWay is an attempt at one of an agent's deliveries, from before it is counted until after it is recorded.
type underWay struct {
	agent  string
	cancel context.CancelFunc
	ended  chan struct{}
}

// track returns the context of an attempt, which [Outbox.Recall] can end.
func (o *Outbox) track(ctx context.Context, agent string) (_ context.Context, end func()) {
	ctx, cancel := context.WithCancel(ctx)
	u := &underWay{agent, cancel, make(chan struct{})}
	o.mu.Lock()
	defer o.mu.Unlock()
	o.underWay[u] = struct{}{}
	return ctx, func() {
		o.mu.Lock()
		defer o.mu.Unlock()
		delete(o.underWay, u)
		cancel()
		close(u.ended)
	}
}

// Recall cuts off the attempts at an agent's deliveries, and waits until their channels have returned.
func (o *Outbox) Recall(ctx context.Context, agent string) error {
	var recalled []*underWay
	o.mu.Lock()
	for u := range o.underWay {
		if u.agent == agent {
			u.cancel()
			recalled = append(recalled, u)
		}
	}
	o.mu.Unlock()
	for _, u := range recalled {
		select {
		case <-u.ended:
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
	return nil
}
