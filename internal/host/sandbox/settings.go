package sandbox

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"

	"github.com/gofrs/flock"
	"golang.org/x/sys/unix"
)

// settingsFolders are searched for files that not every user may read. Those are hidden, so that a
// daemon that runs as root, or in a group such as ssl-cert, does not pass that access on to its agents.
var settingsFolders = []string{"/etc", "/usr/etc", "/usr/local/etc"}

// A setting is an entry of a settings folder.
type setting struct {
	path           string
	mode           fs.FileMode
	size, modified int64 // zero for a link: it can only be replaced, which modifies its folder
	withheld       bool  // it is private, so its copy is empty
}

// showSettings puts a copy in place of a settings folder that holds something
// private. A mask over each such file would be lost when the file is replaced.
func (v *view) showSettings(folder, copies string) error {
	folder = resolve(folder).end
	if v.layerAt(folder).kind != system {
		return nil
	}
	settings, exposed := v.listSettings(folder)
	switch {
	case !exposed:
		return nil
	case copies == "":
		v.layers = append(v.layers, layer{kind: emptyFolder, at: folder})
		return nil
	}
	if err := updateCopy(copies, settings); err != nil {
		return fmt.Errorf("copy %s for the sandbox: %w", folder, err)
	}
	v.layers = append(v.layers, layer{kind: copied, at: folder, from: filepath.Join(copies, folder)})
	for _, s := range settings {
		if s.withheld && s.mode.IsDir() && v.layerAt(s.path).kind == copied {
			v.layers = append(v.layers, layer{kind: emptyFolder, at: s.path}) // so that mounts can be made in it
		}
	}
	return nil
}

// listSettings returns a folder and all that is in it. exposed reports whether the daemon, and so the agent, could read a withheld entry.
func (v *view) listSettings(folder string) (settings []setting, exposed bool) {
	_ = filepath.WalkDir(folder, func(path string, entry fs.DirEntry, err error) error {
		s := setting{path: path, mode: fs.ModeSymlink | fs.ModePerm}
		if err == nil && entry.Type() != fs.ModeSymlink { // most of /etc is links, which need no stat
			var info fs.FileInfo
			if info, err = entry.Info(); err == nil {
				s.mode, s.size, s.modified = info.Mode(), info.Size(), info.ModTime().UnixNano()
			}
		}
		if err != nil || s.mode.Type()&^(fs.ModeDir|fs.ModeSymlink) != 0 {
			return nil //nolint:nilerr // it is gone, or a pipe or the like
		}
		s.withheld = s.mode&0o004 == 0 || v.isSecret(path) || !s.mode.IsDir() && v.namedAfterSecret(path)
		settings = append(settings, s)
		exposed = exposed || s.withheld && unix.Access(path, unix.R_OK) == nil
		if s.withheld && s.mode.IsDir() {
			return fs.SkipDir
		}
		return nil
	})
	return settings, exposed
}

// updateCopy brings the copy of a folder, the first of settings, up to date. It
// works in place, since running sandboxes have the copy mounted.
func updateCopy(copies string, settings []setting) error {
	digest := digestOf(settings)
	root := filepath.Join(copies, settings[0].path)
	if err := os.MkdirAll(root, 0o700); err != nil {
		return err
	}
	lock := flock.New(root + ".lock") // `rouse doctor` shares the copy with the daemon
	if err := lock.Lock(); err != nil {
		return err
	}
	defer lock.Close()
	if done, _ := os.ReadFile(root + ".done"); bytes.Equal(done, digest) {
		return nil
	}
	wanted := map[string]fs.FileMode{}
	for _, s := range settings {
		wanted[filepath.Join(copies, s.path)] = s.mode.Type()
	}
	err := filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if kind, ok := wanted[path]; err == nil && (!ok || kind != entry.Type()) {
			err = os.RemoveAll(path)
		}
		return unlessGone(err)
	})
	for _, s := range settings {
		err = errors.Join(err, unlessGone(s.copyTo(filepath.Join(copies, s.path), root+".new")))
	}
	if err != nil {
		return err
	}
	return os.WriteFile(root+".done", digest, 0o600)
}

func digestOf(settings []setting) []byte {
	digest := sha256.New()
	var line []byte
	for _, s := range settings {
		line = strconv.AppendBool(append(append(line[:0], s.path...), 0), s.withheld)
		for _, n := range []int64{int64(s.mode), s.size, s.modified} {
			line = binary.AppendVarint(line, n)
		}
		digest.Write(line)
	}
	return digest.Sum(nil)
}

func unlessGone(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

// copyTo copies the setting by way of the file temp. A file whose copy is up to date is not replaced, since something may be mounted on it.
func (s setting) copyTo(to, temp string) (err error) {
	if s.mode.IsDir() {
		return os.MkdirAll(to, 0o755)
	}
	_ = os.Remove(temp) // a crash may have left it
	if s.mode.IsRegular() {
		var data []byte
		if !s.withheld {
			data, _ = os.ReadFile(s.path) // what the daemon cannot read, the agent could not either
		}
		if old, err := os.ReadFile(to); err == nil && bytes.Equal(old, data) {
			return nil
		}
		err = os.WriteFile(temp, data, s.mode.Perm())
	} else if target, _ := os.Readlink(s.path); target != "" {
		err = os.Symlink(target, temp)
	}
	if err != nil {
		return err
	}
	return os.Rename(temp, to)
}
