package rouse

import (
	"context"
	"iter"
	"slices"
	"time"

	"github.com/rouse/rouse/internal/rules/inbox"
	"github.com/rouse/rouse/internal/rules/state"
	"github.com/rouse/rouse/internal/store/history"
	"github.com/rouse/rouse/wake"
)

// These many rows are read at a time. A message or an answer may have megabytes.
const (
	pageSize     = 500
	textPageSize = 25
)

// paged yields what convert makes of the rows that read returns, page after page until one is empty.
// It holds no connection while it yields, so the loop's body may call the engine.
func paged[Cursor, Row, Item any](start Cursor, convert func(Row) Item, read func(Cursor) (page []Row, next Cursor, err error)) iter.Seq2[Item, error] {
	return func(yield func(Item, error) bool) {
		for cursor := start; ; {
			page, next, err := read(cursor)
			if err != nil {
				yield(*new(Item), err)
				return
			}
			for _, row := range page {
				if !yield(convert(row), nil) {
					return
				}
			}
			if cursor = next; len(page) == 0 {
				return
			}
		}
	}
}

// lastOf returns the last row of a page, or else the zero one.
func lastOf[Row any](page []Row) (row Row) {
	if len(page) > 0 {
		row = page[len(page)-1]
	}
	return row
}

// A TurnRecord is one attempt at answering some messages.
type TurnRecord struct {
	ID           int64
	Agent        string
	Conversation string
	Attempt      int
	Status       string // "running", "ok", "silent", "failed", "stopped" or "interrupted"
	StartedAt    time.Time
	EndedAt      time.Time // zero while it runs
	Messages     []wake.Message
	MessageIDs   []int64 // of Messages, in that order
	Answer       string
	Reason       string // why it failed or was silent
	Usage        wake.Usage
}

// Turns yields the turns of one agent, or of all if agent is "", newest first.
// To go on from a turn that you have seen, pass its id as before. Otherwise pass 0.
func (e *Engine) Turns(ctx context.Context, agent string, before int64) iter.Seq2[TurnRecord, error] {
	return paged(before, func(t history.TurnRecord) TurnRecord {
		batch := inbox.Batch(t.Messages)
		return TurnRecord{
			ID: t.ID, Agent: t.Agent, Conversation: t.Conversation, Attempt: t.Attempt, Status: string(t.Status), StartedAt: t.StartedAt, EndedAt: t.EndedAt,
			Messages: batch.Messages(), MessageIDs: batch.IDs(), Answer: t.Answer, Reason: t.Reason, Usage: t.Usage,
		}
	}, func(before int64) ([]history.TurnRecord, int64, error) {
		page, err := e.engine.History().Turns(ctx, agent, history.Page{Before: before, Limit: textPageSize})
		slices.Reverse(page)
		return page, lastOf(page).ID, err
	})
}

// A DailySpend is what an agent has used on one day of its time zone. Failed turns count.
type DailySpend struct {
	Agent  string
	Day    string // such as "2027-01-05"
	Turns  int
	Tokens int64 // input and output
	USD    float64
}

// Spend yields what one agent, or each if agent is "", has used on each day on which it had a turn.
// The order is by day and then by agent. first and last are the first and the last day, each read
// as a date in its own location. A zero time sets no bound. Spend is kept past [Options.Retention].
func (e *Engine) Spend(ctx context.Context, agent string, first, last time.Time) iter.Seq2[DailySpend, error] {
	if last.IsZero() {
		last = time.Date(9999, time.December, 31, 0, 0, 0, 0, time.UTC)
	}
	return paged(history.AgentDay{DayTotal: history.DayTotal{Day: inbox.Day(first)}}, func(d history.AgentDay) DailySpend {
		return DailySpend{d.Agent, d.Day, d.Turns, d.Tokens, d.USD}
	}, func(after history.AgentDay) ([]history.AgentDay, history.AgentDay, error) {
		page, err := e.engine.History().Spend(ctx, agent, after, inbox.Day(last), pageSize)
		return page, lastOf(page), err
	})
}

// A QueuedMessage is a message that has not been answered.
type QueuedMessage struct {
	wake.Message
	ID       int64
	State    string    // "ready", "deferred", "paused", "running", or "failed" until [Engine.Dismiss]
	Attempts int       // those begun so far
	Until    time.Time // when a deferred one is ready
	Hold     string    // why it is deferred: "quiet" hours, a daily "limit", a "provider"'s limit, or "" for a retry
}

// Inbox yields the unanswered messages of one agent, or of all if agent is "", oldest first.
func (e *Engine) Inbox(ctx context.Context, agent string) iter.Seq2[QueuedMessage, error] {
	return paged(int64(0), func(m inbox.Message) QueuedMessage {
		q := QueuedMessage{Message: inbox.Batch{m}.Messages()[0], ID: m.ID, State: string(m.State), Attempts: m.Attempts}
		if m.State == inbox.Deferred {
			q.Until, q.Hold = m.Until, string(m.Hold.Kind)
		}
		return q
	}, func(after int64) ([]inbox.Message, int64, error) {
		page, err := e.engine.History().Inbox(ctx, agent, after, textPageSize)
		return page, lastOf(page).ID, err
	})
}

// An UnsentDelivery is a delivery that its channel has not taken.
type UnsentDelivery struct {
	wake.Delivery
	Attempts int    // those made so far
	Error    string // of the last attempt
	GivenUp  bool   // no further attempt will be made
}

// Outbox yields the deliveries that wait or were given up, of one agent or of all if agent is "", oldest first.
func (e *Engine) Outbox(ctx context.Context, agent string) iter.Seq2[UnsentDelivery, error] {
	return paged(int64(0), func(d state.Delivery) UnsentDelivery {
		return UnsentDelivery{d.Delivery, d.Attempts, d.Error, d.State == state.Undelivered}
	}, func(after int64) ([]state.Delivery, int64, error) {
		return e.engine.History().Outbox(ctx, agent, after, textPageSize)
	})
}

// An Event records one thing that happened. Fields that do not apply are zero.
type Event struct {
	ID       int64
	Time     time.Time
	Type     string // such as "fired", "skipped", "ended" or "alert"; later releases add more
	Agent    string
	Schedule string // its id
	Turn     int64
	Message  int64
	Channel  wake.Address
	Text     string // the reason or the substance, in words; it may hold outside text
}

// Events yields the events of one agent, or of all if agent is "". It begins after the event
// with the id after, or for 0 at the oldest, and then waits for new ones. A slow reader holds up
// nothing and misses nothing. The sequence ends with the context's error, or [ErrClosed].
func (e *Engine) Events(ctx context.Context, agent string, after int64) iter.Seq2[Event, error] {
	return func(yield func(Event, error) bool) {
		for u, err := range e.engine.Follow(ctx, agent, after) {
			if err != nil {
				yield(Event{}, err)
				return
			}
			if v := u.Event; v != nil && !yield(Event{v.ID, v.Time, string(v.Type), v.Agent, v.Schedule, v.Turn, v.Message, v.Channel, v.Text}, nil) {
				return
			}
		}
	}
}
