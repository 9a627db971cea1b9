package discordapi

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"time"
)

// Written is what somebody writes in a channel.
type Written struct {
	Channel, From, Content string
	At                     time.Time // default: now

	Bot, Forwarded bool
	Edit           bool   // Content replaces that of a message of last year
	ReplyTo        string // the id of a message in the channel
	FileName, File string
	Fields         Object // replace those of the message
}

// Write has somebody write, and returns the message's id.
func (s *Server) Write(w Written) (id string) {
	s.mu.Change(func() {
		c := s.channels[w.Channel]
		w.At = cmp.Or(w.At, time.Now())
		m := s.newMessage(c, w.From, w.Content, w.At)
		if w.Edit {
			w.At, m["edited_timestamp"] = w.At.AddDate(-1, 0, 0), timestamp(w.At)
		}
		if time.Since(w.At) > time.Hour {
			m["id"], m["timestamp"] = fmt.Sprint(firstID(w.At)), timestamp(w.At)
		}
		s.fill(c, m, w)
		if id = m["id"].(string); w.Edit {
			s.announce("MESSAGE_UPDATE", c, m)
		} else {
			s.publish(c, m)
		}
	})
	return id
}

func (s *Server) fill(c *Channel, m Object, w Written) {
	if w.Bot {
		m["author"].(Object)["bot"] = true
	}
	if w.FileName != "" {
		m["attachments"] = []Object{s.keep(w.FileName, w.File)}
	}
	if w.ReplyTo != "" { // the user has turned off the mention that a reply can have
		m["type"], m["referenced_message"] = 19, c.message(w.ReplyTo)
		m["message_reference"] = Object{"type": 0, "channel_id": c.ID, "message_id": w.ReplyTo}
	}
	if w.Forwarded {
		snapshot := maps.Clone(m)
		for _, key := range []string{"id", "channel_id", "author", "pinned", "tts", "mention_everyone"} {
			delete(snapshot, key)
		}
		m["content"], m["attachments"], m["mentions"], m["flags"] = "", []Object{}, []Object{}, 1<<14
		m["message_snapshots"], m["message_reference"] = []Object{{"message": snapshot}}, Object{"type": 1, "channel_id": "1", "message_id": "1"}
	}
	maps.Copy(m, w.Fields)
}

// An Answer is how the bot has answered an interaction.
type Answer struct {
	Type      int
	Content   string
	Ephemeral bool

	pending bool
	message *Message // whose button was pressed
}

// Press has a user press a button under a message, and returns the interaction's id.
func (s *Server) Press(message, user, value string) (id string) {
	s.mu.Change(func() {
		m := s.sentMessage(message)
		id = s.interact(m.Channel, user, Object{"type": 3, "message": m.object, "data": Object{"custom_id": value, "component_type": 2}})
		s.answers[id].message = m
	})
	return id
}

// Command has a user give a slash command, and returns the interaction's id.
func (s *Server) Command(channel, user, name string) (id string) {
	s.mu.Change(func() {
		id = s.interact(channel, user, Object{"type": 2, "data": Object{"id": "1", "name": name, "type": 1}})
	})
	return id
}

func (s *Server) interact(channel, user string, i Object) (id string) {
	id, c := s.newID(), s.channels[channel]
	maps.Copy(i, Object{
		"id": id, "application_id": BotID, "token": "token" + id, "version": 1, "channel_id": c.ID, "channel": c.object(), "locale": "en-US",
		"app_permissions": fmt.Sprint(s.settings.Permissions), "entitlements": []Object{}, "authorizing_integration_owners": Object{"0": GuildID}, "attachment_size_limit": 10 << 20,
	})
	if c.Type == direct {
		i["context"], i["user"] = 1, person(user)
	} else {
		who := member(user)
		who["permissions"] = "0"
		i["context"], i["guild_id"], i["member"] = 0, GuildID, who
	}
	s.answers[id] = &Answer{pending: true}
	s.dispatch("INTERACTION_CREATE", 0, i)
	return id
}

// Expire lets the three seconds pass in which an interaction can be answered.
func (s *Server) Expire(interaction string) { s.mu.Change(func() { delete(s.answers, interaction) }) }

// Answered waits until the bot has answered an interaction.
func (s *Server) Answered(interaction string) (a Answer) {
	s.t.Helper()
	s.mu.Await(s.t, "the answer to an interaction", func() bool {
		a = *s.answers[interaction]
		return !a.pending
	})
	return a
}

func (s *Server) callback(r *request) (any, *Error) {
	var body struct {
		Type int
		Data draft
	}
	id := r.PathValue("interaction")
	a := s.answers[id]
	switch refused := r.decode(&body); {
	case a == nil || r.PathValue("token") != "token"+id:
		return nil, &Error{Status: http.StatusNotFound, Code: 10062, Message: "Unknown interaction"}
	case !a.pending:
		return nil, &Error{Status: http.StatusBadRequest, Code: 40060, Message: "Interaction has already been acknowledged."}
	case refused == nil && body.Type == 7 && a.message != nil:
		a.message.setButtons(body.Data)
	case refused != nil, body.Type != 4, body.Data.check() != nil:
		return nil, errForm
	}
	*a = Answer{Type: body.Type, Content: body.Data.Content, Ephemeral: body.Data.Flags&(1<<6) != 0}
	return nil, nil
}
