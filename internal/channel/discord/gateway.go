package discord

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"runtime"
	"strings"
	"sync/atomic"
	"time"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"
	"golang.org/x/sync/errgroup"

	"github.com/rouse/rouse/internal/channel/chat"
	"github.com/rouse/rouse/internal/text/when"
)

// The gateway's opcodes.
const (
	opDispatch       = 0
	opHeartbeat      = 1
	opIdentify       = 2
	opResume         = 6
	opReconnect      = 7
	opInvalidSession = 9
	opHello          = 10
	opHeartbeatAck   = 11
)

// The intents, which say what the gateway is to send.
const (
	intentServers        = 1 << 0
	intentServerMessages = 1 << 9
	intentDirectMessages = 1 << 12
	intentMessageContent = 1 << 15
)

// A frame is one payload from the gateway.
type frame struct {
	Op    int             `json:"op"`
	Seq   int64           `json:"s"`
	Event string          `json:"t"`
	Data  json.RawMessage `json:"d"`
}

// maxQueued is how many events may wait to be handled. Past that the connection stalls, and is resumed later.
const maxQueued = 1024

// A connection reads and sends heartbeats by itself, so a slow store or download does not cost the session.
type connection struct {
	socket *websocket.Conn
	events chan frame // closed once the connection has ended, and err is set
	err    error
	cancel context.CancelFunc

	received atomic.Int64 // the last sequence number
	awaiting atomic.Bool  // the last heartbeat has no answer yet
}

// connect resumes the session if there is one, and else starts one.
func (b *bot) connect(ctx context.Context, intents int) (*connection, error) {
	address, op, greeting := b.session.URL, opResume, object{"session_id": b.session.ID, "seq": b.session.seq}
	if b.session.ID == "" {
		var err error
		if address, err = b.askToIdentify(ctx); err != nil {
			return nil, err
		}
		op, greeting = opIdentify, object{"intents": intents, "properties": object{"os": runtime.GOOS, "browser": "rouse", "device": "rouse"}}
	}
	greeting["token"] = b.token.Reveal()

	greet, cancel := context.WithTimeoutCause(ctx, callTimeout, fmt.Errorf("cannot reach Discord's gateway: no answer within %v", callTimeout))
	defer cancel()
	//nolint:bodyclose // Dial closes it
	socket, _, err := websocket.Dial(greet, strings.TrimSuffix(address, "/")+"/?v=10&encoding=json", &websocket.DialOptions{
		HTTPClient: b.client.HTTP, HTTPHeader: map[string][]string{"User-Agent": {userAgent}},
	})
	if err != nil {
		b.session = session{} // the server that held it may be gone
		return nil, b.client.Unreachable(greet, err)
	}
	socket.SetReadLimit(chat.MaxResponse)
	c := &connection{socket: socket, events: make(chan frame, maxQueued)}
	c.received.Store(b.session.seq)
	interval, err := c.hello(greet)
	if err == nil {
		err = c.send(greet, op, greeting)
	}
	if err != nil {
		_ = socket.CloseNow()
		b.session = session{}
		return nil, b.client.Unreachable(greet, err)
	}
	c.start(ctx, interval)
	return c, nil
}

// hello reads the first frame, which says how often to send a heartbeat.
func (c *connection) hello(ctx context.Context) (time.Duration, error) {
	var hello struct {
		Op   int `json:"op"`
		Data struct {
			Interval float64 `json:"heartbeat_interval"`
		} `json:"d"`
	}
	err := wsjson.Read(ctx, c.socket, &hello)
	interval := time.Duration(hello.Data.Interval * float64(time.Millisecond))
	if err == nil && (hello.Op != opHello || interval <= 0) {
		err = errors.New("the gateway did not begin with a hello")
	}
	return interval, err
}

func (c *connection) start(ctx context.Context, interval time.Duration) {
	ctx, c.cancel = context.WithCancel(ctx)
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return c.read(ctx) })
	group.Go(func() error { return c.beat(ctx, interval) })
	go func() {
		c.err = group.Wait()
		_ = c.socket.CloseNow() // the close codes 1000 and 1001 would end the session too
		close(c.events)
	}()
}

// close returns once the connection has ended.
func (c *connection) close() {
	c.cancel()
	for range c.events { //nolint:revive // it waits until the reader has closed the channel
	}
}

func (c *connection) send(ctx context.Context, op int, data any) error {
	return wsjson.Write(ctx, c.socket, object{"op": op, "d": data})
}

var (
	errNoHeartbeat    = errors.New("it has stopped answering heartbeats")
	errReconnect      = errors.New("it has asked for a new connection, as it does now and then")
	errInvalidSession = errors.New("it has ended the session")
)

func (c *connection) read(ctx context.Context) error {
	for {
		_, data, err := c.socket.Read(ctx)
		var f frame
		if err != nil {
			return err
		} else if err := json.Unmarshal(data, &f); err != nil {
			return err
		}
		switch f.Op {
		case opDispatch:
			c.received.Store(f.Seq)
			select {
			case c.events <- f:
			case <-ctx.Done():
				return ctx.Err()
			}
		case opHeartbeat:
			c.heartbeat(ctx)
		case opHeartbeatAck:
			c.awaiting.Store(false)
		case opReconnect:
			return errReconnect
		case opInvalidSession:
			if resumable := string(f.Data) == "true"; resumable {
				return errReconnect
			}
			return errInvalidSession
		}
	}
}

// beat ends a connection that is open and dead, as after a suspend or a change of network.
func (c *connection) beat(ctx context.Context, interval time.Duration) error {
	for wait := rand.N(interval); when.Sleep(ctx, wait); wait = interval {
		if c.awaiting.Swap(true) {
			return errNoHeartbeat
		}
		c.heartbeat(ctx)
	}
	return ctx.Err()
}

// heartbeat leaves a failure to the reader, which also learns the close code.
func (c *connection) heartbeat(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	var seq any
	if n := c.received.Load(); n > 0 {
		seq = n
	}
	_ = c.send(ctx, opHeartbeat, seq)
}
