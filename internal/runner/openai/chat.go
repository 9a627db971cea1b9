package openai

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
)

const (
	chatPath      = "/chat/completions"
	shortIDLength = 9 // Mistral takes no other
)

// chatRequest returns the body of a request to Chat Completions.
func chatRequest(req request, d dialect, fields map[string]any) map[string]any {
	var messages, tools []map[string]any
	if req.system != "" {
		messages = append(messages, map[string]any{"role": "system", "content": req.system})
	}
	for i, m := range req.messages {
		if d.answeredResults && m.Role == roleUser && i > 0 && req.messages[i-1].Role == roleTool {
			messages = append(messages, chatMessage(message{Role: roleAssistant, Text: "I have the results."}, d))
		}
		messages = append(messages, chatMessage(m, d))
	}
	for _, t := range req.tools {
		function := map[string]any{"name": t.Name, "description": t.Description, "parameters": t.Schema}
		tools = append(tools, map[string]any{"type": "function", "function": function})
	}
	body := map[string]any{"messages": messages, "stream_options": map[string]any{"include_usage": true}}
	if len(tools) > 0 {
		body["tools"] = tools
	}
	if d.withoutOptions {
		delete(body, "stream_options")
	}
	setFields(body, fields)
	return body
}

func chatMessage(m message, d dialect) map[string]any {
	out := d.sendBack(m.Native.Fields)
	out["role"] = m.Role
	var parts []any
	switch nativeParts, ok := out["content"].(json.RawMessage); {
	case ok && decodeLoosely(nativeParts, &parts) && !m.onlyCalls():
		out["content"] = append(parts, map[string]any{"type": "text", "text": m.textToSend()})
	case !m.onlyCalls():
		out["content"] = m.chatContent()
	}
	if m.Role == roleTool {
		out["tool_call_id"] = d.callID(m.CallID)
	}
	if d.alwaysReasoning && m.Role == roleAssistant && out["reasoning_content"] == nil {
		out["reasoning_content"] = ""
	}
	var calls []map[string]any
	for i, c := range m.Calls {
		wire := map[string]any{}
		if i < len(m.Native.Calls) {
			wire = d.sendBack(m.Native.Calls[i])
		}
		wire["id"], wire["type"], wire["function"] = d.callID(c.ID), "function", map[string]any{"name": c.Name, "arguments": c.validArgs()}
		calls = append(calls, wire)
		out["tool_calls"] = calls
	}
	return out
}

// sendBack returns the native fields that the endpoint takes.
func (d dialect) sendBack(fields rawFields) map[string]any {
	out := map[string]any{}
	for name, value := range fields {
		if !slices.Contains(d.refusedFields, name) {
			out[name] = value
		}
	}
	return out
}

func (d dialect) callID(id string) string {
	if !d.shortCallIDs {
		return id
	}
	return fmt.Sprintf("%x", sha256.Sum256([]byte(id)))[:shortIDLength]
}

// A chatStream puts a response together from the chunks of Chat Completions.
type chatStream struct {
	progress
	text    strings.Builder
	unknown pieces
	partial []*partialCall
}

type partialCall struct {
	index    any // nil if the server sends none
	id, name string
	args     []byte
	unknown  pieces
}

