package replay

import (
	"flag"
	"fmt"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/rouse/rouse/internal/store"
	"github.com/rouse/rouse/internal/testkit/must"
	"github.com/rouse/rouse/internal/testkit/postgres"
	"github.com/rouse/rouse/internal/testkit/sqlitefile"
)

const (
	quickSeeds   = 8
	stepsPerSeed = 150
	auditEvery   = 50 // steps
	migrateAt    = 110
)

var (
	seeds = flag.Uint64("seeds", quickSeeds, "how many sequences to play")
	seed  = flag.Uint64("seed", 0, "play only this sequence, and log its transcript")
)

// eventTypes are those that a set of seeds must lead to, or its passing says little.
var eventTypes = strings.Fields(`received fired skipped missed held gated dropped started steered ended failed retried tool refused
	scheduled unscheduled paused resumed worker cleared forked delivered undelivered notice alert`)

func TestBothDatabasesGiveTheSameResults(t *testing.T) {
	if *seed != 0 {
		t.Log("\n" + compare(t, *seed).transcript.String())
		return
	}

	postgres.URL(t) // without a server, this skips the test before it sets up the check below
	var reached sync.Map
	t.Cleanup(func() {
		for _, kind := range eventTypes {
			if _, ok := reached.Load(kind); !ok && *seeds >= quickSeeds && !t.Failed() {
				defer t.Errorf("no seed led to an event %q; change the odds, or raise quickSeeds", kind)
			}
		}
	})
	for seed := uint64(1); seed <= *seeds; seed++ {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			for kind := range compare(t, seed).eventTypes {
				reached.Store(kind, true)
			}
		})
	}
}

// compare plays a seed on both databases in step, and ends the test at their first difference.
func compare(t *testing.T, seed uint64) *player {
	path := sqlitefile.New(t)
	lite := begin(t, seed, func(o store.Options) (*store.Store, error) { return store.Open(t.Context(), path, o) })
	pg := begin(t, seed, postgresAt(t, postgres.URL(t)))
	for step, same := 1, 0; step <= stepsPerSeed; step++ {
		lite.step(step)
		pg.step(step)
		same = lite.transcript.firstDifference(pg.transcript, same)
		a, b := lite.transcript.line(same), pg.transcript.line(same)
		if a != b {
			t.Fatalf("%s\nseed %d differs at step %d, in %s (-SQLite +PostgreSQL):\n%s\nplay it again: go test ./internal/store/replay -seed %[2]d",
				lite.transcript.callsBefore(same), seed, step, a.what, cmp.Diff(a.spread(), b.spread()))
		}
		if step == migrateAt { // PostgreSQL goes on from a copy of the SQLite store, to try the copy
			lite.close()
			pg.close()
			url := postgres.URL(t)
			must.Do(t, store.Migrate(t.Context(), path, url))
			pg, same = lite.twin(postgresAt(t, url)), len(lite.transcript.lines)
			lite.reopen()
			pg.reopen()
		}
	}
	return lite
}

func postgresAt(t *testing.T, url string) opener {
	return func(o store.Options) (*store.Store, error) { return store.OpenPostgres(t.Context(), url, o) }
}
