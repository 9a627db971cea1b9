package web_test

import (
	"context"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/google/go-cmp/cmp"

	"github.com/rouse/rouse/internal/api"
	"github.com/rouse/rouse/internal/testkit/agents"
	"github.com/rouse/rouse/internal/testkit/model"
)

func option(name string) string { return `[name="option.` + name + `"]` }

func TestANameThatExistsLeadsToAnEditWhichKeepsAllElse(t *testing.T) {
	t.Parallel()
	s := startSite(t, "calendars: {workdays: {days: mon-fri}}\nagents: [{id: demo, MODEL}]")
	s.Run("schedule", "demo", "Look.", "--name", "builds", "--cron", "0 3 * * *", "--zone", "Asia/Tokyo", "--channel", "chat:ci",
		"--check", "[ -e news ]", "--jitter", "5m", "--calendar", "workdays", "--end", "2099-01-01")
	s.Run("pause", "demo/builds")
	want := get[api.Schedule](s, "/v1/schedules/demo/builds")
	unchanged := func(when string) {
		t.Helper()
		if diff := cmp.Diff(want, get[api.Schedule](s, "/v1/schedules/demo/builds")); diff != "" {
			t.Errorf("%s (-want +got):\n%s", when, diff)
		}
	}

	b := s.open()
	b.shortcut("n")
	b.press("Other.")
	b.fill("[name=when]", "@hourly")
	for _, name := range []string{"builds", " Builds"} {
		b.fill("[name=name]", name+kb.Enter)
		b.sees("#form-error", "demo/builds exists already")
	}
	unchanged("after the warning")

	b.click("#form-error button", "Edit it")
	b.sees("#form-title", "Edit demo/builds")
	filled := eval[[]string](b, `["body", "when", "timeZone", "channel", "option.check.command", "option.jitter", "option.endAt"].map((name) => document.forms.form[name].value)`)
	equal(t, "the fields", filled, "Look.", "0 3 * * *", "Asia/Tokyo", "chat:ci", "[ -e news ]", "5m", "2099-01-01 23:59:59")
	b.fill("[name=body]", "Look again.")
	b.fill(option("limits.turnsPerDay"), "many"+kb.Enter)
	b.sees("#form-error", "Turns a day")
	b.fill(option("limits.turnsPerDay"), " 3 "+kb.Enter)
	b.seesNo("#form", "")
	want.Body, want.Limits = "Look again.", &api.Limits{TurnsPerDay: new(3)}
	unchanged("after the edit")

	b.click("#schedules a", "demo/builds")
	b.sees("#drawer .facts", "Asia/Tokyo", "chat:ci", "[ -e news ]", "Jitter5m", "Turns a day3", "1 Jan 2099")
	b.sees("#drawer", "rouse resume demo/builds")
	b.click("#drawer a", "workdays")
	b.until(`[...document.querySelectorAll(".weeks span")].slice(0, 7).map((day) => day.className).join() === "open,open,open,open,open,closed,closed"`)
	b.click("[aria-label=Back]", "")

	b.click("#drawer button", "Edit")
	b.fill(option("check.command"), kb.Backspace)
	b.press(kb.Escape) // which keeps the draft
	b.click("#drawer button", "Edit")
	b.until(`document.querySelector("#form-changes").innerText === "Changed: Check"`)
	b.click("#form label", "At a time")
	b.fill("[name=when]", "2001-01-01 09:00")
	b.sees("#preview .error", "in the past")
	b.fill("[name=when]", "2098-03-04 09:00")
	b.sees("#preview li", "4 Mar 2098, 09:00 GMT+9")
	b.click("#form-submit", "Save")
	b.sees("#drawer .facts", "Fires once")
	if got := get[api.Schedule](s, "/v1/schedules/demo/builds"); got.Kind != "once" || got.Check != nil || got.State != "paused" || got.Channel != "chat:ci" {
		t.Errorf("as a one-shot it is %+v", got)
	}
}

