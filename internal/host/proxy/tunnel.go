package proxy

import (
	"bufio"
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"net/http"
	"regexp"
	"slices"
	"time"

	"github.com/rouse/rouse/internal/event"
	"github.com/rouse/rouse/internal/rules/reach"
)

const (
	// firstByteTimeout is how long a client of a key's host has to speak, unless the key names
	// the port. After that it is taken to wait for the server, as in SMTP or MySQL.
	firstByteTimeout = 5 * time.Second
	tlsHandshake     = 0x16 // the first byte of one
)

var requestLine = regexp.MustCompile(`^[A-Z]+ \S+ HTTP/1\.[01]\r?\n`)

// A client is a process's connection, whose first bytes can be looked at.
type client struct {
	net.Conn
	in *bufio.Reader
}

func newClient(c net.Conn, early []byte) client {
	return client{c, bufio.NewReaderSize(io.MultiReader(bytes.NewReader(early), c), 16<<10)}
}

func (c client) Read(p []byte) (int, error) { return c.in.Read(p) }
func (c client) CloseWrite() error          { return closeWrite(c.Conn) }

// first waits for the client to speak, and returns what has come.
func (c client) first() []byte {
	_, _ = c.in.Peek(1) // an end shows again at the next read
	data, _ := c.in.Peek(c.in.Buffered())
	return data
}

func isTLS(first []byte) bool { return len(first) > 0 && first[0] == tlsHandshake }

// open connects to a target. For a key's host it only asks the policy, and returns no
// connection, since the requests will share those of the transport.
func (p *Proxy) open(ctx context.Context, t reach.Target) (net.Conn, error) {
	if len(p.keysFor(t)) == 0 {
		return p.dial(ctx, t)
	}
	_, err := p.admit(ctx, t, p.cfg.Route.proxyFor("https", t) != nil)
	return nil, err
}

// serveTunnel serves a client after [Proxy.open]. With no server, the target is a key's host, and HTTP to it is intercepted.
func (p *Proxy) serveTunnel(c client, server net.Conn, t reach.Target) {
	if server != nil {
		p.tunnel(c, server, t)
		return
	}
	namesPort := func(k Key) bool {
		return slices.ContainsFunc(k.Hosts, func(h reach.Pattern) bool { return h.Port() != 0 && h.Matches(t) })
	}
	if t.Port != 443 && !slices.ContainsFunc(p.cfg.Keys, namesPort) {
		_ = c.SetReadDeadline(time.Now().Add(firstByteTimeout))
	}
	first := c.first()
	_ = c.SetReadDeadline(time.Time{})
	switch {
	case isTLS(first):
		p.terminateTLS(c, t)
	case requestLine.Match(first):
		p.serveHTTP(&interceptedConn{c, t, "http"})
	default: // such as SSH
		if server, err := p.dial(p.ctx, t); err == nil {
			p.tunnel(c, server, t)
		} else {
			c.Close()
		}
	}
}

// terminateTLS does the handshake in place of a key's host, with a certificate of the proxy's authority.
func (p *Proxy) terminateTLS(c client, t reach.Target) {
	conn := tls.Server(c, &tls.Config{
		NextProtos: []string{"http/1.1"},
		GetCertificate: func(hello *tls.ClientHelloInfo) (*tls.Certificate, error) {
			if hello.ServerName != "" && !t.IsCalled(hello.ServerName) {
				return nil, blockedError{Kind: event.HostMisnamed, Host: configName(t)}
			}
			return p.cfg.Authority.certificate(t)
		},
	})
	ctx, cancel := context.WithTimeout(p.ctx, setupTimeout)
	defer cancel()
	if err := conn.HandshakeContext(ctx); err != nil {
		p.report(err)
		c.Close()
		return
	}
	p.serveHTTP(&interceptedConn{conn, t, "https"})
}

// tunnel passes bytes both ways, until both have ended or one fails.
func (p *Proxy) tunnel(c client, server net.Conn, t reach.Target) {
	end := func() {
		c.Close()
		server.Close()
	}
	defer end()
	defer context.AfterFunc(p.ctx, end)()
	pass := func(to net.Conn, from io.Reader) {
		// The wrappers hide splice, which would hold a pipe for as long as the tunnel.
		if _, err := io.Copy(struct{ io.Writer }{to}, struct{ io.Reader }{from}); err != nil || closeWrite(to) != nil {
			end()
		}
	}
	answered := make(chan struct{})
	go func() {
		defer close(answered)
		pass(c.Conn, server)
	}()
	if said, err := p.inspect(c, t); !p.report(err) {
		pass(server, said)
		<-answered
	}
}

type halfCloser interface{ CloseWrite() error }

func closeWrite(c net.Conn) error {
	if half, ok := c.(halfCloser); ok {
		return half.CloseWrite()
	}
	return errors.ErrUnsupported
}

// inspect returns the client's side of a tunnel, or refuses it if its TLS hello or Host header names
// another host than the target. One server may serve many hosts, of which the policy lists only one.
func (p *Proxy) inspect(c client, t reach.Target) (io.Reader, error) {
	var read bytes.Buffer
	var name string
	var unreadable bool
	switch first := c.first(); {
	case isTLS(first):
		name, unreadable = serverName(c, io.TeeReader(c, &read))
		p.cfg.Tunnelled(configName(t))
	case requestLine.Match(first):
		if r, err := http.ReadRequest(bufio.NewReader(bytes.NewReader(first))); err == nil {
			name = r.Host
			p.reportWithheld(p.swap(r, "http", t)) // in a copy: the request passes as it is
		}
	}
	if !p.cfg.Policy.Everything && !t.IsLoopback() && (unreadable || name != "" && !t.IsCalled(name)) {
		return nil, blockedError{Kind: event.HostMisnamed, Host: configName(t)}
	}
	return io.MultiReader(&read, c), nil
}

// serverName reads a TLS client's hello from in, and answers nothing.
func serverName(c net.Conn, in io.Reader) (name string, unreadable bool) {
	unreadable = true
	_ = tls.Server(readOnlyConn{c, in}, &tls.Config{GetConfigForClient: func(hello *tls.ClientHelloInfo) (*tls.Config, error) {
		name, unreadable = hello.ServerName, false
		return nil, io.EOF
	}}).HandshakeContext(context.Background())
	return name, unreadable
}

type readOnlyConn struct {
	net.Conn
	in io.Reader
}

func (c readOnlyConn) Read(p []byte) (int, error) { return c.in.Read(p) }
func (readOnlyConn) Write([]byte) (int, error)    { return 0, io.ErrClosedPipe }
