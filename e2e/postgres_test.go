package e2e

import (
	"bytes"
	"context"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rouse/rouse/internal/testkit/model"
	"github.com/rouse/rouse/internal/testkit/must"
	"github.com/rouse/rouse/internal/testkit/postgres"
	"github.com/rouse/rouse/internal/testkit/rig"
)

func wantNoPassword(t testing.TB, text string) {
	t.Helper()
	if strings.Contains(text, postgres.Password) {
		t.Errorf("the database's password shows in:\n%s", text)
	}
}

func TestDaemonWaitsForItsDatabaseAndCarriesOn(t *testing.T) {
	t.Parallel()
	script, thinking := pauseAt("running", echo)
	server := postgres.New(t)
	r := newNode(t, server.URL(t), "only", rig.Patience, modelAgent(t, script))
	server.Stop()
	awaitReady := r.Launch()
	r.AwaitLog("waiting for the database")
	server.Restart(t)
	awaitReady()
	r.Run("send", "demo", "running")
	thinking.await(t)
	r.Run("schedule", "demo", "due", "--after", "1s")

	// The settle either fails, or waits behind a commit that the stop has cut off. Both log this.
	stuck := r.NextLog("waiting for the database")
	server.Stop()
	thinking.release()
	refused := r.Refused("history")
	mentions(t, refused, "database")
	receive(t, "a write to fail", stuck)
	server.Restart(t)

	r.Await("ended", "ok: due")
	wantHistory(t, r, "ok running", "ok due")
	wantNoPassword(t, refused+r.Log())
}

func TestUnusableDatabaseIsRefusedWithoutItsPassword(t *testing.T) {
	t.Parallel()
	url, config := postgres.URL(t), modelAgent(t, echo)
	r := newNode(t, url, "only", longLease, config)
	r.Start()
	r.Stop()
	mentions(t, r.Refused("backup", "copy.db"), "pg_dump")
	execute(t, r, `INSERT INTO rouse.schema_version (version_id, is_applied) VALUES (999, TRUE)`)

	for url, cause := range map[string]string{
		url: "newer release",
		strings.Replace(url, postgres.Password, postgres.Password+"-old", 1): "refuses the connection",
		strings.Replace(url, postgres.Password, postgres.Password+"%zz", 1):  "percent-encode",
		strings.Replace(url, "/test_", "/missing_", 1):                       "does not exist",
	} {
		r := newNode(t, url, "only", longLease, config)
		refused, doctor := r.Refused("run"), r.Try("doctor")
		mentions(t, refused, cause)
		mentions(t, doctor.Stdout+doctor.Stderr, cause)
		wantNoPassword(t, refused+doctor.Stdout+doctor.Stderr)
	}
}

func TestMigrateMovesAStoreWholeAndLeavesTheSourceAsItWas(t *testing.T) {
	t.Parallel()
	out := startSink(t)
	out.refuse(http.StatusGone)
	config := modelAgent(t, func(ctx context.Context, req model.Request) model.Response {
		if req.Contains("quince") && strings.Contains(req.Prompt(), "Which word?") {
			return model.Say("It was quince.")
		}
		return echo(ctx, req)
	}) + "channels: {webhooks: [{id: out, replyUrl: '" + out.URL + "'}]}\n"
	r := rig.New(t, config)
	r.Start()
	r.Run("send", "demo", "quince", "--wait")
	r.Run("send", "demo", "kept", "--channel", "webhook:out")
	r.Await("undelivered", "")
	r.Run("schedule", "demo", "Leap.", "--cron", "0 0 29 2 *", "--name", "leap")
	r.Run("pause", "demo")
	r.Run("send", "demo", "Which word?")
	state := func() string {
		return r.Run("history", "--json") + r.Run("schedules", "--json") + r.Run("events", "--json") + r.Run("channels", "--json")
	}
	before := state()
	mentions(t, r.Refused("migrate"), "databaseEnv")

	r.Env, r.Preamble = append(r.Env, "DATABASE_URL="+postgres.URL(t)), "databaseEnv: DATABASE_URL\n"
	r.Configure(config)
	mentions(t, r.Refused("migrate"), "running")
	r.Stop()
	source := readFile(t, storeFile(r))
	mentions(t, r.Refused("run"), "still in "+storeFile(r), "rouse migrate")
	mentions(t, r.Try("doctor").Stdout, "rouse migrate")
	r.Run("migrate")
	mentions(t, r.Refused("migrate"), "already holds")

	r.Start()
	if after := state(); after != before {
		t.Errorf("on SQLite there was:\n%s\nOn PostgreSQL there is:\n%s", before, after)
	}
	out.refuse(0)
	r.Run("channels", "retry", "webhook:out")
	mentions(t, out.taken(1)[0].Text, "kept")
	r.Run("resume", "demo")
	r.Await("ended", "It was")
	wantHistory(t, r, "ok quince", "ok kept", "ok It was quince.")
	if !bytes.Equal(source, readFile(t, storeFile(r))) {
		t.Error("the SQLite store was changed")
	}

	r.Stop()
	r.Preamble = ""
	r.Configure(config)
	mentions(t, r.Refused("run"), "moved to PostgreSQL", "rouse restore "+storeFile(r))
	mentions(t, r.Run("restore", storeFile(r)), "answer 1 message")
	r.Start()
	wantHistory(t, r, "ok quince", "ok kept")
}

func TestAFolderOfTheLastReleaseIsJudgedByWhatItsDatabaseHolds(t *testing.T) {
	t.Parallel()
	config := modelAgent(t, echo)
	r := rig.New(t, config)
	r.Start()
	r.Stop()
	forget := func() { must.Do(t, os.Remove(filepath.Join(r.StateDir, "last-store"))) }
	forget()
	r.Env, r.Preamble = append(r.Env, "DATABASE_URL="+postgres.URL(t)), "databaseEnv: DATABASE_URL\n"
	r.Configure(config)
	mentions(t, r.Refused("run"), "rouse migrate")
	r.Run("migrate")
	forget()
	r.Start()
	r.Stop()

	execute(t, r, `DROP SCHEMA rouse CASCADE`)
	r.Start()
	r.Await("alert", "has held a store")
}
