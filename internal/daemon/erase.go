package daemon

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/rouse/rouse/internal/api"
	"github.com/rouse/rouse/internal/config"
	"github.com/rouse/rouse/internal/host/workspace"
	"github.com/rouse/rouse/internal/rules/schedule"
	"github.com/rouse/rouse/internal/text/refusal"
	"github.com/rouse/rouse/internal/text/words"
)

// Erase implements [server.Daemon]. If the running config has the agent, a reload follows,
// after which it begins anew or is gone, as the file says.
func (d *Daemon) Erase(ctx context.Context, typed string) (erased api.Erased, err error) {
	d.changing.Lock()
	defer d.changing.Unlock()
	if d.closed {
		return erased, errShuttingDown
	}
	id, unknown, err := d.storedID(ctx, typed)
	if err == nil {
		err = d.checkErasable(ctx, id)
	}
	if err != nil {
		return erased, err
	}
	ctx = context.WithoutCancel(ctx) // a client that leaves must not leave it half done
	d.stopUpkeep()
	defer d.startUpkeep()

	_, configured := d.current.Load().agents[id]
	if unknown == nil {
		err = d.engine.Erase(ctx, id)
	}
	if err == nil {
		err = d.eraseFolder(id, unknown)
	}
	if configured {
		if _, failed := d.reload(ctx); failed != nil {
			err = errors.Join(err, fmt.Errorf("%s does not run until the config is reloaded: %s", id, failed.Error()))
		}
	}
	_, configured = d.current.Load().agents[id]
	return api.Erased{ID: id, InConfig: configured}, err
}

// storedID returns the id that is stored as typed or else, if there is just one, in another letter case.
// If there is none, unknown says so. The agent may still have a folder here, if another node erased it while this one was down.
func (d *Daemon) storedID(ctx context.Context, typed string) (id string, unknown, err error) {
	if id, err = schedule.ParseName(typed); err != nil {
		return "", nil, refusal.Field("agent", err)
	}
	ids, err := d.engine.History().StoredIDs(ctx)
	switch alike := slices.DeleteFunc(slices.Clone(ids), func(stored string) bool { return !strings.EqualFold(stored, id) }); {
	case err != nil, slices.Contains(alike, id):
		return id, nil, err
	case len(alike) == 1:
		return alike[0], nil, nil
	}
	return id, refusal.Field("agent", refusal.NotFound.Errorf("nothing is stored about an agent %.80q; %s", id, words.Hint(id, ids))), nil
}

// checkErasable refuses what would leave a config's agent out of service: another node that has it, or a file that cannot be reloaded.
func (d *Daemon) checkErasable(ctx context.Context, id string) error {
	switch nodes, err := d.engine.OtherHosts(ctx, id); {
	case err != nil:
		return err
	case len(nodes) > 0:
		return refusal.Conflict.Errorf("%s is also in the config of %s; take it out there and reload, and then erase it", id, strings.Join(nodes, ", "))
	}
	now := d.current.Load()
	if _, configured := now.agents[id]; !configured {
		return nil
	}
	cfg, err := config.Load(d.options.ConfigFile, Catalog())
	if err == nil {
		err = now.checkReloadable(cfg)
	}
	if err != nil {
		return fmt.Errorf("%s is not erased, since the config could not be reloaded afterwards:\n%w", id, err)
	}
	return nil
}

// eraseFolder ends an agent's warm processes, takes it out of the wiring, and removes its folder. It returns ifNone if there is none.
func (d *Daemon) eraseFolder(id string, ifNone error) error {
	now := *d.current.Load()
	if warm, ok := now.agents[id].runner.(io.Closer); ok {
		_ = warm.Close()
	}
	now.wiring = new(*now.wiring)
	now.agents = maps.Clone(now.agents)
	delete(now.agents, id)
	d.current.Store(&now)

	switch found, err := now.removeFolder(id); {
	case err != nil:
		return fmt.Errorf("%s is erased from the store, but its folder is not; erase it again: %w", id, err)
	case !found:
		return ifNone
	}
	return nil
}

// eraseForOtherNode removes the folder of an agent that another node is erasing.
// It takes no lock, since an erasure on this node may hold that while it waits for the other.
func (d *Daemon) eraseForOtherNode(id string) error {
	now := d.current.Load()
	if now == nil {
		return errors.New("the daemon is still starting")
	}
	_, err := now.removeFolder(id)
	return err
}

// removeFolder removes an agent's folder, unless one of the wired agents works in it.
func (w *wiring) removeFolder(id string) (found bool, err error) {
	var wired []*workspace.Workspace
	for _, agent := range w.agents {
		wired = append(wired, agent.workspace)
	}
	return workspace.Erase(w.config.StateDir, id, wired)
}
