package history

import (
	"cmp"
	"context"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/rouse/rouse/internal/event"
	"github.com/rouse/rouse/internal/rules/approval"
	"github.com/rouse/rouse/internal/rules/inbox"
	"github.com/rouse/rouse/internal/rules/schedule"
	"github.com/rouse/rouse/internal/rules/state"
	"github.com/rouse/rouse/internal/store/db"
	"github.com/rouse/rouse/internal/store/table"
	"github.com/rouse/rouse/internal/text/words"
	"github.com/rouse/rouse/wake"
)

// maxSteps bounds how far back a trail goes through steps that took no turn.
const maxSteps = 1000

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

// A Step is a message with all that befell it, or else an event that posted none.
type Step struct {
	Event   event.Event
	Message *inbox.Message // with only the start of its text
	Events  []event.Event  // what held or ended the message, and the tool calls and notices of its turns
	Tries   []Try          // oldest first
}

// A Try is a turn with only the start of its answer.
type Try struct {
	ID         int64
	Agent      string
	Status     event.Status
	Attempt    int
	StartedAt  time.Time
	Usage      wake.Usage
	Messages   []int64
	Reason     string
	Answer     string
	Tree       event.Tree
	Files      []string // the names of the answer's
	Channels   []wake.Address
	Deliveries []state.Delivery // of the answer, without their text
}

// Checking reports whether the turn has got no further than its check.
func (t Try) Checking() bool { return t.Status == event.Checking }

// maxShown is how many bytes of a message or an answer a trail keeps. They are cut
// here and not in SQL, since SQLite's functions stop at a NUL, which a stored text may have.
const maxShown = 16 << 10

func readSketch(q *db.Query, id int64) (inbox.Message, bool) {
	for _, m := range table.Messages(q, id) {
		m.DueAt, m.Sender, m.Enclosed, m.Body = m.WakeupDue(), "", "", strings.Clone(words.Prefix(m.Body, maxShown))
		return m, true
	}
	return inbox.Message{}, false
}

func readTry(q *db.Query, id int64) (t Try, ok bool) {
	ok = q.Row(`SELECT id, agent, status, attempt, started_at, input_tokens, output_tokens, usd, messages, channels, error, answer, tree
		FROM turns WHERE id = $1`, id)(&t.ID, &t.Agent, &t.Status, &t.Attempt, &t.StartedAt,
		&t.Usage.InputTokens, &t.Usage.OutputTokens, &t.Usage.USD, db.JSON(&t.Messages), db.JSON(&t.Channels), &t.Reason, &t.Answer, db.JSON(&t.Tree))
	t.Answer = strings.Clone(words.Prefix(t.Answer, maxShown))
	if len(t.Channels) > 0 {
		t.Deliveries = table.Deliveries(q, `turn = $1 AND kind = 'answer' ORDER BY seq`, id)
		t.Files = inbox.FileNames(table.Files(q, "turn", id))
	}
	for i := range t.Deliveries {
		t.Deliveries[i].Text = ""
	}
	return t, ok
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
		r.standing(q, &t, agent)
		t.Steps = recentSteps(q, agent, t.ScheduleID, n)
		if leaderAgent, leader, follows := strings.Cut(e.Follows, "/"); follows {
			t.LeaderGone = !q.Row(`SELECT 1 FROM schedules WHERE agent = $1 AND name = $2 AND`+table.IsListed, leaderAgent, leader)(new(int))
		}
		t.Chain = chain(q, cmp.Or(e.Cause, lastBooking(q, t), lastCue(t)))
	})
	return t, cmp.Or(failed, err)
}

