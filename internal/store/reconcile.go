package store

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/rouse/rouse/internal/event"
	"github.com/rouse/rouse/internal/rules/schedule"
	"github.com/rouse/rouse/internal/rules/settle"
	"github.com/rouse/rouse/internal/rules/state"
	"github.com/rouse/rouse/internal/store/db"
	"github.com/rouse/rouse/internal/store/table"
	"github.com/rouse/rouse/internal/text/when"
	"github.com/rouse/rouse/wake"
)

// isHeld is the condition on a message that quiet hours or a limit keep it waiting.
const isHeld = ` state = 'deferred' AND hold <> ''`

// A Declaration is an agent as the config gives it.
type Declaration struct {
	Agent     wake.Agent // without its schedules, since it is held in memory
	Schedules []schedule.Record
}

// Declared is the agents of a config, by id.
type Declared map[string]Declaration

// Start takes over from the processes that no longer use the store, and then does what [Store.Reconcile] does.
func (s *Store) Start(ctx context.Context, policy *state.Policy, declared Declared) error {
	return s.writeAll(ctx, func(t *tx) error {
		before := t.adopt(policy, declared)
		t.starting = true
		t.recover()
		t.resumeBursts()
		return t.reconcile(before, declared)
	})
}

// Reconcile puts a policy in force, and makes the agents and their schedules match those
// declared. It fires nothing, and returns the events that tell what it did. If it fails, the policy before it stays.
func (s *Store) Reconcile(ctx context.Context, policy *state.Policy, declared Declared) (done []event.Event, err error) {
	err = s.writeAll(ctx, func(t *tx) error {
		earlier := len(t.commit.Events)
		err := t.reconcile(t.adopt(policy, declared), declared)
		done = slices.Clone(t.commit.Events[earlier:])
		return err
	})
	return done, err
}

// recover ends what does not outlive its process: turns, workers and ephemeral schedules.
func (t *tx) recover() {
	living := t.livingLeases()
	orphaned := t.dropLapsedLeases()
	s := t.newSet()
	runs, workers := t.loadRuns(s, orphaned), table.Workers(t.Query, orphaned)
	limits := db.Map(runs, func(r state.Run) wake.Limits { return t.limits(r.Agent) })
	ephemeral := table.Schedules(t.Query, `lifetime = 'ephemeral' AND`+orphaned)
	slices.SortFunc(ephemeral, func(a, b schedule.Record) int { return cmp.Compare(a.Key, b.Key) })
	if t.loadSchedules(s, ephemeral...); t.Err() != nil {
		return
	}
	for i, run := range runs {
		if slices.Contains(living, run.Lease) {
			settle.LostLease(s, run)
		} else {
			run.LastAlive = t.lastAlive(run.Turn)
			settle.Crashed(s, run, limits[i])
		}
	}
	for _, w := range workers {
		s.PostResult(w, state.CutOff, "")
	}
	for _, stored := range ephemeral {
		if e := s.Schedule(stored.Key); e != nil { // a one-shot may have ended with its turn
			s.Remove(e, event.ByRestart)
		}
	}
	t.Exec(`DELETE FROM workers WHERE` + orphaned)
	t.giveUpFiles(orphaned)
	t.apply(s)
	t.commit.News = true
}

// limits returns an agent's limits, even if this process does not have the agent.
func (t *tx) limits(id string) wake.Limits {
	agent, ok := t.agent(id)
	if !ok {
		t.Row(`SELECT limits FROM agents WHERE id = $1`, id)(db.JSON(&agent.Limits))
	}
	return agent.Limits
}

// ownZone returns an agent's [wake.Agent.TimeZone], even if this process does not have the agent.
func (t *tx) ownZone(id string) string {
	if agent, ok := t.agent(id); ok {
		return agent.TimeZone
	}
	return table.OwnZone(t.Query, id)
}

// reconcile makes the store match the roster. before are the agents that this process had.
func (t *tx) reconcile(before []string, declared Declared) error {
	ids := t.agentIDs()
	if err := t.checkNotRenamed(ids); err != nil {
		return err
	}
	t.enrol(t.agents(ids), t.Lease.Node)
	t.hosted = true
	for _, id := range ids {
		if err := t.applyRename(declared[id]); err != nil {
			return err
		}
	}
	t.releaseAbsentAgents(before)
	for batch := range slices.Chunk(ids, batchSize) {
		if err := t.declare(batch, declared); err != nil {
			return err
		}
	}
	if t.store.options.Finds {
		t.listAgentsToFind()
	} else {
		t.deactivateUnhosted(`TRUE`) // deletes nothing, since the process that declared an agent may only be down
	}
	t.followMoves()
	// Limits, quiet hours, jobs and senders may have changed, so all that waits for them is judged again.
	t.release(isHeld)
	t.release(isSetAside)
	t.announceReady()
	return nil
}

