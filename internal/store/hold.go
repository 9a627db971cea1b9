package store

import (
	"github.com/rouse/rouse/internal/rules/settle"
	"github.com/rouse/rouse/internal/rules/state"
	"github.com/rouse/rouse/internal/store/table"
	"github.com/rouse/rouse/wake"
)

// loadHolds loads the holds of the agents whose turn was refused, or was testing a hold.
func (t *tx) loadHolds(s *state.Set, inputs []*settle.Input) {
	var agents []wake.Agent
	for _, in := range inputs {
		if in.Refusal.Kind != "" || in.Probes != nil {
			agents = append(agents, in.Agent)
		}
	}
	s.LoadHolds(table.Holds(t.Query, agents...)...)
}

// reopen makes the held messages of a holder's agents ready, so that the claim judges them again. It skips an agent that another
// node has locked, whose messages wait for their time.
func (t *tx) reopen(holder string) {
	t.release(isHeld+` AND agent IN (SELECT id FROM agents WHERE $1 IN (id, '`+state.AccountPrefix+`' || account)`+t.ifShared(skipLocked)+`)`, holder)
}

// liftHolds ends the holds on an agent and its account, and reports whether there was any.
func (t *tx) liftHolds(id string) (lifted bool) {
	agent, _ := t.agent(id)
	for _, h := range table.Holds(t.Query, agent) {
		t.Exec(`DELETE FROM agent_holds WHERE holder = $1`, h.Holder)
		t.reopen(h.Holder)
		lifted = true
	}
	return lifted
}
