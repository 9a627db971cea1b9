package claim

import (
	"github.com/rouse/rouse/internal/event"
	"github.com/rouse/rouse/internal/rules/inbox"
	"github.com/rouse/rouse/internal/rules/schedule"
	"github.com/rouse/rouse/internal/rules/state"
	"github.com/rouse/rouse/wake"
)

// Home returns the conversation of the channel on which a message is answered.
// The set must have its context for [Place], unless that is main.
func Home(s *state.Set, m *inbox.Message) string {
	channel := m.Channel
	if job := operatorsJob(s, m); job != nil {
		channel = job.Channel
	}
	door := s.Policy.Door(channel)
	if !door.Served {
		return m.Conversation
	}
	return inbox.Conversation(channel, door.Private)
}

// Place works out a waiting message's channel, trust and conversation again, since the
// config may have changed while it waited. It sets aside one that must not run now.
// It reports whether the message still waits in the conversation that it was in.
func Place(s *state.Set, m *inbox.Message) bool {
	if job := s.JobOf(m); job != nil && job.Key != m.ScheduleKey && job.HaltsChain().Job != "" {
		s.Suspend(m)
		s.Record(m.About(), job.HaltsChain())
		return false
	}
	home, was := Home(s, m), *m
	job := operatorsJob(s, m)
	if job != nil {
		takeJobsChannel(m, job)
	}
	door := s.Policy.Door(m.Channel)
	if m.Origin.Sender != "" {
		trust := door.Trust(m.Origin.Sender)
		if trust == "" {
			setAside(s, m, door)
			return false
		}
		demote(m, trust)
	}

	hasGuests := home != inbox.Main && (door.HasGuests() || s.Context(m.Agent, home).Guest)
	m.Conversation = conversationFor(m, home, job != nil || m.Alone() && !m.ByAgent, hasGuests)
	// A job's wakeup is posted in its channel's conversation and often runs in another. That move is routine, and gets no event.
	stays := m.Conversation == was.Conversation
	if m.Channel != was.Channel || m.Asker() != was.Asker() || !stays && (m.ByAgent || !m.Alone()) {
		s.Record(m.About(), event.Rerouted{Conversation: m.Conversation, Trust: m.Asker()})
	}
	return stays
}

// conversationFor returns where a message runs. home is the conversation of its channel, and hasGuests tells that guests write there.
func conversationFor(m *inbox.Message, home string, isJob, hasGuests bool) string {
	switch {
	case m.ByGuest() && home == inbox.Main:
		return inbox.GuestConversation(m.Channel)
	case m.ByGuest():
		return home
	case isJob && hasGuests:
		return inbox.JobConversation(m.Job())
	case isJob || m.Source == wake.User:
		return home
	case m.Conversation != inbox.Main && m.Conversation != home: // the agent's note stays in the context that wrote it
		return m.Conversation
	case hasGuests && m.Confidential():
		return inbox.OperatorConversation(home)
	default:
		return home
	}
}

// operatorsJob returns the schedule of the operator's or the config's that m belongs to, if there is one.
func operatorsJob(s *state.Set, m *inbox.Message) *schedule.Record {
	if job := s.JobOf(m); job != nil && job.Owner != schedule.Agent {
		return job
	}
	return nil
}

// takeJobsChannel gives a job's wakeup, or a message of its chain, the job's present channel, and caps its trust at the job's.
func takeJobsChannel(m *inbox.Message, job *schedule.Record) {
	if m.Channel != job.Channel {
		m.Channel, m.Thread = job.Channel, job.Thread
	}
	if m.ScheduleKey == job.Key {
		m.Trust = inbox.LeastTrusted(m.Trust, job.Trust)
	} else {
		demote(m, job.Asker())
	}
}

// demote lowers a message, and the chain that it is part of, to the trust that its asker has now.
func demote(m *inbox.Message, trust wake.Trust) {
	if m.Trust = inbox.LeastTrusted(m.Trust, trust); m.ByAgent {
		m.Origin = m.Origin.With(trust)
	}
}

// setAside handles a message whose sender the config no longer lists. A person's message is dropped, as it would be if it came
// now. Their bookings, and all messages on a kind of channel that is gone, wait for the next reload or for pruning.
func setAside(s *state.Set, m *inbox.Message, door inbox.Door) {
	if m.Source == wake.User && door.Keeper != nil {
		s.Drop(m, event.Dropped{Cause: event.ByUnlisting})
		return
	}
	s.Suspend(m)
	s.Record(m.About(), event.Unheard{})
	s.Raise(state.Trouble{
		About: m.About(), Key: "unheard " + m.Agent + " " + string(m.Channel),
		Alert: event.UnheardAlert{Agent: m.Agent, Channel: m.Channel},
	})
}
