package engine

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/rouse/rouse/internal/event"
	"github.com/rouse/rouse/internal/rules/inbox"
	"github.com/rouse/rouse/internal/rules/schedule"
	"github.com/rouse/rouse/internal/rules/state"
	"github.com/rouse/rouse/internal/store"
	"github.com/rouse/rouse/internal/store/history"
	"github.com/rouse/rouse/internal/text/refusal"
	"github.com/rouse/rouse/internal/text/words"
	"github.com/rouse/rouse/wake"
)

// Agent returns the agent with an id. It has no Schedules.
func (e *Engine) Agent(id string) (wake.Agent, error) {
	if agent, ok := e.store.Agent(id); ok {
		return agent, nil
	}
	if !e.setup.Load().AnyCase {
		return wake.Agent{}, store.NoAgent(id)
	}
	ids := e.store.AgentIDs()
	typed, _ := schedule.ParseName(id)
	for _, known := range ids {
		if agent, ok := e.store.Agent(known); ok && strings.EqualFold(known, typed) {
			return agent, nil
		}
	}
	return wake.Agent{}, refusal.Field("agent", refusal.NotFound.Errorf("there is no agent %.80q; %s", id, words.Hint(id, ids)))
}

// Recorded returns the id of an agent that is in the setup or has left it. An agent that has left may still be in a turn, and
// keeps its history and its dormant schedules.
func (e *Engine) Recorded(ctx context.Context, id string) (string, error) {
	agent, unknown := e.latestAgent(ctx, id)
	if id = strings.TrimSpace(id); unknown == nil || id == "" {
		return agent.ID, unknown
	}
	events, err := e.history.Events(ctx, id, history.Page{Limit: 1})
	if len(events) == 0 {
		return "", cmp.Or(err, unknown)
	}
	return id, nil
}

// Roster returns the agents of the setup, by id.
func (e *Engine) Roster() map[string]wake.Agent { return e.store.Roster() }

// AgentIDs returns the ids of the agents of the setup, in order.
func (e *Engine) AgentIDs() []string { return e.store.AgentIDs() }

// PauseAgent keeps an agent from starting turns, or lets it again.
func (e *Engine) PauseAgent(ctx context.Context, id string, paused bool) error {
	agent, err := e.latestAgent(ctx, id)
	if err != nil {
		return err
	}
	return e.store.PauseAgent(ctx, agent.ID, paused)
}

// PauseAgentUntil keeps an agent from starting turns until a time.
func (e *Engine) PauseAgentUntil(ctx context.Context, id string, until time.Time) error {
	agent, err := e.latestAgent(ctx, id)
	if err != nil {
		return err
	}
	return e.store.PauseAgentUntil(ctx, agent.ID, until)
}

// Stop ends an agent's turns and its workers, and returns once their processes have ended.
func (e *Engine) Stop(ctx context.Context, id string) (state.Halted, error) {
	agent, err := e.Recorded(ctx, id)
	if err != nil {
		return state.Halted{}, err
	}
	halted, err := e.store.Stop(ctx, agent)
	if err != nil {
		return halted, err
	}
	return halted, awaitTasks(ctx, e.tasks.find(halted.Turns, halted.Workers))
}

// StopTurn is like [Engine.Stop] for one of an agent's turns, and nothing else.
func (e *Engine) StopTurn(ctx context.Context, id string, turn int64) (state.Halted, error) {
	agent, err := e.Recorded(ctx, id)
	if err != nil {
		return state.Halted{}, err
	}
	halted, err := e.store.StopTurn(ctx, agent, turn)
	if err != nil {
		return halted, err
	}
	return halted, awaitTasks(ctx, e.tasks.find(halted.Turns, halted.Workers))
}

// Clear starts the conversation of a channel afresh. It returns once the turns and workers that it stopped have ended.
func (e *Engine) Clear(ctx context.Context, id string, channel wake.Address) (state.Cleared, error) {
	agent, conversation, err := e.conversation(ctx, id, channel)
	if err != nil {
		return state.Cleared{}, err
	}
	cleared, err := e.store.Clear(ctx, agent.ID, conversation)
	if err == nil {
		err = awaitTasks(ctx, e.tasks.find(cleared.Turns, cleared.Workers))
	}
	if f, ok := agent.Runner.(wake.Forgetter); ok && err == nil && !cleared.InUse {
		if err = f.Forget(cleared.Old); err != nil {
			err = fmt.Errorf("%s is cleared, but the files of its old context could not be removed: %w", conversation, err)
		}
	}
	return cleared, err
}

// Fork starts chat:NAME from a copy of the context of a channel's conversation, and returns that address.
func (e *Engine) Fork(ctx context.Context, id string, channel wake.Address, name string) (wake.Address, error) {
	agent, from, err := e.conversation(ctx, id, channel)
	if err != nil {
		return "", err
	}
	to, err := inbox.ParseAddress("chat:" + strings.TrimPrefix(name, "chat:"))
	if err != nil {
		return "", refusal.Field("name", err)
	}
	runner, ok := agent.Runner.(wake.Forker)
	if !ok {
		return "", refusal.Conflict.Errorf("the runner of %s cannot copy a context; to start %s with none, send a message on that channel", agent.ID, to)
	}
	return to, e.store.Fork(ctx, agent.ID, from, string(to), func(from, to wake.Conversation) ([]byte, error) {
		copied, err := runner.Fork(ctx, from, to)
		if err != nil {
			return nil, refusal.Conflict.Errorf("%s could not be copied: %w", from.Name, err)
		}
		return copied, nil
	})
}

// conversation returns an agent, and the name of the conversation that channel stands for. channel may be such a name already.
func (e *Engine) conversation(ctx context.Context, id string, channel wake.Address) (wake.Agent, string, error) {
	agent, err := e.latestAgent(ctx, id)
	if err != nil || strings.EqualFold(string(channel), inbox.Main) {
		return agent, inbox.Main, err
	}
	if inbox.NamesConversation(string(channel)) {
		return agent, string(channel), nil
	}
	_, name, err := e.setup.Load().route(channel)
	return agent, name, err
}

// RecordTree names a working tree in the records of an agent's turns that a kill has cut off.
func (e *Engine) RecordTree(ctx context.Context, agent string, turns []int64, tree event.Tree) error {
	return e.store.RecordTree(ctx, agent, turns, tree)
}
