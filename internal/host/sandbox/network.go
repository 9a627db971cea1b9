package sandbox

import (
	"errors"
	"net"
	"slices"

	"github.com/rouse/rouse/internal/host/bridge"
)

// errNotStarted is the outcome of a sandbox that failed before its program ran.
var errNotStarted = errors.New("the sandbox could not start the program")

// A Network is a private network for one sandbox. It has only a loopback interface.
type Network struct {
	Bridge string   // a copy of this binary, which the box shows
	Ports  []uint16 // at most [bridge.MaxPorts], and none below 1024
	// Serve is handed a listener inside the sandbox for each port, and must close them.
	Serve func([]net.Listener)
}

// Offline is the network of a sandbox that has no way out.
var Offline = new(Network)

// connect gives the sandbox its own network, unless n is nil. It returns the argv to run, which starts with
// the bridge if one is needed. disconnect must be called with the sandbox's outcome, even if it never starts.
func (l *launch) connect(n *Network, program string, argv []string) (_ []string, disconnect func(error) error, err error) {
	if n == Offline {
		l.add("--unshare-net")
	}
	if n == nil || n == Offline {
		return argv, func(outcome error) error { return outcome }, nil
	}
	line, file, err := bridge.Open(n.Serve)
	if err != nil {
		return nil, nil, err
	}
	l.files = append(l.files, file)
	name, value := bridge.Variable(l.lastFD(), n.Ports)
	l.add("--unshare-net", "--setenv", name, value)
	return slices.Concat([]string{n.Bridge, program}, argv), func(outcome error) error {
		file.Close()
		if line.Close() {
			return errNotStarted
		}
		return outcome
	}, nil
}
