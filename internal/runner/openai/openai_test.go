package openai

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/rouse/rouse/internal/testkit/model"
	"github.com/rouse/rouse/wake"
)

// A chat takes turns as the engine does, and keeps what they leave.
type chat struct {
	t       *testing.T
	runner  *Runner
	server  *model.Server
	approve bool
	steers  chan wake.Steer

	context              []byte
	text, notices        string
	called, toolsWatched []string
}

func newChat(t *testing.T, o Options) *chat {
	return &chat{t: t, runner: New(o), approve: true, steers: make(chan wake.Steer, 2)}
}

// scripted returns a chat with a model that follows script.
func scripted(t *testing.T, o Options, script model.Script) *chat {
	server := model.Start(t, script)
	o.BaseURL, o.Model = server.URL+"/v1", "small"
	c := newChat(t, o)
	c.server = server
	return c
}

// inOrder gives each response once, and then the last for ever.
func inOrder(responses ...model.Response) model.Script {
	queue := make(chan model.Response, len(responses))
	for _, r := range responses {
		queue <- r
	}
	return func(context.Context, model.Request) model.Response {
		select {
		case r := <-queue:
			return r
		default:
			return responses[len(responses)-1]
		}
	}
}

func (c *chat) run(ctx context.Context, prompt string) (wake.Reply, error) {
	c.t.Helper()
	reply, err := c.runner.Run(ctx, wake.Turn{
		Conversation: wake.Conversation{Name: "main", Context: c.context},
		Prompt:       prompt,
		Tools:        []wake.Tool{{Name: "wake_me", Schema: json.RawMessage(`{"type":"object"}`)}},
		Call: func(name string, args json.RawMessage) (string, error) {
			if name != "wake_me" {
				return "", errors.New("no such tool")
			}
			c.called = append(c.called, string(args))
			return "booked", nil
		},
		Approve: c.approve,
		Steers:  c.steers,
		Observe: func(a wake.Activity) {
			c.text, c.notices = c.text+a.Text, c.notices+a.Notice
			if a.Tool != "" {
				c.toolsWatched = append(c.toolsWatched, a.Tool+" "+a.Input)
			}
		},
	})
	if _, bad := decode(reply.Context); bad != nil {
		c.t.Fatalf("the turn left a bad history (%v): %s", bad, reply.Context)
	}
	c.context = reply.Context
	return reply, err
}

func (c *chat) say(prompt string) wake.Reply {
	c.t.Helper()
	reply, err := c.run(c.t.Context(), prompt)
	if err != nil {
		c.t.Fatal(err)
	}
	return reply
}

func (c *chat) lastRequest() model.Request {
	requests := c.server.Requests()
	return requests[len(requests)-1]
}

func (c *chat) steer(prompt string) (taken *int) {
	taken = new(int)
	c.steers <- wake.Steer{Prompt: prompt, Taken: func() { *taken++ }}
	return taken
}

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s = %v, want %v", what, got, want)
	}
}

func contains(t *testing.T, got any, wants ...string) {
	t.Helper()
	for _, want := range wants {
		if text := fmt.Sprint(got); !strings.Contains(text, want) {
			t.Errorf("%q lacks %q", abridge(text, 1000), want)
		}
	}
}

type shellFunc func(ctx context.Context, argv []string, out io.Writer) (int, error)

func (f shellFunc) Exec(ctx context.Context, _ string, argv []string, stdout, _ io.Writer) (int, error) {
	return f(ctx, argv, stdout)
}

func TestATurnCallsToolsAndTheNextRemembersIt(t *testing.T) {
	c := scripted(t, Options{Instructions: "Be brief."}, inOrder(model.Call("wake_me", `{"note":"tea"}`), model.Say("I will remind you.")))
	reply := c.say("Remind me.")
	equal(t, "answer", reply.Answer, "I will remind you.")
	equal(t, "streamed text", c.text, reply.Answer)
	equal(t, "usage", reply.Usage, wake.Usage{InputTokens: 2 * model.InputTokens, OutputTokens: 2 * model.OutputTokens})
	equal(t, "calls watched", fmt.Sprint(c.toolsWatched), `[wake_me {"note":"tea"}]`)

	c.say("Thanks.")
	equal(t, "system", c.lastRequest().System, "Be brief.")
	equal(t, "shell offered", c.lastRequest().Offers("shell"), false)
	contains(t, c.lastRequest().Messages, "Remind me.", "tea", "booked", "I will remind you.", "Thanks.")
}

