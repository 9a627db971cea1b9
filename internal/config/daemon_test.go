package config_test

import (
	"os"
	"strings"
	"testing"

	"github.com/rouse/rouse/internal/testkit/expect"
	"github.com/rouse/rouse/internal/testkit/must"
)

func TestANodeIsNamedByTheVariableThenTheFileThenTheHost(t *testing.T) {
	home(t)
	t.Setenv("DB", "postgres://db/rouse")
	host, err := os.Hostname()
	must.Do(t, err)
	expect.Equal(t, "default", load(t, anAgent).Node, strings.ToLower(host))
	const text = anAgent + "    node: Attic\nnode: Cellar\ndatabaseEnv: DB\n"
	c := load(t, text)
	expect.Equal(t, "daemon and agent", []string{c.Node, c.Agents[0].Node}, []string{"cellar", "attic"})
	t.Setenv("ROUSE_NODE", " Shed ")
	expect.Equal(t, "overridden", load(t, text).Node, "shed")
	t.Setenv("ROUSE_NODE", "a/b")
	if got := faults(t, text); len(got) != 1 || !strings.Contains(got[0], "$ROUSE_NODE") {
		t.Errorf("got %q", got)
	}
}

func TestListenTakesAHostAndAPort(t *testing.T) {
	home(t)
	for typed, want := range map[string]string{"": "", "localhost:80": "localhost:80", ":0": ":0", "'[::1]: 080'": "[::1]:80"} {
		expect.Equal(t, typed, load(t, anAgent+"listen: "+typed).Listen, want)
	}
}

func TestAWrongKeyOfTheDaemonIsExplained(t *testing.T) {
	t.Setenv("EMPTY", "")
	t.Setenv("MYSQL", "mysql://db/rouse?tls=true")
	t.Setenv("SLASH", "postgres://me:a/b@db/rouse")
	eachHasOneFault(t, map[string]mistake{
		"only a port":    {anAgent + "listen: 7685", 4, "127.0.0.1:7685"},
		"a URL":          {anAgent + "listen: http://localhost:7685", 4, "HOST:PORT"},
		"a large port":   {anAgent + "listen: localhost:76850", 4, "65535"},
		"unset database": {anAgent + "    node: far\ndatabaseEnv: NEVER_SET", 5, "not set"},
		"empty database": {anAgent + "databaseEnv: EMPTY", 4, "is empty"},
		"other database": {anAgent + "databaseEnv: MYSQL", 4, "must hold a PostgreSQL URL"},
		"bare password":  {anAgent + "databaseEnv: SLASH", 4, "percent-encode"},
		"lone daemon":    {anAgent + "    node: far\nnode: near", 4, "no other to run the agent"},
	})
}
