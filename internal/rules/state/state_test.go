package state_test

import (
	"errors"
	"testing"
	"time"

	"github.com/rouse/rouse/internal/event"
	"github.com/rouse/rouse/internal/rules/inbox"
	"github.com/rouse/rouse/internal/rules/schedule"
	"github.com/rouse/rouse/internal/rules/state"
	"github.com/rouse/rouse/internal/testkit/expect"
	"github.com/rouse/rouse/internal/testkit/must"
	"github.com/rouse/rouse/internal/testkit/scene"
	"github.com/rouse/rouse/wake"
)

func TestChangesHoldOnlyWhatDiffersFromWhatWasLoaded(t *testing.T) {
	s := scene.New(scene.Hourly())
	s.LoadMessages(scene.Wakeup(1, scene.Hourly()))
	s.Defer(s.Message(1), scene.Now)
	s.Release(s.Message(1))
	expect.Equal(t, "changes", *s.Changes(), state.Changes{})
}

func TestEventsLearnTheIDsOfPostedMessages(t *testing.T) {
	s := scene.New()
	for range 2 {
		s.PostResult(state.Worker{Agent: scene.Agent}, "exited 0", "built")
	}
	c := scene.Expect(t, s, "workerEnded workerEnded")
	s.NumberPosted([]int64{40, 41})
	expect.Equal(t, "ids", []int64{c.Posted[0].ID, c.Events[0].Message, c.Posted[1].ID, c.Events[1].Message}, []int64{40, 40, 41, 41})
}

func TestATroubleIsAlertedOnceUntilItIsResolved(t *testing.T) {
	trouble := state.Trouble{Key: "k", Alert: event.LeftAlert{}}
	s := scene.New()
	s.Raise(trouble)
	s.Raise(trouble)
	expect.Equal(t, "raised", scene.Expect(t, s, "leftAlert alert→webhook:ops").Raised, []string{"k"})

	s = scene.New()
	s.Raise(trouble)
	scene.Expect(t, s, "", "k")

	s = scene.New()
	s.Resolve("k")
	s.Raise(trouble)
	scene.Expect(t, s, "leftAlert alert→webhook:ops", "k")
}

func TestTheAlertsChannelGetsTheAlertOrTheNoticeButNotBoth(t *testing.T) {
	for announced, want := range map[string]string{"": "leftAlert leftNotice alert→webhook:ops", "k": "leftNotice notice→webhook:ops"} {
		s := scene.New()
		s.Raise(state.Trouble{Key: "k", Alert: event.LeftAlert{}, Notice: event.LeftNotice{}, Waiting: []inbox.Route{{Channel: "webhook:ops"}}})
		scene.Expect(t, s, want, announced)
	}
}

func giveUp(s *state.Set, m inbox.Message) {
	s.LoadMessages(m)
	s.GiveUp(7, inbox.Batch{m}, wake.Limits{PauseAfter: 3}, event.Failure{Kind: event.RunFailed, Detail: "down"})
}

func TestAFailingCronIsAlertedAtFirstAndWhenItPausesItself(t *testing.T) {
	var announced []string
	e := scene.Hourly()
	for _, want := range []string{
		"gaveUp failedAlert failedNotice alert→webhook:ops notice→webhook:team",
		"gaveUp failedNotice notice→webhook:team",
		"gaveUp schedulePaused pausedAlert failedNotice alert→webhook:ops notice→webhook:team",
	} {
		s := scene.New(e)
		giveUp(s, scene.Wakeup(1, e))
		c := scene.Expect(t, s, want, announced...)
		e, announced = *c.Advanced[0], append(announced, c.Raised...)
	}
	expect.Equal(t, "paused", e.Paused, true)
}

func TestGuestsCannotFloodTheOperatorWithAlerts(t *testing.T) {
	for trust, want := range map[wake.Trust]string{
		wake.Public:   "gaveUp failedNotice",
		wake.Operator: "gaveUp failedAlert failedNotice alert→webhook:ops",
	} {
		s := scene.New()
		giveUp(s, scene.Said(1, trust, "chat:ideas"))
		scene.Expect(t, s, want, state.AgentFailing(scene.Agent))
	}
}

func TestARetryRestoresTheAttemptsAndTakesBackTheFailure(t *testing.T) {
	s, m := scene.New(scene.Hourly()), scene.Wakeup(1, scene.Hourly())
	m.Attempts = 5
	giveUp(s, m)
	must.Do(t, s.Retry(s.Message(1), 7))

	expect.Equal(t, "state", s.Message(1).State, inbox.Ready)
	expect.Equal(t, "attempts", s.Message(1).Attempts, 0)
	expect.Equal(t, "failures", s.Schedule(1).Failures, 0)
}

func TestAResumedCronReleasesItsWakeupAndCatchesUpOnNothing(t *testing.T) {
	s := scene.New(scene.Hourly())
	s.LoadMessages(scene.Wakeup(1, scene.Hourly()))
	s.Pause(s.Schedule(1), event.SchedulePaused{})
	expect.Equal(t, "during the pause", s.Message(1).State, inbox.Paused)

	s.Now = scene.Now.Add(150 * time.Minute)
	s.Resume(s.Schedule(1))
	expect.Equal(t, "after it", s.Message(1).State, inbox.Ready)
	expect.Equal(t, "the timer", scene.Expect(t, s, "schedulePaused resumed").Due, scene.Now.Add(3*time.Hour))
}

func TestDeclareChangesOnlyWhatTheConfigChanged(t *testing.T) {
	stored := scene.Hourly()
	stored.Owner = schedule.Config
	edited, past := stored, scene.Once()
	edited.Body = "Check the tests."
	past.Owner, past.Name, past.At = schedule.Config, "past", scene.Now.Add(-time.Hour)

	for want, wanted := range map[string][]schedule.Record{
		"":                     {stored},
		"edited":               {edited},
		"withdrawn":            nil,
		"scheduled neverAhead": {stored, past},
	} {
		s := scene.New(stored)
		s.LoadMessages(scene.Wakeup(1, stored))
		must.Do(t, s.Declare([]schedule.Record{stored}, wanted, false))
		expect.Equal(t, "advanced", scene.Expect(t, s, want).Advanced, nil)
	}
}

func TestADeliveryIsKeptWhateverBecomesOfAnAttempt(t *testing.T) {
	down := errors.New("503")
	for _, tt := range []struct {
		attempt  state.Attempt
		state    state.DeliveryState
		happened string
	}{
		{state.Attempt{}, state.Delivered, "delivered"},
		{state.Attempt{Err: down, Retry: time.Minute}, state.Pending, ""},
		{state.Attempt{Err: down, Retry: time.Minute, Alert: true}, state.Pending, "sendingAlert alert→webhook:ops"},
		{state.Attempt{Err: down}, state.Undelivered, "undelivered undeliveredAlert alert→webhook:ops"},
	} {
		s := scene.New()
		d := s.Attempted(state.Delivery{Delivery: wake.Delivery{To: "webhook:team"}, State: state.Pending}, tt.attempt)
		scene.Expect(t, s, tt.happened)
		expect.Equal(t, "state", d.State, tt.state)
	}
}

func TestNoTwoContextsShareAnID(t *testing.T) {
	c := state.Context{Agent: "a", Name: "b"}
	ids := map[string]bool{}
	for _, in := range []state.Context{c, c.Next(), {Agent: "a", Name: "b", Run: 1}, {Agent: "a", Name: "b", Run: 2}, {Agent: "b", Name: "a"}} {
		ids[in.Conversation().ContextID] = true
	}
	expect.Equal(t, "ids", len(ids), 5)
}
