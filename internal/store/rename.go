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

// applyRename moves all that is stored under an enrolled agent's RenamedFrom to its id. It does nothing while another node has the
// old id: that node's reload does the rename. See [tx.firingUnderOldIDs].
func (t *tx) applyRename(agent wake.Agent) error {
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

// firingUnderOldIDs starts a read of the keys of schedules that must not fire, because another node fires the same job under the
// agent's old id. It returns the function that gives the result. A one-shot with a new time is another job.
func (t *tx) firingUnderOldIDs() func() []int64 {
	if !t.Shared() {
		return func() []int64 { return nil }
	}
	keys := t.Rows(`SELECT found.key FROM agents a, LATERAL (
		SELECT heir.key FROM schedules former JOIN schedules heir ON heir.agent = a.id AND heir.name = former.name
		WHERE former.agent = a.old_id AND former.owner = 'config' AND NOT former.dormant
			AND (heir.kind = 'cron' OR heir.at = former.at) OFFSET 0
	) AS found WHERE a.old_id <> ''`)
	return func() []int64 { return db.Column[int64](keys) }
}
