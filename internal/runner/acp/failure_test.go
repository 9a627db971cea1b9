package acp_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/rouse/rouse/internal/runner/acp"
	"github.com/rouse/rouse/internal/testkit/expect"
	"github.com/rouse/rouse/internal/testkit/must"
	"github.com/rouse/rouse/wake"
)

func TestAFailedTurnSaysWhy(t *testing.T) {
	for name, c := range map[string]struct {
		quirk, prompt string
		want          []string
	}{
		"exit at the start":            {"first:log Unknown option; exit 2", "", []string{"did not start", "exit status 2", "Unknown option"}},
		"junk at the start":            {"first:print Welcome to my shell", "", []string{"Welcome to my shell", "not ACP", "command"}},
		"another version":              {"future", "", []string{"version 99"}},
		"no key":                       {"keyless", "", []string{"Authentication required", "envFrom", "ANTHROPIC_API_KEY", "rouse login"}},
		"a refused key":                {"", "log retrying; fail API Error: 401 invalid x-api-key", []string{"x-api-key; give the agent", "lines:\nretrying"}},
		"a model's error":              {"", "fail the moon is full", []string{"waiting for its model", "the moon is full"}},
		"a quiet exit":                 {"", "say So far; exit 0", []string{"waiting for its model", "it exited"}},
		"a crash in mid-line":          {"", "tool make; log out of memory; crash", []string{`running the tool "make"`, "signal 9", "out of memory"}},
		"junk in mid-turn":             {"", "say So far; print Update available!", []string{"Update available!", "not ACP"}},
		"JSON junk":                    {"", `print {"level": "info"}`, []string{"level", "not ACP"}},
		"an endless line":              {"", "babble", []string{"line of over 10 MiB"}},
		"an endless stream":            {"", "ramble message", []string{"over 16 MiB of text"}},
		"endless reasoning":            {"", "ramble thought", []string{"over 16 MiB of reasoning"}},
		"endless requests":             {"", "pester", []string{"without reading the answers"}},
		"endless begging":              {"", strings.Repeat("beg execute make; end cancelled; listen; ", 4), []string{"keeps asking", "approve grant"}},
		"a refusal":                    {"", "end refusal", []string{"gave up", "refusal"}},
		"a full context":               {"", "end max_tokens", []string{"token limit", "rouse clear"}},
		"no output at all":             {"", "idle end_turn", []string{"broke off or was empty"}},
		"a prompt that is not sent":    {"", "idle max_tokens", []string{wake.ErrTooLong.Error()}},
		"a stream that keeps breaking": {"", strings.Repeat("message Half; ", 30), []string{"keeps breaking off"}},
		"no stop reason":               {"", "end", []string{"gave up"}},
	} {
		t.Run(name, func(t *testing.T) {
			reply, err := newAgent(t, "claude", c.quirk).run(t.Context(), c.prompt)
			expect.Error(t, err, c.want...)
			if strings.HasPrefix(c.prompt, "say So far") && reply.Answer != "So far" {
				t.Errorf("beside its error, the turn answered %.80q", reply.Answer)
			}
		})
	}
}

func TestAMissingProgramIsNamedWithItsPackage(t *testing.T) {
	a := newAgent(t, "codex")
	missing := filepath.Join(t.TempDir(), "codex-acp")
	a.Runner = acp.New(a.ws, a.profile, acp.Options{Command: []string{missing}})
	_, err := a.run(t.Context(), "say Hello")
	expect.Error(t, err, "not found", missing, "npm install -g @agentclientprotocol/codex-acp")
}

func TestAHungTurnEndsWithItsContextAndLeavesNoProcess(t *testing.T) {
	a := newAgent(t, "")
	pid, _ := strconv.Atoi(a.ask("pid").Answer)
	ctx, cancel := context.WithCancelCause(t.Context())
	timeout := errors.New("the turn took too long")
	a.onTool = func() { cancel(timeout) }

	reply, err := a.run(ctx, "total 0.25; log lock is held; tool make; hang")

	expect.Error(t, err, `running the tool "make"`, "lock is held")
	if !errors.Is(err, timeout) || reply.Usage.USD != 0.25 || runs(pid) {
		t.Errorf("error %v, usage %+v, still running: %v", err, reply.Usage, runs(pid))
	}
}

