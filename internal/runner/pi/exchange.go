package pi

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/rouse/rouse/internal/runner"
	"github.com/rouse/rouse/wake"
)

// An exchange is the commands and records of one turn.
type exchange struct {
	turn  wake.Turn
	conn  *conn
	reply wake.Reply
	// dialog answers a question of pi's. It returns at once, so that pi's output is still read while the operator decides.
	dialog func(record)

	accepted bool   // what pi says from here on is about this turn
	begun    bool   // the prompt is in pi's history
	settled  bool   // pi will do no more by itself
	tool     string // the tool that is running
	tracker  tracker

	historySize int64 // before the turn
	compacted   bool  // pi has replaced part of its history by a summary

	// pi gets one steer at a time, so that it is always known whether that one has entered.
	steer  *wake.Steer
	queued bool // pi has said that it holds the steer
}

// run takes the turn. After an error pi has ended, and all its output has been read.
func (x *exchange) run(ctx context.Context, c *conn) error {
	x.conn = c
	var relays sync.WaitGroup
	defer relays.Wait()
	asking, stopAsking := context.WithCancel(ctx)
	defer stopAsking()
	x.dialog = func(rec record) { c.answerDialog(rec, x.turn) }
	if x.turn.Ask != nil {
		x.dialog = func(rec record) { relays.Go(func() { c.relayDialog(asking, rec, x.turn) }) }
	}
	unbind := c.Bind(ctx)
	err := x.converse(images(ctx, x.turn))
	if !unbind() {
		err = fmt.Errorf("pi was stopped %s: %w", x.doing(), context.Cause(ctx))
	}
	x.reply.Answer = x.tracker.answer()
	if err == nil {
		return nil
	}
	c.Kill(err)
	for rec := range c.records { // what it spent and took before it ended still counts
		x.recordEffects(rec)
	}
	return Program().Explain(err, c.Stderr)
}

func (x *exchange) converse(images []image) error {
	x.conn.send(command{Type: "prompt", Message: literal(x.turn.Prompt), Images: images})
	for !x.settled {
		if _, err := x.step(); err != nil {
			return err
		}
	}
	if err := x.withdrawSteer(); err != nil {
		return err
	}
	return x.tracker.checkEnding()
}

// step waits for pi's next record and handles it. Meanwhile it passes a steer on.
func (x *exchange) step() (record, error) {
	var steers <-chan wake.Steer
	if x.begun && !x.settled && x.steer == nil {
		steers = x.turn.Steers
	}
	for {
		select {
		case steer, ok := <-steers:
			if steers = nil; ok {
				x.steer, x.queued = &steer, false
				x.conn.send(command{Type: "steer", Message: literal(steer.Prompt)})
			}
		case rec, ok := <-x.conn.records:
			if !ok {
				return rec, fmt.Errorf("pi failed %s: %w", x.doing(), x.conn.Wait())
			}
			x.recordEffects(rec)
			return rec, x.handle(rec)
		}
	}
}

// recordEffects records what counts even if the turn fails: its cost, and what entered the history.
func (x *exchange) recordEffects(rec record) {
	switch rec.Type {
	case "compaction_end":
		x.addUsage(rec.Result.Usage)
	case "entry_appended":
		x.addUsage(rec.Entry.Usage)
	case "message_end":
		x.addUsage(rec.Message.Usage)
		if rec.Message.Role != "user" || !x.accepted {
			return
		}
		x.begun, x.reply.Context = true, []byte(historyFile)
		if x.steer == nil || rec.Message.text() != literal(x.steer.Prompt) {
			return
		}
		x.steerTaken()
		x.tracker.steered()
	}
}

func (x *exchange) addUsage(u usage) {
	x.reply.Usage.InputTokens += u.Input + u.CacheRead + u.CacheWrite
	x.reply.Usage.OutputTokens += u.Output
	x.reply.Usage.USD += u.Cost.Total
}

