package discord_test

import (
	"context"
	"errors"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/rouse/rouse/internal/channel"
	"github.com/rouse/rouse/internal/channel/chat"
	"github.com/rouse/rouse/internal/channel/discord"
	"github.com/rouse/rouse/internal/rules/relay"
	"github.com/rouse/rouse/internal/testkit/chattest"
	"github.com/rouse/rouse/internal/testkit/discordapi"
	"github.com/rouse/rouse/internal/testkit/expect"
	"github.com/rouse/rouse/internal/testkit/must"
	"github.com/rouse/rouse/internal/text/secret"
	"github.com/rouse/rouse/wake"
)

func TestItPassesTheSuiteOfAllChats(t *testing.T) {
	chattest.Run(t, func(t *testing.T) chattest.Rig { return discordapi.Rig(t) })
}

const call = "<@" + discordapi.BotID + "> "

// A world is a bot that serves an operator and a group, and the inbox that it fills.
type world struct {
	*testing.T
	chattest.Rig
	*chattest.Inbox
	api     *discordapi.Server
	cfg     chat.Config
	channel *chat.Channel
	direct  string // the id of the operator's channel
}

func newWorld(t *testing.T) *world {
	t.Parallel()
	api := discordapi.Start(t)
	w := &world{T: t, Rig: api.Rig(), api: api, Inbox: chattest.NewInbox()}
	w.cfg = chat.Config{
		Kind: "discord", Agent: "demo", Tokens: []secret.Text{secret.New(discordapi.Token)}, APIURL: api.URL,
		Operators: []string{w.Operator}, Chats: []chat.Chat{{ID: w.Group}},
	}
	w.direct = api.Direct(w.Operator)
	w.restart()
	return w
}

// restart makes the channel anew, so that only the inbox remembers.
func (w *world) restart() { w.channel = discord.Service.New(w.cfg) }

func receive[T any](w *world, what string, c <-chan T) (value T) {
	w.Helper()
	select {
	case value = <-c:
	case <-time.After(time.Minute):
		w.Fatalf("gave up waiting for %s", what)
	}
	return value
}

// A connection is one call of Listen.
type connection struct {
	ended  func() error // waits for its end
	cancel func()
}

func (c connection) stop() {
	c.cancel()
	_ = c.ended()
}

// connect returns once the bot listens.
func (w *world) connect() connection {
	w.Helper()
	ctx, cancel := context.WithCancel(w.Context())
	listening, ready, ended := w.channel, make(chan error, 2), make(chan error, 1)
	go func() {
		err := listening.Listen(ctx, w, func() { ready <- nil })
		ready <- err
		ended <- err
	}()
	c := connection{sync.OnceValue(func() error { return receive(w, "the end of the connection", ended) }), cancel}
	w.Cleanup(c.stop)
	must.Do(w, receive(w, "the bot to listen", ready))
	return c
}

// refused returns why the bot does not listen.
func (w *world) refused() error {
	ctx, cancel := context.WithCancel(w.Context())
	defer cancel()
	return w.channel.Listen(ctx, w, func() {
		w.Error("it listens")
		cancel()
	})
}

func (w *world) say(channel, text string) string {
	return w.api.Write(discordapi.Written{Channel: channel, From: w.Operator, Content: text})
}

func (w *world) next() relay.Arrival {
	w.Helper()
	return receive(w, "an arrival", w.Stored)
}

func (w *world) wantNext(texts ...string) {
	w.Helper()
	for _, text := range texts {
		expect.Equal(w, "the next message", w.next().Message.Body, text)
	}
}

func (w *world) deliver(to, id, text string) error {
	return w.channel.Deliver(w.Context(), wake.Delivery{ID: id, Kind: "answer", Agent: "demo", To: wake.Address("discord:" + to), Text: text})
}

func TestAnIDHasOneSpellingAndAWrongOneIsNotQuoted(t *testing.T) {
	expect.Equal(t, "the id", must.Get(discord.Service.UserID("0080351110224678912")), "80351110224678912")
	for _, text := range []string{"", "0", "-1", "#general", "8.035e16", "99999999999999999999", discordapi.Token} {
		_, err := discord.Service.ChatID(text)
		if expect.Error(t, err, "Copy ID"); strings.Contains(err.Error(), discordapi.Token) {
			t.Errorf("the token is in %q", err)
		}
	}
}

func TestTheProbesNameWhatIsMissing(t *testing.T) {
	type (
		settings = discordapi.Settings
		room     = discordapi.Channel
	)
	const send, history = discordapi.SendMessages, discordapi.ReadMessageHistory
	const invitation = "client_id=" + discordapi.BotID + "&scope=bot+applications.commands&permissions=274878008320"
	for name, tt := range map[string]struct {
		set        func(*settings)
		room       room
		bot, chat  string
		onlyWarned bool
	}{
		"nothing":        {},
		"the intent":     {set: func(s *settings) { s.MessageContent = false }, bot: "Message Content Intent"},
		"the invitation": {set: func(s *settings) { s.Invited = false }, bot: invitation, chat: "not a member"},
		"interactions":   {set: func(s *settings) { s.Endpoint = "https://example.com" }, bot: "Interactions Endpoint URL", onlyWarned: true},
		"sessions":       {set: func(s *settings) { s.StartsLeft = 50 }, bot: "only 50 more sessions", onlyWarned: true},
		"its role's":     {set: func(s *settings) { s.Permissions &^= discordapi.SendMessagesInThreads }, chat: "lacks Send Messages in Threads in"},
		"a channel":      {room: room{Type: discordapi.Category}, chat: "category"},
		"a private one":  {room: room{Everyone: discordapi.Overwrite{Deny: discordapi.ViewChannel}}, chat: "View Channel"},
		"overwritten": {
			room: room{Everyone: discordapi.Overwrite{Deny: send | history}, Role: discordapi.Overwrite{Allow: send}, Member: discordapi.Overwrite{Deny: discordapi.AttachFiles}},
			chat: "lacks Attach Files, Read Message History in",
		},
		"not an admin's": {set: func(s *settings) { s.Permissions = discordapi.Administrator }, room: room{Everyone: discordapi.Overwrite{Deny: send}}},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			if tt.set != nil {
				w.api.Set(tt.set)
			}
			adapter := discord.Service.Connect(w.cfg)
			check := func(err error, want string) {
				if want == "" {
					must.Do(t, err)
				} else {
					expect.Error(t, err, want)
				}
			}
			err := adapter.Probe(t.Context())
			check(err, tt.bot)
			expect.Equal(t, "it only warns", errors.As(err, new(channel.Caution)), tt.onlyWarned)
			check(adapter.ProbeChat(t.Context(), chat.Chat{ID: w.api.Add(tt.room)}), tt.chat)
			expect.Equal(t, "what it has done", []int{w.api.Counted(nil).Identifies, len(w.api.Sent(0))}, []int{0, 0})
		})
	}
}
