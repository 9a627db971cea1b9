package openai

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/rouse/rouse/internal/rules/answer"
	"github.com/rouse/rouse/wake"
)

const maxRounds = 100 // responses of the model in one turn

// failedTurnNote ends the history of a failed turn, whose tools may have confirmed
// bookings that the failure undid.
const failedTurnNote = "[This turn failed or was stopped here. The commands above did run, but what it booked may not have been kept.]"

// A session is the state of one turn. The model is sent past, current and unanswered, in that order.
type session struct {
	*Runner
	turn wake.Turn

	past       history // the earlier turns
	current    history // this turn, from its prompt on; empty until the model has answered that
	unanswered history // joins current once the model has answered it, so that a retry doubles nothing

	steers         []wake.Steer // those in unanswered
	steered        []string     // the prompts of those taken
	steersDeferred bool         // a steer was left for the next turn, so the later ones are too

	reminded bool   // the model wrote a call as text, and was told how to make one
	heldText string // what it wrote around that call

	compacted        bool // past is shorter than what was stored
	dropped          bool // some of what past has lost is in no summary
	summaryPostponed bool // a summary failed, so this turn asks for another only if a request is refused
	maxTokens        int  // if not zero, a lower window than the runner's, after an overflow

	transcript answer.Transcript
	usage      wake.Usage
}

func newSession(r *Runner, turn wake.Turn) *session {
	s := &session{Runner: r, turn: turn, unanswered: history{{Role: roleUser, Text: turn.Prompt}}}
	var err error
	if s.past, err = decode(turn.Conversation.Context); err != nil {
		s.notice("the conversation starts afresh, since its history cannot be read: %v", err)
	}
	return s
}

// converse runs the turn's loop.
func (s *session) converse(ctx context.Context) error {
	for range maxRounds {
		said, err := s.respond(ctx)
		if err != nil {
			return err
		}
		if len(s.current) == 0 && said.blank() {
			return errors.New("the model's response was empty, with no output tokens; " + adviceServer)
		}
		s.accept(said.message)

		reminder, err := s.recordText(said)
		if err != nil {
			return err
		}
		if reminder != "" {
			s.unanswered = history{{Role: roleUser, Text: reminder}}
			continue
		}
		for _, c := range said.Calls {
			s.current = append(s.current, message{Role: roleTool, CallID: c.ID, Text: s.call(ctx, c)})
		}
		s.takeSteers()
		if len(said.Calls) == 0 {
			if len(s.steers) == 0 {
				return nil
			}
			s.transcript.Finish()
		}
	}
	return fmt.Errorf("the model had not finished after %d rounds of tool calls; give it a smaller task, or use a more capable model", maxRounds)
}

// respond gets the model's next response. It shortens the history as far as that takes.
func (s *session) respond(ctx context.Context) (response, error) {
	s.makeRoom(ctx)
	for overflows := 0; ; {
		req := s.request()
		said, err := s.ask(ctx, req)
		refused, _ := errors.AsType[*failure](err)
		switch {
		case refused == nil:
			return said, err
		case refused.kind == staleReasoning && req.messages.hasNative():
			s.past, s.current = s.past.plain(), s.current.plain()
		case refused.mayBeImages() && s.dropImages(refused):
		case refused.kind != overflow:
			return said, err
		default:
			if err := s.handleOverflow(ctx, req, refused, overflows); err != nil {
				return said, err
			}
			overflows++
		}
	}
}

// handleOverflow shortens a request that was refused for its size, or returns the error that ends the turn.
func (s *session) handleOverflow(ctx context.Context, req request, refused *failure, earlierOverflows int) error {
	if earlierOverflows < maxOverflows {
		if shorter, err := s.shrink(ctx, req.tokens(), refused.window); shorter || err != nil {
			return err
		}
	}
	switch {
	case s.dropImages(refused):
		return nil
	case len(s.current) == 0:
		return fmt.Errorf("%w: %w", wake.ErrTooLong, refused)
	}
	return refused
}