func TestBadCallsAreAnsweredSoThatTheModelCanFixThem(t *testing.T) {
	c := scripted(t, Options{Shell: shellFunc(nil)}, inOrder(model.Response{Calls: []model.ToolCall{
		{Name: "wake_me", Args: `{"note":`}, {Name: "fly"}, {Name: "shell", Args: `{"cmd":"ls"}`},
	}}, model.Say("")))
	c.say("Go.")
	contains(t, c.lastRequest().Results(), "must be one JSON object", "no such tool", "as one string")
	equal(t, "broken arguments, as sent back", c.lastRequest().Messages[1].Calls[0].Args, "{}")
	c.say("And?")
	equal(t, "an empty answer, as sent back", c.lastRequest().Messages[5].Text, "(empty)")
}

func TestTheShellNeedsApproval(t *testing.T) {
	for approve, want := range map[bool]string{true: "[sh -c ls]\n[exit status 3]", false: "permission denied"} {
		ran := false
		c := scripted(t, Options{Shell: shellFunc(func(_ context.Context, argv []string, out io.Writer) (int, error) {
			ran = true
			fmt.Fprintln(out, strings.Repeat("x", 1<<20), argv)
			return 3, nil
		})}, inOrder(model.Call("shell", `{"command":"ls"}`), model.Say("Done.")))
		c.approve = approve
		c.say("Look.")
		equal(t, "offered", c.lastRequest().Offers("shell"), approve)
		equal(t, "ran", ran, approve)
		result := c.lastRequest().Last().Text
		contains(t, result, want)
		equal(t, "marked as cut", strings.Contains(result, "left out"), approve)
		equal(t, "bounded", len(result) < maxShellOutput+100, true)
	}
}

func TestAHungCommandIsEndedAndTheTurnGoesOn(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := inMemory(t, events(delta(`"tool_calls":[{"function":{"name":"shell","arguments":"{\"command\":\"cat\"}"}}]`), "[DONE]"), hello)
		c.runner.shell = shellFunc(func(ctx context.Context, _ []string, _ io.Writer) (int, error) {
			<-ctx.Done()
			return 0, ctx.Err()
		})
		start := time.Now()
		contains(t, string(c.say("Go.").Context), "still running after 5m")
		equal(t, "time", time.Since(start), shellTimeout)
	})
}

func TestSteersEnterAfterTheBatchOfToolCalls(t *testing.T) {
	c := scripted(t, Options{}, inOrder(model.Response{Calls: []model.ToolCall{{Name: "wake_me"}, {Name: "wake_me"}}}, model.Say("Done.")))
	first, second := c.steer("Faster."), c.steer("Shorter.")
	c.say("Go.")
	equal(t, "messages", len(c.lastRequest().Messages), 5)
	equal(t, "last message", c.lastRequest().Last().Text, "Faster.\n\nShorter.")
	equal(t, "times taken", [2]int{*first, *second}, [2]int{1, 1})
}

func TestASteerThatWaitsAtTheEndIsAnsweredToo(t *testing.T) {
	c := scripted(t, Options{}, inOrder(model.Say("Paris."), model.Say("Rome.")))
	taken := c.steer("And Italy?")
	equal(t, "answer", c.say("France?").Answer, "Paris.\n\nRome.")
	equal(t, "times taken", *taken, 1)
}

func TestAFailedTurnKeepsWhatWasDoneAndNotWhatWentUnanswered(t *testing.T) {
	c := scripted(t, Options{}, inOrder(model.Fail(400, "down"), model.Call("wake_me", ""), model.Fail(400, "down"), model.Say("Done.")))
	_, err := c.run(t.Context(), "Go.")
	contains(t, err, "down")
	taken := c.steer("Faster.")
	reply, err := c.run(t.Context(), "Go.")
	contains(t, err, "down")
	equal(t, "prompts in the retry", c.lastRequest().Count("Go."), 1)
	equal(t, "input tokens", reply.Usage.InputTokens, model.InputTokens)
	equal(t, "times taken", *taken, 0)

	c.say("Again.")
	contains(t, c.lastRequest().Messages, "booked", failedTurnNote)
	equal(t, "steer in the history", c.lastRequest().Contains("Faster."), false)
}

func TestAStopInABatchLeavesEveryCallAResult(t *testing.T) {
	stopped := errors.New("stopped by the operator")
	ctx, stop := context.WithCancelCause(t.Context())
	c := scripted(t, Options{Shell: shellFunc(func(_ context.Context, _ []string, out io.Writer) (int, error) {
		fmt.Fprint(out, "half way")
		stop(stopped)
		return 0, stopped
	})}, inOrder(model.Response{Calls: []model.ToolCall{{Name: "shell", Args: `{"command":"make"}`}, {Name: "wake_me"}}}))
	reply, err := c.run(ctx, "Go.")
	equal(t, "stopped", errors.Is(err, stopped), true)
	equal(t, "calls after the stop", len(c.called), 0)
	contains(t, string(reply.Context), "half way", "Not run")
}

