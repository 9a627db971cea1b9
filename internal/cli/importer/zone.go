package importer

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/rouse/rouse/internal/rules/trigger"
	"github.com/rouse/rouse/internal/text/when"
	"github.com/rouse/rouse/wake"
)

// jobsInZone reads the jobs in the zone of the machine that ran them, and notes how that was found.
func (d *document) jobsInZone(o Options) []*job {
	zone, why := o.Zone, ""
	if zone == nil {
		zone, why = o.HostZone, "this machine's"
	}
	jobs := d.jobs(zone)
	if o.Zone == nil {
		if best := bestZone(jobs, o); best != zone {
			zone, jobs, why = best, d.jobs(best), "which fits the times that the file recorded, but may have other clock changes than yours"
		}
	}
	if why != "" && slices.ContainsFunc(jobs, (*job).assumesZone) {
		d.notes = append(d.notes, fmt.Sprintf("Jobs that name no zone are in %s, %s. --zone gives another.", zone, why))
	}
	for _, j := range jobs {
		if j.assumesZone() && !j.fitsZone(zone) {
			j.note("The file had it due at %s, which does not fit its expression in that zone; check its timeZone.", when.Show(j.recordedDue.In(zone)))
		}
	}
	return jobs
}

func (j *job) assumesZone() bool {
	return !j.ownZone && j.leftOut == "" && j.Kind == wake.Cron && !trigger.IsInterval(j.Expression)
}

// fitsZone reports whether the job's scheduler could have recorded what it did in zone. It may have staggered the time.
func (j *job) fitsZone(zone *time.Location) bool {
	expr, err := trigger.Parse(j.Expression)
	if j.recordedDue.IsZero() || err != nil {
		return true
	}
	if _, offset := j.recordedDue.In(zone).Zone(); j.offset != nil && offset != *j.offset {
		return false
	}
	stagger := time.Second
	if f := strings.Fields(j.Expression); len(f) > hour && strings.Contains(f[hour], "*") {
		stagger = 5 * time.Minute // OpenClaw's default for such an expression
	}
	from := j.recordedDue.Add(-max(j.Jitter, stagger))
	times := expr.Within(trigger.Bounds{Zone: zone, Anchor: from})
	at, ok := times.Next(from)
	return ok && !at.After(j.recordedDue)
}

// bestZone returns the zone that fits the most jobs. Of several, it takes the one that the user is likeliest to be in.
func bestZone(jobs []*job, o Options) (best *time.Location) {
	zones := []*time.Location{o.HostZone}
	if o.Config.Zone != nil {
		zones = append(zones, o.Config.Zone)
	}
	for _, j := range jobs {
		if !slices.Contains(zones, j.zone) {
			zones = append(zones, j.zone)
		}
	}
	most := -1
	for _, zone := range append(zones, zonesByOffset()...) {
		fitting := 0
		for _, j := range jobs {
			if j.assumesZone() && j.fitsZone(zone) {
				fitting++
			}
		}
		if fitting > most {
			best, most = zone, fitting
		}
	}
	return best
}

// zonesByOffset returns a zone for each offset from UTC that is in wide use.
func zonesByOffset() (zones []*time.Location) {
	names := []string{"UTC"}
	for hours := 1; hours <= 13; hours++ {
		names = append(names, fmt.Sprint("Etc/GMT-", hours), fmt.Sprint("Etc/GMT+", hours))
	}
	names = append(names, "Asia/Kolkata", "Asia/Tehran", "Asia/Kathmandu", "Asia/Kabul", "Asia/Yangon", "Australia/Adelaide", "Australia/Darwin", "America/St_Johns")
	for _, name := range names {
		if zone, err := when.Zone(name); err == nil { // there is no Etc/GMT+13
			zones = append(zones, zone)
		}
	}
	return zones
}
