package daemon

import (
	"slices"
	"strings"

	"github.com/rouse/rouse/internal/channel"
	"github.com/rouse/rouse/internal/config"
	"github.com/rouse/rouse/internal/host/workspace"
	"github.com/rouse/rouse/internal/rules/reach"
)

// GuestPlaces returns the addresses at which the config lets guests write to an agent.
func GuestPlaces(cfg *config.Config, agent string) (places []channel.GuestPlace) {
	for _, c := range cfg.Channels {
		for _, place := range c.Guests {
			if place.Agent == agent {
				places = append(places, place)
			}
		}
	}
	return places
}

// shares returns what an agent shares with each of its guests' conversations.
func shares(cfg *config.Config, agent string) (byName map[string]workspace.Share) {
	for _, p := range GuestPlaces(cfg, agent) {
		if byName == nil { // most agents have no guests
			byName = map[string]workspace.Share{}
		}
		byName[string(p.Address)] = workspace.Share{Read: p.Share != "", Write: p.Share == channel.ShareWrite, Line: p.Line}
	}
	return byName
}

// privateVariables returns those of envFrom that are not the model's.
func privateVariables(l config.Launch) []string {
	return slices.DeleteFunc(slices.Clone(l.FromDaemon), func(name string) bool { return isForModel(l, name) })
}

// isForModel reports whether a variable is the key of an agent's model, or says where that key goes.
func isForModel(l config.Launch, name string) bool {
	if l.Runner == "openai" { // its key stays in the daemon
		return false
	}
	p, _ := Program(l.Runner)
	mayUse := p.Provider == nil || slices.ContainsFunc(p.Provider, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
	return mayUse && (reach.IsProviderKey(name) || reach.IsProviderURL(name))
}
