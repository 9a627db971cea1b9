package schedule

import (
	"time"

	"github.com/rouse/rouse/internal/text/when"
	"github.com/rouse/rouse/wake"
)

// ClockSlack is how far the clock may be set back without an alert. Schedules then wait for the clock to catch up.
const ClockSlack = time.Hour

// maxZoneShift is more than a change of zone can make a cron wait.
const maxZoneShift = 2 * when.Day

// Stranded is a schedule whose next time was worked out while the clock was ahead.
type Stranded struct {
	Record
	Right time.Time // its next time by the present clock
}

// Stranded reports whether e waits too long because it was timed while the clock was ahead. booked is when the turn that booked e
// ended, or zero. An agent's one-shot keeps the delay that it had from then.
func (e Record) Stranded(booked, now time.Time) (Stranded, bool) {
	if e.Kind != wake.Cron {
		wait := e.Next.Sub(booked)
		// A longer wait than the clock's error would still look wrong once it was mended.
		return Stranded{e, now.Add(wait)}, !booked.IsZero() && wait >= 0 && booked.Sub(now) > max(wait, ClockSlack)
	}
	if e.Anchor.Sub(now) > ClockSlack { // it was first stored by the wrong clock
		e.Anchor = now
		return Stranded{e, e.After(now)}, true
	}
	from := now.Add(maxZoneShift)
	if e.Last.Sub(now) > ClockSlack {
		from = now
	}
	c := e.clock()
	passed := c.firing(from)
	return Stranded{e, e.After(now)}, !passed.IsZero() && passed.Before(e.Next)
}
