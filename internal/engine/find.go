package engine

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/rouse/rouse/internal/engine/alarm"
	"github.com/rouse/rouse/internal/store"
	"github.com/rouse/rouse/internal/text/refusal"
	"github.com/rouse/rouse/internal/text/when"
	"github.com/rouse/rouse/wake"
)

const (
	findsAtOnce       = 8
	findsPerCommit    = 500
	maxFindTime       = 30 * time.Second
	maxFindsInOneCall = 3 // a further try is needed only if another process set the agent meanwhile
)

var findRetries = when.Backoff{First: time.Second, Factor: 2, Max: time.Minute}

// A finder asks the program for the agents that are stored.
type finder struct {
	find func(ctx context.Context, id string) (wake.Agent, error) // nil if the program gives all its agents itself
	more alarm.Signal

	mu      sync.Mutex
	pending map[string]bool
}

// request queues agents to be found, and wakes [Engine.keepFinding]. It does not block.
func (f *finder) request(ids ...string) {
	f.add(ids...)
	f.more.Notify()
}

// add queues agents without waking anyone, and returns the length of the queue.
func (f *finder) add(ids ...string) int {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, id := range ids {
		f.pending[id] = true
	}
	return len(f.pending)
}

func (f *finder) take() []string {
	f.mu.Lock()
	defer f.mu.Unlock()
	ids := slices.Sorted(maps.Keys(f.pending))
	f.pending = map[string]bool{}
	return ids
}

// ask returns the program's agent, or false if it has none.
func (f *finder) ask(ctx context.Context, id string) (agent wake.Agent, found bool, err error) {
	ctx, cancel := context.WithTimeout(ctx, maxFindTime)
	defer cancel()
	defer func() {
		if p := recover(); p != nil {
			err = fmt.Errorf("the search for the agent %s panicked: %v", id, p)
		}
	}()
	switch agent, err = f.find(ctx, id); {
	case errors.Is(err, refusal.NotFound):
		return wake.Agent{}, false, nil
	case err != nil:
		return wake.Agent{}, false, fmt.Errorf("find the agent %s: %w", id, err)
	case agent.ID != id:
		return wake.Agent{}, false, fmt.Errorf("the search for the agent %s gave one with another id", id)
	}
	return agent, true, nil
}

// latestAgent is like [Engine.Agent], but first loads the agent if another process has added or changed it.
func (e *Engine) latestAgent(ctx context.Context, id string) (wake.Agent, error) {
	for tries := 0; e.finder.find != nil && tries < maxFindsInOneCall; tries++ {
		findings, err := e.store.ToFind(ctx, id)
		if err != nil {
			return wake.Agent{}, err
		}
		if len(findings) == 0 {
			break
		}
		f := &findings[0]
		if err = e.find(ctx, f); err == nil {
			err = e.store.Install(ctx, *f)
		}
		if err != nil {
			return wake.Agent{}, err
		}
		if f.Found == nil {
			break
		}
	}
	return e.Agent(id)
}

// find asks the program for the agent f.ID, and sets f.Found if the program has it.
func (e *Engine) find(ctx context.Context, f *store.Finding) error {
	agent, found, err := e.finder.ask(ctx, f.ID)
	if !found {
		return err
	}
	declared, err := e.setup.Load().declare(agent)
	f.Found = &declared
	return err
}

// keepFinding loads the agents that other processes set, and retries the searches that failed.
func (e *Engine) keepFinding(ctx context.Context) {
	for failures := 0; ; {
		var retry <-chan time.Time
		if e.finder.add() == 0 {
			failures = 0
		} else {
			failures++
			retry = time.After(findRetries.After(failures))
		}
		select {
		case <-ctx.Done():
			return
		case <-e.finder.more:
		case <-retry:
		}
		if err := e.findPending(ctx); err != nil && ctx.Err() == nil {
			e.log.Error("could not take up the agents that are stored, and will keep trying", "error", err)
		}
	}
}

// findPending loads all queued agents. A failed search is only queued again, so that one agent cannot keep the others from running.
func (e *Engine) findPending(ctx context.Context) error {
	ids := e.finder.take()
	for batch := range slices.Chunk(ids, findsPerCommit) {
		if err := e.findAndInstall(ctx, batch); err != nil {
			e.finder.add(ids...)
			return err
		}
	}
	return nil
}

func (e *Engine) findAndInstall(ctx context.Context, ids []string) error {
	findings, err := e.store.ToFind(ctx, ids...)
	if err != nil || len(findings) == 0 {
		return err
	}
	fail := func(f *store.Finding, err error) {
		f.Failed = true
		if e.finder.add(f.ID); ctx.Err() == nil {
			e.log.Warn("an agent does not run here until it can be found", "agent", f.ID, "error", err)
		}
	}
	var asking errgroup.Group
	asking.SetLimit(findsAtOnce)
	for i := range findings {
		asking.Go(func() error {
			if err := e.find(ctx, &findings[i]); err != nil {
				fail(&findings[i], err)
			}
			return nil
		})
	}
	_ = asking.Wait() // each failure is in its finding
	if err := e.store.Install(ctx, findings...); !refusal.Final(err) {
		return err
	}
	for _, f := range findings { // the store has refused the schedules of at least one
		if err = e.store.Install(ctx, f); refusal.Final(err) {
			fail(&f, err)
			err = e.store.Install(ctx, f)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
