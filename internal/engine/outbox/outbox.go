// Package outbox delivers what the settle has queued: at least once, and in
// order for each address. A channel only classifies a failure; the retries are here.
package outbox

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"time"

	"github.com/rouse/rouse/internal/engine/alarm"
	"github.com/rouse/rouse/internal/rules/state"
	"github.com/rouse/rouse/internal/store/history"
	"github.com/rouse/rouse/wake"
)

// unservedGrace is how long a delivery for a channel that is not configured
// here is left to another node, or to a reload, once its attempt is due.
const unservedGrace = time.Minute

// These end the draining of an address.
var (
	errDrained  = errors.New("nothing is pending")
	errUnserved = errors.New("the channel is not configured here")
)

// Store is what the outbox changes in the store.
type Store interface {
	Exclusively(ctx context.Context, name string, fn func(context.Context) error) error
	IfFree(ctx context.Context, name string, fn func(context.Context) error) error
	NextDelivery(ctx context.Context, to wake.Address) (d state.Delivery, found bool, err error)
	BeginAttempt(context.Context, state.Delivery) error
	AbandonAttempt(context.Context, state.Delivery) error
	EndAttempt(context.Context, state.Delivery, state.Attempt) error
	Move(ctx context.Context, from, to wake.Address) (followed bool, err error)
}

// History is what it reads there.
type History interface {
	PendingAddresses(context.Context) ([]wake.Address, error)
	Backlogs(context.Context) ([]history.Backlog, error)
	AnswerFiles(ctx context.Context, turn int64) ([]wake.File, error)
}

// Env is what the outbox works with.
type Env struct {
	Store   Store
	History History
	Now     func() time.Time
	// RetryUntilStored repeats a use of the store until it succeeds, is refused or ctx ends, and logs what fails.
	RetryUntilStored func(ctx context.Context, what string, try func() error) error
	// Channel returns what serves an address under the config of this moment.
	Channel func(wake.Address) (wake.Channel, error)
	// Shared returns [relay.Parcel.Shared].
	Shared func(context.Context, wake.Delivery) (bool, error)
}

// An Outbox runs one lane for each address that has something pending, so that
// a broken channel holds up no other.
type Outbox struct {
	Env
	changed alarm.Signal

	mu       sync.Mutex
	lanes    map[wake.Address]lane
	sending  map[wake.Address]chan struct{} // closed when the attempt in progress ends
	underWay map[*underWay]struct{}
}

type lane struct {
	changed alarm.Signal // its signal to look again
	emptied alarm.Signal // its signal to stop waiting, since what it waits to send may have been erased
	ended   chan struct{}
}

// New returns an outbox, which does nothing until [Outbox.Run] is called.
func New(env Env) *Outbox {
	return &Outbox{
		Env: env, changed: alarm.NewSignal(),
		lanes: map[wake.Address]lane{}, sending: map[wake.Address]chan struct{}{}, underWay: map[*underWay]struct{}{},
	}
}

// Wake tells the outbox that the store has something new for it. It does not block.
func (o *Outbox) Wake() { o.changed.Notify() }

// Run delivers until ctx ends. It then finishes the attempts in progress and sends what is due, unless abort ends first.
func (o *Outbox) Run(ctx, abort context.Context) {
	var lanes sync.WaitGroup
	defer lanes.Wait()
	for o.Wake(); ; {
		select {
		case <-ctx.Done():
			o.flush(abort, &lanes)
			return
		case <-o.changed:
		}
		var addresses []wake.Address
		_ = o.RetryUntilStored(ctx, "read the outbox", func() (err error) {
			addresses, err = o.History.PendingAddresses(ctx)
			return err
		})
		for to, l := range o.openLanes(addresses) {
			lanes.Go(func() {
				defer close(l.ended)
				o.runLane(ctx, abort, to, l)
			})
		}
	}
}

// openLanes returns a new lane for each address with something pending that lacks one, and tells the open lanes whether they still have work.
func (o *Outbox) openLanes(addresses []wake.Address) map[wake.Address]lane {
	o.mu.Lock()
	defer o.mu.Unlock()
	opened, pending := map[wake.Address]lane{}, make(map[wake.Address]bool, len(addresses))
	for _, to := range addresses {
		pending[to] = true
		if l, open := o.lanes[to]; open {
			l.changed.Notify()
		} else {
			l = lane{changed: alarm.NewSignal(), emptied: alarm.NewSignal(), ended: make(chan struct{})}
			o.lanes[to], opened[to] = l, l
		}
	}
	for to, l := range o.lanes {
		if !pending[to] {
			l.emptied.Notify()
		}
	}
	return opened
}

// runLane serves an address until it has nothing pending, or ctx ends.
func (o *Outbox) runLane(ctx, abort context.Context, to wake.Address, l lane) {
	for closed := false; !closed && ctx.Err() == nil; {
		_ = o.RetryUntilStored(ctx, "deliver on the channel "+to.Kind(), func() error { // an address is a person's, and stays out of the log
			switch err := o.drainAlone(ctx, abort, to, l); {
			case errors.Is(err, errDrained):
				closed = o.closeLane(to, l)
			case errors.Is(err, errUnserved):
				o.rest(ctx, unservedGrace/10, l)
			default:
				return err
			}
			return nil
		})
	}
}

// closeLane closes a lane, unless something has come since its last look.
func (o *Outbox) closeLane(to wake.Address, l lane) bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	if take(l.changed) {
		return false
	}
	delete(o.lanes, to)
	return true
}

// drainAlone drains an address under a lock that keeps other nodes off it. ctx ends the wait for the lock, but not an attempt.
func (o *Outbox) drainAlone(ctx, abort context.Context, to wake.Address, l lane) error {
	waiting, leave := context.WithCancel(abort)
	defer leave()
	acquired := context.AfterFunc(ctx, leave)
	defer acquired()
	return o.Store.Exclusively(waiting, lockName(to), func(held context.Context) error {
		acquired()
		return o.drain(ctx, held, to, l)
	})
}

// drain delivers what is pending for an address: requests for approval, then the oldest.
// No attempt starts after ctx has ended, and none goes on after held has.
func (o *Outbox) drain(ctx, held context.Context, to wake.Address, l lane) error {
	for ctx.Err() == nil {
		take(l.changed)
		d, found, err := o.Store.NextDelivery(held, to)
		if err != nil || !found {
			return cmp.Or(err, errDrained)
		}
		if _, err := o.Channel(to); err != nil && o.Now().Sub(cmp.Or(d.RetryAt, d.Time)) < unservedGrace {
			return errUnserved
		}
		if wait := o.untilDue(d); wait > 0 {
			o.rest(ctx, min(wait, retries.Max), l)
			continue
		}
		if err := o.deliver(held, d); err != nil || held.Err() != nil {
			return err
		}
	}
	return nil
}

func lockName(to wake.Address) string { return "outbox " + string(to) }

// untilDue returns how long a delivery must wait for its next attempt. A delivery with no attempts, as after the operator has it
// sent again, is due at once, even if the clock was set back.
func (o *Outbox) untilDue(d state.Delivery) time.Duration {
	if d.Attempts == 0 {
		return 0
	}
	return d.RetryAt.Sub(o.Now())
}

func (o *Outbox) rest(ctx context.Context, d time.Duration, l lane) {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	case <-l.changed:
	case <-l.emptied:
	}
}

// take receives a signal without blocking, and reports whether there was one.
func take(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}
