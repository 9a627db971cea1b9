package web_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
	"time"

	"github.com/chromedp/chromedp/kb"

	"github.com/rouse/rouse/internal/api"
	"github.com/rouse/rouse/internal/testkit/model"
)

// fragile is an agent whose turns fail until [site.mend].
const fragile = `agents:
  - id: demo
    runner: command
    workdir: ./work
    command: [sh, -c, "test -e mended && echo fine"]
    limits: {attempts: 1, pauseAfter: 2}
    schedules: [{id: nightly, kind: cron, expression: "0 3 29 2 *", body: hi}]`

func startFragile(t *testing.T) *site {
	s := newSite(t, fragile)
	s.Write("work/.keep", "")
	s.start()
	return s
}

func (s *site) mend() { s.Write("work/mended", "") }

// fireNightly fires demo/nightly, and waits for the end of its turn, which has a number.
func (s *site) fireNightly(turn int64) {
	s.Run("fire", "demo/nightly")
	s.AwaitFunc(fmt.Sprint("the end of turn ", turn), func(e api.Event) bool { return e.Type == "ended" && e.Turn == turn })
}

func TestACronStaysListedAsPausedAfterItsRetrySucceeds(t *testing.T) {
	t.Parallel()
	s := startFragile(t)
	s.fireNightly(1)
	s.fireNightly(2)
	s.mend()
	b := s.open()
	b.sees("#attention", "exit")
	b.click("#attention button", "Details")
	b.click("#drawer button", "Retry")
	s.Await("ended", "fine")
	b.sees("#drawer", "Retried in turn 3")
	b.press(kb.Escape)
	b.seesNo("#attention", "exit")
	b.sees("#attention", "demo/nightly is paused after 2 failures")
	b.click("#attention button", "Resume")
	b.sees("#attention", "Nothing needs your attention")
}

func TestFailuresAreCountedSinceAResumeAndNotBlamedForAPauseByHand(t *testing.T) {
	t.Parallel()
	s := startFragile(t)
	s.fireNightly(1)
	s.fireNightly(2)
	s.Run("resume", "demo/nightly")
	s.fireNightly(3)
	s.Run("pause", "demo/nightly")
	b := s.open()
	b.sees("#attention", "demo/nightly failed")
	b.seesNo("#attention", "times")
	b.seesNo("#attention", "paused after")
}

func TestRetryQueuesEveryMessageThatItsEntryCounts(t *testing.T) {
	t.Parallel()
	s := startFragile(t)
	for range 3 {
		s.Refused("send", "demo", "hi", "--wait")
	}
	s.mend()
	b := s.open()
	b.sees("#attention", "demo failed on 3 messages")
	b.announces("Queued 3 messages again", func() { b.click("#attention button", "Retry") })
	b.sees("#attention", "Nothing needs your attention")
}

func TestAScheduleOfARemovedAgentSaysWhyItDoesNotRun(t *testing.T) {
	t.Parallel()
	s := startSite(t, "agents: [{id: demo, MODEL}, {id: gone, runner: command, command: [cat]}]")
	s.Run("schedule", "gone", "hi", "--name", "x", "--cron", "0 3 29 2 *")
	s.Configure("listen: 127.0.0.1:0\ndefaults: {sandbox: none}\nagents: [{id: demo, runner: command, command: [cat]}]")
	s.Run("reload")
	for _, button := range []string{"Fire now", "Resume"} {
		b := s.open()
		b.click("#schedules .row", "gone/x")
		b.sees("#drawer", "Its agent is no longer in the config")
		b.announces("gone is no longer in the config", func() { b.click("#drawer button", button) })
	}
}

func TestWorkHeldAtASchedulesOwnLimitNamesThatLimit(t *testing.T) {
	t.Parallel()
	s := startSite(t, atNoon+`agents: [{id: demo, MODEL, schedules: [{id: nightly, kind: cron, expression: "0 3 29 2 *", body: hi, limits: {turnsPerDay: 1}}]}]`)
	s.fireNightly(1)
	s.Run("fire", "demo/nightly")
	b := s.open()
	b.sees("#attention", "demo/nightly has 1 message held")
	b.click("#attention button", "Details")
	b.sees("#drawer", "the schedule demo/nightly has reached its daily limit, limits.turnsPerDay: 1")
}

func TestATurnThatAKillCutOffHasItsKnownTimeAndALinkToItsRetry(t *testing.T) {
	t.Parallel()
	s := newSite(t, `agents: [{id: demo, runner: command, workdir: ./work, command: [sh, -c, "test -e mended && echo fine || exec sleep 600"], limits: {attempts: 1}}]`)
	s.Write("work/.keep", "")
	s.start()
	s.Run("send", "demo", "hi")
	s.Await("started", "")
	s.Kill()
	s.mend()
	s.start()

	b := s.open()
	b.click("#attention button", "Details")
	b.sees("#drawer", "turn 1", "rouse went down", "Not known")
	b.click("#drawer button", "Retry")
	b.click("#drawer :is(a, button)", "Retried in turn 2")
	b.sees("#drawer", "turn 2", "fine")
}

func TestEndingTheWaitAtAProvidersLimitRunsWhatWasHeld(t *testing.T) {
	t.Parallel()
	var lifted atomic.Bool
	provider := model.Start(t, func(context.Context, model.Request) model.Response {
		if lifted.Load() {
			return model.Say("Back again.")
		}
		return model.Limited(time.Now().Add(time.Hour))
	})
	s := startSite(t, `agents: [{id: demo, runner: openai, model: scripted, baseUrl: "`+provider.URL+`/v1"}]`)
	s.Run("send", "demo", "hi")
	b := s.open()
	b.click(".head", "demo")
	b.sees("#drawer [data-key=Held]", "limit")
	lifted.Store(true)
	b.click("#drawer button", "End the wait")
	b.sees("#drawer .past", "Back again.")
	b.seesNo("#drawer [data-key=Held]", "")
	b.seesNo("#drawer button", "End the wait")
}

func TestATurnSendsAgainItsOwnAnswerAndNoOther(t *testing.T) {
	t.Parallel()
	var mended atomic.Bool
	hook := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		if !mended.Load() {
			w.WriteHeader(http.StatusGone)
		}
	}))
	defer hook.Close()
	s := startSite(t, `agents: [{id: demo, MODEL}]
channels: {webhooks: [{id: team, replyUrl: "`+hook.URL+`"}]}`)
	for range 2 {
		s.Run("send", "demo", "hi", "--channel", "webhook:team", "--wait")
	}
	b := s.open()
	b.sees("#attention", "2 deliveries did not reach webhook:team")
	mended.Store(true)
	b.visit("#/turns/1")
	b.click("#drawer button", "Send again")
	b.sees("#drawer .deliveries", "Delivered")
	b.sees("#drawer-head", "Answered")
	b.seesNo("#drawer button", "Send again")
	b.sees("#attention", "1 delivery did not reach webhook:team")
}
