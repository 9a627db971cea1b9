package settings

import (
	"maps"
	"net/url"
	"regexp"

	"github.com/rouse/rouse/internal/text/secret"
)

// standIn takes the place of a key. A provider with none at all would be
// unknown to its program, even one on a local server that takes any word.
const standIn = "withheld-from-guests"

var (
	keyEntry = regexp.MustCompile(`(?i)(key|key_?id|token|secret|password|credentials?|authorization|cookie)$`)
	// freeEntry names what holds values under names of the user's choice.
	freeEntry = regexp.MustCompile(`(?i)(headers|query_params|query|args|env)$`)
	// nameEntry names what holds the names of variables, in Codex's settings.
	nameEntry = regexp.MustCompile(`^env_(key|http_headers)$`)
	// reference matches a value that is taken from a variable, in pi's and opencode's spellings.
	reference = regexp.MustCompile(`^(?:Bearer )?(?:\$([A-Z_][A-Z0-9_]*)|\$\{(\w+)\}|\{env:(\w+)\})$`)
	// modelVariable matches those of Claude Code's variables that are about its model, or switch something off.
	modelVariable = regexp.MustCompile(`^(ANTHROPIC_|CLAUDE_CODE_(USE|DISABLE|MAX)_|DISABLE_|MAX_THINKING_TOKENS$|API_TIMEOUT_MS$)`)
	modelName     = regexp.MustCompile(`_MODEL$`)
)

// A keyFilter takes the API keys out of settings. It records whether it found one, and which variables they refer to.
type keyFilter struct {
	variables []string
	foundKey  bool
}

// object filters an object in place. If free is set, the user chose its names, so any value that looks like a key is taken out.
func (s *keyFilter) object(entries map[string]any, free bool) {
	for name, value := range entries {
		if env, ok := value.(map[string]any); ok && name == "env" {
			s.environment(env)
		} else if nameEntry.MatchString(name) {
			s.names(value)
		} else {
			entries[name] = s.value(name, value, free || freeEntry.MatchString(name) || keyEntry.MatchString(name))
		}
	}
}

// environment drops a key outright, since a stand-in would win over one that the guest is given.
func (s *keyFilter) environment(env map[string]any) {
	maps.DeleteFunc(env, func(name string, value any) bool {
		text, _ := value.(string)
		return !modelVariable.MatchString(name) || s.text(name, text, !modelName.MatchString(name)) != text
	})
}

func (s *keyFilter) names(value any) {
	switch v := value.(type) {
	case string:
		s.variables = append(s.variables, v)
	case map[string]any:
		for _, name := range v {
			s.names(name)
		}
	}
}

func (s *keyFilter) value(name string, value any, free bool) any {
	switch v := value.(type) {
	case string:
		return s.text(name, v, free)
	case map[string]any:
		s.object(v, free)
	case []any:
		for i := range v {
			v[i] = s.value(name, v[i], free)
		}
	}
	return value
}

func (s *keyFilter) text(name, text string, free bool) string {
	if match := reference.FindStringSubmatch(text); match != nil {
		s.variables = append(s.variables, match[1]+match[2]+match[3])
		return text
	}
	if u, err := url.Parse(text); err == nil && u.Host != "" && !keyEntry.MatchString(name) {
		if u.User == nil && !secret.InVariable(u.RawQuery) {
			return text
		}
		u.User, u.RawQuery, s.foundKey = nil, "", true
		return u.String()
	}
	if keyEntry.MatchString(name) && text != "" && !secret.IsPlaceholder(text) || free && secret.InVariable(text, name) {
		s.foundKey = true
		return standIn
	}
	return text
}
