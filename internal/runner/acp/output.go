package acp

import (
	"cmp"
	"encoding/json"
	"strings"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/rouse/rouse/internal/text/secret"
	"github.com/rouse/rouse/internal/text/words"
)

// maxOutput is how many bytes are held of a call that has not ended.
const maxOutput = 256 << 10

// An output gathers a tool call's result, which agents tell in different ways.
type output struct {
	raw      string // as the model gets it
	shown    string // as an editor would show it
	terminal string // what a command has printed so far
	other    string // a raw result whose shape is not known
}

// add takes an update of the call. What it has replaces what came before, but for a terminal's output.
func (o *output) add(content []sdk.ToolCallContent, raw json.RawMessage, meta sdk.Meta) {
	var blocks []string
	for _, c := range content {
		switch {
		case c.Diff != nil:
			blocks = append(blocks, "--- "+c.Diff.Path+"\n"+orZero(c.Diff.OldText)+"\n+++ "+c.Diff.Path+"\n"+c.Diff.NewText)
		case c.Content == nil:
		case c.Content.Content.Text != nil:
			blocks = append(blocks, c.Content.Content.Text.Text)
		default:
			blocks = append(blocks, notText)
		}
	}
	o.shown = cmp.Or(strings.Join(blocks, "\n"), o.shown)
	if text, known := rawText(raw); known {
		o.raw = text
	} else if string(raw) != "null" {
		o.other = cmp.Or(string(raw), o.other)
	}
	for _, key := range []string{"terminal_output", "terminal_output_delta"} {
		var printed struct{ Data string }
		if meta.Get(key, &printed) == nil {
			o.terminal += printed.Data
		}
	}
}

const notText = "[something other than text]"

// rawText reads a result that is a string or a list of MCP's blocks, or that has one under a usual name.
func rawText(raw json.RawMessage) (text string, known bool) {
	var blocks []struct{ Type, Text string }
	var fields map[string]json.RawMessage
	switch {
	case len(raw) == 0 || string(raw) == "null":
	case json.Unmarshal(raw, &text) == nil:
		return text, true
	case json.Unmarshal(raw, &blocks) == nil && len(blocks) > 0 && blocks[0].Type != "":
		texts := make([]string, len(blocks))
		for i, block := range blocks {
			if texts[i] = block.Text; block.Type != "text" {
				texts[i] = notText
			}
		}
		return strings.Join(texts, "\n"), true
	case json.Unmarshal(raw, &fields) == nil:
		for _, name := range []string{"formatted_output", "output", "result", "content", "error"} {
			if text, known = rawText(fields[name]); known {
				return text, true
			}
		}
	}
	return "", false
}

// truncate bounds the output that is kept until the call ends.
func (o *output) truncate() {
	for _, text := range []*string{&o.raw, &o.shown, &o.other} {
		*text = words.Shorten(*text, maxOutput)
	}
	if len(o.terminal) > 2*maxOutput { // its end tells how the command went
		o.terminal = "[the start of the output is left out]\n" + secret.StartCut + words.Suffix(o.terminal, maxOutput)
	}
}

// take returns the result, and keeps nothing.
func (o *output) take() string {
	text := cmp.Or(o.raw, o.terminal, o.shown, o.other)
	*o = output{}
	return text
}
