package config_test

import (
	"errors"
	"fmt"
	"runtime"
	"strings"
	"testing"
	"weak"

	"github.com/rouse/rouse/internal/channel/chat"
	"github.com/rouse/rouse/internal/channel/mail"
	"github.com/rouse/rouse/internal/channel/webhook"
	"github.com/rouse/rouse/internal/config"
	"github.com/rouse/rouse/internal/testkit/botapi"
	"github.com/rouse/rouse/internal/testkit/expect"
	"github.com/rouse/rouse/internal/testkit/mailserver"
	"github.com/rouse/rouse/internal/text/secret"
	"github.com/rouse/rouse/wake"
)

// Openings that leave a test to add a hook on line 7, or a key of the bot from
// line 8, or of the mail account from line 12.
const (
	hooks    = anAgent + "channels:\n  listen: 127.0.0.1:7686\n  webhooks:\n    - "
	aBot     = anAgent + "channels:\n  telegram:\n    agent: a\n    tokenEnv: TOKEN\n"
	aMailbox = anAgent + `channels:
  mail:
    address: agent@example.com
    agent: a
    imap: imap.example.com:993
    smtp: smtp.example.com:465
    passwordEnv: TOKEN
    authServer: mx.example.com
`
)

// settings returns those of the channel that takes a T.
func settings[T any](c *config.Config) (none T) {
	for _, configured := range c.Channels {
		if s, ok := configured.Settings.(T); ok {
			return s
		}
	}
	return none
}

func TestEveryKeyOfAChannelReachesItsField(t *testing.T) {
	home(t)
	t.Setenv("TOKEN", "12:ab")
	t.Setenv("URL", "https://example.com/T0/x\n")
	ca := mailserver.Memory(t, mailserver.Options{}).CAFile
	c := load(t, anAgent+`    schedules:
      - {expression: "@daily", body: One., channel: "Mail: Me@Example.com"}
      - {expression: "@daily", body: Two., channel: "telegram:-1005/7"}
alerts: webhook:team
channels:
  listen: ":7686"
  webhooks:
    - {id: ci, agent: a, scheme: GitHub, secretEnv: TOKEN, trust: Participant, replyUrl: "https://example.com/hook"}
    - {id: team, format: Slack, replyUrlEnv: URL}
  mail: {address: agent@example.com, agent: a, imap: "localhost:1143", smtp: "localhost:465", tls: STARTTLS, caFile: `+ca+`,
    username: agent, passwordEnv: TOKEN, mailbox: Agent, authServer: mx, operators: me@example.com, participants: [you@example.com]}
  telegram: {agent: a, tokenEnv: TOKEN, operators: [12345678901], bots: 9, chats: ["-1005", {id: -6, agent: a, listen: Mention}], apiUrl: "http://localhost:8081"}
`)
	token := secret.New("12:ab")
	expect.Equal(t, "listen", c.ChannelsListen, ":7686")
	expect.Equal(t, "webhooks", settings[webhook.Config](c), webhook.Config{
		Hooks: []webhook.Hook{{
			ID: "ci", Agent: "a", Scheme: webhook.GitHub, Secret: token, Trust: wake.Participant,
			ReplyURL: secret.New("https://example.com/hook"), Format: webhook.JSON,
		}, {
			ID: "team", Scheme: webhook.None, Trust: wake.Public, ReplyURL: secret.New("https://example.com/T0/x"), Format: webhook.Slack,
		}},
	})
	expect.Equal(t, "mail", settings[mail.Config](c), mail.Config{
		Address: "agent@example.com", Agent: "a", IMAP: "localhost:1143", SMTP: "localhost:465", TLS: "starttls", CAFile: ca,
		Username: "agent", Password: token, Mailbox: "Agent", AuthServer: "mx",
		Operators: []string{"me@example.com"}, Participants: []string{"you@example.com"},
	})
	expect.Equal(t, "telegram", settings[chat.Config](c), chat.Config{
		Kind: "telegram", Agent: "a", Tokens: []secret.Text{token}, Operators: []string{"12345678901"}, Bots: []string{"9"},
		Chats: []chat.Chat{{ID: "-1005"}, {ID: "-6", Agent: "a", Listen: chat.Mention}}, APIURL: "http://localhost:8081",
	})
	schedules := c.Agents[0].Schedules
	expect.Equal(t, "addresses", fmt.Sprintln(c.Alerts, schedules[0].Channel, schedules[1].Channel), "webhook:team mail:me@example.com telegram:-1005/7\n")
}

func TestAlertsGoToTheFirstOperatorByDefault(t *testing.T) {
	t.Setenv("TOKEN", "123:abc")
	const mailed = aMailbox + "    operators: [Me@example.com, you@example.com]\n"
	for text, want := range map[string]wake.Address{
		anAgent:                          wake.CLI,
		aBot + "    chats: [-100]\n":     wake.CLI,
		aBot + "    operators: [7, 8]\n": "telegram:7",
		mailed:                           "mail:me@example.com",
		mailed + "  telegram: {agent: a, tokenEnv: TOKEN, operators: [7]}\n": "telegram:7",
		mailed + "alerts: cli\n": wake.CLI,
	} {
		expect.Equal(t, text, load(t, text).Alerts, want)
	}
}

