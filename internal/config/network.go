package config

import (
	"slices"
	"strings"

	"github.com/rouse/rouse/internal/config/file"
	"github.com/rouse/rouse/internal/rules/reach"
	"github.com/rouse/rouse/internal/text/secret"
)

const maxHosts = 1000

var hostsShape = file.OneOrMore(file.Text("github.com", "*.npmjs.org", "127.0.0.1:11434"))

// networkKeys say where a sandboxed agent may connect, and with which keys.
var networkKeys = []agentKey{{
	Name: "network", Shape: hostsShape, Refused: unlessSandbox,
	About: `The hosts that the agent may reach, where "*" is the public internet; or host, for all that the daemon can. Default: the public internet.`,
	Read:  (*agentReader).readNetwork,
}, {
	Name: "keys", Shape: file.MapOf(file.Either(file.Choice("plain"), keySection.Shape())), Refused: unlessSandbox,
	About: "Secrets that the agent can use at some hosts but never sees, by variable. With plain, it gets a known provider's key as it is.",
	Read: func(a *agentReader, v file.Value) {
		a.readKeys(v)
		a.finishServers(v)
	},
}}

func unlessSandbox(a *agentReader) string {
	if a.Launch.Sandbox {
		return ""
	}
	return "only a sandbox can hold an agent to it; remove it, or remove `sandbox: none`"
}

func isWord(v file.Value, word string) bool { return v.IsScalar() && strings.EqualFold(v.Word(), word) }

func (a *agentReader) readNetwork(v file.Value) {
	switch {
	case v.Blank():
	case isWord(v, "host"):
		a.Launch.Network.Host = true
	default:
		a.Launch.Network = reach.Network{Confined: true, List: readHosts(v)}
	}
}

// notHosts are words that people write for a kind of network. As a host's name, each would quietly close it.
var notHosts = []string{"host", "none", "off", "on", "no", "yes", "false", "true", "all", "any", "public", "internet", "bridge"}

func readHosts(list file.Value) (hosts []reach.Pattern) {
	for item := range list.OneOrMore() {
		if len(hosts) == maxHosts {
			list.Fault("list at most %d hosts; *.DOMAIN stands for many", maxHosts)
			return nil
		}
		host, err := reach.ParsePattern(item.Word())
		switch {
		case slices.Contains(notHosts, host.String()):
			item.Fault("%q is not a host's name; write `network: host` for all that the daemon can reach, [\"*\"] for the public internet, or [] for no host", host)
		case err != nil:
			item.Fault("%v", err)
		default:
			hosts = append(hosts, host)
		}
	}
	return hosts
}

// A keyReader reads one entry of keys.
type keyReader struct {
	from, hosts file.Value
}

var keySection = file.Section[*keyReader]{Keys: []file.Key[*keyReader]{{
	Name: "from", Shape: file.Variable(),
	About: "The daemon's variable that holds the key. Default: the one that envFrom names.",
	Read:  func(k *keyReader, v file.Value) { k.from = v },
}, {
	Name: "hosts", Shape: hostsShape, Synonyms: []string{"host"}, Required: "name where the key may go, as in `hosts: [api.github.com]`",
	About: "The hosts that get the key. A known provider's own are added.",
	Read:  func(k *keyReader, v file.Value) { k.hosts = v },
}}}

// readKeys hides the keys that it lists, and those of known providers in envFrom.
func (a *agentReader) readKeys(keys file.Value) {
	if !a.Launch.Sandbox || a.Launch.Env == nil { // the defaults are read with each agent that uses them
		return
	}
	env := secret.RevealAll(a.Launch.Env)
	hidden := map[string][]reach.Pattern{}
	for _, name := range a.Launch.FromDaemon {
		if reach.IsProviderKey(name) && !secret.IsPlaceholder(env[name]) {
			hidden[name] = reach.KeyHosts(name, env)
		}
	}
	for v := range variables(keys) {
		_, given := env[v.Key()]
		switch name := v.Key(); {
		case v.Cancelled():
		case isWord(v, "plain") && (given || v.Inherited() || a.anyServerGets(name)):
			delete(hidden, name)
		case isWord(v, "plain"):
			v.Fault("the agent gets no such variable; add it to envFrom")
		case v.IsScalar():
			v.Fault("write `{from: VARIABLE, hosts: [HOST]}`, or plain")
		default:
			hidden[name] = append(a.readKey(v, given), reach.KeyHosts(name, env)...)
		}
	}
	if len(hidden) > 0 {
		a.Launch.Keys = hidden
	}
}

// readKey gives the agent the variable of one entry of keys, and returns its hosts.
func (a *agentReader) readKey(v file.Value, given bool) []reach.Pattern {
	var k keyReader
	keySection.Read(&k, v)
	switch name := v.Key(); {
	case given:
		if !k.from.Blank() && !k.from.Inherited() {
			k.from.Fault("env or envFrom sets %s too; keep one of the two", name)
		}
		v.KeepSecret(a.Launch.Env[name].Reveal())
	case k.from.Blank() && a.anyServerGets(name):
		for _, s := range a.servers {
			v.KeepSecret(s.EnvFrom[name].Reveal())
		}
	case k.from.Blank():
		v.Fault("say where the key comes from, as in `from: %s`", name)
	default:
		a.Launch.Env[name], a.Launch.FromDaemon = k.from.Credential(file.StandInWord), append(a.Launch.FromDaemon, name)
	}
	hosts := readHosts(k.hosts)
	if !k.hosts.Blank() && len(slices.Collect(k.hosts.OneOrMore())) == 0 {
		k.hosts.Fault("name at least one, or the key would go nowhere")
	} else if slices.ContainsFunc(hosts, reach.Pattern.IsPublicInternet) {
		k.hosts.Fault("a key for every host is not hidden from any; name its hosts, or give it with envFrom")
	}
	return hosts
}
