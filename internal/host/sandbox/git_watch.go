package sandbox

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"
)

const (
	maxNotices = 20
	// maxSetAside is how many repositories one sandbox may have had set aside before it is stopped.
	// Each is exposed to the owner's git for a moment, so an agent must not get unlimited tries.
	maxSetAside = 5
)

// sweepEvery is the longest time between sweeps. It catches the changes that inotify does not report, such as a write through a memory map.
var sweepEvery = 5 * time.Second

var errKeepsNesting = errors.New("the agent kept making repositories that may name commands for your git to run, so it was stopped")

// A GitWatch sweeps the checkouts of one agent's sandboxes, while their programs run and when they end.
// The zero one is ready to use, and it is safe for concurrent use.
type GitWatch struct {
	mu      sync.Mutex
	running []*gitGuard
	notices []string
}

// Sweep sweeps the sandboxes that still run. It returns a notice for each repository that was set aside since the last call.
func (w *GitWatch) Sweep() (notices []string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, g := range w.running {
		w.addNotices(g.sweep(nil))
	}
	notices, w.notices = w.notices, nil
	return notices
}

func (w *GitWatch) addNotices(notices []string) {
	w.notices = append(w.notices, notices[:min(len(notices), maxNotices-len(w.notices))]...)
}

// add watches a sandbox until ctx ends. It calls stop if a guarded file is replaced, as by
// the owner's `git config`, since Linux then drops the mount that kept that file read-only.
func (w *GitWatch) add(ctx context.Context, g *gitGuard, stop func(cause error)) error {
	if len(g.locked)+len(g.banned)+len(g.checkouts)+len(g.subfolders) == 0 {
		return nil
	}
	changes, err := newNotifier(ctx)
	if err != nil {
		return err
	}
	files := map[string]os.FileInfo{}
	for _, path := range slices.Concat(g.locked, g.banned) {
		files[path], _ = os.Lstat(path) // nil for one that is missing
		if err := changes.add(path); err != nil {
			return err
		}
	}
	w.mu.Lock()
	w.running = append(w.running, g)
	w.mu.Unlock()

	changed := make(chan struct{}, 1)
	go func() { // not in the goroutine that sweeps, since an agent can make a sweep slow
		for ok := true; ok; ok = changes.wait() {
			if path := firstReplaced(files); path != "" {
				stop(fmt.Errorf("%s was replaced while the agent ran, so the agent was stopped to keep it out of git's settings", path))
				return
			}
			select {
			case changed <- struct{}{}:
			default:
			}
		}
	}()
	go func(interval time.Duration) {
		for setAside := 0; setAside <= maxSetAside; setAside += w.sweepRunning(g, changes) {
			select {
			case <-changed:
			case <-time.After(interval):
			case <-ctx.Done():
				return
			}
		}
		stop(errKeepsNesting)
	}(sweepEvery)
	return nil
}

// firstReplaced returns a path that no longer leads to its file, or "".
func firstReplaced(files map[string]os.FileInfo) string {
	for path, before := range files {
		if now, _ := os.Lstat(path); (before != nil || now != nil) && !os.SameFile(before, now) {
			return path
		}
	}
	return ""
}

// sweepRunning sweeps a sandbox unless it has ended, and returns how many repositories it found to set aside.
func (w *GitWatch) sweepRunning(g *gitGuard, changes *notifier) int {
	w.mu.Lock()
	defer w.mu.Unlock()
	if !slices.Contains(w.running, g) {
		return 0
	}
	notices := g.sweep(changes)
	w.addNotices(notices)
	return len(notices)
}

func (w *GitWatch) remove(g *gitGuard) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if i := slices.Index(w.running, g); i >= 0 {
		w.running = slices.Delete(w.running, i, i+1)
		w.addNotices(g.sweep(nil))
	}
}

// watchPath has changes watch the paths, and each folder and link on the way that the agent could replace. changes may be nil.
func (g *gitGuard) watchPath(changes *notifier, paths ...string) {
	if changes == nil {
		return
	}
	var add func(path string)
	add = func(path string) {
		if folder := filepath.Dir(path); folder != path && g.layerAt(folder).kind == writable {
			add(folder)
			_ = changes.add(path) // this fails if folder is missing, but its creation is watched for
		}
	}
	for _, path := range paths {
		for _, step := range resolve(path).paths() {
			add(step)
		}
	}
}
