package why

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/rouse/rouse/internal/event"
	"github.com/rouse/rouse/internal/rules/answer"
	"github.com/rouse/rouse/internal/rules/claim"
	"github.com/rouse/rouse/internal/rules/inbox"
	"github.com/rouse/rouse/internal/rules/state"
	"github.com/rouse/rouse/internal/store/history"
	"github.com/rouse/rouse/internal/text/advice"
	"github.com/rouse/rouse/internal/text/display"
	"github.com/rouse/rouse/internal/text/words"
	"github.com/rouse/rouse/wake"
)

// A verdict is a fate with its reason, and what to do about it.
type verdict struct {
	fate           Fate
	reason, advice string
}

// occurrence explains a step. It reports false for one whose records are partly pruned.
func (x explainer) occurrence(step history.Step) (Occurrence, bool) {
	o := Occurrence{Count: 1, tries: step.Tries}
	var v verdict
	if m := step.Message; m == nil {
		e := step.Event
		o.First, o.Subject, v = e.Time, cmp.Or(e.Schedule, e.Agent), eventVerdict(e)
		if e.Type == event.TypeDropped {
			o.Subject = "a message on " + string(e.Channel)
		}
	} else {
		o.First, o.Subject, o.pending = cmp.Or(m.DueAt, m.PostedAt), Subject(*m), !m.State.Ended()
		v, o.Notes, o.Title = x.messageVerdict(step), x.notes(step), m.Options.Title
		o.remedies = remedies(step.Events)
	}
	o.Last, o.Fate, o.Reason, o.advice = o.First, v.fate, v.reason, v.advice
	for _, try := range step.Tries {
		o.Turns, o.Usage = append(o.Turns, try.ID), sum(o.Usage, try.Usage)
		if o.Channels = try.Channels; len(try.Channels) > 0 {
			o.Answer = try.Answer
		}
		if try.Files != nil {
			o.Answer = strings.TrimSpace(try.Answer + "\nAttached: " + strings.Join(try.Files, ", "))
		}
	}
	return o, v.fate != ""
}

// eventVerdict returns the verdict that an event states, or the zero one if it states none.
func eventVerdict(e event.Event) verdict {
	switch e.Type {
	case event.TypeSkipped:
		if is[event.Closed](e) {
			return verdict{Skipped, e.Text, "To have an occurrence move to an open day instead, set roll to next or previous."}
		}
		return verdict{Skipped, e.Text, "A schedule has one wakeup waiting at most, which does the job of those skipped. If slow turns are the cause, let it fire less often."}
	case event.TypeMissed:
		return verdict{Missed, e.Text, missedAdvice(e)}
	case event.TypeGated:
		return verdict{Gated, e.Text + ", so no model was called", ""}
	case event.TypePaused:
		if e.Schedule == "" {
			return verdict{Paused, "the whole agent, " + e.Text, ""}
		}
		return verdict{Paused, e.Text, ""}
	case event.TypeScheduled: // the only such fact in a trail is Returned
		if back, _ := e.Fact.(event.Returned); back.Paused {
			return verdict{Paused, e.Text, ""}
		}
		return verdict{Resumed, e.Text, ""}
	case event.TypeResumed:
		return verdict{Resumed, e.Text, ""}
	case event.TypeUnscheduled:
		return verdict{Removed, e.Text, ""}
	case event.TypeDropped:
		return verdict{Dropped, e.Text, ""}
	default:
		return verdict{}
	}
}

func missedAdvice(e event.Event) string {
	switch {
	case e.Message != 0:
		return "To have a late wakeup run all the same, raise the schedule's maxLateness or remove it."
	case is[event.NeverAhead](e):
		return "Give it a runAt, or an end, in the future, and run `rouse reload`."
	default:
		return "Occurrences that pass while rouse is down collapse into one wakeup. Run it as a service to keep it up."
	}
}

