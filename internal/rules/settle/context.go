package settle

import (
	"slices"

	"github.com/rouse/rouse/internal/event"
	"github.com/rouse/rouse/internal/rules/prompt"
	"github.com/rouse/rouse/internal/rules/state"
	"github.com/rouse/rouse/internal/rules/tools"
	"github.com/rouse/rouse/internal/text/words"
)

const (
	maxRecaps    = 10
	maxRecapSize = 16 << 10
)

// EndsContext reports whether the turn began a fresh context that no later turn will use: it was not cut short, and booked
// nothing. The engine then removes that context, and it is never stored.
func (o *Outcome) EndsContext() bool {
	return o.Origin.Run == o.ID && !o.cutShort() && !slices.ContainsFunc(o.Requests, func(r tools.Request) bool { return tools.Books(r.Tool) })
}

// TouchesContext reports whether the turn may change the stored context of its conversation.
func (o *Outcome) TouchesContext() bool {
	return o.Origin.Run == 0 && (o.Reply.Context != nil || o.Recaps != nil)
}

// LeavesRecap reports whether the turn ran apart from the conversation that it answers.
func (o *Outcome) LeavesRecap() bool { return o.Origin.Run != 0 || o.Home != o.Conversation.Name }

// saveContext stores the context as the turn left it, unless it was cleared meanwhile.
func saveContext(s *state.Set, in Input, status event.Status) {
	ran := state.Context{
		Agent: in.Agent.ID, Name: in.Conversation.Name, Run: in.Origin.Run, Used: true,
		Generation: in.Generation, Inherited: in.Conversation.ContextID, Guest: in.Conversation.Guest, Data: in.Reply.Context,
	}
	switch c := s.Context(ran.Agent, ran.Name); {
	case in.Run.Overruled.Cleared:
		if ran.Data == nil {
			ran.Data = in.Conversation.Context
		}
		s.Discard(ran)
	case in.EndsContext():
	case ran.Run != 0:
		s.Save(ran)
		s.RecheckRun(ran.Agent, ran.Name, in.Origin)
	case in.TouchesContext() && c.Generation == in.Generation:
		if c.Data = in.Reply.Context; status.Succeeded() {
			c.Recaps = unshown(c.Recaps, in.Recaps)
		}
		s.Save(c)
	}
}

// unshown returns the recaps that a turn was not shown, since they came while it ran.
func unshown(recaps, shown []prompt.Recap) (rest []prompt.Recap) {
	for _, r := range recaps {
		if !slices.ContainsFunc(shown, func(s prompt.Recap) bool { return s.Time.Equal(r.Time) && s.Answer == r.Answer }) {
			rest = append(rest, r)
		}
	}
	return rest
}

// saveRecap keeps the answer of a turn that ran apart, for the next turn of the conversation that got it.
func saveRecap(s *state.Set, in Input) {
	c := s.Context(in.Agent.ID, in.Home)
	c.Recaps = append(c.Recaps, prompt.Recap{Schedule: in.Origin.Job, Time: s.Now, Answer: words.Shorten(in.text(), maxRecapSize)})
	c.Recaps = c.Recaps[max(len(c.Recaps)-maxRecaps, 0):]
	s.Save(c)
}
