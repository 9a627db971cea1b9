// Package proxy is a sandbox's way out. It connects a process to what its policy
// admits, and puts real keys in place of their placeholders.
//
// It ends TLS only for the hosts of a key. Any other connection is a tunnel, whose
// bytes pass as they are.
package proxy

import (
	"context"
	"crypto/subtle"
	"crypto/tls"
	"errors"
	"io"
	"log"
	"net"
	"net/http"
	"net/netip"
	"sync"
	"time"

	"github.com/rouse/rouse/internal/event"
	"github.com/rouse/rouse/internal/rules/reach"
)

const (
	maxConnections = 512 // that one process tree has open; further ones wait
	maxHeader      = 256 << 10
	setupTimeout   = 30 * time.Second // for a header, a handshake or a connection
	idleTimeout    = 5 * time.Minute
)

// Config describes the proxy of one process tree.
type Config struct {
	Policy reach.Policy
	Keys   []Key
	// Authority signs the certificates of the keys' hosts.
	Authority *Authority
	Route     *Route
	// Password, if set, must come with each request. A port that others can reach needs one.
	Password string

	// Blocked is told what was held back, Used that a key was sent, and Tunnelled that
	// TLS passed unread. They are called from many goroutines, and must not wait.
	Blocked   func(event.Block)
	Used      func(variable string)
	Tunnelled func(host string)
}

// A Proxy serves one process tree.
type Proxy struct {
	cfg    Config
	ctx    context.Context //nolint:containedctx // its lifetime
	cancel context.CancelFunc
	slots  chan struct{}

	server            *http.Server
	direct, forwarded *http.Transport // to a host, and to the daemon's own proxy
}

// New returns a proxy that serves nothing yet. It must be closed.
func New(cfg Config) *Proxy {
	p := &Proxy{cfg: cfg, slots: make(chan struct{}, maxConnections)}
	p.ctx, p.cancel = context.WithCancel(context.Background())
	p.server = &http.Server{
		Handler: http.HandlerFunc(p.handle), ReadHeaderTimeout: setupTimeout, IdleTimeout: idleTimeout, MaxHeaderBytes: maxHeader,
		ErrorLog:    discardLog,
		BaseContext: func(net.Listener) context.Context { return p.ctx },
		ConnContext: func(ctx context.Context, c net.Conn) context.Context { return context.WithValue(ctx, connKey{}, c) },
	}
	p.direct, p.forwarded = p.transports()
	return p
}

// discardLog drops net/http's messages, with which a process could fill the daemon's log.
var discardLog = log.New(io.Discard, "", 0)

type connKey struct{}

// Close ends every listener and connection.
func (p *Proxy) Close() {
	p.cancel()
	p.direct.CloseIdleConnections()
	p.forwarded.CloseIdleConnections()
}

// Serve answers those who use l as their HTTP proxy, until the proxy is closed.
func (p *Proxy) Serve(l net.Listener) {
	p.accept(l, func(c net.Conn) { p.serveHTTP(&recordingConn{Conn: c}) })
}

// Mirror takes a connection to l as one to the same port of the machine's loopback,
// until the proxy is closed.
func (p *Proxy) Mirror(l net.Listener) {
	p.accept(l, func(c net.Conn) {
		at, _ := netip.ParseAddrPort(c.LocalAddr().String())
		t := reach.Target{Host: at.Addr().Unmap().String(), Port: at.Port()}
		if t.IsCalled(reach.Localhost) {
			t.Host = reach.Localhost // the client may have tried either address first
		}
		if server, err := p.open(p.ctx, t); err == nil {
			p.serveTunnel(newClient(c, nil), server, t)
		} else {
			p.report(err)
			c.Close()
		}
	})
}

func (p *Proxy) accept(l net.Listener, serve func(net.Conn)) {
	context.AfterFunc(p.ctx, func() { l.Close() })
	go func() {
		defer l.Close()
		for {
			switch c, err := l.Accept(); {
			case errors.Is(err, net.ErrClosed):
				return
			case err != nil:
				time.Sleep(100 * time.Millisecond) // the daemon is out of descriptors
			case p.takeSlot():
				go serve(p.holdSlot(c))
			default:
				c.Close()
			}
		}
	}()
}

// takeSlot waits until one more connection may be open, or the proxy is closed.
func (p *Proxy) takeSlot() bool {
	if len(p.slots) == cap(p.slots) {
		p.cfg.Blocked(event.Block{Kind: event.TooManyOpen})
	}
	select {
	case p.slots <- struct{}{}:
		return true
	case <-p.ctx.Done():
		return false
	}
}

// A slotConn holds one of the proxy's slots until it is closed. It is closed with the proxy.
type slotConn struct {
	net.Conn
	release func()
}

func (p *Proxy) holdSlot(c net.Conn) net.Conn {
	stop := context.AfterFunc(p.ctx, func() { c.Close() })
	return &slotConn{c, sync.OnceFunc(func() { stop(); <-p.slots })}
}

