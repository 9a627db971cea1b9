package store

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/rouse/rouse/internal/store/db"
	"github.com/rouse/rouse/internal/store/table"
	"github.com/rouse/rouse/internal/text/refusal"
	"github.com/rouse/rouse/wake"
)

// NoAgent returns the refusal of an id that no agent has. It names no other.
func NoAgent(id string) error {
	return refusal.Field("agent", refusal.NotFound.Errorf("there is no agent %.80q", id))
}

// SetAgent adds an agent or replaces the one with its id, as [Store.Reconcile] would, at a cost that does not depend on the number
// of agents. A process with [Options.Finds] starts no turn of the agent until it has found the new version. Any other process that
// starts without the agent makes it dormant.
func (s *Store) SetAgent(ctx context.Context, d Declaration) error {
	agent := d.Agent
	return s.submit(ctx, &job{agent: agent.ID, wholeStore: agent.RenamedFrom != "", work: body(func(t *tx) error {
		if err := t.checkNotRenamed([]string{agent.ID}); err != nil {
			return err
		}
		t.enrol([]wake.Agent{agent}, "")
		if err := t.applyRename(d); err != nil {
			return err
		}
		t.revise(agent.ID, false)
		return t.putInForce(Declared{agent.ID: d})
	})})
}

// putInForce adds some enrolled agents to the roster, with their schedules.
func (t *tx) putInForce(declared Declared) error {
	ids := slices.Sorted(maps.Keys(declared))
	among := `agent` + t.OneOf(`$1`, len(ids))
	for _, id := range ids {
		t.stage(id, new(declared[id].Agent))
	}
	t.release(among+` AND ended_at IS NULL AND`+isHeld, ids)
	t.release(among+` AND`+isSetAside, ids)
	t.announceReady()
	return t.declare(ids, declared)
}

// RemoveAgent takes an agent from every process, and does what [Store.Reconcile] does to one that has left the config.
func (s *Store) RemoveAgent(ctx context.Context, id string) error {
	return s.writeFor(ctx, id, func(t *tx) error {
		if err := t.checkPresent(id); err != nil {
			return err
		}
		t.stage(id, nil)
		t.revise(id, true)
		t.releaseAgent(id)
		return nil
	})
}

// revise records that the program has set or removed an agent, and tells the other processes. The revision is at least the present
// time, so it cannot repeat the revision of an erased agent with this id.
func (t *tx) revise(id string, removed bool) {
	t.Exec(`UPDATE agents SET removed = $2, revision = CASE WHEN revision < $3 THEN $3 ELSE revision + 1 END WHERE id = $1`, id, removed, t.now)
	if t.Shared() {
		t.Exec(`DELETE FROM hosts WHERE agent = $1 AND ($2 OR finds AND lease <> $3)`, id, removed, t.Lease.ID)
		t.signalOthers(signal{kind: signalAgent, agent: id})
	}
}

// gone starts a read of which agents are removed or erased, and returns the function that gives the result. Other reads before
// that call share the round trip. Only on a shared database can an agent in the roster be gone.
func (t *tx) gone(ids []string) func() map[string]bool {
	ids = slices.DeleteFunc(ids, func(id string) bool {
		_, here := t.agent(id)
		return id == "" || here && !t.Shared()
	})
	if len(ids) == 0 {
		return func() map[string]bool { return nil }
	}
	present := t.Rows(`SELECT id FROM agents WHERE NOT removed AND id`+t.OneOf(`$1`, len(ids)), ids)
	return func() map[string]bool {
		gone := make(map[string]bool, len(ids))
		for _, id := range ids {
			gone[id] = true
		}
		for _, id := range db.Column[string](present) {
			delete(gone, id)
		}
		return gone
	}
}

// checkPresent refuses an agent that is gone, so that nothing is stored for one that was erased a moment ago.
func (t *tx) checkPresent(id string) error {
	if t.gone([]string{id})()[id] || id == "" {
		return cmp.Or(t.Err(), NoAgent(id))
	}
	return nil
}

// An agent that is in a turn is looked at again, since what waits for that turn may now belong to another context.
var enrolAgents = &db.Bulk{
	Table: "agents", Columns: []string{"id", "node", "declarer", "old_id", "account", "max_turns", "own_zone", "limits"},
	OnConflict: `(id) DO UPDATE SET node = excluded.node, declarer = excluded.declarer, old_id = excluded.old_id, account = excluded.account,
			max_turns = excluded.max_turns, own_zone = excluded.own_zone, limits = excluded.limits, removed = FALSE, ready = agents.ready OR agents.turns > 0
		WHERE agents.turns > 0 OR agents.removed OR (agents.node, agents.declarer, agents.old_id, agents.account, agents.max_turns, agents.own_zone, coalesce(agents.limits, ''))
			<> (excluded.node, excluded.declarer, excluded.old_id, excluded.account, excluded.max_turns, excluded.own_zone, coalesce(excluded.limits, ''))`,
}

// enrol records agents as this process has them. declarer is the node whose config gives them, if one does.
func (t *tx) enrol(agents []wake.Agent, declarer string) {
	t.Write(enrolAgents, db.Map(agents, func(a wake.Agent) []any {
		return []any{a.ID, a.Node, declarer, a.RenamedFrom, a.Account, max(a.Parallel, 1), a.TimeZone, db.JSON(a.Limits)}
	}))
	t.host(agents)
}

// isStored reports whether the store knows an agent, active or not.
func (t *tx) isStored(agent string) bool {
	return t.Row(`SELECT 1 FROM agents WHERE id = $1`, agent)(new(int))
}

// isActive reports whether some process has an agent.
func (t *tx) isActive(agent string) bool {
	_, here := t.agent(agent)
	return here || t.Row(`SELECT 1 FROM agents WHERE id = $1 AND active`, agent)(new(int))
}

// setActive records whether some process has each of these agents. If none does, its schedules lie dormant.
func (t *tx) setActive(agents []string, active bool) {
	if len(agents) == 0 {
		return
	}
	changing := `active <> $1 AND id` + t.OneOf(`$2`, len(agents))
	t.Exec(`UPDATE schedules SET dormant = NOT $1 WHERE left_at IS NULL AND agent IN (SELECT id FROM agents WHERE `+changing+`)`, active, agents)
	t.Exec(`UPDATE agents SET active = $1 WHERE `+changing, active, agents)
}

// deactivateUnhosted makes dormant the agents that meet a condition and that no process has.
func (t *tx) deactivateUnhosted(where string, args ...any) {
	unhosted := t.ifShared(` AND NOT EXISTS (SELECT 1 FROM hosts WHERE hosts.agent = agents.id)`)
	t.setActive(t.absent(db.Column[string](t.Rows(`SELECT id FROM agents WHERE active AND `+where+unhosted, args...))), false)
}

// releaseAgent records that this process no longer has an agent. If no other process has it, it becomes dormant. Nothing is
// deleted, since its id may only be misspelt in the config.
func (t *tx) releaseAgent(agent string) {
	if !t.unhost(agent) {
		return
	}
	t.setActive([]string{agent}, false)
	t.Exec(`UPDATE agents SET declarer = '' WHERE id = $1`, agent)
	_ = t.declare([]string{agent}, nil) // only adding can be refused

	s := t.newSet()
	var added int
	t.Row(`SELECT count(*) FROM schedules WHERE agent = $1 AND owner <> 'config'`, agent)(&added)
	s.AnnounceLeaving(agent, table.Headers(t.Query, `agent = $1 AND`+table.IsWaiting, agent), added)
	t.apply(s)
}
