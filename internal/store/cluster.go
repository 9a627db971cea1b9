package store

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/rouse/rouse/internal/rules/state"
	"github.com/rouse/rouse/internal/store/db"
	"github.com/rouse/rouse/internal/store/postgres"
	"github.com/rouse/rouse/internal/store/table"
	"github.com/rouse/rouse/wake"
)

// A cluster is what a store keeps because other processes share its database. SQLite has none.
type cluster struct {
	node  *postgres.Node
	locks locks
	// hostedUnder is the lease under which this process's agents are recorded. Only the writer changes it.
	hostedUnder atomic.Int64
}

const (
	// agentIsFree locks the agent of a row, or leaves the row out if another node has it locked.
	agentIsFree = ` AND EXISTS (SELECT 1 FROM agents WHERE agents.id = agent` + skipLocked + `)`
	skipLocked  = ` FOR UPDATE SKIP LOCKED`

	// lockedRetry is the wait before another look at what was left out.
	lockedRetry = 20 * time.Millisecond
)

// ifShared returns a clause that only a shared database needs.
func (t *tx) ifShared(clause string) string {
	if t.Shared() {
		return clause
	}
	return ""
}

// runsHere returns the condition on an agent that this process may begin its turns, with its arguments.
func (t *tx) runsHere() (string, []any) {
	const inService = ` active AND NOT paused`
	if !t.Shared() {
		return inService, nil
	}
	// OFFSET stops the planner from making this a join, which would not read the agents in index order.
	return inService + ` AND node IN ('', $1) AND EXISTS (SELECT 1 FROM hosts WHERE hosts.agent = agents.id AND hosts.lease = $2 AND runs OFFSET 0)`,
		[]any{t.Lease.Node, t.Lease.ID}
}

// livingLeases returns those whose process has neither resigned nor died, lapsed or not.
// The kernel closes the connections of one that dies, and not of one that is frozen.
func (t *tx) livingLeases() []int64 {
	if !t.Shared() {
		return nil
	}
	return db.Column[int64](t.Rows(`SELECT id FROM leases WHERE isfinite(expires) AND process IN (SELECT application_name FROM pg_stat_activity)`))
}

// LockedOut reports whether this process waits for a lock that a program other than rouse holds.
// It is for PostgreSQL, where the writer waits long for one, since it may be another node's.
func (s *Store) LockedOut(ctx context.Context) (locked bool) {
	if s.cluster != nil {
		_ = s.db.View(ctx, func(q *db.Query) { // a database that does not answer is not locked
			q.Row(`SELECT EXISTS (SELECT FROM pg_stat_activity AS waiter, pg_stat_activity AS holder
				WHERE waiter.application_name = current_setting('application_name') AND waiter.wait_event_type = 'Lock'
				AND holder.pid = ANY (pg_blocking_pids(waiter.pid)) AND holder.application_name NOT LIKE 'rouse %')`)(&locked)
		})
	}
	return locked
}

// dropLapsedLeases returns the condition on a row that its process is gone.
func (t *tx) dropLapsedLeases() (orphaned string) {
	if !t.Shared() {
		return ` TRUE`
	}
	orphaned = ` lease NOT IN (SELECT id FROM leases)`
	t.Exec(`DELETE FROM leases WHERE expires <= clock_timestamp()`)
	t.Exec(`DELETE FROM signals WHERE` + orphaned)
	return orphaned
}

var hostAgents = &db.Bulk{
	Table: "hosts", Columns: []string{"agent", "lease", "runs", "finds"}, OnConflict: `(agent, lease) DO UPDATE SET runs = excluded.runs`,
}

// host records that this process has these agents.
func (t *tx) host(agents []wake.Agent) {
	t.setActive(db.Map(agents, func(a wake.Agent) string { return a.ID }), true)
	if t.Shared() {
		t.Write(hostAgents, db.Map(agents, func(a wake.Agent) []any {
			return []any{a.ID, t.Lease.ID, a.Node == "" || a.Node == t.Lease.Node, t.store.options.Finds}
		}))
	}
}

