package store

import (
	"context"
	"time"

	"github.com/rouse/rouse/internal/rules/inbox"
	"github.com/rouse/rouse/internal/store/table"
)

const (
	// maxBurst is how long a sender who goes on writing can keep a message waiting for the rest.
	maxBurst = 2 * time.Minute
	// reconnectWait is the time that the channels have, after a start, to bring the rest of a burst.
	reconnectWait = 15 * time.Second
)

// isGathering is [inbox.Message.Gathering] as a condition.
const isGathering = ` state = 'deferred' AND source = 'user' AND hold = '' AND turn = 0`

// gatherBursts has each message that may be part of a burst wait for the rest, together with the parts before it.
// The first to come due then takes them all into its turn. So each part is stored as it comes, and none is held in memory.
func (t *tx) gatherBursts(requests []*receiving) {
	for _, r := range requests {
		switch {
		case r.Gather == 0:
		case r.stored.State == inbox.Ready:
			t.deferBurst(r.Message, r.Gather, r.stored.ID)
		default: // a repeat or a dropped part: shorten the wait that AwaitPart gave the earlier parts
			t.deferBurst(r.Message, r.Gather)
		}
	}
}

// resumeBursts has the parts that were waiting when rouse went down wait again, since the rest is still with their service.
func (t *tx) resumeBursts() {
	t.Exec(`UPDATE messages SET until = $1 WHERE`+isGathering+` AND until < $1`, t.now.Add(reconnectWait))
}

// AwaitPart has the earlier parts of a burst wait for m, which is on its way.
func (s *Store) AwaitPart(ctx context.Context, m inbox.Message, wait time.Duration) error {
	return s.writeFor(ctx, m.Agent, func(t *tx) error {
		t.deferBurst(m, wait)
		return nil
	})
}

// deferBurst defers some messages, and those of m's sender that still wait for more on its channel.
func (t *tx) deferBurst(m inbox.Message, wait time.Duration, ids ...int64) {
	for _, part := range table.Headers(t.Query, `agent = $1 AND ended_at IS NULL AND`+isGathering+`
		AND channel = $2 AND posted_at > $3`, m.Agent, m.Channel, t.now.Add(-maxBurst)) {
		if part.Origin.Sender == m.Origin.Sender {
			ids = append(ids, part.ID)
		}
	}
	if until := t.now.Add(wait); len(ids) > 0 {
		t.Exec(`UPDATE messages SET state = 'deferred', until = $1 WHERE id`+t.OneOf(`$2`, len(ids)), until, ids)
		t.dueAt(until)
		t.announceReady() // the other nodes learn of the time by looking
	}
}
