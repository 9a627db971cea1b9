package store_test

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/rouse/rouse/internal/event"
	"github.com/rouse/rouse/internal/rules/state"
	"github.com/rouse/rouse/internal/store"
	"github.com/rouse/rouse/internal/store/history"
	"github.com/rouse/rouse/internal/testkit/postgres"
	"github.com/rouse/rouse/internal/text/refusal"
	"github.com/rouse/rouse/wake"
)

// shortLease is for a node that is to lose its lease, or to rely on its beat.
// The others have no beat within a test, so only notifications reach them.
// It outlasts a stall of five seconds, since a node gives it up a beat early and renews it only at each.
const shortLease = 8 * time.Second

func newNode(t *testing.T, url, name string, lease time.Duration) *rig {
	r := unstarted(t, postgresAt(t, url))
	r.options.Node, r.options.Lease = name, lease
	r.restart()
	return r
}

// twoNodes have one database and the same config.
func twoNodes(t *testing.T) (one, two *rig) {
	t.Parallel()
	url := postgres.URL(t)
	one, two = newNode(t, url, "one", time.Hour), newNode(t, url, "two", time.Hour)
	return one, two
}

// await waits until the changes that have not been taken pass a test, and takes them.
func (r *rig) await(what string, done func(store.Changes) bool) store.Changes {
	r.t.Helper()
	for patience := time.After(time.Minute); ; {
		r.mu.Lock()
		found := done(r.changes)
		r.mu.Unlock()
		if found {
			return r.take()
		}
		select {
		case <-r.changed:
		case <-patience:
			r.t.Fatal("still waiting for ", what)
		}
	}
}

func (r *rig) awaitEvent(kind event.Type) {
	r.t.Helper()
	r.await(string(kind), func(c store.Changes) bool {
		return slices.ContainsFunc(c.Events, func(e event.Event) bool { return e.Type == kind })
	})
}

func isReady(c store.Changes) bool    { return c.Ready }
func hasStopped(c store.Changes) bool { return len(c.Stopped) > 0 }

func TestChangesReachTheOtherNode(t *testing.T) {
	one, two := twoNodes(t)
	one.take()
	two.book(once("later", time.Hour))
	equal(t, one.await("due", func(c store.Changes) bool { return !c.Due.IsZero() }).Due, epoch.Add(time.Hour))
	two.receive(from(private, wake.Operator, "go"))
	one.await("ready", isReady)
	one.answer(one.claim(), "answer", spawnBuild)
	worker := one.take().Spawned[0]
	two.await("outgoing", func(c store.Changes) bool { return c.Outgoing })

	one.say("again")
	c := one.claim()
	two.idle()
	two.receive(steer("left"))
	two.receive(steer("right"))
	steers := one.await("steers", func(c store.Changes) bool { return len(c.Steers) >= 2 }).Steers
	equal(t, words(steers, func(s store.Steer) string { return s.Message.Body }), "left right")

	_, err := two.Stop(t.Context(), "a")
	check(t, err)
	stop := one.await("the stop", func(c store.Changes) bool { return hasStopped(c) && len(c.Killed) > 0 })
	equal(t, [2]int64{stop.Stopped[0], stop.Killed[0]}, [2]int64{c.ID, worker.ID})
	equal(t, len(stop.Steers), 0)
}

func TestLostNotificationOnlyDelays(t *testing.T) {
	t.Parallel()
	url := postgres.URL(t)
	w := newWire(t, url)
	w.deaf.Store(true)
	one, deaf := newNode(t, url, "one", time.Hour), newNode(t, w.url, "deaf", shortLease)
	deaf.take()
	one.say("go")
	equal(t, deaf.await("ready", isReady).Events[0].Type, event.TypeReceived)
}

