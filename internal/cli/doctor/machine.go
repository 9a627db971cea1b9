package doctor

import (
	"context"
	"errors"
	"io/fs"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/rouse/rouse/internal/api/client"
	"github.com/rouse/rouse/internal/cli/service"
	"github.com/rouse/rouse/internal/config"
	"github.com/rouse/rouse/internal/daemon"
	"github.com/rouse/rouse/internal/host/fault"
	"github.com/rouse/rouse/internal/host/statedir"
	"github.com/rouse/rouse/internal/store/postgres"
	"github.com/rouse/rouse/internal/store/sqlite"
	"github.com/rouse/rouse/internal/text/advice"
	"github.com/rouse/rouse/internal/text/display"
	"github.com/rouse/rouse/internal/text/words"
)

func (e *exam) config(ctx context.Context) []Finding {
	findings := found("config", OK, "%s, with %s", e.cfg.File, words.Count(len(e.cfg.Agents), "agent"))
	if warning := service.PrivacyWarning(service.DefaultManager(), e.cfg); warning != "" {
		findings = append(findings, found("service", Warning, "%s", warning)...)
	}
	unset := slices.DeleteFunc(e.cfg.Variables(), func(name string) bool {
		_, set := os.LookupEnv(name)
		return set
	})
	if len(unset) == 0 {
		return findings
	}
	fix := "Set each where rouse is started: export " + unset[0] + "=..."
	if file := statedir.ServiceEnv(e.cfg.StateDir); exists(file) {
		fix = "The service takes them from a file. For this shell: set -a; . " + display.Word(file) + "; set +a"
	}
	status, problem := Broken, "the config needs these, which are not set"
	if e.daemonRuns(ctx) {
		status, problem = Warning, "the running daemon keeps the variables that it started with, but this shell lacks"
	}
	return append(findings, found("variables", status, "%s: %s\n%s", problem, strings.Join(unset, ", "), fix)...)
}

// daemonRuns reports whether a daemon runs this config. Its variables may then be set in another shell.
func (e *exam) daemonRuns(ctx context.Context) bool {
	ctx, cancel := context.WithTimeout(ctx, e.Timeout)
	defer cancel()
	info, err := client.New(e.cfg.StateDir).Info(ctx)
	return err == nil && sameFile(info.Config, e.cfg.File)
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return !errors.Is(err, fs.ErrNotExist)
}

func (e *exam) zone(context.Context) []Finding {
	now := display.Time(time.Now(), e.cfg.Zone)
	if e.cfg.Zone == time.Local {
		return found("zone", Warning, "this machine's zone has no name that rouse knows, so it takes the time to be %s\n"+
			"Name yours in the config, as in `timeZone: Europe/Berlin`.", now)
	}
	return found("zone", OK, "%s, where it is %s", e.cfg.Zone, now)
}

func (e *exam) store(ctx context.Context) []Finding {
	folder := e.cfg.StateDir
	for !exists(folder) {
		folder = filepath.Dir(folder)
	}
	if err := unix.Access(folder+"/.", unix.W_OK|unix.X_OK); err != nil {
		return found("store", Broken, "cannot write in %s: %v\nRun rouse as its owner, or set stateDir to a folder of your own.", folder, err)
	}
	if err := fault.Probe(folder); err != nil {
		return found("store", Broken, "%v", err)
	}
	if e.cfg.Database.Reveal() != "" {
		return e.postgres(ctx)
	}
	if findings := e.missingStore(ctx); findings != nil {
		return findings
	}
	path := statedir.Store(e.cfg.StateDir)
	if !exists(path) {
		return found("store", OK, "none yet; `rouse run` makes %s", path)
	}
	if err := sqlite.Inspect(ctx, path); err != nil {
		return found("store", Broken, "%v", advice.Spell(err))
	}
	return found("store", OK, "%s is whole", path)
}

