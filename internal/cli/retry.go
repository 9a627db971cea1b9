package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/rouse/rouse/internal/api"
	"github.com/rouse/rouse/internal/api/client"
	"github.com/rouse/rouse/internal/text/words"
)

func (a *app) retryCommand() *cobra.Command {
	return a.onFailed(&cobra.Command{
		Use:   "retry (TURN | --agent AGENT)",
		Short: "Try a failed turn again now",
		Long: "Try a failed turn again now. A message that has failed for good gets its attempts back, and one that\n" +
			"awaits its next attempt waits no longer. --agent retries all messages that have failed for good. Of a\n" +
			"repeating schedule's runs it retries only the latest, unless the schedule has since succeeded or been\n" +
			"resumed.",
	}, "Queued %s again.", (*client.Client).Retry, (*client.Client).RetryFailed)
}

func (a *app) dismissCommand() *cobra.Command {
	return a.onFailed(&cobra.Command{
		Use:   "dismiss (TURN | --agent AGENT)",
		Short: "Give up failed messages for good",
		Long:  "Give up failed messages for good. Until it is retried or dismissed, a failed message is kept, whatever\nthe retention. `rouse history --failed` lists them.",
	}, "Dismissed %s.", (*client.Client).DismissTurn, (*client.Client).Dismiss)
}

// A failedCall acts on the failed messages of a turn or of an agent.
type failedCall[T int64 | string] func(*client.Client, context.Context, T) (api.Count, error)

// onFailed fills in a command that takes a turn or an agent. done formats its result, with %s for the count.
func (a *app) onFailed(cmd *cobra.Command, done string, onTurn failedCall[int64], onAgent failedCall[string]) *cobra.Command {
	var agent string
	act := func(ctx context.Context, c *client.Client, args []string) (api.Count, error) {
		switch {
		case (agent == "") == (len(args) == 0):
			return api.Count{}, usageError(cmd, errors.New("give either a turn's number or --agent"))
		case agent != "":
			return onAgent(c, ctx, agent)
		}
		turn, err := parseTurn(args[0])
		if err != nil {
			return api.Count{}, err
		}
		return onTurn(c, ctx, turn)
	}
	cmd.Args = arguments(0, 1)
	cmd.RunE = a.withDaemon(func(ctx context.Context, c *client.Client, args []string) error {
		n, err := act(ctx, c, args)
		if err != nil {
			return err
		}
		return a.show(n, fmt.Sprintf(done, words.Count(n.Count, "message")))
	})
	cmd.Flags().StringVar(&agent, "agent", "", cmd.Name()+" all failed messages of this `AGENT`")
	return cmd
}
