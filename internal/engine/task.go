package engine

import (
	"context"
	"sync"

	"github.com/rouse/rouse/internal/engine/turn"
)

// A task is a turn or a worker that runs in this process.
type task struct {
	agent  string // "" for a listener
	ctx    context.Context
	cancel context.CancelCauseFunc
	done   chan struct{}

	turn       *turn.Running // for a turn
	leaveLease func() bool   // if not nil, ends the watch on its lease
}

func newTask(parent context.Context) *task {
	t := &task{done: make(chan struct{})}
	t.ctx, t.cancel = context.WithCancelCause(parent)
	return t
}

// newLeasedTask returns a task that is stopped if the lease is lost, since another node then takes it up.
func newLeasedTask(parent, lease context.Context, agent string) *task {
	t := newTask(parent)
	t.agent = agent
	t.leaveLease = context.AfterFunc(lease, func() { t.cancel(errStopped) })
	return t
}

func (t *task) end() {
	if t.leaveLease != nil {
		t.leaveLease()
	}
	t.cancel(nil)
	close(t.done)
}

// tasks finds the running tasks by their ids in the store.
type tasks struct {
	mu      sync.Mutex
	turns   map[int64]*task
	waiting map[int64]bool // those of turns that wait for the operator
	workers map[int64]*task
}

func newTasks() *tasks {
	return &tasks{turns: map[int64]*task{}, waiting: map[int64]bool{}, workers: map[int64]*task{}}
}

func (ts *tasks) addTurn(id int64, t *task) {
	ts.mu.Lock()
	defer ts.mu.Unlock()
	ts.turns[id] = t
}

// removeTurn reports whether the turn was there.
func (ts *tasks) removeTurn(id int64) bool {
	ts.mu.Lock()
	defer ts.mu.Unlock()
	_, found := ts.turns[id]
	delete(ts.turns, id)
	delete(ts.waiting, id)
	return found
}

func (ts *tasks) setWaiting(turn int64, waits bool) {
	ts.mu.Lock()
	defer ts.mu.Unlock()
	if waits && ts.turns[turn] != nil {
		ts.waiting[turn] = true
	} else {
		delete(ts.waiting, turn)
	}
}

func (ts *tasks) addWorker(id int64, t *task) {
	ts.mu.Lock()
	defer ts.mu.Unlock()
	ts.workers[id] = t
}

func (ts *tasks) removeWorker(id int64) {
	ts.mu.Lock()
	defer ts.mu.Unlock()
	delete(ts.workers, id)
}

// running returns how many turns take up a slot.
func (ts *tasks) running() int {
	ts.mu.Lock()
	defer ts.mu.Unlock()
	return len(ts.turns) - len(ts.waiting)
}

// find returns those of the given turns and workers that run here.
func (ts *tasks) find(turns, workers []int64) (found []*task) {
	ts.mu.Lock()
	defer ts.mu.Unlock()
	for _, id := range turns {
		if t, ok := ts.turns[id]; ok {
			found = append(found, t)
		}
	}
	for _, id := range workers {
		if t, ok := ts.workers[id]; ok {
			found = append(found, t)
		}
	}
	return found
}

// of returns an agent's turns and workers.
func (ts *tasks) of(agent string) (found []*task) {
	ts.mu.Lock()
	defer ts.mu.Unlock()
	for _, byID := range []map[int64]*task{ts.turns, ts.workers} {
		for _, t := range byID {
			if t.agent == agent {
				found = append(found, t)
			}
		}
	}
	return found
}

// awaitTasks waits until some tasks have ended.
func awaitTasks(ctx context.Context, tasks []*task) error {
	for _, t := range tasks {
		select {
		case <-t.done:
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
	return nil
}
