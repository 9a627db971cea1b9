package daemon

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"

	"github.com/gofrs/flock"

	"github.com/rouse/rouse/internal/config"
	"github.com/rouse/rouse/internal/host/fault"
	"github.com/rouse/rouse/internal/host/statedir"
	"github.com/rouse/rouse/internal/store"
	"github.com/rouse/rouse/internal/store/sqlite"
	"github.com/rouse/rouse/internal/text/refusal"
	"github.com/rouse/rouse/internal/text/secret"
)

// Token returns the token that the API asks for on TCP, and makes it if there is
// none. It lies in the state folder, which no sandbox shows.
func Token(stateDir string) (secret.Text, error) {
	path := statedir.Token(stateDir)
	data, err := os.ReadFile(path)
	token := strings.TrimSpace(string(data))
	if token == "" && (err == nil || errors.Is(err, fs.ErrNotExist)) {
		token = rand.Text()
		err = os.WriteFile(path, []byte(token+"\n"), 0o600)
	}
	if err != nil {
		return secret.Text{}, fmt.Errorf("the API's token: %w", err)
	}
	return secret.New(token), nil
}

func openStore(ctx context.Context, cfg *config.Config, options store.Options) (*store.Store, error) {
	if cfg.OnPostgres() {
		options.Node, options.Lease = cfg.Node, cfg.Lease
		return store.OpenPostgres(ctx, cfg.Database.Reveal(), options)
	}
	return store.Open(ctx, statedir.Store(cfg.StateDir), options)
}

// lockFolder keeps other processes of rouse out of a state folder. It locks the folder
// itself, since the lock on a file there no longer holds once the file is deleted.
func lockFolder(dir string) (unlock func() error, err error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, fmt.Errorf("make the state folder: %w", fault.Name(err))
	}
	lock := flock.New(dir, flock.SetFlag(os.O_RDONLY))
	if got, err := lock.TryLock(); !got && err == nil { // NFS cannot lock a folder; there the store's own lock has to do
		return nil, sqlite.InUse(statedir.Store(dir))
	}
	return lock.Unlock, nil
}

// lockState is lockFolder for a daemon. One on PostgreSQL also takes the lock that a SQLite store takes itself.
func lockState(cfg *config.Config) (unlock func() error, err error) {
	unlockFolder, err := lockFolder(cfg.StateDir)
	if err != nil || !cfg.OnPostgres() {
		return unlockFolder, err
	}
	unlockStore, err := sqlite.Lock(statedir.Store(cfg.StateDir))
	if err != nil {
		return nil, errors.Join(err, unlockFolder())
	}
	return func() error { return errors.Join(unlockStore(), unlockFolder()) }, nil
}

// Migrate copies the SQLite store of cfg to the PostgreSQL database that cfg names.
func Migrate(ctx context.Context, cfg *config.Config) error {
	if !cfg.OnPostgres() {
		return refusal.Invalid.Errorf("%s names no database to move to; add `databaseEnv: ROUSE_DATABASE_URL`, and put its URL in that variable", cfg.File)
	}
	if err := store.Migrate(ctx, statedir.Store(cfg.StateDir), cfg.Database.Reveal()); err != nil {
		return err
	}
	return noteStore(cfg)
}
