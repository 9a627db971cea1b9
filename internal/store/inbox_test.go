package store_test

import (
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/rouse/rouse/internal/event"
	"github.com/rouse/rouse/internal/rules/inbox"
	"github.com/rouse/rouse/internal/rules/state"
	"github.com/rouse/rouse/internal/store"
	"github.com/rouse/rouse/internal/store/history"
	"github.com/rouse/rouse/internal/text/refusal"
	"github.com/rouse/rouse/wake"
)

func TestAgentTakesOneTurnAtATimeOldestFirst(t *testing.T) {
	each(t, func(t *testing.T, r *rig) {
		r.say("one")
		first := r.claim()
		r.book(once("two", time.Second))
		r.pass(time.Second)
		r.idle()
		r.receive(from(group, wake.Participant, "three"))
		r.idle()
		r.answer(first, "done")
		for _, want := range []string{"two", "three"} {
			c := r.claim()
			equal(t, bodies(c), want)
			r.answer(c, "done")
		}
	})
}

func TestBusyAgentStarvesNoOther(t *testing.T) {
	each(t, func(t *testing.T, r *rig) {
		r.agents["b"] = agent("b")
		r.reload()
		order := ""
		for range 4 {
			r.sayTo("a", "more")
			r.sayTo("b", "more")
			c := r.advance(1)[0]
			order += c.Agent.ID
			r.answer(c, "done")
		}
		equal(t, order, "abab")
	})
}

func TestAnAgentThatWaitsForTheOnlySlotGoesBeforeAWakeupThatHasJustFired(t *testing.T) {
	each(t, func(t *testing.T, r *rig) {
		r.agents["b"] = agent("b")
		r.reload()
		r.ask()
		r.book(once("wakeup", time.Minute))
		r.idle()
		r.sayTo("b", "waiting")
		r.pass(time.Minute)
		first := r.advance(1)[0]
		equal(t, bodies(first), "waiting")
		r.answer(first, "done")
		equal(t, bodies(r.claim()), "wakeup")
	})
}

func TestWhatWaitsInAConversationFoldsExceptSchedulesAndThePublic(t *testing.T) {
	each(t, func(t *testing.T, r *rig) {
		r.ask(wakeMe(1, "note"))
		r.book(once("alone", time.Second))
		r.say("one")
		r.pass(time.Second)
		r.advance(0)
		r.receive(from(group, wake.Participant, "elsewhere"))
		r.receive(from(group, wake.Public, "stranger"))
		r.receive(from("cron:mine", wake.Operator, "two"))
		for _, want := range []string{"one note two", "alone", "elsewhere", "stranger"} {
			c := r.claim()
			equal(t, bodies(c), want)
			r.answer(c, "done")
		}
	})
}

func TestAnswerGoesOnceToEachChannelAndBookingsFollowTheLastSpeaker(t *testing.T) {
	each(t, func(t *testing.T, r *rig) {
		r.ask(wakeMe(1, "one"))
		r.pass(time.Second)
		r.advance(0)
		mail := from(private, wake.Operator, "two")
		mail.Message.Thread = "<thread>"
		r.receive(mail)
		r.answer(r.claim(), "first", wakeMe(60, "note"))
		equal(t, fmt.Sprint(r.history()[1].Channels), fmt.Sprint([]wake.Address{wake.CLI, private}))

		r.receive(from(group, wake.Participant, "meanwhile"))
		r.answer(r.claim(), "aside")
		r.pass(time.Minute)
		r.answer(r.claim(), "second", wakeMe(60, "again"))
		r.pass(time.Minute)
		r.answer(r.claim(), "third")
		equal(t, r.sent(private), "first second third")
		equal(t, r.outbox(private)[2].Thread, "<thread>")
		equal(t, r.sent(group), "aside")
	})
}

func steer(body string) store.Arrival {
	a := arrival(body)
	a.Message.Steer = true
	return a
}

func TestSteerThatIsTakenEndsWithTheTurnAndOneThatIsNotWaits(t *testing.T) {
	each(t, func(t *testing.T, r *rig) {
		r.say("start")
		c := r.claim()
		r.receive(steer("taken"))
		r.receive(steer("late"))
		stranger := from(wake.CLI, wake.Public, "stranger")
		stranger.Message.Steer = true
		r.receive(stranger)
		steers := r.take().Steers
		equal(t, len(steers), 2)

		check(t, r.TakeSteer(t.Context(), c, steers[0].Message))
		o := outcome(c, "done")
		o.Steers = []inbox.Message{steers[0].Message}
		r.settle(o)
		equal(t, len(r.history()[0].Messages), 2)
		equal(t, r.count(event.TypeSteered), 1)
		equal(t, bodies(r.claim()), "late")
	})
}

