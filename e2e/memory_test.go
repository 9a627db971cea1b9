package e2e

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/rouse/rouse/internal/testkit/agents"
	"github.com/rouse/rouse/internal/testkit/expect"
	"github.com/rouse/rouse/internal/testkit/model"
	"github.com/rouse/rouse/internal/testkit/must"
	"github.com/rouse/rouse/internal/testkit/rig"
)

func TestClaudeCodesMemoryOutlivesAContextAndStaysWithItsAudience(t *testing.T) {
	t.Parallel()
	folder := regexp.MustCompile("`(/[^`]*/memory\\b[^`]*)`")
	llm := model.Start(t, func(_ context.Context, req model.Request) model.Response {
		body := string(req.Body)
		if found := folder.FindStringSubmatch(body); found != nil && strings.Contains(req.Prompt(), "Remember") && len(req.Results()) == 0 {
			return agents.Tools("claude").Write(filepath.Join(found[1], "MEMORY.md"), "- FLAKY-TEST")
		}
		if _, command, found := strings.Cut(req.Prompt(), "Run: "); found && len(req.Results()) == 0 {
			command, _, _ = strings.Cut(command, "\n")
			return agents.Tools("claude").Run(command)
		}
		return model.Say(fmt.Sprint("recalled ", strings.Contains(body, "FLAKY-TEST")))
	})
	r := rig.New(t, "")
	r.Configure(programAgent(t, r, "claude", agents.Claude(t, llm), "bubblewrap") + `
    grants: {participantTurns: {approve: true}}
    schedules: [{id: nightly, expression: "0 0 1 1 *", context: fresh, body: Remember the test.}]
`)
	r.Start()
	defer r.Stop()
	r.Run("fire", "demo/nightly")
	r.Await("ended", "")
	r.Run("clear", "demo")
	mentions(t, r.Run("send", "demo", "What do you know?", "--wait"), "recalled true")

	// Even a guest with a shell can neither read nor write it.
	memory := filepath.Join(r.StateDir, "agents", "demo", "memory")
	file := filepath.Join(memory, "main", "MEMORY.md")
	command := fmt.Sprintf("Run: cat %s; echo planted >> %[1]s; touch ran", file)
	mentions(t, r.Run("send", "demo", command, "--trust", "participant", "--wait"), "recalled false")
	expect.Equal(t, "guests who ran it", len(must.Get(filepath.Glob(r.StateDir+"/agents/demo/guests/*/work/ran"))), 1)
	expect.Equal(t, "the memory", string(must.Get(os.ReadFile(file))), "- FLAKY-TEST")
	expect.Equal(t, "memory folders", len(must.Get(os.ReadDir(memory))), 1)

	r.Run("erase", "demo")
	_, err := os.Stat(memory)
	expect.Equal(t, "it is erased", os.IsNotExist(err), true)
}

func TestWhatClaudeCodeRememberedInItsUsualPlaceIsKeptAndBackedUp(t *testing.T) {
	t.Parallel()
	r := rig.New(t, "agents: [{id: demo, runner: claude, command: [\"false\"], sandbox: none, workdir: ./work, limits: {attempts: 1}}]")
	workdir := must.Get(filepath.EvalSymlinks(filepath.Dir(r.Write("work/README", ""))))
	project := regexp.MustCompile(`[^a-zA-Z0-9]`).ReplaceAllString(workdir, "-")
	r.Write("state/agents/demo/home/.claude/projects/"+project+"/memory/MEMORY.md", "- FLAKY-TEST")
	r.Start()
	r.Refused("send", "demo", "Go.", "--wait")
	r.Run("backup", "../backup.db")
	r.Stop()
	memory := filepath.Join(r.StateDir, "agents", "demo", "memory")
	must.Do(t, os.RemoveAll(memory))
	r.Run("restore", "../backup.db")
	expect.Equal(t, "the memory", string(must.Get(os.ReadFile(filepath.Join(memory, "main", "MEMORY.md")))), "- FLAKY-TEST")
}
