package store_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/rouse/rouse/internal/event"
	"github.com/rouse/rouse/internal/rules/inbox"
	"github.com/rouse/rouse/internal/rules/settle"
	"github.com/rouse/rouse/wake"
)

func TestRebookingForEverIsHeldUntilMidnightWithOneAlert(t *testing.T) {
	each(t, func(t *testing.T, r *rig) {
		r.limit(wake.Limits{WakeupsPerDay: 2})
		r.ask(wakeMe(1, "again"))
		for range 2 {
			r.pass(time.Second)
			r.answer(r.claim(), "done", wakeMe(1, "again"))
		}
		r.pass(time.Second)
		r.idle()
		r.restart()
		r.idle()
		equal(t, r.status().State(), "held")
		equal(t, r.count(event.TypeHeld), 1)
		equal(t, r.count(event.TypeAlert), 1)
		equal(t, r.take().Due.UTC(), epoch.Add(16*time.Hour))
		r.pass(16 * time.Hour)
		equal(t, bodies(r.claim()), "again")
	})
}

func TestDailyLimitsCountFailedTurnsAndHoldUntilRaised(t *testing.T) {
	each(t, func(t *testing.T, r *rig) {
		for name, limits := range map[string]wake.Limits{
			"turnsPerDay": {TurnsPerDay: 1}, "tokensPerDay": {TokensPerDay: 30}, "usdPerDay": {USDPerDay: 0.5},
		} {
			r.pass(day)
			r.limit(limits)
			r.receive(from(group, wake.Participant, "go"))
			r.settle(settle.Outcome{
				Claim: r.claim(), Status: event.Failed, Reply: wake.Reply{Usage: wake.Usage{InputTokens: 10, OutputTokens: 20, USD: 0.5}},
			})
			r.pass(time.Minute)
			r.idle()
			equal(t, r.status().Today, inbox.Spend{Turns: 1, Tokens: 30, USD: 0.5})
			mentions(t, r.sent(alerts), name)
			r.limit(wake.Limits{})
			r.answer(r.claim(), "done")
		}
		equal(t, strings.Count(r.sent(group), "daily limit"), 3)
	})
}

func TestOperatorOvertakesALimitAndBringsWhatFolds(t *testing.T) {
	each(t, func(t *testing.T, r *rig) {
		r.limit(wake.Limits{TurnsPerDay: 1})
		r.ask(wakeMe(1, "note"))
		r.receive(from(group, wake.Participant, "held"))
		r.pass(time.Second)
		r.idle()
		r.say("operator")
		c := r.claim()
		equal(t, bodies(c), "note operator")
		r.answer(c, "done")
		r.idle()
		equal(t, r.status().Held, 1)
	})
}

func TestSchedulesOwnLimitHoldsOnlyItself(t *testing.T) {
	each(t, func(t *testing.T, r *rig) {
		capped := cron("capped", "0 * * * *")
		capped.Limits = wake.Limits{TurnsPerDay: 1, TurnTimeout: time.Minute}
		r.declare(capped, once("free", 2*time.Hour))
		r.pass(time.Hour)
		c := r.claim()
		equal(t, c.Limits.TurnTimeout, time.Minute)
		r.answer(c, "done")
		r.pass(time.Hour)
		equal(t, bodies(r.claim()), "free")
		equal(t, r.status().Held, 1)
	})
}

func TestAgentHoldsNoMoreThanItsLimits(t *testing.T) {
	each(t, func(t *testing.T, r *rig) {
		r.limit(wake.Limits{Schedules: 2, Workers: 1, MinDelay: time.Hour})
		calls := []string{spawnBuild, spawnBuild, wakeMe(1, "note"), `schedule {"cron": "* * * * *", "prompt": "dense"}`}
		for i := range 30 {
			calls = append(calls, fmt.Sprintf(`schedule {"name": "s%d", "cron": "0 9 * * *", "prompt": "go"}`, i))
		}
		r.ask(calls...)
		equal(t, r.names(), "s0 s1 wake")
		equal(t, r.schedule("wake").Next, epoch.Add(time.Hour))
		equal(t, len(r.status().Workers), 1)
	})
}

func TestScheduleThatKeepsFailingPauses(t *testing.T) {
	each(t, func(t *testing.T, r *rig) {
		s := cron("broken", "0 * * * *")
		s.Limits = wake.Limits{Attempts: 1, PauseAfter: 3}
		r.declare(s)
		for _, works := range []bool{false, false, true, false, false, false} {
			r.pass(time.Hour)
			if c := r.claim(); works {
				r.answer(c, "done")
			} else {
				r.fail(c)
			}
		}
		r.pass(3 * day)
		r.idle()
		equal(t, r.schedule("broken").State(), "paused")
		equal(t, strings.Count(r.sent(alerts), "is paused"), 1)
		equal(t, r.count(event.TypeAlert), 3) // the first of each run of failures, and the pause
	})
}

