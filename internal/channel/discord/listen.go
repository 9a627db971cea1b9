package discord

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/rouse/rouse/internal/channel/chat"
)

// A listener is one call of Listen.
type listener struct {
	*bot
	chats *chat.Session
	me    user

	roles    []snowflake                       // the bot's role in each server, which people often mention in place of the bot
	places   chat.Cache[snowflake, chat.Place] // of rooms in servers
	starters chat.Cache[string, *message]      // what each thread began with, or nil
	cursors  chat.Cache[snowflake, snowflake]  // the last message that was stored, by room
	behind   map[string]bool                   // the chats that were closed to the bot when it tried to catch up

	connection *connection
	waiting    []frame // the events that were read while a file was fetched, and are yet to be handled
}

// Listen implements [chat.Adapter]. Discord replays events only for a few minutes, so each connection
// first reads the history. By then it is subscribed, so nothing falls between the two.
func (b *bot) Listen(ctx context.Context, s *chat.Session, ready func()) error {
	l := &listener{bot: b, chats: s, behind: map[string]bool{}}
	app, err := b.application(ctx)
	if err != nil {
		return err
	}
	intents, err := b.intents(app)
	if err != nil {
		return err
	}
	if err := b.get(ctx, "/users/@me", &l.me); err != nil {
		return err
	}
	b.registerCommands(ctx, app)
	c, err := b.connect(ctx, intents)
	if err != nil {
		return err
	}
	defer c.close()
	return l.serve(ctx, c, ready)
}

func (l *listener) serve(ctx context.Context, c *connection, ready func()) error {
	subscribed := false
	l.connection = c
	for f, ok := l.next(); ok; f, ok = l.next() {
		if f.Event == "READY" { // before the catching up, so that a failure in that costs no session
			l.session = session{seq: f.Seq}
			_ = json.Unmarshal(f.Data, &l.session) // if this fails, the next connection starts another
		}
		if !subscribed {
			if err := l.catchUp(ctx); err != nil {
				return err
			}
			subscribed = true
			ready()
		}
		if err := l.handle(ctx, f); err != nil {
			return err
		}
		l.session.seq = f.Seq
	}
	if !subscribed { // it could not be resumed
		l.session = session{}
	}
	return l.ended(c.err)
}

func (l *listener) handle(ctx context.Context, f frame) error {
	switch f.Event {
	case "MESSAGE_CREATE":
		return l.hear(ctx, decodeMessage(f.Data))
	case "INTERACTION_CREATE":
		return l.interact(ctx, f.Data)
	default:
		return nil
	}
}

// hear stores a message that the gateway has sent.
func (l *listener) hear(ctx context.Context, m *message) error {
	if m.Room == 0 || m.Author.ID == l.me.ID {
		return nil
	}
	place, err := l.placeOf(ctx, m.Server, m.Room, m.Author)
	if err != nil {
		return err
	}
	if l.behind[place.Chat] { // it is open again, and this message would move the cursor past what was missed
		if err := l.catchUpOn(ctx, place.Chat); err != nil && !chat.IsPermanent(err) {
			return err
		}
		delete(l.behind, place.Chat)
	}
	return l.receive(ctx, m, place, m.Server == 0)
}

// placeOf returns where somebody has written or pressed. An event in a thread does not name the thread's channel.
func (l *listener) placeOf(ctx context.Context, server, id snowflake, who user) (chat.Place, error) {
	if server == 0 {
		return chat.Place{Chat: who.ID.String()}, nil
	}
	place, err := l.places.Get(id, func() (chat.Place, error) {
		r, err := l.room(ctx, id.String())
		return l.place(r), err
	})
	if chat.IsPermanent(err) { // it has been deleted since
		return chat.Place{Chat: id.String()}, nil
	}
	return place, err
}

// place returns that of a room in a server. A thread that is listed itself is a chat of its own.
func (l *listener) place(r room) chat.Place {
	place := chat.Place{Chat: r.ID.String()}
	if r.Thread != nil && !l.chats.Serves(place.Chat) {
		place = chat.Place{Chat: r.Parent.String(), Thread: r.ID.String()}
	}
	l.places.Put(r.ID, place)
	return place
}

// receive stores a message, live or from the history, and moves its room's cursor.
func (l *listener) receive(ctx context.Context, m *message, place chat.Place, direct bool) error {
	var in chat.Incoming
	if m.isWritten() && m.Author.ID != l.me.ID {
		in = l.incoming(m)
		in.Place, in.Direct = place, direct
	}
	if !l.chats.Serves(place.Chat) {
		if !direct && !in.Mentions && in.ReplyTo == "" { // the bot may be in busy channels that are not its business
			return nil
		}
		return l.chats.Receive(ctx, in)
	}
	if err := l.addStarter(ctx, &in); err != nil {
		return err
	}
	last, err := l.cursor(ctx, m.Room)
	if err != nil {
		return err
	}
	last = max(last, m.ID)
	in.Source, in.Cursor = l.source(m.Room.String()), last.String()
	if err := l.store(ctx, in); err != nil {
		return err
	}
	l.cursors.Put(m.Room, last)
	return nil
}

// incoming returns what a message says, and to whom.
func (l *listener) incoming(m *message) chat.Incoming {
	c := m.read(append([]snowflake{l.me.ID}, l.roles...))
	in := chat.Incoming{
		Key: l.key(m.ID), Sender: m.sender(), Written: m.Time, Unreadable: m.unreadable,
		Text: c.own, Enclosed: c.enclosed.String(), More: chat.Length(m.Content) > maxUnits*3/4,
		Mentions: slices.ContainsFunc(m.Mentions, func(u user) bool { return u.ID == l.me.ID }) ||
			slices.ContainsFunc(m.Roles, func(role snowflake) bool { return slices.Contains(l.roles, role) }),
	}
	for _, a := range c.files {
		in.Files = append(in.Files, l.file(a))
	}
	if r := m.RepliesTo; r != nil && m.Type == replyMessage {
		if in.Quoted = r.asQuoted("In reply to "); r.Author.ID == l.me.ID {
			in.ReplyTo = r.ID.String()
		}
	}
	return in
}

// addStarter makes a message in a thread a reply to the post that the thread began with, which has the thread's id.
// If somebody else wrote that, it is enclosed where the bot is called.
func (l *listener) addStarter(ctx context.Context, in *chat.Incoming) error {
	thread := in.Place.Thread
	if thread == "" || in.ReplyTo != "" {
		return nil
	}
	starter, err := l.starters.Get(thread, func() (*message, error) {
		var raw json.RawMessage
		err := l.get(ctx, "/channels/"+in.Place.Chat+"/messages/"+thread, &raw)
		if chat.IsPermanent(err) { // the thread began with no message, or that is gone
			return nil, nil
		}
		return decodeMessage(raw), err
	})
	switch {
	case err != nil:
		return err
	case starter == nil:
	case starter.Author.ID == l.me.ID:
		in.Enclosed = chat.Paragraphs(in.Quoted, in.Enclosed) // the post takes the place of Quoted
		in.ReplyTo, in.Quoted = thread, starter.asQuoted("In reply to ")
	case in.Mentions && in.Quoted == "":
		in.Quoted = starter.asQuoted("The thread began with this by ")
	}
	return nil
}

// key and source have the bot's id, since two accounts may be in one channel.
func (l *listener) key(id snowflake) string { return fmt.Sprintf("%v/%v", l.me.ID, id) }

func (l *listener) source(name string) string { return fmt.Sprintf("%s:bot%v/%s", Kind, l.me.ID, name) }
