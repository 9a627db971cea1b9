package acp

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/rouse/rouse/wake"
)

// cancelGrace is how long a stopped agent has to say what the turn cost, and one that is done to send the rest of its text.
const cancelGrace = time.Second

// Some agents end the turn at a denial, and wait for the person to say what to do instead.
// They are sent nudge, up to maxNudges times in a turn.
const (
	nudge     = "That tool call was denied, as others like it will be in this turn. Go on without it, and give your answer."
	maxNudges = 3
)

// An exchange is the requests and responses of one turn.
type exchange struct {
	*session
	turn    wake.Turn
	tracker *tracker
	usage   wake.Usage

	outcomes chan outcome
	waiting  int // requests with no outcome yet
	prompts  int // those that have ended
	nudges   int
	reported bool // some outcome has had a count of tokens

	// One steer is with the agent at a time, so that they keep their order.
	steer   *wake.Steer
	refused bool // the agent turned one down, so later ones wait behind it
}

// An outcome is the agent's answer to a prompt or to a steer.
type outcome struct {
	steer *wake.Steer // nil for the turn's own prompt
	err   error

	StopReason sdk.StopReason
	Usage      *sdk.Usage
}

// runTurn runs one turn. After an error the agent has ended.
func (s *session) runTurn(ctx context.Context, turn wake.Turn) (reply wake.Reply, calledTool bool, err error) {
	x := &exchange{session: s, turn: turn, tracker: newTracker(turn, s.id), outcomes: make(chan outcome)}
	x.tracker.confirms = s.profile.confirmsTexts
	ctx, end := context.WithCancel(ctx)
	defer end()
	x.tracker.turnCtx = ctx
	s.locked(func() { s.tracker = x.tracker })
	err = x.run(ctx)
	if err != nil {
		s.Stop()
		for x.waiting > 0 { // what it spent before it ended still counts
			x.countOutcome(<-x.outcomes)
		}
		x.checkSteer()
		err = s.fail(err)
	}

	var b bookmark
	s.locked(func() {
		s.tracker = nil
		x.usage.USD, b = s.meter.bill(), bookmark{s.id, s.meter.cost}
	})
	reply = wake.Reply{Answer: x.tracker.answer(), Usage: x.usage}
	// An agent that fails at its first prompt may have saved no session. Storing its id would make the next turn report a lost context.
	if err == nil || x.usage.USD > 0 || len(turn.Conversation.Context) > 0 {
		reply.Context, _ = json.Marshal(b) // its numbers came from JSON
	}
	return reply, x.tracker.called, err
}

func (x *exchange) run(ctx context.Context) error {
	x.prompt(x.preface+x.turn.Prompt, nil, x.images(ctx, x.turn)...)
	x.preface = ""
	steers := x.turn.Steers
	for x.waiting > 0 {
		var offered <-chan wake.Steer
		if x.canSteer() {
			offered = steers
		}
		select {
		case steer, ok := <-offered:
			if ok {
				x.sendSteer(&steer)
			} else {
				steers = nil
			}
		case <-x.tracker.changed:
			x.checkSteer()
			if err := x.checkLongWait(); err != nil {
				x.cancel()
				return fmt.Errorf("%s was refused by its model: %w", x.profile.label(), err)
			}
		case o := <-x.outcomes:
			if err := x.handle(o); err != nil {
				return fmt.Errorf("%s failed %s: %w", x.profile.label(), x.doing(), err)
			}
		case <-ctx.Done():
			err := fmt.Errorf("%s was stopped %s: %w", x.profile.label(), x.doing(), context.Cause(ctx))
			x.cancel()
			return err
		}
	}
	if x.steer != nil && x.steerAccepted() {
		x.steerTaken() // an agent does not end a turn with a steer in hand
	}
	x.awaitText()
	return nil
}

// awaitText waits a moment for the text that the agent has written and not yet sent.
func (x *exchange) awaitText() {
	for patience := time.After(x.grace); ; {
		var lacks bool
		if x.locked(func() { lacks = x.tracker.lacksText() }); !lacks {
			return
		}
		select {
		case <-x.tracker.changed:
		case <-patience:
			return
		}
	}
}

// request makes a request whose answer arrives in outcomes.
func (x *exchange) request(method string, params any, steer *wake.Steer) {
	x.waiting++
	go func() {
		o, err := call[outcome](x.conn, method, params)
		o.steer, o.err = steer, err
		x.outcomes <- o
	}()
}

