package e2e

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/rouse/rouse/internal/testkit/botapi"
	"github.com/rouse/rouse/internal/testkit/must"
	"github.com/rouse/rouse/internal/testkit/rig"
)

var (
	seed  = flag.Uint64("seed", 1, "of the load, and of the moments at which daemons are killed")
	kills = flag.Int("kills", 20, "how often a daemon is killed under load, on each database")
)

const (
	// killsPerStore keeps a long soak's memory, and the log of a failure, small.
	killsPerStore = 500
	// killsPerChat is how seldom a daemon lives the second for which a chat message waits for more.
	killsPerChat = 125
)

// This is also `make soak`.
func TestKillsAtRandomMomentsLoseNothingAndSettleNothingTwice(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, db database) {
		var mu sync.Mutex
		total, failed := tally{}, t.Failed
		t.Cleanup(func() {
			for _, what := range slices.Sorted(maps.Keys(total)) {
				t.Logf("%7d %s", total[what], what)
			}
		})
		for first := 0; first < *kills; first += killsPerStore {
			n := min(killsPerStore, *kills-first)
			t.Run(fmt.Sprint(first+1, "-", first+n), func(t *testing.T) {
				if t.Parallel(); failed() {
					t.Skip("an earlier store has failed")
				}
				counts := soak(t, db, rand.New(rand.NewPCG(*seed, uint64(first))), n)
				mu.Lock()
				defer mu.Unlock()
				for what, n := range counts {
					total[what] += n
				}
			})
		}
	})
}

// soak kills n daemons on a new store, and audits what the next one makes of it.
func soak(t *testing.T, db database, random *rand.Rand, n int) tally {
	k := newKiller(t, db, random)
	k.kill(n)
	takeOver(t, k.r)
	counts := k.load.audit(k.r)
	counts["kills"] = n
	if counts[turnsFailed] > 0 {
		t.Error("a kill has made a later turn fail")
	}
	if counts[sentTwice] > 0 {
		t.Errorf("%d answers were sent again by the daemon that had just delivered them", counts[sentTwice])
	}
	if strings.Contains(k.r.Log(), "\ngoroutine ") {
		t.Error("a daemon crashed before it was killed")
	}
	// One kill in eight is sure to cut off a turn, and one a delivery.
	if turns, deliveries := counts[turnsCutOff], counts[deliveriesCutOff]; min(turns, deliveries) < n/12 {
		t.Errorf("%d kills cut off only %d turns and %d deliveries", n, turns, deliveries)
	}
	return counts
}

// A killer starts a daemon under load, and kills it, again and again.
type killer struct {
	t      *testing.T
	random *rand.Rand
	load   *load
	r      *rig.Rig
	db     *pgx.Conn     // nil for SQLite
	start  time.Duration // how long the last start took
}

func newKiller(t *testing.T, db database, random *rand.Rand) *killer {
	k := &killer{t: t, random: random, load: newLoad(t, random.Uint64()), start: 100 * time.Millisecond}
	k.r = db.rig(t, k.load.config)
	k.r.Env = append(k.r.Env, botapi.Env, "GOGC=1000", "GOMAXPROCS=1") // which make a start a third cheaper
	if db.postgres {
		k.db = must.Get(pgx.Connect(t.Context(), postgresURL(k.r)))
		t.Cleanup(func() { _ = k.db.Close(context.Background()) })
	}
	return k
}

// kill kills n daemons: the first as it makes the store, and the others at each kind of moment, in a random order.
func (k *killer) kill(n int) {
	l := k.load
	await := func(what string, moment <-chan struct{}) func() {
		return func() { k.atWork(func() { receive(k.t, what, moment) }) }
	}
	during := func(card string) func() {
		return func() {
			var request sync.WaitGroup
			defer request.Wait()
			k.atWork(func() { request.Go(func() { l.play(k.r.Client, card) }) })
		}
	}
	moments := []func(){
		k.whileStarting, k.whileStarting, during("say"), during("report"),
		await("a turn", l.thinking), await("a turn's end", l.settling),
		await("a delivery", l.sending), await("a delivery's end", l.sent),
	}
	for i := range n {
		if i%len(moments) == 0 {
			k.random.Shuffle(len(moments), func(i, j int) { moments[i], moments[j] = moments[j], moments[i] })
		}
		switch {
		case i == 0:
			k.whileStarting()
		case i%killsPerChat == killsPerChat/2:
			k.inAGuestsTurn()
		default:
			moments[i%len(moments)]()
		}
	}
}

