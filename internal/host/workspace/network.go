package workspace

import (
	"bufio"
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"net"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/rouse/rouse/internal/host/bridge"
	"github.com/rouse/rouse/internal/host/process"
	"github.com/rouse/rouse/internal/host/proxy"
	"github.com/rouse/rouse/internal/host/sandbox"
	"github.com/rouse/rouse/internal/rules/reach"
	"github.com/rouse/rouse/wake"
)

const (
	firstFreePort = 1024  // a sandbox cannot listen below it
	proxyPort     = 17686 // the proxy's port in the sandbox; if that is mirrored, the next free one
	sshConfig     = "/etc/ssh/ssh_config"
	npmRetries    = "npm_config_fetch_retries"
	loopbackNames = "localhost,127.0.0.1,::1,0.0.0.0"
)

// A network is the part of the proxy's set-up that all of an agent's processes share.
// Each part is made when a process first needs it.
type network struct {
	route     func() *proxy.Route
	trusted   func() *authorities
	authority func() (*proxy.Authority, error)
	blocked   tally
}

func newNetwork(env map[string]string, apiPort func() uint16) *network {
	n := &network{authority: sync.OnceValues(proxy.NewAuthority)}
	n.trusted = sync.OnceValue(func() *authorities { return readAuthorities(networkVariables(env)) })
	n.route = sync.OnceValue(func() *proxy.Route { return proxy.SystemRoute(networkVariables(env), n.trusted().roots, apiPort) })
	return n
}

// Policy returns where the processes here may connect, in a turn with these rights.
func (w *Workspace) Policy(who reach.Audience) reach.Policy {
	return w.cfg.Network.For(who, w.cfg.Env, keyHosts(append(w.keys(), w.lentKeys()...)))
}

// TryRoute has a process in the sandbox ask the proxy for a host that cannot exist, and expects the refusal.
func (w *Workspace) TryRoute(ctx context.Context) error {
	stderr := process.NewTail(1 << 10)
	script := bridge.ConnectCommand(`"${HTTPS_PROXY#http://}"`) + " . 1"
	err := w.Interact(ctx, []string{"/bin/sh", "-c", script}, nil, nil, stderr)
	if len(w.TakeBlocked(wake.Conversation{}, false).Blocks) > 0 {
		return nil
	}
	return stderr.Explain(cmp.Or(err, errors.New("the proxy refused nothing")))
}

// TryHost connects to a URL's host as the proxy would for the operator, and sends no request.
func (w *Workspace) TryHost(ctx context.Context, u *url.URL) error {
	p := proxy.New(proxy.Config{Policy: w.Policy(reach.Audience{Approve: true}), Route: w.network().route()})
	defer p.Close()
	return p.Try(ctx, u)
}

// keys returns the keys that the processes here may use.
func (w *Workspace) keys() (keys []proxy.Key) {
	for _, name := range slices.Sorted(maps.Keys(w.cfg.Keys)) {
		if value := strings.TrimSpace(w.cfg.Env[name]); value != "" {
			keys = append(keys, newKey(name, name, value, w.cfg.Keys[name]))
		}
	}
	return keys
}

// newKey returns a key whose value never changes. Its placeholder is made from label.
func newKey(name, label, value string, hosts []reach.Pattern) proxy.Key {
	return proxy.Key{Name: name, Placeholder: proxy.Placeholder(label, value), Value: func() string { return value }, Hosts: hosts}
}

func keyHosts(keys []proxy.Key) (hosts []reach.Pattern) {
	for _, k := range keys {
		hosts = append(hosts, k.Hosts...)
	}
	return hosts
}

// startConnected starts c in its sandbox, with a proxy for as long as it runs.
func (w *Workspace) startConnected(ctx context.Context, s Spec, box sandbox.Box, env environment, c process.Command) (p *process.Process, err error) {
	end, err := w.connect(s, &box, env)
	if err != nil {
		return nil, err
	}
	if s.serverFile != "" {
		box.Programs = append(box.Programs, w.serverPrograms()...)
		box.Data[s.serverFile] = w.describeServers(env)
		w.showPrograms(&box)
	}
	if c.Env, err = env.list(); err == nil {
		p, err = box.Start(ctx, c)
	}
	if err != nil {
		end()
		return nil, err
	}
	go func() {
		<-p.Done()
		end()
	}()
	return p, nil
}

