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

// readOnlyFolders are the folders of the agent's home that a run sees but cannot change: the settings of git and ssh, and the skills.
var readOnlyFolders = []string{".config/git", ".ssh", ".agents"}

func (w *Workspace) runHome(c wake.Conversation) string {
	return filepath.Join(w.dir, "runs", folderName(c.ContextID))
}

// showRunHome gives an operator's run in a working tree a home of its own, so that no other turn uses a profile, cache or tool
// that it leaves there. The program's folders stay shared, since a refresh of the sign-in in one copy would end it in the other.
func (w *Workspace) showRunHome(box *sandbox.Box) error {
	if !w.inTree() || w.guest != nil || w.Home() != w.ownHome() { // a guest has a whole home of its own
		return nil
	}
	if err := makeWritableDir(w.job.home); err != nil {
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
	if err := w.newHomeFiller(shared, own, box).fill("."); err != nil {
		return fmt.Errorf("make the run's home: %w", err)
	}
	return nil
}

// A homeFiller fills a run's home, own, from the agent's, shared. Its paths are relative to a home.
type homeFiller struct {
	shared, own *os.Root
	box         *sandbox.Box

	writable []string // the folders that stay shared
	links    []string // the home's links to mounts
	// anyProgram is set if rouse does not know the program. Any folder but .cache may then hold its sign-in, and stays shared.
	anyProgram bool
}

func (w *Workspace) newHomeFiller(shared, own *os.Root, box *sandbox.Box) homeFiller {
	f := homeFiller{
		shared: shared, own: own, box: box, writable: home.ProgramFolders(),
		links: slices.Collect(maps.Keys(w.homeLinks())), anyProgram: w.cfg.Runner == "acp" || w.cfg.Runner == "command",
	}
	files := w.agent().homeFiles()
	for _, name := range append(w.signInHome().Files(), settings.Paths()...) { // a variable may have moved them
		if folder, err := filepath.Rel(shared.Name(), filepath.Dir(files.Path(name))); err == nil {
			f.writable = append(f.writable, folder)
		}
	}
	return f
}

// fill copies the files and links in a folder that the run does not have yet, and mounts the subfolders that stay shared.
func (f homeFiller) fill(folder string) error {
	entries, err := fs.ReadDir(f.shared.FS(), folder)
	for _, entry := range entries {
		name := filepath.Join(folder, entry.Name())
		isInside := func(path string) bool { return strings.HasPrefix(path, name+"/") }
		switch {
		case strings.HasSuffix(name, ".lock"): // the process that holds a lock would never remove its copy
		case !entry.IsDir():
			err = errors.Join(err, copyMissing(f.shared, f.own, name))
		case slices.Contains(readOnlyFolders, name):
			err = errors.Join(err, f.mount(name, false))
		case slices.Contains(f.writable, name), f.anyProgram && name != ".config" && !strings.HasPrefix(name+"/", ".cache/"):
			err = errors.Join(err, f.mount(name, true))
		case slices.ContainsFunc(slices.Concat(readOnlyFolders, f.writable, f.links), isInside):
			err = errors.Join(err, makeDirBelow(f.own.Name(), name), f.fill(name))
		}
	}
	return err
}

func (f homeFiller) mount(name string, write bool) error {
	f.box.Own = append(f.box.Own, sandbox.Mount{Path: filepath.Join(f.shared.Name(), name), Write: write})
	return makeDirBelow(f.own.Name(), name)
}

// copyMissing copies a file or link, unless own has it. It skips anything else, and a file that is gone, unreadable or too large.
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
