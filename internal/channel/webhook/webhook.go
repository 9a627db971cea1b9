// Package webhook is the channel of signed HTTP requests. A hook has the address
// webhook:ID. It receives at POST /hooks/ID, sends to one fixed URL, or does both.
package webhook

import (
	"cmp"
	"encoding/base64"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"

	standard "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/rouse/rouse/internal/rules/inbox"
	"github.com/rouse/rouse/internal/text/refusal"
	"github.com/rouse/rouse/internal/text/secret"
	"github.com/rouse/rouse/wake"
)

// Kind is the kind of this channel's addresses.
const Kind = "webhook"

// A Scheme is how a request proves that its sender knows the hook's secret.
type Scheme string

// The schemes.
const (
	None     Scheme = "none" // the hook only sends
	Standard Scheme = "standard"
	GitHub   Scheme = "github"
	Bearer   Scheme = "bearer" // the sender cannot sign, and gives the secret itself
)

// A Format is the shape of what a hook sends.
type Format string

// The formats.
const (
	JSON    Format = "json"
	Slack   Format = "slack"
	Discord Format = "discord"
	Ntfy    Format = "ntfy"
)

// Config lists the hooks.
type Config struct {
	Hooks []Hook
}

// A Hook is one address, as the config gives it.
type Hook struct {
	ID       string // in lower case
	Agent    string // needed only to receive
	Scheme   Scheme
	Secret   secret.Text // needed to receive; also signs what is sent
	Trust    wake.Trust  // never operator
	ReplyURL secret.Text // a secret, as for many services the URL is the token
	Format   Format

	Filter Filter
	Brief  inbox.Brief
}

// hook is a Hook that is ready for use.
type hook struct {
	Hook
	signer *standard.Webhook // nil without a secret
}

// Channel receives and sends for a set of hooks. It is safe for concurrent use.
type Channel struct {
	hooks   map[string]hook
	client  *http.Client
	uploads uploads
}

// New returns the channel of hooks that the config has checked.
func New(cfg Config) *Channel {
	c := &Channel{hooks: map[string]hook{}, client: &http.Client{
		Timeout:       sendTimeout,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}
	for _, h := range cfg.Hooks {
		signer, _ := newSigner(h.Secret.Reveal()) // see [Hook.check]
		c.hooks[h.ID] = hook{h, signer}
	}
	return c
}

var idShape = regexp.MustCompile(`^\w[\w.-]{0,63}$`)

// check returns a refusal for each mistake that the keys' shapes let through. Its field is the key.
func (h Hook) check() error {
	var errs []error
	refuse := func(field, text string) {
		errs = append(errs, refusal.Field(field, fmt.Errorf("webhook %.70q: %s", h.ID, text)))
	}
	if !idShape.MatchString(h.ID) {
		refuse("id", `an id is 1 to 64 letters, digits, "_", "-" or ".", and starts with neither of the last two`)
	}
	if h.Scheme != None && h.Agent == "" {
		refuse("agent", "a webhook that receives needs the agent that answers")
	}
	if h.Scheme != None && h.Secret.Reveal() == "" {
		refuse("secretEnv", "a webhook that receives needs a secret; name a variable that holds one in secretEnv")
	}
	if _, err := newSigner(h.Secret.Reveal()); err != nil {
		refuse("secretEnv", `a secret that starts with "whsec_" must go on in base64; copy it again, whole`)
	}
	return errors.Join(errs...)
}

func newSigner(text string) (*standard.Webhook, error) {
	encoded, isEncoded := strings.CutPrefix(text, "whsec_")
	switch {
	case text == "":
		return nil, nil
	case !isEncoded:
		return standard.NewWebhookRaw([]byte(text))
	}
	key, err := base64.RawStdEncoding.DecodeString(strings.TrimRight(encoded, "=\r\n "))
	if err != nil {
		return nil, err
	}
	return standard.NewWebhookRaw(key)
}

// Resolve implements [wake.Channel]. No hook is private.
func (c *Channel) Resolve(to wake.Address) (private bool, err error) {
	_, err = c.find(to)
	return false, err
}

// Trust implements [wake.Doorkeeper]. Nobody is heard on a hook that only sends.
func (c *Channel) Trust(at wake.Address, _ string) wake.Trust {
	if h, err := c.find(at); err == nil && h.Scheme != None {
		return h.Trust
	}
	return ""
}

// Brief implements [inbox.Briefer].
func (c *Channel) Brief(at wake.Address) inbox.Brief { return c.hooks[at.Name()].Brief }

// Silent implements [relay.Silencer]. A hook with no reply URL is silent.
func (c *Channel) Silent(to wake.Address) bool {
	h, err := c.find(to)
	return err == nil && h.ReplyURL.Reveal() == ""
}

func (c *Channel) find(to wake.Address) (hook, error) {
	if h, ok := c.hooks[to.Name()]; ok && to.Kind() == Kind {
		return h, nil
	}
	ids := cmp.Or(strings.Join(slices.Sorted(maps.Keys(c.hooks)), ", "), "none")
	return hook{}, fmt.Errorf("%.80q is not configured; add it to channels.webhooks, which has %s", to, ids)
}