func TestStoppedTurnBooksNothingSendsNothingAndIsNotRetried(t *testing.T) {
	each(t, func(t *testing.T, r *rig) {
		id := r.receive(from(private, wake.Operator, "go"))
		c := r.claim()
		halted, err := r.Stop(t.Context(), "a")
		check(t, err)
		equal(t, halted.Turns[0], c.ID)
		equal(t, r.take().Stopped[0], c.ID)
		r.answer(c, "too late", wakeMe(1, "note"), hourly, spawnBuild)
		r.pass(day)
		r.restart()
		r.idle()
		equal(t, r.statuses(), "stopped")
		equal(t, r.names()+r.sent(private), "")
		equal(t, r.message(id).State, inbox.Dropped)
	})
}

func TestFailedTurnBooksNothingButItsCancelsStand(t *testing.T) {
	each(t, func(t *testing.T, r *rig) {
		r.ask(wakeMe(600, "old"))
		r.say("again")
		r.fail(r.claim(), cancelWake, wakeMe(1, "new"), hourly, spawnBuild)
		equal(t, r.names(), "")
		equal(t, len(r.status().Workers), 0)
	})
}

func TestRetriesBackOffAndEndInOneAlert(t *testing.T) {
	each(t, func(t *testing.T, r *rig) {
		r.limit(wake.Limits{Attempts: 3})
		id := r.receive(from(group, wake.Participant, "go"))
		for _, wait := range []time.Duration{30 * time.Second, 2 * time.Minute} {
			r.fail(r.claim())
			equal(t, r.take().Due.UTC(), r.now().Add(wait))
			r.pass(wait - time.Second)
			r.restart()
			r.idle()
			r.pass(time.Second)
		}
		last := r.claim()
		r.fail(last)
		r.pass(day)
		r.idle()
		equal(t, r.message(id).State, inbox.Failed)
		equal(t, r.count(event.TypeAlert), 1)
		mentions(t, r.sent(alerts), "rouse retry", "the key [redacted] was refused")
		mentions(t, r.sent(group), "stopped trying")

		n, err := r.Retry(t.Context(), last.ID)
		check(t, err)
		equal(t, n, 1)
		equal(t, r.claim().Batch.Attempt(), 1)
		_, err = r.Retry(t.Context(), last.ID)
		refused(t, err, refusal.Conflict, "nothing to retry")
	})
}

func TestBackOffBlocksNothingAndANewMessageBringsItAlong(t *testing.T) {
	each(t, func(t *testing.T, r *rig) {
		r.say("old")
		r.fail(r.claim())
		r.receive(from(group, wake.Participant, "other"))
		r.answer(r.claim(), "done")
		r.say("new")
		c := r.claim()
		equal(t, bodies(c), "old new")
		equal(t, c.Batch[0].Attempts, 2)
		equal(t, c.Batch[1].Attempts, 1)
	})
}

func TestJobThatKillsTheDaemonStopsAfterItsAttempts(t *testing.T) {
	each(t, func(t *testing.T, r *rig) {
		r.limit(wake.Limits{Attempts: 3})
		r.book(once("crash", time.Second))
		r.pass(time.Second)
		for attempt := range 3 {
			equal(t, r.claim().Batch.Attempt(), attempt+1)
			r.restart()
		}
		r.idle()
		equal(t, r.statuses(), "interrupted interrupted interrupted")
		equal(t, r.count(event.TypeAlert), 1)
		equal(t, r.names(), "")
	})
}

func TestSecondSettleDoesNothing(t *testing.T) {
	each(t, func(t *testing.T, r *rig) {
		r.receive(from(private, wake.Operator, "go"))
		c := r.claim()
		r.answer(c, "first")
		r.say("next")
		r.claim()
		r.answer(c, "second", hourly)
		equal(t, r.sent(private)+r.names(), "first")
		equal(t, r.statuses(), "ok running")
	})
}

func TestPausedAgentsInboxFills(t *testing.T) {
	each(t, func(t *testing.T, r *rig) {
		check(t, r.PauseAgent(t.Context(), "a", true))
		r.say("go")
		r.idle()
		equal(t, r.status().State(), "paused")
		check(t, r.PauseAgent(t.Context(), "a", false))
		equal(t, r.take().Ready, true)
		equal(t, bodies(r.claim()), "go")
	})
}