func (x *exchange) prompt(text string, steer *wake.Steer, images ...sdk.ContentBlock) {
	x.request(sdk.AgentMethodSessionPrompt, sdk.PromptRequest{SessionId: x.id, Prompt: append(blocks(literal(text)), images...)}, steer)
}

// literal keeps an agent from reading a message as a command of its own, such as /logout.
func literal(text string) string {
	if start := strings.TrimSpace(text); strings.HasPrefix(start, "/") || strings.HasPrefix(start, "$") {
		return "Message:\n" + text
	}
	return text
}

func (x *exchange) countOutcome(o outcome) {
	x.waiting--
	if o.StopReason == "" {
		return
	}
	x.reported = x.reported || o.Usage != nil
	if x.prompts++; x.prompts == 1 || x.profile.steering != joinedPrompt {
		x.profile.addTokens(&x.usage, o.Usage)
	}
}

func (x *exchange) handle(o outcome) error {
	x.countOutcome(o)
	x.checkSteer()
	if o.steer != nil && x.profile.steering == steerRequest {
		if o.steer == x.steer && !x.steerAccepted() {
			x.steer, x.refused = nil, true
		}
		return nil
	}
	if o.err != nil {
		return x.classify(o.err)
	}
	if o.steer != nil && o.steer == x.steer && o.StopReason != sdk.StopReasonCancelled {
		x.steerTaken()
	}
	if x.stoppedAtDenial(o.StopReason) {
		return x.continueAfterDenial()
	}
	return x.checkEnding(o.StopReason)
}

func (x *exchange) stoppedAtDenial(reason sdk.StopReason) (stopped bool) {
	x.locked(func() { stopped, x.tracker.denied = x.tracker.denied && !x.tracker.failed, false })
	goesOn := x.waiting > 0 && x.profile.steering != steerRequest // with a steer's prompt
	return stopped && !goesOn && (reason == sdk.StopReasonCancelled || reason == sdk.StopReasonEndTurn)
}

// continueAfterDenial has an agent that stopped at a denial finish its turn.
func (x *exchange) continueAfterDenial() error {
	if x.nudges++; x.nudges > maxNudges {
		return errors.New("it keeps asking for permission; give the turn the approve grant, or a task that needs none")
	}
	if x.profile.steering == steerRequest && x.steer != nil {
		x.steer, x.refused = nil, true // it went with the prompt that held it
	}
	x.prompt(nudge, nil)
	return nil
}

// cancel asks the agent to end the turn, so that it saves its history and reports its usage.
func (x *exchange) cancel() {
	defer time.AfterFunc(x.grace, func() { x.Kill(context.Canceled) }).Stop()
	_ = x.rpc.SendNotification(context.Background(), sdk.AgentMethodSessionCancel, sdk.CancelNotification{SessionId: x.id})
	for x.waiting > 0 {
		x.countOutcome(<-x.outcomes)
	}
}

func (x *exchange) doing() (what string) {
	x.locked(func() { what = x.tracker.doing() })
	return what
}

// canSteer is false until the agent is at work on the prompt, which a steer must not overtake.
func (x *exchange) canSteer() (begun bool) {
	x.locked(func() { begun = x.tracker.begun })
	return begun && x.profile.steering != noSteering && x.steer == nil && !x.refused
}

func (x *exchange) sendSteer(steer *wake.Steer) {
	x.steer = steer
	x.locked(func() { x.tracker.steerPause, x.tracker.steerAccepted = x.tracker.pauses+1, false })
	if x.profile.steering != steerRequest {
		x.prompt(steer.Prompt, steer)
		return
	}
	x.request("_session/steering", map[string]any{
		"sessionId": x.id, "prompt": blocks(literal(steer.Prompt)),
		// Without this, a steer that comes too late starts a turn that nobody waits for.
		"_meta": map[string]any{"steering": map[string]string{"idleBehavior": "promptRequired"}},
	}, steer)
}

// checkSteer reports a steer as taken as soon as it has entered, so that a stop cannot double it.
func (x *exchange) checkSteer() {
	if x.steer == nil || x.profile.steering == steerRequest && !x.steerAccepted() {
		return
	}
	var entered bool
	x.locked(func() { entered = !x.tracker.steerWaits() })
	if entered {
		x.steerTaken()
	}
}

func (x *exchange) steerAccepted() (held bool) {
	x.locked(func() { held = x.tracker.steerAccepted })
	return held
}

func (x *exchange) steerTaken() {
	x.steer.Taken()
	x.steer = nil
}