func TestAnEditNeverSavesWhatStandsInForASecret(t *testing.T) {
	t.Parallel()
	const key = "a-key-that-is-only-for-this-test"
	s := newSite(t, "agents: [{id: demo, MODEL, apiKeyEnv: KEY}]")
	s.Env = append(s.Env, "KEY="+key)
	s.start()
	s.Run("schedule", "demo", "Use "+key+".", "--name", "job", "--cron", "0 3 29 2 *", "--check", "echo "+key)
	b := s.open()
	b.visit("#/schedules/demo/job")
	for field, text := range map[string]string{"[name=body]": "Try [redacted].", option("check.command"): "echo -n [redacted]"} {
		b.click("#drawer button", "Edit")
		b.fill(field, text)
		b.click("#form-submit", "Save")
		b.sees("#form-error", "secret is hidden here")
		b.until(`document.activeElement.matches('%s[aria-invalid]')`, field)
		b.click("#form-cancel", "")
	}
	b.click("#drawer button", "Edit")
	b.fill(option("title"), "Renamed")
	b.fill(option("check.timeout"), "5s"+kb.Enter)
	b.sees("#drawer .facts", "Renamed", "5s")

	// A daemon that does not know the key shows what is stored.
	s.Stop()
	s.Configure(strings.Replace(s.config, ", apiKeyEnv: KEY", "", 1))
	s.start()
	got := get[api.Schedule](s, "/v1/schedules/demo/job")
	equal(t, "the prompt and the check", append([]string{got.Body}, got.Check.Command...), "Use "+key+".", "sh", "-c", "echo "+key)
}

func TestAConfigScheduleNamesItsFileAndCanBeFollowed(t *testing.T) {
	t.Parallel()
	s := newSite(t, "agents: [{id: demo, MODEL, include: jobs.yaml}]")
	prompt, jobs := s.Write("prompt.md", "Look."), s.Write("jobs.yaml", "# Jobs\n- {id: draft, expression: '0 3 29 2 *', bodyFile: prompt.md}\n")
	s.start()
	b := s.open()
	b.click("#schedules a", "demo/draft")
	b.sees("#drawer", jobs+" at line 2", prompt, "rouse reload")
	b.seesNo("#drawer button", "Edit")
	b.press(kb.Escape)

	b.click("#new", "")
	b.press("Publish it.")
	b.click("#form label", "After a job")
	b.fill("[name=when]", "draft")
	b.sees("#preview", "Each time demo/draft has succeeded")
	b.fill("[name=name]", "publish"+kb.Enter)
	b.click("#schedules a", "demo/publish")
	s.Run("fire", "demo/draft")
	b.sees("#drawer .past", "Answered")
	b.sees("[data-key=Chain]", "1 turn led to this", "demo/draft")
}

func TestADoubleClickActsOnceAndAOneShotAsksFirst(t *testing.T) {
	t.Parallel()
	s := startSite(t, "agents: [{id: demo, MODEL}, {id: a, MODEL, limits: {attempts: 1}}, {id: b, MODEL, limits: {attempts: 1}}]")
	s.Run("schedule", "demo", "hi", "--name", "cron", "--cron", "0 3 29 2 *")
	s.Run("schedule", "demo", "hi", "--name", "once", "--after", "1d")
	s.Refused("send", "a", "refuse", "--wait")
	s.Refused("send", "b", "refuse", "--wait")
	s.Run("pause", "a")
	s.Run("pause", "b")
	b := s.open()
	eval[bool](b, `(window.posted = [], window.fetch = ((fetch) => (url, init) => (init?.method === "POST" && posted.push(url.split("?")[0]), fetch(url, init)))(fetch), true)`)
	// The second click comes once the page shows what the first has done, which is the worst moment.
	double := func(selector, text, done string) {
		at := b.aimAt(selector, text)
		b.mouse("mousePressed", at, 1)
		b.mouse("mouseReleased", at, 1)
		b.until("%s", done)
		b.mouse("mousePressed", at, 2)
		b.mouse("mouseReleased", at, 2)
	}
	double("#attention button", "Retry", "!"+find("#attention", "b failed"))
	double("#schedules .lead", "demo/cron", find("#drawer", "Repeats"))
	double("#drawer button", "Fire now", find("#drawer .past", "Answered"))
	double("#drawer button", "Pause", find("#drawer button", "Resume"))

	b.visit("#/schedules/demo/once")
	b.sees("#drawer", "Fires once")
	b.declines.Store(true)
	b.click("#drawer button", "Fire now")
	if question := <-b.questions; !strings.Contains(question, "fires only once") {
		t.Errorf("the page asked %q", question)
	}
	equal(t, "the requests", eval[[]string](b, "posted"), "v1/agents/b/retry", "v1/schedules/demo/cron/fire", "v1/schedules/demo/cron/pause")
	b.declines.Store(false)
	b.click("#drawer button", "Fire now")
	b.sees("#drawer", "demo/once is over")
	b.click("#drawer .past a", "Answered")
	b.sees(".formatted", "All is well.")
}

