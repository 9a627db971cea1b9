package config_test

import (
	"fmt"
	"testing"

	"github.com/rouse/rouse/internal/testkit/expect"
)

func TestWhichOfAServersVariablesAreHidden(t *testing.T) {
	home(t)
	t.Setenv("REAL", "the-marker-1234")
	const (
		local  = "mcpServers: {s: {command: s, envFrom: {TOKEN: REAL}}}\n    "
		remote = `mcpServers: {s: {url: %q, headers: {Authorization: "Bearer ${TOKEN}"}, envFrom: {TOKEN: REAL}}}` + "\n    "
	)
	for text, want := range map[string]string{
		local:                                   "map[]",
		local + "keys: {TOKEN: {hosts: a.com}}": "map[TOKEN:[a.com]]",
		"mcpServers: {s: {command: s, envFrom: {OPENAI_API_KEY: REAL}}}":  "map[OPENAI_API_KEY:[api.openai.com:443]]",
		fmt.Sprintf(remote, "https://a.com/mcp"):                          "map[TOKEN:[a.com:443]]",
		fmt.Sprintf(remote, "https://a.com/mcp") + "keys: {TOKEN: plain}": "map[]",
		fmt.Sprintf(remote, "https://a.com/mcp") + "sandbox: none":        "map[]",
		fmt.Sprintf(remote, "https://a.com/mcp?key=${TOKEN}"):             "map[]",
		fmt.Sprintf(remote, "http://a.com/mcp"):                           "map[]",
	} {
		launch := load(t, anAgent+"    "+text).Agents[0].Launch
		expect.Equal(t, text, fmt.Sprint(launch.Servers[0].Keys), want)
		expect.Equal(t, "the agent's own variables", len(launch.Env), 0)
	}
}

func TestAnAgentAddsToTheDefaultServersAndSetsOneAside(t *testing.T) {
	home(t)
	cfg := load(t, "defaults: {mcpServers: {a: {command: a}, b: {command: b}}}\n"+anAgent+
		"    mcpServers: {b: null, c: {type: stdio, command: npx, args: [-y, c]}, d: {enabled: false, command: d, envFrom: {K: NOT_SET}}}\n"+
		"  - {id: script, runner: command, command: cat}")
	var commands [][]string
	for _, agent := range cfg.Agents {
		for _, s := range agent.Launch.Servers {
			commands = append(commands, s.Command)
		}
	}
	expect.Equal(t, "commands", fmt.Sprint(commands), "[[npx -y c] [a]]")
}

func TestAWrongServerIsExplained(t *testing.T) {
	mistakes := map[string]mistake{
		"another runner": {"agents:\n  - id: a\n    runner: command\n    mcpServers: {s: {command: s}}\n    command: cat", 4, "the command runner does not take it"},
	}
	for text, says := range map[string]string{
		"s: {}":                                  "command or url is missing",
		"s: {command: npx -y s}":                 "write it as a list",
		"s: {command: s, url: 'https://a.com'}":  "conflicts with command",
		"s: {type: http, command: s}":            "stdio goes with a command",
		"s: {url: a.com}":                        "must start with https://",
		"s: {command: s, headers: {A: b}}":       "for a server with a url",
		"s: {command: s, env: {K: '${K}'}}":      "envFrom: {K: K}",
		"s: {command: s, envFrom: {K: NOT_SET}}": "NOT_SET is not set",
		"Rouse_wake: {command: s}":               "kept for its own tools",
		"my server: {command: s}":                "cannot name a server",
		"a-b: {command: s}, A_b: {command: s}":   "cannot tell names apart",
	} {
		mistakes[text] = mistake{anAgent + "    mcpServers: {" + text + "}", 4, says}
	}
	eachHasOneFault(t, mistakes)
}
