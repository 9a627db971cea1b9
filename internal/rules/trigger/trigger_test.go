package trigger_test

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode"

	"github.com/rouse/rouse/internal/rules/calendar"
	"github.com/rouse/rouse/internal/rules/trigger"
	"github.com/rouse/rouse/internal/text/refusal"
	"github.com/rouse/rouse/internal/text/when"
	"github.com/rouse/rouse/wake"
)

func parse(t testing.TB, text string) trigger.Expr {
	t.Helper()
	e, err := trigger.Parse(text)
	if err != nil {
		t.Fatalf("%q: %v", text, err)
	}
	return e
}

func zone(t testing.TB, name string) *time.Location {
	t.Helper()
	loc, err := when.Zone(name)
	if err != nil {
		t.Fatal(err)
	}
	return loc
}

func firings(t trigger.Trigger, after time.Time, n int) (all []time.Time) {
	for at, ok := t.Next(after); ok && len(all) < n; at, ok = t.Next(at) {
		all = append(all, at)
	}
	return all
}

func date(year int, month time.Month, day int) time.Time {
	return time.Date(year, month, day, 0, 0, 0, 0, time.UTC)
}

// A given is a trigger in Berlin that is stored on Wednesday 2026-12-30 at 10:07. Its
// calendar, if it has one, closes weekends and the last week of 2027, and opens 2027-02-20.
type given struct {
	expr, start, end string
	calendar         bool
	roll             wake.Roll
}

func (g given) bounds(t testing.TB) trigger.Bounds {
	b := trigger.Bounds{Zone: zone(t, "Europe/Berlin"), Roll: g.roll}
	b.Anchor, _ = when.Instant("2026-12-30 10:07", b.Zone)
	b.Start, _ = when.Start(g.start, b.Zone)
	b.End, _ = when.End(g.end, b.Zone)
	if g.calendar || g.roll != "" {
		b.Calendar, _ = calendar.New("work", wake.Calendar{
			Closed: []time.Weekday{time.Saturday, time.Sunday},
			Add:    []wake.DateRange{{First: date(2027, 2, 20)}},
			Remove: []wake.DateRange{{First: date(2027, 12, 24), Last: date(2027, 12, 31)}},
		})
	}
	return b
}

