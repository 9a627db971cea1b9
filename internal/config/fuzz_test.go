package config_test

import (
	"net/url"
	"strings"
	"testing"

	"github.com/rouse/rouse/internal/text/secret"
)

func FuzzADatabasesPasswordIsFoundHoweverItIsWritten(f *testing.F) {
	for _, seed := range []string{"", `a b'c\d`, "@/?#%é", "x password=y\n"} {
		f.Add(seed)
	}
	home(f)
	path := write(f, "databaseEnv: DB\n"+anAgent)
	f.Fuzz(func(t *testing.T, text string) {
		password := "hush-7Q" + strings.ReplaceAll(text, "\x00", "") + "x"
		for _, database := range []string{
			"postgres://" + url.UserPassword("me", password).String() + "@db/rouse",
			"postgres://db/rouse?password=" + url.QueryEscape(password),
			"host=db password = '" + strings.NewReplacer(`\`, `\\`, `'`, `\'`).Replace(password) + "' user=me",
		} {
			t.Setenv("DB", database)
			if got := secret.Scrub(password, loadFile(t, path).Secrets()...); got != secret.Redacted {
				t.Errorf("the password of %q shows as %q", database, got)
			}
		}
	})
}
