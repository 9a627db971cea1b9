package console

import (
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"github.com/rouse/rouse/internal/api"
)

// A hint is a key or a command, and what it does.
type hint struct{ keys, does string }

// hints returns as many keys as fit on a line, the most useful first.
func (m *model) hints(width int) string {
	all := []hint{{"esc", "back"}, {"↑↓", "scroll"}}
	switch m.pane {
	case schedulesPane:
		all = []hint{{"esc", "back"}, {"f", "fire"}, {"p", "pause"}, {"x", "remove"}, {"↑↓", "select"}}
		if s, ok := m.selected(); !ok {
			all = all[:1]
		} else if s.State == "paused" {
			all[2].does = "resume"
		}
	case conversationPane:
		all = m.conversationHints()
	case approvalPane:
		if _, open := m.shownRequest(); open {
			all = []hint{{"esc", "back"}, {"a", "approve"}, {"d", "deny"}, {"l", "always"}, {"↑↓", "scroll"}}
		}
		if slices.ContainsFunc(m.state.approvals, func(r api.Approval) bool { return r.ID != m.request }) {
			all = append(all, hint{"←→", "request"})
		}
	case transcriptPane:
		all = append(all, hint{"←→", "turn"}, hint{"home end", "jump"})
	case helpPane:
	}
	line := ""
	for _, h := range all {
		longer := line + h.keys + " " + faint(h.does)
		if ansi.StringWidth(longer) > width {
			break
		}
		line = longer + "   "
	}
	return strings.TrimSpace(line)
}

func (m *model) conversationHints() []hint {
	if len(m.matches()) > 0 {
		return []hint{{"enter", "run"}, {"tab", "complete"}, {"ctrl+c", "discard"}}
	}
	all := []hint{{"?", "help"}}
	if m.editor.text != "" {
		all = []hint{{"enter", "send"}, {"ctrl+j", "new line"}}
	}
	if len(m.state.approvals) > 0 {
		all = append(all, hint{"ctrl+g", "approvals"})
	}
	if _, running := turnIn(m.status(), m.conversation); running {
		all = append(all, hint{"esc", "stop"})
	}
	if len(m.turnsHere()) > 0 {
		all = append(all, hint{"ctrl+t", "transcript"})
	}
	all = append(all, hint{"ctrl+s", "schedules"})
	if len(m.state.agents) > 1 {
		all = append(all, hint{"tab", "agent"})
	}
	if len(m.state.conversations(m.conversation)) > 1 {
		all = append(all, hint{"ctrl+o", "conversation"})
	}
	if m.editor.text == "" {
		all = append(all, hint{"/", "commands"}, hint{"ctrl+c", "quit"})
	}
	return all
}

var (
	conversationKeys = []hint{
		{"enter", "send, or steer the turn"},
		{"esc", "stop the turn"},
		{"ctrl+j", "new line"},
		{"pgup pgdn", "scroll; end returns"},
		{"tab", "next agent"},
		{"shift+tab", "previous agent"},
		{"ctrl+o", "next conversation"},
		{"ctrl+s", "schedules"},
		{"ctrl+t", "the latest turn, whole"},
		{"ctrl+g", "calls that wait for you"},
		{"ctrl+c", "discard the text, or quit"},
	}
	scheduleKeys = []hint{{"f", "fire now"}, {"p", "pause or resume"}, {"x", "remove"}}
	approvalKeys = []hint{{"a", "approve"}, {"l", "approve for always"}, {"d", "deny"}}
)

const keyWidth = 13

func hintLines(hints []hint) (lines []string) {
	for _, h := range hints {
		lines = append(lines, accent(fit(h.keys, keyWidth))+h.does)
	}
	return lines
}

func commandLines(list []command) []string {
	var hints []hint
	for _, c := range list {
		hints = append(hints, hint{c.usage(), c.help})
	}
	return hintLines(hints)
}

// help lists keys and commands, side by side where there is room.
func help(width int) []string {
	const column = 42
	keys := slices.Concat(
		[]string{bold("Keys")}, hintLines(conversationKeys),
		[]string{"", bold("In the schedules")}, hintLines(scheduleKeys),
		[]string{"", bold("In a request")}, hintLines(approvalKeys))
	typed := append([]string{bold("Commands")}, commandLines(commands)...)
	if width < 2*column {
		return slices.Concat(keys, []string{""}, typed)
	}
	for i, line := range typed {
		keys[i] = fit(keys[i], column) + line
	}
	return keys
}
