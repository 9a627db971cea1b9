package console

import (
	"context"
	"errors"
	"time"

	tea "charm.land/bubbletea/v2"

	"github.com/rouse/rouse/internal/api"
	"github.com/rouse/rouse/internal/api/client"
)

const (
	readingGap = 100 * time.Millisecond // between readings, however busy the daemon is
	staleAfter = 5 * time.Second        // a reload may add an agent without an event
	noticeTime = 6 * time.Second
)

type pane int

const (
	conversationPane pane = iota
	schedulesPane
	approvalPane
	transcriptPane
	helpPane
)

// A model is the state of the console. A [tea.Cmd] runs in its own goroutine, so it may use only the first three fields.
type model struct {
	ctx     context.Context
	client  *client.Client
	updates chan update

	zone          *time.Location
	now           time.Time
	width, height int
	fatal         error

	state    snapshot
	traces   traces
	readAt   time.Time
	reading  bool
	outdated bool
	lost     bool // the connection to the daemon is down

	agent        string
	conversation string
	depth        int
	pane         pane
	editor       editor
	anchor       *anchor            // nil while the conversation follows its end
	schedule     string             // the id of the selected one
	request      int64              // the id of the one in the approval pane
	transcript   *transcript        // nil unless its pane is open
	pageTop      int                // the first line that a pane of text shows
	drawn        map[int64][]string // the lines of ended turns, cached until the snapshot or the width changes

	actions  []action // the first is under way
	question *question
	notice   notice
}

// A notice is a line for the user. A failure stays until the next key.
type notice struct {
	text   string
	failed bool
	at     time.Time
}

// A reading is the result of asking the daemon for a snapshot.
type reading struct {
	snapshot
	askedFor string
	err      error
}

type tick struct{}

func newModel(ctx context.Context, c *client.Client, zone *time.Location) *model {
	return &model{
		ctx: ctx, client: c, updates: make(chan update, maxBatch), zone: zone, now: time.Now(),
		traces: traces{}, drawn: map[int64][]string{}, conversation: mainConversation, depth: firstDepth,
	}
}

// Init implements [tea.Model].
func (m *model) Init() tea.Cmd {
	go follow(m.ctx, m.client, m.updates)
	return tea.Batch(m.listen, nextTick())
}

func nextTick() tea.Cmd { return tea.Every(time.Second, func(time.Time) tea.Msg { return tick{} }) }

// Update implements [tea.Model].
func (m *model) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	m.now = time.Now()
	var cmd tea.Cmd
	switch msg := msg.(type) {
	case tea.WindowSizeMsg:
		m.width, m.height = msg.Width, msg.Height
		clear(m.drawn)
	case tea.KeyPressMsg:
		cmd = m.press(msg)
	case tea.PasteMsg:
		if m.pane == conversationPane && m.question == nil {
			m.editor.insert(msg.Content)
		}
	case tick:
		if !m.notice.failed && m.now.Sub(m.notice.at) > noticeTime {
			m.notice = notice{}
		}
		m.outdated = m.outdated || m.now.Sub(m.readAt) > staleAfter
		if t := m.transcript; t != nil {
			t.outdated = t.outdated || !t.ended // its last reading may have failed
		}
		cmd = nextTick()
	case []update:
		cmd = m.applyUpdates(msg)
	case reading:
		m.applyReading(msg)
	case transcriptReading:
		m.applyTranscript(msg)
	case outcome:
		cmd = m.finish(msg)
	}
	return m, tea.Batch(cmd, m.read(), m.readTranscript())
}

func (m *model) applyUpdates(batch []update) tea.Cmd {
	for _, u := range batch {
		switch {
		case u.err != nil:
			m.fatal = u.err
			return tea.Quit
		case u.Lost != nil:
			m.lost = true
			clear(m.traces) // they would have gaps
		case u.Connected != nil:
			if m.lost {
				m.notify("The daemon is back.")
			}
			m.lost, m.outdated = false, true
			m.state.depth = 0 // so that all is read anew: a backup may have been restored
		case u.Event != nil:
			m.traces.noteEvent(*u.Event)
			m.outdated = true
			if t := m.transcript; t != nil && t.turn.ID == u.Event.Turn {
				t.outdated = true
			}
		case u.Activity != nil:
			m.traces.noteActivity(*u.Activity)
		}
	}
	return m.listen
}

// read asks for a snapshot if one is needed and no request is under way.
func (m *model) read() tea.Cmd {
	if !m.outdated || m.reading || m.lost {
		return nil
	}
	m.outdated, m.reading = false, true
	known, agent, depth := m.state, m.agent, m.depth
	return tea.Tick(m.readAt.Add(readingGap).Sub(m.now), func(time.Time) tea.Msg {
		next, err := known.next(m.ctx, m.client, agent, depth)
		return reading{next, agent, err}
	})
}

func (m *model) applyReading(r reading) {
	m.reading, m.readAt = false, m.now
	switch {
	case refused(r.err):
		m.fail(r.err)
	case r.err != nil: // if the daemon has gone, the stream reports that
	case r.askedFor == m.agent:
		if r.agent != m.agent {
			m.agent, m.conversation, m.anchor = r.agent, mainConversation, nil
		}
		m.state = r.snapshot
		if s, ok := m.selected(); ok {
			m.schedule = s.ID
		}
		if turns := m.status().Turns; len(turns) > 0 && len(r.turns) > 0 && turns[0].ID < r.turns[0].ID {
			m.loadEarlier() // parallel turns have crowded out one that still runs
		}
		clear(m.drawn)
	}
}

// loadEarlier asks for earlier turns, if there may be any.
func (m *model) loadEarlier() {
	if len(m.state.turns) == m.depth && m.depth < maxDepth {
		m.depth, m.outdated = 2*m.depth, true
	}
}

// refused reports whether the daemon answered with an error, as opposed to not answering.
func refused(err error) bool {
	_, answered := errors.AsType[*client.Error](err)
	return answered
}

// open shows a conversation.
func (m *model) open(agent, conversation string) {
	if agent != m.agent {
		m.state, m.depth, m.outdated = snapshot{agents: m.state.agents, approvals: m.state.approvals}, firstDepth, true
	}
	m.agent, m.conversation, m.anchor = agent, conversation, nil
}

// status returns how the chosen agent stands.
func (m *model) status() api.Agent {
	if i := indexOf(m.state.agents, m.agent); i >= 0 {
		return m.state.agents[i]
	}
	return api.Agent{}
}

// turnIn returns the turn that Esc stops: the one in a conversation's own context, or else its newest.
func turnIn(a api.Agent, conversation string) (found api.RunningTurn, ok bool) {
	for _, t := range a.Turns {
		if t.Conversation == conversation && (!ok || found.Fresh) {
			found, ok = t, true
		}
	}
	return found, ok
}

func (m *model) notify(text string) { m.notice = notice{text: text, at: m.now} }
func (m *model) fail(err error)     { m.notice = notice{text: err.Error(), failed: true} }
