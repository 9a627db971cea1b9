package state

import (
	"slices"

	"github.com/rouse/rouse/internal/rules/inbox"
)

// A Budget is whose daily spend is counted: a schedule's by its name or, with none, the agent's.
type Budget struct{ Agent, Schedule string }

// Spending is what is added to a budget.
type Spending struct {
	Budget
	inbox.Spend
}

// Spend adds to today's totals of a turn's agent, of its schedule, and of the guests if it is theirs.
func (s *Set) Spend(c Claim, add inbox.Spend) {
	names := slices.Compact([]string{"", c.Schedule.Name})
	if c.Origin.Guest != "" {
		names = append(names, inbox.GuestBudget)
	}
	for _, name := range names {
		budget := Budget{c.Agent.ID, name}
		i, ok := s.spending[budget]
		if !ok {
			i, s.changes.Spent = len(s.changes.Spent), append(s.changes.Spent, Spending{Budget: budget})
			s.spending[budget] = i
		}
		total := &s.changes.Spent[i]
		total.Turns += add.Turns
		total.Wakeups += add.Wakeups
		total.Tokens += add.Tokens
		total.USD += add.USD
	}
}

// Refund takes back the count of a turn, if it started today.
func (s *Set) Refund(c Claim) {
	if inbox.Day(c.StartedAt) == inbox.Day(s.Local(c.Agent.ID)) {
		s.count(c, -1)
	}
}

func (s *Set) count(c Claim, turns int) {
	spend := inbox.Spend{Turns: turns}
	if c.Batch.SelfBooked() {
		spend.Wakeups = turns
	}
	s.Spend(c, spend)
}
