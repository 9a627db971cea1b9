package tools

import (
	"github.com/rouse/rouse/internal/rules/inbox"
	"github.com/rouse/rouse/wake"
)

// Grants are what the agent may do in one turn.
type Grants struct {
	wake.Grants
	// List lets the agent list and remove its schedules. A scheduled turn has it even if it may add none, so that it can end its own schedule.
	List bool
	// Attach has no key in the config, since it sends only what the turn can read anyway.
	Attach bool
}

// GrantsFor returns the grants of the turn that starts on batch. They go by the least trusted person who began it or its chain.
func GrantsFor(agent wake.Agent, batch inbox.Batch) Grants {
	grants := configured(agent, batch)
	grants.Attach = attaches(agent.Runner, batch.ByGuest(), grants.Grants)
	return grants
}

func configured(agent wake.Agent, batch inbox.Batch) Grants {
	base := orElse(agent.Grants, wake.Grants{Wake: true})
	scheduled := Grants{Grants: orElse(agent.ScheduledGrants, base.Scheduled())}
	scheduled.List = base.Schedule != "" || scheduled.Schedule != ""

	var asked wake.Grants
	asker := batch.Asker()
	switch asker {
	case wake.Operator:
		asked = base
	case wake.Participant:
		asked = orElse(agent.ParticipantGrants, wake.Grants{Wake: base.Wake})
	case wake.Public:
		asked = orElse(agent.PublicGrants, wake.Grants{})
	}
	switch grants := (Grants{Grants: asked, List: asked.Schedule != ""}); {
	case !batch.Scheduled():
		return grants
	case asker == wake.Operator:
		return scheduled
	default:
		return narrower(scheduled, grants)
	}
}

// GuestsRunCommands reports whether any of an agent's guests may have a shell or a worker.
func GuestsRunCommands(agent wake.Agent) bool {
	runs := func(g *wake.Grants) bool { return g != nil && (g.Approve || g.Ask || g.Spawn) }
	return runs(agent.ParticipantGrants) || runs(agent.PublicGrants)
}

func orElse(set *wake.Grants, otherwise wake.Grants) wake.Grants {
	g := otherwise
	if set != nil {
		g = *set
	}
	g.Approve = g.Approve && !g.Ask
	return g
}

func narrower(a, b Grants) Grants {
	if a.Schedule == wake.Durable || b.Schedule == "" {
		a.Schedule = b.Schedule
	}
	a.Wake = a.Wake && b.Wake
	a.Spawn = a.Spawn && b.Spawn
	a.Ask = a.Ask && (b.Ask || b.Approve) || a.Approve && b.Ask
	a.Approve = a.Approve && b.Approve
	a.List = a.List && b.List
	return a
}
