package slackapi

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
)

var escaper = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;")

// Typed returns a message as Slack's editor makes it of plain text. With mention, the text follows a mention of the bot.
func Typed(user, text string, mention bool) Object {
	markup, elements := escaper.Replace(text), []Object{{"type": "text", "text": text}}
	if mention {
		markup = "<@" + BotUser + "> " + markup
		elements = []Object{{"type": "user", "user_id": BotUser}, {"type": "text", "text": " " + text}}
	}
	return Object{"user": user, "text": markup, "blocks": []Object{{"type": "rich_text", "elements": []Object{{"type": "rich_text_section", "elements": elements}}}}}
}

// Write adds messages to a channel, or to a thread in it, at one moment. It returns the timestamp of the last.
func (s *Server) Write(channel, thread string, messages ...Object) (ts string) {
	now := time.Now()
	s.mu.Change(func() {
		for _, m := range messages {
			ts = s.add(channel, thread, maps.Clone(m), now)
		}
	})
	return ts
}

// Upload stores somebody's file, and returns what a message has of it under "files".
func (s *Server) Upload(name, content string) (file Object) {
	s.mu.Change(func() {
		id := s.newID("F")
		s.files[id] = &upload{name: name, content: content, length: len(content)}
		file = s.describe(id)
	})
	return file
}

// Moved is [Server.Upload] for a file whose address redirects to another.
func (s *Server) Moved(to string) Object {
	file := s.Upload("moved.txt", "")
	s.mu.Change(func() { s.files[file["id"].(string)].movedTo = to })
	return file
}

// EditOld turns a message from long ago into this one.
func (s *Server) EditOld(channel string, m Object) {
	m["type"], m["ts"] = "message", "1600000000.000100"
	s.mu.Change(func() {
		c := s.chats[channel]
		c.messages = append([]Object{m}, c.messages...)
		s.announceEdit(channel, m)
	})
}

// Bury puts n messages, from long ago too, right after [Opening].
func (s *Server) Bury(n int) {
	var later []Object
	for i := range n {
		later = append(later, Object{"type": "message", "user": Bob, "text": "small talk", "ts": fmt.Sprintf("1700000001.%06d", i)})
	}
	s.mu.Change(func() { s.chats[Team].messages = slices.Insert(s.chats[Team].messages, 1, later...) })
}

// Press has a user press a button of a post.
func (s *Server) Press(p Post, user string, b Button) {
	s.mu.Change(func() {
		s.emit("interactive", Object{
			"type": "block_actions", "trigger_id": s.newID("trigger"),
			"user": Object{"id": user, "username": strings.ToLower(user[2:])}, "channel": Object{"id": p.Channel},
			"container": Object{"type": "message", "message_ts": p.TS, "channel_id": p.Channel}, "message": p.message,
			"actions": []Object{{"type": "button", "value": b.Value, "action_ts": s.stamp(time.Now())}},
		})
	})
}

// Slash has a user give the app's slash command, in any channel.
func (s *Server) Slash(channel, user, text string) {
	s.mu.Change(func() {
		s.emit("slash_commands", Object{
			"command": "/rouse", "text": text, "channel_id": channel, "user_id": user, "user_name": strings.ToLower(user[2:]), "trigger_id": s.newID("trigger"),
		})
	})
}
