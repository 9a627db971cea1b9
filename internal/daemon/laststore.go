package daemon

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"strings"
	"time"

	"github.com/rouse/rouse/internal/config"
	"github.com/rouse/rouse/internal/event"
	"github.com/rouse/rouse/internal/host/fault"
	"github.com/rouse/rouse/internal/host/statedir"
	"github.com/rouse/rouse/internal/store/backup"
	"github.com/rouse/rouse/internal/store/postgres"
	"github.com/rouse/rouse/internal/text/advice"
	"github.com/rouse/rouse/internal/text/display"
	"github.com/rouse/rouse/internal/text/refusal"
)

// A state folder notes which kind of store it last used, so that a daemon does not
// silently start on an empty store, or on one that a migration has left behind.
const (
	inSQLite   = "sqlite"
	inPostgres = "postgres"
)

// lastStore returns "" for a folder that is new, or from a release that kept no note.
func lastStore(stateDir string) string {
	note, _ := os.ReadFile(statedir.LastStore(stateDir))
	return strings.TrimSpace(string(note))
}

// noteStore notes that the store is where cfg says.
func noteStore(cfg *config.Config) error {
	kind := inSQLite
	if cfg.OnPostgres() {
		kind = inPostgres
	}
	if lastStore(cfg.StateDir) == kind {
		return nil
	}
	if err := os.WriteFile(statedir.LastStore(cfg.StateDir), []byte(kind+"\n"), 0o600); err != nil {
		return fmt.Errorf("note where the store is: %w", fault.Name(err))
	}
	return nil
}

// CheckStore refuses a config that would leave the state behind in the other kind of store. It reports
// whether the folder has had a store that is now gone. It waits until ctx ends for a database that it must ask.
func CheckStore(ctx context.Context, cfg *config.Config, log *slog.Logger) (lost bool, err error) {
	last, file := lastStore(cfg.StateDir), statedir.Store(cfg.StateDir)
	_, err = os.Lstat(file)
	hasFile := !errors.Is(err, fs.ErrNotExist)
	unmigrated := refusal.Conflict.Errorf("databaseEnv is set, but the schedules and messages are still in %s; "+
		"run `rouse migrate` to copy them, or move that file away to go on without them", file)
	switch {
	case !cfg.OnPostgres() && hasFile && last == inPostgres:
		return false, refusal.Conflict.Errorf("the store has moved to PostgreSQL, and what has run there since would run again from %s; "+
			"set databaseEnv again, or go back to that file with `rouse restore %s`, or move it away to start afresh", file, display.Word(file))
	case !cfg.OnPostgres():
		return !hasFile && last != "", nil
	case hasFile && last == inSQLite:
		return false, unmigrated
	case !hasFile && last == "":
		return false, nil
	}
	holds, err := postgres.HoldsData(ctx, cfg.Database.Reveal(), log)
	if err == nil && !holds && last == "" {
		return false, unmigrated
	}
	return !holds, err
}

// alertLoss tells the operator that the daemon has begun with an empty store.
func (d *Daemon) alertLoss(ctx context.Context, cfg *config.Config) error {
	alert := event.StoreLostAlert{Folder: cfg.StateDir}
	if !cfg.OnPostgres() {
		alert.Next = advice.Command(advice.RestoreBackup.Step())
	}
	if cfg.Backups.Dir != "" { // backups of the empty store must not displace the last good one
		if pinned, err := backup.Series(cfg.Backups).Pin(time.Now()); err == nil {
			alert.Backup = pinned
		}
	}
	return d.engine.Alert(ctx, "", alert)
}
