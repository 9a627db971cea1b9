// Package chat is all that the chat services have in common: their config and addresses, who is heard and with
// what trust, commands, bursts, buttons, and sending in parts. A service adds a [Service] and an [Adapter].
//
// An address is KIND:CHAT, or KIND:CHAT/THREAD. KIND is the service's, or SERVICE.ID for an account with an id.
package chat

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/rouse/rouse/internal/channel"
	"github.com/rouse/rouse/internal/config/file"
	"github.com/rouse/rouse/internal/text/secret"
	"github.com/rouse/rouse/wake"
)

// A Service is what sets one chat service apart from the others.
type Service struct {
	Kind, Title string // as in [channel.Descriptor]
	Setup       Setup

	APIURL  string // the default
	Tokens  []Token
	IDShape *file.Shape
	// UserID, ChatID and ThreadID return an id in its one spelling. Their
	// errors say what is expected, and never quote the text, which may be a token.
	UserID, ChatID, ThreadID func(text string) (string, error)
	// Examples are what follows the colon in the address of a direct chat, and of a thread.
	Examples [2]string

	Listen Listen // the default for a listed chat
	// CommandPrefix is what people type before a command, such as "/". Slack needs another sign, since it keeps "/" for itself.
	CommandPrefix string
	MaxUpload     int64 // the most bytes of a file that a bot may send

	// Connect returns the adapter of an account whose config is in order. It must not reach the service yet.
	Connect func(Config) Adapter
}

// A Token is a config key that names the variable of a secret.
type Token struct {
	Key      string
	Synonyms []string
	Variable string // the name that `rouse init` gives it
	Holds    string // as in "the token from @BotFather"
	// Valid reports whether a text can be such a token.
	Valid func(string) bool
}

// An Adapter speaks a service's protocol for one account. It must be safe for concurrent use.
// Its errors hold no token. One that is permanent, or that asks for a wait, is a [wake.DeliveryError].
type Adapter interface {
	// Listen is as in [relay.Listener]. It gives the session all that people write and press, in
	// order for each source, and moves past a message only once the session has taken it.
	Listen(ctx context.Context, s *Session, ready func()) error

	// Format turns Markdown into messages that keep to the service's limits, and mention nobody. See [Split].
	Format(markdown string) []Part
	// Send makes one attempt, and returns the id of each message that it has made, also with an error.
	Send(ctx context.Context, p Post) (ids []string, err error)
	// Typing shows once that an answer is on its way, and returns when to show it again. With zero, it is not called again.
	// If the sign does not expire by itself, the adapter removes it when ctx ends.
	Typing(ctx context.Context, in Place) (renew time.Duration, err error)

	// Probe checks the tokens and what they may do, and ProbeChat that the bot can read and write in a listed chat.
	// They send nothing, do not disturb a running daemon, and may return a [channel.Caution].
	Probe(ctx context.Context) error
	ProbeChat(ctx context.Context, chat Chat) error
}

// Config is one account with a service, and who may talk to it.
type Config struct {
	Kind      string // of its addresses
	Agent     string
	Tokens    []secret.Text // in the order of [Service.Tokens]
	Operators []string
	Bots      []string // those that are heard in the listed chats
	Chats     []Chat
	APIURL    string
}

// A Chat is a listed group or channel. Its threads go by it.
type Chat struct {
	ID     string
	Agent  string // default: the account's
	Share  channel.Share
	Listen Listen // default: the service's
}

// Listen says which messages of a listed chat are heard.
type Listen string

// The ways to listen.
const (
	Always  Listen = "always"
	Mention Listen = "mention" // only those that mention the bot, or reply to it
)

// A Place is a chat, or a thread in it. A direct chat goes by the id of its user, whatever the service calls it.
type Place struct{ Chat, Thread string }

// Channel is one account, as the engine sees it. It is safe for concurrent use.
type Channel struct {
	service *Service
	cfg     Config
	adapter Adapter
	started time.Time
	echoes  echoes

	mu         sync.Mutex
	unfinished map[string][]Post // what is left of the deliveries that failed halfway, by their ids
}

