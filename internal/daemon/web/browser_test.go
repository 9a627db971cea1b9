package web_test

import (
	"context"
	"fmt"
	"math"
	"os"
	"os/exec"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/rouse/rouse/internal/testkit/need"
	"github.com/rouse/rouse/internal/testkit/rig"
)

// chromiumProgram prefers the build that has no windows, which takes far less CPU.
func chromiumProgram() string {
	if path, err := exec.LookPath("chromium-headless-shell"); err == nil {
		return path
	}
	return "chromium"
}

// chromium starts the one process that all tests share.
var chromium = sync.OnceValues(func() (context.Context, error) {
	home, err := os.MkdirTemp("", "chromium")
	if err != nil {
		return nil, err
	}
	// chromedp turns Chromium's sandbox off only for root, for whom it does not start.
	options := append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(chromiumProgram()), chromedp.StartTimeout(rig.Patience), chromedp.DisableGPU,
		chromedp.NoInheritEnv, chromedp.Env("HOME="+home, "PATH=/usr/bin:/bin"),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"))
	allocator, stop := chromedp.NewExecAllocator(context.Background(), options...)
	ctx, _ := chromedp.NewContext(allocator)
	stopChromium = func() {
		_ = chromedp.Cancel(ctx) // lets it close its profile before that is removed
		stop()
		_ = os.RemoveAll(home)
	}
	_, err = chromedp.Run(ctx, chromedp.Steps())
	return ctx, err
})

var stopChromium = func() {}

// A browser is a tab that shares no storage with another test's. An exception or a breach of the page's policy fails its test.
type browser struct {
	t   testing.TB
	ctx context.Context

	declines  atomic.Bool // the page's questions are answered with no
	questions chan string // what they were
	aimed     [2]float64  // where the mouse last clicked
}

func newBrowser(t testing.TB) *browser {
	t.Helper()
	need.Program(t, chromiumProgram())
	shared, err := chromium()
	check(t, err)
	ctx, closeTab := chromedp.NewContext(shared, chromedp.WithNewBrowserContext())
	console, dialogs := chromedp.Console(ctx), chromedp.Events(ctx, page.JavascriptDialogOpening)

	b := &browser{t: t, ctx: ctx, questions: make(chan string, 100)}
	var listeners sync.WaitGroup
	listeners.Go(func() {
		for m, err := range console {
			if err == nil && (m.IsException() || m.Type == chromedp.ConsoleError && m.Source != "network") {
				t.Errorf("the browser's console, at %s:%d: %s", m.URL, m.Line+1, m)
			}
		}
	})
	listeners.Go(func() {
		for asked, err := range dialogs {
			if err != nil {
				return
			}
			accept := !b.declines.Load()
			b.questions <- asked.Message
			_, _ = chromedp.Call(ctx, page.HandleJavaScriptDialog, page.HandleJavaScriptDialogParams{Accept: accept}) // a failure shows in what follows
		}
	})
	t.Cleanup(func() {
		closeTab()
		listeners.Wait()
	})
	b.do(chromedp.EmulateViewport(1280, 900))
	return b
}

// open signs a new browser in to a site, by the address that `rouse open` gives.
func (s *site) open() *browser {
	s.t.Helper()
	b := newBrowser(s.t)
	b.do(chromedp.Navigate(s.Run("open", "--print")))
	b.sees("#link", "Live")
	b.sees(".head", "")
	return b
}

func run[T any](b *browser, what string, action chromedp.Action[T]) T {
	b.t.Helper()
	ctx, cancel := context.WithTimeout(b.ctx, rig.Patience)
	defer cancel()
	result, err := chromedp.Run(ctx, action)
	if err != nil {
		b.fail(what, err)
	}
	return result
}

func (b *browser) fail(what string, err error) {
	b.t.Helper()
	ctx, cancel := context.WithTimeout(b.ctx, 10*time.Second)
	defer cancel()
	text, _ := chromedp.Run(ctx, chromedp.Evaluate[string]("document.body.innerText"))
	b.t.Fatalf("%s: %v\nThe page says:\n%s", what, err, text)
}

func (b *browser) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	run(b, "driving the browser", chromedp.Steps(steps...))
}

func eval[T any](b *browser, expression string) T {
	b.t.Helper()
	return run(b, expression, chromedp.Evaluate[T](expression))
}

// until waits for an expression to be true, also while the page is loaded afresh.
func (b *browser) until(format string, args ...any) {
	b.t.Helper()
	expression := fmt.Sprintf(format, args...)
	wait := chromedp.Evaluate[bool](
		`new Promise((resolve) => { (function poll() { (`+expression+`) ? resolve(true) : setTimeout(poll, 20) })() })`, chromedp.EvalAwaitPromise)
	ctx, cancel := context.WithTimeout(b.ctx, rig.Patience)
	defer cancel()
	for range 3 { // a load ends the wait with an error
		if _, err := chromedp.Run(ctx, wait); err == nil {
			return
		} else if ctx.Err() != nil {
			b.fail("waiting for "+expression, err)
		}
	}
	run(b, "waiting for "+expression, wait)
}

// find is an expression for the first visible element that matches a selector and holds a text.
func find(selector, text string) string {
	return fmt.Sprintf(`[...document.querySelectorAll(%q)].find((e) => e.checkVisibility({visibilityProperty: true}) && e.textContent.includes(%q))`, selector, text)
}

