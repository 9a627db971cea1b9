package schedule

import (
	"time"

	"github.com/rouse/rouse/internal/rules/trigger"
	"github.com/rouse/rouse/internal/text/when"
	"github.com/rouse/rouse/wake"
)

// Floating is how a schedule that was added with no zone follows a change of the default one.
type Floating string

// The ways to follow. The zero Floating stays in its zone.
const (
	ByClock   Floating = "clock"   // it keeps its local times
	ByInstant Floating = "instant" // a one-shot, or the bounds of a cron, keep their instants
)

// InZone returns e's definition under a default zone.
func (e Record) InZone(zone *time.Location) wake.Schedule {
	s := e.Schedule
	if e.Floating == "" || s.TimeZone == zone.String() {
		return s
	}
	for _, t := range []*time.Time{&s.At, &s.StartAt, &s.EndAt} {
		if e.Floating == ByClock && !t.IsZero() {
			*t = when.SameClock(t.In(Zone(s)), zone).UTC()
		}
	}
	s.TimeZone = zone.String()
	return s
}

// SameShot reports whether e and next are one-shots for one occurrence:
// at the same instant, or at the same local time in another zone.
func (e Record) SameShot(next wake.Schedule) bool {
	if !e.FiresOnce() || next.Kind != e.Kind {
		return false
	}
	neverAhead := e.Spent && e.Last.IsZero() // it was missed when first stored, and in another zone its time may still come
	return next.At.Equal(e.At) ||
		!neverAhead && next.TimeZone != e.TimeZone && next.At.Equal(when.SameClock(e.At.In(Zone(e.Schedule)), Zone(next)))
}

// Redefined returns e with the definition next. It keeps its anchor and what it has
// counted, unless it loses its count or gets a new start after its last occurrence.
func (e Record) Redefined(next wake.Schedule, calendars Calendars, now time.Time) Record {
	edited := e
	edited.Schedule = next
	if next.TimeZone != e.TimeZone && !e.Anchor.IsZero() && !trigger.IsInterval(next.Expression) {
		edited.Anchor = when.SameClock(e.Anchor.In(Zone(e.Schedule)), Zone(next)).UTC() // a rule keeps its first day
	}
	edited = edited.Bound(calendars, now)
	if next.Count == 0 || !next.StartAt.Equal(e.StartAt) && next.StartAt.After(e.Last) && !sameBounds(e, edited) {
		edited.Posted = 0
	}
	edited.Next = e.retime(edited, now)
	return edited
}

// retime returns when e is due once it has become next. Under another jitter, zone, count, calendar
// or end, the occurrence that was pending is still pending, even if its new time
// has passed. So such an edit neither repeats an occurrence nor loses one.
func (e Record) retime(next Record, now time.Time) time.Time {
	moved := jitter(next.Schedule) - jitter(e.Schedule)
	next.Last = e.Last.Add(moved)
	switch same := sameBounds(e, next); {
	case e.SameShot(next.Schedule) && e.Next.IsZero(), next.countReached():
		return time.Time{}
	case next.Kind != wake.Cron, next.Expression != e.Expression, e.Next.IsZero(), !same && e.Next.After(now):
		return next.Start(now)
	case same && next.TimeZone == e.TimeZone:
		return e.Next.Add(moved)
	}
	before := e.Next.Add(-jitter(e.Schedule) - time.Nanosecond).In(Zone(e.Schedule))
	sameGrid := trigger.IsInterval(e.Expression) && next.StartAt.Equal(e.StartAt)
	if local := when.SameClock(before, Zone(next.Schedule)); !sameGrid && next.TimeZone != e.TimeZone && !e.firesAllDay(local.Sub(before).Abs()) {
		before = local
	}
	return next.After(before.Add(jitter(next.Schedule)))
}

// firesAllDay reports whether a cron fires so often, around the clock, that a move of its zone by
// shift should not make it wait or hurry.
func (e Record) firesAllDay(shift time.Duration) bool {
	e.EndAt, e.Count = time.Time{}, 0
	window := min(max(shift, time.Hour), when.Day/2)
	for t := e.Next; t.Sub(e.Next) < when.Day; t = t.Add(window) {
		if next := e.After(t); next.IsZero() || next.Sub(t) > window {
			return false
		}
	}
	return true
}
