package openai

import (
	"bufio"
	"bytes"
	"cmp"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"slices"
	"strings"

	"github.com/rouse/rouse/internal/rules/answer"
	"github.com/rouse/rouse/internal/text/words"
	"github.com/rouse/rouse/wake"
)

const (
	maxResponse = 32 << 20 // bytes; a stream spends about 250 on each token
	maxCalls    = 100      // in one response
	doneMark    = "[DONE]"
)

var (
	errEndless = fmt.Errorf("the answer had not ended after %d MiB", maxResponse>>20)
	errNotJSON = errors.New("not JSON")
)

// A stream puts a response together from the events of one API.
type stream interface {
	// add takes an event, and returns the text that is new in it.
	add(event []byte) (text string)
	message() message
	state() *progress
}

// progress is what both APIs tell about a response.
type progress struct {
	recognized    bool // an event was one of this API
	begun         bool // the model has begun
	done          bool // no event will follow
	calls         int
	finish        string // as Chat Completions names it
	providerError *providerError
	counted       tokenCount
	fingerprint   string
}

func (p *progress) state() *progress { return p }

// A tokenCount is the usage that an endpoint reports, under the names of either API.
type tokenCount struct {
	Prompt     int `json:"prompt_tokens"`
	Completion int `json:"completion_tokens"`
	Input      int `json:"input_tokens"`
	Output     int `json:"output_tokens"`
	Total      int `json:"total_tokens"`
}

func (c tokenCount) input() int { return max(0, c.Prompt, c.Input) }

// output counts what only the total shows, which is where Gemini puts its reasoning.
func (c tokenCount) output() int { return max(0, c.Completion, c.Output, c.Total-c.input()) }

// read reads a response to its end. It fails unless that is whole.
func (e *endpoint) read(body io.Reader, s stream, req request) (response, *failure) {
	p := s.state()
	var broke error
	var spoke bool
	for event, err := range jsonValues(body) {
		if broke = err; err != nil {
			break
		}
		if text := s.add(event); text != "" {
			spoke = true
			req.onText(text)
		}
		if p.done || p.providerError != nil || p.calls > maxCalls || req.trial && p.begun {
			break
		}
	}
	said := newResponse(s.message(), p, req)
	switch {
	case p.providerError != nil:
		f := e.reported("the response ended in the error", *p.providerError)
		if f.kind == temporary && (spoke || p.finish == "error") {
			f.kind = permanent // the model failed at its work, which may well happen again
		}
		return said, f
	case req.trial && p.begun:
		return said, nil
	}
	return said, cmp.Or(e.checkStream(p, broke), e.checkResponse(said, p.finish))
}

func newResponse(m message, p *progress, req request) response {
	m.Role, m.Text = roleAssistant, words.Valid(m.Text)
	for i := range m.Calls {
		c := &m.Calls[i]
		if c.ID == "" || slices.ContainsFunc(m.Calls[:i], func(earlier call) bool { return earlier.ID == c.ID }) {
			c.ID, m.Native.Items = rand.Text()[:shortIDLength], nil // the items have the old id
		}
		c.Args = cmp.Or(strings.TrimSpace(c.Args), "{}")
	}
	input, output := p.counted.input(), p.counted.output()
	said := response{message: m, cut: slices.Contains([]string{"length", "model_length", "max_tokens"}, p.finish), noOutput: input > 0 && output == 0}
	if p.begun && input+output == 0 {
		input, output = req.tokens(), m.tokens()
	}
	said.usage = wake.Usage{InputTokens: int64(input), OutputTokens: int64(output)}
	return said
}

// checkStream fails a stream that did not reach its end. broke is why reading stopped, if not at the end of the body.
func (e *endpoint) checkStream(p *progress, broke error) *failure {
	switch {
	case p.calls > maxCalls:
		return e.fail(permanent, fmt.Sprintf("the model made over %d tool calls at once", maxCalls), "use a more capable model")
	case p.finish != "":
		return nil // at most the usage is lost
	case errors.Is(broke, errEndless):
		return e.fail(permanent, broke.Error(), "limit the model's output on the server, or use another model")
	case broke != nil && !errors.Is(broke, errNotJSON):
		return e.fail(temporary, fmt.Sprintf("the answer broke off (%v)", broke), adviceServer)
	case !p.recognized:
		return e.fail(notAStream, "what it sent is not a stream of a model's answer", "check that baseUrl is that of an OpenAI-compatible API, which mostly ends in /v1")
	case !p.begun || !p.done:
		return e.fail(permanent, "the answer broke off", adviceServer)
	}
	return nil
}

