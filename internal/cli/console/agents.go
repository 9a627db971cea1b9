package console

import (
	"fmt"
	"time"

	"github.com/charmbracelet/x/ansi"

	"github.com/rouse/rouse/internal/api"
	"github.com/rouse/rouse/internal/text/display"
	"github.com/rouse/rouse/internal/text/when"
	"github.com/rouse/rouse/internal/text/words"
)

func (m *model) until(t api.Time) string { return display.Countdown(t.Sub(m.now)) }

// since words the time that has passed in whole seconds, as the screen is redrawn once a second.
func (m *model) since(t api.Time) string {
	return when.Span(max(m.now.Sub(t.Time), time.Second).Truncate(time.Second))
}

// stateLabel words an agent's state, and returns its colour.
func (m *model) stateLabel(a api.Agent) (string, style) {
	switch {
	case m.lost:
		return "unknown", faint
	case len(a.Approvals) > 0:
		return "needs approval", warning
	case len(a.Turns) > 1:
		return "running " + words.Count(len(a.Turns), "turn"), good
	case a.Turn != nil:
		return "running " + m.since(a.Turn.StartedAt), good
	case a.Paused:
		return "paused" + m.forHowLong(a.PausedUntil), warning
	case a.Hold != nil:
		return "held" + m.forHowLong(a.Hold.Until), warning
	case a.Held > 0:
		return fmt.Sprint(a.Held, " held"), warning
	case !a.RetryAt.IsZero():
		return "retry " + m.soon(a.RetryAt), warning
	case a.Queued > 0:
		return fmt.Sprint(a.Queued, " waiting"), warning
	case a.Failed > 0:
		return fmt.Sprint(a.Failed, " failed"), bad
	case len(a.Workers) > 0:
		return words.Count(len(a.Workers), "worker"), good
	}
	return a.State, faint
}

// forHowLong words the time to the end of a wait, if it has one.
func (m *model) forHowLong(end api.Time) string {
	if !end.After(m.now) {
		return ""
	}
	return " for " + m.until(end)
}

// soon words a coming instant: "in 3m", or "now".
func (m *model) soon(t api.Time) string {
	if !t.After(m.now) {
		return "now"
	}
	return "in " + m.until(t)
}

// badge returns "● demo 3m" in at most width cells. It shortens the name, and never the countdown.
func (m *model) badge(a api.Agent, paint style, width int) string {
	_, colour := m.stateLabel(a)
	countdown := ""
	if !a.NextAt.IsZero() {
		countdown = " " + m.until(a.NextAt)
	}
	return colour("●") + " " + paint(abridge(display.Text(a.ID), width-2-len(countdown))) + wakeup(countdown)
}

// sidebar lists the agents. It leaves out the blank lines between them if they would not all fit.
func (m *model) sidebar(width, height int) []string {
	agents := m.state.agents
	lines, rows := []string{" " + bold("rouse"), ""}, 3
	if len(lines)+rows*len(agents) > height {
		rows = 2
	}
	from, to := window(len(agents), indexOf(agents, m.agent), (height-len(lines))/rows)
	if to-from < len(agents) {
		lines[0] = spread(lines[0], faint(fmt.Sprintf("%d of %d", indexOf(agents, m.agent)+1, len(agents))), width-1)
	}
	for _, a := range agents[from:to] {
		bar, paint := " ", plain
		if a.ID == m.agent {
			bar, paint = accent("▎"), bold
		}
		state, colour := m.stateLabel(a)
		lines = append(lines, fill([]string{bar + m.badge(a, paint, width-2), bar + "  " + colour(state)}, rows)...)
	}
	return lines
}

// agentStrip takes the sidebar's place in a narrow window.
func (m *model) agentStrip(width int) string {
	var badges []string
	for _, a := range m.state.agents {
		paint := plain
		if a.ID == m.agent {
			paint = chosen
		}
		badge := m.badge(a, paint, width-2)
		if state, colour := m.stateLabel(a); state != "idle" && ansi.StringWidth(badge+state) < width-4 {
			badge += " " + colour(state)
		}
		badges = append(badges, badge)
	}
	if badges == nil {
		return bold("rouse")
	}
	return scrolledRow(badges, max(indexOf(m.state.agents, m.agent), 0), width)
}

// spend words what an agent has used today, each figure against its limit if it has one.
func spend(a api.Agent) string {
	if a.Today.Turns == 0 {
		return ""
	}
	turns := words.Count(a.Today.Turns, "turn")
	if a.Limits.Turns > 0 {
		turns = fmt.Sprint(a.Today.Turns, " of ", words.Count(a.Limits.Turns, "turn"))
	}
	used := cost(a.Today.Tokens, a.Today.USD)
	switch {
	case a.Limits.USD > 0:
		used = display.USD(a.Today.USD) + " of " + display.USD(a.Limits.USD)
	case a.Limits.Tokens > 0:
		used = display.Tokens(a.Today.Tokens) + " of " + display.Tokens(a.Limits.Tokens) + " tokens"
	}
	return "today " + dotted(turns, used)
}

// cost words money where the runner knows it, and else tokens.
func cost(tokens int64, usd float64) string {
	switch {
	case usd > 0:
		return display.USD(usd)
	case tokens > 0:
		return display.Tokens(tokens) + " tokens"
	}
	return ""
}
