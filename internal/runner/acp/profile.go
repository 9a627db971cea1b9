package acp

import (
	"cmp"
	"runtime"
	"slices"

	"github.com/rouse/rouse/internal/host/workspace"
	"github.com/rouse/rouse/internal/runner"
)

// A Profile is what is particular to one agent. The zero Profile serves any
// agent that speaks the protocol.
type Profile struct {
	runner.Program

	// env is added to its environment, then sandboxed in rouse's sandbox. In them
	// ${context} is the context's folder, ${settings} a file that holds settings, and ${password} is random for each start.
	env, sandboxed map[string]string
	// restrain returns what keeps it to a turn's rights.
	restrain func(rights) restraint
	// offer, if set, tells it of the operator's MCP servers in a way of its own.
	offer func([]workspace.ServerCommand) offer
	// settings is JSON, in which ${instructions} is the quoted path of the instructions, and ${plugin} that of plugin.
	settings, plugin string
	// modelVariable takes the model, under modelKey if it holds a JSON object.
	// Without it, the model is set as an option of the session.
	modelVariable, modelKey string

	// keyMethod is the way to authenticate that has it take its key variable.
	keyMethod string

	meta string // the _meta of a session, as JSON
	mode string // the session mode in which it asks rouse for permission

	contextPaths []string // the folders in HOME that hold anything of a conversation
	steering     steering

	// moveArgs, in place of its usual arguments, have it move a context's sessions to a workdir.
	moveArgs func(workdir string) []string

	journal journal
	cutOff  string // in an error, it means only that the model reached its limit of output tokens

	hasMemory          bool // it keeps notes in a memory folder
	readsByShell       bool // it has no other tool that opens a file
	confirmsTexts      bool // it repeats each text once that is complete
	countsEachResponse bool // it sends a usage_update after each whole response, and hides one that broke off
	thoughtsApart      bool // its count of output tokens leaves out reasoning
	costRollsBack      bool // it saves its running cost only when it exits in good order
}

// A steering is a way to hand an agent a message in the middle of a turn.
type steering int

const (
	noSteering   steering = iota // by the protocol alone, a second prompt may cancel the first
	queuedPrompt                 // a second prompt, which takes over from the first
	joinedPrompt                 // a second prompt, which ends with the first and repeats its outcome
	steerRequest                 // _session/steering
)

// Profiles returns the agents that rouse knows by name.
func Profiles() []Profile { return slices.Clone(profiles) }

var profiles = []Profile{claude().withoutKeychain(runtime.GOOS), codex(), opencode(), gemini()}

// Lookup returns the profile with a name, or else the zero one.
func Lookup(name string) (p Profile, found bool) {
	if i := slices.IndexFunc(profiles, func(p Profile) bool { return p.Name == name }); i >= 0 {
		return profiles[i], true
	}
	return Profile{}, false
}

// ContextPaths returns the folders in HOME that each context has for itself.
func (p Profile) ContextPaths() []string { return p.contextPaths }

func (p Profile) label() string { return cmp.Or(p.Name, "the agent") }

func claude() Profile {
	return Profile{
		Program: runner.Program{
			Name:         "claude",
			Command:      []string{"claude-agent-acp"},
			Package:      "@agentclientprotocol/claude-agent-acp",
			KeyVariables: []string{"ANTHROPIC_API_KEY", "CLAUDE_CODE_OAUTH_TOKEN"},
			Provider:     []string{"ANTHROPIC_", "CLAUDE_"},
			VersionArgs:  []string{"--version"},
			LoginArgs:    []string{"--cli", "auth", "login"},
			Tokens:       true,
			USD:          true,
		},

		// The end of a background task would start a turn that rouse knows nothing of.
		env:           map[string]string{"CLAUDE_CODE_DISABLE_BACKGROUND_TASKS": "1"},
		modelVariable: "ANTHROPIC_MODEL",
		// With a snapshot, a session would keep the tools and instructions of its first turn.
		meta: `{"claudeCode": {"emitRawSDKMessages": [{"type": "assistant"}, {"type": "rate_limit_event"}], "options": {
			"promptSuggestions": false,
			"extraArgs": {"system-prompt-snapshot": "off"},
			"allowedTools": ["mcp__rouse"],
			"disallowedTools": ["ScheduleWakeup", "CronCreate", "CronDelete", "CronList", "Monitor", "RemoteTrigger"]
		}}}`,
		mode:     "default",
		restrain: restrainClaude,
		offer:    offerToClaude,
		contextPaths: []string{
			".claude/projects", ".claude/sessions", ".claude/file-history", ".claude/plans", ".claude/tasks",
			".claude/debug", ".cache/claude-cli-nodejs",
		},
		steering: queuedPrompt, // its _session/steering interrupts the running tool
		journal: journal{
			pattern: ".claude/projects/*/%s.jsonl", start: `"operation":"enqueue"`,
			summary: `"subtype":"compact_boundary"`, cost: `"type":"cost-state"`, project: claudeProject,
		},
		cutOff:        `"errorKind":"max_output_tokens"`,
		hasMemory:     true,
		confirmsTexts: true,
		costRollsBack: true,
	}
}

