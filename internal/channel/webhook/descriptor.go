package webhook

import (
	"cmp"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/rouse/rouse/internal/channel"
	"github.com/rouse/rouse/internal/config/file"
	"github.com/rouse/rouse/internal/text/secret"
	"github.com/rouse/rouse/internal/text/words"
	"github.com/rouse/rouse/wake"
)

// Descriptor describes the channel to the rest of rouse.
var Descriptor = channel.Descriptor{
	Kind: Kind, Title: "webhook", Example: Kind + ":ID",
	Key: "webhooks", Shape: file.ListOf(section.Shape()), Read: configure,
	About: "Hooks that receive signed requests, send answers to a URL, or do both.",
	Setup: channel.Setup{Offers: []channel.Offer{
		offer("slack", "to a channel's incoming webhook", "slack", Slack, "the address of the incoming webhook"),
		offer("discord", "to a channel's webhook", "discord", Discord, "the address of the channel's webhook"),
		offer("ntfy", "to a topic", "ntfy", Ntfy, "the topic's address, such as https://ntfy.sh/TOPIC"),
		offer("webhook", "to a URL of your own, as JSON", "answers", JSON, "the address that answers are posted to"),
	}},
}

// offer returns the menu entry for a hook that only sends, to the URL that holds describes.
func offer(name, about, id string, format Format, holds string) channel.Offer {
	return channel.Offer{Name: name, About: about, Draft: func(string, channel.Ask) (channel.Draft, error) {
		variable := strings.ToUpper(name) + "_URL"
		return channel.Draft{
			YAML: []string{"- id: " + id, "  format: " + string(format), "  replyUrlEnv: " + variable},
			To:   Hook{ID: id}.address(), Variables: map[string]string{variable: holds},
		}, nil
	}}
}

func (h Hook) address() wake.Address { return wake.Address(Kind + ":" + h.ID) }

// A hookReader reads one hook of the config.
type hookReader struct {
	Hook
	env   channel.Env
	line  int
	share channel.Share
	own   channel.Overrides

	id, scheme, context, url, urlEnv file.Value
}

var section = file.Section[*hookReader]{
	Keys: append([]file.Key[*hookReader]{{
		Name: "id", Shape: file.Text(), Synonyms: []string{"name"}, Required: "give the webhook a name, as in `id: ci`",
		About: "Names the channel webhook:ID, and the path /hooks/ID.",
		Read:  func(r *hookReader, v file.Value) { r.id, r.ID = v, strings.ToLower(v.Word()) },
	}, {
		Name: "agent", Shape: file.Text(),
		About: "The agent that gets what is received.",
		Read:  func(r *hookReader, v file.Value) { r.Agent = r.env.Agent(v) },
	}, {
		Name: "scheme", Shape: file.Choice(Standard, GitHub, Bearer, None),
		About: "How requests are signed, or bearer for a sender that gives the secret itself. Default: none, for a hook that only sends.",
		Read:  func(r *hookReader, v file.Value) { r.scheme, r.Scheme = v, cmp.Or(Scheme(v.Choice()), None) },
	}, {
		Name: "secretEnv", Shape: file.Variable(), Synonyms: []string{"secret"},
		About: "The variable that holds the secret. Needed to receive; also signs what is sent.",
		Read:  func(r *hookReader, v file.Value) { r.Secret = v.Credential(file.StandInWord) },
	}, {
		Name: "trust", Shape: file.Choice(wake.Public, wake.Participant),
		About: "The trust of what is received. Default: public.",
		Read:  func(r *hookReader, v file.Value) { r.Trust = cmp.Or(wake.Trust(v.Choice()), wake.Public) },
	}, channel.ShareKey(func(r *hookReader) *channel.Share { return &r.share }), {
		Name: "events", Shape: file.OneOrMore(file.Text("pull_request.opened")), Synonyms: []string{"event", "on"}, Refused: (*hookReader).whyNoEvents,
		About: "The names of the events that start a turn. Default: all.",
		Read:  func(r *hookReader, v file.Value) { r.Filter.Events = readEvents(v) },
	}, {
		Name: "match", Shape: conditionsShape, Synonyms: []string{"filter", "when", "if"}, Refused: (*hookReader).whyNoEvents,
		About: "Fields of the payload, each with a value or a list of them. An event starts a turn only if all of them fit.",
		Read:  func(r *hookReader, v file.Value) { r.Filter.Match = readConditions(v, "") },
	}, {
		Name: "ignore", Shape: conditionsShape, Synonyms: []string{"exclude", "unless"}, Refused: (*hookReader).whyNoEvents,
		About: "Like match, but an event starts no turn if any of them fits.",
		Read:  func(r *hookReader, v file.Value) { r.Filter.Ignore = readConditions(v, "") },
	}, {
		Name: "body", Shape: file.Text(), Synonyms: []string{"prompt", "message", "instructions"}, Refused: (*hookReader).whyNoEvents,
		About: "Your instruction for each event. The payload comes after it, as data.",
		Read: func(r *hookReader, v file.Value) {
			if r.Brief.Body = strings.TrimSpace(v.Text()); len(r.Brief.Body) > wake.MaxBody {
				v.Fault("it is over 1 MiB, the limit for a prompt")
			}
		},
	}, {
		Name: "context", Shape: file.Choice("shared", "fresh"), Refused: (*hookReader).whyNoEvents,
		About: "With fresh, each event gets a turn of its own, with no history. Default: shared.",
		Read:  func(r *hookReader, v file.Value) { r.context, r.Brief.Fresh = v, v.Choice() == "fresh" },
	}, {
		Name: "replyUrl", Shape: file.Text(), Synonyms: []string{"url"},
		About: "Where answers go.",
		Read:  func(r *hookReader, v file.Value) { r.url = v },
	}, {
		Name: "replyUrlEnv", Shape: file.Variable(),
		About: "The variable that holds the reply URL, for one that is itself a secret.",
		Read:  func(r *hookReader, v file.Value) { r.urlEnv, r.ReplyURL = v, readReplyURL(r.url, v) },
	}, {
		Name: "format", Shape: file.Choice(JSON, Slack, Discord, Ntfy),
		About: "The shape of what is sent. Default: json.",
		Read:  func(r *hookReader, v file.Value) { r.Format = cmp.Or(Format(v.Choice()), JSON) },
	}}, channel.OverrideKeys(func(r *hookReader) *channel.Overrides { return &r.own }, (*hookReader).whyNoEvents)...),
	Finish: func(r *hookReader, f file.Fields) {
		r.finishOverrides()
		if r.Scheme == None && !r.scheme.HasFault() && !r.sends() {
			r.scheme.Missing("write `scheme: standard`, `github` or `bearer` to receive, or give a URL to send to", r.url)
		}
		f.Blame(r.check())
	},
}

