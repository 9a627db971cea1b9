package workspace

import (
	"cmp"
	"time"

	"github.com/rouse/rouse/internal/text/when"
)

// Zone returns the time zone in which the agent's programs write times.
func (w *Workspace) Zone() *time.Location {
	if zone, err := when.Zone(cmp.Or(w.cfg.Env["TZ"], w.cfg.TimeZone)); err == nil {
		return zone
	}
	return time.Local
}
