package store

import (
	"time"

	"github.com/rouse/rouse/internal/event"
	"github.com/rouse/rouse/internal/rules/state"
	"github.com/rouse/rouse/internal/store/db"
	"github.com/rouse/rouse/internal/store/table"
	"github.com/rouse/rouse/wake"
)

// A tx is one database transaction, which several jobs may share.
type tx struct {
	*db.Tx
	commit db.Commit
	store  *Store
	now    time.Time
	// starting is set for [Store.Start], which gives way where a reload would be refused.
	starting bool

	// These take effect outside the database, once the commit is done.
	policy   *state.Policy
	adopted  map[string]wake.Agent  // if not nil, replaces the roster
	staged   map[string]*wake.Agent // the changes to the roster; nil for a removal
	renaming []Declaration          // the agents whose rename it has put off
	hosted   bool                   // this commit has recorded all of the roster as hosted under its lease
	unlocked []string               // the names whose locks it has released
	changes  Changes
}

// done puts in force what the commit has changed outside the database, and tells OnCommit.
func (t *tx) done() {
	t.store.roster.apply(t)
	t.store.policy.Store(t.policy)
	if t.hosted && t.Shared() {
		t.store.cluster.hostedUnder.Store(t.Lease.ID)
	}
	if err := t.commit.NotShredded; err != nil {
		t.store.options.Logger.Warn("an agent is erased, but unused parts of the store's files may still hold its bytes", "error", err)
	}
	if t.unlocked != nil {
		t.store.cluster.locks.forget(t.unlocked)
	}
	t.changes.Events, t.changes.Lease = t.commit.Events, t.Lease.Held
	t.store.options.OnCommit(t.changes)
}

// newSet returns an empty working set.
func (t *tx) newSet() *state.Set {
	s := state.New(t.now, t.policy)
	s.OwnZone = t.ownZone
	return s
}

// apply stores, and returns, what the rules have made of a set.
func (t *tx) apply(s *state.Set) *state.Changes {
	s.Announce(table.Raised(t.Query, s.TroubleKeys()))
	c := s.Changes()
	for _, e := range c.Added {
		e.Dormant = !t.isActive(e.Agent) // a turn may book after its agent has left
	}
	table.Write(t.Tx, s, c)

	t.commit.Events = append(t.commit.Events, c.Events...)
	t.changes.Claimed = append(t.changes.Claimed, c.Begun...)
	t.changes.Spawned = append(t.changes.Spawned, c.Spawned...)
	t.changes.Outgoing = t.changes.Outgoing || len(c.Outgoing)+len(c.Decided) > 0
	t.dueAt(c.Due)
	for _, holder := range c.Reopened {
		t.reopen(holder)
	}
	if len(c.Ready)+len(c.Freed) > 0 {
		t.announceReady()
	}
	t.followUp(c)
	return c
}

// followUp does what stored changes ask for beyond the rows that their set had.
func (t *tx) followUp(c *state.Changes) {
	t.signalEnds(c)
	t.abandonRequests(c)
	t.changes.Discarded = append(t.changes.Discarded, c.Discarded...)
	for _, agent := range c.Resumed {
		t.release(`agent = $1 AND`+isSetAside, agent)
	}
	if len(c.LeaderEnds) > 0 {
		t.fireFollowers(c.LeaderEnds)
	}
	if len(c.Removals) > 0 {
		t.endChains(c.Removals)
	}
	if len(c.RunsToRecheck) > 0 {
		t.discardEndedRuns(c.RunsToRecheck)
	}
}

// record stores one event, for a transaction that needs no working set.
func (t *tx) record(about event.Subject, fact event.Fact) {
	s := t.newSet()
	s.Record(about, fact)
	t.apply(s)
}

// announceReady tells this node and the others that some agent may have a turn to take.
func (t *tx) announceReady() { t.changes.Ready, t.commit.News = true, true }

// dueAt tells the timer of an instant at which there will be work.
func (t *tx) dueAt(at time.Time) { t.changes.Due = state.Earlier(t.changes.Due, at) }

// release makes the messages that meet a condition ready, and returns how many.
func (t *tx) release(where string, args ...any) int {
	agents := db.Column[string](t.Rows(`UPDATE messages SET state = 'ready', until = NULL WHERE `+where+` RETURNING agent`, args...))
	if len(agents) > 0 {
		table.MarkReady(t.Tx, agents)
		t.announceReady()
	}
	return len(agents)
}
