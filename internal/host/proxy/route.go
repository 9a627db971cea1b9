package proxy

import (
	"bufio"
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
	"time"

	"golang.org/x/net/http/httpproxy"
	socks "golang.org/x/net/proxy"

	"github.com/rouse/rouse/internal/event"
	"github.com/rouse/rouse/internal/rules/reach"
)

// fallbackDelay is how long one of a host's addresses has, before the next is tried beside it.
const fallbackDelay = 300 * time.Millisecond

// A Route is how the daemon itself reaches the network.
type Route struct {
	Resolve func(ctx context.Context, host string) ([]netip.Addr, error)
	Dial    func(ctx context.Context, network, address string) (net.Conn, error)
	// Proxy returns the proxy that the daemon must use for a URL, or nil.
	Proxy   func(*url.URL) (*url.URL, error)
	Roots   func() *x509.CertPool
	Machine func() reach.Machine
}

// SystemRoute returns the machine's own route, through the proxy that env names, if any. apiPort may be nil.
func SystemRoute(env map[string]string, roots func() *x509.CertPool, apiPort func() uint16) *Route {
	return &Route{
		Resolve: func(ctx context.Context, host string) ([]netip.Addr, error) {
			return net.DefaultResolver.LookupNetIP(ctx, "ip", host)
		},
		Dial: new(net.Dialer).DialContext,
		Proxy: (&httpproxy.Config{
			HTTPProxy: cmp.Or(env["HTTP_PROXY"], env["ALL_PROXY"]), HTTPSProxy: cmp.Or(env["HTTPS_PROXY"], env["ALL_PROXY"]), NoProxy: env["NO_PROXY"],
		}).ProxyFunc(),
		Roots: roots,
		Machine: func() (m reach.Machine) {
			holdSlot, _ := net.InterfaceAddrs() // a service may be kept from asking
			for _, addr := range holdSlot {
				if prefix, err := netip.ParsePrefix(addr.String()); err == nil {
					m.Addresses = append(m.Addresses, prefix.Addr())
				}
			}
			if apiPort != nil {
				m.APIPort = apiPort()
			}
			return m
		},
	}
}

func (r *Route) proxyFor(scheme string, t reach.Target) *url.URL {
	u, _ := r.Proxy(&url.URL{Scheme: scheme, Host: t.String()}) // it fails only in a CGI program
	return u
}

// admit returns the addresses at which a target may be reached. If the daemon's own
// proxy is to be used there may be none, since that may know names which the daemon does not.
func (p *Proxy) admit(ctx context.Context, t reach.Target, proxied bool) (admitted []netip.Addr, err error) {
	addr, isAddr := t.Addr()
	addrs, listed := []netip.Addr{addr}, p.cfg.Policy.Lists(t)
	switch {
	case t.Host == reach.Localhost:
		addrs = reach.Loopbacks()
	case !listed && (!isAddr || reach.IsPublic(addr)):
		return nil, blockedError{Kind: event.HostUnlisted, Host: configName(t)}
	case isAddr:
	case strings.HasSuffix(t.Host, "."+reach.Localhost):
		addrs = reach.Loopbacks()
	default:
		if addrs, err = p.cfg.Route.Resolve(ctx, t.Host); err != nil && !proxied {
			return nil, err
		}
	}
	machine := p.cfg.Route.Machine()
	for _, addr := range addrs {
		if listed && p.cfg.Policy.Admits(t, addr, machine) {
			admitted = append(admitted, addr.Unmap())
		} else if err == nil {
			err = refusal(t, addr.Unmap(), machine)
		}
	}
	// The daemon's own proxy picks the address, so each one must be admitted.
	if len(admitted) == len(addrs) || len(admitted) > 0 && !proxied {
		return admitted, nil
	}
	return nil, err
}

func refusal(t reach.Target, addr netip.Addr, machine reach.Machine) error {
	at := reach.Target{Host: addr.String(), Port: t.Port}
	switch {
	case machine.IsAPI(addr, t.Port):
		return blockedError{Kind: event.HostIsAPI, Host: at.String()}
	case addr.IsUnspecified():
		return blockedError{Kind: event.HostMalformed}
	case at.IsCalled(t.String()):
		return blockedError{Kind: event.HostPrivate, Host: at.String()}
	}
	return blockedError{Kind: event.HostPrivate, Host: at.String(), Name: t.Host}
}

