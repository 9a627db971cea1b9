package cli

import (
	"context"
	"time"

	"github.com/spf13/cobra"

	"github.com/rouse/rouse/internal/api"
	"github.com/rouse/rouse/internal/api/client"
)

// completionTimeout keeps a daemon that hangs from hanging the shell.
const completionTimeout = 2 * time.Second

// A source lists what an argument may be. Without a daemon it lists nothing.
type source func(context.Context, *client.Client) []string

// complete offers the values of sources for a command's first argument.
func (a *app) complete(sources ...source) cobra.CompletionFunc {
	return func(cmd *cobra.Command, args []string, _ string) (values []string, _ cobra.ShellCompDirective) {
		ctx, cancel := context.WithTimeout(cmd.Context(), completionTimeout)
		defer cancel()
		if c, err := a.connect(); err == nil && len(args) == 0 {
			for _, list := range sources {
				values = append(values, list(ctx, c)...)
			}
		}
		return values, cobra.ShellCompDirectiveNoFileComp
	}
}

func agentIDs(ctx context.Context, c *client.Client) []string {
	agents, _ := c.Agents(ctx)
	return api.Each(agents, func(agent api.Agent) string { return agent.ID })
}

func scheduleIDs(ctx context.Context, c *client.Client) []string {
	schedules, _ := c.Schedules(ctx, "")
	return api.Each(schedules, func(s api.Schedule) string { return s.ID })
}

func channelAddresses(ctx context.Context, c *client.Client) []string {
	channels, _ := c.Channels(ctx)
	return api.Each(channels, func(ch api.Channel) string { return ch.Channel })
}
