package chat

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/rouse/rouse/internal/channel"
	"github.com/rouse/rouse/internal/config/file"
	"github.com/rouse/rouse/internal/text/secret"
	"github.com/rouse/rouse/wake"
)

// Descriptor describes the service to the rest of rouse.
func (s *Service) Descriptor() channel.Descriptor {
	section := s.accountSection()
	return channel.Descriptor{
		Kind: s.Kind, Title: s.Title, Example: s.Kind + ":CHAT", Setup: s.setup(),
		Key: s.Kind, Shape: file.OneOrMore(file.Named(s.Kind+"Account", section.Shape())), About: "A " + s.Title + " bot, or a list of them.",
		Read: func(v file.Value, env channel.Env) channel.Configured {
			var accounts []*accountReader
			for item := range v.OneOrMore() {
				r := &accountReader{Config: Config{Kind: s.Kind}, service: s, env: env, earlier: accounts}
				section.Read(r, item)
				if slices.ContainsFunc(accounts, func(other *accountReader) bool { return other.Kind == r.Kind }) {
					item.Fault("another account has this id, or neither has one; give each but one an id of its own, as in `id: family`")
					continue
				}
				r.wrong = r.wrong || item.HasFault()
				accounts = append(accounts, r)
			}
			return s.configured(accounts)
		},
	}
}

// An accountReader reads one account of the config.
type accountReader struct {
	Config
	service *Service
	env     channel.Env
	earlier []*accountReader
	wrong   bool // it has a fault, so no channel is made and its addresses are not checked
}

func (s *Service) accountSection() file.Section[*accountReader] {
	keys := []file.Key[*accountReader]{{
		Name: "id", Shape: file.Text("family"),
		About: "Tells this account from the others. Its addresses are then " + s.Kind + ".ID:CHAT.",
		Read: func(r *accountReader, v file.Value) {
			if !v.Blank() {
				r.Kind += "." + file.Parse(v, v.Word(), parseAccountID)
			}
		},
	}, {
		Name: "agent", Shape: file.Text(), Required: "name the agent that answers",
		About: "The agent that answers.",
		Read:  func(r *accountReader, v file.Value) { r.Agent = r.env.Agent(v) },
	}}
	for _, token := range s.Tokens {
		keys = append(keys, file.Key[*accountReader]{
			Name: token.Key, Shape: file.Variable(), Synonyms: token.Synonyms, Required: "name the variable that holds " + token.Holds,
			About: "The variable that holds " + token.Holds + ".",
			Read:  func(r *accountReader, v file.Value) { r.readToken(token, v) },
		})
	}
	chat := s.chatSection()
	return file.Section[*accountReader]{Keys: append(keys, []file.Key[*accountReader]{{
		Name: "operators", Shape: file.OneOrMore(s.IDShape),
		About: "The ids of the users who may instruct the agent.",
		Read:  func(r *accountReader, v file.Value) { r.Operators = r.readUsers(v) },
	}, {
		Name: "chats", Shape: file.OneOrMore(file.Either(s.IDShape, chat.Shape())),
		About: "Groups and channels, each as its id or as {id, agent, share, listen}.",
		Read:  func(r *accountReader, v file.Value) { r.readChats(chat, v) },
	}, {
		Name: "bots", Shape: file.OneOrMore(s.IDShape),
		About: "The ids of the other bots that are heard in those chats, as participants.",
		Read:  func(r *accountReader, v file.Value) { r.Bots = r.readUsers(v) },
	}, {
		Name: "apiUrl", Shape: file.Text(),
		About: "Where the service's API is. Default: " + s.APIURL + ".",
		Read:  func(r *accountReader, v file.Value) { r.APIURL = file.Parse(v, s.APIURL, file.ParseURL) },
	}}...)}
}

var accountID = regexp.MustCompile(`^[a-z0-9][a-z0-9_-]{0,31}$`)

func parseAccountID(text string) (string, error) {
	if id := strings.ToLower(text); accountID.MatchString(id) {
		return id, nil
	}
	return "", errors.New(`an account's id has 1 to 32 letters from a to z, digits, "-" and "_", as in family`)
}

func (r *accountReader) readToken(token Token, v file.Value) {
	text := secret.New(strings.TrimSpace(v.Credential(file.StandInWord).Reveal()))
	isSame := func(other secret.Text) bool { return other.Reveal() == text.Reveal() }
	switch {
	case v.Blank(), text.Reveal() == file.StandInWord:
	case !token.Valid(text.Reveal()):
		v.Fault("the variable %.80s must hold %s, and nothing else", v.Word(), token.Holds)
	case slices.ContainsFunc(r.earlier, func(other *accountReader) bool { return slices.ContainsFunc(other.Tokens, isSame) }):
		v.Fault("another account has this token, and the two would take each other's messages; keep one, and give its chats an agent each")
	}
	r.Tokens = append(r.Tokens, text)
}

