// Package slackapi is Slack on loopback, for tests: the Web API and Socket Mode of one app in one workspace.
// It follows Slack's documentation for messages, threads, histories, files, buttons, slash commands and scopes.
//
// Like Slack, it keeps no event for an app that is away, sends the app its own posts, and gives each event to one socket.
package slackapi

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/rouse/rouse/internal/testkit/monitor"
)

// The tokens of the one app that a Server knows, and the ids of its bot.
const (
	AppToken = "xapp-1-A0ROUSE-1-localapptoken"
	BotToken = "xoxb-1-2-localbottoken"
	BotUser  = "U0ROUSE"
	BotID    = "B0ROUSE"
)

// The people and channels of the workspace. The bot is a member of both channels.
const (
	Alice   = "U0ALICE"
	Bob     = "U0BOB"
	Team    = "C0TEAM"
	Random  = "C0RANDOM"
	Opening = "1700000000.000100" // Bob's message in Team, from long ago
)

var realNames = map[string]string{Alice: "Alice A.", Bob: "Bob B.", BotUser: "rouse"}

// An Object is a JSON object.
type Object = map[string]any

// A Server is the workspace.
type Server struct {
	URL string // the value for apiUrl

	t    testing.TB
	root string // the server's own URL
	mu   monitor.Mutex

	clock    int64 // the last timestamp, in microseconds
	serial   int   // the last number in an id
	chats    map[string]*conversation
	files    map[string]*upload
	posts    []*Post
	working  map[place]bool // the threads that have a status, and the messages that have a reaction
	whispers []string       // the texts of ephemeral messages

	scopes   []string // nil for all
	revoked  bool
	refusals map[string][]string // by method, the errors of its next calls
	lost     map[string]bool     // the methods whose next response is lost
	wait     time.Duration       // that a rate limit asks for

	tickets map[string]bool
	sockets []*socket
	opened  int               // how many sockets there have been
	last    Object            // the last envelope
	acks    map[string]Object // their payloads, by envelope
}

// A conversation is a channel or a direct chat.
type conversation struct {
	messages []Object // oldest first, with the replies
	left     bool     // the bot is not a member
}

// A place is a message, or the thread under it.
type place struct{ channel, ts string }

// A Post is a message of the bot's, as it stands now.
type Post struct {
	Channel, TS, Thread string
	Text                string // as people read it
	Buttons             []Button
	FileID              string
	FileName, File      string
	Notifies            bool // it mentions somebody
	Unfurls             bool // Slack would fetch a link in it

	message Object
}

// A Button is one of a post's.
type Button struct{ Label, Value string }

// Start starts a server, which ends with the test.
func Start(t testing.TB) *Server {
	s := &Server{
		t: t, files: map[string]*upload{}, working: map[place]bool{},
		refusals: map[string][]string{}, lost: map[string]bool{}, tickets: map[string]bool{}, acks: map[string]Object{},
		chats: map[string]*conversation{
			Team:   {messages: []Object{{"type": "message", "user": Bob, "text": "The plan for today", "ts": Opening}}},
			Random: {}, Direct(Alice): {}, Direct(Bob): {},
		},
	}
	mux := http.NewServeMux()
	mux.HandleFunc("/api/{method}", s.serveMethod)
	mux.HandleFunc("GET /link/", s.serveSocket)
	mux.HandleFunc("POST /upload/v1/{id}", s.serveUpload)
	mux.HandleFunc("GET /files-pri/{id}", s.serveFile)
	server := httptest.NewUnstartedServer(mux)
	s.root = "http://" + server.Listener.Addr().String()
	s.URL = s.root + "/api"
	server.Start()
	t.Cleanup(func() {
		s.Disconnect()
		server.Close()
	})
	return s
}

// Direct returns the id of a user's direct chat with the bot.
func Direct(user string) string { return "D" + user[1:] }

func (s *Server) newID(prefix string) string {
	s.serial++
	return fmt.Sprintf("%s%08d", prefix, s.serial)
}

// stamp returns a timestamp that no other message has.
func (s *Server) stamp(at time.Time) string {
	s.clock = max(s.clock+1, at.UnixMicro())
	return fmt.Sprintf("%d.%06d", s.clock/1e6, s.clock%1e6)
}

func (c *conversation) find(ts any) Object {
	if i := slices.IndexFunc(c.messages, func(m Object) bool { return m["ts"] == ts }); i >= 0 {
		return c.messages[i]
	}
	return nil
}

// add adds a message to a conversation, tells the app, and returns the message's timestamp.
func (s *Server) add(channel, thread string, m Object, at time.Time) string {
	c, ts := s.chats[channel], s.stamp(at)
	m["type"], m["ts"] = "message", ts
	if parent := c.find(thread); parent != nil {
		count, _ := parent["reply_count"].(int)
		parent["thread_ts"], parent["latest_reply"], parent["reply_count"] = thread, ts, count+1
		m["thread_ts"], m["parent_user_id"] = thread, parent["user"]
	}
	c.messages = append(c.messages, m)
	s.announce(channel, m)
	return ts
}

// Posts waits until the bot has made at least n posts, and returns all of them.
func (s *Server) Posts(n int) (posts []Post) {
	s.t.Helper()
	s.mu.Await(s.t, fmt.Sprint(n, " posts"), func() bool {
		posts = nil
		for _, p := range s.posts {
			posts = append(posts, *p)
		}
		return len(posts) >= n
	})
	return posts
}

// AwaitWorking waits until the bot shows that it is at work, and returns the channel, and the message or thread.
func (s *Server) AwaitWorking() (channel, ts string) {
	s.t.Helper()
	s.mu.Await(s.t, "a sign of work", func() bool {
		for p := range s.working {
			channel, ts = p.channel, p.ts
		}
		return ts != ""
	})
	return channel, ts
}

// AwaitIdle waits until nothing shows that the bot is at work.
func (s *Server) AwaitIdle() {
	s.t.Helper()
	s.mu.Await(s.t, "the signs of work to go", func() bool { return len(s.working) == 0 })
}

// Whisper waits for an ephemeral message, and returns its text.
func (s *Server) Whisper() (text string) {
	s.t.Helper()
	s.mu.Await(s.t, "an ephemeral message", func() bool {
		text = strings.Join(s.whispers, "\n")
		return text != ""
	})
	return text
}

// Grant gives the bot these scopes, and no others. At first it has all.
func (s *Server) Grant(scopes ...string) { s.mu.Change(func() { s.scopes = scopes }) }

// Refuse answers the next calls of a method with these errors. With "" a call goes through.
func (s *Server) Refuse(method string, codes ...string) {
	s.mu.Change(func() { s.refusals[method] = codes })
}

// LoseResponse carries out the next call of a method, and then fails it as a gateway would.
func (s *Server) LoseResponse(method string) { s.mu.Change(func() { s.lost[method] = true }) }

// Remove takes the bot out of a channel.
func (s *Server) Remove(channel string) { s.mu.Change(func() { s.chats[channel].left = true }) }

// Revoke makes both tokens invalid.
func (s *Server) Revoke() { s.mu.Change(func() { s.revoked = true }) }
