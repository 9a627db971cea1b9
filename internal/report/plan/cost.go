package plan

import (
	"fmt"
	"maps"
	"slices"

	"github.com/rouse/rouse/wake"
)

// Past is a schedule's history.
type Past struct {
	Wakeups int // those that reached their check or their turn
	Turns   int // retries included
	Tokens  int64
	USD     float64
}

// Cost is an estimate, so none of its figures need be whole.
type Cost struct {
	Turns, Tokens, USD float64
}

func (c *Cost) add(d Cost) { *c = Cost{c.Turns + d.Turns, c.Tokens + d.Tokens, c.USD + d.USD} }

// times returns the cost of some wakeups at the history's mean, or zero without a history.
func (p Past) times(wakeups int) Cost {
	if p.Wakeups == 0 {
		return Cost{}
	}
	scale := func(total float64) float64 { return total * float64(wakeups) / float64(p.Wakeups) }
	return Cost{scale(float64(p.Turns)), scale(float64(p.Tokens)), scale(p.USD)}
}

// budgets compare each day's likely spend with the daily limits.
type budgets struct {
	agents map[string]wake.Agent
	spent  map[string][]Cost // by agent, and then day
	found  []string          // warnings
}

func newBudgets(agents map[string]wake.Agent) *budgets {
	return &budgets{agents: agents, spent: map[string][]Cost{}}
}

// charge adds a schedule's likely spend to its agent's, and checks it against the schedule's own limits.
func (b *budgets) charge(row Row, daily []localDay) {
	agentLimited := limited(b.agents[row.Agent].Limits)
	if daily == nil || !agentLimited && !limited(row.Limits) {
		return
	}
	past := row.Past
	if past.Wakeups == 0 && row.Check == nil {
		past = Past{Wakeups: 1, Turns: 1} // with no check, each wakeup takes at least one turn
	}
	if more := len(daily) - len(b.spent[row.Agent]); agentLimited && more > 0 { // a follower's days are its leader's, whose zone may give one more
		b.spent[row.Agent] = append(b.spent[row.Agent], make([]Cost, more)...)
	}
	own := make([]Cost, len(daily))
	for day, tally := range daily {
		if own[day] = past.times(tally.Wakeups()); agentLimited {
			b.spent[row.Agent][day].add(own[day])
		}
	}
	b.warnIfOver(row.ID(), row.Limits, own)
}

func limited(l wake.Limits) bool { return l.TurnsPerDay > 0 || l.TokensPerDay > 0 || l.USDPerDay > 0 }

// warnIfOver adds a warning for each limit that the spend of some day is likely to pass.
func (b *budgets) warnIfOver(who string, l wake.Limits, daily []Cost) {
	check := func(key string, limit float64, figure func(Cost) float64) {
		const rounding = 1e-9
		over := 0
		for _, cost := range daily {
			if limit > 0 && figure(cost) > limit+rounding {
				over++
			}
		}
		if over > 0 {
			b.found = append(b.found, fmt.Sprintf("%s is likely to reach limits.%s: %.12g on %d of these days; work past it is held until midnight", who, key, limit, over))
		}
	}
	check("turnsPerDay", float64(l.TurnsPerDay), func(c Cost) float64 { return c.Turns })
	check("tokensPerDay", float64(l.TokensPerDay), func(c Cost) float64 { return c.Tokens })
	check("usdPerDay", l.USDPerDay, func(c Cost) float64 { return c.USD })
}

// warnings returns up to maxListed warnings, the agents' before the schedules'.
func (b *budgets) warnings(maxListed int) []string {
	schedules := b.found
	b.found = nil
	for _, id := range slices.Sorted(maps.Keys(b.spent)) {
		b.warnIfOver(id, b.agents[id].Limits, b.spent[id])
	}
	all := slices.Concat(b.found, schedules)
	if more := len(all) - maxListed; more > 0 {
		return append(all[:maxListed], fmt.Sprintf("%d more daily limits are likely to be reached", more))
	}
	return all
}
