package config_test

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/rouse/rouse/internal/config"
	"github.com/rouse/rouse/internal/config/ical"
	"github.com/rouse/rouse/internal/rules/calendar"
	"github.com/rouse/rouse/internal/rules/schedule"
	"github.com/rouse/rouse/internal/testkit/expect"
	"github.com/rouse/rouse/internal/testkit/must"
)

const holidays = "\uFEFFBEGIN:VCALENDAR\r\n" +
	"BEGIN:VEVENT\r\nDTSTART;VALUE=DATE:20260101\r\nRRULE:FREQ=YEARLY;COUNT=2;BYMONTH=1;BYMONTHDAY=1\r\nEND:VEVENT\r\n" +
	"BEGIN:VEVENT\r\nDTSTART;VALUE=DATE:20270106\r\nEND:VEVENT\r\n" +
	"BEGIN:VEVENT\r\nDTSTART;VALUE=DATE:20270331\r\nEND:VEVENT\r\nEND:VCALENDAR\r\n"

// withHolidays writes a config, with holidays.ics beside it, whose one schedule has these keys.
func withHolidays(t *testing.T, calendars, keys string) string {
	path := write(t, "timeZone: Europe/Berlin\n"+calendars+"\nagents:\n  - id: a\n    runner: pi\n    schedules:\n      - {body: Go., "+keys+"}\n")
	rewrite(t, filepath.Join(filepath.Dir(path), "holidays.ics"), holidays)
	return path
}

func TestEachRecipeFiresWhenItsPageSays(t *testing.T) {
	home(t)
	page := regexp.MustCompile(`(?s)\n## Examples\n.*?\n## `).FindString(readFiles(t, "../../docs/cron.md"))
	calendars := regexp.MustCompile("(?s)```yaml\n(.*?)```").FindStringSubmatch(page)[1]
	rows := regexp.MustCompile("(?m)^\\| (.*) \\| `(.*)` \\| (.*) \\|$").FindAllStringSubmatch(page, -1)
	if len(rows) < 20 {
		t.Errorf("the page has %d recipes", len(rows))
	}
	for _, row := range rows {
		cfg := loadFile(t, withHolidays(t, calendars, row[2]))
		now := time.Date(2027, time.January, 1, 10, 0, 0, 0, cfg.Zone)
		var times []string
		for at := range schedule.Preview(cfg.Agents[0].Schedules[0], cfg.Calendars, now).Times(now) {
			if times = append(times, at.In(cfg.Zone).Format("Mon 2 Jan 15:04")); len(times) == 3 {
				break
			}
		}
		expect.Equal(t, row[1], strings.Join(times, ", "), row[3])
	}
}

func TestACalendarIsReadAsPeopleWriteIt(t *testing.T) {
	home(t)
	for keys, want := range map[string]string{ // the week from Monday 2027-01-04
		"days: Mon-Fri":                                         "MTWTF..",
		"days: [sat, Sunday]":                                   ".....SS",
		`days: "sun to tues, 4"`:                                "MT.T..S",
		"remove: holidays.ics":                                  "MT.TFSS",
		"days: none, add: [./holidays.ics, 9 Jan 2027]":         "..W..S.",
		"remove: [2027-01-05 .. 2027-01-09], add: [2027-01-07]": "M..T..S",
	} {
		c := loadFile(t, withHolidays(t, "calendars: {c: {"+keys+"}}", "expression: '@daily'")).Calendars["c"]
		week := []byte("MTWTFSS")
		for i := range week {
			if !c.Open(calendar.DateOf(time.Date(2027, time.January, 4+i, 0, 0, 0, 0, time.UTC))) {
				week[i] = '.'
			}
		}
		expect.Equal(t, keys, string(week), want)
	}
}

func TestACalendarRunsOutWithItsFilesOrElseItsDates(t *testing.T) {
	home(t)
	path := withHolidays(t, "calendars: {file: {remove: [holidays.ics, 2030-01-01]}, dates: {remove: [2030-01-01]}}", "expression: '@daily'")
	cfg := loadFile(t, path)
	expect.Equal(t, "with a file", cfg.Calendars["file"].KnownUntil.Format(time.DateOnly), "2027-03-31")
	expect.Equal(t, "without", cfg.Calendars["dates"].KnownUntil.Format(time.DateOnly), "2030-01-01")
}

func TestAWrongTriggerOrCalendarIsOneFaultOnItsLine(t *testing.T) {
	home(t)
	const daily = "expression: '@daily', calendar: c"
	for _, c := range []struct{ calendar, keys, want string }{
		{"days: none", daily, ":2: c: it has no open day"},
		{"remove: [2000-01-01..2999-01-01]", daily, ":2: c: it has no open day"},
		{"days: mon-fry", daily, `:2: days: "mon-fry" is not a weekday`},
		{"days: none, add: [2027-02-30]", daily, `:2: add: "2027-02-30" is not a valid date`},
		{"remove: [01/02/2027]", daily, "is ambiguous"},
		{"remove: [2027-02-03..2027-02-01]", daily, "ends before it starts"},
		{"remove: [../gone.ics]", daily, ":2: remove: there is no file"},
		{"remove: [cut.ics]", daily, "cut.ics: it is cut off"},
		{"remove: [large.ics]", daily, "larger than 8 MiB"},
		{"remove: [/]", daily, "not a plain file"},
		{"remove: ['webcal://localhost/hunter2']", daily, "download it"},
		{"", "expression: '@daily', calendar: work", `:7: calendar: there is no calendar "work"`},
		{"days: mon-fri", "expression: '0 9 * * sat', calendar: c", ":7: calendar: it never fires"},
		{"", "expression: '@daily', roll: next", ":7: roll: a roll moves"},
		{"", "expression: '@daily', startAt: 2027-02-02, endAt: 2027-02-01", ":7: endAt: the end, Mon 2027-02-01 23:59:59"},
		{"", "expression: '@daily', startAt: soon", ":7: startAt:"},
		{"", "expression: '@daily', count: 0", ":7: count:"},
		{"", "expression: 'FREQ=YEARLY;BYMONTH=2;BYMONTHDAY=30'", ":7: expression: the rule never fires"},
		{"", "runAt: 2027-02-02 09:00, count: 2", ":7: count: only a schedule with an expression takes count"},
	} {
		path := withHolidays(t, "calendars: {c: {"+c.calendar+"}}", c.keys)
		dir := filepath.Dir(path)
		rewrite(t, dir+"/cut.ics", holidays[:100])
		rewrite(t, dir+"/large.ics", holidays)
		must.Do(t, os.Truncate(dir+"/large.ics", ical.MaxSize+1))
		_, err := config.Load(path, catalog)
		if err == nil || !strings.Contains(err.Error(), c.want) || strings.Contains(err.Error(), "\n") || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s and %s: got %v, want only %s", c.calendar, c.keys, err, c.want)
		}
	}
}
