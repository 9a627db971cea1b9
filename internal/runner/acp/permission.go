package acp

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/rouse/rouse/internal/runner"
	"github.com/rouse/rouse/wake"
)

// ownName matches the names that agents give to a tool of rouse's MCP server.
var ownName = regexp.MustCompile(`^(?:mcp[_.]+)?` + serverName + `(?:__?|[./]|: )(\w+)$`)

// permit reports whether a tool call may go ahead. It waits for the operator
// outside the lock, which the reading of the agent's output and a stop both need.
func (c *conn) permit(ctx context.Context, request sdk.RequestPermissionRequest) (allowed bool) {
	var t *tracker
	var q *question
	c.locked(func() {
		if t = c.tracker; t != nil {
			allowed, q = t.permit(request)
		}
	})
	if q == nil {
		return allowed
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(t.turnCtx, cancel)()
	if t.turn.Ask(ctx, q.tool, q.input) == nil && t.turnCtx.Err() == nil {
		return true
	}
	c.locked(func() { t.denied = true })
	return false
}

// permit answers a request by the turn's grant, or returns the question for the operator.
func (t *tracker) permit(request sdk.RequestPermissionRequest) (allowed bool, _ *question) {
	c := t.toolCall(request.ToolCall)
	t.announce(c)
	own := requestedTool(request, c)
	c.own = c.own || runner.IsOwnTool(own)
	if t.turn.Approve || slices.ContainsFunc(t.turn.Tools, func(tool wake.Tool) bool { return tool.Name == own }) {
		return true, nil
	}
	why := runner.ErrNoApprove
	if t.turn.Ask != nil {
		var q *question
		if q, why = c.question(); why == nil {
			return false, q
		}
	}
	t.denied = true
	t.turn.Observe(wake.Activity{Notice: fmt.Sprintf("denied the tool call %q: %v", c.title, why)})
	return false, nil
}

// requestedTool returns which tool of rouse's server a request is about, if any.
func requestedTool(request sdk.RequestPermissionRequest, c *toolCall) string {
	var gemini struct {
		MCP struct {
			Server string `json:"server_name"`
			Tool   string `json:"tool_name"`
		}
	}
	if meta, _ := request.ToolCall.Meta.Value(); meta.Get("gemini-cli", &gemini) == nil && gemini.MCP.Server == serverName {
		return gemini.MCP.Tool
	}
	_, codexMCP := request.Meta["is_mcp_tool_approval"]
	return ownTool(c, codexMCP)
}

// ownTool returns which tool of rouse's server a call is of, if any. The title of
// a command or an edit is the model's to write, and so counts for nothing.
func ownTool(c *toolCall, overMCP bool) string {
	name := c.name
	if name == "" && (c.kind == "" || c.kind == sdk.ToolKindOther || overMCP) {
		name = c.title
	}
	if match := ownName.FindStringSubmatch(name); match != nil {
		return match[1]
	}
	return ""
}

// geminiTool returns which tool of rouse's server a call of Gemini CLI's is of, if any.
// Unless it asks for permission, it names the server only in the call's id.
func geminiTool(id sdk.ToolCallId) string {
	name, _, _ := strings.Cut(string(id), "__")
	if tool, found := strings.CutPrefix(name, "mcp_"+serverName+"_"); found {
		return tool
	}
	return ""
}

// choose answers for this one call: a standing answer would outlast the turn's grant.
func choose(options []sdk.PermissionOption, allow bool) sdk.RequestPermissionResponse {
	kind := sdk.PermissionOptionKindRejectOnce
	if allow {
		kind = sdk.PermissionOptionKindAllowOnce
	}
	for _, option := range options {
		if option.Kind == kind {
			return sdk.RequestPermissionResponse{Outcome: sdk.NewRequestPermissionOutcomeSelected(option.OptionId)}
		}
	}
	return sdk.RequestPermissionResponse{Outcome: sdk.NewRequestPermissionOutcomeCancelled()}
}
