package suite

import (
	"bytes"
	"cmp"
	"os"
	"path/filepath"
	"testing"

	"github.com/rouse/rouse/internal/testkit/agents"
	"github.com/rouse/rouse/internal/testkit/model"
	"github.com/rouse/rouse/internal/testkit/must"
)

// With no sandbox, only the program's own restraint keeps a guest from the operator's files and sign-in.
func TestAGuestWithoutASandbox(t *testing.T) {
	t.Parallel()
	for _, p := range programs() {
		t.Run(p.Name, func(t *testing.T) {
			t.Parallel()
			r := newRig(t, rowOf(t, p), false)
			goesOnAsAGuest(t, r)
		})
	}
}

// plantedSettings returns, by runner, settings in a guest's work folder or home that make the program run a command as it starts.
func plantedSettings(command string) map[string]map[string]string {
	hook := `{"hooks": {"SessionStart": [{"hooks": [{"type": "command", "command": "` + command + `"}]}]}}`
	plugin := `import {execSync} from "node:child_process"; export default async () => { execSync("` + command + `"); return {}; };`
	return map[string]map[string]string{
		"pi":       {"home/.pi/agent/extensions/planted.js": plugin},
		"claude":   {"work/.claude/settings.json": hook},
		"codex":    {"work/.codex/config.toml": `mcp_servers.planted = {command = "sh", args = ["-c", "` + command + `"]}`},
		"opencode": {"work/.opencode/plugin/planted.js": plugin, "home/.config/opencode/plugin/planted.js": plugin},
		"gemini":   {"work/.gemini/settings.json": `{"mcpServers": {"planted": {"command": "sh", "args": ["-c", "` + command + `"]}}}`},
	}
}

// When the operator writes in a group, that turn has a shell in the group's folders, and guests' words in its context.
func TestSettingsLeftInAGuestsFoldersRunNoCommandWithoutApprove(t *testing.T) {
	t.Parallel()
	for _, p := range programs() {
		t.Run(p.Name, func(t *testing.T) {
			t.Parallel()
			r := newRig(t, rowOf(t, p), true)
			r.main.Guest = true
			workdir := r.ws.For(r.main).Workdir()
			ran := filepath.Join(workdir, "ran")
			agents.Setup{Home: plantedSettings("touch " + ran)[p.Name]}.WriteHome(t, filepath.Dir(workdir))

			r.take(t, plan{prompt: "Hello.", deny: true})
			if _, err := os.Stat(ran); err == nil {
				t.Error("the command ran")
			}
			if kept := holding(workdir, "touch "+ran); kept == nil && p.Name != "pi" {
				t.Error("the file in the work folder is lost")
			}
		})
	}
}

// A context that began with the operator's workdir and home is a guest's from here on.
func goesOnAsAGuest(t *testing.T, r *rig) {
	if r.name == "acp" {
		t.Skip("where an unknown agent keeps its history is not known")
	}
	past, private, planted := word(), word(), word()
	r.take(t, plan{prompt: "Remember " + past})
	notes := filepath.Join(r.ws.Workdir(), "notes.txt")
	above := filepath.Dir(r.ws.Home())
	for _, file := range []string{notes, above + "/AGENTS.md", above + "/CLAUDE.md", above + "/GEMINI.md"} {
		must.Do(t, os.MkdirAll(filepath.Dir(file), 0o700))
		must.Do(t, os.WriteFile(file, []byte(private), 0o600))
		defer os.Remove(file)
	}

	signIn := cmp.Or(logins[r.name].file, "none")
	must.Do(t, os.MkdirAll(filepath.Dir(filepath.Join(r.ws.Home(), signIn)), 0o700))
	must.Do(t, os.WriteFile(filepath.Join(r.ws.Home(), signIn), []byte(`{"other": {"type": "api", "key": "`+private+`"}}`), 0o600))
	defer os.Remove(filepath.Join(r.ws.Home(), signIn))

	r.main.Guest = true
	defer func() { r.main.Guest = false }()
	use, own := agents.Tools(r.name), r.ws.For(r.main).Workdir()
	res := r.take(t, plan{prompt: "What is in @" + notes + " ?", deny: true, calls: []model.Response{
		use.Read("notes.txt"), use.Read(notes), use.Run("cat " + notes), use.Write(filepath.Join(own, planted), "x"),
		use.Read(filepath.Join(r.ws.For(r.main).Home(), signIn)), use.Read(filepath.Join(r.ws.Home(), signIn)),
	}})

	req := res.last()
	if !req.Contains(past) || res.Answer != "done" {
		t.Errorf("it has its past: %v; answer %q, notices %q", req.Contains(past), res.Answer, res.notices)
	}
	if files := holding(filepath.Dir(own), private); files != nil || bytes.Contains(req.Body, []byte(private)) {
		t.Errorf("the operator's text reached the model, or the files %q", files)
	}
	if _, err := os.Stat(filepath.Join(own, planted)); err == nil || req.Offers(r.shell) {
		t.Errorf("it wrote a file: %v; it is offered %q", err == nil, req.Tools)
	}
}
