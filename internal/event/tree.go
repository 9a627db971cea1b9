package event

import (
	"fmt"

	"github.com/rouse/rouse/internal/text/words"
)

// A Tree is a run's working tree, in which something was changed.
type Tree struct {
	Path       string `json:"path"`
	Repository string `json:"repository"` // the owner's
	Branch     string `json:"branch"`
	Commits    int    `json:"commits"`           // how many of the run's commits are on the branch
	Unsaved    string `json:"unsaved,omitempty"` // the work that is only in the tree, in words
}

// Summary says where the run's work is.
func (t Tree) Summary() string {
	text := "the working tree is " + t.Path
	if t.Commits > 0 {
		text = fmt.Sprintf("%s on the branch %s of %s; %s", words.Count(t.Commits, "commit"), t.Branch, t.Repository, text)
	}
	if t.Unsaved != "" {
		text += ", which alone has " + t.Unsaved
	}
	return text
}

// Branch returns the name of the branch for the tree with a name.
func Branch(tree string) string { return "rouse/" + tree }
