package console

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"

	"github.com/rouse/rouse/internal/api"
	"github.com/rouse/rouse/internal/text/display"
)

// A transcript is the state of the transcript pane: one turn, as far as it has been read.
type transcript struct {
	ctx   context.Context // for its requests, which may wait for the turn's next step
	close context.CancelFunc

	turn  api.TurnDetail // only its id, until it has been read
	steps []api.Step
	next  int
	ended bool

	reading, outdated bool

	// A transcript may have megabytes, so its lines are cached until the width changes.
	width          int
	prompt, answer []string
	drawn          [][]string // the lines of each step that has been drawn so far
}

// A transcriptReading is what the daemon has added to a transcript.
type transcriptReading struct {
	of   *transcript
	more api.Transcript
	turn api.TurnDetail
	err  error
}

// turnsHere returns the known turns of the chosen conversation.
func (m *model) turnsHere() []api.Turn {
	return slices.DeleteFunc(slices.Clone(m.state.turns), func(t api.Turn) bool { return t.Conversation != m.conversation })
}

func (m *model) showLatestTurn() error {
	turns := m.turnsHere()
	if len(turns) == 0 {
		return errors.New("this conversation has no recent turn; /show takes any turn's number")
	}
	m.showTurn(turns[len(turns)-1].ID)
	return nil
}

func (m *model) showTyped(typed string) (tea.Cmd, error) {
	id, ok := api.ParseID(typed)
	if !ok {
		return nil, fmt.Errorf("a turn is given by its number, not by %.40q", typed)
	}
	m.showTurn(id)
	return nil, nil
}

func (m *model) showTurn(id int64) {
	m.enter(transcriptPane)
	ctx, cancel := context.WithCancel(m.ctx)
	m.transcript = &transcript{ctx: ctx, close: cancel, turn: api.TurnDetail{Turn: api.Turn{ID: id}}, outdated: true}
}

func (m *model) pressInTranscript(key string) {
	if key != "left" && key != "right" {
		m.scrollPage(key)
	} else if next, ok := neighbour(m.turnsHere(), func(t api.Turn) int64 { return t.ID }, m.transcript.turn.ID, key); ok {
		m.showTurn(next.ID)
	} else if key == "left" {
		m.loadEarlier()
	}
}

// readTranscript asks for new steps of the open transcript, if there may be some and no request is under way.
func (m *model) readTranscript() tea.Cmd {
	t := m.transcript
	if t == nil || !t.outdated || t.reading || m.lost {
		return nil
	}
	t.outdated, t.reading = false, true
	ctx, turn, after := t.ctx, t.turn, t.next
	return func() tea.Msg {
		more, err := m.client.Transcript(ctx, turn.ID, after, turn.Status != "")
		if err == nil && (more.Ended || turn.Prompt == "") {
			turn, err = m.client.Turn(ctx, turn.ID)
		}
		return transcriptReading{t, more, turn, err}
	}
}

func (m *model) applyTranscript(r transcriptReading) {
	t := r.of
	t.reading = false
	switch {
	case t != m.transcript:
	case refused(r.err):
		m.enter(conversationPane)
		m.fail(r.err)
	case r.err == nil:
		if t.turn.Status == "" && !r.more.Ended {
			m.pageTop = pageEnd
		}
		t.drawn = t.drawn[:max(len(t.drawn)-1, 0)] // the last step may grow
		t.turn, t.steps, t.prompt, t.answer = r.turn, api.AppendSteps(t.steps, r.more.Steps...), nil, nil
		t.next, t.ended, t.outdated = r.more.Next, r.more.Ended, t.outdated || !r.more.Ended
	}
}

func (m *model) transcriptTitle() string {
	t := m.transcript.turn
	if t.Status == "" {
		return bold(fmt.Sprint("Turn ", t.ID))
	}
	return bold(fmt.Sprint("Turn ", t.ID)) + faint(" · "+dotted(name(t.Agent), name(t.Conversation), display.Time(t.StartedAt.Time, m.zone)))
}

func (m *model) drawTranscript(width int) []string {
	t := m.transcript
	if t.turn.Status == "" {
		return nil
	}
	if t.width != width {
		t.width, t.prompt, t.answer, t.drawn = width, nil, nil, nil
	}
	if t.prompt == nil {
		t.prompt, t.answer = m.drawPrompt(t.turn, width), drawAnswer(t.turn, width)
	}
	for _, s := range t.steps[len(t.drawn):] {
		t.drawn = append(t.drawn, m.drawStep(s, width))
	}
	steps := t.drawn
	if api.EndsWithAnswer(t.steps, t.turn.Answer) {
		steps = steps[:len(steps)-1]
	}
	lines := slices.Concat(t.prompt, slices.Concat(steps...), t.answer, m.drawEnd(t.turn.Turn, width))
	if t.turn.RetriedIn != 0 {
		lines = append(lines, indent+faint(fmt.Sprint("tried again in turn ", t.turn.RetriedIn)))
	}
	for _, d := range t.turn.Deliveries {
		lines = append(lines, drawDelivery(d, width)...)
	}
	return lines
}

// section draws a heading over all of a text, and a blank line.
func section(heading string, paint style, text string, width int) []string {
	if strings.TrimSpace(text) == "" {
		return []string{heading, ""}
	}
	return slices.Concat([]string{heading}, hang(indent, indent, paint, wrapWhole(text, width-len(indent))), []string{""})
}

// drawPrompt draws a turn's prompt, or its messages if no prompt is stored.
func (m *model) drawPrompt(t api.TurnDetail, width int) (lines []string) {
	if t.Prompt != "" {
		return section(person("❯ prompt"), plain, t.Prompt, width)
	}
	for _, msg := range t.Messages {
		lines = append(append(lines, m.drawMessage(msg, "", width)...), "")
	}
	return lines
}

func drawAnswer(t api.TurnDetail, width int) []string {
	if t.Answer == "" {
		return nil
	}
	return section(speaker("● answer"), plain, t.Answer, width)
}

func (m *model) drawStep(s api.Step, width int) []string {
	var call, at string
	if s.Call != 0 {
		call = fmt.Sprint("call ", s.Call)
	}
	if !s.Time.IsZero() {
		at = s.Time.In(m.zone).Format(time.TimeOnly)
	}
	heading, paint := warning("! "+name(s.Kind)), plain
	switch {
	case s.Kind == "text":
		heading = speaker("● said")
	case s.Kind == "steer":
		heading = person("❯ steered")
	case s.Kind == "call":
		heading = accent("→ " + name(s.Tool))
	case s.Failed:
		heading = bad("✗ error")
	case s.Kind == "result":
		heading, paint = accent("← result"), faint
	}
	return section(heading+" "+faint(dotted(call, at)), paint, s.Input+s.Text, width)
}

func drawDelivery(d api.Delivery, width int) []string {
	if d.Error == "" {
		return remark("·", faint, d.Summary(), width)
	}
	return remark("!", warning, d.Summary(), width)
}
