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
	"net/url"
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

// A Hook is one address. ID, Scheme, Trust and Format are read in any letter case.
type Hook struct {
	ID       string
	Agent    string      // needed only to receive
	Scheme   Scheme      // default: None
	Secret   secret.Text // needed to receive; also signs what is sent
	Trust    wake.Trust  // default: public; never operator
	ReplyURL secret.Text // a secret, as for many services the URL is the token
	Format   Format      // default: JSON

	Filter Filter
	Brief  inbox.Brief
}

// hook is a Hook that has been checked, with its defaults filled in.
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

var idShape = regexp.MustCompile(`^\w[\w.-]{0,63}$`)

// New returns the channel. Its error joins one refusal for each mistake in cfg,
// whose field is the key in the config file.
func New(cfg Config) (*Channel, error) {
	c := &Channel{hooks: map[string]hook{}, client: &http.Client{
		Timeout:       sendTimeout,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}
	var errs []error
	for _, given := range cfg.Hooks {
		refuse := func(field, text string) {
			errs = append(errs, refusal.Field(field, fmt.Errorf("webhook %.70q: %s", given.ID, text)))
		}
		given.ID = strings.ToLower(given.ID)
		if _, taken := c.hooks[given.ID]; taken {
			refuse("id", "another webhook has this id; give each its own")
		}
		c.hooks[given.ID] = check(given, refuse)
	}
	if len(errs) > 0 {
		return nil, errors.Join(errs...)
	}
	return c, nil
}

func check(h Hook, refuse func(field, text string)) hook {
	h.Scheme, h.Trust, h.Format = word(h.Scheme, None), word(h.Trust, wake.Public), word(h.Format, JSON)
	h.ReplyURL = secret.New(strings.TrimSpace(h.ReplyURL.Reveal()))
	if !idShape.MatchString(h.ID) {
		refuse("id", `an id is 1 to 64 letters, digits, "_", "-" or ".", and starts with neither of the last two`)
	}
	switch h.Scheme {
	case None:
	case Standard, GitHub, Bearer:
		if h.Agent == "" {
			refuse("agent", "a webhook that receives needs the agent that answers")
		}
		if h.Secret.Reveal() == "" {
			refuse("secretEnv", "a webhook that receives needs a secret; name a variable that holds one in secretEnv")
		}
	default:
		refuse("scheme", fmt.Sprintf("the scheme %.30q is not standard, github, bearer or none", h.Scheme))
	}
	if h.Trust != wake.Public && h.Trust != wake.Participant {
		refuse("trust", fmt.Sprintf("the trust %.30q is not public or participant", h.Trust))
	}
	if !slices.Contains([]Format{JSON, Slack, Discord, Ntfy}, h.Format) {
		refuse("format", fmt.Sprintf("the format %.30q is not json, slack, discord or ntfy", h.Format))
	}
	if text := h.ReplyURL.Reveal(); text != "" {
		if u, err := url.Parse(text); err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
			refuse("replyUrl", "the reply URL must be a URL that starts with https:// or http://")
		}
	}
	signer, err := newSigner(h.Secret.Reveal())
	if err != nil {
		refuse("secretEnv", `a secret that starts with "whsec_" must go on in base64; copy it again, whole`)
	}
	return hook{h, signer}
}

func word[T ~string](given, fallback T) T {
	return cmp.Or(T(strings.ToLower(strings.TrimSpace(string(given)))), fallback)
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
