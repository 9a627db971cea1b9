package importer

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/rouse/rouse/cron"
	"github.com/rouse/rouse/wake"
)

const maxExpression = 1024

// A dialect is how one scheduler reads a cron expression. In all of them a day that matches either
// day field is enough, unless one of the two is a wildcard. They differ in what counts as one.
type dialect struct {
	secondsAt int // the place of a sixth field
	// isWildcard is asked about a day field other than "*" that selects every value. other is the other day field.
	isWildcard func(other string) bool
}

var (
	croner     = dialect{0, func(string) bool { return false }}
	croniter   = dialect{5, func(other string) bool { return strings.Contains(other, "*") }}
	claudeCron = dialect{0, func(string) bool { return true }}
)

// The five fields.
const (
	minute = iota
	hour
	day
	month
	weekday
)

// A scale is the values that a field can have.
type scale struct {
	first, size int
	names       []string
}

var (
	weekdayNames = strings.Fields("SUN MON TUE WED THU FRI SAT")
	scales       = []scale{
		minute: {0, 60, nil}, hour: {0, 24, nil}, day: {1, 31, nil},
		month: {1, 12, strings.Fields("JAN FEB MAR APR MAY JUN JUL AUG SEP OCT NOV DEC")}, weekday: {0, 7, weekdayNames},
	}

	lastWeekday = regexp.MustCompile(`(?i)\bL(\d)\b|\b(\w+)#L\b`)
	openStep    = regexp.MustCompile(`(^|,)(\w+)/`)
	yearRange   = regexp.MustCompile(`^(\d{4})(?:-(\d{4}))?$`)
)

// setCron gives the job an expression that fires when text does in the dialect.
// What it cannot translate it leaves as it is, for rouse's own parser to refuse.
func (j *job) setCron(text string, d dialect) {
	j.Kind, j.Expression = wake.Cron, text
	f := strings.Fields(strings.ReplaceAll(text, "?", "*"))
	if len(f) < 5 || len(f) > 7 || len(text) > maxExpression {
		return
	}
	seconds := "0"
	if len(f) == 7 {
		j.setYears(f[6])
	}
	if len(f) > 5 {
		seconds = f[d.secondsAt]
		f = slices.Delete(f[:6], d.secondsAt, d.secondsAt+1)
	}
	var needsBoth bool // croner's mark for a day that must match both fields
	f[weekday], needsBoth = strings.CutPrefix(f[weekday], "+")
	f[weekday] = lastWeekday.ReplaceAllString(f[weekday], "${1}${2}L")
	f[weekday] = openStep.ReplaceAllString(f[weekday], "${1}${2}-6/") // rouse would count on to 7
	expandRefused(f)
	if !needsBoth {
		d.rewriteDays(f)
	}
	j.Expression = strings.Join(f, " ")

	twoDayFields, onTheMinute := f[day] != "*" && f[weekday] != "*", slices.Equal(scales[minute].values(seconds), []int{0})
	rule, isRule := asRule(seconds, f)
	switch {
	case onTheMinute && (!twoDayFields || !needsBoth):
	case isRule && (!twoDayFields || needsBoth):
		j.Expression = rule
	case twoDayFields && needsBoth:
		j.leaveOut("rouse has no expression for %q; write it as a recurrence rule", text)
	default:
		j.noteLost("the seconds of %q; it fires at the start of the minute", text)
	}
}

func (j *job) setYears(field string) {
	if field == "*" {
		return
	}
	m := yearRange.FindStringSubmatch(field)
	if m == nil {
		j.leaveOut("its years, %.40q, are not one range", field)
		return
	}
	first, _ := strconv.Atoi(m[1]) // the pattern admits only digits
	last, _ := strconv.Atoi(cmp.Or(m[2], m[1]))
	j.StartAt = time.Date(first, time.January, 1, 0, 0, 0, 0, j.zone)
	j.EndAt = time.Date(last, time.December, 31, 23, 59, 59, 0, j.zone)
}

