package plan

import (
	"maps"
	"slices"
	"sort"
	"time"

	"github.com/rouse/rouse/internal/rules/schedule"
	"github.com/rouse/rouse/wake"
)

// A ClockChange is a zone's step to another offset.
type ClockChange struct {
	At    time.Time     // in that zone
	Shift time.Duration // negative when the clocks go back
}

// markClockChanges gives each day its clock changes, in the plan's zone and in that of each listed cron.
func (p *Plan) markClockChanges() {
	zones := map[string]*time.Location{p.From.Location().String(): p.From.Location()}
	for _, row := range p.Rows {
		if row.Kind == wake.Cron && row.Fires > 0 {
			zones[row.TimeZone] = schedule.Zone(row.Schedule)
		}
	}
	for i := range p.Days {
		day, end := &p.Days[i], p.To
		if i+1 < len(p.Days) {
			end = p.Days[i+1].Start
		}
		for _, name := range slices.Sorted(maps.Keys(zones)) {
			if change, ok := changeIn(zones[name], day.Start, end); ok {
				day.Changes = append(day.Changes, change)
			}
		}
	}
}

// changeIn finds a clock change from the time from up to the time to. They are about a day apart, so there is at most one.
func changeIn(zone *time.Location, from, to time.Time) (ClockChange, bool) {
	at := func(second int) time.Time { return time.Unix(from.Unix()+int64(second), 0).In(zone) }
	offset := func(second int) int {
		_, seconds := at(second).Zone()
		return seconds
	}
	before, seconds := offset(-1), int(to.Unix()-from.Unix())
	second := sort.Search(seconds, func(second int) bool { return offset(second) != before })
	return ClockChange{at(second), time.Duration(offset(second)-before) * time.Second}, second < seconds
}
