package pi

import (
	"cmp"
	"fmt"
	"time"

	"github.com/rouse/rouse/internal/rules/answer"
	"github.com/rouse/rouse/internal/runner"
)

// A tracker follows what the model says in one turn.
type tracker struct {
	said answer.Transcript
	last message // the model's latest response

	// open is the text of a response that is coming in, or that did not end well.
	// pi may ask again, and then the next response takes its place.
	open     []byte
	streamed int // bytes of the response that is coming in, reasoning included
	total    int // bytes of text in said

	calledTool bool
	retryAt    time.Time // as the latest refusal for a limit gave it
}

// stream takes a piece of the response that is coming in.
func (t *tracker) stream(kind, delta string) error {
	if t.streamed == 0 {
		t.open, t.last = nil, message{}
	}
	if t.streamed += len(delta); t.streamed > runner.MaxText {
		return fmt.Errorf("pi's model sent over %d MiB in one response, with no end in sight", runner.MaxText>>20)
	}
	if kind == "text_delta" {
		t.open = append(t.open, delta...)
	}
	return nil
}

// responded takes a response that has ended.
func (t *tracker) responded(m message) error {
	t.last, t.open, t.streamed = m, []byte(m.text()), 0
	if t.total+len(t.open) > runner.MaxText {
		return fmt.Errorf("pi's model sent over %d MiB of text, with no end in sight", runner.MaxText>>20)
	}
	if !m.failed() && !m.cutOff() {
		t.keep()
	}
	return nil
}

// keep makes the open text part of the answer.
func (t *tracker) keep() {
	t.said.Say(string(t.open))
	if t.last.cutOff() {
		t.said.CutOff()
	}
	t.total, t.open = t.total+len(t.open), nil
}

func (t *tracker) called(tool string) {
	t.keep()
	if t.calledTool = true; !runner.IsOwnTool(tool) {
		t.said.Work()
	}
}

// steered notes that a steer has entered the history.
func (t *tracker) steered() {
	if t.last.StopReason == "stop" || t.last.cutOff() {
		t.keep()
		t.said.Finish()
	}
	t.open, t.last = nil, message{}
}

// answer returns the answer so far.
func (t *tracker) answer() string {
	t.keep()
	return t.said.Answer()
}

// checkEnding says what is wrong with the way the last response ended, if anything is.
func (t *tracker) checkEnding() error {
	switch {
	case t.last.failed():
		return fmt.Errorf("pi's model failed: %w", t.failure(cmp.Or(t.last.ErrorMessage, t.last.StopReason)))
	case t.last.cutOff() && t.answer() == "":
		return fmt.Errorf("pi failed: %w", runner.ErrNoRoom)
	}
	return nil
}

func (m message) failed() bool { return m.StopReason == "error" || m.StopReason == "aborted" }
func (m message) cutOff() bool { return m.StopReason == "length" }
