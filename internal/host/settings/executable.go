package settings

import "strings"

// executable lists, by runner, the other files and folders from which its program loads hooks,
// plugins, MCP servers, variables or permissions. Those in a workdir lie at its top.
var executable = map[string]struct{ home, workdir string }{
	"pi":     {".pi/agent/extensions .pi/agent/mcp.json .pi/agent/bin", ".pi"},
	"claude": {".claude/agents .claude/plugins", ".claude .mcp.json"},
	"codex":  {".codex/hooks.json .codex/rules .codex/.env", ".codex"},
	"gemini": {".gemini/extensions .gemini/policies .gemini/.env .env", ".gemini .env"},
	"opencode": {
		`.opencode .config/opencode/config.json .config/opencode/plugin .config/opencode/plugins .config/opencode/tool .config/opencode/tools
		.config/opencode/agent .config/opencode/agents .config/opencode/mode .config/opencode/modes`,
		".opencode opencode.json opencode.jsonc",
	},
}

// Executable returns the paths, besides [Paths], whose content can make a runner's program run a command unasked.
func Executable(runner string) (inHome, inWorkdir []string) {
	return strings.Fields(executable[runner].home), strings.Fields(executable[runner].workdir)
}
