// Package discordapi is Discord on loopback, for tests: one bot, one server, the gateway, and the routes for
// messages, threads, files and interactions. It follows Discord's documentation and its OpenAPI description
// of version 10. It speaks only JSON, without compression or shards.
package discordapi

import (
	"fmt"
	"net/http/httptest"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/rouse/rouse/internal/testkit/monitor"
)

// Token is that of the one bot that a Server knows.
const Token = "MTAwMDAwMDAwMDAwMDAwMDAx.local.bot-token_for-tests"

// The ids of the bot, which is also its application's, of its server, and of the role that the server has made for it.
const (
	BotID   = "100000000000000001"
	GuildID = "100000000000000002"
	BotRole = "100000000000000003"
)

// Permissions, as Discord numbers them.
const (
	Administrator         = 1 << 3
	ViewChannel           = 1 << 10
	SendMessages          = 1 << 11
	AttachFiles           = 1 << 15
	ReadMessageHistory    = 1 << 16
	SendMessagesInThreads = 1 << 38
)

// An Object is one of the API's, as JSON.
type Object = map[string]any

// Settings are what the owner of the bot, the server's admins or Discord itself decide.
type Settings struct {
	Heartbeat      time.Duration
	StartsLeft     int  // how many sessions may still start today; one more resets the token
	MessageContent bool // the privileged intent is turned on
	Revoked        bool
	Invited        bool   // the bot is in the server
	Endpoint       string // the app's Interactions Endpoint URL
	Permissions    uint64 // of the bot's role
	// PostLimit, if set, is how many posts a channel takes within PostWindow.
	PostLimit  int
	PostWindow time.Duration
}

// Counts are what the bot has done so far.
type Counts struct {
	Identifies, Resumes, Heartbeats int
	Limited                         int      // requests that were answered with 429
	Commands                        []string // the slash commands that it has registered
}

// A Server is Discord.
type Server struct {
	URL string // the value for apiUrl

	t      testing.TB
	origin string
	mu     monitor.Mutex

	settings Settings
	counts   Counts
	lastID   uint64
	channels map[string]*Channel
	files    map[string]string // by id
	sent     []*Message
	typing   []string
	refusals []*Error           // the outcomes of the next posts; nil lets one through
	answers  map[string]*Answer // by interaction
	sessions map[string]*session
	sockets  map[*socket]bool
}

// Start starts a server that lasts as long as the test.
func Start(t testing.TB) *Server {
	s := &Server{
		t: t, channels: map[string]*Channel{}, files: map[string]string{},
		answers: map[string]*Answer{}, sessions: map[string]*session{}, sockets: map[*socket]bool{},
		settings: Settings{
			Heartbeat: 41250 * time.Millisecond, StartsLeft: 1000, MessageContent: true, Invited: true,
			Permissions: ViewChannel | SendMessages | AttachFiles | ReadMessageHistory | SendMessagesInThreads,
		},
	}
	server := httptest.NewUnstartedServer(s.routes())
	s.origin = "http://" + server.Listener.Addr().String()
	s.URL = s.origin + "/api/v10"
	server.Start()
	t.Cleanup(func() {
		server.Close()
		s.Disconnect()
	})
	return s
}

// Set changes the settings.
func (s *Server) Set(edit func(*Settings)) { s.mu.Change(func() { edit(&s.settings) }) }

// Refuse sets the outcomes of the next posts. Nil lets one through.
func (s *Server) Refuse(outcomes ...*Error) { s.mu.Change(func() { s.refusals = outcomes }) }

// Counted waits until done, if it is not nil, accepts the counts, and returns them.
func (s *Server) Counted(done func(Counts) bool) (c Counts) {
	s.t.Helper()
	s.mu.Await(s.t, "the bot", func() bool {
		c = s.counts
		c.Commands = slices.Clone(c.Commands)
		return done == nil || done(c)
	})
	return c
}

// Sent waits until the bot has sent at least n messages, and returns all of them as they stand now.
func (s *Server) Sent(n int) (sent []Message) {
	s.t.Helper()
	s.mu.Await(s.t, fmt.Sprintf("%d messages", n), func() bool {
		sent = nil
		for _, m := range s.sent {
			sent = append(sent, *m)
		}
		return len(sent) >= n
	})
	return sent
}

// newID returns a snowflake of now, which is above all before it.
func (s *Server) newID() string {
	s.lastID = max(s.lastID+1, firstID(time.Now()))
	return strconv.FormatUint(s.lastID, 10)
}

func firstID(at time.Time) uint64 { return uint64(at.UnixMilli()-1420070400000) << 22 }

func number(id string) uint64 {
	n, _ := strconv.ParseUint(id, 10, 64) // "" is none
	return n
}

func timestamp(t time.Time) string { return t.UTC().Format("2006-01-02T15:04:05.000000-07:00") }
