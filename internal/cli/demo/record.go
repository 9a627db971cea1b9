package demo

import (
	"errors"
	"fmt"
	"time"

	"github.com/rouse/rouse/internal/api"
)

// expected are the story's turns, in order.
var expected = []struct{ prompt, status string }{
	{shipPrompt, "ok"},
	{canaryPrompt, "ok"},
	{rolloutPrompt, "ok"},
	{strangerPrompt, "ok"},
	{notesPrompt, "interrupted"},
	{notesPrompt, "ok"},
}

// A record is what happened, as the store and the clock have it.
type record struct {
	turns     []api.Turn
	schedules []api.Schedule // that are left at the end

	ran     []time.Time // when each shell command ended
	refused []string    // the shell commands that were not run

	approved, killed, restarted time.Time
}

// check returns the first way in which the record differs from the story.
func (r record) check() error {
	if len(r.turns) != len(expected) {
		return fmt.Errorf("the history has %d turns, not %d", len(r.turns), len(expected))
	}
	for i, turn := range r.turns {
		switch want := expected[i]; {
		case len(turn.Messages) != 1 || turn.Messages[0].Body != want.prompt:
			return fmt.Errorf("turn %d was not woken by %q alone", turn.ID, want.prompt)
		case turn.Status != want.status:
			return fmt.Errorf("turn %d ended as %s, not %s", turn.ID, turn.Status, want.status)
		case turn.StartedAt.Before(turn.Messages[0].DueAt.Time):
			return fmt.Errorf("turn %d began before it was due", turn.ID)
		}
	}
	afterCrash, afterLimit := r.turns[2], r.turns[5]
	switch due := afterCrash.Messages[0].DueAt; {
	case len(r.ran) != 1 || r.ran[0].Before(r.approved.Truncate(time.Millisecond)):
		return errors.New("a command ran without an approval")
	case len(r.refused) != 1:
		return errors.New("the stranger's command was not refused")
	case due.Before(r.killed) || due.After(r.restarted):
		return errors.New("the appointment did not come due while the daemon was dead")
	case afterCrash.StartedAt.Before(r.restarted):
		return errors.New("the appointment was not kept by the new daemon")
	case afterLimit.Attempt != 1:
		return errors.New("the provider's limit used up an attempt")
	case len(r.schedules) != 1:
		return errors.New("an appointment is still booked")
	}
	return nil
}
