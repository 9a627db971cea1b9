package config

import (
	"fmt"
	"slices"

	"github.com/rouse/rouse/internal/channel"
	"github.com/rouse/rouse/internal/config/file"
	"github.com/rouse/rouse/internal/text/refusal"
	"github.com/rouse/rouse/wake"
)

// A Job is a schedule or a channel that has overrides.
type Job struct {
	Agent string
	Name  string // the schedule's, or the channel's address
	wake.Overrides
}

// A givenJob is a job, and the values on which its faults are reported.
type givenJob struct {
	Job
	keys channel.Overrides
}

func (d *scheduleReader) finishOverrides(file.Fields) {
	if d.overrides.Freshens(d.context) {
		d.Overrides = d.overrides.Overrides
	}
}

// noteJob keeps a job's overrides for [topReader.checkJobs], if it has any.
func (r *topReader) noteJob(agent, name string, o channel.Overrides) {
	if o.Overrides != (wake.Overrides{}) {
		r.jobs = append(r.jobs, givenJob{Job{agent, name, o.Overrides}, o})
	}
}

// checkJobs refuses the overrides that their agents cannot have. It waits until all agents are read.
func (r *topReader) checkJobs() {
	seen := map[Job]bool{}
	for _, job := range r.jobs {
		i := slices.IndexFunc(r.Agents, func(a Agent) bool { return a.ID == job.Agent })
		unnamed := Job{Agent: job.Agent, Overrides: job.Overrides}
		if i < 0 || job.Agent == "" || r.StateDir == "" || seen[unnamed] {
			continue
		}
		if err := r.catalog.CheckModel(r.Agents[i], job.Model); err != nil {
			job.keys.ModelKey.Fault("%v", err)
		}
		if errs := refusal.Split(r.checkWorkdir(r.Agents[i], job.Workdir)); len(errs) > 0 {
			job.keys.WorkdirKey.Fault("%v", errs[0])
		}
		r.Jobs, seen[unnamed] = append(r.Jobs, job.Job), true
	}
}

// CheckModel refuses a job's model if its agent's runner takes none.
func (c Catalog) CheckModel(agent Agent, model string) error {
	if runner, known := c.Runner(agent.Launch.Runner); known && model != "" && !runner.Model && !runner.Endpoint {
		return fmt.Errorf("%s has the %s runner, which takes no model", agent.ID, runner.Name)
	}
	return nil
}

func (c *Config) checkWorkdir(agent Agent, dir string) error {
	w, err := c.bareWorkspace(agent)
	if err != nil || dir == "" {
		return nil //nolint:nilerr // that is reported as the agent's fault
	}
	return w.CheckWorkdir(dir)
}