func TestFrozenNodeLosesItsTurnAndItsSettleIsRefused(t *testing.T) {
	t.Parallel()
	url := postgres.URL(t)
	w := newWire(t, url)
	frozen := newNode(t, w.url, "frozen", shortLease)
	frozen.ask(spawnBuild)
	frozen.receive(from(private, wake.Operator, "go"))
	c := frozen.claim()
	other := newNode(t, url, "other", shortLease)
	equal(t, other.statuses(), "ok running") // a node that starts interrupts nothing

	w.frozen.Lock()
	thaw := sync.OnceFunc(w.frozen.Unlock)
	defer thaw()
	<-frozen.lease.Done()
	other.awaitEvent(event.TypeEnded)
	again := other.claim()
	equal(t, again.Batch.Attempt(), 1) // the freeze is not the message's fault
	mentions(t, bodies(again), "go", state.CutOff)

	thaw()
	refused(t, frozen.Settle(t.Context(), outcome(c, "stale", hourly)), refusal.Conflict, "lost its lease")
	other.answer(again, "fresh")
	equal(t, other.sent(private)+other.names(), "fresh")
	equal(t, other.statuses(), "ok interrupted ok")

	frozen.take()
	other.say("more")
	for len(frozen.advance(1)) == 0 { // it works again once it has joined under a new lease
		select {
		case <-frozen.changed:
		case <-time.After(shortLease):
		}
	}
}

func TestSettleIsFencedByTheDatabasesClock(t *testing.T) {
	t.Parallel()
	url := postgres.URL(t)
	r := newNode(t, url, "one", time.Hour)
	r.receive(from(private, wake.Operator, "go"))
	c := r.claim()
	tamper(t, "pgx", url, `UPDATE rouse.leases SET expires = now()`) // unknown to the node, as after a suspend
	refused(t, r.Settle(t.Context(), outcome(c, "stale")), refusal.Conflict, "lost its lease")
	r.awaitEvent(event.TypeEnded)
	equal(t, r.statuses()+r.sent(private), "interrupted")
	equal(t, r.claim().Batch.Attempt(), 1)
}

func TestTheTurnOfANodeThatHasDiedUsesItsAttempt(t *testing.T) {
	t.Parallel()
	url := postgres.URL(t)
	r := newNode(t, url, "one", time.Hour)
	r.say("go")
	r.claim()
	tamper(t, "pgx", url, `UPDATE rouse.leases SET expires = now(), process = 'rouse that has no connection'`)
	equal(t, newNode(t, url, "two", time.Hour).claim().Batch.Attempt(), 2)
}

func TestNodeThatFreezesInATransactionLosesItsLocks(t *testing.T) {
	t.Parallel()
	url := postgres.URL(t)
	w, locked := newWire(t, url), make(chan struct{})
	frozen := unstarted(t, postgresAt(t, w.url))
	freeze := sync.OnceFunc(func() {
		w.frozen.Lock()
		close(locked)
	})
	frozen.options.Lease, frozen.options.Intercept = shortLease, func(statement string) error {
		if statement == "write messages" {
			freeze()
		}
		return nil
	}
	frozen.restart()
	other := newNode(t, url, "other", shortLease)
	go func() { _, _ = frozen.Receive(t.Context(), arrival("stuck")) }()
	<-locked
	defer w.frozen.Unlock()
	other.say("through")
	equal(t, bodies(other.claim()), "through")
}

func TestNodeThatClosesHandsOverAtOnce(t *testing.T) {
	one, two := twoNodes(t)
	one.say("go")
	one.claim()
	one.close()
	two.awaitEvent(event.TypeEnded)
	equal(t, two.claim().Batch.Attempt(), 2)
}

func TestPinnedAgentRunsOnlyOnItsNode(t *testing.T) {
	one, two := twoNodes(t)
	two.configure(func(a *wake.Agent) { a.Node = "two" })
	one.say("go")
	one.idle() // though its own config does not pin the agent
	one.configure(func(a *wake.Agent) { a.Node = "two" })
	one.idle()
	equal(t, bodies(two.claim()), "go")
}

func TestNodeLeavesAloneAnAgentThatItLacks(t *testing.T) {
	one, two := twoNodes(t)
	two.limit(wake.Limits{Attempts: 1})
	two.declare(cron("tick", "0 * * * *"))
	delete(one.agents, "a")
	one.reload()
	one.restart()
	one.pass(time.Hour)
	one.idle()
	equal(t, bodies(two.claim()), "tick")

	two.close()
	one.awaitEvent(event.TypeFailed) // by the limits that the other node had
	one.reload()
	equal(t, one.names(), "tick")
	two.restart()
	equal(t, two.schedule("tick").Last, epoch.Add(time.Hour))

	delete(two.agents, "a")
	two.reload()
	equal(t, one.names(), "")
}

