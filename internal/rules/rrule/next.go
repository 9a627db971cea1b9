package rrule

import (
	"cmp"
	"time"

	"github.com/rouse/rouse/internal/rules/wall"
)

// countedFor bounds the work of COUNT: a rule that has it ends this long after its start at the latest.
const countedFor = 2 * wall.Horizon

// A Series is a rule with its start. Its search goes straight to the
// period that is asked for, so it costs the same however old the start is.
// It is not safe for concurrent use.
type Series struct {
	Rule       // with the parts that the start supplies
	start, end int64
	fixed      bool
}

// From returns the occurrences of r from a start, which is one of them only if it matches.
// The start is a wall time in zone.
func (r Rule) From(start int64, zone *time.Location) *Series {
	s := &Series{Rule: r, start: start, end: r.until}
	if r.untilUTC {
		s.end = wall.Of(time.Unix(r.until, 0).In(zone))
	}
	s.fixed = r.freq >= daily || s.step()%wall.Day == 0 || r.hours != 0 && (r.freq == hourly || r.minutes != 0)
	s.supply(wall.Time(start))
	return s
}

// last returns the time after which the series has no occurrence. It works out a COUNT when it is first asked.
func (s *Series) last() int64 {
	if s.count > 0 && s.end == wall.Never {
		counting, at := search{Series: s}, s.start-1
		for n := 0; n < s.count && at != wall.Never; n++ {
			at = counting.next(at+1, s.start+countedFor)
		}
		s.end = min(at, s.start+countedFor)
	}
	return s.end
}

// supply fills in what the rule leaves open: from the start for a unit below its frequency, and else with every value.
func (r *Rule) supply(start time.Time) {
	fill := func(given set, unit frequency, ofStart, most int) set {
		if r.freq > unit {
			return cmp.Or(given, 1<<ofStart)
		}
		return cmp.Or(given, span(0, most))
	}
	r.hours = fill(r.hours, hourly, start.Hour(), 23)
	r.minutes = fill(r.minutes, minutely, start.Minute(), 59)
	r.seconds = fill(r.seconds, secondly, start.Second(), 59)
	switch {
	case r.weekdays != 0 || r.nthWeekdays != nil || r.monthDays != nil || r.yearDays != nil:
	case r.freq == weekly || r.weeks != nil:
		r.weekdays = 1 << start.Weekday()
	case r.freq == yearly:
		r.months, r.monthDays = cmp.Or(r.months, 1<<start.Month()), []int{start.Day()}
	case r.freq == monthly:
		r.monthDays = []int{start.Day()}
	}
}

// CanFire reports whether r, leaving its COUNT and UNTIL aside, has an occurrence from the midnight of some day.
func (r Rule) CanFire() bool {
	if r.freq >= daily {
		r.interval = 1
	} else {
		a, b := r.step(), int64(wall.Day)
		for b != 0 {
			a, b = b, a%b
		}
		r.interval = int(a / r.unit())
	}
	r.count, r.until, r.untilUTC = 0, wall.Never, false
	return r.From(0, time.UTC).Next(0) != wall.Never
}

// Ends reports whether r has COUNT or UNTIL.
func (r Rule) Ends() bool { return r.count != 0 || r.until != wall.Never }

// Fixed reports whether the rule names its times of day, rather than running round the clock.
func (s *Series) Fixed() bool { return s.fixed }

// Next returns the first occurrence at or after a wall time, or [wall.Never] if there is none within [wall.Horizon].
func (s *Series) Next(from int64) int64 {
	from = max(from, s.start)
	return (&search{Series: s}).next(from, min(s.last(), from+wall.Horizon))
}

// A search holds what one look ahead has learnt.
type search struct {
	*Series
	month month
	// emptyPhases has the offsets from midnight of a rule's first period at which a day has no occurrence. It is for rules finer than daily.
	emptyPhases map[int64]bool
}

func (s *search) next(from, limit int64) int64 {
	last := wall.Date(limit)
	for from <= limit {
		date := s.nextDate(wall.Date(from), last)
		if date > last {
			break
		}
		var found bool
		if from = max(from, wall.Midnight(date)); s.freq < daily {
			from, found = s.withinDay(date, from)
		} else {
			from, found = s.withinPeriod(date, from)
		}
		if found && from <= limit {
			return from
		}
	}
	return wall.Never
}

// period numbers the day, week, month or year that holds a date.
func (r *Rule) period(date int) int {
	switch r.freq {
	case daily:
		return date
	case weekly:
		return (r.weekOf(date) - r.weekOf(0)) / 7
	case monthly:
		year, month, _ := wall.Time(wall.Midnight(date)).Date()
		return 12*year + int(month) - 1
	default:
		return wall.Time(wall.Midnight(date)).Year()
	}
}

