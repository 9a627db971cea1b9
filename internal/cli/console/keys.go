package console

import (
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"
)

func (m *model) press(key tea.KeyPressMsg) tea.Cmd {
	m.notice = notice{}
	if q := m.question; q != nil {
		if m.question = nil; strings.EqualFold(key.Text, "y") {
			return m.do(q.yes)
		}
		return nil
	}
	switch key.String() {
	case "ctrl+c":
		if m.editor.text == "" || m.pane != conversationPane {
			return tea.Quit
		}
		m.editor.set("")
	case "ctrl+z":
		return tea.Suspend
	case "tab":
		if matches := m.matches(); m.pane == conversationPane && len(matches) > 0 {
			_, argument, _ := parseCommand(m.editor.text)
			m.editor.set(matches[0].name + " " + argument)
			return nil
		}
		m.switchAgent(1)
	case "shift+tab":
		m.switchAgent(-1)
	case "ctrl+s":
		m.toggle(schedulesPane)
	case "ctrl+g":
		m.toggleWith(approvalPane, m.showRequests)
	case "ctrl+t":
		m.toggleWith(transcriptPane, m.showLatestTurn)
	case "f1":
		m.toggle(helpPane)
	default:
		return m.pressInPane(key)
	}
	return nil
}

func (m *model) pressInPane(key tea.KeyPressMsg) tea.Cmd {
	switch k := key.String(); {
	case k == "?" && (m.pane != conversationPane || m.editor.text == ""):
		m.toggle(helpPane)
	case m.pane == conversationPane:
		return m.pressInConversation(key)
	case k == "esc" || k == "q":
		m.enter(conversationPane)
	case m.pane == schedulesPane:
		return m.pressInSchedules(k)
	case m.pane == approvalPane:
		m.pressInApproval(k)
	case m.pane == transcriptPane:
		m.pressInTranscript(k)
	default:
		m.scrollPage(k)
	}
	return nil
}

func (m *model) pressInConversation(key tea.KeyPressMsg) tea.Cmd {
	switch k := key.String(); k {
	case "enter":
		return m.submit()
	case "esc":
		return m.do(stopIn(m.agent, m.conversation))
	case "ctrl+o":
		all := m.state.conversations(m.conversation)
		m.open(m.agent, all[(slices.Index(all, m.conversation)+1)%len(all)])
	case "ctrl+d":
		if m.editor.text == "" {
			return tea.Quit
		}
		m.editor.press(key)
	case "up", "down":
		if !m.editor.moveRows(m.rowsMoved(k), m.editorWidth()) {
			m.scroll(m.rowsMoved(k))
		}
	case "pgup", "pgdown":
		m.scroll(m.rowsMoved(k))
	case "end":
		m.anchor = nil
		m.editor.press(key)
	default:
		m.editor.press(key)
	}
	return nil
}

// rowsMoved returns how many rows a key moves down. It is negative for up.
func (m *model) rowsMoved(key string) int {
	_, height := m.bodySize()
	page := max(height-2, 1)
	return map[string]int{"up": -1, "k": -1, "down": 1, "j": 1, "pgup": -page, "pgdown": page}[key]
}

// toggle opens a pane, or leaves it if it is open.
func (m *model) toggle(p pane) {
	if m.pane == p {
		p = conversationPane
	}
	m.enter(p)
}

// toggleWith is like toggle for a pane whose opening can fail, as when it has nothing to show.
func (m *model) toggleWith(p pane, open func() error) {
	if m.pane == p {
		m.enter(conversationPane)
	} else if err := open(); err != nil {
		m.fail(err)
	}
}

// enter opens a pane at its top.
func (m *model) enter(p pane) {
	if m.transcript != nil {
		m.transcript.close()
	}
	m.pane, m.pageTop, m.transcript = p, 0, nil
}

func (m *model) switchAgent(by int) {
	if n := len(m.state.agents); n > 1 {
		if m.pane == approvalPane || m.pane == transcriptPane {
			m.enter(conversationPane)
		}
		m.open(m.state.agents[(indexOf(m.state.agents, m.agent)+by+n)%n].ID, mainConversation)
	}
}
