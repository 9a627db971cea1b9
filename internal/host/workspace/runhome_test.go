package workspace_test

import (
	"bytes"
	"os/exec"
	"strings"
	"testing"

	"github.com/rouse/rouse/internal/host/sandbox"
	"github.com/rouse/rouse/internal/testkit/must"
	"github.com/rouse/rouse/internal/testkit/need"
	"github.com/rouse/rouse/wake"
)

func TestARunSharesOnlyTheFoldersThatMayHoldItsProgramsSignIn(t *testing.T) {
	need.Program(t, "git")
	const folders = ".cache/go-build .codex .config/tool .local/bin .local/share/opencode .npm moved"
	for runner, want := range map[string]string{
		"claude":  ".codex .local/share/opencode moved",
		"command": ".codex .config/tool .local/bin .local/share/opencode .npm moved",
	} {
		t.Run(runner, func(t *testing.T) {
			cfg, usersHome := config(t, true), t.TempDir()
			t.Setenv("HOME", usersHome)
			write(t, usersHome+"/.cargo/registry/crate", "mounted")
			cfg.Runner, cfg.Workdir, cfg.Env = runner, t.TempDir(), map[string]string{"CLAUDE_CONFIG_DIR": "~/moved"}
			cfg.Mounts = []sandbox.Mount{{Path: usersHome + "/.cargo/registry"}}
			git := exec.Command("sh", "-c", "git init -q && git -c user.name=o -c user.email=o@example.com commit -q --allow-empty -m first")
			git.Dir = cfg.Workdir
			must.Do(t, git.Run())
			ws := open(t, cfg)
			script(t, ws, "cd; mkdir -p "+folders)

			var out bytes.Buffer
			run := ws.Shell(wake.Conversation{Name: "job", ContextID: "c2", Tree: "job-1"}, true)
			must.Get(run.Exec(t.Context(), "", sh("cd; for f in "+folders+"; do mkdir -p $f; touch $f/planted; done; cat .cargo/registry/crate"), &out, &out))
			equal(t, out.String(), "mounted")
			found := script(t, ws, "cd; for f in "+folders+"; do test ! -e $f/planted || echo $f; done")
			equal(t, strings.Join(strings.Fields(found), " "), want)
		})
	}
}
