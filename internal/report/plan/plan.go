// Package plan works out what will fire in the coming days, and what that is
// likely to cost. It does no I/O.
package plan

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/rouse/rouse/internal/event"
	"github.com/rouse/rouse/internal/rules/schedule"
	"github.com/rouse/rouse/internal/text/refusal"
	"github.com/rouse/rouse/internal/text/when"
	"github.com/rouse/rouse/wake"
)

const (
	maxDays = 366
	// maxSteps bounds the work of one plan: five schedules that fire each minute of a year.
	maxSteps = 3_000_000
)

// Input is what a plan is made from.
type Input struct {
	Agents    map[string]wake.Agent
	Paused    map[string]bool       // by agent
	ResumeAt  map[string]time.Time  // by agent, if its pause ends by itself
	Holds     map[string]event.Hold // by agent
	Schedules []schedule.Record
	Unread    int             // schedules that fire in the plan's time, and are not in Schedules
	History   map[string]Past // by schedule id
}

// A Plan is what will fire from one time to another. Its days are those of From's zone.
type Plan struct {
	From, To time.Time
	Days     []Day
	Rows     []Row // the schedules that fire first

	Unlisted  int // schedules that are in the totals, but not in Rows or the days' entries
	Unplanned int // schedules that are not even in the totals, since there are too many

	Fires     int
	Cost      Cost // of the schedules that have a history
	NoHistory int  // schedules that would wake an agent, and have none
	Warnings  []string
}

// A Day is one local day of a plan.
type Day struct {
	Start   time.Time
	Fires   int // of all schedules, unlisted ones too
	Entries []Listing
	Changes []ClockChange
}

// A Listing is one occurrence of a schedule, or all of its occurrences on a day that has many.
type Listing struct {
	Schedule    string
	First, Last time.Time // in the schedule's zone
	Tally
	HeldUntil time.Time // the end of the last hold
}

// A Tally counts occurrences, and those of them that quiet hours affect.
type Tally struct {
	Fires   int
	Held    int // until the quiet hours end
	Skipped int // since one is already held
	Missed  int // since the hold would pass maxLateness
}

// Wakeups returns how many of the occurrences reach their check or their turn.
func (t Tally) Wakeups() int { return t.Fires - t.Skipped - t.Missed }

func (t *Tally) add(u Tally) {
	*t = Tally{t.Fires + u.Fires, t.Held + u.Held, t.Skipped + u.Skipped, t.Missed + u.Missed}
}

// A Row sums up one schedule.
type Row struct {
	// The record's pause includes those of its agent and its job. One that ends by itself sets ResumeAt and not Paused.
	schedule.Record
	Tally
	Past Past
	Cost Cost
}

// End returns the end of a plan for a number of days.
func End(now time.Time, days int) (time.Time, error) {
	if days < 1 || days > maxDays {
		return now, refusal.Field("days", refusal.Invalid.Errorf("a plan covers 1 to %d days, not %d", maxDays, days))
	}
	return now.AddDate(0, 0, days), nil
}

// Declared returns the input for the agents of a config, as if that were applied at now.
func Declared(agents []wake.Agent, calendars schedule.Calendars, now time.Time) Input {
	in := Input{Agents: map[string]wake.Agent{}}
	for _, agent := range agents {
		in.Agents[agent.ID] = agent
		for _, s := range agent.Schedules {
			e := schedule.Preview(s, calendars, now)
			e.Owner, e.Paused = schedule.Config, s.Disabled
			in.Schedules = append(in.Schedules, e)
		}
	}
	return in
}

