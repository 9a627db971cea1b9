// Package ical reads the days of an iCalendar file (RFC 5545), as calendar programs export them.
package ical

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	ics "github.com/arran4/golang-ical"

	"github.com/rouse/rouse/wake"
)

const (
	// MaxSize is the size of the largest file that is read, in bytes.
	MaxSize = 8 << 20

	maxRules = 1000

	// An event that repeats is followed from the first of these years to the end of the last.
	firstYear, lastYear = 2000, 2100
)

// Days returns the days that the events of a file touch. Times are read on the clocks of their
// own zone, and those in UTC on the clocks of zone.
func Days(text []byte, zone *time.Location) ([]wake.DateRange, error) {
	events, err := parse(text)
	if err != nil {
		return nil, err
	}
	r := reader{zone: zone, replaced: map[string][]ics.IANAProperty{}}
	for _, e := range events {
		if id := e.GetProperty(ics.ComponentPropertyRecurrenceId); id != nil {
			r.replaced[e.Id()] = append(r.replaced[e.Id()], *id)
		}
	}
	for i, e := range events {
		if err := r.read(e); err != nil {
			return nil, fmt.Errorf("event %d (%.40q): %w", i+1, value(e, ics.ComponentPropertySummary), err)
		}
	}
	if len(r.days) == 0 {
		return nil, errors.New("it has no events; export the calendar again, or leave the file out")
	}
	return r.days, nil
}

// These are the properties that bear on an event's days. Others are passed
// over unread, since exports often break the format in their free text.
var (
	dated  = []string{"DTSTART", "DTEND", "RDATE", "EXDATE", "RECURRENCE-ID"}
	needed = append([]string{"BEGIN", "END", "UID", "SUMMARY", "STATUS", "DURATION", "RRULE", string(outlookAllDay)}, dated...)
)

func parse(text []byte) ([]*ics.VEvent, error) {
	text = bytes.TrimSpace(text)
	has := func(part []byte, want string) bool { return strings.EqualFold(string(part), want) }
	const begin, end = "BEGIN:VCALENDAR", "END:VCALENDAR"
	switch {
	case len(text) < len(begin) || !has(text[:len(begin)], begin):
		return nil, errors.New("it is not an iCalendar file, which begins with " + begin)
	case !has(text[len(text)-len(end):], end):
		return nil, errors.New("it is cut off: it does not end with " + end + "; export or download it again")
	}
	file, err := ics.ParseCalendarWithOptions(bytes.NewReader(text),
		ics.WithUnknownPropertyHandler(ics.AcceptUnknownPropertyHandler), ics.WithPropertyParser(parseNeeded))
	if err != nil {
		return nil, fmt.Errorf("it is not valid iCalendar: %.200q", err.Error())
	}
	return file.Events(), nil
}

func parseNeeded(line ics.ContentLine) (*ics.BaseProperty, error) {
	end := max(strings.IndexAny(string(line), ":;"), 0)
	name := strings.ToUpper(string(line[:end]))
	if !slices.Contains(needed, name) {
		return nil, ics.ErrPropertySkipped
	}
	rest := string(line[end:])
	if slices.Contains(dated, name) { // no parameter is needed, and Exchange misquotes its zones' names
		rest = ":" + strings.Trim(rest[strings.LastIndex(rest, ":")+1:], `" `)
	}
	p, err := ics.ParseProperty(ics.ContentLine(name + rest))
	if err != nil || p == nil {
		return nil, fmt.Errorf("its %s cannot be read", name)
	}
	if p.Value = strings.TrimSpace(p.Value); name != "UID" && name != "SUMMARY" {
		p.Value = strings.ToUpper(p.Value)
	}
	return p, nil
}

// value returns a property of an event, or "" if it has none.
func value(e *ics.VEvent, name ics.ComponentProperty) string {
	if p := e.GetProperty(name); p != nil {
		return p.Value
	}
	return ""
}