func TestTimes(t *testing.T) {
	for name, c := range map[string]struct {
		given
		after, want string // want ends in "." if nothing follows
	}{
		"@every begins one interval after it is stored": {given{expr: "@every 90m"}, "", "12-30 11:37, 12-30 13:07"},
		"@every begins at its start":                    {given{expr: "@EVERY 1 hour", start: "2027-01-04 09:15"}, "", "01-04 09:15, 01-04 10:15"},
		"@every keeps the phase of an old start":        {given{expr: "@every 1w", start: "1500-01-01T08:00:00Z"}, "", "01-04 09:00, 01-11 09:00"},
		"@every is elapsed time":                        {given{expr: "@every 1d", start: "2027-03-27 09:00"}, "", "03-27 09:00, 03-28 10:00"},
		"a rule starts at the midnight before it is stored": {
			given{expr: "rrule:freq=weekly; interval=2;"}, "", "01-13 00:00, 01-27 00:00",
		},
		"a rule's start fires only if it matches": {
			given{expr: "FREQ=WEEKLY;INTERVAL=2;BYDAY=MO;BYHOUR=9", start: "2027-01-05"}, "", "01-18 09:00, 02-01 09:00",
		},
		"a bare UNTIL takes in its day":       {given{expr: "FREQ=DAILY;BYHOUR=23;UNTIL=20261231"}, "", "12-30 23:00, 12-31 23:00."},
		"a rule's skipped time fires once":    {given{expr: "FREQ=DAILY;BYHOUR=2;BYMINUTE=15,30"}, "2027-03-28", "03-28 03:00, 03-29 02:15"},
		"a rule's repeated time fires once":   {given{expr: "FREQ=DAILY;BYHOUR=2;BYMINUTE=30"}, "2027-10-31", "10-31 02:30, 11-01 02:30"},
		"an hourly rule follows the clock":    {given{expr: "FREQ=HOURLY;BYMINUTE=30"}, "2027-10-31 01:45", "10-31 02:30, 10-31 02:30, 10-31 03:30"},
		"both bounds are included":            {given{expr: "0 9 * * *", start: "2027-01-04 09:00", end: "2027-01-05 09:00"}, "", "01-04 09:00, 01-05 09:00."},
		"a bare end takes in its day":         {given{expr: "59 23 * * *", end: "2026-12-31"}, "", "12-30 23:59, 12-31 23:59."},
		"a calendar skips its closed days":    {given{expr: "0 9 * * *", calendar: true}, "2027-02-19", "02-19 09:00, 02-20 09:00, 02-22 09:00"},
		"the last working day":                {given{expr: "0 17 L * *", roll: wake.RollPrevious}, "2027-10-01", "10-29 17:00, 11-30 17:00, 12-23 17:00, 01-31 17:00"},
		"what has rolled back is not doubled": {given{expr: "0 17 L * *", roll: wake.RollPrevious}, "2027-10-29 17:00", "11-30 17:00"},
		"what lands on one instant is one":    {given{expr: "0 9 * * *", roll: wake.RollNext}, "2027-01-08", "01-08 09:00, 01-11 09:00, 01-12 09:00"},
		"a time that Sunday lacks rolls whole": {
			given{expr: "30 2 * * *", roll: wake.RollNext}, "2027-03-27", "03-29 02:30, 03-30 02:30",
		},
		"nothing rolls in from before the start": {given{expr: "0 9 2 * *", start: "2027-01-03", roll: wake.RollNext}, "", "02-02 09:00"},
		"nothing rolls past the end":             {given{expr: "0 9 2 * *", end: "2027-01-03", roll: wake.RollNext}, "", "."},
	} {
		b := c.bounds(t)
		after, _ := when.Start(c.after, b.Zone)
		want, ends := strings.CutSuffix(c.want, ".")
		n := strings.Count(want, ",") + 1
		if ends {
			n++
		}
		var times []string
		for _, at := range firings(parse(t, c.expr).Within(b), cmp.Or(after, b.Anchor), n) {
			times = append(times, at.Format("01-02 15:04"))
		}
		if got := strings.Join(times, ", "); got != want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}

// The model moves each occurrence by itself, a day at a time.
func TestACalendarAgreesWithMovingEachOccurrence(t *testing.T) {
	random, start := rand.New(rand.NewPCG(1, 2)), date(2027, 1, 1)
	end := start.AddDate(0, 3, 0)
	for _, text := range []string{"0 9,17 * * *", "0 17 L * *", "@every 31h", "FREQ=HOURLY;INTERVAL=17", "FREQ=WEEKLY;BYDAY=SA,SU,MO;BYHOUR=8"} {
		for range 30 {
			days := wake.Calendar{Closed: []time.Weekday{time.Weekday(random.IntN(7)), time.Weekday(random.IntN(7))}}
			for range 6 {
				first := start.AddDate(0, 0, random.IntN(100))
				days.Remove = append(days.Remove, wake.DateRange{First: first, Last: first.AddDate(0, 0, random.IntN(6))})
				days.Add = append(days.Add, wake.DateRange{First: start.AddDate(0, 0, random.IntN(100))})
			}
			plain := trigger.Bounds{Zone: time.UTC, Start: start}
			for roll, step := range map[wake.Roll]int{"": 0, wake.RollNext: 1, wake.RollPrevious: -1} {
				var want []time.Time
				for _, at := range firings(parse(t, text).Within(plain), time.Time{}, 300) {
					for step != 0 && !isOpen(days, at) {
						at = at.AddDate(0, 0, step)
					}
					if isOpen(days, at) && !at.Before(start) && !at.After(end) {
						want = append(want, at)
					}
				}
				slices.SortFunc(want, time.Time.Compare)
				b := plain
				b.Calendar, _ = calendar.New("c", days)
				b.Roll, b.End = roll, end
				if got := firings(parse(t, text).Within(b), time.Time{}, 1000); !slices.EqualFunc(got, slices.Compact(want), time.Time.Equal) {
					t.Fatalf("%s, rolling %q, in %v:\n got %v\nwant %v", text, roll, days, got, want)
				}
			}
		}
	}
}

func isOpen(c wake.Calendar, at time.Time) bool {
	day := at.Truncate(when.Day)
	holds := func(d wake.DateRange) bool { return !day.Before(d.First) && !day.After(cmp.Or(d.Last, d.First)) }
	return slices.ContainsFunc(c.Add, holds) || !slices.Contains(c.Closed, at.Weekday()) && !slices.ContainsFunc(c.Remove, holds)
}

func TestDescribe(t *testing.T) {
	for g, want := range map[given]string{
		{expr: "@every 1h30m"}: "every 90 minutes",
		{expr: "@every 60m"}:   "every hour",
		{expr: "@every 1d"}:    "every 24 hours",
		{expr: "@every 2w"}:    "every 14 days",
		{expr: "@every 1.5s"}:  "every 1.500 seconds",
		{expr: "FREQ=WEEKLY;INTERVAL=2;BYDAY=MO;BYHOUR=9", start: "2027-01-04", end: "2027-06-30"}: "every 2 weeks, on Monday, at 09:00, starting Mon 2027-01-04, ending Wed 2027-06-30",
		{expr: "FREQ=YEARLY", start: "2027-03-05 08:30"}:                                           "every year, in March, on the 5th day of the month, at 08:30, starting Fri 2027-03-05 08:30",
		{expr: "FREQ=MONTHLY;BYDAY=MO,TU,WE,TH,FR;BYSETPOS=-1;BYHOUR=17"}:                          "every month, on Monday to Friday, at 17:00, but only the last of those in the month",
		{expr: "FREQ=MONTHLY;BYDAY=1MO,-2FR;COUNT=3"}:                                              "every month, on the 1st Monday and the 2nd last Friday, at 00:00, 3 times",
		{expr: "FREQ=MONTHLY;BYDAY=FR;BYMONTHDAY=13;UNTIL=20300101"}:                               "every month, on the 13th day of the month, but only on Friday, at 00:00, until Tue 2030-01-01",
		{expr: "FREQ=MINUTELY;INTERVAL=20;BYHOUR=9,10,11;BYDAY=SU,SA"}:                             "every 20 minutes, on Saturday and Sunday, in hours 9 to 11",
		{expr: "FREQ=HOURLY;INTERVAL=5"}:                                                           "every 5 hours, at minute 0",
		{expr: "0 9 * * *", calendar: true}:                                                        "at 09:00, every day, only on the open days of the calendar work",
		{expr: "0 17 L * *", roll: wake.RollPrevious}:                                              "at 17:00, on the last day of the month, or on the open day before if the calendar work is closed",
	} {
		within := parse(t, g.expr).Within(g.bounds(t))
		if got := within.Describe(); got != want {
			t.Errorf("%s:\n got %s\nwant %s", g.expr, got, want)
		}
	}
}

var mistakes = map[string]string{
	"@every":          "is not a delay",
	"@every 90":       "add a unit",
	"@every 0s":       "the shortest interval is 1s",
	"@every 2 months": "unknown unit",
	"*/90 * * * *":    `did you mean "@every 90m" (every 90 minutes)?`,
	"0 */36 * * *":    `did you mean "@every 36h"`,
	"*/30 * * * * *":  `ambiguous: some crons put seconds first, and others a year last; did you mean "@every 30s"`,
	"0 0 9 * * 1-5":   `ambiguous: some crons put seconds first, and others a year last; did you mean "0 9 * * 1-5"`,
	"every 2 hours":   `did you mean "@every 2 hours"`,

	"BYDAY=MO":                          "it needs FREQ",
	"FREQ=WEEKY":                        `did you mean "WEEKLY"?`,
	"FREQ=DAILY;BYHOURS=9":              `did you mean "BYHOUR"?`,
	"FREQ=DAILY;BYHOUR=24":              `BYHOUR: "24" is not a number from 0 to 23`,
	"FREQ=DAILY;BYHOUR=9;BYHOUR=10":     "BYHOUR is given twice",
	"FREQ=DAILY;INTERVAL=0":             "INTERVAL:",
	"FREQ=DAILY;COUNT=2;UNTIL=20270101": "COUNT and UNTIL conflict",
	"FREQ=DAILY;UNTIL=20270230":         "UNTIL:",
	"FREQ=WEEKLY;BYDAY=2MO":             "only with FREQ=MONTHLY",
	"FREQ=WEEKLY;BYDAY=MO-FR":           "is not a weekday",
	"FREQ=MONTHLY;BYMONTHDAY=0":         "from 1 to 31, or from -1 to -31",

	"DTSTART:20270104T090000\nRRULE:FREQ=DAILY": "startAt",

	"FREQ=DAILY;BYHOUR=" + strings.Repeat("1,", 600): "over the limit of 1024",
}

func TestAMistakeIsRefusedWithItsCause(t *testing.T) {
	for text, cause := range mistakes {
		if _, err := trigger.Parse(text); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("%q: got %v, want %s", text, err, cause)
		}
	}
}

