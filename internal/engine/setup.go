package engine

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/rouse/rouse/internal/event"
	"github.com/rouse/rouse/internal/host/zone"
	"github.com/rouse/rouse/internal/rules/inbox"
	"github.com/rouse/rouse/internal/rules/relay"
	"github.com/rouse/rouse/internal/rules/schedule"
	"github.com/rouse/rouse/internal/rules/state"
	"github.com/rouse/rouse/internal/store"
	"github.com/rouse/rouse/internal/text/advice"
	"github.com/rouse/rouse/internal/text/refusal"
	"github.com/rouse/rouse/internal/text/secret"
	"github.com/rouse/rouse/internal/text/when"
	"github.com/rouse/rouse/internal/text/words"
	"github.com/rouse/rouse/wake"
)

// The defaults of a [Setup].
const (
	DefaultConcurrency = 4
	DefaultRetention   = 30 * when.Day
)

// Setup is what can change while an engine runs. Zero means the default.
type Setup struct {
	Agents    []wake.Agent
	Channels  map[string]wake.Channel // by the kind of their addresses
	Addresses []wake.Address          // those that [Engine.Channels] lists even without a backlog

	Zone        *time.Location // default: the host's
	Calendars   schedule.Calendars
	Alerts      wake.Address // default: cli
	Concurrency int
	Retention   time.Duration
	// AnyCase finds an agent by its id as a person types it, and hints at the ids that there are. No two may then differ only in letter case.
	AnyCase bool
	Secrets []secret.Text // scrubbed from every error and event

	// posters has, for each chat, the agents whose declared schedules answer in it.
	posters map[wake.Address][]string
}

// Apply puts a new setup in force, and returns the events that tell what it did. If it is refused, the one before it stays.
func (e *Engine) Apply(ctx context.Context, setup Setup) ([]event.Event, error) {
	policy, declared, err := setup.compile(e.advise)
	if err != nil {
		return nil, err
	}
	e.applying.Lock()
	defer e.applying.Unlock()
	done, err := e.store.Reconcile(ctx, policy, declared)
	if err != nil {
		return nil, err
	}
	e.setup.Store(&setup)
	e.listen(&setup)
	e.ready.Notify()
	e.outbox.Wake()
	return done, nil
}

// SetAgent adds an agent to the setup in force, or replaces the one with its id.
func (e *Engine) SetAgent(ctx context.Context, agent wake.Agent) error {
	declared, err := e.setup.Load().declare(agent)
	if err != nil {
		return err
	}
	if err = e.store.SetAgent(ctx, declared); err == nil {
		e.removedRunners.Delete(agent.ID)
	}
	return err
}

// RemoveAgent takes an agent out of the setup in force, in every process.
func (e *Engine) RemoveAgent(ctx context.Context, id string) error {
	return e.store.RemoveAgent(ctx, id)
}

// compile fills in the defaults, and moves the agents out of s into the form that the store takes.
func (s *Setup) compile(advise func(advice.Step) string) (*state.Policy, store.Declared, error) {
	if s.Zone == nil || s.Zone == time.Local {
		s.Zone = zone.Host()
	}
	s.Concurrency, s.Retention = cmp.Or(s.Concurrency, DefaultConcurrency), cmp.Or(s.Retention, DefaultRetention)
	s.Channels = maps.Clone(s.Channels)
	if err := s.check(); err != nil {
		return nil, nil, refusal.Invalid.Errorf("%w", err)
	}
	var err error
	if s.Alerts, _, err = s.route(s.Alerts); err != nil {
		return nil, nil, fmt.Errorf("alerts: %w", err)
	}

	policy := &state.Policy{
		Zone: s.Zone, Alerts: s.Alerts, Delivers: s.delivers, Door: s.door, Advise: advise, Secrets: s.Secrets, Concurrency: s.Concurrency,
		Calendars: s.Calendars, Private: s.privateAddress(),
	}
	declared := make(store.Declared, len(s.Agents))
	for _, agent := range s.Agents {
		if _, twice := declared[agent.ID]; twice {
			return nil, nil, refusal.Invalid.Errorf("there are two agents with the id %q", agent.ID)
		}
		if declared[agent.ID], err = s.declare(agent); err != nil {
			return nil, nil, err
		}
	}
	s.posters = postersOf(declared)
	s.Agents = nil // nothing is held in memory for each schedule
	return policy, declared, nil
}

