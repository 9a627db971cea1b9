package web_test

import (
	"encoding/binary"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/chromedp/chromedp/kb"

	"github.com/rouse/rouse/internal/api"
	"github.com/rouse/rouse/internal/testkit/rig"
)

// zoneFile returns the TZif data of a zone that is always so far ahead of UTC.
func zoneFile(offset time.Duration) string {
	data := append([]byte("TZif"), make([]byte, 16)...)
	for _, n := range []uint32{0, 0, 0, 0, 1, 4, uint32(offset / time.Second)} { // six counts, then the offset of the one type
		data = binary.BigEndian.AppendUint32(data, n)
	}
	return string(data) + "\x00\x00TST\x00"
}

func TestWhatALimitHeldRunsAtMidnightAndIsToldAsWhyTellsIt(t *testing.T) {
	t.Parallel()
	gone := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusGone) }))
	defer gone.Close()
	s := newSite(t, atNoon+`agents: [{id: demo, MODEL, limits: {turnsPerDay: 1}}]
channels: {webhooks: [{id: team, replyUrl: "`+gone.URL+`"}]}`)
	s.Env = append(s.Env, "ZONEINFO="+filepath.Join(s.Dir, "zones"))
	s.start()
	s.Run("schedule", "demo", "hi", "--name", "job", "--cron", "0 3 29 2 *", "--zone", "UTC")
	s.Run("send", "demo", "hi", "--channel", "webhook:team", "--wait")
	s.Run("fire", "demo/job")
	b := s.open()
	b.click("#controls button", "1h")
	b.click(".mark.undelivered", "")
	b.sees("#drawer-head", "Undelivered")
	b.sees("#drawer", "webhook:team did not take the answer", "rouse channels retry")
	b.press(kb.Escape)
	b.sees(".mark.held", "")
	b.click(".head", "demo")
	b.sees("#drawer [data-key=Held]", "1 message", "turnsPerDay")
	b.sees("#drawer", "What is held runs at midnight.")

	// The daemon's clock cannot be set, so it is moved to a zone in which the next day has just begun.
	noon, err := time.LoadLocation(rig.Noon)
	check(t, err)
	year, month, day := time.Now().In(noon).Date()
	offset := time.Date(year, month, day+1, 0, 0, 0, 0, time.UTC).Sub(time.Now().Truncate(time.Minute))
	s.Write("zones/Eve", zoneFile(min(offset, 24*time.Hour-time.Minute))) // RFC 3339 has no larger offset
	s.Configure(strings.Replace(s.config, rig.Noon, "Eve", 1))
	s.Run("reload")
	b.seesNo("#drawer [data-key=Held]", "")
	b.press(kb.Escape)
	s.AwaitFunc("the held turn", func(e api.Event) bool { return e.Type == "ended" && e.Turn == 2 })
	b.seesNo(".mark.held", "")
	b.seesNo("#attention", "held")
	b.click(".mark.released", "")
	b.sees("#drawer", "Held at first")
	b.click(`#drawer a[href="#/turns/2"]`, "")
	told := get[api.Why](s, "/v1/why?id=demo/job").Occurrences[0]
	b.sees("#drawer .fate", "Answered", told.Notes[0][1:], told.At.UTC().Format(":04:05"))
}

func TestTheTimelineNamesItsDayAndFollowsARingIntoItsTurn(t *testing.T) {
	t.Parallel()
	s := startSite(t, "agents: [{id: demo, MODEL}]")
	s.Run("schedule", "demo", "Think, and take your time.", "--name", "slow", "--after", "2m")
	b := s.open()
	b.click("#controls button", "7d")
	b.click("[aria-label=Earlier]", "")
	b.click("#controls button", "1h")
	b.until(`document.querySelector("#controls [aria-label=Span] [aria-pressed=true]").textContent === "1h"`)
	b.sees("#days", time.Now().UTC().Add(-84*time.Hour).Format("Mon 2 Jan"))

	b.click("#controls button", "Now")
	b.click("#controls button", "5m")
	b.until(`document.querySelector("#controls [aria-label=Span] [aria-pressed=true]").textContent === "5m" && (document.querySelector(".mark.coming")?.focus(), document.activeElement.matches(".mark"))`)
	s.Run("fire", "demo/slow")
	b.until(`document.activeElement.matches(".mark.running")`)
	b.until(`((bar, now) => bar.width > 14 && Math.abs(bar.right - now.left) < 6)(...[".mark.running", ".future"].map((s) => document.querySelector(s).getBoundingClientRect()))`)

	// A period that begins after the turn did still has it.
	if marks := get[api.Timeline](s, "/v1/timeline?agents=demo&"+period(time.Now(), time.Now().Add(time.Hour))).Lanes[0].Marks; len(marks) != 1 || marks[0].Kind != "running" {
		t.Errorf("the marks are %+v", marks)
	}
}

func TestADaemonThatHangsOrDiesIsToldOfAndCostsNoDraft(t *testing.T) {
	t.Parallel()
	s := startSite(t, "agents: [{id: demo, MODEL}]")
	s.Run("send", "demo", "Think, and take your time.")
	b := s.open()
	b.shortcut("n")
	b.press("First.")
	b.fill("[name=when]", "0 3 29 2 *")
	s.Signal(syscall.SIGSTOP)
	b.fill("[name=name]", "first"+kb.Enter)
	b.sees("#form .trouble", "The daemon does not answer.")
	b.seesNo("#link", "Live")
	b.press(kb.Escape)
	b.click("#new", "")
	b.fill("[name=body]", "Second.")
	b.announces("Added demo/first.", func() { s.Signal(syscall.SIGCONT) })
	b.until(`%s && document.forms.form.body.value === "Second."`, find("#form", ""))
	b.seesNo("#form .trouble", "")

	b.press(kb.Escape)
	b.click(".mark.running", "")
	b.sees("#drawer-head", "Running")
	s.Kill()
	b.sees("#drawer .trouble", "cannot be reached")
	b.sees("#drawer", "Was running", "Had run for", "Looking into it.")
}
