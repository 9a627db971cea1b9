package sandbox

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// Obeyed is the part of a checkout that its owner's git runs, or takes settings from.
// A commit that changes it can run commands as whoever switches to that commit.
// Paths are compared without letter case, which some file systems ignore.
type Obeyed struct {
	tops     []string // the checkout, and the main one if it is a linked worktree
	paths    []string // hooks, config files and the links to them, each as "/" and its path from the top
	commands string   // the text of the hooks, and of the settings that are commands

	// SwitchHook is a hook that `git switch` runs and that could run any file of the checkout,
	// for example by calling `npm install`. It is "" if there is none.
	SwitchHook string
}

var (
	// switchHooks are those that git runs when the owner only switches to a branch, or looks at it.
	switchHooks = []string{"post-checkout", "post-index-change", "reference-transaction"}
	// inertLine matches the lines of a hook that run no file of the checkout: a comment, those of Git LFS, and
	// the one with which husky goes on to the hook of the same name in the folder above.
	inertLine = regexp.MustCompile(`^\s*(#.*|command -v git-lfs .*|git lfs [a-z-]+ "\$@"|\. "(\$\{0%/\*\}|\$\(dirname "\$0"\))/h")?\s*$`)
)

// commandKey matches the keys of git's config whose values it runs.
var commandKey = regexp.MustCompile(`^(alias|pager)\.|\.(clean|smudge|process|textconv|driver|external|cmd|program|helper|editor|pager|fsmonitor|(ssh)?command)$`)

// Obeyed reads the owner's config and hooks as they are now.
func (r Repository) Obeyed() Obeyed {
	o, config := Obeyed{tops: []string{resolve(r.Top).end}}, gitConfig{}
	if filepath.Base(r.Common) == ".git" {
		o.tops = append(o.tops, resolve(filepath.Dir(r.Common)).end)
	}
	for _, file := range append(usersGitConfigs(), r.Common+"/config", r.Dir+"/config.worktree") {
		o.addConfig(file, config)
	}
	for _, folder := range append(hookFolders(config, r.Top), r.Common+"/hooks") {
		o.addHooks(folder)
	}
	return o
}

// addConfig adds a config file and all that it may include, and adds their settings to all.
func (o *Obeyed) addConfig(file string, all gitConfig) {
	o.addPath(file)
	end := resolve(file).end
	text := readGitFile(end)
	if text == "" || slices.Contains(all[filesRead], end) {
		return
	}
	all[filesRead] = append(all[filesRead], end)
	for key, values := range parseGitConfig(text) {
		all[key] = append(all[key], values...)
		for _, value := range values {
			if includeKey.MatchString(key) {
				o.addConfig(gitPath(filepath.Dir(file), value), all)
			} else if commandKey.MatchString(key) {
				o.addCommands(value)
			}
		}
	}
}

func (o *Obeyed) addHooks(folder string) {
	o.addPath(folder)
	entries, _ := os.ReadDir(folder) // core.hooksPath may name no folder, such as /dev/null
	for _, entry := range entries {
		hook := folder + "/" + entry.Name()
		if entry.Type() == fs.ModeSymlink {
			o.addPath(hook)
		}
		if strings.HasSuffix(hook, ".sample") {
			continue
		}
		text := readGitFile(hook)
		o.addCommands(text)
		mayRunFiles := func(line string) bool { return !inertLine.MatchString(line) }
		if slices.Contains(switchHooks, entry.Name()) && slices.ContainsFunc(strings.Split(text, "\n"), mayRunFiles) {
			o.SwitchHook = hook
		}
	}
}

func (o *Obeyed) addCommands(text string) {
	if text != "" {
		o.commands += " " + strings.ToLower(text) + " "
	}
}

// addPath adds where a path leads, and each link on the way. It skips those outside the checkouts or in .git, which no commit can change.
func (o *Obeyed) addPath(path string) {
	for _, step := range resolve(path).paths() {
		for _, top := range o.tops {
			if within(step, top) && !within(step, top+"/.git") {
				o.paths = append(o.paths, strings.ToLower(filepath.Join("/", strings.TrimPrefix(step, top))))
			}
		}
	}
}

// None reports whether nothing that a commit can change is obeyed.
func (o Obeyed) None() bool { return len(o.paths) == 0 && o.commands == "" }

// Has reports whether a change to a file, given by its path from the top, could change what git runs.
// That is so if it lies at, below or above an obeyed path, or if a command names it.
func (o Obeyed) Has(file string) bool {
	file = strings.ToLower(file)
	if slices.ContainsFunc(o.paths, func(path string) bool { return within("/"+file, path) || within(path, "/"+file) }) {
		return true
	}
	return o.commandsName(file)
}

// commandsName reports whether a command has file as a whole name, and not as a part of a longer one.
func (o Obeyed) commandsName(file string) bool {
	inName := func(c byte) bool {
		return 'a' <= c && c <= 'z' || '0' <= c && c <= '9' || c == '.' || c == '_' || c == '-'
	}
	for rest := o.commands; file != ""; {
		before, after, found := strings.Cut(rest, file)
		if !found {
			break
		}
		if (before == "" || !inName(before[len(before)-1])) && (after == "" || !inName(after[0])) {
			return true
		}
		rest = after
	}
	return false
}
