// Package botapi is a Telegram Bot API on loopback, for tests. It follows the
// API's documentation for polling, messages, files, buttons and a bot's membership.
// It reads parameters only as JSON or, for an upload, as a form, and formatting only as entities.
//
// To test a daemon, put [Server.Config] in its file and [Env] in its environment.
// Then [Server.Say] something, and read the answer from [Server.Sent].
package botapi

import (
	"encoding/json"
	"fmt"
	"net/http/httptest"
	"slices"
	"testing"
	"time"

	"github.com/rouse/rouse/internal/testkit/monitor"
)

// Token is the token of the one bot that a Server knows, and BotID is its id.
const (
	Token = "7000001:local-bot-token_for-tests"
	BotID = 7000001
)

// Env is the environment variable that [Server.Config] names, as NAME=VALUE.
const Env = "TELEGRAM_TOKEN=" + Token

// A Server is the Bot API for one bot. Like Telegram, it lets the bot write only
// to chats that it has met.
type Server struct {
	URL string // the value for apiUrl

	t      testing.TB
	mu     monitor.Mutex
	closed bool

	nextID   int64
	updates  []update // not yet confirmed
	polls    int      // getUpdates calls so far; only the last may wait
	waiting  int      // the number of the poll that is waiting, or zero
	webhook  string
	chats    map[int64]*Error // nil for a chat that takes messages
	refusals map[string][]*Error
	sent     []Message
	typing   []Message

	allowed  []string        // the kinds of update that the bot last asked for; none for all
	lastID   map[int64]int64 // of a message, by chat
	files    map[string]string
	presses  map[string]*string // what the bot has answered to each, or nil
	status   map[int64]string   // the bot's in a chat, if not "member"
	readsAll bool               // privacy mode is off
	revoked  bool
	server   *httptest.Server
}

type update struct {
	id     int64
	kind   string
	object json.RawMessage
}

// A Message is what the bot sent.
type Message struct {
	ID       int64     `json:"-"`
	Chat     int64     `json:"chat_id"`
	Topic    int64     `json:"message_thread_id"`
	Text     string    `json:"text"`
	Entities []Entity  `json:"entities"`
	Mentions []string  `json:"-"` // the usernames and tg://user links that would notify someone
	Time     time.Time `json:"-"`
	Keyboard struct {
		Rows [][]Button `json:"inline_keyboard"`
	} `json:"reply_markup"`
	FileName, File string `json:"-"` // of a document
}

// A Button is one of an inline keyboard.
type Button struct {
	Text string `json:"text"`
	Data string `json:"callback_data"`
}

// An Error is a refusal by the API.
type Error struct {
	Code        int
	Description string
	RetryAfter  int   // seconds
	MigrateTo   int64 // the id that a group has as a supergroup
}

// Flood returns the refusal of a bot that must wait.
func Flood(seconds int) *Error {
	return &Error{Code: 429, Description: fmt.Sprintf("Too Many Requests: retry after %d", seconds), RetryAfter: seconds}
}

// Start starts a server that lasts as long as the test.
func Start(t testing.TB) *Server {
	s := &Server{
		t: t, nextID: 5000, chats: map[int64]*Error{}, refusals: map[string][]*Error{},
		lastID: map[int64]int64{}, files: map[string]string{}, presses: map[string]*string{}, status: map[int64]string{},
	}
	s.server = httptest.NewServer(s)
	s.URL = s.server.URL
	t.Cleanup(func() {
		s.mu.Change(func() { s.closed = true })
		s.server.Close()
	})
	return s
}

// Config returns, on one line, the value of channels.telegram for this bot.
func (s *Server) Config(agent string, operator int64, chats ...int64) string {
	listed, _ := json.Marshal(chats) // numbers always marshal
	return fmt.Sprintf("{agent: %q, tokenEnv: TELEGRAM_TOKEN, operators: [%d], chats: %s, apiUrl: %q}", agent, operator, listed, s.URL)
}

// Push queues an update of a kind, such as "message", whose object is given as JSON.
func (s *Server) Push(kind, object string) {
	s.t.Helper()
	var in struct {
		Chat struct{ ID int64 }
	}
	if err := json.Unmarshal([]byte(object), &in); err != nil {
		s.t.Fatalf("botapi: %v in %s", err, object)
	}
	s.mu.Change(func() {
		if _, met := s.chats[in.Chat.ID]; !met {
			s.chats[in.Chat.ID] = nil
		}
		if len(s.allowed) == 0 || slices.Contains(s.allowed, kind) {
			s.updates = append(s.updates, update{s.nextID, kind, json.RawMessage(object)})
			s.nextID++
		}
	})
}

// Open lets the bot write to a chat in which nobody has spoken, or that was blocked.
func (s *Server) Open(chat int64) { s.mu.Change(func() { s.chats[chat] = nil }) }

// Block has a user block the bot.
func (s *Server) Block(chat int64) {
	s.mu.Change(func() { s.chats[chat] = &Error{Code: 403, Description: "Forbidden: bot was blocked by the user"} })
}

// SetStatus sets the bot's status in a group, such as "administrator". With "kicked" it can no longer write there.
func (s *Server) SetStatus(chat int64, status string) {
	s.mu.Change(func() {
		if s.status[chat] = status; status == "kicked" {
			s.chats[chat] = &Error{Code: 403, Description: "Forbidden: bot was kicked from the supergroup chat"}
		}
	})
}

// TurnPrivacyOff does what /setprivacy does at @BotFather. It changes only what getMe says.
func (s *Server) TurnPrivacyOff() { s.mu.Change(func() { s.readsAll = true }) }

// Revoke makes the token invalid.
func (s *Server) Revoke() { s.mu.Change(func() { s.revoked = true }) }

// Disconnect drops the bot's connections.
func (s *Server) Disconnect() { s.server.CloseClientConnections() }

// Renumber sets the id of the next update, as Telegram does after a quiet week.
func (s *Server) Renumber(id int64) { s.mu.Change(func() { s.nextID = id }) }

// SetWebhook gives the bot a webhook, which rules out polling. Nothing is sent to it.
func (s *Server) SetWebhook(url string) { s.mu.Change(func() { s.webhook = url }) }

// Refuse sets the outcomes of the next calls of a method. Nil lets a call through.
func (s *Server) Refuse(method string, outcomes ...*Error) {
	s.mu.Change(func() { s.refusals[method] = outcomes })
}

// Sent waits until the bot has sent at least n messages, and returns all of them.
func (s *Server) Sent(n int) (sent []Message) {
	s.t.Helper()
	s.mu.Await(s.t, fmt.Sprintf("%d messages", n), func() bool {
		sent = slices.Clone(s.sent)
		return len(sent) >= n
	})
	return sent
}

// Typing waits until the bot has been seen typing n times, and returns where.
func (s *Server) Typing(n int) (places []Message) {
	s.t.Helper()
	s.mu.Await(s.t, "typing", func() bool {
		places = slices.Clone(s.typing)
		return len(places) >= n
	})
	return places
}

// Unconfirmed returns how many updates the bot has not confirmed.
func (s *Server) Unconfirmed() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.updates)
}

// Drained waits until the bot has confirmed every update and is waiting for more.
func (s *Server) Drained() {
	s.t.Helper()
	s.mu.Await(s.t, "every update to be confirmed", func() bool { return len(s.updates) == 0 && s.waiting != 0 })
}
