package workspace

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/rouse/rouse/internal/host/mcpserver"
	"github.com/rouse/rouse/internal/host/process"
	"github.com/rouse/rouse/internal/host/proxy"
	"github.com/rouse/rouse/internal/rules/reach"
)

// serverTimeout is how long a server may take to list its tools. It leaves time for npx or uvx to fetch it.
const serverTimeout = 2 * time.Minute

// A ServerCommand is how an agent's program starts one of the operator's MCP servers, to speak to it on stdin and stdout.
type ServerCommand struct {
	Name    string   `json:"name"`
	Command string   `json:"command"`
	Args    []string `json:"args"`
}

// AddServers adds the operator's MCP servers to s, if its turn may call their tools, and returns the commands that
// start them. It tries each first, since an agent's program would silently go on without one that fails.
func (w *Workspace) AddServers(ctx context.Context, s *Spec, mayCall bool) (commands []ServerCommand, err error) {
	if len(w.cfg.Servers) == 0 || !mayCall || !w.For(s.Conversation).Shared() {
		return nil, nil
	}
	trials, err := w.TryServers(ctx, *s, serverTimeout)
	s.serverFile = w.newServerFile()
	for _, t := range trials {
		if t.Error != "" {
			err = errors.Join(err, fmt.Errorf("the MCP server %s did not start: %s", t.Name, t.Error))
		}
		commands = append(commands, ServerCommand{t.Name, w.rousePath(), []string{"mcp", "relay", s.serverFile, t.Name}})
	}
	return commands, err
}

// TryServers starts each MCP server where a turn's process would, lists its tools, and stops it.
func (w *Workspace) TryServers(ctx context.Context, turn Spec, timeout time.Duration) (trials []mcpserver.Trial, err error) {
	var stdout bytes.Buffer
	stderr := process.NewTail(1 << 10)
	s := Spec{Conversation: turn.Conversation, Approve: turn.Approve, Stdout: &stdout, Stderr: stderr, serverFile: w.newServerFile()}
	s.Argv = []string{w.rousePath(), "mcp", "try", timeout.String(), s.serverFile}
	for _, server := range w.cfg.Servers {
		s.Argv = append(s.Argv, server.Name)
	}
	if _, err = w.For(s.Conversation).exec(ctx, s); err == nil {
		err = json.Unmarshal(stdout.Bytes(), &trials)
	}
	if err != nil {
		return nil, stderr.Explain(fmt.Errorf("starting the MCP servers: %w", err))
	}
	return trials, nil
}

// servers returns the MCP servers that a process has been given.
func (w *Workspace) servers(s Spec) []mcpserver.Server {
	if s.serverFile == "" {
		return nil
	}
	return w.cfg.Servers
}

// newServerFile returns a path for the file that describes one process's servers. In a sandbox, that file is only in memory.
func (w *Workspace) newServerFile() string {
	if w.cfg.Sandbox {
		return "/run/rouse/mcp-servers.json"
	}
	return filepath.Join(w.dir, "turns", daemonTag, "mcp-servers."+rand.Text()+".json")
}

func (w *Workspace) serverPrograms() (programs []string) {
	for _, s := range w.cfg.Servers {
		programs = append(programs, s.Command[:min(1, len(s.Command))]...)
	}
	return programs
}

// serverHosts returns the hosts that the servers' URLs and keys name.
func (w *Workspace) serverHosts(s Spec) (hosts []reach.Pattern) {
	for _, server := range w.servers(s) {
		hosts = append(hosts, keyHosts(keysOf(server))...)
		if server.Host != nil {
			hosts = append(hosts, *server.Host)
		}
	}
	return hosts
}

func (w *Workspace) serverKeys(s Spec) (keys []proxy.Key) {
	for _, server := range w.servers(s) {
		keys = append(keys, keysOf(server)...)
	}
	return keys
}

// keysOf returns a server's keys. Their placeholders include the server's name, since two servers may use one variable for different keys.
func keysOf(s mcpserver.Server) (keys []proxy.Key) {
	for _, name := range slices.Sorted(maps.Keys(s.Keys)) {
		if value := strings.TrimSpace(s.EnvFrom[name].Reveal()); value != "" {
			keys = append(keys, newKey(name, s.Name+"-"+name, value, s.Keys[name]))
		}
	}
	return keys
}

// describeServers returns the content of the server file, for a process that has the variables env.
func (w *Workspace) describeServers(env environment) []byte {
	launches := map[string]mcpserver.Launch{}
	for _, s := range w.cfg.Servers {
		keys := keysOf(s)
		launches[s.Name] = s.Launch(env, func(name, value string) string {
			if i := slices.IndexFunc(keys, func(k proxy.Key) bool { return k.Name == name }); i >= 0 {
				return keys[i].Placeholder
			}
			return withPlaceholders(value, slices.Concat(keys, w.keys()))
		})
	}
	data, _ := json.Marshal(launches) // strings cannot fail
	return data
}

// startWithServers starts a process outside a sandbox, with its server file on disk for as long as it runs.
func (w *Workspace) startWithServers(ctx context.Context, file string, env environment, c process.Command) (*process.Process, error) {
	if err := replaceFile(file, w.describeServers(env), 0o400); err != nil {
		return nil, err
	}
	p, err := process.Start(ctx, c)
	if err != nil {
		return nil, errors.Join(err, os.Remove(file))
	}
	go func() {
		<-p.Done()
		_ = os.Remove(file) // if this fails, the next daemon removes it
	}()
	return p, nil
}
