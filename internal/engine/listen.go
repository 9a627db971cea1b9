package engine

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/rouse/rouse/internal/event"
	"github.com/rouse/rouse/internal/rules/relay"
	"github.com/rouse/rouse/internal/text/advice"
	"github.com/rouse/rouse/internal/text/when"
	"github.com/rouse/rouse/wake"
)

const alertFailures = 5

var reconnects = when.Backoff{First: time.Second, Factor: 2, Max: time.Minute}

// listeners are the channels that fetch their messages.
type listeners struct {
	started bool // guarded by the engine's applying

	mu     sync.Mutex
	byKind map[string]*listener
}

type listener struct {
	*task
	kind    string
	channel relay.Listener
	problem string // why it is not listening; guarded by the mutex of listeners
}

// listen makes the running listeners those of setup. The caller holds applying.
func (e *Engine) listen(setup *Setup) {
	if !e.listeners.started {
		return
	}
	old, next := e.listeners.byKind, map[string]*listener{}
	for kind, l := range old {
		if same, ok := setup.Channels[kind].(relay.Listener); ok && same == l.channel {
			next[kind] = l
			continue
		}
		l.cancel(nil)
		<-l.done // two must not read one source at once
	}
	for kind, c := range setup.Channels {
		if c, ok := c.(relay.Listener); ok && next[kind] == nil {
			l := &listener{task: newTask(e.intake.ctx), kind: kind, channel: c}
			next[kind] = l
			e.intake.run(func(context.Context) { e.keepListening(l) })
		}
	}
	e.listeners.mu.Lock()
	defer e.listeners.mu.Unlock()
	e.listeners.byKind = next
}

// keepListening reconnects a channel until it is stopped, and alerts once if it stays down.
func (e *Engine) keepListening(l *listener) {
	defer l.end()
	name := "listen " + l.kind
	for failures := 1; ; failures++ {
		lasted := false
		err := e.store.Exclusively(l.ctx, name, func(ctx context.Context) (err error) {
			lasted, err = e.listenOnce(ctx, l, name)
			return err
		})
		if l.ctx.Err() != nil {
			return
		}
		if lasted {
			failures = 1
		}
		wait := reconnects.After(failures)
		if asked, ok := errors.AsType[*wake.DeliveryError](err); ok {
			wait = max(wait, asked.RetryAfter)
		}
		problem := e.Scrub(fmt.Sprint(err))
		e.listeners.report(l, problem)
		e.log.Warn("not listening", "channel", l.kind, "retry", wait, "error", problem)
		if failures >= alertFailures {
			alert := event.ReceivingAlert{Kind: l.kind, Error: problem, Next: e.advise(advice.TestChannels.Step())}
			_ = e.store.Alert(l.ctx, event.Subject{}, name, alert) // tried again at the next failure
		}
		if !when.Sleep(l.ctx, wait) {
			return
		}
	}
}

// listenOnce runs one connection, and reports whether it stayed up for reconnects.Max. Only that counts as a recovery. The alert
// is resolved at that moment, since the process may end before the connection does.
func (e *Engine) listenOnce(ctx context.Context, l *listener, alert string) (lasted bool, err error) {
	ctx, cancel := context.WithCancel(ctx)
	var watching sync.WaitGroup
	err = l.channel.Listen(ctx, e.Inbox(), sync.OnceFunc(func() {
		e.listeners.report(l, "")
		e.log.Info("listening", "channel", l.kind)
		watching.Go(func() {
			if lasted = when.Sleep(ctx, reconnects.Max); lasted {
				_ = e.store.Resolve(ctx, alert) // if this fails, one later alert is left out
			}
		})
	}))
	cancel()
	watching.Wait()
	return lasted, err
}

func (ls *listeners) report(l *listener, problem string) {
	ls.mu.Lock()
	defer ls.mu.Unlock()
	l.problem = problem
}

// problem returns why the channel of a kind is not receiving, or "".
func (ls *listeners) problem(kind string) string {
	ls.mu.Lock()
	defer ls.mu.Unlock()
	if l, ok := ls.byKind[kind]; ok {
		return l.problem
	}
	return ""
}