// neverFiring are triggers that parse and cannot fire, with the field to blame.
var neverFiring = map[given]string{
	{expr: "FREQ=YEARLY;BYMONTH=2;BYMONTHDAY=30"}:                                   "expression",
	{expr: "FREQ=SECONDLY;BYMONTH=4;BYMONTHDAY=31"}:                                 "expression",
	{expr: "FREQ=SECONDLY;INTERVAL=2;BYSECOND=1"}:                                   "expression",
	{expr: "FREQ=SECONDLY;BYSETPOS=2"}:                                              "expression",
	{expr: "FREQ=DAILY;BYSETPOS=2,3,4,5,-2"}:                                        "expression",
	{expr: "FREQ=MONTHLY;BYDAY=6MO"}:                                                "expression",
	{expr: "FREQ=YEARLY;BYWEEKNO=20;BYYEARDAY=1"}:                                   "expression",
	{expr: "FREQ=HOURLY;INTERVAL=2;BYHOUR=9"}:                                       "expression",
	{expr: "FREQ=SECONDLY;INTERVAL=122;BYSECOND=1;COUNT=9999", start: "2027-01-04"}: "expression",
	{expr: "FREQ=DAILY;INTERVAL=7;BYDAY=TU", start: "2027-01-04"}:                   "expression",
	{expr: "FREQ=DAILY;UNTIL=20270101", start: "2027-01-04"}:                        "expression",
	{expr: "@daily", start: "2027-01-04", end: "2027-01-03"}:                        "endAt",
	{expr: "@monthly", start: "2027-01-04", end: "2027-01-30"}:                      "endAt",
	{expr: "0 9 * * sun", calendar: true}:                                           "calendar",
	{expr: "FREQ=SECONDLY;BYDAY=SU", calendar: true}:                                "calendar",
	{expr: "@every 1w", start: "2027-01-03 12:00", calendar: true}:                  "calendar",
	{expr: "0 9 * * *", start: "2027-12-24", end: "2027-12-31", calendar: true}:     "calendar",
}

