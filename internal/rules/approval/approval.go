// Package approval describes a call that waits for the operator's answer, and how it is shown. It does no I/O.
package approval

import (
	"fmt"
	"time"

	"github.com/rouse/rouse/internal/event"
	"github.com/rouse/rouse/internal/rules/inbox"
	"github.com/rouse/rouse/internal/text/when"
	"github.com/rouse/rouse/internal/text/words"
	"github.com/rouse/rouse/wake"
)

// JobOver stands for the key of a job that is gone, while its chain goes on.
const JobOver = -1

// A Request asks the operator whether a turn may make a call.
type Request struct {
	ID int64
	Scope
	Call
	Turn    int64
	Job     string       // the id of the schedule that began the turn or its chain, if one did
	SentTo  wake.Address // "" if no channel leads to an operator
	Verdict event.Verdict
	Always  bool // it approves each later call with its Scope and Digest

	AskedAt, ExpiresAt time.Time
}

// A Scope is the turns that a standing approval covers: those of one job or, with no job, of
// one conversation. What is approved for the operator's turns is not for a guest's.
type Scope struct {
	Agent        string
	JobKey       int64 // a later schedule with the same name has another key
	Conversation string
	Asker        wake.Trust
}

// About returns r as the subject of an event.
func (r Request) About() event.Subject {
	return event.Subject{Agent: r.Agent, Schedule: r.Job, Turn: r.Turn, Channel: r.SentTo}
}

// Brief returns what an event keeps of r.
func (r Request) Brief() event.Request {
	return event.Request{ID: r.ID, Call: event.Excerpt(r.Tool + " " + r.Input)}
}

// Text words r for the operator, in Markdown. howToAnswer is a clause, or "".
// The call comes last, so that nothing in it can pass for rouse's own words.
func (r Request) Text(howToAnswer string) string {
	text := fmt.Sprintf("Request %d: %s asks for your approval", r.ID, code(r.Agent))
	if r.Job != "" {
		text += ", in the job " + code(r.Job)
	}
	if r.Asker != wake.Operator {
		text += fmt.Sprintf(". A guest (%s) in %s began this turn", r.Asker, code(r.Conversation))
	}
	text += fmt.Sprintf(". With no answer within %s, the call is denied.\n\n", when.Span(r.ExpiresAt.Sub(r.AskedAt)))
	if howToAnswer != "" {
		text += howToAnswer + ".\n\n"
	}
	return text + "```\n" + r.Tool + "\n" + r.Input + "\n```"
}

func code(name string) string { return words.Code(escape(name, hidden)) }

// AnswerableFrom reports whether the sender of m may decide r: an operator of its agent, or of the chat that it was sent to.
func (r Request) AnswerableFrom(m wake.Message) bool {
	return m.Trust == wake.Operator && (m.Agent == r.Agent || r.SentTo != "" && inbox.Chat(m.Channel) == inbox.Chat(r.SentTo))
}
