package table

import (
	"github.com/rouse/rouse/internal/rules/inbox"
	"github.com/rouse/rouse/internal/store/db"
)

// IsLoose is the condition on a file that it belongs to no message or answer.
const IsLoose = ` message = 0 AND turn = 0`

// Files returns the files that have one of some values in a column, in the order in which they were stored.
func Files(q *db.Query, column string, values ...int64) []inbox.File {
	if len(values) == 0 {
		return nil
	}
	return db.Collect(q.Rows(`SELECT id, message, turn, name, size FROM files WHERE `+column+q.OneOf(`$1`, len(values))+` AND NOT (`+IsLoose+`) ORDER BY id`, values),
		func(f *inbox.File) []any { return []any{&f.ID, &f.Message, &f.Turn, &f.Name, &f.Size} })
}

var attachFiles = update("files", `id, turn`)

func writeAttached(t *db.Tx, files []inbox.File) {
	t.Write(attachFiles, db.Map(files, func(f inbox.File) []any { return []any{f.ID, f.Turn} }))
}
