// Package tools defines the agent's tools once, for every way they are served.
//
// A tool changes nothing itself. A [Session] checks a call against a snapshot,
// answers the model, and returns an [Effect]. The settle runs the same calls
// through a new Session over the store's own state, and applies what passes.
// The package does no I/O.
package tools

import (
	"encoding/json"
	"strings"
	"sync"

	"github.com/rouse/rouse/wake"
)

// A definition is all there is to one tool.
type definition struct {
	name        string
	description string
	params      []param
	schema      json.RawMessage // of params
	granted     func(Grants) bool
	grant       string // the config key that grants it, if one does
	books       bool   // it promises a later turn
	check       func(*Session, call) (Outcome, error)
}

type param struct {
	name        string
	kind        string // its JSON Schema type
	description string
	required    bool
	choices     []string
}

// definitions returns every tool. They are built at the first call, and must not be changed.
var definitions = sync.OnceValue(func() []definition {
	all := []definition{wakeMe(), cancelWake(), addSchedule(), listSchedules(), unschedule(), spawn(), attach(), report()}
	for i := range all {
		all[i].schema = schemaOf(all[i].params)
	}
	return all
})

// Offered returns the tools that grants allow.
func Offered(grants Grants) []wake.Tool {
	var offered []wake.Tool
	for _, d := range definitions() {
		if d.granted(grants) {
			offered = append(offered, wake.Tool{Name: d.name, Description: d.description, Schema: d.schema})
		}
	}
	return offered
}

// All returns every tool.
func All() []wake.Tool {
	return Offered(Grants{Grants: wake.Grants{Wake: true, Schedule: wake.Durable, Spawn: true}, List: true, Attach: true})
}

// Books reports whether a tool promises a later turn, which someone may then wait for.
func Books(name string) bool {
	d, ok := named(name)
	return ok && d.books
}

func named(name string) (definition, bool) {
	name = strings.ReplaceAll(strings.TrimSpace(name), "-", "_")
	for _, d := range definitions() {
		if strings.EqualFold(d.name, name) {
			return d, true
		}
	}
	return definition{}, false
}

// A Request is one call of a tool.
type Request struct {
	Tool string          `json:"tool"`
	Args json.RawMessage `json:"args"`
}

// An Outcome is what came of an accepted call.
type Outcome struct {
	Answer string // for the model
	Effect Effect // nil for a call that only reads
}

// An Effect is what a call asks of the settle: a [Book], [Revise], [Cancel], [Spawn], [Attach] or
// [Report]. None has a place for a channel, a conversation or a trust, since
// those are the turn's and never the model's to pick.
type Effect interface{ effect() }

func (Book) effect()   {}
func (Revise) effect() {}
func (Cancel) effect() {}
func (Spawn) effect()  {}
func (Attach) effect() {}
func (Report) effect() {}
