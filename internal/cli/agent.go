package cli

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/rouse/rouse/internal/api"
	"github.com/rouse/rouse/internal/api/client"
	"github.com/rouse/rouse/internal/text/advice"
	"github.com/rouse/rouse/internal/text/display"
	"github.com/rouse/rouse/internal/text/words"
)

func (a *app) lsCommand() *cobra.Command {
	return &cobra.Command{
		Use:        "ls",
		SuggestFor: []string{"status", "agents", "list"},
		Short:      "List the agents: their state, next wakeup, inbox, workers and spend",
		Args:       arguments(0, 0),
		RunE: a.withDaemon(func(ctx context.Context, c *client.Client, _ []string) error {
			fault, err := c.Fault(ctx)
			if err != nil {
				return err
			}
			if fault != "" {
				a.warn("No turn can start: " + fault + ".")
			}
			agents, err := c.Agents(ctx)
			if err != nil {
				return err
			}
			rows := [][]string{{"  AGENT", "NEXT", "STATE", "INBOX", "TODAY"}}
			var notes strings.Builder
			for _, agent := range agents {
				next := "-"
				if !agent.NextAt.IsZero() {
					next = display.Countdown(time.Until(agent.NextAt.Time))
				}
				rows = append(rows, []string{"● " + agent.ID, next, agentState(agent), agentInbox(agent), agentSpend(agent)})
				notes.WriteString(agentNotes(agent))
			}
			return a.show(agents, display.Table(rows)+notes.String())
		}),
	}
}

// agentNotes words what does not fit in an agent's row. Each note begins with a line break.
func agentNotes(agent api.Agent) string {
	var notes strings.Builder
	if agent.Hold != nil {
		fmt.Fprintf(&notes, "\n%s: %s. `rouse resume %[1]s` ends the wait.", agent.ID, agent.Hold.Reason)
	}
	for _, h := range agent.Holds {
		fmt.Fprintf(&notes, "\n%s has %s waiting: %s.", agent.ID, words.Count(h.Count, "message"), h.Reason)
	}
	for _, t := range agent.Turns {
		if len(agent.Turns) > 1 {
			fmt.Fprintf(&notes, "\n%s has been in turn %d for %s, in %s", agent.ID, t.ID, display.Elapsed(time.Since(t.StartedAt.Time)), t.Conversation)
		}
	}
	for _, id := range agent.Approvals {
		fmt.Fprintf(&notes, "\n%s waits for the approval of request %d: %s.", agent.ID, id, advice.Command(advice.Decide.On(id)))
	}
	for _, w := range agent.Workers {
		fmt.Fprintf(&notes, "\n%s has had the worker '%s' running for %s: %s",
			agent.ID, w.Name, display.Elapsed(time.Since(w.StartedAt.Time)), display.Line(w.Command, 60))
	}
	return notes.String()
}

func agentState(agent api.Agent) string {
	switch {
	case len(agent.Turns) > 1:
		return "running " + words.Count(len(agent.Turns), "turn")
	case len(agent.Approvals) > 0:
		return "waiting for approval"
	case agent.Turn != nil:
		return fmt.Sprintf("running for %s in %s", display.Elapsed(time.Since(agent.Turn.StartedAt.Time)), agent.Turn.Conversation)
	case !agent.PausedUntil.IsZero():
		return "paused for " + display.Countdown(time.Until(agent.PausedUntil.Time))
	case !agent.Paused && agent.Hold != nil:
		return "held for " + display.Countdown(time.Until(agent.Hold.Until.Time))
	case agent.Paused || agent.RetryAt.IsZero():
		return agent.State
	case agent.Held > 0:
		return "held for " + display.Countdown(time.Until(agent.RetryAt.Time))
	default:
		return "retrying in " + display.Countdown(time.Until(agent.RetryAt.Time))
	}
}

func agentInbox(agent api.Agent) string {
	var parts []string
	if agent.Queued > 0 {
		parts = append(parts, fmt.Sprint(agent.Queued, " queued"))
	}
	if agent.Failed > 0 {
		parts = append(parts, fmt.Sprint(agent.Failed, " failed"))
	}
	if parts == nil {
		return "empty"
	}
	return strings.Join(parts, ", ")
}

