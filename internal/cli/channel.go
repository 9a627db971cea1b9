package cli

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/rouse/rouse/internal/api"
	"github.com/rouse/rouse/internal/api/client"
	"github.com/rouse/rouse/internal/daemon"
	"github.com/rouse/rouse/internal/text/display"
	"github.com/rouse/rouse/internal/text/when"
	"github.com/rouse/rouse/internal/text/words"
)

func (a *app) channelsCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "channels",
		Short: "Show each channel's health and backlog",
		Args:  arguments(0, 0),
		RunE: a.withDaemon(func(ctx context.Context, c *client.Client, _ []string) error {
			channels, err := c.Channels(ctx)
			switch {
			case err != nil:
				return err
			case len(channels) == 0:
				return a.show(channels, "The config has no "+channelTitles()+" channel, so answers are read in `rouse history`.")
			}
			rows, advice := [][]string{{"CHANNEL", "STATE", "PENDING", "UNDELIVERED", "PROBLEM"}}, ""
			for _, ch := range channels {
				rows = append(rows, []string{ch.Channel, ch.State, fmt.Sprint(ch.Pending), fmt.Sprint(ch.Undelivered), display.Line(ch.Problem, 300)})
				if ch.Undelivered > 0 {
					advice = "\n`rouse channels backlog CHANNEL` shows what is kept, and `rouse channels retry CHANNEL` sends it again." +
						"\n`rouse channels discard CHANNEL` gives it up."
				}
			}
			return a.show(channels, display.Table(rows)+refusedRequests(channels)+advice)
		}),
	}
	add := func(use, short string, run func(ctx context.Context, c *client.Client, args []string) error) {
		cmd.AddCommand(&cobra.Command{Use: use, Short: short, Args: arguments(1, 1), ValidArgsFunction: a.complete(channelAddresses), RunE: a.withDaemon(run)})
	}
	add("test CHANNEL", "Send one line to a channel", a.testChannel)
	add("backlog CHANNEL", "Show a channel's oldest undelivered messages", a.showBacklog)
	add("retry (CHANNEL | DELIVERY)", "Send a channel's undelivered messages again, or one of them", a.redeliver)
	add("discard (CHANNEL | DELIVERY)", "Give up a channel's undelivered messages, or one of them", a.discard)
	return cmd
}

// refusedRequests returns a line for each webhook that has refused a request.
func refusedRequests(channels []api.Channel) (lines string) {
	for _, ch := range channels {
		if ch.Refused > 0 {
			lines += fmt.Sprintf("\n%s has refused %s since the daemon started. The last, at %s: %s.",
				ch.Channel, words.Count(ch.Refused, "request"), when.Show(ch.LastRefusedAt.Local()), display.Line(ch.LastRefusal, 300))
		}
	}
	return lines
}

func (a *app) testChannel(ctx context.Context, c *client.Client, args []string) error {
	if err := c.TestChannel(ctx, args[0]); err != nil {
		return err
	}
	return a.show(struct{}{}, args[0]+" took the line.")
}

func (a *app) showBacklog(ctx context.Context, c *client.Client, args []string) error {
	backlog, err := c.Deliveries(ctx, args[0], "undelivered")
	if err != nil {
		return err
	}
	pending, err := c.Deliveries(ctx, args[0], "pending")
	if err != nil {
		return err
	}
	if backlog = append(backlog, pending...); len(backlog) == 0 {
		return a.show(backlog, "Nothing waits for "+args[0]+".")
	}
	rows := [][]string{{"DELIVERY", "STATE", "ATTEMPTS", "AGENT", "TEXT"}}
	for _, d := range backlog {
		rows = append(rows, []string{d.ID, d.State, fmt.Sprint(d.Attempts), d.Agent, display.Line(d.Text, 60)})
	}
	return a.show(backlog, display.Table(rows))
}

func (a *app) redeliver(ctx context.Context, c *client.Client, args []string) error {
	retried, err := c.Redeliver(ctx, args[0])
	if err != nil {
		return err
	}
	return a.show(retried, "Sending "+words.Count(retried.Count, "delivery")+" again.")
}

func (a *app) discard(ctx context.Context, c *client.Client, args []string) error {
	discarded, err := c.Discard(ctx, args[0])
	if err != nil {
		return err
	}
	return a.show(discarded, "Discarded "+words.Count(discarded.Count, "delivery")+". Answers can still be read in `rouse history`.")
}

// channelTitles lists the kinds of channel in a sentence, in alphabetical order.
func channelTitles() string {
	var titles []string
	for _, d := range daemon.Catalog().Channels {
		titles = append(titles, d.Title)
	}
	slices.SortFunc(titles, func(a, b string) int { return strings.Compare(strings.ToLower(a), strings.ToLower(b)) })
	return words.Or(titles)
}
