package turn

import (
	"errors"
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/rouse/rouse/internal/event"
	"github.com/rouse/rouse/internal/rules/answer"
	"github.com/rouse/rouse/internal/rules/settle"
	"github.com/rouse/rouse/internal/rules/state"
	"github.com/rouse/rouse/internal/text/secret"
	"github.com/rouse/rouse/internal/text/when"
	"github.com/rouse/rouse/internal/text/words"
	"github.com/rouse/rouse/wake"
)

// maxReason is how many bytes of a failure's cause go into events and alerts.
const maxReason = 500

// conclude returns the outcome of a turn that ended with reply and err.
func (r *Running) conclude(reply wake.Reply, err error) settle.Outcome {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.endText()
	if err != nil || len(reply.Answer) > wake.MaxAnswer { // the answer may break off in the middle of a secret
		reply.Answer = r.cleanAnswer(reply.Answer)
	}
	o := r.outcome
	o.Reply = wake.Reply{Answer: answer.Clean(r.scrub(reply.Answer)), Usage: validUsage(reply.Usage), Context: reply.Context}
	o.Transcript = r.endTranscript(o.Reply.Answer)
	_, isGated := errors.AsType[gated](err)
	switch {
	case err == nil:
		o.Status = event.OK
		return o
	case isGated:
		o.Status = event.Gated
	case errors.Is(err, ErrShutdown):
		o.Status, o.Spared = event.Interrupted, r.env.SpareCutOff
	default:
		o.Status = event.Failed
	}
	o.Reason, o.Log = splitFailure(r.scrubExcerpt(err.Error())) // scrubbed first, since a cut could halve a secret
	o.TooLong, o.NoRetry = errors.Is(err, wake.ErrTooLong), errors.Is(err, wake.ErrNoRetry)
	if limit, ok := errors.AsType[*wake.LimitError](err); ok && o.Status == event.Failed {
		o.Refusal = state.Refusal{Kind: event.ProviderLimit, Until: limit.Until}
	}
	return o
}

// cleanAnswer is like [Running.clean], but pads an answer that was too long, so that [answer.Clean] still marks it as cut.
func (r *Running) cleanAnswer(text string) string {
	cleaned := r.clean(text)
	if len(text) > wake.MaxAnswer {
		cleaned += strings.Repeat(" ", max(wake.MaxAnswer+1-len(cleaned), 0))
	}
	return cleaned
}

func (r *Running) scrub(text string) string { return secret.Scrub(text, r.said.secrets...) }

// scrubExcerpt also removes parts of secrets. It is for a runner's own text, since a runner shortens quotations without knowing
// the secrets.
func (r *Running) scrubExcerpt(text string) string {
	return secret.ScrubExcerpt(text, r.said.secrets...)
}

// splitFailure returns an error's first line, which is its cause, and the rest.
// What is cut from a long first line begins the rest.
func splitFailure(text string) (reason, log string) {
	text = strings.TrimSpace(words.Valid(text))
	line, log, _ := strings.Cut(text, "\n")
	if line = strings.TrimSpace(line); len(line) > maxReason {
		return words.Shorten(line, maxReason), "…" + text[len(words.Prefix(line, maxReason)):]
	}
	return line, log
}

// validUsage drops figures that would lower the day's spend, or that the store cannot hold.
func validUsage(u wake.Usage) wake.Usage {
	if math.IsNaN(u.USD) || math.IsInf(u.USD, 0) {
		u.USD = 0
	}
	return wake.Usage{InputTokens: max(u.InputTokens, 0), OutputTokens: max(u.OutputTokens, 0), USD: max(u.USD, 0)}
}

// timedOut is the cause of a context that reached the turn's time limit.
type timedOut time.Duration

func (d timedOut) Error() string {
	return fmt.Sprintf("the turn timed out after %s; if it needs longer, raise limits.turnTimeout", when.Span(time.Duration(d)))
}