// checkResponse fails a response that arrived whole, and yet is no answer.
func (e *endpoint) checkResponse(said response, finish string) *failure {
	empty := len(said.Calls) == 0 && answer.Clean(said.Text) == ""
	stopped := fmt.Sprintf("the model stopped with the reason %.60q", finish)
	switch {
	case strings.HasPrefix(finish, "content_filter"), finish == "refusal":
		return e.fail(filtered, "its content filter withheld the answer", "reword the prompt")
	case finish == "insufficient_system_resource", strings.Contains(finish, "malformed_function_call"): // DeepSeek, Gemini
		return e.fail(temporary, stopped, "")
	case strings.Contains(finish, "error"), finish == "abort":
		return e.fail(permanent, stopped, adviceServer)
	case said.cut && empty:
		return e.fail(outOfTokens, "the model ran out of tokens before it answered", "raise the limit on its output, or lower its reasoning effort")
	case empty && !slices.Contains([]string{"stop", "end_turn", "eos"}, finish):
		return e.fail(permanent, stopped+", and said nothing", adviceServer)
	case slices.ContainsFunc(said.Calls, func(c call) bool { return c.Name == "" }):
		return e.fail(permanent, "it sent a tool call with no name", "check that the server and the model support tools")
	}
	return nil
}

// jsonValues yields each JSON value in a body, and [doneMark]. The body should be server-sent events,
// but a reader of those would skip what servers also send: an error as bare JSON or as
// a field named "error", a response that is not streamed, and a last event with no blank line.
func jsonValues(body io.Reader) iter.Seq2[[]byte, error] {
	return func(yield func([]byte, error) bool) {
		limited := &io.LimitedReader{R: body, N: maxResponse}
		lines := bufio.NewScanner(limited)
		lines.Buffer(nil, maxResponse+1)
		var value []byte
		for lines.Scan() {
			line, isData := payload(lines.Bytes())
			if !isData {
				continue
			}
			first := len(value) == 0
			value = append(value, line...)
			// An indented line ends no value, so one of many lines is checked only once.
			if mayEnd := first || line[0] == '}' || line[0] == ']'; mayEnd && (json.Valid(value) || string(value) == doneMark) {
				if !yield(value, nil) {
					return
				}
				value = nil
			}
		}
		switch {
		case limited.N == 0:
			yield(nil, errEndless)
		case lines.Err() != nil:
			yield(nil, lines.Err())
		case json.Valid(value):
			yield(value, nil)
		case len(value) > 0:
			yield(nil, errNotJSON)
		}
	}
}

// payload returns the part of a line that belongs to a JSON value, if any does.
func payload(line []byte) (_ []byte, isData bool) {
	name, rest, isField := bytes.Cut(line, []byte(":"))
	switch rest = bytes.TrimSpace(rest); {
	case !isField:
	case string(name) == "data":
		return rest, len(rest) > 0
	case string(name) == "error": // llama.cpp
		return fmt.Appendf(nil, `{"error":%s}`, asJSON(rest)), true
	case slices.Contains([]string{"", "event", "id", "retry"}, string(name)):
		return nil, false
	}
	return line, len(bytes.TrimSpace(line)) > 0
}

// asJSON quotes text unless it is JSON already.
func asJSON(text []byte) []byte {
	if json.Valid(text) {
		return text
	}
	quoted, _ := json.Marshal(string(text)) // a string cannot fail
	return quoted
}

// decodeLoosely fills in the fields of v that have the expected type, and reports whether data is JSON.
// Numbers keep their digits.
func decodeLoosely(data []byte, v any) bool {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	err := decoder.Decode(v)
	_, mistyped := errors.AsType[*json.UnmarshalTypeError](err)
	return err == nil || mistyped
}

// present reports whether a field was sent with a value.
func present(field json.RawMessage) bool {
	return !slices.Contains([]string{"", "null", "false", `""`, "{}"}, string(field))
}
