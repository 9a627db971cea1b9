package discordapi

import (
	"regexp"
	"testing"
	"time"

	"github.com/rouse/rouse/internal/channel/chat"
	"github.com/rouse/rouse/internal/channel/discord"
	"github.com/rouse/rouse/internal/testkit/chattest"
)

// Rig starts a server for the tests that all chats share.
func Rig(t testing.TB) chattest.Rig { return Start(t).Rig() }

// Rig adds the channels that those tests need.
func (s *Server) Rig() chattest.Rig {
	group := s.Add(Channel{Parent: s.Add(Channel{Type: Category})})
	return chattest.Rig{
		Service: discord.Service, StandIn: forSuite{s}, Tokens: []string{Token}, APIURL: s.URL,
		Operator: "80351110224678911", Member: "80351110224678922", Bot: "80351110224678933",
		Group: group, Thread: s.Add(Channel{Type: PublicThread, Parent: group}), Unlisted: s.Add(Channel{}),
	}
}

type forSuite struct{ *Server }

func (s forSuite) channel(p chat.Place) (id string) {
	s.mu.Change(func() {
		if id = p.Thread; id == "" && s.channels[p.Chat] != nil {
			id = p.Chat
		} else if id == "" {
			id = s.directChannel(p.Chat).ID
		}
	})
	return id
}

func (s forSuite) place(channel string) chat.Place {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch c := s.channels[channel]; {
	case c.Type == direct:
		return chat.Place{Chat: c.user}
	case c.isThread():
		return chat.Place{Chat: c.Parent, Thread: c.ID}
	default:
		return chat.Place{Chat: c.ID}
	}
}

func (s forSuite) Write(m chattest.Message) {
	w := Written{Channel: s.channel(m.In), From: m.From, Bot: m.Bot, At: time.Now()}
	first := w
	first.Content, first.ReplyTo, first.Forwarded, first.Edit = m.Text, m.ReplyTo.ID, m.Forwarded, m.Edit
	if first.FileName, first.File = m.FileName, m.File; m.Mention {
		first.Content = "<@" + BotID + "> " + m.Text
	}
	s.Server.Write(first)
	for _, w.Content = range m.Rest {
		s.Server.Write(w)
	}
}

// markup matches an escaped sign, a code block, or code within a line.
var markup = regexp.MustCompile("(?s)\\\\([^0-9A-Za-z\\s])|```(?:[\\w+#.-]+\n)?(.+?)```|`([^`]+)`")

func (s forSuite) Posts(n int) (posts []chattest.Post) {
	for _, m := range s.Sent(n) {
		p := chattest.Post{ID: m.ID, In: s.place(m.Channel), Text: markup.ReplaceAllString(m.Content, "$1$2$3"), FileName: m.FileName, File: m.File, Notifies: m.Notifies}
		for _, b := range m.Buttons {
			p.Buttons = append(p.Buttons, chat.Button{Label: b.Label, Value: b.Value})
		}
		posts = append(posts, p)
	}
	return posts
}

func (s forSuite) Press(p chattest.Post, by string, b chat.Button) { s.Server.Press(p.ID, by, b.Value) }

func (s forSuite) AwaitTyping() chat.Place {
	var channel string
	s.mu.Await(s.t, "typing", func() bool {
		if len(s.typing) > 0 {
			channel = s.typing[0]
		}
		return channel != ""
	})
	return s.place(channel)
}

func (s forSuite) Limit(after int, wait time.Duration) {
	s.Refuse(append(make([]*Error, after), RateLimit(wait))...)
}

func (s forSuite) Remove(id string) { s.Delete(id) }

func (s forSuite) Revoke() { s.Set(func(to *Settings) { to.Revoked = true }) }
