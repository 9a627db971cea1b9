package store

import (
	"context"

	"github.com/rouse/rouse/internal/event"
	"github.com/rouse/rouse/internal/rules/state"
	"github.com/rouse/rouse/internal/store/table"
)

// A Command is what the operator asks of an agent in a chat, and no model has a part in.
type Command struct {
	Name string
	// Stop is as [state.Set.HaltFor], and Renew as [state.Set.Renew], where the command was given.
	Stop, Renew bool
	// Answer returns what to say in the chat.
	Answer func(state.Halted) string
}

// Obey carries out the command that an arrival brought, unless it has seen its key. The effect,
// the answer, the key and the cursor are one transaction, so it is done once however often it arrives.
func (s *Store) Obey(ctx context.Context, a Arrival, c Command) error {
	m := a.Message
	return s.writeFor(ctx, m.Agent, func(t *tx) error {
		if err := t.checkPresent(m.Agent); err != nil {
			return err
		}
		requests := []*receiving{{Arrival: a}}
		t.moveCursors(requests)
		if len(t.loadReceipts(requests)) > 0 {
			return nil
		}
		s := t.newSet()
		s.Record(m.About(), event.Obeyed{Command: c.Name})
		var halted state.Halted
		switch {
		case c.Stop:
			runs, workers := t.loadRuns(s, `agent = $1`, m.Agent), table.Workers(t.Query, `agent = $1`, m.Agent)
			if t.Err() == nil {
				halted = s.HaltFor(m.Channel, runs, workers)
			}
		case c.Renew:
			runs := t.loadRuns(s, `agent = $1 AND context = $2`, m.Agent, m.Conversation)
			if old := readContext(t.Query, m.Agent, m.Conversation); t.Err() == nil {
				halted = s.Renew(old, runs)
			}
		}
		s.Send(m.About(), "notice", m.Route(), event.Line{Text: s.Scrub(c.Answer(halted)), Code: "command"})
		t.apply(s)
		if key, ok := requests[0].receipt(); ok {
			t.Write(addReceipts, [][]any{{key.channel, key.key, int64(0), t.now}})
		}
		return nil
	})
}