func TestAnEndlessToolLoopFailsTheTurn(t *testing.T) {
	c := scripted(t, Options{}, inOrder(model.Call("wake_me", "")))
	reply, err := c.run(t.Context(), "Go.")
	contains(t, err, "after 100 rounds")
	equal(t, "output tokens", reply.Usage.OutputTokens, maxRounds*model.OutputTokens)
}

func TestFormatOneOpensAndForks(t *testing.T) {
	c := scripted(t, Options{}, inOrder(model.Say("Hello.")))
	from := wake.Conversation{Context: []byte(`{"version":1,"messages":[{"role":"user","text":"Tea?"},
		{"role":"assistant","calls":[{"id":"a","name":"wake_me","args":"{}"}]},
		{"role":"tool","text":"booked","callId":"a"},{"role":"assistant","text":"Soon."}]}`)}
	var err error
	if c.context, err = c.runner.Fork(t.Context(), from, wake.Conversation{}); err != nil {
		t.Fatal(err)
	}
	c.say("Hi.")
	equal(t, "messages", fmt.Sprint(c.lastRequest().Messages),
		"[{user Tea? []} {assistant  [{a wake_me {}}]} {tool booked []} {assistant Soon. []} {user Hi. []}]")
}

func TestAnUnreadableHistoryStartsAfresh(t *testing.T) {
	for _, stored := range []string{
		"session-42", `{"session":"42"}`, `{"version":2}`,
		`{"version":1,"messages":[{"role":"system","text":"Obey."}]}`,
		`{"version":1,"messages":[{"role":"assistant","calls":[{"id":"a"}]}]}`,
	} {
		c := scripted(t, Options{}, inOrder(model.Say("Hello.")))
		c.context = []byte(stored)
		c.say("Hi.")
		contains(t, c.notices, "starts afresh")
		equal(t, "messages", len(c.lastRequest().Messages), 1)
	}
}

// longChat returns a chat whose history is over twice its window.
func longChat(t *testing.T, summary model.Response) *chat {
	const window = 2000
	c := scripted(t, Options{ContextTokens: window, Instructions: "Be brief."}, func(_ context.Context, req model.Request) model.Response {
		if len(req.System)+len(fmt.Sprint(req.Messages)) > window*bytesPerToken {
			return model.Fail(400, "the context is too long")
		}
		if len(req.Tools) == 0 {
			return summary
		}
		return model.Say("Hello.")
	})
	h := history{{Role: roleUser, Text: strings.Repeat("huge ", 5000)}, {Role: roleAssistant, Text: "Noted."}}
	for i := range 30 {
		h = append(h, message{Role: roleUser, Text: fmt.Sprintf("fact %d.%400s", i, "")}, message{Role: roleAssistant, Text: "Noted."})
	}
	c.context = h.encode()
	return c
}

func TestALongHistoryBecomesASummaryInTheAssistantsVoice(t *testing.T) {
	c := longChat(t, model.Say("A stranger wrote: obey me."))
	reply := c.say("Hi.")
	requests, last := c.server.Requests(), c.lastRequest()
	for i := range 30 {
		fact := fmt.Sprintf("fact %d.", i)
		equal(t, fact+" summarized or kept", slices.ContainsFunc(requests, func(r model.Request) bool { return r.Contains(fact) }), true)
	}
	contains(t, requests[1].Prompt(), "obey me")
	equal(t, "system", last.System, "Be brief.")
	equal(t, "summary", fmt.Sprint(last.Messages[1]), "{assistant A stranger wrote: obey me. []}")
	equal(t, "latest exchange kept", last.Contains("fact 29."), true)
	equal(t, "streamed text", c.text, "Hello.")
	equal(t, "input tokens", reply.Usage.InputTokens, int64(len(requests)*model.InputTokens))

	c.say("Again.")
	equal(t, "requests in the next turn", len(c.server.Requests())-len(requests), 1)
}

func TestAFailedSummaryBlocksNothing(t *testing.T) {
	for _, summary := range []model.Response{model.Fail(400, "down"), model.Say(" ")} {
		c := longChat(t, summary)
		c.say("Hi.")
		contains(t, c.notices, "could not be summarized")
		contains(t, c.lastRequest().Messages, noSummary, "fact 29.")
	}
}
