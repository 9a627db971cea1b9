package daemon

import (
	"fmt"
	"slices"

	"github.com/rouse/rouse/internal/config"
	"github.com/rouse/rouse/internal/host/workspace"
	"github.com/rouse/rouse/internal/runner"
	"github.com/rouse/rouse/internal/runner/acp"
	"github.com/rouse/rouse/internal/runner/command"
	"github.com/rouse/rouse/internal/runner/openai"
	"github.com/rouse/rouse/internal/runner/pi"
	"github.com/rouse/rouse/internal/text/secret"
	"github.com/rouse/rouse/wake"
)

// Programs returns the agent programs that rouse knows by name.
func Programs() []runner.Program {
	programs := []runner.Program{pi.Program()}
	for _, profile := range acp.Profiles() {
		programs = append(programs, profile.Program)
	}
	return programs
}

// Program returns the one of [Programs] that a runner drives, or else the zero one.
func Program(name string) (_ runner.Program, found bool) {
	programs := Programs()
	if i := slices.IndexFunc(programs, func(p runner.Program) bool { return p.Name == name }); i >= 0 {
		return programs[i], true
	}
	return runner.Program{}, false
}

// runners returns the values that the config's key "runner" may take.
func runners() (all []config.Runner) {
	for _, p := range Programs() {
		all = append(all, config.Runner{Name: p.Name, Command: p.Command, Model: true, Instructions: true, MCP: true, KeepsWarm: true, Tokens: p.Tokens, USD: p.USD})
	}
	return append(all,
		config.Runner{Name: "acp", Model: true, Instructions: true, MCP: true, KeepsWarm: true, Tokens: true, USD: true},
		config.Runner{Name: "openai", Endpoint: true, Instructions: true, Tokens: true},
		config.Runner{Name: "command"},
	)
}

// Workspace returns where an agent of cfg runs, for a command that is not the daemon.
func Workspace(cfg *config.Config, agent config.Agent) (*workspace.Workspace, error) {
	ws, err := newWorkspace(cfg, agent, func() uint16 { return portOf(cfg.Listen) }, true)
	if err == nil {
		ws.Protect(protectedPaths(cfg))
	}
	return ws, err
}

func newWorkspace(cfg *config.Config, agent config.Agent, apiPort func() uint16, visitor bool) (*workspace.Workspace, error) {
	launch := agent.Launch
	env := secret.RevealAll(launch.Env)
	profile, _ := acp.Lookup(launch.Runner)
	ws, err := workspace.New(workspace.Config{
		Agent: agent.ID, RenamedFrom: agent.RenamedFrom, StateDir: cfg.StateDir, ConfigFile: cfg.File, TimeZone: cfg.ZoneOf(agent).String(), Workdir: launch.Workdir, Env: env,
		Sandbox: launch.Sandbox, Mounts: launch.Mounts, Programs: launch.Command[:min(len(launch.Command), 1)],
		MountPoints: profile.ContextPaths(), Runner: launch.Runner, Servers: launch.Servers,
		Private: privateVariables(launch), Shares: shares(cfg, agent.ID),

		Network: launch.Network, Keys: launch.Keys, APIPort: apiPort, Visitor: visitor,
	})
	if err != nil {
		return nil, fmt.Errorf("agent %s: %w", agent.ID, err)
	}
	return ws, nil
}

// NewRunner returns what takes an agent's turns in ws. It starts nothing.
func NewRunner(ws *workspace.Workspace, l config.Launch) wake.Runner {
	switch l.Runner {
	case "command":
		return command.New(ws, l.Command)
	case "pi":
		return pi.New(ws, pi.Options{Command: l.Command, Model: l.Model, Instructions: l.Instructions, KeepWarm: l.KeepWarm})
	case "openai":
		options := openai.Options{
			BaseURL: l.Endpoint.BaseURL, APIKey: l.Endpoint.APIKey, ContextTokens: l.Endpoint.ContextTokens,
			API: l.Endpoint.API, Request: l.Endpoint.Request, Model: l.Model, Instructions: l.Instructions, Workspace: ws,
		}
		if l.Endpoint.Shell {
			options.Shell = ws
		}
		return openai.New(options)
	default:
		profile, _ := acp.Lookup(l.Runner) // "acp" itself has the zero profile
		return acp.New(ws, profile, acp.Options{Command: l.Command, Model: l.Model, Instructions: l.Instructions, KeepWarm: l.KeepWarm})
	}
}
