package why

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/rouse/rouse/internal/event"
	"github.com/rouse/rouse/internal/rules/inbox"
	"github.com/rouse/rouse/internal/store/history"
	"github.com/rouse/rouse/internal/text/when"
	"github.com/rouse/rouse/internal/text/words"
)

// minLateness is how late a turn must start for a note to say so.
const minLateness = time.Minute

// notes lists what else happened to a message: holds, earlier attempts and tool calls.
func (x explainer) notes(step history.Step) (notes []string) {
	m := step.Message
	var calls []string
	for i, e := range step.Events {
		switch {
		case e.Type == event.TypeHeld && (!m.Held() && m.State != inbox.Paused || slices.ContainsFunc(step.Events[i+1:], isHeld)): // a hold that is still in force is the fate, and no note
			notes = append(notes, "held at first: "+e.Text)
		case e.Type == event.TypeRetried, e.Type == event.TypeNotice && e.Message == m.ID:
			notes = append(notes, e.Text)
		case e.Type == event.TypeTool:
			calls = append(calls, "called "+e.Text)
		case is[event.Blocked](e):
			calls = append(calls, e.Fact.(event.Blocked).Causes()...)
		case e.Type == event.TypeRefused:
			calls = append(calls, "refused: "+e.Text)
		case is[event.Remarked](e), e.Type == event.TypeApproval && !is[event.Asked](e): // the answer to a request repeats its call
			calls = append(calls, e.Text)
		}
	}
	for i, try := range step.Tries {
		if late := try.StartedAt.Sub(m.DueAt); i == 0 && !m.DueAt.IsZero() && late >= minLateness {
			notes = append(notes, "started "+when.Span(late)+" late")
		}
		switch others := len(try.Messages) - 1; {
		case try.ID != m.Turn || try.Status == event.Interrupted:
			notes = append(notes, fmt.Sprintf("turn %d %s: %s", try.ID, try.Status, try.Reason))
		case others > 0:
			notes = append(notes, fmt.Sprintf("shared turn %d and its cost with %s", try.ID, words.Count(others, "other message")))
		}
	}
	return append(notes, calls...)
}

// remedies returns the lines of config that would let through what the proxy last held back.
func remedies(events []event.Event) (advice []string) {
	for _, e := range slices.Backward(events) {
		if blocked, ok := e.Fact.(event.Blocked); ok {
			for _, remedy := range blocked.Remedies() {
				advice = append(advice, strings.ToUpper(remedy[:1])+remedy[1:]+", and run `rouse reload`.")
			}
			break
		}
	}
	return advice
}

func isHeld(e event.Event) bool { return e.Type == event.TypeHeld }

// is reports whether an event's fact is an F.
func is[F event.Fact](e event.Event) bool {
	_, ok := e.Fact.(F)
	return ok
}