// expandRefused replaces each field that rouse would refuse, such as a range that wraps, by the list of its values.
func expandRefused(f []string) {
	for i, field := range f {
		alone := []string{"*", "*", "*", "*", "*"}
		alone[i] = field
		if _, err := cron.Parse(strings.Join(alone, " ")); err != nil {
			f[i] = cmp.Or(commaList(scales[i].values(field), strconv.Itoa), field)
		}
	}
}

// rewriteDays keeps the meaning of the two day fields, since rouse takes any that begins with "*" for a wildcard.
func (d dialect) rewriteDays(f []string) {
	switch dayField, weekdayField := f[day], f[weekday]; {
	case dayField == "*" || weekdayField == "*":
	case scales[day].isAll(dayField) && d.isWildcard(weekdayField):
		f[day] = "*"
	case scales[weekday].isAll(weekdayField) && d.isWildcard(dayField):
		f[weekday] = "*"
	default:
		f[day], f[weekday] = strings.ReplaceAll(dayField, "*", "1-31"), strings.ReplaceAll(weekdayField, "*", "0-6")
	}
}

// asRule writes plain fields as a recurrence rule, which has seconds, and in which a day must match both day fields.
func asRule(seconds string, f []string) (rule string, ok bool) {
	rule, ok = "FREQ=DAILY", true
	if scales[hour].isAll(f[hour]) {
		rule = "FREQ=HOURLY" // so that it follows the clock through a change, as the cron does
	}
	add := func(name string, s scale, field string, spell func(int) string) {
		values := s.values(field)
		ok = ok && values != nil
		if len(values) < s.size || s.size == 60 { // a rule takes missing minutes and seconds from its start
			rule += fmt.Sprintf(";%s=%s", name, commaList(values, spell))
		}
	}
	add("BYMONTH", scales[month], f[month], strconv.Itoa)
	add("BYMONTHDAY", scales[day], f[day], strconv.Itoa)
	add("BYDAY", scales[weekday], f[weekday], func(n int) string { return weekdayNames[n][:2] })
	add("BYHOUR", scales[hour], f[hour], strconv.Itoa)
	if scales[hour].isAll(f[hour]) && scales[minute].isAll(f[minute]) {
		rule = strings.Replace(rule, "HOURLY", "MINUTELY", 1)
	} else {
		add("BYMINUTE", scales[minute], f[minute], strconv.Itoa)
	}
	add("BYSECOND", scales[minute], seconds, strconv.Itoa)
	return rule, ok
}

func commaList(values []int, spell func(int) string) string {
	texts := make([]string, len(values))
	for i, n := range values {
		texts[i] = spell(n)
	}
	return strings.Join(texts, ",")
}

func (s scale) isAll(field string) bool { return len(s.values(field)) == s.size }

// values returns what a field selects, in order. It is nil unless the field has only values, ranges and steps.
func (s scale) values(field string) (values []int) {
	for item := range strings.SplitSeq(field, ",") {
		span, stepText, stepped := strings.Cut(item, "/")
		first, last, ok := s.bounds(span, stepped)
		step, err := strconv.ParseUint(cmp.Or(stepText, "1"), 10, 16)
		if !ok || err != nil || step == 0 {
			return nil
		}
		for n := first; n <= last; n += int(step) {
			values = append(values, s.first+(n-s.first)%s.size)
		}
	}
	slices.Sort(values)
	return slices.Compact(values)
}

// bounds returns a last value that lies past the field's end if the range wraps.
func (s scale) bounds(span string, stepped bool) (first, last int, ok bool) {
	end := s.first + s.size - 1
	if span == "*" {
		return s.first, end, true
	}
	from, to, ranged := strings.Cut(span, "-")
	switch first, last = s.value(from), s.value(to); {
	case !ranged && stepped:
		last = end
	case !ranged:
		last = first
	case 0 <= last && last < first:
		last += s.size
	}
	return first, last, min(first, last) >= 0
}

// value returns -1 for text that is no value of the field.
func (s scale) value(text string) int {
	if i := slices.Index(s.names, strings.ToUpper(text)); i >= 0 {
		return s.first + i
	}
	n, err := strconv.Atoi(text)
	if isSunday := s.size == 7 && n == 7; err != nil || n < s.first || n >= s.first+s.size && !isSunday {
		return -1
	}
	return n
}
