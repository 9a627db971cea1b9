package store

import (
	"cmp"
	"slices"

	"github.com/rouse/rouse/internal/store/db"
	"github.com/rouse/rouse/internal/store/table"
)

// A signal is addressed to a turn, and reaches whichever node runs that turn or its workers.
type signal struct {
	kind    signalKind
	turn    int64
	subject int64
	agent   string // only for the signals that go to every node
}

type signalKind string

const (
	signalStop  signalKind = "stop"
	signalSteer signalKind = "steer" // the subject is the message
	signalKill  signalKind = "kill"  // the subject is a worker that the turn spawned

	signalDecide signalKind = "decide" // the subject is the turn's request for approval
	signalAgent  signalKind = "agent"  // for every node and no turn: the program has set or removed an agent
	signalErase  signalKind = "erase"  // for every node: the agent is being erased; the subject is its revision

	// A node leaves these in place of a [signalErase] that it has taken, for the node that sent it.
	signalErasing   signalKind = "erasing"
	signalNotErased signalKind = "notErased"
)

// signal sends a signal to the holder of a lease. One for another node is stored until that takes it.
func (t *tx) signal(lease int64, s signal) {
	if lease == t.Lease.ID {
		t.passOn(s)
		return
	}
	t.Exec(`INSERT INTO signals (lease, turn, kind, subject) VALUES ($1, $2, $3, $4)`, lease, s.turn, s.kind, s.subject)
}

// signalOthers sends a signal about an agent to every other running process.
func (t *tx) signalOthers(s signal) {
	t.Exec(`INSERT INTO signals (lease, turn, kind, subject, agent) SELECT id, 0, $2, $3, $4 FROM leases WHERE id <> $1 AND expires > clock_timestamp()`,
		t.Lease.ID, s.kind, s.subject, s.agent)
	t.commit.News = true
}

// takeSignals passes on the signals that other nodes have stored for this one.
func (t *tx) takeSignals() {
	taken := db.Collect(t.Rows(`DELETE FROM signals WHERE lease = $1 AND kind NOT IN ($2, $3) RETURNING kind, turn, subject, agent`,
		t.Lease.ID, signalErasing, signalNotErased),
		func(s *signal) []any { return []any{&s.kind, &s.turn, &s.subject, &s.agent} })
	slices.SortFunc(taken, func(a, b signal) int { return cmp.Compare(a.subject, b.subject) }) // steers keep their order
	for _, s := range taken {
		t.passOn(s)
	}
}

// passOn adds a signal for this node to the changes.
func (t *tx) passOn(s signal) {
	switch s.kind {
	case signalStop:
		t.changes.Stopped = append(t.changes.Stopped, s.turn)
	case signalDecide:
		t.changes.Decided = append(t.changes.Decided, s.turn)
	case signalAgent:
		t.syncAgent(s.agent)
	case signalErase:
		t.Exec(`INSERT INTO signals (lease, turn, kind, subject, agent) VALUES ($1, 0, $2, $3, $4)`, t.Lease.ID, signalErasing, s.subject, s.agent)
		t.changes.Erasures = append(t.changes.Erasures, Erasure{Agent: s.agent, revision: s.subject})
	case signalErasing, signalNotErased: // never taken
	case signalKill:
		t.changes.Killed = append(t.changes.Killed, s.subject)
	case signalSteer:
		for _, m := range table.Messages(t.Query, s.subject) {
			t.changes.Steers = append(t.changes.Steers, Steer{s.turn, m})
		}
	}
}