// messageVerdict returns the verdict on a message.
func (x explainer) messageVerdict(step history.Step) verdict {
	m := step.Message
	var last history.Try
	if n := len(step.Tries); n > 0 && step.Tries[n-1].ID == m.Turn {
		last = step.Tries[n-1]
	}
	if !m.State.Ended() {
		return x.pendingVerdict(step, last)
	}
	for _, e := range slices.Backward(step.Events) {
		if e.Type == event.TypeRetried {
			break
		}
		if e.Type == event.TypeFailed {
			return failed(e.Text, e.Turn)
		}
		if v := eventVerdict(e); v.fate != "" {
			return v
		}
	}
	if m.State == inbox.Failed { // its events are pruned, but a failed message is kept
		return failed(last.Reason, m.Turn)
	}
	switch last.Status {
	case event.OK:
		return x.delivery(last)
	case event.Silent:
		return verdict{Silent, silence(last) + ", so nothing was sent", ""}
	case event.Stopped:
		return verdict{Stopped, "the operator stopped the turn or cleared its conversation, so nothing was sent", ""}
	default:
		return verdict{}
	}
}

func failed(reason string, turn int64) verdict {
	return verdict{Failed, reason, fmt.Sprintf("Once the cause is mended, `rouse retry %d` queues what failed again; `rouse dismiss %[1]d` gives it up.", turn)}
}

func silence(t history.Try) string {
	switch {
	case t.Reason != "":
		return "the agent reported nothing to say (" + t.Reason + ")"
	case t.Answer == "":
		return "the agent's answer was empty"
	case answer.IsSilence(t.Answer):
		return "the agent answered " + t.Answer
	default:
		return "the agent reported nothing to say"
	}
}

// pendingVerdict returns the verdict on a message that is still in the inbox.
func (x explainer) pendingVerdict(step history.Step, last history.Try) verdict {
	m := step.Message
	halted, remedy := x.agentHalted()
	switch {
	case m.State == inbox.Running && last.Checking():
		return verdict{Running, "its check began at " + x.show(last.StartedAt), ""}
	case m.State == inbox.Running:
		return x.running(last)
	case halted != "":
		return verdict{Paused, "it waits, since the agent " + halted, remedy}
	case m.State == inbox.Paused && !x.Left.IsZero():
		return verdict{Paused, "it waits for its schedule to come back to the config", ""}
	case m.State == inbox.Paused:
		return x.paused(step)
	case m.Held() && m.Hold.Kind == event.QuietHours:
		return verdict{Held, event.Words(m.Hold), "What is held runs when the quiet hours end. To have it sooner, change quietHours and run `rouse reload`."}
	case m.Held() && m.Hold.FromTurn():
		return verdict{Held, event.Words(m.Hold), endHold(m.Agent)}
	case m.HeldAsGuest():
		return verdict{Held, event.Words(m.Hold), "What is held runs by itself. To give guests more, raise that limit and run `rouse reload`."}
	case m.Held():
		return verdict{Held, event.Words(m.Hold), "What is held runs at midnight. To have it sooner, raise the limit and run `rouse reload`."}
	case m.Gathering():
		return verdict{Waiting, "it waits a moment for more from its sender", ""}
	case m.State == inbox.Deferred:
		advice := fmt.Sprintf("Once the cause is mended, `rouse retry %d` spares the wait.", m.Turn)
		return verdict{Retrying, fmt.Sprintf("attempt %d is due at %s, since the last one failed: %s", m.Attempts+1, x.show(m.Until), last.Reason), advice}
	default:
		return x.waiting(*m)
	}
}

