package console

import (
	"fmt"
	"slices"
	"strings"

	"github.com/rouse/rouse/internal/api"
	"github.com/rouse/rouse/internal/text/display"
	"github.com/rouse/rouse/internal/text/words"
)

// maxOfAKind is how many requests, holds or workers the outlook lists.
const maxOfAKind = 3

func firstFew[T any](list []T) []T { return list[:min(len(list), maxOfAKind)] }

// outlook says what the conversation waits for, the most pressing first.
func (m *model) outlook(width int) (lines []string) {
	a := m.status()
	say := func(paint style, text string) { lines = append(lines, paint(display.Line(text, width))) }
	own := slices.DeleteFunc(slices.Clone(m.state.approvals), func(r api.Approval) bool { return r.Agent != a.ID })
	for _, r := range firstFew(own) {
		say(warning, fmt.Sprintf("? request %d waits · ctrl+g shows it · %s %s", r.ID, r.Tool, arguments(r.Input)))
	}
	if others := m.turnsElsewhere(a); others != "" {
		say(good, "● "+others)
	}
	if a.Paused {
		say(warning, "● "+dotted("paused"+m.forHowLong(a.PausedUntil), "/resume lets it go on"))
	}
	for _, text := range holds(a) {
		lines = append(lines, hang(warning("● "), indent, warning, fold(wrap(text, width-len(indent)), 3))...)
	}
	switch {
	case !a.Paused && a.Held == 0 && a.Hold == nil && !a.RetryAt.IsZero():
		say(warning, "● the next attempt is "+m.soon(a.RetryAt))
	case a.Failed > 0:
		say(bad, "● "+words.Count(a.Failed, "message")+" failed · /retry tries again")
	}
	for _, w := range firstFew(a.Workers) {
		say(faint, "◇ "+dotted("worker "+w.Name, m.since(w.StartedAt), w.Command))
	}
	if s, ok := m.nextWakeup(); ok {
		lines = append(lines, wakeup("◆ next wakeup "+m.soon(s.NextAt))+faint(" · "+titleOrPrompt(s, width)))
	}
	return lines
}

// turnsElsewhere words the turns that an agent is in beside those of the chosen conversation, if there are any.
func (m *model) turnsElsewhere(a api.Agent) string {
	var places []string
	for _, t := range a.Turns {
		if t.Conversation != m.conversation {
			places = append(places, t.Conversation)
		}
	}
	switch n := len(places); n {
	case 0:
		return ""
	case 1:
		return a.ID + " is in a turn in " + places[0]
	default:
		slices.Sort(places)
		return fmt.Sprintf("%s is in %d turns in %s", a.ID, n, strings.Join(slices.Compact(places), ", "))
	}
}

// holds words each cause that keeps an agent's work waiting.
func holds(a api.Agent) (texts []string) {
	if a.Hold != nil {
		texts = append(texts, dotted(a.Hold.Reason, "/resume ends the wait"))
	}
	for _, h := range a.Holds {
		texts = append(texts, dotted(fmt.Sprint(h.Count, " held"), h.Reason))
	}
	if len(texts) > maxOfAKind {
		texts = append(texts[:maxOfAKind-1], "`rouse ls` names "+words.Count(len(texts)-maxOfAKind+1, "more hold"))
	}
	return texts
}

func (m *model) nextWakeup() (next api.Schedule, ok bool) {
	if m.state.schedules.Next != "" {
		return next, false // it may be among those not listed
	}
	for _, s := range m.state.schedules.Items {
		if s.Conversation == m.conversation && s.State == "active" && !s.NextAt.IsZero() && (!ok || s.NextAt.Before(next.NextAt.Time)) {
			next, ok = s, true
		}
	}
	return next, ok
}
