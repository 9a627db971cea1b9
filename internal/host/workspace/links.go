package workspace

import (
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/rouse/rouse/internal/host/home"
	"github.com/rouse/rouse/internal/host/settings"
	"github.com/rouse/rouse/internal/host/signin"
)

// A mount that lies in the user's home also appears in the agent's home, as a link. A second mount would be
// a second path for the sandbox to guard, and would not work without a sandbox.

// ownSuffix is added to the name of an agent's file that is in a link's way. The file gets its name back when the mount is removed.
const ownSuffix = ".own"

// linking keeps two starts from setting aside each other's links.
var linking sync.Mutex

// homeLinks returns the links that the home should have: each one's target, by its name.
func (w *Workspace) homeLinks() map[string]string {
	userHome, err := os.UserHomeDir()
	if err != nil || len(w.cfg.Mounts) == 0 || w.Home() != w.ownHome() {
		return nil
	}
	keep := slices.Concat(w.cfg.MountPoints, signin.Home{Program: w.cfg.Runner}.Files())
	if w.guest != nil {
		keep = append(keep, settings.Paths()...) // a guest gets copies of these
	}
	var mounts []string
	for _, m := range w.cfg.Mounts {
		mounts = append(mounts, m.Path)
	}
	return home.Links(userHome, mounts, keep)
}

// linkMounts makes the home's links, restores those that the agent has changed, and removes those of an earlier config.
func (w *Workspace) linkMounts() error {
	linking.Lock()
	defer linking.Unlock()
	var made map[string]string
	wanted := w.homeLinks()
	record := filepath.Join(w.ownDir(), "links.json") // lists the links that were made; no sandbox shows it
	if data, err := os.ReadFile(record); err == nil {
		_ = json.Unmarshal(data, &made) // at worst an old link stays, and leads nowhere in a sandbox
	}
	if len(made)+len(wanted) == 0 {
		return nil
	}
	root, err := os.OpenRoot(w.ownHome())
	if err != nil {
		return err
	}
	defer root.Close()
	for name, target := range made {
		if at, _ := root.Readlink(name); at == target && wanted[name] != target && root.Remove(name) == nil {
			_ = root.Rename(name+ownSuffix, name) // usually nothing was in the link's way
		}
	}
	if !maps.Equal(made, wanted) {
		data, _ := json.Marshal(wanted) // strings cannot fail
		err = replaceFile(record, data, 0o600)
	}
	for name, target := range wanted {
		if failed := putLink(root, name, target); failed != nil {
			err = errors.Join(err, fmt.Errorf("link the mount %s into the agent's home: %w", target, failed))
		}
	}
	return err
}

// putLink puts a link in a home. Whatever has that name already is renamed, not deleted.
func putLink(root *os.Root, name, target string) error {
	if folder := filepath.Dir(name); folder != "." {
		if err := makeDirBelow(root.Name(), folder); err != nil {
			return err
		}
	}
	if at, _ := root.Readlink(name); at == target {
		return nil
	}
	if _, err := root.Lstat(name); err == nil {
		aside := name + ownSuffix
		if _, err := root.Lstat(aside); err == nil {
			aside += "." + rand.Text()
		}
		if err := root.Rename(name, aside); err != nil {
			return err
		}
	}
	return root.Symlink(target, name)
}
