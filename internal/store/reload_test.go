package store_test

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/rouse/rouse/internal/event"
	"github.com/rouse/rouse/internal/rules/inbox"
	"github.com/rouse/rouse/internal/rules/schedule"
	"github.com/rouse/rouse/internal/store"
	"github.com/rouse/rouse/internal/store/history"
	"github.com/rouse/rouse/internal/testkit/must"
	"github.com/rouse/rouse/internal/text/refusal"
	"github.com/rouse/rouse/wake"
)

func unnamed(s wake.Schedule, body string) wake.Schedule {
	s.Name, s.Body = "", body
	return s
}

// fireAndPause leaves a schedule of "a" paused, with a wakeup waiting.
func (r *rig) fireAndPause(name string) {
	r.t.Helper()
	_, err := r.Fire(r.t.Context(), "a", name)
	check(r.t, err)
	check(r.t, r.PauseSchedule(r.t.Context(), "a", name, true))
}

func (r *rig) listed() []schedule.Record {
	return must.Get(r.History().Schedules(r.t.Context(), "", wake.Schedule{}, 100))
}

func TestAnUnnamedScheduleKeepsItsStateThroughAnEdit(t *testing.T) {
	each(t, func(t *testing.T, r *rig) {
		nine, shot := cron("", "0 9 * * *"), once("", time.Minute)
		r.declare(unnamed(nine, "Water the plants"), unnamed(nine, "Feed the cat"), unnamed(shot, "Renew"))
		r.fireAndPause(r.declared["a"][1].Name)

		r.pass(10 * time.Minute) // past the one-shot's time
		r.declare(unnamed(nine, "Feed the cat."), unnamed(nine, "Water the plants."), unnamed(shot, "Renew."))
		cat := r.declared["a"][0].Name
		equal(t, r.schedule(cat).State(), "paused")
		equal(t, r.schedule(r.declared["a"][1].Name).State(), "active")
		c := r.claim()
		equal(t, bodies(c), "Renew.")
		r.answer(c, "done")

		check(t, r.PauseSchedule(t.Context(), "a", cat, false))
		wakeup := r.claim().Batch[0]
		equal(t, wakeup.Body, "Feed the cat.")
		equal(t, wakeup.Schedule+" "+string(wakeup.Channel), "a/"+cat+" cron:"+cat)
		equal(t, r.events(event.TypeFired)[0].Schedule, "a/"+cat)
	})
}

func TestWhatLeavesTheConfigComesBackAsItWasUntilItExpires(t *testing.T) {
	each(t, func(t *testing.T, r *rig) {
		r.declare(cron("paused", "0 9 * * *"), cron("waiting", "0 9 * * *"))
		r.fireAndPause("paused")
		must.Get(r.Fire(t.Context(), "a", "waiting"))
		right := r.agents

		r.agents = map[string]wake.Agent{"typo": agent("typo")}
		r.restart()
		equal(t, len(r.listed()), 0)
		r.pass(29 * day)
		r.pruneAll(30 * day)
		r.agents = right
		r.reload()
		equal(t, r.schedule("paused").State(), "paused")
		c := r.claim()
		equal(t, bodies(c), "waiting")
		r.answer(c, "done")
		r.idle() // it catches up on nothing

		r.declare()
		r.pass(31 * day)
		r.pruneAll(30 * day)
		equal(t, r.count(event.TypeDropped), 1)
		r.declare(cron("paused", "0 9 * * *"))
		equal(t, r.schedule("paused").State(), "active")
	})
}

func TestWhatATurnBooksAgainWhileItsAgentIsAwayIsNotPaused(t *testing.T) {
	each(t, func(t *testing.T, r *rig) {
		r.ask(wakeMe(600, "the first"))
		r.say("Make it sooner.")
		c, right := r.claim(), r.agents
		r.agents = nil
		r.reload()
		r.answer(c, "done", wakeMe(60, "the second"))
		r.agents = right
		r.reload()
		equal(t, r.schedule("wake").State(), "active")
	})
}

func TestARenamedScheduleTakesItsPastAlongEvenAReloadLater(t *testing.T) {
	each(t, func(t *testing.T, r *rig) {
		r.declare(cron("old", "0 9 * * *"))
		r.fireAndPause("old")
		next := cron("new", "0 10 * * *")
		r.declare(next)
		equal(t, r.schedule("new").State(), "active")

		next.RenamedFrom = "old"
		r.declare(next)
		r.reload()
		equal(t, r.schedule("new").State(), "paused")
		equal(t, r.events(event.TypeFired)[0].Schedule, "a/new")
		check(t, r.PauseSchedule(t.Context(), "a", "new", false))
		equal(t, bodies(r.claim()), "new")
	})
}

