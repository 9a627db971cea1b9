// Package daemon runs the engine that a config file describes, and serves its API.
// It is the only place that names concrete runners and channels.
package daemon

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/rouse/rouse/internal/api"
	"github.com/rouse/rouse/internal/config"
	"github.com/rouse/rouse/internal/daemon/web"
	"github.com/rouse/rouse/internal/engine"
	"github.com/rouse/rouse/internal/host/fault"
	"github.com/rouse/rouse/internal/host/socket"
	"github.com/rouse/rouse/internal/host/statedir"
	"github.com/rouse/rouse/internal/host/workspace"
	"github.com/rouse/rouse/internal/store"
	"github.com/rouse/rouse/internal/store/backup"
	"github.com/rouse/rouse/internal/text/advice"
)

var errShuttingDown = errors.New("the daemon is shutting down")

// Options are what a daemon needs besides its config.
type Options struct {
	ConfigFile string
	Version    string
	Log        *slog.Logger
}

// A Daemon is safe for concurrent use.
type Daemon struct {
	options Options
	engine  *engine.Engine
	prober  *fault.Prober
	unlock  func() error // of the state folder
	socket  *port
	web     http.Handler // what is served on TCP
	codes   web.Codes

	changing   sync.Mutex // held by a reload, and by the shutdown
	closed     bool
	stopUpkeep func()
	current    atomic.Pointer[running]
}

// running is all that a reload replaces.
type running struct {
	*wiring
	ports
	hookRoutes http.Handler
}

type ports struct{ web, hooks *port }

// Start returns a daemon whose config is reconciled and whose listeners are bound.
func Start(ctx context.Context, options Options) (_ *Daemon, err error) {
	cfg, err := config.Load(options.ConfigFile, Catalog())
	if err != nil {
		return nil, err
	}
	d := &Daemon{options: options, stopUpkeep: func() {}}
	wired, setup, err := wire(ctx, cfg, &wiring{apiPort: d.apiPort})
	if err != nil {
		return nil, err
	}
	if d.unlock, err = lockState(cfg); err != nil {
		return nil, err
	}
	d.prober = fault.NewProber(cfg.StateDir)
	if err := d.openEngine(ctx, cfg, setup); err != nil {
		d.prober.Close()
		return nil, errors.Join(err, d.unlock())
	}
	wired.handOverFolders(options.Log)
	d.current.Store(&running{wiring: wired, hookRoutes: channelRoutes(cfg, d.engine.Inbox())})
	if err := d.listen(ctx, cfg); err != nil {
		return nil, errors.Join(fault.Name(err), d.Shutdown(ctx))
	}
	d.engine.Start()
	d.changing.Lock() // the API already takes a reload
	defer d.changing.Unlock()
	d.startUpkeep()
	d.logStatus("ready")
	return d, nil
}

func (d *Daemon) openEngine(ctx context.Context, cfg *config.Config, setup engine.Setup) error {
	lost, err := CheckStore(ctx, cfg, d.options.Log)
	if err != nil {
		return err
	}
	stateDir := cfg.StateDir // the engine keeps PruneHost, which must not keep cfg and all its schedules
	d.engine, err = engine.Open(ctx, engine.Options{
		Advise:    advice.Command,
		Log:       d.options.Log,
		ProbeHost: d.prober.Probe,
		PruneHost: func(cutoff time.Time) error { return workspace.PruneReceived(stateDir, cutoff) },
		EraseHost: d.eraseForOtherNode,
		Store:     func(ctx context.Context, o store.Options) (*store.Store, error) { return openStore(ctx, cfg, o) },
	}, setup)
	if err != nil {
		return err
	}
	if lost {
		err = d.alertLoss(ctx, cfg)
	}
	if err = errors.Join(err, noteStore(cfg)); err != nil {
		return errors.Join(err, d.engine.Close())
	}
	return nil
}

// startUpkeep starts the background work of the config in force, in place of the last one's:
// saving the working trees that a kill has left, the backups and the heartbeat.
func (d *Daemon) startUpkeep() {
	d.stopUpkeep()
	now := d.current.Load()
	ctx, cancel := context.WithCancel(context.Background())
	var loops sync.WaitGroup
	loops.Go(func() { d.recoverTrees(ctx, now.wiring) })
	if b := now.config.Backups; b.Dir != "" {
		loops.Go(func() { d.keepBackingUp(ctx, backup.Series(b), now.toBackUp) })
	}
	if h := now.config.Heartbeat; h.URL.Reveal() != "" {
		loops.Go(func() { d.keepPinging(ctx, h) })
	}
	d.stopUpkeep = func() {
		cancel()
		loops.Wait()
	}
}

