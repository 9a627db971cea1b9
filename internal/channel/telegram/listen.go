package telegram

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"time"
	"unicode"

	"github.com/rouse/rouse/internal/channel/chat"
)

// offsetLife is how long an offset is used. Telegram keeps an update for a day, so
// an older offset has nothing left to confirm. After a quiet week it numbers
// updates from a random start, and an old offset could confirm them unread.
const offsetLife = 48 * time.Hour

// A cursor is the id of the next update, and when the one before it was stored.
type cursor struct{ offset, unix int64 }

func (c cursor) String() string { return fmt.Sprintf("%d@%d", c.offset, c.unix) }

// parseCursor returns the zero cursor for anything else, which loses nothing.
func parseCursor(text string) (c cursor) {
	_, _ = fmt.Sscanf(text, "%d@%d", &c.offset, &c.unix)
	return c
}

// Listen implements [chat.Adapter]. Asking for an offset confirms all before
// it, so the offset passes an update only once that is stored.
func (b *bot) Listen(ctx context.Context, s *chat.Session, ready func()) error {
	var me user
	if err := b.call(ctx, "getMe", params{}, &me); err != nil {
		return err
	}
	l := &listener{bot: b, session: s, me: me, overtook: map[int64]bool{}}
	l.source = fmt.Sprintf("%s:bot%d", Kind, me.ID) // each bot numbers its own updates
	stored, err := s.Cursor(ctx, l.source)
	if err != nil {
		return err
	}
	l.at = parseCursor(stored)
	// The first poll does not wait, so that ready soon says that all of it works.
	for wait := 0; ; wait = pollSeconds {
		updates, err := b.poll(ctx, l.at, wait)
		if err == nil {
			err = l.takeAll(ctx, updates)
		}
		if err != nil {
			return err
		}
		if wait == 0 {
			ready()
		}
	}
}

// A listener is the state of one call of [bot.Listen].
type listener struct {
	*bot
	session  *chat.Session
	me       user
	source   string
	at       cursor         // all before it is stored
	overtook map[int64]bool // the updates that were dealt with ahead of their turn
}

func (l *listener) key(u update) string { return fmt.Sprintf("%d/%d", l.me.ID, u.ID) }

func (l *listener) takeAll(ctx context.Context, updates []update) (err error) {
	looks := time.NewTicker(l.lookEvery)
	defer looks.Stop()
	for _, u := range updates {
		next := cursor{u.ID + 1, time.Now().Unix()}
		switch in := (chat.Incoming{Key: l.key(u), Source: l.source, Cursor: next.String()}); {
		case l.overtook[u.ID]:
			delete(l.overtook, u.ID)
			err = l.session.Receive(ctx, in) // only its cursor is left to store
		case u.Press != nil:
			err = l.press(ctx, in, u.Press)
		default:
			err = l.receive(ctx, l.incoming(in, u), looks)
		}
		if err != nil {
			return err
		}
		l.at = next
	}
	return nil
}

// An update keeps its content undecoded, so that an odd one spoils no other.
type update struct {
	ID          int64           `json:"update_id"`
	Message     json.RawMessage `json:"message"`
	ChannelPost json.RawMessage `json:"channel_post"`
	Press       json.RawMessage `json:"callback_query"`
}

func (b *bot) poll(ctx context.Context, at cursor, wait int) (updates []update, err error) {
	p := params{"timeout": wait, "allowed_updates": []string{"message", "channel_post", "callback_query"}}
	if time.Since(time.Unix(at.unix, 0)) < offsetLife {
		p["offset"] = at.offset
	}
	err = b.call(ctx, "getUpdates", p, &updates)
	return updates, err
}

// incoming returns in with what an update says.
func (l *listener) incoming(in chat.Incoming, u update) chat.Incoming {
	raw := u.Message
	if raw == nil {
		raw = u.ChannelPost
	}
	if raw == nil {
		return in
	}
	var m message
	if err := json.Unmarshal(raw, &m); err != nil {
		in.Unreadable = err.Error()
	}
	in.Place, in.Direct, in.Sender, in.Written = m.place(), m.Chat.Type == "private", m.sender(), time.Unix(m.Date, 0)
	in.Sender.Anonymous = in.Sender.Anonymous || u.Message == nil
	if in.MovedTo = decimal(m.MigrateTo); m.MigrateFrom != 0 { // the old chat and the new one each tell of it
		in.Place, in.MovedTo = chat.Place{Chat: decimal(m.MigrateFrom)}, in.Place.Chat
	}

	c := m.read()
	in.Text, in.Enclosed = c.own, c.enclosed.String()
	for _, a := range c.files {
		in.Files = append(in.Files, l.file(a))
	}
	in.More = m.Album != "" || chat.Length(m.Text) > maxUnits/2 // an app cuts a paste at a line or word in the second half
	if in.Text == "" && in.Enclosed == "" && in.Files == nil {
		return in
	}
	if r := m.repliesTo(); r != nil {
		if in.Quoted = r.asQuoted(); r.From.ID == l.me.ID {
			in.ReplyTo = decimal(r.ID)
		}
	}
	in.Mentions = m.mentions(l.me)
	return withCommand(in, l.me)
}

// withCommand reads the forms of a command that are Telegram's own: "/start", and "/stop@name_of_bot".
func withCommand(in chat.Incoming, me user) chat.Incoming {
	first := in.Text
	if i := strings.IndexFunc(first, unicode.IsSpace); i >= 0 {
		first = first[:i]
	}
	command, name, named := strings.Cut(first, "@")
	switch {
	case !strings.HasPrefix(command, "/"), strings.Contains(command[1:], "/"):
	case named && !strings.EqualFold(name, me.Username): // it is for another bot
		in.Place = chat.Place{}
	case strings.EqualFold(command, "/start"): // an app sends it when the chat is first opened
		in.Command = "help"
	case named:
		in.Text, in.Mentions = command+in.Text[len(first):], true
	}
	return in
}

// press stores that a button was pressed, and then ends the wait that the app shows on it.
func (l *listener) press(ctx context.Context, in chat.Incoming, raw json.RawMessage) error {
	var q struct {
		ID      string  `json:"id"`
		From    user    `json:"from"`
		Message message `json:"message"`
		Data    string  `json:"data"`
	}
	if json.Unmarshal(raw, &q) != nil || q.Message.Chat.ID == 0 {
		return l.session.Receive(ctx, in)
	}
	in.Place, in.Sender = q.Message.place(), q.From.asSender()
	refused, err := l.session.Press(ctx, in, q.Data)
	if err != nil {
		return err
	}
	// These fail for a press that has waited, as while rouse was down. It has counted all the same.
	ctx, cancel := context.WithTimeout(ctx, chat.CourtesyTimeout)
	defer cancel()
	_ = l.call(ctx, "answerCallbackQuery", params{"callback_query_id": q.ID, "text": refused}, nil)
	if refused == "" {
		_ = l.call(ctx, "editMessageReplyMarkup", params{"chat_id": q.Message.Chat.ID, "message_id": q.Message.ID}, nil)
	}
	return nil
}
