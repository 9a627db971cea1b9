package rouse_test

import (
	"database/sql"
	"net/url"
	"os"
	"strings"
	"testing"

	"github.com/rouse/rouse"
	"github.com/rouse/rouse/internal/testkit/expect"
	"github.com/rouse/rouse/internal/testkit/must"
	"github.com/rouse/rouse/internal/testkit/postgres"
)

func TestWhatIsNeitherAPathNorPostgresIsRefusedWithTheCauseAndMakesNoFile(t *testing.T) {
	t.Chdir(t.TempDir())
	for database, cause := range map[string]string{
		" ": "empty", ":memory:": "in memory", "file::memory:?cache=shared": "in memory", "file:app.db": "is a URL", "sqlite:app.db": "is a URL",
		"mysql://me:hunter2@db/app": "is a URL", "me:hunter2@tcp(db)/app": "is a URL", "app.db?_pragma=x": "parameters",
		"Host=db;Password=hunter2": "connection string", "~/app.db": "shell", ".": "folder",
	} {
		_, err := rouse.Open(t.Context(), rouse.Options{Database: database})
		wantError(t, database, err, rouse.ErrInvalid)
		if expect.Error(t, err, cause); strings.Contains(err.Error(), "hunter2") {
			t.Errorf("the password is in %v", err)
		}
	}
	expect.Equal(t, "files", len(must.Get(os.ReadDir("."))), 0)
}

func TestPostgresIsNamedByKeywordsOrByAURLAsItIsTyped(t *testing.T) {
	database := postgres.URL(t)
	u := must.Get(url.Parse(database))
	password, _ := u.User.Password()
	keywords := "connect_timeout=30 host=" + u.Hostname() + " port=" + u.Port() + " dbname=" + u.Path[1:] + " user=" + u.User.Username() + " password='" + password + "'"
	for _, typed := range []string{keywords, " POSTGRES" + strings.TrimPrefix(database, "postgres") + "\r\n"} {
		o := agent(booker)
		o.Database = typed
		ask(t, open(t, o), hello("hello"))
	}
	expect.Equal(t, "turns in that database", len(dump(t, database)["turns"]), 2)
}

func TestAUserWhoMayNotUseTheSchemaIsToldSo(t *testing.T) {
	database := postgres.URL(t)
	must.Do(t, open(t, rouse.Options{Database: database}).Close(t.Context()))
	db, u := must.Get(sql.Open("pgx", database)), must.Get(url.Parse(database))
	defer db.Close()
	u.User = url.UserPassword("stranger_"+u.Path[1:], "secret")
	must.Get(db.ExecContext(t.Context(), `CREATE ROLE "`+u.User.Username()+`" LOGIN PASSWORD 'secret'`))
	expect.Error(t, errorOf(rouse.Open(t.Context(), rouse.Options{Database: u.String()})), "may not use the schema rouse")
}