func TestEachAccountOfAServiceIsAChannelOfItsOwn(t *testing.T) {
	t.Setenv("TOKEN", "12:ab")
	t.Setenv("OTHER", " 34:cd\r\n")
	c := load(t, anAgent+`    schedules: [{expression: "@daily", body: Hi., channel: "Telegram.Family: -5/1"}]
channels:
  telegram:
    - {id: Work, agent: a, tokenEnv: TOKEN, operators: [7]}
    - {id: family, agent: a, tokenEnv: OTHER, operators: [7, 8], chats: [-5]}
`)
	var served []wake.Address
	for _, configured := range c.Channels {
		served = append(served, configured.Addresses...)
	}
	expect.Equal(t, "addresses", served, []wake.Address{"telegram.work:7", "telegram.family:7", "telegram.family:8", "telegram.family:-5"})
	expect.Equal(t, "alerts", c.Alerts, "telegram.work:7")
	expect.Equal(t, "the General topic", c.Agents[0].Schedules[0].Channel, "telegram.family:-5")
}

func TestTheTestServersConfigReachesThem(t *testing.T) {
	home(t)
	for _, variable := range []string{mailserver.Env, botapi.Env} {
		name, value, _ := strings.Cut(variable, "=")
		t.Setenv(name, value)
	}
	c := load(t, anAgent+"channels:\n  mail: "+mailserver.Memory(t, mailserver.Options{}).Config("a", "me@example.com")+
		"\n  telegram: "+botapi.Start(t).Config("a", 1234))
	account, err := mail.New(settings[mail.Config](c))
	if err != nil {
		t.Fatal(err)
	}
	bot := c.Channels[len(c.Channels)-1].Checks[0]
	if err := errors.Join(account.Probe(t.Context()), bot.Probe(t.Context())); err != nil {
		t.Error(err)
	}
}

