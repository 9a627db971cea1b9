package store

import (
	"context"
	"slices"

	"github.com/rouse/rouse/internal/store/db"
	"github.com/rouse/rouse/wake"
)

// The store says which agents there are, and the program what each of them is. A process that finds agents reads
// an agent's revision, asks its program, and installs the answer unless the agent has been set or removed meanwhile.

// A Finding is a stored agent that this process is to ask its program for, and what came of that.
type Finding struct {
	ID       string
	revision int64

	Found  *Declaration // nil if the program has no such agent, or has failed
	Failed bool
}

// ToFind returns those of some stored agents that this process lacks, or that another process has set since.
func (s *Store) ToFind(ctx context.Context, ids ...string) (findings []Finding, err error) {
	where, args := ``, []any{}
	if s.cluster != nil {
		where, args = ` AND NOT EXISTS (SELECT 1 FROM hosts WHERE agent = id AND lease = $2)`, append(args, s.cluster.hostedUnder.Load())
	} else if ids = slices.DeleteFunc(slices.Clone(ids), s.has); len(ids) == 0 {
		return nil, nil
	}
	err = s.read(ctx, func(q *db.Query) {
		findings = revisions(q, `id`+q.OneOf(`$1`, len(ids))+where, append([]any{ids}, args...)...)
	})
	return findings, err
}

func (s *Store) has(id string) bool {
	_, here := s.Agent(id)
	return here
}

// revisions returns the agents that meet a condition and are not removed.
func revisions(q *db.Query, where string, args ...any) []Finding {
	return db.Collect(q.Rows(`SELECT id, revision FROM agents WHERE NOT removed AND `+where+` ORDER BY id`, args...), func(f *Finding) []any { return []any{&f.ID, &f.revision} })
}

// Install puts one or more findings in force. If the program no longer knows an agent, this process keeps the version that it has.
// An agent that no process has becomes dormant.
func (s *Store) Install(ctx context.Context, findings ...Finding) error {
	ids := db.Map(findings, func(f Finding) string { return f.ID })
	return s.submit(ctx, &job{agent: ids[0], wholeStore: len(ids) > 1, work: body(func(t *tx) error {
		among, current := `id`+t.OneOf(`$1`, len(ids)), map[Finding]bool{}
		for _, f := range revisions(t.Query, among, ids) {
			current[f] = true
		}
		var found, kept []wake.Agent
		declared := Declared{}
		for _, f := range findings {
			switch own, here := t.agent(f.ID); {
			case f.Failed, !current[Finding{ID: f.ID, revision: f.revision}]:
			case f.Found != nil:
				found, declared[f.ID] = append(found, f.Found.Agent), *f.Found
			case here:
				kept = append(kept, own)
			}
		}
		t.enrol(found, "")
		t.host(kept)
		t.changes.Ready = true
		if len(found) > 0 {
			if err := t.putInForce(declared); err != nil {
				return err
			}
		}
		t.deactivateUnhosted(among, ids)
		return nil
	})})
}

// listAgentsToFind puts in the changes every agent that [Store.ToFind] would return.
func (t *tx) listAgentsToFind() {
	if !t.store.options.Finds {
		return
	}
	const stored = `SELECT id FROM agents WHERE NOT removed`
	if t.Shared() {
		t.changes.ToFind = db.Column[string](t.Rows(stored+` AND NOT EXISTS (SELECT 1 FROM hosts WHERE agent = id AND lease = $1)`, t.Lease.ID))
	} else {
		t.changes.ToFind = t.absent(db.Column[string](t.Rows(stored)))
	}
}

// syncAgent catches up with an agent that another process has set or removed.
func (t *tx) syncAgent(id string) {
	t.changes.Outgoing, t.commit.News = true, true // an erasure has taken its deliveries, and waits for this commit
	switch {
	case t.checkPresent(id) != nil:
		t.stage(id, nil)
	case t.hasNewLease(): // [tx.takeOver] is next
	case t.Row(`SELECT 1 FROM hosts WHERE agent = $1 AND lease = $2`, id, t.Lease.ID)(new(int)):
	case t.store.options.Finds:
		t.changes.ToFind = append(t.changes.ToFind, id)
	default: // it was removed and set again, and only the other process knows the new version
		t.stage(id, nil)
	}
}