func TestANewZoneMovesAOneShotByNothingElse(t *testing.T) {
	t.Parallel()
	s := startSite(t, "agents: [{id: demo, MODEL}]")
	s.Run("schedule", "demo", "Look.", "--name", "once", "--at", "2098-03-04 09:00", "--zone", "Asia/Tokyo", "--jitter", "1h")
	want := get[api.Schedule](s, "/v1/schedules/demo/once").NextAt.Add(9 * time.Hour)

	b := s.open()
	b.visit("#/schedules/demo/once")
	b.click("#drawer button", "Edit")
	b.until(`document.forms.form.when.value === "2098-03-04 09:00:00"`)
	b.fill("[name=timeZone]", "UTC"+kb.Enter)
	b.seesNo("#form", "")
	if got := get[api.Schedule](s, "/v1/schedules/demo/once").NextAt; !got.Equal(want) {
		t.Errorf("it fires at %v, want %v", got, want)
	}
}

func TestAMessageIsSentAndItsCallApprovedFromThePage(t *testing.T) {
	t.Parallel()
	s := startSite(t, "agents: [{id: demo, MODEL, shell: true, grants: {approve: ask}}]")
	b := s.open()
	b.click(".head", "demo")
	b.fill(".composer textarea", "Do the sum.")
	b.click(".composer button", "Send")
	b.sees("#drawer .approval", "echo $((6*7))")
	b.until(`document.querySelector(".composer textarea").value === ""`)
	b.click("#drawer button", "Always")
	b.sees("#drawer .past", "Result: 42")
	b.click("#drawer button", "Revoke")
	b.seesNo("#drawer", "Approved for always")
	b.press(kb.Escape)

	s.Run("send", "demo", "Do the sum.")
	b.until(`document.title === "(1) rouse"`)
	b.click("#attention button", "Deny")
	s.Await("ended", "denied")
	eval[bool](b, `(new MutationObserver(() => {
		const button = document.querySelector('[data-key="approval 3"] button');
		window.atFirst ??= button && getComputedStyle(button).pointerEvents;
	}).observe(document.body, {subtree: true, childList: true}), true)`)
	s.Run("send", "demo", "Do the sum.")
	b.until(`window.atFirst === "none"`) // so that it takes no click that was already on its way
	b.click(`#attention [data-key="approval 3"] button`, "Approve")
	b.sees("#attention", "Nothing needs your attention")
	s.Await("approval", "request 3 was approved: ") // and not for always
}

func TestACallIsShownWholeAndInTheOrderInWhichItRuns(t *testing.T) {
	t.Parallel()
	const first, second = "\u05d0", "\u05d1" // Hebrew letters, which a browser would swap, with all that lies between them
	command := "cat " + first + " > " + second + " # " + strings.Repeat("W", 3000) + " the end"
	provider := model.Start(t, func(context.Context, model.Request) model.Response { return agents.Tools("openai").Run(command) })
	s := startSite(t, `agents: [{id: demo, runner: openai, model: scripted, baseUrl: "`+provider.URL+`/v1", shell: true, grants: {approve: ask}}]`)
	s.Run("send", "demo", "hi")
	b := s.open()
	b.becomePhone()
	b.sees(".approval .quote", `cat \u05d0 > \u05d1`, "the end")
	b.until(`((call) => call.scrollWidth <= call.clientWidth && call.scrollHeight <= call.clientHeight)(document.querySelector(".approval .quote"))`)
}

func TestATokenOutlivesAnOldLinkAndSigningOutLeavesNothingInAnyTab(t *testing.T) {
	t.Parallel()
	s := startSite(t, "agents: [{id: demo, MODEL}]")
	s.Run("schedule", "demo", "A private prompt.", "--after", time.Hour.String())
	b := s.open()
	for _, old := range []string{"#token=old", "#code=old"} {
		b.announces("still signed in", func() { b.visit(old) })
	}
	b.do(chromedp.Reload())
	b.sees("#schedules", "A private prompt.")

	ctx, closeTab := chromedp.NewContext(b.ctx)
	defer closeTab()
	other := &browser{t: t, ctx: ctx}
	_, err := chromedp.Run(ctx, chromedp.Navigate(s.base+"/#/agents/demo")) // the tab lasts as long as the context of its first action
	check(t, err)
	other.sees("#drawer", "A private prompt.")
	other.press(kb.Escape)
	other.aimAt("#about button", "Sign out")
	s.Signal(syscall.SIGSTOP) // so the page cannot be loaded afresh
	if eval[bool](other, `(document.querySelector("#about button").click(), document.querySelector("#schedules").checkVisibility())`) {
		t.Error("the page stays in view while the daemon hangs")
	}
	s.Signal(syscall.SIGCONT)
	for _, tab := range []*browser{b, other} {
		tab.until(`%s && !document.body.textContent.includes("private prompt")`, find("#sign-in", ""))
	}

	other.fill("#token", "Open "+s.Run("open", "--print")+" "+kb.Enter)
	other.sees("#schedules", "A private prompt.")
	b.seesNo("#sign-in", "")
}
