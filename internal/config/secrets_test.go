package config_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/rouse/rouse/internal/channel/chat"
	"github.com/rouse/rouse/internal/channel/mail"
	"github.com/rouse/rouse/internal/channel/webhook"
	"github.com/rouse/rouse/internal/config"
	"github.com/rouse/rouse/internal/testkit/expect"
	"github.com/rouse/rouse/internal/testkit/must"
	"github.com/rouse/rouse/internal/text/secret"
)

const everySecret = `
databaseEnv: DB
alerts: webhook:named
agents:
  - {id: a, runner: pi, env: {MODE: quiet}, envFrom: {KEY: FROM}}
  - {id: b, runner: openai, model: m, baseUrl: "http://localhost/v1?key=hush-query", apiKeyEnv: API}
channels:
  webhooks:
    - {id: named, secretEnv: HOOK, replyUrlEnv: REPLY}
    - {id: written, replyUrl: "https://example.com/hush-written"}
  mail: {address: a@example.com, agent: a, imap: "mx:993", smtp: "mx:465", passwordEnv: MAILPASS, authServer: mx, operators: [b@example.com]}
  telegram: {agent: a, tokenEnv: BOT}
`

func scrubbed(c *config.Config, text string) string { return secret.Scrub(text, c.Secrets()...) }

func TestEverySecretIsListedForScrubbing(t *testing.T) {
	home(t)
	texts := []string{"http://localhost/v1?key=hush-query", "https://example.com/hush-written", "hush-db", "hush-ntfy"}
	for name, text := range map[string]string{
		"DB": "postgres://me:hush-db@db/rouse", "FROM": "hush-ap", "API": "hush-api", "HOOK": "hush-hook",
		"REPLY": "https://me:hush-ntfy@example.com/topic", "MAILPASS": "hush mail", "BOT": "1:hush-bot",
	} {
		t.Setenv(name, text+"\n")
		texts = append(texts, text)
	}
	c := load(t, everySecret)
	for _, text := range texts {
		expect.Equal(t, text, scrubbed(c, text), secret.Redacted)
	}
	expect.Equal(t, "what is no secret", scrubbed(c, "quiet a@example.com"), "quiet a@example.com")
	if printed := fmt.Sprintf("%+v %#v", c, c); strings.Count(printed, "hush") != strings.Count(printed, "hush-query") {
		t.Errorf("a secret is in %s", printed)
	}
}

func TestSettingsAndPlaceholdersStayReadableAndWeakSecretsDoNot(t *testing.T) {
	home(t)
	for name, text := range map[string]string{
		"DB": "postgres://rouse:rouse@db/rouse", "API": "unused", "HOOK": "spring", "REPLY": "https://example.com/topic", "MAILPASS": "summer", "BOT": "1:hush",
		"DEBUG": "1", "STAGE": "staging", "SHOP_PASSWORD": "autumn", "SHOP": "mysql://me:winter@db/shop",
	} {
		t.Setenv(name, text)
	}
	c := load(t, strings.Replace(everySecret, "KEY: FROM", "DEBUG: DEBUG, STAGE: STAGE, WORD: SHOP_PASSWORD, SHOP: SHOP", 1))
	const answer = "rouse found 1 unused volume in staging"
	expect.Equal(t, "an answer", scrubbed(c, answer), answer)
	for _, text := range []string{"spring", "summer", "autumn", "winter", "postgres://rouse:rouse@db/rouse"} {
		expect.Equal(t, text, scrubbed(c, text), secret.Redacted)
	}
}

func TestALineBreakAfterASecretIsNoPartOfIt(t *testing.T) {
	home(t)
	for _, name := range []string{"FROM", "API", "HOOK", "MAILPASS", "BOT"} {
		t.Setenv(name, "1:hush\r\n")
	}
	t.Setenv("DB", "postgres://db/rouse")
	t.Setenv("REPLY", "https://example.com")
	c := load(t, everySecret)
	for i, text := range []secret.Text{
		c.Agents[1].Launch.Endpoint.APIKey, settings[webhook.Config](c).Hooks[0].Secret, settings[mail.Config](c).Password, settings[chat.Config](c).Tokens[0],
	} {
		expect.Equal(t, fmt.Sprint("secret ", i), text.Reveal(), "1:hush")
	}
	expect.Equal(t, "envFrom, which is passed on as it is", c.Agents[0].Launch.Env["KEY"].Reveal(), "1:hush\r\n")
}

func TestTheDatabasesPasswordIsFoundInEachForm(t *testing.T) {
	home(t)
	for database, passwords := range map[string][]string{
		"postgres://me:a%2Fb@one:5432,two:5432/rouse":      {"a/b", "a%2Fb"},
		"postgresql:///rouse?host=/run&password=hush":      {"hush"},
		"host=db password=hush sslpassword=shh user=me":    {"hush", "shh"},
		`host = db password = 'it\'s here' dbname = rouse`: {"it's here", `it\'s here`},
	} {
		t.Setenv("DB", database)
		c := load(t, anAgent+"databaseEnv: DB")
		expect.Equal(t, "database", c.Database.Reveal(), database)
		for _, password := range passwords {
			expect.Equal(t, password, scrubbed(c, password), secret.Redacted)
		}
	}
}

func TestAFileCanBeReadWithoutItsSecrets(t *testing.T) {
	dir := home(t)
	t.Setenv("BOT", "hush, and no token")
	path := write(t, everySecret+"stateDir: ~/state\n")
	c, err := config.LoadWithoutSecrets(path, catalog)
	must.Do(t, err)
	expect.Equal(t, "what was read", fmt.Sprintln(len(c.Agents), c.Alerts, settings[chat.Config](c).Tokens[0].Reveal()), "2 webhook:named unset\n")
	state, err := config.StateDir(path)
	expect.Equal(t, "StateDir", fmt.Sprintln(state, err), fmt.Sprintln(dir+"/state", nil))

	rewrite(t, path, strings.Replace(everySecret, "webhook:named", "mail:c@example.com", 1))
	if _, err := config.LoadWithoutSecrets(path, catalog); !strings.Contains(fmt.Sprint(err), ":3: alerts: ") {
		t.Errorf("an unlisted address gave %v", err)
	}
}

func TestASecretInTheWrongPlaceInAChannelIsNotRepeated(t *testing.T) {
	home(t)
	const key = "Zq81hT5mWx09LpAa33"
	t.Setenv("TOKEN", "12:"+key)
	for _, text := range []string{
		anAgent + "databaseEnv: postgres://me:KEY@db", anAgent + "databaseEnv: TOKEN", anAgent + "listen: http://me:KEY@host",
		hooks + "{id: x, replyUrlEnv: 'https://example.com/KEY'}", hooks + "{id: x, replyUrl: example.com/KEY}",
		hooks + "{id: x, replyUrlEnv: TOKEN}", hooks + "{id: x, secretEnv: whsec_KEY}", hooks + "{id: x, secret: KEY}",
		aBot + "    token: 12:KEY", aBot + "    operators: 12:KEY", aBot + "    apiUrl: http://me:KEY@localhost",
		aMailbox + "    password: KEY",
	} {
		if got := faults(t, strings.ReplaceAll(text, "KEY", key)); strings.Contains(strings.Join(got, "\n"), key) {
			t.Errorf("%q", got)
		}
	}
}