func (r *hookReader) finishOverrides() {
	if !r.own.Freshens(r.context) {
		return
	}
	if r.own.Workdir != "" && !r.own.Worktree && r.share == "" {
		r.own.WorkdirKey.Fault("a webhook's turns are a guest's, and get none of your folders; add `worktree: true`, or `share: read` or `write`")
	}
	r.Brief.Fresh, r.Brief.Overrides = true, r.own.Overrides
	r.env.Override(r.Agent, r.address(), r.own)
}

// whyNoEvents refuses a key about what the hook receives, if it receives nothing.
func (r *hookReader) whyNoEvents() string {
	if r.Scheme != None || r.scheme.HasFault() {
		return ""
	}
	return "this webhook receives nothing; give it a scheme, or remove the key"
}

// sends reports whether the file gives a reply URL, even a wrong one.
func (r *hookReader) sends() bool { return !r.url.Blank() || !r.urlEnv.Blank() }

// readReplyURL reads a URL that is written in the file, or is in the variable that the file names.
func readReplyURL(written, named file.Value) secret.Text {
	from, text := written, written.Word()
	if !named.Blank() {
		if !written.Blank() {
			named.Fault("replyUrl is set too, on line %d; keep one of the two", written.Line())
		}
		from, text = named, strings.TrimSpace(named.Credential(file.StandInURL).Reveal())
	}
	if text == "" {
		return secret.Text{}
	}
	u, err := url.Parse(text)
	if err != nil || !file.IsWeb(u) {
		from.Fault("the reply URL must start with https:// or http://")
		return secret.Text{}
	}
	from.KeepSecret(append(file.Passwords(u), text)...)
	return secret.New(text)
}

func configure(list file.Value, env channel.Env) channel.Configured {
	var cfg Config
	byID := map[string]*hookReader{}
	c := channel.Configured{CheckAddress: func(to wake.Address) error { return checkDestination(to, byID) }}
	for item := range list.List() {
		r := &hookReader{env: env, line: item.Line()}
		section.Read(r, item)
		if first, twice := byID[r.ID]; twice && r.ID != "" {
			r.id.Fault("%.70q is taken by the webhook on line %d; pick another", r.ID, first.line)
			continue
		}
		byID[r.ID], cfg.Hooks = r, append(cfg.Hooks, r.Hook)
		c.Addresses, c.Checks = append(c.Addresses, r.address()), append(c.Checks, r.doctorCheck())
		c.NeedsListen = c.NeedsListen || r.Scheme != None
		if r.Scheme != None {
			c.Guests = append(c.Guests, channel.GuestPlace{
				Agent: r.Agent, Address: r.address(), Trust: r.Trust, Share: r.share, Line: "`share: read` in the webhook " + r.ID,
			})
		}
		if r.sends() {
			c.Operator = cmp.Or(c.Operator, r.address())
		}
	}
	if slices.ContainsFunc(cfg.Hooks, func(h Hook) bool { return h.check() != nil }) {
		return c // each hook has reported its own faults
	}
	hooks := New(cfg)
	// The route is there even without a hook, so that no answer tells whether there is one.
	c.Routes = hooks.Routes
	if len(cfg.Hooks) > 0 {
		c.Channel, c.Settings = hooks, cfg
	}
	return c
}

// checkDestination refuses an address that is no hook, or is one that cannot send.
func checkDestination(to wake.Address, hooks map[string]*hookReader) error {
	switch hook, listed := hooks[to.Name()]; {
	case !listed:
		return fmt.Errorf("the channel %.80q is not configured under channels.webhooks; %s",
			to, words.Hint(to.Name(), slices.Sorted(maps.Keys(hooks))))
	case !hook.sends():
		return fmt.Errorf("the webhook on line %d has no reply URL, so nothing can be sent there; give it replyUrl or replyUrlEnv", hook.line)
	}
	return nil
}

// doctorCheck only says how to try the hook, since that cannot be done without sending.
func (r *hookReader) doctorCheck() channel.Check {
	message := fmt.Sprintf("receives at /hooks/%s on %s", r.ID, r.env.Listen)
	if r.sends() {
		message = fmt.Sprintf("has a reply URL; `rouse channels test %s` tries it", r.address())
	}
	return channel.Check{Name: string(r.address()), Secrets: []secret.Text{r.Secret, r.ReplyURL}, Message: message}
}
