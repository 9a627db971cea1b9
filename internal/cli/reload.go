package cli

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/rouse/rouse/internal/api"
	"github.com/rouse/rouse/internal/api/client"
	"github.com/rouse/rouse/internal/text/display"
	"github.com/rouse/rouse/internal/text/words"
)

// maxChangesShown bounds each list that is printed for a person.
const maxChangesShown = 50

func (a *app) reloadCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "reload",
		Short: "Have the daemon read its config again",
		Long: "Have the daemon read its config again, and print what that added, changed and took away. A file\n" +
			"with a fault leaves the running config in force.",
		Args: arguments(0, 0),
		RunE: a.withDaemon(func(ctx context.Context, c *client.Client, _ []string) error {
			r, err := c.Reload(ctx)
			if err != nil {
				return err
			}
			return a.show(r, reloadText(r))
		}),
	}
}

func reloadText(r api.Reloaded) string {
	rows := slices.Concat(changeRows("added", r.Added), changeRows("changed", r.Changed), changeRows("taken away", r.Removed))
	if len(rows) == 0 {
		return "The config is reloaded. Nothing has changed."
	}
	text := "The config is reloaded.\n" + strings.TrimSuffix(display.Table(rows), "\n")
	if len(r.Removed) > 0 && len(r.Added) > 0 {
		text += "\nIf one of these was renamed, give it `renamedFrom: OLD` and reload, and it keeps its state and history."
	}
	return text
}

func changeRows(what string, changes []api.Change) (rows [][]string) {
	for _, c := range changes[:min(len(changes), maxChangesShown)] {
		rows = append(rows, []string{what, c.Kind + " " + c.ID, c.Detail})
	}
	if rest := len(changes) - maxChangesShown; rest > 0 {
		rows = append(rows, []string{what, fmt.Sprint(rest, " more"), "--json lists all"})
	}
	return rows
}

func (a *app) resyncCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "resync",
		Short: "Mend the schedules after the clock was ahead",
		Long: "After the clock was ahead, work out the next times of schedules, retries and deliveries again from the\n" +
			"present clock. Check first that `date` is right.",
		Args: arguments(0, 0),
		RunE: a.withDaemon(func(ctx context.Context, c *client.Client, _ []string) error {
			mended, err := c.Resync(ctx)
			switch {
			case err != nil:
				return err
			case len(mended.Schedules) == 0:
				return a.show(mended, "No schedule waits for a clock that was ahead.")
			}
			return a.show(mended, "Mended "+words.Count(len(mended.Schedules), "schedule")+". `rouse schedules` shows the next times.")
		}),
	}
}
