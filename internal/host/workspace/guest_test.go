package workspace_test

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rouse/rouse/internal/host/process"
	"github.com/rouse/rouse/internal/host/sandbox"
	"github.com/rouse/rouse/internal/host/workspace"
	"github.com/rouse/rouse/internal/testkit/must"
	"github.com/rouse/rouse/wake"
)

func guestIn(name string) wake.Conversation {
	return wake.Conversation{Name: name, Guest: true, ContextID: name + "-1"}
}

// asGuest returns what a worker's script prints.
func asGuest(t *testing.T, ws *workspace.Workspace, c wake.Conversation, script string) string {
	t.Helper()
	var out bytes.Buffer
	_, err := ws.ForGuest(c, true).Exec(t.Context(), c.Name, sh(script), &out, nil)
	must.Do(t, err)
	return strings.Join(strings.Fields(out.String()), " ")
}

// withSecrets returns an agent that has a note, a mount of each kind, and a variable.
func withSecrets(t *testing.T, cfg workspace.Config) (_ *workspace.Workspace, mounts string) {
	mounts = t.TempDir()
	write(t, mounts+"/ro/file", "ro\n")
	write(t, mounts+"/rw/file", "rw\n")
	cfg.Mounts = []sandbox.Mount{{Path: mounts + "/ro"}, {Path: mounts + "/rw", Write: true}}
	cfg.Env, cfg.Private = map[string]string{"TOKEN": "token", "MODE": "mode"}, []string{"TOKEN"}
	cfg.Shares = map[string]workspace.Share{
		"telegram:-1": {Line: "this line"}, "telegram:-2": {Read: true}, "telegram:-3": {Read: true, Write: true},
	}
	ws := open(t, cfg)
	write(t, ws.Workdir()+"/notes.txt", "notes\n")
	write(t, ws.Home()+"/.claude/CLAUDE.md", "memory\n")
	return ws, mounts
}

func TestAGuestGetsOnlyWhatItsChannelShares(t *testing.T) {
	ws, mounts := withSecrets(t, config(t, true))
	probe := fmt.Sprintf(`cat notes.txt %[1]s/ro/file %[1]s/rw/file %[2]s/.claude/CLAUDE.md ~/.claude/CLAUDE.md; echo $MODE $TOKEN
		for dir in %[1]s/ro %[1]s/rw %[2]s %[3]s; do touch $dir/new && echo wrote-${dir##*/}; done`, mounts, ws.Home(), ws.Workdir())
	for name, want := range map[string]string{
		"telegram:-1":       "mode",
		"guest/telegram:-3": "mode",
		"telegram:-2":       "notes ro rw mode token",
		"telegram:-2/7":     "notes ro rw mode token",
		"telegram:-3":       "notes ro rw mode token wrote-rw wrote-work",
	} {
		if got := asGuest(t, ws, guestIn(name), probe); got != want {
			t.Errorf("%s: got %q, want %q", name, got, want)
		}
	}
}

func TestAGuestsFoldersAreItsContextsAlone(t *testing.T) {
	withAndWithoutSandbox(t, func(t *testing.T, cfg workspace.Config) {
		cfg.Env = map[string]string{"HOME": t.TempDir(), "CODEX_HOME": "/elsewhere"}
		ws, c := open(t, cfg), guestIn("webhook:ci")
		const look = "cat AGENTS.md ~/memory; echo $CODEX_HOME"
		asGuest(t, ws, c, "echo one > AGENTS.md; echo two > ~/memory")

		equal(t, asGuest(t, ws, c, look), "one two")
		equal(t, asGuest(t, ws, wake.Conversation{Name: c.Name, ContextID: "fresh"}, look), "")
		equal(t, script(t, ws, look), "/elsewhere")

		must.Do(t, ws.Forget(wake.Conversation{Name: c.Name, ContextID: c.ContextID}))
		if _, err := os.Stat(filepath.Dir(ws.For(c).Home())); !errors.Is(err, os.ErrNotExist) {
			t.Errorf("its folders are left: %v", err)
		}
	})
}

func TestAGuestStartsEachTimeWithTheAgentsSettings(t *testing.T) {
	withAndWithoutSandbox(t, func(t *testing.T, cfg workspace.Config) {
		cfg.Env, cfg.Private = map[string]string{"GATE": "gate", "TOKEN": "token"}, []string{"GATE", "TOKEN"}
		ws, c, outside := open(t, cfg), guestIn("webhook:ci"), t.TempDir()
		const models = `{"providers":{"a":{"apiKey":"$GATE"}}}`
		write(t, ws.Home()+"/.pi/agent/models.json", models)
		for _, change := range []string{
			"echo {} > .pi/agent/models.json; echo {} > .pi/agent/settings.json",
			"rm .pi/agent/models.json; mkdir -p .pi/agent/models.json/x; chmod 0 .pi/agent",
			"rm .pi/agent/models.json; mkdir -p .pi/agent/models.json/x/y; chmod 0 .pi/agent/models.json/x .pi/agent/models.json",
			"rm -r .pi; ln -s " + outside + " .pi",
		} {
			asGuest(t, ws, c, "cd; "+change)
			equal(t, asGuest(t, ws, c, "cat ~/.pi/agent/*; echo; echo $GATE $TOKEN"), models+" gate")
		}
		equal(t, script(t, ws, "cat ~/.pi/agent/*"), models)
		must.Do(t, os.Remove(outside)) // which must be empty
	})
}

