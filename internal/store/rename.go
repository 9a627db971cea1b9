package store

import (
	"github.com/rouse/rouse/internal/event"
	"github.com/rouse/rouse/internal/rules/schedule"
	"github.com/rouse/rouse/internal/store/db"
	"github.com/rouse/rouse/internal/store/table"
	"github.com/rouse/rouse/internal/text/advice"
	"github.com/rouse/rouse/internal/text/refusal"
	"github.com/rouse/rouse/wake"
)

// takeOverPast gives an agent, which is enrolled, all that is stored under the id that it was renamed from.
// While another node still has that id, it leaves this to that node's own reload. See [tx.firingUnderOldIDs].
func (t *tx) takeOverPast(agent wake.Agent) error {
	from, to := agent.RenamedFrom, agent.ID
	if _, present := t.agent(from); present {
		return refusal.Conflict.Errorf("%s cannot take over the past of %s, which is still an agent; remove one of the two", to, from)
	}
	if from == "" || !t.Row(`SELECT 1 FROM agents WHERE id = $1`, from)(new(int)) || !t.unhost(from) {
		return nil
	}
	var busy string
	if t.Row(`SELECT agent FROM running WHERE agent IN ($1, $2) UNION SELECT agent FROM workers WHERE agent IN ($1, $2) ORDER BY 1`, from, to)(&busy) {
		if t.starting { // it is another node's work
			return nil
		}
		err := refusal.Conflict.Errorf("%s cannot become %s while %s has a turn or a worker running; try again when that has ended", from, to, busy)
		return advice.Attach(err, advice.StopAgent.On(busy))
	}

	s := t.newSet()
	moving := table.Schedules(t.Query, `agent = $1 ORDER BY key`, from)
	t.loadSchedules(s, moving...)
	t.loadSchedules(s, table.Namesakes(t.Query, db.Map(moving, func(e schedule.Record) wake.Schedule { return wake.Schedule{Agent: to, Name: e.Name} }))...)
	if err := t.Err(); err != nil {
		return err
	}
	s.Transfer(moving, to)
	t.apply(s)
	table.RenameAgent(t.Tx, t.now, from, to)
	t.record(event.Subject{Agent: to}, event.Renamed{From: from, To: to})
	t.dueAt(t.now) // its schedules may have lain dormant
	return nil
}

// firingUnderOldIDs returns the function that gives the keys of the schedules that must not fire yet, because their agent
// is being renamed and another node still fires them under its old id. A read that is made before it is called shares the round trip.
func (t *tx) firingUnderOldIDs() func() []int64 {
	if !t.Shared() {
		return func() []int64 { return nil }
	}
	keys := t.Rows(`SELECT found.key FROM agents a, LATERAL (
		SELECT heir.key FROM schedules former JOIN schedules heir ON heir.agent = a.id AND heir.name = former.name
		WHERE former.agent = a.old_id AND former.owner = 'config' AND NOT former.dormant OFFSET 0
	) AS found WHERE a.old_id <> ''`)
	return func() []int64 { return db.Column[int64](keys) }
}
