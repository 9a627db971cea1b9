package history

import (
	"cmp"
	"context"
	"strings"
	"time"

	"github.com/rouse/rouse/internal/event"
	"github.com/rouse/rouse/internal/rules/approval"
	"github.com/rouse/rouse/internal/rules/schedule"
	"github.com/rouse/rouse/internal/rules/state"
	"github.com/rouse/rouse/internal/store/db"
	"github.com/rouse/rouse/internal/store/table"
	"github.com/rouse/rouse/wake"
)

// A Trail is what the records hold on a schedule, an agent or a turn, read in one view.
type Trail struct {
	Agent struct {
		ID             string
		TimeZone       string // its own, if it has one
		Active, Paused bool
		ResumeAt       time.Time       // when its pause ends by itself, if it does
		Turns          []state.Ongoing // that it is in, oldest first
		Parallel       int             // how many it may be in
		Hold           event.Hold      // that keeps it from starting turns, if one does
	}
	ScheduleID string
	Schedule   *schedule.Record // nil if it is gone
	Left       time.Time        // when it left the config, if it lies dormant for that
	Turn       *Try
	Approvals  []approval.Request // the agent's open ones

	Steps      []Step // oldest first
	LeaderGone bool   // the schedule follows one that is over or removed
	Chain      Chain  // of the latest booking
}

// ScheduleTrail returns the trail of a schedule, back to the latest n steps that
// took a turn. One that is gone has a trail for as long as its events are kept.
func (r *Reader) ScheduleTrail(ctx context.Context, agent, name string, n int) (t Trail, err error) {
	failed := r.read(ctx, func(q *db.Query) {
		var e schedule.Record
		if e, err = findSchedule(q, agent, name); err == nil {
			t.ScheduleID, t.Schedule = e.ID(), &e
		} else if t.ScheduleID = formerID(q, agent, name); t.ScheduleID == "" {
			return
		}
		err = nil
		q.Row(`SELECT left_at FROM schedules WHERE agent = $1 AND agent || '/' || name = $2 AND NOT spent`, agent, t.ScheduleID)(&t.Left)
		r.fillAgent(q, &t, agent)
		t.Steps = recentSteps(q, agent, t.ScheduleID, n)
		if leaderAgent, leader, follows := strings.Cut(e.Follows, "/"); follows {
			t.LeaderGone = !q.Row(`SELECT 1 FROM schedules WHERE agent = $1 AND name = $2 AND`+table.IsListed, leaderAgent, leader)(new(int))
		}
		t.Chain = chain(q, cmp.Or(e.Cause, lastBooking(q, t), lastLeaderTurn(t)))
	})
	return t, cmp.Or(failed, err)
}

// AgentTrail is like [Reader.ScheduleTrail] for all that came to an agent's inbox.
func (r *Reader) AgentTrail(ctx context.Context, agent string, n int) (t Trail, err error) {
	err = r.read(ctx, func(q *db.Query) {
		r.fillAgent(q, &t, agent)
		t.Steps = recentSteps(q, agent, "", n)
	})
	return t, err
}

// TurnTrail returns the trail of the last n messages of a turn.
func (r *Reader) TurnTrail(ctx context.Context, id int64, n int) (t Trail, err error) {
	err = r.read(ctx, func(q *db.Query) {
		turn, ok := readTry(q, id)
		if !ok {
			return
		}
		t.Turn = &turn
		r.fillAgent(q, &t, turn.Agent)
		for _, message := range turn.Messages[max(len(turn.Messages)-n, 0):] {
			if step, ok := readStep(q, message); ok {
				t.Steps = append(t.Steps, step)
			}
		}
		fillSteps(q, turn.Agent, t.Steps)
		m, _ := lead(causes(q), turn.Messages)
		t.Chain = chain(q, m.Cause)
	})
	if err == nil && t.Turn == nil {
		err = noTurn(id)
	}
	return t, err
}

// formerID returns the id of a schedule that is gone, or "" if nothing is known of it.
func formerID(q *db.Query, agent, name string) (id string) {
	if !q.Row(`SELECT agent || '/' || name FROM schedules WHERE agent = $1 AND lower(name) = lower($2) AND (spent OR left_at IS NOT NULL)`, agent, name)(&id) {
		q.Row(`SELECT schedule FROM events WHERE agent = $1 AND lower(schedule) = lower($2) ORDER BY id DESC LIMIT 1`, agent, agent+"/"+name)(&id)
	}
	return id
}

// lastLeaderTurn returns the leader's turn that last fired a follower, or zero.
func lastLeaderTurn(t Trail) (turn int64) {
	for _, step := range t.Steps {
		if m := step.Message; m != nil && m.Kind == wake.Follow {
			turn = max(turn, m.Cause)
		}
	}
	return turn
}

// lastBooking returns the turn that booked a schedule that is gone, if one did.
func lastBooking(q *db.Query, t Trail) (turn int64) {
	if t.Schedule == nil {
		q.Row(`SELECT turn FROM events WHERE agent = $1 AND schedule = $2 AND type = 'scheduled' ORDER BY id DESC LIMIT 1`, t.Agent.ID, t.ScheduleID)(&turn)
	}
	return turn
}

func (r *Reader) fillAgent(q *db.Query, t *Trail, agent string) {
	t.Agent.ID, t.Agent.Hold = agent, table.HoldsInForce(q, r.now())[agent]
	t.Approvals = table.Requests(q, table.IsUndecided+` AND agent = $1`, agent)
	q.Row(`SELECT active, paused, resume_at, max_turns, own_zone FROM agents WHERE id = $1`, agent)(
		&t.Agent.Active, &t.Agent.Paused, &t.Agent.ResumeAt, &t.Agent.Parallel, &t.Agent.TimeZone)
	t.Agent.Turns = table.Ongoing(q, `r.agent = $1`, agent)[agent]
}
