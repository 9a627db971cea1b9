package cli

import (
	"context"
	"errors"
	"io"
	"reflect"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/rouse/rouse/internal/api"
	"github.com/rouse/rouse/internal/api/client"
	"github.com/rouse/rouse/internal/text/display"
	"github.com/rouse/rouse/internal/text/when"
	"github.com/rouse/rouse/internal/text/words"
)

func (a *app) editCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "edit ID [PROMPT]",
		Short: "Change some options of a schedule, and keep the rest",
		Long: "Change only what is given. The schedule keeps its state, history and pause, and a waiting wakeup\n" +
			"gets the new prompt and channel. \"\" or 0 gives an option its default again, and --fresh=false turns\n" +
			"one off. A PROMPT of - is read from standard input. A schedule of the config is edited in its file.",
		Example: `  rouse edit demo/briefing --cron "0 8 * * mon-fri"
  rouse edit demo/briefing "Brief me on today, in five lines."
  rouse edit demo/briefing --end "" --check ""`,
		Args:              arguments(1, 2),
		Annotations:       map[string]string{takesText: "true"},
		ValidArgsFunction: a.complete(scheduleIDs),
	}
	cmd.RunE = a.withDaemon(func(ctx context.Context, c *client.Client, args []string) error {
		edit, err := a.readScheduleFlags(cmd, promptArgument(args))
		if err != nil {
			return err
		}
		if reflect.ValueOf(edit).IsZero() {
			return usageError(cmd, errors.New("say what to change, with a new prompt or a flag"))
		}
		edited, err := c.EditSchedule(ctx, args[0], edit)
		if err != nil {
			return err
		}
		return a.show(edited, display.Titled(edited.ID, edited.Title)+" is changed. "+describe(edited))
	})
	scheduleFlags(cmd)
	return cmd
}

// promptArgument returns the second argument, or nil.
func promptArgument(args []string) *string {
	if len(args) < 2 {
		return nil
	}
	return &args[1]
}

func (a *app) pauseCommand() *cobra.Command {
	var until string
	cmd := &cobra.Command{
		Use:               "pause (ID | AGENT)",
		Short:             "Keep a schedule from firing, or an agent from starting turns",
		Example:           "  rouse pause demo/briefing --until 2027-01-11\n  rouse pause demo --until 2h",
		Args:              arguments(1, 1),
		ValidArgsFunction: a.complete(agentIDs, scheduleIDs),
	}
	cmd.RunE = a.withDaemon(func(ctx context.Context, c *client.Client, args []string) error {
		if !cmd.Flags().Changed("until") {
			return a.setPaused(ctx, c, args[0], true, " is paused.")
		}
		now, err := agentNow(ctx, c, args[0])
		if err != nil {
			return err
		}
		end, err := when.Until(until, now)
		if err == nil {
			err = c.PauseUntil(ctx, args[0], end)
		}
		if err != nil {
			return err
		}
		return a.show(map[string]any{"id": args[0], "paused": true, "pausedUntil": api.Time{Time: end.UTC()}}, args[0]+" is paused until "+when.Show(end)+".")
	})
	cmd.Flags().StringVar(&until, "until", "", "resume by itself at this `TIME`, at the start of this date, or after this delay")
	return cmd
}

// agentNow returns the daemon's time in the zone of an agent, or of the agent of a schedule.
func agentNow(ctx context.Context, c *client.Client, id string) (time.Time, error) {
	now, err := daemonNow(ctx, c)
	if err != nil {
		return now, err
	}
	name, _, _ := strings.Cut(id, "/")
	agent, _ := c.Agent(ctx, name) // the call that follows says what is wrong with the id
	return now.In(when.ZoneOr(agent.TimeZone, now.Location())), nil
}

func (a *app) resumeCommand() *cobra.Command {
	return &cobra.Command{
		Use:               "resume (ID | AGENT)",
		Short:             "Let a paused schedule, or a paused or held agent, go on",
		Args:              arguments(1, 1),
		ValidArgsFunction: a.complete(agentIDs, scheduleIDs),
		RunE: a.withDaemon(func(ctx context.Context, c *client.Client, args []string) error {
			return a.setPaused(ctx, c, args[0], false, " is resumed.")
		}),
	}
}

func (a *app) setPaused(ctx context.Context, c *client.Client, id string, paused bool, done string) error {
	if err := c.Pause(ctx, id, paused); err != nil {
		return err
	}
	return a.show(map[string]any{"id": id, "paused": paused}, id+done)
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
				if _, err := io.WriteString(a.out, separator+file.Text); err != nil { // as it is, since YAML has escaped what could drive a terminal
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