// agentSpend words today's spend, each figure against its limit if it has one.
func agentSpend(agent api.Agent) string {
	today, limits := agent.Today, agent.Limits
	parts := []string{words.Count(today.Turns, "turn")}
	if limits.Turns > 0 {
		parts[0] = fmt.Sprintf("%d of %s", today.Turns, words.Count(limits.Turns, "turn"))
	}
	if today.Wakeups > limits.Wakeups/2 {
		parts = append(parts, fmt.Sprintf("%d of %s", today.Wakeups, words.Count(limits.Wakeups, "wakeup")))
	}
	switch {
	case limits.Tokens > 0:
		parts = append(parts, display.Tokens(today.Tokens)+" of "+display.Tokens(limits.Tokens)+" tokens")
	case today.Tokens > 0:
		parts = append(parts, display.Tokens(today.Tokens)+" tokens")
	}
	switch {
	case limits.USD > 0:
		parts = append(parts, display.USD(today.USD)+" of "+display.USD(limits.USD))
	case today.USD > 0:
		parts = append(parts, display.USD(today.USD))
	}
	return strings.Join(parts, ", ")
}

func (a *app) stopCommand() *cobra.Command {
	var turn int64
	cmd := &cobra.Command{
		Use:               "stop AGENT",
		Short:             "End an agent's running turns and its workers",
		Long:              "End an agent's running turns and its workers. A stopped turn books nothing, sends nothing and is not retried.",
		Args:              arguments(1, 1),
		ValidArgsFunction: a.complete(agentIDs),
	}
	cmd.RunE = a.withDaemon(func(ctx context.Context, c *client.Client, args []string) (err error) {
		var stopped api.Stopped
		if cmd.Flags().Changed("turn") {
			stopped, err = c.StopTurn(ctx, args[0], turn)
		} else {
			stopped, err = c.Stop(ctx, args[0])
		}
		if err != nil {
			return err
		}
		var what []string
		if len(stopped.Turns) > 0 {
			what = append(what, display.Turns(stopped.Turns))
		}
		if stopped.Workers > 0 {
			what = append(what, words.Count(stopped.Workers, "worker"))
		}
		if what == nil {
			return a.show(stopped, args[0]+" has no turn or worker running.")
		}
		return a.show(stopped, "Stopped "+strings.Join(what, " and ")+".")
	})
	cmd.Flags().Int64Var(&turn, "turn", 0, "end only this `TURN`, and no worker")
	return cmd
}

func (a *app) clearCommand() *cobra.Command {
	var which api.Clear
	cmd := &cobra.Command{
		Use:   "clear AGENT",
		Short: "Start a conversation afresh",
		Long: "Forget a conversation's history. This also ends what people started there: a running turn, its workers,\n" +
			"its appointment and any ephemeral schedules. It prints each reminder that it drops. Jobs, their chains and\n" +
			"waiting messages stay.",
		Args:              arguments(1, 1),
		ValidArgsFunction: a.complete(agentIDs),
		RunE: a.withDaemon(func(ctx context.Context, c *client.Client, args []string) error {
			cleared, err := c.Clear(ctx, args[0], which)
			if err != nil {
				return err
			}
			lines := []string{fmt.Sprintf("The conversation %s of %s is cleared.", cleared.Conversation, args[0])}
			for _, s := range cleared.Dropped {
				lines = append(lines, fmt.Sprintf("Dropped %s: %s", s.ID, s.Body))
			}
			return a.show(cleared, strings.Join(lines, "\n"))
		}),
	}
	cmd.Flags().StringVar(&which.Channel, "channel", "", "a `CHANNEL` of the conversation, or its name (default: cli)")
	return cmd
}

func (a *app) forkCommand() *cobra.Command {
	var fork api.Fork
	cmd := &cobra.Command{
		Use:               "fork AGENT NAME",
		Short:             "Start chat:NAME from a copy of a conversation",
		Long:              "Start chat:NAME from a copy of a conversation's context. It inherits no schedule, appointment,\nworker or message.",
		Args:              arguments(2, 2),
		ValidArgsFunction: a.complete(agentIDs),
		RunE: a.withDaemon(func(ctx context.Context, c *client.Client, args []string) error {
			fork.Name = args[1]
			forked, err := c.Fork(ctx, args[0], fork)
			if err != nil {
				return err
			}
			return a.show(forked, fmt.Sprintf("Forked. Go on there with: rouse send %s TEXT --channel %s", args[0], forked.Conversation))
		}),
	}
	cmd.Flags().StringVar(&fork.Channel, "channel", "", "a `CHANNEL` of the conversation to copy (default: cli)")
	return cmd
}
