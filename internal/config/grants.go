package config

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/rouse/rouse/internal/config/file"
	"github.com/rouse/rouse/wake"
)

// A grantsReader reads grants over the defaults that it starts with.
type grantsReader struct {
	wake.Grants
	runner                         string
	scheduled, participant, public wake.Grants // read only from the agent's own section
}

// turnGrants are the grants of one kind of turn.
var turnGrants = file.Section[*grantsReader]{Keys: []file.Key[*grantsReader]{{
	Name: "wake", Shape: file.Flag(),
	About: "The agent may book its own next turn.",
	Read:  func(g *grantsReader, v file.Value) { g.Wake = v.Flag(g.Wake) },
}, {
	Name: "schedule", Shape: file.Enum("off", "ephemeral", "durable", false),
	About: "The agent may add schedules, which are lost at a restart (ephemeral) or kept (durable).",
	Read:  func(g *grantsReader, v file.Value) { g.Schedule = file.Parse(v, g.Schedule, parseScheduleGrant) },
}, {
	Name: "spawn", Shape: file.Flag(),
	About: "The agent may start workers.",
	Read:  func(g *grantsReader, v file.Value) { g.Spawn = v.Flag(g.Spawn) },
}, {
	Name: "approve", Shape: file.Enum(true, false, "ask", "yes", "no", "on", "off"),
	About: "The runner's permission requests are approved (true), denied (false), or each put to the operator (ask).",
	Read:  (*grantsReader).readApprove,
}}}

var grantsSection = file.Section[*grantsReader]{Keys: slices.Concat(turnGrants.Keys, []file.Key[*grantsReader]{{
	Name: "scheduledTurns", Shape: turnGrants.Shape(),
	About: "The grants of a turn that no person started. Default: the agent's, with schedule off.",
	Read:  func(g *grantsReader, v file.Value) { g.scheduled = g.readTurnGrants(g.Scheduled(), v) },
}, {
	Name: "participantTurns", Shape: turnGrants.Shape(),
	About: "The grants where a participant began the turn or its chain. Default: only wake.",
	Read:  func(g *grantsReader, v file.Value) { g.participant = g.readTurnGrants(wake.Grants{Wake: g.Wake}, v) },
}, {
	Name: "publicTurns", Shape: turnGrants.Shape(),
	About: "The grants where the public began the turn or its chain. Default: none.",
	Read:  func(g *grantsReader, v file.Value) { g.public = g.readTurnGrants(wake.Grants{}, v) },
}})}

func (a *agentReader) readGrants(v file.Value) {
	g := &grantsReader{Grants: wake.Grants{Wake: true, Approve: a.Launch.Sandbox || a.Launch.Runner == "pi"}, runner: a.Launch.Runner}
	grantsSection.Read(g, v)
	a.Grants, a.ScheduledGrants = a.top.shared(g.Grants), a.top.shared(g.scheduled)
	a.ParticipantGrants, a.PublicGrants = a.top.shared(g.participant), a.top.shared(g.public)
}

func (r *topReader) shared(g wake.Grants) *wake.Grants {
	if r.grants[g] == nil {
		r.grants[g] = new(g)
	}
	return r.grants[g]
}

func (g *grantsReader) readTurnGrants(defaults wake.Grants, v file.Value) wake.Grants {
	if !v.Given() {
		return defaults
	}
	turn := &grantsReader{Grants: defaults, runner: g.runner}
	turnGrants.Read(turn, v)
	return turn.Grants
}

func (g *grantsReader) readApprove(v file.Value) {
	g.Grants = file.Parse(v, g.Grants, func(text string) (wake.Grants, error) {
		read := g.Grants
		approve, notFlag := file.ParseFlag(text)
		read.Approve, read.Ask = approve, strings.EqualFold(text, "ask")
		switch {
		case notFlag != nil && !read.Ask:
			return read, fmt.Errorf("%.40q is not true, false or ask; write one of those", text)
		case read.Ask && g.runner == "command":
			return read, errors.New("a program of the command runner runs as it is, and cannot ask; give that agent true or false")
		}
		return read, nil
	})
}

func parseScheduleGrant(text string) (wake.Lifetime, error) {
	if lifetime := wake.Lifetime(strings.ToLower(text)); lifetime == wake.Durable || lifetime == wake.Ephemeral {
		return lifetime, nil
	}
	if on, err := file.ParseFlag(text); on || err != nil {
		return "", fmt.Errorf("%.40q does not say how long the agent's schedules last; write durable, ephemeral or off", text)
	}
	return "", nil
}
