package config

import (
	"errors"
	"fmt"
	"io/fs"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/rouse/rouse/internal/config/file"
	"github.com/rouse/rouse/internal/config/ical"
	"github.com/rouse/rouse/internal/rules/calendar"
	"github.com/rouse/rouse/internal/rules/schedule"
	"github.com/rouse/rouse/internal/text/when"
	"github.com/rouse/rouse/wake"
)

// A calendarReader reads one entry of the key "calendars".
type calendarReader struct {
	wake.Calendar
	top *topReader
	// The last day that its files give, and the last that the config itself lists.
	lastInFiles, lastListed time.Time
	failed                  bool
}

var calendarSection = file.Section[*calendarReader]{Keys: []file.Key[*calendarReader]{{
	Name: "days", Shape: file.OneOrMore(file.Text("mon-fri", "sun-thu", "none")), Synonyms: []string{"weekdays"},
	About: "The weekdays that are open. Default: all.",
	Read:  (*calendarReader).readDays,
}, {
	Name: "remove", Shape: calendarEntries, Synonyms: []string{"holidays", "exclude", "except"},
	About: "The days to close: dates, ranges and iCalendar files.",
	Read:  func(c *calendarReader, v file.Value) { c.Remove = c.readEntries(v) },
}, {
	Name: "add", Shape: calendarEntries, Synonyms: []string{"include"},
	About: "The days to open, whatever the other keys say: dates, ranges and iCalendar files.",
	Read:  func(c *calendarReader, v file.Value) { c.Add = c.readEntries(v) },
}}}

var calendarEntries = file.OneOrMore(file.Text("2027-12-24", "2027-08-02..2027-08-13", "./holidays.ics"))

// readCalendars leaves a nil in Calendars for one that is wrong, so that its schedules get no second fault.
func (r *topReader) readCalendars(list file.Value) {
	r.Calendars = schedule.Calendars{}
	for _, v := range list.Entries() {
		c, name := &calendarReader{top: r}, v.Key()
		calendarSection.Read(c, v)
		// The files decide how far it is known, since the config may list a date long after they end.
		if c.KnownUntil = c.lastInFiles; c.KnownUntil.IsZero() {
			c.KnownUntil = c.lastListed
		}
		days, err := schedule.NewCalendar(name, c.Calendar, time.Now())
		if err != nil && !c.failed {
			v.Fault("%v", err)
		}
		if r.Calendars[name] = days; c.failed {
			r.Calendars[name] = nil
		}
	}
}

func (c *calendarReader) readDays(v file.Value) {
	if v.Blank() {
		return
	}
	var open []time.Weekday
	for item := range v.OneOrMore() {
		open = append(open, file.Parse(item, nil, when.Weekdays)...)
		c.failed = c.failed || item.HasFault()
	}
	for weekday := range time.Weekday(7) {
		if !slices.Contains(open, weekday) {
			c.Closed = append(c.Closed, weekday)
		}
	}
}

// datesShape tells a date or a range, even a mistyped one, from the name of a file.
var datesShape = regexp.MustCompile(`^\d[\d\s./-]*$`)

func (c *calendarReader) readEntries(list file.Value) (all []wake.DateRange) {
	for v := range list.OneOrMore() {
		text, last := v.Word(), &c.lastListed
		if text == "" || len(all) > calendar.MaxDates {
			continue
		}
		dates, err := parseDates(text)
		if err != nil && !datesShape.MatchString(text) {
			last = &c.lastInFiles
			dates, err = c.readFile(v)
		}
		if err != nil {
			v.Fault("%v", err)
			c.failed = true
		}
		for _, d := range dates {
			if all = append(all, d); d.Last.After(*last) {
				*last = d.Last
			}
		}
	}
	return all
}

// parseDates reads a date, or A..B.
func parseDates(text string) ([]wake.DateRange, error) {
	from, to, ranged := strings.Cut(text, "..")
	first, err := when.Date(from)
	last := first
	if err == nil && ranged {
		last, err = when.Date(to)
	}
	switch {
	case err != nil:
		return nil, err
	case last.Before(first):
		return nil, fmt.Errorf("%q ends before it starts", text)
	}
	return []wake.DateRange{{First: first, Last: last}}, nil
}

func (c *calendarReader) readFile(v file.Value) ([]wake.DateRange, error) {
	if strings.Contains(v.Word(), "://") { // it is not quoted, since a private calendar's address is a secret
		return nil, errors.New("a calendar is not fetched from an address; download it, and give the file's path")
	}
	path := v.Path()
	text, err := c.top.readNamed(v, path, ical.MaxSize)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("there is no file %q; an entry is a date such as 2027-12-24, a range A..B, or an iCalendar file", path)
	}
	var dates []wake.DateRange
	if err == nil {
		dates, err = ical.Days(text, c.top.Zone)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return dates, nil
}