// New returns the channel of an account, without connecting.
func (s *Service) New(cfg Config) *Channel {
	return &Channel{service: s, cfg: cfg, adapter: s.Connect(cfg), started: time.Now(), unfinished: map[string][]Post{}}
}

// Resolve implements [wake.Channel]. An operator's direct chat is private. A thread in it is a conversation of its own.
func (c *Channel) Resolve(to wake.Address) (private bool, err error) {
	p, err := c.find(to)
	return err == nil && c.isOperator(p.Chat) && p.Thread == "", err
}

// botPrefix marks the sender id of a bot, so that it can never pass for an operator's.
const botPrefix = "bot/"

// Trust implements [wake.Doorkeeper]. In a listed chat, all but the operators and unlisted bots are participants.
func (c *Channel) Trust(at wake.Address, senderID string) wake.Trust {
	p, err := c.find(at)
	bot, isBot := strings.CutPrefix(senderID, botPrefix)
	switch {
	case err != nil, isBot && (c.isOperator(p.Chat) || !slices.Contains(c.cfg.Bots, bot)):
		return ""
	case !isBot && (c.isOperator(p.Chat) || c.isOperator(senderID)):
		return wake.Operator
	default:
		return wake.Participant
	}
}

func (c *Channel) isOperator(id string) bool { return slices.Contains(c.cfg.Operators, id) }

// chat returns the settings of a chat, with the defaults filled in, and whether it is served.
func (c *Channel) chat(id string) (chat Chat, served bool) {
	if c.isOperator(id) {
		return Chat{ID: id, Agent: c.cfg.Agent, Listen: Always}, true
	}
	i := slices.IndexFunc(c.cfg.Chats, func(listed Chat) bool { return listed.ID == id })
	if i >= 0 {
		chat = c.cfg.Chats[i]
	}
	if chat.ID = id; chat.Agent == "" {
		chat.Agent = c.cfg.Agent
	}
	if chat.Listen == "" {
		chat.Listen = c.service.Listen
	}
	return chat, i >= 0
}

// Address returns the address of a place.
func (cfg Config) Address(p Place) wake.Address {
	if p.Thread != "" {
		return wake.Address(cfg.Kind + ":" + p.Chat + "/" + p.Thread)
	}
	return wake.Address(cfg.Kind + ":" + p.Chat)
}

// Key returns how to find one of the account's keys in the config, for a message.
func (cfg Config) Key(name string) string {
	if service, id, named := strings.Cut(cfg.Kind, "."); named {
		return fmt.Sprintf("%s of the account %s in channels.%s", name, id, service)
	}
	return "channels." + cfg.Kind + "." + name
}

// find returns the served place that an address names. A place has one spelling, since another would be a second conversation.
func (c *Channel) find(to wake.Address) (Place, error) {
	var p Place
	p.Chat, p.Thread, _ = strings.Cut(to.Name(), "/")
	isCanonical := func(id string, parse func(string) (string, error)) bool {
		proper, err := parse(id)
		return err == nil && proper == id
	}
	isUser, isChat := isCanonical(p.Chat, c.service.UserID), isCanonical(p.Chat, c.service.ChatID)
	if !isUser && !isChat || p.Thread != "" && !isCanonical(p.Thread, c.service.ThreadID) || c.cfg.Address(p) != to {
		return Place{}, fmt.Errorf("%.60q is not a %s chat; write its id, as in %s:%s, or %[3]s:%[5]s for a thread",
			to, c.service.Title, c.cfg.Kind, c.service.Examples[0], c.service.Examples[1])
	}
	switch _, served := c.chat(p.Chat); {
	case served:
		return p, nil
	case isUser && isChat:
		return Place{}, fmt.Errorf("%s is not listed; add it to %s or, if it is your user, to operators", p.Chat, c.cfg.Key("chats"))
	default:
		return Place{}, errors.New(c.unlisted(p.Chat, isUser))
	}
}

// unlisted says where to list a chat.
func (c *Channel) unlisted(chat string, direct bool) string {
	if direct {
		return fmt.Sprintf("the user is not listed; if it is you, add %s to %s", chat, c.cfg.Key("operators"))
	}
	return fmt.Sprintf("the chat is not listed; to serve it, add %s to %s", chat, c.cfg.Key("chats"))
}
