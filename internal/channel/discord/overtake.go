package discord

import (
	"context"

	"github.com/rouse/rouse/internal/channel/chat"
)

// next returns the next event, unless the connection has ended.
func (l *listener) next() (f frame, ok bool) {
	if len(l.waiting) > 0 {
		f, l.waiting = l.waiting[0], l.waiting[1:]
		return f, true
	}
	f, ok = <-l.connection.events
	return f, ok
}

// store stores a message. The gateway has one queue for all chats, so while the message's files are
// fetched it reads on, and anybody's slow file holds up no command or button.
func (l *listener) store(ctx context.Context, in chat.Incoming) error {
	if in.Files == nil {
		return l.chats.Receive(ctx, in)
	}
	fetching, cancel := context.WithCancel(ctx)
	defer cancel()
	stored := make(chan error, 1)
	go func() { stored <- l.chats.Receive(fetching, in) }()
	for len(l.waiting) < maxQueued {
		select {
		case err := <-stored:
			return err
		case f, ok := <-l.connection.events:
			if !ok { // no command can come now; the next connection is given the message again
				cancel()
				if <-stored != nil {
					return l.ended(l.connection.err)
				}
				return nil
			}
			l.waiting = append(l.waiting, l.overtake(ctx, f))
		}
	}
	return <-stored
}

// overtake deals with an event ahead of its turn if it is a command or a press, and returns
// what is left to do in its turn. That is all of it after a failure.
func (l *listener) overtake(ctx context.Context, f frame) frame {
	switch f.Event {
	case "INTERACTION_CREATE":
		if l.interact(ctx, f.Data) == nil {
			return frame{Seq: f.Seq}
		}
	case "MESSAGE_CREATE":
		m := decodeMessage(f.Data)
		if m.Room == 0 || !m.isWritten() {
			break
		}
		in := l.incoming(m)
		if place, err := l.placeOf(ctx, m.Server, m.Room, m.Author); err == nil {
			if in.Place, in.Direct = place, m.Server == 0; l.chats.Serves(place.Chat) && l.addStarter(ctx, &in) == nil {
				_, _ = l.chats.Overtake(ctx, in) // in its turn it moves the cursor
			}
		}
	}
	return f
}
