package slack

import (
	"context"
	"errors"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/rouse/rouse/internal/channel/chat"
)

const (
	// ackWithin is how long an envelope may wait to be stored before it is acknowledged
	// anyway, since Slack allows 3 s. The chat's cursor has not passed it, so it is not lost.
	ackWithin = 2 * time.Second
	maxQueued = 1024 // in one queue
)

var errBehind = errors.New("events come faster than they can be stored, so the rest are read from Slack's history")

// identity is the bot as Slack knows it.
type identity struct {
	User string `json:"user_id"`
	Bot  string `json:"bot_id"`
	Name string `json:"user"`
}

// A listener reads the sockets, and passes what comes to queues that are worked off side
// by side. So a download or a catch-up holds up no other chat, and no button or slash command.
type listener struct {
	*bot
	session *chat.Session
	me      identity
	group   *errgroup.Group

	feeds     map[string]*feed // of the served chats
	strangers queue            // messages of all other chats
	controls  queue            // presses and slash commands
}

type (
	work  func(context.Context) error // an error ends the listening
	queue chan work                   // done in order
)

// Listen implements [chat.Adapter].
func (b *bot) Listen(ctx context.Context, s *chat.Session, ready func()) error {
	l := &listener{bot: b, session: s, feeds: map[string]*feed{}}
	if err := b.call(ctx, "auth.test", nil, &l.me); err != nil {
		return err
	}
	first, err := b.dial(ctx)
	if err != nil {
		return err
	}
	defer first.close()
	for _, c := range s.Served() {
		if l.feeds[c.ID], err = l.openFeed(ctx, c, first.opened); err != nil {
			return err
		}
	}
	ready()

	l.group, ctx = errgroup.WithContext(ctx)
	l.strangers, l.controls = l.startQueue(ctx), l.startQueue(ctx)
	for _, f := range l.feeds {
		f.queue = l.startQueue(ctx)
	}
	l.group.Go(func() error { return l.serve(ctx, first, true) })
	return l.group.Wait()
}

func (l *listener) startQueue(ctx context.Context) queue {
	q := make(queue, maxQueued)
	l.group.Go(func() (err error) {
		for err == nil && ctx.Err() == nil {
			select {
			case next := <-q:
				err = next(ctx)
			case <-ctx.Done():
			}
		}
		return err
	})
	return q
}

func (q queue) add(w work) error {
	select {
	case q <- w:
		return nil
	default:
		return errBehind
	}
}

// serve has each chat catch up on what came before a socket opened, and then reads the socket until it ends.
func (l *listener) serve(ctx context.Context, s *socket, isFirst bool) error {
	alive, stop := context.WithCancel(ctx)
	defer stop()
	l.group.Go(func() error {
		s.keepAlive(alive)
		return nil
	})
	for _, f := range l.feeds {
		if err := f.queue.add(func(ctx context.Context) error { return f.catchUp(ctx, s.opened, isFirst) }); err != nil {
			return err
		}
	}
	for replaced := false; ; {
		e, err := s.read(ctx)
		switch {
		case replaced && (err != nil || e.Type == "disconnect"):
			return nil
		case err != nil:
		case e.asksForRefresh():
			replaced, err = true, l.replace(ctx)
		case e.Type == "disconnect":
			err = e.disconnection()
		case e.ID != "":
			err = l.dispatch(ctx, s, e)
		}
		if err != nil {
			return err
		}
	}
}

// replace opens the next socket while the last still works, so that no press of a button falls between the two.
func (l *listener) replace(ctx context.Context) error {
	next, err := l.dial(ctx)
	if err == nil {
		l.group.Go(func() error { return l.serve(ctx, next, false) })
	}
	return err
}

// dispatch queues what an envelope holds, and acknowledges it once that is stored, or after [ackWithin].
func (l *listener) dispatch(ctx context.Context, s *socket, e envelope) error {
	q, store, reply := l.route(e)
	acknowledge := sync.OnceFunc(func() { s.acknowledge(ctx, e.ID, reply) })
	if q == nil {
		acknowledge()
		return nil
	}
	late := time.AfterFunc(l.ackWithin, func() {
		acknowledge()
		l.overtake(e.message())
	})
	err := q.add(func(ctx context.Context) error {
		defer late.Stop()
		err := store(ctx)
		if err == nil {
			acknowledge()
		}
		return err
	})
	if q == l.strangers { // a flood of what is dropped anyway must not end the listening
		return nil
	}
	return err
}

// route returns the work that stores an envelope and its queue, or nil for one that is of no interest. reply is for its sender alone.
func (l *listener) route(e envelope) (q queue, store work, reply string) {
	switch e.Type {
	case "slash_commands":
		in := slashCommand(e.Payload)
		return l.controls, func(ctx context.Context) error { return l.session.Receive(ctx, in) }, l.session.WhyNotObeyed(in)
	case "interactive":
		return l.controls, func(ctx context.Context) error { return l.press(ctx, e.Payload) }, ""
	}
	m := e.message()
	if !m.isFromOthers(l.me) {
		return nil, nil, ""
	}
	in := m.chatID()
	if f, served := l.feeds[in]; served {
		return f.queue, func(ctx context.Context) error { return f.receive(ctx, m, m.TS) }, ""
	}
	return l.strangers, func(ctx context.Context) error { return l.session.Receive(ctx, l.incoming(in, m)) }, ""
}

// chatOf returns the id by which rouse knows the conversation in which a user has acted.
func chatOf(conversation, user string) string {
	if isDirect(conversation) {
		return user
	}
	return conversation
}
