package workspace

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/rouse/rouse/internal/host/sandbox"
	"github.com/rouse/rouse/internal/host/statedir"
	"github.com/rouse/rouse/internal/rules/tools"
	"github.com/rouse/rouse/wake"
)

// Received returns the folder with the files that people have sent in a conversation. Every process of
// that conversation has it mounted, so one that is running already also finds the files that arrive later.
func (w *Workspace) Received(c wake.Conversation) string {
	if c.Guest {
		return filepath.Join(w.guestDir(c), "received")
	}
	return filepath.Join(w.dir, "received", folderName(c.Name))
}

// FileDir is [wake.FileRunner.FileDir], for a runner whose agent runs here.
func (w *Workspace) FileDir(c wake.Conversation) string {
	if c.Guest {
		return w.Received(c)
	}
	return filepath.Join(w.Received(c), folderName(c.ContextID))
}

// Folders returns the folders that a turn without approve may read: the workdir, the mounts, and last [Workspace.Received].
func (w *Workspace) Folders(c wake.Conversation) []string {
	return append(w.For(c).workFolders(), w.Received(c))
}

// GuestFolders returns the folders that belong to a guest's conversation alone.
func (w *Workspace) GuestFolders(c wake.Conversation) []string {
	return []string{filepath.Join(w.guestDir(c), "work"), w.Received(c)}
}

// Readable returns what a program with reading tools can read in a turn. With approve it has a shell, and so can read anything.
func (w *Workspace) Readable(c wake.Conversation, approve bool) tools.Readable {
	if approve {
		return tools.Readable{Anything: true}
	}
	return tools.Readable{Folders: w.Folders(c)}
}

// showReceived adds a conversation's files to a box, read-only.
func (w *Workspace) showReceived(box *sandbox.Box, c wake.Conversation) error {
	if c.Name == "" {
		return nil
	}
	box.Own = append(box.Own, sandbox.Mount{Path: w.Received(c)})
	return makeWritableDir(w.Received(c))
}

// PruneReceived removes the files that were put in any agent's folder before cutoff.
func PruneReceived(stateDir string, cutoff time.Time) (err error) {
	agents := statedir.Agents(stateDir)
	for _, pattern := range []string{"*/received/*/*/*", "*/guests/*/received/*"} {
		folders, _ := fs.Glob(os.DirFS(agents), pattern) // the pattern is well formed
		for _, folder := range folders {
			folder = filepath.Join(agents, folder)
			if info, statErr := os.Lstat(folder); statErr == nil && info.ModTime().Before(cutoff) {
				err = errors.Join(err, os.RemoveAll(folder))
			}
		}
	}
	return err
}
