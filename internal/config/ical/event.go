package ical

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	ics "github.com/arran4/golang-ical"

	"github.com/rouse/rouse/internal/rules/calendar"
	"github.com/rouse/rouse/internal/rules/rrule"
	"github.com/rouse/rouse/internal/rules/wall"
	"github.com/rouse/rouse/wake"
)

// outlookAllDay marks an all-day event that Outlook has written with times of day.
const outlookAllDay ics.ComponentProperty = "X-MICROSOFT-CDO-ALLDAYEVENT"

// A reader gathers the days of one file. Its times are wall times.
type reader struct {
	zone     *time.Location
	replaced map[string][]ics.IANAProperty // by UID: the occurrences that another event stands in for
	days     []wake.DateRange
	rules    int
}

// An event is one VEVENT, while it is read.
type event struct {
	*ics.VEvent
	zone   *time.Location
	allDay bool
}

func (r *reader) read(given *ics.VEvent) error {
	e := event{given, r.zone, value(given, outlookAllDay) == "TRUE"}
	if value(given, ics.ComponentPropertyStatus) == "CANCELLED" {
		return nil
	}
	start, length, err := e.span()
	if err != nil {
		return err
	}
	starts, err := e.times(ics.ComponentPropertyRdate)
	if err != nil {
		return err
	}
	starts = append(starts, start)
	for _, p := range e.GetProperties(ics.ComponentPropertyRrule) {
		rule, err := rrule.Parse(p.Value)
		if err != nil {
			return err
		}
		if r.rules++; r.rules > maxRules || len(starts) > calendar.MaxDates {
			return errPastLimit
		}
		starts = append(starts, repeats(rule.From(start, r.zone), start)...)
	}
	excepted, err := e.times(ics.ComponentPropertyExdate)
	if err != nil {
		return err
	}
	except := map[int]bool{}
	for _, at := range excepted {
		except[wall.Date(at)] = true
	}
	if !e.HasProperty(ics.ComponentPropertyRecurrenceId) {
		for _, id := range r.replaced[e.Id()] {
			at, _ := e.time(id.Value) // a wrong one replaces nothing
			except[wall.Date(at)] = true
		}
		delete(r.replaced, e.Id())
	}
	for _, at := range starts {
		if !except[wall.Date(at)] {
			r.days = append(r.days, wake.DateRange{First: wall.Time(at), Last: wall.Time(at + max(length-1, 0))})
		}
	}
	if len(r.days) > calendar.MaxDates {
		return errPastLimit
	}
	return nil
}

var errPastLimit = fmt.Errorf("the file is past a limit: %d dates, or %d events that repeat; export fewer", calendar.MaxDates, maxRules)

// repeats returns the first occurrence on each day that has one.
func repeats(series *rrule.Series, start int64) (starts []int64) {
	first := time.Date(firstYear, time.January, 1, 0, 0, 0, 0, time.UTC)
	end := first.AddDate(lastYear-firstYear+1, 0, 0).Unix()
	for at := series.Next(max(start+1, first.Unix())); at < end; at = series.Next(wall.Midnight(wall.Date(at) + 1)) {
		starts = append(starts, at)
	}
	return starts
}

// span returns when the event starts, and how long it lasts.
func (e event) span() (start, length int64, err error) {
	if start, err = e.time(value(e.VEvent, ics.ComponentPropertyDtStart)); err != nil {
		return 0, 0, fmt.Errorf("DTSTART: %w", err)
	}
	switch endText, duration := value(e.VEvent, ics.ComponentPropertyDtEnd), value(e.VEvent, "DURATION"); {
	case endText != "":
		end, err := e.time(endText)
		if err != nil {
			return 0, 0, fmt.Errorf("DTEND: %w", err)
		}
		if wall.Date(end) < wall.Date(start) {
			return 0, 0, errors.New("it ends before it starts")
		}
		return start, end - start, nil
	case duration != "":
		length, err = parseDuration(duration)
	}
	return start, length, err
}

// times reads every value of a property that may list several. Of a period it takes the start.
func (e event) times(name ics.ComponentProperty) (all []int64, _ error) {
	for _, p := range e.GetProperties(name) {
		for item := range strings.SplitSeq(p.Value, ",") {
			item, _, _ = strings.Cut(item, "/")
			at, err := e.time(strings.TrimSpace(item))
			if err != nil {
				return nil, fmt.Errorf("%s: %w", name, err)
			}
			all = append(all, at)
		}
	}
	return all, nil
}

// time reads a date, or a date and time. It needs no TZID, since only the clock that a time shows counts.
func (e event) time(text string) (int64, error) {
	clock, utc := strings.CutSuffix(text, "Z")
	if !strings.Contains(clock, "T") {
		clock, utc = clock+"T000000", false
	}
	t, err := time.Parse("20060102T150405", clock)
	if err != nil {
		return 0, fmt.Errorf("%.40q is not a date such as 20271224", text)
	}
	at := t.Unix()
	if utc {
		at = wall.Of(t.In(e.zone))
	}
	if utc && e.allDay { // it stands for a midnight in a zone that the file does not name
		at = wall.Midnight(wall.Date(at + wall.Day/2))
	}
	return at, nil
}

var durationShape = regexp.MustCompile(`^\+?P(?:(\d{1,4})W)?(?:(\d{1,5})D)?(?:T(?:(\d{1,6})H)?(?:(\d{1,7})M)?(?:(\d{1,9})S)?)?$`)

func parseDuration(text string) (seconds int64, _ error) {
	parts := durationShape.FindStringSubmatch(text)
	if parts == nil {
		return 0, fmt.Errorf("DURATION: %.40q is not a length such as P2D", text)
	}
	for i, unit := range []int64{7 * wall.Day, wall.Day, wall.Hour, wall.Minute, 1} {
		n, _ := strconv.ParseInt(parts[i+1], 10, 64) // a part that is left out is zero
		seconds += n * unit
	}
	return seconds, nil
}
