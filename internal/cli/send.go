package cli

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/rouse/rouse/internal/api"
	"github.com/rouse/rouse/internal/api/client"
)

func (a *app) sendCommand() *cobra.Command {
	var m api.Send
	var wait bool
	var files []string
	cmd := &cobra.Command{
		Use:   "send AGENT TEXT",
		Short: "Put a message in an agent's inbox",
		Long: "Put a message in an agent's inbox, and return once it is stored. A TEXT of - is read from standard\n" +
			"input. With --wait it prints the answer, and waits through retries until there is one or the\nmessage has failed for good. With --file, TEXT may be left out.",
		Example:           `  rouse send demo "Remind me in ten minutes to stretch." --wait`,
		Args:              func(cmd *cobra.Command, args []string) error { return arguments(2-min(len(files), 1), 2)(cmd, args) },
		Annotations:       map[string]string{takesText: "true"},
		ValidArgsFunction: a.complete(agentIDs),
	}
	cmd.RunE = a.withDaemon(func(ctx context.Context, c *client.Client, args []string) (err error) {
		if m.Body, err = textArgument(cmd, optional(args[1:])); err != nil {
			return err
		}
		var sent api.Message
		if len(files) > 0 {
			sent, err = sendFiles(ctx, c, args[0], m, files)
		} else {
			sent, err = c.Send(ctx, args[0], m)
		}
		switch {
		case err != nil:
			return err
		case wait:
			return a.awaitAnswer(ctx, c, sent)
		}
		return a.show(sent, fmt.Sprintf("Message %d is in the inbox of %s.", sent.ID, sent.Agent))
	})
	cmd.Flags().StringVar(&m.Channel, "channel", "", "the `CHANNEL` that it comes from, which gets the answer (default: cli)")
	cmd.Flags().StringVar(&m.Trust, "trust", "", "its `TRUST`: operator (the default), participant or public")
	cmd.Flags().BoolVar(&m.Steer, "steer", false, "enter the running turn of its conversation, if the runner can take it")
	cmd.Flags().BoolVar(&wait, "wait", false, "wait for the answer, and print it")
	cmd.Flags().StringArrayVar(&files, "file", nil, "send the file at `PATH` with it; give it once for each file")
	cmd.MarkFlagsMutuallyExclusive("file", "steer")
	return cmd
}

// faultCheckAfter is how long a message may stand still before the daemon is asked for its health.
const faultCheckAfter = 2 * time.Second

func (a *app) awaitAnswer(ctx context.Context, c *client.Client, m api.Message) error {
	defer a.mentionApprovals(ctx, c, m.Agent)()
	for !m.Ended() {
		a.explainWait(ctx, c, m)
		stuck := time.AfterFunc(faultCheckAfter, func() {
			if fault, _ := c.Fault(ctx); fault != "" { // if the daemon has gone, the wait will say so
				a.note("The message waits, since %s.", fault)
			}
		})
		changed, err := c.AwaitChange(ctx, m)
		if stuck.Stop(); err != nil {
			return fmt.Errorf("message %d is stored, and `rouse history` will have its answer, but the wait has ended: %w", m.ID, err)
		}
		m = changed
	}
	turn, err := c.Turn(ctx, m.Turn)
	switch {
	case err != nil:
		return err
	case m.State == "failed":
		return fmt.Errorf("turn %d failed, and `rouse retry %[1]d` queues it again. The cause: %s", turn.ID, turn.Reason)
	case m.State != "done":
		return fmt.Errorf("turn %d was %s, so there is no answer", turn.ID, turn.Status)
	case turn.Status == "silent":
		return a.show(turn.Turn, "")
	case turn.Answer == "" && len(turn.Files) == 0 && !a.json:
		a.note("%s had nothing to add (turn %d).", turn.Agent, turn.ID)
	case len(turn.Files) > 0:
		defer a.note("With the answer: %s. `rouse files %d --save FOLDER` saves that.", strings.Join(api.Each(turn.Files, fileText), ", "), turn.ID)
	}
	return a.show(turn.Turn, turn.Answer)
}

// explainWait says why a wait will be long, where that is known.
func (a *app) explainWait(ctx context.Context, c *client.Client, m api.Message) {
	if m.State != "ready" && m.State != "deferred" {
		return
	}
	agent, _ := c.Agent(ctx, m.Agent) // if the daemon has gone, the wait will say so
	switch {
	case m.State == "ready" && agent.Paused:
		a.note("%s is paused, so the message waits for `rouse resume %[1]s`.", m.Agent)
	case m.State == "ready":
	case agent.Hold != nil:
		a.note("The message waits, since %s. `rouse resume %s` ends the wait.", agent.Hold.Reason, m.Agent)
	case !m.Retriable:
		a.note("The message is held at a daily limit; `rouse ls` says until when.")
	default:
		if turn, err := c.Turn(ctx, m.Turn); err == nil {
			a.note("Attempt %d failed, and will be retried: %s\nOnce that is mended, `rouse retry %d` spares the wait.", turn.Attempt, turn.Reason, turn.ID)
		}
	}
}
