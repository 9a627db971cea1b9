package workspace

import (
	"errors"
	"os"
	"slices"

	"github.com/rouse/rouse/internal/host/statedir"
)

// Erase removes all that the state folder holds of an agent, and reports whether there was anything. It leaves a
// folder that one of others uses too, as happens after a rename or on a file system that ignores letter case.
func Erase(stateDir, agent string, others []*Workspace) (found bool, err error) {
	if !isFileName(agent) {
		return false, nil
	}
	for _, path := range statedir.Owned(stateDir, agent) {
		info, statErr := os.Stat(path)
		inUse := statErr == nil && slices.ContainsFunc(others, func(w *Workspace) bool {
			theirs, err := os.Stat(w.dir)
			return err == nil && os.SameFile(info, theirs)
		})
		if !inUse {
			found, err = true, errors.Join(err, removeAll(path))
		}
	}
	return found, err
}