// Make returns the plan from now, whose zone is that of its days, to end. It lists
// the first few schedules, and counts the rest.
func Make(in Input, now, end time.Time, listed int) Plan {
	p := Plan{From: now, To: end, Unplanned: in.Unread}
	local := localDays{from: now, to: end, byZone: map[string][]localDay{}}
	for _, day := range local.in("") {
		p.Days = append(p.Days, Day{Start: day.start})
	}
	schedules := inOrder(in)
	budgets, followers := newBudgets(in.Agents), newFollowers(schedules)
	for _, e := range schedules {
		if !e.Paused && !e.Next.IsZero() && e.Next.Before(end) && (p.Fires >= maxSteps || tooDense(e, now, end)) {
			p.Unplanned++
			continue
		}
		row, isListed := Row{Record: e, Past: in.History[e.ID()]}, len(p.Rows) < listed
		agent := in.Agents[e.Agent]
		quiet, _ := when.ParseHours(agent.QuietHours) // checked when the agent was configured
		daily := followers.tally(e, p.walk(e, quiet, local.in(agent.TimeZone), isListed))
		for _, day := range daily {
			row.add(day.Tally)
		}
		budgets.charge(row, daily)
		row.Cost = row.Past.times(row.Wakeups())
		p.Fires += row.Fires
		p.Cost.add(row.Cost)
		if row.Wakeups() > 0 && row.Past.Wakeups == 0 {
			p.NoHistory++
		}
		if isListed {
			p.Rows = append(p.Rows, row)
		} else {
			p.Unlisted++
		}
	}
	for _, day := range p.Days {
		slices.SortStableFunc(day.Entries, func(a, b Listing) int { return a.First.Compare(b.First) })
	}
	p.markClockChanges()
	p.Warnings = slices.Concat(holdWarnings(in, listed), budgets.warnings(listed), calendarWarnings(in.Schedules, end))
	return p
}

// calendarWarnings tells of each calendar whose dates run out before the schedules that use it.
func calendarWarnings(schedules []schedule.Record, end time.Time) []string {
	var warnings []string
	for _, e := range schedules {
		if e.Days == nil || e.Over() || !e.EndAt.IsZero() && e.EndAt.Before(e.Days.KnownUntil) {
			continue
		}
		if warning := e.Days.Warning(end); warning != "" && !slices.Contains(warnings, warning) {
			warnings = append(warnings, warning)
		}
	}
	slices.Sort(warnings)
	return warnings
}

// holdWarnings names up to limit of the agents that a hold keeps from starting turns.
func holdWarnings(in Input, limit int) (warnings []string) {
	for _, id := range slices.Sorted(maps.Keys(in.Holds)) {
		if _, planned := in.Agents[id]; planned && len(warnings) < limit {
			warnings = append(warnings, fmt.Sprintf("%s: %s. Each schedule that comes due meanwhile runs once after that", id, event.Words(in.Holds[id])))
		}
	}
	return warnings
}

// afterPause returns e with the time at which it next fires, once its pause and its agent's have ended.
func afterPause(e schedule.Record, agentPaused bool, agentResumes time.Time) schedule.Record {
	e.Paused = e.Paused && e.ResumeAt.IsZero() || agentPaused && agentResumes.IsZero()
	if e.Paused = e.Waits(); e.Paused {
		e.Next, e.ResumeAt = time.Time{}, time.Time{}
		return e
	}
	if agentResumes.After(e.ResumeAt) {
		e.ResumeAt = agentResumes
	}
	switch {
	case e.Next.IsZero() || !e.Next.Before(e.ResumeAt):
	case e.Kind == wake.Cron:
		e.Next = e.Resume(e.ResumeAt.Add(-time.Nanosecond))
	default:
		e.At, e.Next, e.Jitter = e.ResumeAt, e.ResumeAt, 0
	}
	e.Next = e.Coming()
	return e
}

// inOrder returns the schedules by their next time, and last those that have none.
func inOrder(in Input) []schedule.Record {
	entries := slices.Clone(in.Schedules)
	for i, e := range entries {
		entries[i] = afterPause(e, in.Paused[e.Agent], in.ResumeAt[e.Agent])
	}
	slices.SortFunc(entries, func(a, b schedule.Record) int {
		if a.Next.IsZero() != b.Next.IsZero() {
			return b.Next.Compare(a.Next)
		}
		return cmp.Or(a.Next.Compare(b.Next), cmp.Compare(a.Agent, b.Agent), cmp.Compare(a.Name, b.Name))
	})
	return entries
}
