package slack

import (
	"cmp"
	"context"
	"fmt"

	"github.com/rouse/rouse/internal/channel/chat"
)

// A feed receives the messages of one served chat, with those of its threads. Only its queue's work uses it.
type feed struct {
	*listener
	chat  chat.Chat
	queue queue

	source string
	cursor string // the timestamp up to which the chat has been read

	names chat.Cache[string, string] // by user
	roots chat.Cache[string, root]   // by thread
}

// openFeed reads a chat's cursor. A chat that is new to rouse is heard from now on.
func (l *listener) openFeed(ctx context.Context, c chat.Chat, now string) (f *feed, err error) {
	f = &feed{listener: l, chat: c, source: fmt.Sprintf("%s:%s/%s", Kind, l.me.User, c.ID)}
	if f.cursor, err = l.session.Cursor(ctx, f.source); err == nil && f.cursor == "" {
		err = f.store(ctx, chat.Incoming{}, now)
	}
	return f, err
}

// store stores in, and moves the cursor on to a timestamp. Events can come out of order, so it never moves back.
func (f *feed) store(ctx context.Context, in chat.Incoming, upTo string) error {
	f.cursor = max(f.cursor, upTo)
	in.Source, in.Cursor = f.source, f.cursor
	return f.session.Receive(ctx, in)
}

// receive stores a message, with what Slack only tells if asked: who wrote it, and what its thread began with.
func (f *feed) receive(ctx context.Context, m message, upTo string) error {
	in := f.incoming(f.chat.ID, m)
	if thread := in.Place.Thread; thread != "" {
		r, err := f.roots.Get(thread, func() (root, error) { return f.fetchRoot(ctx, m) })
		if err != nil {
			return err
		}
		in.ReplyTo, in.Quoted = r.post, r.text
	}
	if in.Mentions || in.ReplyTo != "" || f.chat.Listen == chat.Always {
		if !in.Sender.Bot {
			name, _ := f.names.Get(m.User, func() (string, error) { return f.fetchName(ctx, m.User) }) // the id will do
			in.Sender.Name = cmp.Or(name, in.Sender.Name)
		}
		if in.Place.Thread == "" {
			f.latest.Store(f.chat.ID, m.TS)
		}
	}
	return f.store(ctx, in, upTo)
}

func (f *feed) fetchName(ctx context.Context, id string) (string, error) {
	var found struct {
		User struct {
			Handle string `json:"name"`
			Name   string `json:"real_name"`
		} `json:"user"`
	}
	err := f.call(ctx, "users.info", params{"user": id}, &found)
	if chat.IsPermanent(err) { // so that it is not asked again
		return "", nil
	}
	return cmp.Or(found.User.Name, found.User.Handle), err
}

// A root is the message that a thread began with.
type root struct {
	post string // its id as [bot.Send] gave it, if it is the bot's own
	text string // as the context of a reply
}

// fetchRoot returns the root of a reply's thread. If Slack will not give it, the reply still tells whose it is.
func (f *feed) fetchRoot(ctx context.Context, reply message) (r root, err error) {
	var found page
	err = f.callAndWait(ctx, "conversations.replies", params{"channel": reply.Channel, "ts": reply.ThreadTS, "limit": "1"}, &found)
	if err != nil && !chat.IsPermanent(err) {
		return r, err
	}
	first := message{User: reply.ParentUser}
	if len(found.Messages) > 0 && found.Messages[0].TS == reply.ThreadTS {
		first = found.Messages[0]
	}
	if r.text = first.asQuoted(f.me); first.isBy(f.me) {
		if r.post = reply.ThreadTS; len(first.Files) > 0 {
			r.post = first.Files[0].ID
		}
	}
	return r, nil
}