// unhost undoes host, and reports whether no process has the agent now.
func (t *tx) unhost(agent string) (last bool) {
	if !t.Shared() {
		return true
	}
	t.Exec(`DELETE FROM hosts WHERE agent = $1 AND lease = $2`, agent, t.Lease.ID)
	var heir string
	if !t.Row(`SELECT node FROM leases WHERE id = (SELECT max(lease) FROM hosts WHERE agent = $1)`, agent)(&heir) {
		return true
	}
	t.Exec(`UPDATE agents SET declarer = $1 WHERE id = $2 AND declarer = $3`, heir, agent, t.Lease.Node)
	return false
}

// watchNodes catches up with the other nodes when one says that it has committed, and at each beat of the lease.
func (s *Store) watchNodes() {
	node := s.cluster.node
	beat := time.NewTicker(node.Beat())
	defer beat.Stop()
	for {
		select {
		case <-s.closing:
			return
		case <-node.Nudged():
		case <-beat.C:
		}
		if s.Policy() == nil {
			continue // it has not started
		}
		var leasesChanged, renameDue bool
		err := s.write(context.Background(), func(t *tx) error {
			leasesChanged, renameDue = t.catchUp(), t.dueRenames() != nil
			return nil
		})
		if err == nil && leasesChanged {
			err = s.writeAll(context.Background(), func(t *tx) error {
				t.takeOver()
				renameDue = t.dueRenames() != nil // the old id may have gone with a lease
				return nil
			})
		}
		if err == nil && renameDue {
			err = s.writeAll(context.Background(), (*tx).finishRenames)
		}
		if err != nil && !s.closed() {
			s.options.Logger.Debug("could not catch up with the other nodes; the next beat tries again", "error", err)
		}
		s.cluster.locks.wakeWaiters()
	}
}

// catchUp adds to the changes what the other nodes have left for this one; their
// events come with every commit. It reports whether a lease has lapsed or is new.
func (t *tx) catchUp() (leasesChanged bool) {
	t.releaseUnwantedLocks()
	t.takeSignals()
	t.changes.Transcribed = true
	var ready, outgoing, lapsed bool
	var fireAt, releaseAt, scheduleAt, agentAt time.Time
	nextDue := t.Row(selectNextDue)
	runsHere, args := t.runsHere()
	t.Row(`SELECT EXISTS (SELECT FROM agents WHERE`+runsHere+wantsTurn+`), EXISTS (SELECT FROM outbox WHERE`+table.IsOpen+` AND state = 'pending'),
		EXISTS (SELECT FROM leases WHERE expires <= clock_timestamp())`, args...)(&ready, &outgoing, &lapsed)
	t.changes.Ready, t.changes.Outgoing = t.changes.Ready || ready, t.changes.Outgoing || outgoing
	nextDue(&fireAt, &releaseAt, &scheduleAt, &agentAt)
	t.dueAt(state.Earlier(fireAt, releaseAt))
	t.dueAt(state.Earlier(scheduleAt, agentAt))
	return lapsed || t.hasNewLease()
}

// takeOver ends what ran under the leases that have lapsed, and records this process's agents under a new one.
func (t *tx) takeOver() {
	t.recover()
	t.releaseAbsentAgents(nil) // agents that were kept only by the lease of this node's previous run
	if t.hasNewLease() {
		t.hostAgain()
		t.hosted, t.changes.Ready = true, true
	}
	t.listAgentsToFind()
}

func (t *tx) hasNewLease() bool { return t.store.cluster.hostedUnder.Load() != t.Lease.ID }

// hostAgain records this process's agents under its new lease. Signals to the old lease are lost, so it first drops the agents
// that were removed meanwhile. A process with [Options.Finds] records none, and finds them all again.
func (t *tx) hostAgain() {
	for id := range t.gone(t.agentIDs())() {
		t.stage(id, nil)
	}
	if !t.store.options.Finds {
		t.host(t.agents(t.agentIDs()))
	}
}

// OtherHosts returns the other running nodes that have an agent.
func (s *Store) OtherHosts(ctx context.Context, agent string) (nodes []string, err error) {
	if s.cluster == nil {
		return nil, nil
	}
	err = s.read(ctx, func(q *db.Query) {
		nodes = db.Column[string](q.Rows(`SELECT DISTINCT node FROM hosts JOIN leases ON id = lease
			WHERE agent = $1 AND lease <> $2 AND expires > clock_timestamp() ORDER BY node`, agent, s.cluster.hostedUnder.Load()))
	})
	return nodes, err
}