// readID returns "" for an id that is wrong.
func (r *accountReader) readID(v file.Value, parse func(string) (string, error)) string {
	id, err := parse(v.Word())
	if err != nil {
		v.Fault("%v", err)
		r.wrong = true
		return ""
	}
	return id
}

func (r *accountReader) readUsers(list file.Value) (ids []string) {
	for item := range list.OneOrMore() {
		if id := r.readID(item, r.service.UserID); id != "" && !slices.Contains(ids, id) {
			ids = append(ids, id)
		}
	}
	return ids
}

// A chatReader reads an entry of the key "chats".
type chatReader struct {
	Chat
	account *accountReader
}

func (s *Service) chatSection() file.Section[*chatReader] {
	return file.Section[*chatReader]{Keys: []file.Key[*chatReader]{{
		Name: "id", Shape: s.IDShape, Required: "give the chat's id",
		About: "The chat's id.",
		Read: func(c *chatReader, v file.Value) {
			if !v.Blank() {
				c.ID = c.account.readID(v, s.ChatID)
			}
		},
	}, {
		Name: "agent", Shape: file.Text(),
		About: "The agent that answers here. Default: the account's.",
		Read:  func(c *chatReader, v file.Value) { c.Agent = c.account.env.Agent(v) },
	}, channel.ShareKey(func(c *chatReader) *channel.Share { return &c.Share }), {
		Name: "listen", Shape: file.Choice(Always, Mention),
		About: "Whether every message is heard, or only one that mentions the bot or replies to it. Default: " + string(s.Listen) + ".",
		Read:  func(c *chatReader, v file.Value) { c.Listen = Listen(v.Choice()) },
	}}}
}

func (r *accountReader) readChats(section file.Section[*chatReader], list file.Value) {
	for item := range list.OneOrMore() {
		c := chatReader{account: r}
		if item.IsScalar() {
			c.ID = r.readID(item, r.service.ChatID)
		} else {
			section.Read(&c, item)
		}
		switch first := slices.IndexFunc(r.Chats, func(other Chat) bool { return other.ID == c.ID }); {
		case c.ID == "":
		case slices.Contains(r.Operators, c.ID):
			item.Fault("%s is an operator, whose direct chat is served already; list only groups and channels here", c.ID)
		case first < 0:
			r.Chats = append(r.Chats, c.Chat)
		case r.Chats[first] != c.Chat:
			item.Fault("the chat %s is listed already, with other settings; keep one of the two", c.ID)
		}
	}
}

// configured returns the account that has no id, with the others as its Accounts.
func (s *Service) configured(accounts []*accountReader) channel.Configured {
	var plain channel.Configured
	var named []channel.Account
	if len(accounts) > 0 {
		other := accounts[0].Kind
		plain.CheckAddress = func(to wake.Address) error {
			return fmt.Errorf("each account under channels.%s has an id, which is part of its addresses, as in %s:%.60s", s.Kind, other, to.Name())
		}
	}
	hasOperator := false
	for _, r := range accounts {
		var c channel.Configured
		if !r.wrong {
			c = s.New(r.Config).configured()
		}
		if len(r.Operators) > 0 && !hasOperator {
			c.Operator, hasOperator = r.Address(Place{Chat: r.Operators[0]}), true
		}
		if r.Kind == s.Kind {
			plain = c
		} else {
			named = append(named, channel.Account{Kind: r.Kind, Configured: c})
		}
	}
	plain.Accounts = named
	return plain
}

func (c *Channel) configured() channel.Configured {
	cfg := c.cfg
	all := channel.Configured{Channel: c, Settings: cfg, Checks: []channel.Check{
		{Name: cfg.Kind, Secrets: cfg.Tokens, Probe: c.adapter.Probe, Message: "takes the bot's token"},
	}}
	for _, id := range cfg.Operators {
		all.Addresses = append(all.Addresses, cfg.Address(Place{Chat: id}))
	}
	for _, listed := range cfg.Chats {
		chat, _ := c.chat(listed.ID)
		at := cfg.Address(Place{Chat: chat.ID})
		all.Addresses = append(all.Addresses, at)
		all.Guests = append(all.Guests, channel.GuestPlace{
			Agent: chat.Agent, Address: at, Trust: wake.Participant, Share: chat.Share,
			Line: fmt.Sprintf("`{id: %s, share: read}` in %s", chat.ID, cfg.Key("chats")),
		})
		all.Checks = append(all.Checks, channel.Check{
			Name: string(at), Secrets: cfg.Tokens, Message: "the bot is a member",
			Probe: func(ctx context.Context) error { return c.adapter.ProbeChat(ctx, chat) },
		})
	}
	if len(all.Addresses) == 0 {
		all.Checks = append(all.Checks, channel.Check{
			Name: cfg.Kind, Warning: true,
			Message: "the bot hears nobody\nWrite to it while the daemon runs: `rouse events` then shows the id to list under operators.",
		})
	}
	return all
}
