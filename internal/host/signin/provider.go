package signin

import (
	"cmp"
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/rouse/rouse/internal/rules/reach"
)

// A service is a provider that people sign in to with OAuth. Each field is a list of HOST/PATH, separated by spaces.
type service struct {
	// models are the prefixes of the URLs at which a guest may use the access token.
	// At other URLs it could create an API key, or read the owner's chats and cloud storage.
	models  string
	refresh string // the URLs at which a token is refreshed
}

const copilot = "github-copilot"

var services = map[string]service{
	// Claude Code and Codex also ask for their organisation's rules, and Codex asks where its account is served.
	"anthropic": {
		`api.anthropic.com/v1/messages api.anthropic.com/v1/models
		api.anthropic.com/api/claude_code/settings api.anthropic.com/api/claude_code/policy_limits`,
		"platform.claude.com/v1/oauth/token console.anthropic.com/v1/oauth/token",
	},
	"openai": {
		`chatgpt.com/backend-api/codex/responses chatgpt.com/backend-api/codex/models api.openai.com/v1/responses api.openai.com/v1/models
		chatgpt.com/backend-api/wham/accounts/check chatgpt.com/backend-api/wham/config/`,
		"auth.openai.com/oauth/token auth.openai.com/api/accounts/oauth/token",
	},
	"google": {"cloudcode-pa.googleapis.com/v1internal: oauth2.googleapis.com/tokeninfo", "oauth2.googleapis.com/token"},
	"xai":    {"api.x.ai/v1/chat/ api.x.ai/v1/responses api.x.ai/v1/models", "auth.x.ai/oauth2/token"},
	"kimi":   {"api.kimi.com/coding/", "auth.kimi.com/api/oauth/token"},
	// Its "access token" is a lasting key, which is never refreshed.
	"openrouter": {"openrouter.ai/api/v1/chat/ openrouter.ai/api/v1/responses openrouter.ai/api/v1/messages openrouter.ai/api/v1/models", ""},
	copilot: {
		"api.githubcopilot.com/ api.individual.githubcopilot.com/ api.business.githubcopilot.com/ api.enterprise.githubcopilot.com/",
		"api.github.com/copilot_internal/v2/token",
	},
}

// aliases give the provider for the other names that pi and opencode have for it.
var aliases = map[string]string{
	"openai-codex": "openai", "kimi-coding": "kimi", "kimi-for-coding": "kimi", "opencode-go": "opencode", "moonshotai": "moonshot",
	"moonshotai-cn": "moonshot", "minimax-cn": "minimax", "togetherai": "together", "fireworks-ai": "fireworks",
	"vercel": "ai_gateway", "vercel-ai-gateway": "ai_gateway", "zai-coding-plan": "zai",
}

func canonical(provider string) string { return cmp.Or(aliases[provider], provider) }

// keyHosts returns the API of a provider, and the gateway to it that env names.
func keyHosts(provider string, env map[string]string) []reach.Pattern {
	if provider == "google" {
		provider = "gemini"
	}
	return reach.KeyHosts(strings.ToUpper(provider)+"_API_KEY", env)
}

func (s service) hosts() (hosts []reach.Pattern) {
	for address := range strings.FieldsSeq(s.models + " " + s.refresh) {
		host, _, _ := strings.Cut(address, "/")
		hosts = append(hosts, reach.Exactly(reach.Target{Host: host, Port: 443}))
	}
	return hosts
}

// isModel reports whether a guest may use the access token at u. It refuses a path that a
// server might normalise to another, such as one with "..", an escape or a semicolon.
func (s service) isModel(u *url.URL) bool {
	plain := u.Path == path.Clean(u.Path) && !strings.ContainsAny(u.EscapedPath(), `%;\`)
	return plain && slices.ContainsFunc(strings.Fields(s.models), func(start string) bool { return strings.HasPrefix(u.Hostname()+u.Path, start) })
}

func (s service) isRefresh(u *url.URL) bool {
	return u.Scheme == "https" && slices.Contains(strings.Fields(s.refresh), u.Hostname()+u.Path)
}
