package store

import (
	"github.com/rouse/rouse/internal/rules/inbox"
	"github.com/rouse/rouse/internal/rules/schedule"
	"github.com/rouse/rouse/internal/rules/state"
	"github.com/rouse/rouse/internal/store/db"
	"github.com/rouse/rouse/internal/store/table"
	"github.com/rouse/rouse/wake"
)

// These load rows together with the related rows that [state.Set] promises the rules. After an error some
// may be missing, so a caller checks [db.Query.Err] before it runs a rule that would panic without them.

// loadSchedules adds schedules to a set, with their wakeups that have not ended.
func (t *tx) loadSchedules(s *state.Set, schedules ...schedule.Record) {
	s.LoadSchedules(schedules...)
	var keys []int64
	for _, e := range schedules {
		if e.Kind == wake.Cron || e.Next.IsZero() { // a one-shot has none until it has fired
			keys = append(keys, e.Key)
		}
	}
	t.loadWakeups(s, ` ended_at IS NULL`, keys)
}

// loadNamesakes adds the schedules that stand in the way of these. Letter case counts only for an appointment.
func (t *tx) loadNamesakes(s *state.Set, wanted []wake.Schedule) {
	var appointments, others []wake.Schedule
	for _, e := range wanted {
		if schedule.IsAppointment(e.Name) {
			appointments = append(appointments, e)
		} else {
			others = append(others, e)
		}
	}
	t.loadSchedules(s, append(table.Namesakes(t.Query, appointments), table.Holders(t.Query, others)...)...)
}

// loadMessages adds messages to a set, with the schedules that posted them. For a repeating one's wakeup
// it adds any other that waits, even if the cron is gone. A one-shot has no other.
func (t *tx) loadMessages(s *state.Set, messages ...inbox.Message) {
	s.LoadMessages(messages...)
	t.loadPosters(s, messages)
	var crons []int64
	for _, m := range messages {
		if m.Alone() && !inbox.FiresOnce(m.Kind) {
			crons = append(crons, m.ScheduleKey)
		}
	}
	t.loadWakeups(s, table.IsWaiting, crons)
}

// loadPosters adds the schedules that posted some messages, without their prompts.
func (t *tx) loadPosters(s *state.Set, messages []inbox.Message) {
	var keys []int64
	for _, m := range messages {
		if m.ScheduleKey != 0 && s.Schedule(m.ScheduleKey) == nil {
			keys = append(keys, m.ScheduleKey)
		}
	}
	if keys != nil {
		s.LoadSchedules(table.Bodiless(t.Query, `key`+t.OneOf(`$1`, len(keys)), keys)...)
	}
}

// loadWakeups adds the wakeups that meet a condition, of the schedules with these keys.
func (t *tx) loadWakeups(s *state.Set, condition string, keys []int64) {
	if keys != nil {
		s.LoadMessages(table.Headers(t.Query, condition+` AND schedule_key`+t.OneOf(`$1`, len(keys)), keys)...)
	}
}

// loadRuns returns the running turns that meet a condition, and adds their messages to a set.
func (t *tx) loadRuns(s *state.Set, where string, args ...any) []state.Run {
	runs := table.Runs(t.Query, where, args...)
	if len(runs) == 0 {
		return nil
	}
	messages := table.Headers(t.Query, table.IsRunning+` AND agent`+t.OneOf(`$1`, len(runs)), db.Map(runs, func(r state.Run) string { return r.Agent }))
	t.loadMessages(s, messages...)
	byTurn := make(map[int64][]int64, len(runs))
	for _, m := range messages {
		byTurn[m.Turn] = append(byTurn[m.Turn], m.ID)
	}
	for i, run := range runs {
		runs[i].Messages = byTurn[run.Turn]
	}
	return runs
}
