package console_test

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/rouse/rouse/internal/testkit/model"
	"github.com/rouse/rouse/internal/testkit/rig"
)

func TestAgentsStandAtTheSideWithStateAndCountdown(t *testing.T) {
	r := daemon(t, "agents: [{id: demo}, {id: mail}, {id: news}, {id: one-of-many-reviewers-7}]\n", says("Seen."))
	term := open(t, r)
	r.Run("schedule", "demo", "Look again", "--after", "3m29s")
	r.Run("pause", "mail")
	term.await("● demo 3m", "idle", "● mail", "paused", "● news", "● one-of-m…iewers-7")

	term.press(tab, "For later", enter)
	term.await("mail › main", "waiting", "For later", "/resume")
	term.press("/resume", enter)
	term.await("For later", "Seen.")
	term.press(shiftTab)
	term.await("demo › main", "next wakeup in", "Look again")
	term.press("/agent NEWS", enter)
	term.await("news › main")
}

func TestTheCountdownRunsByItself(t *testing.T) {
	r := daemon(t, oneAgent, says("Seen."))
	term := open(t, r)
	r.Run("schedule", "demo", "Look again", "--after", "59s")
	countdown, seen := regexp.MustCompile(`next wakeup in \d+s`), map[string]bool{}
	term.awaitFunc("three countdowns", func(screen string) bool {
		if shown := countdown.FindString(screen); shown != "" {
			seen[shown] = true
		}
		return len(seen) == 3
	})
}

func TestTheLayoutFollowsTheWindow(t *testing.T) {
	const answer = "This answer is long enough that it takes one line in a wide window, and more in others."
	term := open(t, daemon(t, "agents: [{id: demo}, {id: mail}]\n", says(answer)))
	term.press("Hello", enter)
	term.await("✓")

	term.resize(40, 20)
	term.await("● demo  ● mail", "This answer is long", "\n", "others.", "╰"+strings.Repeat("─", 36)+"╯")
	term.shoot("narrow")
	term.resize(22, 5)
	term.await("The window is too")
	term.resize(140, 30)
	term.await(answer, "╰"+strings.Repeat("─", 114)+"╯")
}

func TestHelpListsKeysAndCommands(t *testing.T) {
	term := open(t, daemon(t, oneAgent, says("Seen.")))
	term.press("?")
	term.await("Keys", "/fork NAME", "shift+tab", "pause or resume")
	term.shoot("help")
	term.press(escape)
	term.await("Message demo")
	term.press("/")
	term.await("/clear", "/quit")
	term.shoot("commands")
	term.press("quit", enter)
	if status := term.status(); status != 0 || term.screen.IsAltScreen() {
		t.Errorf("it ended with %d, and left:\n%s", status, term.text())
	}
}

func TestNoColorLeavesOutEveryColour(t *testing.T) {
	r := daemon(t, oneAgent, says("Seen."))
	r.Run("send", "demo", "Hello", "--wait")
	colour := regexp.MustCompile(`\x1b\[(\d*;)*([349][0-8]|10[0-7])([;:]\d*)*m`)
	env := r.Env
	for value, want := range map[string]bool{"": true, "1": false, "yes please": false} {
		r.Env = append(slices.Clone(env), "NO_COLOR="+value)
		term := open(t, r)
		term.await("❯ you", "Hello", "● demo", "Seen.")
		if got := colour.MatchString(term.raw()); got != want {
			t.Errorf("with NO_COLOR=%q, colour is %v", value, got)
		}
	}
}

func TestItReconnectsAfterARestart(t *testing.T) {
	r := daemon(t, oneAgent, remembers)
	term := open(t, r)
	term.press("The word is heron", enter)
	term.await("remembered: true", "✓")

	r.Kill()
	term.await("The word is heron", "reconnecting")
	term.shoot("lost")
	term.press("Are you back?", enter)
	term.await("❯ Are you back?", "the daemon is not running")

	r.Start()
	term.await("The daemon is back.")
	term.press(enter)
	term.await("The word is heron", "Are you back?", "remembered: true", "✓")
}

func TestWhatOthersWroteStaysText(t *testing.T) {
	const hostile = "\x1b]0;title\x07\x1b]52;c;eA==\x07\x1b[41m\u009b2J\u202e\b\r"
	r := daemon(t, "agents: [{id: demo, limits: {attempts: 1}}]\n", func(_ context.Context, req model.Request) model.Response {
		args, _ := json.Marshal(map[string]any{"afterSeconds": 600, "note": "note" + hostile})
		switch {
		case strings.Contains(req.Prompt(), "break"):
			return model.Fail(400, "error"+hostile)
		case len(req.Results()) == 0:
			return model.Response{Text: "said" + hostile, Calls: []model.ToolCall{{Name: "wake_me", Args: string(args)}, {Name: "tool" + hostile}}}
		}
		return model.Say("answer" + hostile + "\n❯ you 09:00")
	})
	term := start(t, r, 140, 60)
	term.await("› main")
	r.Run("send", "demo", "message"+hostile, "--trust", "participant", "--channel", "chat:x")
	term.await("chat:x")
	term.press(ctrlO)
	term.await("message␛]0;title␇", "said␛]0", "note␛]0", "tool␛]0", "answer␛]0", "│   ❯ you 09:00", "next wakeup", "note␛]0")
	term.paste("break" + hostile)
	term.await("❯ break")
	term.press(enter)
	term.await("✗ failed", "error")
	term.press(ctrlS)
	term.await("Prompt", "note␛]0")

	for _, sequence := range []string{"\x1b]0;title", "\x1b]52", "\x1b[41m", "\u009b", "\u202e"} {
		if strings.Contains(term.raw(), sequence) {
			t.Errorf("%q reached the terminal", sequence)
		}
	}
}

func TestWithoutATerminalItPrintsHelp(t *testing.T) {
	r := daemon(t, oneAgent, says("Seen."))
	if got, want := r.Run(), r.Run("--help"); got != want {
		t.Errorf("it printed:\n%s", got)
	}
	r.Env = append(r.Env, "TERM=dumb")
	start(t, r, 120, 80).await("Usage:")
}

func TestInATerminalItSaysWhatIsMissing(t *testing.T) {
	t.Parallel()
	r := rig.New(t, oneAgent)
	for want, args := range map[string][]string{"start it with `rouse run`": nil, "Did you mean this?": {"shedules"}} {
		term := start(t, r, 400, 24, args...)
		if status := term.status(); status != 1 || !strings.Contains(term.text(), want) {
			t.Errorf("rouse %q ended with %d:\n%s", args, status, term.text())
		}
	}
}

func TestOtherCommandsAskNothingOfTheTerminal(t *testing.T) {
	t.Parallel()
	r := rig.New(t, oneAgent)
	asked := filepath.Join(r.Dir, "asked")
	tmux := r.Write("bin/tmux", fmt.Sprintf("#!/bin/sh\n: >'%s'\n", asked))
	r.Env = append(r.Env, "TERM=tmux-256color", "TMUX=yes", "PATH="+filepath.Dir(tmux))
	term := start(t, r, 80, 24, "version")
	if status := term.status(); status != 0 || strings.Contains(term.raw(), "\x1b") {
		t.Errorf("it ended with %d, and wrote %q", status, term.raw())
	}
	if _, err := os.Stat(asked); err == nil {
		t.Error("it ran tmux")
	}
}
