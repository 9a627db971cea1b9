package history

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/rouse/rouse/internal/event"
	"github.com/rouse/rouse/internal/rules/inbox"
	"github.com/rouse/rouse/internal/rules/state"
	"github.com/rouse/rouse/internal/store/db"
	"github.com/rouse/rouse/internal/store/table"
	"github.com/rouse/rouse/internal/text/advice"
	"github.com/rouse/rouse/internal/text/refusal"
	"github.com/rouse/rouse/wake"
)

// A TurnRecord is what is kept of one attempt.
type TurnRecord struct {
	ID           int64
	Agent        string
	Conversation string
	Status       event.Status
	Attempt      int
	StartedAt    time.Time
	EndedAt      time.Time // after a crash, when it is last known to have run
	RetriedIn    int64     // the latest turn that has taken its messages again, if one has
	Messages     []inbox.Message
	Failure      event.FailureKind
	Reason       string // why it failed or was silent
	Log          string // what a program printed as it failed
	Answer       string
	Channels     []wake.Address // where the answer was sent
	Usage        wake.Usage
	Calls        []state.Call
	Tree         event.Tree   // the run's, if it had changed one
	Received     []inbox.File // with the messages
	Attached     []inbox.File // to the answer

	// Prompt and Deliveries are filled only by [Reader.Turn].
	Prompt     string
	Deliveries []state.Delivery

	messageIDs []int64
}

// ReasonAndLog returns the reason, with the log on the lines after it.
func (t TurnRecord) ReasonAndLog() string { return strings.TrimSpace(t.Reason + "\n" + t.Log) }

// turns returns the records that meet a condition, each with its messages.
func turns(q *db.Query, where string, args ...any) []TurnRecord {
	found := db.Collect(q.Rows(`SELECT id, agent, conversation, status, attempt, started_at, ended_at, input_tokens, output_tokens, usd,
			messages, channels, failure, error, log, tree, calls, answer FROM turns WHERE status <> 'checking' AND `+where, args...),
		func(t *TurnRecord) []any {
			return []any{
				&t.ID, &t.Agent, &t.Conversation, &t.Status, &t.Attempt, &t.StartedAt, &t.EndedAt,
				&t.Usage.InputTokens, &t.Usage.OutputTokens, &t.Usage.USD,
				db.JSON(&t.messageIDs), db.JSON(&t.Channels), &t.Failure, &t.Reason, &t.Log, db.JSON(&t.Tree), db.JSON(&t.Calls), &t.Answer,
			}
		})
	var ids []int64
	for _, t := range found {
		ids = append(ids, t.messageIDs...)
	}
	messages := map[int64]inbox.Message{}
	for _, m := range table.Messages(q, ids...) {
		messages[m.ID] = m
	}
	for i, t := range found {
		for _, id := range t.messageIDs {
			if m, ok := messages[id]; ok {
				found[i].Messages = append(found[i].Messages, m)
			}
		}
	}
	addFiles(q, found, ids)
	addRetries(q, found)
	return found
}

// addRetries sets RetriedIn. It passes over a turn that has got no further than its check, which the history lacks.
func addRetries(q *db.Query, records []TurnRecord) {
	var later []int64
	for _, t := range records {
		for _, m := range t.Messages {
			if m.Turn > t.ID {
				later = append(later, m.Turn)
			}
		}
	}
	if later == nil {
		return
	}
	kept := db.Column[int64](q.Rows(`SELECT id FROM turns WHERE status <> 'checking' AND id`+q.OneOf(`$1`, len(later)), later))
	for i, t := range records {
		for _, m := range t.Messages {
			if m.Turn > t.ID && slices.Contains(kept, m.Turn) {
				records[i].RetriedIn = max(records[i].RetriedIn, m.Turn)
			}
		}
	}
}

func noTurn(id int64) error {
	return advice.Attach(refusal.NotFound.Errorf("there is no turn %d", id), advice.ListTurns.Step())
}

// Turns returns a page of an agent's turns, or of all for "", oldest first.
func (r *Reader) Turns(ctx context.Context, agent string, page Page) ([]TurnRecord, error) {
	return r.turnPage(ctx, ``, agent, page)
}

// turnPage is [Reader.Turns] with a filter, which is empty or a condition that ends in AND.
func (r *Reader) turnPage(ctx context.Context, filter, agent string, page Page) (found []TurnRecord, err error) {
	err = r.read(ctx, func(q *db.Query) {
		clause, args := page.clause(agent)
		found = turns(q, filter+clause, args...)
	})
	return oldestFirst(page, found), err
}

// Turn returns all that is recorded of one turn.
func (r *Reader) Turn(ctx context.Context, id int64) (t TurnRecord, err error) {
	err = r.read(ctx, func(q *db.Query) {
		for _, t = range turns(q, `id = $1`, id) {
			q.Row(`SELECT prompt FROM turns WHERE id = $1`, id)(&t.Prompt)
			t.Deliveries = table.Deliveries(q, `turn = $1 ORDER BY seq`, id)
		}
	})
	if err == nil && t.ID == 0 {
		err = noTurn(id)
	}
	return t, err
}
