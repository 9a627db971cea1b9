package store

import (
	"cmp"
	"context"
	"slices"

	"github.com/rouse/rouse/internal/event"
	"github.com/rouse/rouse/internal/rules/approval"
	"github.com/rouse/rouse/internal/rules/inbox"
	"github.com/rouse/rouse/internal/rules/state"
	"github.com/rouse/rouse/internal/store/table"
	"github.com/rouse/rouse/internal/text/refusal"
	"github.com/rouse/rouse/wake"
)

// Ask returns the standing approval of a turn's call, if it has one. Else it opens
// a request and sends it to an operator or, without mayOpen, returns one that has expired.
func (s *Store) Ask(ctx context.Context, c state.Claim, call approval.Call, mayOpen bool) (r approval.Request, err error) {
	err = s.writeFor(ctx, c.Agent.ID, func(t *tx) error {
		if err := t.checkLease(&c); err != nil {
			return err
		}
		s := t.newSet()
		runs := t.loadRuns(s, `agent = $1 AND turn = $2 AND NOT stopped`, c.Agent.ID, c.ID)
		if len(runs) == 0 || t.Err() != nil {
			return cmp.Or(t.Err(), refusal.Conflict.Errorf("turn %d is over", c.ID))
		}
		job := s.Messages(c.Batch.IDs()).Origin().Job // as it is named now, since a reload may have renamed it
		s.LoadSchedules(table.Namesakes(t.Query, []wake.Schedule{{Agent: c.Agent.ID, Name: job}})...)
		r = s.NewRequest(c, job, call)
		switch standing := t.standingFor(r); {
		case len(standing) > 0:
			r.ID, r.Verdict = standing[0].ID, event.Approved
			s.Record(r.About(), event.Preapproved{Request: r.Brief()})
		case mayOpen:
			r.ID = t.Reserve("approvals", "id", 1)()[0]
			r = s.Ask(r, c.Batch.Route())
		default:
			r.Verdict = event.Expired
		}
		t.apply(s)
		return nil
	})
	return r, err
}

// standingFor returns the standing approvals that cover a request.
func (t *tx) standingFor(r approval.Request) []approval.Request {
	return table.Requests(t.Query, table.IsStanding+` AND agent = $1 AND digest = $2 AND asker = $3 AND job_key = $4 AND (job_key <> 0 OR conversation = $5)`,
		r.Agent, r.Digest, r.Asker, r.JobKey, r.Conversation)
}

// changeRequest runs a change on a request, with its agent locked, and returns the request as that leaves it.
func (s *Store) changeRequest(ctx context.Context, id int64, change func(*tx, *approval.Request) error) (approval.Request, error) {
	r, err := s.History().Approval(ctx, id)
	if err != nil {
		return r, err
	}
	err = s.writeFor(ctx, r.Agent, func(t *tx) (err error) {
		if r, err = table.FindRequest(t.Query, id); err != nil {
			return cmp.Or(t.Err(), err)
		}
		return change(t, &r)
	})
	return r, err
}

// Decide takes the operator's answer to a request. One that comes too late is refused.
func (s *Store) Decide(ctx context.Context, d wake.Decision) (approval.Request, error) {
	var inTime bool
	r, err := s.changeRequest(ctx, d.Approval, func(t *tx, r *approval.Request) error {
		inTime = t.decide(r, d, inbox.Route{})
		return nil
	})
	if err == nil && !inTime {
		err = refusal.Conflict.Errorf("%s", event.Words(event.LateDecision{ID: r.ID, Verdict: r.Verdict}))
	}
	return r, err
}

// decideFrom takes an answer that a channel has received.
func (t *tx) decideFrom(m inbox.Message, d wake.Decision) {
	for _, r := range table.Requests(t.Query, `id = $1`, d.Approval) {
		t.decide(&r, d, m.Route())
	}
}

// decide also tells the node that runs the request's turn.
func (t *tx) decide(r *approval.Request, d wake.Decision, by inbox.Route) (inTime bool) {
	s := t.newSet()
	inTime = s.Decide(r, d, by)
	if len(t.apply(s).Decided) > 0 {
		for _, run := range table.Runs(t.Query, `agent = $1 AND turn = $2`, r.Agent, r.Turn) {
			t.signal(run.Lease, signal{kind: signalDecide, turn: r.Turn, subject: r.ID})
		}
	}
	return inTime
}

// GiveUpRequest closes a request for which its turn waits no longer, unless an answer has come first.
func (s *Store) GiveUpRequest(ctx context.Context, id int64, verdict event.Verdict) (approval.Request, error) {
	return s.changeRequest(ctx, id, func(t *tx, r *approval.Request) error {
		if r.Verdict == event.Undecided {
			s := t.newSet()
			s.CloseRequest(r, verdict, "")
			t.apply(s)
		}
		return nil
	})
}

// abandonRequests closes the open requests of the turns that have ended or were stopped.
func (t *tx) abandonRequests(c *state.Changes) {
	abandon := func(run state.Run) {
		s := t.newSet()
		for _, r := range table.Requests(t.Query, table.IsUndecided+` AND turn = $1`, run.Turn) {
			s.CloseRequest(&r, event.Abandoned, "")
		}
		t.apply(s)
	}
	for _, run := range c.Freed {
		if run.Asked {
			abandon(run)
		}
	}
	for _, run := range c.Overruled {
		if run.Asked && run.Stopped {
			abandon(run)
		}
	}
}

// Revoke ends a standing approval, so that its call is asked about again.
func (s *Store) Revoke(ctx context.Context, id int64) (approval.Request, error) {
	return s.changeRequest(ctx, id, func(t *tx, r *approval.Request) error {
		standing := t.standingFor(*r)
		if !slices.ContainsFunc(standing, func(other approval.Request) bool { return other.ID == id }) {
			return cmp.Or(t.Err(), refusal.Conflict.Errorf("request %d is not approved for always, so there is nothing to revoke", id))
		}
		for _, same := range standing { // two turns may have asked at once
			t.Exec(`UPDATE approvals SET standing = FALSE WHERE id = $1`, same.ID)
			t.record(same.About(), event.Revoked{Request: same.Brief()})
		}
		r.Always = false
		return nil
	})
}
