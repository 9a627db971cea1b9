package pi

import (
	"context"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/rouse/rouse/internal/runner"
	"github.com/rouse/rouse/wake"
)

// approval matches the choices by which permission dialogs say yes.
var approval = regexp.MustCompile(`(?i)^\PL*(yes|allow|approve|accept|ok|proceed|continue)\b`)

// standingApproval matches a choice that would outlast the turn that was granted it.
var standingApproval = regexp.MustCompile(`(?i)\b(always|session|all|remember|again|forever)\b`)

// isDialog reports whether an extension waits for an answer, and does not just show something.
func (rec record) isDialog() bool {
	return rec.Type == "extension_ui_request" &&
		slices.Contains([]string{"confirm", "select", "input", "editor"}, rec.Method)
}

// consent returns the answer that says yes to a dialog, unless that asks for more than permission.
func (rec record) consent() (_ command, ok bool) {
	answer := command{Type: "extension_ui_response", ID: rec.ID, Confirmed: rec.Method == "confirm"}
	if yes := slices.IndexFunc(rec.Options, func(option string) bool {
		return approval.MatchString(option) && !standingApproval.MatchString(option)
	}); yes >= 0 {
		answer.Value = rec.Options[yes]
	}
	return answer, answer.Confirmed || answer.Value != ""
}

func (rec record) dismissal() command {
	return command{Type: "extension_ui_response", ID: rec.ID, Cancelled: true}
}

// answerDialog answers an extension's question by the turn's grant. One that asks for more than permission is dismissed.
func (c *conn) answerDialog(rec record, turn wake.Turn) {
	answer, ok := rec.consent()
	if !ok || !turn.Approve {
		why := runner.ErrNoApprove.Error()
		if turn.Approve || turn.Ask != nil {
			why = "it needs a person"
		}
		turn.Observe(wake.Activity{Notice: fmt.Sprintf("declined pi's question %.200q: %s", rec.Title, why)})
		answer = rec.dismissal()
	}
	c.send(answer)
}

// rouse's extension asks about a call in a dialog titled callDialog. It makes the call if the
// answer is callApproved, and gives any other answer to the model as the reason for the denial.
const (
	callDialog   = "rouse-approval"
	callApproved = "approved"
)

// relayDialog waits for the operator's answer to a dialog, and gives it to pi.
func (c *conn) relayDialog(ctx context.Context, rec record, turn wake.Turn) {
	var call struct {
		Tool  string
		Input json.RawMessage
	}
	if rec.Title == callDialog && json.Unmarshal([]byte(rec.Placeholder), &call) == nil {
		answer := command{Type: "extension_ui_response", ID: rec.ID, Value: callApproved}
		if err := turn.Ask(ctx, call.Tool, string(call.Input)); err != nil {
			answer.Value = "Permission denied: " + err.Error()
		}
		c.send(answer)
		return
	}
	answer, ok := rec.consent()
	if !ok {
		c.answerDialog(rec, turn)
		return
	}
	if turn.Ask(ctx, "question", strings.TrimSpace(rec.Title+"\n"+rec.Question)) != nil {
		answer = rec.dismissal()
	}
	c.send(answer)
}
