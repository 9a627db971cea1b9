package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/rouse/rouse/internal/api"
	"github.com/rouse/rouse/internal/api/client"
	"github.com/rouse/rouse/internal/text/display"
)

func (a *app) treesCommand() *cobra.Command {
	var prune bool
	cmd := &cobra.Command{
		Use:   "trees [AGENT]",
		Short: "List or prune the working trees that jobs have kept",
		Long: "List the working trees of the runs that had a worktree and changed something. --prune removes\n" +
			"those that are not in use and hold no unsaved work. Their branches stay in your repository.",
		Example:           "  rouse trees\n  rouse trees coder --prune",
		Args:              arguments(0, 1),
		ValidArgsFunction: a.complete(agentIDs),
	}
	cmd.RunE = a.withDaemon(func(ctx context.Context, c *client.Client, args []string) error {
		now, err := daemonNow(ctx, c)
		if err != nil {
			return err
		}
		list := c.Trees
		if prune {
			list = c.PruneTrees
		}
		trees, err := list(ctx, optional(args))
		switch {
		case err != nil:
			return err
		case len(trees) == 0:
			return a.show(trees, "No working tree is kept.")
		}
		rows := [][]string{{"AGENT", "BRANCH", "COMMITS", "USED", "TREE", "STATE"}}
		for _, t := range trees {
			rows = append(rows, []string{t.Agent, t.Branch, fmt.Sprint(t.Commits), display.Time(t.UsedAt.Time, now.Location()), t.Path, treeState(t)})
		}
		return a.show(trees, display.Table(rows))
	})
	cmd.Flags().BoolVar(&prune, "prune", false, "remove each tree that is not in use and holds no unsaved work")
	return cmd
}

func treeState(t api.Tree) string {
	switch {
	case t.Removed:
		return "removed"
	case t.InUse:
		return "in use"
	case t.Unsaved != "":
		return "unsaved: " + display.Line(t.Unsaved, 600)
	}
	return "saved"
}
