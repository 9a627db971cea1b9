package web_test

import (
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
)

const hostile = `<img src=x onerror=document.title=1></div><script>document.title=1</script><a href=x>&amp;</a>`

func TestATurnShowsLiveAndOpensInFull(t *testing.T) {
	t.Parallel()
	hook := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	defer hook.Close()
	s := startSite(t, atNoon+`agents: [{id: demo, MODEL, limits: {tokensPerDay: 1000}}]
channels: {webhooks: [{id: team, replyUrl: "`+hook.URL+`"}]}`)
	b := s.open()
	b.sees("main", "Nothing needs your attention", "nothing scheduled", "No schedules yet")

	s.Run("send", "demo", "Deploy, and check back.", "--channel", "webhook:team")
	b.click(".mark.ok", "")
	b.sees("#drawer", "demo · turn 1", "Deploy, and check back.", "wake_me", "All is well.", "200 tokens in, 40 out", "to webhook:team", "Delivered")
	b.press(kb.Escape)
	b.sees("#spend", "240 of 1,000 tokens today", "Daily limit 1,000")

	b.click("#controls button", "6h")
	b.click(".mark.coming", "")
	b.sees("#drawer", "demo/wake@webhook:team", "See whether the rollout has finished.")
	b.until(`["ok", "coming"].map((kind) => document.querySelector(".mark." + kind).getBoundingClientRect().x > document.querySelector(".future").getBoundingClientRect().x).join() === "false,true"`)

	s.Run("send", "demo", "Think, and take your time.")
	b.press(kb.Escape)
	b.click(".mark.running", "")
	b.sees("#drawer", "So far", "Looking into it.", "cancel_wake")
	b.click("#drawer button", "Stop")
	b.sees("#drawer .badge", "Stopped")

	if strays := eval[[]string](b, `performance.getEntriesByType("resource").map((r) => r.name).filter((url) => !url.startsWith(location.origin + "/"))`); len(strays) > 0 {
		t.Errorf("the page asked for %q", strays)
	}
}

func TestAMarkSaysWhyItDidNotRunOrListsWhatItStandsFor(t *testing.T) {
	t.Parallel()
	s := newSite(t, "agents: [{id: demo, MODEL}]")
	then := time.Now().Add(-5 * time.Hour)
	s.inventPast(time.UTC, []record{{"demo", "first", "ok", then, time.Second, 0, "One."}, {"demo", "second", "failed", then, time.Second, 0.25, "Two."}})
	s.start()
	s.Run("schedule", "demo", "hi", "--name", "tick", "--cron", "0 3 29 2 *")
	s.Run("pause", "demo")
	s.Run("fire", "demo/tick")
	s.Try("fire", "demo/tick")

	b := s.open()
	b.click(".mark.skipped", "")
	b.sees("#drawer", "skipped or held", "demo/tick", "found an earlier wakeup still waiting")
	b.press(kb.Escape)
	b.click(".mark.failed", "")
	b.click("#drawer .row", "demo/second")
	b.sees("#drawer", "turn 2", "$0.25")
	b.click("[aria-label=Back]", "")
	b.sees("#drawer .row", "demo/first")
}