// sees waits for each text to show in an element that matches a selector.
func (b *browser) sees(selector string, texts ...string) {
	b.t.Helper()
	for _, text := range texts {
		b.until("%s", find(selector, text))
	}
}

func (b *browser) seesNo(selector, text string) {
	b.t.Helper()
	b.until("!%s", find(selector, text))
}

// announces waits for act to show a text in the toast, which goes away by itself. The page notes it, since the test may look too late.
func (b *browser) announces(text string, act func()) {
	b.t.Helper()
	eval[bool](b, `(new MutationObserver(() => { window.glimpsed ||= !!`+find("#toast", text)+` })
		.observe(document.body, {subtree: true, childList: true, characterData: true}), window.glimpsed = false)`)
	act()
	b.until("window.glimpsed")
}

// aim scrolls to an element and returns its centre. Unless the next click is on that element, the page does not get it.
const aim = `((find) => {
	window.hit = false;
	window.removeEventListener("click", window.guard, true);
	window.guard = (event) => {
		window.clickedAt = performance.now();
		window.hit = find()?.contains(event.target) === true;
		if (!window.hit) { event.preventDefault(); event.stopPropagation() }
	};
	window.addEventListener("click", window.guard, {capture: true, once: true});
	find()?.scrollIntoView({block: "nearest"});
	const r = find()?.getBoundingClientRect() ?? new DOMRect();
	return [r.x + r.width / 2, r.y + r.height / 2];
})`

// click clicks with the mouse, so it misses what is covered or out of reach. The page
// is live, so an element may move between the aim and the click; it then aims again.
func (b *browser) click(selector, text string) {
	b.t.Helper()
	for range 20 {
		at := b.aimAt(selector, text)
		b.do(chromedp.MouseClickXY(at[0], at[1]))
		if eval[bool](b, `window.hit !== false`) { // a page that the click has loaded afresh has none
			return
		}
	}
	b.t.Fatalf("the mouse cannot reach %s %q", selector, text)
}

// aimAt returns the centre of an element, once a click there would not count as the second half of a double click.
func (b *browser) aimAt(selector, text string) [2]float64 {
	b.t.Helper()
	b.until("%s && document.getAnimations().length === 0", find(selector, text))
	at := eval[[2]float64](b, aim+"(() => "+find(selector, text)+")")
	if math.Hypot(at[0]-b.aimed[0], at[1]-b.aimed[1]) < 20 {
		b.until("!(performance.now() - window.clickedAt < 600)")
	}
	b.aimed = at
	return at
}

// mouse presses or releases the left button, for the nth time in a row.
func (b *browser) mouse(what input.DispatchMouseEventType, at [2]float64, nth int64) {
	b.t.Helper()
	_, err := chromedp.Call(b.ctx, input.DispatchMouseEvent, input.DispatchMouseEventParams{Type: what, X: at[0], Y: at[1], Button: "left", ClickCount: nth})
	check(b.t, err)
}

// visit goes to one of the page's own addresses.
func (b *browser) visit(hash string) {
	b.t.Helper()
	eval[string](b, fmt.Sprintf("location.hash = %q", hash))
}

func (b *browser) press(keys ...string) {
	b.t.Helper()
	b.do(chromedp.KeyEvent(strings.Join(keys, "")))
}

// shortcut presses a key as a keyboard does. chromedp would send its character even if the page has taken the key.
func (b *browser) shortcut(key string) {
	b.t.Helper()
	_, err := chromedp.Call(b.ctx, input.DispatchKeyEvent, input.DispatchKeyEventParams{Type: "keyDown", Key: key, Text: key})
	check(b.t, err)
}

// fill replaces what a field holds, as pasting does, and then presses the Enter or Backspace that text ends in.
func (b *browser) fill(selector, text string) {
	b.t.Helper()
	b.click(selector, "")
	eval[bool](b, `(document.activeElement.select(), true)`)
	pasted := strings.TrimRight(text, kb.Enter+kb.Backspace)
	if pasted != "" {
		_, err := chromedp.Call(b.ctx, input.InsertText, input.InsertTextParams{Text: pasted})
		check(b.t, err)
	}
	b.press(text[len(pasted):])
}

func (b *browser) prefer(scheme string) {
	b.t.Helper()
	_, err := chromedp.Call(b.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{
		Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}},
	})
	check(b.t, err)
}

func (b *browser) becomePhone() {
	b.t.Helper()
	b.do(chromedp.EmulateViewport(390, 800, chromedp.EmulateMobile, chromedp.EmulateTouch, chromedp.EmulateScale(2)), chromedp.Reload())
	b.sees("#link", "Live")
	b.sees("#screens", "")
}

// photograph saves a picture of the whole page, or of the window if a dialog is open.
func (b *browser) photograph(path string) {
	b.t.Helper()
	b.until("document.getAnimations().length === 0")
	shot := chromedp.FullScreenshot(100)
	if eval[bool](b, `!!document.querySelector("dialog[open]")`) {
		shot = chromedp.CaptureScreenshot()
	}
	check(b.t, os.WriteFile(path, run(b, "a screenshot", shot), 0o644))
}
