package home

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// programFolders are where agent programs keep their sessions, so each home needs its own. Each maps to the
// entries that are linked from the user's home. Settings files are left out, since they also choose the model.
var programFolders = map[string]string{
	".claude":          "CLAUDE.md skills agents commands rules output-styles",
	".codex":           "AGENTS.md skills prompts",
	".pi/agent":        "AGENTS.md APPEND_SYSTEM.md skills prompts",
	".gemini":          "GEMINI.md skills commands",
	".config/opencode": "AGENTS.md skills agents commands",

	".cache/claude-cli-nodejs": "", ".cache/opencode": "", ".local/share/opencode": "", ".local/state/opencode": "",
}

// ProgramFolders returns the folders in a home that belong to the agent programs.
func ProgramFolders() []string { return slices.Collect(maps.Keys(programFolders)) }

// Links returns the links to make in an agent's home for the mounts that lie in the user's home, as a map from name to
// target. No link replaces a name in keep. A program's folder is not linked itself, only the entries in [programFolders].
func Links(userHome string, mounts, keep []string) map[string]string {
	l := linker{home: userHome, keep: keep, links: map[string]string{}}
	for _, path := range slices.Sorted(slices.Values(mounts)) { // a folder before what it holds
		if name, err := filepath.Rel(userHome, path); err == nil && filepath.IsLocal(name) && name != "." {
			l.add(name)
		}
	}
	return l.links
}

type linker struct {
	home  string
	keep  []string
	links map[string]string
}

func (l linker) add(name string) {
	path := filepath.Join(l.home, name)
	covers := func(outer string) bool { return strings.HasPrefix(name+"/", outer+"/") }
	liesBelow := func(inner string) bool { return strings.HasPrefix(inner, name+"/") }
	setUp, isProgramFolder := programFolders[name]
	switch _, err := os.Lstat(path); {
	case err != nil, slices.ContainsFunc(l.keep, covers), slices.ContainsFunc(slices.Collect(maps.Keys(l.links)), covers):
	case isProgramFolder:
		for entry := range strings.FieldsSeq(setUp) {
			l.add(filepath.Join(name, entry))
		}
	case slices.ContainsFunc(append(ProgramFolders(), l.keep...), liesBelow):
		entries, _ := os.ReadDir(path) // what the daemon cannot list, the agent could not either
		for _, entry := range entries {
			l.add(filepath.Join(name, entry.Name()))
		}
	default:
		l.links[name] = path
	}
}
