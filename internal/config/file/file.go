// Package file reads a YAML file of settings. A [Section] declares keys once, for
// both reading and the JSON Schema. Reading goes on past a fault, so that all that
// is wrong is listed at once, each fault with its line and a likely fix.
package file

import (
	"slices"

	"github.com/rouse/rouse/internal/text/refusal"
	"github.com/rouse/rouse/internal/text/secret"
)

// Environment is what a file takes from the environment.
type Environment struct {
	Variables []string      // the names of those that it needs, sorted
	Secrets   []secret.Text // the longest first; no stand-in is among them
}

// Read gives the whole of the file at path to read. The error for a wrong file is a
// refusal whose text has a line, "FILE:LINE: …", for each fault.
func Read(path string, policy SecretPolicy, read func(root Value)) (Environment, error) {
	src, err := newSource(path)
	if err != nil {
		return Environment{}, err
	}
	src.policy = policy
	text, whole, err := readText(path)
	if err != nil {
		return Environment{}, err
	}
	if !whole {
		return Environment{}, refusal.TooLarge.Errorf("%s is larger than 32 MiB, the limit for a config; move schedules to files for include, and long prompts to a bodyFile", path)
	}
	if root, ok := src.parse(text); ok {
		read(root)
	}
	env := Environment{slices.Compact(slices.Sorted(slices.Values(src.variables))), src.sortedSecrets()}
	if policy == AllowUnset {
		env.Secrets = slices.DeleteFunc(env.Secrets, IsUnset)
	}
	return env, src.err()
}

// File returns the absolute path of the file that v is in.
func (v Value) File() string { return v.src.file }
