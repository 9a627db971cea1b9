package console

import (
	"math"

	"github.com/rouse/rouse/internal/text/words"
)

// pageEnd is the pageTop that stays at the end of a page as that grows.
const pageEnd = math.MaxInt

// page returns all lines of a pane that is one long text.
func (m *model) page(width int) []string {
	switch m.pane {
	case approvalPane:
		return m.drawRequest(width)
	case transcriptPane:
		return m.drawTranscript(width)
	default:
		return help(width)
	}
}

// pageView returns the range of a page's n lines that is in view. A row of the body is kept to say that there is more.
func (m *model) pageView(n, height int) (from, to int) {
	rows := max(height-1, 0)
	from = min(m.pageTop, max(n-rows, 0))
	return from, min(from+rows, n)
}

func (m *model) drawPage(width, height int) []string {
	lines := m.page(width)
	from, to := m.pageView(len(lines), height)
	if to == len(lines) {
		return lines[from:]
	}
	return append(lines[from:to:to], rule(words.Count(len(lines)-to, "more line")+" · pgdn", width))
}

// seesPageEnd reports whether the last line of the page is in view.
func (m *model) seesPageEnd() bool {
	width, height := m.bodySize()
	n := len(m.page(width))
	_, to := m.pageView(n, height)
	return to == n && m.width >= minWidth && m.height >= minHeight
}

func (m *model) scrollPage(key string) {
	switch by := m.rowsMoved(key); {
	case key == "home":
		m.pageTop = 0
	case key == "end":
		m.pageTop = pageEnd
	case by != 0:
		width, height := m.bodySize()
		from, _ := m.pageView(len(m.page(width)), height)
		m.pageTop = max(from+by, 0)
	}
}
