package settle

import (
	"cmp"
	"time"

	"github.com/rouse/rouse/internal/event"
	"github.com/rouse/rouse/internal/rules/inbox"
	"github.com/rouse/rouse/internal/rules/state"
	"github.com/rouse/rouse/wake"
)

// Crashed ends a turn whose process has died, and frees its context. The turn costs an attempt, since it may be the cause.
func Crashed(s *state.Set, run state.Run, agentLimits wake.Limits) {
	defer s.Free(run)
	if !run.Stopped {
		failure := event.Failure{Kind: event.Crashed}
		batch := interrupt(s, run, failure)
		fail(s, run, inbox.Limits(agentLimits, s.PostedBy(batch[0]).Limits), failure)
	}
}

// LostLease ends a turn whose process lives but has lost its lease. No job causes that, so the attempt is given back.
func LostLease(s *state.Set, run state.Run) {
	defer s.Free(run)
	if !run.Stopped {
		interrupt(s, run, event.Failure{Kind: event.CutShort, Detail: "its node was frozen or cut off from the database, and lost its lease"})
		giveBack(s, run, 0, time.Time{})
	}
}

// interrupt records the end of a turn that has no outcome, and returns its messages.
func interrupt(s *state.Set, run state.Run, failure event.Failure) inbox.Batch {
	batch := s.Messages(run.Messages)
	if origin := batch.Origin(); run.Context == (state.Context{Run: run.Turn}).Key() {
		origin.Run = run.Turn
		s.RecheckRun(run.Agent, batch[0].Conversation, origin)
	}
	s.CutOffTurn(state.Ending{Turn: run.Turn, At: run.LastAlive, Status: event.Interrupted, Failure: failure.Kind, Reason: failure.String()})
	s.Record(batch.About(run.Turn), event.Ended{Status: event.Interrupted, Failure: failure})
	return batch
}

// cutShort requeues the messages of a turn that a provider's limit or a fault of the host ended, and gives the attempt back. A
// provider's limit holds the agent, unless a guest could have forged it: then only these messages wait. A fault of the host needs
// no hold, since the process stops claiming. A turn that got nothing from its model counts towards no daily limit.
func cutShort(s *state.Set, in Input) {
	var notBefore time.Time
	if in.holdsAgent() {
		h := s.HoldAgent(in.Claim, in.Refusal, in.Reason)
		s.AnnounceHold(s.Messages(in.Run.Messages), in.ID, h)
	} else if !in.HostFault {
		notBefore = in.Refusal.RetryAt(s.Now, in.Limits)
	}
	giveBack(s, in.Run, in.Origin.Run, notBefore)
	if in.Prompt != "" && len(in.Calls) == 0 && in.Reply.Usage == (wake.Usage{}) {
		s.Refund(in.Claim)
	}
}

// giveBack requeues a turn's messages, and refunds their attempt. If freshRun is not zero, their next turn continues in that run's
// context.
func giveBack(s *state.Set, run state.Run, freshRun int64, notBefore time.Time) {
	for _, id := range run.Messages {
		m := s.Message(id)
		m.Attempts, m.CutIn = m.Attempts-1, cmp.Or(m.CutIn, run.Turn)
		m.Origin.Run = cmp.Or(freshRun, m.Origin.Run)
		requeue(s, m, notBefore)
	}
}

// fail decides what becomes of each message of a turn that did not succeed.
func fail(s *state.Set, run state.Run, limits wake.Limits, failure event.Failure) {
	// A turn that was too long says nothing of any one of its messages, so it
	// is halved and costs them no attempt. One that is too long alone can only fail again.
	split := failure.Kind == event.TooLong && len(run.Messages) > 1
	final := failure.Kind == event.Reported || failure.Kind == event.NoRetry || failure.Kind == event.TooLong && !split
	atOnce := failure.Kind == event.ShutDown || failure.Kind == event.Crashed

	var exhausted inbox.Batch
	for _, id := range run.Messages {
		m := s.Message(id)
		switch m.CutIn = 0; {
		case split:
			m.Attempts, m.MaxFolded = m.Attempts-1, (len(run.Messages)+1)/2
			requeue(s, m, time.Time{})
		case !final && !m.Until.IsZero(): // it joined this turn before its own retry was due
			m.Attempts--
			requeue(s, m, m.Until)
		case final || m.Attempts >= limits.Attempts:
			exhausted = append(exhausted, *m)
		case atOnce:
			requeue(s, m, time.Time{})
		default:
			requeue(s, m, s.Now.Add(inbox.Backoff(limits.RetryDelay, m.Attempts)))
		}
	}
	if exhausted != nil {
		s.GiveUp(run.Turn, exhausted, limits, failure)
	}
}

// requeue puts a message back for another turn, which is not to start before a time, unless it has been cancelled.
func requeue(s *state.Set, m *inbox.Message, notBefore time.Time) {
	if m.Cancelled {
		s.Drop(m, event.NotRetried{})
		return
	}
	if m.Kind == wake.Cron {
		// The older wakeup keeps the schedule's one place, or its attempts would never run out.
		for _, newer := range s.Waiting(m.ScheduleKey) {
			s.Drop(newer, event.YieldedToRetry{})
		}
	}
	switch e := s.Schedule(m.ScheduleKey); {
	case e != nil && e.Suspended():
		s.Suspend(m)
	case notBefore.After(s.Now):
		s.Defer(m, notBefore)
	default:
		s.Release(m)
	}
}
