package suite

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/rouse/rouse/internal/cli"
	"github.com/rouse/rouse/internal/host/process"
	"github.com/rouse/rouse/internal/host/sandbox"
	"github.com/rouse/rouse/internal/host/turndir"
	"github.com/rouse/rouse/internal/host/workspace"
	"github.com/rouse/rouse/internal/rules/tools"
	"github.com/rouse/rouse/internal/testkit/agents"
	"github.com/rouse/rouse/internal/testkit/model"
	"github.com/rouse/rouse/internal/testkit/must"
	"github.com/rouse/rouse/internal/testkit/need"
	"github.com/rouse/rouse/wake"
)

// patience is a turn's deadline, which only a failure reaches.
const patience = 3 * time.Minute

func TestMain(m *testing.M) {
	process.Supervise()
	if filepath.Base(os.Args[0]) == "rouse" { // a workspace puts the running binary on the agent's PATH
		os.Exit(cli.Main())
	}
	// The proxy looks up a provider's name even where a stand-in answers for it.
	net.DefaultResolver = &net.Resolver{PreferGo: true, Dial: func(context.Context, string, string) (net.Conn, error) { return nil, errors.ErrUnsupported }}
	m.Run()
}

// A subject is a runner under test.
type subject interface {
	wake.Runner
	wake.Forgetter
	TurnDir(wake.Conversation) string
	Fork(ctx context.Context, from, to wake.Conversation) ([]byte, error)
	Close() error
}

// A rig takes one runner's turns as the engine would.
type rig struct {
	row
	id     string // the agent's, by which its processes are found
	agent  agents.Setup
	server *model.Server
	config workspace.Config
	ws     *workspace.Workspace
	runner subject
	main   wake.Conversation
	billed float64 // for all its turns

	mu     sync.Mutex
	script model.Script
}

func newRig(t *testing.T, row row, sandboxed bool) *rig {
	if err := sandbox.Probe(t.Context()); err != nil {
		need.Missing(t, "%v", err)
	}
	r := &rig{row: row, id: word(), main: conversation("main"), script: always(model.Say("A title"))}
	r.server = model.Start(t, func(ctx context.Context, req model.Request) model.Response {
		r.mu.Lock()
		script := r.script
		r.mu.Unlock()
		return script(ctx, req)
	})
	r.agent = row.setup(t, r.server)
	r.config = workspace.Config{Agent: r.id, StateDir: t.TempDir(), Env: r.agent.Env, Sandbox: sandboxed, Runner: row.name}
	r.start(t)
	r.agent.WriteHome(t, r.ws.Home())
	t.Cleanup(func() { r.runner.Close() })
	return r
}

func (r *rig) start(t *testing.T) {
	var err error
	r.ws, err = workspace.New(r.config)
	must.Do(t, err)
	r.runner = r.open(r)
}

// restart replaces the runner, as a restart of the daemon does.
func (r *rig) restart(t *testing.T) {
	must.Do(t, r.runner.Close())
	r.start(t)
}

// A plan is a turn to take.
type plan struct {
	in     *wake.Conversation // default: main
	prompt string
	deny   bool
	grants *wake.Grants // default: wake, and approve unless it is denied
	steers chan wake.Steer
	ask    func(ctx context.Context, tool, input string) error // the operator, in a turn that is denied all else
	// calls are the model's first responses, in turn. After them it does what
	// then says, or else says "done".
	calls []model.Response
	then  model.Script
	// aside answers when the agent wants a title, a summary or the like.
	aside model.Script
}

// A result is all that came of a turn.
type result struct {
	wake.Reply
	err      error
	said     string
	notices  string
	tools    []wake.Activity
	results  []wake.Activity
	booked   []tools.Request
	requests []model.Request
}

func (res *result) last() model.Request { return res.requests[len(res.requests)-1] }

