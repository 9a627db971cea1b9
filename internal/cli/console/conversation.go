package console

import (
	"slices"
	"time"

	"github.com/rouse/rouse/internal/api"
)

// A block is the lines about one moment of a conversation.
type block struct {
	at    time.Time
	lines []string
}

// An anchor is a scroll position: a line of the block with a time. So it stays put as other blocks come and go.
// A negative line lies above the block, among turns that have not been read yet.
type anchor struct {
	at   time.Time
	line int
}

// blocks returns the chosen conversation since it was last cleared, in order of time.
func (m *model) blocks(width int) (blocks []block) {
	var cleared time.Time
	byTurn := map[int64][]api.Event{}
	for _, e := range m.state.events {
		byTurn[e.Turn] = append(byTurn[e.Turn], e)
		if e.Type == "cleared" && e.Text == m.conversation {
			cleared = e.Time.Time
		}
		if lines := m.drawEvent(e, width); lines != nil {
			blocks = append(blocks, block{e.Time.Time, lines})
		}
	}
	taken := map[int64]bool{}
	for _, t := range m.state.turns {
		if t.Conversation != m.conversation || t.StartedAt.Before(cleared) {
			continue
		}
		fresh := slices.DeleteFunc(slices.Clone(t.Messages), func(msg api.Message) bool { return taken[msg.ID] })
		for _, msg := range fresh {
			taken[msg.ID] = true
		}
		lines := m.drawn[t.ID]
		if lines == nil || t.Status == "running" {
			lines = m.drawTurn(t, fresh, byTurn[t.ID], width)
			m.drawn[t.ID] = lines
		}
		blocks = append(blocks, block{t.StartedAt.Time, lines})
	}
	blocks = slices.DeleteFunc(blocks, func(b block) bool { return b.at.Before(cleared) })
	slices.SortStableFunc(blocks, func(a, b block) int { return a.at.Compare(b.at) })
	m.addDayHeadings(blocks, width)

	var pending []string
	for _, msg := range m.state.waiting {
		if msg.Conversation == m.conversation && !taken[msg.ID] {
			pending = append(append(pending, m.drawMessage(msg, "waiting", width)...), "")
		}
	}
	if pending != nil {
		blocks = append(blocks, block{endOfTime, pending[:len(pending)-1]})
	}
	return blocks
}

// endOfTime sorts the block of waiting messages after all others.
var endOfTime = time.Date(9999, 1, 1, 0, 0, 0, 0, time.UTC)

// addDayHeadings puts the date and the zone above the first block of each day.
func (m *model) addDayHeadings(blocks []block, width int) {
	last := ""
	for i, b := range blocks {
		if day := b.at.In(m.zone).Format("Mon 2 Jan 2006 · MST"); day != last {
			blocks[i].lines, last = append([]string{rule(day, width), ""}, b.lines...), day
		}
	}
}

// drawEvent draws an event that belongs to no turn. Alerts and missed wakeups are shown in main.
func (m *model) drawEvent(e api.Event, width int) []string {
	draw := func(mark string, paint style, title, text string) []string {
		heading := paint(mark+" "+title) + " " + faint(dotted(titled(e.Schedule, e.Title), m.clock(e.Time)))
		return append([]string{heading}, hang(indent, indent, faint, fold(wrap(text, width-len(indent)), maxRemarkLines))...)
	}
	switch {
	case e.Type == "cleared" && e.Text == m.conversation:
		return draw("○", plain, "cleared", "The agent starts afresh. `rouse history` has the earlier turns.")
	case e.Type == "forked" && e.Channel == m.conversation:
		return draw("○", plain, "forked", e.Text)
	case m.conversation != mainConversation:
		return nil
	case e.Type == "alert":
		return draw("!", bad, "alert", e.Text)
	case e.Type == "missed":
		return draw("○", warning, "missed", e.Text)
	}
	return nil
}

// conversationLines returns the lines, and the anchor of each.
func (m *model) conversationLines(width int) (lines []string, anchors []anchor) {
	for i, b := range m.blocks(width) {
		if i > 0 {
			b.lines = append([]string{""}, b.lines...)
		}
		for j, line := range b.lines {
			lines, anchors = append(lines, line), append(anchors, anchor{b.at, j})
		}
	}
	return lines, anchors
}

// top returns the index of the first line to show. It is negative if the user has scrolled above all that is read.
func (m *model) top(anchors []anchor, height int) int {
	last := max(len(anchors)-height, 0)
	if m.anchor == nil {
		return last
	}
	i, _ := slices.BinarySearchFunc(anchors, m.anchor.at, func(a anchor, at time.Time) int { return a.at.Compare(at) })
	return min(i+m.anchor.line, last)
}

// scroll moves down by lines. Past the top it asks for earlier turns, and at the end it follows again.
func (m *model) scroll(by int) {
	width, height := m.bodySize()
	_, anchors := m.conversationLines(width)
	top := m.top(anchors, height)
	if by > 0 {
		top = max(top, 0)
	}
	if top += by; top < 0 {
		m.loadEarlier()
	}
	if m.anchor = nil; max(top, 0) < len(anchors)-height {
		m.anchor = &anchors[max(top, 0)]
		m.anchor.line += min(top, 0)
	}
}

func (m *model) drawConversation(width, height int) []string {
	lines, anchors := m.conversationLines(width)
	if len(lines) == 0 {
		if why := whyReadOnly(m.conversation); why != "" {
			return emptyState("No recent turns here", why+".", width, height)
		}
		if len(m.state.turns) == m.state.depth { // other conversations may have crowded its turns out
			return emptyState("No recent turns here", "Type a message to start one.\nPgUp looks further back.", width, height)
		}
		return emptyState("No turns here yet", "Type a message to start one.\nWakeups appear as they fire.", width, height)
	}
	top := max(m.top(anchors, height), 0)
	return lines[top:min(top+height, len(lines))]
}