func TestAWrongChannelIsExplained(t *testing.T) {
	t.Setenv("TOKEN", "12:ab")
	t.Setenv("OTHER", "34:cd")
	t.Setenv("EMPTY", "\n")
	t.Setenv("PROSE", "whsec_not this")
	const (
		out     = "{id: out, replyUrl: 'http://localhost'"
		in      = "{id: in, agent: a, scheme: github, secretEnv: TOKEN}"
		mailbox = aMailbox + "    operators: [me@example.com]\n"
		bots    = anAgent + "channels:\n  telegram:\n    - {agent: a, tokenEnv: TOKEN, operators: 1}\n    - "
	)
	with := strings.ReplaceAll
	eachHasOneFault(t, map[string]mistake{
		"unknown channel":    {anAgent + "channels: {email: {}}", 4, `did you mean "mail"?`},
		"mail as a word":     {anAgent + "channels: {mail: me@example.com}", 4, "expected keys"},
		"hook as a word":     {hooks + "ci", 7, "expected keys"},
		"no listen":          {anAgent + "channels:\n  webhooks: [" + in + "]", 4, "listen is missing"},
		"one port for both":  {hooks + in + "\nlisten: :7686", 5, "give webhooks their own"},
		"no id":              {hooks + "{replyUrl: 'http://localhost'}", 7, "id is missing"},
		"id with a slash":    {hooks + "{id: a/b, replyUrl: 'http://localhost'}", 7, "1 to 64 letters"},
		"same id":            {hooks + in + "\n    - " + with(in, "id: in", "id: IN"), 8, "webhook on line 7"},
		"idle hook":          {hooks + "{id: ci, agent: a, secretEnv: TOKEN}", 7, "scheme or replyUrl is missing"},
		"scheme":             {hooks + with(in, "github", "gitub"), 7, `"github"?`},
		"hook, no agent":     {hooks + with(in, "agent: a, ", ""), 7, "needs the agent"},
		"hook, other agent":  {hooks + with(in, "agent: a", "agent: b"), 7, `there is no agent "b"`},
		"no secret":          {hooks + with(in, ", secretEnv: TOKEN", ""), 7, "needs a secret"},
		"unset secret":       {hooks + with(in, "TOKEN", "NEVER_SET"), 7, "NEVER_SET is not set"},
		"empty secret":       {hooks + out + ", secretEnv: EMPTY}", 7, "EMPTY is empty"},
		"broken secret":      {hooks + with(in, "TOKEN", "PROSE"), 7, "base64"},
		"operator hook":      {hooks + out + ", trust: operator}", 7, "public, participant"},
		"two URLs":           {hooks + out + ", replyUrlEnv: TOKEN}", 7, "keep one of the two"},
		"not a URL":          {hooks + "id: out\n      replyUrlEnv: TOKEN", 8, "replyUrlEnv: the reply URL must start"},
		"unset URL, named":   {hooks + "{id: out, replyUrlEnv: NEVER_SET}\nalerts: webhook:out", 7, "not set"},
		"unknown hook":       {hooks + out + "}\nalerts: webhook:uot", 8, `did you mean "out"?`},
		"hook with no reply": {hooks + in + "\nalerts: webhook:in", 8, "line 7 has no reply URL"},
		"unknown kind":       {anAgent + "alerts: telegramm:1", 4, `did you mean "telegram"?`},
		"nobody may write":   {aMailbox, 5, "nobody may write"},
		"no smtp":            {with(mailbox, "    smtp: smtp.example.com:465\n", ""), 5, "smtp is missing"},
		"no password":        {with(mailbox, "    passwordEnv: TOKEN\n", ""), 5, "give a tokenCommand"},
		"no port":            {with(mailbox, ":465", ""), 9, "a host and a port"},
		"no CA":              {mailbox + "    caFile: ca.pem", 13, "no such file"},
		"mail, other agent":  {with(mailbox, "agent: a\n", "agent: b\n"), 7, "no agent"},
		"wrong, and named":   {aMailbox + "    operators: [me]\nalerts: mail:me", 12, "not a mail address"},
		"stranger":           {mailbox + "alerts: mail:you@example.com", 13, "list the address"},
		"not a token":        {with(aBot, "TOKEN", "PROSE"), 7, "@BotFather"},
		"user's name":        {aBot + "    operators: ['@me']", 8, "not a name"},
		"chat's name":        {aBot + "    chats: [{id: '@team'}]", 8, "not a name"},
		"chat without id":    {aBot + "    chats: [{share: read}]", 8, "give the chat's id"},
		"share as a flag":    {aBot + "    chats: [{id: -5, share: true}]", 8, "none, read, write"},
		"two shares":         {aBot + "    chats: [-5, {id: -5, share: read}]", 8, "listed already"},
		"group as operator":  {aBot + "    operators: [-5]", 8, "list a group under chats"},
		"unlisted chat":      {aBot + "alerts: telegram:-5", 8, "add -5 to channels.telegram.chats"},
		"chat, other agent":  {aBot + "    chats: [{id: -5, agent: b}]", 8, `there is no agent "b"`},
		"listen":             {aBot + "    chats: [{id: -5, listen: mentions}]", 8, `did you mean "mention"?`},
		"account's id":       {aBot + "    id: a.b", 8, "1 to 32 letters"},
		"two without an id":  {bots + "{agent: a, tokenEnv: OTHER}", 7, "an id of its own"},
		"one token twice":    {bots + "{id: b, agent: a, tokenEnv: TOKEN}", 7, "another account has this token"},
		"unknown account":    {bots + "{id: family, agent: a, tokenEnv: OTHER}\nalerts: telegram.famly:1", 8, `did you mean "telegram.family"?`},
		"other's operator":   {bots + "{id: b, agent: a, tokenEnv: OTHER}\nalerts: telegram.b:1", 8, "add 1 to operators of the account b"},
		"id left out":        {aBot + "    id: b\nalerts: telegram:1", 9, "as in telegram.b:1"},
		"agent with bad id":  {with(aBot, "id: a", "id: a/b"), 2, "only letters"},
	})
}

// The daemon keeps a config's channels, but drops its agents, whose schedules can take much memory.
func TestChannelsDoNotKeepTheSchedulesInMemory(t *testing.T) {
	home(t)
	t.Setenv("TOKEN", "12:ab")
	c := load(t, aSchedule+strings.TrimPrefix(aMailbox, anAgent)+`    operators: [me@example.com]
  telegram: {agent: a, tokenEnv: TOKEN}
  webhooks: [{id: out, replyUrl: "http://localhost"}]
`)
	schedule := weak.Make(&c.Agents[0].Schedules[0])
	c.Agents = nil
	runtime.GC()
	if schedule.Value() != nil {
		t.Error("the schedule is still reachable")
	}
	runtime.KeepAlive(c)
}

func TestEachChannelSaysWhatItsGuestsShare(t *testing.T) {
	home(t)
	t.Setenv("TOKEN", "12:ab")
	c := load(t, aMailbox+`    operators: me@example.com
    participants: Sam@Example.com
    share: " Write"
  telegram: {agent: a, tokenEnv: TOKEN, operators: 1, chats: [-1, {id: -2, share: READ}, {id: "-3", share: none}, -1]}
  listen: 127.0.0.1:7686
  webhooks:
    - {id: CI, agent: a, scheme: github, secretEnv: TOKEN, share: read}
    - {id: out, replyUrl: "https://example.com"}
`)
	got := map[wake.Address]string{}
	for _, configured := range c.Channels {
		for _, place := range configured.Guests {
			got[place.Address] += fmt.Sprintf("%s %s %s", place.Agent, place.Trust, place.Share)
		}
	}
	expect.Equal(t, "places", got, map[wake.Address]string{
		"mail:sam@example.com": "a participant write", "webhook:ci": "a public read",
		"telegram:-1": "a participant ", "telegram:-2": "a participant read", "telegram:-3": "a participant ",
	})
}
