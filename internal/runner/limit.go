package runner

import (
	"cmp"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/rouse/rouse/internal/text/when"
	"github.com/rouse/rouse/wake"
)

// tokenRate matches a limit on the tokens of one minute, which one large prompt can meet however long it waits.
var tokenRate = regexp.MustCompile(`(?i)tokens[ _]?per[ _]?min|\bTPM\b|input_token_count`)

// Limit returns the error of a turn that its provider has refused for a limit. The caller must know that from a status
// or a code, since other errors can quote what a stranger wrote. Without until, the time is looked for in the words of
// said; now is in the zone of the program that wrote them.
//
// A refusal that the prompt's size may have caused is returned as it is. Otherwise one large message could hold up all others.
func Limit(said error, until, now time.Time) error {
	text := said.Error()
	if Overflow.MatchString(text) || tokenRate.MatchString(text) {
		return said
	}
	if until.IsZero() {
		until = ResetTime(text, now)
	}
	return &wake.LimitError{Until: until, Err: said}
}

const delayPart = `(\d+(?:\.\d+)?) ?(d|h|ms|m|s)(?:ays?|ours?|rs?|inutes?|ins?|econds?|ecs?)?`

var (
	// As in "reset after 4h0m0s", "Try again in ~240 min", "reset in 2 days 4 hours" and "requested 14400s retry delay".
	statedDelay = regexp.MustCompile(`(?i)(?:(?:try again|retry|resets?) (?:in|after)|server requested) ~?((?:` + delayPart + `,? ?)+)\b`)
	delayParts  = regexp.MustCompile(delayPart)
	delayUnits  = map[string]time.Duration{"d": when.Day, "h": time.Hour, "m": time.Minute, "s": time.Second, "ms": time.Millisecond}

	// As in "resets 1:13am (UTC)", "resets Jan 3, 5pm (Europe/Berlin)" and "try again at Dec 27th, 2026 1:14 AM".
	statedClock = regexp.MustCompile(`(?i)(?:resets?(?: at)?|try again at) (?:([a-z]{3} \d\d?)(?:st|nd|rd|th)?,? (?:(\d{4}),? )?(?:at )?)?` +
		`(\d\d?)(?::(\d\d))?\pZ?([ap]m)(?: \(([\w/+-]+)\))?`)
)

// ResetTime returns when a provider's words say that its limit ends, or zero. A time of day is in now's zone, unless it names its own.
func ResetTime(text string, now time.Time) time.Time {
	if match := statedClock.FindStringSubmatch(text); match != nil {
		if zone, err := when.Zone(match[6]); match[6] != "" && err == nil {
			now = now.In(zone)
		}
		return nextClock(match[1], match[2], match[3]+":"+cmp.Or(match[4], "00")+strings.ToLower(match[5]), now)
	}
	match := statedDelay.FindStringSubmatch(text)
	if match == nil {
		return time.Time{}
	}
	var seconds float64
	for _, part := range delayParts.FindAllStringSubmatch(strings.ToLower(match[1]), -1) {
		n, _ := strconv.ParseFloat(part[1], 64)
		seconds += n * delayUnits[part[2]].Seconds()
	}
	return addSeconds(now, seconds)
}

// nextClock returns the end of the next minute that has this time of day, and this day and year if they are given.
// One that has only just passed is not taken for tomorrow's.
func nextClock(day, year, clock string, now time.Time) time.Time {
	const justPassed = 10 * time.Minute
	t, err := time.ParseInLocation("Jan 2 2006 3:04pm", cmp.Or(day, now.Format("Jan 2"))+" "+cmp.Or(year, now.Format("2006"))+" "+clock, now.Location())
	switch {
	case err != nil:
		return time.Time{}
	case now.Sub(t) < justPassed:
	case day == "":
		t = t.AddDate(0, 0, 1)
	case year == "":
		t = t.AddDate(1, 0, 0)
	}
	return t.Add(time.Minute) // the seconds are left out
}

// RetryAfter reads when a response's headers say to try again: in milliseconds, in seconds, or as a date. Anything else gives zero.
func RetryAfter(header http.Header, now time.Time) time.Time {
	if ms, err := strconv.ParseFloat(header.Get("Retry-After-Ms"), 64); err == nil && ms >= 0 {
		return addSeconds(now, ms/1000)
	}
	if seconds, err := strconv.ParseFloat(header.Get("Retry-After"), 64); err == nil && seconds >= 0 {
		return addSeconds(now, seconds)
	}
	date, _ := http.ParseTime(header.Get("Retry-After"))
	return date
}

func addSeconds(now time.Time, seconds float64) time.Time {
	const maxDelay = 366 * when.Day // so that a wild number does not overflow
	return now.Add(time.Duration(min(seconds, maxDelay.Seconds()) * float64(time.Second)))
}
