package chat

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/rouse/rouse/internal/rules/relay"
	"github.com/rouse/rouse/internal/text/refusal"
	"github.com/rouse/rouse/wake"
)

// An Incoming is a message as an adapter has read it. An edit, and what the bot itself has posted, are not messages.
type Incoming struct {
	// Key is the same each time that the service gives this message, live or from its history, and differs from any other's.
	Key string
	// Source and Cursor are as in [relay.Arrival]. The source must be the account's alone, and the cursor one line.
	// An Incoming with no Place only moves the cursor.
	Source, Cursor string

	Place   Place
	Direct  bool // it is in a chat of the sender and the bot alone
	Sender  Sender
	Written time.Time // by the service's clock

	// Text is the sender's own words, without a mention of the bot that only calls it. Enclosed is all that
	// others may have written, and what is only data: forwarded and quoted text, links' targets, a location.
	Text, Enclosed string
	Files          []wake.File

	// Mentions tells that it mentions the bot. ReplyTo is the id of the bot's own message that it replies
	// to, or that its thread began with. Quoted is the message that it replies to, whoever wrote it, if the service gives that.
	Mentions        bool
	ReplyTo, Quoted string

	// More tells that further parts are likely to follow: it is one of an album, or nearly as long as a message can be.
	More bool
	// Command is set for one that came in the service's own way, such as a slash command. An unknown one gets the help.
	Command string

	MovedTo    string // the id that the service has given to this chat in place of Place.Chat
	Unreadable string // why the message could not be read, if it could not
}

// A Sender is who wrote a message, or pressed a button.
type Sender struct {
	ID, Name string
	Bot      bool // a bot, an app or a webhook
	// Anonymous tells that the service does not say which person it is, so they are never an operator.
	Anonymous bool
}

// A Session is one connection's way into the inbox. It takes one call at a time for each source.
type Session struct {
	channel *Channel
	inbox   relay.Inbox

	mu     sync.Mutex
	bursts map[string][]burst // by source
}

// Listen implements [relay.Listener].
func (c *Channel) Listen(ctx context.Context, inbox relay.Inbox, ready func()) error {
	return c.adapter.Listen(ctx, &Session{channel: c, inbox: inbox, bursts: map[string][]burst{}}, ready)
}

// Serves reports whether a chat is listed or is an operator's. An adapter may ask before it spends a request on a message.
func (s *Session) Serves(chat string) bool {
	_, served := s.channel.chat(chat)
	return served
}

// Served returns the operators' direct chats and then the listed ones, with the defaults filled in.
func (s *Session) Served() (chats []Chat) {
	add := func(id string) {
		chat, _ := s.channel.chat(id)
		chats = append(chats, chat)
	}
	for _, id := range s.channel.cfg.Operators {
		add(id)
	}
	for _, listed := range s.channel.cfg.Chats {
		add(listed.ID)
	}
	return chats
}

// WhyNotObeyed returns a line for the sender of a slash command that will be dropped, and else "".
func (s *Session) WhyNotObeyed(in Incoming) string {
	switch {
	case !s.channel.isOperator(in.Sender.ID):
		return "Only an operator can give a command."
	case !s.Serves(in.Place.Chat):
		return "This chat is not listed; to serve it, add " + in.Place.Chat + " to " + s.channel.cfg.Key("chats") + "."
	default:
		return ""
	}
}

// Receive stores a message, once however often it is given. After an error the adapter must give it again later.
func (s *Session) Receive(ctx context.Context, in Incoming) error {
	open, err := s.openBursts(ctx, in.Source)
	if err != nil {
		return err
	}
	continues := inherit(open, &in)
	a := s.channel.arrival(in)
	if a.Gather > 0 && !s.channel.echoes.hears(in.Place.Chat, in.Sender, time.Now()) {
		a = relay.Arrival{Message: s.channel.envelope(in), Dropped: echoNotice}
	}
	if a.Gather > 0 {
		a.Continues, open = continues, extend(open, in)
	}
	a.Source, a.Cursor = in.Source, joinCursor(in.Cursor, open)
	if err := s.store(ctx, a); err != nil {
		return err
	}
	s.keepBursts(in.Source, open)
	return nil
}

