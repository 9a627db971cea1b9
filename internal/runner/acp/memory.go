package acp

import (
	"os"
	"path/filepath"

	"github.com/rouse/rouse/internal/rules/inbox"
	"github.com/rouse/rouse/wake"
)

// memoryDir returns the folder for Claude Code's memory, or "" to leave that in the context's own folder.
// A guest's stays there, so that nothing which a guest wrote can reach another context.
func (r *Runner) memoryDir(c wake.Conversation) string {
	if !r.profile.hasMemory || c.Guest {
		return ""
	}
	return r.ws.MemoryDir(c.Name)
}

// adoptMemory fills an empty memory folder from Claude Code's default one, where a context may have left notes.
func (r *Runner) adoptMemory(c wake.Conversation) error {
	to := r.memoryDir(c)
	if entries, _ := os.ReadDir(to); to == "" || len(entries) > 0 {
		return nil
	}
	// With no sandbox all conversations shared that place. A HOME of the user's own is left as it is.
	if !r.ws.Sandboxed() && (c.Name != inbox.Main || r.ws.HasEnv("HOME")) {
		return nil
	}
	home, err := os.OpenRoot(r.journalHome(c))
	if err != nil {
		return nil // the context is new
	}
	defer home.Close()
	workdir, _ := filepath.EvalSymlinks(r.ws.Workdir())
	usual := filepath.Join(".claude/projects", claudeProject("", workdir), "memory")
	from, err := home.OpenRoot(usual)
	if err != nil {
		return nil // it has remembered nothing
	}
	defer from.Close()
	if err := copyRoot(from, to); err != nil {
		return err
	}
	return home.RemoveAll(usual)
}
