package acp

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"regexp"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/rouse/rouse/internal/runner"
	"github.com/rouse/rouse/internal/text/words"
	"github.com/rouse/rouse/wake"
)

const maxTrackedCalls = 1000 // tool calls that are kept track of

// A tracker keeps track of what an agent does in one turn. Its conn's lock guards it.
type tracker struct {
	turn    wake.Turn
	session sdk.SessionId
	turnCtx context.Context // ends with the turn

	answerBuilder
	limit   limit
	running map[sdk.ToolCallId]*toolCall
	called  bool // it has called a tool
	denied  bool // a call was denied, and the model has not been heard from since

	// A pause is a point at which a steer can enter: the end of a batch of tool calls, or of a
	// prompt. pauses counts them, and passed counts those after which the model has responded.
	pauses, passed int
	begun          bool          // the model has responded in this turn
	steerPause     int           // the pause at which the latest steer enters
	steerAccepted  bool          // the agent has accepted it by _session/steering
	changed        chan struct{} // signals a change in passed, begun, limit or [answerBuilder.lacksText]
}

// A toolCall is what the agent has told of one. Its name and title are cut short, and so is its input once that is announced.
type toolCall struct {
	id                 string
	name, title, input string
	wholeTitle         string // until it is announced
	output             output
	kind               sdk.ToolKind
	announced          bool
	own                bool        // the tool is one of rouse's
	details            callDetails // only in a turn that asks
}

func newTracker(turn wake.Turn, session sdk.SessionId) *tracker {
	return &tracker{
		turn: turn, session: session, answerBuilder: answerBuilder{broken: map[sdk.MessageId]int{}},
		running: map[sdk.ToolCallId]*toolCall{}, changed: make(chan struct{}, 1),
	}
}

func (t *tracker) update(n sdk.SessionNotification) error {
	switch u := n.Update; {
	case n.SessionId != t.session: // a subagent's
	case u.AgentMessageChunk != nil:
		return t.say(u.AgentMessageChunk)
	case u.AgentThoughtChunk != nil:
		return t.think(u.AgentThoughtChunk)
	case u.ToolCall != nil:
		t.startTool(u.ToolCall)
	case u.ToolCallUpdate != nil:
		t.updateTool(u.ToolCallUpdate)
	case u.UsageUpdate != nil:
		t.usageFollowed, t.sendsUsage = true, true
	case u.SessionInfoUpdate != nil:
		t.codexStatus(u.SessionInfoUpdate)
	}
	return nil
}

func (t *tracker) say(chunk *sdk.SessionUpdateAgentMessageChunk) error {
	text := orZero(chunk.Content.Text).Text
	if text == "" {
		return nil
	}
	t.modelResponded()
	if _, retried := chunk.Meta["reset"]; retried { // Gemini CLI begins a broken response again
		t.retract()
	}
	lacked := t.lacksText()
	shown, err := t.add(orZero(chunk.MessageId), text)
	if lacked {
		t.signal()
	}
	if shown != "" {
		t.turn.Observe(wake.Activity{Text: shown})
	}
	return err
}

func (t *tracker) think(chunk *sdk.SessionUpdateAgentThoughtChunk) error {
	t.modelResponded()
	if _, retried := chunk.Meta["retry"]; retried { // as above, though no text may follow
		t.retract()
	}
	if t.thought += len(orZero(chunk.Content.Text).Text); t.thought > runner.MaxText {
		return fmt.Errorf("it sent over %d MiB of reasoning, with no end in sight", runner.MaxText>>20)
	}
	return nil
}

func (t *tracker) startTool(u *sdk.SessionUpdateToolCall) {
	// Claude Code and Codex show their housekeeping as a call, though the model made none.
	if u.Name == nil && u.Kind == sdk.ToolKindThink && u.Title == "Compact conversation" {
		t.turn.Observe(wake.Activity{Notice: "the context is full, so the agent summarises it"})
		return
	}
	t.modelResponded()
	c := t.toolCall(sdk.ToolCallUpdate{
		ToolCallId: u.ToolCallId, Name: sdk.PatchFromPtr(u.Name), Title: sdk.PatchSet(u.Title),
		Kind: sdk.PatchSet(u.Kind), RawInput: sdk.PatchSet(u.RawInput), Content: sdk.PatchSet(u.Content),
	})
	_, codexMCP := u.Meta["is_mcp_tool_call"]
	c.own = runner.IsOwnTool(ownTool(c, codexMCP)) || runner.IsOwnTool(geminiTool(u.ToolCallId))
	if u.Status != sdk.ToolCallStatusPending || u.RawInput == nil || len(c.input)+len(c.wholeTitle) > maxOutput { // else its arguments are still to come
		t.announce(c)
	}
	c.output.add(u.Content, u.RawOutput, u.Meta)
	t.setStatus(u.ToolCallId, c, u.Status)
}

