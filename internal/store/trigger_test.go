package store_test

import (
	"testing"
	"time"

	"github.com/rouse/rouse/internal/event"
	"github.com/rouse/rouse/internal/rules/schedule"
	"github.com/rouse/rouse/wake"
)

// run lets time pass, and answers the one turn that is then due. It returns when that was due, from the epoch.
func (r *rig) run(after time.Duration) time.Duration {
	r.t.Helper()
	r.pass(after)
	c := r.claim()
	r.answer(c, "done")
	return c.Batch[0].DueAt.Sub(epoch)
}

// closeDays puts in force the calendar "work", which closes weekends and these days after the epoch.
func (r *rig) closeDays(days ...int) {
	given := wake.Calendar{Closed: []time.Weekday{time.Saturday, time.Sunday}}
	for _, n := range days {
		given.Remove = append(given.Remove, wake.DateRange{First: epoch.AddDate(0, 0, n)})
	}
	c, err := schedule.NewCalendar("work", given, epoch)
	check(r.t, err)
	r.calendars = schedule.Calendars{"work": c}
	r.reload()
}

func TestAnIntervalKeepsItsGrid(t *testing.T) {
	each(t, func(t *testing.T, r *rig) {
		s := cron("poll", "@every 90m")
		r.declare(s)
		equal(t, r.run(100*time.Minute), 90*time.Minute)
		r.restart()
		s.Body, s.TimeZone = "edited", "Asia/Tokyo"
		r.declare(s)
		equal(t, r.run(80*time.Minute), 180*time.Minute)
		check(t, r.PauseSchedule(t.Context(), "a", "poll", true))
		r.pass(100 * time.Minute)
		check(t, r.PauseSchedule(t.Context(), "a", "poll", false))
		equal(t, r.schedule("poll").Next, epoch.Add(360*time.Minute))
	})
}

func TestARuleThatIsBookedAgainKeepsItsWeeks(t *testing.T) {
	each(t, func(t *testing.T, r *rig) {
		const fortnightly = `schedule {"name": "sprint", "cron": "FREQ=WEEKLY;INTERVAL=2;BYDAY=MO;BYHOUR=7", "prompt": "x"}`
		r.ask(fortnightly)
		r.pass(7 * day)
		r.ask(fortnightly)
		equal(t, r.run(7*day), 14*day-time.Hour)
		equal(t, r.schedule("sprint").Next, epoch.Add(28*day-time.Hour))
	})
}

func TestACountCountsOnlyOccurrencesThatPost(t *testing.T) {
	each(t, func(t *testing.T, r *rig) {
		s := cron("poll", "@every 1h")
		s.Count = 3
		r.book(s)
		_, err := r.Fire(t.Context(), "a", "poll")
		check(t, err)
		r.pass(time.Hour)
		r.run(0)             // the first occurrence finds that wakeup waiting
		r.run(5 * time.Hour) // five collapse into one
		r.restart()
		r.run(time.Hour)
		equal(t, r.schedule("poll").Posted, 2)
		s.Count = 1
		r.book(s) // which starts the count again

		r.pass(time.Hour)
		last := r.claim()
		equal(t, r.schedule("poll").State(), "due")
		r.fail(last)
		r.run(time.Minute) // the last wakeup still gets its retry
		equal(t, r.names(), "")
		mentions(t, r.events(event.TypeUnscheduled)[0].Text, "it has fired 1 time")
	})
}

func TestAConfigScheduleThatIsOverStaysOverUntilItIsExtended(t *testing.T) {
	each(t, func(t *testing.T, r *rig) {
		s := cron("poll", "0 * * * *")
		s.Count = 1
		r.declare(s)
		r.run(time.Hour)
		r.restart()
		s.Body, s.Expression = "edited", "30 * * * *"
		r.declare(s)
		r.pass(day)
		r.idle()
		equal(t, r.names(), "")

		s.Count, s.EndAt = 5, r.now().Add(time.Hour)
		r.declare(s)
		r.run(30 * time.Minute)
		r.pass(day)
		r.restart()
		r.idle()
		equal(t, r.names(), "")
		equal(t, r.count(event.TypeFired), 2)
		equal(t, r.count(event.TypeUnscheduled), 2)
	})
}

func TestAScheduleWhoseEndPassesInAPauseIsOver(t *testing.T) {
	each(t, func(t *testing.T, r *rig) {
		s := cron("poll", "0 * * * *")
		s.EndAt = epoch.Add(3 * time.Hour)
		r.book(s)
		check(t, r.PauseSchedule(t.Context(), "a", "poll", true))
		r.pass(day)
		check(t, r.PauseSchedule(t.Context(), "a", "poll", false))
		r.idle()
		equal(t, r.names(), "")
	})
}

func TestAClosedDayIsOneSkipAndNoMiss(t *testing.T) {
	each(t, func(t *testing.T, r *rig) {
		r.closeDays(0)
		s := cron("poll", "0 9,15 * * *")
		s.Calendar = "work"
		r.book(s)
		equal(t, r.schedule("poll").Coming(), epoch.Add(day+time.Hour))
		equal(t, r.status().NextAt, epoch.Add(day+time.Hour))
		r.pass(time.Hour)
		r.idle()
		r.pass(6 * time.Hour)
		r.idle()
		mentions(t, words(r.events(event.TypeSkipped), func(e event.Event) string { return e.Text }), "2027-01-04 09:00", "calendar work")
		equal(t, r.count(event.TypeSkipped), 1)

		equal(t, r.run(18*time.Hour), day+time.Hour)
		equal(t, r.count(event.TypeMissed), 0)
		equal(t, r.run(5*day), 4*day+7*time.Hour) // down until Sunday: Friday's is made up for
		equal(t, r.count(event.TypeSkipped), 3)
		equal(t, r.schedule("poll").Next, epoch.Add(7*day+time.Hour))
	})
}

func TestAChangedCalendarReachesEveryScheduleAndLosesNoOccurrence(t *testing.T) {
	each(t, func(t *testing.T, r *rig) {
		r.closeDays()
		s := cron("added", "0 9 * * wed")
		s.Calendar, s.Roll = "work", wake.RollPrevious
		r.book(s)
		s.Name = "declared"
		r.declare(s)
		next := func() string {
			return r.schedule("added").Next.Format("Mon ") + r.schedule("declared").Next.Format("Mon")
		}
		r.closeDays(2)
		equal(t, next(), "Tue Tue")

		r.pass(2 * day) // rouse is down past that time, and starts with a newer file
		r.closeDays(2, 9)
		equal(t, len(r.advance(10)), 1)
		equal(t, r.count(event.TypeFired), 2)

		r.calendars = nil
		r.restart()
		equal(t, r.schedule("added").Next, epoch.Add(8*day+time.Hour))
	})
}

func TestAnAgentsIntervalCannotStandInForATooEarlyOneShot(t *testing.T) {
	each(t, func(t *testing.T, r *rig) {
		r.limit(wake.Limits{MinDelay: time.Minute})
		r.ask(`schedule {"name": "soon", "cron": "@every 1h", "startAt": "2027-01-04 08:00:01", "count": 1, "prompt": "x"}`)
		equal(t, r.schedule("soon").Next, epoch.Add(time.Minute))
		r.run(time.Minute)
		equal(t, r.names(), "")
	})
}
