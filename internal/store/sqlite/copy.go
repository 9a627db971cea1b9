package sqlite

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/rouse/rouse/internal/store/db"
	"github.com/rouse/rouse/internal/store/migrations"
)

// Copy writes a consistent copy of the store at path, has amend change that, and checks it.
// The copy appears at to only then. It is safe while a daemon runs, and holds up none of its writes.
func Copy(ctx context.Context, path, to string, amend func(*sql.DB) error) error {
	err := writeWhole(to, func(draft string) error {
		if err := vacuumInto(ctx, path, draft); err != nil {
			return err
		}
		pool := connect(draft, scratch)
		if err := errors.Join(amend(pool), pool.Close()); err != nil {
			return err
		}
		return Inspect(ctx, draft)
	})
	if err != nil {
		return cmp.Or(context.Cause(ctx), diagnose(to, err))
	}
	return nil
}

func copyTo(ctx context.Context, path, to string) error {
	return writeWhole(to, func(draft string) error { return vacuumInto(ctx, path, draft) })
}

func vacuumInto(ctx context.Context, path, to string) error {
	pool := connect(path, readOnly)
	defer pool.Close()
	_, err := pool.ExecContext(ctx, `VACUUM INTO ?`, to)
	return err
}

// Move renames a store that no process has open, with its log and all else that belongs to it.
// If there is no store, it still moves the rest, and returns an error that matches [fs.ErrNotExist].
func Move(path, to string) error {
	missing := os.Rename(path, to)
	if missing != nil && !errors.Is(missing, fs.ErrNotExist) {
		return missing
	}
	for _, suffix := range []string{"-wal", "-shm", damageNote} {
		if err := os.Rename(path+suffix, to+suffix); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return missing
}

// Export locks and checks the store at path, and runs fn on its state in the present
// format. The store stays as it is: one in an earlier format is read through an upgraded copy.
func Export(ctx context.Context, path string, fn func(*db.Query) error) error {
	if _, err := os.Stat(path); err != nil {
		return fmt.Errorf("there is no store to migrate: %w", err)
	}
	unlock, err := Lock(path)
	if err != nil {
		return err
	}
	defer func() { _ = unlock() }()
	format, err := examine(ctx, path, checkPages)
	if err != nil {
		return err
	}
	if format < migrations.Format {
		upgraded := path + ".export"
		defer os.Remove(upgraded)
		if err := copyUpgraded(ctx, path, upgraded); err != nil {
			return fmt.Errorf("upgrade a copy of the store %s: %w", path, err)
		}
		path = upgraded
	}
	pool := connect(path, readOnly)
	defer pool.Close()
	return fn(db.NewQuery(ctx, readerOf(pool.QueryContext)))
}

// ReadUpgraded checks every page of the store at path, and runs fn on its state in the present format.
// It writes nothing beside the store: one in an earlier format is read through a temporary copy.
func ReadUpgraded(ctx context.Context, path string, fn func(*db.Query)) error {
	format, err := examine(ctx, path, checkPages)
	if err != nil {
		return err
	}
	if format == migrations.Format {
		return Read(ctx, path, fn)
	}
	dir, err := os.MkdirTemp("", "rouse-")
	if err == nil {
		defer os.RemoveAll(dir)
		err = copyUpgraded(ctx, path, filepath.Join(dir, "rouse.db"))
	}
	if err != nil {
		return fmt.Errorf("upgrade a temporary copy of %s: %w; TMPDIR must name a folder with room for it", path, err)
	}
	return Read(ctx, filepath.Join(dir, "rouse.db"), fn)
}

func copyUpgraded(ctx context.Context, path, to string) error {
	if err := copyTo(ctx, path, to); err != nil {
		return err
	}
	pool := connect(to, scratch)
	return errors.Join(migrations.UpSQLite(ctx, pool), pool.Close())
}