func check(t testing.TB, g given, now time.Time) error {
	e, b := parse(t, g.expr), g.bounds(t)
	return cmp.Or(e.Check(b), e.CheckCalendar(b, now))
}

func TestWhatNeverFiresIsRefused(t *testing.T) {
	for g, field := range neverFiring {
		if err := check(t, g, date(2027, 1, 1)); refusal.FieldOf(err) != field {
			t.Errorf("%+v: got %v, want a fault in %s", g, err, field)
		}
	}
}

func TestWhatHasFiredIsNotRefusedLater(t *testing.T) {
	for _, g := range []given{
		{expr: "@daily", end: "2027-01-03"},
		{expr: "@daily", start: "2027-01-01", end: "2027-01-05", calendar: true},
		{expr: "FREQ=DAILY;UNTIL=20270105", calendar: true},
		{expr: "FREQ=DAILY;BYHOUR=9;UNTIL=20300331", calendar: true},
		{expr: "0 9 * * sat", calendar: true},
		{expr: "FREQ=WEEKLY", calendar: true},
		{expr: "FREQ=MONTHLY;BYMONTH=2"},
		{expr: "FREQ=HOURLY;INTERVAL=5;BYHOUR=9"},
	} {
		if err := check(t, g, date(2030, 3, 31)); err != nil {
			t.Errorf("%+v: %v", g, err)
		}
	}
}

