package store

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/rouse/rouse/internal/event"
	"github.com/rouse/rouse/internal/rules/inbox"
	"github.com/rouse/rouse/internal/rules/state"
	"github.com/rouse/rouse/internal/store/db"
	"github.com/rouse/rouse/internal/store/table"
	"github.com/rouse/rouse/wake"
)

// maxKey keeps the key of a receipt within what an index takes. A longer one is hashed.
const maxKey = 512

// An Arrival is what a channel received.
type Arrival struct {
	Message inbox.Message // without an Agent, only the cursor is stored
	Files   []inbox.File  // loose ones, which Message gets if it is posted
	Dropped string        // if set, why Message is only recorded
	Reply   string        // if set with Dropped, a notice to the sender

	// Addressee, if set, is the agent that the channel named, before a reply was routed to another. The receipt is kept under Addressee.
	Addressee string
	Gather    time.Duration // as in [relay.Arrival]

	Decision *wake.Decision // if set, Message is not posted, and only says where an operator has answered

	Source, Cursor string // if set, how far the channel has read
}

// receiving is a call of [Store.Receive].
type receiving struct {
	Arrival
	posted  bool
	stored  *inbox.Message // has the id to return, once the changes are applied
	refused error
}

// A receipt names a message by the key that its sender gave it.
type receipt struct {
	channel wake.Address
	key     string
}

func (r *receiving) receipt() (_ receipt, ok bool) {
	m := &r.Message
	key := cmp.Or(r.Addressee, m.Agent) + "/" + m.Key
	if len(key) > maxKey {
		key = fmt.Sprintf("%x", sha256.Sum256([]byte(key)))
	}
	return receipt{m.Channel, key}, m.Agent != "" && m.Key != ""
}

// Receive stores an arrival, and returns the id of its message. For a key that
// it has seen, it posts nothing, and returns the id that the first one got.
func (s *Store) Receive(ctx context.Context, a Arrival) (id int64, err error) {
	request := &receiving{Arrival: a}
	if err := s.submit(ctx, &job{agent: a.Message.Agent, work: request}); err != nil {
		return 0, err
	}
	return request.stored.ID, request.refused
}

// Seen reports whether an arrival is a repeat.
func (s *Store) Seen(ctx context.Context, a Arrival) (seen bool, err error) {
	if key, keyed := (&receiving{Arrival: a}).receipt(); keyed {
		err = s.read(ctx, func(q *db.Query) { seen = q.Row(receiptByKey.ForOneKey(2), key.channel, key.key)(new(int64)) })
	}
	return seen, err
}

var (
	receiptByKey = &db.Lookup{Select: `SELECT message FROM receipts WHERE channel = %[1]s AND key = %[2]s`}
	countWaiting = &db.Lookup{Select: `SELECT count(*) FROM messages WHERE agent = %[1]s AND trust = %[2]s AND source = 'user' AND` + table.IsWaiting}
	addReceipts  = &db.Bulk{Table: "receipts", Columns: []string{"channel", "key", "message", "time"}}
	moveCursors  = &db.Bulk{Table: "cursors", Columns: []string{"source", "cursor"}, OnConflict: `(source) DO UPDATE SET cursor = excluded.cursor`}
)

func (t *tx) receiveAll(requests []*receiving) {
	if len(requests) == 0 {
		return
	}
	readGone := t.gone(db.Map(requests, func(r *receiving) string { return r.Message.Agent }))
	s, seen, waiting, gone := t.newSet(), t.loadReceipts(requests), t.countWaiting(requests), readGone()
	var issued []receipt
	for _, r := range requests {
		key, keyed := r.receipt()
		r.posted, r.stored, r.refused = false, &inbox.Message{}, nil
		switch m := r.Message; {
		case m.Agent == "", gone[m.Agent] && r.Dropped != "":
			continue
		case gone[m.Agent] && r.Decision == nil: // a turn that outlives its agent may still be answered
			r.refused = NoAgent(m.Agent)
			continue
		case keyed && seen[key] != nil:
			r.stored = seen[key]
			continue
		case r.Dropped != "":
			s.Record(m.About(), event.Rejected{Reason: r.Dropped})
			if r.Reply != "" {
				s.Send(m.About(), "notice", m.Route(), event.Line{Text: r.Reply, Code: "dropped"})
			}
		case r.Decision != nil:
			t.decideFrom(m, *r.Decision)
		case t.anyGone(r.Files...):
			r.refused = errFileGone
			continue
		default:
			if r.post(s, waiting); r.refused != nil {
				continue
			}
		}
		if keyed {
			seen[key], issued = r.stored, append(issued, key)
		}
	}
	t.steerWith(t.apply(s).Posted)
	t.attachFiles(requests)
	t.gatherBursts(requests)
	t.Write(addReceipts, db.Map(issued, func(r receipt) []any { return []any{r.channel, r.key, seen[r].ID, t.now} }))
	t.moveCursors(requests)
}

