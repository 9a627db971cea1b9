package daemon

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"strconv"
	"syscall"
	"time"

	"github.com/rouse/rouse/internal/text/refusal"
)

const (
	closeGrace    = 2 * time.Second // how long requests in progress may take to end
	headerTimeout = 10 * time.Second

	// A browser sends the cookies of every program on its host. A webhook's sender has none, and may be anyone.
	maxAPIHeader, maxHookHeader = 64 << 10, 16 << 10
)

// A port is a bound listener, and the server on it. A nil port is one that the config does not ask for.
type port struct {
	address  string // as the config has it
	listener net.Listener
	server   *http.Server
}

// rebind returns the port for address: p itself, a new one, or nil for "". key is its name in the config.
func (p *port) rebind(key, address string) (*port, error) {
	switch {
	case address == "":
		return nil, nil
	case p != nil && p.address == address:
		return p, nil
	}
	listener, err := net.Listen("tcp", address)
	switch {
	case errors.Is(err, syscall.EADDRINUSE) && p != nil && p.number() == portOf(address):
		return nil, refusal.Conflict.Errorf("%s: this daemon holds the port of %s as %s; restart it to change only the host", key, address, p.listener.Addr())
	case errors.Is(err, syscall.EADDRINUSE):
		return nil, refusal.Conflict.Errorf("%s: %s is already in use; stop what listens there, or pick another port", key, address)
	case err != nil:
		return nil, refusal.Conflict.Errorf("%s: %w", key, err)
	}
	return &port{address: address, listener: listener}, nil
}

// number returns the TCP port's number, or 0 if there is no port.
func (p *port) number() uint16 {
	if p == nil {
		return 0
	}
	return portOf(p.listener.Addr().String())
}

// serve starts answering, unless the port does already. It gives onError each failure to accept.
func (p *port) serve(handler http.Handler, maxHeader int, log *slog.Logger, onError func(error)) {
	if p == nil || p.server != nil {
		return
	}
	p.server = &http.Server{
		Handler: handler, ReadHeaderTimeout: headerTimeout, IdleTimeout: 2 * time.Minute, MaxHeaderBytes: maxHeader,
		ErrorLog: slog.NewLogLogger(log.Handler(), slog.LevelError),
	}
	if _, isTCP := p.listener.(*net.TCPListener); isTCP {
		p.server.ConnState = newConnections().track
	}
	go func() {
		if err := p.server.Serve(watchedListener{p.listener, onError}); !errors.Is(err, http.ErrServerClosed) {
			log.Error("stopped answering", "address", p.listener.Addr(), "error", err)
		}
	}()
}

// A watchedListener reports its errors, since an idle daemon would not otherwise notice that it is out of descriptors.
type watchedListener struct {
	net.Listener
	onError func(error)
}

// Accept implements [net.Listener].
func (l watchedListener) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	if err != nil {
		l.onError(err)
	}
	return conn, err
}

// closeUnless closes the port, unless it is the one to keep.
func (p *port) closeUnless(kept *port) {
	if p == nil || p == kept {
		return
	}
	if p.server != nil {
		ctx, cancel := context.WithTimeout(context.Background(), closeGrace)
		defer cancel()
		if p.server.Shutdown(ctx) != nil {
			_ = p.server.Close()
		}
	}
	_ = p.listener.Close()
}

// url returns where a browser on this machine finds the port, or "".
func (p *port) url() string {
	if p == nil {
		return ""
	}
	at := *p.listener.Addr().(*net.TCPAddr)
	if at.IP.IsUnspecified() {
		at.IP = net.IPv4(127, 0, 0, 1)
	}
	return "http://" + at.String()
}

// apiPort returns the port of the web page and the API, or 0.
func (d *Daemon) apiPort() uint16 { return d.current.Load().web.number() }

func portOf(address string) uint16 {
	_, digits, _ := net.SplitHostPort(address)
	port, _ := strconv.ParseUint(digits, 10, 16)
	return uint16(port)
}
