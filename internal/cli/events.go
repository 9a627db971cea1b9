package cli

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"time"

	"github.com/spf13/cobra"

	"github.com/rouse/rouse/internal/api"
	"github.com/rouse/rouse/internal/api/client"
	"github.com/rouse/rouse/internal/text/display"
)

func (a *app) eventsCommand() *cobra.Command {
	var limit int
	var follow bool
	cmd := &cobra.Command{
		Use:               "events [AGENT]",
		SuggestFor:        []string{"log", "logs"},
		Short:             "Show the latest events: all that fired, was skipped, held, booked or alerted",
		Long:              "Show the latest events, oldest first. With --json each is one line.",
		Args:              arguments(0, 1),
		ValidArgsFunction: a.complete(agentIDs),
		RunE: a.withDaemon(func(ctx context.Context, c *client.Client, args []string) error {
			if err := checkLimit(limit, math.MaxInt); err != nil {
				return err
			}
			return a.events(ctx, c, optional(args), limit, follow)
		}),
	}
	cmd.Flags().IntVarP(&limit, "limit", "n", 1000, "how many past events to show")
	cmd.Flags().BoolVarP(&follow, "follow", "f", false, "go on showing events as they happen, across restarts of the daemon")
	return cmd
}

func (a *app) events(ctx context.Context, c *client.Client, agent string, limit int, follow bool) error {
	now, err := daemonNow(ctx, c)
	if err != nil {
		return err
	}
	past, err := c.Events(ctx, agent, limit)
	if err != nil {
		return err
	}
	var last int64
	for _, e := range past {
		if err := a.showEvent(e, now.Location()); err != nil {
			return err
		}
		last = e.ID
	}
	if !follow {
		if len(past) == limit && !a.json {
			a.note("These are the latest %d; --limit shows more.", limit)
		}
		return nil
	}

	ctx, stop := untilSignal(ctx)
	defer stop()
	for u, err := range c.Follow(ctx, agent, last) {
		switch {
		case ctx.Err() != nil:
			return nil // Ctrl-C is how following ends
		case u.Lost != nil:
			a.note("The daemon has gone; waiting for it to come back.")
		case u.Event != nil:
			err = a.showEvent(*u.Event, now.Location())
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (a *app) showEvent(e api.Event, zone *time.Location) error {
	subject := cmp.Or(listedAs(e.Schedule, e.Title), e.Agent, e.Channel, "rouse")
	if e.Turn != 0 {
		subject += fmt.Sprint(" #", e.Turn)
	}
	return a.show(e, fmt.Sprintf("%s  %-11s  %-20s  %s", display.Time(e.Time.Time, zone), e.Type, subject, display.Line(e.Text, 1000)))
}
