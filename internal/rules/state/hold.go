package state

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/rouse/rouse/internal/event"
	"github.com/rouse/rouse/internal/rules/inbox"
	"github.com/rouse/rouse/internal/text/advice"
	"github.com/rouse/rouse/internal/text/when"
	"github.com/rouse/rouse/wake"
)

const (
	// maxHold leaves room for a monthly limit. A later time is taken for a mistake.
	maxHold = 32 * when.Day
	// maxProbeWait is the longest that an agent goes on waiting after a limit of unknown length has ended.
	maxProbeWait = 30 * time.Minute
	// newLimitGap separates one limit from the next: a refusal this far from the end of a hold begins a new hold.
	newLimitGap = time.Hour
)

// An AgentHold keeps an agent, or all agents of an account, from starting turns. It is
// kept past its time, until a turn has shown that its cause is gone.
type AgentHold struct {
	event.Hold
	Holder   string // see [Holders]
	Refusals int    // how many turns in a row were refused for this cause
}

type loadedHold struct {
	AgentHold
	changed, reopened, lifted bool
}

// AccountPrefix begins the holder that is an account. No agent's id has a slash.
const AccountPrefix = "account/"

// Holders returns the names under which an agent can be held: its id, and then its account if it has one.
func Holders(agent wake.Agent) []string {
	if agent.Account == "" {
		return []string{agent.ID}
	}
	return []string{agent.ID, AccountPrefix + agent.Account}
}

// LoadHolds adds stored holds.
func (s *Set) LoadHolds(holds ...AgentHold) {
	for _, h := range holds {
		if s.holds == nil {
			s.holds = map[string]*loadedHold{}
		}
		s.holds[h.Holder] = &loadedHold{AgentHold: h}
	}
}

func (s *Set) holdsOf(agent wake.Agent) (holds []*loadedHold) {
	if s.holds == nil {
		return nil
	}
	for _, holder := range Holders(agent) {
		if h := s.holds[holder]; h != nil && !h.lifted {
			holds = append(holds, h)
		}
	}
	return holds
}

// HoldOn returns the hold that keeps an agent from starting turns the longest, or the zero one.
func (s *Set) HoldOn(agent wake.Agent) (longest event.Hold) {
	for _, h := range s.holdsOf(agent) {
		if h.Until.Micros > max(s.Now.UnixMicro(), longest.Until.Micros) {
			longest = h.Hold
		}
	}
	return longest
}

// Probe returns the expired holds that an agent's next turn will test. If a hold's end is unknown it is extended, so that other
// turns wait for this turn's outcome or for the next probe.
func (s *Set) Probe(agent wake.Agent, limits wake.Limits) (probes []AgentHold) {
	for _, h := range s.holdsOf(agent) {
		if h.Probing {
			h.Until, h.changed = s.nextProbe(agent.ID, limits, h.Refusals+1), true
		}
		probes = append(probes, h.AgentHold)
	}
	return probes
}

func (s *Set) nextProbe(agent string, limits wake.Limits, refusals int) event.Time {
	return event.At(s.Local(agent).Add(when.Backoff{First: min(limits.RetryDelay, maxProbeWait), Factor: 2, Max: maxProbeWait}.After(refusals)))
}

// A Refusal is why a turn could not go on, where no other turn of its agent could either.
type Refusal struct {
	Kind  event.HoldKind // "" if there was none
	Until time.Time      // zero if it is not known
}

// RetryAt returns when to try a refused turn's messages again, if the refusal holds no agent.
func (r Refusal) RetryAt(now time.Time, limits wake.Limits) time.Time {
	if wait := r.Until.Sub(now); wait > 0 {
		return now.Add(min(max(wait, limits.RetryDelay), maxProbeWait))
	}
	return now.Add(maxProbeWait)
}

