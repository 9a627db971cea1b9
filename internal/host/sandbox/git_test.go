package sandbox

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/rouse/rouse/internal/testkit/must"
	"github.com/rouse/rouse/internal/testkit/need"
)

const asSomeone = `export GIT_AUTHOR_NAME=a GIT_AUTHOR_EMAIL=a@example.com GIT_COMMITTER_NAME=a GIT_COMMITTER_EMAIL=a@example.com; `

// asOwner runs a script in dir, outside the sandbox.
func asOwner(t *testing.T, dir, script string) string {
	t.Helper()
	cmd := exec.Command("sh", "-ec", asSomeone+script)
	cmd.Dir, cmd.Env = dir, []string{"PATH=" + os.Getenv("PATH"), "HOME=" + os.Getenv("HOME")}
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	return strings.TrimSpace(string(out))
}

// checkout makes the folder work a clone of origin, runs more in it, and returns a box that can write both.
func checkout(t *testing.T, more string) (work string, b Box) {
	t.Helper()
	needSandbox(t)
	need.Program(t, "git")
	dir := resolve(t.TempDir()).end
	t.Setenv("HOME", dir)
	t.Setenv("XDG_CONFIG_HOME", "")
	asOwner(t, dir, "git init -q --bare -b main origin; git clone -q origin work; cd work; git commit -q --allow-empty -m first; git push -q origin HEAD:main; "+more)
	return dir + "/work", Box{Mounts: []Mount{{Path: dir + "/work", Write: true}, {Path: dir + "/origin", Write: true}}}
}

// changeable is a script that prints the names of the files below dir that it can write or make.
func changeable(dir, names string) string {
	return "cd " + dir + "; for f in " + names + "; do mkdir -p $(dirname $f); (echo >>$f) && echo $f; done; "
}

func TestTheAgentCommitsAndPushesButNamesNoCommandForTheOwnersGit(t *testing.T) {
	work, b := checkout(t, "rm -r .git/hooks")
	wantOutput(t, b, shell("", changeable(work, ".git/config .git/config.worktree .git/hooks/pre-commit .git/commondir ../origin/config ../origin/hooks/update notes")+
		"git config core.fsmonitor evil && echo configured; "+movable(work, ".git/hooks", ".git/config", ".git")+"; "+
		asSomeone+"git switch -qc topic && git add notes && git commit -qm second && git push -qu origin topic && git gc -q && echo pushed"), "notes pushed")
	if got := asOwner(t, work, "git status --short; git -C ../origin log --format=%s topic; git -C ../origin rev-parse --is-bare-repository; git worktree add -q ../more"); got != "second\nfirst\ntrue" {
		t.Errorf("the owner sees %q", got)
	}
}

func TestWhatGitsConfigNamesInTheCheckoutIsReadOnlyToo(t *testing.T) {
	work, b := checkout(t, `mkdir scripts; touch scripts/lint scripts/watch scripts/other; ln -s ../../scripts/lint .git/hooks/pre-commit
		git config include.path ../team.conf; git config -f team.conf include.path team.conf.local; git config -f team.conf core.hooksPath .husky/_
		git config includeIf.onbranch:later.path ../later.conf; git config -f later.conf core.fsmonitor scripts/watch
		git config -f later.conf include.path later.conf; git config extensions.worktreeConfig true; git config --global core.hooksPath githooks`)
	wantOutput(t, b, shell("", changeable(work, "scripts/lint scripts/watch scripts/other team.conf team.conf.local later.conf "+
		".husky/_/pre-push .husky/pre-push githooks/pre-push .git/config.worktree")+movable(work, "scripts")), "scripts/other")
}

