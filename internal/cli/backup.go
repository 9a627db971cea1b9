package cli

import (
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/rouse/rouse/internal/config"
	"github.com/rouse/rouse/internal/daemon"
	"github.com/rouse/rouse/internal/text/display"
	"github.com/rouse/rouse/internal/text/words"
)

func (a *app) backupCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "backup FILE",
		Short: "Write a copy of the store and the agents' conversations, even while the daemon runs",
		Long: "Write the SQLite store, and the conversations that agent programs keep in files, to one new file,\n" +
			"even while the daemon runs. The file appears whole and checked, or not at all. `rouse restore` puts it back.",
		Args: arguments(1, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			cfg, err := a.loadConfig(config.LoadWithoutSecrets)
			if err != nil {
				return err
			}
			if err := cfg.CheckHidden(args[0]); err != nil {
				return err
			}
			ctx, stopWatching := untilSignal(cmd.Context()) // so that Ctrl-C removes the unfinished file
			defer stopWatching()
			leftOut, err := daemon.Backup(ctx, cfg, args[0])
			if err != nil {
				return err
			}
			text := "The store and the conversations are backed up to " + args[0] + "."
			if len(leftOut) > 0 {
				text += "\nThese are left out, since they are unreadable or too large:\n" + strings.Join(leftOut, "\n")
			}
			return a.show(map[string]any{"file": args[0], "leftOut": leftOut}, text)
		},
	}
}

func (a *app) restoreCommand() *cobra.Command {
	var dryRun bool
	cmd := &cobra.Command{
		Use:   "restore FILE",
		Short: "Put a backup in place of the store, and say what will fire",
		Long: "Check a backup, and put it in place of the SQLite store and the agents' conversations. Stop the daemon\n" +
			"first. What it replaces is kept, renamed to end in .replaced-TIME.",
		Args: arguments(1, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			cfg, err := a.loadConfig(config.LoadWithoutSecrets)
			if err != nil {
				return err
			}
			ctx, stopWatching := untilSignal(cmd.Context())
			defer stopWatching()
			restored, err := daemon.Restore(ctx, cfg, args[0], dryRun)
			if err != nil {
				return err
			}
			done := "is restored"
			if dryRun {
				done = "is whole, and nothing was changed"
			}
			return a.show(restored, args[0]+" "+done+". "+restoredText(restored, cfg.Zone))
		},
	}
	cmd.Flags().BoolVar(&dryRun, "dry-run", false, "only check the backup and say what would fire, even while the daemon runs")
	return cmd
}

func restoredText(r daemon.Restored, zone *time.Location) string {
	var text strings.Builder
	fmt.Fprintf(&text, "It has %s, and %s of conversations.\n", words.Count(r.Schedules, "schedule"), words.Count(r.Files, "file"))
	for _, path := range r.SetAside {
		fmt.Fprintln(&text, "Kept aside:", path)
	}
	if r.DueCount+r.Messages+r.Deliveries == 0 {
		return text.String() + "Nothing in it is due or waiting, so nothing fires at the start."
	}
	text.WriteString("\nWhen the daemon starts on it, even if this was done since the backup:\n")
	for _, due := range r.Due {
		fmt.Fprintf(&text, "  %s fires once, for %s, unless that is past its maxLateness\n", due.ID, display.Time(due.At, zone))
	}
	if more := r.DueCount - len(r.Due); more > 0 {
		fmt.Fprintf(&text, "  and %d more\n", more)
	}
	if r.Messages > 0 {
		fmt.Fprintf(&text, "  the agents answer %s that waited\n", words.Count(r.Messages, "message"))
	}
	if r.Deliveries > 0 {
		fmt.Fprintf(&text, "  the channels get %s that waited\n", words.Count(r.Deliveries, "delivery"))
	}
	return text.String()
}

func (a *app) migrateCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "migrate",
		Short: "Copy the SQLite store to PostgreSQL",
		Long: "Copy the SQLite store in the state folder to the empty PostgreSQL database that the config's\n" +
			"databaseEnv names, and check the copy. Stop the daemon first. The SQLite store stays as it was, and\n" +
			"a copy that is cut off leaves nothing, so it can be run again.",
		Args: arguments(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			cfg, err := a.loadConfig(config.Load)
			if err != nil {
				return err
			}
			if err := daemon.Migrate(cmd.Context(), cfg); err != nil {
				return err
			}
			return a.show(struct{}{}, "The store is copied to PostgreSQL, and the copy is checked. `rouse run` now uses it.")
		},
	}
}