// HoldAgent holds the agent of a turn that was refused, and returns the hold. Only a provider's limit holds its account.
func (s *Set) HoldAgent(c Claim, r Refusal, detail string) event.Hold {
	next := AgentHold{Hold: event.Hold{Kind: r.Kind, Scope: event.AgentScope, Since: event.At(s.Local(c.Agent.ID)), Detail: detail}, Holder: c.Agent.ID, Refusals: 1}
	if c.Agent.Account != "" && r.Kind == event.ProviderLimit {
		next.Scope, next.Account, next.Holder = event.AccountScope, c.Agent.Account, AccountPrefix+c.Agent.Account
	}
	wait := r.Until.Sub(s.Now)
	next.Probing = wait <= 0 || wait > maxHold

	switch old := s.holds[next.Holder]; {
	case old == nil, old.lifted, old.Kind != r.Kind, s.Now.Sub(old.Until.Time()) > newLimitGap:
	case !old.probedBy(c.Probes) && old.Until.Time().After(s.Now): // a parallel turn was just refused for the same cause
		if next.Probing || !old.Probing && !r.Until.After(old.Until.Time()) {
			return old.Hold
		}
		next.Since, next.Refusals = old.Since, old.Refusals
	case next.Probing || wait < newLimitGap:
		next.Since, next.Refusals = old.Since, old.Refusals+1
	}

	// A provider that keeps naming a time just ahead is asked no more often than one that names none.
	next.Until = s.nextProbe(c.Agent.ID, c.Limits, next.Refusals)
	if !next.Probing && (next.Refusals == 1 || r.Until.After(next.Until.Time())) {
		next.Until = event.At(r.Until.In(s.Zone(c.Agent.ID)))
	}
	s.LoadHolds(next)
	s.holds[next.Holder].changed = true
	return next.Hold
}

// probedBy reports whether h is among probes, and no turn has been refused since.
func (h *loadedHold) probedBy(probes []AgentHold) bool {
	return slices.ContainsFunc(probes, func(p AgentHold) bool {
		return p.Holder == h.Holder && p.Since == h.Since && p.Refusals == h.Refusals
	})
}

// EndProbes updates the holds that a turn has tested without being refused. If the turn reached its model they are lifted.
// Otherwise the next turn tests them at once.
func (s *Set) EndProbes(probes []AgentHold, gotThrough bool) {
	for _, p := range probes {
		if h := s.holds[p.Holder]; h != nil && h.probedBy(probes) {
			h.Until, h.changed, h.reopened, h.lifted = event.At(s.Now.In(h.Until.Time().Location())), true, h.Probing, gotThrough
		}
	}
}

// AnnounceHold tells the operator of a hold on an agent, and the people in a batch when to expect an answer. Each is told once.
func (s *Set) AnnounceHold(batch inbox.Batch, turn int64, h event.Hold) {
	agent := batch[0].Agent
	holder := agent
	if h.Scope == event.AccountScope {
		holder = AccountPrefix + h.Account
	}
	h.Until = event.At(h.Until.Time().In(s.Zone(agent))) // an agent in another zone may have hit the account's limit
	s.Raise(Trouble{
		About: batch.About(turn), Key: fmt.Sprint("held ", holder, " ", h.Since.Micros),
		Alert:  event.HeldAlert{Agent: agent, Hold: h, Next: s.Policy.Advise(advice.EndHold.On(agent))},
		Notice: event.HeldNotice{Agent: agent, Kind: h.Kind, Until: h.Until, Probing: h.Probing}, Waiting: batch.FromPeople().Audience(), NoticeOnce: true,
	})
}

func (c *Changes) addHolds(holds map[string]*loadedHold) {
	if holds == nil {
		return
	}
	for _, holder := range slices.Sorted(maps.Keys(holds)) {
		h := holds[holder]
		if h.lifted {
			c.Lifted = append(c.Lifted, holder)
		} else if h.changed {
			c.Held = append(c.Held, h.AgentHold)
		}
		if h.reopened {
			c.Reopened = append(c.Reopened, holder)
		}
	}
}
