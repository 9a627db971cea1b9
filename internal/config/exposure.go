package config

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"syscall"

	"github.com/rouse/rouse/internal/host/sandbox"
	"github.com/rouse/rouse/internal/host/statedir"
	"github.com/rouse/rouse/internal/text/refusal"
)

// CheckHidden refuses a path for private data, such as a backup, if a sandboxed
// agent could read what is there or lead it elsewhere. The path need not exist.
func (c *Config) CheckHidden(path string) error {
	abs, err := filepath.Abs(path)
	if err != nil {
		return err
	}
	for _, agent := range c.Agents {
		if agent.Launch.Sandbox && c.widestSandbox(agent).Exposes(abs) {
			return refusal.Invalid.Errorf("the agent %s could read %s; use a folder outside its workdir, its mounts and the system's folders", agent.ID, abs)
		}
	}
	return nil
}

// writeCheck returns a function that refuses a path for instructions if a sandboxed agent could
// change what is there, or lead it elsewhere. A guest can write nowhere that its agent cannot.
func (c *Config) writeCheck() func(path string) error {
	agents := slices.DeleteFunc(slices.Clone(c.Agents), func(a Agent) bool { return !a.Launch.Sandbox })
	var all sandbox.Box
	for _, agent := range agents {
		all.Mounts = append(all.Mounts, agent.Launch.Mounts...)
		all.Own = append(all.Own, c.widestSandbox(agent).Own...)
	}
	controlled := all.Controlled()
	return func(path string) error {
		if controlled(path) {
			writer := max(slices.IndexFunc(agents, func(a Agent) bool { return c.widestSandbox(a).Controls(path) }), 0)
			return fmt.Errorf("the agent %s could write %s, and so change what agents are told; "+
				"keep it outside all workdirs, writable mounts and stateDir", agents[writer].ID, path)
		}
		if len(agents) > 0 && hasHardLinks(path) {
			return fmt.Errorf("%s has a second hard link, through which an agent might write it; use a copy", path)
		}
		return nil
	}
}

// hasHardLinks reports whether a file of this user's has several hard links.
func hasHardLinks(path string) bool {
	var info syscall.Stat_t
	return syscall.Stat(path, &info) == nil && info.Mode&syscall.S_IFMT == syscall.S_IFREG && info.Nlink > 1 && int(info.Uid) == os.Getuid()
}

// widestSandbox returns all that any sandbox of an agent's may show.
func (c *Config) widestSandbox(agent Agent) sandbox.Box {
	box := sandbox.Box{
		Secrets: []sandbox.Secret{{Path: c.StateDir}},
		Own:     []sandbox.Mount{{Path: statedir.Agents(c.StateDir), Write: true}, {Path: statedir.Bin(c.StateDir)}},
		Mounts:  agent.Launch.Mounts,
	}
	if agent.Launch.Workdir != "" {
		box.Own = append(box.Own, sandbox.Mount{Path: agent.Launch.Workdir, Write: true})
	}
	for _, job := range c.Jobs {
		if job.Agent == agent.ID && job.Workdir != "" {
			box.Own = append(box.Own, sandbox.Mount{Path: job.Workdir, Write: true})
		}
	}
	return box
}
