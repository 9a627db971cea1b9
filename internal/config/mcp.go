package config

import (
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/rouse/rouse/internal/config/file"
	"github.com/rouse/rouse/internal/host/mcpserver"
	"github.com/rouse/rouse/internal/rules/reach"
	"github.com/rouse/rouse/internal/text/secret"
)

const maxServers = 50

var serversKey = agentKey{
	Name: "mcpServers", Shape: file.MapOf(file.Named("mcpServer", serverSection.Shape())), Synonyms: []string{"mcp", "mcp_servers", "servers"},
	Refused: unlessRunner(func(r Runner) bool { return r.MCP }),
	About:   "MCP servers for the operator's turns, by name, as in the agents' own config files. Not for the runners command and openai.",
	Read:    (*agentReader).readServers,
}

// A serverReader reads one entry of mcpServers.
type serverReader struct {
	mcpserver.Server
	kind, command, url file.Value
	withVariables      []file.Value // the values that may refer to variables
	disabled           bool
	secure             bool // a key can reach the URL through the proxy
}

var (
	serverName = regexp.MustCompile(`^[a-zA-Z0-9][\w-]{0,39}$`)
	// ownServer matches a name whose tools could pass for rouse's own, which need no approval.
	ownServer  = regexp.MustCompile(`(?i)^(mcp[_-]+)?rouse($|[_-])`)
	headerName = regexp.MustCompile(`^[\w-]+$`)
)

var serverSection = file.Section[*serverReader]{Finish: (*serverReader).finish, Keys: []file.Key[*serverReader]{{
	Name: "enabled", Shape: file.Flag(),
	About: "With false, the entry is kept but not used. Default: true.",
	Read:  func(s *serverReader, v file.Value) { s.disabled = !v.Flag(true) },
}, {
	Name: "type", Shape: file.Choice("stdio", "http", "streamable-http", "sse"), Synonyms: []string{"transport"},
	About: "How it is spoken to. Default: stdio for a command, and http for a url.",
	Read:  func(s *serverReader, v file.Value) { s.kind, s.SSE = v, v.Choice() == "sse" },
}, {
	Name: "command", Shape: file.OneOrMore(file.Text()),
	About: "The server's program. It runs where the agent does.",
	Read:  func(s *serverReader, v file.Value) { s.command, s.Command = v, v.Command() },
}, {
	Name: "args", Shape: file.ListOf(file.Text()), Refused: (*serverReader).unlessCommand,
	About: "The program's arguments.",
	Read:  (*serverReader).readArgs,
}, {
	Name: "cwd", Shape: file.Path(), Synonyms: []string{"workdir"}, Refused: (*serverReader).unlessCommand,
	About: "Where the program starts. Default: where the agent does.",
	Read:  func(s *serverReader, v file.Value) { s.Dir = v.Path() },
}, {
	Name: "url", Shape: file.Text("https://example.com/mcp"), Synonyms: []string{"httpurl", "serverurl"},
	About: "The address of a remote server.",
	Read:  (*serverReader).readURL,
}, {
	Name: "headers", Shape: file.MapOf(file.Text()), Synonyms: []string{"http_headers"}, Refused: (*serverReader).unlessURL,
	About: "Headers for a remote server. ${NAME} is a variable, such as one of envFrom.",
	Read:  (*serverReader).readHeaders,
}, {
	Name: "env", Shape: file.MapOf(file.Text()), Synonyms: []string{"environment"},
	About: "Variables for the server, beside the agent's. Use envFrom for secrets.",
	Read: func(s *serverReader, env file.Value) {
		for v := range variables(env) {
			s.Env[v.Key()] = s.text(v)
		}
	},
}, {
	Name: "envFrom", Shape: file.MapOf(file.Variable()),
	About: "Variables copied from the daemon, as SERVER_NAME: DAEMON_NAME.",
	Read: func(s *serverReader, envFrom file.Value) {
		for v := range variables(envFrom) {
			if _, taken := s.Env[v.Key()]; taken {
				v.Fault("env sets it too; keep one of the two")
			} else if !s.disabled {
				s.EnvFrom[v.Key()] = file.TrimLineBreak(readEnvFrom(v.Key(), v))
			}
		}
	},
}}}

func (a *agentReader) readServers(servers file.Value) {
	if a.Launch.Env == nil { // the defaults are read with each agent that uses them
		return
	}
	taken := map[string]bool{}
	for _, v := range servers.Entries() {
		switch alike := strings.ReplaceAll(strings.ToLower(v.Key()), "-", "_"); {
		case v.Cancelled():
		case !serverName.MatchString(v.Key()):
			v.FaultOnLine(`mcpServers: %.50q cannot name a server; use up to 40 letters, digits, "_" or "-"`, v.Key())
		case ownServer.MatchString(v.Key()):
			v.Fault("the name rouse is kept for its own tools, which every turn has; pick another")
		case taken[alike]:
			v.Fault(`agents cannot tell names apart by letter case, or by "-" and "_"; pick another`)
		case len(taken) == maxServers:
			servers.Fault("list at most %d servers", maxServers)
		default:
			taken[alike] = true
			a.readServer(v)
		}
	}
}

func (a *agentReader) readServer(v file.Value) {
	s := &serverReader{Server: mcpserver.Server{
		Name: v.Key(), Env: map[string]secret.Text{}, EnvFrom: map[string]secret.Text{}, Headers: map[string]secret.Text{},
	}}
	if serverSection.Read(s, v); !s.disabled {
		a.servers = append(a.servers, s)
	}
}

