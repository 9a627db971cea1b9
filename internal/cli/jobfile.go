package cli

import (
	"context"
	"errors"
	"io"
	"math"
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/rouse/rouse/internal/api/client"
	"github.com/rouse/rouse/internal/cli/importer"
	"github.com/rouse/rouse/internal/config"
	"github.com/rouse/rouse/internal/host/zone"
	"github.com/rouse/rouse/internal/text/when"
	"github.com/rouse/rouse/internal/text/words"
)

func (a *app) importCommand() *cobra.Command {
	var zoneName, agent string
	cmd := &cobra.Command{
		Use:   "import FILE...",
		Short: "Print the jobs of OpenClaw, Hermes, Claude Code or Codex as a job file",
		Long: "Print other schedulers' jobs as a job file, for an agent's include key. This changes nothing. Whatever\n" +
			"cannot be carried over is named in a comment, and on standard error. A FILE of - is standard input.",
		Example: "  rouse import ~/.hermes/cron/jobs.json > jobs/hermes.yaml\n" +
			"  rouse import ~/.codex/automations/*/automation.toml --zone Europe/Berlin > jobs/codex.yaml\n" +
			"  openclaw automations list --all --json | rouse import - > jobs/openclaw.yaml",
		Args: arguments(1, math.MaxInt),
		RunE: func(_ *cobra.Command, paths []string) (err error) {
			o := importer.Options{Now: time.Now(), HostZone: zone.Host(), Agent: agent, Stdin: os.Stdin}
			if zoneName != "" {
				if o.Zone, err = when.Zone(zoneName); err != nil {
					return err
				}
			}
			if o.Config, err = a.loadConfig(config.LoadForWriting); errors.Is(err, config.ErrNotFound) {
				o.Config = &config.Config{}
			} else if err != nil {
				return err
			}
			result, err := importer.Import(paths, o)
			if err != nil {
				return err
			}
			if a.json {
				return a.show(result, "")
			}
			for _, line := range result.Report() {
				a.note("%s", line)
			}
			_, err = io.WriteString(a.out, result.Text)
			return err
		},
	}
	cmd.Flags().StringVar(&zoneName, "zone", "", "the time `ZONE` of jobs that name none (default: this machine's, unless the file's own times say otherwise)")
	cmd.Flags().StringVar(&agent, "agent", "", "carry over the models and folders that this `AGENT` can take (default: those that all can)")
	return cmd
}

func (a *app) exportCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "export [AGENT]",
		Short: "Print the schedules that were added at run time, as a job file",
		Long: "Print the schedules that you or the agent added at run time, as a file for include. Once it is\n" +
			"included, a reload makes them the config's, with their state. What a file cannot say is noted on stderr.",
		Example:           "  rouse export demo > jobs/added.yaml",
		Args:              arguments(0, 1),
		ValidArgsFunction: a.complete(agentIDs),
		RunE: a.withDaemon(func(ctx context.Context, c *client.Client, args []string) error {
			export, err := c.Export(ctx, optional(args))
			switch {
			case err != nil:
				return err
			case a.json:
				return a.show(export, "")
			case len(export.Files) > 1:
				defer a.note("These are the files of %s, and each needs its own: `rouse export AGENT` prints one.", words.Count(len(export.Files), "agent"))
			}
			separator := ""
			for _, file := range export.Files {
				if _, err := io.WriteString(a.out, separator+file.Text); err != nil { // YAML has already escaped what could drive a terminal
					return err
				}
				separator = "---\n"
				for _, note := range file.Notes {
					a.note("%s", note)
				}
			}
			return nil
		}),
	}
}
