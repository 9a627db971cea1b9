package turndir

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"github.com/rouse/rouse/internal/rules/inbox"
	"github.com/rouse/rouse/internal/rules/tools"
	"github.com/rouse/rouse/wake"
)

// The tool attach runs in the agent's own process tree, and copies its file into the folder. rouse reads
// only that copy, and never opens a path that the agent names. So no link, race or forged request can
// make it send what the agent's processes could not open.

// draftFile is a copy that is not yet whole.
const draftFile = "attachment"

func copyName(slot int) string { return draftFile + "-" + strconv.Itoa(slot) }

// copyIn is the agent's side of attach.
func (d Dir) copyIn(a tools.Attach, readable tools.Readable) error {
	from, err := OpenReadable(a.Path, readable)
	if err != nil {
		return err
	}
	defer from.Close()
	defer func() { _ = d.discard(draftFile) }() // the end of the turn tries again
	to, err := d.open(draftFile, os.O_WRONLY|os.O_CREATE|os.O_TRUNC)
	if err != nil {
		return err
	}
	size, err := io.Copy(to, io.LimitReader(from, wake.MaxFileSize+1))
	switch err = errors.Join(err, to.Close()); {
	case err != nil:
		return err
	case size == 0:
		return tools.ErrEmptyFile
	case size > wake.MaxFileSize:
		return inbox.ErrLargeFile
	}
	return os.Rename(d.path(draftFile), d.path(copyName(a.Slot)))
}

// unreadable is also the error for a missing file, so that a turn cannot find out which files exist elsewhere.
func unreadable(folders []string) error {
	return fmt.Errorf("it is not among the files that this turn may read, which are not hidden and lie in %q", folders)
}

// OpenReadable opens a plain file, if it is among those that are readable.
func OpenReadable(path string, readable tools.Readable) (f *os.File, err error) {
	const flag = os.O_RDONLY | syscall.O_NONBLOCK // or a pipe would be waited for
	if below, ok := strings.CutPrefix(path, "~/"); ok {
		path = filepath.Join(os.Getenv("HOME"), below)
	}
	if readable.Anything {
		f, err = os.OpenFile(path, flag, 0)
	} else {
		f, err = openWithin(readable.Folders, path, flag)
	}
	if failed, ok := errors.AsType[*fs.PathError](err); ok {
		err = failed.Err
	}
	if err != nil {
		return nil, err
	}
	if info, err := f.Stat(); err != nil || !info.Mode().IsRegular() {
		return nil, errors.Join(fmt.Errorf("it is %w; to send a folder, make an archive of it", errNotPlain), f.Close())
	}
	return f, nil
}

// openWithin opens a file through the folder that it lies in, so that a link which is swapped in cannot lead out of that.
func openWithin(folders []string, path string, flag int) (*os.File, error) {
	path, err := filepath.Abs(path)
	if err == nil {
		path, err = filepath.EvalSymlinks(path)
	}
	if err != nil {
		return nil, unreadable(folders)
	}
	for _, folder := range folders {
		folder, _ = filepath.EvalSymlinks(folder)
		if folder == path { // a mount may be one file
			folder = filepath.Dir(path)
		}
		below, err := filepath.Rel(folder, path)
		if err != nil || !filepath.IsLocal(below) || slices.ContainsFunc(strings.Split(below, "/"), isHidden) {
			continue
		}
		root, err := os.OpenRoot(folder)
		if err != nil {
			return nil, err
		}
		f, err := root.OpenFile(below, flag, 0)
		_ = root.Close()
		return f, err
	}
	return nil, unreadable(folders)
}

// isHidden is true of the names in which settings and keys are kept, which some programs do not let their model read.
func isHidden(name string) bool {
	return strings.HasPrefix(name, ".") || strings.Contains(strings.ToLower(name)+".", ".env.")
}

// Copies are the copies that the tool attach has made in one turn. They are held open, and so outlast [Dir.End].
type Copies struct {
	bySlot [wake.MaxFiles]*os.File
	paths  [wake.MaxFiles]string
}

// Take opens the copy that a request stands for. It follows no link.
func (c *Copies) Take(d Dir, a tools.Attach) error {
	if c.bySlot[a.Slot] != nil {
		return nil
	}
	f, err := d.open(copyName(a.Slot), os.O_RDONLY)
	if errors.Is(err, fs.ErrNotExist) {
		err = errors.New("the tool has made no copy of it")
	}
	if err != nil {
		return a.Refuse(err)
	}
	c.bySlot[a.Slot], c.paths[a.Slot] = f, a.Path
	return nil
}

// Files returns the copies, which can be read until [Copies.Close].
func (c *Copies) Files() (files []wake.File) {
	for slot, f := range c.bySlot {
		if f != nil {
			files = append(files, wake.File{Name: c.paths[slot], Open: func(context.Context) (io.ReadCloser, error) {
				return io.NopCloser(io.NewSectionReader(f, 0, wake.MaxFileSize+1)), nil
			}})
		}
	}
	return files
}

// Close lets go of the copies.
func (c *Copies) Close() {
	for _, f := range c.bySlot {
		if f != nil {
			_ = f.Close() // it was only read
		}
	}
}
