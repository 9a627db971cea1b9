package acp

import (
	"fmt"
	"slices"
	"strings"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/rouse/rouse/internal/rules/answer"
	"github.com/rouse/rouse/internal/runner"
	"github.com/rouse/rouse/internal/text/words"
)

// maxMessages bounds the messages in a row with no tool call between them.
// opencode asks its model again, without end, for as long as the stream breaks off.
const maxMessages = 25

var errEndless = fmt.Errorf("it sent over %d MiB of text, with no end in sight", runner.MaxText>>20)

// An answerBuilder puts an agent's chunks of text together into the turn's answer.
type answerBuilder struct {
	said     answer.Transcript
	open     strings.Builder // the message that is coming in, which said has yet to be told
	message  sdk.MessageId   // to which the latest chunk belongs
	calls    []*toolCall     // since the latest text; an agent may name a tool only later
	spoke    bool            // some text has been kept since the latest tool call
	finished bool            // the latest text completed a reply

	// Claude Code repeats each text once it is whole, and so tells it from one that broke off.
	confirms  bool
	confirmed sdk.MessageId

	// opencode's plugin says how many bytes at the start of a message broke off. That can overtake the chunks.
	broken   map[sdk.MessageId]int
	received int // bytes of the latest message
	// The plugin also says how long the last message is, since the end of a steer's prompt can overtake its chunks.
	written textLength

	size     int // bytes of text in the turn
	thought  int // bytes of reasoning since the latest tool call
	messages int // since the latest tool call or reply

	failed  bool
	failure strings.Builder // what came as text after the turn had failed

	// Gemini CLI reports usage after each response that ends in good order, and only then.
	usageFollowed, sendsUsage bool
}

// add takes a chunk of a message, and returns it as those who watch should see it.
func (s *answerBuilder) add(id sdk.MessageId, text string) (shown string, err error) {
	if s.size += len(text); s.size > runner.MaxText {
		return "", errEndless
	}
	if s.failed {
		s.failure.WriteString(text)
		return "", nil
	}
	shown, s.usageFollowed = text, false
	if id != s.message {
		if s.messages > 0 {
			shown = "\n\n" + text
		}
		if s.messages++; s.messages > maxMessages {
			return "", fmt.Errorf("its model's stream keeps breaking off: it began %d messages in a row", maxMessages)
		}
		if s.confirms {
			s.retract()
		}
		s.keep()
		s.message, s.received = id, 0
	}
	s.received += len(text)
	if id == "" || id != s.confirmed {
		s.open.WriteString(text)
	}
	return shown, nil
}

// lacksText reports whether some chunks of the last message that was written have yet to come.
func (s *answerBuilder) lacksText() bool {
	return s.written.Bytes > 0 && (s.message != s.written.MessageID || s.received < s.written.Bytes)
}

// confirm takes a whole text, in place of its chunks.
func (s *answerBuilder) confirm(id sdk.MessageId, text string) error {
	if s.size += max(0, len(text)-s.open.Len()); s.size > runner.MaxText {
		return errEndless
	}
	s.retract()
	s.open.WriteString(text)
	s.keep()
	s.confirmed = id
	return nil
}

// retract drops the message that is coming in.
func (s *answerBuilder) retract() { s.open.Reset() }

// keep makes the message that has come in part of the answer.
func (s *answerBuilder) keep() {
	text := s.open.String()
	s.open.Reset()
	if broken := s.broken[s.message]; broken > 0 {
		text = words.Suffix(text, max(0, s.received-broken))
	}
	if text == "" {
		return
	}
	if s.finished { // only now, since the last reply of all may yet be marked as cut off
		s.said.Finish()
	}
	if slices.ContainsFunc(s.calls, func(c *toolCall) bool { return !c.own }) {
		s.said.Work()
	}
	s.said.Say(text)
	s.calls, s.finished, s.spoke = s.calls[:0], false, true
}

func (s *answerBuilder) call(c *toolCall) {
	s.keep()
	if len(s.calls) < maxTrackedCalls {
		s.calls = append(s.calls, c)
	}
	s.thought, s.messages, s.spoke = 0, 0, false
}

// finish notes that what the agent has said since its last tool call, if anything, is a complete reply.
func (s *answerBuilder) finish() {
	if s.lacksText() && s.message == s.written.MessageID {
		return
	}
	s.keep()
	s.finished, s.messages = s.finished || s.spoke, 0
}

// fail notes that the turn has failed, and that any more text says why.
func (s *answerBuilder) fail() {
	s.keep()
	s.failed = true
}

// answer returns the answer so far.
func (s *answerBuilder) answer() string {
	s.keep()
	return s.said.Answer()
}
