// Package calendar tells which days are open. Its dates are those of the package wall. It does no I/O.
package calendar

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/rouse/rouse/internal/rules/wall"
	"github.com/rouse/rouse/wake"
)

const (
	// MaxDates is how many dates and ranges a calendar may list.
	MaxDates = 100_000

	// Far is the date, or with a minus the date in the past, that stands for none.
	Far = math.MaxInt32 / 2

	everyWeekday = 1<<7 - 1
)

// A Calendar is a [wake.Calendar] in the form that is searched, and that is
// stored with each schedule that uses it. It is never changed once it is made.
type Calendar struct {
	Name       string
	Closed     uint8     `json:",omitzero"` // bit 0 is Sunday
	Add        runs      `json:",omitempty"`
	Remove     runs      `json:",omitempty"`
	KnownUntil time.Time `json:",omitzero"` // a midnight in UTC
}

// New checks a calendar. It refuses one that has no open day at all.
func New(name string, given wake.Calendar) (*Calendar, error) {
	c := &Calendar{Name: name}
	if n := len(given.Add) + len(given.Remove); n > MaxDates {
		return nil, fmt.Errorf("it lists %d dates, and the limit is %d", n, MaxDates)
	}
	for _, weekday := range given.Closed {
		if weekday < time.Sunday || weekday > time.Saturday {
			return nil, fmt.Errorf("%d is not a weekday", weekday)
		}
		c.Closed |= 1 << weekday
	}
	var err error
	if c.Add, err = merge(given.Add); err != nil {
		return nil, err
	}
	if c.Remove, err = merge(given.Remove); err != nil {
		return nil, err
	}
	if !given.KnownUntil.IsZero() {
		c.KnownUntil = wall.Time(wall.Midnight(DateOf(given.KnownUntil)))
	}
	if c.Closed == everyWeekday && c.Add == nil {
		return nil, errors.New("it has no open day: no weekday is open, and it adds no date")
	}
	return c, nil
}

// DateOf returns the date that t shows.
func DateOf(t time.Time) int { return wall.Date(wall.Of(t)) }

// Equal reports whether two calendars, of which either may be nil, are the same.
func (c *Calendar) Equal(other *Calendar) bool {
	if c == nil || other == nil {
		return c == other
	}
	return c.Name == other.Name && c.Closed == other.Closed && c.KnownUntil.Equal(other.KnownUntil) &&
		slices.Equal(c.Add, other.Add) && slices.Equal(c.Remove, other.Remove)
}

// Open reports whether a date is open. Every date is open in a nil calendar.
func (c *Calendar) Open(date int) bool { return c == nil || c.Next(date) == date }

// Next returns the first open date from date on, or [Far].
func (c *Calendar) Next(date int) int {
	added := max(date, c.Add.from(date).first)
	for c.Closed != everyWeekday && date < added {
		switch removed := c.Remove.from(date); {
		case removed.first <= date:
			date = removed.last + 1
		case c.Closed>>wall.Weekday(date)&1 != 0:
			date++
		default:
			return date
		}
	}
	return added
}

// Previous returns the last open date up to date, or -[Far].
func (c *Calendar) Previous(date int) int {
	added := min(date, c.Add.upTo(date).last)
	for c.Closed != everyWeekday && date > added {
		switch removed := c.Remove.upTo(date); {
		case removed.last >= date:
			date = removed.first - 1
		case c.Closed>>wall.Weekday(date)&1 != 0:
			date--
		default:
			return date
		}
	}
	return added
}

// FirstAdded returns the first date that the calendar adds, or [Far].
func (c *Calendar) FirstAdded() int { return c.Add.from(-Far).first }

// CheckOpen refuses a calendar that adds no date, and whose removals leave no open day in the 50 years from now.
// One that adds dates is never refused, so that a config still loads once they have passed.
func (c *Calendar) CheckOpen(now time.Time) error {
	if c.Add == nil && c.Next(DateOf(now)) > DateOf(now.AddDate(50, 0, 0)) {
		return errors.New("it has no open day: it removes all that it would have in the next 50 years")
	}
	return nil
}

// Warning returns a sentence, with no full stop, if the calendar's dates run out before, or within a month of, the time end. Otherwise it returns "".
func (c *Calendar) Warning(end time.Time) string {
	const notice = 30
	if c == nil || c.KnownUntil.IsZero() || DateOf(c.KnownUntil) >= DateOf(end)+notice {
		return ""
	}
	then := "only its weekdays count"
	if c.Closed == everyWeekday {
		then = "no day is open"
	}
	return fmt.Sprintf("The dates of the calendar %s run out on %s. After that %s; add later dates, or a newer file",
		c.Name, c.KnownUntil.Format(time.DateOnly), then)
}

// merge sorts dates into runs that neither overlap nor touch.
func merge(dates []wake.DateRange) (merged runs, _ error) {
	all := make(runs, len(dates))
	for i, d := range dates {
		last := cmp.Or(d.Last, d.First)
		all[i] = run{DateOf(d.First), DateOf(last)}
		switch {
		case d.First.IsZero() || d.First.Year() < 1 || last.Year() > 9999:
			return nil, errors.New("a date is missing, or outside the years 1 to 9999")
		case all[i].last < all[i].first:
			return nil, fmt.Errorf("%s..%s ends before it starts", d.First.Format(time.DateOnly), last.Format(time.DateOnly))
		}
	}
	slices.SortFunc(all, func(a, b run) int { return a.first - b.first })
	for _, r := range all {
		if n := len(merged) - 1; n >= 0 && r.first <= merged[n].last+1 {
			merged[n].last = max(merged[n].last, r.last)
		} else {
			merged = append(merged, r)
		}
	}
	return merged, nil
}
