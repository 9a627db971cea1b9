package inbox

import (
	"slices"

	"github.com/rouse/rouse/internal/event"
	"github.com/rouse/rouse/wake"
)

// A Batch is the messages of one turn, in the order they were posted. It is never empty.
type Batch []Message

// About returns a turn on the batch as the subject of an event.
func (b Batch) About(turn int64) event.Subject {
	return event.Subject{Agent: b[0].Agent, Schedule: b[0].Schedule, Turn: turn, Channel: b.Route().Channel}
}

// IDs returns the ids of the messages.
func (b Batch) IDs() []int64 {
	ids := make([]int64, len(b))
	for i, e := range b {
		ids[i] = e.ID
	}
	return ids
}

// A Route is a channel, and the place in it where an answer belongs.
type Route struct {
	Channel wake.Address
	Thread  string
}

// Route returns where an answer to e belongs.
func (e Message) Route() Route { return Route{e.Channel, e.Thread} }

// Route returns the turn's own route, which all that it books carries: that of
// the last person who spoke, or else of the last message.
func (b Batch) Route() Route { return b.lead().Route() }

func (b Batch) lead() *Message {
	for i := range slices.Backward(b) {
		if b[i].Source == wake.User {
			return &b[i]
		}
	}
	return &b[len(b)-1]
}

// Audience returns where the answer goes: once to each channel in the batch.
func (b Batch) Audience() []Route {
	if len(b) == 1 {
		return []Route{b.Route()}
	}
	var routes []Route
	onChannel := map[wake.Address]Batch{}
	for _, e := range b {
		if onChannel[e.Channel] == nil {
			routes = append(routes, e.Route())
		}
		onChannel[e.Channel] = append(onChannel[e.Channel], e)
	}
	for i, r := range routes {
		routes[i] = onChannel[r.Channel].Route()
	}
	return routes
}

// FromPeople returns the messages that people sent. The result may be empty.
func (b Batch) FromPeople() Batch {
	return slices.DeleteFunc(slices.Clone(b), func(m Message) bool { return m.Source != wake.User })
}

// Scheduled reports whether no person speaks in the batch.
func (b Batch) Scheduled() bool {
	return !slices.ContainsFunc(b, func(e Message) bool { return e.Source == wake.User })
}

// SelfBooked reports whether the agent booked all of the batch itself.
func (b Batch) SelfBooked() bool {
	return !slices.ContainsFunc(b, func(e Message) bool { return !e.ByAgent })
}

// FromOperator reports whether the operator speaks in the batch.
func (b Batch) FromOperator() bool { return slices.ContainsFunc(b, Message.fromOperator) }

// OwesAnswer reports whether the operator speaks in the batch, in private. They
// then hear back even if the agent has nothing to say. In a group it may stay silent.
func (b Batch) OwesAnswer() bool {
	return slices.ContainsFunc(b, func(m Message) bool {
		return m.fromOperator() && (m.Conversation == Main || m.Channel.Local() || m.Origin.Aside)
	})
}

// BookingTrust returns the trust of what the turn books. It is never the
// operator's, or one injected instruction could renew itself for ever.
func (b Batch) BookingTrust() wake.Trust {
	return LeastTrusted(b.Asker(), wake.Participant)
}

// Attempt returns the highest count of attempts in the batch.
func (b Batch) Attempt() int {
	highest := 0
	for _, e := range b {
		highest = max(highest, e.Attempts)
	}
	return highest
}

// Messages returns the batch as a runner sees it.
func (b Batch) Messages() []wake.Message {
	messages := make([]wake.Message, len(b))
	for i, e := range b {
		if messages[i] = e.Message; e.Source == wake.User {
			messages[i].SenderID = e.Origin.Sender
		}
	}
	return messages
}
