package config

import (
	"errors"
	"slices"

	"github.com/rouse/rouse/internal/config/file"
	"github.com/rouse/rouse/internal/host/sandbox"
	"github.com/rouse/rouse/internal/host/workspace"
	"github.com/rouse/rouse/internal/text/refusal"
)

// workspaceKeys say where the agent runs, and what it sees there.
var workspaceKeys = []agentKey{{
	Name: "workdir", Shape: file.Path(), Synonyms: []string{"cwd"},
	About: "Where the agent's processes start. Default: its own folder in stateDir.",
	Read: func(a *agentReader, v file.Value) {
		if a.Launch.Workdir = v.Path(); a.Launch.Workdir != "" {
			a.paths = append(a.paths, namedPath{a.Launch.Workdir, v})
		}
	},
}, {
	Name: "env", Shape: file.MapOf(file.Text()), Synonyms: []string{"environment"},
	About: "Variables for the agent, as NAME: value. Use envFrom for secrets.",
	Read:  func(a *agentReader, v file.Value) { a.env = v },
}, {
	Name: "envFrom", Shape: file.MapOf(file.Variable()),
	About: "Variables copied from the daemon, as AGENT_NAME: DAEMON_NAME.",
	Read:  func(a *agentReader, v file.Value) { a.readEnvironment(a.env, v) },
}, {
	Name: "sandbox", Shape: file.Choice("bubblewrap", "none"),
	About: "With none, the agent can reach all that the daemon's user can. Default: bubblewrap.",
	Read:  func(a *agentReader, v file.Value) { a.Launch.Sandbox = v.Choice() != "none" },
}, {
	Name: "mounts", Shape: file.ListOf(file.Either(file.Path(), mountSection.Shape())),
	About: "What else the sandbox shows. A bare path is read-only.",
	Read:  (*agentReader).readMounts,
}}

var mountSection = file.Section[*sandbox.Mount]{Keys: []file.Key[*sandbox.Mount]{{
	Name: "path", Shape: file.Path(), Required: "name the file or folder to show",
	About: "The file or folder to show.",
	Read:  func(m *sandbox.Mount, v file.Value) { m.Path = v.Path() },
}, {
	Name: "write", Shape: file.Flag(),
	About: "Whether the agent may change it. Default: false.",
	Read:  func(m *sandbox.Mount, v file.Value) { m.Write = v.Flag(false) },
}}}

func (a *agentReader) readMounts(list file.Value) {
	for item := range list.List() {
		var mount sandbox.Mount
		if item.IsScalar() {
			mount.Path = item.Path()
		} else {
			mountSection.Read(&mount, item)
		}
		if mount.Path != "" {
			a.Launch.Mounts, a.paths = append(a.Launch.Mounts, mount), append(a.paths, namedPath{mount.Path, item})
		}
	}
}

// checkWorkspace puts each refusal of the workspace on the line of the path that it is about.
func (a *agentReader) checkWorkspace(f file.Fields) {
	if !a.Launch.Sandbox || a.ID == "" || a.top.StateDir == "" {
		return
	}
	w, err := a.top.bareWorkspace(a.Agent)
	if err == nil {
		err = w.Check()
	}
	for _, err := range refusal.Split(err) {
		e, ok := errors.AsType[*sandbox.MountError](err)
		if i := slices.IndexFunc(a.paths, func(p namedPath) bool { return ok && p.path == e.Path }); i >= 0 {
			a.paths[i].by.Fault("%v", err)
		} else {
			f.Fault("%v", err)
		}
	}
}

// bareWorkspace returns as much of an agent's workspace as its folders are checked against.
func (c *Config) bareWorkspace(a Agent) (*workspace.Workspace, error) {
	return workspace.New(workspace.Config{
		Agent: a.ID, StateDir: c.StateDir, ConfigFile: c.File, Workdir: a.Launch.Workdir, Sandbox: a.Launch.Sandbox, Mounts: a.Launch.Mounts,
	})
}