func (s *serverReader) unlessCommand() string {
	if s.command.Blank() {
		return "it is for a server with a command; remove it, or give one"
	}
	return ""
}

func (s *serverReader) unlessURL() string {
	if s.url.Blank() {
		return "it is for a server with a url; remove it, or give one"
	}
	return ""
}

func (s *serverReader) readArgs(args file.Value) {
	for v := range args.List() {
		arg := v.Text()
		if strings.HasPrefix(arg, "~/") { // no shell will see it
			arg = v.Path()
		}
		s.Command, s.withVariables = append(s.Command, arg), append(s.withVariables, v)
	}
}

func (s *serverReader) readURL(v file.Value) {
	if s.url = v; v.Blank() {
		return
	}
	u, err := url.Parse(v.Word())
	if err != nil || !file.IsWeb(u) {
		v.Fault("it must start with https:// or http://, and have its host written out")
		return
	}
	target, err := reach.URLTarget(u)
	if err != nil {
		v.Fault("%v", err)
		return
	}
	if v.KeepSecret(file.Passwords(u)...); u.RawQuery != "" { // some servers take their key there
		v.KeepSecret(v.Word())
	}
	s.URL, s.Host, s.secure = secret.New(v.Word()), new(reach.Exactly(target)), u.Scheme == "https" || target.IsLoopback()
	s.withVariables = append(s.withVariables, v)
}

func (s *serverReader) readHeaders(headers file.Value) {
	for _, v := range headers.Entries() {
		if !headerName.MatchString(v.Key()) { // not quoted, since it may hold the value
			v.FaultOnLine("headers: write each as `Name: value`")
		} else {
			s.Headers[v.Key()] = file.TrimLineBreak(s.text(v))
		}
	}
}

// text reads a value of env or headers. An entry that was copied from an agent's file may have a secret written out.
func (s *serverReader) text(v file.Value) secret.Text {
	text := v.Text()
	if token := strings.TrimPrefix(text, "Bearer "); len(mcpserver.References(text)) == 0 && secret.InVariable(token, v.Key()) {
		v.KeepSecret(token)
	}
	s.withVariables = append(s.withVariables, v)
	return secret.New(text)
}

func (s *serverReader) finish(file.Fields) {
	switch isStdio := isWord(s.kind, "stdio"); {
	case s.command.Blank() && s.url.Blank():
		s.command.Missing("name the server's program, or its address", s.url)
	case !s.command.Blank() && !s.url.Blank():
		s.url.Fault("it conflicts with command; keep one of the two")
	case !s.kind.Blank() && isStdio != s.url.Blank():
		s.kind.Fault("stdio goes with a command, and the other types with a url")
	}
}

// anyServerGets reports whether a variable is in the envFrom of one of the agent's servers.
func (a *agentReader) anyServerGets(name string) bool {
	return slices.ContainsFunc(a.servers, func(s *serverReader) bool {
		_, given := s.EnvFrom[name]
		return given
	})
}

// finishServers checks the servers' variables and hides their keys. It comes after the agent's keys, which may add a variable or hide one.
func (a *agentReader) finishServers(keys file.Value) {
	plain := map[string]bool{}
	for _, v := range keys.Entries() {
		plain[v.Key()] = isWord(v, "plain")
	}
	for _, s := range a.servers {
		s.checkReferences(a.Launch.Env)
		if a.Launch.Sandbox {
			s.hideKeys(a.Launch.Keys, plain)
		}
		a.Launch.Servers = append(a.Launch.Servers, s.Server)
	}
}

func (s *serverReader) checkReferences(agents map[string]secret.Text) {
	for _, v := range s.withVariables {
		needed := mcpserver.References(v.Text())
		for _, name := range slices.Sorted(maps.Keys(needed)) {
			_, ofAgent := agents[name]
			_, ofDaemon := s.EnvFrom[name]
			_, own := s.Env[name]
			if needed[name] && !ofAgent && !ofDaemon && (!own || name == v.Key()) && name != "HOME" && name != "PATH" {
				v.Fault("the server gets no variable %s; give it `envFrom: {%[1]s: %[1]s}`, and no entry of that name in env", name)
			}
		}
	}
}

// hideKeys hides each variable of envFrom whose hosts are known: from the agent's keys, a provider, or the URL whose headers hold it.
func (s *serverReader) hideKeys(listed map[string][]reach.Pattern, plain map[string]bool) {
	env := secret.RevealAll(s.Env)
	s.Keys = map[string][]reach.Pattern{}
	for name, value := range s.EnvFrom {
		hosts := slices.Concat(listed[name], reach.KeyHosts(name, env))
		if s.secure && s.onlyInHeaders(name) {
			hosts = append(hosts, *s.Host)
		}
		if hosts != nil && !plain[name] && !secret.IsPlaceholder(value.Reveal()) {
			s.Keys[name] = hosts
		}
	}
}

// onlyInHeaders reports whether a variable goes where the proxy can put a key in, and not into the URL.
func (s *serverReader) onlyInHeaders(name string) bool {
	refers := func(text secret.Text) bool {
		_, found := mcpserver.References(text.Reveal())[name]
		return found
	}
	return !refers(s.URL) && slices.ContainsFunc(slices.Collect(maps.Values(s.Headers)), refers)
}