func TestAChainWaitsWhileItsJobIsAwayAndFollowsItToANewName(t *testing.T) {
	each(t, func(t *testing.T, r *rig) {
		job := cron("old", "0 9 * * *")
		r.declare(job)
		must.Get(r.Fire(t.Context(), "a", "old"))
		r.answer(r.claim(), "begun", wakeMe(60, "the rest"))
		r.declare()
		r.pass(time.Minute)
		r.idle()

		job.Name = "new"
		r.declare(job)
		note := r.claim().Batch[0]
		equal(t, note.Body+" of "+note.Origin.Job, "the rest of new")
	})
}

func TestARenamedAgentIsAlertedAndThenTakesItsPastAlong(t *testing.T) {
	each(t, func(t *testing.T, r *rig) {
		r.declare(cron("daily", "0 9 * * *"), once("shot", time.Minute))
		r.say("Remind me.")
		first := r.claim()
		o := outcome(first, "I will.", wakeMe(600, "the reminder"))
		o.Reply.Context = []byte("the talk")
		r.settle(o)
		r.fireAndPause("daily")

		r.pass(2 * time.Minute) // while rouse is down
		daily, shot := cron("daily", "0 9 * * *"), once("shot", time.Minute)
		daily.Agent, shot.Agent = "b", "b"
		b := agent("b")
		r.agents = map[string]wake.Agent{"b": b}
		r.declare(daily, shot)
		mentions(t, r.sent(alerts), "a has left", "1 schedule", "`renamedFrom: a`")

		r.sayTo("b", "Who are you?")
		meanwhile := r.claim()
		b.RenamedFrom = "a"
		r.agents["b"] = b
		_, err := r.Reconcile(t.Context(), r.policy(), r.config())
		refused(t, err, refusal.Conflict, "b has a turn")
		r.answer(meanwhile, "No idea.")
		r.reload()
		r.restart()

		equal(t, words(r.listed(), func(e schedule.Record) string { return e.ID() + ":" + e.State() }), "b/daily:paused b/shot:active b/wake:active")
		r.answer(r.claim(), "the one-shot")
		r.pass(10 * time.Minute)
		c := r.claim()
		equal(t, bodies(c), "the reminder")
		equal(t, c.Conversation.ContextID, first.Conversation.ContextID)
		equal(t, string(c.Conversation.Context), "the talk")
		equal(t, len(must.Get(r.History().Events(t.Context(), "a", history.Page{Limit: 1}))), 0)
		r.answer(c, "done")

		b.RenamedFrom = ""
		r.agents = map[string]wake.Agent{"a": agent("a"), "b": b}
		r.reload()
		r.say("I am new here.")
		if c := r.claim().Conversation; c.ContextID == first.Conversation.ContextID || len(c.Context) > 0 {
			t.Errorf("a new agent with the old id gets the old context: %+v", c)
		}
	})
}

func TestARenameThatReachesTheNodesOneByOneFiresEachOccurrenceOnce(t *testing.T) {
	one, two := twoNodes(t)
	jobs := []wake.Schedule{cron("hourly", "0 * * * *"), once("shot", 30*time.Minute)}
	one.declare(jobs...)
	two.declare(jobs...)
	ranInAnHour := func() string {
		one.pass(time.Hour)
		two.pass(time.Hour)
		return one.drain() + "|" + two.drain()
	}

	one.renameToB(jobs...)
	equal(t, ranInAnHour(), "|shot, hourly")
	two.renameToB(jobs...)
	equal(t, ranInAnHour(), "hourly|")
}

func TestARenameIsFinishedWhenTheNodeWithTheOldIDIsShutDown(t *testing.T) {
	one, two := twoNodes(t)
	jobs := []wake.Schedule{cron("hourly", "0 * * * *"), once("shot", 30*time.Minute), cron("dropped", "0 * * * *")}
	one.declare(jobs...)
	two.declare(jobs...)
	one.renameToB(jobs[:2]...)
	one.pass(30 * time.Minute)
	equal(t, one.drain(), "") // the one-shot now waits for two

	two.close()
	one.await("the rename", func(c store.Changes) bool {
		return slices.ContainsFunc(c.Events, func(e event.Event) bool { return e.Fact == event.Renamed{From: "a", To: "b"} })
	})
	equal(t, one.drain(), "shot")
	one.pass(30 * time.Minute)
	equal(t, one.drain(), "hourly")

	var err error
	two.Store, err = two.open(two.options)
	check(t, err)
	refused(t, two.Start(t.Context(), two.policy(), two.config()), refusal.Conflict, "the node one has renamed a to b")
}

