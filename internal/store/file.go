package store

import (
	"cmp"
	"context"
	"errors"
	"io"
	"time"

	"github.com/rouse/rouse/internal/rules/inbox"
	"github.com/rouse/rouse/internal/store/db"
	"github.com/rouse/rouse/internal/store/table"
	"github.com/rouse/rouse/internal/text/refusal"
	"github.com/rouse/rouse/internal/text/when"
	"github.com/rouse/rouse/wake"
)

// A file is written, read and deleted in parts, so that it is never whole in
// memory, and a wakeup that waits for the writer waits for one part at most.
const (
	filePart      = 256 << 10
	partsPerPrune = 4
)

// errFileGone is no refusal, since another try can succeed.
var errFileGone = errors.New("this node lost its lease while it stored a file, so the file was given up")

// AddFile stores a file for an agent, under a safe name. The file is loose until an [Arrival] or an outcome
// names it, and the caller then passes it to [Store.DiscardFiles], whatever came of that.
//
// A file that is past a limit is refused as too large, and one that cannot be read as invalid.
func (s *Store) AddFile(ctx context.Context, agent string, guest bool, f wake.File) (added inbox.File, err error) {
	switch {
	case f.Size > wake.MaxFileSize:
		return added, inbox.ErrLargeFile
	case f.Open == nil:
		return added, refusal.Invalid.Errorf("it has no Open")
	}
	content, err := f.Open(ctx)
	if err != nil {
		return added, refusal.Invalid.Errorf("%w", err)
	}
	defer content.Close()

	added.Name = inbox.FileName(f.Name)
	err = s.writeFor(ctx, agent, func(t *tx) (err error) {
		added.ID, err = t.beginFile(agent, guest, added.Name)
		return err
	})
	if err != nil {
		return inbox.File{}, err
	}
	if added.Size, err = s.fill(ctx, agent, added.ID, content); err != nil {
		s.DiscardFiles(ctx, added)
		return inbox.File{}, err
	}
	return added, nil
}

// beginFile adds a file's row. Until the file is whole it counts with the largest size, so that several at once cannot pass the guests' bound.
func (t *tx) beginFile(agent string, guest bool, name string) (id int64, _ error) {
	if guest {
		var files, size int64
		t.Row(`SELECT count(*), coalesce(sum(size), 0) FROM files WHERE guest AND agent = $1`, agent)(&files, &size)
		if err := inbox.CheckGuestRoom(files, size); err != nil {
			return 0, err
		}
	}
	id = t.Reserve("files", "id", 1)()[0]
	t.Exec(`INSERT INTO files (id, agent, guest, lease, stored_at, size, name) VALUES ($1, $2, $3, $4, $5, $6, $7)`,
		id, agent, guest, t.Lease.ID, t.now, wake.MaxFileSize, name)
	return id, nil
}

// fill stores the content of a file, with a transaction for each part. It reads outside them.
func (s *Store) fill(ctx context.Context, agent string, id int64, content io.Reader) (size int64, err error) {
	for number, last := 0, false; !last && err == nil; number++ {
		var part []byte
		if part, err = io.ReadAll(io.LimitReader(content, filePart)); err != nil {
			return 0, refusal.Invalid.Errorf("%w", err)
		}
		if size, last = size+int64(len(part)), len(part) < filePart; size > wake.MaxFileSize {
			return 0, inbox.ErrLargeFile
		}
		err = s.write(ctx, func(t *tx) error {
			if t.anyGone(inbox.File{ID: id}) {
				return cmp.Or(t.checkPresent(agent), errFileGone) // an erasure also deletes the file
			}
			if len(part) > 0 {
				t.Exec(`INSERT INTO file_parts (file, number, data) VALUES ($1, $2, $3)`, id, number, part)
			}
			if last {
				t.Exec(`UPDATE files SET size = $2 WHERE id = $1`, id, size)
			}
			return nil
		})
	}
	return size, err
}

func fileIDs(files []inbox.File) []int64 {
	return db.Map(files, func(f inbox.File) int64 { return f.ID })
}

// anyGone reports whether one of some files has been given up.
func (t *tx) anyGone(files ...inbox.File) bool {
	var kept int
	if len(files) > 0 {
		t.Row(`SELECT count(*) FROM files WHERE stored_at > 0 AND id`+t.OneOf(`$1`, len(files)), fileIDs(files))(&kept)
	}
	return kept < len(files)
}

// attachFiles links loose files to the messages that they came with, once those have their ids.
func (t *tx) attachFiles(requests []*receiving) {
	for _, r := range requests {
		if r.posted && len(r.Files) > 0 {
			t.Exec(`UPDATE files SET message = $1 WHERE id`+t.OneOf(`$2`, len(r.Files)), r.stored.ID, fileIDs(r.Files))
		}
	}
}

// giveUpFiles marks for deletion the loose files that meet a condition.
func (t *tx) giveUpFiles(where string, args ...any) {
	t.Exec(`UPDATE files SET stored_at = 0 WHERE`+table.IsLoose+` AND`+where, args...)
}

// DiscardFiles deletes those of some files that are still loose, even if ctx has ended. What it cannot delete now is pruned later.
func (s *Store) DiscardFiles(ctx context.Context, files ...inbox.File) {
	for more := len(files) > 0; more; {
		err := s.write(context.WithoutCancel(ctx), func(t *tx) error {
			among := ` id` + t.OneOf(`$1`, len(files))
			t.giveUpFiles(among, fileIDs(files))
			more = t.deleteSomeOfFile(`stored_at = 0 AND`+among, fileIDs(files))
			return nil
		})
		more = more && err == nil
	}
}

// pruneFiles deletes some of a file that nothing names any more, and reports whether there was one.
// An answer that is not delivered outlasts its turn, and so do its files.
func (t *tx) pruneFiles(cutoff time.Time) bool {
	return t.deleteSomeOfFile(`stored_at < $1 AND (NOT (`+table.IsLoose+`) OR stored_at < $2)
		AND NOT EXISTS (SELECT 1 FROM messages WHERE id = files.message)
		AND NOT EXISTS (SELECT 1 FROM turns WHERE id = files.turn)
		AND NOT EXISTS (SELECT 1 FROM outbox WHERE turn = files.turn AND files.turn <> 0)`, cutoff, t.now.Add(-7*when.Day))
}

// deleteSomeOfFile deletes a few parts of one file that meets a condition, and its row after the last. It reports whether there was one.
func (t *tx) deleteSomeOfFile(where string, args ...any) bool {
	var id int64
	if !t.Row(`SELECT id FROM files WHERE `+where+` ORDER BY stored_at LIMIT 1`, args...)(&id) {
		return false
	}
	if t.Count(`DELETE FROM file_parts WHERE file = $1 AND number IN (SELECT number FROM file_parts WHERE file = $1 ORDER BY number LIMIT $2)`, id, partsPerPrune) < partsPerPrune {
		t.Exec(`DELETE FROM files WHERE id = $1`, id)
	}
	return true
}
