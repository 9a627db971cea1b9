package engine

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/rouse/rouse/internal/report/plan"
	"github.com/rouse/rouse/internal/rules/inbox"
	"github.com/rouse/rouse/internal/rules/schedule"
	"github.com/rouse/rouse/internal/store"
	"github.com/rouse/rouse/internal/text/refusal"
	"github.com/rouse/rouse/internal/text/when"
	"github.com/rouse/rouse/wake"
)

// Schedule adds a schedule of the operator's, in place of one of the same name.
// Its trigger is the one in s, or typed if s has no Kind.
func (e *Engine) Schedule(ctx context.Context, s wake.Schedule, typed schedule.Typed) (store.Booked, error) {
	entry, err := e.newSchedule(ctx, s, typed)
	if err != nil {
		return store.Booked{}, err
	}
	return e.store.AddSchedule(ctx, entry)
}

// ScheduleIfAbsent is like [Engine.Schedule], but leaves a schedule that has the name as it is.
func (e *Engine) ScheduleIfAbsent(ctx context.Context, s wake.Schedule, typed schedule.Typed) (store.Booked, error) {
	entry, err := e.newSchedule(ctx, s, typed)
	if err != nil {
		return store.Booked{}, err
	}
	return e.store.AddScheduleIfAbsent(ctx, entry)
}

// newSchedule checks one of the operator's schedules, and returns it as it is to be stored.
func (e *Engine) newSchedule(ctx context.Context, s wake.Schedule, typed schedule.Typed) (schedule.Record, error) {
	setup, now := e.setup.Load(), e.now()
	agent, err := e.latestAgent(ctx, s.Agent)
	if err != nil {
		return schedule.Record{}, err
	}
	zone, err := when.Zone(cmp.Or(s.TimeZone, setup.zoneOf(agent).String()))
	if err != nil {
		return schedule.Record{}, refusal.Field("timeZone", err)
	}
	if s.Kind == "" {
		if s, _, err = typed.Apply(s, zone, now); err != nil {
			return schedule.Record{}, err
		}
	}
	s.RenamedFrom = "" // only the config's schedules can be renamed
	entry, err := setup.record(agent, s, schedule.Operator)
	entry.Paused, entry.Disabled = entry.Disabled, false
	entry.Floating = typed.Floating(s.Kind, s.TimeZone)
	switch {
	case err != nil:
		return schedule.Record{}, err
	case entry.Kind == wake.Once && !entry.At.After(now):
		return schedule.Record{}, refusal.Field("at", fmt.Errorf("%s is in the past", when.Show(entry.At.In(zone))))
	}
	return entry, schedule.Preview(entry.Schedule, setup.Calendars, now).CheckAhead(now)
}

// Edit changes some fields of a schedule that was added at run time, and returns it. The agent's own stays the agent's.
func (e *Engine) Edit(ctx context.Context, agentID, name string, edit schedule.Edit) (schedule.Record, error) {
	setup := e.setup.Load()
	agent, err := e.latestAgent(ctx, agentID)
	if err != nil {
		return schedule.Record{}, err
	}
	return e.store.EditSchedule(ctx, agent.ID, name, func(old schedule.Record, now time.Time) (schedule.Record, error) {
		wanted, err := old.Edited(edit, setup.zoneOf(agent), setup.Calendars, now)
		if err != nil || old.Kind == wake.Appointment { // which keeps its channel
			return wanted, err
		}
		if old.Owner == schedule.Agent && !wanted.ByAgent {
			return old, refusal.Field("createdBy", fmt.Errorf("%s is the agent's own, and stays so; remove it, and add one of yours", old.ID()))
		}
		checked, err := setup.record(agent, wanted.Schedule, old.Owner)
		if wanted.Channel = checked.Channel; wanted.Channel != old.Channel {
			wanted = wanted.Rerouted(checked.Channel, checked.Conversation)
		}
		return wanted, err
	})
}

// Unschedule removes a schedule or an appointment, and returns it.
func (e *Engine) Unschedule(ctx context.Context, agent, name string) (schedule.Record, error) {
	return e.store.Unschedule(ctx, agent, name)
}

// PauseSchedule keeps a schedule from firing, or lets it again.
func (e *Engine) PauseSchedule(ctx context.Context, agent, name string, paused bool) error {
	return e.store.PauseSchedule(ctx, agent, name, paused)
}

// PauseScheduleUntil keeps a schedule from firing until a time.
func (e *Engine) PauseScheduleUntil(ctx context.Context, agent, name string, until time.Time) error {
	return e.store.PauseScheduleUntil(ctx, agent, name, until)
}

// Fire makes a schedule due now. It returns the wakeup, or nil if the occurrence was skipped.
func (e *Engine) Fire(ctx context.Context, agent, name string) (*inbox.Message, error) {
	return e.store.Fire(ctx, agent, name)
}

// Outlook returns what a plan for an agent, or for all for "", is made from, up to the time end.
func (e *Engine) Outlook(ctx context.Context, agent string, end time.Time) (plan.Input, error) {
	in, err := e.history.Outlook(ctx, agent, end)
	in.Agents = e.Roster()
	return in, err
}

// Calendars returns the calendars in force.
func (e *Engine) Calendars() schedule.Calendars { return e.setup.Load().Calendars }
