// Package warm keeps an agent's process for a while after a turn. Agents take seconds to start,
// so the next turn should find one running, and hundreds of megabytes, so it must not stay for long.
package warm

import (
	"slices"
	"sync"
	"time"

	"github.com/rouse/rouse/wake"
)

// A Process is a running agent.
type Process interface {
	// Done is closed once the process has ended.
	Done() <-chan struct{}
	// Stop ends the process and waits for that. It may have ended already.
	Stop()
}

// A Pool holds the processes of an agent. It is safe for concurrent use, with one turn at a time in each context.
//
// A new process takes the place of an idle one. So the pool never has more than the agent has had turns at once.
type Pool[P Process] struct {
	keep time.Duration

	// mu is held while a process is stopped, so that the next cannot overlap it.
	mu     sync.Mutex
	idle   []*idleProcess[P] // oldest first, and one for each context at most
	reuse  map[string]bool   // by the id of each context that is in a turn; false once it is forgotten
	closed bool
}

type idleProcess[P Process] struct {
	process P
	key     key
	timer   *time.Timer
}

// A key is what a process is told at its start. It can serve only turns with the same key.
type key struct {
	conversation, contextID string
	tools                   []wake.Tool
	guest, approve, ask     bool
}

func (k key) equal(o key) bool {
	return k.conversation == o.conversation && k.contextID == o.contextID && k.guest == o.guest && k.approve == o.approve && k.ask == o.ask &&
		slices.EqualFunc(k.tools, o.tools, func(a, b wake.Tool) bool {
			return a.Name == b.Name && a.Description == b.Description && slices.Equal(a.Schema, b.Schema)
		})
}

// New returns a pool that stops a process once that has been idle for keep.
// With a keep of zero, a process ends with its turn.
func New[P Process](keep time.Duration) *Pool[P] {
	return &Pool[P]{keep: keep, reuse: map[string]bool{}}
}

// Run calls use with a process fit for turn: an idle one if it is alive and
// last served the same context with the same rights, else one from start. If use
// fails the process is in an unknown state, and is stopped before Run returns.
func (s *Pool[P]) Run(turn wake.Turn, start func() (P, error), use func(P) error) error {
	k := key{turn.Conversation.Name, turn.Conversation.ContextID, turn.Tools, turn.Conversation.Guest, turn.Approve, turn.Ask != nil}
	p, ok := s.take(k)
	defer s.endTurn(k)
	if !ok {
		var err error
		if p, err = start(); err != nil {
			return err
		}
	}
	err := use(p)
	if err != nil || !s.put(p, k) {
		p.Stop()
	}
	return err
}

// Forget stops the process that holds c's context: at once if it is idle, else
// when its turn ends.
func (s *Pool[P]) Forget(c wake.Conversation) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.reuse[c.ContextID] {
		s.reuse[c.ContextID] = false
	}
	if i := s.indexOf(c.ContextID); i >= 0 {
		s.remove(i).Stop()
	}
}

// Close stops the idle processes. A running turn may finish, and from here on
// each process ends with its turn.
func (s *Pool[P]) Close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for s.closed = true; len(s.idle) > 0; {
		s.remove(0).Stop()
	}
}

// take returns the idle process that fits k. If there is none, it makes room: it stops
// the one that holds the same context, or else the one that has been idle longest.
func (s *Pool[P]) take(k key) (none P, ok bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.reuse[k.contextID] = true
	if len(s.idle) == 0 {
		return none, false
	}
	i := max(s.indexOf(k.contextID), 0)
	if s.idle[i].key.equal(k) && alive(s.idle[i].process) {
		return s.remove(i), true
	}
	s.remove(i).Stop()
	return none, false
}

// put makes p an idle process, unless it should not be kept.
func (s *Pool[P]) put(p P, k key) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed || !s.reuse[k.contextID] || s.keep <= 0 {
		return false
	}
	idle := &idleProcess[P]{process: p, key: k}
	idle.timer = time.AfterFunc(s.keep, func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		if i := slices.Index(s.idle, idle); i >= 0 { // a turn may have come while this waited for the lock
			s.remove(i).Stop()
		}
	})
	s.idle = append(s.idle, idle)
	return true
}

func (s *Pool[P]) endTurn(k key) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.reuse, k.contextID)
}

// indexOf returns the index of the idle process that holds a context, or -1.
func (s *Pool[P]) indexOf(contextID string) int {
	return slices.IndexFunc(s.idle, func(idle *idleProcess[P]) bool { return idle.key.contextID == contextID })
}

func (s *Pool[P]) remove(i int) P {
	idle := s.idle[i]
	idle.timer.Stop()
	s.idle = slices.Delete(s.idle, i, i+1)
	return idle.process
}

func alive(p Process) bool {
	select {
	case <-p.Done():
		return false
	default:
		return true
	}
}