func (e *exam) postgres(ctx context.Context) []Finding {
	if config.IsUnset(e.cfg.Database) {
		return found("store", Warning, "%v", errUnset)
	}
	if err := e.try(ctx, func(ctx context.Context) error { return postgres.Inspect(ctx, e.cfg.Database.Reveal()) }); err != nil {
		return found("store", Broken, "%v", err)
	}
	if findings := e.missingStore(ctx); findings != nil {
		return findings
	}
	return found("store", OK, "PostgreSQL answers, and this release can use the database")
}

// missingStore reports a store that is gone, or that the daemon would no longer use with this config.
func (e *exam) missingStore(ctx context.Context) []Finding {
	ctx, cancel := context.WithTimeout(ctx, e.Timeout)
	defer cancel()
	switch lost, err := daemon.CheckStore(ctx, e.cfg, slog.New(slog.DiscardHandler)); {
	case err != nil:
		return found("store", Broken, "%v", err)
	case lost:
		return found("store", Warning, "%s has held a store, which is gone\nRestore a backup, or `rouse run` starts with an empty one.", e.cfg.StateDir)
	}
	return nil
}

func (e *exam) daemon(ctx context.Context) []Finding {
	var findings []Finding
	err := e.try(ctx, func(ctx context.Context) (err error) {
		findings, err = e.askDaemon(ctx, client.New(e.cfg.StateDir))
		return err
	})
	switch {
	case errors.Is(err, client.ErrNotRunning):
		return slices.Concat(
			found("daemon", Warning, "not running, so nothing fires\nStart it with `rouse run`, or as a service with `rouse service`."),
			portInUse("listen", e.cfg.Listen), portInUse("channels.listen", e.cfg.ChannelsListen))
	case err != nil:
		return found("daemon", Broken, "%v", err)
	}
	return findings
}

func (e *exam) askDaemon(ctx context.Context, c *client.Client) ([]Finding, error) {
	info, err := c.Info(ctx)
	if err != nil {
		return nil, err
	}
	findings := found("daemon", OK, "running, version %s", info.Version)
	switch {
	case !sameFile(info.Config, e.cfg.File):
		findings = found("daemon", Broken, "the one in this state folder runs another config, %s\nStop it, or give this config a stateDir of its own.", info.Config)
	case info.Version != e.Version:
		findings = found("daemon", Warning, "running version %s, but this is %s\nRestart it.", info.Version, e.Version)
	}
	switch problem, err := c.Fault(ctx); {
	case err != nil:
		return nil, err
	case problem != "":
		return append(findings, found("daemon", Broken, "no turn can start: %s", problem)...), nil
	}
	if stranded, _ := c.Stranded(ctx); len(stranded.Schedules) > 0 { // a daemon of an earlier release cannot tell
		findings = append(findings, found("clock", Broken, "it was ahead, or is now behind, so %s will not fire in time, such as %s\n%s.",
			words.Count(len(stranded.Schedules), "schedule"), stranded.Schedules[0], advice.Command(advice.Resync.Step()))...)
	}
	channels, err := c.Channels(ctx)
	for _, ch := range channels {
		switch {
		case ch.Problem != "":
			findings = append(findings, found("daemon", Broken, "%s is failing: %s\n`rouse channels` shows what waits for it.", ch.Channel, ch.Problem)...)
		case ch.Undelivered > 0:
			findings = append(findings, found("daemon", Warning, "%s did not take %s\n`rouse channels retry %[1]s` tries again.",
				ch.Channel, words.Count(ch.Undelivered, "delivery"))...)
		}
	}
	return findings, err
}

func sameFile(a, b string) bool {
	first, errA := os.Stat(a)
	second, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(first, second)
}

// portInUse reports an address on which the daemon could not listen. key is its name in the config.
func portInUse(key, address string) []Finding {
	if address == "" {
		return nil
	}
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return found("port", Broken, "%v\nStop what listens there, or change %s in the config.", err, key)
	}
	_ = listener.Close()
	return nil
}
