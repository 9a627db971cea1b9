package slackapi

import (
	"context"
	"encoding/json"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"

	"github.com/rouse/rouse/internal/testkit/must"
)

// A socket is one connection of the app.
type socket struct {
	outgoing chan []byte
	drop     context.CancelFunc
}

func (k *socket) send(envelope Object) { k.outgoing <- must.Get(json.Marshal(envelope)) }

func (s *Server) openConnection(url.Values) Object {
	ticket := s.newID("ticket")
	s.tickets[ticket] = true
	return Object{"url": "ws" + strings.TrimPrefix(s.root, "http") + "/link/?app_id=A0ROUSE&ticket=" + ticket}
}

// serveSocket takes each ticket once.
func (s *Server) serveSocket(w http.ResponseWriter, r *http.Request) {
	ctx, drop := context.WithCancel(r.Context())
	defer drop()
	k, ticket, valid := &socket{outgoing: make(chan []byte, 4096), drop: drop}, r.FormValue("ticket"), false
	s.mu.Change(func() {
		if valid = s.tickets[ticket]; valid {
			delete(s.tickets, ticket)
			s.sockets, s.opened = append(s.sockets, k), s.opened+1
			k.send(Object{"type": "hello", "num_connections": len(s.sockets), "connection_info": Object{"app_id": "A0ROUSE"}})
		}
	})
	if !valid {
		http.Error(w, "the ticket is not valid", http.StatusForbidden)
		return
	}
	defer s.mu.Change(func() { s.sockets = slices.DeleteFunc(s.sockets, func(other *socket) bool { return other == k }) })
	conn, err := websocket.Accept(w, r, nil)
	if err != nil {
		return
	}
	defer func() { _ = conn.CloseNow() }()
	go func() {
		defer drop()
		s.readAcks(ctx, conn)
	}()
	for err == nil {
		select {
		case data := <-k.outgoing:
			err = conn.Write(ctx, websocket.MessageText, data)
		case <-ctx.Done():
			return
		}
	}
}

func (s *Server) readAcks(ctx context.Context, conn *websocket.Conn) {
	for {
		var ack struct {
			ID      string `json:"envelope_id"`
			Payload Object `json:"payload"`
		}
		if wsjson.Read(ctx, conn, &ack) != nil {
			return
		}
		s.mu.Change(func() { s.acks[ack.ID] = ack.Payload })
	}
}

// emit sends a payload over the newest socket, if there is one.
func (s *Server) emit(kind string, payload Object) {
	s.resend(Object{"type": kind, "payload": payload, "accepts_response_payload": kind == "slash_commands"})
}

func (s *Server) resend(envelope Object) {
	envelope["envelope_id"], s.last = s.newID("envelope"), envelope
	if n := len(s.sockets); n > 0 {
		s.sockets[n-1].send(envelope)
	}
}

// announce tells the app of a message in a conversation that the bot is in.
func (s *Server) announce(channel string, m Object) {
	event := maps.Clone(m)
	event["channel"], event["event_ts"], event["channel_type"] = channel, m["ts"], "channel"
	if channel[0] == 'D' {
		event["channel_type"] = "im"
	}
	if !s.chats[channel].left {
		s.emit("events_api", Object{"type": "event_callback", "team_id": "T0EXAMPLE", "api_app_id": "A0ROUSE", "event_id": s.newID("Ev"), "event": event})
	}
}

func (s *Server) announceEdit(channel string, m Object) {
	ts := s.stamp(time.Now())
	m["edited"] = Object{"user": m["user"], "ts": ts}
	s.announce(channel, Object{"type": "message", "subtype": "message_changed", "hidden": true, "ts": ts, "message": m})
}

// Repeat sends the last envelope again, as Slack does if it has missed the acknowledgement.
func (s *Server) Repeat() {
	s.mu.Change(func() {
		s.last["retry_attempt"], s.last["retry_reason"] = 1, "timeout"
		s.resend(s.last)
	})
}

// Acknowledged waits until the app has acknowledged the last envelope, and returns the text of its response.
func (s *Server) Acknowledged() (text string) {
	s.t.Helper()
	s.mu.Await(s.t, "an acknowledgement", func() bool {
		payload, acked := s.acks[s.last["envelope_id"].(string)]
		text, _ = payload["text"].(string)
		return acked
	})
	return text
}

// Warn tells each socket that it will be closed, and why.
func (s *Server) Warn(reason string) {
	s.mu.Change(func() {
		for _, k := range s.sockets {
			k.send(Object{"type": "disconnect", "reason": reason})
		}
	})
}

// AwaitSockets waits until the app has opened so many sockets in all, and so many of them are still open.
func (s *Server) AwaitSockets(opened, open int) {
	s.t.Helper()
	s.mu.Await(s.t, "the sockets", func() bool { return s.opened == opened && len(s.sockets) == open })
}

// Disconnect drops every socket without a word.
func (s *Server) Disconnect() {
	s.mu.Change(func() {
		for _, k := range s.sockets {
			k.drop()
		}
		s.sockets = nil
	})
}

// CloseOldest closes the socket that has been open the longest, as Slack does after a warning.
func (s *Server) CloseOldest() { s.mu.Change(func() { s.sockets[0].drop() }) }
