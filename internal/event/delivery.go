package event

import (
	"fmt"

	"github.com/rouse/rouse/wake"
)

// The facts about a delivery. Kind and ID are those of the [wake.Delivery].
type (
	// Delivered is a delivery that its channel took.
	Delivered struct{ Kind, ID string }
	// Undelivered is a delivery that was given up.
	Undelivered struct{ Kind, ID, Error string }
	// Resent counts the deliveries that the operator queued again.
	Resent struct {
		Count int64
		Which string // a channel's address, or a delivery's id
	}
	// Discarded is a delivery that the operator gave up.
	Discarded struct{ Kind, ID string }
	// Moved is a chat whose address has changed. Its schedules and unsent deliveries have moved with it.
	Moved struct{ From, To wake.Address }
)

func (f Delivered) words() string   { return f.Kind + " " + f.ID }
func (f Undelivered) words() string { return f.Kind + " " + f.ID + ": " + f.Error }

func (f Resent) words() string {
	return fmt.Sprintf("the operator had %d sent again: %s", f.Count, f.Which)
}

func (f Discarded) words() string { return f.Kind + " " + f.ID + ": the operator discarded it" }

func (f Moved) words() string {
	return fmt.Sprintf("%s is now %s, and what was booked or kept for it has followed; if the config names the old address, change it there", f.From, f.To)
}
