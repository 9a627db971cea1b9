package slack

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/coder/websocket"

	"github.com/rouse/rouse/internal/text/when"
)

const (
	openSocket  = "apps.connections.open"
	pingEvery   = 30 * time.Second
	maxEnvelope = 8 << 20
)

// A socket is one connection of Socket Mode.
type socket struct {
	conn *websocket.Conn
	// opened is a timestamp by Slack's clock from just before it opened.
	opened string
}

// An envelope is what comes over a socket.
type envelope struct {
	Type    string          `json:"type"`
	ID      string          `json:"envelope_id"`
	Payload json.RawMessage `json:"payload"`
	Reason  string          `json:"reason"` // of a disconnect
}

// socketURL returns an address that opens one socket, and the time by Slack's clock.
func (b *bot) socketURL(ctx context.Context) (string, time.Time, error) {
	var ticket struct {
		URL string `json:"url"`
	}
	header, err := b.callAs(ctx, b.appToken, openSocket, nil, &ticket)
	now, undated := http.ParseTime(header.Get("Date"))
	if undated != nil {
		now = time.Now()
	}
	return ticket.URL, now, err
}

// dial opens a socket, and waits for Slack's hello.
func (b *bot) dial(ctx context.Context) (*socket, error) {
	target, now, err := b.socketURL(ctx)
	if err != nil {
		return nil, err
	}
	ctx, cancel := b.client.Within(ctx, callTimeout)
	defer cancel()
	conn, _, err := websocket.Dial(ctx, target, &websocket.DialOptions{HTTPClient: b.client.HTTP}) //nolint:bodyclose // the body is the socket
	if err != nil {
		return nil, b.client.Unreachable(ctx, err)
	}
	conn.SetReadLimit(maxEnvelope)
	s := &socket{conn: conn, opened: timestampOf(now)}
	first, err := s.read(ctx)
	if err == nil && first.Type != "hello" {
		err = first.disconnection()
	}
	if err != nil {
		s.close()
		return nil, err
	}
	return s, nil
}

func (s *socket) close() { _ = s.conn.CloseNow() }

// read returns the next envelope. One that cannot be read has no type.
func (s *socket) read(ctx context.Context) (e envelope, err error) {
	_, data, err := s.conn.Read(ctx)
	switch {
	case ctx.Err() != nil:
		return e, context.Cause(ctx)
	case err != nil:
		return e, fmt.Errorf("the connection to Slack was lost: %w", err)
	}
	_ = json.Unmarshal(data, &e)
	return e, nil
}

// message returns the event in an envelope, as far as it is a message.
func (e envelope) message() message {
	var callback struct {
		Event message `json:"event"`
	}
	_ = json.Unmarshal(e.Payload, &callback)
	return callback.Event
}

// asksForRefresh reports whether Slack is about to close the socket, as it does every few hours.
func (e envelope) asksForRefresh() bool {
	return e.Type == "disconnect" && (e.Reason == "warning" || e.Reason == "refresh_requested")
}

func (e envelope) disconnection() error {
	if e.Reason == "link_disabled" {
		return errors.New("the app has Socket Mode turned off; turn it on in the app's settings")
	}
	return fmt.Errorf("the connection was closed by Slack, with the reason %.60q", e.Reason)
}

// acknowledge keeps Slack from sending an envelope again. If it fails, so does the next read.
// A reply, if there is one, is shown to the one who gave a command.
func (s *socket) acknowledge(ctx context.Context, id, reply string) {
	ack := object{"envelope_id": id}
	if reply != "" {
		ack["payload"] = object{"text": reply}
	}
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	_ = s.conn.Write(ctx, websocket.MessageText, []byte(encode(ack)))
}

// keepAlive closes a socket that has gone dead without a word, as after a suspend. It returns when ctx ends.
func (s *socket) keepAlive(ctx context.Context) {
	defer s.close()
	for when.Sleep(ctx, pingEvery) {
		ctx, cancel := context.WithTimeout(ctx, callTimeout)
		err := s.conn.Ping(ctx)
		if cancel(); err != nil {
			return
		}
	}
}
