package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/rouse/rouse/internal/api"
	"github.com/rouse/rouse/internal/text/display"
	"github.com/rouse/rouse/internal/text/when"
	"github.com/rouse/rouse/internal/text/words"
)

func planText(p api.Plan) string {
	zone := when.ZoneOr(p.TimeZone, p.From.Location()) // a host's zone may have no name, and only an offset
	what := "What the daemon will fire"
	if p.Source == "file" {
		what = "What the config file would fire"
	}
	parts := []string{fmt.Sprintf("%s until %s:\n", what, when.Show(p.To.In(zone)))}
	if len(p.Schedules) == 0 {
		return parts[0] + "\nNothing: there are no schedules."
	}
	parts = append(parts, planDays(p, zone), planTable(p), planTotals(p))
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), "\n")
}

// planDays lists the days on which something happens. A run of days that are all alike is listed once.
func planDays(p api.Plan, zone *time.Location) string {
	type run struct{ first, last, lines string }
	var runs []run
	for _, day := range p.Days {
		date, _ := time.Parse(time.DateOnly, day.Date)
		name, lines := date.Format("Mon 2006-01-02"), dayLines(day, p.Schedules, zone)
		if n := len(runs); n > 0 && runs[n-1].lines == lines {
			runs[n-1].last = " to " + name + ", each day"
		} else {
			runs = append(runs, run{first: name, lines: lines})
		}
	}
	var text strings.Builder
	for _, r := range runs {
		if r.lines != "" {
			text.WriteString(r.first + r.last + "\n" + r.lines)
		}
	}
	return text.String()
}

func dayLines(day api.PlanDay, schedules []api.Planned, zone *time.Location) string {
	var rows [][]string
	unlisted := day.Fires
	for _, e := range day.Entries {
		unlisted -= e.Fires
		clock, remarks := planClock(e.At.In(zone)), entryRemarks(e, zone)
		var s api.Planned
		if i := slices.IndexFunc(schedules, func(s api.Planned) bool { return s.ID == e.Schedule }); i >= 0 {
			s = schedules[i]
		}
		if e.Fires > 1 {
			clock += "-" + planClock(e.LastAt.In(zone))
		} else if own, err := when.Zone(s.TimeZone); err == nil && planClock(e.At.In(own)) != clock {
			remarks = append(remarks, planClock(e.At.In(own))+" in "+own.String())
		}
		if len(day.ClockChanges) > 0 && e.Fires == 1 {
			clock += e.At.In(zone).Format(" MST") // the same time may come twice
		}
		rows = append(rows, []string{"", clock, listedAs(e.Schedule, s.Title), strings.Join(remarks, "; ")})
	}
	var text strings.Builder
	for _, c := range day.ClockChanges {
		text.WriteString("  ! " + clockChangeText(c) + "\n")
	}
	text.WriteString(display.Table(rows))
	if unlisted > 0 {
		fmt.Fprintf(&text, "  and %s of other schedules\n", words.Count(unlisted, "occurrence"))
	}
	return text.String()
}

func planClock(t time.Time) string {
	if t.Second() != 0 {
		return t.Format(time.TimeOnly)
	}
	return t.Format("15:04")
}

func entryRemarks(e api.PlanEntry, zone *time.Location) (remarks []string) {
	if e.Fires > 1 {
		remarks = append(remarks, words.Count(e.Fires, "time"))
	}
	var quiet []string
	add := func(n int, fate string) {
		if n > 0 && e.Fires > 1 {
			quiet = append(quiet, fmt.Sprint(n, " ", fate))
		} else if n > 0 {
			quiet = append(quiet, fate)
		}
	}
	add(e.Held, "held until "+planClock(e.HeldUntil.In(zone)))
	add(e.Skipped, "skipped")
	add(e.Missed, "missed (maxLateness)")
	if quiet != nil {
		remarks = append(remarks, "quiet hours: "+strings.Join(quiet, ", "))
	}
	return remarks
}

func clockChangeText(c api.ClockChange) string {
	at := c.At.In(when.ZoneOr(c.TimeZone, c.At.Location()))
	shift, way := time.Duration(c.Minutes)*time.Minute, "forward"
	if shift < 0 {
		way = "back"
	}
	_, offset := at.Zone()
	before := at.In(time.FixedZone("", offset-c.Minutes*60))
	return fmt.Sprintf("the clocks of %s go %s %s, from %s to %s", c.TimeZone, way, when.Span(shift.Abs()), planClock(before), planClock(at))
}

func planTable(p api.Plan) string {
	rows := [][]string{{"SCHEDULE", "TRIGGER", "FIRES", "LIKELY COST"}}
	for _, s := range p.Schedules {
		likely := likelyText(s)
		if s.Runs != "" {
			likely += "; " + s.Runs
		}
		if !s.PausedUntil.IsZero() {
			likely += "; paused until " + s.PausedUntil.Format("2006-01-02 15:04 Z07:00")
		}
		rows = append(rows, []string{listedAs(s.ID, s.Title), s.Trigger, fmt.Sprint(s.Fires), likely})
	}
	if p.Unlisted > 0 {
		return display.Table(rows) + fmt.Sprintf("and %d more; --limit lists more\n", p.Unlisted)
	}
	return display.Table(rows)
}

func likelyText(s api.Planned) string {
	switch {
	case s.Paused:
		return "none: it, its job or its agent is paused"
	case s.Follows != "" && s.Fires == 0:
		return "none, unless " + s.Follows + " fails or is fired"
	case s.Follows == "" && s.NextAt.IsZero():
		return "none: its time has passed"
	case s.Fires == 0:
		return "none: it fires next at " + s.NextAt.Format("2006-01-02 15:04 Z07:00")
	case s.Fires == s.Skipped+s.Missed:
		return "none: quiet hours let no occurrence through"
	case s.Likely == nil && s.Checked:
		return "no history yet; a turn only when its check finds a reason"
	case s.Likely == nil:
		return "no history yet"
	}
	return estimateText(*s.Likely) + " (from " + words.Count(s.History, "past wakeup") + ")"
}

func estimateText(e api.Estimate) string {
	text := words.Count(e.Turns, "turn")
	if e.Turns == 0 {
		return text
	}
	return text + ", " + cmp.Or(costText(e.Tokens, e.USD), "no cost reported")
}

func planTotals(p api.Plan) string {
	text := "In all: " + words.Count(p.Fires, "occurrence")
	if p.Likely != (api.Estimate{}) {
		if text += ", and likely " + estimateText(p.Likely); p.NoHistory > 0 {
			text += ", not counting " + words.Count(p.NoHistory, "schedule") + " with no history"
		}
	}
	text += ".\n"
	if p.Unplanned > 0 {
		text += fmt.Sprintf("! This leaves out %s, since there are too many. One agent, or fewer --days, may fit.\n", words.Count(p.Unplanned, "schedule"))
	}
	if len(p.Warnings) > 0 {
		text += "! " + strings.Join(p.Warnings, ".\n! ") + ".\n"
	}
	return text
}
