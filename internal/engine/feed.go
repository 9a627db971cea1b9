package engine

import (
	"context"
	"iter"
	"sync"

	"github.com/rouse/rouse/internal/event"
	"github.com/rouse/rouse/internal/rules/inbox"
	"github.com/rouse/rouse/internal/store"
	"github.com/rouse/rouse/internal/store/history"
	"github.com/rouse/rouse/wake"
)

// followBuffer is how many updates a follower may lag before it has to catch up from the store.
const followBuffer = 4096

// An Update has either a stored event or a live activity. The first update that [Engine.Follow] yields has neither: it tells that
// the subscription has begun, so no later activity is missed.
type Update struct {
	Event    *event.Event
	Activity *Activity
}

// An Activity is what an agent does in a turn that runs in this process.
type Activity struct {
	wake.Activity
	Agent        string
	Conversation string
	Turn         int64
}

// A feed passes updates to subscribers, and never waits for one.
type feed struct {
	mu          sync.Mutex
	subscribers map[*subscription]struct{}
	closed      bool
}

type subscription struct {
	agent      string // "" for all
	activities bool
	updates    chan Update // closed when it overflows, or the feed closes
}

func (f *feed) subscribe(agent string, buffer int, activities bool) *subscription {
	s := &subscription{agent: agent, activities: activities, updates: make(chan Update, buffer)}
	f.mu.Lock()
	defer f.mu.Unlock()
	switch {
	case f.closed:
		close(s.updates)
	case f.subscribers == nil:
		f.subscribers = map[*subscription]struct{}{s: {}}
	default:
		f.subscribers[s] = struct{}{}
	}
	return s
}

// unsubscribe reports whether the feed has closed.
func (f *feed) unsubscribe(s *subscription) (closed bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	delete(f.subscribers, s)
	return f.closed
}

func (f *feed) publishEvents(events []event.Event) {
	for i := range events {
		f.publish(events[i].Agent, Update{Event: &events[i]})
	}
}

func (f *feed) publishActivity(a Activity) { f.publish(a.Agent, Update{Activity: &a}) }

func (f *feed) publish(agent string, u Update) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for s := range f.subscribers {
		if s.agent != "" && s.agent != agent || u.Activity != nil && !s.activities {
			continue
		}
		select {
		case s.updates <- u:
		default:
			delete(f.subscribers, s)
			close(s.updates)
		}
	}
}

func (f *feed) close() {
	f.mu.Lock()
	defer f.mu.Unlock()
	for s := range f.subscribers {
		close(s.updates)
	}
	f.subscribers, f.closed = nil, true
}

// Follow yields the events after the given id, and then events and activities as
// they happen, for one agent or for "" all. A slow follower holds up nothing and
// misses only activities. It ends with an error when ctx ends or the engine stops.
func (e *Engine) Follow(ctx context.Context, agent string, after int64) iter.Seq2[Update, error] {
	return func(yield func(Update, error) bool) {
		f := follower{engine: e, agent: agent, last: after, yield: yield}
		for first := true; ; first = false {
			s := e.feed.subscribe(agent, followBuffer, true)
			var err error
			more := !first || yield(Update{}, nil)
			if more {
				more, err = f.catchUp(ctx)
			}
			if more {
				more, err = f.keepUp(ctx, s)
			}
			if e.feed.unsubscribe(s) && more {
				more, err = false, store.ErrClosed
			}
			if err != nil {
				yield(Update{}, err)
			}
			if !more {
				return
			}
		}
	}
}

type follower struct {
	engine *Engine
	agent  string
	last   int64
	yield  func(Update, error) bool
}

func (f *follower) catchUp(ctx context.Context) (more bool, err error) {
	for {
		events, err := f.engine.history.Events(ctx, f.agent, history.Page{Forward: true, After: f.last, Limit: 500})
		if err != nil || len(events) == 0 {
			return err == nil, err
		}
		for i := range events {
			if f.last = events[i].ID; !f.yield(Update{Event: &events[i]}, nil) {
				return false, nil
			}
		}
	}
}

// keepUp yields a subscription's updates until it is closed.
func (f *follower) keepUp(ctx context.Context, s *subscription) (more bool, err error) {
	for caughtUpTo := f.last; ; {
		select {
		case <-ctx.Done():
			return false, context.Cause(ctx)
		case u, open := <-s.updates:
			switch {
			case !open:
				return true, nil
			case u.Event != nil && u.Event.ID <= caughtUpTo:
				continue
			case u.Event != nil:
				f.last = max(f.last, u.Event.ID)
			}
			if !f.yield(u, nil) {
				return false, nil
			}
		}
	}
}

// Await returns a message once done is true of it.
func (e *Engine) Await(ctx context.Context, id int64, done func(inbox.Message) bool) (inbox.Message, error) {
	m, err := e.history.Message(ctx, id)
	for err == nil && !done(m) {
		changes := e.feed.subscribe(m.Agent, 1, false)
		// It may have changed before the subscription began.
		if m, err = e.history.Message(ctx, id); err == nil && !done(m) {
			select {
			case <-changes.updates:
			case <-ctx.Done():
				err = context.Cause(ctx)
			}
		}
		if e.feed.unsubscribe(changes) && err == nil && !done(m) {
			if m, err = e.history.Message(ctx, id); err == nil && !done(m) { // its turn may have ended as the engine drained
				err = store.ErrClosed
			}
		}
	}
	return m, err
}
