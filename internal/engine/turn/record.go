package turn

import (
	"context"
	"slices"
	"time"

	"github.com/rouse/rouse/internal/rules/state"
	"github.com/rouse/rouse/internal/rules/transcript"
)

// How long a step may wait to be stored, which is what a crash can lose. A turn
// that ends sooner stores its transcript with its outcome, and so costs no commit.
const (
	storeCallsWithin = 100 * time.Millisecond
	storeTextWithin  = time.Second
)

// A recorder holds a turn's transcript, and knows how much of the turn is stored. The turn's lock guards it.
type recorder struct {
	transcript.Log

	timer   *time.Timer
	within  time.Duration // the wait that the next write was asked for with; zero if none was
	begun   bool          // a write has begun; even one that failed may have been stored
	storing bool
	ended   bool

	promptStored bool
	callsStored  int
}

// storeWithin schedules a write of the turn's progress, unless an earlier one is scheduled or there is no prompt yet. It is called
// with the lock held.
func (r *Running) storeWithin(wait time.Duration) {
	rec := &r.record
	if rec.ended || r.outcome.Prompt == "" || rec.within != 0 && rec.within <= wait {
		return
	}
	switch rec.within = wait; {
	case rec.storing: // the next write is timed when this one has ended
	case rec.timer == nil:
		rec.timer = time.AfterFunc(wait, r.storeProgress)
	default:
		rec.timer.Reset(wait)
	}
}

// storeProgress makes one try. What it fails to store goes with the next step, or with the outcome.
func (r *Running) storeProgress() {
	r.mu.Lock()
	defer r.mu.Unlock()
	rec := &r.record
	if rec.ended || rec.storing {
		return
	}
	p, calls := state.Progress{Transcript: rec.Unstored()}, len(r.outcome.Calls)
	if !rec.promptStored {
		p.Prompt = r.outcome.Prompt
	}
	if calls > rec.callsStored {
		p.Calls = slices.Clone(r.outcome.Calls)
	}
	rec.begun, rec.storing, rec.within = true, true, 0

	r.mu.Unlock()
	err := r.env.Store.RecordProgress(context.Background(), r.claim, p)
	r.mu.Lock()

	if rec.storing = false; rec.ended {
		return
	}
	if err == nil {
		rec.Stored(p.Transcript)
		rec.promptStored, rec.callsStored = true, calls
	}
	if rec.within != 0 {
		rec.timer.Reset(rec.within)
	}
}

// endTranscript returns the part of the transcript to store with the outcome. The part is empty if the history can rebuild it from
// the turn's list of calls. It is called with the lock held.
func (r *Running) endTranscript(answer string) transcript.Part {
	rec := &r.record
	if rec.ended = true; rec.timer != nil {
		rec.timer.Stop()
	}
	rest := rec.End(r.env.Now(), answer)
	isListed := func(s transcript.Step, c state.Call) bool { return s.Kind == transcript.Call && s.Text == c.Input }
	if len(rest.Steps) == 0 || !rec.begun && slices.EqualFunc(rest.Steps, r.outcome.Calls, isListed) {
		return transcript.Part{}
	}
	return rest
}
