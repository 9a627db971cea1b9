package claim

import (
	"maps"
	"slices"

	"github.com/rouse/rouse/internal/rules/inbox"
	"github.com/rouse/rouse/internal/rules/state"
)

// WaitsFor returns the running turn that must end before m can start, if any. A context has one turn at a time. So has a schedule,
// or a slow job would fill all of its agent's parallel turns. fresh tells that m's schedule starts a new context for each run.
func WaitsFor(m inbox.Message, fresh bool, turns []state.Ongoing) (_ state.Ongoing, waits bool) {
	context := state.Context{Name: m.Conversation, Run: m.Origin.Run}.Key()
	beginsContext := fresh && m.Origin.Run == 0
	for _, turn := range turns {
		if !beginsContext && turn.Context == context || m.Alone() && turn.Schedule == m.Schedule {
			return turn, true
		}
	}
	return state.Ongoing{}, false
}

// Waits reports whether a message that has been through [Place] cannot start beside its agent's turns.
func Waits(s *state.Set, m inbox.Message, turns []state.Ongoing) bool {
	// A guest's first turn resets the conversation's context, even if the turn itself runs in a fresh one. So it waits for any turn there.
	replacesContext := m.ByGuest() && !s.Context(m.Agent, m.Conversation).Guest
	if replacesContext && slices.ContainsFunc(turns, func(t state.Ongoing) bool { return t.Context == m.Conversation }) {
		return true
	}
	_, waits := WaitsFor(m, s.PostedBy(m).RunsFresh() || s.BriefFor(m).Fresh, turns)
	return waits
}

// WaitsForChecks reports whether a proposal must wait for the checks of its agent's turns. A turn counts
// only once its check has passed, so until then nobody knows whether a daily limit has room for this one.
func WaitsForChecks(p *Proposal, turns []state.Ongoing) bool {
	ifAllPass := p.Gate
	ifAllPass.Spent = maps.Clone(p.Gate.Spent)
	for _, turn := range turns {
		for _, budget := range []string{"", inbox.GuestBudget} {
			if spent, counts := ifAllPass.Spent[budget]; counts && turn.Checking {
				spent.Turns++
				ifAllPass.Spent[budget] = spent
			}
		}
	}
	return p.Gate.Judge(p.Batch) == inbox.Verdict{} && ifAllPass.Judge(p.Batch) != inbox.Verdict{}
}
