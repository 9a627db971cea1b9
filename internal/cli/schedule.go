package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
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

func (a *app) scheduleCommand() *cobra.Command {
	var s api.NewSchedule
	cmd := &cobra.Command{
		Use:   "schedule AGENT PROMPT (--cron EXPR | --after DELAY | --at TIME | --follows ID)",
		Short: "Add a schedule, and print its id",
		Long:  "Add a schedule, and print its id. The same --name again replaces that schedule, which keeps its\npause and its waiting wakeup. A PROMPT of - is read from standard input.",
		Example: `  rouse schedule demo "Brief me on today." --cron "0 9 * * mon-fri" --name briefing
  rouse schedule demo "Look at the deploy again." --after 3m
  rouse schedule demo "Was the certificate renewed?" --at "2027-01-05 09:00"`,
		Args:              arguments(1, 2),
		Annotations:       map[string]string{takesText: "true"},
		ValidArgsFunction: a.complete(agentIDs),
	}
	cmd.RunE = a.withDaemon(func(ctx context.Context, c *client.Client, args []string) error {
		given, err := a.readScheduleFlags(cmd, promptArgument(args))
		if err != nil {
			return err
		}
		if check := given.Check; check != nil && len(check.Command) == 0 && check.WakeOn == nil && check.Timeout == nil && check.OKExitCodes == nil {
			given.Check = nil // an empty --check is none
		}
		switch {
		case given.Body == nil:
			return usageError(cmd, errors.New("an argument is missing: give a PROMPT, or --body-file"))
		case given.Count != nil && *given.Count < 1:
			return errors.New("--count must be 1 or more; leave it out for no limit")
		case given.Check != nil && len(given.Check.Command) == 0:
			return errors.New("each of --wake-on, --ok-exit-codes and --check-timeout is about a check, so it needs --check")
		}
		s.Agent, s.Body, s.ScheduleOptions = args[0], *given.Body, given.ScheduleOptions
		s.Cron, s.After, s.At, s.Follows = given.Cron, given.After, given.At, given.Follows
		added, err := c.AddSchedule(ctx, s)
		if err != nil {
			return err
		}
		if !a.json {
			defer a.note("%s", describeAdded(added))
		}
		return a.show(added, added.ID)
	})
	scheduleFlags(cmd)
	cmd.Flags().StringVar(&s.Name, "name", "", "its `NAME` (default: a hash of its content)")
	cmd.Flags().BoolVar(&s.Paused, "paused", false, "keep it from firing until it is resumed")
	return cmd
}

// describeAdded is like [describe] for a schedule that was just added, and also says what that replaced.
func describeAdded(added api.AddedSchedule) string {
	old := added.Replaced
	if old == nil && added.State == "paused" {
		return added.Description + ". It is paused. `rouse resume " + display.Word(added.ID) + "` lets it fire."
	} else if old == nil {
		return describe(added.Schedule)
	}
	replaced := fmt.Sprintf("It replaced the schedule of that name (%s, on %s): %q\n", cmp.Or(old.Expression, old.Kind), old.Channel, display.Line(old.Body, 200))
	return replaced + describe(added.Schedule)
}

// describe says when a schedule fires, and where its answers go.
func describe(s api.Schedule) string {
	switch {
	case !s.PausedUntil.IsZero():
		return fmt.Sprintf("%s. It is still paused, until %s.", s.Description, when.Show(s.PausedUntil.In(zoneOf(s))))
	case s.State == "paused":
		return s.Description + ". It is still paused. `rouse resume " + display.Word(cmp.Or(s.WaitsFor, s.ID)) + "` lets it fire again."
	case s.State == "due":
		return "It has fired, and its turn has not ended."
	case s.Follows != "":
		return fmt.Sprintf("It fires %s. Answers go to %s.", s.Description, s.Channel)
	}
	next := fmt.Sprintf("%s (in %s)", when.Show(s.NextAt.In(zoneOf(s))), display.Countdown(time.Until(s.NextAt.Time)))
	if s.Expression != "" {
		return fmt.Sprintf("%s. Next: %s. Answers go to %s.", cmp.Or(s.Description, s.Expression), next, s.Channel)
	}
	return fmt.Sprintf("It fires once: %s. The answer goes to %s.", next, s.Channel)
}

// listedAs returns a schedule's id, with its title cut to fit a table.
func listedAs(id, title string) string { return display.Titled(id, display.Line(title, 40)) }

