package state

import (
	"github.com/rouse/rouse/internal/rules/inbox"
	"github.com/rouse/rouse/wake"
)

// A LeaderEnd tells how an occurrence of a schedule has ended, for the schedules that follow it.
type LeaderEnd struct {
	Leader string // the id of its schedule
	How    wake.When
	Text   string // its answer, or the cause of its failure
	Turn   int64
	Asker  wake.Trust
}

// TellFollowers notes how a wakeup has ended. It ignores the agent's own schedules, or an agent could start the operator's
// followers by taking their leader's name.
func (s *Set) TellFollowers(wakeup inbox.Message, turn int64, how wake.When, text string) {
	if wakeup.Alone() && !wakeup.ByAgent {
		s.changes.LeaderEnds = append(s.changes.LeaderEnds, LeaderEnd{wakeup.Schedule, how, text, turn, wakeup.Asker()})
	}
}
