package config_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rouse/rouse/internal/config"
	"github.com/rouse/rouse/internal/testkit/expect"
	"github.com/rouse/rouse/internal/testkit/must"
)

func TestFindTriesEachPlaceInOrder(t *testing.T) {
	home(t)
	here := t.TempDir()
	t.Chdir(here)
	base, err := os.UserConfigDir()
	must.Do(t, err)
	user, local := filepath.Join(base, "rouse", "rouse.yaml"), filepath.Join(here, "rouse.yaml")
	finds := func(flag, want string) {
		t.Helper()
		path, err := config.Find(flag, catalog)
		expect.Equal(t, "found", fmt.Sprintln(path, err), fmt.Sprintln(want, nil))
	}
	fails := func(flag, says string) error {
		t.Helper()
		_, err := config.Find(flag, catalog)
		if !strings.Contains(fmt.Sprint(err), says) {
			t.Errorf("got %v, want %q in it", err, says)
		}
		return err
	}

	expect.Equal(t, "ErrNotFound", errors.Is(fails("", local+" or "+user), config.ErrNotFound), true)
	rewrite(t, "rouse.yml", "")
	expect.Equal(t, "ErrNotFound", errors.Is(fails("", "rename"), config.ErrNotFound), true)
	must.Do(t, os.MkdirAll(filepath.Dir(user), 0o700))
	rewrite(t, user, anAgent)
	finds("", user)
	rewrite(t, local, "")
	finds("", local)
	t.Setenv("ROUSE_CONFIG", user)
	finds("", user)
	finds("rouse.yml", filepath.Join(here, "rouse.yml"))

	t.Setenv("ROUSE_CONFIG", "gone.yaml")
	expect.Equal(t, "ErrNotFound", errors.Is(fails("", "$ROUSE_CONFIG names"), config.ErrNotFound), false)
}

// reachable returns a folder in which the usual config has agents, and that config's path.
func reachable(t *testing.T) (dir, usual string) {
	home(t)
	dir, usual = t.TempDir(), filepath.Join(must.Get(os.UserConfigDir()), "rouse", "rouse.yaml")
	for _, name := range []string{"work/deep", "shared", "docs", "bare", "mine", "state/agents/a/home", "other/agents/a/work", "other/bin/rouse"} {
		must.Do(t, os.MkdirAll(filepath.Join(dir, name), 0o700))
	}
	must.Do(t, os.Symlink("work", dir+"/linked"))
	must.Do(t, os.Symlink("../mine", dir+"/work/planted"))
	must.Do(t, os.MkdirAll(filepath.Dir(usual), 0o700))
	rewrite(t, usual, strings.ReplaceAll(`{stateDir: @/state, agents: [
  {id: a, runner: pi, workdir: @/work, mounts: [@/docs, {path: @/shared, write: true}]},
  {id: b, runner: pi, workdir: @/bare, sandbox: none}]}`, "@", dir))
	return dir, usual
}

func TestAConfigThatASandboxedAgentCouldHaveWrittenIsPassedOverUnlessItIsNamed(t *testing.T) {
	dir, usual := reachable(t)
	for folder, passedOver := range map[string]bool{
		"work": true, "work/deep": true, "linked": true, "shared": true, "state/agents/a/home": true, "other/agents/a/work": true,
		"docs": false, "bare": false, "mine": false,
	} {
		t.Chdir(filepath.Join(dir, folder))
		here := filepath.Join(dir, folder, "rouse.yaml")
		rewrite(t, here, anAgent)
		expect.Equal(t, folder, must.Get(config.Find("", catalog)) == usual, passedOver)
		expect.Equal(t, folder+" by name", must.Get(config.Find("rouse.yaml", catalog)), here)
	}

	rewrite(t, usual, "agents: [")
	t.Chdir(dir + "/work")
	if path, err := config.Find("", catalog); !strings.Contains(fmt.Sprint(err), "an agent may have written") {
		t.Errorf("with a broken usual config, got %q, %v", path, err)
	}
}

func TestABackupIsRefusedWhereASandboxedAgentCouldReadIt(t *testing.T) {
	dir, usual := reachable(t)
	cfg := loadFile(t, usual)
	t.Chdir(dir)
	for folder, refused := range map[string]bool{
		"work": true, "work/not/made": true, "linked": true, "work/planted": true, "docs": true, "state/agents/a/home": true,
		"state/bin": true, "/usr/local/share": true, "mine": false, "state": false, "state/backups": false, "bare": false,
	} {
		expect.Equal(t, folder, cfg.CheckHidden(folder+"/copy.db") != nil, refused)
	}
}

func TestStateDirIsFoundWhateverElseIsWrong(t *testing.T) {
	fallback := filepath.Join(home(t), ".local", "state", "rouse")
	const broken = "agents:\n\t- id: \"a\n"
	for name, c := range map[string]struct{ text, want string }{
		"unset secret":      {"stateDir: s\n" + anAgent + "    envFrom: {A: NEVER_SET}\n", "s"},
		"broken below":      {"stateDir: s # here\n" + broken, "s"},
		"broken above":      {broken + "stateDir: 's #1'\r\n", "s #1"},
		"junk right below":  {"stateDir: s\n  agents: [\n", "s"},
		"on the next line":  {"stateDir:\n  s\n" + broken, "s"},
		"after a comment":   {"# stateDir: old\nstateDir: s\n" + broken, "s"},
		"by an alias":       {anAgent + "    model: &m s\nstateDir: *m\n", "s"},
		"indented":          {"  stateDir: s\n  agents: [\n", "s"},
		"JSON":              {`{"agents": [], "stateDir": "s"}`, "s"},
		"broken JSON":       {`{"stateDir": "s", "agents": [`, "s"},
		"too large":         {"stateDir: s\n#" + strings.Repeat("x", 33<<20), "s"},
		"only in a prompt":  {anAgent + "    instructions: |\n      stateDir: s\n", ""},
		"only in a comment": {"# stateDir: s\n" + broken, ""},
		"empty":             {"", ""},
	} {
		path, want := write(t, c.text), fallback
		if c.want != "" {
			want = filepath.Join(filepath.Dir(path), c.want)
		}
		dir, err := config.StateDir(path)
		expect.Equal(t, name, fmt.Sprintln(dir, err), fmt.Sprintln(want, nil))
	}
}

func TestABrokenStateDirIsNotTakenForTheDefault(t *testing.T) {
	home(t)
	for _, entry := range []string{"stateDir: [s]", `stateDir: "s`, "stateDir: ~bob"} {
		path := write(t, anAgent+entry+"\n")
		if dir, err := config.StateDir(path); !strings.HasPrefix(fmt.Sprint(err), path+":4: ") {
			t.Errorf("%s: got %q, %v", entry, dir, err)
		}
	}
}

func TestTheDefaultStateDirFollowsXDG(t *testing.T) {
	t.Setenv("XDG_STATE_HOME", "/var/state")
	dir, err := config.StateDir(write(t, anAgent))
	expect.Equal(t, "StateDir", fmt.Sprintln(dir, err), "/var/state/rouse <nil>\n")
}

func BenchmarkStateDirAfter100000Schedules(b *testing.B) {
	path := write(b, manySchedules(100_000))
	for b.Loop() {
		if _, err := config.StateDir(path); err != nil {
			b.Fatal(err)
		}
	}
}