// firstDate returns the date on which a period begins.
func (r *Rule) firstDate(period int) int {
	switch r.freq {
	case daily:
		return period
	case weekly:
		return r.weekOf(0) + 7*period
	case monthly:
		return dateOf(period/12, time.Month(period%12+1))
	default:
		return dateOf(period, time.January)
	}
}

// withinPeriod looks for an occurrence from a time on an allowed date. If it finds none, it returns where to go on.
func (s *search) withinPeriod(date int, from int64) (at int64, found bool) {
	period := s.period(date)
	if ahead := mod(s.period(wall.Date(s.start))-period, s.interval); ahead != 0 {
		return wall.Midnight(s.firstDate(period + ahead)), false
	}
	times := clock{s.hours, s.minutes, s.seconds}
	if s.positions == nil {
		midnight := wall.Midnight(date)
		at = times.next(from - midnight)
		return midnight + at, at < wall.Day
	}
	dates, last := make([]int, 0, 31), s.firstDate(period+1)-1
	for date := s.nextDate(s.firstDate(period), last); date <= last; date = s.nextDate(date+1, last) {
		dates = append(dates, date)
	}
	if at = s.pick(dates, times, from); at == wall.Never {
		return wall.Midnight(last + 1), false
	}
	return at, true
}

// pick returns the first time, at or after from, that BYSETPOS chooses among a period's dates and times.
func (r *Rule) pick(dates []int, times clock, from int64) int64 {
	first, perDate := int64(wall.Never), times.len()
	for _, place := range r.positions {
		if i := index(place, len(dates)*perDate); 0 <= i && i < len(dates)*perDate {
			if at := wall.Midnight(dates[i/perDate]) + times.at(i%perDate); at >= from {
				first = min(first, at)
			}
		}
	}
	return first
}

// unit returns the length of the period of a rule that is finer than daily.
func (r *Rule) unit() int64 {
	return [...]int64{secondly: 1, minutely: wall.Minute, hourly: wall.Hour}[r.freq]
}

func (r *Rule) step() int64 { return r.unit() * int64(r.interval) }

// withinDay is like withinPeriod, for a rule that is finer than daily.
func (s *search) withinDay(date int, from int64) (at int64, found bool) {
	unit, step, midnight := s.unit(), s.step(), wall.Midnight(date)
	phase := mod(s.start-mod(s.start, unit)-midnight, step)
	if phase >= wall.Day {
		return midnight + phase, false
	}
	if s.emptyPhases[phase] {
		return midnight + wall.Day, false
	}
	times := clock{s.hours, s.minutes, s.seconds}
	for t := times.next(from - midnight); t < wall.Day; t = times.next(t) {
		period := t - t%unit
		if ahead := mod(phase-period, step); ahead != 0 {
			t = period + ahead
			continue
		}
		if s.positions == nil {
			return midnight + t, true
		}
		if at = s.pick([]int{date}, times.within(period, unit), midnight+t); at != wall.Never {
			return at, true
		}
		if midnight+period >= from {
			return wall.Never, false // a whole period has no such position, and all periods are alike
		}
		t = period + step
	}
	if from == midnight {
		if s.emptyPhases == nil {
			s.emptyPhases = map[int64]bool{}
		}
		s.emptyPhases[phase] = true
	}
	return midnight + wall.Day, false
}

// A clock is the times of day that have one of its hours, one of its minutes and one of its seconds.
type clock struct{ hours, minutes, seconds set }

func (c clock) len() int { return c.hours.len() * c.minutes.len() * c.seconds.len() }

// at returns the time that has i earlier ones.
func (c clock) at(i int) int64 {
	perMinute := c.seconds.len()
	perHour := c.minutes.len() * perMinute
	return seconds(c.hours.at(i/perHour), c.minutes.at(i%perHour/perMinute), c.seconds.at(i%perMinute))
}

// next returns the first time at or after from, or a whole day if there is none.
func (c clock) next(from int64) int64 {
	h, m, s := int(from/wall.Hour), int(from%wall.Hour/wall.Minute), int(from%wall.Minute)
	switch {
	case c.hours.has(h) && c.minutes.has(m) && c.seconds.next(s) != none:
		return seconds(h, m, c.seconds.next(s))
	case c.hours.has(h) && c.minutes.next(m+1) != none:
		return seconds(h, c.minutes.next(m+1), c.seconds.next(0))
	case c.hours.next(h+1) != none:
		return seconds(c.hours.next(h+1), c.minutes.next(0), c.seconds.next(0))
	}
	return wall.Day
}

// within returns the times of c in the hour, minute or second that begins at start.
func (c clock) within(start, length int64) clock {
	c.hours = 1 << (start / wall.Hour)
	if length <= wall.Minute {
		c.minutes = 1 << (start % wall.Hour / wall.Minute)
	}
	if length == 1 {
		c.seconds = 1 << (start % wall.Minute)
	}
	return c
}

func seconds(h, m, s int) int64 { return int64(h*wall.Hour + m*wall.Minute + s) }
