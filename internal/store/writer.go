package store

import (
	"context"
	"time"

	"github.com/rouse/rouse/internal/store/db"
)

// batchSize bounds the jobs in a commit, and the rows that one of them takes on.
const batchSize = 500

// maxTries bounds how often a commit is tried while its failures are transient.
const maxTries = 4

// A job is a transaction that waits for the writer. It may run again
// after a rollback, so it must set its results afresh each time.
type job struct {
	agent      string // the one that it is about, if any
	wholeStore bool
	shred      bool // see [db.Commit]
	// work is a body, or one of the requests that are carried out for a whole batch at once.
	work any

	err  error
	done chan struct{}
}

// A body is the work of a job that runs by itself. If it returns an error before it has written, no other job is affected.
type body func(*tx) error

// write runs a body as one transaction, and returns once it is durable. ctx can
// end only the wait for the writer, so the result always tells what happened.
// The body must lock any agent whose rows it changes.
func (s *Store) write(ctx context.Context, b body) error { return s.submit(ctx, &job{work: b}) }

// writeFor is write for a transaction that keeps to one agent, and has it locked.
func (s *Store) writeFor(ctx context.Context, agent string, b body) error {
	return s.submit(ctx, &job{agent: agent, work: b})
}

// writeAll is write for a transaction that has the whole store locked.
func (s *Store) writeAll(ctx context.Context, b body) error {
	return s.submit(ctx, &job{wholeStore: true, work: b})
}

func (s *Store) submit(ctx context.Context, j *job) error {
	j.done = make(chan struct{})
	select {
	case s.queue <- j:
		<-j.done
		return j.err
	case <-s.closing:
		return ErrClosed
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// serve commits the jobs that have gathered while the last commit was synced.
func (s *Store) serve() {
	for {
		select {
		case first := <-s.queue:
			jobs := s.gather(first)
			if err := s.commit(jobs); err != nil {
				s.isolate(jobs, err)
			}
			for _, j := range jobs {
				close(j.done)
			}
		case <-s.closing:
			return
		}
	}
}

func (s *Store) gather(first *job) []*job {
	jobs := []*job{first}
	for len(jobs) < batchSize {
		select {
		case j := <-s.queue:
			jobs = append(jobs, j)
		default:
			return jobs
		}
	}
	return jobs
}

// isolate runs the jobs of a failed commit one by one, so that none fails for another.
// If then none fails, the fault lies in how they were batched, which must not go unseen.
func (s *Store) isolate(jobs []*job, shared error) {
	err, anyFailed := shared, false
	for _, j := range jobs {
		if !db.IsOutage(err) && len(jobs) > 1 {
			err = s.commit([]*job{j})
		}
		if err != nil {
			j.err, anyFailed = err, true
			s.options.OnError(err)
		}
	}
	if !anyFailed && !db.IsTransient(shared) {
		s.options.Logger.Error("a shared commit failed, though each of its transactions succeeded alone", "transactions", len(jobs), "error", shared)
	}
}

// commit runs jobs in one database transaction: all of them or, with an error, none.
func (s *Store) commit(jobs []*job) (err error) {
	for range maxTries {
		t := &tx{store: s, policy: s.Policy()}
		for _, j := range jobs {
			t.commit.Shred = t.commit.Shred || j.shred
			if t.commit.WholeStore = t.commit.WholeStore || j.wholeStore; j.agent != "" {
				t.commit.Agents = append(t.commit.Agents, j.agent)
			}
		}
		err = s.db.Transact(&t.commit, func(open *db.Tx) error {
			t.Tx = open
			return t.run(jobs)
		})
		if err == nil {
			t.done()
		}
		if !db.IsTransient(err) {
			break
		}
	}
	return err
}

// run runs the jobs of a commit. Every caller is still waiting, so any order is valid. The batches go first, since they free
// agents and fill inboxes for a claim in the same commit.
func (t *tx) run(jobs []*job) error {
	t.tick()
	t.settleAll(requests[*settling](jobs))
	t.receiveAll(requests[*receiving](jobs))
	t.addAll(requests[*adding](jobs))
	t.lockAll(requests[*locking](jobs))
	t.beginAll(requests[*beginning](jobs))
	t.endAll(requests[*ending](jobs))
	t.lookAll(requests[*looking](jobs))
	for _, j := range jobs {
		b, ok := j.work.(body)
		if !ok || t.Err() != nil {
			continue
		}
		t.tick()
		before := t.Writes()
		if j.err = b(t); j.err != nil && t.Writes() > before {
			return j.err // only a rollback can undo what it wrote
		}
	}
	return nil
}

func (t *tx) tick() { t.now = t.store.options.Now().Truncate(time.Microsecond).UTC() }

// requests returns the work of those jobs that have a request of one type.
func requests[T any](jobs []*job) (found []T) {
	for _, j := range jobs {
		if request, ok := j.work.(T); ok {
			found = append(found, request)
		}
	}
	return found
}
