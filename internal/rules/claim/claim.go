// Package claim decides whether an agent's oldest ready message starts a turn, and with
// which others, or is held or missed. It does no I/O.
//
// There are four steps, so that the store loads only what each needs: [Place], [Propose], [Admit] and [Begin].
package claim

import (
	"fmt"
	"slices"

	"github.com/rouse/rouse/internal/event"
	"github.com/rouse/rouse/internal/rules/inbox"
	"github.com/rouse/rouse/internal/rules/state"
	"github.com/rouse/rouse/internal/text/advice"
	"github.com/rouse/rouse/internal/text/when"
	"github.com/rouse/rouse/wake"
)

// A Proposal is a turn that would begin if its gate lets it.
type Proposal struct {
	state.Claim
	Gate  inbox.Gate
	first int64 // the id of the message that it is for
}

// Propose returns the turn for an agent's oldest ready message. waiting are the others in its conversation.
func Propose(s *state.Set, agent wake.Agent, first inbox.Message, waiting []inbox.Message) *Proposal {
	c := state.Claim{
		Agent: agent, Batch: inbox.Fold(first, mayJoin(s, first, waiting), inbox.PromptLimit(agent.Runner)),
		Schedule: s.PostedBy(first), StartedAt: s.Local(agent.ID), Home: first.Conversation,
	}
	if i := slices.IndexFunc(c.Batch, inbox.Message.IsEvent); i >= 0 {
		c.Brief = s.BriefFor(c.Batch[i])
	}
	if c.Origin = c.Batch.Origin(); first.Conversation == inbox.JobConversation(c.Origin.Job) {
		c.Home = Home(s, &first)
	}
	setOverrides(&c)
	c.Limits = inbox.Limits(agent.Limits, c.Schedule.Limits)
	quiet, _ := when.ParseHours(agent.QuietHours) // checked when the agent was configured
	gate := inbox.Gate{Now: c.StartedAt, Quiet: quiet, Limits: c.Limits, Schedule: c.Schedule.Schedule}
	gate.GuestTurns = s.Context(agent.ID, first.Conversation).GuestTurns
	return &Proposal{c, gate, first.ID}
}

// mayJoin returns the waiting messages that no brief keeps out of the turn of first. A fresh event shares a turn with none.
func mayJoin(s *state.Set, first inbox.Message, waiting []inbox.Message) []inbox.Message {
	if s.BriefFor(first).Fresh {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(waiting), func(m inbox.Message) bool { return s.BriefFor(m).Fresh })
}

// Admit reports whether a proposal may begin. If not, it holds or ends its messages.
func Admit(s *state.Set, p *Proposal) bool {
	p.Gate.Held = s.HoldOn(p.Agent)
	switch first, verdict := s.Message(p.first), p.Gate.Judge(p.Batch); {
	case verdict == inbox.Verdict{}:
		p.Probes = s.Probe(p.Agent, p.Limits)
		return true
	case verdict.Hold.Kind != "":
		hold(s, p.Batch, verdict.Hold)
	case first.Attempts > 0:
		s.GiveUp(first.Turn, p.Batch, p.Limits, event.Failure{Kind: event.OutOfTime, Detail: event.Words(verdict.Late)})
	default:
		s.Drop(first, verdict.Late)
	}
	return false
}

// hold defers the ready messages of a batch. A hold on guests defers all of the guests' messages, and no others. A hold that a
// message already has, as after a reload, is neither recorded nor alerted again.
func hold(s *state.Set, batch inbox.Batch, h event.Hold) {
	if h.OnGuests() {
		batch = slices.DeleteFunc(slices.Clone(batch), func(m inbox.Message) bool { return !m.ByGuest() })
	}
	isNew := false
	for _, held := range batch {
		m := s.Message(held.ID)
		if m.State != inbox.Ready && !h.OnGuests() {
			continue
		}
		if !m.Hold.Same(h) {
			isNew = true
			s.Record(m.About(), h)
		}
		m.Hold = h
		s.Defer(m, h.Until.Time())
	}
	if isNew && h.FromTurn() {
		s.AnnounceHold(batch, 0, h)
	}
	if agent := batch[0].Agent; isNew && h.Kind == event.DailyLimit {
		s.Raise(state.Trouble{
			About: batch.About(0), Key: fmt.Sprintf("limit %s %s %s%s %s %v %s", agent, h.Scope, h.Schedule, h.Conversation, h.Limit, h.Max, inbox.Day(s.Local(agent))),
			Alert:  event.LimitAlert{Agent: agent, Title: s.Title(h.Schedule), Hold: h, Next: s.Policy.Advise(advice.RaiseLimit.Step())},
			Notice: event.LimitNotice{Agent: agent, Until: h.Until, OnGuests: h.OnGuests()}, Waiting: batch.Audience(), NoticeOnce: true,
		})
	}
}

// Begin starts an admitted turn, whose ID is set. in is the stored context that the turn runs in: that of its conversation, or of
// the fresh job's run that it continues.
func Begin(s *state.Set, c state.Claim, in state.Context) {
	if c.Fresh() && c.Origin.Run == 0 {
		c.Origin.Run = c.ID
	}
	shared := in
	if c.Origin.Run != 0 {
		shared = s.Context(in.Agent, in.Name)
	}
	changed := admitGuests(s, c, &shared)
	switch {
	case c.Origin.Run == 0:
		changed = changed || !shared.Used
		shared.Used = true
		in, c.Recaps = shared, shared.Recaps
	case in.Run == 0:
		in = state.Context{Agent: in.Agent, Name: in.Name, Run: c.ID}
	}
	if shared.Data = nil; changed {
		s.Save(shared)
	}
	in.Guest, c.Origin.AmongGuests = shared.Guest, shared.Guest
	c.Conversation, c.Generation = in.Conversation(), in.Generation
	c.Conversation.Overrides, c.Conversation.Tree = c.Origin.Overrides, c.Origin.Tree
	s.Begin(c)
}

// admitGuests marks c as a guests' context if guests write in it, counts a guest's turn, and returns c.Guest. The caller saves a
// guests' context at each turn, which tells pruning when it was last used. A context that only the operator has used is reset
// first, since its history may quote the operator's files.
func admitGuests(s *state.Set, turn state.Claim, c *state.Context) bool {
	channel, byGuest := turn.Batch.Route().Channel, turn.Origin.Guest != ""
	if !c.Guest && (byGuest || c.Name == string(channel) && s.Policy.Door(channel).HasGuests()) {
		if c.Used || channel.Local() && c.Recaps != nil {
			s.Discard(*c)
			s.Record(turn.Batch.About(turn.ID), event.OpenedToGuests{Conversation: c.Name})
			recaps := c.Recaps
			if *c = c.Next(); !channel.Local() { // the channel has had these answers
				c.Recaps = recaps
			}
		}
		if !c.Used && c.Generation == 0 { // a pruned context of this name may have had generation 0
			c.Generation = turn.ID
		}
		c.Guest = true
	}
	if byGuest {
		c.GuestTurns = c.GuestTurns.Add(turn.StartedAt, turn.Limits.GuestTurnsPer10m)
	}
	return c.Guest
}
