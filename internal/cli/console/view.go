package console

import (
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"github.com/rouse/rouse/internal/text/display"
)

const (
	minWidth, minHeight = 24, 10
	sidebarFrom         = 76 // the width of a window that has room for it
	sidebarWidth        = 21
	maxEditorRows       = 6
	editorInset         = 4 // the border and the prompt
)

// margin returns the column at which the main area begins.
func (m *model) margin() int {
	if m.width < sidebarFrom {
		return 1
	}
	return sidebarWidth + 2
}

func (m *model) mainWidth() int   { return max(m.width-m.margin()-1, minWidth-2) }
func (m *model) editorWidth() int { return m.mainWidth() - editorInset - 2 }

// bodySize returns the room that the header and the footer leave.
func (m *model) bodySize() (width, height int) {
	footer, _ := m.footer()
	return m.mainWidth(), max(m.height-len(m.header())-len(footer), 0)
}

// View implements [tea.Model].
func (m *model) View() tea.View {
	view := tea.View{AltScreen: true}
	if m.width < minWidth || m.height < minHeight {
		view.SetContent(ansi.Truncate("The window is too small", m.width, "…"))
		return view
	}
	header := m.header()
	footer, cursor := m.footer()
	width, height := m.mainWidth(), m.height-len(header)-len(footer)
	lines := slices.Concat(header, fill(m.body(width, height), height), footer)
	lines = lines[len(lines)-m.height:]

	var side []string
	if m.width >= sidebarFrom {
		side = fill(m.sidebar(sidebarWidth, m.height), m.height)
	}
	for i, line := range lines {
		if lines[i] = " " + ansi.Truncate(line, width, "…"); side != nil {
			lines[i] = fit(side[i], sidebarWidth) + faint("│") + lines[i]
		}
	}
	view.SetContent(strings.Join(lines, "\n"))
	if cursor != nil {
		view.Cursor = tea.NewCursor(m.margin()+cursor.column, m.height-len(footer)+cursor.row)
	}
	return view
}

func (m *model) header() []string {
	width := m.mainWidth()
	title := bold(name(m.agent)) + faint(" › ")
	if m.width < sidebarFrom {
		title = ""
	}
	switch {
	case m.pane == helpPane:
		title = bold("Help")
	case m.pane == approvalPane:
		title = m.requestTitle()
	case m.pane == transcriptPane:
		title = m.transcriptTitle()
	case m.agent == "":
		title = ""
	case m.pane == schedulesPane:
		title += "schedules"
	default:
		title += m.conversationStrip(width - ansi.StringWidth(title))
	}
	lines := []string{spread(title, faint(spend(m.status())), width), ""}
	if m.width < sidebarFrom {
		return append([]string{m.agentStrip(width)}, lines...)
	}
	return lines
}

func (m *model) conversationStrip(width int) string {
	names := m.state.conversations(m.conversation)
	index := slices.Index(names, m.conversation)
	for i, each := range names {
		switch {
		case len(names) == 1:
		case i == index:
			names[i] = chosen(name(each))
		default:
			names[i] = faint(name(each))
		}
	}
	return scrolledRow(names, index, width)
}

func (m *model) body(width, height int) []string {
	switch {
	case height <= 0:
		return nil
	case m.pane != conversationPane && m.pane != schedulesPane:
		return m.drawPage(width, height)
	case m.agent == "" && !m.readAt.IsZero():
		return emptyState("No agents", "Add one to the config, then run `rouse reload`.", width, height)
	case m.state.agent == "":
		return nil // not read yet
	case m.pane == schedulesPane:
		return m.drawSchedules(width, height)
	}
	return m.drawConversation(width, height)
}

// footer returns what stands below the body, and the cursor's place in it if it has one.
func (m *model) footer() (lines []string, cursor *place) {
	width := m.mainWidth()
	if m.pane == conversationPane {
		above := hang(indent, indent, plain, commandLines(m.matches()))
		if len(above) == 0 && !m.lost {
			above = m.outlook(width)
		}
		gap := ""
		if m.anchor != nil {
			gap = rule("more below · end returns", width)
		}
		lines = append([]string{gap}, above[:min(len(above), max(m.height-minHeight, 0)+1)]...)
		box, here := m.drawEditor(width)
		if m.question == nil {
			cursor = &place{row: len(lines) + 1 + here.row, column: editorInset + here.column}
		}
		lines = append(lines, box...)
	}
	return append(lines, m.statusLines(width)...), cursor
}

func (m *model) drawEditor(width int) ([]string, place) {
	rows, here := m.editor.view(m.editorWidth(), max(min(maxEditorRows, m.height/4), 1))
	if m.editor.text == "" {
		rows[0] = faint(m.placeholder())
	}
	edge := strings.Repeat("─", width-2)
	box := []string{faint("╭" + edge + "╮")}
	for _, row := range hang(person("❯ "), indent, plain, rows) {
		box = append(box, faint("│ ")+fit(row, width-4)+faint(" │"))
	}
	return append(box, faint("╰"+edge+"╯")), here
}

func (m *model) placeholder() string {
	if why := whyReadOnly(m.conversation); why != "" {
		return display.Line(why, m.mainWidth())
	}
	text := "Message " + name(m.agent)
	if turn, ok := turnIn(m.status(), m.conversation); ok && !turn.Fresh && !m.lost {
		text = "Steer " + name(m.agent) + "'s turn"
	}
	if m.conversation != mainConversation && !isLocal(m.conversation) {
		text += "; the answer goes to " + name(m.conversation)
	}
	return text
}

// statusLines shows a question, an error or a notice, in that order, and else the keys.
func (m *model) statusLines(width int) []string {
	say := func(mark string, paint style, text string) []string {
		return hang(paint(mark)+" ", indent, paint, fold(wrap(display.Line(text, 1000), width-len(indent)), 4))
	}
	switch {
	case m.question != nil:
		return append(say("?", warning, m.question.text), indent+"y "+faint("yes")+"   n "+faint("no"))
	case m.notice.failed:
		return say("✗", bad, m.notice.text)
	case m.lost:
		return say("!", warning, "The daemon has gone; reconnecting. `rouse run` starts it.")
	case m.notice.text != "":
		return say("·", plain, m.notice.text)
	}
	return []string{indent + m.hints(width-len(indent))}
}
