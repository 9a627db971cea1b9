package config

import (
	"iter"
	"net/url"
	"slices"
	"strings"

	"github.com/rouse/rouse/internal/config/file"
	"github.com/rouse/rouse/internal/text/secret"
)

var reservedVariables = []string{"ROUSE_AGENT", "ROUSE_BRIDGE", "ROUSE_CONVERSATION", "ROUSE_TURN_DIR"}

// readEnvironment joins env and envFrom. An agent's own entry in either one wins over a default in either.
func (a *agentReader) readEnvironment(env, envFrom file.Value) {
	type setting struct {
		file.Value
		fromDaemon bool
	}
	settings := make(map[string]setting)
	var names []string
	for i, key := range []file.Value{env, envFrom} {
		for v := range variables(key) {
			switch other, taken := settings[v.Key()]; {
			case !taken:
				names = append(names, v.Key())
			case other.Inherited() == v.Inherited() && !other.Cancelled() && !v.Cancelled():
				v.Fault("env sets it too, on line %d; keep one of the two", other.Line())
			case v.Inherited() && !other.Inherited(), v.Inherited() == other.Inherited() && v.Cancelled():
				continue
			}
			settings[v.Key()] = setting{v, i == 1}
		}
	}
	if a.runner == nil && a.ID == "" {
		return // a default's variable need be set only if an agent uses it
	}
	a.Launch.Env = make(map[string]secret.Text, len(names))
	for _, name := range names {
		switch s := settings[name]; {
		case s.Cancelled():
		case s.fromDaemon:
			a.Launch.Env[name] = readEnvFrom(name, s.Value)
			a.Launch.FromDaemon = append(a.Launch.FromDaemon, name)
		default:
			a.Launch.Env[name] = secret.New(s.Text())
		}
	}
}

// variables yields the entries of env or envFrom, defaults included, and refuses those with a wrong name.
func variables(key file.Value) iter.Seq[file.Value] {
	return func(yield func(file.Value) bool) {
		for _, v := range key.Entries() {
			switch {
			case !file.IsVariableName(v.Key()): // not quoted, since NAME=secret is a likely slip
				v.FaultOnLine("%s: write each entry as `NAME: value`, with only letters, digits and _ in the name", key.Key())
			case slices.Contains(reservedVariables, v.Key()):
				v.Fault("rouse sets this variable for each turn; remove it")
			case !yield(v):
				return
			}
		}
	}
}

// readEnvFrom reads an entry of envFrom, which may hold a secret or a mere setting.
func readEnvFrom(name string, v file.Value) secret.Text {
	text := v.Variable(file.StandInWord)
	if secret.InVariable(text.Reveal(), name, v.Word()) {
		v.KeepSecret(text.Reveal())
		if u, err := url.Parse(strings.TrimSpace(text.Reveal())); err == nil {
			v.KeepSecret(file.Passwords(u)...)
		}
	}
	return text
}