// connect sets up a sandboxed process's network and proxy, and hides the keys in its
// environment. end must be called once the process has ended, or has failed to start.
func (w *Workspace) connect(s Spec, box *sandbox.Box, env environment) (end func(), err error) {
	keys := slices.Concat(w.keys(), w.lentKeys(), w.serverKeys(s))
	policy := w.Policy(reach.Audience{Guest: s.Conversation.Guest, Approve: s.Approve})
	policy.Providers = policy.Providers || s.Conversation.Name == "" // without a conversation, it may be a person's sign-in
	policy.Listed = append(policy.Listed, w.serverHosts(s)...)
	cfg := proxy.Config{Policy: policy, Keys: keys, Route: w.network().route()}
	w.network().blocked.watch(&cfg, s.Conversation)
	var proxyAuthority []byte
	if len(keys) > 0 {
		if cfg.Authority, err = w.network().authority(); err != nil {
			return nil, err
		}
		proxyAuthority = cfg.Authority.PEM()
	}
	env.hideKeys(w.keys())
	if _, set := env[npmRetries]; !set && !policy.Lists(reach.Target{Host: "registry.npmjs.org", Port: 443}) {
		env[npmRetries] = "0" // npm retries a refusal for over a minute, and opencode waits for that at each start
	}
	box.Data = w.network().trusted().sandboxFiles(proxyAuthority, env)

	switch {
	case !policy.Everything:
		p := proxy.New(cfg)
		w.isolate(p, policy, box, env)
		return p.Close, nil
	case len(keys) > 0:
		return proxyOnHost(cfg, env)
	default:
		return func() {}, nil
	}
}

// isolate gives the box a network of its own, whose only way out is p.
func (w *Workspace) isolate(p *proxy.Proxy, policy reach.Policy, box *sandbox.Box, env environment) {
	// Few programs use a proxy for loopback, so loopback ports are mirrored: p listens at the same port in the sandbox.
	// The ports of the machine's services are mirrored even if they are not listed, so that p can report its refusal.
	var ports []uint16
	direct := loopbackNames
	for _, listed := range slices.Concat(policy.Gateways, policy.Listed) {
		switch port := listed.Port(); {
		case !listed.IsLoopback() || port == 0:
		case port < firstFreePort: // it cannot be mirrored, so programs must use the proxy for loopback too
			direct = ""
		default:
			ports = append(ports, port)
		}
	}
	ports = append(ports, listeningPorts()...)
	at := uint16(proxyPort)
	for slices.Contains(ports, at) {
		at++
	}
	mirrored := []uint16{at}
	for _, port := range ports {
		if port >= firstFreePort && len(mirrored) < bridge.MaxPorts && !slices.Contains(mirrored, port) {
			mirrored = append(mirrored, port)
		}
	}

	address, self := fmt.Sprint("127.0.0.1:", at), w.rousePath()
	env.useProxy("http://"+address, direct)
	// Java and Yarn 2 read none of the usual variables.
	java := fmt.Sprintf("-Dhttp.proxyHost=127.0.0.1 -Dhttp.proxyPort=%d -Dhttps.proxyHost=127.0.0.1 -Dhttps.proxyPort=%[1]d", at)
	env["JAVA_TOOL_OPTIONS"] = strings.TrimSpace(java + " " + env["JAVA_TOOL_OPTIONS"])
	env["YARN_HTTP_PROXY"], env["YARN_HTTPS_PROXY"] = env["HTTP_PROXY"], env["HTTP_PROXY"]
	box.Network = &sandbox.Network{Bridge: self, Ports: mirrored, Serve: func(listeners []net.Listener) {
		p.Serve(listeners[0])
		for _, l := range listeners[1:] {
			p.Mirror(l)
		}
	}}
	// ssh has no variable for a proxy, so its config is extended. It takes the first value of each setting, so the machine's own stay in force.
	if system, err := os.ReadFile(sshConfig); err == nil {
		hosts := "*"
		if direct != "" {
			hosts += " !" + strings.ReplaceAll(direct, ",", " !")
		}
		box.Data[sshConfig] = fmt.Appendf(system, "\nHost %s\n\tProxyCommand %s %%h %%p\n", hosts, bridge.ConnectCommand(address))
	}
}

// proxyOnHost starts a proxy for a process that has the machine's network, and needs one only for its hidden keys.
func proxyOnHost(cfg proxy.Config, env environment) (end func(), err error) {
	l, err := net.Listen("tcp", "127.0.0.1:0") //nolint:noctx // it does not wait
	if err != nil {
		return nil, err
	}
	cfg.Password = rand.Text()
	p := proxy.New(cfg)
	p.Serve(l)
	direct := loopbackNames
	if slices.ContainsFunc(keyHosts(cfg.Keys), reach.Pattern.IsLoopback) {
		direct = ""
	}
	env.useProxy((&url.URL{Scheme: "http", User: url.UserPassword("rouse", cfg.Password), Host: l.Addr().String()}).String(), direct)
	return p.Close, nil
}

// listening matches the row of a listener in the kernel's table of TCP sockets.
var listening = regexp.MustCompile(`^ *\d+: \w+:(\w{4}) \w+:0000 0A `)

// listeningPorts returns the ports at which the machine has a service.
func listeningPorts() (ports []uint16) {
	for _, table := range []string{"/proc/net/tcp", "/proc/net/tcp6"} {
		file, err := os.Open(table)
		if err != nil {
			continue
		}
		rows := bufio.NewScanner(file)
		rows.Scan()       // the heading
		for rows.Scan() { // the listeners come first
			row := listening.FindStringSubmatch(rows.Text())
			if row == nil {
				break
			}
			port, _ := strconv.ParseUint(row[1], 16, 16)
			ports = append(ports, uint16(port))
		}
		file.Close()
	}
	slices.Sort(ports)
	return ports
}
