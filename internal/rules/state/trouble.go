package state

import (
	"fmt"
	"maps"
	"slices"

	"github.com/rouse/rouse/internal/event"
	"github.com/rouse/rouse/internal/rules/inbox"
	"github.com/rouse/rouse/wake"
)

// A Trouble is something that must not pass in silence.
type Trouble struct {
	About event.Subject
	Alert event.Fact // for the operator
	// Key, if set, keeps the alert from being repeated until [Set.Resolve].
	Key string

	Notice  event.Notice  // for those who are waiting
	Waiting []inbox.Route // where they are
	// NoticeOnce tells each channel only once under Key.
	NoticeOnce bool
}

// A trouble records a call of [Set.Raise] or, if resolved is set, of [Set.Resolve].
type trouble struct {
	Trouble
	resolved bool
}

// AgentFailing is the key of the trouble that guests' messages to an agent fail.
func AgentFailing(agent string) string { return "failing agent " + agent }

// ScheduleFailing is the key of the trouble that a cron's occurrences fail.
func ScheduleFailing(key int64) string { return fmt.Sprint("failing schedule ", key) }

func (t Trouble) noticeKey(to wake.Address) string { return t.Key + " told to " + string(to) }

// Raise notes a trouble for [Set.Announce].
func (s *Set) Raise(t Trouble) { s.troubles = append(s.troubles, trouble{Trouble: t}) }

// Resolve lets the next trouble with this key be alerted again.
func (s *Set) Resolve(key string) { s.troubles = append(s.troubles, trouble{Trouble{Key: key}, true}) }

// TroubleKeys returns the keys that [Set.Announce] must know about.
func (s *Set) TroubleKeys() (keys []string) {
	for _, t := range s.troubles {
		if t.resolved || t.Key == "" {
			continue
		}
		keys = append(keys, t.Key)
		for _, route := range t.Waiting {
			if t.NoticeOnce {
				keys = append(keys, t.noticeKey(route.Channel))
			}
		}
	}
	return keys
}

// Announce alerts the operator of each trouble that is new, and gives each channel that
// was waiting its notice. raised are the keys among [Set.TroubleKeys] that were announced before.
func (s *Set) Announce(raised []string) {
	if len(s.troubles) == 0 {
		return
	}
	known, changed := map[string]bool{}, map[string]bool{}
	for _, key := range raised {
		known[key] = true
	}
	isNew := func(key string) bool {
		if known[key] {
			return false
		}
		known[key], changed[key] = true, true
		return true
	}
	for _, t := range s.troubles {
		if t.resolved {
			known[t.Key], changed[t.Key] = false, true
		} else {
			s.announce(t.Trouble, isNew)
		}
	}
	for _, key := range slices.Sorted(maps.Keys(changed)) {
		if known[key] {
			s.changes.Raised = append(s.changes.Raised, key)
		} else {
			s.changes.Resolved = append(s.changes.Resolved, key)
		}
	}
}

func (s *Set) announce(t Trouble, isNew func(key string) bool) {
	alerted := t.Key == "" || isNew(t.Key)
	if alerted {
		s.Send(t.About, "alert", inbox.Route{Channel: s.Policy.Alerts}, event.Line{Text: s.Record(t.About, t.Alert).Text})
	}
	for _, route := range t.Waiting {
		if t.NoticeOnce && !isNew(t.noticeKey(route.Channel)) {
			continue
		}
		about := t.About
		about.Channel = route.Channel
		if notice := s.Record(about, t.Notice); !alerted || route.Channel != s.Policy.Alerts {
			s.Send(about, "notice", route, event.LineOf(t.Notice, notice.Text))
		}
	}
}
