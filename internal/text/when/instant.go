package when

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"
	"time"
)

const instantForms = "write it like 2027-01-05 09:00, or 2027-01-05T09:00:00+01:00"

// The spellings that have one meaning everywhere. Each date goes with each clock and offset.
var (
	dateLayouts = []string{
		"2006-1-2", "2006/1/2", "2006.1.2", "2.1.2006",
		"2 Jan 2006", "2 January 2006", "2-Jan-2006", "Jan 2 2006", "January 2 2006",
	}
	clockLayouts  = []string{"15:04:05", "15:04", "3:04:05PM", "3:04PM", "3PM"}
	offsetLayouts = []string{"Z07:00", "Z0700", "Z07"}

	separators  = regexp.MustCompile(`(?:[\s\p{Zs}]|,\s|\bAT\b)+`)
	letterT     = regexp.MustCompile(`(\d)T(\d)`)
	looseTail   = regexp.MustCompile(` (AM\b|PM\b|Z$|[-+]\d)`)
	shortOffset = regexp.MustCompile(`([:M]\d*[-+])(\d(:\d\d)?)$`)
	slashDate   = regexp.MustCompile(`^\d\d?[/-]\d\d?[/-]\d\d`)
	utcNames    = strings.NewReplacer("UTC+", "+", "UTC-", "-", "GMT+", "+", "GMT-", "-", "UTC", "Z", "GMT", "Z")
)

// Instant reads RFC 3339, or a date and time on the clocks of zone. A local
// time that a clock change skips or repeats is refused.
func Instant(text string, zone *time.Location) (time.Time, error) {
	t, err := instant(text, zone)
	if err != nil {
		return time.Time{}, err
	}
	return t, CheckYear(t)
}

// IsLocal reports whether text is a date and time with no offset, so that its meaning depends on the zone.
func IsLocal(text string) bool {
	here, errHere := instant(text, time.UTC)
	there, errThere := instant(text, time.FixedZone("there", 3600))
	return errHere == nil && errThere == nil && !here.Equal(there)
}

// CheckYear refuses an instant near the year 10000, which RFC 3339 cannot write.
// The margin leaves room for any zone and jitter.
func CheckYear(t time.Time) error {
	const lastYear = 9000
	if t.Year() > lastYear {
		return fmt.Errorf("the year %d is too far off; the last that can be used is %d", t.Year(), lastYear)
	}
	return nil
}

func instant(text string, zone *time.Location) (time.Time, error) {
	if len(text) > maxText {
		return time.Time{}, fmt.Errorf("%.40q is not a date and time; %s", text, instantForms)
	}
	if t, ok := parseShown(text, zone); ok {
		return t.In(zone), nil
	}
	clean := shortOffset.ReplaceAllString(tidy(text), "${1}0$2")
	for _, date := range dateLayouts {
		for _, clock := range clockLayouts {
			if wall, err := time.Parse(date+" "+clock, clean); err == nil {
				return localInstant(text, wall, zone)
			}
			for _, offset := range offsetLayouts {
				if t, err := time.Parse(date+" "+clock+offset, clean); err == nil {
					return t.In(zone).Truncate(time.Microsecond), nil
				}
			}
		}
	}
	return time.Time{}, fmt.Errorf("%q %s; %s", text, diagnose(clean), instantForms)
}

// parseShown reads what [Show] writes, with or without its weekday, its seconds and its zone's name.
// Abbreviations are not unique, so one counts only if the zone has it at that time.
func parseShown(text string, zone *time.Location) (time.Time, bool) {
	text, name, named := strings.Cut(strings.Join(strings.Fields(text), " "), " (")
	if name = cmp.Or(name, "UTC"); named || strings.HasSuffix(text, " UTC") {
		var err error
		if zone, err = Zone(strings.TrimSuffix(name, ")")); err != nil {
			return time.Time{}, false
		}
	}
	for _, weekday := range []string{"Mon ", ""} {
		for _, clock := range []string{"15:04:05", "15:04"} {
			for _, abbreviation := range []string{" MST", " -07", " -0700"} {
				layout := weekday + "2006-01-02 " + clock + abbreviation
				for _, spelling := range []string{text, strings.ToUpper(text)} { // Guam's is ChST
					if t, err := time.ParseInLocation(layout, spelling, zone); err == nil && strings.EqualFold(t.In(zone).Format(layout), text) {
						return t, true
					}
				}
			}
		}
	}
	return time.Time{}, false
}

// Future is like [Instant], but refuses one that is not after now.
func Future(text string, zone *time.Location, now time.Time) (time.Time, error) {
	t, err := Instant(text, zone)
	if err == nil && !t.After(now) {
		return time.Time{}, fmt.Errorf("%s is in the past, by %s; it is now %s",
			Show(t), Span(now.Sub(t)), Show(now.In(zone)))
	}
	return t, err
}

// Show writes an instant with its weekday, year and zone.
func Show(t time.Time) string {
	shown, zone := t.Format("Mon 2006-01-02 15:04:05 MST"), t.Location().String()
	if abbreviation, _ := t.Zone(); zone == abbreviation || zone == "Local" || zone == "" {
		return shown
	}
	return shown + " (" + zone + ")"
}

// tidy evens out case and spacing, so that few layouts are needed.
func tidy(text string) string {
	text = utcNames.Replace(strings.ToUpper(text))
	text = strings.TrimSpace(separators.ReplaceAllString(text, " "))
	return looseTail.ReplaceAllString(letterT.ReplaceAllString(text, "$1 $2"), "$1")
}

func diagnose(clean string) string {
	for _, date := range dateLayouts {
		if _, err := time.Parse(date, clean); err == nil {
			return "has no time of day"
		}
	}
	_, notDelay := Delay(strings.ToLower(clean))
	switch {
	case bareNumber.MatchString(clean):
		return "is a bare number, not a date and time"
	case slashDate.MatchString(clean):
		return "is ambiguous: it may put the day or the month first"
	case notDelay == nil:
		return "is a delay, not a date and time"
	}
	return "is not a valid date and time"
}

// localInstant finds the one instant at which the clocks of zone show wall.
func localInstant(text string, wall time.Time, zone *time.Location) (time.Time, error) {
	var found []time.Time
	for _, near := range []time.Time{wall.Add(-Day), wall.Add(Day)} {
		_, offset := near.In(zone).Zone()
		t := wall.Add(-time.Duration(offset) * time.Second).In(zone)
		if _, actual := t.Zone(); actual == offset && (found == nil || !found[0].Equal(t)) {
			found = append(found, t)
		}
	}
	switch len(found) {
	case 0:
		return time.Time{}, fmt.Errorf("%q does not exist in %s: the clocks go forward past it; pick a time after the change", text, zone)
	case 1:
		return found[0].Truncate(time.Microsecond), nil
	default:
		return time.Time{}, fmt.Errorf("%q happens twice in %s, as the clocks go back; write %s or %s",
			text, zone, found[0].Format(time.RFC3339), found[1].Format(time.RFC3339))
	}
}
