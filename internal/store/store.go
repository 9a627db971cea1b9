// Package store holds all of rouse's state, on SQLite or PostgreSQL.
//
// Each method that writes is one transaction. It loads rows into a [state.Set], lets the
// pure rules decide, and applies their changes. One goroutine runs them all, so transactions that
// wait at the same time share a commit, and fire, claim and settle each work on a whole batch.
// What a commit asks of the rest of the process comes back as [Changes].
//
// A transaction holds the lock of each agent that it is about, and so may read and then write as if it were alone.
package store

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/rouse/rouse/internal/event"
	"github.com/rouse/rouse/internal/rules/inbox"
	"github.com/rouse/rouse/internal/rules/state"
	"github.com/rouse/rouse/internal/store/db"
	"github.com/rouse/rouse/internal/store/history"
	"github.com/rouse/rouse/internal/store/postgres"
	"github.com/rouse/rouse/internal/store/sqlite"
	"github.com/rouse/rouse/wake"
)

// ErrClosed is the error of any use after [Store.Close].
var ErrClosed = errors.New("the store is closed")

// Options are what a store needs of the process around it.
type Options struct {
	// Now reads the wall clock.
	Now func() time.Time
	// OnCommit is called after each commit, in their order, before the methods
	// that shared it return. It must not block or write to the store.
	OnCommit func(Changes)
	// Logger is told of trouble that no method returns, such as a lost database or lease.
	Logger *slog.Logger
	// OnError, if set, is told of each commit and read that fails. It must not block.
	OnError func(error)
	// Finds tells that this process asks its program for the stored agents that it lacks. See [Store.ToFind].
	Finds bool
	// These are for tests. Intercept sees each statement of a write, and can fail it. OnRead is called for each read.
	Intercept db.Intercept
	OnRead    func()

	// These matter only on PostgreSQL.

	// Node is the name that [wake.Agent.Node] pins an agent to. Default: the host's.
	Node string
	// Lease is how long this process may go unheard before others take over its
	// turns. A sixth of it is the most that a lost notification delays work. Default: 30s.
	Lease time.Duration
}

// Changes are the consequences of one commit. On PostgreSQL they also bring what other nodes have committed.
type Changes struct {
	Events []event.Event

	Claimed []state.Claim // turns to run
	Steers  []Steer       // messages to offer to running turns
	Stopped []int64       // turns to cancel
	Decided []int64       // turns whose request for approval has a verdict
	Settled []int64       // turns that are over

	Spawned []state.Worker // workers to start
	Killed  []int64        // workers to cancel

	Discarded []state.Context // for their runners to forget
	Removed   []wake.Agent    // those that this process had, and that were removed or withdrawn
	Erasures  []Erasure       // other processes', in which this one has its part to do; see [Store.EraseElsewhere]
	ToFind    []string        // agents to ask the program for, with [Options.Finds]

	// Lease ends if this process loses its right to the turns and workers that begin
	// here. They must then end too, since another node takes them up.
	Lease context.Context

	Ready       bool      // some agent may have a turn to take
	Due         time.Time // if not zero, [Store.Advance] has work at this time
	Transcribed bool      // some running turn may have stored more of its transcript
	Outgoing    bool      // the outbox has something new
}

// A Steer is an operator's message for a turn that is running.
type Steer struct {
	Turn    int64
	Message inbox.Message
}

// A Store is safe for concurrent use. It takes no writes but [Store.Start] until that has returned.
type Store struct {
	options Options
	db      db.Database
	cluster *cluster // nil on SQLite
	policy  atomic.Pointer[state.Policy]
	roster  roster

	queue   chan *job
	closing chan struct{}
	stopped sync.WaitGroup
}

func newStore(options Options) *Store {
	options.Logger = cmp.Or(options.Logger, slog.New(slog.DiscardHandler))
	if options.OnError == nil {
		options.OnError = func(error) {}
	}
	return &Store{options: options, queue: make(chan *job), closing: make(chan struct{})}
}

// Open opens the SQLite store at path, as [sqlite.Open] does.
func Open(ctx context.Context, path string, options Options) (*Store, error) {
	file, err := sqlite.Open(ctx, path, options.Intercept)
	if err != nil {
		return nil, err
	}
	s := newStore(options)
	s.db = file
	if file.Kept != "" {
		s.options.Logger.Info("upgraded the store, and kept a copy for the release before", "copy", file.Kept)
	}
	s.stopped.Go(s.serve)
	return s, nil
}

// OpenPostgres opens the store in the database at url, as [postgres.Open] does. Any number of processes may.
func OpenPostgres(ctx context.Context, url string, options Options) (*Store, error) {
	s := newStore(options)
	node, err := postgres.Open(ctx, url, postgres.Options{
		Node: options.Node, Lease: options.Lease, Logger: s.options.Logger, Intercept: options.Intercept, Closing: s.closing,
	})
	if err != nil {
		return nil, err
	}
	s.db, s.cluster = node, &cluster{node: node}
	s.stopped.Go(s.serve)
	s.stopped.Go(s.watchNodes)
	return s, nil
}

// Migrate copies the SQLite store at path, in any known format, to the empty
// PostgreSQL database at url. It leaves the source as it was, and refuses one that is in use.
func Migrate(ctx context.Context, path, url string) error {
	return sqlite.Export(ctx, path, func(source *db.Query) error { return postgres.Import(ctx, url, source) })
}

// Close waits for the commit in progress, and lets go of the database.
func (s *Store) Close() error {
	close(s.closing)
	s.stopped.Wait()
	return s.db.Close()
}

// Policy returns the policy in force.
func (s *Store) Policy() *state.Policy { return s.policy.Load() }

// History returns the view of the store that can only read.
func (s *Store) History() *history.Reader {
	return history.NewReader(s.read, func() time.Time { return s.options.Now().In(s.Policy().Zone) })
}

func (s *Store) read(ctx context.Context, fn func(*db.Query)) error {
	if s.options.OnRead != nil {
		s.options.OnRead()
	}
	err := s.db.View(ctx, fn)
	switch {
	case err == nil:
	case s.closed():
		return ErrClosed
	case ctx.Err() == nil:
		s.options.OnError(err)
	}
	return err
}

// Probe fails if a transaction would. It changes nothing.
func (s *Store) Probe(ctx context.Context) error {
	return s.write(ctx, func(*tx) error { return nil })
}

func (s *Store) closed() bool {
	select {
	case <-s.closing:
		return true
	default:
		return false
	}
}
