// Package mail is the mail channel: it reads one mailbox over IMAP and answers
// over SMTP, always with TLS. It never changes the mailbox.
package mail

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	netmail "net/mail"
	"net/netip"
	"slices"
	"strings"
	"time"

	"github.com/rouse/rouse/internal/text/refusal"
	"github.com/rouse/rouse/internal/text/secret"
	"github.com/rouse/rouse/wake"
)

// Kind is the kind of this channel's addresses.
const Kind = "mail"

// Config is a mail account, and who may write to it.
type Config struct {
	Address string   // the account's own address
	Aliases []string // other addresses whose mail arrives in it
	Agent   string   // the agent that gets its mail

	IMAP, SMTP string // HOST:PORT; without IMAP, the account only sends
	// TLS is "implicit" or "starttls". It is needed for, and applies to, ports
	// other than the standard ones: 993 and 465 (implicit), 143, 587 and 25.
	TLS    string
	CAFile string // PEM certificates to trust in place of the system's

	Username string // default: Address
	Password secret.Text
	// TokenCommand prints an OAuth access token, which takes the password's place.
	TokenCommand []string
	Mailbox      string // default: INBOX

	DNSServer string // IP or IP:PORT, asked for DKIM keys in place of the system's resolver
	// AuthServer, if set, is the name under which the account's provider writes its
	// Authentication-Results header. Its word then counts as a signature does.
	AuthServer              string
	Operators, Participants []string
}

// A Channel is a mail account. It is safe for concurrent use. It sends, and a [receiver] also reads.
type Channel struct {
	address, agent, mailbox string
	own                     []string // the address and its aliases

	imap, smtp   server
	username     string
	password     secret.Text
	tokenCommand []string

	people    map[string]wake.Trust
	provider  provider
	lookupTXT txtLookup

	poll    time.Duration // between looks at a server without IDLE
	renew   time.Duration // the longest IDLE, after which the server must show that it is there
	timeout time.Duration // for one exchange with a server
}

// New checks cfg without connecting. Its error joins one refusal for each
// fault, whose Field is the key in the config file.
func New(cfg Config) (*Channel, error) {
	var faults []error
	check := func(key string, err error) { faults = append(faults, refusal.Field(key, err)) }
	c := &Channel{
		agent:        cfg.Agent,
		mailbox:      cmp.Or(strings.TrimSpace(cfg.Mailbox), "INBOX"),
		provider:     provider{authServer: strings.ToLower(strings.TrimSpace(cfg.AuthServer))},
		tokenCommand: cfg.TokenCommand,
		password:     cfg.Password,
		people:       map[string]wake.Trust{},
		poll:         30 * time.Second,
		renew:        4 * time.Minute,
		timeout:      2 * time.Minute,
	}
	if strings.EqualFold(c.mailbox, "INBOX") {
		c.mailbox = "INBOX"
	}
	var err error
	c.address, err = parseAddress(cfg.Address)
	check("address", err)
	c.username = cmp.Or(strings.TrimSpace(cfg.Username), c.address)
	c.own = []string{c.address}
	for _, text := range cfg.Aliases {
		alias, err := parseAddress(text)
		check("aliases", err)
		c.own = append(c.own, alias)
	}
	dnsServer, err := parseDNSServer(cfg.DNSServer)
	check("dnsServer", err)
	c.lookupTXT = resolverAt(dnsServer).LookupTXT

	roots, err := readRoots(cfg.CAFile)
	check("caFile", err)
	if strings.TrimSpace(cfg.IMAP) != "" {
		c.imap, err = parseServer(cfg.IMAP, "imap.example.com:993", cfg.TLS, roots)
		check("imap", err)
		c.provider.microsoft = err == nil && slices.Contains(microsoftHosts, c.imap.tls.ServerName)
		if c.agent == "" {
			check("agent", errors.New("agent is missing; name the agent that gets the mail"))
		}
	}
	c.smtp, err = parseServer(cfg.SMTP, "smtp.example.com:465", cfg.TLS, roots)
	check("smtp", err)

	switch hasPassword, hasCommand := c.password.Reveal() != "", len(c.tokenCommand) > 0; {
	case !hasPassword && !hasCommand:
		check("passwordEnv", errors.New("passwordEnv is missing; name the variable that holds the password or, for OAuth, give a tokenCommand"))
	case hasPassword && hasCommand:
		check("tokenCommand", errors.New("a token takes the password's place; remove passwordEnv or tokenCommand"))
	}
	if len(cfg.Operators)+len(cfg.Participants) == 0 {
		check("operators", errors.New("nobody may write to this account; list your own address under operators"))
	}
	for _, text := range cfg.Operators {
		check("operators", c.admit(text, wake.Operator))
	}
	for _, text := range cfg.Participants {
		check("participants", c.admit(text, wake.Participant))
	}
	if err := errors.Join(faults...); err != nil {
		return nil, err
	}
	return c, nil
}

