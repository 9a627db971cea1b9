package history

import (
	"context"
	"slices"
	"time"

	"github.com/rouse/rouse/internal/event"
	"github.com/rouse/rouse/internal/store/db"
	"github.com/rouse/rouse/internal/store/table"
)

// A Concern is work that is stuck, of one kind, agent and schedule.
type Concern struct {
	Kind     string // "suspended", "failed", "held", "retrying" or "paused"
	Agent    string
	Schedule string    // its id, if the work is one schedule's
	Count    int       // of messages; of a cron, the occurrences that failed in a row
	Turn     int64     // the latest that failed, if one did
	Since    time.Time // when it last failed, or else when it began to wait
	Until    time.Time // when it goes on by itself, if it does
	Reason   string
}

// Each of these selects up to $1 of one kind of Concern, without its reason.
const (
	// Schedules that paused themselves. One that has succeeded since is given no failed turn.
	selectSuspended = `SELECT 'suspended', s.agent, s.agent || '/' || s.name, s.paused_after,
		coalesce((SELECT max(turn) FROM messages WHERE agent = s.agent AND state = 'failed' AND schedule = s.agent || '/' || s.name AND s.failures > 0), 0), s.last_at, NULL
	FROM schedules s WHERE s.paused_after > 0 AND NOT s.dormant AND NOT s.spent ORDER BY s.last_at DESC LIMIT $1`

	// A cron's failures are over once it has run well again, is resumed or is gone, though their messages are kept.
	selectFailed = `SELECT 'failed', m.agent, m.schedule, CASE WHEN max(s.failures) < count(*) THEN max(s.failures) ELSE count(*) END, max(m.turn), max(m.ended_at), NULL
	FROM messages m JOIN agents a ON a.id = m.agent LEFT JOIN schedules s ON s.key = m.schedule_key AND m.kind = 'cron'
	WHERE m.state = 'failed' AND a.active AND (m.kind <> 'cron' OR s.failures > 0 AND s.paused_after = 0 AND NOT s.dormant)
	GROUP BY m.agent, m.schedule ORDER BY max(m.ended_at) DESC LIMIT $1`

	// A message that has had no turn only waits a moment for more from its sender.
	selectRetrying = `SELECT 'retrying', m.agent, m.schedule, count(*), max(m.turn), min(m.posted_at), min(m.until)
	FROM messages m JOIN agents a ON a.id = m.agent WHERE m.state = 'deferred' AND a.active AND m.hold = '' AND m.turn <> 0
	GROUP BY m.agent, m.schedule ORDER BY m.agent, m.schedule LIMIT $1`

	selectPaused = `SELECT 'paused', agent, '', count(*), 0, min(posted_at), NULL
	FROM messages WHERE agent IN (SELECT id FROM agents WHERE active AND paused) AND` + table.IsReady + `
	GROUP BY agent ORDER BY agent LIMIT $1`
)

// Concerns returns what is stuck, the gravest first, with at most limit of each kind.
func (r *Reader) Concerns(ctx context.Context, limit int) (concerns []Concern, err error) {
	err = r.read(ctx, func(q *db.Query) {
		selected := func(statement string) []Concern {
			return db.Collect(q.Rows(statement, limit), func(c *Concern) []any {
				return []any{&c.Kind, &c.Agent, &c.Schedule, &c.Count, &c.Turn, &c.Since, &c.Until}
			})
		}
		concerns = slices.Concat(selected(selectSuspended), selected(selectFailed), atLimits(held(q), limit), selected(selectRetrying), selected(selectPaused))
		for i := range concerns {
			if c := &concerns[i]; c.Turn != 0 {
				q.Row(`SELECT error FROM turns WHERE id = $1`, c.Turn)(&c.Reason)
			}
		}
	})
	return concerns, err
}

// atLimits returns a Concern for each of the first few holds. What quiet hours hold is as the operator wants it.
func atLimits(all []Held, limit int) (concerns []Concern) {
	for _, h := range all {
		if h.Hold.Kind != event.QuietHours && len(concerns) < limit {
			concerns = append(concerns, Concern{
				Kind: "held", Agent: h.Agent, Schedule: h.Hold.Schedule, Count: h.Count, Since: h.Since, Until: h.Hold.Until.Time().UTC(), Reason: event.Words(h.Hold),
			})
		}
	}
	return concerns
}