func TestGatedTurnCostsNothingAndOnlySuccessMovesWhatWasSeen(t *testing.T) {
	each(t, func(t *testing.T, r *rig) {
		s := cron("watch", "0 * * * *")
		s.Check, s.Limits = &wake.Check{Command: []string{"cat", "page"}, OnChange: true}, wake.Limits{Attempts: 1}
		r.declare(s)
		r.pass(time.Hour)
		r.settle(settle.Outcome{Claim: r.claim(), Status: event.Gated, Reason: "no output"})
		equal(t, r.statuses(), "")
		equal(t, r.status().Today.Turns, 0)
		equal(t, r.count(event.TypeGated), 1)

		for _, status := range []event.Status{event.OK, event.Failed} {
			r.pass(time.Hour)
			c := r.claim()
			check(t, r.StartAfterCheck(t.Context(), c))
			r.settle(settle.Outcome{Claim: c, Status: status, Seen: "seen when " + string(status)})
		}
		equal(t, r.schedule("watch").Seen, "seen when ok")
		equal(t, r.status().Today.Turns, 2)
	})
}

func TestFreshTurnHasNoHistoryAndTheNextIsShownItsAnswer(t *testing.T) {
	each(t, func(t *testing.T, r *rig) {
		r.say("go")
		o := outcome(r.claim(), "done")
		o.Reply.Context = []byte("history")
		r.settle(o)
		s := once("fresh", time.Second)
		s.Fresh = true
		r.book(s)
		r.pass(time.Second)
		c := r.claim()
		equal(t, len(c.Conversation.Context), 0)
		o = outcome(c, "Shall I deploy?")
		o.Reply.Context = []byte("scratch")
		r.settle(o)

		r.say("yes")
		c = r.claim()
		equal(t, string(c.Conversation.Context), "history")
		equal(t, c.Recaps[0].Answer, "Shall I deploy?")
		r.answer(c, "done")
		r.say("thanks")
		equal(t, len(r.claim().Recaps), 0)
	})
}

func TestQuietHoursHoldWakeupsButNotPeople(t *testing.T) {
	each(t, func(t *testing.T, r *rig) {
		r.zone, _ = time.LoadLocation("America/New_York") // where it is 03:00
		r.configure(func(a *wake.Agent) { a.QuietHours = "22:00-07:00" })
		r.book(once("night", time.Second))
		r.pass(time.Second)
		r.receive(from(group, wake.Participant, "person"))
		c := r.claim()
		equal(t, bodies(c), "person")
		r.answer(c, "done")
		r.idle()
		r.pass(4*time.Hour - time.Second)
		equal(t, bodies(r.claim()), "night")
		equal(t, r.sent(alerts), "")
	})
}

func TestSilentAnswersAreNotSentUnlessTheOperatorSpoke(t *testing.T) {
	each(t, func(t *testing.T, r *rig) {
		for _, answer := range []string{"", "NO_REPLY", "[SILENT]", "HEARTBEAT_OK", "say NO_REPLY"} {
			r.receive(from(group, wake.Participant, "go"))
			r.answer(r.claim(), answer)
		}
		r.receive(from(group, wake.Participant, "go"))
		r.answer(r.claim(), "all quiet", `report {"status": "nothing"}`)
		r.receive(from(private, wake.Operator, "go"))
		r.answer(r.claim(), "NO_REPLY")
		equal(t, r.statuses(), "silent silent silent silent ok silent ok")
		equal(t, r.sent(group), "say NO_REPLY")
		equal(t, r.sent(private), "(a had nothing to add.)")
	})
}

func TestPruningTakesOldHistoryAndLeavesState(t *testing.T) {
	each(t, func(t *testing.T, r *rig) {
		r.receive(from(private, wake.Operator, "old"))
		r.answer(r.claim(), "unsent", wakeMe(30*86400, "note"))
		r.receive(from(group, wake.Participant, "waiting"))
		r.pass(2 * time.Hour)
		for more := true; more; {
			var err error
			more, err = r.Prune(t.Context(), time.Hour)
			check(t, err)
		}
		equal(t, r.statuses(), "")
		equal(t, r.count(event.TypeReceived), 0)
		equal(t, r.status().Today.Turns, 1)
		equal(t, r.names(), "wake")
		equal(t, r.sent(private), "unsent")
		equal(t, bodies(r.claim()), "waiting")
	})
}

func TestAlertIsNotRepeatedUntilResolved(t *testing.T) {
	each(t, func(t *testing.T, r *rig) {
		check(t, r.Alert(t.Context(), event.Subject{}, "mail", event.ReceivingAlert{Error: "one"}))
		check(t, r.Alert(t.Context(), event.Subject{}, "mail", event.ReceivingAlert{Error: "two"}))
		check(t, r.Resolve(t.Context(), "mail"))
		check(t, r.Alert(t.Context(), event.Subject{}, "mail", event.ReceivingAlert{Error: "three"}))
		causes := words(r.events(event.TypeAlert), func(e event.Event) string { return e.Fact.(event.ReceivingAlert).Error })
		equal(t, causes, "one three")
		equal(t, len(r.outbox(alerts)), 2)
	})
}
