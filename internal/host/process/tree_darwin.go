package process

import (
	"os"
	"slices"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

const descriptorsDir = "/dev/fd"

// Self returns the path of the running binary.
func Self() (string, error) { return os.Executable() }

// adoptOrphans returns the attributes to start the program with. macOS gives orphans
// to launchd, so one that has also left the supervisor's session is lost.
func adoptOrphans() (*syscall.SysProcAttr, error) {
	return &syscall.SysProcAttr{Setpgid: true}, nil
}

// A tree is the processes in the supervisor's session, and their descendants.
type tree struct {
	leader    int
	childless <-chan struct{}
	seen      []int // the last members, which stay so when their parents die
}

func (t *tree) endsWithin(d time.Duration) bool {
	for deadline := time.Now().Add(d); len(t.members()) > 0; time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			return false
		}
	}
	return true
}

func (t *tree) members() []int {
	table, _ := unix.SysctlKinfoProcSlice("kern.proc.all")
	self := os.Getpid()
	children := map[int][]int{}
	for _, p := range table {
		pid, parent := int(p.Proc.P_pid), int(p.Eproc.Ppid)
		if session, _ := unix.Getsid(pid); session == self || slices.Contains(t.seen, pid) {
			parent = self
		}
		if pid != self && pid != 0 {
			children[parent] = append(children[parent], pid)
		}
	}
	t.seen = descendants(children, self)
	return t.seen
}
