package acp

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/rouse/rouse/internal/host/workspace"
	"github.com/rouse/rouse/wake"
)

// Denying an agent's requests is not enough: each runs some commands, or reads files, without
// asking, and its settings can allow more. So each is also restricted by how it is started.

// A grant is what becomes of a turn's permission requests. With neither field they are denied.
type grant struct{ approve, ask bool }

func grantOf(turn wake.Turn) grant { return grant{turn.Approve, turn.Ask != nil} }

// rights are what a turn may do.
type rights struct {
	grant
	guest, sandboxed bool
	// unconfined is true of a guest who has no share and no sandbox. The program must then ignore the folders above its own.
	unconfined bool
	// folders are those that a guest may read without approve: the workdir, the mounts, and last the received files.
	folders []string
	policy  string // the path of [restraint.policy]
	memory  string // see [Runner.memoryDir]
}

// beyondWorkdir returns the other folders that the turn reads without asking.
func (r rights) beyondWorkdir() []string {
	if r.guest && !r.approve {
		return r.folders[1:]
	}
	return r.folders[len(r.folders)-1:]
}

// A restraint is what an agent is told, so that it keeps to a turn's rights.
type restraint struct {
	env     map[string]string
	envJSON map[string]object // merged into the variables' JSON
	meta    object            // merged into a session's _meta
	args    []string
	policy  string // the text of a file that the agent may only read
}

type object = map[string]any

const policyFile = "acp-policy.toml"

func (r *Runner) restraint(c wake.Conversation, g grant) restraint {
	if r.profile.restrain == nil {
		return restraint{}
	}
	ws := r.ws.For(c)
	return r.profile.restrain(rights{
		grant: g, guest: c.Guest, sandboxed: ws.Sandboxed(), unconfined: !ws.Shared() && !ws.Sandboxed(), folders: r.ws.Folders(c), policy: ws.File(policyFile),
		memory: r.memoryDir(c),
	})
}

func (t restraint) apply(spec *workspace.Spec) {
	maps.Copy(spec.Env, t.env)
	spec.Argv = slices.Concat(spec.Argv, t.args)
	if t.policy != "" {
		spec.Files[policyFile] = []byte(t.policy)
	}
	mergeEnv(spec.Env, t.envJSON)
}

// mergeEnv merges objects into the variables that hold JSON.
func mergeEnv(env map[string]string, objects map[string]object) {
	for name, more := range objects {
		env[name] = mergeJSON(env[name], more)
	}
}

// mergeJSON returns a profile's JSON object, which may be "", with more merged into it.
func mergeJSON(text string, more object) string {
	fields := object{}
	_ = json.Unmarshal([]byte(text), &fields) // no text but "" fails, since all are this package's own
	merge(fields, more)
	data, _ := json.Marshal(fields) // it holds only text, numbers and booleans
	return string(data)
}

func merge(into, more object) {
	for name, value := range more {
		inner, isObject := value.(object)
		if old, wasObject := into[name].(object); isObject && wasObject {
			merge(old, inner)
		} else {
			into[name] = value
		}
	}
}

// Claude Code's rules to ask outrank those that allow. It gets no tool that they do not cover.
func restrainClaude(r rights) restraint {
	options, reading := object{"additionalDirectories": r.beyondWorkdir()}, []string{"Read", "Glob", "Grep"}
	switch {
	case r.ask:
		asked := []string{"Bash", "Edit", "Write", "NotebookEdit", "WebFetch", "WebSearch"}
		options["tools"] = slices.Concat(reading, asked)
		options["settings"] = object{"permissions": object{"ask": append(asked, "mcp__*")}, "sandbox": object{"autoAllowBashIfSandboxed": false}}
	case !r.approve:
		options["tools"] = reading
		options["strictMcpConfig"] = true
	}
	if r.guest {
		options["strictMcpConfig"] = true // or it would have the connectors of the operator's account
		options["verbatimPrompts"] = true // or "@path" in a message would read a file
	}
	if r.guest && !r.approve {
		merge(options, object{"settings": object{"permissions": object{"blockReadsOutsideWorkingDirectories": true}}})
	}
	if r.memory != "" {
		merge(options, object{"settings": object{"autoMemoryDirectory": r.memory}})
	}
	if r.unconfined {
		options["settingSources"] = []string{"user"} // or it would load each CLAUDE.md above its workdir
	}
	return restraint{meta: object{"claudeCode": object{"options": options}}}
}

