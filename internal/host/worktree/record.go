package worktree

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/rouse/rouse/internal/event"
)

const recordSuffix = ".json"

// A record is what rouse knows of a tree. It lies beside the tree, where no run can write.
// A tree that has none was never finished, or is being removed.
type record struct {
	event.Tree
	Base    string    `json:"base"`              // the owner's HEAD when the tree was made
	Known   []string  `json:"known"`             // the commits of the owner's branches and tags then
	Saved   string    `json:"saved,omitempty"`   // the commit that was last put on the owner's branch
	Context string    `json:"context,omitempty"` // the id of the context that works in it, until that is forgotten
	Open    bool      `json:"open,omitempty"`    // something has run in it since it was last saved
	Turns   []int64   `json:"turns,omitempty"`   // those that have entered and not left: the one that runs, and any that a kill cut off
	UsedAt  time.Time `json:"usedAt"`
}

func (r *record) changed() bool { return r.Saved != "" || r.Unsaved != "" }

func (r *record) turnsExcept(turn int64) []int64 {
	return slices.DeleteFunc(slices.Clone(r.Turns), func(id int64) bool { return id == turn })
}

func (f Folder) read(name string) (*record, error) {
	r := &record{}
	data, err := os.ReadFile(f.Path(name) + recordSuffix)
	if err == nil {
		err = json.Unmarshal(data, r)
	}
	if r.Path = f.Path(name); err != nil {
		return r, fmt.Errorf("read the record of the working tree %s: %w", name, err)
	}
	return r, nil
}

// write replaces the record atomically, and syncs it first.
func (r *record) write() error {
	draft, err := os.OpenFile(r.Path+".new", os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	if err := errors.Join(json.NewEncoder(draft).Encode(r), draft.Sync(), draft.Close()); err != nil {
		return err
	}
	return os.Rename(draft.Name(), r.Path+recordSuffix)
}

// names lists the trees, with or without a record.
func (f Folder) names() (names []string) {
	entries, _ := os.ReadDir(f.Dir) // most agents have none
	for _, entry := range entries {
		if entry.IsDir() && !strings.Contains(entry.Name(), ".") {
			names = append(names, entry.Name())
		}
	}
	return names
}

// Path returns where a tree lies, whether or not it exists.
func (f Folder) Path(name string) string { return filepath.Join(f.Dir, name) }
