package acp

import (
	"context"
	"strings"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/rouse/rouse/internal/host/workspace"
)

// An offer is how an agent is told of the operator's MCP servers. Left to themselves, Claude Code
// and Codex may ask the model before a server has connected, and hide its tools behind a search.
type offer struct {
	servers []sdk.McpServer   // in the protocol's own way
	meta    object            // merged into a session's _meta
	envJSON map[string]object // merged into the variables' JSON
}

// offerServers gives the process that spec describes its servers, and returns what its sessions are to be told.
func (r *Runner) offerServers(ctx context.Context, spec *workspace.Spec, mayCall bool) (o offer, _ error) {
	servers, err := r.ws.AddServers(ctx, spec, mayCall)
	switch {
	case err != nil || servers == nil:
		return o, err
	case r.profile.offer == nil:
		return offerPlainly(servers), nil
	}
	o = r.profile.offer(servers)
	mergeEnv(spec.Env, o.envJSON)
	return o, nil
}

func offerPlainly(servers []workspace.ServerCommand) (o offer) {
	for _, s := range servers {
		o.servers = append(o.servers, sdk.McpServer{Stdio: &sdk.McpServerStdio{Name: s.Name, Command: s.Command, Args: s.Args, Env: []sdk.EnvVariable{}}})
	}
	return o
}

func offerToClaude(servers []workspace.ServerCommand) offer {
	byName := object{}
	for _, s := range servers {
		byName[s.Name] = object{"type": "stdio", "command": s.Command, "args": s.Args, "alwaysLoad": true}
	}
	return offer{meta: object{"claudeCode": object{"options": object{"mcpServers": byName}}}}
}

func offerToCodex(servers []workspace.ServerCommand) offer {
	o, namespaces := offerPlainly(servers), []string{"mcp__" + serverName}
	for _, s := range servers {
		namespaces = append(namespaces, "mcp__"+strings.ReplaceAll(s.Name, "-", "_"))
	}
	o.meta = object{"mcpStartupAwaitTimeoutMs": 60_000}
	o.envJSON = map[string]object{"CODEX_CONFIG": {"features": object{"code_mode": object{"direct_only_tool_namespaces": namespaces}}}}
	return o
}
