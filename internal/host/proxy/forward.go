package proxy

import (
	"compress/gzip"
	"context"
	"crypto/tls"
	"io"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"slices"
	"time"

	"github.com/rouse/rouse/internal/rules/reach"
)

const maxIdleConnections = 32

func (p *Proxy) transports() (direct, forwarded *http.Transport) {
	direct = &http.Transport{
		MaxIdleConns: maxIdleConnections, MaxIdleConnsPerHost: maxIdleConnections, IdleConnTimeout: 90 * time.Second,
		MaxResponseHeaderBytes: maxHeader, DisableCompression: true,
	}
	forwarded = direct.Clone()
	forwarded.DialContext = p.cfg.Route.Dial
	forwarded.Proxy = func(r *http.Request) (*url.URL, error) { return p.cfg.Route.Proxy(r.URL) }
	forwarded.DialTLSContext = p.overTLS(p.cfg.Route.Dial)
	direct.DialContext = func(ctx context.Context, _, address string) (net.Conn, error) {
		t, err := reach.ParseTarget(address, 0)
		if err != nil {
			return nil, err
		}
		return p.dial(ctx, t)
	}
	direct.DialTLSContext = p.overTLS(direct.DialContext)
	return direct, forwarded
}

// overTLS adds TLS to dial. It asks for the roots only then, since they take time to read.
func (p *Proxy) overTLS(dial dialFunc) dialFunc {
	return func(ctx context.Context, network, address string) (net.Conn, error) {
		c, err := dial(ctx, network, address)
		if err != nil {
			return nil, err
		}
		ctx, cancel := context.WithTimeout(ctx, setupTimeout)
		defer cancel()
		host, _, _ := net.SplitHostPort(address)
		conn := tls.Client(c, &tls.Config{ServerName: host, RootCAs: p.cfg.Route.Roots()})
		if err := conn.HandshakeContext(ctx); err != nil {
			c.Close()
			return nil, err
		}
		return conn, nil
	}
}

// Try connects to a URL's host, checks its certificate if it has one, and hangs up.
func (p *Proxy) Try(ctx context.Context, u *url.URL) error {
	t, err := reach.URLTarget(u)
	if err != nil {
		return err
	}
	dial, address := p.direct.DialTLSContext, t.String()
	if addr, _ := t.Addr(); addr.IsUnspecified() {
		address = reach.Exactly(t).String()
	}
	if via := p.cfg.Route.proxyFor(u.Scheme, t); u.Scheme == "http" && via != nil {
		at, _ := reach.URLTarget(via) // the dial says what is wrong with it
		dial, address = p.cfg.Route.Dial, at.String()
	} else if u.Scheme == "http" {
		dial = p.direct.DialContext
	}
	c, err := dial(ctx, "tcp", address)
	if err != nil {
		return err
	}
	return c.Close()
}

// forward sends one request to its target, with the keys that are for it, and streams
// the response back without them. A redirect is the client's to follow, with the placeholder.
func (p *Proxy) forward(w http.ResponseWriter, r *http.Request, scheme string, t reach.Target) {
	if named, err := reach.ParseTarget(r.Host, t.Port); err == nil && t.Host == reach.Localhost && named.IsLoopback() && scheme == "https" {
		t = named // the server's certificate may have only one of the names
	}
	transport := p.direct
	if scheme == "http" && p.cfg.Route.proxyFor(scheme, t) != nil { // proxies seldom tunnel to port 80
		if _, err := p.admit(r.Context(), t, true); err != nil {
			p.fail(w, err, nil)
			return
		}
		transport = p.forwarded
	}
	r = r.Clone(r.Context())
	r.URL.Scheme, r.URL.Host = scheme, t.String()
	if slices.ContainsFunc(p.keysFor(t), func(k Key) bool { return k.Answer != nil && k.Answer(w, r, transport) }) {
		return
	}
	var hidden secrets
	swapped := p.swap(r, scheme, t)
	if swapped.refused {
		http.Error(w, "rouse's proxy: this credential is lent only for calls to the model", http.StatusForbidden)
		return
	}
	for _, name := range swapped.used {
		p.cfg.Used(name)
	}
	if len(p.keysFor(t)) > 0 {
		hidden = slices.Concat(swapped.encoded, p.secrets())
		// What is compressed cannot be searched for a key.
		r.Header.Set("Accept-Encoding", "identity")
		r.Header.Del("Sec-WebSocket-Extensions")
	}

	_ = http.NewResponseController(w).EnableFullDuplex() // every connection here is HTTP/1
	defer hidden.maskHeader(w.Header())                  // the trailers
	(&httputil.ReverseProxy{
		Transport: transport, FlushInterval: -1, ErrorLog: discardLog,
		Rewrite: func(r *httputil.ProxyRequest) {
			r.Out.URL.Scheme, r.Out.URL.Host, r.Out.URL.RawQuery = scheme, t.String(), r.In.URL.RawQuery
		},
		ModifyResponse: func(r *http.Response) error {
			p.reportWithheld(swapped)
			return hidden.maskResponse(r)
		},
		ErrorHandler: func(w http.ResponseWriter, _ *http.Request, err error) { p.fail(w, err, hidden) },
	}).ServeHTTP(maskedHeaders{w, hidden}, r)
}

// maskedHeaders also covers the responses that come before the final one, such as 103.
type maskedHeaders struct {
	http.ResponseWriter
	hidden secrets
}

func (w maskedHeaders) Unwrap() http.ResponseWriter { return w.ResponseWriter }

func (w maskedHeaders) WriteHeader(status int) {
	w.hidden.maskHeader(w.Header())
	w.ResponseWriter.WriteHeader(status)
}

func (s secrets) maskResponse(r *http.Response) error {
	if len(s) == 0 {
		return nil
	}
	r.Status = ""
	s.maskHeader(r.Header)
	if upgraded, ok := r.Body.(io.ReadWriteCloser); ok {
		r.Body = struct {
			io.Reader
			io.WriteCloser
		}{&masker{in: upgraded, secrets: s}, upgraded}
		return nil
	}
	body, err := uncompressed(r)
	r.Body = struct {
		io.Reader
		io.Closer
	}{&masker{in: body, secrets: s}, r.Body}
	return err
}

// uncompressed undoes the gzip of a server that uses it unasked.
func uncompressed(r *http.Response) (io.Reader, error) {
	if r.Header.Get("Content-Encoding") != "gzip" || r.Body == http.NoBody || r.StatusCode == http.StatusPartialContent {
		return r.Body, nil
	}
	r.Header.Del("Content-Encoding")
	r.Header.Del("Content-Length")
	r.ContentLength = -1
	return gzip.NewReader(r.Body)
}
