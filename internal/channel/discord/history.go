package discord

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/url"
	"slices"
	"time"

	"github.com/rouse/rouse/internal/channel/chat"
)

const pageSize = 100

// catchUp stores what was written in the served chats while rouse did not listen. A chat that is closed to the bot holds up no other.
func (l *listener) catchUp(ctx context.Context) error {
	for _, c := range l.chats.Served() {
		if err := l.catchUpOn(ctx, c.ID); chat.IsPermanent(err) {
			l.behind[c.ID] = true
		} else if err != nil {
			return err
		}
	}
	return nil
}

// catchUpOn reads a chat and its threads. Besides each room's cursor, the chat has a mark up to which all its rooms
// have been read, even threads that rouse has never met. It is first set when the chat is first served, so older talk stays unheard.
func (l *listener) catchUpOn(ctx context.Context, id string) error {
	source, now := l.source("chat/"+id), lastBefore(l.serverTime())
	moveMark := func() error { return l.chats.Receive(ctx, chat.Incoming{Source: source, Cursor: now.String()}) }
	mark, err := l.stored(ctx, source)
	if err == nil && mark == 0 {
		mark, err = now, moveMark()
	}
	if err != nil {
		return err
	}
	if slices.Contains(l.cfg.Operators, id) {
		err = l.readDirect(ctx, id, mark)
	} else {
		err = l.readListed(ctx, id, mark)
	}
	if err != nil || now <= mark {
		return err
	}
	return moveMark()
}

func (l *listener) readDirect(ctx context.Context, operator string, mark snowflake) error {
	r, err := l.directRoom(ctx, operator)
	if err != nil {
		return err
	}
	return l.readRoom(ctx, r, chat.Place{Chat: operator}, mark)
}

func (l *listener) readListed(ctx context.Context, id string, mark snowflake) error {
	r, err := l.room(ctx, id)
	if err == nil {
		err = l.learnRole(ctx, r.Server)
	}
	if err == nil && !r.hasOnlyThreads() {
		err = l.readRoom(ctx, r, l.place(r), mark)
	}
	if err != nil || !r.hasThreads() {
		return err
	}
	threads, listing := l.threads(ctx, r, mark)
	for _, thread := range threads {
		if thread.LastMessage != 0 && thread.LastMessage <= mark {
			continue
		}
		if err := l.readRoom(ctx, thread, l.place(thread), mark); err != nil && !chat.IsPermanent(err) {
			return err
		}
	}
	return listing
}

// learnRole notes the role that Discord has made for the bot in a server.
func (l *listener) learnRole(ctx context.Context, server snowflake) error {
	roles, err := l.serverRoles(ctx, server)
	for _, r := range roles {
		if r.Tags.Bot == l.me.ID && !slices.Contains(l.roles, r.ID) {
			l.roles = append(l.roles, r.ID)
		}
	}
	return err
}

// readRoom stores the messages that lie after both the room's cursor and the mark, oldest first.
func (l *listener) readRoom(ctx context.Context, r room, place chat.Place, mark snowflake) error {
	after, err := l.cursor(ctx, r.ID)
	if err != nil {
		return err
	}
	for after = max(after, mark); ; {
		var page []json.RawMessage
		if err := l.get(ctx, fmt.Sprintf("/channels/%v/messages?after=%v&limit=%d", r.ID, after, pageSize), &page); err != nil {
			return err
		}
		var messages []*message
		for _, raw := range page {
			if m := decodeMessage(raw); m.ID > after {
				messages = append(messages, m)
			}
		}
		slices.SortFunc(messages, func(a, b *message) int { return cmp.Compare(a.ID, b.ID) })
		for _, m := range messages {
			if m.Room, after = r.ID, m.ID; m.Author.ID == l.me.ID {
				continue
			}
			if err := l.receive(ctx, m, place, r.Server == 0); err != nil {
				return err
			}
		}
		if len(page) < pageSize || len(messages) == 0 {
			return nil
		}
	}
}

type threadList struct {
	Threads []room `json:"threads"`
	HasMore bool   `json:"has_more"`
}

// threads returns those of a channel that may have been written in since the mark. With an error, it returns some of them.
func (l *listener) threads(ctx context.Context, parent room, mark snowflake) ([]room, error) {
	var active threadList
	if err := l.get(ctx, fmt.Sprintf("/guilds/%v/threads/active", parent.Server), &active); err != nil {
		return nil, err
	}
	found := slices.DeleteFunc(active.Threads, func(r room) bool { return r.Parent != parent.ID })
	public, err := l.archived(ctx, fmt.Sprintf("/channels/%v/threads/archived/public", parent.ID), func(last room) string {
		if last.Thread == nil || lastBefore(last.Thread.Archived) < mark { // the list is in the order of archiving
			return ""
		}
		return last.Thread.Archived.UTC().Format(time.RFC3339Nano)
	})
	if found = append(found, public...); err != nil || parent.Type != textRoom {
		return found, err
	}
	private, err := l.archived(ctx, fmt.Sprintf("/channels/%v/users/@me/threads/archived/private", parent.ID), func(last room) string {
		return last.ID.String()
	})
	return append(found, private...), err
}

// archived reads a list of threads. From the last of a page, next says where the following page begins, or "" to stop.
func (l *listener) archived(ctx context.Context, path string, next func(last room) string) (threads []room, err error) {
	for query := (url.Values{"limit": {fmt.Sprint(pageSize)}}); ; {
		var page threadList
		err := l.get(ctx, path+"?"+query.Encode(), &page)
		if threads = append(threads, page.Threads...); err != nil || !page.HasMore || len(page.Threads) == 0 {
			return threads, err
		}
		before := next(threads[len(threads)-1])
		if before == "" || before == query.Get("before") {
			return threads, nil
		}
		query.Set("before", before)
	}
}

// cursor returns the last message of a room that was stored, or zero.
func (l *listener) cursor(ctx context.Context, id snowflake) (snowflake, error) {
	return l.cursors.Get(id, func() (snowflake, error) { return l.stored(ctx, l.source(id.String())) })
}

func (l *listener) stored(ctx context.Context, source string) (id snowflake, err error) {
	text, err := l.chats.Cursor(ctx, source)
	_ = id.UnmarshalText([]byte(text)) // "" is zero
	return id, err
}
