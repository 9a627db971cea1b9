package inbox

import (
	"cmp"
	"slices"
	"time"

	"github.com/rouse/rouse/internal/event"
	"github.com/rouse/rouse/internal/text/when"
	"github.com/rouse/rouse/wake"
)

// Spend is what an agent or a schedule has used in one local day.
type Spend struct {
	Turns   int
	Wakeups int // the turns that only the agent's own bookings started
	Tokens  int64
	USD     float64
}

// Day names the local day of t, in t's zone. Spend is counted under that name.
func Day(t time.Time) string { return t.Format(time.DateOnly) }

// A Gate decides whether a batch may start its turn.
type Gate struct {
	Now   time.Time // in the zone whose days and quiet hours count
	Quiet when.Hours
	Held  event.Hold // the agent's hold, such as a provider's limit, if one is in force

	Limits wake.Limits // the agent's
	// Schedule is the one that posted the batch's wakeup, if that is alone.
	Schedule wake.Schedule
	// Spent has today's spend for each of [Gate.Budgets].
	Spent map[string]Spend

	// These matter only for a guest's batch.
	GuestTurns           GuestTurns // of its conversation
	OperatorHasSchedules bool
}

// A Verdict is why a batch may not start now. At most one field is set, and the zero Verdict lets it start.
type Verdict struct {
	Hold event.Hold    // it waits
	Late event.TooLate // it is missed
}

// Judge returns the verdict on b. Unless the limits bind the operator, a batch with the operator's message is stopped only by
// Held, or by a limit on the guests in it. A message that the operator has retried is never too late.
func (g Gate) Judge(b Batch) Verdict {
	if b.FromOperator() && !g.Limits.BindOperator {
		return Verdict{Hold: cmp.Or(g.Held, g.holdGuests(b))}
	}
	hold, start := cmp.Or(g.hold(b), g.holdGuests(b)), g.Now
	if hold.Kind != "" {
		start = hold.Until.Time()
	}
	if late, allowed := start.Sub(b[0].DueAt), g.Schedule.MaxLateness; allowed > 0 && late > allowed && !b[0].Retried {
		return Verdict{Late: event.TooLate{Late: late, Max: allowed}}
	}
	return Verdict{Hold: hold}
}

// Budgets returns whose spend decides on b: "" for the agent's, [GuestBudget], and the schedule's name for its own.
func (g Gate) Budgets(b Batch) (names []string) {
	if hasDailyLimit(g.agentLimits(b)) {
		if names = append(names, ""); b.ByGuest() {
			names = append(names, GuestBudget)
		}
	}
	if hasDailyLimit(g.Schedule.Limits) {
		names = append(names, g.Schedule.Name)
	}
	return names
}

func hasDailyLimit(l wake.Limits) bool {
	return l.WakeupsPerDay > 0 || l.TurnsPerDay > 0 || l.TokensPerDay > 0 || l.USDPerDay > 0
}

// agentLimits leaves out wakeupsPerDay where someone other than the agent asked for b.
func (g Gate) agentLimits(b Batch) wake.Limits {
	limits := g.Limits
	if !b.SelfBooked() {
		limits.WakeupsPerDay = 0
	}
	return limits
}

func (g Gate) hold(b Batch) event.Hold {
	if g.Held.Kind != "" {
		return g.Held
	}
	onlyWakeups := !slices.ContainsFunc(b, func(e Message) bool { return e.Source != wake.Wakeup })
	if onlyWakeups && g.Quiet.Contains(g.Now) {
		return event.Hold{Kind: event.QuietHours, Scope: event.MessageScope, Until: event.At(g.Quiet.End(g.Now))}
	}
	hold := event.Hold{Kind: event.DailyLimit, Scope: event.MessageScope}
	switch hold.Limit, hold.Max = reached(g.agentLimits(b), g.Spent[""]); hold.Limit {
	case "":
		hold.Schedule = b[0].Schedule
		hold.Limit, hold.Max = reached(g.Schedule.Limits, g.Spent[g.Schedule.Name])
	case wakeupsLimit: // it holds only what the agent booked itself
	default:
		hold.Scope = event.AgentScope
	}
	if hold.Limit == "" {
		return event.Hold{}
	}
	hold.Until = event.At(when.Midnight(g.Now))
	return hold
}

const wakeupsLimit = "wakeupsPerDay"

// reached returns the key and the value of a daily limit that the spend has reached, if any.
func reached(l wake.Limits, spent Spend) (key string, value float64) {
	const rounding = 1e-9 // ten turns of $0.10 reach $1
	switch {
	case l.WakeupsPerDay > 0 && spent.Wakeups >= l.WakeupsPerDay:
		return wakeupsLimit, float64(l.WakeupsPerDay)
	case l.TurnsPerDay > 0 && spent.Turns >= l.TurnsPerDay:
		return "turnsPerDay", float64(l.TurnsPerDay)
	case l.TokensPerDay > 0 && spent.Tokens >= l.TokensPerDay:
		return "tokensPerDay", float64(l.TokensPerDay)
	case l.USDPerDay > 0 && spent.USD+rounding >= l.USDPerDay:
		return "usdPerDay", l.USDPerDay
	}
	return "", 0
}
