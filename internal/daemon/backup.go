package daemon

import (
	"context"
	"io"
	"os"
	"time"

	"github.com/rouse/rouse/internal/config"
	"github.com/rouse/rouse/internal/event"
	"github.com/rouse/rouse/internal/host/statedir"
	"github.com/rouse/rouse/internal/runner/acp"
	"github.com/rouse/rouse/internal/store/backup"
	"github.com/rouse/rouse/internal/text/refusal"
	"github.com/rouse/rouse/internal/text/when"
)

const (
	// maxBackupWait is the wait after a backup has failed. It also bounds each sleep, which stands still while the machine is suspended.
	maxBackupWait = 15 * time.Minute
	backupFailing = "failing backups"
)

var errNotSQLite = refusal.Conflict.Errorf("the store is in PostgreSQL; back it up with pg_dump, and restore it with pg_restore")

func backupSource(cfg *config.Config) backup.Source {
	source := backup.Source{StateDir: cfg.StateDir, InHome: map[string][]string{}}
	for _, agent := range cfg.Agents {
		// A sandbox puts these folders among the contexts.
		if profile, ok := acp.Lookup(agent.Launch.Runner); ok && !agent.Launch.Sandbox {
			source.InHome[agent.ID] = profile.ContextPaths()
		}
	}
	return source
}

// Backup does what [backup.Source.Write] does for cfg, whether or not a daemon runs.
func Backup(ctx context.Context, cfg *config.Config, to string) (leftOut []string, err error) {
	if cfg.OnPostgres() {
		return nil, errNotSQLite
	}
	return backupSource(cfg).Write(ctx, to)
}

// Backup implements [server.Daemon].
func (d *Daemon) Backup(ctx context.Context) (io.ReadCloser, error) {
	now := d.current.Load()
	if now.config.OnPostgres() {
		return nil, errNotSQLite
	}
	dir, err := os.MkdirTemp(now.config.StateDir, ".backup")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir) // the open file stays readable after it is removed
	if _, err := now.toBackUp.Write(ctx, statedir.Store(dir)); err != nil {
		return nil, err
	}
	return os.Open(statedir.Store(dir))
}

// Restored is what a restore has done, or would do.
type Restored struct {
	backup.Contents
	SetAside []string `json:"setAside"` // the new paths of what it replaced
}

// Restore checks a backup and, unless dryRun is set, puts it in the state folder of cfg. It refuses while a daemon runs there.
func Restore(ctx context.Context, cfg *config.Config, file string, dryRun bool) (r Restored, err error) {
	if cfg.OnPostgres() {
		return r, errNotSQLite
	}
	r.SetAside = []string{}
	if r.Contents, err = backup.Check(ctx, file, time.Now()); err != nil || dryRun {
		return r, err
	}
	unlock, err := lockFolder(cfg.StateDir)
	if err != nil {
		return r, err
	}
	defer func() { _ = unlock() }()
	if r.SetAside, err = backup.Restore(ctx, file, cfg.StateDir, time.Now()); err != nil {
		return r, err
	}
	return r, noteStore(cfg)
}

// keepBackingUp makes the regular backups until ctx ends. While they fail, it alerts once.
func (d *Daemon) keepBackingUp(ctx context.Context, series backup.Series, source backup.Source) {
	for wait := time.Duration(0); when.Sleep(ctx, min(wait, series.Every, maxBackupWait)); {
		now := time.Now()
		if wait = series.Next(now).Sub(now); wait > 0 {
			continue
		}
		file, leftOut, err := series.Add(ctx, source, now)
		switch {
		case ctx.Err() != nil:
		case err != nil:
			wait = maxBackupWait
			d.options.Log.Error("a backup failed", "error", err)
			_ = d.engine.Alert(ctx, backupFailing, event.BackupAlert{Folder: series.Dir, Error: err.Error()}) // tried again at the next failure
		default:
			if d.options.Log.Info("backed up", "file", file); len(leftOut) > 0 {
				d.options.Log.Warn("the backup leaves out what is unreadable or too large", "count", len(leftOut), "first", leftOut[0])
			}
			_ = d.engine.Resolve(ctx, backupFailing) // tried again after the next backup
		}
	}
}
