package openai

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"unicode/utf8"

	"github.com/rouse/rouse/internal/testkit/must"
	"github.com/rouse/rouse/internal/text/secret"
	"github.com/rouse/rouse/wake"
)

func FuzzAStreamFailsOrGivesAHistoryThatCanBeStored(f *testing.F) {
	for _, seed := range []string{
		`data: {"choices":[{"delta":{"content":"a","reasoning_details":[{"type":"t","text":"b"}]}}]}` + "\r\n\r\n: ping\n" +
			`data: {"choices":[{"delta":{"tool_calls":[{"index":0,"id":"c","function":{"name":"d","arguments":"{"}}]},"finish_reason":"tool_calls"}]}` + "\ndata: [DONE]",
		"{\n \"choices\": [{\"message\": {\"content\": [{\"type\": \"text\", \"text\": \"a\"}]}, \"finish_reason\": \"stop\"}],\n \"usage\": {\"total_tokens\": -1}\n}",
		"event: x\n" + `data: {"type":"response.output_text.delta","delta":"a"}` + "\n" + `data: {"type":"response.completed","response":{"status":"completed",` +
			`"output":[{"type":"message","content":[{"type":"output_text","text":"a"}]},{"type":"function_call","call_id":"b","name":"c","arguments":"{}"}]}}`,
		`error: {"error":{"code":429,"message":"slow","metadata":{"raw":"[{\"error\":\"x\"}]"}}}`,
	} {
		f.Add(seed, false)
		f.Add(seed, true)
	}
	f.Fuzz(func(t *testing.T, body string, responses bool) {
		read := func(r io.Reader) (response, *failure) {
			var s stream = &chatStream{}
			if responses {
				s = &responsesStream{}
			}
			return newEndpoint(Options{BaseURL: "http://127.0.0.1:1/v1"}).read(r, s, request{onText: func(string) {}})
		}
		said, failed := read(strings.NewReader(body))
		slowly, failedSlowly := read(iotest.OneByteReader(strings.NewReader(body)))
		if said.Text != slowly.Text || (failed == nil) != (failedSlowly == nil) || said.usage.InputTokens < 0 || said.usage.OutputTokens < 0 {
			t.Fatalf("got %+v, %v, and byte by byte %+v, %v", said, failed, slowly, failedSlowly)
		}
		if failed != nil {
			return
		}
		h := history{{Role: roleUser, Text: "Hi"}, said.message}
		for _, c := range said.Calls {
			h = append(h, message{Role: roleTool, CallID: c.ID})
		}
		if again, err := decode(h.encode()); err != nil || len(again) != len(h) || again[1].Text != said.Text {
			t.Errorf("%+v is loaded as %+v, %v", h, again, err)
		}
	})
}

func FuzzEventsComeOutAsTheyWentIn(f *testing.F) {
	f.Add("a\ndata: b", "\r\n", false)
	f.Add("[DONE]", "\n", true)
	f.Fuzz(func(t *testing.T, text, comment string, indented bool) {
		event, _ := json.Marshal(map[string][]string{"data": {text}})
		sent := bytes.NewBuffer(slices.Clone(event))
		if indented {
			sent.Reset()
			must.Do(t, json.Indent(sent, event, "data: ", " "))
		}
		count := 0
		for value, err := range jsonValues(strings.NewReader(fmt.Sprintf(": %q\ndata: %s\r\n\r\ndata:%[2]s", comment, sent))) {
			var compact bytes.Buffer
			if count++; err != nil || json.Compact(&compact, value) != nil || compact.String() != string(event) {
				t.Errorf("%s came out as %s, %v", event, value, err)
			}
		}
		if count != 2 {
			t.Errorf("%d events came out of two", count)
		}
	})
}

func FuzzARefusalIsWordedWithoutTheKey(f *testing.F) {
	f.Add(`[{"error":{"message":"bad key KEY; try again in 1.5s","status":"429"}}]`, "1e99")
	f.Add(`{"detail":"maximum context length is 99999999999999999999 tokens"}`, "Mon, 02 Jan 2006 15:04:05 GMT")
	f.Add("<html>KEY\xff", "NaN")
	f.Add(strings.Repeat(`{"metadata":{"raw":`, 50)+`"KEY"`+strings.Repeat("}}", 50), "")
	f.Fuzz(func(t *testing.T, body, retryAfter string) {
		const key = "sk-hush-7Q"
		e, header := newEndpoint(Options{BaseURL: "http://127.0.0.1:1/v1", APIKey: secret.New(key)}), http.Header{"Retry-After": {retryAfter}}
		said := e.statusFailure(&http.Response{StatusCode: http.StatusTooManyRequests, Header: header, Body: io.NopCloser(strings.NewReader(strings.ReplaceAll(body, "KEY", key)))}).Error()
		if strings.Contains(said, key) || !utf8.ValidString(said) {
			t.Errorf("it says %q", said)
		}
	})
}

func FuzzAWrittenCallLeavesOnlyTextThatWasAroundIt(f *testing.F) {
	f.Add("On it.\n```json\n{\"name\": \"wake_me\", \"arguments\": {}}\n```\nDone.")
	f.Add("Use `<tool_call>{`, or\nwake_me(note=1)")
	f.Fuzz(func(t *testing.T, text string) {
		call, found := findWrittenCall(text, []wake.Tool{{Name: "wake_me"}})
		for part := range strings.SplitSeq(call.around, "\n\n") {
			if !strings.Contains(text, part) || found && call.around == strings.TrimSpace(text) {
				t.Errorf("%q leaves %q", text, call.around)
			}
		}
	})
}
