package plan

import (
	"slices"
	"time"

	"github.com/rouse/rouse/internal/rules/inbox"
	"github.com/rouse/rouse/internal/rules/schedule"
	"github.com/rouse/rouse/internal/rules/state"
	"github.com/rouse/rouse/internal/rules/trigger"
	"github.com/rouse/rouse/internal/text/when"
	"github.com/rouse/rouse/wake"
)

// maxSingles is how many occurrences of a schedule a day lists one by one.
const maxSingles = 4

// A localDay is one day on an agent's clock, by which its quiet hours and daily limits go.
type localDay struct {
	start time.Time
	Tally
}

// localDays cuts the time of a plan into days, once for each zone.
type localDays struct {
	from, to time.Time
	byZone   map[string][]localDay
}

// in returns the days of a zone, with nothing counted yet. The zone "" is the plan's.
func (l localDays) in(zone string) []localDay {
	if l.byZone[zone] == nil {
		for start := l.from.In(when.ZoneOr(zone, l.from.Location())); start.Before(l.to); start = when.Midnight(start) {
			l.byZone[zone] = append(l.byZone[zone], localDay{start: start})
		}
	}
	return l.byZone[zone]
}

// walk adds a schedule's occurrences to the plan's days, and returns a copy of its agent's days with their tallies.
func (p *Plan) walk(e schedule.Record, quiet when.Hours, days []localDay, listed bool) []localDay {
	if e.Next.IsZero() || !e.Next.Before(p.To) {
		return nil
	}
	after := p.From
	if e.Next.After(after) {
		after = e.Next.Add(-time.Nanosecond) // nothing fires before the stored time, even if the clock was set back
	}
	daily, own := slices.Clone(days), 0 // own is the agent's day
	day, nth := 0, 0                    // the plan's day, and the occurrences on it so far
	forecast := forecast{gate: inbox.Gate{Quiet: quiet, Schedule: wake.Schedule{MaxLateness: e.MaxLateness}}}
	for t := range e.Times(after) {
		if !t.Before(p.To) {
			break
		}
		for day+1 < len(p.Days) && !t.Before(p.Days[day+1].Start) {
			day, nth = day+1, 0
		}
		for own+1 < len(daily) && !t.Before(daily[own+1].start) {
			own++
		}
		entry := forecast.post(t.In(daily[own].start.Location()))
		entry.First, entry.Last = t, t
		daily[own].add(entry.Tally)
		p.Days[day].Fires++
		if nth++; listed {
			p.Days[day].list(e, entry, nth)
		}
	}
	return daily
}

// tooDense reports whether a schedule would by itself take more than maxSteps, at the pace of its first occurrences.
func tooDense(e schedule.Record, from, to time.Time) bool {
	const sample = 2000
	to = state.Earlier(to, e.EndAt)
	if to.Sub(from) <= maxSteps*time.Second || e.Count > 0 || !trigger.NeedsStart(e.Expression) {
		return false // nothing fires more often than each second, nor five fields more often than each minute
	}
	n := 0
	for t := range e.Times(from) {
		if n++; n == sample || !t.Before(to) {
			return n == sample && t.Sub(e.Next) < to.Sub(e.Next)/(maxSteps/sample)
		}
	}
	return false
}

// list adds a schedule's nth occurrence of the day. Once they are many, they become one entry.
func (d *Day) list(e schedule.Record, entry Listing, n int) {
	if n <= maxSingles {
		entry.Schedule = e.ID()
		d.Entries = append(d.Entries, entry)
		return
	}
	first := len(d.Entries) - 1
	if n == maxSingles+1 {
		first = len(d.Entries) - maxSingles
	}
	for _, later := range d.Entries[first+1:] {
		d.Entries[first].absorb(later)
	}
	d.Entries[first].absorb(entry)
	d.Entries = d.Entries[:first+1]
}

func (e *Listing) absorb(later Listing) {
	e.add(later.Tally)
	if e.Last = later.Last; later.Held > 0 {
		e.HeldUntil = later.HeldUntil
	}
}

// A forecast tells what the claim's gate does to one schedule's occurrences, given in order.
// The gate has no limits, since no plan can know what the turns will use.
type forecast struct {
	gate        inbox.Gate
	heldUntil   time.Time
	missedUntil time.Time // spares a search for the end of the quiet hours at each occurrence
}

func (f *forecast) post(local time.Time) Listing {
	// An occurrence that is due as a hold ends still finds the held one waiting.
	if !local.After(f.heldUntil) {
		return Listing{Tally: Tally{Fires: 1, Skipped: 1}}
	}
	if local.Before(f.missedUntil) {
		return Listing{Tally: Tally{Fires: 1, Missed: 1}}
	}
	if f.gate.Quiet == (when.Hours{}) {
		return Listing{Tally: Tally{Fires: 1}}
	}
	f.gate.Now = local
	switch verdict := f.gate.Judge(inbox.Batch{{Message: wake.Message{Source: wake.Wakeup, DueAt: local}}}); {
	case verdict == inbox.Verdict{}:
		return Listing{Tally: Tally{Fires: 1}}
	case verdict.Hold.Kind == "":
		f.missedUntil = local.Add(verdict.Late.Late - verdict.Late.Max)
		return Listing{Tally: Tally{Fires: 1, Missed: 1}}
	default:
		f.heldUntil = verdict.Hold.Until.Time()
		return Listing{Tally: Tally{Fires: 1, Held: 1}, HeldUntil: f.heldUntil}
	}
}
