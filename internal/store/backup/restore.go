package backup

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"github.com/rouse/rouse/internal/host/fault"
	"github.com/rouse/rouse/internal/host/statedir"
	"github.com/rouse/rouse/internal/store/db"
	"github.com/rouse/rouse/internal/store/sqlite"
	"github.com/rouse/rouse/internal/text/refusal"
)

// staged is the suffix of what lies ready beside the file or folder that it will replace.
const staged = ".restoring"

// Restore puts a backup that has passed [Check] in a state folder that no daemon uses. It deletes
// nothing: what it replaces is renamed, and it returns those new paths, the store's first.
func Restore(ctx context.Context, file, stateDir string, now time.Time) (setAside []string, err error) {
	store := statedir.Store(stateDir)
	unlock, err := sqlite.Lock(store)
	if err != nil {
		return nil, err
	}
	defer func() { _ = unlock() }()
	if target, err := filepath.EvalSymlinks(store); err == nil { // the store stays on the disk that it is on
		store = target
	}

	paths, err := stageFolders(ctx, file, statedir.Agents(stateDir))
	defer func() {
		for _, path := range append(paths, store) {
			_ = os.RemoveAll(path + staged)
		}
	}()
	if err == nil {
		err = sqlite.Copy(ctx, file, store+staged, func(restored *sql.DB) error {
			_, err := restored.ExecContext(ctx, dropTables+`VACUUM`)
			return err
		})
	}
	if err != nil {
		return nil, fmt.Errorf("nothing was restored: %w", err)
	}
	if setAside, err = swap(store, paths, ".replaced-"+now.UTC().Format(stampLayout)); err != nil {
		return nil, fmt.Errorf("the restore is not complete, and nothing is deleted; run it again: %w", err)
	}
	return setAside, nil
}

// stageFolders unpacks each folder of a backup beside its place, and returns those places.
func stageFolders(ctx context.Context, file, agents string) (paths []string, err error) {
	var failed error // kept apart, since a failure to write is no damage to the backup
	err = sqlite.Read(ctx, file, func(q *db.Query) {
		for id, f := range readFolders(q) {
			if q.Err() == nil && failed == nil {
				paths = append(paths, filepath.Join(agents, f.agent, f.path))
				failed = unpack(q, id, paths[len(paths)-1]+staged)
			}
		}
	})
	return paths, cmp.Or(fault.Name(failed), err)
}

func unpack(q *db.Query, folder int64, dir string) error {
	if err := errors.Join(os.RemoveAll(dir), os.MkdirAll(dir, 0o700)); err != nil {
		return err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	readParts(q, folder, func(p part) error {
		err = p.writeIn(root)
		return err
	})
	return err
}

func (p part) writeIn(root *os.Root) error {
	if p.mode.IsDir() {
		return root.Mkdir(p.path, 0o700)
	}
	f, err := root.OpenFile(p.path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, p.mode&0o100|0o600)
	if err != nil {
		return err
	}
	return errors.Join(p.copyTo(f), f.Sync(), f.Close(), root.Chtimes(p.path, p.modified, p.modified))
}

// swap moves the old store away first, and the new one in last. A restore that is cut off then leaves no store, which the daemon
// alerts, rather than a store with the wrong folders.
func swap(store string, folders []string, suffix string) (setAside []string, err error) {
	setAside = []string{}
	if _, err := os.Lstat(store + suffix); err == nil {
		return nil, refusal.Conflict.Errorf("%s is there from a restore in this same second", store+suffix)
	}
	switch err := sqlite.Move(store, store+suffix); {
	case err == nil:
		setAside = append(setAside, store+suffix)
	case !errors.Is(err, fs.ErrNotExist):
		return nil, err
	}
	for _, path := range folders {
		_ = syscall.Rmdir(path) // an empty one is not worth keeping
		switch err := os.Rename(path, path+suffix); {
		case err == nil:
			setAside = append(setAside, path+suffix)
		case !errors.Is(err, fs.ErrNotExist):
			return nil, err
		}
		if err := os.Rename(path+staged, path); err != nil {
			return nil, err
		}
	}
	return setAside, os.Rename(store+staged, store)
}
