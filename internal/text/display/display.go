// Package display words things for a terminal. What a model or a stranger wrote
// passes through here, so that it stays text and cannot drive the terminal.
package display

import (
	"fmt"
	"regexp"
	"strings"
	"time"
	"unicode"

	"github.com/charmbracelet/x/ansi"

	"github.com/rouse/rouse/internal/text/when"
)

// Text returns s with each control character but newline and tab made visible.
func Text(s string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case r == '\n' || r == '\t':
			return r
		case r < ' ':
			return '␀' + r // Unicode has a picture of each, in the same order
		case unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r):
			return unicode.ReplacementChar
		}
		return r
	}, strings.ReplaceAll(s, "\r\n", "\n"))
}

// Line returns the start of s as safe text on one line of at most width cells.
func Line(s string, width int) string {
	const maxBytesPerCell = 32
	s = s[:min(len(s), (width+1)*maxBytesPerCell)]
	return ansi.Truncate(Text(strings.Join(strings.Fields(s), " ")), width, "…")
}

// Titled returns a schedule's id, with its title if it has one.
func Titled(id, title string) string {
	if title == "" {
		return id
	}
	return id + " “" + title + "”"
}

// Countdown words the time that is left: "45s", "3m", "1h30m", or "now".
func Countdown(d time.Duration) string {
	switch {
	case d <= 0:
		return "now"
	case d < time.Minute:
		return when.Span((d + time.Second - 1).Truncate(time.Second))
	default:
		return when.Span(d.Round(time.Minute))
	}
}

// Elapsed words how long something took.
func Elapsed(d time.Duration) string {
	if d < 10*time.Second {
		return fmt.Sprintf("%.1fs", max(d, 0).Seconds())
	}
	return when.Span(d.Round(time.Second))
}

// Took words how long a turn ran. After a crash, d only reaches to the last recorded step, so it is a lower bound.
func Took(d time.Duration, crashed bool) string {
	switch {
	case !crashed:
		return Elapsed(d)
	case d < 100*time.Millisecond:
		return "an unknown time"
	}
	return "at least " + Elapsed(d)
}

// Time words an instant for a column, with its year and zone; the zero time is "-".
func Time(t time.Time, zone *time.Location) string {
	if t.IsZero() {
		return "-"
	}
	return t.In(zone).Format("2006-01-02 15:04:05 MST")
}

// Tokens words a number of tokens briefly: "950", "12.3k", "4.5M".
func Tokens(n int64) string {
	switch {
	case n < 1e3:
		return fmt.Sprint(n)
	case n < 1e6:
		return fmt.Sprintf("%.1fk", float64(n)/1e3)
	default:
		return fmt.Sprintf("%.1fM", float64(n)/1e6)
	}
}

// USD words an amount to the cent, or to four places if it is below a cent.
func USD(amount float64) string {
	if amount > 0 && amount < 0.01 {
		return fmt.Sprintf("$%.4f", amount)
	}
	return fmt.Sprintf("$%.2f", amount)
}

// Turns names one or more turns: "turn 7", "turns 7, 9".
func Turns(ids []int64) string {
	if len(ids) == 1 {
		return fmt.Sprint("turn ", ids[0])
	}
	return "turns " + strings.ReplaceAll(strings.Trim(fmt.Sprint(ids), "[]"), " ", ", ")
}

var plainWord = regexp.MustCompile(`^[\w./@:=+-]+$`)

// Word returns s as one word of a command that a person is to paste into a shell.
func Word(s string) string {
	if plainWord.MatchString(s) {
		return s
	}
	return "'" + strings.ReplaceAll(s, "'", `'\''`) + "'"
}