func TestAGuestRunsAProgramInTheWorkdirAndSeesNothingBesideIt(t *testing.T) {
	cfg := config(t, true)
	cfg.Workdir = t.TempDir()
	cfg.Programs = []string{cfg.Workdir + "/bin/agent"}
	write(t, cfg.Programs[0], "#!/bin/sh\nfind "+cfg.Workdir+" -type f")
	write(t, cfg.Workdir+"/bin/other", "")
	write(t, cfg.Workdir+"/lib/notes.txt", "")
	equal(t, asGuest(t, open(t, cfg), guestIn("webhook:ci"), cfg.Programs[0]), cfg.Programs[0])
}

func TestALinkOfTheOperatorsTurnIsNotFollowedForAGuest(t *testing.T) {
	cfg := config(t, true)
	cfg.Workdir, cfg.Shares = t.TempDir(), map[string]workspace.Share{"webhook:ci": {Read: true}}
	cfg.Mounts = []sandbox.Mount{{Path: cfg.Workdir + "/docs"}}
	must.Do(t, os.Symlink(t.TempDir(), cfg.Workdir+"/docs"))
	_, err := open(t, cfg).ForGuest(guestIn("webhook:ci"), true).Exec(t.Context(), "webhook:ci", sh(":"), nil, nil)
	if _, refused := errors.AsType[*sandbox.MountError](err); !refused {
		t.Errorf("got %v", err)
	}
}

func TestTheOperatorIsToldOnceWhatAGuestLacked(t *testing.T) {
	ws, mounts := withSecrets(t, config(t, false))
	write(t, ws.Workdir()+"/my plan.md", "")
	write(t, ws.Workdir()+"/plans", "")
	own := ws.For(guestIn("telegram:-1")).Workdir()
	for _, tc := range []struct {
		conversation, input string
		err                 error
		want                string
	}{
		{"telegram:-1", `{"command": "cat notes.txt"}`, nil, "/work/notes.txt; to share the workdir, mounts and envFrom, write this line"},
		{"telegram:-1", `{"path": "` + own + `/my plan.md"}`, nil, "/work/my plan.md;"},
		{"telegram:-1", "ls " + mounts + "/ro", nil, mounts + "/ro;"},
		{"telegram:-1", `curl -u "me:$TOKEN"`, nil, "get TOKEN;"},
		{"telegram:-1", "", errors.New("cannot open notes.txt"), "/work/notes.txt;"},
		{"telegram:-1", "", &process.ExitError{Status: 1}, "/rw, TOKEN;"},
		{"guest/cli", "notes.txt", nil, "only a listed chat, a webhook or a mail account"},
		{"telegram:-1", `{"command": "cat missing . /etc/hosts $MODE", "cwd": ""}`, errors.New("the model is busy"), ""},
		{"telegram:-2", "notes.txt", &process.ExitError{Status: 1}, ""},
	} {
		var notices string
		turn, end := ws.Watch(wake.Turn{
			Conversation: guestIn(tc.conversation), Messages: []wake.Message{{Body: "Your plans, please."}},
			Observe: func(a wake.Activity) { notices += a.Notice },
		})
		turn.Observe(wake.Activity{Tool: "tool", Input: tc.input})
		turn.Observe(wake.Activity{Tool: "tool", Input: tc.input})
		end(tc.err)
		if n := strings.Count(notices, "does not get"); n != min(1, len(tc.want)) || !strings.Contains(notices, tc.want) {
			t.Errorf("%s, %q, %v: got %q, want %q", tc.conversation, tc.input, tc.err, notices, tc.want)
		}
	}
}

func TestAWriteUnderShareReadNamesTheLineThatAllowsIt(t *testing.T) {
	ws, _ := withSecrets(t, config(t, true))
	for _, tc := range []struct {
		conversation, tool, input string
		told                      bool
	}{
		{"telegram:-2", "Write", `{"file_path": "notes.txt"}`, true},
		{"telegram:-2", "bash", `{"command": "date \u003e\u003e notes.txt"}`, true},
		{"telegram:-2", "execute", "git commit -am notes", true},
		{"telegram:-2", "bash", `{"command": "cat notes.txt >/dev/null 2>&1"}`, false},
		{"telegram:-3", "Write", `{"file_path": "notes.txt"}`, false},
	} {
		var notices string
		turn, end := ws.Watch(wake.Turn{Conversation: guestIn(tc.conversation), Approve: true, Observe: func(a wake.Activity) { notices += a.Notice }})
		turn.Observe(wake.Activity{Tool: tc.tool, Input: tc.input})
		if end(nil); strings.Contains(notices, "`share: write`") != tc.told {
			t.Errorf("%+v: got %q", tc, notices)
		}
	}
}