func (r *rig) try(ctx context.Context, t *testing.T, p plan) *result {
	t.Helper()
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	if p.in == nil {
		p.in = &r.main
	}
	res := &result{}
	r.follow(p, res)

	grants := tools.Grants{Grants: wake.Grants{Wake: true, Approve: !p.deny}}
	if p.grants != nil {
		grants.Grants = *p.grants
	}
	dir := turndir.Dir(r.runner.TurnDir(*p.in))
	must.Do(t, dir.Begin(tools.Snapshot{Agent: r.id, Conversation: p.in.Name, TimeZone: "UTC", Grants: grants}))
	stopListening := dir.OnCalls(func(tool, _ string, _ wake.ToolResult) {
		t.Errorf("the call of %s would be in the transcript twice", tool)
	})
	reply, err := r.runner.Run(ctx, wake.Turn{
		Agent: r.id, Conversation: *p.in, Prompt: p.prompt, Tools: tools.Offered(grants), Approve: grants.Approve, Steers: p.steers, Ask: p.ask,
		Call: func(name string, args json.RawMessage) (string, error) { return dir.Call(name, args, time.Now()) },
		Observe: func(a wake.Activity) {
			res.said, res.notices = res.said+a.Text, res.notices+a.Notice
			if a.Tool != "" {
				res.tools = append(res.tools, a)
			}
			if a.Result != nil {
				res.results = append(res.results, a)
			}
		},
	})
	stopListening()
	dir.End(func(request tools.Request, _ error) { res.booked = append(res.booked, request) })
	if reply.Context != nil {
		p.in.Context = reply.Context
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	res.Reply, res.err = reply, err
	r.billed += reply.Usage.USD
	t.Cleanup(func() {
		if t.Failed() && len(res.requests) > 0 {
			t.Logf("for %.80q the tools answered %.600q", p.prompt, res.last().Results())
		}
	})
	return res
}

// follow has the model follow a plan, and record what it is asked in res.
func (r *rig) follow(p plan, res *result) {
	r.mu.Lock()
	defer r.mu.Unlock()
	opening, _, _ := strings.Cut(p.prompt, "@") // a runner may escape that sign
	opening = opening[:min(len(opening), 40)]
	r.script = func(ctx context.Context, req model.Request) model.Response {
		if !req.Offers("report") { // which every turn has
			if p.aside != nil {
				return p.aside(ctx, req)
			}
			return model.Say("A title")
		}
		r.mu.Lock()
		step := len(res.requests)
		stale := step == 0 && !req.Contains(strings.TrimSpace(opening))
		if !stale {
			res.requests = append(res.requests, req)
		}
		r.mu.Unlock()
		switch {
		case stale: // the agent sent it just as its last turn was stopped
		case step < len(p.calls):
			return p.calls[step]
		case p.then != nil:
			return p.then(ctx, req)
		}
		return model.Say("done")
	}
}

// take takes a turn that must end well.
func (r *rig) take(t *testing.T, p plan) *result {
	t.Helper()
	res := r.try(t.Context(), t, p)
	if res.err != nil || len(res.requests) == 0 {
		t.Fatalf("after %d calls to the model, the turn ended with: %v", len(res.requests), res.err)
	}
	return res
}

// run is the model's call of the agent's shell tool.
func (r *rig) run(command string) []model.Response {
	return []model.Response{model.Call(r.shell, fmt.Sprintf("{%q: %q}", r.field, command))}
}

// hold is a command that says that it runs, and then waits for a file.
func hold(name string) string {
	return fmt.Sprintf("touch %s.runs; until [ -e %[1]s.ends ]; do sleep 0.1; done", name)
}

func (r *rig) has(file string) bool {
	_, err := os.Stat(filepath.Join(r.ws.Workdir(), file))
	return err == nil
}

// meanwhile calls f once the command of [hold] runs.
func (r *rig) meanwhile(t *testing.T, name string, f func()) {
	var wg sync.WaitGroup
	t.Cleanup(wg.Wait)
	wg.Go(func() {
		if await(t.Context(), func() bool { return r.has(name + ".runs") }) {
			f()
		}
	})
}

// await polls, since files are the only signal that leaves a sandbox.
func await(ctx context.Context, done func() bool) bool {
	for !done() {
		select {
		case <-ctx.Done():
			return false
		case <-time.After(20 * time.Millisecond):
		}
	}
	return true
}

// processes returns the ids of all that run as this rig's agent.
func (r *rig) processes() (pids []int) {
	paths, _ := filepath.Glob("/proc/[0-9]*/environ")
	for _, path := range paths {
		if env, _ := os.ReadFile(path); bytes.Contains(env, []byte("ROUSE_AGENT="+r.id+"\x00")) {
			pid, _ := strconv.Atoi(filepath.Base(filepath.Dir(path)))
			pids = append(pids, pid)
		}
	}
	return pids
}

// holding returns the files below dir that hold text.
func holding(dir, text string) (files []string) {
	_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, _ error) error {
		if entry != nil && entry.Type().IsRegular() {
			if data, _ := os.ReadFile(path); bytes.Contains(data, []byte(text)) {
				files = append(files, path)
			}
		}
		return nil
	})
	return files
}

// word returns one that occurs nowhere else.
func word() string { return "w" + strings.ToLower(rand.Text()[:12]) }

func conversation(name string) wake.Conversation {
	return wake.Conversation{Name: name, ContextID: word()}
}

func mentions(tools []wake.Activity, text string) bool {
	return slices.ContainsFunc(tools, func(a wake.Activity) bool { return strings.Contains(a.Tool+a.Input, text) })
}
