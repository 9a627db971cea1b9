package openai

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/rouse/rouse/internal/text/secret"
	"github.com/rouse/rouse/wake"
)

const key = "sk-dummy-0123456789"

var hello = events(delta(`"content":"Hello."`), "[DONE]")

func delta(fields string) string { return `{"choices":[{"delta":{` + fields + `}}]}` }

func events(data ...string) http.HandlerFunc {
	return respond(http.StatusOK, "data: "+strings.Join(data, "\r\n\r\ndata: ")+"\r\n\r\n")
}

func respond(status int, body string, header ...string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		if len(header) > 0 {
			w.Header().Set(header[0], header[1])
		}
		w.WriteHeader(status)
		fmt.Fprint(w, body)
	}
}

func endless(status int, text string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(status)
		for block := strings.Repeat(text, 1<<10); ; {
			if _, err := io.WriteString(w, block); err != nil {
				return
			}
		}
	}
}

// handlers is a transport that uses each handler once, and then the last for ever.
type handlers []http.HandlerFunc

func (h *handlers) RoundTrip(req *http.Request) (*http.Response, error) {
	w := httptest.NewRecorder()
	(*h)[0](w, req)
	if len(*h) > 1 {
		*h = (*h)[1:]
	}
	return w.Result(), nil
}

// inMemory returns a chat that needs no network, so that time can be faked.
func inMemory(t *testing.T, h ...http.HandlerFunc) *chat {
	c := newChat(t, Options{BaseURL: "http://127.0.0.1/v1", Model: "small"})
	c.runner.endpoint.http.Transport = (*handlers)(&h)
	return c
}

func served(t *testing.T, h http.HandlerFunc) *chat {
	server := httptest.NewServer(h)
	t.Cleanup(server.Close)
	return newChat(t, Options{BaseURL: " " + server.URL + "/v1/chat/completions/", Model: "small", APIKey: secret.New(key + "\r\n")})
}

func TestAPastedAddressAndKeyAreTidied(t *testing.T) {
	c := served(t, func(w http.ResponseWriter, r *http.Request) {
		equal(t, "path", r.URL.Path, "/v1/chat/completions")
		equal(t, "authorization", r.Header.Get("Authorization"), "Bearer "+key)
		hello(w, r)
	})
	equal(t, "answer", c.say("Hi.").Answer, "Hello.")
}

func TestToolCallsAreReadHoweverAServerSplitsThem(t *testing.T) {
	piece := func(fields, name, args string) string {
		return delta(fmt.Sprintf(`"tool_calls":[{%s"function":{"name":%q,"arguments":%q}}]`, fields, name, args))
	}
	const w, one, two = "wake_me", `{"n":1}`, `{"n":2}`
	for name, pieces := range map[string][]string{
		"interleaved":    {piece(`"index":0,"id":"a",`, w, ""), piece(`"index":1,"id":"b",`, w, `{"n"`), piece(`"index":0,`, "", one), piece(`"index":1,`, "", ":2}")},
		"index always 0": {piece(`"index":0,"id":"a",`, w, one), piece(`"index":0,"id":"b",`, w, two)},
		"no index or id": {piece("", w, `{"n"`), piece("", "", ":1}"), piece("", w, two)},
		"one id for all": {piece(`"index":0,"id":"a",`, w, one), piece(`"index":1,"id":"a",`, w, two)},
		"name repeated":  {piece(`"index":0,`, w, `{"n"`), piece(`"index":0,`, w, ":1}"), piece(`"index":1,`, w, two)},
	} {
		t.Run(name, func(t *testing.T) {
			c := inMemory(t, events(append(pieces, `{"choices":[{"finish_reason":"stop"}]}`)...), hello)
			reply := c.say("Go.")
			equal(t, "calls", strings.Join(c.called, " "), one+" "+two)
			h, _ := decode(reply.Context)
			if a, b := h[2].CallID, h[3].CallID; a == "" || b == "" || a == b {
				t.Errorf("the calls have the ids %q and %q", a, b)
			}
			equal(t, "usage estimated", reply.Usage.InputTokens > 0 && reply.Usage.OutputTokens > 0, true)
		})
	}
}

func TestAFailureSaysWhatToDoAndNeverTheKey(t *testing.T) {
	for name, tc := range map[string]struct {
		handler http.HandlerFunc
		want    string
	}{
		"refused key":     {respond(401, `{"error":{"message":"bad key `+key+`"}}`), `"bad key [redacted]"; check the key`},
		"key at the cut":  {respond(403, strings.Repeat("x", 190)+key+strings.Repeat("x", 900)), "apiKeyEnv"},
		"wrong model":     {respond(404, `{"error":{"message":"no model small"}}`), `"no model small"; check model`},
		"redirect":        {respond(301, "", "Location", "/v2"), "moved to /v2"},
		"too long":        {respond(400, `{"message":"maximum context length is 8"}`), "shorten the message"},
		"no credit":       {respond(402, "quota"), "credit"},
		"a web page":      {respond(200, "<html>\n</html>\n"), "baseUrl"},
		"junk":            {events("{oops"), "not a stream"},
		"error in stream": {events(delta(`"content":"Hel"`), `{"error":{"message":"no memory for `+key+`"}}`), "no memory"},
		"broken off":      {events(delta(`"content":"Hel"`)), "broke off"},
		"filtered":        {events(`{"choices":[{"finish_reason":"content_filter"}]}`), "content filter"},
		"only thought":    {events(`{"choices":[{"finish_reason":"length"}]}`), "ran out of tokens"},
		"nameless call":   {events(delta(`"tool_calls":[{"id":"a"}]`), "[DONE]"), "no name"},
		"endless line":    {endless(200, "data: x"), "had not ended after 32 MiB"},
		"endless refusal": {endless(400, "x"), "HTTP 400"},
		"endless calls":   {endless(200, "data: "+delta(`"tool_calls":[{"function":{"name":"a","arguments":"{}"}}]`)+"\n\n"), "over 100 tool calls"},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := served(t, tc.handler).run(t.Context(), "Hi.")
			contains(t, err, tc.want)
			if strings.Contains(fmt.Sprint(err), key[:8]) {
				t.Errorf("the key is in %q", err)
			}
		})
	}
}

