package cli

import (
	"context"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/rouse/rouse/internal/api"
	"github.com/rouse/rouse/internal/api/client"
	"github.com/rouse/rouse/internal/text/when"
)

func (a *app) pauseCommand() *cobra.Command {
	var until string
	cmd := &cobra.Command{
		Use:               "pause (ID | AGENT)",
		Short:             "Keep a schedule from firing, or an agent from starting turns",
		Example:           "  rouse pause demo/briefing --until 2027-01-11\n  rouse pause demo --until 2h",
		Args:              arguments(1, 1),
		ValidArgsFunction: a.complete(agentIDs, scheduleIDs),
	}
	cmd.RunE = a.withDaemon(func(ctx context.Context, c *client.Client, args []string) error {
		if !cmd.Flags().Changed("until") {
			return a.setPaused(ctx, c, args[0], true, " is paused.")
		}
		now, err := agentNow(ctx, c, args[0])
		if err != nil {
			return err
		}
		end, err := when.Until(until, now)
		if err == nil {
			err = c.PauseUntil(ctx, args[0], end)
		}
		if err != nil {
			return err
		}
		return a.show(map[string]any{"id": args[0], "paused": true, "pausedUntil": api.Time{Time: end.UTC()}}, args[0]+" is paused until "+when.Show(end)+".")
	})
	cmd.Flags().StringVar(&until, "until", "", "resume by itself at this `TIME`, at the start of this date, or after this delay")
	return cmd
}

// agentNow returns the daemon's time in the zone of an agent, or of the agent of a schedule.
func agentNow(ctx context.Context, c *client.Client, id string) (time.Time, error) {
	now, err := daemonNow(ctx, c)
	if err != nil {
		return now, err
	}
	name, _, _ := strings.Cut(id, "/")
	agent, _ := c.Agent(ctx, name) // the call that follows says what is wrong with the id
	return now.In(when.ZoneOr(agent.TimeZone, now.Location())), nil
}

func (a *app) resumeCommand() *cobra.Command {
	return &cobra.Command{
		Use:               "resume (ID | AGENT)",
		Short:             "Let a paused schedule, or a paused or held agent, go on",
		Args:              arguments(1, 1),
		ValidArgsFunction: a.complete(agentIDs, scheduleIDs),
		RunE: a.withDaemon(func(ctx context.Context, c *client.Client, args []string) error {
			return a.setPaused(ctx, c, args[0], false, " is resumed.")
		}),
	}
}

func (a *app) setPaused(ctx context.Context, c *client.Client, id string, paused bool, done string) error {
	if err := c.Pause(ctx, id, paused); err != nil {
		return err
	}
	return a.show(map[string]any{"id": id, "paused": paused}, id+done)
}
