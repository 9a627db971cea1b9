package api

import (
	"cmp"
	"fmt"
	"time"

	"github.com/rouse/rouse/internal/rules/schedule"
	"github.com/rouse/rouse/internal/text/refusal"
	"github.com/rouse/rouse/internal/text/when"
	"github.com/rouse/rouse/wake"
)

const maxNext = 10_000

// A NextQuery asks when a cron expression would fire.
type NextQuery struct {
	Expression string `query:"expression" required:"true" doc:"Five cron fields, @every DELAY, or a recurrence rule."`
	TimeZone   string `query:"timeZone" doc:"Default: the config's."`
	After      string `query:"after" doc:"An instant, which may be in the past. Default: now."`
	Count      int    `query:"count" default:"5" doc:"From 1 to 10,000."`
	StartAt    string `query:"startAt" doc:"As for a schedule. Without it, @every and a rule count as if they were added at the instant given by after."`
	EndAt      string `query:"endAt"`
	Calendar   string `query:"calendar"`
	Roll       string `query:"roll"`
}

// Next is a cron expression in words, and its next times.
type Next struct {
	Description string `json:"description"`
	TimeZone    string `json:"timeZone"`
	Next        []Time `json:"next" nullable:"false"`
}

// Answer works out the times, and needs no daemon. Without a TimeZone it uses that of now.
func (q NextQuery) Answer(now time.Time, calendars schedule.Calendars) (Next, error) {
	zone, err := when.Zone(cmp.Or(q.TimeZone, now.Location().String()))
	if err != nil {
		return Next{}, refusal.Field("timeZone", err)
	}
	if q.After != "" {
		if now, err = when.Instant(q.After, zone); err != nil {
			return Next{}, refusal.Field("after", err)
		}
	}
	if q.Count < 1 || q.Count > maxNext {
		return Next{}, refusal.Field("count", fmt.Errorf("the number of times is from 1 to %d, not %d", maxNext, q.Count))
	}

	s := wake.Schedule{Kind: wake.Cron, Expression: q.Expression, TimeZone: zone.String(), Calendar: q.Calendar, Roll: wake.Roll(q.Roll)}
	if s, err = (schedule.Typed{StartAt: q.StartAt, EndAt: q.EndAt}).Bound(s, zone); err != nil {
		return Next{}, err
	}
	if errs := schedule.NormalizeCron(&s, zone); errs != nil {
		return Next{}, errs[0]
	}
	if err := calendars.Check(s, now); err != nil {
		return Next{}, err
	}
	e := schedule.Preview(s, calendars, now)
	if err := e.CheckStart(); err != nil {
		return Next{}, refusal.Field("expression", err)
	}

	next := Next{Description: e.Describe(), TimeZone: zone.String(), Next: []Time{}}
	for at := range e.Times(now) {
		if next.Next = append(next.Next, Time{at}); len(next.Next) == q.Count {
			break
		}
	}
	return next, nil
}

// A Calendar is one of the config's, with its coming days.
type Calendar struct {
	Name       string        `json:"name"`
	Days       []CalendarDay `json:"days" nullable:"false" doc:"Thirteen weeks, from this week's Monday."`
	KnownUntil string        `json:"knownUntil,omitempty" format:"date" doc:"The last day that its files cover."`
}

// A CalendarDay says whether a calendar's schedules fire on a date.
type CalendarDay struct {
	Day  string `json:"day" format:"date"`
	Open bool   `json:"open"`
}
