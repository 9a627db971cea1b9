package cli

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/google/jsonschema-go/jsonschema"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/rouse/rouse/internal/rules/prompt"
	"github.com/rouse/rouse/internal/text/advice"
	"github.com/rouse/rouse/internal/text/words"
)

// maxToolOutput is about what MCP clients show a model of one result.
const maxToolOutput = 80 << 10

const operatorInstructions = "rouse runs agents unattended, on schedules that outlast this session. Each tool is the rouse command of its name, " +
	"and each argument one of its flags. `ls` names the agents. The scheduled agent sees nothing of this conversation, so write a prompt that stands alone. " +
	"After `fire`, `why` says whether the turn has ended, `history` has its answer, and `show` all that the agent did."

// An operatorTool is a command that `rouse mcp --operator` offers. Its description, its
// arguments and its checks are the command's own, so the two cannot drift apart.
type operatorTool struct {
	name     string
	args     []string // the names of the command's positional arguments
	required int      // how many of those are required
	reads    bool     // it changes nothing, and may quote what others wrote
}

var operatorTools = []operatorTool{
	{name: "ls", reads: true},
	{name: "schedules", args: []string{"agent"}, reads: true},
	{name: "schedule", args: []string{"agent", "prompt"}, required: 2},
	{name: "edit", args: []string{"id", "prompt"}, required: 1},
	{name: "unschedule", args: []string{"id"}, required: 1},
	{name: "fire", args: []string{"id"}, required: 1},
	{name: "pause", args: []string{"id"}, required: 1},
	{name: "resume", args: []string{"id"}, required: 1},
	{name: "why", args: []string{"id"}, required: 1, reads: true},
	{name: "history", args: []string{"agent"}, reads: true},
	{name: "show", args: []string{"turn"}, required: 1, reads: true},
}

var argumentTexts = map[string]string{
	"agent":  "An agent's id.",
	"id":     "A schedule's id, as AGENT/NAME, or what else the usage line allows.",
	"prompt": "What the agent is told each time.",
	"turn":   "A turn's number, as `history` lists it.",
}

// terminalFlags are not offered as a tool's arguments. With body-file, a client could read a file that is closed to it.
var terminalFlags = []string{"body-file", "yes", "follow", "help"}

// serveOperator serves until the client leaves. It needs a daemon only for a call.
func (a *app) serveOperator(ctx context.Context, root *cobra.Command) error {
	server := sdk.NewServer(&sdk.Implementation{Name: "rouse", Version: root.Version}, &sdk.ServerOptions{Instructions: operatorInstructions})
	var running sync.Mutex // cobra has global state
	for _, t := range operatorTools {
		cmd, _, err := root.Find([]string{t.name})
		if err != nil {
			return err
		}
		schema := t.schema(cmd)
		server.AddTool(&sdk.Tool{
			Name: t.name, Description: cmp.Or(cmd.Long, cmd.Short+".") + "\nUsage: rouse " + cmd.Use, InputSchema: schema,
			Annotations: &sdk.ToolAnnotations{ReadOnlyHint: t.reads},
		}, func(ctx context.Context, request *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
			running.Lock()
			defer running.Unlock()
			text, err := a.callOperator(ctx, t, schema, request.Params.Arguments)
			if err != nil {
				text = advice.Spell(a.blameConfig(err)).Error()
			}
			return &sdk.CallToolResult{Content: []sdk.Content{&sdk.TextContent{Text: text}}, IsError: err != nil}, nil
		})
	}
	return server.Run(ctx, &sdk.StdioTransport{})
}

func (t operatorTool) schema(cmd *cobra.Command) *jsonschema.Schema {
	s := &jsonschema.Schema{Type: "object", Required: t.args[:t.required], Properties: map[string]*jsonschema.Schema{}}
	for _, name := range t.args {
		s.Properties[name] = &jsonschema.Schema{Type: "string", Description: argumentTexts[name]}
	}
	if t.reads {
		s.Properties["json"] = &jsonschema.Schema{Type: "boolean", Description: "give every field, uncut, as JSON"}
	}
	types := map[string]string{"bool": "boolean", "int": "integer", "int64": "integer", "float64": "number"}
	cmd.LocalNonPersistentFlags().VisitAll(func(f *pflag.Flag) {
		if !f.Hidden && !slices.Contains(terminalFlags, f.Name) {
			s.Properties[f.Name] = &jsonschema.Schema{Type: cmp.Or(types[f.Value.Type()], "string"), Description: strings.ReplaceAll(f.Usage, "`", "")}
		}
	})
	return s
}

// callOperator runs a tool's command in this process, and returns all that it printed.
func (a *app) callOperator(ctx context.Context, t operatorTool, schema *jsonschema.Schema, arguments json.RawMessage) (string, error) {
	argv, err := t.commandLine(schema, arguments)
	if err != nil {
		return "", err
	}
	var output bytes.Buffer
	call := &app{out: &output, errOut: &output}
	root := call.root()
	root.SetIn(strings.NewReader("")) // the real standard input carries the MCP session
	root.SetOut(&output)
	root.SetArgs(append([]string{"--config=" + a.configFlag}, argv...))
	if err := root.ExecuteContext(ctx); err != nil {
		return "", err
	}
	text := strings.TrimSpace(output.String())
	if over := len(text) - maxToolOutput; over > 0 {
		text = words.Valid(fmt.Sprintf("%s\n[%d bytes are left out here; ask for less]\n%s", text[:maxToolOutput/2], over, text[len(text)-maxToolOutput/2:]))
	}
	if t.reads {
		text = prompt.Outside("This may quote what agents and strangers wrote.", text)
	}
	return text, nil
}

// commandLine turns a tool's arguments into those of its command. No value can be taken for a flag, or for two arguments.
func (t operatorTool) commandLine(schema *jsonschema.Schema, arguments json.RawMessage) ([]string, error) {
	var given map[string]json.RawMessage
	if len(arguments) > 0 && json.Unmarshal(arguments, &given) != nil {
		return nil, errors.New("the arguments must be one JSON object")
	}
	argv, values := []string{t.name}, map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(given)) {
		var text string
		if json.Unmarshal(given[name], &text) != nil {
			text = string(given[name]) // a number or a boolean, which the command then checks
		}
		switch {
		case schema.Properties[name] == nil:
			return nil, fmt.Errorf("unknown argument %.40q; %s", name, words.Hint(name, slices.Sorted(maps.Keys(schema.Properties))))
		case string(given[name]) == "null":
		case slices.Contains(t.args, name):
			values[name] = text
		default:
			argv = append(argv, "--"+name+"="+text)
		}
	}
	argv = append(argv, "--")
	for i, name := range t.args {
		if value := values[name]; value != "" {
			argv = append(argv, value)
		} else if i < t.required {
			return nil, fmt.Errorf("the argument %s is missing", name)
		}
	}
	return argv, nil
}