func TestArrivalIsStoredOnceWithItsCursor(t *testing.T) {
	each(t, func(t *testing.T, r *rig) {
		a := from(hook, wake.Public, "push")
		a.Message.Key, a.Source, a.Cursor = "delivery-1", "ci", "17"
		id := r.receive(a)
		r.restart()
		equal(t, r.receive(a), id)
		equal(t, r.status().Queued, 1)
		cursor, err := r.Cursor(t.Context(), "ci")
		check(t, err)
		equal(t, cursor, "17")

		a.Message.Key, a.Dropped = "delivery-2", "it is from a stranger"
		r.receive(a)
		r.receive(a)
		equal(t, r.status().Queued, 1)
		equal(t, r.count(event.TypeDropped), 1)
	})
}

func TestFullInboxRefusesPeopleButTakesWakeups(t *testing.T) {
	each(t, func(t *testing.T, r *rig) {
		const extra = 20
		var senders sync.WaitGroup
		errs := make(chan error, inbox.MaxWaiting+extra)
		for range cap(errs) {
			senders.Go(func() {
				if _, err := r.Receive(t.Context(), arrival("go")); err != nil {
					errs <- err
				}
			})
		}
		senders.Wait()
		equal(t, len(errs), extra)
		refused(t, <-errs, refusal.Full, "1000")
		r.book(once("fits", time.Second))
		r.pass(time.Second)
		r.advance(0)
		equal(t, r.status().Queued, inbox.MaxWaiting+1)
	})
}

func TestAnyBytesAreStoredAsGivenAndATurnsTextIsMadeValid(t *testing.T) {
	each(t, func(t *testing.T, r *rig) {
		const text = "nul \x00, broken \xff\xfe, \\x00 \\ ?1 $1 '; é 日本 \uFFFD \x1a\x1a00"
		a := from(group, wake.Participant, text)
		a.Message.Sender, a.Message.Enclosed, a.Message.Thread, a.Message.Key = text, text, text, text
		id := r.receive(a)
		equal(t, r.receive(a), id)
		c := r.claim()
		m := c.Batch[0]
		equal(t, [4]string{m.Body, m.Sender, m.Enclosed, m.Thread}, [4]string{text, text, text, text})

		o := outcome(c, text)
		o.Prompt, o.Reply.Context, o.Calls = text, []byte(text), []state.Call{{Tool: "sh", Input: text}}
		r.settle(o)
		turn, err := r.History().Turn(t.Context(), c.ID)
		check(t, err)
		valid := strings.NewReplacer("\x00", "\uFFFD", "\xff\xfe", "\uFFFD").Replace(text)
		equal(t, [3]string{turn.Prompt, turn.Answer, turn.Deliveries[0].Text}, [3]string{valid, valid, valid})
		r.receive(from(group, wake.Participant, "again"))
		equal(t, string(r.claim().Conversation.Context), text)
	})
}

func TestUndeliveredAnswerIsKeptAlertedAndSentAgainUnderItsID(t *testing.T) {
	each(t, func(t *testing.T, r *rig) {
		r.receive(from(group, wake.Participant, "go"))
		r.answer(r.claim(), "answer")
		equal(t, r.take().Outgoing, true)
		d, gone := r.outbox(group)[0], errors.New("the chat is gone")

		check(t, r.EndAttempt(t.Context(), d, state.Attempt{Err: gone, Retry: time.Second}))
		equal(t, r.outbox(group)[0].RetryAt, epoch.Add(time.Second))
		equal(t, r.sent(alerts), "")
		check(t, r.EndAttempt(t.Context(), d, state.Attempt{Err: gone}))
		mentions(t, r.sent(alerts), "the chat is gone")
		backlogs, err := r.History().Backlogs(t.Context())
		check(t, err)
		equal(t, backlogs[0], history.Backlog{Channel: group, Undelivered: 1})
		r.idle()

		_, err = r.Redeliver(t.Context(), string(group))
		check(t, err)
		equal(t, r.outbox(group)[0].ID, d.ID)
		check(t, r.EndAttempt(t.Context(), d, state.Attempt{}))
		_, err = r.Redeliver(t.Context(), d.ID)
		refused(t, err, refusal.NotFound)
	})
}
