package setup

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"syscall"
	"testing"

	"github.com/rouse/rouse/internal/api"
	"github.com/rouse/rouse/internal/api/client"
	"github.com/rouse/rouse/internal/testkit/must"
	"github.com/rouse/rouse/internal/testkit/rig"
)

// forDemo returns a bare machine whose temporary folder must be empty when the test ends.
func forDemo(t *testing.T) (_ *machine, scratch string) {
	t.Helper()
	m, scratch := bare(t), t.TempDir()
	m.export("TMPDIR=" + scratch)
	t.Cleanup(func() {
		if left, _ := os.ReadDir(scratch); len(left) > 0 {
			t.Errorf("the demo left %v behind", left)
		}
		holdsNoFile(t, m.home)
		holdsNoFile(t, m.Dir)
	})
	return m, scratch
}

func (s *session) daemonPID() int {
	s.t.Helper()
	s.see("starts as process ")
	pid, err := strconv.Atoi(s.see("\n"))
	must.Do(s.t, err)
	return pid
}

func TestDemoTellsItsStoryOnABareMachine(t *testing.T) {
	m, _ := forDemo(t)
	m.export("ROUSE_CONFIG=/no/such/file")
	demo := m.piped("demo")
	demo.see("scripted")
	first := demo.daemonPID()
	for _, line := range []string{"The canary is out", "rouse approve", "rolling out", "kill -9 " + strconv.Itoa(first), "nothing is running"} {
		demo.see(line)
	}
	second := demo.daemonPID()
	for _, line := range []string{"The release is live", "cat passwords.txt → permission denied", "usage limit, for", "The notes are written"} {
		demo.see(line)
	}
	shown := demo.exits(0)

	mentions(t, shown, "none lost and none doubled", "rouse init")
	omits(t, shown, "\x1b")
	if err := syscall.Kill(second, 0); first == second || !errors.Is(err, syscall.ESRCH) {
		t.Errorf("the daemons were %d and %d, and a look for the second gives %v", first, second, err)
	}
}

func TestDemoFailsIfItsDaemonDiesUnbidden(t *testing.T) {
	m, _ := forDemo(t)
	demo := m.piped("demo")
	must.Do(t, syscall.Kill(demo.daemonPID(), syscall.SIGKILL))
	omits(t, demo.exits(1), "✓", "rouse init")
}

func TestDemoCleansUpAfterCtrlC(t *testing.T) {
	m, _ := forDemo(t)
	demo := m.atTerminal("demo")
	demo.answer("The canary is out", "\x03")
	mentions(t, demo.exits(1), "interrupted")
}

func TestDemoSaysWhatToDoWithoutAScratchFolder(t *testing.T) {
	m := bare(t)
	m.export("TMPDIR=" + filepath.Join(m.Dir, "missing"))
	mentions(t, m.Refused("demo"), "set TMPDIR")
}

func TestWebDemoOpensThePageAndKeepsItsAgentsAtWork(t *testing.T) {
	m, scratch := forDemo(t)
	m.install("browser", `echo "$1" >"$0.opened"`)
	m.export("BROWSER=browser")
	demo := m.piped("demo", "--web")
	demo.see("Ctrl-C ends the demo")

	states, _ := filepath.Glob(filepath.Join(scratch, "*", "state"))
	if len(states) != 1 {
		t.Fatalf("the state folders are %q", states)
	}
	m.Client = client.New(states[0])
	ctx, cancel := context.WithTimeout(t.Context(), rig.Patience)
	defer cancel()
	info, err := m.Client.Info(ctx)
	must.Do(t, err)
	m.Await("ended", "needs you")
	m.Await("ended", "All 412 slow tests passed")
	m.Await("approval", "rollout.sh")
	must.Get(m.Client.Approve(ctx, must.Get(m.Client.Approvals(ctx, "release", false))[0].ID, api.Approve{}))
	m.Await("ended", "The release is live")
	m.Await("gated", "")
	m.Await("alert", "scripted to fail")
	mentions(t, read(t, m.bin, "browser.opened"), info.Web, "#code=")

	must.Do(t, demo.cmd.Process.Signal(os.Interrupt))
	demo.exits(0)
}
