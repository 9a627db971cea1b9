package table

import (
	"time"

	"github.com/rouse/rouse/internal/rules/schedule"
	"github.com/rouse/rouse/internal/store/db"
)

// Stranded returns those of the schedules that meet a condition which wait too long, because the clock was ahead. They have no prompts.
func Stranded(q *db.Query, now time.Time, where string) (found []schedule.Stranded) {
	for scan := range q.Rows(selectBodiless+`, '', (SELECT ended_at FROM turns WHERE id = cause) FROM schedules
		WHERE next_at > $1 AND (kind = 'cron' OR cause <> 0) AND `+where+` ORDER BY key`, now.Add(schedule.ClockSlack)) {
		var booked time.Time
		var e schedule.Record
		scan(append(ScheduleFields(&e), &booked)...)
		if stranded, is := e.Stranded(booked, now); is {
			found = append(found, stranded)
		}
	}
	return found
}