func (c *Channel) receives() bool { return c.imap.addr != "" }

func (c *Channel) admit(text string, trust wake.Trust) error {
	address, err := parseAddress(text)
	switch {
	case err != nil:
		return err
	case c.receives() && slices.Contains(c.own, address):
		return fmt.Errorf("%s is the agent's own address, whose mail is never answered; give the agent an address of its own", address)
	case cmp.Or(c.people[address], trust) != trust:
		return fmt.Errorf("%s is both an operator and a participant; list it once", address)
	}
	c.people[address] = trust
	return nil
}

// Resolve implements [wake.Channel]. An operator's address is private.
func (c *Channel) Resolve(to wake.Address) (private bool, err error) {
	trust := c.people[strings.ToLower(to.Name())]
	if to.Kind() != Kind || trust == "" {
		return false, refusal.NotFound.Errorf("rouse does not write to %.100q; list the address under operators or participants in channels.mail", to)
	}
	return trust == wake.Operator, nil
}

// Trust implements [wake.Doorkeeper]. An address has one sender.
func (c *Channel) Trust(at wake.Address, _ string) wake.Trust {
	return c.people[strings.ToLower(at.Name())]
}

// Probe signs in to the servers and opens the mailbox.
func (c *Channel) Probe(ctx context.Context) error {
	if !c.receives() {
		return c.submit(ctx, c.timeout, nil)
	}
	return errors.Join(c.probeIMAP(ctx), c.submit(ctx, c.timeout, nil))
}

// parseDNSServer returns IP:PORT, or "" for none.
func parseDNSServer(text string) (string, error) {
	text = strings.TrimSpace(text)
	if _, err := netip.ParseAddr(text); err == nil {
		return net.JoinHostPort(text, "53"), nil
	}
	if _, err := netip.ParseAddrPort(text); err != nil && text != "" {
		return "", fmt.Errorf("%.100q is not the address of a DNS server; write IP or IP:PORT, such as 127.0.0.53", text)
	}
	return text, nil
}

// parseAddress returns a bare address in lower case. It takes ASCII only, as
// lowering other letters can turn one person's address into another's.
func parseAddress(text string) (string, error) {
	a, err := netmail.ParseAddress(text)
	if err != nil || !isToken(a.Address) {
		return "", fmt.Errorf("%.100q is not a mail address; write one such as me@example.com, in ASCII", text)
	}
	return strings.ToLower(a.Address), nil
}

// isToken reports whether s can stand between < and > in a header or a command.
func isToken(s string) bool {
	return s != "" && len(s) <= 254 && !strings.ContainsFunc(s, func(r rune) bool {
		return r <= ' ' || r > '~' || strings.ContainsRune(`<>"\`, r)
	})
}

// domainOf returns what follows the last @, or all of a text that has none.
func domainOf(address string) string { return address[strings.LastIndexByte(address, '@')+1:] }
