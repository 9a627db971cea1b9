package discord

import (
	"encoding/json"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/rouse/rouse/internal/channel/chat"
)

// A message is what rouse reads of Discord's.
type message struct {
	ID      snowflake `json:"id"`
	Room    snowflake `json:"channel_id"`
	Server  snowflake `json:"guild_id"` // only from the gateway
	Type    int       `json:"type"`
	Time    time.Time `json:"timestamp"`
	Author  user      `json:"author"`
	Webhook snowflake `json:"webhook_id"`

	Content    string       `json:"content"`
	Mentions   []user       `json:"mentions"`
	Roles      []snowflake  `json:"mention_roles"`
	Files      []attachment `json:"attachments"`
	Embeds     []embed      `json:"embeds"`
	Components []component  `json:"components"`
	Stickers   []struct {
		Name string `json:"name"`
	} `json:"sticker_items"`
	Poll *struct {
		Question struct {
			Text string `json:"text"`
		} `json:"question"`
	} `json:"poll"`

	RepliesTo *message `json:"referenced_message"`
	Forwards  []struct {
		Message message `json:"message"`
	} `json:"message_snapshots"`

	unreadable string
}

// The types of message that somebody has written. In the others Discord tells of a pin or a new thread, in a user's name.
const (
	plainMessage   = 0
	replyMessage   = 19
	commandMessage = 20 // an app's answer to a slash command
	menuMessage    = 23 // or to an entry of a menu
)

func (m *message) isWritten() bool {
	return slices.Contains([]int{plainMessage, replyMessage, commandMessage, menuMessage}, m.Type)
}

// decodeMessage returns as much as can be read, so that an odd message is recorded and spoils no other.
func decodeMessage(raw json.RawMessage) *message {
	m := &message{}
	if err := json.Unmarshal(raw, m); err != nil {
		m.unreadable = err.Error()
	}
	return m
}

type user struct {
	ID       snowflake `json:"id"`
	Username string    `json:"username"`
	Display  string    `json:"global_name"`
	Bot      bool      `json:"bot"`
}

func (u user) name() string {
	if u.Display == "" {
		return "@" + u.Username
	}
	return u.Display + " (@" + u.Username + ")"
}

func (u user) asSender() chat.Sender {
	return chat.Sender{ID: u.ID.String(), Name: u.name(), Bot: u.Bot}
}

func (m *message) sender() chat.Sender {
	s := m.Author.asSender()
	s.Bot = s.Bot || m.Webhook != 0
	return s
}

type attachment struct {
	Filename string `json:"filename"`
	Title    string `json:"title"` // the name as it was sent, if Discord has taken spaces or accents out of Filename
	Size     int64  `json:"size"`
	URL      string `json:"url"`
}

func (a attachment) name() string {
	if a.Title == "" {
		return a.Filename
	}
	extension := path.Ext(a.Filename)
	return strings.TrimSuffix(a.Title, extension) + extension
}

// An embed is a card that a bot has made, or the preview of a link.
type embed struct {
	Title       string `json:"title"`
	Description string `json:"description"`
	URL         string `json:"url"`
	Fields      []struct {
		Name  string `json:"name"`
		Value string `json:"value"`
	} `json:"fields"`
}

func (e embed) text() string {
	lines := []string{e.Title, e.URL, e.Description}
	for _, f := range e.Fields {
		lines = append(lines, f.Name+": "+f.Value)
	}
	return chat.Lines(lines...)
}

// A component is a part of a bot's layout, which may hold text.
type component struct {
	Content    string      `json:"content"`
	Components []component `json:"components"`
}

func (c component) text() string {
	lines := []string{c.Content}
	for _, inner := range c.Components {
		lines = append(lines, inner.text())
	}
	return chat.Lines(lines...)
}

// content is a message, with the sender's own words apart from all that somebody else wrote.
type content struct {
	own      string
	enclosed chat.Enclosed
	files    []attachment
}

// read takes a message apart. self are the bot's id and its roles.
func (m *message) read(self []snowflake) (c content) {
	own, quoted := cutQuotes(trimMention(m.Content, self))
	c.own, c.files = trimMention(own, self), slices.Clone(m.Files)
	c.enclosed.Add("Quoted", quoted)
	for _, u := range m.Mentions {
		if strings.Contains(c.own, u.ID.String()) { // the text has only the id, and a name is its bearer's to choose
			c.enclosed.Add(fmt.Sprintf("The name of <@%v>", u.ID), u.name())
		}
	}
	for _, forward := range m.Forwards {
		inner := forward.Message.read(nil)
		c.enclosed.Add("Forwarded", chat.Paragraphs(inner.own, inner.enclosed.String()))
		c.files = append(c.files, inner.files...)
	}
	for _, e := range m.Embeds {
		c.enclosed.Add("A card", e.text())
	}
	c.enclosed.Add("A card", component{Components: m.Components}.text())
	for _, sticker := range m.Stickers {
		c.enclosed.Name("sticker " + sticker.Name)
	}
	if m.Poll != nil {
		c.enclosed.Name("poll " + m.Poll.Question.Text)
	}
	return c
}

// asQuoted returns the whole message as the context of another. Its files are only named.
func (m *message) asQuoted(label string) string {
	c := m.read(nil)
	for _, f := range c.files {
		c.enclosed.Name(f.name())
	}
	if text := chat.Paragraphs(c.own, c.enclosed.String()); text != "" {
		return label + m.Author.name() + ":\n" + text
	}
	return ""
}

// trimMention takes a mention of the bot off either end of a text.
func trimMention(text string, self []snowflake) string {
	text = strings.TrimSpace(text)
	for _, id := range self {
		for _, form := range []string{"<@%v>", "<@!%v>", "<@&%v>"} {
			mention := fmt.Sprintf(form, id)
			if rest, called := strings.CutPrefix(text, mention); called {
				text = strings.TrimLeft(rest, ",:")
			}
			text = strings.TrimSpace(strings.TrimSuffix(text, mention))
		}
	}
	return text
}

// cutQuotes takes the quotations out of a text: each line after "> ", and all after ">>> ". In a code block those signs are code.
func cutQuotes(text string) (own, quoted string) {
	var kept, cut strings.Builder
	fences, inCode, all := strings.Count(text, fence), false, false
	for line := range strings.Lines(text) {
		bare := strings.TrimLeft(line, " ")
		n := strings.Count(line, fence)
		fences -= n
		switch {
		case all:
			cut.WriteString(line)
		case !inCode && strings.HasPrefix(bare, ">>> "):
			all = true
			cut.WriteString(bare[len(">>> "):])
		case !inCode && strings.HasPrefix(bare, "> "):
			cut.WriteString(bare[len("> "):])
		default:
			kept.WriteString(line)
			inCode = inCode != (n%2 == 1) && fences > 0 // a fence that is never closed opens nothing
		}
	}
	return strings.TrimSpace(kept.String()), strings.TrimSpace(cut.String())
}
