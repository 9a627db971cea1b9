// Package sandbox runs a program under bubblewrap, where it sees the system,
// read-only, and what a [Box] lists. The program has its own /tmp, /dev and
// processes, and no capabilities. It keeps the network, unless it is given its own.
//
// Whatever the program can write is treated as hostile. A link found there never
// decides what a later sandbox shows, and the program cannot move a mount point.
package sandbox

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"github.com/rouse/rouse/internal/host/process"
)

// A Box lists what a program sees besides the system. Its paths are absolute.
//
// List a mount that lies inside a writable one in every box that has the writable one.
// With bubblewrap before 0.12, a box that has it cannot start while one without it runs.
type Box struct {
	// Secrets are never shown. A mount that would show one is refused, and one
	// that lies in the system or in a program's install is masked.
	Secrets []Secret
	// Own are the agent's own folders, shown although they lie in a secret one.
	Own []Mount
	// Mounts are what the operator asked for, the workdir among them.
	Mounts []Mount
	Binds  []Bind
	// Programs are shown read-only, each with its install and its interpreter.
	Programs []string
	// Copies is a secret folder for a copy of the files in /etc that every user may read. The copy is
	// shown if the daemon can read more of /etc than that. Without Copies, /etc is then shown empty.
	Copies string
	// Data are read-only files, by path. Each is new, or takes the place of one of the system's.
	Data    map[string][]byte
	Network *Network // nil for the machine's
	// Operator is set in a guest's box, to the box of the operator's turns. What those
	// can write is hostile here too, and is hidden unless this box mounts it.
	Operator *Box
	// Hostile are further folders that the agent can write from other sandboxes, or once could.
	Hostile []string
	// Tree is a run's working tree, if any. It is one of Own, but is guarded like a checkout in Mounts.
	Tree string
	// Borrowed are the folders of git objects that Tree reads from the owner's repository. See [Box.Borrow].
	Borrowed []string
	// Git, if set, collects a notice for each repository that is set aside.
	Git *GitWatch
}

// A Secret is a file or folder of the daemon's, which need not exist yet.
type Secret struct {
	Name string // for messages, such as "the config"
	Path string
}

// A Mount shows a file or folder at its own path.
type Mount struct {
	Path  string
	Write bool
}

// A Bind shows the folder From, writable, in place of the folder To.
type Bind struct{ From, To string }

// Start checks the box again, and starts a command in it. The program is c.Argv[0],
// looked up on the PATH in c.Env; c.Path and c.Files are not used.
func (b Box) Start(ctx context.Context, c process.Command) (*process.Process, error) {
	bwrap, err := workingBwrap(ctx)
	if err != nil {
		return nil, err
	}
	return b.start(ctx, bwrap, c)
}

func (b Box) start(ctx context.Context, bwrap bubblewrap, c process.Command) (_ *process.Process, err error) {
	v, err := b.view(c)
	if err != nil {
		return nil, err
	}
	program, err := v.findProgram(c.Argv[0])
	if err != nil {
		return nil, err
	}
	ctx, release, err := v.protect(ctx, b, bwrap)
	if err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			release()
		}
	}()
	var l launch
	defer l.close()
	argv, disconnect, err := l.connect(b.Network, program, c.Argv)
	if err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			err = disconnect(err)
		}
	}()
	if err := l.writeOptions(v, c, b.Data); err != nil {
		return nil, err
	}
	status, err := memoryFile(nil)
	if err != nil {
		return nil, err
	}
	// bwrap itself runs outside the sandbox, so it gets neither the agent's variables nor its workdir.
	c.Path, c.Dir, c.Env, c.Files = bwrap.path, "/", nil, slices.Concat([]*os.File{status}, l.files)
	c.Argv = slices.Concat([]string{"bwrap", "--args", l.lastFD(), "--"}, argv)
	c.Wrapped = func(outcome error) error {
		defer status.Close()
		release()
		return disconnect(programOutcome(outcome, status))
	}
	p, err := process.Start(ctx, c)
	if err != nil {
		status.Close()
	}
	return p, err
}

// protect keeps the program from planting commands for git and from moving mount points, until
// release is called. The context that it returns ends if the program must be stopped.
func (v *view) protect(ctx context.Context, b Box, bwrap bubblewrap) (_ context.Context, release func(), err error) {
	g, err := v.guardGit(b)
	if err != nil {
		return nil, nil, err
	}
	watch := cmp.Or(b.Git, new(GitWatch))
	ctx, end := context.WithCancelCause(ctx)
	stop := func(cause error) {
		end(cause)
		for _, path := range g.banned {
			_ = os.RemoveAll(path) // the next start tries again, and reports it
		}
	}
	release = func() {
		stop(nil)
		v.unregister()
		watch.remove(g)
	}
	if err = v.register(bwrap.followsLinks); err == nil {
		err = watch.add(ctx, g, stop)
	}
	if err != nil {
		release()
	}
	return ctx, release, err
}

