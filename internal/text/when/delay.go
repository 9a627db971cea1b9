// Package when reads and writes times as people and models do: delays,
// instants, zones and daily ranges.
package when

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// Day is 24 elapsed hours, whatever the clocks do.
const Day = 24 * time.Hour

const (
	maxDelay   = 100 * 365 * Day
	maxText    = 100
	delayForms = "write it like 90s, 30m, 1h30m, 2d or 1w"
)

var (
	delayTerm = regexp.MustCompile(`^(\d+(?:\.\d+)?|\.\d+)\s*([a-z]+)[\s,]*(?:and\s+)?`)
	// Many tools read M as months. Only after hours or before seconds is it plainly minutes.
	capitalM   = regexp.MustCompile(`(\d\s*(?i:h[a-z]*[\s,]*(?:and\s+)?))?([\d.]+)\s*M(?:[\s,]*([\d.]+\s*[sS])|[^a-zA-Z]|$)`)
	bareNumber = regexp.MustCompile(`^[-+]?[\d.]+(e[-+]?\d+)?$`)
)

func unit(name string) (time.Duration, bool) {
	switch name {
	case "ms", "millisecond", "milliseconds":
		return time.Millisecond, true
	case "s", "sec", "secs", "second", "seconds":
		return time.Second, true
	case "m", "min", "mins", "minute", "minutes":
		return time.Minute, true
	case "h", "hr", "hrs", "hour", "hours":
		return time.Hour, true
	case "d", "day", "days":
		return Day, true
	case "w", "wk", "wks", "week", "weeks":
		return 7 * Day, true
	}
	return 0, false
}

// Delay reads a length of elapsed time, such as "90s", "1h30m" or "2 days".
func Delay(text string) (time.Duration, error) {
	rest := strings.ToLower(strings.TrimSpace(text))
	rest = strings.TrimLeft(strings.TrimPrefix(rest, "in "), "+ ")
	switch {
	case rest == "" || len(text) > maxText:
		return 0, fmt.Errorf("%.40q is not a delay; %s", text, delayForms)
	case rest[0] == '-':
		return 0, fmt.Errorf("the delay %q is negative, so it lies in the past; %s", text, delayForms)
	case bareNumber.MatchString(rest):
		return 0, fmt.Errorf("the delay %q is a bare number; add a unit, as in %ss or %[2]sm", text, rest)
	}
	if m := capitalM.FindStringSubmatch(text); m != nil && m[1] == "" && m[3] == "" {
		return 0, fmt.Errorf("the M in the delay %q may mean minutes or months; write %sm for minutes, or days, as in 30d", text, m[2])
	}
	var total float64
	for rest != "" {
		term := delayTerm.FindStringSubmatch(rest)
		if term == nil {
			return 0, fmt.Errorf("%q is not a delay; %s", text, delayForms)
		}
		size, ok := unit(term[2])
		if !ok {
			return 0, fmt.Errorf("the delay %q has the unknown unit %q; the units are s, m, h, d and w", text, term[2])
		}
		count, _ := strconv.ParseFloat(term[1], 64) // the pattern admits only numbers
		total += count * float64(size)
		rest = rest[len(term[0]):]
	}
	if total > float64(maxDelay) {
		return 0, fmt.Errorf("the delay %q is too long; the most is 100 years", text)
	}
	return time.Duration(math.Round(total)), nil
}

// Span writes a length of time in its two largest units: "3m", "1h30m", "2d4h".
func Span(d time.Duration) string {
	if d > 0 && d < time.Second {
		return max(d.Round(time.Millisecond), time.Millisecond).String()
	}
	units := []struct {
		size time.Duration
		name string
	}{{Day, "d"}, {time.Hour, "h"}, {time.Minute, "m"}, {time.Second, "s"}}
	for i, large := range units[:len(units)-1] {
		small := units[i+1]
		if d.Round(time.Second) < large.size {
			continue
		}
		d = d.Round(small.size)
		if d%large.size == 0 {
			return fmt.Sprintf("%d%s", d/large.size, large.name)
		}
		return fmt.Sprintf("%d%s%d%s", d/large.size, large.name, d%large.size/small.size, small.name)
	}
	return fmt.Sprintf("%ds", max(d.Round(time.Second), 0)/time.Second)
}

// Exact writes a length of time so that [Delay] reads it back as it is. Zero is "".
func Exact(d time.Duration) (text string) {
	for _, name := range []string{"d", "h", "m"} {
		if size, _ := unit(name); d >= size {
			text, d = fmt.Sprintf("%s%d%s", text, d/size, name), d%size
		}
	}
	if d > 0 {
		text += strconv.FormatFloat(d.Seconds(), 'f', -1, 64) + "s"
	}
	return text
}
