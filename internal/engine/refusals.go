package engine

import (
	"sync"
	"time"

	"github.com/rouse/rouse/wake"
)

// refusalGap is the least time between two events about the refusals on one address.
// Anyone can cause a refusal, so they must not cost a write each.
const refusalGap = 10 * time.Minute

// Refusals are the requests that one address has refused since the engine was opened.
type Refusals struct {
	Count  int
	Last   time.Time
	Reason string // of the last

	recorded   int // how many of them an event has told of
	recordedAt time.Time
}

type refusalCounts struct {
	mu        sync.Mutex
	byAddress map[wake.Address]Refusals
}

// add counts a refusal. If an event is due, it returns the number of refusals since the last event, and else zero.
func (c *refusalCounts) add(at wake.Address, reason string, now time.Time) (toRecord int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	r := c.byAddress[at]
	r.Count, r.Last, r.Reason = r.Count+1, now, reason
	if r.recorded == 0 || now.Sub(r.recordedAt).Abs() >= refusalGap {
		toRecord, r.recorded, r.recordedAt = r.Count-r.recorded, r.Count, now
	}
	if c.byAddress == nil {
		c.byAddress = map[wake.Address]Refusals{}
	}
	c.byAddress[at] = r
	return toRecord
}

func (c *refusalCounts) of(at wake.Address) Refusals {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.byAddress[at]
}
