package state

import (
	"fmt"
	"time"

	"github.com/rouse/rouse/internal/event"
	"github.com/rouse/rouse/internal/rules/inbox"
	"github.com/rouse/rouse/internal/rules/tools"
	"github.com/rouse/rouse/internal/text/words"
	"github.com/rouse/rouse/wake"
)

// CutOff is how a worker ended if rouse did not live to see it end.
const CutOff = "was cut off when rouse stopped, and may have partly run"

// A Worker is a command that a turn spawned, and that has not ended.
type Worker struct {
	tools.Spawn
	ID           int64
	Agent        string
	Conversation string
	StartedAt    time.Time
	Route        inbox.Route // where the turn on its result answers
	Trust        wake.Trust
	Cause        int64 // the turn that spawned it
	Lease        int64 // under which it runs; zero on SQLite
	Origin       inbox.Origin

	// These are those of the turn that spawned it. They are not stored, since a worker ends with its process.
	Context wake.Conversation
	Approve bool
}

// About returns w as the subject of an event.
func (w Worker) About() event.Subject {
	return event.Subject{Agent: w.Agent, Turn: w.Cause, Channel: w.Route.Channel}
}

// Spawn starts a worker.
func (s *Set) Spawn(w Worker) {
	s.changes.Spawned = append(s.changes.Spawned, w)
	s.Record(w.About(), event.WorkerStarted{Name: w.Name})
}

// Kill ends a worker, which then posts no result.
func (s *Set) Kill(w Worker, cause event.Cause) {
	s.changes.Killed = append(s.changes.Killed, w)
	s.RecheckRun(w.Agent, w.Conversation, w.Origin)
	s.Record(w.About(), event.WorkerKilled{Name: w.Name, Cause: cause})
}

// PostResult puts what a worker printed in its agent's inbox. how completes "the worker …", in rouse's own words.
func (s *Set) PostResult(w Worker, how, output string) {
	result := s.Post(inbox.Message{
		Message: wake.Message{
			Agent: w.Agent, Source: wake.Result, Channel: w.Route.Channel, Thread: w.Route.Thread, Trust: w.Trust,
			Body: fmt.Sprintf("$ %s\n%s\n[%s]", event.Excerpt(s.Scrub(w.Command)).Short(), words.Valid(s.Scrub(output)), how),
		},
		Conversation: w.Conversation, Origin: w.Origin, Cause: w.Cause, ByAgent: true,
		Label: fmt.Sprintf("worker '%s' · %s", w.Name, how),
	})
	about := w.About()
	about.Message = result.ID
	s.Record(about, event.WorkerEnded{Name: w.Name, How: how})
}
