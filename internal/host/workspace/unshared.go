package workspace

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/rouse/rouse/internal/host/process"
	"github.com/rouse/rouse/internal/text/words"
	"github.com/rouse/rouse/wake"
)

// maxNames bounds what is looked up for one tool call or error.
const maxNames = 64

var (
	// A name of a file or a variable is a word, or anything in quotes.
	wordName   = regexp.MustCompile(`[\pL\pN_./~+@-]+`)
	quotedName = regexp.MustCompile(`"[^"\\]*"|'[^']*'`)
	// In prose, only a word with a dot or a slash inside is taken for a name.
	proseName = regexp.MustCompile(`[\pL\pN_/-]+([./][\pL\pN_-]+)+`)
	// writeAttempt matches a tool call, as its name and input, or an error, that shows an attempt to change a file.
	writeAttempt = regexp.MustCompile(`(?i)^(write|edit|replace|apply_patch|delete|move)|read-only file system|EROFS|` +
		`\b(touch|mkdir|rm|mv|cp|tee|sed -i|git (add|commit)) |\s(>|\\u003e)+ ?[\pL.]`)
)

// Watch returns a copy of turn that gives the operator a notice when a guest tries to use what is not shared, and
// when a repository is set aside. The runner must call end with the turn's error.
func (w *Workspace) Watch(turn wake.Turn) (_ wake.Turn, end func(error)) {
	endGuest := func(error) {}
	if turn.Conversation.Guest {
		turn, endGuest = w.watchGuest(turn)
	}
	return turn, func(err error) {
		endGuest(err)
		for _, notice := range w.git.Sweep() {
			turn.Observe(wake.Activity{Notice: notice})
		}
	}
}

func (w *Workspace) watchGuest(turn wake.Turn) (_ wake.Turn, end func(error)) {
	g, observe := w.For(turn.Conversation), turn.Observe
	var once sync.Once
	tell := func(what string) {
		if what != "" {
			once.Do(func() { observe(wake.Activity{Notice: g.unsharedNotice(what)}) })
		}
	}
	tellWrite := func(text string) {
		if g.guest.Read && !g.guest.Write && g.Sandboxed() && turn.Approve && writeAttempt.MatchString(text) {
			once.Do(func() { observe(wake.Activity{Notice: readOnlyNotice}) })
		}
	}
	turn.Observe = func(a wake.Activity) {
		observe(a)
		input := words.Prefix(a.Input, 500) // what follows a path or a command is mostly a file's content
		tellWrite(a.Tool + " " + input)
		tell(g.unsharedIn(input))
	}
	return turn, func(err error) {
		// The messages are searched too, since some programs have no tool to read a file, and Gemini CLI does not report a call that it refuses.
		for _, m := range turn.Messages {
			tell(g.unsharedIn(strings.Join(proseName.FindAllString(m.Body, maxNames), " ")))
		}
		if err == nil {
			return
		}
		if notice := g.KeylessNotice(); notice != "" {
			observe(wake.Activity{Notice: notice})
		}
		tellWrite(err.Error())
		tell(g.unsharedIn(err.Error()))
		if _, exited := errors.AsType[*process.ExitError](err); exited { // a script may fail without saying why, so name all that is withheld
			tell(strings.Join(g.unshared(), ", "))
		}
	}
}

const readOnlyNotice = "a guest's turn does not get to change the workdir or mounts; to let it, give its channel `share: write` in place of `share: read`"

func (w *Workspace) unsharedNotice(what string) string {
	how := "only a listed chat, a webhook or a mail account can share with its guests"
	if w.guest.Line != "" {
		how = "to share the workdir, mounts and envFrom, write " + w.guest.Line
	}
	return fmt.Sprintf("a guest's turn does not get %s; %s", what, how)
}

// KeylessNotice returns "" unless a key was removed from this guest's copy of the settings. Then it says how to pass that key safely.
func (w *Workspace) KeylessNotice() string {
	if w.guest == nil || w.guest.settings.Keyless == "" {
		return ""
	}
	return fmt.Sprintf("a guest's turn does not get the key that is written in %s; "+
		"give it to the agent with keys or envFrom, and name its variable there", w.guest.agent.homeFiles().Path(w.guest.settings.Keyless))
}

// unshared names what the operator's turns get, and the processes here do not.
func (w *Workspace) unshared() []string {
	if w.Shared() {
		return nil
	}
	withheld := slices.DeleteFunc(slices.Clone(w.cfg.Private), func(name string) bool { return !w.withholds(name) })
	return append(w.guest.agent.workFolders(), withheld...)
}

// unsharedIn returns the first file or variable that text names, and that only the operator's turns get.
func (w *Workspace) unsharedIn(text string) string {
	if w.Shared() {
		return ""
	}
	for _, name := range append(wordName.FindAllString(text, maxNames), quotedName.FindAllString(text, maxNames)...) {
		name = strings.Trim(name, `"'`)
		if w.withholds(name) {
			return name
		}
		if file := cmp.Or(w.unsharedFile(name), w.unsharedFile(strings.TrimPrefix(name, w.Workdir()+"/"))); file != "" {
			return file
		}
	}
	return ""
}

// unsharedFile returns the operator's file that a name would lead to, unless the guest has its own.
func (w *Workspace) unsharedFile(name string) string {
	if filepath.Clean(name) == "." {
		return ""
	}
	agent, file := w.guest.agent, name
	if !filepath.IsAbs(name) {
		if file = filepath.Join(agent.Workdir(), name); fileExists(filepath.Join(w.Workdir(), name)) {
			return ""
		}
	}
	if slices.ContainsFunc(agent.workFolders(), func(dir string) bool { return isBelow(file, dir) }) && fileExists(file) {
		return file
	}
	return ""
}
