package ical_test

import (
	"slices"
	"strings"
	"testing"
	"time"
	"unicode"

	"github.com/rouse/rouse/internal/config/ical"
	"github.com/rouse/rouse/internal/rules/calendar"
	"github.com/rouse/rouse/wake"
)

// file wraps events, whose lines are set apart by "|", as an export does.
func file(events ...string) string {
	text := "BEGIN:VCALENDAR|VERSION:2.0|BEGIN:VTIMEZONE|TZID:W. Europe Standard Time|BEGIN:STANDARD|DTSTART:16011028T030000|" +
		"RRULE:FREQ=YEARLY;BYDAY=-1SU;BYMONTH=10|END:STANDARD|END:VTIMEZONE|"
	for _, e := range events {
		text += "BEGIN:VEVENT|" + e + "|END:VEVENT|"
	}
	return strings.ReplaceAll(text+"END:VCALENDAR|", "|", "\r\n")
}

var exports = map[string]struct{ text, want string }{
	"an all-day event ends the day before its DTEND": {
		file("DTSTART;VALUE=DATE:20271224|DTEND;VALUE=DATE:20271225", "DTSTART;VALUE=DATE:20271230|DTEND;VALUE=DATE:20280103"),
		"271224 271230..280102",
	},
	"an event with no length has its day": {file("DTSTART;VALUE=DATE:20270101", "DTSTART:20270501|DTEND:20270501"), "270101 270501"},
	"a duration":                          {file("DTSTART;VALUE=DATE:20270801|DURATION:P2W"), "270801..270814"},
	"folded lines, and free text that breaks the format": {
		file("DESCRIPTION:one| DTSTART:19990101|two more|X-APPLE-LOCATION;X_A=\"b:c|DTSTART;VALUE=DA|\tTE:2027| 0325"), "270325",
	},
	"a yearly rule with exceptions": {
		file("DTSTART;VALUE=DATE:20261126|DTEND;VALUE=DATE:20261128|RRULE:FREQ=YEARLY;COUNT=5;BYDAY=4TH;BYMONTH=11|" +
			"EXDATE;VALUE=DATE:20271125,20281123|EXDATE;VALUE=DATE:20301128|RDATE;VALUE=DATE:20270301"),
		"261126..261127 270301..270302 291122..291123",
	},
	"an occurrence that was moved, and one that was cancelled": {
		file("UID:a|RECURRENCE-ID;VALUE=DATE:20270704|DTSTART;VALUE=DATE:20270705",
			"UID:a|DTSTART;VALUE=DATE:20260704|RRULE:FREQ=YEARLY;UNTIL=20290704",
			"UID:a|RECURRENCE-ID;VALUE=DATE:20280704|DTSTART;VALUE=DATE:20280704|STATUS:CANCELLED"),
		"260704 270705 290704",
	},
	"a rule without an end": {file("DTSTART;VALUE=DATE:20981225|RRULE:FREQ=YEARLY"), "981225 991225 001225"},
	"Outlook's midnights in a zone": {
		file(`DTSTART;TZID="W. Europe Standard Time":20271003T000000|DTEND;TZID="W. Europe Standard Time":20271004T000000|` +
			"BEGIN:VALARM|DURATION:P9D|END:VALARM"), "271003",
	},
	"Exchange's misquoted zones": {
		file(`DTSTART;TZID="Romance Standard Time:20270714T000000"`, "DTSTART;TZID=(UTC+01:00) Paris, Madrid:20271111T000000"), "270714 271111",
	},
	"Outlook's midnights in UTC": {file("DTSTART:20270704T040000Z|DTEND:20270705T040000Z|X-MICROSOFT-CDO-ALLDAYEVENT:TRUE"), "270704"},
	"a time in UTC is read here": {file("DTSTART:20270203T233000Z|DTEND:20270204T003000Z"), "270204"},
	"lower case and bare line feeds": {
		"\n" + strings.ToLower(strings.ReplaceAll(file("DTSTART;VALUE=DATE:20270101 "), "\r\n", "\n\n")), "270101",
	},
}

var berlin = time.FixedZone("CET", 3600)

func TestDays(t *testing.T) {
	for name, c := range exports {
		days, err := ical.Days([]byte(c.text), berlin)
		var got []string
		slices.SortFunc(days, func(a, b wake.DateRange) int { return a.First.Compare(b.First) })
		for i := range days {
			got = append(got, strings.Join(slices.Compact([]string{days[i].First.Format("060102"), days[i].Last.Format("060102")}), ".."))
		}
		if err != nil || strings.Join(got, " ") != c.want {
			t.Errorf("%s: got %v, %v; want %s", name, got, err, c.want)
		}
	}
}

func TestAWrongFileIsRefusedWithItsCause(t *testing.T) {
	whole := file("DTSTART:20270101", "DTSTART:20270102")
	for text, cause := range map[string]string{
		"":                     "not an iCalendar file",
		"<!doctype html>":      "not an iCalendar file",
		whole[:len(whole)-15]:  "cut off",
		whole[:len(whole)-40]:  "cut off",
		file():                 "no events",
		file("BEGIN:VALARM"):   "not valid iCalendar",
		file("SUMMARY:Easter"): `event 1 ("Easter"): DTSTART`,
		file("DTSTART:20270101", "DTSTART:20270230"):                                 `event 2 (""): DTSTART: "20270230"`,
		file("DTSTART:20270105|DTEND:20270101"):                                      "ends before it starts",
		file("DTSTART:20270105|DURATION:-P1D"):                                       "DURATION",
		file("DTSTART:20270105|RRULE:RSCALE=HEBREW;FREQ=YEARLY"):                     "RSCALE",
		file(slices.Repeat([]string{"DTSTART:20000101|RRULE:FREQ=DAILY"}, 3)...):     "past a limit",
		file("DTSTART:20000101" + strings.Repeat("|RRULE:FREQ=DAILY", 1000)):         "past a limit",
		file("DTSTART:20000101" + strings.Repeat("|RRULE:FREQ=DAILY;COUNT=1", 1001)): "past a limit",
	} {
		if _, err := ical.Days([]byte(text), berlin); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("%.300q: got %v, want %s", text, err, cause)
		}
	}
}

func FuzzDays(f *testing.F) {
	for _, c := range exports {
		f.Add(c.text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		days, err := ical.Days([]byte(text), berlin)
		if err != nil && strings.ContainsFunc(err.Error(), unicode.IsControl) {
			t.Errorf("%q is not one line", err)
		}
		if err == nil && (len(days) == 0 || len(days) > calendar.MaxDates) {
			t.Errorf("it gives %d dates", len(days))
		}
		for _, d := range days {
			if d.Last.Before(d.First) {
				t.Fatalf("%v runs backwards", d)
			}
		}
	})
}