func FuzzRule(f *testing.F) {
	for _, c := range rfcExamples {
		f.Add(c.rule, uint32(0), uint8(0))
	}
	for text := range mistakes {
		f.Add(text, uint32(0), uint8(1))
	}
	for g := range neverFiring {
		f.Add(g.expr, uint32(7e6), uint8(2))
	}
	f.Fuzz(func(t *testing.T, text string, seconds uint32, roll uint8) {
		e, err := trigger.Parse(text)
		if err != nil {
			if strings.ContainsFunc(err.Error(), unicode.IsControl) {
				t.Errorf("%q is not one line", err)
			}
			return
		}
		b := given{calendar: roll%4 == 3, roll: []wake.Roll{"", wake.RollNext, wake.RollPrevious, ""}[roll%4]}.bounds(t)
		b.Start = b.Anchor.Add(time.Duration(seconds) * time.Second)
		within, again := e.Within(b), parse(t, e.String()).Within(b)
		if words := within.Describe(); words != again.Describe() || len(words) > 1000 {
			t.Errorf("%q is described as %q, and once stored as %q", text, words, again.Describe())
		}
		times := firings(within, time.Time{}, 5)
		if err := e.Check(b); err != nil && times != nil {
			t.Errorf("%q fires, and is refused: %v", text, err)
		}
		last := b.Start.Add(-1)
		for _, at := range times {
			// Asking from just before an occurrence gives what the walk from the start gave.
			if same, _ := again.Next(at.Add(-1)); !at.After(last) || !same.Equal(at) || !b.Calendar.Open(calendar.DateOf(at)) {
				t.Fatalf("%q fires at %v after %v, and at %v when asked anew", text, at, last, same)
			}
			last = at
		}
	})
}

// BenchmarkRuleNext asks from each firing of a year for the next, with a start that is new and one that is a century old.
func BenchmarkRuleNext(b *testing.B) {
	for _, c := range [][2]string{
		{"daily", "FREQ=DAILY;BYHOUR=9"},
		{"fortnightly", "FREQ=WEEKLY;INTERVAL=2;BYDAY=MO;BYHOUR=9"},
		{"last-weekday", "FREQ=MONTHLY;BYDAY=MO,TU,WE,TH,FR;BYSETPOS=-1"},
		{"yearly", "FREQ=YEARLY;BYMONTH=11;BYDAY=4TH"},
		{"office-hours", "FREQ=MINUTELY;INTERVAL=20;BYHOUR=9,10,11,12,13,14,15,16"},
		{"every", "@every 90m"},
	} {
		for _, age := range []struct {
			name  string
			years int
		}{{"new", 0}, {"century", 100}} {
			b.Run(c[0]+"/start="+age.name, func(b *testing.B) {
				now := time.Now().Truncate(time.Hour)
				t := parse(b, c[1]).Within(trigger.Bounds{Zone: zone(b, "America/New_York"), Start: now.AddDate(-age.years, 0, 0)})
				asks := slices.DeleteFunc(firings(t, now, 1000), now.AddDate(1, 0, 1).Before)
				for i := 0; b.Loop(); i++ {
					t.Next(asks[i%len(asks)])
				}
			})
		}
	}
}

// BenchmarkRuleRead reads and checks the expressions that take longest.
func BenchmarkRuleRead(b *testing.B) {
	slow := []given{
		{expr: "FREQ=SECONDLY;INTERVAL=61;BYSECOND=1;BYMINUTE=1;COUNT=10000", start: "2027-01-04"},
		{expr: "FREQ=YEARLY;BYWEEKNO=1,53;BYDAY=MO;BYSETPOS=-1;COUNT=10000", start: "2027-01-04"},
	}
	for g := range neverFiring {
		slow = append(slow, g)
	}
	slices.SortFunc(slow, func(a, b given) int { return strings.Compare(a.expr, b.expr) })
	for _, g := range slow {
		b.Run(g.expr, func(b *testing.B) {
			for b.Loop() {
				_ = check(b, g, date(2027, 1, 1))
			}
		})
	}
}