func zoneOf(s api.Schedule) *time.Location { return when.ZoneOr(s.TimeZone, time.UTC) }

func (a *app) schedulesCommand() *cobra.Command {
	return &cobra.Command{
		Use:               "schedules [AGENT]",
		Short:             "List the schedules and appointments",
		Args:              arguments(0, 1),
		ValidArgsFunction: a.complete(agentIDs),
		RunE: a.withDaemon(func(ctx context.Context, c *client.Client, args []string) error {
			schedules, err := c.Schedules(ctx, optional(args))
			switch {
			case err != nil:
				return err
			case a.json || len(schedules) == 0:
				return a.show(schedules, "There are no schedules. `rouse schedule` adds one.")
			}
			rows := [][]string{{"ID", "TRIGGER", "IN", "NEXT", "CHANNEL", "BY", "PROMPT"}}
			for _, s := range schedules {
				trigger, in, next, by := s.Expression, display.Countdown(time.Until(s.NextAt.Time)), s.NextAt.Time, s.CreatedBy
				if s.Kind != "cron" {
					trigger = strings.TrimSpace(s.Kind + " " + s.Follows)
				}
				if s.State != "active" || next.IsZero() {
					in, next = s.State, time.Time{}
				}
				if s.WaitsFor != "" {
					in += " with " + s.WaitsFor
				}
				if !s.PausedUntil.IsZero() {
					in = "paused for " + display.Countdown(time.Until(s.PausedUntil.Time))
				}
				if s.PausedAfter > 0 {
					in = "paused after " + words.Count(s.PausedAfter, "failure")
				}
				if s.Dormant {
					in = "agent removed"
				}
				if s.InConfig {
					by = "config"
				}
				rows = append(rows, []string{listedAs(s.ID, s.Title), trigger, in, display.Time(next, zoneOf(s)), s.Channel, by, display.Line(s.Body, 40)})
			}
			return a.show(nil, display.Table(rows))
		}),
	}
}

func (a *app) unscheduleCommand() *cobra.Command {
	return &cobra.Command{
		Use:               "unschedule ID",
		Short:             "Remove a schedule or an appointment, with what it has queued",
		Args:              arguments(1, 1),
		ValidArgsFunction: a.complete(scheduleIDs),
		RunE: a.withDaemon(func(ctx context.Context, c *client.Client, args []string) error {
			removed, err := c.Unschedule(ctx, args[0])
			if err != nil {
				return err
			}
			return a.show(removed, removed.ID+" is removed.")
		}),
	}
}

func (a *app) fireCommand() *cobra.Command {
	var yes bool
	cmd := &cobra.Command{
		Use:               "fire ID",
		Short:             "Make a schedule due now",
		Long:              "Make a schedule due now. A repeating schedule keeps its next time. A one-shot is used up, so at a\nterminal it asks first.",
		Args:              arguments(1, 1),
		ValidArgsFunction: a.complete(scheduleIDs),
		RunE: a.withDaemon(func(ctx context.Context, c *client.Client, args []string) error {
			if !yes && a.canAsk() {
				if err := a.confirmUsingUp(ctx, c, args[0]); err != nil {
					return err
				}
			}
			fired, err := c.Fire(ctx, args[0])
			switch {
			case err != nil:
				return err
			case fired.Skipped:
				return a.show(fired, args[0]+" is skipped: an earlier wakeup of it has not ended yet. `rouse why "+args[0]+"` says what that waits for.")
			case fired.UsedUp:
				return a.show(fired, args[0]+" has fired, and is used up: it will not fire at its own time. `rouse why "+args[0]+"` will say what came of it.")
			}
			return a.show(fired, args[0]+" has fired. `rouse why "+args[0]+"` will say what came of it.")
		}),
	}
	cmd.Flags().BoolVarP(&yes, "yes", "y", false, "use up a one-shot without asking")
	return cmd
}

// confirmUsingUp asks the person at the terminal whether to fire a schedule, if that would use it up.
func (a *app) confirmUsingUp(ctx context.Context, c *client.Client, id string) error {
	s, err := c.Schedule(ctx, id)
	if err != nil || s.Kind == "cron" || s.NextAt.IsZero() {
		return err
	}
	if !a.confirm(fmt.Sprintf("%s fires only once, at %s. Fire it now instead?", s.ID, when.Show(s.NextAt.In(zoneOf(s))))) {
		return fmt.Errorf("%s was not fired, and keeps its time", s.ID)
	}
	return nil
}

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
