package engine

import (
	"context"
	"errors"
	"sync"
	"time"

	"golang.org/x/sync/singleflight"

	"github.com/rouse/rouse/internal/engine/alarm"
	"github.com/rouse/rouse/internal/event"
	"github.com/rouse/rouse/internal/host/fault"
	"github.com/rouse/rouse/internal/text/when"
)

const (
	// maxProbe is how long the store may take to answer a probe. It outlasts SQLite's wait for a lock.
	maxProbe = 8 * time.Second
	// realertAfter is how long a cause must be absent before it is alerted again.
	realertAfter = 10 * time.Minute
	// alertedFreeze is the shortest freeze that is alerted. A shorter one may be mere load.
	alertedFreeze = 10 * time.Second
)

var (
	// probeWaits grow each time a fault returns soon after a probe found the host healthy.
	probeWaits   = when.Backoff{First: time.Second, Factor: 2, Max: 30 * time.Second}
	alertRetries = when.Backoff{First: time.Second, Factor: 2, Max: time.Minute}

	errNoAnswer = errors.New("it did not begin a transaction within " + when.Span(maxProbe))
)

// A Fault is a fault of the host, such as a full disk. No turn starts until it is over.
type Fault struct {
	*fault.Error
	Since time.Time
}

// health is what the engine knows of its host.
type health struct {
	probeHost func() error
	probes    singleflight.Group
	began     alarm.Signal       // a fault has begun
	thawed    chan time.Duration // a long freeze has ended

	mu       sync.Mutex
	standing *Fault
	frozenTo time.Time // the end of the last long freeze
}

// NoteError records the fault of the host that err wraps, if any. It does not block.
func (e *Engine) NoteError(err error) {
	found := fault.In(err)
	if found == nil {
		return
	}
	h := &e.health
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.standing != nil {
		h.standing = &Fault{found, h.standing.Since}
		return
	}
	h.standing = &Fault{found, e.Now()}
	h.began.Notify()
}

// Fault returns the known fault of the host, or nil.
func (e *Engine) Fault() *Fault {
	h := &e.health
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.standing
}

// Health is like [Engine.Fault], but probes the host and the store if no fault is known.
func (e *Engine) Health(ctx context.Context) (*Fault, error) {
	if standing := e.Fault(); standing != nil {
		return standing, nil
	}
	select {
	case probed := <-e.health.probes.DoChan("", func() (any, error) { return nil, e.probe() }):
		if standing := e.Fault(); standing != nil {
			return standing, nil
		}
		return nil, probed.Err
	case <-time.After(maxProbe): // reported but not recorded, since a large reload can block the writer this long
		return &Fault{&fault.Error{Cause: e.causeOfSilence(ctx), Err: errNoAnswer}, e.Now().Add(-maxProbe)}, nil
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}

// causeOfSilence returns why the store does not answer a probe.
func (e *Engine) causeOfSilence(ctx context.Context) event.HostCause {
	ctx, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	if e.store.LockedOut(ctx) {
		return event.Locked
	}
	return event.Unreachable
}

// probe tries the host and the store, and notes what it finds.
func (e *Engine) probe() error {
	err := e.health.probeHost()
	if e.NoteError(err); err != nil {
		return err
	}
	return e.store.Probe(e.base.ctx)
}

// blameHost returns the fault of the host that explains why a turn failed with err, or nil.
// An agent's program does not say that the disk was full, so the host is probed.
func (e *Engine) blameHost(err error, began time.Time) error {
	if fault.In(err) == nil {
		err = e.health.probeHost()
	}
	if e.NoteError(err); err != nil {
		return fault.Name(err)
	}
	e.uptime.Read()
	e.health.mu.Lock()
	defer e.health.mu.Unlock()
	if e.health.frozenTo.After(began) {
		return errors.New("rouse was frozen in the middle of the turn")
	}
	return nil
}

// onThaw takes note of a time in which the process did not run.
func (h *health) onThaw(frozen time.Duration) {
	if frozen < alertedFreeze {
		return
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	h.frozenTo = time.Now()
	select {
	case h.thawed <- frozen:
	default:
	}
}

// watchHealth alerts each fault of the host, and sets work going again once it is over.
func (e *Engine) watchHealth(ctx context.Context) {
	var lastCause event.HostCause
	var lastEnded, lastFrozen time.Time
	for relapse := 0; ; {
		select {
		case <-ctx.Done():
			return
		case frozen := <-e.health.thawed:
			if time.Since(lastFrozen) > realertAfter {
				lastFrozen = time.Now()
				e.alertDirectly(ctx, event.FrozenAlert{Lasted: frozen.Round(time.Second)})
			}
		case <-e.health.began:
			f := e.Fault()
			if relapse++; f.Cause != lastCause || time.Since(lastEnded) > realertAfter {
				relapse = 1
			}
			if lastCause = e.awaitRecovery(ctx, relapse); ctx.Err() != nil {
				return
			}
			lastEnded = time.Now()
			e.ready.Notify()
			_ = e.store.Record(ctx, event.Subject{}, event.HostRecovered{Cause: lastCause, Lasted: e.now().Sub(f.Since).Round(time.Second)}) // if this fails, the store reports a new fault
		}
	}
}

// awaitRecovery probes until the fault is over, and returns its last cause. It alerts each cause once. A relapse above 1 means
// that the first cause was alerted a short while ago.
func (e *Engine) awaitRecovery(ctx context.Context, relapse int) event.HostCause {
	h := &e.health
	alerted := map[event.HostCause]bool{e.Fault().Cause: relapse > 1}
	_ = h.probeHost() // frees the reserve, if descriptors have run out
	for wait := probeWaits.After(relapse); ; wait = probeWaits.First {
		f := e.Fault()
		if !alerted[f.Cause] {
			alerted[f.Cause] = true
			e.log.Error("no turn can start", "error", e.Scrub(f.Error.Error()))
			e.alertDirectly(ctx, event.HostAlert{Cause: f.Cause, Since: event.At(f.Since), Error: f.Err.Error(), Next: e.advise(f.Step())})
		}
		if !when.Sleep(ctx, wait) || e.probe() == nil && h.end(f) {
			return f.Cause
		}
	}
}

// end clears the fault f and reports true, unless a newer error has replaced f meanwhile.
func (h *health) end(f *Fault) bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.standing == f {
		h.standing = nil
	}
	return h.standing == nil
}
