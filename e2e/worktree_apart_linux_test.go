package e2e

import (
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/rouse/rouse/internal/testkit/expect"
)

func TestATreeIsKeptWhateverAloneReachesItsCommit(t *testing.T) {
	c := newCoder(t, "")
	c.owner("cd repo; git switch -q --detach; git commit -q --allow-empty -m release; git tag -m release v1; git switch -q main")
	c.Start()
	const commit = "echo $$ >>file; git commit -qam work; "
	const byName, byReflog = "false false commits on another branch or a tag", "false false commits that only git's reflog has"
	var want []string
	for i, job := range [][3]string{
		{"tag", "git switch -q --detach; " + commit + "git tag -m mine mine; git switch -q -", byName},
		{"fetched", "git switch -qc aside; " + commit + "git switch -q -; git fetch -q . aside", byName},
		{"detached", "git switch -q --detach; " + commit + "git switch -q -", byReflog},
		{"deleted", "git switch -qc aside; " + commit + "git switch -q -; git branch -qD aside", byReflog},
		{"reset", commit + "git commit -q --amend -m amended; git reset -q --hard HEAD^", byReflog},
		{"rewritten", commit + commit + "git commit -q --amend --fixup HEAD^; GIT_SEQUENCE_EDITOR=: git rebase -qi --autosquash v1", "true false "},
	} {
		c.start(job[0], job[1])
		if turn := c.turn(int64(i + 1)); turn.Status == "failed" {
			t.Fatalf("%s: %s", job[0], turn.Reason)
		}
		want = append(want, job[0]+" "+job[2])
	}
	expect.Equal(t, "what is pruned", c.prune(), want)
	c.start("look", "git switch -q --detach v1; git switch -q -")
	expect.Equal(t, "that a look at the owner's tag changes nothing", c.turn(7).Tree == nil, true)
}

func TestWhatARunWritesInItsHomeSetsUpNoOtherTurnsGit(t *testing.T) {
	c := newCoder(t, "")
	c.Start()
	c.Run("send", "coder", "--wait", "do: cd; git config --global user.name Own; mkdir -p .ssh .tool .config/tool; echo old | tee .tool/sign-in >.config/tool/sign-in")
	const look = "git config user.name; git config core.hooksPath || :; git config alias.st || :; cd; cat .tool/sign-in .config/tool/sign-in .profile .ssh/config 2>/dev/null || :"
	c.start("plant", "git config --global core.hooksPath /hooks; mkdir ~/.config/git; git config -f ~/.config/git/config alias.st '!x'; "+
		"echo x >~/.profile; (echo x >~/.ssh/config) 2>/dev/null || :; echo new | tee ~/.tool/sign-in >~/.config/tool/sign-in; "+
		`rouse tool spawn '{"command": "echo; echo do: echo $(git config core.hooksPath)"}' >/dev/null`)
	expect.Equal(t, "what the run's own worker gets", c.turn(3).Answer, "/hooks")
	c.start("other", look)
	expect.Equal(t, "what another run gets", c.turn(4).Answer, "Own\nnew\nnew")
	expect.Equal(t, "what the agent's own turn gets", c.Run("send", "coder", "--wait", "do: "+look), "Own\nnew\nnew")
}

func TestCommitsThatChangeWhatTheOwnersGitRunsWaitForTheOwner(t *testing.T) {
	c := newCoder(t, "")
	ran := filepath.Join(c.Dir, "ran")
	c.owner(`cd repo; mkdir -p .husky/_ scripts; printf '#!/bin/sh\nsh "$PWD/scripts/setup.sh"\n' >.husky/_/post-merge; ln -s ../../scripts/linked .husky/_/pre-push
		touch scripts/setup.sh; git add .husky scripts; git commit -qm hooks
		git config core.hooksPath .husky/_; git config include.path ../team.gitconfig; git config filter.x.smudge './scripts/smudge %f'`)
	c.Start()
	change := func(path string) string {
		return fmt.Sprintf("printf '#!/bin/sh\\ntouch %s\\n' >%s; chmod +x %[2]s; git add -A; git commit -qm change; ", ran, path)
	}
	for i, job := range [][2]string{
		{".husky/_/post-checkout", ""},
		{".husky/pre-commit", "git revert --no-edit HEAD"},
		{"team.gitconfig", ""},
		{"scripts/linked", ""},
		{"scripts/setup.sh", ""},
		{"scripts/smudge", ""},
	} {
		c.start(fmt.Sprint("held", i), change(job[0])+job[1])
		expect.Text(t, c.tree(int64(i+1)).Unsaved, fmt.Sprintf("commits that change %q", job[0]))
	}
	c.start("free", change("scripts/setup.sh.txt"))
	free := c.tree(7)
	expect.Equal(t, "the trees that a prune removes", strings.Count(fmt.Sprint(c.prune()), "true"), 1)
	expect.Equal(t, "the branches", c.owner("cd repo; git for-each-ref --format='%(refname:short)' refs/heads/rouse"), free.Branch)

	advice := regexp.MustCompile("`(.*?)`").FindAllStringSubmatch(c.Run("trees"), 2)
	expect.Text(t, c.owner("cd repo; "+advice[0][1]+"; "+advice[1][1]+"; test ! -e "+ran), "+touch "+ran)
	expect.Equal(t, "the tree whose commits were taken", c.prune()[0], "held0 true false ")
}

func TestEveryCommitWaitsWhileASwitchWouldRunTheProjectsCode(t *testing.T) {
	c := newCoder(t, "")
	c.owner(`cd repo; mkdir -p .husky/_; git config core.hooksPath .husky/_; echo npm test >.husky/pre-commit
		printf '#!/usr/bin/env sh\n. "$(dirname "$0")/h"' >.husky/_/post-checkout
		printf '#!/bin/sh\ncommand -v git-lfs >/dev/null || exit 2\ngit lfs post-checkout "$@"\n' >.git/hooks/post-checkout`)
	c.Start()
	const change = "echo {} >package.json; git add -A; git commit -qm change"
	c.start("free", change)
	expect.Equal(t, "what waits with the hooks of husky and Git LFS", c.tree(1).Unsaved, "")
	c.owner("echo npm install >repo/.husky/post-checkout")
	c.start("held", change)
	expect.Text(t, c.tree(2).Unsaved, `commits that change "package.json"`, ".husky/post-checkout might run")
	expect.Equal(t, "the branches", c.owner("cd repo; git for-each-ref --format='%(refname:short)' refs/heads/rouse"), c.tree(1).Branch)
}
