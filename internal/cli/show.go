package cli

import (
	"context"
	"encoding/json"

	"github.com/spf13/cobra"

	"github.com/rouse/rouse/internal/api"
	"github.com/rouse/rouse/internal/api/client"
)

func (a *app) showCommand() *cobra.Command {
	var follow bool
	cmd := &cobra.Command{
		Use:        "show TURN",
		SuggestFor: []string{"transcript"},
		Short:      "Show a turn whole: prompt, tool calls and their results, answer, usage and deliveries",
		Long: "Show a turn whole: its prompt, each tool call with its input and result, its answer, usage and deliveries.\n" +
			"What is cut is marked. With --json it prints the turn, with its steps as \"transcript\". With --json and\n" +
			"--follow it prints one line for each step, and then one for the turn.",
		Args: arguments(1, 1),
		RunE: a.withDaemon(func(ctx context.Context, c *client.Client, args []string) error {
			id, err := parseTurn(args[0])
			if err != nil {
				return err
			}
			turn, err := c.Turn(ctx, id)
			if err != nil {
				return err
			}
			now, err := daemonNow(ctx, c)
			if err != nil {
				return err
			}
			page := &turnPage{out: a.out, now: now, open: map[int]string{}}
			if follow {
				return a.followTurn(ctx, c, turn, page)
			}
			return a.showTurn(ctx, c, turn, page)
		}),
	}
	cmd.Flags().BoolVarP(&follow, "follow", "f", false, "go on until the turn has ended")
	return cmd
}

func (a *app) showTurn(ctx context.Context, c *client.Client, turn api.TurnDetail, page *turnPage) error {
	t, err := c.Transcript(ctx, turn.ID, 0, false)
	if err != nil {
		return err
	}
	steps := api.AppendSteps([]api.Step{}, t.Steps...)
	if a.json {
		return a.show(struct {
			api.TurnDetail
			Transcript []api.Step `json:"transcript"`
		}{turn, steps}, "")
	}
	if api.EndsWithAnswer(steps, turn.Answer) {
		steps = steps[:len(steps)-1]
	}
	page.heading(turn)
	page.prompt(turn)
	page.steps(steps)
	page.ending(turn)
	return page.err
}

func (a *app) followTurn(ctx context.Context, c *client.Client, turn api.TurnDetail, page *turnPage) (err error) {
	lines := json.NewEncoder(a.out)
	if !a.json {
		page.heading(turn)
		page.prompt(turn)
	}
	for t := (api.Transcript{}); !t.Ended && page.err == nil; {
		if t, err = c.Transcript(ctx, turn.ID, t.Next, true); err != nil {
			return err
		}
		if t.Ended || turn.Prompt == "" { // a turn that has just begun may not have its prompt stored yet
			if turn, err = c.Turn(ctx, turn.ID); err != nil {
				return err
			}
		}
		if !a.json {
			page.prompt(turn)
			page.steps(t.Steps)
			continue
		}
		for _, s := range t.Steps {
			if err := lines.Encode(s); err != nil {
				return err
			}
		}
	}
	if a.json {
		return lines.Encode(turn)
	}
	page.ending(turn)
	return page.err
}
