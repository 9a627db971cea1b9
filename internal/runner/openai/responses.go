package openai

import (
	"cmp"
	"encoding/json"
	"maps"
	"strings"
)

const responsesPath = "/responses"

// responsesRequest returns the body of a request to the Responses API. The history
// is rouse's to keep, so the provider is asked to store nothing.
func responsesRequest(req request, d dialect, fields map[string]any) map[string]any {
	var input, tools []any
	for _, m := range req.messages {
		input = append(input, responsesItems(m)...)
	}
	for _, t := range req.tools {
		// In strict mode, which is the default, the model must fill in every optional argument.
		tools = append(tools, map[string]any{"type": "function", "name": t.Name, "description": t.Description, "parameters": t.Schema, "strict": false})
	}
	body := map[string]any{"input": input, "store": false}
	if req.system != "" {
		body["instructions"] = req.system
	}
	if len(tools) > 0 {
		body["tools"] = tools
	}
	if !d.withoutEncrypted {
		body["include"] = []string{"reasoning.encrypted_content"}
	}
	setFields(body, fields)
	renameChatFields(body)
	return body
}

// renameChatFields lets the operator's fields for Chat Completions hold, whichever API is in use.
func renameChatFields(body map[string]any) {
	for from, to := range map[string]string{
		"reasoning_effort": "reasoning.effort", "verbosity": "text.verbosity",
		"max_tokens": "max_output_tokens", "max_completion_tokens": "max_output_tokens",
	} {
		value, set := body[from]
		if !set {
			continue
		}
		delete(body, from)
		name, inner, nested := strings.Cut(to, ".")
		if nested {
			object := map[string]any{inner: value}
			others, _ := body[name].(map[string]any)
			maps.Copy(object, others)
			value = object
		}
		body[name] = value
	}
}

func responsesItems(m message) (items []any) {
	switch {
	case len(m.Native.Items) > 0:
		for _, item := range m.Native.Items {
			items = append(items, item)
		}
		return items
	case m.Role == roleTool:
		return []any{map[string]any{"type": "function_call_output", "call_id": m.CallID, "output": m.textToSend()}}
	case !m.onlyCalls():
		items = append(items, map[string]any{"type": "message", "role": m.Role, "content": m.responsesContent()})
	}
	for _, c := range m.Calls {
		items = append(items, map[string]any{"type": "function_call", "call_id": c.ID, "name": c.Name, "arguments": c.validArgs()})
	}
	return items
}

// A responsesStream puts a response together from the events of the Responses API.
type responsesStream struct {
	progress
	streamed strings.Builder
	items    []json.RawMessage
}

type responseObject struct {
	Status     string
	Error      json.RawMessage
	Output     []json.RawMessage
	Usage      tokenCount
	Incomplete struct{ Reason string } `json:"incomplete_details"`
}

type responseItem struct {
	Type, Name, Arguments string
	CallID                string `json:"call_id"`
	Encrypted             string `json:"encrypted_content"`
	Content               []struct{ Text, Refusal string }
}

func (s *responsesStream) add(data []byte) string {
	var event struct {
		Type, Object, Delta string
		Item, Error         json.RawMessage
		Response            responseObject
	}
	decodeLoosely(data, &event)
	s.recognized = s.recognized || strings.HasPrefix(event.Type, "response.")
	s.begun = s.begun || strings.HasPrefix(event.Type, "response.output_")
	switch event.Type {
	case "response.output_text.delta", "response.refusal.delta":
		s.streamed.WriteString(event.Delta)
		return event.Delta
	case "response.output_item.done":
		s.addItem(event.Item)
	case "response.completed", "response.incomplete", "response.failed":
		event.Response.Status = cmp.Or(event.Response.Status, strings.TrimPrefix(event.Type, "response."))
		s.end(event.Response)
	default:
		if event.Object == "response" { // from a server that does not stream
			decodeLoosely(data, &event.Response)
			s.end(event.Response)
		} else if event.Type == "error" || present(event.Error) {
			s.providerError = new(readProviderError(data))
		}
	}
	return ""
}

func (s *responsesStream) addItem(raw json.RawMessage) {
	var item responseItem
	if !decodeLoosely(raw, &item) {
		return
	}
	s.items = append(s.items, raw)
	if item.Type == "function_call" {
		s.calls++
	}
}

func (s *responsesStream) end(r responseObject) {
	s.done, s.counted = true, r.Usage
	if len(r.Output) > len(s.items) {
		s.items, s.calls = nil, 0
		for _, item := range r.Output {
			s.addItem(item)
		}
	}
	switch {
	case present(r.Error):
		s.providerError = new(readProviderError(r.Error))
		return
	case r.Status == "completed":
		s.finish = "stop"
	case r.Status == "incomplete" && r.Incomplete.Reason == "content_filter":
		s.finish = "content_filter"
	case r.Status == "incomplete":
		s.finish = "length"
	default:
		s.finish = "error"
	}
	s.begun = true
}

// message keeps the items to send them back, unless the endpoint would refuse them:
// reasoning that is only an id or that nothing follows, and arguments that are no object.
func (s *responsesStream) message() message {
	var m message
	var texts []string
	var item responseItem
	resend := true
	for _, raw := range s.items {
		item = responseItem{}
		decodeLoosely(raw, &item)
		switch item.Type {
		case "message":
			var text strings.Builder
			for _, part := range item.Content {
				text.WriteString(part.Text + part.Refusal)
			}
			texts = append(texts, text.String())
		case "function_call":
			c := call{ID: item.CallID, Name: item.Name, Args: item.Arguments}
			m.Calls, resend = append(m.Calls, c), resend && c.validArgs() == c.Args
		case "reasoning":
			resend = resend && (item.Encrypted != "" || len(item.Content) > 0)
		}
	}
	m.Text = strings.Join(texts, "\n\n")
	if len(m.Text) < s.streamed.Len() { // an item that was cut off is not always sent whole
		m.Text, resend = s.streamed.String(), false
	}
	if resend && item.Type != "reasoning" {
		m.Native.Items = s.items
	}
	return m
}