// releaseAbsentAgents lets go of the agents that this node had or declared, and that are not in
// its roster now. A process that finds agents asks for them instead.
func (t *tx) releaseAbsentAgents(had []string) {
	if t.store.options.Finds {
		return
	}
	ids := t.absent(append(db.Column[string](t.Rows(`SELECT id FROM agents WHERE declarer = $1`, t.Lease.Node)), had...))
	slices.Sort(ids)
	for _, id := range slices.Compact(ids) {
		t.releaseAgent(id)
	}
}

// declare makes the config schedules of some agents match those declared.
func (t *tx) declare(agents []string, declared Declared) error {
	s, stored := t.newSet(), map[string][]schedule.Record{}
	all := table.Schedules(t.Query, `owner = 'config' AND agent`+t.OneOf(`$1`, len(agents)), agents)
	t.loadSchedules(s, all...)
	slices.SortFunc(all, func(a, b schedule.Record) int { return cmp.Compare(a.Key, b.Key) })
	for _, e := range all {
		stored[e.Agent] = append(stored[e.Agent], e)
	}
	var added []wake.Schedule
	for _, id := range agents {
		for _, e := range declared[id].Schedules {
			if s.Named(id, e.Name) == nil {
				added = append(added, e.Schedule)
			}
		}
	}
	t.loadSchedules(s, table.Holders(t.Query, added)...)
	for _, id := range agents {
		if err := s.Declare(stored[id], declared[id].Schedules, t.starting); err != nil {
			return err
		}
	}
	t.apply(s)
	t.followCalendars(agents)
	t.rezone(agents)
	return t.checkCycles(agents, declared)
}

// followCalendars gives the calendars in force to the agents' schedules that were added at run time.
func (t *tx) followCalendars(agents []string) {
	if len(t.policy.Calendars) > 0 {
		t.changeEach(t.scheduleKeys(`calendar <> '' AND owner <> 'config' AND agent`+t.OneOf(`$1`, len(agents)), agents), (*state.Set).FollowCalendar)
	}
}

// rezone moves each agent's floating schedules to its zone.
func (t *tx) rezone(agents []string) {
	byZone := map[string][]string{}
	for _, id := range agents {
		zone := when.ZoneOr(t.ownZone(id), t.policy.Zone).String()
		byZone[zone] = append(byZone[zone], id)
	}
	for _, zone := range slices.Sorted(maps.Keys(byZone)) {
		t.moveToZone(byZone[zone], zone)
	}
}

// moveToZone reads no schedule of an agent that has that zone already. A commit holds its events in
// memory, so where more than a batch of schedules move, each agent gets one event for all of its own.
func (t *tx) moveToZone(agents []string, zone string) {
	moved := db.Column[string](t.Rows(`UPDATE agents SET zone = $1 WHERE zone <> $1 AND id`+t.OneOf(`$2`, len(agents))+` RETURNING id`, zone, agents))
	if len(moved) == 0 {
		return
	}
	keys := t.scheduleKeys(`floating <> '' AND zone <> $1 AND agent`+t.OneOf(`$2`, len(moved)), zone, moved)
	totals := map[string]event.Rezoned{}
	t.changeEach(keys, func(s *state.Set, e *schedule.Record) {
		fact := s.Rezone(e)
		if len(keys) <= batchSize {
			s.Record(e.About(), fact)
		} else {
			fact.Schedules = totals[e.Agent].Schedules + 1
			totals[e.Agent] = fact
		}
	})
	s := t.newSet()
	for _, id := range slices.Sorted(maps.Keys(totals)) {
		s.Record(event.Subject{Agent: id}, totals[id])
	}
	t.apply(s)
}

func (t *tx) scheduleKeys(where string, args ...any) []int64 {
	return db.Column[int64](t.Rows(`SELECT key FROM schedules WHERE `+where+` ORDER BY key`, args...))
}

// changeEach applies a rule to the schedules with these keys, and has only a batch of them in memory at a time.
func (t *tx) changeEach(keys []int64, rule func(*state.Set, *schedule.Record)) {
	for batch := range slices.Chunk(keys, batchSize) {
		s, loaded := t.newSet(), table.Schedules(t.Query, `key`+t.OneOf(`$1`, len(batch))+` ORDER BY key`, batch)
		t.loadSchedules(s, loaded...)
		for _, e := range loaded {
			rule(s, s.Schedule(e.Key))
		}
		t.apply(s)
	}
}
