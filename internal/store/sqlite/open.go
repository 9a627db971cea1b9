// Package sqlite keeps the store in one file, which one process has open at a time.
package sqlite

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strconv"

	"github.com/gofrs/flock"

	"github.com/rouse/rouse/internal/host/fault"
	"github.com/rouse/rouse/internal/store/db"
	"github.com/rouse/rouse/internal/store/migrations"
)

const (
	readOnly  = "mode=ro&_pragma=busy_timeout(5000)"
	readWrite = "mode=rw&_pragma=busy_timeout(5000)&_pragma=journal_mode(WAL)&_pragma=synchronous(FULL)&_pragma=fullfsync(ON)" +
		"&_pragma=journal_size_limit(16777216)&_pragma=cache_size(-8192)&_pragma=temp_store(MEMORY)" +
		"&_pragma=wal_autocheckpoint(16384)" // for a log that outgrows [File.checkpoint]
	scratch    = "_pragma=journal_mode(OFF)&_pragma=synchronous(OFF)" // for a file that is thrown away if anything fails
	maxReaders = 4
)

// Open opens the store at path, and makes it if there is none. It refuses one that is in use,
// damaged or from a newer release, and leaves that as it was. It keeps a copy of one that it upgrades.
func Open(ctx context.Context, path string, intercept db.Intercept) (_ *File, err error) {
	var closers []func() error
	closeAll := func() (err error) {
		for i := range closers {
			err = errors.Join(err, closers[len(closers)-1-i]())
		}
		return err
	}
	defer func() {
		if err != nil {
			_ = closeAll()
		}
	}()

	unlock, err := Lock(path)
	if err != nil {
		return nil, err
	}
	closers = append(closers, unlock)
	if err := create(ctx, path); err != nil {
		return nil, fmt.Errorf("create the store %s: %w", path, diagnose(path, err))
	}
	format, err := examineAtStart(ctx, path)
	if err != nil {
		return nil, err
	}

	pool := connect(path, readWrite)
	closers = append(closers, pool.Close)
	var kept string
	if format < migrations.Format {
		kept = fmt.Sprint(path, ".format", format)
		if err := upgrade(ctx, pool, path, kept); err != nil {
			return nil, err
		}
	}
	conn, err := pool.Conn(ctx)
	if err != nil {
		return nil, fmt.Errorf("open the store: %w", diagnose(path, err))
	}
	f := &File{Kept: kept, path: path, intercept: intercept, writer: newWriter(conn), readers: connect(path, readOnly), closeAll: closeAll, logGrown: make(chan struct{}, 1)}
	f.readers.SetMaxOpenConns(maxReaders)
	closers = append(closers, f.writer.close, f.readers.Close)
	if f.opened, err = identify(ctx, conn, path); err != nil {
		return nil, fmt.Errorf("open the store: %w", diagnose(path, err))
	}
	f.checkpointer.Go(func() { f.checkpoint(pool) })
	return f, nil
}

// identify returns the files that conn writes to, by path.
func identify(ctx context.Context, conn *sql.Conn, path string) (map[string]fs.FileInfo, error) {
	if _, err := conn.ExecContext(ctx, migrations.SelectFormat); err != nil { // the first read makes the log
		return nil, err
	}
	target, err := filepath.EvalSymlinks(path) // the log lies beside that
	if err != nil {
		return nil, err
	}
	files := map[string]fs.FileInfo{}
	for _, name := range []string{target, target + "-wal"} {
		if files[name], err = os.Stat(name); err != nil {
			return nil, err
		}
	}
	return files, nil
}

// upgrade first keeps a copy beside the store, which the release before can open.
func upgrade(ctx context.Context, pool *sql.DB, path, kept string) error {
	if err := copyTo(ctx, path, kept); err != nil {
		return fmt.Errorf("the store %s was not upgraded, since its copy %s could not be made: %w", path, kept, diagnose(path, err))
	}
	if err := migrations.UpSQLite(ctx, pool); err != nil {
		return fmt.Errorf("upgrade the store %s, which was left as it is: %w", path, diagnose(path, err))
	}
	return nil
}

func connect(path, params string) *sql.DB {
	pool, _ := sql.Open("sqlite", "file:"+(&url.URL{Path: path}).EscapedPath()+"?"+params) // fails only for an unknown driver
	return pool
}

// Lock keeps a second process off the SQLite store at path, and out of its folder. The lock ends with its holder.
func Lock(path string) (unlock func() error, err error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, fmt.Errorf("make the state folder: %w", fault.Name(err))
	}
	held := flock.New(path + ".lock")
	got, err := held.TryLock()
	if err != nil {
		return nil, fmt.Errorf("lock the store %s: %w", path, fault.Name(err))
	}
	if !got {
		return nil, InUse(path)
	}
	_ = os.WriteFile(held.Path(), strconv.AppendInt(nil, int64(os.Getpid()), 10), 0o600) // only for that message
	return held.Unlock, nil
}

// InUse returns the refusal of a store that another process has locked.
func InUse(path string) error {
	holder := ""
	if pid, _ := os.ReadFile(path + ".lock"); len(pid) > 0 {
		holder = fmt.Sprintf(" (pid %s)", pid)
	}
	return fmt.Errorf("another rouse is already running on the store %s%s; stop it, or give this one its own stateDir", path, holder)
}

// create makes a store if there is none. It appears whole, so a file at path
// that lacks the schema has been damaged, and is never taken for a new one.
func create(ctx context.Context, path string) error {
	if _, err := os.Lstat(path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if info, err := os.Stat(path + "-wal"); err == nil && info.Size() > 0 {
		return fmt.Errorf("the file is missing but its log is there; put the store back, or remove %s-wal to start afresh", path)
	}
	return writeWhole(path, func(draft string) error {
		pool := connect(draft, scratch)
		return errors.Join(migrations.UpSQLite(ctx, pool), pool.Close())
	})
}

// writeWhole has fill write an empty private file, and then moves it to path, durably.
func writeWhole(path string, fill func(draft string) error) error {
	draft, err := os.CreateTemp(filepath.Dir(path), filepath.Base(path)+".*.draft")
	if err != nil {
		return err
	}
	defer os.Remove(draft.Name())
	defer os.Remove(draft.Name() + "-journal")
	if err := errors.Join(fill(draft.Name()), draft.Sync(), draft.Close()); err != nil {
		return err
	}
	if err := os.Rename(draft.Name(), path); err != nil {
		return err
	}
	dir, err := os.Open(filepath.Dir(path))
	if err != nil {
		return err
	}
	return errors.Join(dir.Sync(), dir.Close())
}
