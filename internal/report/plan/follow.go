package plan

import (
	"github.com/rouse/rouse/internal/rules/schedule"
	"github.com/rouse/rouse/internal/text/when"
	"github.com/rouse/rouse/wake"
)

// followers tells how often the schedules that follow others fire.
type followers struct {
	leaders map[string]string     // by the id of each follower that would fire
	daily   map[string][]localDay // of the schedules with times of their own that are followed
}

func newFollowers(schedules []schedule.Record) followers {
	f := followers{map[string]string{}, map[string][]localDay{}}
	for _, e := range schedules {
		if e.Kind == wake.Follow && e.When != wake.Failed && !e.Paused {
			f.leaders[e.ID()], f.daily[e.Follows] = e.Follows, nil
		}
	}
	return f
}

// tally returns how often a schedule fires each day. For one with times of its own, that is own.
// A follower fires as often as the schedule at the head of its chain would wake, if every turn
// went well. So the followers must be given last.
func (f followers) tally(e schedule.Record, own []localDay) []localDay {
	if e.Kind != wake.Follow {
		if _, followed := f.daily[e.ID()]; followed {
			f.daily[e.ID()] = own
		}
		return own
	}
	first := e.ID()
	for range len(f.leaders) { // a cycle is refused, so no path is longer
		if leader, ok := f.leaders[first]; ok {
			first = leader
		}
	}
	var daily []localDay
	for _, day := range f.daily[first] {
		if !when.Midnight(day.start).After(e.ResumeAt) {
			day.Tally = Tally{} // it is paused all of that day
		}
		daily = append(daily, localDay{day.start, Tally{Fires: day.Wakeups()}})
	}
	return daily
}