func (t *tracker) updateTool(u *sdk.SessionToolCallUpdate) {
	if t.running[u.ToolCallId] == nil {
		return
	}
	c := t.toolCall(sdk.ToolCallUpdate{ToolCallId: u.ToolCallId, Name: u.Name, Kind: u.Kind, RawInput: u.RawInput, Content: u.Content})
	status, changed := u.Status.Value()
	if changed || !u.RawInput.IsUnset() {
		t.announce(c)
	}
	content, _ := u.Content.Value()
	raw, _ := u.RawOutput.Value()
	meta, _ := u.Meta.Value()
	c.output.add(content, raw, meta)
	t.setStatus(u.ToolCallId, c, status)
}

// toolCall returns the call that u is about, with what u adds to it.
func (t *tracker) toolCall(u sdk.ToolCallUpdate) *toolCall {
	c := t.running[u.ToolCallId]
	if c == nil {
		c = &toolCall{id: words.Prefix(string(u.ToolCallId), maxSessionID)}
		t.called = true
		if t.steerWaits() {
			t.finish() // the text so far may be a finished answer, and this call a response to the steer
		}
		t.call(c)
		if len(t.running) < maxTrackedCalls && len(u.ToolCallId) <= maxSessionID {
			t.running[u.ToolCallId] = c
		}
	}
	c.name = cmp.Or(shortValue(u.Name), c.name)
	c.title = cmp.Or(shortValue(u.Title), c.title)
	c.kind = cmp.Or(sdk.ToolKind(shortValue(u.Kind)), c.kind)
	if input, _ := u.RawInput.Value(); !c.announced {
		title, _ := u.Title.Value()
		c.input, c.wholeTitle = cmp.Or(string(input), c.input), cmp.Or(title, c.wholeTitle)
	}
	if t.turn.Ask != nil {
		c.details.add(u)
	}
	return c
}

func shortValue[T ~string | json.RawMessage](p sdk.Patch[T]) string {
	v, _ := p.Value()
	return fmt.Sprintf("%.200s", v)
}

func (t *tracker) announce(c *toolCall) {
	if !c.announced {
		c.announced = true
		t.turn.Observe(c.activity())
		c.input, c.wholeTitle = fmt.Sprintf("%.200s", c.input), ""
	}
}

// titledCall matches a title that is the whole call, as Gemini CLI words one of an MCP tool.
var titledCall = regexp.MustCompile(`(?s)^([\w.-]{1,128})\((.*)\)$`)

// activity returns the call. Where the agent gives no input, its title tells the most.
func (c *toolCall) activity() wake.Activity {
	a := wake.Activity{Tool: cmp.Or(c.name, c.title, "tool"), Input: c.input, CallID: c.id}
	switch match := titledCall.FindStringSubmatch(c.wholeTitle); {
	case c.input != "":
	case c.name == "" && c.kind != "" && c.kind != sdk.ToolKindOther:
		a.Tool, a.Input = string(c.kind), c.wholeTitle
	case c.name == "" && match != nil:
		a.Tool, a.Input = match[1], match[2]
	case c.wholeTitle != a.Tool:
		a.Input = c.wholeTitle
	}
	return a
}

func (t *tracker) setStatus(id sdk.ToolCallId, c *toolCall, status sdk.ToolCallStatus) {
	if status != sdk.ToolCallStatusCompleted && status != sdk.ToolCallStatusFailed {
		c.output.truncate()
		return
	}
	t.turn.Observe(wake.Activity{Result: &wake.ToolResult{Text: c.output.take(), Failed: status == sdk.ToolCallStatusFailed}, CallID: c.id})
	if delete(t.running, id); len(t.running) == 0 {
		t.pauses++
		t.usageFollowed = false
	}
}

func (t *tracker) promptEnded() {
	t.pauses++
	t.finish()
}

// modelResponded records that the model has sent text, reasoning or a call.
func (t *tracker) modelResponded() {
	t.denied = false
	if t.begun && t.passed == t.pauses {
		return
	}
	t.begun, t.passed = true, t.pauses
	t.signal()
}

func (t *tracker) signal() {
	select {
	case t.changed <- struct{}{}:
	default:
	}
}

// steerWaits reports whether the latest steer has yet to enter. No agent says
// when one does, so the sign is that it has gone on from the next pause.
func (t *tracker) steerWaits() bool { return t.passed < t.steerPause }

// doing says where the turn stands, to tell a slow tool from a slow model.
func (t *tracker) doing() string {
	for _, c := range t.running {
		return fmt.Sprintf("while running the tool %.64q", c.activity().Tool)
	}
	return "while waiting for its model"
}
