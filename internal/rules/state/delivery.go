package state

import (
	"cmp"
	"errors"
	"time"

	"github.com/rouse/rouse/internal/event"
	"github.com/rouse/rouse/internal/rules/inbox"
	"github.com/rouse/rouse/internal/text/advice"
	"github.com/rouse/rouse/internal/text/words"
	"github.com/rouse/rouse/wake"
)

// DeliveryState is where a delivery stands.
type DeliveryState string

// The states of a delivery.
const (
	Pending     DeliveryState = "pending"
	Delivered   DeliveryState = "delivered"
	Undelivered DeliveryState = "undelivered" // given up, and kept until it is sent again
)

// ErrErased refuses an attempt at a delivery that has gone with its agent.
var ErrErased = errors.New("the delivery was erased")

// A Delivery is an entry of the outbox.
type Delivery struct {
	wake.Delivery
	State    DeliveryState
	Attempts int // those that have ended
	Begun    int // attempts that have begun since the last one that ended
	RetryAt  time.Time
	EndedAt  time.Time
	Error    string // of the last attempt
	Schedule string
	HasFiles bool // it is an answer, and its turn has attached some
}

// About returns d as the subject of an event.
func (d Delivery) About() event.Subject {
	return event.Subject{Agent: d.Agent, Schedule: d.Schedule, Turn: d.Turn, Channel: d.To}
}

// Send is [Set.Send] for a text that has a code.
func (s *Set) Send(about event.Subject, kind string, to inbox.Route, line event.Line) {
	if !s.Policy.Delivers(to.Channel) {
		return
	}
	topic := cmp.Or(about.Schedule, about.Agent)
	if kind == "alert" {
		topic = "rouse alert"
	} else if title := s.Title(about.Schedule); title != "" {
		topic = s.Scrub(title) + " (" + topic + ")"
	}
	s.changes.Outgoing = append(s.changes.Outgoing, Delivery{
		Delivery: wake.Delivery{
			Kind: kind, Agent: about.Agent, To: to.Channel, Thread: to.Thread, Topic: topic, Time: s.Now, Turn: about.Turn, Job: s.jobBehind(about),
			Text: line.Text, Code: line.Code, Until: line.Until,
		},
		State: Pending, Schedule: about.Schedule,
	})
}

// jobBehind returns the title or the name of the schedule that began a turn or its chain, or "" if a person did.
func (s *Set) jobBehind(about event.Subject) string {
	var turn inbox.Batch
	for _, m := range s.messages {
		if about.Turn != 0 && m.Turn == about.Turn {
			turn = append(turn, m.Message)
		}
	}
	if turn == nil || turn.Origin().Job == "" {
		return ""
	}
	name := turn.Origin().Job
	return s.Scrub(cmp.Or(s.Title(about.Agent+"/"+name), turn[0].Options.Title, name))
}

// An Attempt is how one try at a delivery went.
type Attempt struct {
	Err   error
	Retry time.Duration // the wait before the next try; zero after a success, or to give up
	Alert bool          // it has failed for long enough that the operator should know
	Posts []string      // the ids that a [relay.Poster] gave
}

// Attempted returns a delivery as it stands after an attempt. What is given up is kept, and goes to no other audience.
func (s *Set) Attempted(d Delivery, a Attempt) Delivery {
	failing, lost := channelFailing(d.To)
	if a.Err == nil {
		d.State, d.EndedAt, d.Error = Delivered, s.Now, ""
		s.ResolveChannel(d.To)
		s.Record(d.About(), event.Delivered{Kind: d.Kind, ID: d.ID})
		return d
	}
	d.Error = words.Valid(words.Shorten(s.Scrub(a.Err.Error()), maxError))
	if a.Retry == 0 {
		d.State, d.EndedAt = Undelivered, s.Now
		s.Record(d.About(), event.Undelivered{Kind: d.Kind, ID: d.ID, Error: d.Error})
		s.Raise(Trouble{About: d.About(), Key: lost, Alert: event.UndeliveredAlert{To: d.To, Error: d.Error, Next: s.Policy.Advise(advice.Redeliver.On(d.To))}})
		return d
	}
	if d.RetryAt = s.Now.Add(a.Retry); a.Alert {
		s.Raise(Trouble{About: d.About(), Key: failing, Alert: event.SendingAlert{To: d.To, Error: d.Error, Next: s.Policy.Advise(advice.ListChannels.Step())}})
	}
	return d
}

// channelFailing returns the keys of an address's two troubles: its deliveries keep failing, and a delivery was given up.
func channelFailing(to wake.Address) (failing, lost string) {
	failing = "failing channel " + string(to)
	return failing, failing + " for good"
}

// ResolveChannel lets the next failure of an address be alerted again.
func (s *Set) ResolveChannel(to wake.Address) {
	failing, lost := channelFailing(to)
	s.Resolve(failing)
	s.Resolve(lost)
}

// maxError is how many bytes a delivery keeps of its last error.
const maxError = 4000
