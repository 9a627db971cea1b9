// Package why puts the store's records into plain words: what became of each
// occurrence, for what reason, and what to do about it. It does no I/O.
package why

import (
	"slices"
	"time"

	"github.com/rouse/rouse/internal/rules/inbox"
	"github.com/rouse/rouse/internal/store/history"
	"github.com/rouse/rouse/wake"
)

// Fate is what has become of an occurrence so far.
type Fate string

// The fates. The last two are changes that explain the occurrences around them.
const (
	Answered    Fate = "answered"
	Sending     Fate = "sending"
	Undelivered Fate = "undelivered"
	Silent      Fate = "silent"
	Gated       Fate = "gated"
	Failed      Fate = "failed"
	Retrying    Fate = "retrying"
	Stopped     Fate = "stopped"
	Running     Fate = "running"
	Waiting     Fate = "waiting"
	Held        Fate = "held"
	Paused      Fate = "paused"
	Skipped     Fate = "skipped"
	Missed      Fate = "missed"
	Dropped     Fate = "dropped"
	Resumed     Fate = "resumed"
	Removed     Fate = "removed"
)

// A Report explains a schedule, an agent or a turn.
type Report struct {
	ID          string
	Standing    string       // how it stands now
	Occurrences []Occurrence // oldest first
	Usage       wake.Usage   // of their turns, each counted once
	Chain       history.Chain
	Advice      []string // what to do next, the most pressing first
}

// An Occurrence is one message or tick, or a run of them that met the same fate without a turn.
type Occurrence struct {
	First, Last time.Time // when they were due
	Count       int
	Subject     string // what it was
	Title       string // of its schedule
	Fate        Fate
	Reason      string
	Notes       []string // what else happened to it
	Turns       []int64
	Usage       wake.Usage
	Answer      string
	Channels    []wake.Address

	advice   string
	remedies []string // for what the proxy held back
	pending  bool     // it is still in the inbox
	tries    []history.Try
}

// Explain returns the report on a trail, with its latest n occurrences and any
// older ones that still wait. Its times are worded in now's zone.
func Explain(t history.Trail, now time.Time, n int) Report {
	x := explainer{t, now}
	r := Report{Chain: t.Chain}
	for _, step := range t.Steps {
		o, ok := x.occurrence(step)
		if last := len(r.Occurrences) - 1; ok && last >= 0 && repeats(r.Occurrences[last], o) {
			o.First, o.Count = r.Occurrences[last].First, r.Occurrences[last].Count+1
			r.Occurrences[last] = o
		} else if ok {
			r.Occurrences = append(r.Occurrences, o)
		}
	}
	older := max(len(r.Occurrences)-n, 0)
	waiting := slices.DeleteFunc(slices.Clone(r.Occurrences[:older]), func(o Occurrence) bool { return !o.pending })
	r.Occurrences = append(waiting[:min(len(waiting), n)], r.Occurrences[older:]...)

	var advice string
	r.ID, r.Standing, advice = x.standing()
	r.advise(advice)
	for _, o := range slices.Backward(r.Occurrences) {
		if len(o.tries) > 0 || o.Fate == Gated { // only the latest run: the config may have been mended since an earlier one
			r.Advice = append(r.Advice, o.remedies...)
			break
		}
	}
	counted, advised := map[int64]bool{}, map[Fate]bool{}
	for _, o := range slices.Backward(r.Occurrences) {
		if !advised[o.Fate] && o.advice != "" {
			advised[o.Fate] = true
			r.advise(o.advice)
		}
		for _, try := range o.tries {
			if !counted[try.ID] {
				counted[try.ID], r.Usage = true, sum(r.Usage, try.Usage)
			}
		}
	}
	return r
}

func (r *Report) advise(advice string) {
	if advice != "" && !slices.Contains(r.Advice, advice) {
		r.Advice = append(r.Advice, advice)
	}
}

// repeats reports whether b is so like a that the two are shown as one entry.
func repeats(a, b Occurrence) bool {
	plain := func(o Occurrence) bool { return len(o.Turns) == 0 && len(o.Notes) == 0 }
	// The reason for a skip names its time, so no two are the same.
	return plain(a) && plain(b) && a.Subject == b.Subject && a.Fate == b.Fate && (a.Fate == Skipped && a.advice == b.advice || a.Reason == b.Reason)
}

func sum(a, b wake.Usage) wake.Usage {
	return wake.Usage{InputTokens: a.InputTokens + b.InputTokens, OutputTokens: a.OutputTokens + b.OutputTokens, USD: a.USD + b.USD}
}

// Subject words what a message was.
func Subject(m inbox.Message) string {
	switch m.Source {
	case wake.Wakeup:
		return m.Schedule
	case wake.Result:
		return "the result of " + m.Label
	default:
		return "a message on " + string(m.Channel) + " (" + string(m.Trust) + ")"
	}
}