// post puts the message in its inbox, if there is room. A guest's that a channel has fetched is
// dropped if there is none, since the operator's messages would otherwise wait behind it.
func (r *receiving) post(s *state.Set, waiting map[queue]int) {
	m, in := r.Message, queueOf(r)
	switch full := inbox.CheckRoom(m.Agent, waiting[in]); {
	case full == nil:
		r.posted, r.stored = true, s.Post(m)
		s.Record(r.stored.About(), event.Received{Body: event.Excerpt(cmp.Or(m.Body, strings.Join(inbox.FileNames(r.Files), ", ")))})
		waiting[in]++
	case r.Source != "" && m.ByGuest():
		s.Record(m.About(), event.Rejected{Reason: full.Error()})
	default:
		r.refused = full
	}
}

// loadReceipts returns the message, with only its id, of each key that has been seen.
func (t *tx) loadReceipts(requests []*receiving) map[receipt]*inbox.Message {
	var keys []receipt
	for _, r := range requests {
		if key, ok := r.receipt(); ok {
			keys = append(keys, key)
		}
	}
	seen := map[receipt]*inbox.Message{}
	for i, scan := range t.Lookup(receiptByKey, db.Map(keys, func(r receipt) []any { return []any{r.channel, r.key} })) {
		seen[keys[i]] = &inbox.Message{}
		scan(&seen[keys[i]].ID)
	}
	return seen
}

// A queue is the people's messages of one level of trust that wait for an agent.
type queue struct {
	agent string
	trust wake.Trust
}

func queueOf(r *receiving) queue { return queue{r.Message.Agent, r.Message.Trust} }

// countWaiting returns the length of each queue that the requests are for.
func (t *tx) countWaiting(requests []*receiving) map[queue]int {
	var queues []queue
	waiting := map[queue]int{}
	for _, q := range db.Map(requests, queueOf) {
		if _, seen := waiting[q]; !seen {
			queues, waiting[q] = append(queues, q), 0
		}
	}
	for i, scan := range t.Lookup(countWaiting, db.Map(queues, func(q queue) []any { return []any{q.agent, q.trust} })) {
		var n int
		scan(&n)
		waiting[queues[i]] = n
	}
	return waiting
}

// steerWith offers each steering message to the turn that its context is in.
func (t *tx) steerWith(posted []*inbox.Message) {
	for _, m := range posted {
		if !m.Steers() {
			continue
		}
		for _, run := range table.Runs(t.Query, `agent = $1 AND context = $2 AND NOT stopped`, m.Agent, m.Conversation) {
			t.signal(run.Lease, signal{kind: signalSteer, turn: run.Turn, subject: m.ID})
		}
	}
}

// moveCursors stores the last cursor of each source. A refused arrival moves none, so that it comes again.
func (t *tx) moveCursors(requests []*receiving) {
	cursors := map[string]string{}
	for _, r := range requests {
		if r.Source != "" && r.refused == nil {
			cursors[r.Source] = r.Cursor
		}
	}
	t.Write(moveCursors, db.Map(slices.Sorted(maps.Keys(cursors)), func(source string) []any { return []any{source, cursors[source]} }))
}

// Cursor returns how far a channel has read a source, or "".
func (s *Store) Cursor(ctx context.Context, source string) (cursor string, err error) {
	err = s.read(ctx, func(q *db.Query) { q.Row(`SELECT cursor FROM cursors WHERE source = $1`, source)(&cursor) })
	return cursor, err
}
