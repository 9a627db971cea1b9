package importer

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/rouse/rouse/internal/config"
	"github.com/rouse/rouse/internal/daemon"
	"github.com/rouse/rouse/internal/rules/schedule"
	"github.com/rouse/rouse/internal/text/words"
	"github.com/rouse/rouse/wake"
)

var errNoAgent = errors.New("there is no config with an agent to check it against")

// providerModels match the models of the runners that speak to one provider.
var providerModels = map[string]*regexp.Regexp{
	"claude": regexp.MustCompile(`(?i)claude|opus|sonnet|haiku`),
	"codex":  regexp.MustCompile(`(?i)gpt|codex|(^|/)o\d`),
	"gemini": regexp.MustCompile(`(?i)gemini`),
}

// agents returns the one that was named, or else all. A job keeps its model and folder only if each of them can use those.
func (o Options) agents() ([]config.Agent, error) {
	var ids []string
	for _, agent := range o.Config.Agents {
		if ids = append(ids, agent.ID); strings.EqualFold(agent.ID, strings.TrimSpace(o.Agent)) {
			return []config.Agent{agent}, nil
		}
	}
	if o.Agent != "" {
		return nil, fmt.Errorf("the config has no agent %.70q; %s", o.Agent, words.Hint(o.Agent, ids))
	}
	return o.Config.Agents, nil
}

// assignOverrides gives the job its model, folder and worktree, as far as the agents can take them.
func (j *job) assignOverrides(cfg *config.Config, agents []config.Agent) {
	if j.model != "" {
		if model, err := checkModel(j.model, agents); err != nil {
			j.noteLost("the model %s, since %v; it uses the agent's", j.model, err)
		} else {
			j.Overrides.Model = model
		}
	}
	if len(j.workdirs) > 0 || j.worktree {
		j.assignFolder(cfg, agents)
	}
	if !j.Fresh && j.Overrides != (wake.Overrides{}) {
		j.note("With its own model or folder, it does not remember its earlier runs.")
	}
}

func checkModel(given string, agents []config.Agent) (model string, err error) {
	if model, err = schedule.ParseModel(given); err != nil {
		return "", err
	}
	if len(agents) == 0 {
		return "", errNoAgent
	}
	bare := true // every agent's runner has one provider, so the provider's prefix is dropped
	for _, agent := range agents {
		if err := daemon.Catalog().CheckModel(agent, model); err != nil {
			return "", err
		}
		own := providerModels[agent.Launch.Runner]
		for _, other := range providerModels {
			if own != nil && !own.MatchString(model) && other.MatchString(model) {
				return "", fmt.Errorf("%s has the %s runner, and that is another provider's model", agent.ID, agent.Launch.Runner)
			}
		}
		bare = bare && own != nil && own.MatchString(model)
	}
	if bare {
		return schedule.ParseModel(model[strings.LastIndexByte(model, '/')+1:])
	}
	return model, nil
}

// assignFolder takes a folder and its worktree together or not at all, so that no job moves from a worktree into the checkout.
func (j *job) assignFolder(cfg *config.Config, agents []config.Agent) {
	var dir string
	if len(j.workdirs) > 0 {
		dir = j.workdirs[0]
	}
	dir, err := checkFolder(dir, j.worktree, cfg, agents)
	if err != nil {
		var lost []string
		if len(j.workdirs) > 0 {
			lost = append(lost, "the folder "+strings.Join(j.workdirs, ", "))
		}
		if j.worktree {
			lost = append(lost, "a git worktree for each run")
		}
		j.noteLost("%s, since %v; it runs in the agent's workdir", strings.Join(lost, " and "), err)
		return
	}
	if j.Overrides.Workdir, j.Overrides.Worktree = dir, j.worktree; len(j.workdirs) > 1 {
		j.noteLost("the further folder %s; copy the job for it, or add it to the agent's mounts", strings.Join(j.workdirs[1:], ", "))
	}
}

func checkFolder(dir string, worktree bool, cfg *config.Config, agents []config.Agent) (_ string, err error) {
	if len(agents) == 0 {
		return "", errNoAgent
	}
	if strings.HasPrefix(dir, "~") {
		if dir, err = config.Absolute(dir); err != nil {
			return "", err
		}
	}
	if info, err := os.Stat(dir); dir != "" && (err != nil || !info.IsDir() || !filepath.IsAbs(dir)) {
		return "", errors.New("this machine has no such folder")
	}
	for _, agent := range agents {
		ws, err := daemon.Workspace(cfg, agent)
		if err == nil {
			err = ws.CheckOverrides(wake.Overrides{Workdir: dir, Worktree: worktree})
		}
		if err != nil {
			return "", err
		}
	}
	return dir, nil
}
