package acp

import (
	sdk "github.com/coder/acp-go-sdk"

	"github.com/rouse/rouse/wake"
)

// A cost is the running total, in dollars, that an agent reports for a session.
type cost struct {
	Total float64 `json:"usd,omitempty"`
	// Start is what the total was when the latest process started.
	Start float64 `json:"usdAtStart,omitempty"`
}

// A meter turns one process's readings of a running total into what each turn cost.
type meter struct {
	cost
	rollsBack bool // see Profile.costRollsBack
	running   bool // it has had a reading from this process
	unbilled  float64
}

func (m *meter) read(total float64) {
	const rounding = 1e-9
	if !m.running {
		// Nothing says whether the last process saved its total. If this process has spent
		// something and its total is still no higher, then the last one did not.
		switch {
		case m.rollsBack && total < m.Total+rounding && total > m.Start:
			m.Total = m.Start
		case total < m.Total-rounding:
			m.Total = 0
		}
		m.Start, m.running = m.Total, true
	}
	m.unbilled += max(0, total-m.Total)
	m.Total = max(0, total)
}

// bill returns what was spent since the last bill.
func (m *meter) bill() float64 {
	usd := m.unbilled
	m.unbilled = 0
	return usd
}

// addTokens adds one prompt's tokens to a turn's. Agents disagree on whether
// input counts cached tokens and output counts reasoning, so their total decides.
func (p Profile) addTokens(sum *wake.Usage, u *sdk.Usage) {
	if u == nil {
		return
	}
	input := u.InputTokens + orZero(u.CachedReadTokens) + orZero(u.CachedWriteTokens)
	if u.TotalTokens > 0 {
		input = max(u.InputTokens, min(input, u.TotalTokens-u.OutputTokens))
	}
	output := max(u.OutputTokens, u.TotalTokens-input)
	if p.thoughtsApart {
		output += orZero(u.ThoughtTokens)
	}
	sum.InputTokens += max(0, input)
	sum.OutputTokens += max(0, output)
}

func orZero[T any](p *T) (v T) {
	if p != nil {
		v = *p
	}
	return v
}
