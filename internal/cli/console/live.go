package console

import (
	"context"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"

	"github.com/rouse/rouse/internal/api"
	"github.com/rouse/rouse/internal/api/client"
	"github.com/rouse/rouse/internal/rules/answer"
	"github.com/rouse/rouse/internal/text/words"
)

const (
	maxTraces = 10 // of each agent
	maxSteps  = 500
	maxBatch  = 1024
)

// A step is one thing that a turn did. Either text, call, notice or steer is set.
type step struct {
	text   string
	call   api.Call
	notice string
	steer  int64 // the id of a message that entered the turn
}

// A trace is a turn as it was streamed. Unlike an [api.Turn], it has what was said between tool calls.
type trace struct {
	turn  int64
	whole bool // it was followed from its start
	steps []step
}

// traces holds the latest traces, by agent.
type traces map[string][]*trace

func (all traces) find(agent string, turn int64) *trace {
	if i := slices.IndexFunc(all[agent], func(t *trace) bool { return t.turn == turn }); i >= 0 {
		return all[agent][i]
	}
	return nil
}

func (all traces) open(agent string, turn int64) *trace {
	t := all.find(agent, turn)
	if t == nil {
		t = &trace{turn: turn}
		all[agent] = append(all[agent][max(len(all[agent])-maxTraces+1, 0):], t)
	}
	return t
}

func (all traces) noteEvent(e api.Event) {
	switch e.Type {
	case "started":
		all.open(e.Agent, e.Turn).whole = true
	case "steered":
		all.open(e.Agent, e.Turn).add(step{steer: e.Message})
	}
}

func (all traces) noteActivity(a api.Activity) {
	all.open(a.Agent, a.Turn).add(step{text: a.Text, call: api.Call{Tool: a.Tool, Input: a.Input}, notice: a.Notice})
}

// add appends a step. Of a very long turn, only the end is kept.
func (t *trace) add(s step) {
	if last := len(t.steps) - 1; s.text != "" && last >= 0 && t.steps[last].text != "" {
		s.text, t.steps = t.steps[last].text+s.text, t.steps[:last]
	}
	if len(s.text) > maxText {
		s.text, t.whole = "…"+words.Suffix(s.text, maxText/2), false
	}
	if t.steps = append(t.steps, s); len(t.steps) > maxSteps {
		t.steps, t.whole = t.steps[1:], false
	}
}

// stepsOf returns the steps to draw for a turn. They come from its trace if that is complete or the turn still runs,
// and else from its recorded calls. Once the turn has ended, the recorded answer replaces the streamed one.
func stepsOf(turn api.Turn, t *trace) (steps []step) {
	if t != nil && (t.whole || turn.Status == "running") {
		steps = slices.Clone(t.steps)
	} else {
		for _, call := range turn.Calls {
			steps = append(steps, step{call: call})
		}
	}
	ended := turn.Status == "ok" || turn.Status == "silent"
	if last := len(steps) - 1; ended && last >= 0 && steps[last].text != "" {
		steps = steps[:last]
	}
	steps = slices.DeleteFunc(steps, func(s step) bool { return answer.IsSilence(s.text) })
	if !ended {
		return steps
	}
	// An answer may join several texts. Those that it starts with stay between the calls, and any other
	// that it holds is dropped there, so that none is drawn twice.
	rest := turn.Answer
	steps = slices.DeleteFunc(steps, func(s step) bool {
		said, opens := strings.TrimSpace(s.text), false
		if s.text == "" {
			return false
		}
		rest, opens = strings.CutPrefix(rest, said+"\n\n")
		return !opens && strings.Contains(rest, said)
	})
	if turn.Status == "ok" {
		steps = append(steps, step{text: rest})
	}
	return steps
}

// An update is one value of the daemon's stream.
type update struct {
	client.Update
	err error
}

// follow passes on the daemon's stream until ctx ends.
func follow(ctx context.Context, c *client.Client, to chan<- update) {
	for u, err := range c.Follow(ctx, "", client.Now) {
		select {
		case to <- update{u, err}:
		case <-ctx.Done():
			return
		}
	}
}

// listen waits for an update, and returns it with all others that are queued, so that a burst is drawn once.
func (m *model) listen() tea.Msg {
	select {
	case <-m.ctx.Done():
		return nil
	case first := <-m.updates:
		batch := []update{first}
		for range len(m.updates) {
			batch = append(batch, <-m.updates)
		}
		return batch
	}
}
