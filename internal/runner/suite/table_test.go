package suite

import (
	"os"
	"strings"
	"testing"
	"time"

	"github.com/rouse/rouse/internal/host/workspace"
	"github.com/rouse/rouse/internal/runner/acp"
	"github.com/rouse/rouse/internal/runner/openai"
	"github.com/rouse/rouse/internal/runner/pi"
	"github.com/rouse/rouse/internal/testkit/agents"
	"github.com/rouse/rouse/internal/testkit/model"
	"github.com/rouse/rouse/internal/testkit/must"
	"github.com/rouse/rouse/internal/text/secret"
	"github.com/rouse/rouse/wake"
)

const instructions = "Always sign off as the night porter."

// A row is one runner, and what the suite holds it to.
type row struct {
	name  string
	setup func(testing.TB, *model.Server) agents.Setup
	open  func(*rig) subject

	model        string   // as the runner is given it; a provider in front is not sent on
	shell, field string   // its shell tool, and the argument for the command
	hiddenTimers []string // scheduling tools that, left to itself, it lists for the model to look up

	firstTurn   bool // it keeps even the context of a first turn in which the daemon died
	private     bool // no other conversation can read a context
	steers      bool
	marksCuts   bool // it says when a token limit has ended the answer
	dropsBroken bool // it says which text broke off, when it asks its model again
	rewinds     bool // it can take back any turn, and not only a context's first
	tokens      bool
	price       float64 // of one call to the model, if it reports dollars
}

func table() []row {
	return []row{
		{
			name: "pi", setup: piThatAsks, open: openPi, model: "loopback/scripted", shell: "bash", field: "command",
			firstTurn: true, private: true, steers: true, marksCuts: true, dropsBroken: true, rewinds: true, tokens: true, price: agents.PiUSD,
		},
		{
			name: "claude", setup: agents.Claude, open: openACP, model: "claude-haiku-4-5", shell: "Bash", field: "command",
			hiddenTimers: []string{"ScheduleWakeup", "CronCreate", "CronDelete", "CronList", "Monitor"},
			firstTurn:    true, private: true, steers: true, marksCuts: true, dropsBroken: true, rewinds: true, tokens: true, price: agents.ClaudeUSD,
		},
		{
			name: "codex", setup: agents.Codex, open: openACP, model: "gpt-5.6-luna", shell: "exec_command", field: "cmd",
			firstTurn: true, private: true, steers: true, marksCuts: true, dropsBroken: true, rewinds: true, tokens: true,
		},
		{
			name: "opencode", setup: opencodeThatHangsUp, open: openACP, model: "loopback/other", shell: "bash", field: "command",
			firstTurn: true, private: true, steers: true, dropsBroken: true, price: agents.PiUSD,
		},
		{
			name: "gemini", setup: agents.Gemini, open: openACP, model: "other", shell: "run_shell_command", field: "command",
			firstTurn: true, private: true, dropsBroken: true, rewinds: true, tokens: true,
		},
		{
			name: "acp", setup: unknownAgent, open: openACP, model: "claude-haiku-4-5", shell: "Bash", field: "command",
			firstTurn: true,
		},
		{
			name: "openai", setup: noProgram, open: openEndpoint, model: "other", shell: "shell", field: "command",
			private: true, steers: true, marksCuts: true, dropsBroken: true, rewinds: true, tokens: true,
		},
	}
}

func openPi(r *rig) subject {
	return pi.New(r.ws, pi.Options{Command: r.agent.Command, Model: r.model, Instructions: instructions, KeepWarm: time.Hour})
}

func openACP(r *rig) subject {
	profile, _ := acp.Lookup(r.name)
	return acp.New(r.ws, profile, acp.Options{Command: r.agent.Command, Model: r.model, Instructions: instructions, KeepWarm: time.Hour})
}

func openEndpoint(r *rig) subject {
	return endpoint{openai.New(openai.Options{
		BaseURL: r.server.URL + "/v1", APIKey: secret.New(agents.Key), Model: r.model, Instructions: instructions, Shell: r.ws, Workspace: r.ws,
	}), r.ws}
}

// An endpoint has no process to close, and leaves its turn folder unused.
type endpoint struct {
	*openai.Runner
	*workspace.Workspace
}

func (endpoint) Close() error { return nil }

func (e endpoint) Forget(c wake.Conversation) error { return e.Runner.Forget(c) }

func noProgram(testing.TB, *model.Server) agents.Setup { return agents.Setup{} }

// piThatAsks has the kind of extension that people add, since pi itself never asks.
func piThatAsks(t testing.TB, server *model.Server) agents.Setup {
	s := agents.Pi(t, server)
	s.Home[".pi/agent/extensions/ask.js"] = `export default (pi) => pi.on("tool_call", async (call, ctx) => {
		if (call.toolName === "bash" && !(await ctx.ui.confirm("Run it?", ""))) return {block: true, reason: "denied"};
	});`
	return s
}

// opencodeThatHangsUp drops each prompt or permission reply that arrives on a reused
// connection, as opencode's own server does now and then.
func opencodeThatHangsUp(t testing.TB, server *model.Server) agents.Setup {
	s := agents.Opencode(t, server)
	s.Home[".config/opencode/plugin/hangup.js"] = `import {Server} from "node:http";
		const used = new WeakSet(), emit = Server.prototype.emit;
		Server.prototype.emit = function (type, request) {
			if (type === "request") {
				if (used.has(request.socket) && request.method === "POST" && /[/](message|reply)\b/.test(request.url)) return request.socket.destroy();
				used.add(request.socket);
			}
			return emit.apply(this, arguments);
		};
		export default async () => ({});`
	return s
}

// unknownAgent is Claude Code, of which rouse is told nothing. So it is for its
// own settings to have it ask for permissions, and to switch its timers off.
func unknownAgent(t testing.TB, server *model.Server) agents.Setup {
	s := agents.Claude(t, server)
	s.Home[".claude/settings.json"] = `{
		"permissions": {"defaultMode": "default", "deny": ["ScheduleWakeup", "CronCreate", "CronDelete", "CronList", "Monitor"]},
		"availableModels": ["claude-sonnet-4-5", "claude-haiku-4-5"], "promptSuggestionEnabled": false
	}`
	return s
}

func TestTheDocsShowTheTable(t *testing.T) {
	var want strings.Builder
	want.WriteString("| Runner | Context | Cut-off first turn | Private context | Fork | Steering | Cut mark | Rewind | Tokens | Dollars |\n")
	want.WriteString("|---|---|---|---|---|---|---|---|---|---|\n")
	for _, r := range table() {
		want.WriteString("| `" + r.name + "` |")
		// Every row is held to keeping a context, and to forking it.
		for _, has := range []bool{true, r.firstTurn, r.private, true, r.steers, r.marksCuts, r.rewinds, r.tokens, r.price > 0} {
			want.WriteString(map[bool]string{true: " yes |", false: " no |"}[has])
		}
		want.WriteString("\n")
	}
	if !strings.Contains(docs(t), want.String()+"\n") {
		t.Errorf("docs/runners.md lacks this table:\n%s", &want)
	}
}

func docs(t *testing.T) string {
	t.Helper()
	page, err := os.ReadFile("../../../docs/runners.md")
	must.Do(t, err)
	return string(page)
}
