package workspace

import (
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

// maxHomeFile is the size of the largest file of which a run gets a copy.
const maxHomeFile = 16 << 20

// readOnlyFolders are those in a home that set up git, the ssh that it runs, and every program's skills.
var readOnlyFolders = []string{".config/git", ".ssh", ".agents"}

func (w *Workspace) runHome(c wake.Conversation) string {
	return filepath.Join(w.dir, "runs", folderName(c.ContextID))
}

// showRunHome gives an operator's run in a tree a home of its own, so that no other turn uses what it leaves in a profile, a cache
// or a tool. The folders of the agent's program stay shared: the program replaces its sign-in there, and the old one then stops working.
func (w *Workspace) showRunHome(box *sandbox.Box) error {
	if !w.inTree() || w.guest != nil || w.Home() != w.ownHome() { // a guest has a whole home of its own
		return nil
	}
	if err := makeOwn(w.job.home); err != nil {
		return err
	}
	linking.Lock()
	defer linking.Unlock()
	shared, err := os.OpenRoot(w.ownHome())
	if err != nil {
		return err
	}
	defer shared.Close()
	own, err := os.OpenRoot(w.job.home)
	if err != nil {
		return err
	}
	defer own.Close()
	box.Binds = append(box.Binds, sandbox.Bind{From: own.Name(), To: shared.Name()})
	if err := w.newMirror(shared, own, box).fill("."); err != nil {
		return fmt.Errorf("make the run's home: %w", err)
	}
	return nil
}

// A mirror fills a run's home from the agent's. Its paths are relative to either.
type mirror struct {
	shared, own *os.Root
	box         *sandbox.Box

	writable []string // the folders that stay shared
	links    []string // to the mounts
	// anyProgram tells that rouse does not know the program, so that any folder but the cache may hold its sign-in.
	anyProgram bool
}

func (w *Workspace) newMirror(shared, own *os.Root, box *sandbox.Box) mirror {
	m := mirror{
		shared: shared, own: own, box: box, writable: home.ProgramFolders(),
		links: slices.Collect(maps.Keys(w.homeLinks())), anyProgram: w.cfg.Runner == "acp" || w.cfg.Runner == "command",
	}
	files := w.agent().homeFiles()
	for _, name := range append(w.signInHome().Files(), settings.Paths()...) { // which a variable may have moved
		if folder, err := filepath.Rel(shared.Name(), filepath.Dir(files.Path(name))); err == nil {
			m.writable = append(m.writable, folder)
		}
	}
	return m
}

// fill copies each file or link of a folder that the run lacks, and mounts the folders that it shares.
func (m mirror) fill(folder string) error {
	entries, err := fs.ReadDir(m.shared.FS(), folder)
	for _, entry := range entries {
		name := filepath.Join(folder, entry.Name())
		isInside := func(path string) bool { return strings.HasPrefix(path, name+"/") }
		switch {
		case strings.HasSuffix(name, ".lock"): // the process that holds it would never release this one
		case !entry.IsDir():
			err = errors.Join(err, copyMissing(m.shared, m.own, name))
		case slices.Contains(readOnlyFolders, name):
			err = errors.Join(err, m.mount(name, false))
		case slices.Contains(m.writable, name), m.anyProgram && name != ".config" && !strings.HasPrefix(name+"/", ".cache/"):
			err = errors.Join(err, m.mount(name, true))
		case slices.ContainsFunc(slices.Concat(readOnlyFolders, m.writable, m.links), isInside):
			err = errors.Join(err, makeBelow(m.own.Name(), name), m.fill(name))
		}
	}
	return err
}

func (m mirror) mount(name string, write bool) error {
	m.box.Own = append(m.box.Own, sandbox.Mount{Path: filepath.Join(m.shared.Name(), name), Write: write})
	return makeBelow(m.own.Name(), name)
}

// copyMissing passes over what is gone, unreadable, too large or no plain file or link.
func copyMissing(shared, own *os.Root, name string) error {
	if _, err := own.Lstat(name); err == nil {
		return nil
	}
	if target, err := shared.Readlink(name); err == nil {
		return own.Symlink(target, name)
	}
	if info, err := shared.Lstat(name); err == nil && info.Mode().IsRegular() && info.Size() <= maxHomeFile {
		if data, err := (home.Home{Dir: shared.Name()}).Read(name, maxHomeFile); err == nil {
			return errors.Join(home.Home{Dir: own.Name()}.Replace(name, data), own.Chmod(name, info.Mode().Perm()))
		}
	}
	return nil
}
