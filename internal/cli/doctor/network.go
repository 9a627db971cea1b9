package doctor

import (
	"context"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/rouse/rouse/internal/rules/reach"
	"github.com/rouse/rouse/internal/text/secret"
	"github.com/rouse/rouse/wake"
)

// network connects from the sandbox to the proxy and to the models' hosts, and says who can reach what.
func (a agentExam) network(ctx context.Context) []Finding {
	if !a.Launch.Sandbox {
		return nil
	}
	lines := []string{"the sandbox shares this machine's network"}
	if !a.Launch.Network.Host {
		if err := a.try(ctx, a.ws.TryRoute); err != nil {
			return found("network", Broken, "the sandbox does not reach the proxy: %v\nTo do without, give the agent `network: host`.", err)
		}
		lines[0] = "the sandbox reaches the proxy"
	}
	guests := a.ws.For(wake.Conversation{Guest: true})
	operator, approved := describeReach(a.ws.Policy(reach.Audience{Approve: true})), describeReach(guests.Policy(reach.Audience{Guest: true, Approve: true}))
	lines = append(lines, "Its turns reach "+operator+".")
	if approved != operator {
		lines = append(lines, "Guests' turns with approve reach "+approved+".")
	}
	lines = append(lines, "Guests' turns without approve reach "+describeReach(guests.Policy(reach.Audience{Guest: true}))+".")
	for _, name := range slices.Sorted(maps.Keys(a.Launch.Keys)) {
		lines = append(lines, fmt.Sprintf("%s is hidden, and goes to %s.", name, strings.Join(hostNames(a.Launch.Keys[name]), ", ")))
	}
	findings := found("network", OK, "%s", strings.Join(lines, "\n"))
	for _, u := range a.modelHosts() {
		if err := a.try(ctx, func(ctx context.Context) error { return a.ws.TryHost(ctx, u) }); err != nil {
			findings = append(findings, found("route", Warning, "%s cannot be reached: %v\n"+
				"If that takes a proxy or an authority of your own, set HTTPS_PROXY or SSL_CERT_FILE where rouse is started.", u.Host, err)...)
		} else {
			findings = append(findings, found("route", OK, "%s answers", u.Host)...)
		}
	}
	return findings
}

// modelHosts returns the agent's gateways or, if it has none and models may be called, its providers.
func (a agentExam) modelHosts() []*url.URL {
	env := secret.RevealAll(a.Launch.Env)
	urls := reach.BaseURLs(env)
	if len(urls) == 0 && a.CallModels {
		for _, name := range slices.Sorted(maps.Keys(a.Launch.Keys)) {
			for _, host := range hostNames(reach.KeyHosts(name, nil)) {
				urls = append(urls, &url.URL{Scheme: "https", Host: host})
			}
		}
	}
	return slices.CompactFunc(urls, func(a, b *url.URL) bool { return a.Host == b.Host })
}

func describeReach(p reach.Policy) string {
	hosts := hostNames(slices.Concat(p.Listed, p.Gateways))
	if i := slices.Index(hosts, "*"); i >= 0 {
		hosts = slices.Insert(slices.Delete(hosts, i, i+1), 0, "the public internet")
	}
	switch {
	case p.Everything:
		return "all that the daemon can"
	case p.Providers:
		hosts = slices.Insert(hosts, 0, "the model providers")
	case len(hosts) == 0:
		return "no host"
	}
	return strings.Join(hosts, ", ")
}

func hostNames(hosts []reach.Pattern) (all []string) {
	for _, host := range hosts {
		if name := strings.TrimSuffix(host.String(), ":443"); !slices.Contains(all, name) {
			all = append(all, name)
		}
	}
	return all
}