func (k *killer) killWithin(d time.Duration) {
	time.Sleep(time.Duration(k.random.Int64N(int64(d))))
	k.r.Kill()
}

// whileStarting kills a daemon as it takes over from the last, or fires what has come due.
func (k *killer) whileStarting() {
	k.endLeases()
	k.r.Launch()
	time.Sleep(k.start / 4) // it has not opened the store yet
	k.killWithin(k.start)
}

// atWork kills a daemon under load, soon after reach has returned.
func (k *killer) atWork(reach func()) {
	k.restart()
	defer k.load.offer(k.r.Client)()
	if k.random.IntN(8) == 0 { // so that slow turns end too
		for range k.random.IntN(8) {
			receive(k.t, "an answer", k.load.sent)
		}
	}
	reach()
	k.killWithin(4 * time.Millisecond)
}

// inAGuestsTurn kills a daemon as it begins on what the guests have written. Each start makes that wait anew.
func (k *killer) inAGuestsTurn() {
	k.restart()
	k.load.play(k.r.Client, "chat")
	receive(k.t, "a guest's turn", k.load.chatting)
	k.killWithin(4 * time.Millisecond)
}

// restart starts a daemon. On PostgreSQL the lease of the last one ends before that, or now and then after.
func (k *killer) restart() {
	if k.random.IntN(8) == 0 {
		takeOver(k.t, k.r)
		return
	}
	k.endLeases()
	began := time.Now()
	k.r.Start()
	k.start = time.Since(began)
}

// endLeases spares the wait for the leases of the dead to lapse.
func (k *killer) endLeases() {
	if k.db == nil {
		return
	}
	const noSuchTable = "42P01" // no daemon has lived to make the store
	_, err := k.db.Exec(k.t.Context(), `UPDATE rouse.leases SET expires = now() WHERE expires > now()`)
	if refusal, ok := errors.AsType[*pgconn.PgError](err); !ok || refusal.Code != noSuchTable {
		must.Do(k.t, err)
	}
}

func TestAnAgentThatOutlivesAKillCannotBookThroughTheRetry(t *testing.T) {
	r := rig.New(t, `agents: [{id: demo, runner: command, command: [sh, ../agent.sh], workdir: ./work, sandbox: none}]`)
	r.Write("work/.keep", "")
	// The first attempt leaves its folder's name, with which the second does what the first still could.
	r.Write("agent.sh", `test -e old || { echo "$ROUSE_TURN_DIR" >old; echo >ready; exec sleep 600; }
		mkdir -p "$(cat old)"; echo '{"tool": "wake_me", "args": {"afterSeconds": 3600, "note": "stale"}}' >>"$(cat old)/requests.jsonl"; echo done`)
	ready := filepath.Join(r.Dir, "work", "ready")
	must.Do(t, syscall.Mkfifo(ready, 0o600))
	r.Start()
	r.Run("send", "demo", "hello")
	must.Get(os.ReadFile(ready))
	r.Kill()
	r.Start()
	r.Await("ended", "ok: done")
	if got := r.Run("schedules"); strings.Contains(got, "demo/wake") {
		t.Errorf("it booked:\n%s", got)
	}
}

func TestJobThatKillsTheDaemonStopsAfterItsAttempts(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, db database) {
		r := db.rig(t, `agents: [{id: demo, runner: command, command: [sleep, "600"], sandbox: none, limits: {attempts: 2}}]`)
		r.Start()
		r.Run("send", "demo", "Use up the memory.")
		for _, attempt := range []string{"attempt 1", "attempt 2"} {
			r.Await("started", attempt)
			r.Kill()
			takeOver(t, r)
		}

		mentions(t, r.Await("alert", "").Text, "after 2 attempts", "rouse retry")
		if turns := wantHistory(t, r, "interrupted", "interrupted"); turns[1].Messages[0].State != "failed" {
			t.Errorf("the message is %s, want it kept as failed", turns[1].Messages[0].State)
		}
	})
}