func TestExclusivelyHoldsAcrossNodesUntilItEndsOrTheLeaseDoes(t *testing.T) {
	t.Parallel()
	url := postgres.URL(t)
	w := newWire(t, url)
	one, two := newNode(t, w.url, "one", shortLease), newNode(t, url, "two", shortLease)
	var holders atomic.Int32
	hold := func(ctx context.Context, r *rig) (entered chan struct{}, ended chan error) {
		entered, ended = make(chan struct{}), make(chan error, 1)
		go func() {
			ended <- r.Exclusively(ctx, "mail", func(held context.Context) error {
				defer holders.Add(-1)
				if holders.Add(1) > 1 {
					t.Error("two nodes hold one name")
				}
				close(entered)
				<-held.Done()
				return context.Cause(held)
			})
		}()
		return entered, ended
	}
	ctx, release := context.WithCancel(t.Context())
	entered, _ := hold(ctx, two)
	<-entered
	entered, ended := hold(t.Context(), one)
	check(t, one.Exclusively(t.Context(), "another name", func(context.Context) error { return nil }))
	release()
	<-entered

	entered, _ = hold(t.Context(), two)
	w.frozen.Lock()
	defer w.frozen.Unlock()
	mentions(t, fmt.Sprint(<-ended), "lost its lease")
	<-entered
}

func TestNodesShareTheWorkAndSeeEachEventOnceInOrder(t *testing.T) {
	const agents, each = 30, 10
	one, two := twoNodes(t)
	var ticks []wake.Schedule
	for i := range agents {
		s := once("tick", time.Second)
		s.Agent = fmt.Sprint("b", i)
		one.agents[s.Agent], two.agents[s.Agent], ticks = agent(s.Agent), agent(s.Agent), append(ticks, s)
	}
	var work sync.WaitGroup
	var answered atomic.Int64
	var busy sync.Map
	seen := map[*rig]*[]event.Event{one: {}, two: {}}
	for r := range seen {
		r.declare(ticks...)
	}
	for r, events := range seen {
		r.pass(time.Second)
		for _, s := range ticks {
			work.Go(func() {
				for range each {
					r.sayTo(s.Agent, "go")
				}
			})
		}
		work.Go(func() {
			for answered.Load() < agents*(2*each+1) && !t.Failed() {
				if err := r.Advance(t.Context(), 8); err != nil {
					t.Error(err)
				}
				changes := r.take()
				*events = append(*events, changes.Events...)
				for _, c := range changes.Claimed {
					if _, twice := busy.LoadOrStore(c.Agent.ID, true); twice {
						t.Error(c.Agent.ID, "is in two turns")
					}
					work.Go(func() {
						busy.Delete(c.Agent.ID)
						r.answer(c, "done")
						answered.Add(int64(len(c.Batch)))
					})
				}
			}
		})
	}
	work.Wait()

	equal(t, answered.Load(), agents*(2*each+1))
	equal(t, one.count(event.TypeFired), agents)
	stored, err := one.History().Events(t.Context(), "", history.Page{Limit: 100_000})
	check(t, err)
	for r, events := range seen {
		check(t, r.Advance(t.Context(), 0))
		equal(t, slices.Equal(append(*events, r.take().Events...), stored), true)
	}
}

func TestAnAttemptThatEndsAfterAnotherNodeHasDeletedTheDeliveryLeavesNoEvent(t *testing.T) {
	frozen, other := twoNodes(t)
	frozen.receive(from(private, wake.Operator, "hello"))
	frozen.answer(frozen.claim(), "hi")
	d := frozen.outbox(private)[0]
	_, err := other.Discard(t.Context(), d.ID)
	check(t, err)

	check(t, frozen.EndAttempt(t.Context(), d, state.Attempt{}))
	equal(t, frozen.count(event.TypeDelivered), 0)
}

func TestAnAttemptThatEndsAfterAnotherNodeHasDeliveredChangesNothing(t *testing.T) {
	frozen, other := twoNodes(t)
	frozen.receive(from(private, wake.Operator, "hello"))
	frozen.answer(frozen.claim(), "hi")
	d := frozen.outbox(private)[0]
	check(t, other.EndAttempt(t.Context(), d, state.Attempt{}))

	for _, late := range []state.Attempt{{}, {Err: errInjected, Retry: time.Second}} {
		check(t, frozen.EndAttempt(t.Context(), d, late))
		equal(t, frozen.sent(private), "")
		equal(t, frozen.count(event.TypeDelivered), 1)
	}
}
