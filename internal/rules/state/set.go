// Package state is the working set of a transaction: the rows that the store has loaded,
// and what the rules make of them. It does no I/O.
//
// The store loads a [Set], a rule such as fire, claim or settle changes it in memory,
// and the store writes its [Changes]. This package has the steps that those rules share.
package state

import (
	"time"

	"github.com/rouse/rouse/internal/event"
	"github.com/rouse/rouse/internal/rules/inbox"
	"github.com/rouse/rouse/internal/rules/schedule"
	"github.com/rouse/rouse/internal/text/advice"
	"github.com/rouse/rouse/internal/text/secret"
	"github.com/rouse/rouse/internal/text/when"
	"github.com/rouse/rouse/wake"
)

// Policy is the part of the configuration that the rules go by.
type Policy struct {
	Zone   *time.Location // of the agents that have none of their own
	Alerts wake.Address
	// Private is an address that is the operator's alone, if the config has one.
	Private wake.Address
	// Calendars are copied into each schedule that names one.
	Calendars schedule.Calendars
	// Delivers reports whether what is said on a channel goes through the outbox.
	Delivers func(wake.Address) bool
	// Door returns who reads and writes on a channel.
	Door func(wake.Address) inbox.Door
	// Advise words the next step of an alert.
	Advise func(advice.Step) string
	// Secrets are scrubbed from every event and from each turn's record.
	Secrets []secret.Text
	// Concurrency is how many turns may run at once. It is here so that it changes in the same commit as the rest.
	Concurrency int
}

// A Set holds schedules and messages, which the rules change in place.
//
// The rules take it to be complete in this sense: a wakeup's schedule is
// loaded if it exists, and so are a schedule's wakeups that have not ended.
type Set struct {
	Now    time.Time
	Policy *Policy
	// OwnZone, if set, returns an agent's [wake.Agent.TimeZone].
	OwnZone func(agent string) string

	schedules    []*loadedSchedule
	byKey        map[int64]*loadedSchedule
	scheduleByID map[string]*loadedSchedule
	byFolded     map[[2]string][]*loadedSchedule // by agent and folded name, where that is not the name itself

	messages    []*loadedMessage
	messageByID map[int64]*inbox.Message
	wakeups     map[int64][]*inbox.Message // by the key of their schedule
	posted      []*inbox.Message           // in order

	holds    map[string]*loadedHold // by holder; nil if there are none
	contexts map[contextName]*Context
	troubles []trouble
	spending map[Budget]int // where each budget is in changes.Spent
	changes  Changes
}

// New returns an empty set.
func New(now time.Time, policy *Policy) *Set {
	return &Set{
		Now: now, Policy: policy,
		byKey: map[int64]*loadedSchedule{}, scheduleByID: map[string]*loadedSchedule{},
		messageByID: map[int64]*inbox.Message{}, wakeups: map[int64][]*inbox.Message{},
		spending: map[Budget]int{},
	}
}

// LoadSchedules adds stored schedules, unless the set has them. One that it has without its prompt gets that.
func (s *Set) LoadSchedules(records ...schedule.Record) {
	for _, e := range records {
		if loaded := s.byKey[e.Key]; loaded == nil {
			s.addSchedule(&loadedSchedule{Record: e, stored: progressOf(&e)})
		} else if loaded.Body == "" {
			loaded.Body = e.Body
		}
	}
}

// LoadMessages adds stored messages, unless the set has them.
func (s *Set) LoadMessages(messages ...inbox.Message) {
	for _, m := range messages {
		if s.messageByID[m.ID] == nil {
			s.addMessage(&loadedMessage{Message: m, stored: stateOf(&m), placed: placeOf(&m)})
		}
	}
}

// Record adds an event, and returns it as it will be stored. All events pass
// through here, so that none can hold a secret.
func (s *Set) Record(about event.Subject, fact event.Fact) event.Event {
	e := event.New(s.Now, about, fact, s.Policy.Secrets)
	s.changes.Events = append(s.changes.Events, e)
	return e
}

// Scrub returns text without the secrets.
func (s *Set) Scrub(text string) string { return secret.Scrub(text, s.Policy.Secrets...) }

// Zone returns an agent's time zone.
func (s *Set) Zone(agent string) *time.Location {
	if s.OwnZone == nil {
		return s.Policy.Zone
	}
	return when.ZoneOr(s.OwnZone(agent), s.Policy.Zone)
}

// Local returns the time of the transaction in an agent's zone.
func (s *Set) Local(agent string) time.Time { return s.Now.In(s.Zone(agent)) }
