package sandbox

import (
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"fmt"
	"os"
	"path/filepath"
	"sync"

	"golang.org/x/sys/unix"
)

// maxWatched keeps an agent from using up the watches of the whole machine.
const maxWatched = 4096

// A notifier tells when one of a growing set of paths is made, written, removed or replaced.
type notifier struct {
	events *os.File
	buffer [4 << 10]byte

	mu      sync.Mutex
	watched map[folderEntry]bool
}

type folderEntry struct {
	folder int32 // its watch descriptor
	name   string
}

// newNotifier returns a notifier that lasts until ctx ends.
func newNotifier(ctx context.Context) (*notifier, error) {
	fd, err := unix.InotifyInit1(unix.IN_CLOEXEC | unix.IN_NONBLOCK)
	if err != nil {
		return nil, fmt.Errorf("watch git's files: %w; raise the sysctl fs.inotify.max_user_instances", err)
	}
	n := &notifier{events: os.NewFile(uintptr(fd), "inotify"), watched: map[folderEntry]bool{}}
	context.AfterFunc(ctx, func() { n.events.Close() })
	return n, nil
}

// add watches a path whose folder exists. The name "*" stands for all that the folder holds.
func (n *notifier) add(path string) error {
	n.mu.Lock()
	defer n.mu.Unlock()
	file, err := n.events.SyscallConn()
	if err != nil || len(n.watched) >= maxWatched {
		return fmt.Errorf("watch %s: %w", path, unix.ENOSPC)
	}
	var folder int
	errClosed := file.Control(func(fd uintptr) {
		folder, err = unix.InotifyAddWatch(int(fd), filepath.Dir(path), unix.IN_MOVE|unix.IN_CREATE|unix.IN_DELETE|unix.IN_MODIFY|unix.IN_ONLYDIR)
	})
	if err = cmp.Or(errClosed, err); err != nil {
		return fmt.Errorf("watch %s: %w", path, err)
	}
	n.watched[folderEntry{int32(folder), filepath.Base(path)}] = true
	return nil
}

// wait returns true after the next change, and false once the notifier has ended.
func (n *notifier) wait() bool {
	for {
		size, err := n.events.Read(n.buffer[:])
		if err != nil || n.hasWatched(n.buffer[:size]) {
			return err == nil
		}
	}
}

// hasWatched reports whether one of the events is about a watched path, or says that some were lost.
func (n *notifier) hasWatched(events []byte) bool {
	n.mu.Lock()
	defer n.mu.Unlock()
	for len(events) > 0 {
		var e unix.InotifyEvent
		header, _ := binary.Decode(events, binary.NativeEndian, &e) // a read returns whole events
		end := header + int(e.Len)
		name := string(bytes.TrimRight(events[header:end], "\x00"))
		if e.Mask&unix.IN_Q_OVERFLOW != 0 || n.watched[folderEntry{e.Wd, name}] || n.watched[folderEntry{e.Wd, "*"}] {
			return true
		}
		events = events[end:]
	}
	return false
}
