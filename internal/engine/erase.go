package engine

import (
	"context"
	"fmt"

	"github.com/rouse/rouse/internal/rules/state"
	"github.com/rouse/rouse/internal/store"
	"github.com/rouse/rouse/wake"
)

// Erase removes an agent from every process, stops its turns and workers, has its runner forget its contexts, and deletes its
// rows. If a step fails the agent stays removed, and a second call does the rest.
func (e *Engine) Erase(ctx context.Context, id string) error {
	erasure, err := e.store.Withdraw(ctx, id)
	if err != nil {
		return err
	}
	err = awaitTasks(ctx, e.tasks.of(id)) // first: AwaitOthers is woken only by other nodes' commits
	if err == nil {
		err = e.store.AwaitOthers(ctx, erasure)
	}
	if err == nil {
		err = e.eraseHere(ctx, erasure)
	}
	if err == nil {
		err = e.store.EraseElsewhere(ctx, erasure)
	}
	if err == nil {
		err = e.store.Erase(ctx, erasure)
	}
	if err != nil {
		return fmt.Errorf("%s is stopped, but not yet erased; erase it again: %w", id, err)
	}
	return nil
}

// eraseHere waits until nothing of a withdrawn agent runs or is being sent in this process, and has its runner forget its contexts.
func (e *Engine) eraseHere(ctx context.Context, erasure store.Erasure) error {
	id := erasure.Agent
	if err := e.outbox.Recall(ctx, id); err != nil {
		return err
	}
	if err := awaitTasks(ctx, e.tasks.of(id)); err != nil {
		return err
	}
	if err := e.store.AddContexts(ctx, &erasure); err != nil {
		return err
	}
	f, err := e.findForgetter(ctx, id)
	if f == nil {
		return err
	}
	for _, c := range erasure.Contexts {
		if err := f.Forget(c.Conversation()); err != nil {
			return err
		}
	}
	e.removedRunners.Delete(id)
	return nil
}

// joinErasure does this process's part in an erasure that another has begun.
func (e *Engine) joinErasure(ctx context.Context, erasure store.Erasure) {
	err := e.eraseHere(ctx, erasure)
	if err == nil && e.eraseHost != nil {
		err = e.eraseHost(erasure.Agent)
	}
	if err != nil {
		e.log.Error("an agent could not be erased here", "agent", erasure.Agent, "error", err)
	}
	_ = e.retryUntilStored(ctx, "report on an erasure", func() error { return e.store.ReportErased(ctx, erasure, err == nil) })
}

// OtherHosts returns the other running nodes that have an agent.
func (e *Engine) OtherHosts(ctx context.Context, id string) ([]string, error) {
	return e.store.OtherHosts(ctx, id)
}

// forgetter returns the runner that can forget an agent's contexts, also after its removal, or nil.
func (e *Engine) forgetter(id string) wake.Forgetter {
	runner, _ := e.removedRunners.Load(id)
	if agent, ok := e.store.Agent(id); ok {
		runner = agent.Runner
	}
	f, _ := runner.(wake.Forgetter)
	return f
}

// keepForgetter remembers a removed agent's runner, which may still have contexts to forget.
func (e *Engine) keepForgetter(removed wake.Agent) {
	if f, ok := removed.Runner.(wake.Forgetter); ok {
		e.removedRunners.Store(removed.ID, f)
	}
}

// findForgetter is like forgetter, and asks the program if this process has none.
func (e *Engine) findForgetter(ctx context.Context, id string) (wake.Forgetter, error) {
	if f := e.forgetter(id); f != nil || e.finder.find == nil {
		return f, nil
	}
	agent, _, err := e.finder.ask(ctx, id)
	f, _ := agent.Runner.(wake.Forgetter)
	return f, err
}

// forget has the runners remove what they keep of contexts that are gone from the store.
func (e *Engine) forget(contexts []state.Context) {
	for _, c := range contexts {
		if f := e.forgetter(c.Agent); f != nil {
			if err := f.Forget(c.Conversation()); err != nil {
				e.log.Warn("the files of an old context could not be removed", "agent", c.Agent, "error", err)
			}
		}
	}
}