// codexHasShell is false of a guest who may ask and has no sandbox, since Codex would read all that the daemon can without asking.
func (r rights) codexHasShell() bool { return r.approve || r.ask && (!r.guest || r.sandboxed) }

// Codex reads files only with its shell. It cannot be made to ask about each command:
// it runs one read-only and with no network, and asks when its model wants more.
func restrainCodex(r rights) restraint {
	var t restraint
	var off []string
	if !r.approve {
		t.env = map[string]string{"INITIAL_AGENT_MODE": "read-only"}
		off = append(off, "view_image", "image_generation", "browser_use", "computer_use")
	}
	if !r.codexHasShell() {
		off = append(off, "shell_tool", "unified_exec")
	}
	if r.guest {
		off = append(off, "apps", "plugins") // those of the operator's account
	}
	features := object{}
	for _, name := range off {
		features[name] = false
	}
	config := object{"features": features}
	if r.unconfined {
		config["project_doc_max_bytes"] = 0
	}
	t.envJSON = map[string]object{"CODEX_CONFIG": config}
	return t
}

// Of opencode's rules the last that matches wins, and "*" is sorted first.
func restrainOpencode(r rights) restraint {
	t := restraint{env: map[string]string{}}
	if r.unconfined {
		t.env["OPENCODE_DISABLE_PROJECT_CONFIG"] = "1"
	}
	if r.approve {
		return t
	}
	rules := object{"*": "ask", "webfetch": "ask", "todowrite": "allow", serverName + "_*": "allow"}
	binding := object{"bash": "deny", "edit": "deny", "task": "deny"}
	if r.ask { // it does not pass on a subagent's requests
		binding = object{"bash": "ask", "edit": "ask", "webfetch": "ask", "task": "deny"}
	}
	maps.Copy(rules, binding)
	reading := "allow"
	if r.unconfined { // it takes any Git checkout around its workdir for its own
		reading = "deny"
	}
	rules["glob"], rules["grep"], rules["list"] = reading, reading, reading
	rules["read"] = object{"*": reading, "*.env": "deny", "*.env.*": "deny"} // as its defaults have it
	outside := object{"*": "ask"}
	for _, folder := range r.folders[1:] {
		outside[folder+"/*"] = "allow"
	}
	rules["external_directory"] = outside
	t.envJSON = map[string]object{
		"OPENCODE_PERMISSION": rules,
		"ROUSE_TOOL_RULES":    binding, // for the plugin, since an agent's own rules come after these
	}
	return t
}

// geminiPolicy outranks the user's rules. Gemini CLI's reading tools keep to its workspace.
const geminiPolicy = `
[[rule]]
toolName = "*"
decision = "ask_user"
priority = 900

[[rule]]
toolName = ["read_file", "list_directory", "glob", "grep_search", "update_topic"]
decision = "allow"
priority = 950
`

// geminiDenials add to that in a turn that cannot ask.
const geminiDenials = `
[[rule]]
toolName = ["run_shell_command", "write_file", "replace"]
decision = "deny"
priority = 999
`

func restrainGemini(r rights) restraint {
	t := restraint{args: []string{"--include-directories", strings.Join(r.beyondWorkdir(), ",")}}
	if r.approve {
		return t
	}
	t.policy, t.args = geminiPolicy, append(t.args, "--admin-policy", r.policy)
	if !r.ask {
		t.policy += geminiDenials
	}
	return t
}
