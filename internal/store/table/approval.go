package table

import (
	"github.com/rouse/rouse/internal/rules/approval"
	"github.com/rouse/rouse/internal/rules/state"
	"github.com/rouse/rouse/internal/store/db"
	"github.com/rouse/rouse/internal/text/advice"
	"github.com/rouse/rouse/internal/text/refusal"
)

// The conditions on a request for approval. One that stands does so only while its job exists.
const (
	IsUndecided = ` verdict = 'open'`
	IsStanding  = ` standing AND (job_key = 0 OR EXISTS (SELECT 1 FROM schedules WHERE key = job_key))`
)

const requestColumns = `id, agent, job_key, conversation, asker, turn, schedule, channel, verdict, standing, asked_at, expires_at, digest, tool, input`

var (
	openRequests  = insert("approvals", requestColumns)
	closeRequests = update("approvals", `id, verdict, standing`)
)

// Requests returns the requests for approval that meet a condition, oldest first.
func Requests(q *db.Query, where string, args ...any) []approval.Request {
	return db.Collect(q.Rows(`SELECT `+requestColumns+` FROM approvals WHERE `+where+` ORDER BY id`, args...),
		func(r *approval.Request) []any {
			return []any{
				&r.ID, &r.Agent, &r.JobKey, &r.Conversation, &r.Asker, &r.Turn, &r.Job, &r.SentTo, &r.Verdict, &r.Always,
				&r.AskedAt, &r.ExpiresAt, &r.Digest, &r.Tool, &r.Input,
			}
		})
}

// FindRequest returns the request with an id.
func FindRequest(q *db.Query, id int64) (approval.Request, error) {
	for _, r := range Requests(q, `id = $1`, id) {
		return r, nil
	}
	return approval.Request{}, advice.Attach(refusal.NotFound.Errorf("there is no request %d", id), advice.ListApprovals.Step())
}

func writeRequests(t *db.Tx, c *state.Changes) {
	t.Write(openRequests, db.Map(c.Asked, func(r approval.Request) []any {
		return []any{r.ID, r.Agent, r.JobKey, r.Conversation, r.Asker, r.Turn, r.Job, r.SentTo, r.Verdict, r.Always, r.AskedAt, r.ExpiresAt, r.Digest, r.Tool, r.Input}
	}))
	for _, r := range c.Asked {
		t.Exec(`UPDATE running SET asked = TRUE WHERE agent = $1 AND turn = $2`, r.Agent, r.Turn)
	}
	t.Write(closeRequests, db.Map(c.Decided, func(r approval.Request) []any { return []any{r.ID, r.Verdict, r.Always} }))
	for _, r := range c.Decided {
		t.Exec(`DELETE FROM outbox WHERE turn = $1 AND approval = $2 AND`+IsOpen, r.Turn, r.ID)
	}
}
