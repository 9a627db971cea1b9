// Package chattest is the suite that every chat service must pass, with its adapter against its stand-in.
package chattest

import (
	"context"
	"fmt"
	"io"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/rouse/rouse/internal/channel/chat"
	"github.com/rouse/rouse/internal/rules/relay"
	"github.com/rouse/rouse/internal/text/secret"
	"github.com/rouse/rouse/wake"
)

// A Rig is a service, and a fresh stand-in that knows these people and chats.
type Rig struct {
	Service *chat.Service
	StandIn StandIn
	Tokens  []string
	APIURL  string

	Operator, Member, Bot string // users; the bot can write to the operator's direct chat
	Group, Unlisted       string // chats that the bot is in
	Thread                string // one that Group has
}

// Config returns the line under "channels" that has a daemon serve the operator and the group, and the variables that it names.
func (r Rig) Config(agent string) (line string, env []string) {
	line = fmt.Sprintf("  %s: {agent: %s, operators: [%s], chats: [%s], apiUrl: %q", r.Service.Kind, agent, r.Operator, r.Group, r.APIURL)
	for i, token := range r.Service.Tokens {
		name := fmt.Sprintf("%s_TOKEN_%d", strings.ToUpper(r.Service.Kind), i)
		line, env = fmt.Sprintf("%s, %s: %s", line, token.Key, name), append(env, name+"="+r.Tokens[i])
	}
	return line + "}\n", env
}

// A StandIn plays the service, and the people who use it.
type StandIn interface {
	// Write adds a message to a chat, whether or not the bot is connected.
	Write(Message)
	// Press has a user press a button of a post.
	Press(p Post, by string, b chat.Button)
	// Posts waits until the bot has made at least n posts, and returns all of them, as they stand now.
	Posts(n int) []Post
	// AwaitTyping waits until the bot is shown to be at work, and returns where.
	AwaitTyping() chat.Place

	// Limit lets so many more posts through, and answers the next with a rate limit.
	Limit(after int, wait time.Duration)
	// Disconnect drops the connection on which the bot listens.
	Disconnect()
	// Remove deletes a chat, or takes the bot out of it.
	Remove(chat string)
	// Revoke makes the tokens invalid.
	Revoke()
}

// A Message is what somebody writes.
type Message struct {
	In   chat.Place
	From string
	Text string
	// Rest are the later parts of a text that the app has split: written at the same moment, and mentioning nobody.
	// They reply to nothing, unless a reply is a thread.
	Rest []string

	Bot       bool // From is a bot
	Mention   bool // Text follows a mention of the bot
	Forwarded bool // somebody else wrote Text
	Edit      bool // Text replaces that of an earlier message, which the bot has not seen
	ReplyTo   Post // where a reply is a thread, it is written in that post's

	FileName, File string
}

// A Post is a message of the bot's.
type Post struct {
	ID             string
	In             chat.Place
	Text           string // as people read it
	Buttons        []chat.Button
	FileName, File string
	Notifies       bool // it mentions somebody
}

// Run runs the suite. start is called for each test.
func Run(t *testing.T, start func(*testing.T) Rig) {
	for _, tests := range []map[string]func(*world){receiving, sending} {
		for name, test := range tests {
			t.Run(name, func(t *testing.T) {
				t.Parallel()
				w := &world{T: t, Rig: start(t), inbox: NewInbox()}
				w.direct, w.group = chat.Place{Chat: w.Operator}, chat.Place{Chat: w.Group}
				w.cfg = chat.Config{
					Kind: w.Service.Kind + ".test", Agent: "demo", APIURL: w.APIURL,
					Operators: []string{w.Operator}, Chats: []chat.Chat{{ID: w.Group, Agent: "team", Listen: chat.Always}},
				}
				for _, token := range w.Tokens {
					w.cfg.Tokens = append(w.cfg.Tokens, secret.New(token))
				}
				w.channel = w.Service.New(w.cfg)
				test(w)
			})
		}
	}
}

// File returns a file with a content.
func File(name, content string) wake.File {
	return wake.File{Name: name, Size: int64(len(content)), Open: func(context.Context) (io.ReadCloser, error) {
		return io.NopCloser(strings.NewReader(content)), nil
	}}
}

// patience is how long a wait lasts before it fails the test.
const patience = time.Minute

// A world plays the engine around one channel.
type world struct {
	*testing.T
	Rig
	direct, group chat.Place
	cfg           chat.Config
	channel       *chat.Channel
	inbox         *Inbox
	stop          func() // ends the listening
}

// start is a start of the daemon: the channel is new, and only the inbox remembers. It returns once that listens.
func (w *world) start() {
	w.Helper()
	const maxFailures = 10
	w.channel = w.Service.New(w.cfg)
	ctx, cancel := context.WithCancel(w.Context())
	c, ready, ended := w.channel, make(chan struct{}), make(chan struct{})
	var err error
	go func() {
		defer close(ended)
		listening := sync.OnceFunc(func() { close(ready) })
		for failures := 0; ctx.Err() == nil && failures < maxFailures; failures++ {
			err = c.Listen(ctx, w.inbox, listening)
		}
	}()
	w.stop = func() {
		cancel()
		<-ended
	}
	w.Cleanup(w.stop)
	select {
	case <-ready:
	case <-ended:
		w.Fatalf("it does not listen: %v", err)
	case <-time.After(patience):
		w.Fatal("it did not get ready")
	}
}

// next returns the next arrival that the inbox has stored.
func (w *world) next() relay.Arrival {
	w.Helper()
	select {
	case a := <-w.inbox.Stored:
		return a
	case <-time.After(patience):
		w.Fatal("nothing has arrived")
		return relay.Arrival{}
	}
}

// hear has a message written, and returns the next arrival.
func (w *world) hear(m Message) relay.Arrival {
	w.Helper()
	w.StandIn.Write(m)
	return w.next()
}

// wantNext fails unless the next arrivals have these texts.
func (w *world) wantNext(texts ...string) {
	w.Helper()
	for _, text := range texts {
		if a := w.next(); a.Message.Body != text || a.Dropped != "" {
			w.Fatalf("got %+v, want the message %q", a, text)
		}
	}
}

// answer returns a delivery by the agent of the place's chat.
func (w *world) answer(to chat.Place, text string) wake.Delivery {
	d := wake.Delivery{ID: "msg_" + strings.Map(idLetter, text[:min(len(text), 20)]), Kind: "answer", Agent: "demo", To: w.cfg.Address(to), Text: text}
	if to.Chat == w.Group {
		d.Agent = "team"
	}
	return d
}

func idLetter(r rune) rune { return 'a' + r%26 }

// post delivers, and returns the posts that this has made. The channel must have given the id of each.
func (w *world) post(d wake.Delivery, files ...wake.File) []Post {
	w.Helper()
	return w.postParcel(relay.Parcel{Delivery: d, Files: files})
}

func (w *world) postParcel(d relay.Parcel) []Post {
	w.Helper()
	before := len(w.StandIn.Posts(0))
	ids, err := w.channel.Post(w.Context(), d)
	posts := w.StandIn.Posts(before)[before:]
	if err != nil || len(ids) != len(posts) || len(ids) == 0 {
		w.Fatalf("got the ids %q for %d posts, and %v", ids, len(posts), err)
	}
	for i, p := range posts {
		if p.ID != ids[i] || w.cfg.Address(p.In) != d.To {
			w.Fatalf("the post %s in %v is known as %s, and was meant for %s", p.ID, p.In, ids[i], d.To)
		}
	}
	return posts
}
