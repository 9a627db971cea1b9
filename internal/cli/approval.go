package cli

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/spf13/cobra"

	"github.com/rouse/rouse/internal/api"
	"github.com/rouse/rouse/internal/api/client"
	"github.com/rouse/rouse/internal/text/display"
)

func (a *app) approvalsCommand() *cobra.Command {
	var always bool
	cmd := &cobra.Command{
		Use:               "approvals [AGENT]",
		Short:             "List the calls that wait for your approval",
		Long:              "List the calls that wait for your approval, each in full. An agent asks where its grants have\n`approve: ask`.",
		Args:              arguments(0, 1),
		ValidArgsFunction: a.complete(agentIDs),
		RunE: a.withDaemon(func(ctx context.Context, c *client.Client, args []string) error {
			found, err := c.Approvals(ctx, optional(args), always)
			if err != nil {
				return err
			}
			none, next := "No call waits for approval.", "`rouse approve ID` allows one, and `rouse deny ID` refuses it."
			if always {
				none, next = "No call is approved for always.", "`rouse approvals revoke ID` ends one, so that its call is asked about again."
			}
			if len(found) == 0 {
				return a.show(found, none)
			}
			return a.show(found, strings.Join(append(api.Each(found, describeApproval), next), "\n\n"))
		}),
	}
	cmd.Flags().BoolVar(&always, "always", false, "list the calls that you have approved for always, instead")
	cmd.AddCommand(a.onApproval(&cobra.Command{Use: "revoke ID", Short: "Withdraw an approval that was given with --always"}, true,
		func(ctx context.Context, c *client.Client, id int64) (api.Approval, string, error) {
			r, err := c.Revoke(ctx, id)
			return r, "Revoked. This call will be asked about again.", err
		}))
	return cmd
}

func (a *app) approveCommand() *cobra.Command {
	var how api.Approve
	cmd := a.onApproval(&cobra.Command{Use: "approve ID", Short: "Allow a call that waits for approval"}, false,
		func(ctx context.Context, c *client.Client, id int64) (api.Approval, string, error) {
			r, err := c.Approve(ctx, id, how)
			return r, r.Outcome(how.Always), err
		})
	cmd.Flags().BoolVar(&how.Always, "always", false, "also each later time that this job, or else this conversation, makes this exact call")
	return cmd
}

func (a *app) denyCommand() *cobra.Command {
	return a.onApproval(&cobra.Command{Use: "deny ID", Short: "Refuse a call that waits for approval"}, false,
		func(ctx context.Context, c *client.Client, id int64) (api.Approval, string, error) {
			r, err := c.Deny(ctx, id)
			return r, r.Outcome(false), err
		})
}

// onApproval fills in a command that acts on one request: an open one, or if always is set, one that was
// approved for always. act returns the request, and a sentence on what it did.
func (a *app) onApproval(cmd *cobra.Command, always bool, act func(context.Context, *client.Client, int64) (api.Approval, string, error)) *cobra.Command {
	cmd.Args = arguments(1, 1)
	cmd.ValidArgsFunction = a.complete(func(ctx context.Context, c *client.Client) []string {
		found, _ := c.Approvals(ctx, "", always)
		return api.Each(found, func(r api.Approval) string { return fmt.Sprint(r.ID) })
	})
	cmd.RunE = a.withDaemon(func(ctx context.Context, c *client.Client, args []string) error {
		id, ok := api.ParseID(args[0])
		if !ok {
			return fmt.Errorf("a request is given by its number, not by %.40q; `rouse approvals` lists them", args[0])
		}
		r, done, err := act(ctx, c, id)
		if err != nil {
			return err
		}
		return a.show(r, describeApproval(r)+"\n"+done)
	})
	return cmd
}

// describeApproval indents the call, so that no line of it can pass for a heading.
func describeApproval(r api.Approval) string {
	heading := fmt.Sprintf("Request %d of %s, in %s", r.ID, r.Agent, cmp.Or(r.Job, r.Conversation))
	if r.Trust != "operator" {
		heading += ", for a guest (" + r.Trust + ")"
	}
	if r.State == "open" {
		heading += ", with " + display.Countdown(max(time.Until(r.ExpiresAt.Time), 1)) + " left"
	}
	return heading + ":" + strings.ReplaceAll("\n"+r.Tool+"\n"+r.Input, "\n", "\n    ")
}

// mentionApprovals prints each of an agent's requests as it is made, until stop is called.
func (a *app) mentionApprovals(ctx context.Context, c *client.Client, agent string) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	var following sync.WaitGroup
	following.Go(func() {
		shown := map[int64]bool{}
		for u, err := range c.Follow(ctx, agent, client.Now) {
			if err != nil || u.Connected == nil && (u.Event == nil || u.Event.Type != "approval") {
				continue
			}
			open, _ := c.Approvals(ctx, agent, false) // if the daemon has gone, the wait will say so
			for _, r := range open {
				if !shown[r.ID] {
					shown[r.ID] = true
					a.note("%s\n`rouse approve %d` allows it, and `rouse deny %[2]d` refuses it.", describeApproval(r), r.ID)
				}
			}
		}
	})
	return func() {
		cancel()
		following.Wait()
	}
}
