package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/rouse/rouse/internal/api/client"
	"github.com/rouse/rouse/internal/daemon"
	"github.com/rouse/rouse/internal/daemon/web"
	"github.com/rouse/rouse/internal/text/refusal"
)

func (a *app) openCommand() *cobra.Command {
	var printOnly bool
	cmd := &cobra.Command{
		Use:   "open",
		Short: "Open the web page in a browser, signed in",
		Args:  arguments(0, 0),
		RunE: a.withDaemon(func(ctx context.Context, c *client.Client, _ []string) error {
			stateDir, err := a.stateDir()
			if err != nil {
				return err
			}
			return a.openPage(ctx, c, stateDir, !printOnly && !a.json)
		}),
	}
	cmd.Flags().BoolVar(&printOnly, "print", false, "print the address, which holds the token, and open nothing")
	return cmd
}

// openPage opens a daemon's page, signed in. Without browse, or without a browser, it prints the address.
func (a *app) openPage(ctx context.Context, c *client.Client, stateDir string, browse bool) error {
	info, err := c.Info(ctx)
	if err != nil {
		return err
	}
	if info.Web == "" {
		return refusal.Conflict.Errorf("the web page is off; add the line `listen: 127.0.0.1:7685` to %s, and run `rouse reload`", info.Config)
	}
	if browse {
		code, err := c.NewCode(ctx)
		if err != nil {
			return err
		}
		if err = web.Browse(info.Web + "/#code=" + code.Code); err == nil {
			a.note("Opened %s in your browser.", info.Web)
			return nil
		}
		a.note("No browser could be opened: %v. Open this address, and keep it to yourself, since it signs you in:", err)
	}
	token, err := daemon.Token(stateDir)
	if err != nil {
		return err
	}
	address := web.SignedIn(info.Web, token)
	return a.show(map[string]string{"url": address}, address)
}
