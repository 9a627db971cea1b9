package botapi

import (
	"encoding/json"
	"fmt"
	"slices"
	"time"
)

// An object is one of the API's, as JSON.
type object = map[string]any

// Username is the bot's.
const Username = "local_bot"

func self() object {
	return object{"id": BotID, "is_bot": true, "first_name": "Local", "username": Username}
}

func person(id int64) object {
	return object{"id": id, "is_bot": false, "first_name": fmt.Sprint("User ", id)}
}

// header returns what every message has.
func header(id, chat, topic int64, at time.Time, from object) object {
	kind := "supergroup"
	if chat > 0 {
		kind = "private"
	}
	m := object{"message_id": id, "date": at.Unix(), "chat": object{"id": chat, "type": kind}, "from": from}
	if topic != 0 {
		m["message_thread_id"], m["is_topic_message"] = topic, true
	}
	return m
}

func (m Message) object() object {
	o := header(m.ID, m.Chat, m.Topic, m.Time, self())
	if m.FileName != "" {
		o["document"] = object{"file_id": fmt.Sprint("sent", m.ID), "file_name": m.FileName, "file_size": len(m.File)}
	} else {
		o["text"] = m.Text
	}
	return o
}

// Written is what somebody writes in a chat. A direct chat has its user's id.
type Written struct {
	Chat, Topic, From int64
	Text              string
	At                time.Time // default: now

	Bot, Forwarded, Edit bool
	ReplyTo              int64 // the id of one of the bot's messages in the chat

	// File is the content of a document or, with no FileName, of a photo. Text is then its caption.
	FileName, File string
	Album          string
}

// Say has a user write a text in a chat.
func (s *Server) Say(chat, user int64, text string) {
	s.Write(Written{Chat: chat, From: user, Text: text})
}

// Write has somebody write.
func (s *Server) Write(w Written) {
	s.t.Helper()
	if w.At.IsZero() {
		w.At = time.Now()
	}
	from, kind := person(w.From), "message"
	if from["is_bot"] = w.Bot; w.Edit {
		kind = "edited_message"
	}
	var m object
	s.mu.Change(func() {
		s.lastID[w.Chat]++
		m = header(s.lastID[w.Chat], w.Chat, w.Topic, w.At, from)
		s.fill(m, w)
	})
	s.push(kind, m)
}

func (s *Server) fill(m object, w Written) {
	if i := slices.IndexFunc(s.sent, func(sent Message) bool { return sent.Chat == w.Chat && sent.ID == w.ReplyTo }); i >= 0 {
		m["reply_to_message"] = s.sent[i].object()
	} else if w.Topic != 0 { // in a topic, all else replies to its start
		start := header(w.Topic, w.Chat, w.Topic, w.At, person(w.From))
		start["forum_topic_created"], m["reply_to_message"] = object{"name": "A topic"}, start
	}
	if w.Forwarded {
		m["forward_origin"] = object{"type": "hidden_user", "date": w.At.Unix(), "sender_user_name": "Somebody else"}
	}
	if w.File == "" {
		m["text"] = w.Text
		return
	}
	if w.Text != "" {
		m["caption"] = w.Text
	}
	if w.Album != "" {
		m["media_group_id"] = w.Album
	}
	if file := s.keep(w.File); w.FileName == "" {
		m["photo"] = []object{s.keep("a thumbnail"), file}
	} else {
		file["file_name"], m["document"] = w.FileName, file
	}
}

func (s *Server) push(kind string, o object) {
	s.t.Helper()
	encoded, _ := json.Marshal(o) // it holds only plain values
	s.Push(kind, string(encoded))
}

// Press has a user press a button under a message, and returns the id of the press.
func (s *Server) Press(m Message, user int64, button Button) (id string) {
	s.t.Helper()
	s.mu.Change(func() {
		id = fmt.Sprint("press", len(s.presses))
		s.presses[id] = nil
	})
	s.push("callback_query", object{"id": id, "from": person(user), "message": m.object(), "chat_instance": fmt.Sprint(m.Chat), "data": button.Data})
	return id
}

// Answered waits until the bot has answered a press, and returns the line that the user is shown.
func (s *Server) Answered(press string) (text string) {
	s.t.Helper()
	s.mu.Await(s.t, "the answer to a press", func() bool {
		if answer := s.presses[press]; answer != nil {
			text = *answer
			return true
		}
		return false
	})
	return text
}

// Migrate turns a group into a supergroup, which has another id. Each of the two gets a message about it.
func (s *Server) Migrate(from, to int64) {
	s.t.Helper()
	s.mu.Change(func() {
		s.chats[from] = &Error{Code: 400, Description: "Bad Request: group chat was upgraded to a supergroup chat", MigrateTo: to}
	})
	last, first := header(1, from, 0, time.Now(), person(1)), header(1, to, 0, time.Now(), person(1))
	last["migrate_to_chat_id"], first["migrate_from_chat_id"] = to, from
	s.push("message", last)
	s.push("message", first)
}
