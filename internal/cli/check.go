package cli

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/rouse/rouse/internal/config"
	"github.com/rouse/rouse/internal/daemon"
	"github.com/rouse/rouse/internal/text/words"
)

func (a *app) checkCommand() *cobra.Command {
	var schema, noSecrets bool
	cmd := &cobra.Command{
		Use:   "check",
		Short: "List all that is wrong with the config file",
		Args:  arguments(0, 0),
		RunE: func(*cobra.Command, []string) error {
			if schema {
				_, err := a.out.Write(config.Schema(daemon.Catalog()))
				return err
			}
			load := config.Load
			if noSecrets {
				load = config.LoadWithoutSecrets
			}
			cfg, err := a.loadConfig(load)
			if err == nil {
				err = cfg.CheckNames()
			}
			if err == nil && !noSecrets {
				err = checkRepositories(cfg)
			}
			if err != nil {
				return err
			}
			checked := struct {
				Config    string `json:"config"`
				Agents    int    `json:"agents"`
				Schedules int    `json:"schedules"`
			}{Config: cfg.File, Agents: len(cfg.Agents)}
			for _, agent := range cfg.Agents {
				checked.Schedules += len(agent.Schedules)
			}
			return a.show(checked, fmt.Sprintf("%s is valid: %s, %s.",
				cfg.File, words.Count(checked.Agents, "agent"), words.Count(checked.Schedules, "schedule")))
		},
	}
	cmd.Flags().BoolVar(&schema, "schema", false, "print the config's JSON Schema, for an editor")
	cmd.Flags().BoolVar(&noSecrets, "no-secrets", false, "do not require the variables and repositories that the config names, as in CI")
	return cmd
}

// checkRepositories reports each job with a worktree whose workdir is not a git repository.
// The loader does not check this, since a disk that is not mounted must not keep the other jobs from running.
func checkRepositories(cfg *config.Config) (err error) {
	for _, agent := range cfg.Agents {
		for _, job := range cfg.Jobs {
			if job.Agent != agent.ID || !job.Worktree || !cfg.RunsHere(agent) {
				continue
			}
			ws, fault := daemon.Workspace(cfg, agent)
			if fault == nil {
				fault = ws.CheckOverrides(job.Overrides)
			}
			if fault != nil {
				err = errors.Join(err, fmt.Errorf("the job %s of %s: %w", job.Name, agent.ID, fault))
			}
		}
	}
	return err
}
