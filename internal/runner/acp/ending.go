package acp

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/rouse/rouse/internal/runner"
	"github.com/rouse/rouse/wake"
)

var errBroken = errors.New("the model's response broke off or was empty, and the agent does not say why")

// checkEnding says what is wrong with the way a prompt ended, if anything is.
func (x *exchange) checkEnding(reason sdk.StopReason) error {
	var failed, broken bool
	var failure string
	x.locked(func() {
		failed, failure = x.tracker.failed, x.tracker.failure.String()
		broken = x.waiting == 0 && x.brokeOff()
	})
	switch {
	case failed:
		return x.classify(&runner.AgentError{Text: cmp.Or(failure, "it gave no cause"), Limited: codexGaveUp(failure)})
	case reason == sdk.StopReasonMaxTokens:
		return x.cutOff()
	case reason != sdk.StopReasonEndTurn:
		return fmt.Errorf("it gave up the turn, for the reason %.64q", reason)
	case broken:
		return errBroken
	}
	return nil
}

// brokeOff reports whether the last response was broken or empty, although the stop reason is the normal one.
func (x *exchange) brokeOff() bool {
	if x.profile.countsEachResponse && !x.tracker.usageFollowed && (x.tracker.sendsUsage || x.noOutput()) {
		return true
	}
	return x.noOutput() && !x.tracker.called && x.tracker.answer() == ""
}

// noOutput reports whether the agent says that its model wrote no token.
func (x *exchange) noOutput() bool { return x.reported && x.usage.OutputTokens == 0 }

// classify returns err, unless it is the agent's way to say that the answer was cut off, or that it has met a limit.
func (x *exchange) classify(err error) error {
	said, ok := errors.AsType[*runner.AgentError](err)
	switch {
	case !ok:
		return err
	case x.profile.cutOff != "" && strings.Contains(said.Text, x.profile.cutOff):
		return x.cutOff()
	default:
		return x.asLimit(said)
	}
}

// cutOff marks an answer that a token limit has ended. With no answer, the turn fails.
func (x *exchange) cutOff() error {
	var text string
	x.locked(func() {
		text, x.tracker.failed = x.tracker.answer(), false
		x.tracker.said.CutOff()
	})
	switch {
	case text != "":
		return nil
	case x.noOutput(): // Gemini CLI does not send what it knows to be too long
		return wake.ErrTooLong
	default:
		return runner.ErrNoRoom
	}
}
