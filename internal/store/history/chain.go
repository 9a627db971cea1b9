package history

import (
	"slices"
	"time"

	"github.com/rouse/rouse/internal/rules/inbox"
	"github.com/rouse/rouse/internal/store/db"
	"github.com/rouse/rouse/wake"
)

// chainEnd is how many links are kept at each end of a long chain.
const chainEnd = 3

// A Chain is the turns that led to a booking, each booked by the one before it.
type Chain struct {
	Links  []Link     // oldest first; of a long chain, only both ends
	Length int        // with those left out
	Usage  wake.Usage // of all of them
	Pruned bool       // it began before the oldest turn that is kept
}

// A Link is a turn of a chain, and the message that it was taken for.
type Link struct {
	Turn      int64
	StartedAt time.Time
	Message   inbox.Message // with only the start of its text
}

// chain follows causes back from a turn. It ends, since a cause is always an earlier turn.
func chain(q *db.Query, turn int64) (c Chain) {
	turns := window[Try]{
		q: q, statement: `SELECT id, started_at, input_tokens, output_tokens, usd, messages FROM turns`,
		read: func(scan db.Scan) (id int64, t Try) {
			scan(&id, &t.StartedAt, &t.Usage.InputTokens, &t.Usage.OutputTokens, &t.Usage.USD, db.JSON(&t.Messages))
			return id, t
		},
	}
	messages := causes(q)
	for turn != 0 {
		t, _ := turns.get(turn)
		m, ok := lead(messages, t.Messages)
		if c.Pruned = !ok; c.Pruned {
			break
		}
		c.Length++
		c.Usage.InputTokens += t.Usage.InputTokens
		c.Usage.OutputTokens += t.Usage.OutputTokens
		c.Usage.USD += t.Usage.USD
		if c.Links = append(c.Links, Link{turn, t.StartedAt, m}); len(c.Links) > 2*chainEnd {
			c.Links = slices.Delete(c.Links, chainEnd, chainEnd+1)
		}
		turn = m.Cause
	}
	for i, link := range c.Links {
		c.Links[i].Message, _ = readMessageStart(q, link.Message.ID)
	}
	slices.Reverse(c.Links)
	return c
}

// causes reads no more of each message than a chain needs to go on.
func causes(q *db.Query) *window[inbox.Message] {
	return &window[inbox.Message]{
		q: q, statement: `SELECT id, source, cause FROM messages`,
		read: func(scan db.Scan) (_ int64, m inbox.Message) {
			scan(&m.ID, &m.Source, &m.Cause)
			return m.ID, m
		},
	}
}

// lead returns the message whose channel a turn's bookings carry: the last that a person sent, or else the last.
func lead(messages *window[inbox.Message], ids []int64) (last inbox.Message, found bool) {
	for _, id := range slices.Backward(ids) {
		switch m, ok := messages.get(id); {
		case ok && m.Source == wake.User:
			return m, true
		case ok && !found:
			last, found = m, true
		}
	}
	return last, found
}

// A window finds rows by id for a reader that goes back through a table. It reads
// ahead, since the chains that are long are dense.
type window[T any] struct {
	q         *db.Query
	statement string
	read      func(db.Scan) (id int64, row T)
	rows      map[int64]T
}

func (w *window[T]) get(id int64) (T, bool) {
	const ahead = 64
	if _, ok := w.rows[id]; !ok {
		w.rows = make(map[int64]T, ahead)
		for scan := range w.q.Rows(w.statement+` WHERE id <= $1 ORDER BY id DESC LIMIT $2`, id, ahead) {
			found, row := w.read(scan)
			w.rows[found] = row
		}
	}
	row, ok := w.rows[id]
	return row, ok
}
