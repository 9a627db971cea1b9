package api

// A TurnTree says where the work of a run with a worktree is.
type TurnTree struct {
	Path       string `json:"path" doc:"The working tree."`
	Repository string `json:"repository"`
	Branch     string `json:"branch" doc:"In the repository, once the run has a commit."`
	Commits    int    `json:"commits" doc:"How many of the run's commits the branch has."`
	Unsaved    string `json:"unsaved,omitempty" doc:"The work that is only in the tree, in words."`
}

// A Tree is a working tree that is kept, as it stood when it was last saved.
type Tree struct {
	Agent string `json:"agent"`
	Name  string `json:"name"`
	TurnTree
	UsedAt  Time `json:"usedAt"`
	InUse   bool `json:"inUse" doc:"Its run has a turn, a worker or something booked."`
	Removed bool `json:"removed,omitempty" doc:"This request has pruned it."`
}
