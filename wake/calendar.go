package wake

import "time"

// A Calendar is the set of days on which a schedule may fire: every day but
// the Closed weekdays, less Remove, plus Add. A schedule reads it in its own zone.
type Calendar struct {
	Closed      []time.Weekday
	Add, Remove []DateRange
	// KnownUntil, if set, is the last day that Add and Remove cover. Schedules go on after it, and the daemon warns of that.
	KnownUntil time.Time
}

// A DateRange is the days from First to Last, both included. Each is read as a date in its own location.
type DateRange struct {
	First time.Time
	Last  time.Time // default: First
}

// Roll is what becomes of an occurrence on a day that its calendar closes. The default is to skip it.
type Roll string

// The ways to roll. The occurrence keeps its time of day.
const (
	RollNext     Roll = "next"     // to the next open day
	RollPrevious Roll = "previous" // to the open day before
)