func TestAHangAtTheStartEndsWithTheContext(t *testing.T) {
	pipe := filepath.Join(t.TempDir(), "pipe")
	must.Do(t, syscall.Mkfifo(pipe, 0o600))
	a := newAgent(t, "", "first:log Waiting for a browser; signal "+pipe+"; hang")
	ctx, cancel := context.WithCancelCause(t.Context())
	go func() {
		_, _ = os.ReadFile(pipe)
		cancel(errors.New("the turn took too long"))
	}()
	_, err := a.run(ctx, "say Hello")
	expect.Error(t, err, "did not start", "ACP greeting", "took too long", "Waiting for a browser")
}

func TestAStoppedAgentStillReportsItsTokens(t *testing.T) {
	a := newAgent(t, "")
	ctx, cancel := context.WithCancel(t.Context())
	a.onTool = cancel
	a.SetGrace(time.Minute) // however slow the machine
	reply, err := a.run(ctx, "tool make; read; end cancelled")
	if !errors.Is(err, context.Canceled) || reply.Usage != (wake.Usage{InputTokens: 7, OutputTokens: 2}) {
		t.Errorf("error %v, usage %+v", err, reply.Usage)
	}
}

func TestTheTurnAfterACrashGoesOnFromIt(t *testing.T) {
	a := newAgent(t, "")
	_, err := a.run(t.Context(), "say one; crash")
	expect.Error(t, err, "signal 9")
	expect.Text(t, a.ask("recall").Answer, "say one")
}

func TestAContextThatNoLongerLoadsStartsAfreshWithANotice(t *testing.T) {
	for quirk, why := range map[string]string{"plain": "no such session", "brittle": "exit status 1", "forgets": "only while it runs"} {
		t.Run(quirk, func(t *testing.T) {
			a := newAgent(t, "", quirk)
			a.conversation.Context = []byte(`{"session": "gone"}`)
			if got := a.ask("recall").Answer; got != "recall" {
				t.Errorf("the history is %q", got)
			}
			expect.Text(t, a.notices, "starts afresh", why)
		})
	}
}

func TestAContextOfAnotherRunnerStartsAfreshWithANotice(t *testing.T) {
	a := newAgent(t, "")
	a.conversation.Context = []byte("session.jsonl")
	a.ask("say Hello")
	expect.Text(t, a.notices, "starts afresh")
}

func TestAMissingKeyDoesNotCostTheContext(t *testing.T) {
	a := newAgent(t, "")
	a.ask("say one")
	a.restart("keyless")
	_, err := a.run(t.Context(), "say two")
	expect.Error(t, err, "envFrom")
	a.restart()
	expect.Text(t, a.ask("recall").Answer, "say one")
}

func runs(pid int) bool { return syscall.Kill(pid, 0) == nil }

func TestTextThatBrokeOffIsLeftOutWheneverOpencodeSaysSo(t *testing.T) {
	a := newAgent(t, "opencode")
	for _, script := range []string{
		"message Half; broken 4; more Whole.",
		"message Half; broken 4; message Whole.",
		"message Ha; broken 4; more lf; more Whole.",
		"message Half; broken 4; more Half; broken 8; more Whole.",
	} {
		expect.Equal(t, script, a.ask(script).Answer, "Whole.")
	}
}

func TestTextThatOpencodeSendsAfterItsPromptHasEndedIsInTheAnswer(t *testing.T) {
	a := newAgent(t, "opencode")
	a.SetGrace(time.Minute) // however slow the machine
	for _, script := range []string{
		"message Who; written 1 6; end end_turn; more le.",
		"written 2 6; end end_turn; message Who; more le.",
	} {
		expect.Equal(t, script, a.ask(script).Answer, "Whole.")
	}
}