func (x *exchange) handle(rec record) error {
	switch rec.Type {
	case "response":
		return x.response(rec)
	case "message_update":
		update := rec.AssistantMessageEvent
		if update.Type == "text_delta" && update.Delta != "" {
			x.turn.Observe(wake.Activity{Text: update.Delta})
		}
		return x.tracker.stream(update.Type, update.Delta)
	case "message_end":
		if rec.Message.Role == "assistant" {
			return x.tracker.responded(rec.Message)
		}
	case "tool_execution_start":
		x.tracker.called(rec.ToolName)
		x.tool = rec.ToolName
		x.turn.Observe(wake.Activity{Tool: rec.ToolName, Input: string(rec.Args), CallID: rec.ToolCallID})
		if !x.turn.Approve && x.turn.Ask == nil && !runner.IsOwnTool(rec.ToolName) && !slices.Contains(readingTools, rec.ToolName) {
			x.notice("denied the tool call %.80q: %v", rec.ToolName, runner.ErrNoApprove)
		}
	case "tool_execution_end":
		x.turn.Observe(wake.Activity{Result: &wake.ToolResult{Text: rec.Result.output(), Failed: rec.IsError}, CallID: rec.ToolCallID})
	case "compaction_end":
		x.compacted = x.compacted || rec.Result.Summary != ""
	case "turn_end":
		x.tool = ""
	case "auto_retry_start":
		x.notice("pi tries its model again after: %.200s", rec.ErrorMessage)
	case "extension_error":
		x.notice("pi's extension %.200s failed: %.200s", rec.ExtensionPath, rec.Error)
	case "extension_ui_request":
		if rec.isDialog() {
			x.dialog(rec)
		} else if rec.StatusKey == limitStatus {
			x.tracker.noteRetryAfter(rec.StatusText)
		}
	case "agent_settled":
		if x.settled = x.accepted; x.settled && rec.Aborted {
			return errors.New("pi aborted the turn; one of its extensions may have told it to")
		}
	}
	return nil
}

func (x *exchange) response(rec record) error {
	handled := rec.Data.Disposition == "handled" // by an extension, in place of the model
	switch {
	case rec.Command == "steer" && x.steer != nil:
		switch {
		case !rec.Success:
			x.steer = nil
		case handled:
			x.steerTaken()
		default:
			x.queued = true
		}
	case !rec.Success:
		return fmt.Errorf("pi refused the %s: %w", rec.Command, &runner.AgentError{Text: rec.Error})
	case rec.Command == "prompt":
		x.accepted, x.settled, x.tracker = true, handled, tracker{}
	}
	return nil
}

// withdrawSteer takes back a steer that came too late, which pi would otherwise
// keep for the next turn.
func (x *exchange) withdrawSteer() error {
	// pi handles commands side by side, so the clearing could overtake the steer.
	for x.steer != nil && !x.queued {
		if _, err := x.step(); err != nil {
			return err
		}
	}
	if x.steer == nil {
		return nil
	}
	x.conn.send(command{Type: "clear_queue"})
	for {
		rec, err := x.step()
		if err != nil {
			return err
		}
		if rec.Command == "clear_queue" {
			if x.steer != nil && len(rec.Data.Steering) == 0 {
				x.steerTaken() // it entered, in words that an extension had changed
			}
			return nil
		}
	}
}

func (x *exchange) steerTaken() {
	x.steer.Taken()
	x.steer = nil
}

func (x *exchange) notice(format string, args ...any) {
	x.turn.Observe(wake.Activity{Notice: fmt.Sprintf(format, args...)})
}

// doing says where the turn stands, to tell a slow tool from a slow model.
func (x *exchange) doing() string {
	switch {
	case !x.begun:
		return "before it took the prompt"
	case x.tool != "":
		return fmt.Sprintf("while running the tool %.64q", x.tool)
	default:
		return "while waiting for its model"
	}
}
