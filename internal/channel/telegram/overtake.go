package telegram

import (
	"context"
	"time"

	"github.com/rouse/rouse/internal/channel"
	"github.com/rouse/rouse/internal/channel/chat"
)

// lookEvery is how often the updates behind a file are looked through while it is being fetched.
// A look that has failed is made again after lookAgainAfter.
const (
	lookEvery      = time.Second
	lookAgainAfter = 5 * time.Second
)

// receive stores a message. Telegram has one queue for all chats, so while the message's files are
// fetched it looks further down that queue, and anybody's slow file holds up no command or button.
func (l *listener) receive(ctx context.Context, in chat.Incoming, looks *time.Ticker) error {
	if in.Files == nil {
		return l.session.Receive(ctx, in)
	}
	stored := make(chan error, 1)
	go func() { stored <- l.session.Receive(ctx, in) }()
	for {
		select {
		case err := <-stored:
			return err
		case <-looks.C:
			wait := l.lookEvery
			if err := l.lookAhead(ctx); err != nil {
				wait = max(l.lookAgainAfter, channel.Verdict(err).RetryAfter)
			}
			looks.Reset(wait)
		}
	}
}

// lookAhead deals with the commands and presses among the next hundred updates. It confirms none that is not stored.
func (l *listener) lookAhead(ctx context.Context) error {
	updates, err := l.poll(ctx, l.at, 0)
	if err != nil {
		return err
	}
	for _, u := range updates {
		in, done := chat.Incoming{Key: l.key(u)}, true
		switch {
		case l.overtook[u.ID]:
		case u.Press != nil:
			err = l.press(ctx, in, u.Press)
		default:
			done, err = l.session.Overtake(ctx, l.incoming(in, u))
		}
		if err != nil {
			return err
		}
		if done {
			l.overtook[u.ID] = true
		}
	}
	return nil
}
