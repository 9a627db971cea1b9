package store

import (
	"context"
	"slices"
	"time"

	"github.com/rouse/rouse/internal/event"
	"github.com/rouse/rouse/internal/rules/inbox"
	"github.com/rouse/rouse/internal/rules/state"
	"github.com/rouse/rouse/internal/store/db"
	"github.com/rouse/rouse/internal/store/table"
)

// pruneBatch is small enough that a wakeup behind it waits about a millisecond.
const pruneBatch = 100

// maxPrunedContexts is less, since a context may be large.
const maxPrunedContexts = 10

// Prune deletes one small batch of the history that is older than retention, and
// reports whether there was any. State, what is undelivered, a failed message
// with its last turn, and each agent's daily totals stay. Of the contexts, only guests' go.
func (s *Store) Prune(ctx context.Context, retention time.Duration) (pruned bool, err error) {
	err = s.write(ctx, func(t *tx) error {
		cutoff := t.now.Add(-retention)
		pruned = true
		// Turns go before their messages, so that no record is ever partial.
		if t.expireSchedules(cutoff) || t.pruneTurns(cutoff) {
			return nil
		}
		for _, statement := range []string{
			`DELETE FROM messages WHERE id IN (SELECT id FROM messages WHERE ended_at < $1 AND state <> 'failed' LIMIT $2` + t.ifShared(skipLocked) + `)`,
			`DELETE FROM events WHERE id IN (SELECT id FROM events WHERE time < $1 LIMIT $2)`,
			`DELETE FROM outbox WHERE seq IN (SELECT seq FROM outbox WHERE state = 'delivered' AND ended_at < $1 LIMIT $2)`,
			`DELETE FROM approvals WHERE id IN (SELECT id FROM approvals WHERE asked_at < $1 AND NOT (` + table.IsUndecided + ` OR` + table.IsStanding + `) LIMIT $2)`,
			`DELETE FROM agent_holds WHERE holder IN (SELECT holder FROM agent_holds WHERE until < $1 LIMIT $2)`,
		} {
			if t.Count(statement, cutoff, pruneBatch) > 0 {
				return nil
			}
		}
		if t.pruneFiles(cutoff) || t.dropUnheard(cutoff) || t.pruneGuests(cutoff) {
			return nil
		}
		// These guard against repeats, which a short retention must not let through.
		cutoff = t.now.Add(-max(retention, 30*24*time.Hour))
		pruned = t.Count(`DELETE FROM receipts WHERE (channel, key) IN (SELECT channel, key FROM receipts WHERE time < $1 LIMIT $2)`, cutoff, pruneBatch)+
			t.Count(`DELETE FROM raised WHERE cause IN (SELECT cause FROM raised WHERE time < $1 LIMIT $2)`, cutoff, pruneBatch)+
			t.Count(`DELETE FROM spend WHERE (day, agent, schedule) IN (SELECT day, agent, schedule FROM spend WHERE day < $1 AND schedule <> '' LIMIT $2)`,
				inbox.Day(t.now.Add(-retention-48*time.Hour)), pruneBatch) > 0
		return nil
	})
	return pruned, err
}

// dropUnheard drops a batch of the messages from before cutoff that are set aside for a sender whom the config
// does not list, and reports whether there was any. It leaves those of agents that this process lacks.
func (t *tx) dropUnheard(cutoff time.Time) bool {
	old := table.Headers(t.Query, isSetAside+` AND posted_at < $1`+t.ifShared(agentIsFree+skipLocked), cutoff)
	old = slices.DeleteFunc(old, func(m inbox.Message) bool {
		_, here := t.agent(m.Agent)
		return !here || m.Origin.Sender == "" || t.policy.Door(m.Channel).Trust(m.Origin.Sender) != ""
	})
	old = old[:min(len(old), pruneBatch)]
	s := t.newSet()
	t.loadMessages(s, old...)
	for _, m := range old {
		s.Drop(s.Message(m.ID), event.Dropped{Cause: event.ByUnlisting})
	}
	t.apply(s)
	return len(old) > 0
}

// pruneGuests discards some of the guests' contexts that have had no turn since cutoff, and in which nothing is booked or
// waits. It leaves those of agents that this process lacks, since it could not have their runners forget them.
func (t *tx) pruneGuests(cutoff time.Time) (pruned bool) {
	agents := t.agentIDs()
	idle := db.Collect(t.Rows(`SELECT agent, name FROM contexts c WHERE guest AND saved_at < $1 AND name NOT LIKE 'run %' AND agent`+t.OneOf(`$2`, len(agents))+`
		AND NOT EXISTS (SELECT 1 FROM messages WHERE agent = c.agent AND conversation = c.name AND ended_at IS NULL)
		AND NOT EXISTS (SELECT 1 FROM messages WHERE agent = c.agent AND conversation = c.name AND state = 'failed')
		AND NOT EXISTS (SELECT 1 FROM schedules WHERE agent = c.agent AND conversation = c.name AND owner = 'agent')
		AND NOT EXISTS (SELECT 1 FROM workers WHERE agent = c.agent AND conversation = c.name)
		AND NOT EXISTS (SELECT 1 FROM running WHERE agent = c.agent AND context = c.name)`+t.ifShared(agentIsFree)+` LIMIT $3`, cutoff, agents, maxPrunedContexts),
		func(c *state.Context) []any { return []any{&c.Agent, &c.Name} })
	for _, c := range idle {
		table.DeleteContext(t.Tx, &c)
		t.changes.Discarded = append(t.changes.Discarded, c)
	}
	return len(idle) > 0
}
