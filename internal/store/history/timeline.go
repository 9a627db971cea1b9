package history

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/rouse/rouse/internal/event"
	"github.com/rouse/rouse/internal/rules/schedule"
	"github.com/rouse/rouse/internal/store/db"
	"github.com/rouse/rouse/internal/store/table"
)

// isPassedOver is the condition of the events that say why something did not run.
const isPassedOver = ` type IN ('skipped', 'missed', 'held', 'gated', 'dropped')`

// turnKind is a turn's status, unless its answer has not got through.
const turnKind = ` CASE WHEN id NOT IN (SELECT turn FROM outbox WHERE` + table.IsOpen + ` AND kind = 'answer') THEN status
	WHEN id IN (SELECT turn FROM outbox WHERE` + table.IsOpen + ` AND kind = 'answer' AND state = 'undelivered') THEN 'undelivered' ELSE 'sending' END`

// eventKind is an event's type, unless it tells of a hold on a message that no longer waits.
const eventKind = ` CASE WHEN type = 'held' AND message <> 0 AND NOT EXISTS (SELECT 1 FROM messages m WHERE m.id = events.message
	AND (m.state IN ('ready', 'paused') OR m.state = 'deferred' AND m.hold <> '')) THEN 'released' ELSE type END`

// A Window is the time from From up to To, on the lanes of some agents.
type Window struct {
	From, To time.Time
	Agents   []string
}

// clause returns the condition that a row is in the window by its column at. It takes $1, $2 and $3 from [Window.args].
func (w Window) clause(q *db.Query, at string) string {
	// The cast keeps the planner off the index by agent, which would read all of their history.
	return ` ` + at + ` >= $1 AND ` + at + ` < $2 AND CAST(agent AS TEXT)` + q.OneOf(`$3`, len(w.Agents))
}

func (w Window) args(fourth any) []any { return []any{w.From, w.To, w.Agents, fourth} }

// A Tally counts the turns of one status, or the events of one type, that an agent has in one slot of time.
type Tally struct {
	Agent       string
	Kind        string // see turnKind and eventKind
	Count       int
	First, Last time.Time
	EndedAt     time.Time // of the last turn to end
	Turn        int64     // the latest; zero for events
	Schedule    string    // of one of them
}

// Timeline returns what happened in a window, tallied in slots of the given width
// from 1970 on, with the turns that reach into it from before: those that still run, and each agent's last.
func (r *Reader) Timeline(ctx context.Context, w Window, slot time.Duration) (tallies []Tally, err error) {
	tallyFields := func(t *Tally) []any {
		return []any{&t.Agent, &t.Kind, &t.Count, &t.First, &t.Last, &t.EndedAt, &t.Turn, &t.Schedule}
	}
	err = r.read(ctx, func(q *db.Query) {
		tallies = slices.Concat(
			db.Collect(q.Rows(`SELECT agent,`+turnKind+`, 1, started_at, started_at, ended_at, id, schedule FROM turns
				WHERE id IN (SELECT (SELECT id FROM turns WHERE agent = a.id AND started_at < $1 ORDER BY id DESC LIMIT 1) FROM agents a WHERE a.id`+q.OneOf(`$2`, len(w.Agents))+`
					UNION SELECT turn FROM running WHERE agent`+q.OneOf(`$2`, len(w.Agents))+`)
				AND started_at < $1 AND (status = 'running' OR ended_at > $1)`, w.From, w.Agents), tallyFields),
			db.Collect(q.Rows(`SELECT agent,`+turnKind+`, count(*), min(started_at), max(started_at), max(ended_at), max(id), max(schedule)
				FROM turns WHERE status <> 'checking' AND`+w.clause(q, "started_at")+` GROUP BY agent, 2, started_at / $4`, w.args(slot.Microseconds())...), tallyFields),
			db.Collect(q.Rows(`SELECT agent,`+eventKind+`, count(*), min(time), max(time), NULL, 0, max(schedule)
				FROM events WHERE`+isPassedOver+` AND`+w.clause(q, "time")+` GROUP BY agent, 2, time / $4`, w.args(slot.Microseconds())...), tallyFields))
	})
	return tallies, err
}

// A Moment is a turn in brief, or an event that says why something did not run.
type Moment struct {
	Kind     string // see turnKind and eventKind
	At       time.Time
	Turn     int64 // for an event, only the turn that took what was released
	Schedule string
	Text     string // the reason, or else the start of the answer
}

// Moments returns the first few of what happened in a window, oldest first.
func (r *Reader) Moments(ctx context.Context, w Window, limit int) (moments []Moment, err error) {
	err = r.read(ctx, func(q *db.Query) {
		for scan := range q.Rows(`SELECT`+turnKind+`, started_at, id, schedule, coalesce(nullif(error, ''), answer)
			FROM turns WHERE status <> 'checking' AND`+w.clause(q, "started_at")+` ORDER BY started_at, id LIMIT $4`, w.args(limit)...) {
			var m Moment
			scan(&m.Kind, &m.At, &m.Turn, &m.Schedule, &m.Text)
			m.Text = fmt.Sprintf("%.200s", m.Text) // not in SQL, where SQLite would stop at a NUL
			moments = append(moments, m)
		}
		for _, e := range table.Events(q, isPassedOver+` AND`+w.clause(q, "time")+` ORDER BY time, id LIMIT $4`, w.args(limit)...) {
			m := Moment{Kind: string(e.Type), At: e.Time, Schedule: e.Schedule, Text: e.Text}
			if e.Type == event.TypeHeld {
				q.Row(`SELECT`+eventKind+`, coalesce((SELECT t.id FROM messages m JOIN turns t ON t.id = m.turn
					WHERE m.id = events.message AND t.started_at >= events.time AND t.status <> 'checking'), 0) FROM events WHERE id = $1`, e.ID)(&m.Kind, &m.Turn)
			}
			moments = append(moments, m)
		}
	})
	slices.SortStableFunc(moments, func(a, b Moment) int { return cmp.Compare(a.At.UnixMicro(), b.At.UnixMicro()) })
	return moments[:min(len(moments), limit)], err
}

// Armed returns the soonest few schedules that fire before a window ends, without their bodies.
func (r *Reader) Armed(ctx context.Context, w Window, limit int) (armed []schedule.Record, err error) {
	err = r.read(ctx, func(q *db.Query) {
		armed = table.Bodiless(q, table.IsArmed+` AND agent`+q.OneOf(`$1`, len(w.Agents))+` AND next_at < $2 ORDER BY next_at, agent, key LIMIT $3`, w.Agents, w.To, limit)
		armed = slices.DeleteFunc(withJobs(q, armed), schedule.Record.Waits)
	})
	return armed, err
}
