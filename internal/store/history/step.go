package history

import (
	"math"
	"slices"
	"strings"
	"time"

	"github.com/rouse/rouse/internal/event"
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

// A Step is a message with its events and turns, or else an event that posted no message.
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

func readMessageStart(q *db.Query, id int64) (inbox.Message, bool) {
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

// lifespan returns the ids of the first and the last event of the latest schedule with an id. A schedule that replaced one of the
// same name, and any appointment, counts from the start of its predecessor.
func lifespan(q *db.Query, agent, id string) (born, died int64) {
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
		born, died := lifespan(q, agent, scheduleID)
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
	fillSteps(q, agent, steps)
	return steps
}

// readStep returns a message with its last turn.
func readStep(q *db.Query, message int64) (Step, bool) {
	m, ok := readMessageStart(q, message)
	step := Step{Message: &m}
	if last, ok := readTry(q, m.Turn); ok {
		step.Tries = []Try{last}
	}
	return step, ok
}

// fillSteps gives the steps their earlier turns, and their events. It reads the agent's events once for all of them.
func fillSteps(q *db.Query, agent string, steps []Step) {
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
