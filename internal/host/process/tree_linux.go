package process

import (
	"bytes"
	"os"
	"strconv"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

const descriptorsDir = "/proc/self/fd"

// Self returns a path to the running binary, which holds even after the file
// has been replaced or removed.
func Self() (string, error) { return "/proc/self/exe", nil }

// adoptOrphans makes this process the parent of every orphan below it, so that none
// can leave the tree. It returns the attributes to start the program with.
func adoptOrphans() (*syscall.SysProcAttr, error) {
	err := unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
	return &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}, err
}

// A tree is all the processes below the supervisor.
type tree struct {
	leader    int
	childless <-chan struct{}
}

func (t *tree) endsWithin(d time.Duration) bool {
	select {
	case <-t.childless:
		return true
	case <-time.After(d):
		return false
	}
}

func (t *tree) members() []int {
	entries, _ := os.ReadDir("/proc") // the caller lists again until the tree has ended
	children := map[int][]int{}
	for _, entry := range entries {
		pid, err := strconv.Atoi(entry.Name())
		if err != nil {
			continue
		}
		// "PID (NAME) STATE PARENT …", where NAME can hold anything.
		stat, _ := os.ReadFile("/proc/" + entry.Name() + "/stat")
		if fields := bytes.Fields(stat[bytes.LastIndexByte(stat, ')')+1:]); len(fields) > 1 {
			parent, _ := strconv.Atoi(string(fields[1]))
			children[parent] = append(children[parent], pid)
		}
	}
	return descendants(children, os.Getpid())
}