// declare checks an agent and its schedules.
func (s *Setup) declare(agent wake.Agent) (none store.Declaration, _ error) {
	if err := checkAgent(agent); err != nil {
		return none, refusal.Invalid.Errorf("agent %.80q: %w", agent.ID, err)
	}
	if agent.TimeZone != "" {
		agent.TimeZone = s.zoneOf(agent).String()
	}
	entries, names := make([]schedule.Record, len(agent.Schedules)), map[string]bool{}
	for i, declared := range agent.Schedules {
		entry, err := s.record(agent, declared, schedule.Config)
		if err == nil && names[entry.Name] {
			err = refusal.Invalid.Errorf("another one is named %s too", entry.Name)
		}
		if err != nil {
			return none, fmt.Errorf("agent %s, schedule %d: %w", agent.ID, i+1, err)
		}
		entries[i], names[entry.Name] = entry, true
	}
	agent.Schedules = nil
	return store.Declaration{Agent: agent, Schedules: entries}, nil
}

// record checks a schedule of an agent's, and gives it its conversation.
func (s *Setup) record(agent wake.Agent, given wake.Schedule, owner schedule.Owner) (e schedule.Record, err error) {
	given.Agent, e.Owner = agent.ID, owner
	if e.Schedule, err = schedule.Normalize(given, s.zoneOf(agent)); err != nil {
		return e, err
	}
	if err := s.Calendars.Check(e.Schedule, time.Now()); err != nil {
		return e, err
	}
	if e.Check != nil && agent.Shell == nil {
		return e, refusal.Field("check", fmt.Errorf("%s has no shell to run a check in", agent.ID))
	}
	e.Channel, e.Conversation, err = s.route(e.Channel)
	return e, err
}

func (s *Setup) zoneOf(agent wake.Agent) *time.Location { return when.ZoneOr(agent.TimeZone, s.Zone) }

// route reads an address as it is typed, refuses one that nothing serves, and returns its conversation.
func (s *Setup) route(typed wake.Address) (to wake.Address, conversation string, err error) {
	to, err = inbox.ParseAddress(string(cmp.Or(typed, wake.CLI)))
	private := false
	if err == nil && !to.Local() {
		var c wake.Channel
		if c, err = s.channel(to); err == nil {
			private, err = c.Resolve(to)
		}
	}
	return to, inbox.Conversation(to, private), refusal.Field("channel", err)
}

func (s *Setup) channel(to wake.Address) (wake.Channel, error) {
	if c, ok := s.Channels[to.Kind()]; ok {
		return c, nil
	}
	kinds := append([]string{"cli", "cron", "chat"}, slices.Sorted(maps.Keys(s.Channels))...)
	return nil, refusal.Invalid.Errorf("%s: no channel of the kind %q is configured; %s", to, to.Kind(), words.Hint(to.Kind(), kinds))
}

// delivers reports whether answers to an address go through the outbox. It is true for a channel that has left the config, so that
// such an answer is kept and alerted.
func (s *Setup) delivers(to wake.Address) bool {
	c, ok := s.Channels[to.Kind()].(relay.Silencer)
	return !to.Local() && (!ok || !c.Silent(to))
}

func (s *Setup) door(at wake.Address) inbox.Door {
	door := inbox.Door{Address: at, Served: at.Local()}
	if c, ok := s.Channels[at.Kind()]; ok && !door.Served {
		private, err := c.Resolve(at)
		door.Served, door.Private = err == nil, err == nil && private
		door.Keeper, _ = c.(wake.Doorkeeper)
		if briefer, ok := c.(inbox.Briefer); ok {
			door.Brief = briefer.Brief(at)
		}
	}
	return door
}

func (e *Engine) channel(to wake.Address) (wake.Channel, error) { return e.setup.Load().channel(to) }

// Scrub returns text without the secrets of the setup.
func (e *Engine) Scrub(text string) string { return secret.Scrub(text, e.setup.Load().Secrets...) }

// privateAddress returns the first of the setup's addresses that is the operator's alone, or "".
func (s *Setup) privateAddress() wake.Address {
	for _, to := range s.Addresses {
		if s.door(to).Private && s.delivers(to) {
			return to
		}
	}
	return ""
}