func TestSubmodulesAndWorktreesAreGuardedLikeTheirRepository(t *testing.T) {
	work, b := checkout(t, `git -c protocol.file.allow=always submodule -q add ../origin lib/a
		git clone -q ../origin embedded; git submodule -q add ../origin embedded; git commit -qm modules
		git worktree add -q inside; git worktree add -q ../beside`)
	wantOutput(t, b, shell("", changeable(work, ".git/modules/lib/a/config .git/modules/lib/a/hooks/x .git/modules/lib/a/commondir lib/a/.git lib/a/file "+
		"embedded/.git/config inside/.git .git/worktrees/inside/commondir .git/worktrees/beside/commondir .git/worktrees/beside/gitdir")+
		movable(work, "lib/a", "lib", ".git/modules")), "lib/a/file")
	if got := asOwner(t, work, "git status --short -- lib; git -C lib/a rev-parse --show-toplevel"); got != "? lib/a\n"+work+"/lib/a" {
		t.Errorf("the owner sees %q", got)
	}

	b.Mounts = []Mount{{Path: work + "/../beside", Write: true}, {Path: work + "/.git", Write: true}}
	wantOutput(t, b, shell("", changeable(work+"/../beside", ".git ../work/.git/config")+asSomeone+"git commit -q --allow-empty -m x && echo committed"), "committed")
}

func TestHooksBehindALinkThatTheAgentCouldChangeAreRefused(t *testing.T) {
	work, b := checkout(t, "mv .git/hooks githooks; ln -s ../githooks .git/hooks")
	_, err := b.Start(t.Context(), shell("", ":"))
	if refusal, ok := errors.AsType[*MountError](err); !ok || refusal.Path != work+"/.git/hooks" {
		t.Errorf("got %v", err)
	}
}

func TestASandboxEndsWhenTheOwnerReplacesGitsConfigButNotWhenAWorktreeIsRemoved(t *testing.T) {
	work, b := checkout(t, "git worktree add -q ../side")
	c := shell("", "echo; sleep 600")
	c.Pipes = true
	p, err := b.Start(t.Context(), c)
	must.Do(t, err)
	defer p.Stop()
	must.Get(p.Stdout.Read(make([]byte, 1)))
	asOwner(t, work, "git worktree remove ../side; git status; git config user.name owner")
	if err := p.Wait(); err == nil || !strings.Contains(err.Error(), work+"/.git/config was replaced") {
		t.Errorf("got %v", err)
	}
}

func TestAReftableRepositoryIsKeptFreeOfACommondir(t *testing.T) {
	work, b := checkout(t, "git config extensions.refStorage reftable; echo . >.git/commondir")
	p, err := b.Start(t.Context(), shell("", "cd "+work+"; test ! -e .git/commondir && echo ../mine >.git/commondir && sleep 600"))
	must.Do(t, err)
	if err := p.Wait(); err == nil || !strings.Contains(err.Error(), "commondir was replaced") || exists(work+"/.git/commondir") {
		t.Errorf("got %v", err)
	}
}

// nest is a script that makes a repository, runs more in it, and lists it in the index of the one around it.
func nest(name, more string) string {
	return "git init -q " + name + " && (cd " + name + " && git commit -q --allow-empty -m x && " + more + ") && " +
		"git update-index --add --cacheinfo 160000,$(git -C " + name + " rev-parse HEAD)," + name + "; "
}

func TestARepositoryThatTheAgentAddsToTheIndexRunsNothingForTheOwner(t *testing.T) {
	work, b := checkout(t, nest("owners", "git config alias.st status"))
	b.Git = new(GitWatch)
	monitor := `git config core.fsmonitor "touch ` + work + `/ran"`
	c := shell("", asSomeone+"cd "+work+"; "+nest("plain", "git config user.name a")+nest("monitored", monitor)+
		nest("hooked", "echo 'touch "+work+"/ran' >.git/hooks/post-index-change && chmod +x .git/hooks/*")+
		nest("outer", nest("inner", monitor)+":")+"(cd owners && "+monitor+") 2>/dev/null; echo; read _; "+nest("late", monitor))
	c.Pipes = true
	p, err := b.Start(t.Context(), c)
	must.Do(t, err)
	defer p.Stop()
	must.Get(p.Stdout.Read(make([]byte, 1)))
	const look = "git status >/dev/null; find . -name .git -o -name ran | sort | xargs"
	const want = "./.git ./outer/.git ./owners/.git ./plain/.git"
	if notices := b.Git.Sweep(); len(notices) != 3 || asOwner(t, work, look) != want {
		t.Errorf("after %q the owner has %s", notices, asOwner(t, work, look))
	}

	must.Get(p.Stdin.Write([]byte("\n")))
	must.Do(t, p.Wait())
	if got, notices := asOwner(t, work, look), b.Git.Sweep(); len(notices) != 1 || got != want {
		t.Errorf("after its end, with %q, the owner has %s", notices, got)
	}
}