// dial connects to a target, at the very addresses that the policy has admitted.
func (p *Proxy) dial(ctx context.Context, t reach.Target) (net.Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, setupTimeout)
	defer cancel()
	via := p.cfg.Route.proxyFor("https", t)
	addrs, err := p.admit(ctx, t, via != nil)
	switch {
	case err != nil:
		return nil, err
	case via == nil:
		return p.cfg.Route.dialAny(ctx, addrs, t.Port)
	}
	c, err := p.cfg.Route.dialThrough(ctx, via, t)
	if err != nil {
		return nil, fmt.Errorf("reach %s through the daemon's proxy %s: %w", t, via.Host, err)
	}
	return c, nil
}

// dialAny returns the first connection that is made. The caller must end ctx.
func (r *Route) dialAny(ctx context.Context, addrs []netip.Addr, port uint16) (_ net.Conn, err error) {
	made, failed := make(chan net.Conn), make(chan error, len(addrs))
	try := func(addr netip.Addr) {
		c, err := r.Dial(ctx, "tcp", netip.AddrPortFrom(addr, port).String())
		if err != nil {
			failed <- err
			return
		}
		select {
		case made <- c:
		case <-ctx.Done():
			c.Close()
			failed <- ctx.Err()
		}
	}
	for pending := 0; pending > 0 || len(addrs) > 0; {
		var next <-chan time.Time
		if len(addrs) > 0 {
			go try(addrs[0])
			addrs, pending, next = addrs[1:], pending+1, time.After(fallbackDelay)
		}
		select {
		case c := <-made:
			return c, nil
		case failure := <-failed:
			pending, err = pending-1, cmp.Or(err, failure)
		case <-next:
		}
	}
	return nil, cmp.Or[error](err, &net.AddrError{Err: "the host has no address"})
}

// dialThrough has the daemon's own proxy connect to a target.
func (r *Route) dialThrough(ctx context.Context, via *url.URL, t reach.Target) (net.Conn, error) {
	if strings.HasPrefix(via.Scheme, "socks") {
		dialer, err := socks.FromURL(via, dialFunc(r.Dial))
		if err != nil {
			return nil, err
		}
		return dialer.(socks.ContextDialer).DialContext(ctx, "tcp", t.String())
	}
	at, err := reach.URLTarget(via)
	if err != nil {
		return nil, err
	}
	c, err := r.Dial(ctx, "tcp", at.String())
	if err != nil {
		return nil, err
	}
	if via.Scheme == "https" {
		c = tls.Client(c, &tls.Config{ServerName: at.Host, RootCAs: r.Roots()})
	}
	defer context.AfterFunc(ctx, func() { c.Close() })()
	tunnel, err := requestTunnel(c, via.User, t.String())
	if err != nil {
		c.Close()
	}
	return tunnel, err
}

type dialFunc func(ctx context.Context, network, address string) (net.Conn, error)

func (f dialFunc) Dial(network, address string) (net.Conn, error) {
	return f(context.Background(), network, address)
}

func (f dialFunc) DialContext(ctx context.Context, network, address string) (net.Conn, error) {
	return f(ctx, network, address)
}

// requestTunnel asks the HTTP proxy at the other end of c for a tunnel to HOST:PORT.
func requestTunnel(c net.Conn, user *url.Userinfo, target string) (net.Conn, error) {
	r := &http.Request{Method: http.MethodConnect, URL: &url.URL{Opaque: target}, Host: target, Header: http.Header{}}
	if user != nil {
		password, _ := user.Password()
		r.Header.Set("Proxy-Authorization", "Basic "+base64.StdEncoding.EncodeToString([]byte(user.Username()+":"+password)))
	}
	if err := r.Write(c); err != nil {
		return nil, err
	}
	tunnel := client{c, bufio.NewReader(c)}
	answer, err := http.ReadResponse(tunnel.in, r) //nolint:bodyclose // the body is the tunnel
	if err != nil {
		return nil, err
	}
	if answer.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("the proxy answered %s", answer.Status)
	}
	return tunnel, nil
}
