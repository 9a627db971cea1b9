package engine_test

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/rouse/rouse/internal/event"
	"github.com/rouse/rouse/internal/rules/relay"
	"github.com/rouse/rouse/wake"
)

var errDown = errors.New("the network is down")

func (w *world) answerOn(to wake.Address, text string) {
	w.Helper()
	w.send(wake.Message{Channel: to, Body: "?"})
	w.turn().answer(text)
}

func TestDeliveriesKeepTheirOrderAndIDThroughFailuresAndARestart(t *testing.T) {
	p := &phone{}
	live(t, withPhone(p), func(w *world) {
		p.fail("sms:me", errDown)
		w.answerOn("sms:me", "one")
		w.answerOn("sms:me", "two")
		w.pass(4 * time.Second)
		w.restart()
		w.pass(4 * time.Second)
		p.fail("sms:me", nil)
		w.pass(time.Minute)

		var waits []time.Duration
		attempts := p.tried()
		for i, a := range attempts[1 : len(attempts)-1] {
			if waits = append(waits, a.at.Sub(attempts[i].at)/time.Second); a.ID != attempts[0].ID {
				w.Fatalf("attempt %d has another id", i+2)
			}
		}
		if got := p.got("sms:me"); got != "one,two" || !slices.Equal(waits, []time.Duration{1, 2, 4, 8}) {
			w.Fatalf("got %q after waits of %d seconds", got, waits)
		}
		w.noTurn()
	})
}

func TestABrokenChannelHoldsUpNoOtherAndIsAlertedOnce(t *testing.T) {
	p := &phone{}
	live(t, func(w *world) { withPhone(p)(w); w.setup.Alerts = "sms:me" }, func(w *world) {
		p.fail("sms:friend", errDown)
		w.answerOn("sms:friend", "private")
		w.answerOn("sms:other", "hello")
		if p.got("sms:other") != "hello" {
			w.Fatal("the other address waits")
		}
		w.pass(time.Hour)
		w.wantEvent(event.TypeAlert, "the network is down")
		if alert := p.got("sms:me"); !strings.Contains(alert, "sms:friend") || strings.Contains(alert, "private") {
			w.Fatalf("the operator got %q", alert)
		}
		statuses, err := w.Channels(w.Context())
		if w.must(err); len(statuses) != 1 || statuses[0].Pending != 1 || statuses[0].Problem != errDown.Error() {
			w.Fatalf("the channels are %+v", statuses)
		}
	})
}

func TestWhatIsRefusedForGoodIsKeptAndCanBeSentAgain(t *testing.T) {
	p := &phone{}
	live(t, withPhone(p), func(w *world) {
		p.fail("sms:me", &wake.DeliveryError{Err: errors.New("the chat is gone"), Permanent: true})
		w.answerOn("sms:me", "kept")
		w.pass(time.Hour)
		w.wantEvent(event.TypeUndelivered, "the chat is gone")
		w.wantEvent(event.TypeAlert, "rouse channels retry sms:me")

		p.fail("sms:me", nil)
		_, err := w.Redeliver(w.Context(), "sms:me")
		w.must(err)
		if w.noTurn(); p.got("sms:me") != "kept" || len(p.tried()) != 2 {
			w.Fatalf("the attempts: %v", p.tried())
		}
	})
}

func TestADeliveryIsGivenUpAfterThreeDays(t *testing.T) {
	p := &phone{}
	live(t, withPhone(p), func(w *world) {
		p.fail("sms:me", errDown)
		w.answerOn("sms:me", "late")
		if w.pass(3 * time.Hour); len(w.events(event.TypeUndelivered)) > 0 {
			w.Fatal("it was given up within hours")
		}
		w.skew.Add(int64(72 * time.Hour))
		w.pass(15 * time.Minute)
		w.wantEvent(event.TypeUndelivered, "the network is down")
	})
}

func TestTheWaitThatAServiceAsksForIsHonoured(t *testing.T) {
	p := &phone{}
	live(t, withPhone(p), func(w *world) {
		p.fail("sms:me", &wake.DeliveryError{Err: errors.New("slow down"), RetryAfter: time.Hour})
		w.answerOn("sms:me", "one")
		p.fail("sms:me", nil)
		w.answerOn("sms:me", "two")
		if w.pass(time.Hour - time.Second); len(p.tried()) != 1 {
			w.Fatalf("the attempts: %v", p.tried())
		}
		if w.pass(time.Second); p.got("sms:me") != "one,two" {
			w.Fatalf("the attempts: %v", p.tried())
		}
	})
}

