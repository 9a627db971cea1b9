package mail

import (
	"context"
	"errors"
	"net"
	"slices"
	"strings"
	"testing"

	"github.com/rouse/rouse/internal/testkit/expect"
	"github.com/rouse/rouse/internal/testkit/mailserver"
	"github.com/rouse/rouse/internal/text/refusal"
	"github.com/rouse/rouse/internal/text/secret"
	"github.com/rouse/rouse/wake"
)

const (
	operator = "me@example.com"
	friend   = "friend@example.org"
)

// config is for a server's account or, given nil, for a test that does not connect.
func config(s *mailserver.Server) Config {
	cfg := Config{
		Address: mailserver.Address, Agent: "demo", IMAP: "127.0.0.1:993", SMTP: "127.0.0.1:465",
		Password: secret.New(mailserver.Password), AuthServer: mailserver.AuthServer,
		Operators: []string{operator}, Participants: []string{friend},
	}
	if s != nil {
		cfg.IMAP, cfg.SMTP, cfg.TLS, cfg.CAFile = s.IMAP, s.SMTP, s.TLS, s.CAFile
		cfg.DNSServer = s.DNS
	}
	return cfg
}

func open(t testing.TB, cfg Config) *Channel {
	t.Helper()
	c, err := New(cfg)
	if err != nil {
		t.Fatal(err)
	}
	if cfg.DNSServer == "" {
		c.lookupTXT = published(nil)
	}
	return c
}

// published is DNS with the test key under every domain, and some more records.
func published(records map[string]string) txtLookup {
	return func(_ context.Context, name string) ([]string, error) {
		if record, ok := records[name]; ok {
			return []string{record}, nil
		}
		if strings.HasPrefix(name, mailserver.Selector+"._domainkey.") {
			return []string{mailserver.KeyRecord}, nil
		}
		return nil, &net.DNSError{Name: name, IsNotFound: true}
	}
}

func TestEveryFaultInTheConfigIsNamedAtOnce(t *testing.T) {
	_, err := New(Config{Address: "agent", Aliases: []string{"x"}, DNSServer: "dns", IMAP: "imaps://me:hunter2@127.0.0.1", SMTP: "127.0.0.1", CAFile: "mail.go"})
	var keys []string
	for _, fault := range refusal.Split(err) {
		r, _ := errors.AsType[*refusal.Error](fault)
		keys = append(keys, r.Field)
	}
	want := []string{"address", "aliases", "dnsServer", "caFile", "imap", "agent", "smtp", "passwordEnv", "operators"}
	if !slices.Equal(keys, want) || strings.Contains(err.Error(), "hunter2") {
		t.Errorf("blamed %q, want %q, in:\n%v", keys, want, err)
	}
}

func TestAnAmbiguousConfigIsRefused(t *testing.T) {
	for want, change := range map[string]func(*Config){
		"add tls: implicit":     func(c *Config) { c.IMAP = "127.0.0.1:1143" },
		"both an operator":      func(c *Config) { c.Participants = []string{"ME@example.com"} },
		"agent's own address":   func(c *Config) { c.Operators = []string{mailserver.Address} },
		"remove passwordEnv or": func(c *Config) { c.TokenCommand = []string{"true"} },
		"not a mail address":    func(c *Config) { c.Operators = []string{operator + ", " + friend} },
	} {
		cfg := config(nil)
		change(&cfg)
		_, err := New(cfg)
		expect.Error(t, err, want)
	}
}

func TestAStandardPortDecidesHowTLSStarts(t *testing.T) {
	for port, implicit := range map[string]bool{"993": true, "465": true, "143": false, "587": false, "25": false} {
		for _, mode := range []string{"", implicitTLS, startTLS} {
			if s, err := parseServer("127.0.0.1:"+port, "", mode, nil); err != nil || s.implicit != implicit {
				t.Errorf("port %s with tls %q: implicit is %v, error %v", port, mode, s.implicit, err)
			}
		}
	}
}

func TestOnlyListedPeopleResolveAndOperatorsArePrivate(t *testing.T) {
	cfg := config(nil)
	cfg.Operators = []string{" Me <ME@Example.com> "}
	c := open(t, cfg)
	for to, want := range map[wake.Address]bool{"mail:" + operator: true, "mail:" + friend: false} {
		if private, err := c.Resolve(to); err != nil || private != want {
			t.Errorf("%s: private is %v, error %v", to, private, err)
		}
	}
	for _, to := range []wake.Address{"mail:stranger@example.com", "mail:" + mailserver.Address, "chat:" + operator} {
		_, err := c.Resolve(to)
		expect.Error(t, err, "operators or participants")
	}
}

func TestProbeSignsInToBothServersAndSendsNothing(t *testing.T) {
	for _, options := range []mailserver.Options{{}, {StartTLS: true}} {
		s := mailserver.Memory(t, options)
		if err := open(t, config(s)).Probe(t.Context()); err != nil || s.Unread() != 0 {
			t.Errorf("%+v: error %v, %d mails sent", options, err, s.Unread())
		}
	}
}

func TestProbeSaysWhatToMendWithoutShowingThePassword(t *testing.T) {
	s := mailserver.Memory(t, mailserver.Options{StartTLS: true})
	for want, change := range map[string]func(*Config){
		"SMTP server " + s.SMTP + ": signing in": func(c *Config) { c.Password = secret.New("hunter2") },
		"IMAP server " + s.IMAP + ": signing in": func(c *Config) { c.Password = secret.New("hunter2") },
		"name its certificate in caFile":         func(c *Config) { c.CAFile = mailserver.Memory(t, mailserver.Options{}).CAFile },
		"check the host, the port and tls":       func(c *Config) { c.TLS = implicitTLS },
		`opening the mailbox "Nowhere"`:          func(c *Config) { c.Mailbox = "Nowhere" },
	} {
		cfg := config(s)
		change(&cfg)
		err := open(t, cfg).Probe(t.Context())
		expect.Error(t, err, want)
		if strings.Contains(err.Error(), cfg.Password.Reveal()) {
			t.Errorf("the password is in %q", err)
		}
	}
}
