package process

import (
	"encoding/gob"
	"errors"
	"io"
	"os"
	"os/signal"
	"runtime"
	"strconv"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/rouse/rouse/internal/host/bridge"
)

const (
	supervisorName = "rouse-supervisor" // its argv[0]

	grace       = time.Second     // from SIGTERM to SIGKILL
	killTimeout = 5 * time.Second // after which a process that survives SIGKILL is left alone
)

// The supervisor's descriptors, after the program's standard three.
const (
	lifelineFD = 3 + iota
	reportsFD
	firstFileFD
)

// The parent sends a request; the supervisor answers started, and later ended.
type (
	request struct {
		Path, Dir string
		Argv, Env []string
		Files     int
		Wrapper   bool
	}
	started struct {
		PID   int
		Errno syscall.Errno
	}
	ended struct {
		Status  syscall.WaitStatus
		Stopped bool // the program did not end by itself
	}
)

// canSupervise keeps a binary that never calls Supervise from starting programs. It
// would run its own main, or its tests, in place of SSH's way out of a sandbox.
var canSupervise atomic.Bool

func isSupervisor() bool { return len(os.Args) == 1 && os.Args[0] == supervisorName }

// Each turn waits for a supervisor to start. So it does not wait for main, before
// which Go initialises all the other packages: that takes longer than the rest of its start.
func init() {
	if isSupervisor() {
		Supervise()
	}
}

// Supervise must be called first in main, and in TestMain. It returns at once,
// unless this process is a supervisor or SSH's way out of a sandbox: then it does that job and exits.
func Supervise() {
	bridge.Connect()
	if !isSupervisor() {
		canSupervise.Store(true)
		return
	}
	// Not os.Exit, whose hooks for coverage and races print and sleep.
	if supervise() != nil {
		syscall.Exit(1)
	}
	syscall.Exit(0)
}

func supervise() error {
	runtime.LockOSThread() // the program's death signal is tied to this thread
	stop := make(chan os.Signal, 1)
	signal.Notify(stop, syscall.SIGTERM, syscall.SIGINT, syscall.SIGHUP)

	line := os.NewFile(lifelineFD, "lifeline")
	reports := gob.NewEncoder(os.NewFile(reportsFD, "reports"))
	var req request
	if err := gob.NewDecoder(line).Decode(&req); err != nil {
		return err
	}
	pid, err := spawn(req)
	if err != nil {
		errno := syscall.EINVAL
		errors.As(err, &errno)
		return reports.Encode(started{Errno: errno})
	}
	_ = reports.Encode(started{PID: pid}) // if the parent is gone, the lifeline says so
	go func() {
		_, _ = io.Copy(io.Discard, line)
		stop <- syscall.SIGHUP
	}()

	exited, childless := reap(pid)
	var result ended
	select {
	case result.Status = <-exited:
	case <-stop:
		result.Stopped = true
	}
	end(&tree{leader: pid, childless: childless}, req.Wrapper)
	return reports.Encode(result)
}

// spawn starts the program in a process group of its own, and hands it the
// streams and files.
func spawn(req request) (pid int, err error) {
	files := []uintptr{0, 1, 2}
	for i := range req.Files {
		files = append(files, uintptr(firstFileFD+i))
	}
	if err := closeDescriptorsOnExec(); err != nil {
		return 0, err
	}
	attr, err := adoptOrphans()
	if err != nil {
		return 0, err
	}
	pid, err = syscall.ForkExec(req.Path, req.Argv, &syscall.ProcAttr{Dir: req.Dir, Env: req.Env, Files: files, Sys: attr})
	for _, fd := range files {
		if fd != 2 {
			syscall.Close(int(fd)) // so that the parent sees it when the program closes one
		}
	}
	return pid, err
}

// closeDescriptorsOnExec keeps the program from inheriting the supervisor's pipes, and
// whatever was left open by the process that started the daemon.
func closeDescriptorsOnExec() error {
	dir, err := os.Open(descriptorsDir)
	if err != nil {
		return err
	}
	defer dir.Close()
	names, err := dir.Readdirnames(0)
	for _, name := range names {
		if fd, _ := strconv.Atoi(name); fd > 2 {
			syscall.CloseOnExec(fd)
		}
	}
	return err
}

// reap collects every child, adopted ones too. It sends the leader's status,
// and closes childless when none is left.
func reap(leader int) (exited chan syscall.WaitStatus, childless chan struct{}) {
	exited, childless = make(chan syscall.WaitStatus, 1), make(chan struct{})
	go func() {
		defer close(childless)
		for {
			var status syscall.WaitStatus
			pid, err := syscall.Wait4(-1, &status, 0, nil)
			if pid == leader {
				exited <- status
				leader = 0 // its id is free for another process
			}
			if errors.Is(err, syscall.ECHILD) {
				return
			}
		}
	}()
	return exited, childless
}

// end asks the tree to end, and after the grace kills it until nothing is left:
// a process can fork between being listed and being killed.
func end(t *tree, spareLeader bool) {
	if t.endsWithin(time.Millisecond) {
		return
	}
	for _, pid := range t.members() {
		if pid != t.leader || !spareLeader {
			_ = syscall.Kill(pid, syscall.SIGTERM) // it may be gone already
		}
	}
	if t.endsWithin(grace) {
		return
	}
	// Only time spent killing counts, so a supervisor that stalls in the grace still kills.
	for deadline := time.Now().Add(killTimeout); ; {
		_ = syscall.Kill(-t.leader, syscall.SIGKILL)
		for _, pid := range t.members() {
			_ = syscall.Kill(pid, syscall.SIGKILL)
		}
		if t.endsWithin(10*time.Millisecond) || time.Now().After(deadline) {
			return
		}
	}
}

// descendants returns all processes below roots, given each process's children.
func descendants(children map[int][]int, roots ...int) []int {
	var all []int
	for _, root := range roots {
		direct := children[root]
		delete(children, root) // a table read while it changes can hold a cycle
		all = append(append(all, direct...), descendants(children, direct...)...)
	}
	return all
}