// AgentTrail is like [Reader.ScheduleTrail] for all that came to an agent's inbox.
func (r *Reader) AgentTrail(ctx context.Context, agent string, n int) (t Trail, err error) {
	err = r.read(ctx, func(q *db.Query) {
		r.standing(q, &t, agent)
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
		r.standing(q, &t, turn.Agent)
		for _, message := range turn.Messages[max(len(turn.Messages)-n, 0):] {
			if step, ok := readStep(q, message); ok {
				t.Steps = append(t.Steps, step)
			}
		}
		fill(q, turn.Agent, t.Steps)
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

// lastCue returns the turn that a follower last came after, if it has.
func lastCue(t Trail) (turn int64) {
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

func (r *Reader) standing(q *db.Query, t *Trail, agent string) {
	t.Agent.ID, t.Agent.Hold = agent, table.HoldsInForce(q, r.now())[agent]
	t.Approvals = table.Requests(q, table.IsUndecided+` AND agent = $1`, agent)
	q.Row(`SELECT active, paused, resume_at, max_turns, own_zone FROM agents WHERE id = $1`, agent)(
		&t.Agent.Active, &t.Agent.Paused, &t.Agent.ResumeAt, &t.Agent.Parallel, &t.Agent.TimeZone)
	t.Agent.Turns = table.Ongoing(q, `r.agent = $1`, agent)[agent]
}

// life returns the ids of the events between which the latest schedule with an id has
// existed. One that was booked in place of another goes on with that one's life, as does every appointment.
func life(q *db.Query, agent, id string) (born, died int64) {
	_, name, _ := strings.Cut(id, "/")
	var latest, since int64
	q.Row(`SELECT coalesce(max(id), 0) FROM events WHERE agent = $1 AND schedule = $2 AND type = 'scheduled'`, agent, id)(&latest)
	for _, e := range table.Events(q, `agent = $1 AND schedule = $2 AND kind = 'unscheduled' AND id < $3 ORDER BY id DESC LIMIT $4`, agent, id, latest, maxSteps) {
		if e.Fact != (event.Unscheduled{Cause: event.ByNamesake}) && !schedule.IsAppointment(name) {
			q.Row(`SELECT min(id) FROM events WHERE agent = $1 AND schedule = $2 AND type = 'scheduled' AND id > $3`, agent, id, e.ID)(&since)
			break
		}
	}
	q.Row(`SELECT coalesce(min(id), 0), coalesce(max(id), 0) FROM events WHERE agent = $1 AND schedule = $2 AND id >= $3`, agent, id, since)(&born, &died)
	if q.Row(`SELECT 1 FROM schedules WHERE agent = $1 AND name = $2 AND`+table.IsListed, agent, name)(new(int)) {
		died = math.MaxInt64
	}
	return born, died
}

// recentSteps returns the latest steps of a schedule, or of the whole agent for "".
// The oldest of the messages that still wait are among them, however old.
func recentSteps(q *db.Query, agent, scheduleID string, n int) (steps []Step) {
	events, eventArgs := `agent = $2`, []any{maxSteps, agent}
	messages, messageArgs := `agent = $2`, []any{n, agent}
	if scheduleID != "" {
		born, died := life(q, agent, scheduleID)
		events += ` AND id >= $4 AND (schedule = $3 OR schedule = '' AND type IN ('paused', 'resumed') AND id < $5)`
		eventArgs = append(eventArgs, scheduleID, born, died)
		messages, messageArgs = messages+` AND schedule = $3`, append(messageArgs, scheduleID)
	}
	waiting := db.Column[int64](q.Rows(`SELECT id FROM messages WHERE `+messages+` AND ended_at IS NULL ORDER BY id LIMIT $1`, messageArgs...))
	starts := table.Events(q, events+` AND (
			message <> 0 AND type IN ('fired', 'received', 'worker') OR
			message = 0 AND type IN ('skipped', 'missed', 'dropped', 'paused', 'resumed', 'unscheduled') AND kind <> 'discarded' OR kind = 'returned')
		ORDER BY id DESC LIMIT $1`, eventArgs...)

	for _, e := range starts {
		if n == 0 {
			break
		}
		if e.Message == 0 {
			steps = append(steps, Step{Event: e})
		} else if step, ok := readStep(q, e.Message); ok {
			steps, n = append(steps, step), n-len(step.Tries)
			waiting = slices.DeleteFunc(waiting, func(id int64) bool { return id == e.Message })
		}
	}
	for _, id := range slices.Backward(waiting) {
		if step, ok := readStep(q, id); ok {
			steps = append(steps, step)
		}
	}
	slices.Reverse(steps)
	fill(q, agent, steps)
	return steps
}

// readStep returns a message with its last turn.
func readStep(q *db.Query, message int64) (Step, bool) {
	m, ok := readSketch(q, message)
	step := Step{Message: &m}
	if last, ok := readTry(q, m.Turn); ok {
		step.Tries = []Try{last}
	}
	return step, ok
}

// fill gives the steps their earlier turns, and their events. It reads the agent's events once for all of them.
func fill(q *db.Query, agent string, steps []Step) {
	var since time.Time
	byMessage, byTurn := map[int64]*Step{}, map[int64][]*Step{}
	for i := range steps {
		if m := steps[i].Message; m != nil {
			if byMessage[m.ID] = &steps[i]; since.IsZero() || m.PostedAt.Before(since) {
				since = m.PostedAt
			}
			byTurn[m.Turn] = append(byTurn[m.Turn], &steps[i])
		}
	}
	retried := map[int64]bool{}
	for scan := range q.Rows(table.SelectEvents+`agent = $1 AND id >= (SELECT min(id) FROM events WHERE time >= $2)
		AND type IN ('held', 'gated', 'missed', 'skipped', 'dropped', 'failed', 'retried', 'tool', 'refused', 'notice', 'approval') ORDER BY id`, agent, since) {
		e, _ := table.ScanEvent(scan)
		if step, ok := byMessage[e.Message]; ok {
			step.Events = append(step.Events, e)
			retried[e.Message] = retried[e.Message] || e.Type == event.TypeRetried
		} else if _, discarded := e.Fact.(event.Discarded); discarded || e.Type == event.TypeTool || e.Type == event.TypeRefused || e.Type == event.TypeNotice || e.Type == event.TypeApproval {
			for _, step := range byTurn[e.Turn] {
				step.Events = append(step.Events, e)
			}
		}
	}
	for id, step := range byMessage {
		if step.Message.Attempts > 1 || retried[id] {
			step.Tries = append(earlierTries(q, agent, *step.Message), step.Tries...)
		}
	}
}

func earlierTries(q *db.Query, agent string, m inbox.Message) (tries []Try) {
	var ids []int64
	for scan := range q.Rows(`SELECT id, messages FROM turns WHERE agent = $1 AND id < $2
		AND id >= (SELECT min(id) FROM turns WHERE started_at >= $3) ORDER BY id`, agent, m.Turn, m.PostedAt) {
		var id int64
		var messages []int64
		if scan(&id, db.JSON(&messages)) && slices.Contains(messages, m.ID) {
			ids = append(ids, id)
		}
	}
	for _, id := range ids {
		if try, ok := readTry(q, id); ok {
			tries = append(tries, try)
		}
	}
	return tries
}
