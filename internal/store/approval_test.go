package store_test

import (
	"slices"
	"testing"
	"time"

	"github.com/rouse/rouse/internal/event"
	"github.com/rouse/rouse/internal/rules/approval"
	"github.com/rouse/rouse/internal/rules/state"
	"github.com/rouse/rouse/internal/store"
	"github.com/rouse/rouse/internal/testkit/must"
	"github.com/rouse/rouse/internal/text/refusal"
	"github.com/rouse/rouse/wake"
)

// request has a turn ask about a command.
func (r *rig) request(c state.Claim, command string) approval.Request {
	r.t.Helper()
	asked, err := r.Ask(r.t.Context(), c, must.Get(approval.NewCall("shell", command, nil)), true)
	check(r.t, err)
	return asked
}

func (r *rig) approveAlways(c state.Claim, command string) approval.Request {
	r.t.Helper()
	approved, err := r.Decide(r.t.Context(), wake.Decision{Approval: r.request(c, command).ID, Approve: true, Always: true})
	check(r.t, err)
	return approved
}

// verdictOn returns what becomes of a command in the turn that begins now, and ends that turn.
func (r *rig) verdictOn(command string) event.Verdict {
	r.t.Helper()
	c := r.claim()
	defer r.answer(c, "done")
	return r.request(c, command).Verdict
}

func (r *rig) approvals(always bool) string {
	return words(must.Get(r.History().Approvals(r.t.Context(), "", always)), func(a approval.Request) string { return a.Job + ":" + a.Input })
}

func TestAlwaysCoversOneJobsExactCallWhileThatJobExists(t *testing.T) {
	each(t, func(t *testing.T, r *rig) {
		r.book(cron("job", "0 * * * *"))
		r.pass(time.Hour)
		c := r.claim()
		r.approveAlways(c, "make")
		r.answer(c, "done", wakeMe(60, "go on"))
		r.pass(time.Minute)
		equal(t, r.verdictOn("make"), event.Approved) // in its chain
		r.say("do the same")
		equal(t, r.verdictOn("make"), event.Undecided)
		r.pass(time.Hour)
		equal(t, r.verdictOn("make install"), event.Undecided)

		r.pass(40 * day)
		for must.Get(r.Prune(t.Context(), day)) {
		}
		_, err := r.History().Approval(t.Context(), 2)
		refused(t, err, refusal.NotFound)
		r.restart()
		equal(t, r.approvals(true), "a/job:make")
		equal(t, r.verdictOn("make"), event.Approved)

		must.Get(r.Unschedule(t.Context(), "a", "job"))
		r.book(cron("job", "0 * * * *"))
		r.pass(time.Hour)
		equal(t, r.verdictOn("make"), event.Undecided)
		equal(t, r.approvals(true)+r.approvals(false), "")
	})
}

func TestAlwaysForTheOperatorIsNotForAGuestAndCanBeRevoked(t *testing.T) {
	each(t, func(t *testing.T, r *rig) {
		verdict := func(at wake.Address, trust wake.Trust) event.Verdict {
			r.receive(from(at, trust, "build"))
			return r.verdictOn("make")
		}
		r.receive(from(group, wake.Operator, "build"))
		c := r.claim()
		id := r.approveAlways(c, "make").ID
		r.answer(c, "done")
		equal(t, verdict(group, wake.Operator), event.Approved)
		equal(t, verdict(group, wake.Participant), event.Undecided)
		equal(t, verdict(private, wake.Operator), event.Undecided)

		must.Get(r.Revoke(t.Context(), id))
		equal(t, verdict(group, wake.Operator), event.Undecided)
		_, err := r.Revoke(t.Context(), id)
		refused(t, err, refusal.Conflict, "nothing to revoke")
	})
}

func TestACrashOrTheClockClosesARequest(t *testing.T) {
	each(t, func(t *testing.T, r *rig) {
		r.say("build")
		c := r.claim()
		late := r.request(c, "make")
		r.pass(11 * time.Minute)
		_, err := r.Decide(t.Context(), wake.Decision{Approval: late.ID, Approve: true})
		refused(t, err, refusal.Conflict, "no answer in time")

		cutOff := r.request(c, "make again")
		equal(t, r.approvals(false), ":make again")
		next, _, err := r.NextDelivery(t.Context(), alerts)
		check(t, err)
		equal(t, next.Approval, cutOff.ID)
		r.restart()
		equal(t, r.approvals(false)+r.sent(alerts), "")
		_, err = r.Decide(t.Context(), wake.Decision{Approval: cutOff.ID, Approve: true})
		refused(t, err, refusal.Conflict, "given up")
	})
}

func TestARequestIsNotSentToAlertsThatGuestsRead(t *testing.T) {
	each(t, func(t *testing.T, r *rig) {
		r.guests = guestList{alerts: {"": wake.Participant}}
		r.reload()
		r.say("build")
		equal(t, r.request(r.claim(), "make").SentTo, "")
		equal(t, r.sent(alerts), "")
	})
}

func TestADecisionReachesTheNodeThatRunsTheTurn(t *testing.T) {
	one, two := twoNodes(t)
	one.say("build")
	c := one.claim()
	id := one.request(c, "make").ID
	press := from(private, wake.Operator, "")
	press.Decision = &wake.Decision{Approval: id, Approve: true}
	two.receive(press)
	one.await("the decision", func(changes store.Changes) bool { return slices.Contains(changes.Decided, c.ID) })
	equal(t, must.Get(one.History().Approval(t.Context(), id)).Verdict, event.Approved)
}
