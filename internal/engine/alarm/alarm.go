// Package alarm wakes the engine at an instant of the wall clock, also across a suspend or a clock step.
package alarm

import (
	"context"
	"sync"
	"time"
)

// recheck is the longest sleep. Sleeps count elapsed time, so only a fresh look
// at the wall clock shows that it was stepped or that the machine was suspended.
const recheck = time.Second

// An Alarm holds one instant: the earliest that it has been set to since it last rang.
type Alarm struct {
	// SetBack, if it is set before [Alarm.Run], is called when the wall clock has been set back. It must not block.
	SetBack func()

	wall    func() time.Time
	ring    func()
	uptime  *Uptime
	changed Signal

	mu sync.Mutex
	at time.Time // zero while it is not set
}

// New returns an alarm that reads the wall clock from wall. It calls ring, which
// must not block, once [Alarm.Run] has been called. It keeps uptime running.
func New(wall func() time.Time, ring func(), uptime *Uptime) *Alarm {
	return &Alarm{wall: wall, ring: ring, uptime: uptime, changed: NewSignal()}
}

// Set makes the alarm ring at the given instant, unless that is zero or the
// alarm is set for an earlier one.
func (a *Alarm) Set(at time.Time) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if at.IsZero() || !a.at.IsZero() && !at.Before(a.at) {
		return
	}
	a.at = at.Round(0) // without a monotonic reading, comparisons go by the wall clock
	a.changed.Notify()
}

// Run rings the alarm each time it comes due, until ctx ends.
func (a *Alarm) Run(ctx context.Context) {
	sleep := time.NewTimer(0)
	defer sleep.Stop()
	seen := a.wall().Round(0)
	for {
		select {
		case <-ctx.Done():
			return
		case <-a.changed:
		case <-sleep.C:
		}
		a.uptime.Read()
		now := a.wall().Round(0)
		if now.Before(seen) && a.SetBack != nil {
			a.SetBack()
		}
		seen = now
		sleep.Reset(a.ringIfDue(now))
	}
}

// ringIfDue returns how long to sleep.
func (a *Alarm) ringIfDue(now time.Time) time.Duration {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.at.IsZero() {
		return recheck
	}
	if left := a.at.Sub(now); left > 0 {
		return min(left, recheck)
	}
	a.at = time.Time{}
	a.ring()
	return recheck
}
