package schedule

import (
	"fmt"
	"slices"
	"time"

	"github.com/rouse/rouse/wake"
)

// maxCompared bounds the schedules that one is compared with, among those that are alike.
const maxCompared = 100

// A likeness is a way in which two versions of a config schedule can be the same job.
type likeness struct {
	of func(wake.Schedule) string
	// unnamed limits it to a schedule that has just left, where one of the two has no id.
	unnamed bool
}

// likenesses has the surest first.
var likenesses = []likeness{
	{of: func(s wake.Schedule) string { return Fold(s.Name) }},
	{of: func(s wake.Schedule) string { return fmt.Sprintln(localTrigger(s), chosenChannel(s), s.Body) }},
	{of: func(s wake.Schedule) string { return s.Body }, unnamed: true},
	{of: func(s wake.Schedule) string { return fmt.Sprintln(localTrigger(s), chosenChannel(s)) }, unnamed: true},
	{of: localTrigger, unnamed: true},
}

// Predecessors returns, for each schedule whose name is new to the config, the one
// of those that are gone from it that was the same job, or nil. An id may have been changed or added,
// and a schedule that has none gets another name with each edit.
func Predecessors(added []Record, gone []*Record) []*Record {
	found, taken := make([]*Record, len(added)), map[*Record]bool{}
	for _, like := range likenesses {
		alike := map[string][]*Record{}
		for _, old := range gone {
			if !taken[old] && (!like.unnamed || !old.HasLeft()) {
				key := like.of(old.Schedule)
				alike[key] = append(alike[key], old)
			}
		}
		for i, e := range added {
			if found[i] != nil || len(alike) == 0 {
				continue
			}
			key := like.of(e.Schedule)
			if j := like.closest(e, alike[key]); j >= 0 {
				found[i], taken[alike[key][j]] = alike[key][j], true
				alike[key] = slices.Delete(alike[key], j, j+1)
			}
		}
	}
	return found
}

// closest returns the index of the candidate whose prompt is most like e's, or -1.
func (l likeness) closest(e Record, candidates []*Record) int {
	best, most := -1, -1
	for i, old := range candidates[:min(len(candidates), maxCompared)] {
		if l.unnamed && !isHashName(old.Name) && !isHashName(e.Name) {
			continue
		}
		if n := sharedEnds(old.Body, e.Body); n > most {
			best, most = i, n
		}
	}
	return best
}

// sharedEnds counts the bytes with which two texts both begin, and those with which both end.
func sharedEnds(a, b string) int {
	shorter, head, tail := min(len(a), len(b)), 0, 0
	for head < shorter && a[head] == b[head] {
		head++
	}
	for head+tail < shorter && a[len(a)-1-tail] == b[len(b)-1-tail] {
		tail++
	}
	return head + tail
}

func localTrigger(s wake.Schedule) string {
	if s.Kind != wake.Once {
		return Trigger(s)
	}
	return s.At.In(Zone(s)).Format(time.DateTime)
}

// chosenChannel returns a schedule's channel, unless that is only a label, as the default one is.
func chosenChannel(s wake.Schedule) wake.Address {
	if s.Channel.Kind() == "cron" {
		return ""
	}
	return s.Channel
}
