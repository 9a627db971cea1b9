// Package signin reads the sign-ins that agent programs keep in the agent's home.
//
// It finds their tokens, so that those can be redacted. It also lends a sign-in to a guest:
// the guest's files hold placeholders, which the proxy replaces in calls to the model. When
// the guest refreshes a token, the daemon does so for it and updates the agent's own file.
package signin

import (
	"bytes"
	"encoding/json"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/rouse/rouse/internal/host/home"
)

const maxFile = 8 << 20

// A layout names the JSON fields in which one file keeps a sign-in. "a.b" is the field b of the object a.
type layout struct {
	program, file string
	// provider is "" if the file has one object for each provider, under that provider's name.
	provider string

	key                 string // an API key
	access, refresh, id string // OAuth's tokens
	expires             string // when the access token expires, in Unix milliseconds
	refreshed           string // when the tokens were last refreshed
	scopes              string
	private             string // other secret fields, separated by spaces; they are redacted and never lent
	public              string // the fields that are copied for a guest, separated by spaces

	sealed bool // Gemini CLI encrypts it
	mixed  bool // it also holds the program's other state, so a guest's copy is never removed
}

var layouts = []layout{{
	program: "pi", file: ".pi/agent/auth.json",
	key: "key", access: "access", refresh: "refresh", expires: "expires", scopes: "scopes",
	private: "dpopKey.d", public: "type accountId clientId availableModelIds",
}, {
	program: "opencode", file: ".local/share/opencode/auth.json",
	key: "key", access: "access", refresh: "refresh", expires: "expires", private: "token", public: "type accountId",
}, {
	program: "claude", file: ".claude/.credentials.json", provider: "anthropic",
	access: "claudeAiOauth.accessToken", refresh: "claudeAiOauth.refreshToken", expires: "claudeAiOauth.expiresAt", scopes: "claudeAiOauth.scopes",
	public: "claudeAiOauth.subscriptionType claudeAiOauth.rateLimitTier claudeAiOauth.clientId",
}, {
	program: "claude", file: ".claude.json", provider: "anthropic", key: "primaryApiKey", mixed: true,
}, {
	program: "codex", file: ".codex/auth.json", provider: "openai",
	key: "OPENAI_API_KEY", access: "tokens.access_token", refresh: "tokens.refresh_token", id: "tokens.id_token",
	refreshed: "last_refresh", public: "auth_mode tokens.account_id",
}, {
	program: "gemini", file: ".gemini/oauth_creds.json", provider: "google",
	access: "access_token", refresh: "refresh_token", expires: "expiry_date", scopes: "scope", private: "id_token", public: "token_type",
}, {
	program: "gemini", file: ".gemini/gemini-credentials.json", provider: "google", key: "token.accessToken", public: "serverName token.tokenType", sealed: true,
}}

// A Home is where an agent's program keeps its sign-ins.
type Home struct {
	home.Home
	// Program is the agent's runner. For a runner with no layout of its own, all layouts apply.
	Program string
}

var layoutsByProgram = func() map[string][]layout {
	by := map[string][]layout{}
	for _, l := range layouts {
		by[l.program] = append(by[l.program], l)
	}
	return by
}()

func (h Home) layouts() []layout {
	if own, known := layoutsByProgram[h.Program]; known {
		return own
	}
	return layouts
}

// Files returns the paths in the home that may hold a sign-in.
func (h Home) Files() (files []string) {
	for _, l := range h.layouts() {
		files = append(files, l.file)
	}
	return files
}

// HoldsMore reports whether a file of [Home.Files] also holds other state of its program's.
func HoldsMore(file string) bool {
	return slices.ContainsFunc(layouts, func(l layout) bool { return l.file == file && l.mixed })
}

// SignedIn reports whether a file holds more than the "{}" that some programs write at every start.
func (h Home) SignedIn() bool {
	return slices.ContainsFunc(h.layouts(), func(l layout) bool {
		info, err := os.Stat(h.Path(l.file))
		return !l.mixed && err == nil && info.Size() > int64(len("{}\n"))
	})
}

// read returns a file's content, or nil if there is none that its program could use.
func (h Home) read(l layout) (doc object) {
	data, _ := h.Read(l.file, maxFile) // what cannot be read decodes to nothing
	if l.sealed && data != nil {
		data = unseal(data)
	}
	return decode(data)
}

// providers returns the providers for which a file may have a sign-in.
func (l layout) providers(doc object) []string {
	if l.provider != "" {
		return []string{l.provider}
	}
	return slices.Sorted(maps.Keys(doc))
}

// entry returns the part of a file that has the fields for a provider.
func (l layout) entry(doc object, provider string) object {
	if l.provider != "" {
		return doc
	}
	entry, _ := doc[provider].(map[string]any)
	return entry
}

// An object is a JSON object.
type object map[string]any

// decode returns nil if data is not a JSON object. It keeps numbers as they are written.
func decode(data []byte) (o object) {
	decoder := json.NewDecoder(bytes.NewReader(bytes.TrimPrefix(data, []byte("\ufeff"))))
	decoder.UseNumber()
	if decoder.Decode(&o) != nil {
		return nil
	}
	return o
}

func (o object) encode() []byte {
	data, _ := json.Marshal(o) // it holds only JSON values, which cannot fail
	return data
}

func (o object) get(field string) any {
	name, rest, nested := strings.Cut(field, ".")
	if inner, _ := o[name].(map[string]any); nested {
		return object(inner).get(rest)
	}
	return o[name]
}

func (o object) text(field string) string {
	text, _ := o.get(field).(string)
	return text
}

func (o object) number(field string) int64 {
	number, _ := o.get(field).(json.Number)
	value, _ := number.Float64() // a missing one is zero
	return int64(value)
}

// set does nothing if field is "", as for one that a layout lacks, or if value is nil or "".
func (o object) set(field string, value any) {
	name, rest, nested := strings.Cut(field, ".")
	switch {
	case field == "" || value == nil || value == "":
	case nested:
		inner, ok := o[name].(map[string]any)
		if !ok {
			inner = map[string]any{}
			o[name] = inner
		}
		object(inner).set(rest, value)
	default:
		o[name] = value
	}
}
