package daemon

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/rouse/rouse/internal/api"
	"github.com/rouse/rouse/internal/config"
	"github.com/rouse/rouse/internal/event"
	"github.com/rouse/rouse/internal/host/worktree"
	"github.com/rouse/rouse/internal/text/refusal"
	"github.com/rouse/rouse/wake"
)

// protectedPaths returns what no job's workdir may hold, beside the daemon's secrets.
func protectedPaths(cfg *config.Config) []string {
	if cfg.Backups.Dir == "" {
		return cfg.Named
	}
	return append(slices.Clip(cfg.Named), cfg.Backups.Dir)
}

// updateProtected gives the protected paths to every workspace, since a reload keeps some from the config before.
func (w *wiring) updateProtected() {
	paths := protectedPaths(&w.config)
	for _, agent := range w.agents {
		agent.workspace.Protect(paths)
	}
}

// CheckOverrides implements [server.Daemon].
func (d *Daemon) CheckOverrides(id string, o wake.Overrides) error {
	now := d.current.Load()
	wired, known := now.agents[id]
	if !known {
		return nil
	}
	settings, _ := d.engine.Agent(id) // a reload may just have removed it
	agent := config.Agent{Agent: settings, Launch: wired.launch}
	o.Worktree = o.Worktree && now.config.RunsHere(agent) // another node has its own disk
	return errors.Join(refusal.Field("model", Catalog().CheckModel(agent, o.Model)), refusal.Field("workdir", wired.workspace.CheckOverrides(o)))
}

// recoverTrees saves the commits of the runs that a kill has cut off, and names their trees in the turns' records.
func (d *Daemon) recoverTrees(ctx context.Context, w *wiring) {
	for id, agent := range w.agents {
		if !agent.workspace.HasTrees() {
			continue
		}
		err := agent.workspace.Trees().Recover(ctx, func(tree event.Tree, turns []int64) error {
			err := d.engine.RecordTree(ctx, id, turns, tree)
			d.options.Log.Info("found the work of a run that was cut off", "agent", id, "work", d.engine.Scrub(tree.Summary()))
			return err
		})
		if err != nil && ctx.Err() == nil {
			d.options.Log.Error("a working tree could not be saved, and is kept", "agent", id, "error", d.engine.Scrub(err.Error()))
		}
	}
}

// Trees implements [server.Daemon].
func (d *Daemon) Trees(ctx context.Context, agent string) ([]api.Tree, error) {
	return d.eachTree(ctx, agent, func(f worktree.Folder, booked []string) ([]worktree.Kept, error) { return f.List(booked), nil })
}

// PruneTrees implements [server.Daemon].
func (d *Daemon) PruneTrees(ctx context.Context, agent string) ([]api.Tree, error) {
	return d.eachTree(ctx, agent, func(f worktree.Folder, booked []string) ([]worktree.Kept, error) { return f.Prune(ctx, booked) })
}

func (d *Daemon) eachTree(ctx context.Context, only string, list func(f worktree.Folder, booked []string) ([]worktree.Kept, error)) ([]api.Tree, error) {
	agents, trees := d.current.Load().agents, []api.Tree{}
	for _, id := range slices.Sorted(maps.Keys(agents)) {
		if only != "" && only != id || !agents[id].workspace.HasTrees() {
			continue
		}
		booked, err := d.engine.History().BookedTrees(ctx, id)
		if err != nil {
			return nil, err
		}
		kept, err := list(agents[id].workspace.Trees(), booked)
		if err != nil {
			return nil, err
		}
		for _, k := range kept {
			k.Unsaved = d.engine.Scrub(k.Unsaved)
			trees = append(trees, api.Tree{Agent: id, Name: k.Name, TurnTree: api.TurnTree(k.Tree), UsedAt: api.Time{Time: k.UsedAt.UTC()}, InUse: k.InUse, Removed: k.Removed})
		}
	}
	return trees, nil
}