func (c *slotConn) Close() error {
	defer c.release()
	return c.Conn.Close()
}

func (c *slotConn) CloseWrite() error { return closeWrite(c.Conn) }

// serveHTTP hands one connection to the HTTP server.
func (p *Proxy) serveHTTP(c net.Conn) {
	_ = p.server.Serve(&singleConnListener{c, c.LocalAddr()}) // it returns at once, and the connection is served on
}

type singleConnListener struct {
	conn net.Conn
	addr net.Addr
}

func (l *singleConnListener) Accept() (c net.Conn, err error) {
	if c, l.conn = l.conn, nil; c == nil {
		return nil, net.ErrClosed
	}
	return c, nil
}

func (l *singleConnListener) Close() error   { return nil }
func (l *singleConnListener) Addr() net.Addr { return l.addr }

// An interceptedConn is a tunnel to a key's host. The proxy reads its requests, to put the key in.
type interceptedConn struct {
	net.Conn
	target reach.Target
	scheme string
}

func (p *Proxy) handle(w http.ResponseWriter, r *http.Request) {
	var err error
	switch c := r.Context().Value(connKey{}).(type) {
	case *recordingConn:
		err = p.handleDirect(w, r, c)
	case *interceptedConn:
		if !c.target.IsCalled(r.Host) || r.Method == http.MethodConnect {
			err = blockedError{Kind: event.HostMisnamed, Host: configName(c.target)}
		} else {
			p.forward(w, r, c.scheme, c.target)
		}
	}
	if err != nil {
		p.fail(w, err, nil)
	}
}

// handleDirect serves a request that is addressed to the proxy itself.
func (p *Proxy) handleDirect(w http.ResponseWriter, r *http.Request, c *recordingConn) error {
	host := c.pause(r)
	if !p.authorized(r) {
		c.resume()
		w.Header().Set("Proxy-Authenticate", `Basic realm="rouse"`)
		w.WriteHeader(http.StatusProxyAuthRequired)
		return nil
	}
	if r.Method == http.MethodConnect {
		w.Header().Set("Connection", "close") // if it is refused
		return p.connect(w, r)
	}
	defer c.resume() // the server reads the next request only after this
	t, err := reach.URLTarget(r.URL)
	switch {
	case err != nil || r.URL.Scheme != "http" && r.URL.Scheme != "https":
		return blockedError{Kind: event.HostMalformed}
	case host != "" && !t.IsCalled(host):
		return blockedError{Kind: event.HostMisnamed, Host: configName(t)}
	}
	p.forward(w, r, r.URL.Scheme, t)
	return nil
}

func (p *Proxy) authorized(r *http.Request) bool {
	_, password, _ := (&http.Request{Header: http.Header{"Authorization": r.Header["Proxy-Authorization"]}}).BasicAuth()
	return p.cfg.Password == "" || subtle.ConstantTimeCompare([]byte(password), []byte(p.cfg.Password)) == 1
}

func (p *Proxy) connect(w http.ResponseWriter, r *http.Request) error {
	t, err := reach.ParseTarget(r.Host, 443)
	if err != nil {
		return blockedError{Kind: event.HostMalformed}
	}
	// Not the request's context, which ends when a client has said all and closes its half.
	server, err := p.open(p.ctx, t)
	if err != nil {
		return err
	}
	c, buffered, err := http.NewResponseController(w).Hijack()
	if err != nil {
		return err
	}
	_, _ = io.WriteString(c, "HTTP/1.1 200 OK\r\n\r\n") // a client that is gone fails the next read
	early, _ := buffered.Peek(buffered.Reader.Buffered())
	p.serveTunnel(newClient(c, early), server, t)
	return nil
}

// A blockedError is a refusal by the policy, as opposed to a network error.
type blockedError event.Block

func (b blockedError) Error() string { return event.Block(b).Cause() }

// configName returns how the config would name a target.
func configName(t reach.Target) string {
	if _, isAddr := t.Addr(); !isAddr && !t.IsLoopback() && (t.Port == 80 || t.Port == 443) {
		return t.Host
	}
	if t.Host == reach.Localhost {
		t.Host = "127.0.0.1"
	}
	return t.String()
}

// report passes on a refusal, and tells whether err is one.
func (p *Proxy) report(err error) bool {
	b, ok := errors.AsType[blockedError](err)
	if ok {
		p.cfg.Blocked(event.Block(b))
	}
	return ok
}

// fail answers with an error, which may quote what a server said.
func (p *Proxy) fail(w http.ResponseWriter, err error, hidden secrets) {
	status, text := http.StatusBadGateway, err.Error()
	if p.report(err) {
		status = http.StatusForbidden
	} else if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		text += "; if its authority is your own, set SSL_CERT_FILE where rouse is started"
	}
	http.Error(w, "rouse's proxy: "+hidden.maskText(text), status)
}
