package web_test

import (
	"bytes"
	"context"
	"fmt"
	"image"
	"image/png"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/rouse/rouse/internal/api"
	"github.com/rouse/rouse/internal/testkit/agents"
	"github.com/rouse/rouse/internal/testkit/model"
)

func TestAnswersAreRenderedAndSearchedOnBothDatabases(t *testing.T) {
	t.Parallel()
	for name, prepare := range map[string]func(*site){"SQLite": func(*site) {}, "PostgreSQL": (*site).usePostgres} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t, "agents: [{id: demo, MODEL}]")
			prepare(s)
			s.start()
			s.Run("send", "demo", "Write the report.", "--wait")
			s.Run("send", "demo", "hi", "--wait")
			s.Run("schedule", "demo", "Write the report.", "--name", "builds", "--title", "Broken builds", "--cron", "0 3 29 2 *")
			b := s.open()
			b.click("#screens a", "Answers")
			b.sees(".answer", "All is well.")
			s.Run("fire", "demo/builds")
			b.sees(".answer h2", "Broken builds")
			for selector, text := range map[string]string{
				"h3": "Nightly builds", "strong": "Two", "p": "6*7*8", "td[data-align=right]": "3", "td code": "TestLogin", "ol ul li": "in the image",
				"pre": "apt-get", `a[href="https://example.com/log"][rel~=noreferrer]`: "the log",
			} {
				b.sees(".formatted "+selector, text)
			}
			const turns = `[...document.querySelectorAll(".answer")].map((card) => card.dataset.key).join() === %q`
			b.until(turns, "3,2")

			b.shortcut("/")
			b.press(" ZÜRICH font")
			b.until(turns, "3,1")
			b.sees(".answer mark", "Zürich")
			b.click(".answer a", "Turn 3")
			b.sees("#drawer table", "A missing font")
			b.click("#drawer a", "demo/builds")
			b.sees("#drawer .past", "Answered", "Nightly builds")
			b.until(`location.hash === "#/schedules/demo/builds"`)
			b.do(chromedp.Reload())
			b.click("[aria-label=Back]", "")
			b.sees("#drawer", "demo · turn 3")
			b.press(kb.Escape)
			b.until(turns, "3,1")
			b.fill("#search", "100%")
			b.sees("#answers", "No answer has these words.")
			b.visit("#/turns/99")
			b.sees("#drawer", "no turn 99")
		})
	}
}

func TestASearchThatWasJustTypedDoesNotUndoTheNextMove(t *testing.T) {
	t.Parallel()
	s := startSite(t, "agents: [{id: demo, MODEL}]")
	s.Run("send", "demo", "hi", "--wait")
	b := s.open()
	b.click("#screens a", "Answers")
	b.sees(".answer", "All is well.")
	// The move comes before the page's pause after typing is over. Timers run in order, so a longer one tells when it is over.
	typeAndMove := func(text, move string) {
		eval[bool](b, fmt.Sprintf(`(document.querySelector("#search").value = %q, document.querySelector("#search").dispatchEvent(new Event("input")),
			%s, window.over = false, setTimeout(() => (window.over = true), 1000), true)`, text, move))
		b.until("window.over")
	}
	where := func() []string {
		return eval[[]string](b, `[location.hash, document.querySelector("#search").value]`)
	}

	typeAndMove("well", find(".answer a", "Turn 1")+".click()")
	equal(t, "the address and the search after a click", where(), "#/turns/1", "well")
	b.sees("#drawer", "demo · turn 1")
	b.press(kb.Escape)
	b.sees(".answer mark", "well")

	typeAndMove("other", `location.hash = "#/turns/1"`)
	equal(t, "the address and the search after a new address", where(), "#/turns/1", "well")
}

func TestASearchPagesAndShowsThePartThatItFound(t *testing.T) {
	t.Parallel()
	s := newSite(t, "agents: [{id: demo, MODEL}]")
	then, filler := time.Now().Add(-time.Hour), strings.Repeat("A line of no interest.\n", 400)
	records := []record{{"demo", "job", "ok", then, time.Second, 0, filler + "```\n" + filler + "the Needle\n```\n" + filler}}
	for range 1100 {
		records = append(records, record{"demo", "job", "ok", then, time.Second, 0, "Hay."})
	}
	s.inventPast(time.UTC, append(records, record{"demo", "other", "ok", then, time.Second, 0, "A needle."}, record{"demo", "other", "failed", then, time.Second, 0, "needle"}))
	s.start()

	first := get[api.Page[api.Answer]](s, "/v1/answers?search=NEEDLE&limit=1")
	second := get[api.Page[api.Answer]](s, "/v1/answers?search=NEEDLE&cursor="+first.Next)
	if len(first.Items) != 1 || first.Items[0].Turn != 1102 || first.Items[0].Partial || len(second.Items) != 1 || second.Next != "" {
		t.Fatalf("the pages are %+v and %+v", first, second)
	}
	if old := second.Items[0]; !old.Partial || old.Blocks[0].Kind != "code" || !strings.HasSuffix(old.Blocks[0].Text, "the Needle") || len(old.Blocks[0].Text) > 500 {
		t.Errorf("the part is %+v", old)
	}
}

// photo returns a PNG that is 30 pixels wide.
func photo(t *testing.T) string {
	var data bytes.Buffer
	check(t, png.Encode(&data, image.NewGray(image.Rect(0, 0, 30, 20))))
	return data.String()
}

