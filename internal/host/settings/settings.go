// Package settings makes a guest's copy of the settings in an agent's home.
//
// The copy has only what says which model to use, how to reach it, and what not
// to report or allow. Instructions, memory, hooks, plugins, MCP servers and keys
// are the operator's. Entries are listed to be kept, so a new one is left out.
package settings

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/tailscale/hujson"

	"github.com/rouse/rouse/internal/host/home"
)

const maxFile = 256 << 10 // which also bounds how deep the parsers go

const opencode = `$schema model small_model provider enabled_providers disabled_providers compaction autoupdate share snapshot`

// kept lists the entries to keep of each file in HOME. A dot leads into an object.
var kept = map[string]string{
	".pi/agent/models.json": `providers`,
	".pi/agent/settings.json": `defaultProvider defaultModel defaultThinkingLevel modelThinkingLevels thinkingBudgets enabledModels
		defaultTools compaction retry transport httpIdleTimeoutMs cacheWarming enableAnalytics enableInstallTelemetry`,
	".claude/settings.json": `model availableModels modelOverrides effortLevel alwaysThinkingEnabled language env
		promptSuggestionEnabled cleanupPeriodDays permissions.defaultMode permissions.ask permissions.deny`,
	".codex/config.toml": `model model_provider model_providers model_reasoning_effort model_reasoning_summary model_verbosity
		model_context_window model_auto_compact_token_limit service_tier openai_base_url chatgpt_base_url
		features web_search analytics feedback check_for_update_on_startup`,
	".config/opencode/opencode.json":  opencode,
	".config/opencode/opencode.jsonc": opencode,
	".gemini/settings.json": `model modelConfigs security.auth tools.core tools.exclude privacy telemetry.enabled
		general.enableAutoUpdate general.enableAutoUpdateNotification general.sessionRetention`,
}

// A Copy is the settings that a guest gets.
type Copy struct {
	Files map[string][]byte // by path in HOME
	// Variables are those that the files refer to, such as the key of a gateway.
	Variables []string
	// Keyless is a file from which a key was taken out, or "".
	Keyless string
}

// Paths returns every file that a [Copy] may hold.
func Paths() (paths []string) {
	for name := range kept {
		paths = append(paths, name)
	}
	return paths
}

// Read returns a guest's copy of the settings in a home. A file that cannot be
// read is an error, since without it a program would take its key to another provider.
func Read(h home.Home) (Copy, error) {
	c := Copy{Files: map[string][]byte{}}
	for name := range kept {
		data, err := h.Read(name, maxFile+1)
		if len(data) > maxFile {
			err = fmt.Errorf("it is over %d KiB", maxFile>>10)
		} else if err == nil && len(strings.TrimSpace(string(data))) > 0 {
			err = c.add(name, data)
		}
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return c, fmt.Errorf("copy the settings in %s for a guest: %w", h.Path(name), err)
		}
	}
	return c, nil
}

func (c *Copy) add(name string, data []byte) (err error) {
	decode, encode := decodeJSON, json.Marshal
	if path.Ext(name) == ".toml" {
		decode, encode = toml.Unmarshal, toml.Marshal
	}
	var all map[string]any
	if decode([]byte(strings.TrimPrefix(string(data), "\ufeff")), &all) != nil {
		return errors.New("it has a syntax error; mend or remove it") // the parser's own words may quote a key
	}
	some := map[string]any{}
	for entry := range strings.FieldsSeq(kept[name]) {
		pick(all, some, entry)
	}
	var s keyFilter
	s.object(some, false)
	if c.Variables = append(c.Variables, s.variables...); s.foundKey {
		c.Keyless = name
	}
	c.Files[name], err = encode(some)
	return err
}

// decodeJSON also takes comments and trailing commas, as most of the programs do.
func decodeJSON(data []byte, v any) error {
	data, err := hujson.Standardize(append(data, '\n'))
	if err != nil {
		return err
	}
	return json.Unmarshal(data, v)
}

// pick copies one entry, if it is there.
func pick(from, to map[string]any, entry string) {
	name, rest, nested := strings.Cut(entry, ".")
	value, found := from[name]
	inner, isObject := value.(map[string]any)
	switch {
	case found && !nested:
		to[name] = value
	case isObject:
		if to[name] == nil {
			to[name] = map[string]any{}
		}
		pick(inner, to[name].(map[string]any), rest)
	}
}
