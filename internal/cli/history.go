package cli

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/rouse/rouse/internal/api"
	"github.com/rouse/rouse/internal/api/client"
	"github.com/rouse/rouse/internal/event"
	"github.com/rouse/rouse/internal/text/display"
)

func (a *app) historyCommand() *cobra.Command {
	var limit int
	var failed bool
	cmd := &cobra.Command{
		Use:               "history [AGENT]",
		Short:             "Show the latest turns and their answers, oldest first",
		Args:              arguments(0, 1),
		ValidArgsFunction: a.complete(agentIDs),
		RunE: a.withDaemon(func(ctx context.Context, c *client.Client, args []string) error {
			if err := checkLimit(limit, math.MaxInt); err != nil {
				return err
			}
			now, err := daemonNow(ctx, c)
			if err != nil {
				return err
			}
			list, none := c.History, "No turn has been taken yet."
			if failed {
				list, none = c.FailedTurns, "No message is kept as failed."
			}
			turns, err := list(ctx, optional(args), limit)
			if err != nil {
				return err
			}
			texts := make([]string, len(turns))
			for i, t := range turns {
				texts[i] = turnText(t, now)
			}
			return a.show(turns, cmp.Or(strings.Join(texts, "\n"), none))
		}),
	}
	cmd.Flags().IntVarP(&limit, "limit", "n", 50, "how many turns to show")
	cmd.Flags().BoolVar(&failed, "failed", false, "only the turns whose messages wait to be retried or dismissed")
	return cmd
}

func turnHeading(t api.Turn, now time.Time) string {
	heading := []string{
		fmt.Sprint("#", t.ID), display.Time(t.StartedAt.Time, now.Location()), t.Agent, t.Status,
		display.Took(cmp.Or(t.EndedAt.Time, now).Sub(t.StartedAt.Time), t.Crashed),
	}
	if t.Attempt > 1 {
		heading = append(heading, fmt.Sprint("attempt ", t.Attempt))
	}
	if t.RetriedIn != 0 {
		heading = append(heading, fmt.Sprint("retried in #", t.RetriedIn))
	}
	if tokens := t.Usage.InputTokens + t.Usage.OutputTokens; tokens > 0 {
		heading = append(heading, display.Tokens(tokens)+" tokens")
	}
	if t.Usage.USD > 0 {
		heading = append(heading, display.USD(t.Usage.USD))
	}
	return strings.Join(heading, "  ")
}

// turnText indents all outside text, so that none can pass for the heading of a turn.
func turnText(t api.Turn, now time.Time) string {
	var text strings.Builder
	line := func(mark, s string) {
		fmt.Fprintf(&text, "  %s %s\n", mark, strings.ReplaceAll(strings.TrimSpace(s), "\n", "\n    "))
	}
	text.WriteString(turnHeading(t, now) + "\n")
	for _, m := range t.Messages {
		line(">", origin(m)+": "+display.Line(cmp.Or(m.Body, m.Enclosed), 100))
		for _, f := range m.Files {
			line("+", fileText(f))
		}
	}
	for _, call := range t.Calls {
		line("·", display.Line(call.Tool+" "+call.Input, 100))
	}
	if t.Tree != nil {
		line("+", event.Tree(*t.Tree).Summary())
	}
	if t.Reason != "" {
		line("!", t.Reason)
	}
	if len(t.Channels) > 0 {
		if t.Answer == "" && len(t.Files) == 0 {
			t.Answer = "(nothing to add)"
		}
		line("<", "to "+strings.Join(t.Channels, ", ")+": "+t.Answer)
	}
	for _, f := range t.Files {
		line("+", fileText(f))
	}
	return text.String()
}

func origin(m api.Message) string {
	switch m.Source {
	case "wakeup":
		return "wakeup " + display.Titled(m.Schedule, m.Title)
	case "result":
		return "a worker's result"
	default:
		return m.Trust + " on " + m.Channel
	}
}