func TestAnAnswerForAChannelThatLeftTheConfigIsKept(t *testing.T) {
	live(t, withPhone(&phone{}), func(w *world) {
		w.send(wake.Message{Channel: "sms:me", Body: "?"})
		turn := w.turn()
		w.setup.Channels = nil
		w.must(w.apply(w.setup))
		turn.answer("kept")
		w.pass(time.Minute)
		w.wantEvent(event.TypeUndelivered, `no channel of the kind "sms"`)
	})
}

func TestAPersonWhoWritesAsANoteComesDueGetsTheAnswerAndTheNextBooking(t *testing.T) {
	p := &phone{}
	live(t, withPhone(p), func(w *world) {
		w.say("Watch the deploy.")
		w.turn().call(w, "wake_me", wakeMe).answer("I will.")
		w.must(w.PauseAgent(w.Context(), "a", true))
		w.send(wake.Message{Channel: "sms:me", Thread: "thread 7", Body: "How is it going?"})
		w.pass(time.Second)
		w.must(w.PauseAgent(w.Context(), "a", false))
		w.turn().call(w, "wake_me", wakeMe).answer("Halfway.")
		w.pass(time.Second)
		w.turn().answer("Done.")
		if got := p.got("sms:me"); got != "Halfway.,Done." || p.tried()[1].Thread != "thread 7" {
			w.Fatalf("the phone got %v", p.tried())
		}
	})
}

// A radio is a channel that listens, once it has failed a number of times.
type radio struct {
	phone
	failures, listening atomic.Int32
}

func (r *radio) Listen(ctx context.Context, inbox relay.Inbox, ready func()) error {
	if r.failures.Add(-1) >= 0 {
		return errDown
	}
	r.listening.Add(1)
	defer r.listening.Add(-1)
	ready()
	err := inbox.Receive(ctx, relay.Arrival{Message: wake.Message{Agent: "a", Channel: "sms:me", Trust: wake.Operator, Body: "hello", Key: "1"}})
	<-ctx.Done()
	return err
}

func TestAListenerReconnectsAndIsAlertedOnce(t *testing.T) {
	r := &radio{}
	r.failures.Store(8)
	live(t, func(w *world) {
		w.setup.Channels, w.setup.Addresses = map[string]wake.Channel{"sms": r}, []wake.Address{"sms:me"}
	}, func(w *world) {
		problem := func() string {
			statuses, err := w.Channels(w.Context())
			w.must(err)
			return statuses[0].Problem
		}
		w.wantIn(problem(), "the network is down")
		w.pass(10 * time.Minute)
		w.wantEvent(event.TypeAlert, "cannot receive")
		if w.wantIn(w.turn().Prompt, "hello"); problem() != "" {
			w.Fatalf("still failing: %s", problem())
		}
	})
}

func TestAReloadRestartsOnlyAListenerThatChanged(t *testing.T) {
	first, second := &radio{}, &radio{}
	live(t, func(w *world) { w.setup.Channels = map[string]wake.Channel{"sms": first} }, func(w *world) {
		w.must(w.apply(w.setup))
		if w.pass(0); first.failures.Load() != -1 {
			w.Fatal("it connected again")
		}
		w.setup.Channels = map[string]wake.Channel{"sms": second}
		w.must(w.apply(w.setup))
		if w.pass(0); first.listening.Load() != 0 || second.listening.Load() != 1 {
			w.Fatalf("%d old and %d new are listening", first.listening.Load(), second.listening.Load())
		}
		w.wantEvent(event.TypeReceived, "hello")
	})
}

func TestAListenerThatHasRecoveredIsAlertedAgainAfterARestart(t *testing.T) {
	r := &radio{}
	r.failures.Store(8)
	live(t, func(w *world) { w.setup.Channels = map[string]wake.Channel{"sms": r} }, func(w *world) {
		w.pass(10 * time.Minute)
		w.turn().answer("Hello.")
		r.failures.Store(8)
		w.restart()
		w.pass(2 * time.Minute)
		if alerts := w.events(event.TypeAlert); len(alerts) != 2 {
			w.Fatalf("two outages were alerted as %q", alerts)
		}
	})
}

func TestAnOldDeliveryIsLeftAMinuteForWhoeverHasItsChannel(t *testing.T) {
	p := &phone{}
	live(t, withPhone(p), func(w *world) {
		p.fail("sms:me", errDown)
		w.answerOn("sms:me", "one")
		w.pass(time.Hour)
		served := w.setup
		w.setup.Channels = nil
		w.restart()
		_, err := w.Redeliver(w.Context(), "sms:me")
		w.must(err)
		w.pass(50 * time.Second)

		p.fail("sms:me", nil)
		w.must(w.apply(served))
		if w.pass(time.Second); p.got("sms:me") != "one" {
			w.Fatalf("it was not delivered; the events: %v", w.events(event.TypeUndelivered))
		}
	})
}