func TestAnAddressThatLeadsNowhereFailsTurnAndProbe(t *testing.T) {
	server := httptest.NewServer(hello)
	server.Close()
	for address, want := range map[string]string{server.URL: "check that the server is running", "localhost:11434": "http or https", "": "http or https"} {
		c := newChat(t, Options{BaseURL: address, Model: "small"})
		_, err := c.run(t.Context(), "Hi.")
		contains(t, err, want)
		contains(t, probeError(c), want)
	}
}

func TestAStopEndsASilentStream(t *testing.T) {
	ctx, stop := context.WithCancel(t.Context())
	_, err := served(t, func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		w.(http.Flusher).Flush()
		stop()
		<-r.Context().Done()
	}).run(ctx, "Hi.")
	equal(t, "cancelled", errors.Is(err, context.Canceled), true)
}

func busy(status int, after string) http.HandlerFunc {
	return respond(status, "busy", "Retry-After", after)
}

func TestRetryAfterIsWaitedOut(t *testing.T) {
	for name, tc := range map[string]struct {
		refusal http.HandlerFunc
		wait    time.Duration
	}{
		"seconds":             {busy(429, "7"), 7 * time.Second},
		"the longest":         {busy(429, fmt.Sprint(maxWait.Seconds())), maxWait},
		"a date":              {busy(503, "Sat, 01 Jan 2000 00:01:00 GMT"), time.Minute},
		"a date that is past": {busy(503, "Fri, 31 Dec 1999 23:59:00 GMT"), retryBackoff.First},
		"junk":                {busy(503, "soon"), retryBackoff.First},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				start := time.Now()
				equal(t, "answer", inMemory(t, tc.refusal, hello).say("Hi.").Answer, "Hello.")
				equal(t, "wait", time.Since(start), tc.wait)
			})
		})
	}
}

func TestATurnThatCannotWaitEndsWithTheTimeThatWasAskedFor(t *testing.T) {
	for name, tc := range map[string]struct {
		handlers              handlers
		deadline, took, until time.Duration // from the turn's start
	}{
		"always busy":          {handlers{busy(429, "1")}, time.Hour, maxRetries * time.Second, (maxRetries + 1) * time.Second},
		"too long for a turn":  {handlers{busy(429, "301"), hello}, time.Hour, 0, 301 * time.Second},
		"beyond its deadline":  {handlers{busy(429, "200"), hello}, 199 * time.Second, 0, 200 * time.Second},
		"beyond it on a retry": {handlers{busy(429, "100"), busy(429, "100"), hello}, 199 * time.Second, 100 * time.Second, 200 * time.Second},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				ctx, cancel := context.WithTimeout(t.Context(), tc.deadline)
				defer cancel()
				start := time.Now()
				_, err := inMemory(t, tc.handlers...).run(ctx, "Hi.")
				limit, ok := errors.AsType[*wake.LimitError](err)
				if !ok {
					t.Fatalf("the turn ended with %v, want a limit", err)
				}
				contains(t, err, "HTTP 429")
				equal(t, "the turn's length", time.Since(start), tc.took)
				equal(t, "the limit's end", limit.Until.Sub(start), tc.until)
			})
		})
	}
}

func TestRetryAfterOutlastsAStoppedTurn(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := inMemory(t, respond(429, "", "Retry-After", "60"), hello)
		ctx, stop := context.WithCancel(t.Context())
		time.AfterFunc(time.Second, stop)
		start := time.Now()
		_, err := c.run(ctx, "Hi.")
		equal(t, "cancelled", errors.Is(err, context.Canceled), true)
		equal(t, "time to stop", time.Since(start), time.Second)
		c.say("Hi.")
		equal(t, "time to the answer", time.Since(start), time.Minute)
	})
}

func TestALongWaitIsLeftToTheEngineWhichMayEndItEarly(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := inMemory(t, respond(429, "", "Retry-After", "14400"), hello)
		_, err := c.run(t.Context(), "Hi.")
		limit, _ := errors.AsType[*wake.LimitError](err)
		equal(t, "the wait", time.Until(limit.Until), 4*time.Hour)
		c.say("Hi.")
	})
}

func TestAServerErrorThatQuotesAPromptIsNoLimit(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		_, err := inMemory(t, refuses(500, "Failed to parse: usage limit, try again in 700h")).run(t.Context(), "Hi.")
		_, limited := errors.AsType[*wake.LimitError](err)
		equal(t, "a limit", limited, false)
	})
}

func probeError(c *chat) error {
	_, err := c.runner.Probe(c.t.Context(), nil)
	return err
}