func (d *Daemon) listen(ctx context.Context, cfg *config.Config) error {
	operator, err := d.operatorRoutes(ctx)
	if err != nil {
		return err
	}
	token, err := Token(cfg.StateDir)
	if err != nil {
		return err
	}
	now := d.current.Load()
	if now.ports, err = now.rebind(cfg); err != nil {
		return err
	}
	listener, err := socket.Listen(cfg.StateDir)
	if err != nil {
		return fmt.Errorf("listen on %s: %w", statedir.Socket(cfg.StateDir), err)
	}
	d.socket = &port{listener: listener}

	d.web = d.publicRoutes(token, operator)
	d.socket.serve(operator, maxAPIHeader, d.options.Log, d.engine.NoteError)
	d.serve(now.ports)
	return nil
}

// rebind returns the ports that cfg asks for. It leaves those of p open.
func (p ports) rebind(cfg *config.Config) (next ports, err error) {
	if next.web, err = p.web.rebind("listen", cfg.Listen); err == nil {
		next.hooks, err = p.hooks.rebind("channels.listen", cfg.ChannelsListen)
	}
	if err != nil {
		next.closeUnless(p)
		return p, err
	}
	return next, nil
}

func (p ports) closeUnless(kept ports) {
	p.web.closeUnless(kept.web)
	p.hooks.closeUnless(kept.hooks)
}

func (d *Daemon) serve(p ports) {
	p.web.serve(d.web, maxAPIHeader, d.options.Log, d.engine.NoteError)
	p.hooks.serve(http.HandlerFunc(d.serveHook), maxHookHeader, d.options.Log, d.engine.NoteError)
}

func (d *Daemon) serveHook(w http.ResponseWriter, r *http.Request) {
	d.current.Load().hookRoutes.ServeHTTP(w, r)
}

// Reload reads the config again, and returns what that changed. If anything is wrong with it, the running one stays in force.
func (d *Daemon) Reload(ctx context.Context) (none api.Reloaded, _ error) {
	d.changing.Lock()
	defer d.changing.Unlock()
	if d.closed {
		return none, errShuttingDown
	}
	done, err := d.reload(ctx)
	if err != nil {
		d.options.Log.Error("the config was not reloaded; the running one stays in force", "error", d.engine.Scrub(advice.Spell(err).Error()))
		return none, err
	}
	d.startUpkeep()
	d.logStatus("reloaded", "added", len(done.Added), "changed", len(done.Changed), "removed", len(done.Removed))
	return done, nil
}

func (d *Daemon) reload(ctx context.Context) (none api.Reloaded, _ error) {
	old, next := d.current.Load(), &running{}
	cfg, err := config.Load(d.options.ConfigFile, Catalog())
	if err != nil {
		return none, err
	}
	if err := old.checkReloadable(cfg); err != nil {
		return none, err
	}
	var setup engine.Setup
	if next.wiring, setup, err = wire(ctx, cfg, old.wiring); err != nil {
		return none, err
	}
	if next.ports, err = old.rebind(cfg); err != nil {
		return none, err
	}
	before := d.engine.Roster()
	done, err := d.engine.Apply(ctx, setup)
	if err != nil {
		next.closeUnless(old.ports)
		return none, err
	}
	next.hookRoutes = channelRoutes(cfg, d.engine.Inbox())
	next.updateProtected()
	d.current.Store(next)
	d.serve(next.ports)
	old.closeUnless(next.ports)
	old.retire(next.wiring)
	next.handOverFolders(d.options.Log)
	return changes(version{old.wiring, before}, version{next.wiring, d.engine.Roster()}, done), nil
}

func (d *Daemon) logStatus(what string, more ...any) {
	now := d.current.Load()
	attrs := []any{"agents", len(now.agents), "config", now.config.File, "state", now.config.StateDir}
	if now.web != nil {
		attrs = append(attrs, "web", now.web.url())
	}
	if now.hooks != nil {
		attrs = append(attrs, "webhooks", now.hooks.url())
	}
	d.options.Log.Info(what, append(attrs, more...)...)
}

// Info implements [server.Daemon].
func (d *Daemon) Info() api.Info {
	now := d.current.Load()
	return api.Info{Version: d.options.Version, Node: now.config.Node, Config: now.config.File, Web: now.web.url(), Webhooks: now.hooks.url()}
}

// Source implements [server.Daemon].
func (d *Daemon) Source(schedule string) *api.Source {
	if source, ok := d.current.Load().config.Sources[schedule]; ok {
		return new(api.Source(source))
	}
	return nil
}

// Shutdown lets running turns end until ctx does, interrupts the rest, and leaves no process behind.
func (d *Daemon) Shutdown(ctx context.Context) error {
	d.changing.Lock()
	d.closed = true
	d.stopUpkeep()
	d.changing.Unlock() // so that a reload is refused at once
	now := d.current.Load()
	d.engine.Drain(ctx)
	now.hooks.closeUnless(nil) // only now, since a sender may not try again
	now.retire(&wiring{})
	// Remove the socket while the store is still locked: after that, it might be the next daemon's.
	d.socket.closeUnless(nil)
	now.web.closeUnless(nil)
	defer d.prober.Close()
	return errors.Join(d.engine.Close(), d.unlock())
}