func (s *chatStream) add(event []byte) string {
	if string(event) == doneMark {
		s.done = true
		return ""
	}
	var chunk struct {
		Object      string
		Error       json.RawMessage
		Usage       *tokenCount
		Fingerprint string `json:"system_fingerprint"`
		Choices     []struct {
			Delta, Message map[string]any // the second from a server that does not stream
			Error          json.RawMessage
			Finish         string `json:"finish_reason"`
		}
	}
	var inList []struct{ Error json.RawMessage } // as Gemini sends an error
	if event[0] == '[' && decodeLoosely(event, &inList) && len(inList) > 0 {
		chunk.Error = inList[0].Error
	}
	decodeLoosely(event, &chunk)
	s.recognized = s.recognized || chunk.Choices != nil
	s.fingerprint = cmp.Or(chunk.Fingerprint, s.fingerprint)
	if chunk.Usage != nil && *chunk.Usage != (tokenCount{}) {
		s.counted = *chunk.Usage // some servers send a running total in every chunk
	}
	if present(chunk.Error) {
		s.providerError = new(readProviderError(chunk.Error))
	} else if chunk.Object == "error" {
		s.providerError = new(readProviderError(event))
	}
	before := s.text.Len()
	for _, choice := range chunk.Choices {
		s.finish = cmp.Or(strings.ToLower(choice.Finish), s.finish)
		if present(choice.Error) {
			s.providerError = new(readProviderError(choice.Error))
		}
		s.begun = s.begun || s.providerError == nil
		if choice.Delta == nil {
			choice.Delta, s.done = choice.Message, choice.Message != nil
		}
		s.addDelta(choice.Delta)
	}
	return s.text.String()[before:]
}

func (s *chatStream) addDelta(delta map[string]any) {
	for name, value := range delta {
		switch name {
		case "role", "index", "tool_call_id", "function_call":
		case "content", "refusal":
			s.addContent(value)
		case "tool_calls":
			list, _ := value.([]any)
			for _, piece := range list[:min(len(list), 2*maxCalls)] {
				if fields, ok := piece.(map[string]any); ok {
					s.addCall(fields)
				}
			}
		default:
			s.unknown.add(name, value)
		}
	}
}

// addContent takes a string, or a list of parts of which those that are not text are reasoning.
func (s *chatStream) addContent(content any) {
	switch content := content.(type) {
	case string:
		s.text.WriteString(content)
	case []any:
		for _, part := range content {
			s.addContent(part)
		}
	case map[string]any:
		if kind := content["type"]; kind == nil || kind == "text" || kind == "output_text" || kind == "refusal" {
			s.text.WriteString(asString(content["text"]) + asString(content["refusal"]))
		} else {
			s.unknown.add("content", []any{content})
		}
	}
}

// addCall adds a piece to the latest call with its index, or starts a call.
func (s *chatStream) addCall(piece map[string]any) {
	function, _ := piece["function"].(map[string]any)
	next := &partialCall{id: asString(piece["id"]), name: asString(function["name"]), args: []byte(asString(function["arguments"]))}
	if index, ok := piece["index"].(json.Number); ok {
		next.index = index
	}
	if object, ok := function["arguments"].(map[string]any); ok { // Mistral, llama.cpp
		next.args, _ = json.Marshal(object) // it was read as JSON
	}
	var c *partialCall
	for _, earlier := range s.partial {
		if next.index == nil || earlier.index == nil || earlier.index == next.index {
			c = earlier
		}
	}
	if c == nil || c.endsAt(next) {
		c, s.partial = next, append(s.partial, next)
		s.calls++
	} else {
		c.id, c.name, c.args = cmp.Or(c.id, next.id), cmp.Or(c.name, next.name), append(c.args, next.args...)
	}
	for name, value := range piece {
		if !slices.Contains([]string{"index", "id", "type", "function"}, name) {
			c.unknown.add(name, value)
		}
	}
}

// endsAt reports whether next starts another call. An index does not settle
// that: Ollama and Gemini have sent none, or 0 for every call, and with no ids either.
func (c *partialCall) endsAt(next *partialCall) bool {
	if next.name == "" || c.name == "" {
		return false
	}
	otherID := next.id != "" && c.id != "" && next.id != c.id
	return otherID || next.name != c.name || len(next.args) > 0 && next.args[0] == '{' && json.Valid(c.args)
}

func (s *chatStream) message() message {
	m := message{Text: s.text.String(), Native: native{Fields: s.unknown.raw()}}
	for _, c := range s.partial {
		m.Calls = append(m.Calls, call{ID: c.id, Name: c.name, Args: string(c.args)})
		m.Native.Calls = append(m.Native.Calls, c.unknown.raw())
	}
	if m.Native.size() == 0 {
		m.Native = native{}
	}
	return m
}

func asString(value any) string {
	text, _ := value.(string)
	return text
}