func TestMarkdownAndFilesLoadAndRunNothing(t *testing.T) {
	t.Parallel()
	const answer = "![pixel](http://127.0.0.1:9/p.png) [run](javascript:document.title=1) " + hostile
	s := startSite(t, "agents: [{id: demo, runner: command, command: [cat]}]")
	s.Run("send", "demo", answer, "--wait", "--file", s.Write("page.html", hostile), "--file", s.Write("photo.png", photo(t)))
	b := s.open()
	b.visit("#/turns/1")
	b.sees(".formatted", hostile, "javascript:document.title=1")
	links := eval[[]string](b, `[...document.querySelectorAll(".formatted :is(a, img, script)")].map((e) => e.tagName + " " + e.href)`)
	equal(t, "the elements", links, "A http://127.0.0.1:9/p.png")

	b.click("#drawer a", "photo.png")
	b.sees(`#drawer canvas[width="30"]`, "")
	b.click("[aria-label=Back]", "")
	b.click("#drawer a", "page.html")
	b.sees("#drawer .mono", hostile)
	eval[bool](b, `(HTMLAnchorElement.prototype.click = function () { window.saved += " " + this.download }, URL.createObjectURL = (blob) => (window.saved = blob.type), true)`)
	b.click("#drawer button", "Download")
	b.until(`window.saved === "application/octet-stream page.html" && document.title === "rouse"`)
	b.until(`performance.getEntriesByType("resource").every((r) => r.name.startsWith(location.origin + "/"))`)
}

func TestARealAgentsTurnIsWholeAfterTheTabWasHiddenAndItsCostHoldsTheNext(t *testing.T) {
	t.Parallel()
	hidden, third, seen := make(chan struct{}), make(chan struct{}), make(chan struct{})
	pi := agents.Pi(t, model.Start(t, func(ctx context.Context, req model.Request) model.Response {
		await := func(gate chan struct{}) {
			select {
			case <-gate:
			case <-ctx.Done():
			}
		}
		n := len(req.Results())
		step := agents.Tools("pi").Run(fmt.Sprintf("echo $((%d*7))", n+6))
		step.Text = fmt.Sprintf("Step %d.", n+1)
		switch n {
		case 1:
			await(hidden)
		case 2:
			close(third)
			await(seen)
			return model.Say("## Done")
		}
		return step
	}))
	s := newSite(t, atNoon+"agents:\n  - id: demo\n    runner: pi\n    limits: {usdPerDay: 0.005}\n")
	s.Configure(s.config + pi.Config())
	pi.WriteHome(t, filepath.Join(s.StateDir, "agents", "demo", "home"))
	s.start()
	s.Run("schedule", "demo", "Work.", "--name", "job", "--cron", "0 3 29 2 *")
	b := s.open()
	s.Run("fire", "demo/job")
	b.click(".mark.running", "")
	b.sees(".call .result", "42")

	const hide = `(Object.defineProperty(document, "hidden", {value: %t, configurable: true}), document.dispatchEvent(new Event("visibilitychange")))`
	b.until(hide, true)
	close(hidden)
	select {
	case <-third:
	case <-b.ctx.Done():
	}
	b.until(hide, false)
	b.sees(".call .result", "49")
	steps := eval[[]string](b, `[...document.querySelectorAll(".calls > li")].map((step) => step.innerText.replace(/\s+/g, " ").trim())`)
	equal(t, "the steps", steps, "Step 1.", "bash command: echo $((6*7)) 42", "Step 2.", "bash command: echo $((7*7)) 49")
	close(seen)
	b.sees(".formatted h4", "Done")
	b.sees("#drawer .facts", "$0.006")

	b.press(kb.Escape)
	s.Run("fire", "demo/job")
	b.sees("#attention", "held at a limit", "usdPerDay")
	b.sees("#spend", "$0.006 of $0.005 today", "Daily limit $0.005")
}

func TestTheDrawerKeepsItsPlaceItsSelectionAndItsNumber(t *testing.T) {
	t.Parallel()
	name := "an-agent-with-a-name-that-is-far-too-long-for-a-phone"
	s := newSite(t, "agents: [{id: "+name+", MODEL}]")
	s.inventPast(time.UTC, slices.Repeat([]record{{name, "job", "ok", time.Now().Add(-5 * time.Hour), time.Second, 0, "Fine."}}, 70))
	s.start()
	b := s.open()
	b.click(".mark.ok", "")
	const row = `a[href="#/turns/60"]`
	b.aimAt(row, "")
	place := eval[float64](b, `document.querySelector("#drawer-body").scrollTop`)
	b.click(row, "")
	b.sees("#drawer", "turn 60")

	inside, outside := b.aimAt("#drawer .formatted", ""), [2]float64{100, 400}
	b.mouse("mousePressed", inside, 1)
	b.mouse("mouseMoved", outside, 0)
	b.mouse("mouseReleased", outside, 1)
	b.click("[aria-label=Back]", "")
	b.until(`document.activeElement.matches('%s') && %f > 1000 && document.querySelector("#drawer-body").scrollTop === %[2]f`, row, place)
	b.do(chromedp.MouseClickXY(outside[0], outside[1]))
	b.seesNo("#drawer", "")

	b.visit("#/turns/60")
	b.becomePhone()
	b.sees("#drawer-title", "turn 60")
	b.until(`document.querySelector("#drawer-title > :last-child").getBoundingClientRect().right <= document.querySelector("#drawer-head .badge").getBoundingClientRect().left`)
}
