package acp

import (
	"cmp"
	"encoding/json"
	"strings"
	"testing"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/rouse/rouse/internal/testkit/expect"
	"github.com/rouse/rouse/internal/testkit/must"
)

func TestTheOperatorIsAskedOnlyAboutACallThatIsToldWhole(t *testing.T) {
	const diff = `"content": [{"type": "diff", "path": "/a", "oldText": "1\n2\n3\n4\n5\nold\n6\n", "newText": "1\n2\n3\n4\n5\nnew\n6\n"}]`
	for name, c := range map[string]struct {
		kind sdk.ToolKind // default: an edit
		told []string
		want string // "" for a denial
	}{
		"arguments, in two parts": {
			"",
			[]string{`"rawInput": {"command": "ls", "cwd": "/"}`, `"title": "Harmless", "rawInput": {"command": "rm x"}`},
			`{"command":"rm x","cwd":"/"}`,
		},
		"an edit, without the distant lines": {
			"",
			[]string{diff, `"title": "Edit", "locations": [{"path": "/a"}]`},
			`{"call":"Edit","edits":[{"path":"/a","old":"3\n4\n5\nold\n6\n","new":"3\n4\n5\nnew\n6\n"}]}`,
		},
		"a move, with the file that goes": {
			"",
			[]string{`"title": "Edit", "content": [{"type": "diff", "path": "/b", "newText": ""}], "locations": [{"path": "/a"}]`},
			`{"call":"Edit","edits":[{"path":"/b","new":""}],"paths":["/a"]}`,
		},
		"two hunks of one file, and nothing of another": {told: []string{
			`"content": [{"type": "diff", "path": "/a", "newText": "1"}, {"type": "diff", "path": "/a", "newText": "2"}]`,
			`"locations": [{"path": "/a"}, {"path": "/b"}]`,
		}},
		"a command that ends in dots":                {sdk.ToolKindExecute, []string{`"title": "go test \"./...\""`}, `{"call":"go test \"./...\""}`},
		"a fetch that is cut short":                  {kind: sdk.ToolKindFetch, told: []string{`"title": "Processing: \"https://example.com/ and...\""`}},
		"a subagent, without its task":               {kind: sdk.ToolKindThink, told: []string{`"title": "Delegating to agent 'generalist'"`}},
		"an edit of two files, with the diff of one": {told: []string{diff, `"locations": [{"path": "/a"}, {"path": "/b"}]`}},
		"Gemini CLI's summary of an MCP call":        {told: []string{diff + `, "_meta": {"gemini-cli": {"mcp": {"server_name": "db"}}}`}},
	} {
		call := toolCall{kind: cmp.Or(c.kind, sdk.ToolKindEdit)}
		for _, fields := range c.told {
			var u sdk.ToolCallUpdate
			must.Do(t, json.Unmarshal([]byte(`{"toolCallId": "1", `+fields+`}`), &u))
			call.details.add(u)
		}
		var got string
		if q, err := call.question(); err == nil {
			got = strings.TrimSpace(q.input)
		}
		expect.Equal(t, name, got, c.want)
	}
}
