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

// applyRename moves all that is stored under an enrolled agent's RenamedFrom to its id. While another node
// has the old id, it puts that off until [tx.finishRenames]. See also [tx.firingUnderOldIDs].
func (t *tx) applyRename(d Declaration) error {
	from, to := d.Agent.RenamedFrom, d.Agent.ID
	if _, present := t.agent(from); present {
		return refusal.Conflict.Errorf("%s cannot take over the past of %s, which is still an agent; remove one of the two", to, from)
	}
	if from == "" || !t.isStored(from) {
		return nil
	}
	last, busy := t.unhost(from), t.busyAgent(from, to)
	switch {
	case !last, busy != "" && t.starting: // at a start, the turn or worker is another node's
		t.putOffRename(d)
		return nil
	case busy != "":
		err := refusal.Conflict.Errorf("%s cannot become %s while %s has a turn or a worker running; try again when that has ended", from, to, busy)
		return advice.Attach(err, advice.StopAgent.On(busy))
	}
	return t.moveAgent(from, to)
}

// busyAgent returns one of two agents that has a turn or a worker running, or "".
func (t *tx) busyAgent(a, b string) (busy string) {
	t.Row(`SELECT agent FROM running WHERE agent IN ($1, $2) UNION SELECT agent FROM workers WHERE agent IN ($1, $2) ORDER BY 1`, a, b)(&busy)
	return busy
}

// dueRenames returns the renames that were put off, and that nothing stands in the way of now.
func (t *tx) dueRenames() (due []Declaration) {
	for _, d := range t.store.roster.renaming {
		from := d.Agent.RenamedFrom
		if !t.Row(`SELECT 1 FROM hosts WHERE agent = $1`, from)(new(int)) && t.busyAgent(from, d.Agent.ID) == "" {
			due = append(due, d)
		}
	}
	return due
}

// finishRenames carries out the renames that are due, unless another node has done so.
func (t *tx) finishRenames() error {
	for _, d := range t.dueRenames() {
		from, to := d.Agent.RenamedFrom, d.Agent.ID
		if _, here := t.agent(to); !here {
			continue
		}
		t.stage(to, new(d.Agent)) // which takes it out of roster.renaming
		if !t.isStored(from) {
			continue
		}
		if err := t.moveAgent(from, to); err != nil {
			return err
		}
		if err := t.putInForce(Declared{to: d}); err != nil {
			return err
		}
	}
	return nil
}

// checkNotRenamed refuses an agent whose past another node has taken over, since both ids would then fire the same jobs.
func (t *tx) checkNotRenamed(ids []string) error {
	if !t.Shared() || len(ids) == 0 {
		return nil
	}
	var from, to, node string
	found := t.Row(`SELECT old_id, heir.id, leases.node FROM agents heir JOIN hosts ON agent = heir.id JOIN leases ON leases.id = lease
		WHERE old_id <> '' AND leases.node <> $1 AND old_id`+t.OneOf(`$2`, len(ids))+`
			AND NOT EXISTS (SELECT 1 FROM agents former WHERE former.id = heir.old_id AND former.active) LIMIT 1`, t.Lease.Node, ids)(&from, &to, &node)
	if !found {
		return nil
	}
	return refusal.Conflict.Errorf("the node %s has renamed %s to %s; rename it here too, or remove the old id there", node, from, to)
}

func (t *tx) moveAgent(from, to string) error {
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
