package workspace

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/rouse/rouse/internal/host/proxy"
	"github.com/rouse/rouse/internal/host/turndir"
)

type environment map[string]string

// environment returns the variables of an agent's process. Of the daemon's own,
// only PATH, the locale, the zone and those of [networkVariables] get through.
func (w *Workspace) environment(conversation string, extra map[string]string) environment {
	env := networkVariables(w.cfg.Env)
	for name, value := range daemonEnvironment() {
		if slices.Contains([]string{"PATH", "LANG", "LANGUAGE", "TZ"}, name) || strings.HasPrefix(name, "LC_") {
			env[name] = value
		}
	}
	if w.cfg.TimeZone != "" {
		env["TZ"] = w.cfg.TimeZone
	}
	if w.inTree() {
		env["GIT_CONFIG_SYSTEM"] = w.File(gitDefaults)
	}
	maps.Copy(env, w.cfg.Env)
	env["HOME"] = w.Home()
	maps.Copy(env, extra)
	env["PATH"] = w.binDir() + ":" + cmp.Or(env["PATH"], "/usr/local/bin:/usr/bin:/bin")
	env["ROUSE_AGENT"] = w.cfg.Agent
	env["ROUSE_CONVERSATION"] = conversation
	delete(env, turndir.Env)
	return env
}

func daemonEnvironment() environment {
	env := environment{}
	for _, entry := range os.Environ() {
		name, value, _ := strings.Cut(entry, "=")
		env[name] = value
	}
	return env
}

// proxyVariables are each read in upper case by some programs, and in lower case by others.
var proxyVariables = []string{"HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY"}

// networkVariables returns the variables that name a proxy or a certificate authority.
// Each is taken from the agent's, or else from the daemon's.
func networkVariables(agentEnv map[string]string) environment {
	env := environment{}
	for _, from := range []map[string]string{daemonEnvironment(), agentEnv} {
		for _, name := range proxyVariables {
			lower := strings.ToLower(name)
			_, hasUpper := from[name]
			if _, hasLower := from[lower]; hasUpper || hasLower {
				env[name] = cmp.Or(from[name], from[lower])
				env[lower] = env[name]
			}
		}
		for _, name := range authorityVariables {
			if value, set := from[name]; set {
				env[name] = value
			}
		}
	}
	return env
}

// useProxy has every program use the proxy at url, except for the hosts that direct lists.
func (env environment) useProxy(url, direct string) {
	for _, name := range proxyVariables {
		value := url
		if name == "NO_PROXY" {
			value = direct
		}
		env[name], env[strings.ToLower(name)] = value, value
	}
	env["NODE_USE_ENV_PROXY"] = "1"
}

// hideKeys puts each key's placeholder in its variable, and in any other that holds the key.
func (env environment) hideKeys(keys []proxy.Key) {
	for name, value := range env {
		env[name] = withPlaceholders(value, keys)
	}
	for _, k := range keys {
		env[k.Name] = k.Placeholder
	}
}

// withPlaceholders returns value with each key in it replaced by its placeholder.
func withPlaceholders(value string, keys []proxy.Key) string {
	const minLength = 12 // a shorter key may be part of another value by chance
	for _, k := range keys {
		if len(k.Value()) >= minLength {
			value = strings.ReplaceAll(value, k.Value(), k.Placeholder)
		}
	}
	return value
}

// list returns env as NAME=VALUE entries. Its error never holds a value.
func (env environment) list() ([]string, error) {
	var list []string
	for _, name := range slices.Sorted(maps.Keys(env)) {
		if before, _, found := strings.Cut(name, "="); found || name == "" {
			return nil, fmt.Errorf("the name of the environment variable %q is empty or goes on with \"=\"", before)
		}
		if strings.ContainsRune(name+env[name], 0) {
			return nil, fmt.Errorf("the environment variable %q holds a NUL byte", name)
		}
		list = append(list, name+"="+env[name])
	}
	return list, nil
}
