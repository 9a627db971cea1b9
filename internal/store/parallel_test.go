package store_test

import (
	"testing"
	"time"

	"github.com/rouse/rouse/internal/event"
	"github.com/rouse/rouse/internal/rules/prompt"
	"github.com/rouse/rouse/internal/rules/settle"
	"github.com/rouse/rouse/internal/text/refusal"
	"github.com/rouse/rouse/wake"
)

func (r *rig) parallel(n int) { r.configure(func(a *wake.Agent) { a.Parallel = n }) }

func freshCron(name, expression string) wake.Schedule {
	job := cron(name, expression)
	job.Fresh = true
	return job
}

func TestTheChatGoesOnBesideAFreshJobAndIsShownItsAnswerOnce(t *testing.T) {
	each(t, func(t *testing.T, r *rig) {
		r.parallel(2)
		r.declare(freshCron("nightly", "1 8 * * *"))
		r.pass(time.Minute)
		job := r.claim()
		r.say("hello")
		chat := r.claim()
		equal(t, chat.Conversation.ContextID != job.Conversation.ContextID, true)
		equal(t, len(r.status().Turns), 2)

		r.answer(job, "Fixed.")
		answered := outcome(chat, "Hi.")
		answered.Reply.Context = []byte("history")
		r.settle(answered)
		for _, want := range []string{"Fixed.", ""} {
			r.say("and?")
			next := r.claim()
			equal(t, words(next.Recaps, func(r prompt.Recap) string { return r.Answer }), want)
			r.answer(next, "Yes.")
		}
	})
}

func TestAFreshJobAndItsChainPassAChatThatWaitsForItsContext(t *testing.T) {
	each(t, func(t *testing.T, r *rig) {
		r.parallel(4)
		r.declare(freshCron("nightly", "1 8 * * *"))
		r.say("long")
		long := r.claim()
		r.say("waits")
		r.idle()
		r.pass(time.Minute)
		r.answer(r.claim(), "Begun.", wakeMe(5, "note"), spawnBuild)
		worker := r.take().Spawned[0]
		r.pass(5 * time.Second)
		note := r.claim()
		equal(t, bodies(note), "note")

		check(t, r.EndWorker(t.Context(), worker, "exited", "built"))
		r.idle() // the chain's context is in the note's turn
		r.answer(note, "Looked.")
		equal(t, r.claim().Conversation.ContextID, note.Conversation.ContextID)
		r.answer(long, "Done.")
		equal(t, bodies(r.claim()), "waits")
	})
}

func TestAWaitingWakeupStartsOnceItsNewScheduleIsFresh(t *testing.T) {
	each(t, func(t *testing.T, r *rig) {
		r.parallel(2)
		r.book(once("job", time.Minute))
		r.say("long")
		r.claim()
		r.pass(time.Minute)
		r.idle()
		r.book(freshCron("job", "0 3 * * *"))
		equal(t, bodies(r.claim()), "job")
	})
}

func TestASlowJobNeverRunsBesideItself(t *testing.T) {
	each(t, func(t *testing.T, r *rig) {
		r.parallel(2)
		r.declare(freshCron("slow", "* * * * *"))
		r.pass(time.Minute)
		first := r.claim()
		r.pass(time.Minute)
		r.idle()
		r.ask()
		r.answer(first, "Done.")
		equal(t, bodies(r.claim()), "slow")
	})
}

func TestAReloadLetsAWaitingWakeupRunBesideItsConversation(t *testing.T) {
	each(t, func(t *testing.T, r *rig) {
		r.declare(cron("job", "1 8 * * *"))
		r.say("long")
		r.claim()
		r.pass(time.Minute)
		r.parallel(2)
		r.idle()
		r.declare(freshCron("job", "1 8 * * *"))
		equal(t, bodies(r.claim()), "job")
	})
}

func TestTurnsThatAreInTheirChecksCannotPassADailyLimitTogether(t *testing.T) {
	each(t, func(t *testing.T, r *rig) {
		r.parallel(3)
		r.limit(wake.Limits{TurnsPerDay: 1})
		var jobs []wake.Schedule
		for _, name := range []string{"x", "y", "z"} {
			job := freshCron(name, "1 8 * * *")
			job.Check = &wake.Check{Command: []string{"true"}}
			jobs = append(jobs, job)
		}
		r.declare(jobs...)
		r.pass(time.Minute)
		r.settle(settle.Outcome{Claim: r.claim(), Status: event.Gated})
		second := r.claim()
		equal(t, r.status().Held, 0)
		check(t, r.StartAfterCheck(t.Context(), second))
		r.idle()
		equal(t, r.status().Held, 1)
		equal(t, r.status().Today.Turns, 1)
	})
}

func TestStoppingOneTurnLeavesTheOthersAndTheWorkers(t *testing.T) {
	each(t, func(t *testing.T, r *rig) {
		r.parallel(2)
		r.ask(spawnBuild)
		r.say("main")
		r.receive(from(group, wake.Participant, "group"))
		claims := r.advance(10)
		_, err := r.StopTurn(t.Context(), "a", claims[1].ID)
		check(t, err)
		for _, c := range claims {
			r.answer(c, "Done.")
		}
		equal(t, r.statuses(), "ok ok stopped")
		equal(t, len(r.status().Workers), 1)
		_, err = r.StopTurn(t.Context(), "a", claims[0].ID)
		refused(t, err, refusal.Conflict, "not in turn")
	})
}

func TestACommitBeginsOneTurnOfAnAgentWhoseWakeupsAreDueTogether(t *testing.T) {
	each(t, func(t *testing.T, r *rig) {
		r.configure(func(a *wake.Agent) { a.Parallel = 2 })
		first, second := once("first", time.Hour), once("second", time.Hour)
		first.Fresh, second.Fresh = true, true
		r.declare(first, second)
		r.advance(10) // so that the agent is idle
		r.pass(time.Hour)
		for range 2 {
			check(t, r.Advance(t.Context(), 10))
			equal(t, len(r.take().Claimed), 1)
		}
	})
}
