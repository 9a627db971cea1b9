package openai

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/rouse/rouse/internal/testkit/model"
	"github.com/rouse/rouse/wake"
)

// prose returns text of about that many tokens, as the stand-ins count them: one for four bytes.
func prose(tokens int) string { return strings.Repeat("words and so on ", tokens/4) }

// withWindow refuses a request that is over the window, in words that may not say how large that is.
func withWindow(tokens int, refusal string, script model.Script) model.Script {
	return func(ctx context.Context, req model.Request) model.Response {
		if len(req.Body)/4 > tokens {
			return model.Fail(400, refusal)
		}
		return script(ctx, req)
	}
}

// longWork runs commands with long outputs, and then reports.
func longWork(commands int, summary model.Response) model.Script {
	ran := make(chan struct{}, commands)
	return func(_ context.Context, req model.Request) model.Response {
		if len(req.Tools) == 0 {
			return summary
		}
		select {
		case ran <- struct{}{}:
			return model.Call("shell", `{"command":"cat log"}`)
		default:
			return model.Say("Report.")
		}
	}
}

var noisyShell = shellFunc(func(_ context.Context, _ []string, out io.Writer) (int, error) {
	_, err := io.WriteString(out, prose(2000))
	return 0, err
})

func TestALongTurnIsCompactedAndKeepsItsTask(t *testing.T) {
	const window = 6000
	for name, tc := range map[string]struct {
		configured int
		refusal    string
		summary    model.Response
	}{
		"a known window":       {window, "this must not happen", model.Say("I read logs.")},
		"a stated window":      {0, "This model's maximum context length is 6000 tokens.", model.Say("I read logs.")},
		"an unstated window":   {0, "Prompt is too long", model.Say("I read logs.")},
		"summaries that fail":  {window, "this must not happen", model.Fail(400, "no")},
		"both things go wrong": {0, "Prompt is too long", model.Say("")},
	} {
		t.Run(name, func(t *testing.T) {
			c := scripted(t, Options{ContextTokens: tc.configured, Shell: noisyShell}, withWindow(window, tc.refusal, longWork(20, tc.summary)))
			taken := c.steer("Mind the dates.")
			reply := c.say("Read the logs.")
			equal(t, "answer", reply.Answer, "Report.")
			equal(t, "times taken", *taken, 1)
			last := c.lastRequest()
			equal(t, "task", last.Messages[0].Text, "Read the logs.")
			equal(t, "steer", last.Count("Mind the dates."), 1+strings.Count(last.Messages[1].Text, "Mind the dates."))
			equal(t, "latest result shown", last.Last().Role, model.Tool)
			equal(t, "history bounded", len(reply.Context) < window*5, true)
			for i, m := range last.Messages[1:] {
				equal(t, "roles in a row", m.Role != last.Messages[i].Role, true)
			}
		})
	}
}

func TestALongConversationStaysBounded(t *testing.T) {
	const window = 4000
	for name, tc := range map[string]struct {
		configured int
		summary    model.Response
	}{
		"summaries that fail":      {window, model.Fail(400, "no")},
		"summaries that never end": {window, model.Say(strings.Repeat("long", 2*window))},
		"a smaller window":         {0, model.Say("We talked.")},
	} {
		t.Run(name, func(t *testing.T) {
			c := scripted(t, Options{ContextTokens: tc.configured}, withWindow(window, "Prompt is too long", longWork(0, tc.summary)))
			for i := range 60 {
				reply := c.say(fmt.Sprintf("fact %d. %s", i, prose(200)))
				if len(reply.Context) > window*5 {
					t.Fatalf("after %d turns, the history has %d bytes", i, len(reply.Context))
				}
			}
			contains(t, c.lastRequest().Messages, "fact 58.")
		})
	}
}

func TestAnOutageCostsTheConversationNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c, _ := at(t, Options{ContextTokens: 2000}, func(exchange) http.HandlerFunc { return refuses(503, "down") })
		before := history{{Role: roleUser, Text: prose(3000)}, {Role: roleAssistant, Text: "Noted."}}.encode()
		c.context = before
		reply, err := c.run(t.Context(), "Hi.")
		contains(t, err, "down")
		equal(t, "history", string(reply.Context), string(before))
	})
}

