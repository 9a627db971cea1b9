package state

import (
	"fmt"

	"github.com/rouse/rouse/internal/event"
	"github.com/rouse/rouse/internal/rules/approval"
	"github.com/rouse/rouse/internal/rules/inbox"
	"github.com/rouse/rouse/internal/text/advice"
	"github.com/rouse/rouse/wake"
)

// NewRequest returns what a running turn would ask of the operator, without an id. The set has the turn's job.
func (s *Set) NewRequest(c Claim, job string, call approval.Call) approval.Request {
	r := approval.Request{
		Scope: approval.Scope{Agent: c.Agent.ID, Conversation: c.Home, Asker: c.Batch.Asker()}, Call: call, Turn: c.ID,
		Verdict: event.Undecided, AskedAt: s.Now, ExpiresAt: s.Now.Add(c.Limits.ApprovalTimeout),
	}
	if job != "" {
		r.Job, r.JobKey = wake.Schedule{Agent: r.Agent, Name: job}.ID(), approval.JobOver
		if e := s.Named(r.Agent, job); e != nil {
			r.JobKey = e.Key
		}
	}
	return r
}

// Ask opens a request, and sends it to an operator. from is where its turn will answer.
func (s *Set) Ask(r approval.Request, from inbox.Route) approval.Request {
	to := s.Policy.operatorsRoute(from)
	r.SentTo = to.Channel
	s.changes.Asked = append(s.changes.Asked, r)
	s.Record(r.About(), event.Asked{Request: r.Brief()})
	if r.SentTo != "" {
		s.Send(r.About(), "approval", to, event.Line{Text: r.Text(s.Policy.Advise(advice.Decide.On(r.ID)))})
		s.changes.Outgoing[len(s.changes.Outgoing)-1].Approval = r.ID
	}
	return r
}

// operatorsRoute returns the nearest place that is delivered to, and in which no guest reads. There may be none.
func (p *Policy) operatorsRoute(from inbox.Route) inbox.Route {
	switch {
	case p.inDirectChat(from.Channel) && p.Delivers(from.Channel):
		return from
	case p.Delivers(p.Alerts) && !p.Door(p.Alerts).HasGuests():
		return inbox.Route{Channel: p.Alerts}
	default:
		return inbox.Route{Channel: p.Private}
	}
}

// inDirectChat reports whether an address is the operator's alone, or is a thread of one that is.
func (p *Policy) inDirectChat(at wake.Address) bool {
	door := p.Door(at)
	return door.Private || door.IsAside() && p.Door(inbox.Chat(at)).Private
}

// Decide takes an operator's answer, which came by a route or else has the zero one. It reports
// whether the answer came in time. If not, it changes nothing but to close a request that has expired.
func (s *Set) Decide(r *approval.Request, d wake.Decision, by inbox.Route) (inTime bool) {
	if r.Verdict == event.Undecided && s.Now.After(r.ExpiresAt) {
		s.CloseRequest(r, event.Expired, "")
	}
	about := r.About()
	about.Channel = by.Channel
	var reply string
	if inTime = r.Verdict == event.Undecided; inTime {
		verdict := event.Denied
		if d.Approve {
			verdict, r.Always = event.Approved, d.Always && r.JobKey != approval.JobOver
		}
		s.CloseRequest(r, verdict, by.Channel)
		reply = confirmation(*r)
	} else {
		reply = "Too late: " + s.Record(about, event.LateDecision{ID: r.ID, Verdict: r.Verdict}).Text + "."
	}
	if by.Channel != "" {
		s.Send(about, "notice", by, event.Line{Text: reply, Code: "decision"})
	}
	return inTime
}

func confirmation(r approval.Request) string {
	if r.Always {
		return fmt.Sprintf("Request %d is approved, now and for always.", r.ID)
	}
	return fmt.Sprintf("Request %d is %s.", r.ID, r.Verdict)
}

// CloseRequest gives an open request its verdict. If it has not been delivered yet, it never is.
func (s *Set) CloseRequest(r *approval.Request, verdict event.Verdict, on wake.Address) {
	r.Verdict = verdict
	s.changes.Decided = append(s.changes.Decided, *r)
	s.Record(r.About(), event.Decided{Request: r.Brief(), Verdict: verdict, Always: r.Always, On: on})
}