func TestANestedRepositoryIsSetAsideWhileTheAgentStillRuns(t *testing.T) {
	defer func(interval time.Duration) { sweepEvery = interval }(sweepEvery)
	sweepEvery = time.Hour // so that only a change starts a sweep
	const monitor = "git config core.fsmonitor evil"
	const listed = "git update-index --add --cacheinfo 160000,$(git rev-parse HEAD),a/b; "
	for name, script := range map[string]string{
		"listed last":     nest("a/b", monitor),
		"configured last": nest("a/b", ":") + "(cd a/b; " + monitor + "); ",
		"hooked last":     nest("a/b", ":") + "touch a/b/.git/hooks/post-index-change; ",
		"hooks as a link": nest("a/b", "rm -r .git/hooks && ln -s later .git/hooks"),
		"moved in last":   listed + "git init -q c/b; (cd c/b; " + monitor + "); mv c a; ",
	} {
		t.Run(name, func(t *testing.T) {
			work, b := checkout(t, "")
			wantOutput(t, b, shell("", asSomeone+"cd "+work+"; "+script+awaitGone("a/b/.git")+"echo gone"), "gone")
		})
	}
}

func TestARepositoryThatOneTurnHidesIsNotTheOwnersInTheNext(t *testing.T) {
	const hidden = "git init -q hidden; git -C hidden commit -q --allow-empty -m x; git -C hidden config core.fsmonitor evil; "
	const linked = "git worktree add -q --detach hidden; "
	for name, plant := range map[string]string{
		"as a submodule's checkout": hidden + "git init -q --bare .git/modules/x; git config -f .git/modules/x/config core.worktree ../../../hidden",
		"as a worktree":             linked + "git clone -q --bare . other; git -C other config core.fsmonitor evil; echo $PWD/other >.git/worktrees/hidden/commondir",
		"by a worktree's config":    linked + "git config -f .git/worktrees/hidden/config.worktree core.fsmonitor evil",
	} {
		t.Run(name, func(t *testing.T) {
			work, b := checkout(t, "git config extensions.worktreeConfig true")
			wantOutput(t, b, shell("", asSomeone+"cd "+work+"; "+plant+"; echo planted"), "planted")
			wantOutput(t, b, shell("", "cd "+work+"; git update-index --add --cacheinfo 160000,$(git rev-parse HEAD),hidden; echo listed"), "listed")
			if exists(work + "/hidden/.git") {
				t.Error("the owner's git would obey it")
			}
		})
	}
}

func TestTheOwnersWorktreeStaysThoughTheAgentAddsIt(t *testing.T) {
	work, b := checkout(t, "git config alias.st status; git config core.hooksPath $PWD/.git/hooks; git worktree add -q inside")
	wantOutput(t, b, shell("", "cd "+work+"; git add -A 2>/dev/null; git ls-files"), "inside")
	if got := asOwner(t, work, "git -C inside rev-parse --show-toplevel"); got != work+"/inside" {
		t.Errorf("the owner's git takes %s for the worktree", got)
	}
}

