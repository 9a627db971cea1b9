package engine

import (
	"context"
	"sync"
)

// A stage is goroutines that stop together.
type stage struct {
	ctx    context.Context
	cancel context.CancelCauseFunc
	group  sync.WaitGroup
}

func newStage() *stage {
	s := &stage{}
	s.ctx, s.cancel = context.WithCancelCause(context.Background())
	return s
}

func (s *stage) run(fn func(context.Context)) { s.group.Go(func() { fn(s.ctx) }) }

func (s *stage) wait() { s.group.Wait() }

func (s *stage) stop(cause error) {
	s.cancel(cause)
	s.wait()
}