func TestTheFormWordsAnExpressionAsItIsTypedAndAddsIt(t *testing.T) {
	t.Parallel()
	s := startSite(t, "agents: [{id: demo, MODEL, timeZone: Europe/Berlin}]")
	b := s.open()
	b.shortcut("n")
	b.press("Sum up the news.")
	b.fill("[name=when]", "61 7 * * *")
	b.sees("#preview .error", "61")
	b.fill("[name=when]", "30 7 29 feb *")
	b.sees("#preview", "07:30", "February")
	b.sees("#preview li", "29 Feb", "07:30 CET")
	b.fill("[name=timeZone]", "asia/tokyo")
	b.sees("#preview li", "07:30 GMT+9")

	b.fill("[name=name]", "no/slash"+kb.Enter)
	b.sees("#form-error", "name")
	b.until(`document.activeElement.matches("[name=name][aria-invalid]")`)
	b.announces("Added demo/leap-news.", func() { b.fill("[name=name]", "leap news"+kb.Enter) })
	added, err := s.Client.Schedules(t.Context(), "demo")
	if err != nil || len(added) != 1 || added[0].Body != "Sum up the news." || added[0].TimeZone != "Asia/Tokyo" {
		t.Fatalf("the schedules are %+v, %v", added, err)
	}

	b.click("#schedules a", "demo/leap-news")
	b.click("#drawer button", "Fire now")
	s.Await("ended", "All is well.")
	b.click("#drawer button", "Pause")
	b.sees("#drawer .badge", "Paused")
	b.click("#drawer button", "Remove")
	b.sees("#schedules", "No schedules yet")
	b.seesNo("#drawer", "")

	b.click("#new", "")
	b.press("Once.")
	b.click("#form label", "After a delay")
	b.fill("[name=when]", "2h30m")
	b.sees("#preview li", "in 2h ")
	b.press(kb.Enter)
	b.sees("#schedules", "in 2h 29m")
}

func TestWhatNeedsAttentionIsMendedFromThePage(t *testing.T) {
	t.Parallel()
	s := startTroubled(t)
	b := s.open()
	b.sees("#attention", "1 delivery did not reach webhook:team", "broken/nightly is paused after 1 failure", "the key was revoked")
	b.until(`document.title === "(6) rouse"`)
	b.click("#attention button", "Show all 6")
	b.sees("#attention", "limits.turnsPerDay: 1", "flaky failed and will be retried")

	b.click(`[data-key^="paused"] button`, "Resume")
	b.seesNo("#attention", "resting")
	b.click(`[data-key^="failed"] button`, "Dismiss")
	b.seesNo("#attention", "broken failed on")
	b.click(`[data-key^="suspended"] button`, "Details")
	b.click("#drawer button", "Retry")
	s.Await("retried", "from turn 1")
	b.press(kb.Escape)
	b.click("#attention button", "Send again")
	s.Await("retried", "webhook:team")
}

func TestWhatOthersWroteStaysText(t *testing.T) {
	t.Parallel()
	s := startSite(t, `agents:
  - {id: demo, MODEL}
  - {id: rude, runner: command, command: [sh, -c, "cat >&2; exit 1"], limits: {attempts: 1}}`)
	s.Run("send", "demo", hostile, "--trust", "public", "--wait")
	s.Run("schedule", "demo", hostile+strings.Repeat("W", 5000), "--name", "long", "--after", "1d")
	s.Refused("send", "rude", hostile, "--wait")

	b := s.open()
	b.sees("#attention", hostile)
	b.sees("#schedules", hostile)
	b.click(".mark.ok", "")
	b.sees(".message", hostile)
	b.sees("[data-key=Answer]", hostile)
	b.sees(".calls", "onerror=document.title=1")
	if eval[bool](b, `!!document.querySelector(":is(main, dialog) :is(img, script, a:not([href^='#/']))") || document.title === "1"`) {
		t.Error("text became markup")
	}

	b.press(kb.Escape)
	b.becomePhone()
	b.click("#schedules a", "demo/long")
	b.sees("#drawer", hostile)
	if wide := eval[[]string](b, `["html", "#drawer-body"].filter((name) => document.querySelector(name).scrollWidth > 390)`); len(wide) > 0 {
		t.Errorf("%q are wider than a phone", wide)
	}
}

