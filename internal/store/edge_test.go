package store_test

import (
	"fmt"
	"sync"
	"testing"
	"time"

	"github.com/rouse/rouse/internal/event"
	"github.com/rouse/rouse/internal/rules/inbox"
	"github.com/rouse/rouse/internal/text/refusal"
	"github.com/rouse/rouse/internal/text/secret"
	"github.com/rouse/rouse/internal/text/when"
	"github.com/rouse/rouse/wake"
)

// A placeholder key or a weak password can be part of any word.
func TestASecretThatIsPartOfAStatusOrAToolsNameChangesNoOutcome(t *testing.T) {
	each(t, func(t *testing.T, r *rig) {
		r.limit(wake.Limits{Attempts: 1})
		policy := r.policy()
		for _, word := range []string{"fail", "wake", "run", "ok", "stop"} {
			policy.Secrets = append(policy.Secrets, secret.New(word))
		}
		_, err := r.Reconcile(t.Context(), policy, r.config())
		check(t, err)

		id := r.say("first")
		r.fail(r.claim())
		equal(t, r.message(id).State, inbox.Failed)

		r.ask(wakeMe(60, "later"))
		equal(t, r.count(event.TypeScheduled), 1)

		r.say("third")
		r.claim()
		_, err = r.Stop(t.Context(), "a")
		check(t, err)
		equal(t, words(r.events(event.TypeEnded), func(e event.Event) string {
			ended := e.Fact.(event.Ended)
			return fmt.Sprintf("%s/%s/%s", ended.Status, ended.Failure.Kind, string(ended.Cause))
		}), "failed/run/ ok// stopped//stop")
	})
}

func TestNodesThatRaiseOneTroubleAtOnceAlertOnce(t *testing.T) {
	const troubles = 40
	one, two := twoNodes(t)
	for i := range troubles {
		var both sync.WaitGroup
		for _, node := range []*rig{one, two} {
			both.Go(func() {
				if err := node.Alert(t.Context(), event.Subject{}, fmt.Sprint("trouble ", i), event.ReceivingAlert{Kind: "mail"}); err != nil {
					t.Error(err)
				}
			})
		}
		both.Wait()
	}
	equal(t, one.count(event.TypeAlert), troubles)
}

func TestACronThatIsGoneStillHasOnlyOneWakeupWaiting(t *testing.T) {
	each(t, func(t *testing.T, r *rig) {
		r.limit(wake.Limits{Attempts: 1, PauseAfter: 10})
		r.book(cron("daily", "0 8 * * *"))
		var turns []int64
		for range 2 {
			r.pass(day)
			c := r.claim()
			r.fail(c)
			turns = append(turns, c.ID)
		}
		_, err := r.Unschedule(t.Context(), "a", "daily")
		check(t, err)

		_, err = r.Retry(t.Context(), turns[0])
		check(t, err)
		_, err = r.Retry(t.Context(), turns[1])
		refused(t, err, refusal.Conflict, "already has a wakeup waiting")
	})
}

func TestARunnersDataOutlastsAFreshTurnAndGivesWayToEmptyData(t *testing.T) {
	each(t, func(t *testing.T, r *rig) {
		turn := func(leaves []byte) (found string) {
			r.say("go on")
			o := outcome(r.claim(), "done")
			o.Reply.Context = leaves
			r.settle(o)
			return string(o.Conversation.Context)
		}
		turn([]byte("memory"))
		fresh := once("fresh", 0)
		fresh.Fresh, fresh.Channel = true, private
		r.book(fresh)
		r.answer(r.claim(), "news")

		equal(t, turn(nil), "memory") // this one is shown the recap, and clears it
		equal(t, turn([]byte{}), "memory")
		equal(t, turn(nil), "")
	})
}

func TestAHoldIsShownInAZoneThatHasNoIANAName(t *testing.T) {
	each(t, func(t *testing.T, r *rig) {
		r.zone = time.FixedZone("office", 2*60*60)
		r.limit(wake.Limits{TurnsPerDay: 1})
		r.ask()
		r.receive(from(group, wake.Participant, "more"))
		r.idle()
		midnight := when.Show(time.Date(2027, 1, 5, 0, 0, 0, 0, r.zone))
		mentions(t, r.events(event.TypeHeld)[0].Text, midnight)
		mentions(t, r.sent(group), midnight)
	})
}
