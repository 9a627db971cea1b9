package client

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"net/http"
	"time"

	"github.com/tmaxmax/go-sse"

	"github.com/rouse/rouse/internal/api"
	"github.com/rouse/rouse/wake"
)

// Now is what to give [Client.Follow] in place of an event's id, to leave out all earlier events.
const Now = -1

const reconnectDelay = 250 * time.Millisecond

// An Update is one entry of the event stream. Exactly one of its fields is set.
type Update struct {
	Connected *api.Connected
	Event     *api.Event
	Activity  *api.Activity
	Lost      error // why the connection was lost; it is sent once, and Follow then reconnects
}

// Follow yields the updates of an agent, or of all for "", after the event with an
// id. It misses no event across restarts of the daemon. Its last value is the error
// that ends it: a refusal, or the cause of ctx.
func (c *Client) Follow(ctx context.Context, agent string, after int64) iter.Seq2[Update, error] {
	return func(yield func(Update, error) bool) {
		for lost := false; ; {
			var failure error
			for u, err := range c.stream(ctx, agent, after) {
				if failure = err; err != nil {
					break
				}
				switch lost = false; {
				case u.Connected != nil:
					after = u.Connected.After
				case u.Event != nil:
					after = u.Event.ID
				}
				if !yield(u, nil) {
					return
				}
			}
			if refused, ok := errors.AsType[*Error](failure); ok && refused.Status < http.StatusInternalServerError {
				yield(Update{}, failure)
				return
			}
			if ctx.Err() == nil && !lost && !yield(Update{Lost: failure}, nil) {
				return
			}
			lost = true
			select {
			case <-time.After(reconnectDelay):
			case <-ctx.Done():
				yield(Update{}, context.Cause(ctx))
				return
			}
		}
	}
}

// stream yields the updates of one connection, and then why it ended.
func (c *Client) stream(ctx context.Context, agent string, after int64) iter.Seq2[Update, error] {
	return func(yield func(Update, error) bool) {
		body, err := c.open(ctx, get("events", "stream").where(query{"agent": agent, "after": fmt.Sprint(after)}))
		if err != nil {
			yield(Update{}, err)
			return
		}
		defer body.Close()
		for e, err := range sse.Read(body, &sse.ReadConfig{MaxEventSize: 7 * wake.MaxAnswer}) {
			var u Update
			into, known := map[string]any{"connected": &u.Connected, "event": &u.Event, "activity": &u.Activity}[e.Type]
			if err != nil || known && json.Unmarshal([]byte(e.Data), into) != nil {
				break
			}
			if known && !yield(u, nil) {
				return
			}
		}
		yield(Update{}, errors.New("the connection to the daemon was lost"))
	}
}
