package store

import (
	"maps"
	"slices"
	"sync"

	"github.com/rouse/rouse/internal/rules/state"
	"github.com/rouse/rouse/internal/store/db"
	"github.com/rouse/rouse/wake"
)

// A roster is the agents that this process has. Only the writer changes it, and so may read it without the lock.
type roster struct {
	mu     sync.RWMutex
	agents map[string]wake.Agent
	// renaming are those whose rename was put off. Only the writer reads it.
	renaming Declared
}

// Agent returns one of the agents that this process has.
func (s *Store) Agent(id string) (wake.Agent, bool) {
	s.roster.mu.RLock()
	defer s.roster.mu.RUnlock()
	agent, ok := s.roster.agents[id]
	return agent, ok
}

// Roster returns a copy of the agents that this process has, by id.
func (s *Store) Roster() map[string]wake.Agent {
	s.roster.mu.RLock()
	defer s.roster.mu.RUnlock()
	return maps.Clone(s.roster.agents)
}

// AgentIDs returns the ids of the agents that this process has, in order.
func (s *Store) AgentIDs() []string {
	s.roster.mu.RLock()
	defer s.roster.mu.RUnlock()
	return slices.Sorted(maps.Keys(s.roster.agents))
}

func (r *roster) apply(t *tx) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for id, staged := range t.staged {
		if agent, had := r.agents[id]; had && staged == nil {
			t.changes.Removed = append(t.changes.Removed, agent)
		}
	}
	if t.adopted != nil {
		r.agents, r.renaming = t.adopted, Declared{}
	}
	for id, agent := range t.staged {
		if delete(r.renaming, id); agent == nil {
			delete(r.agents, id)
		} else {
			r.agents[id] = *agent
		}
	}
	for _, d := range t.renaming {
		r.renaming[d.Agent.ID] = d
	}
}

// putOffRename keeps an agent's declaration until its rename can be done, or it is set again.
func (t *tx) putOffRename(d Declaration) { t.renaming = append(t.renaming, d) }

func (t *tx) baseRoster() map[string]wake.Agent {
	if t.adopted != nil {
		return t.adopted
	}
	return t.store.roster.agents
}

// agent and agentIDs go by the roster as it will be after the commit.
func (t *tx) agent(id string) (wake.Agent, bool) {
	agent, ok := t.baseRoster()[id]
	switch staged, changed := t.staged[id]; {
	case !changed:
		return agent, ok
	case staged == nil:
		return wake.Agent{}, false
	default:
		return *staged, true
	}
}

func (t *tx) agentIDs() []string {
	ids := slices.AppendSeq(slices.Collect(maps.Keys(t.baseRoster())), maps.Keys(t.staged))
	slices.Sort(ids)
	return slices.DeleteFunc(slices.Compact(ids), func(id string) bool {
		agent, changed := t.staged[id]
		return changed && agent == nil
	})
}

// agents returns the agents with these ids, all of which are in the roster.
func (t *tx) agents(ids []string) []wake.Agent {
	return db.Map(ids, func(id string) wake.Agent {
		agent, _ := t.agent(id)
		return agent
	})
}

// absent returns those of the ids that are not in the roster.
func (t *tx) absent(ids []string) []string {
	return slices.DeleteFunc(ids, func(id string) bool {
		_, present := t.agent(id)
		return present
	})
}

// stage sets an agent, or removes it for nil, once the commit is done.
func (t *tx) stage(id string, agent *wake.Agent) {
	if t.staged == nil {
		t.staged = map[string]*wake.Agent{}
	}
	t.staged[id] = agent
}

// adopt puts a policy and its agents in force once the commit is done, and returns the agents that there were before.
func (t *tx) adopt(policy *state.Policy, declared Declared) (before []string) {
	before = t.agentIDs()
	t.policy, t.adopted, t.staged = policy, make(map[string]wake.Agent, len(declared)), nil
	for id, d := range declared {
		t.adopted[id] = d.Agent
	}
	return before
}
