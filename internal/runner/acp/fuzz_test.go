package acp

import (
	"encoding/json"
	"strings"
	"testing"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/rouse/rouse/wake"
)

func FuzzAnAnswerHoldsOnlyWhatWasShownAndNothingOfASubagents(f *testing.F) {
	const chunk = `{"sessionUpdate":"agent_message_chunk","content":{"type":"text","text":"a b"}`
	f.Add(chunk + "}\n" + `{"sessionUpdate":"tool_call","toolCallId":"1","title":"ls","status":"pending","rawInput":{}}` + "\n" +
		`{"sessionUpdate":"tool_call_update","toolCallId":"1","status":"completed"}` + "\n" + chunk + `,"messageId":"2","_meta":{"reset":true}}`)
	f.Add(`{"sessionUpdate":"agent_thought_chunk","content":{"type":"text","text":"c"}}` + "\n" + chunk + "}\n" +
		`{"sessionUpdate":"session_info_update","_meta":{"codex":{"threadStatus":{"type":"systemError"}}}}` + "\n" + chunk + "}")
	f.Fuzz(func(t *testing.T, updates string) {
		var shown strings.Builder
		own := newTracker(wake.Turn{Observe: func(a wake.Activity) { shown.WriteString(a.Text) }}, "s")
		other := newTracker(wake.Turn{Observe: func(a wake.Activity) { t.Errorf("a subagent shows %+v", a) }}, "parent")
		for line := range strings.Lines(updates) {
			n := sdk.SessionNotification{SessionId: "s"}
			if json.Unmarshal([]byte(line), &n.Update) == nil && (own.update(n) != nil || other.update(n) != nil) {
				break
			}
		}
		own.promptEnded()
		for _, r := range strings.Join(strings.Fields(own.answer()), "") {
			if !strings.ContainsRune(shown.String(), r) {
				t.Fatalf("the answer is %q, though %q was shown", own.answer(), shown.String())
			}
		}
		if other.answer() != "" || len(own.running) > maxTrackedCalls {
			t.Errorf("a subagent answers %q, and %d calls are tracked", other.answer(), len(own.running))
		}
	})
}
