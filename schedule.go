package rouse

import (
	"context"
	"iter"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/rouse/rouse/internal/rules/schedule"
	"github.com/rouse/rouse/internal/text/refusal"
	"github.com/rouse/rouse/wake"
)

// An Entry is a stored schedule, and how it stands.
type Entry struct {
	wake.Schedule
	Next   time.Time // zero once it has no time left
	Last   time.Time // zero if it has never fired
	Paused bool      // also while its agent is removed, or the job that booked it is paused
}

func entry(e schedule.Record) Entry { return Entry{e.Schedule, e.Coming(), e.Last, e.Waits()} }

// Schedule adds a schedule of the kind [wake.Cron], [wake.Once] or [wake.Follow].
// It replaces one that an earlier call added under the same name.
func (e *Engine) Schedule(ctx context.Context, s wake.Schedule) (Entry, error) {
	if s.Kind == "" {
		return Entry{}, refusal.Invalid.Errorf("the schedule has no Kind; set it to wake.Cron, wake.Once or wake.Follow")
	}
	added, err := e.engine.Schedule(ctx, s, schedule.Typed{})
	return entry(added.Record), err
}

// Schedules yields the schedules and appointments of one agent, or of all if agent is "", in the order of their ids.
func (e *Engine) Schedules(ctx context.Context, agent string) iter.Seq2[Entry, error] {
	return paged(wake.Schedule{}, entry, func(after wake.Schedule) ([]schedule.Record, wake.Schedule, error) {
		page, err := e.engine.History().Schedules(ctx, agent, after, pageSize)
		return page, lastOf(page).Schedule, err
	})
}

// Edit changes the schedule with the id AGENT/NAME, whoever made it. It calls change once with the
// schedule, and stores only the fields that change alters. The schedule keeps its owner and
// its history, and stays paused if it was.
//
// Of an appointment, only At and Body can change. To change one of [wake.Agent.Schedules], set the agent again.
func (e *Engine) Edit(ctx context.Context, id string, change func(*wake.Schedule)) (Entry, error) {
	agent, name, _ := strings.Cut(id, "/")
	stored, err := e.engine.History().Schedule(ctx, agent, name)
	if err != nil {
		return Entry{}, err
	}
	before, after := stored.Schedule, stored.Schedule
	if c := before.Check; c != nil {
		after.Check = new(*c)
		after.Check.Command, after.Check.OKExitCodes = slices.Clone(c.Command), slices.Clone(c.OKExitCodes)
	}
	if change(&after); after.ID() != before.ID() || after.Disabled != before.Disabled {
		return Entry{}, refusal.Invalid.Errorf("an edit changes neither the Agent nor the Name of a schedule, and it is SetPaused that pauses one")
	}
	edited, err := e.engine.Edit(ctx, agent, stored.Name, schedule.Edit{Change: func(s *wake.Schedule) error {
		copyChanges(s, before, after)
		return nil
	}})
	return entry(edited), err
}

// copyChanges gives s each field in which after differs from before. So what the agent has changed meanwhile stays.
func copyChanges(s *wake.Schedule, before, after wake.Schedule) {
	to, was, is := reflect.ValueOf(s).Elem(), reflect.ValueOf(before), reflect.ValueOf(after)
	for i := range to.NumField() {
		if !reflect.DeepEqual(was.Field(i).Interface(), is.Field(i).Interface()) {
			to.Field(i).Set(is.Field(i))
		}
	}
}

// Fire makes the schedule with the id AGENT/NAME due now, and returns the id of its message, for
// [Engine.Wait]. A [wake.Cron] keeps its next time. A [wake.Once] or an appointment is used up.
// Fire returns [ErrConflict] while the schedule's previous message has not been dealt with.
func (e *Engine) Fire(ctx context.Context, id string) (int64, error) {
	agent, name, _ := strings.Cut(id, "/")
	switch wakeup, err := e.engine.Fire(ctx, agent, name); {
	case err != nil:
		return 0, err
	case wakeup == nil:
		return 0, refusal.Conflict.Errorf("%s is skipped, since an earlier wakeup of it has not ended", id)
	default:
		return wakeup.ID, nil
	}
}

// Unschedule removes the schedule or appointment with the id AGENT/NAME, and any message of it
// that waits. To remove one of [wake.Agent.Schedules], set the agent again without it.
func (e *Engine) Unschedule(ctx context.Context, id string) error {
	agent, name, _ := strings.Cut(id, "/")
	_, err := e.engine.Unschedule(ctx, agent, name)
	return err
}