func TestASummaryThatFailsOnceCostsTheConversationNothing(t *testing.T) {
	brokenOff := events(delta(`"content":"We ta"`))
	for name, tc := range map[string]struct {
		past    int // tokens
		summary http.HandlerFunc
		fits    bool
	}{
		"an overload":                        {3500, refuses(503, "down"), true},
		"a broken stream":                    {3500, brokenOff, true},
		"a refusal while there is room":      {2200, refuses(400, "no"), true},
		"an overload when there is no room":  {5000, refuses(503, "down"), false},
		"a rate limit when there is no room": {5000, refuses(429, "slow down"), false},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				summary := tc.summary
				c, _ := at(t, Options{ContextTokens: 4000}, func(x exchange) http.HandlerFunc {
					switch {
					case strings.Contains(x.body, "Summary so far"):
						return summary
					case len(x.body)/4 > 4000:
						return refuses(400, "Prompt is too long")
					}
					return hello
				})
				c.context = history{{Role: roleUser, Text: "Remember tea. " + prose(tc.past)}, {Role: roleAssistant, Text: "Noted."}}.encode()
				reply, err := c.run(t.Context(), "Hi.")
				equal(t, "answered", err == nil, tc.fits)
				equal(t, "given up as too long", errors.Is(err, wake.ErrTooLong), false)
				equal(t, "history kept", strings.Contains(string(reply.Context), "Remember tea."), true)

				summary = events(delta(`"content":"They like tea."`), finish("stop"))
				contains(t, string(c.say("Again.").Context), "They like tea.")
			})
		})
	}
}

func TestAPromptThatCannotFitFailsAloneAndLeavesTheHistory(t *testing.T) {
	for _, refusal := range []string{"Prompt is too long", "prompt is too long: 45000 tokens > 32000 maximum"} {
		c := scripted(t, Options{}, withWindow(32000, refusal, longWork(0, model.Say("We talked."))))
		before := string(c.say("Remember tea. " + prose(500)).Context)
		reply, err := c.run(t.Context(), prose(45000))
		equal(t, "too long", errors.Is(err, wake.ErrTooLong), true)
		equal(t, "history", string(reply.Context), before)
		c.say(strings.Repeat("x", c.runner.PromptLimit()))
		equal(t, "remembered", c.lastRequest().Contains("Remember tea."), true)
	}
}

func TestAPromptOverTheDefaultWindowReachesAModelThatTakesIt(t *testing.T) {
	c := scripted(t, Options{}, inOrder(model.Say("Read.")))
	equal(t, "answer", c.say(prose(2*defaultContextTokens)).Answer, "Read.")
}

func TestSilentBeatsLeaveTheContextFlatAndPayForOneSummary(t *testing.T) {
	c := longChat(t, model.Say("We talked."))
	var sizes []int
	for range 5 {
		before, requests := c.context, len(c.server.Requests())
		c.say("Anything new?")
		var err error
		if c.context, err = c.runner.Rewind(t.Context(), wake.Conversation{Context: before}); err != nil {
			t.Fatal(err)
		}
		equal(t, "beats in the request", c.lastRequest().Count("Anything new?"), 1)
		equal(t, "summarized", len(c.server.Requests())-requests > 1, len(sizes) == 0)
		sizes = append(sizes, len(c.context))
	}
	equal(t, "size", sizes[4], sizes[0])
	contains(t, string(c.context), "We talked.")
}

func TestForgettingAJobsContextDropsItsSummaryFromMemory(t *testing.T) {
	c := longChat(t, model.Say("We talked."))
	job := wake.Conversation{ContextID: "job", Context: c.context, Overrides: wake.Overrides{Model: "large"}}
	_, err := c.runner.Run(t.Context(), wake.Turn{Conversation: job, Prompt: "Hi.", Observe: func(wake.Activity) {}})
	equal(t, "the errors", errors.Join(err, c.runner.Forget(job)), nil)
	equal(t, "kept", c.runner.For("large").lastCompaction.Take(job), nil)
}

// An ollama drops the oldest messages of a prompt that is over its window, and then the start of the last.
type ollama struct {
	window  int
	onlyV1  bool // it is behind a proxy
	loaded  bool
	noTools bool
	ran     int
	saw     string
}

