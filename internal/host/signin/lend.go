package signin

import (
	"cmp"
	"encoding/base64"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/rouse/rouse/internal/host/proxy"
	"github.com/rouse/rouse/internal/rules/reach"
)

// A Loan is what a guest gets of a home's sign-ins.
type Loan struct {
	// Files are for the guest's home, by path. A nil one is to be removed.
	Files map[string][]byte
	// Keys are for its proxy.
	Keys []proxy.Key
}

// Lend returns a guest's loan. It leaves out the sign-in to a provider whose hosts are not known.
func (h Home) Lend() Loan {
	loan := Loan{Files: map[string][]byte{}}
	for _, l := range h.layouts() {
		doc, lent := h.read(l), object{}
		for _, provider := range l.providers(doc) {
			entry, keys := account{h, l, provider}.lend(l.entry(doc, provider))
			loan.Keys = append(loan.Keys, keys...)
			switch {
			case len(keys) == 0: // there is nothing to lend
			case l.provider != "": // the entry is the whole file
				lent = entry
			default:
				lent[provider] = entry
			}
		}
		switch {
		case len(lent) > 0 && l.sealed:
			loan.Files[l.file] = seal(lent.encode())
		case len(lent) > 0:
			loan.Files[l.file] = lent.encode()
		case !l.mixed:
			loan.Files[l.file] = nil
		}
	}
	return loan
}

// An account is the sign-in to one provider, in one file.
type account struct {
	home Home
	layout
	name string // the provider's, as the file has it
}

func (a account) service() service { return services[canonical(a.name)] }

// lend returns a guest's copy of an entry, and the keys that make it work.
func (a account) lend(entry object) (lent object, keys []proxy.Key) {
	lent = object{}
	for _, field := range append(strings.Fields(a.public), a.expires, a.refreshed, a.scopes) {
		lent.set(field, entry.get(field))
	}
	hosts := keyHosts(canonical(a.name), a.home.Env)
	if key := entry.text(a.key); key != "" && !isReference(key) && len(hosts) > 0 {
		k := proxy.Key{Name: a.label("key"), Placeholder: a.placeholder("key", key), Value: func() string { return key }, Hosts: hosts}
		lent.set(a.key, k.Placeholder)
		keys = append(keys, k)
	}
	// OAuth tokens are lent only for a known service. GitHub Enterprise has other hosts than Copilot's.
	if entry.text(a.access) == "" || a.service().models == "" || entry.text("enterpriseUrl") != "" {
		return lent, keys
	}
	b := &borrower{account: a, lent: a.placeholders(entry), lastAccess: entry.text(a.access)}
	lent.set(a.access, b.lent.access)
	lent.set(a.refresh, b.lent.refresh)
	lent.set(a.id, b.lent.id)
	providerHosts := slices.Concat(a.service().hosts(), keyHosts(canonical(a.name), nil))
	return lent, append(keys, proxy.Key{
		Name: a.label("token"), Placeholder: b.lent.access, Hosts: slices.Concat(hosts, providerHosts), Answer: b.answerRefresh,
		Value: func() string { // read each time, since the token may have been refreshed
			return cmp.Or(a.entry(a.home.read(a.layout), a.name).text(a.access), entry.text(a.access))
		},
		// At the provider, the token goes only to the model. At the operator's own gateway, it goes to any path.
		Accepts: func(t reach.Target, u *url.URL) bool { return !reach.Match(providerHosts, t) || a.service().isModel(u) },
	})
}

func (a account) label(kind string) string { return a.program + "-" + a.name + "-" + kind }

// tokens are those of one OAuth sign-in.
type tokens struct{ access, refresh, id string }

func (a account) placeholders(entry object) tokens {
	access, refresh := entry.text(a.access), entry.text(a.refresh)
	lent := tokens{a.placeholder("token", access), proxy.Placeholder(a.label("refresh"), ""), a.placeholder("id", entry.text(a.id))}
	if refresh == access { // opencode keeps GitHub's one token in both fields
		lent.refresh = lent.access
	}
	return lent
}

// openAIClaim is the part of a JWT from which programs take the account and the plan.
const openAIClaim = "https://api.openai.com/auth"

// copilotHost is the part of a token from which pi takes the API's host.
var copilotHost = regexp.MustCompile(`proxy-ep=[\w.-]+`)

// placeholder returns what stands in for a token. It keeps the parts that programs read from a token: [openAIClaim] and [copilotHost].
func (a account) placeholder(kind, token string) string {
	text, encoding := proxy.Placeholder(a.label(kind), token), base64.RawURLEncoding
	if parts := strings.Split(token, "."); len(parts) == 3 {
		payload, _ := encoding.DecodeString(parts[1]) // if it is not a JWT, claims is nil
		if claims := decode(payload); claims != nil {
			public := object{"iss": "rouse"}
			if claim, ok := claims[openAIClaim]; ok {
				public[openAIClaim] = claim
			}
			return encoding.EncodeToString([]byte(`{"alg":"none"}`)) + "." + encoding.EncodeToString(public.encode()) + "." + text
		}
	}
	if host := copilotHost.FindString(token); host != "" {
		return host + ";" + text
	}
	return text
}
