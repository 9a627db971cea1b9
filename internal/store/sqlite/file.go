package sqlite

import (
	"cmp"
	"context"
	"database/sql"
	"io/fs"
	"sync"
	"sync/atomic"

	"github.com/rouse/rouse/internal/store/db"
	"github.com/rouse/rouse/internal/store/table"
)

// A File is a SQLite database that this process has locked. One connection writes; the others read.
type File struct {
	// Kept is the copy that [Open] made before it upgraded the store, or "" if it upgraded nothing.
	Kept string

	path   string
	opened map[string]fs.FileInfo // the store and its log, by path
	damage atomic.Pointer[error]  // the first that was met

	intercept db.Intercept
	writer    *writer
	readers   *sql.DB
	closeAll  func() error

	logGrown      chan struct{}
	checkpointer  sync.WaitGroup
	checkpointing sync.Mutex // SQLite refuses a second checkpoint rather than wait for the first
}

// onlyLease stands for the lease of the one process that can have a file open.
var onlyLease = db.Lease{Node: "local", Held: context.Background()}

// checkpointWrites is about a thousand pages of log, in commits of one wakeup each.
const checkpointWrites = 1000

// checkpoint moves the log into the database beside the writer. Left to SQLite,
// that would happen inside some commit, and make its turns start late.
func (f *File) checkpoint(pool *sql.DB) {
	for range f.logGrown {
		f.checkpointing.Lock()
		_, _ = pool.Exec(`PRAGMA wal_checkpoint(PASSIVE)`) // what it leaves is still in the log
		f.checkpointing.Unlock()
	}
}

// View implements [db.Database].
func (f *File) View(ctx context.Context, fn func(*db.Query)) error {
	view, err := f.readers.BeginTx(ctx, &sql.TxOptions{ReadOnly: true})
	if err != nil {
		return f.failure(err)
	}
	defer func() { _ = view.Rollback() }()
	q := db.NewQuery(ctx, readerOf(view.QueryContext))
	fn(q)
	return f.failure(q.Err())
}

// Transact implements [db.Database]. SQLite has one writer, so every transaction has the whole store locked.
func (f *File) Transact(c *db.Commit, body func(*db.Tx) error) error {
	if err := f.checkWritable(); err != nil {
		return err
	}
	if c.Shred {
		return f.shred(c, body)
	}
	return f.transact(c, body)
}

func (f *File) transact(c *db.Commit, body func(*db.Tx) error) error {
	t := db.NewTx(f.writer, onlyLease, f.intercept)
	t.Exec("BEGIN IMMEDIATE")
	refused := body(t)
	if refused == nil {
		for i, id := range t.Reserve("events", "id", len(c.Events))() {
			c.Events[i].ID = id // as the insert will number them
		}
		table.WriteEvents(t, c.Events)
		t.Exec("COMMIT")
	}
	if err := cmp.Or(f.failure(t.Err()), refused); err != nil {
		f.writer.rollback()
		return err
	}
	if f.writer.writes >= checkpointWrites {
		f.writer.writes = 0
		select {
		case f.logGrown <- struct{}{}:
		default:
		}
	}
	return f.checkPresent() // the file may have gone during the commit
}

// Close implements [db.Database].
func (f *File) Close() error {
	close(f.logGrown)
	f.checkpointer.Wait()
	return f.closeAll()
}
