// Package mcpserver describes the operator's own MCP servers, as the config gives them and as they are started.
//
// An agent program is told only to run `rouse mcp relay FILE NAME`, and FILE holds the rest. The programs differ
// in which variables and transports they give a server, and some would put its secrets on a command line.
package mcpserver

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"regexp"

	"github.com/rouse/rouse/internal/rules/reach"
	"github.com/rouse/rouse/internal/text/secret"
)

// A Server is an entry of the key "mcpServers". It has a Command or a URL.
// Its arguments, Env, URL and Headers may refer to variables; see [Expand].
type Server struct {
	Name    string
	Command []string
	Dir     string // default: the turn's workdir

	URL     secret.Text
	SSE     bool           // it speaks the older transport, and not streamable HTTP
	Host    *reach.Pattern // of URL
	Headers map[string]secret.Text

	Env, EnvFrom map[string]secret.Text
	Keys         map[string][]reach.Pattern // the names in EnvFrom that a sandbox does not see, and their hosts
}

// A Launch is a [Server] with its variables filled in.
type Launch struct {
	Command []string
	Dir     string
	URL     string
	SSE     bool
	Headers map[string]string
	Env     map[string]string // all of its environment
}

// Launch returns how to start s beside an agent that has the variables env. hide gives what stands for a value of EnvFrom.
func (s Server) Launch(env map[string]string, hide func(name, value string) string) Launch {
	given := maps.Clone(env)
	for name, value := range s.EnvFrom {
		given[name] = hide(name, value.Reveal())
	}
	l := Launch{Dir: s.Dir, SSE: s.SSE, Headers: map[string]string{}, Env: maps.Clone(given)}
	for name, value := range s.Env {
		l.Env[name] = Expand(value.Reveal(), given)
	}
	for _, arg := range s.Command {
		l.Command = append(l.Command, Expand(arg, l.Env))
	}
	for name, value := range s.Headers {
		l.Headers[name] = Expand(value.Reveal(), l.Env)
	}
	l.URL = Expand(s.URL.Reveal(), l.Env)
	return l
}

// Read returns one server of a file that holds launches by name, as JSON.
func Read(file, name string) (Launch, error) {
	var all map[string]Launch
	data, err := os.ReadFile(file)
	if err == nil {
		err = json.Unmarshal(data, &all)
	}
	l, found := all[name]
	if err == nil && !found {
		err = fmt.Errorf("%s has no server %q", file, name)
	}
	return l, err
}

// A Trial is the result of starting a server and listing its tools.
type Trial struct {
	Name  string
	Tools int
	Error string // "" if it started
}

var reference = regexp.MustCompile(`\$\{(\w+)(:-([^}]*))?\}`)

// Expand fills in each ${NAME}, and each ${NAME:-DEFAULT}, as agents do in their own files.
func Expand(text string, env map[string]string) string {
	return reference.ReplaceAllStringFunc(text, func(found string) string {
		parts := reference.FindStringSubmatch(found)
		if value := env[parts[1]]; value != "" {
			return value
		}
		return parts[3]
	})
}

// References returns the variables that text refers to, and whether each needs a value, for lack of a default.
func References(text string) (needed map[string]bool) {
	needed = map[string]bool{}
	for _, parts := range reference.FindAllStringSubmatch(text, -1) {
		needed[parts[1]] = needed[parts[1]] || parts[2] == ""
	}
	return needed
}
