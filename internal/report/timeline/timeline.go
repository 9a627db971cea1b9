// Package timeline works out the web page's overview: what ran, what did not and what is
// coming, gathered in slots of time.
package timeline

import (
	"cmp"
	"iter"
	"maps"
	"slices"
	"time"

	"github.com/rouse/rouse/internal/rules/schedule"
	"github.com/rouse/rouse/internal/store/history"
	"github.com/rouse/rouse/wake"
)

const (
	kindRunning = "running"
	kindComing  = "coming"
)

// bySeverity lists the kinds of turn, and of occurrence that did not run, mildest first.
var bySeverity = []string{"silent", "ok", "sending", "stopped", "interrupted", "undelivered", "failed", "released", "gated", "dropped", "skipped", "held", "missed"}

// A Mark stands for one slot's turns, for what did not run in it, or for its coming wakeups.
type Mark struct {
	Kind        string // of several, the most severe
	Count       int
	First, Last time.Time
	EndedAt     time.Time
	Turn        int64  // set if it stands for one turn
	Schedule    string // set if it stands for one thing
}

// A Board gathers marks, so that its size depends on the number of slots and not on the history.
type Board struct {
	from, to time.Time
	slot     time.Duration
	lanes    map[string]map[cell]Mark // by agent
}

// A cell is one slot of one row of a lane. Slots count from 1970, so marks keep their place as the period moves.
type cell struct {
	row  string
	slot int64
}

// NewBoard cuts a period into slots.
func NewBoard(from, to time.Time, slots int) Board {
	return Board{from, to, max(to.Sub(from)/time.Duration(slots), time.Millisecond), map[string]map[cell]Mark{}}
}

// Slot returns the width of a slot.
func (b Board) Slot() time.Duration { return b.slot }

func (b Board) slotOf(t time.Time) int64 { return t.UnixMicro() / b.slot.Microseconds() }

// Add puts a mark in an agent's lane, merged with any that is in the same cell.
func (b Board) Add(agent string, m Mark) {
	at := cell{"not run", b.slotOf(m.First)}
	switch {
	case m.Kind == kindComing || m.Kind == kindRunning:
		at.row = m.Kind
	case m.Turn != 0:
		at.row = "ended"
	}
	if b.lanes[agent] == nil {
		b.lanes[agent] = map[cell]Mark{}
	}
	if other, taken := b.lanes[agent][at]; taken {
		m = m.merge(other)
	}
	if m.Count > 1 {
		m.Turn, m.Schedule = 0, ""
	}
	b.lanes[agent][at] = m
}

func (m Mark) merge(other Mark) Mark {
	if slices.Index(bySeverity, other.Kind) > slices.Index(bySeverity, m.Kind) {
		m.Kind = other.Kind
	}
	m.Count += other.Count
	m.First = slices.MinFunc([]time.Time{m.First, other.First}, time.Time.Compare)
	m.Last = slices.MaxFunc([]time.Time{m.Last, other.Last}, time.Time.Compare)
	m.EndedAt = slices.MaxFunc([]time.Time{m.EndedAt, other.EndedAt}, time.Time.Compare)
	return m
}

// AddComing marks each slot in which a schedule will fire. It works out at most
// two times for a slot, however often the schedule fires.
func (b Board) AddComing(s schedule.Record) {
	for from := b.from; from.Before(b.to); {
		var m Mark
		var slotEnd time.Time
		for at := range wakeups(s, from, b.to) {
			if m.Count == 0 {
				m = Mark{Kind: kindComing, Count: 1, First: at, Last: at, Schedule: s.ID()}
				slotEnd = time.UnixMicro((b.slotOf(at) + 1) * b.slot.Microseconds()).UTC()
				continue
			}
			if at.Before(slotEnd) {
				m.Last = slotEnd.Add(-time.Microsecond)
			}
			break
		}
		if m.Count == 0 {
			return
		}
		b.Add(s.Agent, m)
		from = slotEnd
	}
}

// Lane returns an agent's marks, oldest first.
func (b Board) Lane(agent string) []Mark {
	return slices.SortedFunc(maps.Values(b.lanes[agent]), func(a, b Mark) int {
		return cmp.Or(a.First.Compare(b.First), cmp.Compare(a.Kind, b.Kind))
	})
}

// Moments adds the coming wakeups of a period to what has happened in it, and returns the earliest, up to limit.
func Moments(past []history.Moment, armed []schedule.Record, from, to time.Time, limit int) []history.Moment {
	moments := slices.Clone(past)
	for _, s := range armed {
		text, n := schedule.Trigger(s.Schedule), 0
		for at := range wakeups(s, from, to) {
			moments = append(moments, history.Moment{Kind: kindComing, At: at, Schedule: s.ID(), Text: text})
			if n++; n == limit {
				to = at // nothing later can be among the earliest
				break
			}
		}
	}
	slices.SortStableFunc(moments, func(a, b history.Moment) int { return a.At.Compare(b.At) })
	return moments[:min(len(moments), limit)]
}

// wakeups yields the times in a period at which an armed schedule has yet to fire.
func wakeups(s schedule.Record, from, to time.Time) iter.Seq[time.Time] {
	return func(yield func(time.Time) bool) {
		after := from.Add(-time.Nanosecond)
		if next := s.Coming(); next.After(after) {
			if after = next; !after.Before(to) || !yield(after.UTC()) {
				return
			}
		}
		if s.Kind != wake.Cron {
			return
		}
		for at := range s.Times(after) {
			if !at.Before(to) || !yield(at.UTC()) {
				return
			}
		}
	}
}
