package history

import (
	"context"
	"iter"
	"slices"

	"github.com/rouse/rouse/internal/store/db"
)

// A [TurnList] reads so many turns at a time, or fewer if their answers and calls have more bytes.
const (
	turnsAtOnce = 16
	bytesAtOnce = 1 << 20
)

// A TurnList is a page of turns that are read only as they are needed, since an answer may have megabytes.
type TurnList struct {
	Entries []ListedTurn // oldest first
	read    func(context.Context, Page) ([]TurnRecord, error)
}

// A ListedTurn is an entry of a [TurnList].
type ListedTurn struct {
	ID   int64
	size int
}

// ListTurns is like [Reader.Turns], but needs little memory. With failed it lists only the turns in which a kept message failed for good.
func (r *Reader) ListTurns(ctx context.Context, agent string, failed bool, page Page) (l TurnList, err error) {
	where := `status <> 'checking' AND`
	if failed {
		where += ` id IN (SELECT turn FROM messages WHERE state = 'failed') AND`
	}
	l.read = func(ctx context.Context, p Page) ([]TurnRecord, error) { return r.turnPage(ctx, where, agent, p) }
	err = r.read(ctx, func(q *db.Query) {
		clause, args := page.clause(agent)
		l.Entries = oldestFirst(page, db.Collect(q.Rows(`SELECT id, octet_length(answer) + coalesce(octet_length(calls), 0) FROM turns WHERE `+where+clause, args...),
			func(t *ListedTurn) []any { return []any{&t.ID, &t.size} }))
	})
	return l, err
}

// All yields the record of each entry that is still kept, as it is by then. It holds
// no connection while it yields, so a slow reader keeps nobody waiting.
func (l TurnList) All(ctx context.Context) iter.Seq2[TurnRecord, error] {
	return func(yield func(TurnRecord, error) bool) {
		for rest := l.Entries; len(rest) > 0; {
			batch := firstBatch(rest)
			rest = rest[len(batch):]
			first, last := batch[0].ID, batch[len(batch)-1].ID
			records, err := l.read(ctx, Page{Forward: true, After: first - 1, Before: last + 1, Limit: int(last-first) + 1})
			if err != nil {
				yield(TurnRecord{}, err)
				return
			}
			for _, t := range records {
				if slices.ContainsFunc(batch, func(listed ListedTurn) bool { return listed.ID == t.ID }) && !yield(t, nil) {
					return
				}
			}
		}
	}
}

func firstBatch(entries []ListedTurn) []ListedTurn {
	size := 0
	for i, t := range entries {
		if size += t.size; i == turnsAtOnce || i > 0 && size > bytesAtOnce {
			return entries[:i]
		}
	}
	return entries
}