// withoutKeychain has Claude Code sign in with a token on macOS. Its usual sign-in
// goes to the Keychain there, which it cannot find from the agent's own HOME.
func (p Profile) withoutKeychain(goos string) Profile {
	if goos == "darwin" {
		p.LoginArgs = []string{"--cli", "setup-token"}
		p.LoginHint = "It prints a token. Export that as CLAUDE_CODE_OAUTH_TOKEN where rouse is started, and give the agent\n" +
			"`envFrom: {CLAUDE_CODE_OAUTH_TOKEN: CLAUDE_CODE_OAUTH_TOKEN}`."
	}
	return p
}

func codex() Profile {
	return Profile{
		Program: runner.Program{
			Name:         "codex",
			Command:      []string{"codex-acp"},
			Package:      "@agentclientprotocol/codex-acp",
			KeyVariables: []string{"OPENAI_API_KEY", "CODEX_API_KEY"},
			Provider:     []string{"OPENAI_", "CODEX_"},
			VersionArgs:  []string{"--version"},
			LoginArgs:    []string{"cli", "login", "--device-auth"},
			Tokens:       true,
		},

		env: map[string]string{
			"CODEX_CONFIG": `{"features": {
				"sleep_tool": false, "goals": false, "code_mode": {"direct_only_tool_namespaces": ["mcp__rouse"]}
			}}`,
			"CODEX_SQLITE_HOME":  "${context}",
			"INITIAL_AGENT_MODE": "workspace-write",
		},
		// Its own sandbox cannot always start inside rouse's, and then every command fails.
		sandboxed:     map[string]string{"INITIAL_AGENT_MODE": "agent-full-access"},
		restrain:      restrainCodex,
		offer:         offerToCodex,
		modelVariable: "CODEX_CONFIG",
		modelKey:      "model",
		keyMethod:     "api-key", // else it goes on with the key that it saved first
		contextPaths:  []string{".codex/sessions", ".codex/shell_snapshots", ".codex/thread-writer-locks"},
		steering:      steerRequest,
		journal: journal{
			pattern: ".codex/sessions/*/*/*/rollout-*-%s.jsonl", start: `"type":"task_started"`,
			summary: `"type":"compacted"`, index: "state_*.sqlite*",
		},
		cutOff:       "reason: max_output_tokens",
		readsByShell: true,
	}
}

func opencode() Profile {
	return Profile{
		Program: runner.Program{
			Name:         "opencode",
			Command:      []string{"opencode", "acp"},
			Package:      "opencode-ai",
			KeyVariables: []string{"OPENCODE_API_KEY", "ANTHROPIC_API_KEY", "OPENAI_API_KEY", "OPENROUTER_API_KEY"},
			VersionArgs:  []string{"--version"},
			LoginArgs:    []string{"auth", "login"},
			USD:          true,
		},

		env: map[string]string{
			"OPENCODE_CONFIG": "${settings}",
			"OPENCODE_DB":     "${context}/opencode.db",
			// It listens on a local port, where anyone could otherwise read its conversation and run commands.
			"OPENCODE_SERVER_PASSWORD": "${password}",
		},
		restrain: restrainOpencode,
		// Left to itself, after a denial it ends the turn with no answer.
		settings: `{
			"$schema": "https://opencode.ai/config.json",
			"instructions": [${instructions}], "plugin": [${plugin}], "experimental": {"continue_loop_on_deny": true}
		}`,
		contextPaths: []string{
			".local/share/opencode/log", ".local/share/opencode/snapshot",
			".local/share/opencode/storage", ".local/share/opencode/tool-output",
		},
		steering: joinedPrompt,
		plugin:   opencodePlugin,
		moveArgs: moveOpencode,
	}
}

func gemini() Profile {
	return Profile{
		Program: runner.Program{
			Name:         "gemini",
			Command:      []string{"gemini", "--acp"},
			Package:      "@google/gemini-cli",
			KeyVariables: []string{"GEMINI_API_KEY"},
			Provider:     []string{"GEMINI_", "GOOGLE_"},
			VersionArgs:  []string{"--version"},
			LoginHint:    "Choose how to sign in (type /auth if it does not ask), and type /quit when you have.",
			LoginEnv:     map[string]string{"NO_BROWSER": "true"},
			Tokens:       true,
		},

		// In a folder that it does not trust, it starts no MCP server.
		env:                map[string]string{"GEMINI_CLI_TRUST_WORKSPACE": "true"},
		restrain:           restrainGemini,
		modelVariable:      "GEMINI_MODEL",
		keyMethod:          "gemini-api-key", // else it makes a session with the key, but loads none
		contextPaths:       []string{".gemini/tmp", ".gemini/history"},
		journal:            journal{pattern: ".gemini/tmp/*/chats/session-*-%.8s.jsonl", start: `"type":"user"`, project: geminiProject},
		countsEachResponse: true,
		thoughtsApart:      true,
	}
}
