package config_test

import (
	"path/filepath"
	"testing"
	"time"

	"github.com/rouse/rouse/internal/config"
	"github.com/rouse/rouse/internal/testkit/expect"
	"github.com/rouse/rouse/internal/text/secret"
)

func TestBackupsAndTheHeartbeatAreOffUntilAskedFor(t *testing.T) {
	home(t)
	c := load(t, anAgent)
	expect.Equal(t, "backups", c.Backups, config.Backups{})
	expect.Equal(t, "the URL", c.Heartbeat.URL.Reveal(), "")

	const url = "https://hc.example/ping/1234"
	c = load(t, "backups: {}\nheartbeat: {url: ' "+url+" '}\n"+anAgent)
	expect.Equal(t, "backups", c.Backups, config.Backups{Dir: filepath.Join(c.StateDir, "backups"), Every: 24 * time.Hour, Keep: 7})
	expect.Equal(t, "the URL", c.Heartbeat.URL.Reveal(), url)
	expect.Equal(t, "the URL is a secret", secret.Scrub(url, c.Secrets()...) != url, true)
}

func TestWrongBackupsAndHeartbeatsAreExplained(t *testing.T) {
	t.Setenv("DATABASE", "postgres://db.invalid/rouse")
	eachHasOneFault(t, map[string]mistake{
		"keep none":   {"backups: {keep: 0}\n" + anAgent, 1, "1 or more"},
		"PostgreSQL":  {"databaseEnv: DATABASE\nbackups: {}\n" + anAgent, 2, "pg_dump"},
		"in reach":    {"backups: {dir: work/copies}\nagents: [{id: a, runner: pi, workdir: work}]", 1, "the agent a could read"},
		"no URL":      {"heartbeat: {every: 1m}\n" + anAgent, 1, "urlEnv"},
		"not the web": {"heartbeat: {url: hc-ping.com/1234}\n" + anAgent, 1, "https://"},
		"both":        {"heartbeat: {url: 'https://a.example', urlEnv: DATABASE}\n" + anAgent, 1, "keep one"},
		"URL alone":   {"heartbeat: https://a.example/1234\n" + anAgent, 1, "expected keys with values"},
	})
}
