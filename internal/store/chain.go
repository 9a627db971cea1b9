package store

import (
	"maps"
	"slices"

	"github.com/rouse/rouse/internal/rules/state"
	"github.com/rouse/rouse/internal/store/table"
)

// isSetAside is the condition on a message that it waits for its job or its sender to be back, and not for its own schedule.
const isSetAside = ` ended_at IS NULL AND state = 'paused' AND NOT EXISTS (SELECT 1 FROM schedules WHERE key = schedule_key AND (paused OR left_at IS NOT NULL))`

// endChains ends the schedules, results and workers that the removed schedules have led to.
func (t *tx) endChains(removals []state.Removal) {
	byAgent := map[string][]state.Removal{}
	for _, r := range removals {
		byAgent[r.Agent] = append(byAgent[r.Agent], r)
	}
	for _, agent := range slices.Sorted(maps.Keys(byAgent)) {
		s := t.newSet()
		booked := state.Bookings{
			Runs:      t.loadRuns(s, `agent = $1`, agent),
			Schedules: table.Schedules(t.Query, `agent = $1 AND owner = 'agent' AND origin IS NOT NULL ORDER BY key`, agent),
			Results:   table.Headers(t.Query, `agent = $1 AND ended_at IS NULL AND source = 'result'`, agent),
			Workers:   table.Workers(t.Query, `agent = $1`, agent),
		}
		t.loadSchedules(s, booked.Schedules...)
		if t.loadMessages(s, booked.Results...); t.Err() != nil {
			return
		}
		s.EndChains(byAgent[agent], booked)
		t.apply(s)
	}
}

// discardEndedRuns deletes the contexts of fresh runs in which nothing is booked any more.
func (t *tx) discardEndedRuns(contexts []state.Context) {
	seen := map[int64]bool{}
	for _, c := range contexts {
		if seen[c.Run] {
			continue
		}
		if seen[c.Run] = true; !table.InUse(t.Query, c) {
			table.DeleteContext(t.Tx, &c)
			t.changes.Discarded = append(t.changes.Discarded, c)
		}
	}
}
