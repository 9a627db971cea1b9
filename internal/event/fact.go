package event

import (
	"strings"
	"time"

	"github.com/rouse/rouse/internal/text/when"
	"github.com/rouse/rouse/internal/text/words"
)

// A Fact is the content of an event. Facts are stored as JSON, so no field may be renamed.
type Fact interface{ words() string }

// Words returns a fact as people read it.
func Words(f Fact) string { return f.words() }

// An Excerpt is outside text of which a fact keeps only the start, on one line.
type Excerpt string

// Short returns the start of the text, on one line.
func (e Excerpt) Short() string {
	return strings.Join(strings.Fields(words.Shorten(string(e), maxExcerpt)), " ")
}

// A Time is an instant, and the zone in which to show it.
type Time struct {
	Micros int64  // since 1970
	Zone   string `text:"-"`
	Offset int    `json:",omitempty"` // in seconds east of UTC, for a zone whose name is not known
}

// At returns t, to be shown in its own zone.
func At(t time.Time) Time {
	_, offset := t.Zone()
	return Time{t.UnixMicro(), t.Location().String(), offset}
}

// Time returns the instant in its zone.
func (t Time) Time() time.Time {
	zone, err := when.Zone(t.Zone)
	if err != nil {
		zone = time.FixedZone(t.Zone, t.Offset)
	}
	return time.UnixMicro(t.Micros).In(zone)
}

func (t Time) String() string { return when.Show(t.Time()) }
