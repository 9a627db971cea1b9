package secret

import (
	"iter"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
)

// A Set holds secrets that become known while rouse runs. The zero value is
// empty, and it is safe for concurrent use.
type Set struct {
	mu       sync.Mutex
	bySource map[string][]Text
	all      atomic.Pointer[[]Text]
}

// Text returns a handle to the set. Given to [Scrub] or [Begins], it stands for whatever the set holds at that call.
func (s *Set) Text() Text { return Text{set: s} }

// Add adds secrets from a source. The set remembers only the newest keep values of each source.
func (s *Set) Add(source string, keep int, values ...string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	own := s.bySource[source]
	for _, value := range values[max(len(values)-keep, 0):] {
		own = append(slices.DeleteFunc(own, func(t Text) bool { return t.Reveal() == value }), New(value))
	}
	if len(own) == 0 {
		return
	}
	if s.bySource == nil {
		s.bySource = map[string][]Text{}
	}
	s.bySource[source] = own[max(len(own)-keep, 0):]
	s.all.Store(new(slices.Concat(slices.Collect(maps.Values(s.bySource))...)))
}

func (s *Set) members() []Text {
	if all := s.all.Load(); all != nil {
		return *all
	}
	return nil
}

// each yields the secrets, and for the handle of a set its members.
func each(secrets []Text) iter.Seq[Text] {
	return func(yield func(Text) bool) {
		for i, s := range secrets {
			members := secrets[i : i+1]
			if s.set != nil {
				members = s.set.members()
			}
			for _, member := range members {
				if !yield(member) {
					return
				}
			}
		}
	}
}
