package settle_test

import (
	"testing"
	"time"

	"github.com/rouse/rouse/internal/event"
	"github.com/rouse/rouse/internal/rules/inbox"
	"github.com/rouse/rouse/internal/rules/settle"
	"github.com/rouse/rouse/internal/testkit/expect"
	"github.com/rouse/rouse/internal/testkit/scene"
	"github.com/rouse/rouse/wake"
)

const givenUp = "ended gaveUp failedAlert failedNotice alert→webhook:ops notice→webhook:team"

// failing returns a turn of the hourly cron that fails, after so many earlier attempts.
func failing(earlier int) *turn {
	m := scene.Wakeup(1, scene.Hourly())
	m.Attempts = earlier
	u := running(scene.New(scene.Hourly()), m)
	u.Status, u.Reason = event.Failed, "the model is down"
	return u
}

func TestAFailedTurnBacksOffUntilItsAttemptsRunOut(t *testing.T) {
	for earlier, wait := range []time.Duration{30 * time.Second, 2 * time.Minute, 8 * time.Minute, 32 * time.Minute} {
		expect.Equal(t, "the retry", failing(earlier).end(t, "ended").Due, scene.Now.Add(wait))
	}

	u := failing(4)
	expect.Text(t, u.end(t, givenUp).Outgoing[0].Text, "demo/job", "5 attempts", "the model is down", "rouse retry 7")
	expect.Equal(t, "state", u.Message(1).State, inbox.Failed)
}

func TestAFailureThatTheAgentReportsIsNotRetried(t *testing.T) {
	u := wakeupTurn(scene.Hourly())
	u.call("report", `{"status": "failed", "reason": "no access"}`)
	expect.Equal(t, "failure", u.end(t, "called "+givenUp).Ended[0].Failure, event.Reported)
}

func TestATurnThatWasCutOffIsRetriedAtOnce(t *testing.T) {
	u := wakeupTurn(scene.Hourly())
	u.Status = event.Interrupted
	expect.Equal(t, "ready after a shutdown", u.end(t, "ended").Ready, []string{scene.Agent})

	u = wakeupTurn(scene.Hourly())
	settle.Crashed(u.Set, u.Run, wake.Limits{})
	expect.Equal(t, "ready after a crash", scene.Expect(t, u.Set, "ended").Ready, []string{scene.Agent})
}

func TestATurnThatKeepsCrashingRouseRunsOutOfAttempts(t *testing.T) {
	u := wakeupTurn(scene.Hourly())
	settle.Crashed(u.Set, u.Run, wake.Limits{Attempts: 1})
	expect.Equal(t, "failure", scene.Expect(t, u.Set, givenUp).CutOff[0].Failure, event.Crashed)
}

func TestATurnThatIsTooLongIsHalvedAtNoCost(t *testing.T) {
	u := running(scene.New(), operator(1), operator(2), operator(3))
	u.Status, u.TooLong, u.Limits.Attempts = event.Failed, true, 1
	expect.Equal(t, "ready", len(u.end(t, "ended").Ready), 3)

	again := u.Messages([]int64{1, 2, 3})
	expect.Equal(t, "attempts", again.Attempt(), 0)
	expect.Equal(t, "the next batch", inbox.Fold(again[0], again, 1<<20).IDs(), []int64{1, 2})
}

func TestOneMessageThatIsTooLongFailsAtOnce(t *testing.T) {
	u := running(scene.New(), scene.Said(1, wake.Participant, "webhook:team"))
	u.Status, u.TooLong = event.Failed, true
	expect.Text(t, u.end(t, givenUp).Outgoing[1].Text, "too long")
}

func TestARetryKeepsItsCronsOnePlace(t *testing.T) {
	u := failing(0)
	u.LoadMessages(scene.Wakeup(2, scene.Hourly()))
	u.end(t, "ended yieldedToRetry")
	expect.Equal(t, "states", []inbox.State{u.Message(1).State, u.Message(2).State}, []inbox.State{inbox.Deferred, inbox.Dropped})
}

func TestARetryFollowsWhatBecameOfItsSchedule(t *testing.T) {
	u := failing(0)
	u.Pause(u.Schedule(1), event.SchedulePaused{})
	u.end(t, "schedulePaused ended")
	expect.Equal(t, "after a pause", u.Message(1).State, inbox.Paused)

	u = failing(0)
	u.Remove(u.Schedule(1), event.ByOperator)
	u.end(t, "unscheduled ended notRetried")
	expect.Equal(t, "after a removal", u.Message(1).State, inbox.Dropped)
}
