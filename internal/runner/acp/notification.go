package acp

import (
	_ "embed" // for the plugin
	"encoding/json"
	"strings"
	"time"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/rouse/rouse/internal/runner"
)

// opencodePlugin sends the notifications whose names begin with "_rouse/".
//
//go:embed opencode.ts
var opencodePlugin string

// A textLength is what opencode's plugin says of the text of a message.
type textLength struct {
	SessionID sdk.SessionId
	MessageID sdk.MessageId
	Bytes     int
}

// notification takes one that is no part of the protocol. One that it does not know or cannot read is skipped.
func (t *tracker) notification(method string, params json.RawMessage) error {
	switch method {
	case "_claude/sdkMessage":
		return t.claudeMessage(params)
	case "_rouse/limited":
		t.limit.met = true
	case "_rouse/retry":
		t.opencodeRetries(params)
	case "_rouse/broken":
		var broken textLength
		if json.Unmarshal(params, &broken) == nil && len(t.broken) < maxTrackedCalls && len(broken.MessageID) <= maxSessionID {
			t.broken[broken.MessageID] = broken.Bytes
		}
	case "_rouse/written":
		var written textLength
		if json.Unmarshal(params, &written) == nil && written.SessionID == t.session {
			t.written = written
		}
	}
	return nil
}

// opencodeRetries notes a limit if opencode means to wait too long before it asks its model again.
func (t *tracker) opencodeRetries(params json.RawMessage) {
	var retry struct {
		Message string
		At      float64 // in milliseconds since 1970
	}
	if json.Unmarshal(params, &retry) != nil {
		return
	}
	if at := time.UnixMilli(int64(retry.At)); time.Until(at) > maxSleep {
		t.limit = limit{met: true, until: at, longWait: &runner.AgentError{Text: retry.Message}}
		t.signal()
	}
}

// claudeMessage takes a whole message of Claude Code's model, or news of its plan's limit, which its profile asks for.
func (t *tracker) claudeMessage(params json.RawMessage) error {
	var n struct {
		Message struct {
			Parent string `json:"parent_tool_use_id"` // of a subagent's
			Error  string // Claude Code wrote it, to report a failure
			Limit  struct {
				Status   string
				ResetsAt int64
			} `json:"rate_limit_info"`
			Message struct {
				ID      sdk.MessageId
				Content []struct{ Text string }
			}
		}
	}
	if json.Unmarshal(params, &n) != nil || n.Message.Parent != "" {
		return nil //nolint:nilerr // a message that rouse cannot read is of no use to it, and no fault of the turn
	}
	var text strings.Builder
	for _, block := range n.Message.Message.Content {
		text.WriteString(block.Text)
	}
	switch {
	case n.Message.Limit.Status == "rejected" && n.Message.Limit.ResetsAt > 0: // the turn may yet go on, as extra usage
		t.limit.until = time.Unix(n.Message.Limit.ResetsAt, 0)
	case n.Message.Error != "":
		t.fail()
	case text.Len() > 0:
		return t.confirm(n.Message.Message.ID, text.String())
	}
	return nil
}

// codexStatus reads from an update's _meta that Codex asks its model again, or that
// the turn has failed. A failed turn's stop reason is the same as a good one's.
func (t *tracker) codexStatus(u *sdk.SessionSessionInfoUpdate) {
	var codex struct {
		ThreadStatus struct{ Type string }
		Error        struct{ WillRetry bool }
	}
	switch meta, _ := u.Meta.Value(); {
	case meta.Get("codex", &codex) != nil:
	case codex.ThreadStatus.Type == "systemError":
		t.fail()
	case codex.Error.WillRetry:
		t.retract()
	}
}
