package store

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/rouse/rouse/internal/event"
	"github.com/rouse/rouse/internal/rules/state"
	"github.com/rouse/rouse/internal/store/db"
	"github.com/rouse/rouse/internal/store/table"
	"github.com/rouse/rouse/internal/text/refusal"
)

// An Erasure is an agent that has been withdrawn, and whose rows have yet to be deleted.
type Erasure struct {
	Agent    string
	Contexts []state.Context // all that its runner may know of

	revision int64
}

// Withdraw begins to erase an agent, which may have been removed already. It takes the agent from every process, stops
// its turns and workers, and ends all that would lead to another turn or a delivery. It tells nobody who waits.
func (s *Store) Withdraw(ctx context.Context, agent string) (e Erasure, err error) {
	err = s.writeFor(ctx, agent, func(t *tx) error {
		e = Erasure{Agent: agent}
		if !t.isStored(agent) {
			return cmp.Or(t.Err(), NoAgent(agent))
		}
		// A context in its first turn has no row yet, and the process that runs it must find it once that turn is over.
		t.Exec(`INSERT INTO contexts (agent, name) SELECT agent, context FROM running WHERE agent = $1 ON CONFLICT DO NOTHING`, agent)
		e.Contexts = table.AllContexts(t.Query, agent)
		s := t.newSet()
		runs, workers := t.loadRuns(s, `agent = $1`, agent), table.Workers(t.Query, `agent = $1`, agent)
		if err := t.Err(); err != nil {
			return err
		}
		s.Halt(runs, workers, event.ByErasure)
		s.Record(event.Subject{Agent: agent}, event.Dropped{Cause: event.ByErasure}) // ends each wait for one of its messages
		t.apply(s)

		t.Exec(`UPDATE messages SET state = 'dropped', until = NULL, ended_at = $2 WHERE agent = $1 AND`+table.IsWaiting, agent, t.now)
		t.Exec(`DELETE FROM schedules WHERE agent = $1`, agent)
		t.Exec(`DELETE FROM outbox WHERE`+table.IsOpen+` AND agent = $1`, agent)
		t.changes.Outgoing = true // a lane may be waiting to try one again
		if t.Shared() {
			t.Exec(`DELETE FROM signals WHERE agent = $1 AND kind = $2`, agent, signalNotErased) // left by an earlier try
		}
		t.stage(agent, nil)
		t.revise(agent, true)
		t.setActive([]string{agent}, false)
		t.Row(`SELECT revision FROM agents WHERE id = $1`, agent)(&e.revision)
		return nil
	})
	return e, err
}

// AwaitOthers waits until every other process has done all that it was asked to do about a withdrawn agent, and
// has ended its turns, or has lost its lease. The caller waits for the turns that run here.
func (s *Store) AwaitOthers(ctx context.Context, e Erasure) error {
	for s.cluster != nil {
		caughtUp := s.cluster.locks.watch()
		var busy bool
		err := s.read(ctx, func(q *db.Query) {
			q.Row(`SELECT EXISTS (SELECT FROM running WHERE agent = $1 AND stopped)
				OR EXISTS (SELECT FROM signals WHERE agent = $1 AND kind <> $2)`, e.Agent, signalNotErased)(&busy)
		})
		if err != nil || !busy {
			return err
		}
		select {
		case <-caughtUp:
		case <-s.closing:
			return ErrClosed
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
	return nil
}

// AddContexts adds to an erasure the contexts as they are stored now. It refuses if the id has been set again since.
func (s *Store) AddContexts(ctx context.Context, e *Erasure) error {
	var revision int64
	var latest []state.Context
	err := s.read(ctx, func(q *db.Query) {
		latest = table.AllContexts(q, e.Agent)
		q.Row(`SELECT revision FROM agents WHERE id = $1 AND removed`, e.Agent)(&revision)
	})
	if err != nil || revision != e.revision {
		return cmp.Or(err, e.overtaken())
	}
	e.Contexts = append(slices.DeleteFunc(e.Contexts, func(old state.Context) bool {
		return slices.ContainsFunc(latest, func(c state.Context) bool { return c.Name == old.Name && c.Generation == old.Generation })
	}), latest...)
	return nil
}

func (e Erasure) overtaken() error {
	return refusal.Conflict.Errorf("%s was set or erased again while it was being erased", e.Agent)
}

// EraseElsewhere has every other running process delete what it keeps of a withdrawn agent outside the store, and
// waits for that. Each finds the erasure in [Changes.Erasures], and answers with [Store.ReportErased].
func (s *Store) EraseElsewhere(ctx context.Context, e Erasure) error {
	if s.cluster == nil {
		return nil
	}
	err := s.writeFor(ctx, e.Agent, func(t *tx) error {
		t.signalOthers(signal{kind: signalErase, subject: e.revision, agent: e.Agent})
		return nil
	})
	if err == nil {
		err = s.AwaitOthers(ctx, e)
	}
	if err != nil {
		return err
	}
	var failed []string
	err = s.read(ctx, func(q *db.Query) {
		failed = db.Column[string](q.Rows(`SELECT DISTINCT node FROM signals JOIN leases ON id = lease WHERE agent = $1 AND kind = $2 ORDER BY node`, e.Agent, signalNotErased))
	})
	if len(failed) > 0 {
		return fmt.Errorf("it could not be deleted on %s, whose log has the cause", strings.Join(failed, ", "))
	}
	return err
}

// ReportErased tells the process that erases an agent whether this one has done its part.
func (s *Store) ReportErased(ctx context.Context, e Erasure, done bool) error {
	return s.write(ctx, func(t *tx) error {
		const asked = ` WHERE lease = $1 AND agent = $2 AND subject = $3 AND kind = $4`
		if done {
			t.Exec(`DELETE FROM signals`+asked, t.Lease.ID, e.Agent, e.revision, signalErasing)
		} else {
			t.Exec(`UPDATE signals SET kind = $5`+asked, t.Lease.ID, e.Agent, e.revision, signalErasing, signalNotErased)
		}
		t.commit.News = true
		return nil
	})
}

// Erase deletes all that is stored about a withdrawn agent, in one transaction. The search for
// its rows is made before that, so the writer is held only for as long as it takes to delete them.
func (s *Store) Erase(ctx context.Context, e Erasure) error {
	var traces table.Traces
	if err := s.read(ctx, func(q *db.Query) { traces = table.FindTraces(q, e.Agent) }); err != nil {
		return err
	}
	return s.submit(ctx, &job{agent: e.Agent, shred: true, work: body(func(t *tx) error {
		var removed bool
		var revision int64
		switch {
		case !t.Row(`SELECT removed, revision FROM agents WHERE id = $1`, e.Agent)(&removed, &revision): // another call was first
			return nil
		case !removed || revision != e.revision:
			return e.overtaken()
		}
		traces.Delete(t.Tx)
		t.record(event.Subject{}, event.Erased{})
		return nil
	})})
}
