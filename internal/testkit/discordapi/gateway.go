package discordapi

import (
	"context"
	"encoding/json"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"
)

const (
	intentGuilds         = 1 << 0
	intentGuildMessages  = 1 << 9
	intentDirectMessages = 1 << 12
	intentMessageContent = 1 << 15
)

// A session keeps its events, so that they can be replayed.
type session struct {
	id      string
	intents int
	events  []json.RawMessage // the first has the sequence number 1
}

func (se *session) add(name string, data any) {
	encoded, _ := json.Marshal(Object{"op": 0, "t": name, "s": len(se.events) + 1, "d": data}) // it holds only plain values
	se.events = append(se.events, encoded)
}

// A socket is one connection.
type socket struct {
	*websocket.Conn
	session *session
	sent    int // how many of the session's events
	queued  []Object
	dead    bool // it stays open, and carries nothing
}

// dispatch sends an event to the sessions that have an intent, or with zero to all.
func (s *Server) dispatch(name string, intent int, data Object) {
	for _, se := range s.sessions {
		switch {
		case intent != 0 && se.intents&intent == 0:
		case intent == intentGuildMessages && se.intents&intentMessageContent == 0:
			se.add(name, withoutContent(data))
		default:
			se.add(name, data)
		}
	}
}

func (s *Server) gatewayURL(path string) string {
	return strings.Replace(s.origin, "http", "ws", 1) + path
}

func (s *Server) serveGateway(w http.ResponseWriter, r *http.Request) {
	conn, err := websocket.Accept(w, r, nil)
	if err != nil {
		return
	}
	if r.FormValue("v") != "10" || r.FormValue("encoding") != "json" {
		_ = conn.Close(4012, "Invalid API version") // the bot may have gone
		return
	}
	ctx, cancel := context.WithCancel(r.Context())
	so := &socket{Conn: conn}
	s.mu.Change(func() {
		so.queued, s.sockets[so] = []Object{{"op": 10, "d": Object{"heartbeat_interval": s.settings.Heartbeat.Milliseconds()}}}, true
	})
	go s.write(ctx, so)
	code := s.read(ctx, so, strings.HasPrefix(r.URL.Path, "/resume"))
	s.mu.Change(func() { delete(s.sockets, so) })
	if code != 0 {
		_ = conn.Close(code, "")
	}
	cancel()
	_ = conn.CloseNow()
}

func (s *Server) write(ctx context.Context, so *socket) {
	var frames []any
	take := func() bool {
		if frames = nil; so.dead {
			return false
		}
		for _, frame := range so.queued {
			frames = append(frames, frame)
		}
		for so.queued = nil; so.session != nil && so.sent < len(so.session.events); so.sent++ {
			frames = append(frames, so.session.events[so.sent])
		}
		return frames != nil
	}
	for s.mu.Wait(ctx, take) {
		for _, frame := range frames {
			if wsjson.Write(ctx, so.Conn, frame) != nil {
				return
			}
		}
	}
}

// A greeting is the data of an Identify or a Resume.
type greeting struct {
	Token      string            `json:"token"`
	Intents    *int              `json:"intents"`
	Properties map[string]string `json:"properties"`
	Session    string            `json:"session_id"`
	Seq        int               `json:"seq"`
}

// read serves what the bot sends, and returns the code with which to close, or zero if the connection has ended.
func (s *Server) read(ctx context.Context, so *socket, atResumeURL bool) (code websocket.StatusCode) {
	for code == 0 {
		_, data, err := so.Read(ctx)
		if err != nil {
			if status := websocket.CloseStatus(err); so.session != nil && (status == 1000 || status == 1001) {
				s.mu.Change(func() { delete(s.sessions, so.session.id) })
			}
			return 0
		}
		var frame struct {
			Op int             `json:"op"`
			D  json.RawMessage `json:"d"`
		}
		var g greeting
		if len(data) > 4096 || json.Unmarshal(data, &frame) != nil || frame.Op != 1 && json.Unmarshal(frame.D, &g) != nil {
			return 4002
		}
		s.mu.Change(func() {
			switch {
			case frame.Op == 1:
				so.queued = append(so.queued, Object{"op": 11})
				s.counts.Heartbeats++
			case frame.Op != 2 && frame.Op != 6:
				code = 4001
			case so.session != nil:
				code = 4005
			case strings.TrimPrefix(g.Token, "Bot ") != Token || s.settings.Revoked:
				code = 4004
			case frame.Op == 2:
				code = s.identify(so, g)
			default:
				code = s.resume(so, g, atResumeURL)
			}
		})
	}
	return code
}

func (s *Server) identify(so *socket, g greeting) websocket.StatusCode {
	s.counts.Identifies++
	switch s.settings.StartsLeft--; {
	case s.settings.StartsLeft < 0:
		s.settings.Revoked = true
		return 4004
	case g.Intents == nil || g.Properties == nil:
		return 4013
	case *g.Intents&intentMessageContent != 0 && !s.settings.MessageContent:
		return 4014
	}
	se := &session{id: s.newID(), intents: *g.Intents}
	so.session, s.sessions[se.id] = se, se
	se.add("READY", Object{
		"v": 10, "user": person(BotID), "guilds": []Object{{"id": GuildID, "unavailable": true}},
		"session_id": se.id, "resume_gateway_url": s.gatewayURL("/resume"), "application": Object{"id": BotID, "flags": s.flags()},
	})
	if se.intents&intentGuilds != 0 {
		se.add("GUILD_CREATE", Object{
			"id": GuildID, "name": "Local", "owner_id": "1", "unavailable": false, "large": false, "member_count": 1, "joined_at": member(BotID)["joined_at"],
			"roles": s.roles(), "members": []Object{member(BotID)}, "threads": s.activeThreads(),
			"channels": objects(s.visible(func(c *Channel) bool { return !c.isThread() })),
		})
	}
	return 0
}

// resume is stricter than Discord, which only says that a session is lost more often at the wrong address.
func (s *Server) resume(so *socket, g greeting, atResumeURL bool) websocket.StatusCode {
	switch se := s.sessions[g.Session]; {
	case se == nil || !atResumeURL:
		so.queued = append(so.queued, Object{"op": 9, "d": false})
	case g.Seq < 0 || g.Seq > len(se.events):
		return 4007
	default:
		so.session, so.sent = se, g.Seq
		se.add("RESUMED", Object{})
		s.counts.Resumes++
	}
	return 0
}

func (s *Server) openSockets() []*socket {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Collect(maps.Keys(s.sockets))
}

// Disconnect drops the bot's connections to the gateway, with no close code.
func (s *Server) Disconnect() {
	for _, so := range s.openSockets() {
		_ = so.CloseNow()
	}
}

// Close closes them with a code.
func (s *Server) Close(code int) {
	for _, so := range s.openSockets() {
		_ = so.Close(websocket.StatusCode(code), "") // the bot need not answer
	}
}

// Signal sends an opcode on them.
func (s *Server) Signal(op int, data any) {
	s.mu.Change(func() {
		for so := range s.sockets {
			so.queued = append(so.queued, Object{"op": op, "d": data})
		}
	})
}

// Stall has them stay open and carry nothing more.
func (s *Server) Stall() {
	s.mu.Change(func() {
		for so := range s.sockets {
			so.dead = true
		}
	})
}

// EndSessions lets the sessions time out, so that none can be resumed.
func (s *Server) EndSessions() { s.mu.Change(func() { clear(s.sessions) }) }
