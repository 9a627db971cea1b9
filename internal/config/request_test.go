package config_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/rouse/rouse/internal/config"
	"github.com/rouse/rouse/internal/testkit/expect"
)

const anEndpoint = "agents:\n  - id: a\n    runner: openai\n    baseUrl: http://localhost:1/v1\n    model: m\n"

func TestRequestFieldsKeepTheirTypesAndOverrideTheDefaults(t *testing.T) {
	home(t)
	c := load(t, `defaults: {request: {seed: 1, top_p: 0.5, stop: [x]}}
`+anEndpoint+`    api: Responses
    request: {seed: 9007199254740993, stop: null, user: "7", day: 2027-01-05, reasoning: {effort: none, exclude: true}}
`)
	endpoint := c.Agents[0].Launch.Endpoint
	fields, _ := json.Marshal(endpoint.Request)
	expect.Equal(t, "api", endpoint.API, "responses")
	expect.Equal(t, "request", string(fields),
		`{"day":"2027-01-05","reasoning":{"effort":"none","exclude":true},"seed":9007199254740993,"stop":null,"top_p":0.5,"user":"7"}`)
}

func TestARequestCannotTakeOverWhatATurnDependsOn(t *testing.T) {
	home(t)
	for entry, want := range map[string]string{
		"request: {stream: false}":     "stream: rouse decides this field of a request; remove it",
		"request: {model: other}":      "use the agent's key model",
		"request: {temperature: .inf}": "not a number that JSON can hold",
		"request: low":                 "request: expected keys with values",
		"api: response":                `"responses"`,
	} {
		_, err := config.Load(write(t, anEndpoint+"    "+entry+"\n"), catalog)
		if !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s: got %v, want %q", entry, err, want)
		}
	}
}