// programOutcome turns bwrap's outcome into the program's. bwrap exits with a status both when the
// program does and when it cannot start it, but writes an exit code to the status file only in the first case.
func programOutcome(outcome error, status *os.File) error {
	exit, ok := errors.AsType[*process.ExitError](outcome)
	if !ok || exit.Signal != 0 {
		return outcome
	}
	if report, _ := io.ReadAll(io.NewSectionReader(status, 0, 4<<10)); !bytes.Contains(report, []byte(`"exit-code"`)) {
		return errNotStarted
	}
	if signal := exit.Status - 128; 0 < signal && signal < 32 {
		exit.Signal = syscall.Signal(signal)
	}
	return exit
}

// findProgram returns the first file of that name on the PATH that the sandbox shows.
func (v *view) findProgram(name string) (string, error) {
	first, err := process.LookPath(name, v.path, v.dir)
	if err != nil {
		return "", err
	}
	for folder := range strings.SplitSeq(v.path, ":") {
		if file, err := process.LookPath(name, folder, v.dir); err == nil && v.reaches(resolve(file)) {
			return file, nil
		}
	}
	return "", fmt.Errorf("%w in the sandbox, which does not show %s; add it to the agent's mounts", process.ErrNotFound, first)
}

// A launch is bwrap's options, and the files that they name.
type launch struct {
	options []string
	files   []*os.File // from descriptor 4; the status file is 3
}

// writeOptions completes bwrap's options and writes them to the last of l.files.
// They include the environment, which any user could read if they were in argv.
func (l *launch) writeOptions(v *view, c process.Command, data map[string][]byte) error {
	l.add("--unshare-user", "--unshare-pid", "--unshare-ipc", "--unshare-uts", "--unshare-cgroup-try",
		"--cap-drop", "ALL", "--new-session", "--die-with-parent", "--json-status-fd", "3", "--chdir", c.Dir)
	for _, entry := range c.Env {
		name, value, _ := strings.Cut(entry, "=")
		l.add("--setenv", name, value)
	}
	layers := v.outermostFirst()
	for _, layer := range layers {
		if err := l.mount(layer); err != nil {
			return err
		}
	}
	if err := l.addData(data); err != nil {
		return err
	}
	for _, layer := range layers {
		if layer.kind == emptyFolder {
			l.add("--remount-ro", layer.at)
		}
	}
	l.add("--remount-ro", "/")

	if slices.ContainsFunc(l.options, func(s string) bool { return strings.ContainsRune(s, 0) }) {
		return errors.New("a path or a variable for the sandbox holds a NUL byte")
	}
	file, err := memoryFile([]byte(strings.Join(l.options, "\x00") + "\x00"))
	if err == nil {
		l.files = append(l.files, file)
	}
	return err
}

func (l *launch) mount(layer layer) error {
	switch layer.kind {
	case system:
		l.add("--ro-bind-try", layer.at, layer.at)
	case copied:
		l.add("--ro-bind", layer.from, layer.at)
	case readOnly, writable:
		// By descriptor, so that a link swapped in after the check changes nothing.
		file, err := openWithoutLinks(layer.from)
		if err != nil {
			return fmt.Errorf("show a mount in the sandbox: %w", err)
		}
		l.files = append(l.files, file)
		option := "--ro-bind-fd"
		if layer.kind == writable {
			option = "--bind-fd"
		}
		l.add(option, l.lastFD(), layer.at)
	case symlink:
		l.add("--symlink", layer.from, layer.at)
	case scratch, emptyFolder:
		l.add("--tmpfs", layer.at)
	case processes:
		l.add("--proc", layer.at)
	case devices:
		l.add("--dev", layer.at)
	}
	return nil
}

// addData adds the files of [Box.Data].
func (l *launch) addData(data map[string][]byte) error {
	for _, path := range slices.Sorted(maps.Keys(data)) {
		file, err := memoryFile(data[path])
		if err != nil {
			return err
		}
		l.files = append(l.files, file)
		if _, err := os.Stat(path); err == nil {
			l.add("--ro-bind-data", l.lastFD(), resolve(path).end)
		} else {
			l.add("--file", l.lastFD(), path) // a copy takes less time than a mount
		}
	}
	return nil
}

func (l *launch) add(options ...string) { l.options = append(l.options, options...) }
func (l *launch) lastFD() string        { return strconv.Itoa(3 + len(l.files)) }

func (l *launch) close() {
	for _, file := range l.files {
		file.Close()
	}
}
