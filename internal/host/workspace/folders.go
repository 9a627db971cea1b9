package workspace

import (
	"bytes"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/rouse/rouse/internal/host/process"
)

// prepare makes what every process of the agent needs.
func (w *Workspace) prepare() error {
	if err := errors.Join(makeWritableDir(w.ownHome()), makeWritableDir(w.ownWorkdir()), installSelf(w.binDir()), w.linkMounts()); err != nil {
		return err
	}
	if w.guest != nil {
		if err := errors.Join(w.guest.agent.prepare(), w.prepareGuestHome()); err != nil {
			return err
		}
	}
	if w.job != nil && !w.inTree() && w.cfg.Sandbox {
		if err := w.recordWorkdir(); err != nil {
			return err
		}
	}
	if info, err := os.Stat(w.Workdir()); err == nil && info.IsDir() {
		return nil
	}
	// Check first, or a link that the agent planted could decide where the workdir is made.
	if err := w.Check(); err != nil {
		return err
	}
	if err := os.MkdirAll(w.Workdir(), 0o700); err != nil {
		return fmt.Errorf("make the workdir: %w", err)
	}
	return nil
}

// makeWritableDir makes a folder for the agent, or restores its permissions. It follows
// links, so the agent must not be able to write the folder above.
func makeWritableDir(dir string) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	if info, err := os.Stat(dir); err == nil && info.Mode()&0o700 != 0o700 {
		return os.Chmod(dir, 0o700) // the agent has taken a permission away
	}
	return nil
}

// makeDirBelow makes path a real folder below dir. The agent can write in dir, so
// whatever stands in the way, such as a link, is removed and not followed.
func makeDirBelow(dir, path string) error {
	if !filepath.IsLocal(path) || filepath.Clean(path) == "." {
		return fmt.Errorf("the context path %q must name a folder below HOME", path)
	}
	if err := makeWritableDir(dir); err != nil {
		return err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	var at string
	for name := range strings.SplitSeq(filepath.Clean(path), "/") {
		at = filepath.Join(at, name)
		if info, err := root.Lstat(at); err == nil && !info.IsDir() {
			_ = root.Remove(at) // if this fails, MkdirAll reports it
		}
		if err := errors.Join(root.MkdirAll(at, 0o700), root.Chmod(at, 0o700)); err != nil {
			return fmt.Errorf("make a folder in %s: %w", dir, err)
		}
	}
	return nil
}

// removeAll removes a folder that the agent wrote, even the parts that it made
// read-only. It follows no link.
func removeAll(dir string) error {
	if os.RemoveAll(dir) == nil {
		return nil
	}
	if err := makeWritableDir(dir); err != nil {
		return err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	makeRemovable(root, ".")
	return os.RemoveAll(dir)
}

// makeRemovable makes a folder and those below it writable. It ignores errors, since the removal then fails and reports them.
func makeRemovable(root *os.Root, folder string) {
	_ = fs.WalkDir(root.FS(), folder, func(path string, entry fs.DirEntry, _ error) error {
		if entry != nil && entry.IsDir() {
			_ = root.Chmod(path, 0o700)
		}
		return nil
	})
}

// writeFile writes the file at [Workspace.File], unless it has that content already.
func (w *Workspace) writeFile(name string, data []byte) error {
	if !isFileName(name) {
		return fmt.Errorf("%q is not a file name", name)
	}
	replacing.Lock()
	defer replacing.Unlock()
	if old, err := os.ReadFile(w.File(name)); err == nil && bytes.Equal(old, data) {
		return nil
	}
	return replaceFile(w.File(name), data, 0o400)
}

var (
	// replacing makes the check of a file and its replacement one step. Otherwise two starts
	// could both replace it, the second while the first is mounting it. It also guards installed.
	replacing sync.Mutex
	// installed holds the paths at which this process has put its binary.
	installed = map[string]bool{}
)

// installSelf puts the running binary in dir as "rouse". The original may have
// another name, lie among private files, or be replaced while the daemon runs.
func installSelf(dir string) error {
	path := filepath.Join(dir, "rouse")
	replacing.Lock()
	defer replacing.Unlock()
	if _, err := os.Stat(path); err == nil && installed[path] {
		return nil
	}
	err := replaceWith(path, func(temp string) error {
		self, err := process.Self()
		if err != nil {
			return err
		}
		if unix.Linkat(unix.AT_FDCWD, self, unix.AT_FDCWD, temp, unix.AT_SYMLINK_FOLLOW) == nil {
			return nil
		}
		return copyProgram(self, temp) // a hard link is not possible, as on another disk
	})
	if err != nil {
		return fmt.Errorf("put rouse on the agent's PATH: %w", err)
	}
	installed[path] = true
	return nil
}

func copyProgram(from, to string) error {
	src, err := os.Open(from)
	if err != nil {
		return err
	}
	defer src.Close()
	syscall.ForkLock.RLock() // a child that held the copy open for writing would keep it from being run
	defer syscall.ForkLock.RUnlock()
	dst, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o500)
	if err != nil {
		return err
	}
	_, err = io.Copy(dst, src)
	return errors.Join(err, dst.Close())
}

// replaceFile replaces a file atomically with one that holds data.
func replaceFile(path string, data []byte, perm fs.FileMode) error {
	return replaceWith(path, func(temp string) error { return os.WriteFile(temp, data, perm) })
}

// replaceWith replaces a file atomically with the one that write makes.
func replaceWith(path string, write func(temp string) error) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	temp := path + "." + rand.Text()
	defer os.Remove(temp)
	if err := write(temp); err != nil {
		return err
	}
	return os.Rename(temp, path)
}

func fileExists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// isBelow reports whether path is dir, or lies below it. It follows no link.
func isBelow(path, dir string) bool {
	rest, err := filepath.Rel(dir, path)
	return err == nil && filepath.IsLocal(rest)
}
