package when

import (
	"cmp"
	_ "embed"
	"fmt"
	"io/fs"
	"path"
	"strings"
	"sync"
	"time"
	_ "time/tzdata" // zones must work on a host that has no zone files

	"github.com/rouse/rouse/internal/text/words"
)

// The standard library loads a zone by its exact name, but cannot list them.
//
//go:generate sh -c "unzip -Z1 $GOROOT/lib/time/zoneinfo.zip | LC_ALL=C sort > zones.txt"
//go:embed zones.txt
var zoneNames string

var loaded sync.Map // exact name → *time.Location

// Zone loads an IANA zone by name, in any letter case. The result's String is
// the name to store.
func Zone(name string) (*time.Location, error) {
	if zone, ok := loaded.Load(name); ok {
		return zone.(*time.Location), nil
	}
	typed := strings.Join(strings.Fields(name), "_")
	exact, names := typed, strings.Fields(zoneNames)
	for _, known := range names {
		if strings.EqualFold(known, typed) {
			exact = known
		}
	}
	zone, err := time.LoadLocation(exact)
	// A name such as ./UTC would load only on a host that has zone files, so it is refused everywhere.
	if err != nil || !fs.ValidPath(exact) {
		return nil, fmt.Errorf("unknown time zone %.60q; %s", name, zoneHint(typed, names))
	}
	loaded.Store(exact, zone)
	return zone, nil
}

// ZoneOr returns the zone with a name, or fallback if the name is "" or unknown.
func ZoneOr(name string, fallback *time.Location) *time.Location {
	if name == "" {
		return fallback
	}
	zone, _ := Zone(name)
	return cmp.Or(zone, fallback)
}

func zoneHint(typed string, names []string) string {
	for _, known := range names {
		if strings.EqualFold(path.Base(known), path.Base(typed)) && !strings.HasPrefix(known, "Etc/") {
			return fmt.Sprintf("did you mean %q?", known)
		}
	}
	if best, ok := words.Closest(typed, names); ok && strings.Contains(typed, "/") {
		return fmt.Sprintf("did you mean %q?", best)
	}
	return "use an IANA name, such as Europe/Berlin, America/Los_Angeles or UTC"
}

// SameClock returns t's local date and time in another zone: 09:00 in Berlin becomes 09:00 in Tokyo.
// If a clock change there repeats or skips that time, it returns the earlier of the two candidates.
func SameClock(t time.Time, zone *time.Location) time.Time {
	offsetAt := func(t time.Time) time.Duration {
		_, seconds := t.Zone()
		return time.Duration(seconds) * time.Second
	}
	wall := t.Add(offsetAt(t)).In(zone)
	before, after := offsetAt(wall.Add(-Day)), offsetAt(wall.Add(Day))
	earlier, later := wall.Add(-max(before, after)), wall.Add(-min(before, after))
	if offsetAt(earlier) != max(before, after) && offsetAt(later) == min(before, after) {
		return later
	}
	return earlier
}
