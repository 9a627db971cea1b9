// Package bridge leads out of a sandbox that has a network of its own.
//
// The bridge is this binary, run in the sandbox before the program. It listens on some ports
// there, hands the listeners to the daemon, and becomes the program. So the daemon accepts
// the program's connections itself, and no process stands between them.
package bridge

import (
	"fmt"
	"net"
	"os"
	"syscall"
	"time"

	"github.com/rouse/rouse/internal/host/bridge/inside"
)

// MaxPorts is how many listeners one message can carry, with room to spare.
const MaxPorts = 200

// Variable returns the environment variable that makes this binary a bridge. It listens on ports, sends the
// listeners on the descriptor fd, and then runs the file that its first argument names, with the others as its argv.
func Variable(fd string, ports []uint16) (name, value string) {
	value = fd + " "
	for _, port := range ports {
		value += fmt.Sprint(port, " ")
	}
	return inside.Variable, value
}

// A Line is the daemon's end of one bridge.
type Line struct {
	conn     *net.UnixConn
	received chan struct{}
}

// Open returns a line, and the file to give to its bridge. serve is called with
// the listeners, in the order of their ports, if the bridge gets that far.
func Open(serve func([]net.Listener)) (*Line, *os.File, error) {
	syscall.ForkLock.RLock()
	pair, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM, 0)
	if err == nil {
		syscall.CloseOnExec(pair[0])
		syscall.CloseOnExec(pair[1])
	}
	syscall.ForkLock.RUnlock()
	if err != nil {
		return nil, nil, os.NewSyscallError("socketpair", err)
	}
	ours, theirs := os.NewFile(uintptr(pair[0]), "line"), os.NewFile(uintptr(pair[1]), "bridge")
	defer ours.Close()
	conn, err := net.FileConn(ours)
	if err != nil {
		theirs.Close()
		return nil, nil, err
	}
	l := &Line{conn.(*net.UnixConn), make(chan struct{})}
	go func() {
		defer close(l.received)
		if listeners := l.receive(); len(listeners) > 0 {
			serve(listeners)
		}
	}()
	return l, theirs, nil
}

func (l *Line) receive() (listeners []net.Listener) {
	control := make([]byte, syscall.CmsgSpace(4*MaxPorts))
	_, n, _, _, err := l.conn.ReadMsgUnix(make([]byte, 1), control)
	if err != nil {
		return nil
	}
	messages, _ := syscall.ParseSocketControlMessage(control[:n]) // the kernel wrote them
	for _, m := range messages {
		descriptors, _ := syscall.ParseUnixRights(&m)
		for _, fd := range descriptors {
			file := os.NewFile(uintptr(fd), "listener")
			if listener, err := net.FileListener(file); err == nil {
				listeners = append(listeners, listener)
			}
			file.Close()
		}
	}
	return listeners
}

// Close must be called once the sandbox has ended. It reports whether the bridge failed to run the program.
func (l *Line) Close() (failed bool) {
	defer l.conn.Close()
	_ = l.conn.SetReadDeadline(time.Now().Add(time.Second)) // for a sandbox that could not be killed
	<-l.received
	n, _ := l.conn.Read(make([]byte, 1))
	return n > 0
}
