package tools

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"golang.org/x/text/unicode/norm"

	"github.com/rouse/rouse/internal/text/when"
	"github.com/rouse/rouse/wake"
)

func listSchedules() definition {
	return definition{
		name: "schedules",
		description: "List this conversation's schedules, each with its id, trigger, and next and last time. Use it to find " +
			"an id for unschedule, or to see whether something is booked already.",
		params:  []param{{name: "id", kind: "string", description: "Show only this one, with its whole prompt."}},
		granted: func(g Grants) bool { return g.List },
		grant:   "schedule",
		check:   (*Session).listSchedules,
	}
}

func (s *Session) listSchedules(c call) (Outcome, error) {
	if id := c.get("id"); id != "" {
		return s.readSchedule(id)
	}
	seen := slices.DeleteFunc(slices.Clone(s.Schedules), func(l Listed) bool { return l.InTurn || !s.sees(l) })
	if len(seen) == 0 {
		return Outcome{Answer: "This conversation has no schedules."}, nil
	}
	return Outcome{Answer: s.list(seen)}, nil
}

func (s *Session) list(schedules []Listed) string {
	lines := make([]string, len(schedules))
	for i, l := range schedules {
		lines[i] = s.id(l.Name) + " · " + l.describe()
	}
	return strings.Join(lines, "\n")
}

// sees reports whether the turn knows of l. A job knows of no appointment but its own.
func (s *Session) sees(l Listed) bool {
	return l.Kind != wake.Appointment || s.Person || l.Chain == s.Chain
}

// lookUp finds a schedule by its id or its name, as a model writes it.
func (s *Session) lookUp(text string) (Listed, bool) {
	id := strings.Join(strings.Fields(norm.NFC.String(text)), "-")
	found, ok := s.find(strings.TrimPrefix(id, s.id("")))
	for _, l := range s.Schedules {
		if !ok && (strings.EqualFold(id, l.Name) || strings.EqualFold(id, s.id(l.Name))) {
			found, ok = l, true
		}
	}
	return found, ok && s.sees(found)
}

func (l Listed) describe() string {
	show := func(t time.Time, otherwise string) string {
		if t.IsZero() {
			return otherwise
		}
		return when.Show(t.In(when.ZoneOr(l.Zone, time.UTC)))
	}
	next, whose := show(l.Next, "due now"), "yours"
	if l.Paused {
		next = "paused"
	} else if l.Kind == wake.Follow {
		next = "when that ends"
	}
	if !l.Own {
		whose = "the operator's"
	}
	trigger := l.Trigger
	if l.Words != "" {
		trigger += " (" + l.Words + ")"
	}
	line := fmt.Sprintf("%s · next: %s · last: %s · %s", trigger, next, show(l.Last, "never"), whose)
	if l.Title != "" {
		line += fmt.Sprintf(" · title: %q", l.Title)
	}
	if l.Excerpt != "" {
		line += fmt.Sprintf(" · %q", l.Excerpt)
	}
	return line
}

func unschedule() definition {
	return definition{
		name: "unschedule",
		description: "Remove a schedule that you made in this conversation, when its job is done or you are asked to stop. " +
			"The schedules tool lists the ids. For an appointment from wake_me, use cancel_wake instead.",
		params:  []param{{name: "id", kind: "string", required: true, description: "The schedule's id."}},
		granted: func(g Grants) bool { return g.List },
		grant:   "schedule",
		check:   (*Session).unschedule,
	}
}

func (s *Session) unschedule(c call) (Outcome, error) {
	id := c.get("id")
	if id == "" {
		return Outcome{}, errors.New("id is missing; call schedules to find it")
	}
	found, ok := s.lookUp(id)
	switch {
	case !ok:
		return Outcome{}, fmt.Errorf("this conversation has no schedule %.140q; call schedules to see the ids", id)
	case found.Kind == wake.Appointment:
		return Outcome{}, fmt.Errorf("%s is your appointment; call cancel_wake to remove it", s.id(found.Name))
	case !found.Own:
		return Outcome{}, finalf("%s is the operator's, and only the operator can remove it; say so in your answer", s.id(found.Name))
	}
	if err := s.checkRemoval(found); err != nil {
		return Outcome{}, err
	}
	s.remove(found.Name)
	s.OwnSchedules--
	return Outcome{Answer: "Removed " + s.id(found.Name) + ".", Effect: Cancel{found.Name}}, nil
}
