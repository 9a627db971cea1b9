package backup

import (
	"bytes"
	"compress/zlib"
	"context"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/rouse/rouse/internal/event"
	"github.com/rouse/rouse/internal/host/fault"
	"github.com/rouse/rouse/internal/store/db"
	"github.com/rouse/rouse/internal/store/sqlite"
	"github.com/rouse/rouse/internal/store/table"
	"github.com/rouse/rouse/internal/text/refusal"
)

// maxListed bounds [Contents.Due].
const maxListed = 50

// Contents is what a backup holds, and what a daemon that starts on it will do.
type Contents struct {
	Schedules  int   `json:"schedules"`
	Files      int   `json:"files"`      // of conversations
	DueCount   int   `json:"dueCount"`   // schedules whose time has come
	Due        []Due `json:"due"`        // the first of them
	Messages   int   `json:"messages"`   // that wait, or were in a turn
	Deliveries int   `json:"deliveries"` // that were not yet sent
}

// Due is a schedule that fires at the next start.
type Due struct {
	ID string    `json:"id"`
	At time.Time `json:"at"`
}

// Check reads all of a backup, or of a bare store, of any release. It refuses one that is not whole.
func Check(ctx context.Context, file string, now time.Time) (c Contents, err error) {
	if info, err := os.Stat(file); err != nil {
		return c, refusal.NotFound.Errorf("there is no backup to restore: %w", err)
	} else if !info.Mode().IsRegular() {
		return c, refusal.Invalid.Errorf("%s is not a file; name one backup", file)
	}
	err = sqlite.ReadUpgraded(ctx, file, func(q *db.Query) { c = survey(q, now) })
	if found := fault.In(err); found != nil && found.Cause == event.Damaged {
		return c, refusal.Invalid.Errorf("this is not a whole backup, so nothing was restored (%w); try an earlier one", found.Err)
	}
	return c, err
}

func survey(q *db.Query, now time.Time) Contents {
	const isDue = ` FROM schedules WHERE` + table.IsArmed + ` AND next_at <= $1`
	c := Contents{Due: []Due{}}
	q.Row(`SELECT (SELECT count(*) FROM schedules WHERE`+table.IsListed+`), (SELECT count(*)`+isDue+`),
		(SELECT count(*) FROM messages WHERE ended_at IS NULL), (SELECT count(*) FROM outbox WHERE state = 'pending')`,
		now)(&c.Schedules, &c.DueCount, &c.Messages, &c.Deliveries)
	for scan := range q.Rows(`SELECT agent || '/' || name, next_at`+isDue+` ORDER BY next_at, key LIMIT $2`, now, maxListed) {
		var d Due
		scan(&d.ID, &d.At)
		c.Due = append(c.Due, d)
	}
	for id := range readFolders(q) {
		last := ""
		readParts(q, id, func(p part) error {
			if p.path != last && !p.mode.IsDir() {
				c.Files++
			}
			last = p.path
			return p.copyTo(io.Discard)
		})
	}
	return c
}

// readFolders returns the folders of a backup by id. It takes none that would lead a restore elsewhere.
func readFolders(q *db.Query) map[int64]folder {
	folders := map[int64]folder{}
	if !q.Row(`SELECT 1 FROM sqlite_schema WHERE name = 'backup_folders'`)(new(int)) {
		return folders
	}
	for scan := range q.Rows(`SELECT id, agent, path FROM backup_folders`) {
		var id int64
		var f folder
		scan(&id, &f.agent, &f.path)
		if !f.isKnown() {
			q.Check(fmt.Errorf("it names the folder %.100q", f.agent+"/"+f.path))
		}
		folders[id] = f
	}
	return folders
}

// A part is a row of backup_files.
type part struct {
	path     string
	mode     fs.FileMode
	modified time.Time
	data     []byte
}

func readParts(q *db.Query, folder int64, visit func(part) error) {
	for scan := range q.Rows(`SELECT path, mode, modified, data FROM backup_files WHERE folder = $1 ORDER BY rowid`, folder) {
		var p part
		var mode, modified int64
		if !scan(&p.path, &mode, &modified, &p.data) {
			return
		}
		if p.mode, p.modified = fs.FileMode(mode), time.UnixMicro(modified); !filepath.IsLocal(p.path) {
			q.Check(fmt.Errorf("it names the file %.100q", p.path))
		} else if err := visit(p); err != nil {
			q.Check(fmt.Errorf("%s: %w", p.path, err))
		}
	}
}

func (p part) copyTo(w io.Writer) error {
	if p.mode.IsDir() {
		return nil
	}
	r, err := zlib.NewReader(bytes.NewReader(p.data))
	if err != nil {
		return err
	}
	n, err := io.Copy(w, io.LimitReader(r, maxPart+1))
	if n > maxPart {
		return errPastLimit
	}
	return err
}
