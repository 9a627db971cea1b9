package daemon

import (
	"context"
	"io"
	"log/slog"
	"reflect"
	"sync"

	"github.com/rouse/rouse/internal/channel"
	"github.com/rouse/rouse/internal/config"
	"github.com/rouse/rouse/internal/engine"
	"github.com/rouse/rouse/internal/host/sandbox"
	"github.com/rouse/rouse/internal/host/signin"
	"github.com/rouse/rouse/internal/host/statedir"
	"github.com/rouse/rouse/internal/host/workspace"
	"github.com/rouse/rouse/internal/store/backup"
	"github.com/rouse/rouse/internal/text/refusal"
	"github.com/rouse/rouse/wake"
)

// A wiring is the runners and channels that one version of the config describes.
type wiring struct {
	config   config.Config // without its agents, whose schedules would stay in memory
	agents   map[string]wiredAgent
	channels map[string]wake.Channel
	apiPort  func() uint16 // where the API listens on TCP now, which no sandbox may reach
	toBackUp backup.Source
}

// A wiredAgent is what the daemon keeps of an agent. The engine has the rest.
type wiredAgent struct {
	recipe
	runner    wake.Runner
	workspace *workspace.Workspace
}

// A recipe is all that an agent's runner and workspace are made from, and that a reload can change.
type recipe struct {
	launch            config.Launch
	renamedFrom, zone string
	guests            []channel.GuestPlace
}

// wire builds what cfg describes. It takes over from old what has not changed, so
// that a reload keeps warm agents and open connections.
func wire(ctx context.Context, cfg *config.Config, old *wiring) (*wiring, engine.Setup, error) {
	setup := engine.Setup{
		Zone: cfg.Zone, Alerts: cfg.Alerts, Concurrency: cfg.Concurrency, Retention: cfg.Retention, Addresses: addresses(cfg),
		Secrets: append(cfg.Secrets(), signin.Tokens()), AnyCase: true, Calendars: cfg.Calendars, Agents: make([]wake.Agent, 0, len(cfg.Agents)),
	}
	w := &wiring{config: *cfg, agents: make(map[string]wiredAgent, len(cfg.Agents)), channels: wireChannels(cfg, old), apiPort: old.apiPort, toBackUp: backupSource(cfg)}
	w.config.Agents, setup.Channels = nil, w.channels

	probe, protected := sync.OnceValue(func() error { return sandbox.Probe(ctx) }), protectedPaths(cfg)
	for _, agent := range cfg.Agents {
		wanted := recipe{agent.Launch, agent.RenamedFrom, cfg.ZoneOf(agent).String(), GuestPlaces(cfg, agent.ID)}
		wired, had := old.agents[agent.ID]
		if !had || !reflect.DeepEqual(wired.recipe, wanted) {
			if cfg.RunsHere(agent) && agent.Launch.Sandbox && probe() != nil {
				return nil, setup, refusal.Conflict.Errorf("agent %s: %w", agent.ID, probe())
			}
			ws, err := newWorkspace(cfg, agent, w.apiPort, false)
			if err != nil {
				return nil, setup, err
			}
			ws.Protect(protected)
			ws.NoteSignIn()
			wired = wiredAgent{wanted, NewRunner(ws, agent.Launch), ws}
		}
		w.agents[agent.ID] = wired
		agent.Runner, agent.Shell = wired.runner, wired.workspace
		setup.Agents = append(setup.Agents, agent.Agent)
	}
	return w, setup, nil
}

// handOverFolders links each renamed agent's new id to its old folder. A failure loses nothing, since renamedFrom still leads there.
func (w *wiring) handOverFolders(log *slog.Logger) {
	for id, agent := range w.agents {
		if err := statedir.HandOver(w.config.StateDir, id, agent.renamedFrom); err != nil {
			log.Error("could not hand a folder over to its renamed agent; keep renamedFrom in the config", "agent", id, "error", err)
		}
	}
}

// retire stops the warm processes of the runners that next has not taken over.
func (w *wiring) retire(next *wiring) {
	var closing sync.WaitGroup
	for id, agent := range w.agents {
		if c, ok := agent.runner.(io.Closer); ok && next.agents[id].runner != agent.runner {
			closing.Go(func() { _ = c.Close() })
		}
	}
	closing.Wait()
}

// checkReloadable refuses a config that changes what the store was opened with.
func (w *wiring) checkReloadable(next *config.Config) error {
	for key, changed := range map[string]bool{
		"stateDir":    next.StateDir != w.config.StateDir,
		"node":        next.Node != w.config.Node,
		"lease":       next.Lease != w.config.Lease,
		"databaseEnv": next.Database.Reveal() != w.config.Database.Reveal(),
	} {
		if changed {
			return refusal.Conflict.Errorf("%s cannot change while the daemon runs; restart it", key)
		}
	}
	return nil
}

// CheckLimits implements [server.Daemon].
func (d *Daemon) CheckLimits(agent string, l wake.Limits) error {
	runner, known := Catalog().Runner(d.current.Load().agents[agent].launch.Runner)
	switch {
	case known && l.TokensPerDay > 0 && !runner.Tokens:
		return refusal.Invalid.Errorf("%s has the %s runner, which reports no tokens; limit its turns a day instead", agent, runner.Name)
	case known && l.USDPerDay > 0 && !runner.USD:
		return refusal.Invalid.Errorf("%s has the %s runner, which reports no cost; limit its turns a day instead", agent, runner.Name)
	}
	return nil
}
