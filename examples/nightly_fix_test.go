package examples

import (
	"context"
	"os/exec"
	"strings"
	"testing"

	"github.com/rouse/rouse/internal/api"
	"github.com/rouse/rouse/internal/testkit/agents"
	"github.com/rouse/rouse/internal/testkit/expect"
	"github.com/rouse/rouse/internal/testkit/model"
	"github.com/rouse/rouse/internal/testkit/must"
	"github.com/rouse/rouse/internal/testkit/need"
)

// asOwner runs a script beside the config, outside the sandbox.
func (x *example) asOwner(script string) string {
	x.t.Helper()
	cmd := exec.CommandContext(x.t.Context(), "sh", "-ec", script)
	cmd.Dir, cmd.Env = x.Dir, x.Env
	out, err := cmd.CombinedOutput()
	if err != nil {
		x.t.Fatalf("%v: %s", err, out)
	}
	return strings.TrimSpace(string(out))
}

func TestTheNightlyFixIsCommittedOnItsBranchTestedInAWorkerAndPushed(t *testing.T) {
	for _, c := range []struct {
		runner, model string
		setup         func(testing.TB, *model.Server) agents.Setup
	}{{"claude", "claude-sonnet-4-5", agents.Claude}, {"pi", "other", agents.Pi}} {
		t.Run(c.runner, func(t *testing.T) {
			need.Program(t, "git")
			need.Program(t, "make")
			shell := agents.Tools(c.runner)
			llm := model.Start(t, func(_ context.Context, req model.Request) model.Response {
				switch tested, calls := req.Contains("the answer is right"), len(req.Results()); {
				case tested && calls == 0:
					return shell.Run("git push")
				case tested:
					return model.Say("Fixed the answer, and pushed.")
				case calls == 0:
					return shell.Run("echo 42 >answer && git commit -qam 'Fix the answer'")
				case calls == 1:
					return model.Call("spawn", `{"command": "make test", "name": "tests"}`)
				default:
					return model.Say("NO_REPLY")
				}
			})
			x := copyOf(t, "nightly-fix")
			x.moveToNoon()
			x.replace("runner: claude", "runner: "+c.runner)
			x.replace("claude-sonnet-4-5", c.model)
			x.Write("repo/Makefile", "test:\n\t@grep -q 42 answer && echo the answer is right\n")
			x.asOwner(`git init -q --bare origin.git; cd repo; git init -q -b main; git remote add origin ../origin.git
				git config user.name Owner; git config user.email owner@example.com; echo 41 >answer; git add .; git commit -qm Start`)
			x.install("coder", c.setup(t, llm))
			x.start()

			x.fire("coder/fix")
			x.AwaitFunc("the end of the result's turn", func(e api.Event) bool { return e.Type == "ended" && e.Turn == 2 })
			turn := must.Get(x.Client.Turn(t.Context(), 2))
			if turn.Tree == nil || turn.Answer != "Fixed the answer, and pushed." {
				t.Fatalf("the result's turn is %+v", turn)
			}
			for _, repository := range []string{"repo", "origin.git"} {
				expect.Equal(t, "the branch in "+repository, x.asOwner("git -C "+repository+" log --format='%s, %an' "+turn.Tree.Branch), "Fix the answer, Owner\nStart, Owner")
			}
			expect.Equal(t, "the owner's checkout", x.asOwner("cd repo; git status --short --branch; cat answer"), "## main\n41")
			requests := llm.Requests()
			if last := requests[len(requests)-1]; last.Model != c.model || !last.Contains("Find one failing") || !last.Contains(turn.Tree.Branch) {
				t.Errorf("the result's turn should have the job's model, context and branch: %s %+v", last.Model, last.Messages)
			}
			wantIn(t, x.Run("trees", "--prune"), turn.Tree.Branch, "removed")

			if c.runner == "pi" {
				x.Configure(strings.Replace(x.config, "model: other", "model: no-such-model", 1))
				wantIn(t, x.Try("doctor").Stdout, "✗ coder: model", "fix: no-such-model does not work")
				x.Run("reload")
				x.Run("fire", "coder/fix")
				wantIn(t, x.AwaitFunc("the third turn's end", func(e api.Event) bool { return e.Type == "ended" && e.Turn == 3 }).Text, "no-such-model")
			} else {
				wantIn(t, x.Try("doctor", "--call-models", "--timeout", "2m").Stdout, "fix: the program takes "+c.model)
			}
		})
	}
}

func TestDoctorSaysWhenTheNightlyFixCannotPush(t *testing.T) {
	need.Program(t, "git")
	need.Program(t, "bwrap")
	x := copyOf(t, "nightly-fix")
	x.replace("runner: claude", "runner: command\n    command: [/bin/cat]")
	x.replace("model: claude-sonnet-4-5", "")
	x.replace(", usdPerDay: 5", "")
	x.Env = append(x.Env, "ANTHROPIC_API_KEY="+agents.Key)
	x.Configure(x.config)
	x.asOwner(`git init -q --bare origin.git; git init -q --bare other.git; git init -q repo; cd repo; git remote add origin none
		git -c user.name=Owner -c user.email=owner@example.com commit -qm Start --allow-empty`)

	for origin, warning := range map[string]string{
		"../origin.git": "", "https://example.com/app.git": "",
		"../other.git": "other.git, write: true}", "git@example.com:app.git": "no SSH key", "ssh://example.com/app.git": "no SSH key",
	} {
		x.asOwner("git -C repo remote set-url origin " + origin)
		report := x.Run("doctor")
		expect.Equal(t, "whether doctor warns of "+origin, strings.Contains(report, "cannot push"), warning != "")
		wantIn(t, report, warning)
	}
}
