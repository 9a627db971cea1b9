package cli

import (
	"errors"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/rouse/rouse/internal/api"
	"github.com/rouse/rouse/internal/config"
	"github.com/rouse/rouse/internal/host/zone"
	"github.com/rouse/rouse/internal/rules/trigger"
	"github.com/rouse/rouse/internal/text/when"
)

func (a *app) nextCommand() *cobra.Command {
	var q api.NextQuery
	var count int
	cmd := &cobra.Command{
		Use:   "next EXPR",
		Short: "Put an expression in words, with its next times",
		Long:  "Put an expression in words, with its next times. EXPR is five cron fields, @every DELAY, or a\nrecurrence rule. The times are those of a schedule that is added now, or at --after.",
		Example: `  rouse next "0 9 * * mon-fri" --zone Europe/Berlin
  rouse next "FREQ=WEEKLY;INTERVAL=2;BYDAY=MO;BYHOUR=9" --start 2027-01-04 --count 6`,
		Args: arguments(1, 7),
		RunE: func(cmd *cobra.Command, args []string) error {
			q.Expression = strings.Join(args, " ")
			counted := cmd.Flags().Changed("count")
			if counted && (count < q.Count || !cmd.Flags().Changed("limit")) {
				q.Count = count
			}
			next, err := a.nextTimes(q)
			if err != nil {
				return err
			}
			lines := []string{next.Description}
			if counted {
				lines[0] += ", " + trigger.Times(count)
			}
			for _, at := range next.Next {
				lines = append(lines, when.Show(at.Time))
			}
			if len(next.Next) == 0 {
				lines = append(lines, "It matches no date after that.")
			}
			return a.show(next, strings.Join(lines, "\n  "))
		},
	}
	cmd.Flags().StringVar(&q.TimeZone, "zone", "", "the IANA time `ZONE` (default: the config's if there is one, else the host's)")
	cmd.Flags().StringVar(&q.After, "after", "", "list the times after this `TIME`, which may be in the past (default: now)")
	cmd.Flags().IntVarP(&q.Count, "limit", "n", 5, "how many times to list")
	boundFlags(cmd, &q.StartAt, &q.EndAt, &count, &q.Calendar, &q.Roll)
	return cmd
}

// boundFlags adds the flags that bound an expression.
func boundFlags(cmd *cobra.Command, start, end *string, count *int, calendar, roll *string) {
	flags := cmd.Flags()
	flags.StringVar(start, "start", "", "do not fire before this `TIME` or date; @every and a rule count from it")
	flags.StringVar(end, "end", "", "do not fire after this `TIME`, or after the end of this date")
	flags.IntVar(count, "count", 0, "end after `N` times")
	flags.StringVar(calendar, "calendar", "", "fire only on the open days of the config's `CALENDAR`")
	flags.StringVar(roll, "roll", "", "move an occurrence from a closed day to an open one; `WAY` is next or previous")
}

// nextTimes answers a query. It reads the config only if it needs a calendar or the default zone.
func (a *app) nextTimes(q api.NextQuery) (api.Next, error) {
	switch {
	case q.Calendar != "":
		cfg, err := a.loadConfig(config.LoadWithoutSecrets)
		if err != nil {
			return api.Next{}, err
		}
		return q.Answer(time.Now().In(cfg.Zone), cfg.Calendars)
	case q.TimeZone == "":
		return q.Answer(time.Now().In(a.defaultZone()), nil)
	}
	return q.Answer(time.Now(), nil)
}

// defaultZone returns the zone that a schedule without its own would follow.
func (a *app) defaultZone() *time.Location {
	cfg, err := a.loadConfig(config.LoadWithoutSecrets)
	if err == nil {
		return cfg.Zone
	}
	if !errors.Is(err, config.ErrNotFound) {
		a.note("The config cannot be read (`rouse check` says why), so these times are in the host's zone.")
	}
	return zone.Host()
}
