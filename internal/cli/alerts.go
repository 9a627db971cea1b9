package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/charmbracelet/x/term"
	"github.com/spf13/cobra"

	"github.com/rouse/rouse/internal/api/client"
	"github.com/rouse/rouse/internal/config"
	"github.com/rouse/rouse/internal/host/statedir"
	"github.com/rouse/rouse/internal/store/db"
	"github.com/rouse/rouse/internal/store/history"
	"github.com/rouse/rouse/internal/store/sqlite"
	"github.com/rouse/rouse/internal/text/display"
	"github.com/rouse/rouse/internal/text/words"
)

// maxMentionWait is how long a command may be held up by asking for unseen alerts.
const maxMentionWait = time.Second

func (a *app) alertsCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "alerts",
		Short: "Show the alerts that you have not seen, and mark them as seen",
		Long: "Show the alerts that you have not seen, and mark them as seen. `rouse events` still has them afterwards.\n" +
			"While alerts are sent to no channel, each command at a terminal mentions the unseen ones.",
		Args: arguments(0, 0),
		RunE: a.withDaemon(func(ctx context.Context, c *client.Client, _ []string) error {
			now, err := daemonNow(ctx, c)
			if err != nil {
				return err
			}
			alerts, err := c.UnseenAlerts(ctx)
			if err != nil {
				return err
			}
			var text strings.Builder
			var last int64
			if older := alerts.Unseen - len(alerts.Latest); older > 0 {
				fmt.Fprintf(&text, "`rouse events` has the %d before these.\n", older)
			}
			for _, e := range alerts.Latest {
				fmt.Fprintf(&text, "%s  %s\n", display.Time(e.Time.Time, now.Location()), strings.ReplaceAll(e.Text, "\n", "\n  "))
				last = e.ID
			}
			if err := a.show(alerts, cmp.Or(text.String(), "There is no alert that you have not seen.")); err != nil {
				return err
			}
			return c.SeeAlerts(ctx, last)
		}),
	}
}

// mentionAlerts prints a note about unseen alerts after a command at a terminal, unless alerts are sent to a channel.
func (a *app) mentionAlerts(cmd *cobra.Command) {
	unrelated := []string{"run", "demo", "tool", "mcp", cobra.ShellCompRequestCmd}
	if !term.IsTerminal(os.Stderr.Fd()) || cmd == nil || slices.Contains(unrelated, cmd.Name()) || cmd.HasParent() && cmd.Parent().Name() == "completion" {
		return
	}
	c, err := a.connect()
	if err != nil {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), maxMentionWait)
	defer cancel()
	switch alerts, err := c.UnseenAlerts(ctx); {
	case errors.Is(err, client.ErrNotRunning):
		a.mentionStoredAlerts(ctx)
	case err == nil && alerts.SentTo == "" && len(alerts.Latest) > 0:
		a.mention(alerts.Unseen, alerts.Latest[len(alerts.Latest)-1].Text, "`rouse alerts` shows what happened")
	}
}

// mentionStoredAlerts is like mentionAlerts, but reads the SQLite store itself, since no daemon is running.
func (a *app) mentionStoredAlerts(ctx context.Context) {
	cfg, err := a.loadConfig(config.LoadWithoutSecrets)
	if err != nil || !cfg.Alerts.Local() || cfg.Database.Reveal() != "" {
		return
	}
	read := func(ctx context.Context, fn func(*db.Query)) error {
		return sqlite.Read(ctx, statedir.Store(cfg.StateDir), fn)
	}
	if unseen, latest, err := history.NewReader(read, time.Now).UnseenAlerts(ctx, 1); err == nil && len(latest) > 0 {
		a.mention(unseen, latest[0].Text, "once the daemon runs, `rouse alerts` shows what happened")
	}
}

func (a *app) mention(unseen int, latest, next string) {
	a.note("You have not seen %s; %s. The latest: %s", words.Count(unseen, "alert"), next, display.Line(latest, 100))
}
