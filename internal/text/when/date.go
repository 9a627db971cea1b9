package when

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/rouse/rouse/internal/rules/wall"
)

// Date reads a date with no time of day, and returns its midnight in UTC.
func Date(text string) (time.Time, error) {
	if len(text) <= maxText {
		for _, layout := range dateLayouts {
			if t, err := time.Parse(layout, tidy(text)); err == nil {
				return t, CheckYear(t)
			}
		}
	}
	if slashDate.MatchString(text) {
		return time.Time{}, fmt.Errorf("%.40q is ambiguous: it may put the day or the month first; write it like 2027-01-05", text)
	}
	return time.Time{}, fmt.Errorf("%.40q is not a valid date; write it like 2027-01-05", text)
}

// Start is like [Instant], and reads a bare date as the start of that day.
func Start(text string, zone *time.Location) (time.Time, error) {
	if date, err := Date(text); err == nil {
		return wall.Instant(date.Unix(), zone), nil
	}
	return Instant(text, zone)
}

// End is like [Instant], and reads a bare date as the last second of that day.
func End(text string, zone *time.Location) (time.Time, error) {
	if date, err := Date(text); err == nil {
		return wall.Instant(date.Unix()+wall.Day, zone).Add(-time.Second), nil
	}
	return Instant(text, zone)
}

// Until reads the end of a wait: a delay from now, or what [Start] reads in now's zone. It refuses a time that is not after now.
func Until(text string, now time.Time) (time.Time, error) {
	end, err := Start(text, now.Location())
	if wait, notDelay := Delay(text); notDelay == nil {
		end, err = now.Add(wait), nil
	}
	switch {
	case err != nil:
		return end, fmt.Errorf("%w; a date alone or a delay such as 2h will do too", err)
	case !end.After(now):
		return end, fmt.Errorf("%s is in the past; it is now %s", Show(end), Show(now))
	}
	return end.Truncate(time.Microsecond), nil
}

// Weekdays reads a list such as "mon-fri" or "sat, sun", or "all" or "none". A range may wrap around, as "sat-wed" does.
func Weekdays(text string) (days []time.Weekday, _ error) {
	switch text = strings.ToLower(strings.TrimSpace(text)); text {
	case "none":
		return nil, nil
	case "all", "*":
		text = "mon-sun"
	}
	for _, item := range weekdaySeparator.Split(weekdayRange.ReplaceAllString(text, "-"), -1) {
		from, to, ranged := strings.Cut(item, "-")
		if !ranged {
			to = from
		}
		first, last := weekday(from), weekday(to)
		if first < 0 || last < 0 {
			return nil, fmt.Errorf("%.40q is not a weekday or a range of them; write it like mon-fri, or mon,wed,sat", item)
		}
		for day := first; day <= first+(last-first+7)%7; day++ {
			days = append(days, day%7)
		}
	}
	return days, nil
}

var (
	weekdayRange     = regexp.MustCompile(`\s*(-|–|\.\.|\bto\b)\s*`)
	weekdaySeparator = regexp.MustCompile(`[\s,]+`)
)

// weekday reads the first two or more letters of a weekday's name, or its number as cron has it. It returns -1 for anything else.
func weekday(text string) time.Weekday {
	for n := range time.Weekday(8) {
		if len(text) >= 2 && strings.HasPrefix(strings.ToLower((n%7).String()), text) || text == strconv.Itoa(int(n)) {
			return n % 7
		}
	}
	return -1
}
