package sandbox

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/rouse/rouse/internal/host/process"
	"github.com/rouse/rouse/internal/testkit/must"
	"github.com/rouse/rouse/internal/testkit/need"
)

func TestMain(m *testing.M) {
	process.Supervise()
	os.Exit(m.Run())
}

func needSandbox(t *testing.T) {
	t.Helper()
	if err := Probe(t.Context()); err != nil {
		need.Missing(t, "%v", err)
	}
}

// tree makes executable files in a new folder. A text that starts with "-> "
// makes a link, and @ in a text stands for the folder.
func tree(t *testing.T, files map[string]string) string {
	t.Helper()
	dir := resolve(t.TempDir()).end
	for name, text := range files {
		path, text := filepath.Join(dir, name), strings.ReplaceAll(text, "@", dir)
		must.Do(t, os.MkdirAll(filepath.Dir(path), 0o755))
		if target, ok := strings.CutPrefix(text, "-> "); ok {
			must.Do(t, os.Symlink(target, path))
		} else {
			must.Do(t, os.WriteFile(path, []byte(text), 0o755))
		}
	}
	return dir
}

func shell(path, script string) process.Command {
	return process.Command{Argv: []string{"/bin/sh", "-c", script}, Dir: "/", Env: []string{"PATH=" + path + ":/usr/bin:/bin"}}
}

func wantOutput(t *testing.T, b Box, c process.Command, want string) {
	t.Helper()
	needSandbox(t)
	var stdout, stderr bytes.Buffer
	c.Stdout, c.Stderr = &stdout, &stderr
	p, err := b.Start(t.Context(), c)
	must.Do(t, err)
	err = p.Wait()
	if got := strings.Join(strings.Fields(stdout.String()), " "); got != want {
		t.Errorf("got %q, want %q (%v: %s)", got, want, err, &stderr)
	}
}

// readable is a script that prints the names of the files below dir that it can read.
func readable(dir string, names ...string) string {
	return fmt.Sprintf(`for f in %s; do cat %s/$f >/dev/null && echo $f; done`, strings.Join(names, " "), dir)
}

func TestOnlyWritableMountsAndTmpCanBeWritten(t *testing.T) {
	dir := tree(t, map[string]string{"work/docs/a": "", "notes/a": "", "linked": "-> notes"})
	b := Box{Mounts: []Mount{{Path: dir + "/work/docs"}, {Path: dir + "/work", Write: true}, {Path: dir + "/linked"}}}
	wantOutput(t, b, shell("", "cd "+dir+"; ls linked; for d in / /etc /usr /tmp work work/docs linked; do test -w $d && echo $d; done"), "a /tmp work")
}

func TestTheProgramHasNamespacesOfItsOwnButKeepsTheNetwork(t *testing.T) {
	var script string
	for _, name := range []string{"user", "pid", "ipc", "mnt", "net"} {
		ours, _ := os.Readlink("/proc/self/ns/" + name)
		script += fmt.Sprintf("test $(readlink /proc/self/ns/%s) = '%s' && echo %[1]s; ", name, ours)
	}
	wantOutput(t, Box{}, shell("", script+"grep -E 'CapEff|CapBnd|NoNewPrivs' /proc/self/status"),
		"net CapEff: 0000000000000000 CapBnd: 0000000000000000 NoNewPrivs: 1")
}

// An open folder from outside would lead, by "..", to everything.
func TestNoDescriptorOfAMountIsLeftOpen(t *testing.T) {
	dir := tree(t, map[string]string{"work/a": "", "beside": ""})
	b := Box{Mounts: []Mount{{Path: dir + "/work"}, {Path: dir + "/work", Write: true}}}
	wantOutput(t, b, shell("", "ls /proc/$$/fd; ls /proc/[0-9]*/fd/*/../beside; ls -l /proc/[0-9]*/fd | grep memfd"), "0 1 2")
}

func TestWhatNotEveryUserMayReadInEtcIsMasked(t *testing.T) {
	wantOutput(t, Box{Copies: t.TempDir()}, shell("", `find /etc ! -type l ! -perm -o=r -type f -readable -size +0; grep -c ^root: /etc/passwd`), "1")
}

func TestPrivateSettingsStayHiddenWhenTheyAreReplaced(t *testing.T) {
	dir := tree(t, map[string]string{
		"node_modules/agent": "#!/bin/sh", "node_modules/etc/key": "x", "node_modules/etc/open": "x", "node_modules/etc/linked": "-> open",
		"node_modules/etc/app/keys/a": "x", "node_modules/etc/app/open": "x", "new/key": "x", "new/keys/a": "x",
	})
	etc, before := dir+"/node_modules/etc", settingsFolders
	t.Cleanup(func() { settingsFolders = before })
	settingsFolders = []string{etc}
	for _, path := range []string{etc + "/key", etc + "/app/keys", dir + "/new/key", dir + "/new/keys"} {
		must.Do(t, os.Chmod(path, 0o700))
	}
	b := Box{Programs: []string{dir + "/node_modules/agent"}, Copies: t.TempDir()}
	look := "cd " + etc + "; grep -l . key new-key open linked app/keys/a app/open"
	resume := pause(t, b, look)
	must.Do(t, os.Rename(dir+"/new/key", etc+"/key"))
	must.Do(t, os.WriteFile(etc+"/new-key", []byte("x"), 0o600))
	must.Do(t, os.Rename(etc+"/app/keys", dir+"/old"))
	must.Do(t, os.Rename(dir+"/new/keys", etc+"/app/keys"))
	if got := resume(); got != "open linked app/open" {
		t.Errorf("it could read %q", got)
	}

	must.Do(t, errors.Join(os.Chmod(etc+"/key", 0o644), os.Chmod(etc+"/open", 0o600), os.RemoveAll(etc+"/app")))
	wantOutput(t, b, shell("", look), "key")

	must.Do(t, errors.Join(os.Remove(etc+"/linked"), os.Symlink("key", etc+"/linked")))
	wantOutput(t, b, shell("", look), "key linked")
}

