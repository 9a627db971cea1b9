package slackapi

import (
	"cmp"
	"slices"
	"testing"
	"time"

	"github.com/rouse/rouse/internal/channel/chat"
	"github.com/rouse/rouse/internal/channel/slack"
	"github.com/rouse/rouse/internal/testkit/chattest"
)

// Rig starts a server for the tests that all chats share.
func Rig(t testing.TB) chattest.Rig {
	s := Start(t)
	return chattest.Rig{
		Service: slack.Service, StandIn: forSuite{s}, Tokens: []string{AppToken, BotToken}, APIURL: s.URL,
		Operator: Alice, Member: Bob, Bot: "B0BUILDS", Group: Team, Thread: Opening, Unlisted: Random,
	}
}

type forSuite struct{ *Server }

func placeOf(channel, thread string) chat.Place {
	if channel[0] == 'D' {
		channel = "U" + channel[1:]
	}
	return chat.Place{Chat: channel, Thread: thread}
}

func (s forSuite) post(id string) Post {
	posts := s.Server.Posts(0)
	return posts[slices.IndexFunc(posts, func(p Post) bool { return cmp.Or(p.FileID, p.TS) == id })]
}

func (s forSuite) Write(m chattest.Message) {
	channel, thread := m.In.Chat, m.In.Thread
	if channel[0] == 'U' {
		channel = Direct(channel)
	}
	if m.ReplyTo.ID != "" {
		post := s.post(m.ReplyTo.ID)
		thread = cmp.Or(post.Thread, post.TS)
	}
	first := Typed(m.From, m.Text, m.Mention)
	switch {
	case m.Edit:
		s.EditOld(channel, first)
		return
	case m.Bot:
		first = Object{"subtype": "bot_message", "bot_id": m.From, "username": "builds", "text": first["text"]}
	case m.Forwarded:
		first = Object{"user": m.From, "text": "", "attachments": []Object{{"is_share": true, "author_name": realNames[Bob], "text": first["text"]}}}
	}
	if m.FileName != "" {
		first["subtype"], first["files"] = "file_share", []Object{s.Upload(m.FileName, m.File)}
	}
	messages := []Object{first}
	for _, text := range m.Rest {
		messages = append(messages, Typed(m.From, text, false))
	}
	s.Server.Write(channel, thread, messages...)
}

func (s forSuite) Posts(n int) (posts []chattest.Post) {
	for _, p := range s.Server.Posts(n) {
		post := chattest.Post{ID: cmp.Or(p.FileID, p.TS), In: placeOf(p.Channel, p.Thread), Text: p.Text, FileName: p.FileName, File: p.File, Notifies: p.Notifies}
		for _, b := range p.Buttons {
			post.Buttons = append(post.Buttons, chat.Button{Label: b.Label, Value: b.Value})
		}
		posts = append(posts, post)
	}
	return posts
}

func (s forSuite) Press(p chattest.Post, by string, b chat.Button) {
	s.Server.Press(s.post(p.ID), by, Button{Value: b.Value})
}

func (s forSuite) AwaitTyping() chat.Place { return placeOf(s.AwaitWorking()) }

func (s forSuite) Limit(after int, wait time.Duration) {
	s.mu.Change(func() { s.wait = wait })
	s.Refuse("chat.postMessage", append(make([]string, after), "ratelimited")...)
}
