package cli

import (
	"context"
	"errors"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/rouse/rouse/internal/api"
	"github.com/rouse/rouse/internal/api/client"
	"github.com/rouse/rouse/internal/config"
	"github.com/rouse/rouse/internal/host/statedir"
	"github.com/rouse/rouse/internal/report/plan"
	"github.com/rouse/rouse/internal/store/db"
	"github.com/rouse/rouse/internal/store/history"
	"github.com/rouse/rouse/internal/store/sqlite"
	"github.com/rouse/rouse/wake"
)

func (a *app) planCommand() *cobra.Command {
	const maxLimit = 1000
	var q api.PlanQuery
	var fromFile bool
	cmd := &cobra.Command{
		Use:   "plan [AGENT]",
		Short: "Show what will fire in the coming days, and its likely cost",
		Long: "Show what will fire, with clock changes and quiet hours, and the likely cost from each schedule's\n" +
			"own history. With no daemon running, or with --file, it plans the config file as it would be\n" +
			"applied. The file's secrets need not be set.",
		Example:           "  rouse plan --days 30\n  rouse plan --file -c draft.yaml",
		Args:              arguments(0, 1),
		ValidArgsFunction: a.complete(agentIDs),
		RunE: a.withDaemon(func(ctx context.Context, c *client.Client, args []string) (err error) {
			if err := checkLimit(q.Limit, maxLimit); err != nil {
				return err
			}
			q.Agent = strings.TrimSpace(optional(args))
			var p api.Plan
			if !fromFile {
				p, err = c.Plan(ctx, q)
			}
			if fromFile || errors.Is(err, client.ErrNotRunning) {
				p, err = a.planFile(ctx, q)
			}
			if err != nil {
				return err
			}
			return a.show(p, planText(p))
		}),
	}
	cmd.Flags().IntVar(&q.Days, "days", 7, "how many days to look ahead")
	cmd.Flags().IntVarP(&q.Limit, "limit", "n", 20, "how many schedules to list; the rest are only in the totals")
	cmd.Flags().BoolVar(&fromFile, "file", false, "plan the config file, even while a daemon runs")
	return cmd
}

// planFile plans the config file. It changes nothing, and reads the history from the store if there is one.
func (a *app) planFile(ctx context.Context, q api.PlanQuery) (api.Plan, error) {
	cfg, err := a.loadConfig(config.LoadWithoutSecrets)
	if err != nil {
		return api.Plan{}, err
	}
	chosen, now := cfg.Agents, time.Now().In(cfg.Zone)
	if q.Agent != "" {
		agent, err := findAgent(cfg, q.Agent)
		if err != nil {
			return api.Plan{}, err
		}
		chosen, now = []config.Agent{agent}, now.In(cfg.ZoneOf(agent))
	}
	agents := api.Each(chosen, func(agent config.Agent) wake.Agent { return agent.Agent })
	end, err := plan.End(now, q.Days)
	if err != nil {
		return api.Plan{}, err
	}
	in, path := plan.Declared(agents, cfg.Calendars, now), statedir.Store(cfg.StateDir)
	if cfg.Database.Reveal() != "" {
		a.note("The history is in PostgreSQL, and is not read for a file's plan.")
	} else if _, err := os.Stat(path); err == nil {
		if err := sqlite.Read(ctx, path, func(q *db.Query) { in.History = history.Pasts(q) }); err != nil {
			a.note("The history was not read: %v", err)
		}
	}
	return api.PlanOf(plan.Make(in, now, end, q.Limit), "file"), nil
}
