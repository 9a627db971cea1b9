package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/rouse/rouse/internal/api/client"
)

func (a *app) eraseCommand() *cobra.Command {
	var yes bool
	cmd := &cobra.Command{
		Use:   "erase AGENT",
		Short: "Delete all that is stored about an agent, for good",
		Long: "Stop an agent, and delete its messages, schedules, history, spend, files and unsent answers, and its\n" +
			"folder with its sign-in and working trees. If the agent is still in the config, rouse reloads that, and\n" +
			"the agent starts with no past. Backups, logs and a workdir of your own stay. At a terminal it asks first.",
		Args:              arguments(1, 1),
		ValidArgsFunction: a.complete(agentIDs),
		RunE: a.withDaemon(func(ctx context.Context, c *client.Client, args []string) error {
			if !yes && a.canAsk() && !a.confirm("Erase all that is stored about "+args[0]+", and its folder? That cannot be undone.") {
				return fmt.Errorf("%s was not erased", args[0])
			}
			erased, err := c.Erase(ctx, args[0])
			switch {
			case err != nil:
				return err
			case erased.InConfig:
				return a.show(erased, erased.ID+" is erased. It is still in the config, so it begins anew.")
			}
			return a.show(erased, erased.ID+" is erased.")
		}),
	}
	cmd.Flags().BoolVarP(&yes, "yes", "y", false, "do not ask first")
	return cmd
}
