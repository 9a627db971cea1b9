package store

import (
	"context"

	"github.com/rouse/rouse/internal/rules/schedule"
	"github.com/rouse/rouse/internal/rules/state"
	"github.com/rouse/rouse/internal/rules/tools"
	"github.com/rouse/rouse/internal/store/db"
	"github.com/rouse/rouse/internal/store/table"
	"github.com/rouse/rouse/wake"
)

// Each of these takes an agent and, but for the counts, a conversation.
var (
	ownSchedules = &db.Lookup{Select: table.SelectSchedules + `agent = %[1]s AND conversation = %[2]s AND owner = 'agent' AND kind <> 'wake' ORDER BY key`}
	// A turn is shown only so many of the operator's.
	operatorSchedules = &db.Lookup{Select: table.SelectSchedules + `agent = %[1]s AND conversation = %[2]s AND owner <> 'agent' AND` + table.IsListed + ` ORDER BY name LIMIT 200`}
	appointments      = &db.Lookup{Select: table.SelectSchedules + `agent = %[1]s AND conversation = %[2]s AND owner = 'agent' AND kind = 'wake' ORDER BY key`}

	countOwnSchedules = &db.Lookup{Select: `SELECT count(*) FROM schedules WHERE agent = %[1]s AND owner = 'agent' AND kind <> 'wake'`}
	countWorkers      = &db.Lookup{Select: `SELECT count(*) FROM workers WHERE agent = %[1]s`}
)

// Snapshot returns what the tool calls of a claim are checked against.
func (s *Store) Snapshot(ctx context.Context, c state.Claim) (snapshot tools.Snapshot, err error) {
	err = s.read(ctx, func(q *db.Query) { snapshot = snapshots(q, []state.Claim{c})[0] })
	return snapshot, err
}

// snapshots reads, for each claim, only what its grants let it use.
func snapshots(q *db.Query, claims []state.Claim) []tools.Snapshot {
	all := db.Map(claims, state.Claim.Snapshot)
	inTurn, amongGuests := map[int64]bool{}, map[*tools.Snapshot]bool{}
	for i, c := range claims {
		amongGuests[&all[i]] = c.Conversation.Guest
		for _, m := range c.Batch {
			inTurn[m.ScheduleKey] = m.Kind == wake.Appointment
		}
	}
	var listing, waking, spawning []*tools.Snapshot
	for i, s := range all {
		if s.Grants.List {
			listing = append(listing, &all[i])
		}
		if s.Grants.Wake {
			waking = append(waking, &all[i])
		}
		if s.Grants.Spawn {
			spawning = append(spawning, &all[i])
		}
	}
	agent := func(s *tools.Snapshot) []any { return []any{s.Agent} }
	conversation := func(s *tools.Snapshot) []any { return []any{s.Agent, s.Conversation} }
	list := func(l *db.Lookup, into []*tools.Snapshot) {
		for i, scan := range q.Lookup(l, db.Map(into, conversation)) {
			var e schedule.Record
			if scan(table.ScheduleFields(&e)...) {
				listed := tools.List(e)
				listed.InTurn = inTurn[e.Key]
				if amongGuests[into[i]] && listed.Asker == wake.Operator && !e.Origin.AmongGuests {
					listed.Excerpt = "(not shown where guests write)"
				}
				into[i].Schedules = append(into[i].Schedules, listed)
			}
		}
	}
	list(ownSchedules, listing)
	list(operatorSchedules, listing)
	list(appointments, waking)
	for i, scan := range q.Lookup(countOwnSchedules, db.Map(listing, agent)) {
		scan(&listing[i].OwnSchedules)
	}
	for i, scan := range q.Lookup(countWorkers, db.Map(spawning, agent)) {
		scan(&spawning[i].Workers)
	}
	for i := range all {
		all[i].Withhold()
	}
	return all
}
