package fire

import (
	"github.com/rouse/rouse/internal/event"
	"github.com/rouse/rouse/internal/rules/schedule"
	"github.com/rouse/rouse/internal/rules/state"
	"github.com/rouse/rouse/internal/text/words"
)

const (
	// maxWaiting is how many wakeups a follower may have waiting. They are not collapsed, since each carries a different answer.
	maxWaiting = 100
	// maxHandedOn is how many bytes of an answer a follower is given.
	maxHandedOn = 256 << 10
)

// Follower fires a schedule after an occurrence of its leader, if that ended in the way that the schedule asks for. If a guest
// began the leader's turn, the follower's turn counts as a guest's too.
func Follower(s *state.Set, e *schedule.Record, c state.LeaderEnd) {
	switch {
	case !e.FollowsEnding(c.How) || e.HasLeft():
	case e.Halted():
		s.Record(e.About(), event.NotFollowed{Leader: c.Leader})
	case len(s.Waiting(e.Key)) >= maxWaiting:
		s.Record(e.About(), event.NotFollowed{Leader: c.Leader, Waiting: maxWaiting})
	default:
		advanced, wakeup := e.FireNow(s.Now)
		wakeup.Cause, wakeup.Origin, wakeup.Enclosed = c.Turn, wakeup.Origin.With(c.Asker), words.Shorten(c.Text, maxHandedOn)
		post(s, e, advanced, wakeup)
	}
}
