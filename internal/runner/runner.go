// Package runner holds what the runners below it share: how an agent program is
// described, how it is spoken to, and how its failures are explained.
package runner

import (
	"errors"
	"slices"

	"github.com/rouse/rouse/internal/rules/tools"
	"github.com/rouse/rouse/wake"
)

// ErrNoApprove is why a call is denied in a turn that may neither make it nor ask about it.
var ErrNoApprove = errors.New("this turn lacks the approve grant")

// A Program is what it takes to find, install, check and sign in to an agent.
type Program struct {
	Name    string   // the config's runner
	Command []string // the default
	Package string   // the npm package that installs Command

	// VersionArgs and LoginArgs take the place of Command's arguments. With the
	// first it prints its version, and with the second it has a person sign in.
	VersionArgs, LoginArgs []string
	LoginEnv               map[string]string // added for the sign-in
	LoginHint              string            // what to do then, if it opens its own interface
	KeyVariables           []string          // in which it looks for an API key, the usual one first
	Provider               []string          // how the variables of its one provider begin; nil if it takes any provider

	// Tokens and USD say which figures it reports in full, so that a limit can rest on them.
	Tokens, USD bool
}

// Install returns the shell command that installs the program.
func (p Program) Install() string { return "npm install -g " + p.Package }

// With returns what runs an agent's command with args in place of the program's
// usual arguments. What comes before those, as in [node, cli.js, --acp], stays.
func (p Program) With(command, args []string) []string {
	if len(p.Command) > 1 {
		if at := slices.Index(command, p.Command[1]); at > 0 {
			command = command[:at]
		}
	}
	return slices.Concat(command, args)
}

// IsOwnTool reports whether a tool is one of rouse's, granted or not. Any other is a working tool.
func IsOwnTool(name string) bool {
	return slices.ContainsFunc(tools.All(), func(tool wake.Tool) bool { return tool.Name == name })
}

// Result returns what came of a tool call that gave text, or failed with err.
func Result(text string, err error) *wake.ToolResult {
	if err != nil {
		return &wake.ToolResult{Text: err.Error(), Failed: true}
	}
	return &wake.ToolResult{Text: text}
}