func (s *session) request() request {
	return request{
		system:   s.instructions,
		messages: slices.Concat(s.past, s.current, s.unanswered),
		tools:    s.tools(),
		onText:   func(text string) { s.turn.Observe(wake.Activity{Text: text}) },
	}
}

// ask makes one request, and counts its cost even if it fails.
func (s *session) ask(ctx context.Context, req request) (response, error) {
	before := s.Runner.window()
	said, err := s.endpoint.complete(ctx, req, s.notice)
	s.usage.InputTokens += said.usage.InputTokens
	s.usage.OutputTokens += said.usage.OutputTokens
	if now := s.Runner.window(); now < before {
		s.notice("%s", s.smallWindow(now))
	}
	return said, err
}

// accept enters the model's response in the history, with what it answers.
func (s *session) accept(said message) {
	s.current = append(append(s.current, s.unanswered...), said)
	for _, steer := range s.steers {
		steer.Taken()
		s.steered = append(s.steered, steer.Prompt)
	}
	s.unanswered, s.steers = nil, nil
}

// recordText adds a response's text to the answer. If the text holds a call
// that the model meant to make, it returns what to tell the model.
func (s *session) recordText(said response) (reminder string, _ error) {
	text := answer.Clean(said.Text)
	written, found := findWrittenCall(text, s.tools())
	switch {
	case !found:
	case len(said.Calls) > 0 && !written.fenced:
		said.Text = written.around // the server made a call of it, and left it in the text too
	case len(said.Calls) > 0 || s.reminded && written.fenced:
	case s.reminded:
		return "", errors.New("the model writes its tool calls as text; switch on the server's tool parser, or use a model that supports tools")
	default:
		s.notice("the model wrote a tool call as text, and is told to make the call")
		s.reminded, s.heldText = true, written.around
		return callReminder, nil
	}
	if opening, _, _ := strings.Cut(s.heldText, "\n"); !strings.Contains(text, opening) {
		s.transcript.Say(s.heldText)
	}
	s.heldText = ""
	s.transcript.Say(said.Text)
	if said.cut && len(said.Calls) == 0 {
		s.transcript.CutOff()
	}
	return "", nil
}

// takeSteers makes one message of the steers on offer: some chat templates refuse two user
// messages in a row. One that is too long waits for a turn of its own, where it can fail alone.
func (s *session) takeSteers() {
	var prompts []string
	for room := s.PromptLimit(); !s.steersDeferred; {
		steer, waiting := s.nextSteer()
		if !waiting {
			break
		}
		if room -= len(steer.Prompt); room < 0 {
			s.steersDeferred = true
			break
		}
		s.steers, prompts = append(s.steers, steer), append(prompts, steer.Prompt)
	}
	if len(prompts) > 0 {
		s.unanswered = history{{Role: roleUser, Text: strings.Join(prompts, "\n\n")}}
	}
}

func (s *session) nextSteer() (_ wake.Steer, waiting bool) {
	select {
	case steer, open := <-s.turn.Steers:
		return steer, open
	default:
		return wake.Steer{}, false
	}
}

// historyToStore returns the history as a turn that ended with err leaves it.
func (s *session) historyToStore(err error) history {
	switch {
	case err == nil:
	case len(s.current) > 0:
		if last := s.current[len(s.current)-1]; last.Role == roleAssistant {
			s.current[len(s.current)-1] = message{Role: roleAssistant, Text: last.Text + "\n\n" + failedTurnNote}
		} else {
			s.current = append(s.current, message{Role: roleAssistant, Text: failedTurnNote})
		}
	case s.dropped || errors.Is(err, wake.ErrTooLong):
		// The turn failed before the model answered, so what was dropped to make room for it is put back.
		s.past, _ = decode(s.turn.Conversation.Context)
	}
	return slices.Concat(s.past, s.current)
}

func (s *session) notice(format string, args ...any) {
	s.turn.Observe(wake.Activity{Notice: fmt.Sprintf(format, args...)})
}
