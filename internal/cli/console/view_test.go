package console

import (
	"fmt"
	"regexp"
	"strings"
	"testing"
	"time"
	"unicode"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"
	"pgregory.net/rapid"

	"github.com/rouse/rouse/internal/api"
	"github.com/rouse/rouse/internal/text/display"
)

var anyText = rapid.Custom(func(t *rapid.T) string {
	pieces := []string{"a", "word", "re-run", " ", "  ", "\n", "\t", "\r", "日本", "🇩🇪", "é", "\x1b[5m", "\u009b", "\u202e", "\xff", strings.Repeat("x", 90)}
	return strings.Join(rapid.SliceOfN(rapid.SampledFrom(pieces), 0, 20).Draw(t, "pieces"), "")
})

func TestWrappingLosesNothingAndFits(t *testing.T) {
	solid := func(s string) string { return strings.Join(strings.Fields(s), "") }
	rapid.Check(t, func(t *rapid.T) {
		text, width := anyText.Draw(t, "text"), rapid.IntRange(8, 100).Draw(t, "width")
		lines := wrap(text, width)
		if solid(strings.Join(lines, "")) != solid(display.Text(text)) {
			t.Fatalf("the lines are %q", lines)
		}
		for _, line := range lines {
			if ansi.StringWidth(line) > width {
				t.Fatalf("%q is too wide", line)
			}
		}
	})
}

// filledWith returns a snapshot with text in every field that others can write.
func filledWith(text string, agents int) snapshot {
	now := api.Time{Time: time.Now()}
	s := snapshot{agent: "agent-0", depth: firstDepth}
	for i := range agents {
		s.agents = append(s.agents, api.Agent{
			ID: fmt.Sprint("agent-", i), NextAt: now, Turn: &api.RunningTurn{Conversation: text, StartedAt: now},
			Turns: []api.RunningTurn{{ID: 1, Conversation: text}, {ID: 2}}, Hold: &api.Hold{Reason: text}, Holds: []api.Hold{{Kind: "limit", Reason: text}},
			Workers: []api.Worker{{Name: text, Command: text, StartedAt: now}},
		})
	}
	for i, source := range []string{"user", "wakeup", "result"} {
		id := int64(i + 1)
		s.turns = append(s.turns, api.Turn{
			ID: id, Conversation: []string{mainConversation, mainConversation, text}[i], Status: []string{"ok", "failed", "ok"}[i],
			StartedAt: now, EndedAt: now, Reason: text, Answer: text, Channels: []string{text}, Calls: []api.Call{{Tool: text, Input: text}},
			Files:    []api.File{{Name: text}},
			Messages: []api.Message{{ID: id, Title: text, Files: []api.File{{Name: text}}, Source: source, Trust: "public", Sender: text, Channel: text, Body: text, Enclosed: text}},
		})
		s.events = append(s.events, api.Event{Type: []string{"notice", "refused", "alert"}[i], Turn: id, Time: now, Text: text, Title: text})
		s.approvals = append(s.approvals, api.Approval{ID: id, Agent: "agent-0", Tool: text, Input: text, Job: text, Trust: "public", ExpiresAt: now})
		s.schedules.Items = append(s.schedules.Items, api.Schedule{
			ID: "agent-0/wake@" + text + source, Conversation: mainConversation, State: "active", NextAt: now, Channel: text, Body: text, Title: text,
		})
	}
	return s
}

// transcriptWith is like filledWith for the open transcript.
func transcriptWith(text string, m *model) transcriptReading {
	r := transcriptReading{of: m.transcript, turn: api.TurnDetail{
		Turn:   api.Turn{ID: m.transcript.turn.ID, Status: "ok", Conversation: text, Answer: text},
		Prompt: text, Deliveries: []api.Delivery{{Channel: text, Error: text}},
	}}
	for _, kind := range []string{"text", "call", "result", "steer", "notice"} {
		r.more.Steps = append(r.more.Steps, api.Step{Kind: kind, Tool: text, Input: text, Text: text})
	}
	return r
}

func TestAnyTextAndKeysGiveASafeScreenThatFits(t *testing.T) {
	ownStyles := regexp.MustCompile(`\x1b\[(1|2|1;4|(1;)?3[1-6])?m`)
	keys := rapid.SampledFrom([]tea.KeyPressMsg{
		special(tea.KeyUp), special(tea.KeyDown), special(tea.KeyPgUp), special(tea.KeyPgDown), special(tea.KeyLeft), special(tea.KeyEnter),
		special(tea.KeyEscape), special(tea.KeyTab), special(tea.KeyBackspace), special(tea.KeyF1),
		ctrl('s'), ctrl('o'), ctrl('j'), ctrl('c'), ctrl('g'), ctrl('t'), letter('l'), letter('/'), letter('x'),
	})
	rapid.Check(t, func(t *rapid.T) {
		m := newModel(t.Context(), nil, time.UTC)
		text := anyText.Draw(t, "text")
		m.Update(reading{snapshot: filledWith(text, rapid.SampledFrom([]int{1, 3, 200}).Draw(t, "agents"))})
		width, height := rapid.IntRange(1, 150).Draw(t, "width"), rapid.IntRange(1, 50).Draw(t, "height")
		m.Update(tea.WindowSizeMsg{Width: width, Height: height})
		m.Update(tea.PasteMsg{Content: anyText.Draw(t, "pasted")})
		for _, key := range rapid.SliceOfN(keys, 1, 12).Draw(t, "keys") {
			m.Update(key)
			if m.transcript != nil {
				m.Update(transcriptWith(text, m))
			}
			view := m.View()
			lines := strings.Split(ownStyles.ReplaceAllString(view.Content, ""), "\n")
			if c := view.Cursor; len(lines) > height || c != nil && (c.X >= width || c.Y < 0 || c.Y >= height) {
				t.Fatalf("there are %d lines, and the cursor is %+v", len(lines), c)
			}
			for _, line := range lines {
				if ansi.StringWidth(line) > width || strings.ContainsFunc(line, func(r rune) bool { return unicode.In(r, unicode.Cc, unicode.Bidi_Control) }) {
					t.Fatalf("a line is %q", line)
				}
			}
		}
	})
}
