package acp_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/rouse/rouse/internal/host/sandbox"
	"github.com/rouse/rouse/internal/host/turndir"
	"github.com/rouse/rouse/internal/host/workspace"
	"github.com/rouse/rouse/internal/runner/acp"
	"github.com/rouse/rouse/internal/testkit/expect"
	"github.com/rouse/rouse/internal/testkit/must"
	"github.com/rouse/rouse/wake"
)

// The operator may have denied a shared file in the program's own settings, which attach does not know.
func TestAGuestWithoutApproveAttachesNoneOfTheOperatorsFiles(t *testing.T) {
	workdir, mount := t.TempDir(), t.TempDir()
	ws := must.Get(workspace.New(workspace.Config{
		Agent: "demo", StateDir: t.TempDir(), Workdir: workdir, Mounts: []sandbox.Mount{{Path: mount}},
		Shares: map[string]workspace.Share{"webhook:shared": {Read: true}},
	}))
	claude, _ := acp.Lookup("claude")
	r := acp.New(ws, claude, acp.Options{})
	attaches := func(c wake.Conversation, folder string) bool {
		path := filepath.Join(folder, "notes.txt")
		must.Do(t, os.MkdirAll(folder, 0o700))
		must.Do(t, os.WriteFile(path, []byte("text"), 0o600))
		f, err := turndir.OpenReadable(path, r.Readable(c, wake.Grants{}))
		return err == nil && f.Close() == nil
	}
	for _, name := range []string{"webhook:open", "webhook:shared"} {
		guest := wake.Conversation{Name: name, ContextID: name, Guest: true}
		expect.Equal(t, name+" attaches from the workdir", attaches(guest, workdir), false)
		expect.Equal(t, name+" attaches from a mount", attaches(guest, mount), false)
		expect.Equal(t, name+" attaches what was sent", attaches(guest, ws.Received(guest)), true)
		own := ws.For(guest).Workdir()
		expect.Equal(t, name+" attaches from where it works", attaches(guest, own), own != workdir)
	}
	expect.Equal(t, "the operator attaches from the workdir", attaches(wake.Conversation{Name: "main"}, workdir), true)
}
