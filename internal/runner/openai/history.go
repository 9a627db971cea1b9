package openai

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/rouse/rouse/internal/runner"
)

// formatVersion is the version of what [history.encode] writes. Every later
// release must still read it, so it shares no type with a library.
const formatVersion = 1

// A history has no system role: instructions come from the config alone.
const (
	roleUser      = "user"
	roleAssistant = "assistant"
	roleTool      = "tool"
)

type stored struct {
	Version  int     `json:"version"`
	Messages history `json:"messages"`
}

// A history is a conversation's messages, oldest first. Tool calls are followed
// by their results, in order.
type history []message

type message struct {
	Role   string `json:"role"`
	Text   string `json:"text,omitempty"`
	Calls  []call `json:"calls,omitempty"`  // of the assistant
	CallID string `json:"callId,omitempty"` // the call that a tool's result answers
	Native native `json:"native,omitzero"`  // of the assistant

	images []runner.Image // of the running turn's prompt; they are too large to be stored
}

// native is what an endpoint sent beyond text and calls, such as reasoning and its
// signatures. Many endpoints need it back, and others refuse it, so only its source gets it.
type native struct {
	Source string            `json:"source"`           // see [endpoint.source]
	Fields rawFields         `json:"fields,omitempty"` // Chat Completions: of the message
	Calls  []rawFields       `json:"calls,omitempty"`  // Chat Completions: of each call
	Items  []json.RawMessage `json:"items,omitempty"`  // Responses: the whole output
}

type rawFields map[string]json.RawMessage

func (n native) size() (bytes int) {
	for _, fields := range append(slices.Clip(n.Calls), n.Fields) {
		for _, value := range fields {
			bytes += len(value)
		}
	}
	for _, item := range n.Items {
		bytes += len(item)
	}
	return bytes
}

type call struct {
	ID   string `json:"id"`
	Name string `json:"name"`
	Args string `json:"args"` // as the model wrote them, so not always JSON
}

// validArgs returns arguments that an endpoint takes back: they refuse all but an object, though their models write anything.
func (c call) validArgs() string {
	if !strings.HasPrefix(c.Args, "{") || !json.Valid([]byte(c.Args)) {
		return "{}"
	}
	return c.Args
}

// textToSend is never blank, since endpoints refuse a message with nothing in it.
func (m message) textToSend() string {
	if strings.TrimSpace(m.Text) == "" {
		return "(empty)"
	}
	return m.Text
}

// onlyCalls reports whether m has calls and no text.
func (m message) onlyCalls() bool { return len(m.Calls) > 0 && strings.TrimSpace(m.Text) == "" }

func (h history) encode() []byte {
	data, _ := json.Marshal(stored{formatVersion, h}) // its raw parts were read as JSON, so it cannot fail
	return data
}

func decode(data []byte) (history, error) {
	if len(data) == 0 {
		return nil, nil
	}
	var s stored
	if err := json.Unmarshal(data, &s); err != nil || s.Version == 0 {
		return nil, errors.New("it is damaged, or was written by another runner")
	}
	if s.Version != formatVersion {
		return nil, fmt.Errorf("it has format %d, and this release of rouse reads format %d", s.Version, formatVersion)
	}
	if !s.Messages.wellFormed() {
		return nil, errors.New("its messages are damaged")
	}
	return s.Messages, nil
}

// wellFormed reports whether an endpoint would accept h.
func (h history) wellFormed() bool {
	var open []call
	for _, m := range h {
		switch {
		case m.Role == roleTool && len(open) > 0 && open[0].ID == m.CallID:
			open = open[1:]
		case (m.Role == roleUser || m.Role == roleAssistant) && len(open) == 0:
			open = m.Calls
		default:
			return false
		}
	}
	return len(open) == 0
}

func (h history) hasNative() bool {
	return slices.ContainsFunc(h, func(m message) bool { return m.Native.Source != "" })
}

// plain returns h with nothing but texts and calls.
func (h history) plain() history { return h.onlyFrom("") }

// onlyFrom returns h without what is native to other sources.
func (h history) onlyFrom(source string) history {
	h = slices.Clone(h)
	for i, m := range h {
		if m.Native.Source != source {
			h[i].Native = native{}
		}
	}
	return h
}

// recent returns the index of the longest suffix of h that fits in tokens and begins with a message of role.
func (h history) recent(tokens int, role string) int {
	start := len(h)
	for i, m := range slices.Backward(h) {
		if tokens -= m.tokens(); tokens < 0 {
			break
		}
		if m.Role == role {
			start = i
		}
	}
	return start
}
