package backup

import (
	"bytes"
	"compress/zlib"
	"context"
	"database/sql"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
)

const (
	dropTables   = `DROP TABLE IF EXISTS backup_files; DROP TABLE IF EXISTS backup_folders;`
	createTables = `CREATE TABLE backup_folders (id INTEGER PRIMARY KEY, agent TEXT NOT NULL, path TEXT NOT NULL);
	CREATE TABLE backup_files (  -- a row for each part of a file, in order, and a folder before what it holds
		folder   INTEGER NOT NULL,
		path     TEXT NOT NULL,
		mode     INTEGER NOT NULL,
		modified INTEGER NOT NULL, -- in microseconds since 1970
		data     BLOB              -- in zlib's format, which has a checksum
	)`
)

// An agent writes these folders, and must not be able to make a backup endless.
const (
	maxPart  = 1 << 20
	maxFile  = 1 << 30
	maxDepth = 64
)

// A packer adds folders to a backup.
type packer struct {
	agents  string // the folder of all agents
	leftOut []string

	tx     *sql.Tx
	folder int // the id of the one that is being added
	part   bytes.Buffer
	zip    *zlib.Writer
}

func (p *packer) packInto(ctx context.Context, folders []folder) func(*sql.DB) error {
	return func(backup *sql.DB) (err error) {
		if p.tx, err = backup.BeginTx(ctx, nil); err != nil {
			return err
		}
		defer func() { _ = p.tx.Rollback() }()
		// A store that was restored by copying its backup has the tables already.
		if _, err := p.tx.ExecContext(ctx, dropTables+createTables); err != nil {
			return err
		}
		p.zip = zlib.NewWriter(nil)
		for _, f := range folders {
			if err := p.addFolder(ctx, f); err != nil {
				return err
			}
		}
		return p.tx.Commit()
	}
}

func (p *packer) addFolder(ctx context.Context, f folder) error {
	p.folder++
	if _, err := p.tx.ExecContext(ctx, `INSERT INTO backup_folders VALUES (?, ?, ?)`, p.folder, f.agent, f.path); err != nil {
		return err
	}
	path := filepath.Join(p.agents, f.agent, f.path)
	root, err := os.OpenRoot(path)
	if err != nil {
		return p.skipUnreadable(path, err)
	}
	defer root.Close()
	return p.addAll(ctx, root, ".")
}

// addAll adds the files and folders in dir, which is at a path in the folder. It adds no link. Each
// level is a root of its own, so a link that is swapped in cannot lead to another conversation.
func (p *packer) addAll(ctx context.Context, dir *os.Root, at string) error {
	entries, err := fs.ReadDir(dir.FS(), ".")
	if err != nil {
		return p.skipUnreadable(dir.Name(), err)
	}
	for _, entry := range entries {
		add := p.addFile
		if entry.IsDir() {
			add = p.addDir
		} else if !entry.Type().IsRegular() {
			continue
		}
		if err := add(ctx, dir, filepath.Join(at, entry.Name())); err != nil {
			if err := p.skipUnreadable(filepath.Join(dir.Name(), entry.Name()), err); err != nil {
				return err
			}
		}
	}
	return nil
}

var errPastLimit = errors.New("it is too large or too deep")

// skipUnreadable returns err, unless it only says that one path is gone, unreadable or past a limit.
func (p *packer) skipUnreadable(path string, err error) error {
	switch {
	case errors.Is(err, fs.ErrNotExist):
	case errors.Is(err, fs.ErrPermission), errors.Is(err, errPastLimit):
		p.leftOut = append(p.leftOut, path)
	default:
		return err
	}
	return nil
}

func (p *packer) addDir(ctx context.Context, parent *os.Root, path string) error {
	if strings.Count(path, "/") >= maxDepth {
		return errPastLimit
	}
	dir, err := parent.OpenRoot(filepath.Base(path))
	if err != nil {
		return err
	}
	defer dir.Close()
	if _, err := p.tx.ExecContext(ctx, `INSERT INTO backup_files VALUES (?, ?, ?, 0, NULL)`, p.folder, path, int64(fs.ModeDir)); err != nil {
		return err
	}
	return p.addAll(ctx, dir, path)
}

func (p *packer) addFile(ctx context.Context, dir *os.Root, path string) error {
	f, err := dir.OpenFile(filepath.Base(path), os.O_RDONLY|syscall.O_NONBLOCK, 0) // it may have become a pipe
	if err != nil {
		return err
	}
	defer f.Close()
	info, err := f.Stat()
	switch {
	case err != nil || !info.Mode().IsRegular():
		return err
	case info.Size() > maxFile:
		return errPastLimit
	}
	for rest, n := io.LimitReader(f, info.Size()), int64(maxPart); n == maxPart; {
		p.part.Reset()
		p.zip.Reset(&p.part)
		n, err = io.Copy(p.zip, io.LimitReader(rest, maxPart))
		if err = errors.Join(err, p.zip.Close()); err == nil {
			_, err = p.tx.ExecContext(ctx, `INSERT INTO backup_files VALUES (?, ?, ?, ?, ?)`,
				p.folder, path, int64(info.Mode().Perm()), info.ModTime().UnixMicro(), p.part.Bytes())
		}
		if err != nil {
			return err
		}
	}
	return nil
}
