package slack

import (
	"cmp"
	"encoding/json"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/rouse/rouse/internal/channel/chat"
	"github.com/rouse/rouse/internal/text/words"
)

const (
	// nearlyFull is the length in characters from which a message is likely the first part of a paste. Slack cuts one at about 4,000.
	nearlyFull = 3000
	maxQuoted  = 16 << 10
)

// A position is where in its conversation a message is.
type position struct {
	TS       string `json:"ts"`
	ThreadTS string `json:"thread_ts"`
}

// thread returns the thread that the message is a reply in. The one that a thread began with names it too, but is not in it.
func (p position) thread() string {
	if p.ThreadTS == p.TS {
		return ""
	}
	return p.ThreadTS
}

// message is what rouse reads of a message, from an event or from the history.
type message struct {
	position
	Type        string `json:"type"`
	Subtype     string `json:"subtype"`
	Channel     string `json:"channel"`
	LatestReply string `json:"latest_reply"`
	ParentUser  string `json:"parent_user_id"`

	User       string `json:"user"`
	Bot        string `json:"bot_id"`        // also set if an app has posted in a user's name
	App        string `json:"app_id"`        // such an app may have no bot
	ClientID   string `json:"client_msg_id"` // set if it was typed in Slack
	BotName    string `json:"username"`
	BotProfile struct {
		Name string `json:"name"`
	} `json:"bot_profile"`

	Text        string       `json:"text"`
	Blocks      []node       `json:"blocks"`
	Attachments []attachment `json:"attachments"`
	Files       []sharedFile `json:"files"`
}

// UnmarshalJSON leaves out a field of an odd type, so that it spoils neither the message nor its page of the history.
func (m *message) UnmarshalJSON(data []byte) error {
	type fields message
	_ = json.Unmarshal(data, (*fields)(m))
	return nil
}

// An attachment is a forwarded message, the preview of a link, or part of a bot's message.
type attachment struct {
	Forwarded bool   `json:"is_share"`
	Author    string `json:"author_name"`
	Pretext   string `json:"pretext"`
	Title     string `json:"title"`
	Text      string `json:"text"`
	Fallback  string `json:"fallback"`
	Fields    []struct {
		Title string `json:"title"`
		Value string `json:"value"`
	} `json:"fields"`
	Blocks []node       `json:"blocks"`
	Files  []sharedFile `json:"files"`
}

// writtenSubtypes are those of messages that somebody has written. The others are edits, deletions, joins and the like.
var writtenSubtypes = []string{"", "file_share", "thread_broadcast", "me_message", "bot_message"}

// isFromOthers reports whether somebody other than the bot has written a new message.
func (m *message) isFromOthers(me identity) bool {
	return m.Type == "message" && slices.Contains(writtenSubtypes, m.Subtype) && timestamp.MatchString(m.TS) && m.sender().ID != "" && !m.isBy(me)
}

func (m *message) isBy(me identity) bool { return m.User == me.User || m.Bot != "" && m.Bot == me.Bot }

func (m *message) sender() chat.Sender {
	if m.Bot != "" {
		return chat.Sender{ID: m.Bot, Name: cmp.Or(m.BotName, m.BotProfile.Name, m.Bot), Bot: true}
	}
	byApp := m.App != "" && m.ClientID == ""
	return chat.Sender{ID: m.User, Name: m.User, Bot: m.User == "USLACKBOT" || m.Subtype == "bot_message" || byApp}
}

// chatID returns the chat of a message from an event. What an app posts in a user's name is in that user's direct chat.
func (m *message) chatID() string { return chatOf(m.Channel, cmp.Or(m.User, m.Bot)) }

// incoming returns what a message in a chat says. Its timestamp is unique there.
func (l *listener) incoming(chatID string, m message) chat.Incoming {
	c := m.read(l.me)
	micros, _ := strconv.ParseInt(strings.Replace(m.TS, ".", "", 1), 10, 64)
	in := chat.Incoming{
		Key: m.TS, Place: chat.Place{Chat: chatID, Thread: m.thread()}, Direct: isDirect(m.Channel), Sender: m.sender(), Written: time.UnixMicro(micros),
		Text: c.ownWords(), Enclosed: c.enclosed.String(), Mentions: c.mentions, More: utf8.RuneCountInString(m.Text) >= nearlyFull,
	}
	for _, f := range c.files {
		in.Files = append(in.Files, l.file(f))
	}
	return in
}

// read takes the sender's words from the editor's blocks if there are any, since the text does not tell a quotation from a typed ">".
func (m *message) read(me identity) *content {
	c := &content{me: me}
	rich := false
	for _, block := range m.Blocks {
		if block.Type == "rich_text" {
			rich = true
			c.readRich(block)
		} else {
			c.enclosed.Add("Attached", c.dataOf(block))
		}
	}
	if !rich {
		c.readMarkup(m.Text)
	}
	c.attach(m.Files)
	for _, a := range m.Attachments {
		texts := []string{a.Pretext, a.Title, a.Text}
		for _, field := range a.Fields {
			texts = append(texts, field.Title+": "+field.Value)
		}
		label := "Attached"
		if a.Forwarded {
			label = "Forwarded from " + cmp.Or(a.Author, "somebody")
			c.attach(a.Files)
		}
		c.enclosed.Add(label, cmp.Or(chat.Lines(c.unescape(chat.Lines(texts...), false), c.dataOf(a.Blocks...)), c.unescape(a.Fallback, false)))
	}
	return c
}

// asQuoted returns the whole message as the context of a reply to it. Its files are only named.
func (m *message) asQuoted(me identity) string {
	c := m.read(me)
	for _, f := range c.files {
		c.enclosed.Name(f.Name)
	}
	if text := chat.Lines(strings.TrimSpace(c.own.String()), c.enclosed.String()); text != "" {
		return "In a thread that " + m.sender().Name + " began with:\n" + words.Shorten(text, maxQuoted)
	}
	return ""
}