func (o *ollama) answer(x exchange) http.HandlerFunc {
	switch path := x.URL.Path; {
	case path == "/v1/models":
		return respond(200, `{"data":[{"id":"small:latest","owned_by":"library"}]}`)
	case path == "/v1/chat/completions":
		return o.chat(x)
	case o.onlyV1:
		return respond(404, "404 page not found")
	case path == "/api/show" && o.noTools:
		return respond(200, `{"capabilities":["completion"]}`)
	case path == "/api/show":
		return respond(200, `{"capabilities":["completion","tools"]}`)
	case path == "/api/generate":
		o.loaded = true
		return respond(200, `{"done":true,"done_reason":"load"}`)
	case o.loaded:
		return respond(200, fmt.Sprintf(`{"models":[{"name":"small:latest","context_length":%d}]}`, o.window))
	}
	return respond(200, `{"models":[]}`)
}

func (o *ollama) chat(x exchange) http.HandlerFunc {
	var req struct{ Messages []struct{ Content string } }
	if _ = json.Unmarshal([]byte(x.body), &req); len(req.Messages) == 0 {
		return refuses(400, "[] is too short - 'messages'")
	}
	for len(req.Messages) > 1 && len(fmt.Sprint(req.Messages))/4 > o.window {
		req.Messages = req.Messages[1:]
	}
	all := fmt.Sprint(req.Messages)
	o.loaded, o.ran, o.saw = true, o.ran+1, all[max(0, len(all)-4*o.window):]
	return events(`{"system_fingerprint":"fp_ollama","choices":[{"delta":{"content":"Hello."},"finish_reason":"stop"}]}`,
		fmt.Sprintf(`{"choices":[],"usage":{"prompt_tokens":%d,"completion_tokens":2}}`, len(o.saw)/4), "[DONE]")
}

func TestOllamaNeverDropsATaskInSilence(t *testing.T) {
	for _, onlyV1 := range []bool{false, true} {
		server := &ollama{window: 4096, onlyV1: onlyV1}
		c, _ := at(t, Options{}, server.answer)
		reply, err := c.run(t.Context(), "The task. "+prose(6000))
		equal(t, "too long", errors.Is(err, wake.ErrTooLong), true)
		equal(t, "answer", reply.Answer, "")
		contains(t, err, "4096 tokens", "OLLAMA_CONTEXT_LENGTH=32000")
		contains(t, c.notices, "OLLAMA_CONTEXT_LENGTH=32000", "set contextTokens to 4096")
		equal(t, "folds fit", c.runner.PromptLimit() < 4096*bytesPerToken/2, true)

		server.window = 32000
		c.say("The task. " + prose(6000))
		contains(t, server.saw, "The task.")
	}
}

func TestOllamaIsNoticedThroughItsResponsesAPI(t *testing.T) {
	server := &ollama{window: 4096, loaded: true}
	c, _ := at(t, Options{API: "responses"}, func(x exchange) http.HandlerFunc {
		if x.URL.Path == "/v1/responses" {
			return outputs(byeItem)
		}
		return server.answer(x)
	})
	_, err := c.run(t.Context(), prose(6000))
	contains(t, err, "4096 tokens", "OLLAMA_CONTEXT_LENGTH")
}

func TestAHistoryIsCompactedToOllamasWindow(t *testing.T) {
	server := &ollama{window: 4096}
	c, _ := at(t, Options{}, server.answer)
	c.context = history{{Role: roleUser, Text: prose(6000)}, {Role: roleAssistant, Text: "Noted."}}.encode()
	c.say("Hi.")
	contains(t, server.saw, summaryPreface, "Hi.")
	c.say("Again.")
	equal(t, "times noticed", strings.Count(c.notices, "OLLAMA_CONTEXT_LENGTH"), 1)
}

func TestAnyServerThatReadsJustAWindowOfAPromptIsNoticed(t *testing.T) {
	for read, dropped := range map[int]bool{4096: true, 4095: true, 100: false, 15000: false} {
		c := inMemory(t, events(delta(`"content":"Hello."`), finish("stop"), fmt.Sprintf(`{"usage":{"prompt_tokens":%d,"completion_tokens":2}}`, read)))
		_, err := c.run(t.Context(), prose(16000))
		equal(t, fmt.Sprint("too long at ", read), errors.Is(err, wake.ErrTooLong), dropped)
	}
}
