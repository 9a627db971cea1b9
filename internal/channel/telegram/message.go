package telegram

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"
	"unicode/utf16"

	"github.com/rouse/rouse/internal/channel/chat"
)

// message is what rouse reads of the Bot API's Message.
type message struct {
	ID          int64  `json:"message_id"`
	From        user   `json:"from"`
	SenderChat  *room  `json:"sender_chat"` // an anonymous admin or a channel; From is then a stand-in
	Chat        room   `json:"chat"`
	Date        int64  `json:"date"` // Unix time
	Thread      int64  `json:"message_thread_id"`
	InTopic     bool   `json:"is_topic_message"`
	Album       string `json:"media_group_id"`
	MigrateTo   int64  `json:"migrate_to_chat_id"`
	MigrateFrom int64  `json:"migrate_from_chat_id"`

	Text            string          `json:"text"`
	Entities        []entity        `json:"entities"`
	Caption         string          `json:"caption"`
	CaptionEntities []entity        `json:"caption_entities"`
	Rich            json.RawMessage `json:"rich_message"`
	attachments

	Forwarded *origin   `json:"forward_origin"`
	ViaBot    *user     `json:"via_bot"`
	ReplyTo   *message  `json:"reply_to_message"`
	NewTopic  *struct{} `json:"forum_topic_created"`
	Quote     struct {
		Text string `json:"text"`
	} `json:"quote"`
}

type user struct {
	ID        int64  `json:"id"`
	IsBot     bool   `json:"is_bot"`
	FirstName string `json:"first_name"`
	LastName  string `json:"last_name"`
	Username  string `json:"username"`
	ReadsAll  bool   `json:"can_read_all_group_messages"` // of the bot itself: privacy mode is off
}

// A room is the Bot API's Chat.
type room struct {
	ID    int64  `json:"id"`
	Type  string `json:"type"`
	Title string `json:"title"`
}

// An origin is who first sent a forwarded message. One of its fields is set.
type origin struct {
	User    user   `json:"sender_user"`
	Hidden  string `json:"sender_user_name"`
	Group   room   `json:"sender_chat"`
	Channel room   `json:"chat"`
}

func (u user) name() string {
	name := strings.TrimSpace(u.FirstName + " " + u.LastName)
	if u.Username != "" {
		name += " (@" + u.Username + ")"
	}
	return name
}

func (u user) asSender() chat.Sender {
	return chat.Sender{ID: decimal(u.ID), Name: u.name(), Bot: u.IsBot}
}

func (m *message) sender() chat.Sender {
	signedByBot := m.Chat.Type == "channel" && m.From.IsBot // only in other chats is From a stand-in
	if m.SenderChat != nil && !signedByBot {
		return chat.Sender{ID: decimal(m.SenderChat.ID), Name: m.SenderChat.Title, Anonymous: true}
	}
	return m.From.asSender()
}

// place ignores the thread that a mere reply has in a supergroup.
func (m *message) place() chat.Place {
	p := chat.Place{Chat: decimal(m.Chat.ID)}
	if m.InTopic {
		p.Thread = decimal(m.Thread)
	}
	return p
}

// repliesTo returns the message that the sender chose to reply to. In a topic, all others count as replies to its start.
func (m *message) repliesTo() *message {
	if m.ReplyTo == nil || m.ReplyTo.NewTopic != nil {
		return nil
	}
	return m.ReplyTo
}

// mentions reports whether the message has the bot's name as a word.
func (m *message) mentions(me user) bool {
	isGap := func(r rune) bool { return r > 0x7f || r != '@' && r != '_' && !alphanumeric(uint16(r)) }
	return slices.ContainsFunc(strings.FieldsFunc(m.Text+m.Caption+string(m.Rich), isGap), func(word string) bool {
		return strings.EqualFold(word, "@"+me.Username)
	})
}

// content is a message, with the sender's own words apart from all that somebody else wrote.
type content struct {
	own      string
	enclosed chat.Enclosed
	files    []attachment
}

func (m *message) read() (c content) {
	c.enclosed.Add("Quoted", m.Quote.Text)
	text, entities := m.Text+m.Caption, slices.Concat(m.Entities, m.CaptionEntities)
	if text == "" && m.Rich != nil {
		text = c.readRich(m.Rich)
	}
	switch o := m.Forwarded; {
	case o != nil:
		c.enclosed.Add("Forwarded from "+cmp.Or(o.User.name(), o.Hidden, o.Group.Title, o.Channel.Title), text)
	case m.ViaBot != nil:
		c.enclosed.Add("Written by the bot "+m.ViaBot.name(), text)
	default:
		var quoted string
		c.own, quoted = cutQuotes(text, entities)
		c.enclosed.Add("Quoted", quoted)
	}
	for _, e := range entities {
		c.enclosed.Add("Link", e.URL)
	}
	c.attach(m.attachments)
	return c
}

// asQuoted returns the whole message as the context of a reply to it. Its files are only named.
func (m *message) asQuoted() string {
	c := m.read()
	for _, f := range c.files {
		c.enclosed.Name(f.FileName)
	}
	if text := chat.Lines(c.own, c.enclosed.String()); text != "" {
		return "In reply to " + m.sender().Name + ":\n" + text
	}
	return ""
}

// cutQuotes takes the block quotations out of text.
func cutQuotes(text string, entities []entity) (own, quoted string) {
	units := utf16.Encode([]rune(text))
	var kept, cut []uint16
	next := 0
	slices.SortFunc(entities, byOffset)
	for _, e := range entities {
		if e.Type != "blockquote" && e.Type != "expandable_blockquote" {
			continue
		}
		from := min(max(e.Offset, next), len(units))
		to := min(max(e.end(), from), len(units))
		kept = append(kept, units[next:from]...)
		cut = append(append(cut, units[from:to]...), '\n')
		next = to
	}
	kept = append(kept, units[next:]...)
	return strings.TrimSpace(string(utf16.Decode(kept))), strings.TrimSpace(string(utf16.Decode(cut)))
}
