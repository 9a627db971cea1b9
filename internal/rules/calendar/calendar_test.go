package calendar_test

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/rouse/rouse/internal/rules/calendar"
	"github.com/rouse/rouse/wake"
)

var newYear = time.Date(2027, time.January, 1, 0, 0, 0, 0, time.UTC)

func day(n int) time.Time { return newYear.AddDate(0, 0, n) }

// build returns a calendar and a table of its days. Each pair of bytes is a first day and a length.
func build(closed uint8, add, remove []byte) (given wake.Calendar, open [520]bool) {
	for weekday := range time.Weekday(7) {
		if closed>>weekday&1 != 0 {
			given.Closed = append(given.Closed, weekday)
		}
	}
	for n := range open {
		open[n] = !slices.Contains(given.Closed, day(n).Weekday())
	}
	list := func(pairs []byte, to bool) (dates []wake.DateRange) {
		for ; len(pairs) > 1; pairs = pairs[2:] {
			first, last := int(pairs[0]), int(pairs[0])+int(pairs[1])
			dates = append(dates, wake.DateRange{First: day(first), Last: day(last)})
			for n := first; n <= last; n++ {
				open[n] = to
			}
		}
		return dates
	}
	given.Remove = list(remove, false)
	given.Add = list(add, true)
	return given, open
}

// FuzzCalendar compares a calendar, as it comes back from the store, with a table of its days.
func FuzzCalendar(f *testing.F) {
	f.Add(uint8(0b1000001), []byte{3, 0, 9, 4}, []byte{2, 20, 10, 3, 23, 0})
	f.Add(uint8(0b1111111), []byte{200, 255}, []byte{})
	f.Add(uint8(0), []byte{}, []byte{0, 255, 255, 9})
	f.Fuzz(func(t *testing.T, closed uint8, add, remove []byte) {
		given, open := build(closed, add, remove)
		made, err := calendar.New("c", given)
		if (err == nil) != slices.Contains(open[:], true) {
			t.Fatalf("%v: %v", given, err)
		} else if err != nil {
			return
		}
		var c *calendar.Calendar
		if stored, _ := json.Marshal(made); json.Unmarshal(stored, &c) != nil || !c.Equal(made) {
			t.Fatalf("%s reads back as %v", stored, c)
		}
		first, lastOpen := calendar.DateOf(newYear), -1
		for n := range open {
			if open[n] {
				lastOpen = n
			}
			ahead := slices.Index(open[n:], true)
			if c.Open(first+n) != open[n] || ahead >= 0 && c.Next(first+n) != first+n+ahead || lastOpen >= 0 && c.Previous(first+n) != first+lastOpen {
				t.Fatalf("%v is wrong on %v", given, day(n))
			}
		}
	})
}

func TestACalendarThatCannotWorkIsRefused(t *testing.T) {
	for cause, given := range map[string]wake.Calendar{
		"no weekday is open":    {Closed: []time.Weekday{0, 1, 2, 3, 4, 5, 6}},
		"it removes all":        {Remove: []wake.DateRange{{First: day(-9), Last: day(60 * 365)}}},
		"ends before it starts": {Add: []wake.DateRange{{First: day(2), Last: day(1)}}},
		"a date is missing":     {Add: []wake.DateRange{{}}},
		"7 is not a weekday":    {Closed: []time.Weekday{7}},
		"the limit is 100000":   {Add: make([]wake.DateRange, calendar.MaxDates+1)},
	} {
		c, err := calendar.New("c", given)
		if err == nil {
			err = c.CheckOpen(newYear)
		}
		if err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("got %v, want %s", err, cause)
		}
	}
}

func TestTheWarningComesAMonthBeforeTheDatesRunOut(t *testing.T) {
	c, _ := calendar.New("work", wake.Calendar{KnownUntil: day(40)})
	if early, late := c.Warning(day(10)), c.Warning(day(11)); early != "" || !strings.Contains(late, "work run out on 2027-02-10") {
		t.Errorf("got %q, then %q", early, late)
	}
}