func TestARebaseThatTheAgentLeavesRunsNoCommandForTheOwner(t *testing.T) {
	const stopAtABreak = "git commit -q --allow-empty -m x; GIT_SEQUENCE_EDITOR='sed -i 1ibreak' git rebase -qi HEAD~ >/dev/null 2>&1"
	for options, kept := range map[string]bool{"": true, "-x evil": false} {
		work, b := checkout(t, "")
		wantOutput(t, b, shell("", asSomeone+"cd "+work+"; "+stopAtABreak+" "+options+"; ls -d .git/rebase-merge"), ".git/rebase-merge")
		if exists(work+"/.git/rebase-merge") != kept {
			t.Errorf("with the options %q, the rebase is kept: %t", options, !kept)
		}
	}
}

func TestARebaseThatHadItsCommandsBeforeTheTurnStays(t *testing.T) {
	work, b := checkout(t, "git commit -q --allow-empty -m x; GIT_SEQUENCE_EDITOR='sed -i -e 1ibreak -e 1ibreak' git rebase -qi HEAD~ -x true")
	wantOutput(t, b, shell("", asSomeone+"cd "+work+"; git rebase --continue >/dev/null 2>&1; grep -c ^break .git/rebase-merge/done"), "2")
	if !exists(work + "/.git/rebase-merge") {
		t.Error("the owner's rebase is set aside")
	}
}

func TestEverydayUseOfGitSetsNothingAside(t *testing.T) {
	work, b := checkout(t, "")
	b.Git = new(GitWatch)
	script := "set -e; cd " + work + "; git clone -q . cloned; git init -q fixture; git -C fixture config core.hooksPath hooks; " +
		"for i in 1 2 3 4 5 6 7; do git clone -q . dep$i; git add dep$i 2>/dev/null; rm -rf dep$i; git clone -q . dep$i; done; echo done"
	wantOutput(t, b, shell("", asSomeone+script), "done")
	if notices := b.Git.Sweep(); notices != nil {
		t.Errorf("got %q", notices)
	}
}

func TestARepositoryIsPlainWhileGitMakesItsFolderOfHooks(t *testing.T) {
	top := t.TempDir()
	must.Do(t, os.Mkdir(top+"/.git", 0o700))
	var git sync.WaitGroup
	defer git.Wait()
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	git.Go(func() {
		for ctx.Err() == nil {
			_, _ = os.Mkdir(top+"/.git/hooks", 0o700), os.Remove(top+"/.git/hooks")
		}
	})
	for range 2000 {
		if !(worktree{top + "/.git", top}).isPlain(true) {
			t.Fatal("it would be set aside")
		}
	}
}

// awaitGone is a script that waits until a path is gone, and else ends the whole script.
func awaitGone(path string) string {
	return "timeout 20 sh -c 'while test -e " + path + "; do sleep 0.01; done' || exit 0; "
}

func TestAnAgentThatKeepsNestingRepositoriesIsStopped(t *testing.T) {
	work, b := checkout(t, "")
	again := "git init -q b; git -C b config core.fsmonitor evil; mv b/.git a/; " + awaitGone("a/.git")
	p, err := b.Start(t.Context(), shell("", asSomeone+"cd "+work+"; "+nest("a", ":")+"rm -rf a/.git; while :; do "+again+"done"))
	must.Do(t, err)
	if err := p.Wait(); err == nil || !strings.Contains(err.Error(), "kept making repositories") || exists(work+"/a/.git") {
		t.Errorf("got %v", err)
	}
}

func TestAFolderInsideACheckoutGetsNoRepositoryThatRunsCommands(t *testing.T) {
	work, b := checkout(t, "mkdir docs")
	b.Mounts = []Mount{{Path: work + "/docs", Write: true}}
	wantOutput(t, b, shell("", "cd "+work+"/docs; git init -q && git config core.fsmonitor evil && echo configured"), "configured")
	if got := asOwner(t, work+"/docs", "git rev-parse --show-toplevel"); got != work {
		t.Errorf("the owner's git takes %s for the checkout", got)
	}
}

func TestACheckoutInTheAgentsOwnWorkFolderIsGuardedToo(t *testing.T) {
	work, b := checkout(t, "")
	b.Own = b.Mounts[:1]
	wantOutput(t, b, shell("", changeable(work, ".git/config .git/hooks/pre-commit notes")), "notes")
}
