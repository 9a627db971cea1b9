package workspace

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rouse/rouse/internal/host/home"
	"github.com/rouse/rouse/internal/host/sandbox"
	"github.com/rouse/rouse/internal/host/settings"
	"github.com/rouse/rouse/wake"
)

// A Share is what the guests of one channel get of the operator's workdir, mounts and variables.
type Share struct {
	Read  bool
	Write bool   // they may write wherever the operator's turns may; needs Read
	Line  string // for a notice: what to write in the config, and where, to share them
}

// A guest is what sets a guest's workspace apart from the agent's.
type guest struct {
	Share
	agent *Workspace
	dir   string // holds its home and its work folder

	settings    settings.Copy
	settingsErr error
}

// For returns the workspace in which a conversation's processes run. That is w itself, unless the conversation is a guest's,
// or has a job's workdir or a working tree. A guest gets folders of its own, and only those of w's that are shared.
func (w *Workspace) For(c wake.Conversation) *Workspace {
	switch {
	case w != w.agent(): // it is a guest's or a job's already
		return w
	case c.Guest:
		return w.forGuest(c).forJob(w, c)
	default:
		return w.forJob(w, c)
	}
}

func (w *Workspace) forGuest(c wake.Conversation) *Workspace {
	g := *w
	g.guest = &guest{Share: w.share(c.Name), agent: w, dir: w.guestDir(c)}
	_ = w.linkMounts() // first, or the settings could be read through an outdated link; the start reports a failure
	g.guest.settings, g.guest.settingsErr = settings.Read(w.homeFiles())

	g.cfg.Env = map[string]string{}
	maps.Copy(g.cfg.Env, w.cfg.Env)
	maps.DeleteFunc(g.cfg.Env, func(name, _ string) bool { return home.IsVariable(name) || g.withholds(name) })
	// Claude Code would save a refreshed token over the link that [Workspace.lendSignIn] makes, so it is pointed at the agent's own file.
	if !w.cfg.Sandbox && w.cfg.Runner == "claude" {
		g.cfg.Env[home.ClaudeSignInVariable] = filepath.Dir(w.homeFiles().Path(".claude/.credentials.json"))
	}
	if !g.guest.Read {
		g.cfg.Workdir, g.cfg.Mounts = g.ownWorkdir(), nil
	}
	return &g
}

// share returns what a conversation's channel shares. A chat's topics, named CHAT/TOPIC, share what the chat does.
func (w *Workspace) share(conversation string) Share {
	chat, _, _ := strings.Cut(conversation, "/")
	return cmp.Or(w.cfg.Shares[conversation], w.cfg.Shares[chat])
}

// Shared reports whether processes here get the operator's workdir, mounts and variables.
func (w *Workspace) Shared() bool { return w.guest == nil || w.guest.Read }

// withholds reports whether a variable is kept from the processes here.
// One that the program's settings refer to never is, since it holds the model's key.
func (w *Workspace) withholds(name string) bool {
	return !w.Shared() && slices.Contains(w.cfg.Private, name) && !slices.Contains(w.guest.settings.Variables, name)
}

// workFolders returns the workdir and the mounts.
func (w *Workspace) workFolders() []string {
	folders := []string{w.Workdir()}
	for _, m := range w.cfg.Mounts {
		folders = append(folders, m.Path)
	}
	return folders
}

// restrict turns the box that the operator would get here into the guest's.
func (g *guest) restrict(box *sandbox.Box) {
	operator := g.agent.box(nil)
	box.Operator, box.Secrets = &operator, append(box.Secrets, g.signInSecrets()...)
	if g.Read {
		for i, m := range box.Mounts {
			box.Mounts[i].Write = m.Write && g.Write
		}
	}
}

// prepareGuestHome puts the agent's settings and sign-in in a guest's home. It runs before
// each start, which undoes whatever an earlier process of the guest's did to them.
func (w *Workspace) prepareGuestHome() error {
	if w.guest.settingsErr != nil {
		return w.guest.settingsErr
	}
	for _, name := range settings.Paths() {
		if err := replaceBelow(w.ownHome(), name, w.guest.settings.Files[name]); err != nil {
			return fmt.Errorf("put the settings in a guest's home: %w", err)
		}
	}
	return w.lendSignIn()
}

// removePlantedSettings removes the hooks, plugins and MCP servers from a guest's own folders. A turn with
// approve may have left them there, and the program would run them in a later turn that may run no command.
// What lies in the work folder may be someone's work, so it is only renamed.
func (w *Workspace) removePlantedSettings() error {
	inHome, inWorkdir := settings.Executable(w.cfg.Runner)
	for _, name := range inHome {
		if err := replaceBelow(w.ownHome(), name, nil); err != nil {
			return err
		}
	}
	for _, name := range inWorkdir {
		path := filepath.Join(w.ownWorkdir(), name)
		if err := os.Rename(path, path+".set-aside-"+rand.Text()[:8]); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

// replaceBelow writes a file below dir, or removes it if data is nil. The agent can write in dir, so no link is followed out of it.
func replaceBelow(dir, name string, data []byte) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	if _, err := root.Lstat(name); data == nil && errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if folder := filepath.Dir(name); folder != "." {
		if err := makeDirBelow(dir, folder); err != nil {
			return err
		}
	}
	old, err := root.Lstat(name) // again, since the folder above it may have been unreadable until now
	isFolder := err == nil && old.IsDir()
	if isFolder {
		makeRemovable(root, name)
	}
	if data == nil || isFolder {
		if err := root.RemoveAll(name); err != nil || data == nil {
			return err
		}
	}
	temp := name + "." + rand.Text()
	f, err := root.OpenFile(temp, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = f.Write(data)
	return errors.Join(err, f.Close(), root.Rename(temp, name))
}

// ForGuest implements [wake.GuestShell].
func (w *Workspace) ForGuest(c wake.Conversation, approve bool) wake.Shell {
	c.Guest = true
	return w.Shell(c, approve)
}