// Overtake obeys a message ahead of those before it, if it is an operator's command, and reports whether it is one. It moves no
// cursor, so it may be called while [Session.Receive] fetches a file, as may [Session.Press] with no Source. A repeat does nothing.
func (s *Session) Overtake(ctx context.Context, in Incoming) (obeyed bool, err error) {
	a := s.channel.arrival(in)
	if a.Command == "" || a.Message.Trust != wake.Operator {
		return false, nil
	}
	return true, s.store(ctx, a)
}

// store stores an arrival. One that is refused for good is recorded as dropped,
// or failing that passed over, so that it does not hold up those behind it.
func (s *Session) store(ctx context.Context, a relay.Arrival) error {
	err := s.inbox.Receive(ctx, a)
	if refusal.Final(err) {
		a.Message.Body, a.Message.Enclosed = "", ""
		err = s.inbox.Receive(ctx, relay.Arrival{Message: a.Message, Dropped: err.Error(), Source: a.Source, Cursor: a.Cursor})
	}
	if refusal.Final(err) {
		err = s.inbox.Receive(ctx, relay.Arrival{Source: a.Source, Cursor: a.Cursor})
	}
	return err
}

// arrival decides what a message is, and whether it is heard. It returns the zero value for one that is not worth an event.
func (c *Channel) arrival(in Incoming) relay.Arrival {
	if in.Place.Chat == "" {
		return relay.Arrival{}
	}
	chat, served := c.chat(in.Place.Chat)
	a := relay.Arrival{Message: c.envelope(in)}
	if _, servedThere := c.chat(in.MovedTo); in.MovedTo != "" && (served || servedThere) {
		a.MovedTo, a.Dropped = c.cfg.Address(Place{Chat: in.MovedTo}), c.cfg.Moved(in.MovedTo)
		return a
	}
	command := c.command(in)
	switch {
	case !in.Direct && chat.Listen == Mention && !in.Mentions && in.ReplyTo == "" && command == "":
		return relay.Arrival{}
	case !served:
		a.Dropped = c.unlisted(in.Place.Chat, in.Direct)
	case in.Unreadable != "":
		a.Dropped = "cannot read the message: " + in.Unreadable
	case command == "" && in.Text == "" && in.Enclosed == "" && in.Quoted == "" && in.ReplyTo == "" && !in.Mentions && in.Files == nil:
		return relay.Arrival{} // someone joined, a message was pinned, and the like
	case a.Message.Trust == wake.Public && c.isOperator(in.Place.Chat):
		a.Dropped = "a bot or an app wrote it, and in a direct chat only the operator is heard"
	case a.Message.Trust == wake.Public:
		a.Dropped = fmt.Sprintf("a bot wrote it; to hear this one, add %s to %s", in.Sender.ID, c.cfg.Key("bots"))
	case command != "":
		a.Command, a.CommandPrefix, a.ReplyTo = command, c.service.CommandPrefix, in.ReplyTo
	default:
		a.Message.Body, a.Message.Enclosed, a.Files = in.Text, in.Enclosed, in.Files
		a.ReplyTo, a.Quoted, a.Written, a.Gather = in.ReplyTo, in.Quoted, in.Written, gatherFor(in)
	}
	return a
}

// envelope returns a message that says who wrote where, and how far they are trusted. One who is not heard is the public.
func (c *Channel) envelope(in Incoming) wake.Message {
	chat, _ := c.chat(in.Place.Chat)
	m := wake.Message{
		Agent: chat.Agent, Source: wake.User, Channel: c.cfg.Address(in.Place), Key: in.Key, Sender: in.Sender.Name, SenderID: in.Sender.ID,
	}
	if in.Sender.Bot {
		m.SenderID = botPrefix + m.SenderID
	}
	switch m.Trust = c.Trust(m.Channel, m.SenderID); {
	case m.Trust == "":
		m.Trust = wake.Public
	case m.Trust == wake.Operator && (in.Sender.Anonymous || !c.isOperator(in.Sender.ID)):
		m.Trust = wake.Participant
	}
	return m
}

// Moved says that a chat has another id now, and what to do about it.
func (cfg Config) Moved(to string) string {
	if slices.ContainsFunc(cfg.Chats, func(chat Chat) bool { return chat.ID == to }) {
		return "the chat has the id " + to + " now"
	}
	return fmt.Sprintf("the chat has another id now; add %s to %s, and its schedules and kept answers follow", to, cfg.Key("chats"))
}