func TestAJobWithJitterFiresOnceWheneverTheLastNodeRenamesItsAgent(t *testing.T) {
	for _, name := range []string{"x", "y", "z"} { // so that each of the two ids is the earlier one in some case
		for minute := 5; minute < 30; minute += 10 {
			t.Run(fmt.Sprint(name, minute), func(t *testing.T) {
				one, two := twoNodes(t)
				job := cron(name, "0 9 * * *")
				job.Jitter = 30 * time.Minute
				one.declare(job)
				two.declare(job)
				ranIn := func(d time.Duration) string {
					one.pass(d)
					two.pass(d)
					return one.drain() + two.drain()
				}

				one.renameToB(job)
				ran := ranIn(time.Hour + time.Duration(minute)*time.Minute)
				two.renameToB(job)
				equal(t, ran+ranIn(time.Hour), name)
			})
		}
	}
}

func TestAOneShotThatGetsANewTimeWithItsAgentsRenameFiresAtThatTime(t *testing.T) {
	one, two := twoNodes(t)
	one.declare(once("shot", 2*time.Hour))
	two.declare(once("shot", 2*time.Hour))
	one.renameToB(once("shot", time.Hour))
	one.pass(time.Hour)
	equal(t, one.drain(), "shot")
}

// renameToB reloads a config in which the agent a has become b, and has these jobs.
func (r *rig) renameToB(jobs ...wake.Schedule) {
	b := agent("b")
	b.RenamedFrom = "a"
	r.agents = map[string]wake.Agent{"b": b}
	for i := range jobs {
		jobs[i].Agent = "b"
	}
	r.declare(jobs...)
}

func TestAddingUnderATakenNameKeepsThePauseAndTheWaitingWakeup(t *testing.T) {
	for kind, old := range map[string]wake.Schedule{"cron": cron("job", "0 9 * * *"), "one-shot": once("job", time.Hour)} {
		t.Run(kind, func(t *testing.T) {
			each(t, func(t *testing.T, r *rig) {
				r.book(old)
				r.fireAndPause("job")
				next := cron("job", "0 10 * * *")
				next.Body, next.Channel = "The new prompt.", group
				booked := must.Get(r.AddSchedule(t.Context(), r.entry(next, schedule.Operator)))
				equal(t, booked.Replaced.Body, "job")
				equal(t, booked.State(), "paused")
				mentions(t, r.events(event.TypeScheduled)[1].Text, "in place of", "cron:job: job")
				r.idle()

				check(t, r.PauseSchedule(t.Context(), "a", "job", false))
				c := r.claim()
				equal(t, bodies(c), "The new prompt.")
				equal(t, c.Batch[0].Channel, group)
				r.answer(c, "done")
				equal(t, r.schedule("job").Next, epoch.Add(2*time.Hour))
			})
		})
	}
}

func TestNothingThatWasBookedKeepsAConfigFromStarting(t *testing.T) {
	each(t, func(t *testing.T, r *rig) {
		r.ask(`schedule {"name": "Daily", "cron": "0 9 * * *", "prompt": "the agent's"}`)
		r.book(cron("weekly", "0 9 * * mon"))
		r.declared["a"] = []schedule.Record{r.entry(cron("daily", "0 7 * * *"), schedule.Config), r.entry(cron("weekly", "0 7 * * *"), schedule.Config)}
		r.restart()
		equal(t, words(r.listed(), func(e schedule.Record) string { return strings.Split(e.Name, "-")[0] + ":" + string(e.Owner) }),
			"Daily:agent daily:config weekly:config weekly:operator")
		mentions(t, r.sent(alerts), "a/Daily is now a/Daily-", "a/weekly is now a/weekly-")
	})
}

