package config_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/rouse/rouse/internal/testkit/expect"
	"github.com/rouse/rouse/internal/text/secret"
)

func TestTheNetworkIsReadAsPeopleWriteIt(t *testing.T) {
	home(t)
	for text, want := range map[string]string{
		"":                                       "{false false []}",
		"network:":                               "{false false []}",
		"network: Host":                          "{true false []}",
		"network: []":                            "{false true []}",
		"network: GitHub.com":                    "{false true [github.com]}",
		`network: ["*", "http://localhost:80/"]`: "{false true [* localhost:80]}",
	} {
		expect.Equal(t, text, fmt.Sprint(load(t, anAgent+"    "+text).Agents[0].Launch.Network), want)
	}
	unconfined := load(t, "defaults: {network: [a.com], keys: {K: plain}}\n"+anAgent+"    sandbox: none")
	expect.Equal(t, "a default, without the sandbox", unconfined.Agents[0].Launch.Network.Confined, false)
}

func TestWhichKeysAreHiddenAndWhereTheyGo(t *testing.T) {
	home(t)
	t.Setenv("REAL", "the-marker-1234")
	t.Setenv("DUMMY", "ollama")
	t.Setenv("GATEWAY", "https://gateway.example/v1")
	const key = "envFrom: {OPENAI_API_KEY: REAL}\n    "
	for text, want := range map[string]string{
		"envFrom: {OTHER_KEY: REAL, OPENAI_API_KEY: DUMMY}": "map[]",
		key:                                   "map[OPENAI_API_KEY:[api.openai.com:443]]",
		key + "sandbox: none":                 "map[]",
		key + "keys: {OPENAI_API_KEY: Plain}": "map[]",
		key + "keys: {OPENAI_API_KEY: {hosts: a.com}}":              "map[OPENAI_API_KEY:[a.com api.openai.com:443]]",
		"envFrom: {OPENAI_API_KEY: REAL, OPENAI_BASE_URL: GATEWAY}": "map[OPENAI_API_KEY:[gateway.example:443 api.openai.com:443]]",
		"keys: {GH_TOKEN: {from: REAL, hosts: [a.com, b.com]}}":     "map[GH_TOKEN:[a.com b.com]]",
	} {
		cfg := load(t, anAgent+"    "+text)
		expect.Equal(t, text, fmt.Sprint(cfg.Agents[0].Launch.Keys), want)
		if !slices.ContainsFunc(cfg.Secrets(), func(s secret.Text) bool { return s.Reveal() == "the-marker-1234" }) || !slices.Contains(cfg.Variables(), "REAL") {
			t.Errorf("with %s, the key is not redacted or not saved for a service", text)
		}
	}
}

func TestAWrongNetworkOrKeyIsExplained(t *testing.T) {
	t.Setenv("REAL", "the-marker-1234")
	mistakes := map[string]mistake{}
	for text, says := range map[string]string{
		"network: none":                                      "[] for no host",
		"network: [host]":                                    "network: host",
		"network: [0x7f.1]":                                  "usual form",
		"network: [https://github.com/me/repo]":              "write github.com",
		"network: [" + strings.Repeat("a.com, ", 1001) + "]": "at most 1000",
		"network: [a.com]\n    sandbox: none":                "only a sandbox",
		"keys: {K: plain}\n    sandbox: none":                "only a sandbox",
		"keys: {K: plain}":                                   "add it to envFrom",
		"keys: {K: REAL}":                                    "{from: VARIABLE, hosts: [HOST]}",
		"keys: {K: {from: REAL}}":                            "hosts is missing",
		"keys: {K: {from: REAL, hosts: []}}":                 "at least one",
		"keys: {K: {hosts: [a.com]}}":                        "from: K",
		"keys: {K: {from: NOT_SET, hosts: [a.com]}}":         "NOT_SET is not set",
		`keys: {K: {from: REAL, hosts: ["*"]}}`:              "not hidden from any",

		"keys: {K: {from: REAL, hosts: [a.com]}}\n    envFrom: {K: REAL}": "keep one",
	} {
		mistakes[fmt.Sprintf("%.50s", text)] = mistake{anAgent + "    " + text, 4, says}
	}
	eachHasOneFault(t, mistakes)
}