func TestTheKeyboardReachesEachMarkAndKeepsItsPlace(t *testing.T) {
	t.Parallel()
	s := newSite(t, "agents: [{id: a, MODEL}, {id: b, MODEL}, {id: c, MODEL}]")
	ago := func(hours time.Duration) time.Time { return time.Now().Add(-hours * time.Hour) }
	s.inventPast(time.UTC, []record{
		{"a", "early", "ok", ago(9), time.Second, 0, ""},
		{"b", "early", "failed", ago(8), time.Second, 0, ""},
		{"a", "late", "ok", ago(2), time.Second, 0, ""},
		{"b", "late", "ok", ago(1), time.Second, 0, ""},
	})
	s.start()
	b := s.open()
	b.shortcut("/")
	b.press(strings.Repeat(kb.Tab, 9))
	b.until(`document.activeElement.matches("[data-key=a] .head")`)
	b.press(kb.ArrowRight)
	b.sees("#tooltip", "Answered · a/late")
	b.press(kb.ArrowLeft, kb.ArrowDown)
	b.sees("#tooltip", "Failed · b/early")

	s.Run("send", "b", "hi", "--wait")
	b.until(`document.querySelectorAll(".mark.ok").length === 4`)
	b.press(kb.Enter)
	b.sees("#drawer", "b · turn 2")
	b.press(kb.Escape)
	b.until(`document.activeElement.matches(".mark.failed")`)
}

func TestManyAgentsArePagedAndFound(t *testing.T) {
	t.Parallel()
	b := startSite(t, crowd(45)).open()
	b.sees("#legend", "1–20 of 45")
	b.click(`[aria-label="Next agents"]`, "")
	b.sees("#lanes", "agent-039")
	b.fill("#filter", " Agent-044")
	b.until(`document.querySelectorAll(".head").length === 1`)
	b.sees("#lanes", "agent-044")
	b.press("x")
	b.sees("#lanes", "No agent has such a name.")
}

func TestTheThemeFollowsTheSystemUntilOneIsPicked(t *testing.T) {
	t.Parallel()
	b := startSite(t, "agents: [{id: demo, MODEL}]").open()
	const isDark = `getComputedStyle(document.documentElement).backgroundColor.match(/\d+/)[0] < 128`
	b.prefer("light")
	b.until("!(%s)", isDark)
	b.prefer("dark")
	b.until("%s", isDark)
	b.click("#theme", "")
	b.do(chromedp.Reload())
	b.until("!(%s)", isDark)
}

func TestTheSessionLeavesNoTraceAndOutlivesARestart(t *testing.T) {
	t.Parallel()
	s := startSite(t, "agents: [{id: demo, MODEL}]")
	b := s.open()
	if address, cookie := eval[string](b, "location.href"), eval[string](b, "document.cookie"); address != s.base+"/" || cookie != "" {
		t.Errorf("the address is %q, and the cookies are %q", address, cookie)
	}
	b.do(chromedp.Reload())
	b.sees("#lanes", "demo")

	s.Stop()
	b.sees("body", "Reconnecting", "The daemon cannot be reached.")
	s.Configure("listen: " + strings.TrimPrefix(s.base, "http://") + "\nagents: [{id: other, runner: command, command: [cat], sandbox: none}]")
	s.start()
	b.sees("#lanes", "other")
	b.seesNo("body", "cannot be reached")

	s.Stop()
	check(t, os.Remove(filepath.Join(s.StateDir, "token")))
	s.start()
	b.sees("#sign-in", "does not take that token")
	b.seesNo("main", "")
	b.fill("#token", " "+s.token+" "+kb.Enter)
	b.sees("#lanes", "other")
}

func TestAnotherSiteInTheBrowserCanNeitherReadNorAct(t *testing.T) {
	t.Parallel()
	s := startSite(t, "agents: [{id: demo, MODEL}]")
	b := s.open()
	other := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write([]byte("<p>Another port")) }))
	defer other.Close()
	b.do(chromedp.Navigate(other.URL))
	got := run(b, "calling the daemon", chromedp.Evaluate[string](`(async () => {
		await fetch("`+s.base+`/v1/agents/demo/pause", {method: "POST", mode: "no-cors", credentials: "include"}).catch(() => {});
		return document.cookie + Object.values(localStorage) + await fetch("`+s.base+`/v1/health", {mode: "no-cors"}).then(() => "embedded", () => "refused");
	})()`, chromedp.EvalAwaitPromise))
	if agents, err := s.Client.Agents(t.Context()); err != nil || agents[0].Paused || got != "refused" {
		t.Errorf("the other site got %q, and the agents are %+v, %v", got, agents, err)
	}
}
