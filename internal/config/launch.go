package config

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/rouse/rouse/internal/config/file"
	"github.com/rouse/rouse/internal/text/secret"
)

const defaultKeepWarm = 30 * time.Second

// takes returns what the agent's runner takes, or everything if it has none.
func (a *agentReader) takes() Runner {
	if a.runner == nil {
		return Runner{Endpoint: true, Model: true, Instructions: true, KeepsWarm: true, Tokens: true, USD: true}
	}
	return *a.runner
}

func (a *agentReader) isEndpoint() bool { return a.runner != nil && a.runner.Endpoint }

// unlessRunner returns the Refused of a key that only some runners take.
func unlessRunner(takes func(Runner) bool) func(*agentReader) string {
	return func(a *agentReader) string {
		if a.runner == nil || takes(*a.runner) {
			return ""
		}
		return a.notTaken
	}
}

var unlessEndpoint = unlessRunner(func(r Runner) bool { return r.Endpoint })

var programKeys = []agentKey{{
	Name: "command", Shape: file.OneOrMore(file.Text()), Refused: unlessRunner(func(r Runner) bool { return !r.Endpoint }),
	About: "The agent's program and its arguments. Required by the runners acp and command.",
	Read:  (*agentReader).readCommand,
}, {
	Name: "model", Shape: file.Text(), Refused: unlessRunner(func(r Runner) bool { return r.Model || r.Endpoint }),
	About: "The model to use. Required by the openai runner. Default: the program's own.",
	Read: func(a *agentReader, v file.Value) {
		if a.Launch.Model = v.Word(); v.Blank() && a.isEndpoint() {
			v.Missing("name one that the endpoint serves")
		}
	},
}, {
	Name: "instructions", Shape: file.Text(), Refused: unlessRunner(func(r Runner) bool { return r.Instructions }),
	About: "Standing instructions for the model.",
	Read:  func(a *agentReader, v file.Value) { a.Launch.Instructions = v.Text() },
}, {
	Name: "keepWarm", Shape: file.Duration(), Refused: unlessRunner(func(r Runner) bool { return r.KeepsWarm }),
	About: "How long the program stays up after a turn." + spanDefault(defaultKeepWarm),
	Read: func(a *agentReader, v file.Value) {
		if a.takes().KeepsWarm {
			a.Launch.KeepWarm = file.Parse(v, defaultKeepWarm, file.ParseDelay)
		}
	},
}}

var endpointKeys = []agentKey{{
	Name: "baseUrl", Shape: file.Text("http://localhost:11434/v1"), Refused: unlessEndpoint,
	About: "The address of the endpoint. Required by the openai runner, and only for it.",
	Read:  (*agentReader).readBaseURL,
}, {
	Name: "apiKeyEnv", Shape: file.Variable(), Refused: unlessEndpoint,
	About: "The variable that holds the endpoint's key. Only for the openai runner.",
	Read:  (*agentReader).readAPIKey,
}, {
	Name: "contextTokens", Shape: file.Count(), Refused: unlessEndpoint,
	About: "The size of the model's context window. Only for the openai runner.",
	Read:  func(a *agentReader, v file.Value) { a.Launch.Endpoint.ContextTokens = v.Count(0) },
}, {
	Name: "shell", Shape: file.Flag(), Refused: unlessEndpoint,
	About: "Whether the model has a shell tool. Only for the openai runner. Default: true.",
	Read:  func(a *agentReader, v file.Value) { a.Launch.Endpoint.Shell = v.Flag(a.isEndpoint()) },
}, {
	Name: "api", Shape: file.Choice("chat", "responses"), Refused: unlessEndpoint,
	About: "Chat Completions or the Responses API. Only for the openai runner. Default: responses for OpenAI and Azure OpenAI, else chat.",
	Read:  func(a *agentReader, v file.Value) { a.Launch.Endpoint.API = v.Choice() },
}, {
	Name: "request", Shape: file.MapOf(file.Anything()), Refused: unlessEndpoint,
	About: "Fields to add to each request, such as reasoning_effort. Only for the openai runner.",
	Read:  func(a *agentReader, v file.Value) { a.Launch.Endpoint.Request = requestFields(v) },
}}

func (a *agentReader) readCommand(v file.Value) {
	a.Launch.Command = v.Command()
	if !v.Blank() || a.runner == nil || a.runner.Endpoint {
		return
	}
	if a.Launch.Command = slices.Clone(a.runner.Command); len(a.Launch.Command) == 0 {
		v.Missing(fmt.Sprintf("the %s runner needs one, as in `command: [program, argument]`", a.runner.Name))
	}
}

func (a *agentReader) readBaseURL(v file.Value) {
	if v.Blank() && a.isEndpoint() {
		v.Missing("give the endpoint's address, as in `baseUrl: http://localhost:11434/v1`")
	}
	a.Launch.Endpoint.BaseURL = file.Parse(v, "", file.ParseURL)
	if _, query, _ := strings.Cut(a.Launch.Endpoint.BaseURL, "?"); query != "" { // some gateways take their key there
		v.KeepSecret(a.Launch.Endpoint.BaseURL)
	}
}

// readAPIKey reads an endpoint's key. A server that checks none is given a word such
// as "unused", which must stay readable in answers.
func (a *agentReader) readAPIKey(v file.Value) {
	if v.Blank() || a.runner == nil {
		return
	}
	key := file.TrimLineBreak(v.Variable(file.StandInWord))
	if a.Launch.Endpoint.APIKey = key; secret.InVariable(key.Reveal(), "API_KEY") {
		v.KeepSecret(key.Reveal())
	}
}
