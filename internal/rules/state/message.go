package state

import (
	"slices"
	"time"

	"github.com/rouse/rouse/internal/event"
	"github.com/rouse/rouse/internal/rules/inbox"
	"github.com/rouse/rouse/internal/rules/schedule"
	"github.com/rouse/rouse/wake"
)

type loadedMessage struct {
	inbox.Message
	isNew  bool
	stored messageState
	placed place
}

// A place is what the claim works out again for a message.
type place struct {
	inbox.Route
	conversation string
	trust        wake.Trust
	origin       inbox.Origin
}

func placeOf(m *inbox.Message) place { return place{m.Route(), m.Conversation, m.Trust, m.Origin} }

// messageState is all else that can change in a message.
type messageState struct {
	state               inbox.State
	attempts, maxFolded int
	turn, cutIn         int64
	until, endedAt      time.Time
	hold                event.Hold
	retried, cancelled  bool
}

func stateOf(m *inbox.Message) messageState {
	return messageState{m.State, m.Attempts, m.MaxFolded, m.Turn, m.CutIn, m.Until, m.EndedAt, m.Hold, m.Retried, m.Cancelled}
}

func (s *Set) addMessage(m *loadedMessage) {
	s.messages, s.messageByID[m.ID] = append(s.messages, m), &m.Message
	if m.ScheduleKey != 0 {
		s.wakeups[m.ScheduleKey] = append(s.wakeups[m.ScheduleKey], &m.Message)
	}
}

// Message returns the message with an id, or nil if it is not loaded.
func (s *Set) Message(id int64) *inbox.Message { return s.messageByID[id] }

// Messages returns the present state of the messages with these ids.
func (s *Set) Messages(ids []int64) inbox.Batch {
	batch := make(inbox.Batch, len(ids))
	for i, id := range ids {
		batch[i] = *s.messageByID[id]
	}
	return batch
}

// Waiting returns the wakeups that a schedule has in the inbox, and in no turn.
func (s *Set) Waiting(key int64) []*inbox.Message {
	return slices.DeleteFunc(slices.Clone(s.wakeups[key]), func(m *inbox.Message) bool { return !m.State.Waiting() })
}

// Post puts a message in its agent's inbox. Posted messages have the ids -1, -2 and so on, until [Set.NumberPosted].
func (s *Set) Post(m inbox.Message) *inbox.Message {
	m.ID, m.State, m.PostedAt = -int64(len(s.posted)+1), inbox.Ready, s.Now
	posted := &loadedMessage{Message: m, isNew: true}
	s.addMessage(posted)
	s.posted = append(s.posted, &posted.Message)
	return &posted.Message
}

// Posted returns the messages that the set has posted, in order.
func (s *Set) Posted() []*inbox.Message { return s.posted }

// Unnumbered returns how many posted messages have yet to get their ids.
func (s *Set) Unnumbered() (n int) {
	for _, m := range s.posted {
		if m.ID < 0 {
			n++
		}
	}
	return n
}

// NumberPosted gives the unnumbered messages their ids, in order, also in the events so far.
func (s *Set) NumberPosted(ids []int64) {
	for i, m := range s.posted[len(s.posted)-len(ids):] {
		m.ID, s.messageByID[ids[i]] = ids[i], m
	}
	for i := range s.changes.Events {
		if e := &s.changes.Events[i]; e.Message < 0 {
			e.Message = s.messageByID[e.Message].ID
		}
	}
}

// Release makes a waiting message ready.
func (s *Set) Release(m *inbox.Message) { m.State, m.Until = inbox.Ready, time.Time{} }

// Defer has a message wait until a time.
func (s *Set) Defer(m *inbox.Message, until time.Time) { m.State, m.Until = inbox.Deferred, until }

// Suspend has a message wait until its schedule, its job or its sender is back.
func (s *Set) Suspend(m *inbox.Message) { m.State, m.Until = inbox.Paused, time.Time{} }

// Take moves a message into a turn, which counts as an attempt. A message that joins before its retry is due keeps Until, by which
// a failed turn knows to give that attempt back.
func (s *Set) Take(m *inbox.Message, turn int64) {
	if m.Held() || !m.Until.After(s.Now) {
		m.Until = time.Time{}
	}
	m.State, m.Turn, m.Hold = inbox.Running, turn, event.Hold{}
	m.Attempts++
}

// End takes a message out of the inbox. If it was its schedule's last wakeup, the schedule ends too.
func (s *Set) End(m *inbox.Message, as inbox.State) {
	m.State, m.Until, m.EndedAt = as, time.Time{}, s.Now
	s.RecheckRun(m.Agent, m.Conversation, m.Origin)
	if e := s.Schedule(m.ScheduleKey); e != nil && e.FiresOnce() {
		s.retire(e)
	} else if e != nil {
		s.Finish(e)
	}
}

// retire ends a schedule that is over. The config's is kept as spent, or the next reload would add it again.
func (s *Set) retire(e *schedule.Record) {
	if e.Owner == schedule.Config {
		e.Spent, e.Next = true, time.Time{}
	} else {
		s.forget(e)
	}
}

// Drop ends a message without a turn, and records why.
func (s *Set) Drop(m *inbox.Message, why event.Fact) {
	s.End(m, inbox.Dropped)
	s.Record(m.About(), why)
}
