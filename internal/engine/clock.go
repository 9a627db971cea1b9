package engine

import (
	"context"
	"fmt"

	"github.com/rouse/rouse/internal/event"
	"github.com/rouse/rouse/internal/rules/schedule"
	"github.com/rouse/rouse/internal/text/advice"
)

// Resync recomputes the schedules that were timed while the clock was ahead, and returns them. Only the operator starts this: if
// it is the present clock that is wrong, jobs would run twice.
func (e *Engine) Resync(ctx context.Context) ([]schedule.Stranded, error) { return e.store.Resync(ctx) }

// recheckClock has the dispatcher call checkClock.
func (e *Engine) recheckClock() {
	e.clockChecked.Store(false)
	e.ready.Notify()
}

// checkClock alerts the operator to schedules that were timed while the clock was ahead. It looks only at the start, and after the
// clock was set back.
func (e *Engine) checkClock(ctx context.Context) error {
	if e.clockChecked.Swap(true) {
		return nil
	}
	stranded, err := e.history.FurthestStranded(ctx)
	if err == nil && len(stranded) > 0 {
		first := stranded[0]
		err = e.store.Alert(ctx, event.Subject{Agent: first.Agent}, fmt.Sprint("stranded ", first.Key, " ", first.Next.Unix()), event.ClockAlert{
			Schedule: first.ID(), Title: first.Title, Others: len(stranded) - 1, Until: first.EventTime(first.Next),
			Next: e.advise(advice.Resync.Step()),
		})
	}
	if err != nil {
		e.clockChecked.Store(false)
	}
	return err
}
