package tools

import (
	"fmt"
	"strings"
	"time"

	"github.com/rouse/rouse/internal/rules/schedule"
	"github.com/rouse/rouse/internal/text/when"
	"github.com/rouse/rouse/wake"
)

const (
	maxTimesShown = 3
	// maxForeseen is how many occurrences are examined: a day of every minute, or four years of every day.
	maxForeseen = 1500
)

// endTurn closes the reply to a call whose effect begins with the end of the turn.
const endTurn = "End your turn now, with your answer if you have not yet given it."

// zone returns the operator's time zone.
func (s *Session) zone() *time.Location { return when.ZoneOr(s.TimeZone, time.UTC) }

// show words an instant in the operator's zone.
func (s *Session) show(t time.Time) string { return when.Show(t.In(s.zone())) }

// timing words when a booking fires, so that the model can see a mistake and tell the operator the time.
func (s *Session) timing(booked schedule.Record, now time.Time) string {
	elsewhere := booked.TimeZone != s.TimeZone
	if booked.Kind != wake.Cron {
		if elsewhere {
			return schedule.Trigger(booked.Schedule) + ", which for the operator is " + s.show(booked.At)
		}
		return schedule.Trigger(booked.Schedule)
	}
	var next []string
	for t := range booked.Times(now) {
		if next = append(next, s.show(t)); len(next) == maxTimesShown {
			break
		}
	}
	trigger, times := booked.Describe(), strings.Join(next, "; ")
	if elsewhere {
		return fmt.Sprintf("%s (%s time). Next, in the operator's time: %s", trigger, booked.TimeZone, times)
	}
	return trigger + ". Next: " + times
}

// quietNote tells of a booking that the agent's quiet hours will hold.
func (s *Session) quietNote(booked schedule.Record, now time.Time) string {
	quiet, _ := when.ParseHours(s.QuietHours) // checked when the agent was configured
	if quiet == (when.Hours{}) {
		return ""
	}
	var first time.Time
	zone, seen, always := s.zone(), 0, true
	for t := range booked.Times(now) {
		if t = t.In(zone); !quiet.Contains(t) {
			always = false
		} else if first.IsZero() {
			first = t
		}
		if seen++; seen == maxForeseen {
			break
		}
	}
	held := "it"
	switch {
	case first.IsZero():
		return ""
	case !always:
		held = "some of its times, first that of " + when.Show(first) + ","
	case booked.Kind == wake.Cron:
		held = "it every time, first"
	}
	return fmt.Sprintf(" The quiet hours (%s) will hold %s until %s; say so in your answer.", s.QuietHours, held, when.Show(quiet.End(first)))
}

// pausedNote tells of a booking that is paused, as what it replaces was.
func pausedNote(paused bool) string {
	if paused {
		return " It is paused, and does not fire until the operator resumes it; say so in your answer."
	}
	return ""
}
