package schedule

import (
	"cmp"
	"time"

	"github.com/rouse/rouse/internal/rules/inbox"
	"github.com/rouse/rouse/internal/rules/trigger"
	"github.com/rouse/rouse/internal/text/refusal"
	"github.com/rouse/rouse/internal/text/when"
	"github.com/rouse/rouse/wake"
)

// An Edit changes some fields of a schedule, and leaves the others as they are.
type Edit struct {
	// Typed gives a new trigger, start or end, where it is not blank.
	Typed Typed
	// Change is given the schedule to change, with no TimeZone if it follows the default one. It may be called more than once.
	Change func(*wake.Schedule) error
}

// Edited returns what an edit at now makes of e: its definition and its place, with none of its state.
// zone is the default one. A trigger of another kind takes away the fields that only the old kind has.
func (e Record) Edited(edit Edit, zone *time.Location, calendars Calendars, now time.Time) (Record, error) {
	if e.Kind == wake.Appointment {
		return e.editedAppointment(edit, zone, now)
	}
	s := e.Schedule
	if e.Floating != "" {
		s.TimeZone = ""
	}
	if err := edit.Change(&s); err != nil {
		return e, err
	}
	s.Agent, s.Name, s.RenamedFrom, s.Disabled = e.Agent, e.Name, "", e.Disabled
	zone, err := when.Zone(cmp.Or(s.TimeZone, zone.String()))
	if err != nil {
		return e, refusal.Field("timeZone", err)
	}
	if s, err = e.retrigger(s, edit.Typed, zone, now); err != nil {
		return e, err
	}

	next := Record{Owner: e.Owner, Conversation: e.Conversation, Thread: e.Thread, Origin: e.Origin, Cause: e.Cause}
	if next.Floating = edit.Typed.Floating(s.Kind, s.TimeZone); s.TimeZone == "" && s.Kind == e.Kind && edit.Typed.After+edit.Typed.At == "" {
		next.Floating = cmp.Or(e.Floating, ByClock)
	}
	if next.Schedule, err = Normalize(s, zone); err != nil {
		return e, err
	}
	switch {
	case SameTimes(e.Schedule, next.Schedule) && e.Count == next.Count:
		return next, nil
	case next.Kind == wake.Once && !next.At.Equal(e.At) && !next.At.After(now):
		return e, refusal.Field("at", refusal.Invalid.Errorf("%s is in the past", when.Show(next.At.In(zone))))
	}
	redefined := e.Redefined(next.Schedule, calendars, now)
	if redefined.countReached() {
		return e, refusal.Field("count", refusal.Invalid.Errorf("it has reached that count, at %d; give a higher one, or remove the schedule", e.Posted))
	}
	return next, redefined.CheckAhead(now)
}

// editedAppointment edits an appointment as the one-shot that it is, and keeps it its chain's.
func (e Record) editedAppointment(edit Edit, zone *time.Location, now time.Time) (Record, error) {
	once := e
	once.Kind, once.Name = wake.Once, "appointment"
	next, err := once.Edited(edit, zone, nil, now)
	if err != nil {
		return e, err
	}
	if once.At, once.TimeZone, once.Body = next.At, next.TimeZone, next.Body; next.Schedule != once.Schedule {
		return e, refusal.Conflict.Errorf("%s is the agent's own appointment, of which only the time and the note can be changed", e.ID())
	}
	next.Kind, next.Name = e.Kind, e.Name
	return next, nil
}

// retrigger gives s, which is e with some changes, the trigger that is typed.
func (e Record) retrigger(s wake.Schedule, typed Typed, zone *time.Location, now time.Time) (_ wake.Schedule, err error) {
	old := e.Schedule
	if e.Floating != ByInstant { // the times that it keeps stay the same on the clock
		moved := Record{Schedule: old, Floating: ByClock}.InZone(zone)
		replaceIfUnchanged(&s.At, old.At, moved.At)
		replaceIfUnchanged(&s.StartAt, old.StartAt, moved.StartAt)
		replaceIfUnchanged(&s.EndAt, old.EndAt, moved.EndAt)
		old = moved
	}
	if typed.Cron+typed.After+typed.At != "" || s.Follows != old.Follows && s.Follows != "" {
		s, _, err = typed.Apply(s, zone, now)
	} else {
		s, err = typed.Bound(s, zone)
	}
	if s.Kind != wake.Cron {
		replaceIfUnchanged(&s.StartAt, old.StartAt, time.Time{})
		replaceIfUnchanged(&s.EndAt, old.EndAt, time.Time{})
		replaceIfUnchanged(&s.Count, old.Count, 0)
		replaceIfUnchanged(&s.Calendar, old.Calendar, "")
	}
	if s.Calendar == "" {
		replaceIfUnchanged(&s.Roll, old.Roll, "")
	}
	if s.Kind == wake.Follow {
		replaceIfUnchanged(&s.Jitter, old.Jitter, 0)
	} else {
		replaceIfUnchanged(&s.Follows, old.Follows, "")
		replaceIfUnchanged(&s.When, old.When, "")
	}
	return s, err
}

// replaceIfUnchanged sets a field to next, unless the edit has changed it from old.
func replaceIfUnchanged[T comparable](field *T, old, next T) {
	if *field == old {
		*field = next
	}
}

// Rerouted returns e on another channel, whose conversation is given. It leaves its thread, its sender and
// its chain behind, which belong to the old one. What a guest asked for stays a guest's, and so out of main.
func (e Record) Rerouted(to wake.Address, conversation string) Record {
	e.Channel, e.Conversation, e.Thread, e.Origin = to, conversation, "", inbox.Origin{Guest: e.Origin.Guest}
	if e.Owner == Agent && e.Asker() != wake.Operator && conversation == inbox.Main {
		e.Conversation = inbox.GuestConversation(to)
	}
	return e
}

// SameJob reports whether s has e's trigger, channel and prompt.
func (e Record) SameJob(s wake.Schedule) bool {
	return e.Kind == s.Kind && e.Expression == s.Expression && e.At.Equal(s.At) && e.Follows == s.Follows && e.Channel == s.Channel && e.Body == s.Body
}

// Remainder returns a definition that goes on where e stands, whenever it is first stored. It
// has the count that is left, and as its start the time that an interval or a rule counts from.
func (e Record) Remainder() wake.Schedule {
	s := e.Schedule
	s.Count -= e.Posted
	switch {
	case e.Anchor.IsZero():
	case trigger.IsInterval(e.Expression):
		s.StartAt = Record{Schedule: wake.Schedule{Kind: wake.Cron, Expression: e.Expression, TimeZone: e.TimeZone}, Anchor: e.Anchor}.After(e.Anchor)
	default:
		s.StartAt, _ = when.Start(e.Anchor.In(Zone(s)).Format(time.DateOnly), Zone(s)) // any date has a start
	}
	return s
}