// waiting says what a ready message waits for.
func (x explainer) waiting(m inbox.Message) verdict {
	const (
		raise    = "To let its other conversations and fresh jobs go on beside a long turn, raise the agent's `parallel`."
		useFresh = "A job with `context: fresh` runs beside its conversation."
	)
	turns := x.Agent.Turns
	switch other, waits := claim.WaitsFor(m, m.Options.Fresh || m.Options.Overrides != (wake.Overrides{}), turns); {
	case waits && m.Alone() && other.Schedule == m.Schedule && x.Agent.Parallel > 1:
		return verdict{Waiting, fmt.Sprintf("a schedule has one turn at a time, and this one is in turn %d", other.Turn), ""}
	case waits && x.Agent.Parallel > 1:
		v := verdict{Waiting, fmt.Sprintf("a context has one turn at a time, and this one is in turn %d", other.Turn), ""}
		if other.Schedule != "" && other.Context == other.Conversation {
			v.advice = useFresh
		}
		return v
	case len(turns) > 0 && x.Agent.Parallel == 1:
		v := verdict{Waiting, "the agent takes one turn at a time, and is in " + x.turns(), ""}
		if !waits {
			v.advice = raise
		}
		return v
	case len(turns) > 0 && len(turns) >= x.Agent.Parallel:
		return verdict{Waiting, fmt.Sprintf("the agent takes %d turns at once, and is in %s", x.Agent.Parallel, x.turns()), raise}
	case slices.ContainsFunc(turns, func(t state.Ongoing) bool { return t.Checking }):
		return verdict{Waiting, "it is ready, and waits for a free slot (concurrency), or for a check whose turn may use up a daily limit", ""}
	default:
		return verdict{Waiting, "it is ready, and waits for a free slot (concurrency) on a daemon that may run the agent", ""}
	}
}

// running says since when a turn has run, and which request it waits for.
func (x explainer) running(t history.Try) verdict {
	v := verdict{Running, "its turn began at " + x.show(t.StartedAt), ""}
	for _, r := range x.Approvals {
		if r.Turn == t.ID {
			v.reason += fmt.Sprintf(", and waits until %s for the approval of request %d: %s", x.show(r.ExpiresAt), r.ID, r.Brief().Call.Short())
			v.advice = advice.Command(advice.Decide.On(r.ID)) + "."
		}
	}
	return v
}

// paused says what a paused message waits for.
func (x explainer) paused(step history.Step) verdict {
	if n := len(step.Events); n > 0 {
		switch e := step.Events[n-1]; fact := e.Fact.(type) {
		case event.JobHalted:
			return verdict{Paused, e.Text, x.resumeJob(fact)}
		case event.Unheard:
			return verdict{Paused, e.Text, "List them again and run `rouse reload`, or remove what they asked for with `rouse unschedule`."}
		}
	}
	return verdict{Paused, "it waits, since its schedule is paused", x.resume(step.Message.Schedule)}
}

// delivery says where an answer went. The channel that has fared worst decides the fate.
func (x explainer) delivery(t history.Try) verdict {
	v := verdict{fate: Answered}
	var parts []string
	for _, to := range t.Channels {
		i := slices.IndexFunc(t.Deliveries, func(d state.Delivery) bool {
			return d.To == to || d.To.Kind() == to.Kind() && !slices.Contains(t.Channels, d.To) // it has followed a chat that moved
		})
		if i < 0 {
			parts = append(parts, fmt.Sprintf("the answer is on %s, and is read in `rouse history`", to))
			continue
		}
		to = t.Deliveries[i].To
		switch d := t.Deliveries[i]; d.State {
		case state.Delivered:
			parts = append(parts, fmt.Sprint("delivered to ", to))
		case state.Undelivered:
			parts = append(parts, fmt.Sprintf("%s did not take the answer: %s", to, d.Error))
			v.fate, v.advice = Undelivered, fmt.Sprintf("The answer is kept. Once the channel works, `rouse channels retry %s` sends it again.", display.Word(string(to)))
		case state.Pending:
			part := fmt.Sprint("queued for ", to)
			if d.Attempts > 0 {
				part = fmt.Sprintf("%s is tried again at %s, after %s: %s", to, x.show(d.RetryAt), words.Count(d.Attempts, "failure"), d.Error)
			}
			if parts = append(parts, part); v.fate == Answered {
				v.fate, v.advice = Sending, "`rouse channels` shows what holds a delivery up."
			}
		}
	}
	v.reason = strings.Join(parts, "; ")
	return v
}