func TestAnInstalledAgentRunsWithoutTheRestOfTheHome(t *testing.T) {
	const nvm = ".nvm/versions/node/v22"
	home := tree(t, map[string]string{
		".ssh/key":                           "",
		".local/bin/agent":                   "-> ../../.npm/lib/node_modules/agent/cli.js",
		".local/bin/other":                   "",
		".local/lib/a":                       "",
		".npm/lib/node_modules/agent/cli.js": "#!/usr/bin/env -S node --flag\n",
		".npm/lib/node_modules/dep/a":        "dependency\n",
		".nvm/current":                       "-> versions/node/v22",
		nvm + "/bin/node":                    "#!/bin/sh\ncat @/" + nvm + "/lib/a @/.npm/lib/node_modules/dep/a",
		nvm + "/lib/a":                       "library\n",
		nvm + "/etc/npmrc":                   "",
	})
	t.Setenv("HOME", home)
	c := shell(home+"/.local/bin:"+home+"/.nvm/current/bin", "agent; "+readable(home, ".ssh/key", ".local/bin/other", nvm+"/etc/npmrc"))
	wantOutput(t, Box{Programs: []string{"agent"}}, c, "library dependency")
}

func TestAProgramThatTheAgentCanEditDoesNotChooseWhatIsShown(t *testing.T) {
	dir := tree(t, map[string]string{
		"private/a": "", "private/b": "", "tools/c": "", "tools/node": "",
		"work/link":    "-> @/private/a",
		"work/script":  "#!@/private/b",
		"work/by-name": "#!/usr/bin/env c",
		"work/honest":  "#!/usr/bin/env node",
	})
	b := Box{Mounts: []Mount{{Path: dir + "/work", Write: true}}, Programs: []string{"link", "script", "by-name", "honest"}}
	wantOutput(t, b, shell(dir+"/work:"+dir+"/tools", readable(dir, "private/a", "private/b", "tools/c", "tools/node")), "tools/node")
}

func TestSecretsInAnInstallStayMaskedWhenTheConfigIsSavedAgain(t *testing.T) {
	needSandbox(t)
	dir := tree(t, map[string]string{
		"node_modules/agent": "#!/bin/sh", "node_modules/linked": "-> agent",
		"node_modules/rouse.yaml": "", "node_modules/.rouse.yaml.swp": "", "node_modules/store.db": "", "node_modules/store.db-wal": "",
		"node_modules/state/rouse.db": "", "node_modules/state/home/a": "",
	}) + "/node_modules"
	b := Box{
		Secrets:  []Secret{{Path: dir + "/rouse.yaml"}, {Path: dir + "/state"}, {Path: dir + "/store.db"}},
		Own:      []Mount{{Path: dir + "/state/home", Write: true}},
		Programs: []string{dir + "/agent"},
	}
	c := shell("", "echo ready; read line; "+readable(dir,
		"linked", "rouse.yaml", ".rouse.yaml.swp", "store.db", "store.db-wal", "state/rouse.db", "state/home/a"))
	c.Pipes = true
	p, err := b.Start(t.Context(), c)
	must.Do(t, err)
	defer p.Stop()
	stdout := bufio.NewReader(p.Stdout)
	_, err = stdout.ReadString('\n')
	must.Do(t, err)
	must.Do(t, os.Rename(dir+"/.rouse.yaml.swp", dir+"/rouse.yaml"))
	fmt.Fprintln(p.Stdin)
	if got, _ := io.ReadAll(stdout); string(got) != "linked\nstate/home/a\n" {
		t.Errorf("it could read %q", got)
	}
}

func TestASecretInASystemFolderIsMasked(t *testing.T) {
	b := Box{Secrets: []Secret{{Path: "/etc/group"}, {Path: "/usr/share"}, {Path: "/usr/lib/not/yet/made"}}, Copies: t.TempDir()}
	wantOutput(t, b, shell("", "cd /etc; grep -l . group passwd shadow; ls /usr/share"), "passwd")
}

func TestAProgramOutsideTheSandboxIsNamed(t *testing.T) {
	needSandbox(t)
	dir := tree(t, map[string]string{"check": "#!/bin/sh", "echo": "#!/bin/sh"})
	c := shell(dir, "")
	c.Argv = []string{"check"}
	if _, err := (Box{}).Start(t.Context(), c); !errors.Is(err, process.ErrNotFound) || !strings.Contains(err.Error(), "mounts") {
		t.Errorf("got %v", err)
	}
	c.Argv = []string{"echo", "the system's own"}
	wantOutput(t, Box{}, c, "the system's own")
}

func TestTheSandboxsFailureIsNotTakenForTheProgramsStatus(t *testing.T) {
	needSandbox(t)
	wait := func(c process.Command) (*process.ExitError, error) {
		p, err := Box{}.Start(t.Context(), c)
		must.Do(t, err)
		exit, _ := errors.AsType[*process.ExitError](p.Wait())
		return exit, p.Wait()
	}
	if exit, err := wait(shell("", "kill -9 $$")); exit == nil || exit.Signal != syscall.SIGKILL {
		t.Errorf("for a killed program, got %v", err)
	}
	c := shell("", "true")
	c.Dir = t.TempDir()
	if exit, err := wait(c); exit != nil || err == nil {
		t.Errorf("for a folder that is not shown, got %v", err)
	}
}