func TestNamesThatDifferOnlyInCaseAreRefused(t *testing.T) {
	each(t, func(t *testing.T, r *rig) {
		for stored, twin := range map[string]string{"daily": "Daily", "Weekly": "weekly", "Übung": "übunG"} {
			r.book(cron(stored, "0 9 * * *"))
			_, err := r.AddSchedule(t.Context(), r.entry(cron(twin, "0 9 * * *"), schedule.Operator))
			refused(t, err, refusal.Conflict, "a/"+stored)
		}
		r.ask(`schedule {"name": "DAILY", "cron": "0 9 * * *", "prompt": "x"}`)
		equal(t, len(r.listed()), 3)

		r.declare(cron("own", "0 9 * * *"))
		r.declared["a"] = append(r.declared["a"], r.entry(cron("Own", "0 9 * * *"), schedule.Config))
		_, err := r.Reconcile(t.Context(), r.policy(), r.config())
		refused(t, err, refusal.Conflict, "a/own")
	})
}

func TestWhatNamesNoZoneFollowsTheConfig(t *testing.T) {
	each(t, func(t *testing.T, r *rig) {
		r.ask(`schedule {"name": "follows", "cron": "0 9 * * *", "prompt": "x"}`,
			`schedule {"name": "stays", "cron": "0 9 * * *", "timeZone": "UTC", "prompt": "x"}`, wakeMe(3600, "in an hour"))
		r.zone = must.Get(time.LoadLocation("America/New_York"))
		r.restart()
		equal(t, words(r.listed(), func(e schedule.Record) string { return e.Next.Sub(epoch).String() }), "6h0m0s 1h0m0s 1h0m0s")
	})
}

func TestManySchedulesChangeZoneInBatchesWithOneEventForTheirAgent(t *testing.T) {
	each(t, func(t *testing.T, r *rig) {
		const many = 501
		var booking sync.WaitGroup
		for i := range many {
			e := r.entry(cron(fmt.Sprint("job", i), "0 9 * * *"), schedule.Operator)
			e.Floating = schedule.ByClock
			booking.Go(func() { must.Get(r.AddSchedule(t.Context(), e)) })
		}
		booking.Wait()
		r.zone = must.Get(time.LoadLocation("America/New_York"))
		r.reload()

		moved := must.Get(r.History().Schedules(t.Context(), "", wake.Schedule{}, 2*many))
		equal(t, len(moved), many)
		for _, e := range moved {
			equal(t, e.Next.Sub(epoch), 6*time.Hour)
		}
		events := r.events(event.TypeScheduled)
		equal(t, len(events), many+1)
		equal(t, events[many].Text, "501 schedules with no zone moved with the default one from UTC to America/New_York")
	})
}

func TestResyncMendsWhatAClockThatWasAheadLeftWaiting(t *testing.T) {
	each(t, func(t *testing.T, r *rig) {
		r.book(cron("yearly", "0 0 1 6 *"))
		r.book(once("far", 500*day))
		equal(t, len(must.Get(r.History().Stranded(t.Context()))), 0)

		check(t, r.PauseSchedule(t.Context(), "a", "yearly", true))
		r.pass(365 * day)
		r.ask(wakeMe(600, "soon"))
		r.book(cron("tick", "* * * * *"))
		id := r.say("It fails once.")
		r.fail(r.claim())
		r.pass(-365 * day)

		equal(t, words(must.Get(r.Resync(t.Context())), schedule.Stranded.ID), "a/wake a/tick")
		equal(t, r.schedule("tick").Next, epoch.Add(time.Minute))
		equal(t, r.schedule("wake").Next, epoch.Add(10*time.Minute))
		equal(t, r.message(id).State, inbox.Ready)
		equal(t, len(must.Get(r.History().Stranded(t.Context()))), 0)
	})
}

func TestATrailHasOnlyItsSchedulesOwnLife(t *testing.T) {
	each(t, func(t *testing.T, r *rig) {
		pauseAgent := func() {
			check(t, r.PauseAgent(t.Context(), "a", true))
			check(t, r.PauseAgent(t.Context(), "a", false))
		}
		steps := func() int { return len(must.Get(r.History().ScheduleTrail(t.Context(), "a", "job", 10)).Steps) }
		pauseAgent()
		r.book(cron("job", "0 9 * * *"))
		equal(t, steps(), 0)
		pauseAgent()
		equal(t, steps(), 2)
		must.Get(r.Unschedule(t.Context(), "a", "job"))
		pauseAgent()
		equal(t, steps(), 3)
		r.book(cron("job", "0 9 * * *"))
		equal(t, steps(), 0)
	})
}
