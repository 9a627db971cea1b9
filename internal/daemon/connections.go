package daemon

import (
	"container/list"
	"net"
	"net/http"
	"sync"
)

// maxConnections bounds those of one TCP port, so that strangers cannot use up the daemon's memory or descriptors.
const maxConnections = 512

// connections are those of one server. When there are too many, it closes the one that has gone the longest
// without a new request or answer. Refusing the newest would let stalled ones keep every real client out.
type connections struct {
	mu     sync.Mutex
	queue  list.List // of net.Conn, by when each last changed its state
	places map[net.Conn]*list.Element
}

func newConnections() *connections { return &connections{places: map[net.Conn]*list.Element{}} }

// track is for [http.Server.ConnState].
func (c *connections) track(conn net.Conn, state http.ConnState) {
	c.mu.Lock()
	defer c.mu.Unlock()
	switch place := c.places[conn]; {
	case state == http.StateNew:
		c.places[conn] = c.queue.PushBack(conn)
	case place == nil: // it was closed to make room
	case state == http.StateClosed, state == http.StateHijacked:
		c.remove(place)
	default:
		c.queue.MoveToBack(place)
	}
	if c.queue.Len() > maxConnections {
		_ = c.remove(c.queue.Front()).Close()
	}
}

func (c *connections) remove(place *list.Element) net.Conn {
	conn := c.queue.Remove(place).(net.Conn)
	delete(c.places, conn)
	return conn
}
