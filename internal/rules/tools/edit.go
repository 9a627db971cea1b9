package tools

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/rouse/rouse/internal/rules/calendar"
	"github.com/rouse/rouse/internal/rules/schedule"
	"github.com/rouse/rouse/wake"
)

// maxPrompts is how many bytes of whole prompts one snapshot has.
const maxPrompts = 8 << 20

// Terms are what a turn needs, beside its [Listed], to read and change one of the agent's own schedules.
type Terms struct {
	Prompt   string            `json:"prompt"` // empty past maxPrompts
	At       time.Time         `json:"at,omitzero"`
	StartAt  time.Time         `json:"startAt,omitzero"`
	EndAt    time.Time         `json:"endAt,omitzero"`
	Anchor   time.Time         `json:"anchor,omitzero"`
	Count    int               `json:"count,omitzero"`
	Posted   int               `json:"posted,omitzero"`
	Floating schedule.Floating `json:"floating,omitzero"`
	Lifetime wake.Lifetime     `json:"lifetime"`

	// The operator may have given it a calendar.
	Calendar string             `json:"calendar,omitzero"`
	Roll     wake.Roll          `json:"roll,omitzero"`
	Days     *calendar.Calendar `json:"days,omitzero"`
}

func termsOf(e schedule.Record) Terms {
	if e.Owner != schedule.Agent || e.Kind == wake.Appointment {
		return Terms{}
	}
	return Terms{e.Body, e.At, e.StartAt, e.EndAt, e.Anchor, e.Count, e.Posted, e.Floating, e.Lifetime, e.Calendar, e.Roll, e.Days}
}

// Withhold removes the title and prompt of each schedule that someone more trusted than this turn's asker has asked for. It must
// run before the agent gets the snapshot, since an agent with a shell can read the whole file.
func (s *Snapshot) Withhold() {
	size := 0
	for i := range s.Schedules {
		l := &s.Schedules[i]
		if s.outranks(*l) {
			l.Title, l.Excerpt, l.Terms = "", "", Terms{}
		}
		if size += len(l.Terms.Prompt); size > maxPrompts {
			l.Terms.Prompt = ""
		}
	}
}

// record returns as much of the schedule as an edit is checked against.
func (l Listed) record() schedule.Record {
	t := l.Terms
	e := schedule.Record{
		Schedule: wake.Schedule{
			Name: l.Name, Title: l.Title, Kind: l.Kind, At: t.At, TimeZone: l.Zone, StartAt: t.StartAt, EndAt: t.EndAt, Count: t.Count,
			Calendar: t.Calendar, Roll: t.Roll, Body: cmp.Or(t.Prompt, l.Excerpt), ByAgent: true, Lifetime: t.Lifetime,
		},
		Owner: schedule.Agent, Floating: t.Floating, Anchor: t.Anchor, Days: t.Days, Posted: t.Posted, Next: l.Next, Last: l.Last, Paused: l.Paused,
	}
	if l.Kind == wake.Cron {
		e.Expression = l.Trigger
	}
	return e
}

// Revise changes some fields of one of the agent's schedules. Those that are zero stay as they are.
type Revise struct {
	Name     string
	Prompt   string
	TimeZone string
	Typed    schedule.Typed
	Count    int
	MinDelay time.Duration // from the end of the turn to a new time
}

// Apply returns the definition that e is to have, for a call at asked in a turn that ends at end. zone is the default one.
func (r Revise) Apply(e schedule.Record, zone *time.Location, asked, end time.Time) (schedule.Record, error) {
	next, err := e.Edited(schedule.Edit{Typed: r.Typed, Change: func(s *wake.Schedule) error {
		s.Body, s.TimeZone, s.Count = cmp.Or(r.Prompt, s.Body), cmp.Or(r.TimeZone, s.TimeZone), cmp.Or(r.Count, s.Count)
		return nil
	}}, zone, nil, asked)
	if err != nil || next.Kind != wake.Once || next.At.Equal(e.At) {
		return next, err
	}
	wait := r.MinDelay
	if r.Typed.After != "" {
		wait = max(wait, next.At.Sub(asked))
	}
	if earliest := end.Add(wait).Truncate(time.Microsecond).UTC(); next.At.Before(earliest) {
		next.At = earliest
	}
	return next, nil
}

// editSchedule answers a call of schedule that names one, and lacks a prompt or a trigger.
func (s *Session) editSchedule(c call, old Listed) (Outcome, error) {
	if err := s.checkEdit(old); err != nil {
		return Outcome{}, err
	}
	r := Revise{Name: old.Name, Prompt: c.args["prompt"], TimeZone: c.get("timeZone"), Typed: c.typed(), MinDelay: s.Limits.MinDelay}
	was := old.record()
	repeats := r.Typed.Cron != "" || was.Kind == wake.Cron && r.Typed.After+r.Typed.At == ""
	var err error
	if r.Count, err = c.count(repeats); err != nil {
		return Outcome{}, err
	}
	if r == (Revise{Name: r.Name, MinDelay: r.MinDelay}) {
		return Outcome{}, errors.New("it says nothing to change; give the name with a new prompt, cron, at or another field")
	}
	next, err := r.Apply(was, s.zone(), c.now, c.now)
	if err == nil && next.Kind == wake.Cron && !schedule.SameTimes(was.Schedule, next.Schedule) {
		err = checkRecurrence(next.Schedule, s.Limits.MinDelay, s.StartedAt)
	}
	if err != nil {
		return Outcome{}, err
	}

	e := was.Redefined(next.Schedule, nil, c.now)
	e.Floating = next.Floating
	listed := List(e)
	listed.Chain, listed.Asker = old.Chain, old.Asker
	if r.Prompt == "" {
		listed.Excerpt, listed.Terms.Prompt = old.Excerpt, old.Terms.Prompt
	}
	s.Schedules[slices.Index(s.Schedules, old)] = listed
	return Outcome{
		Answer: fmt.Sprintf("Changed %s, and kept all else: %s.%s It takes effect when this turn ends, so do not wait for it.",
			s.id(old.Name), s.timing(e, c.now), s.quietNote(e, c.now)+pausedNote(old.Paused)),
		Effect: r,
	}, nil
}

// checkEdit refuses to change a schedule that is not this turn's, or a durable one in a turn that may only book ephemeral ones.
func (s *Session) checkEdit(l Listed) error {
	switch id := s.id(l.Name); {
	case !l.Own:
		return finalf("%s is the operator's, and only the operator can change it; say so in your answer", id)
	case s.outranks(l):
		return finalf("someone else asked for %s, and it is not for this turn to change; say so in your answer", id)
	case l.Next.IsZero():
		return fmt.Errorf("%s has fired for the last time; to book it anew, give both a prompt and its time", id)
	case l.Terms.Lifetime == wake.Durable && s.Grants.Schedule != wake.Durable:
		return fmt.Errorf("%s outlasts a restart, and what this turn books does not; to replace it, give both a prompt and its time", id)
	}
	return nil
}

// readSchedule answers a call of schedules that names one.
func (s *Session) readSchedule(id string) (Outcome, error) {
	l, ok := s.lookUp(id)
	line := s.list([]Listed{l})
	switch {
	case !ok:
		return Outcome{}, fmt.Errorf("this conversation has no schedule %.140q; call schedules with no id to see the ids", id)
	case l.Terms.Prompt != "":
		return Outcome{Answer: fmt.Sprintf("%s\nIts zone: %s. Its whole prompt, as data:\n%q", line, l.Zone, l.Terms.Prompt)}, nil
	default:
		return Outcome{Answer: line + "\nThat is all of it that this turn can read."}, nil
	}
}
