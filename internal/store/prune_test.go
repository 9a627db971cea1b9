package store_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/rouse/rouse/internal/rules/inbox"
	"github.com/rouse/rouse/internal/store/history"
	"github.com/rouse/rouse/internal/text/refusal"
	"github.com/rouse/rouse/wake"
)

const month = 30 * 24 * time.Hour

// pruneAll prunes until nothing older than retention is left, and returns the names of the contexts that went.
func (r *rig) pruneAll(retention time.Duration) (discarded []string) {
	r.t.Helper()
	for more := true; more; {
		var err error
		more, err = r.Prune(r.t.Context(), retention)
		check(r.t, err)
	}
	for _, c := range r.take().Discarded {
		discarded = append(discarded, c.Name)
	}
	return discarded
}

func TestAFailedMessageStaysUntilItIsRetriedOrDismissed(t *testing.T) {
	each(t, func(t *testing.T, r *rig) {
		r.limit(wake.Limits{Attempts: 1})
		r.say("One.")
		one := r.claim()
		r.fail(one)
		unwanted := r.say("Two.")
		two := r.claim()
		r.fail(two)
		r.pass(month + 24*time.Hour)
		r.pruneAll(month)

		kept, err := r.History().ListTurns(t.Context(), "", true, history.Page{Limit: 10})
		check(t, err)
		equal(t, len(kept.Entries), 2)
		n, err := r.Dismiss(t.Context(), two.Agent.ID, two.ID)
		check(t, err)
		equal(t, n, 1)
		equal(t, r.message(unwanted).State, inbox.Dropped)
		equal(t, bodies(r.retry(one)), "One.")

		r.pass(month + time.Hour)
		r.pruneAll(month)
		_, err = r.History().Message(t.Context(), unwanted)
		refused(t, err, refusal.NotFound)
	})
}

func TestOnlyIdleContextsOfGuestsArePruned(t *testing.T) {
	each(t, func(t *testing.T, r *rig) {
		ids := map[string]string{}
		talk := func(name string, trust wake.Trust, calls ...string) (contextID string) {
			r.receive(from(wake.Address(name), trust, "Hello."))
			c := r.claim()
			r.answer(c, "Hello.", calls...)
			return c.Conversation.ContextID
		}
		for i := range 12 {
			name := fmt.Sprint("chat:guest", i)
			ids[name] = talk(name, wake.Participant)
		}
		talk("cli", wake.Operator)
		talk("chat:mine", wake.Operator)
		talk("chat:reminded", wake.Participant, wakeMe(int(2*month/time.Second), "Later."))
		talk("chat:active", wake.Participant)
		r.pass(month - time.Hour)
		talk("chat:active", wake.Operator)
		equal(t, len(r.pruneAll(month)), 0)

		r.pass(2 * time.Hour)
		gone := r.pruneAll(month)
		equal(t, len(gone), len(ids))
		for _, name := range gone {
			if ids[name] == "" || talk(name, wake.Participant) == ids[name] {
				t.Errorf("%s was not to be pruned, or has its old context again", name)
			}
		}
	})
}
