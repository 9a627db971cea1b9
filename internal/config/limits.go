package config

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/rouse/rouse/internal/config/file"
	"github.com/rouse/rouse/internal/rules/inbox"
	"github.com/rouse/rouse/wake"
)

// A limitsReader reads an agent's limits, or those of one of its schedules. Zero in
// [wake.Limits] means the default, so no limit can be zero in the file.
type limitsReader struct {
	wake.Limits
	agent *agentReader
}

// defaultLimits are those of an agent that sets none.
var defaultLimits = inbox.Limits(wake.Limits{}, wake.Limits{})

// The insteadOf texts tell someone who wrote 0 how to get what they may have meant.
const insteadOfDailyZero = "leave the key out for no limit, or use `rouse pause` to allow nothing"

// Only the daemon has these defaults. In the library, guests have no limit unless one is given.
const (
	defaultGuestTurnsPerDay = 200
	defaultGuestTurnsPer10m = 20
	insteadOfGuestZero      = "write a large number for no limit; to hear no guests, list none"
)

var (
	agentLimits    = file.Section[*limitsReader]{Keys: slices.Concat(sharedLimitKeys, agentLimitKeys)}
	scheduleLimits = file.Section[*limitsReader]{
		Keys: slices.Concat(sharedLimitKeys, file.Misplaced("only an agent has this limit; move it to the agent's limits", agentLimitKeys...)),
	}
)

var sharedLimitKeys = []file.Key[*limitsReader]{{
	Name: "turnTimeout", Shape: file.Duration(), Synonyms: []string{"timeout"},
	About: "The longest that a turn may run." + spanDefault(defaultLimits.TurnTimeout),
	Read:  func(l *limitsReader, v file.Value) { l.TurnTimeout = v.Delay(0) },
}, {
	Name: "approvalTimeout", Shape: file.Duration(),
	About: "How long a request for approval waits for the operator, before it is denied." + spanDefault(defaultLimits.ApprovalTimeout),
	Read:  func(l *limitsReader, v file.Value) { l.ApprovalTimeout = v.Delay(0) },
}, {
	Name: "attempts", Shape: file.Count(),
	About: "Tries for each message." + countDefault(defaultLimits.Attempts),
	Read:  func(l *limitsReader, v file.Value) { l.Attempts = v.AboveZero(0, "write 1 for no retry") },
}, {
	Name: "retryDelay", Shape: file.Duration(),
	About: "The wait before the first retry; each later one is four times longer." + spanDefault(defaultLimits.RetryDelay),
	Read:  func(l *limitsReader, v file.Value) { l.RetryDelay = v.Delay(0) },
}, {
	Name: "pauseAfter", Shape: file.Count(),
	About: "Occurrences failed in a row before a schedule pauses." + countDefault(defaultLimits.PauseAfter),
	Read: func(l *limitsReader, v file.Value) {
		l.PauseAfter = v.AboveZero(0, "write a large number to keep a failing schedule going")
	},
}, {
	Name: "turnsPerDay", Shape: file.Count(),
	About: "Work past this many turns is held until midnight.",
	Read:  func(l *limitsReader, v file.Value) { l.TurnsPerDay = v.AboveZero(0, insteadOfDailyZero) },
}, {
	Name: "tokensPerDay", Shape: file.Count(),
	About: "Work past this many tokens is held until midnight. The runner must report tokens.",
	Read: func(l *limitsReader, v file.Value) {
		l.agent.refuseUnreported(v, l.agent.takes().Tokens, "tokens")
		l.TokensPerDay = int64(v.AboveZero(0, insteadOfDailyZero))
	},
}, {
	Name: "usdPerDay", Shape: file.Dollars(),
	About: "Work past this many dollars is held until midnight. The runner must report its cost.",
	Read: func(l *limitsReader, v file.Value) {
		l.agent.refuseUnreported(v, l.agent.takes().USD, "cost")
		l.USDPerDay = file.Parse(v, 0, parseDollars)
	},
}}

var agentLimitKeys = []file.Key[*limitsReader]{{
	Name: "wakeupsPerDay", Shape: file.Count(),
	About: "Turns started only by the agent's own bookings." + countDefault(defaultLimits.WakeupsPerDay),
	Read: func(l *limitsReader, v file.Value) {
		l.WakeupsPerDay = v.AboveZero(0, "to allow none, write `wake: false` and `schedule: off` under grants")
	},
}, {
	Name: "bindOperator", Shape: file.Flag(),
	About: "With true, the daily limits hold the operator's own messages too. Default: false.",
	Read:  func(l *limitsReader, v file.Value) { l.BindOperator = v.Flag(false) },
}, {
	Name: "minDelay", Shape: file.Duration(),
	About: "The floor for the agent's own delays and recurrences." + spanDefault(defaultLimits.MinDelay),
	Read:  func(l *limitsReader, v file.Value) { l.MinDelay = v.Delay(0) },
}, {
	Name: "schedules", Shape: file.Count(),
	About: "How many schedules of its own the agent may hold." + countDefault(defaultLimits.Schedules),
	Read: func(l *limitsReader, v file.Value) {
		l.Schedules = v.AboveZero(0, "to allow none, write `schedule: off` under grants")
	},
}, {
	Name: "workers", Shape: file.Count(),
	About: "How many workers it may run at once." + countDefault(defaultLimits.Workers),
	Read: func(l *limitsReader, v file.Value) {
		l.Workers = v.AboveZero(0, "to allow none, write `spawn: false` under grants")
	},
}, {
	Name: "guestTurnsPerDay", Shape: file.Count(),
	About: "Turns a day for the guests of each conversation, with all that they book." + countDefault(defaultGuestTurnsPerDay),
	Read: func(l *limitsReader, v file.Value) {
		l.GuestTurnsPerDay = v.AboveZero(defaultGuestTurnsPerDay, insteadOfGuestZero)
	},
}, {
	Name: "guestTurnsPer10m", Shape: file.Count(),
	About: "The same, in any ten minutes." + countDefault(defaultGuestTurnsPer10m),
	Read: func(l *limitsReader, v file.Value) {
		l.GuestTurnsPer10m = v.AboveZero(defaultGuestTurnsPer10m, insteadOfGuestZero)
	},
}}

func (a *agentReader) readLimits(section file.Section[*limitsReader], v file.Value) wake.Limits {
	l := &limitsReader{agent: a}
	section.Read(l, v)
	return l.Limits
}

// refuseUnreported refuses a limit on a figure that the runner does not report. It refuses
// a default too, since ignoring that would leave the agent without a limit and nobody would know.
func (a *agentReader) refuseUnreported(v file.Value, reported bool, figure string) {
	if reported || v.Blank() {
		return
	}
	fix := "remove it, and limit turnsPerDay instead"
	if v.Inherited() {
		fix = fmt.Sprintf("write `%s: null` in that agent's limits, and limit turnsPerDay instead", v.Key())
	}
	v.FaultOnLine("%s: agent %q has the %s runner, which reports no %s; %s", v.Key(), a.ID, a.Launch.Runner, figure, fix)
}

func parseDollars(text string) (float64, error) {
	usd, err := strconv.ParseFloat(strings.TrimPrefix(text, "$"), 64)
	switch {
	case err != nil || math.IsNaN(usd) || math.IsInf(usd, 0):
		return 0, fmt.Errorf("%.40q is not an amount; write dollars as in 5 or 0.50", text)
	case usd <= 0:
		return 0, errors.New("it must be more than 0; " + insteadOfDailyZero)
	}
	return usd, nil
}
