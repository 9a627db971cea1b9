package store_test

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"testing"
	"time"

	"github.com/rouse/rouse/internal/event"
	"github.com/rouse/rouse/internal/rules/schedule"
	"github.com/rouse/rouse/internal/rules/state"
	"github.com/rouse/rouse/internal/testkit/postgres"
	"github.com/rouse/rouse/wake"
)

// restoreFixture makes a copy of each store in a folder of testdata. Both were left by a
// process that died five minutes after the epoch, and neither may ever be edited.
var restoreFixture = map[string]func(t *testing.T, folder string) opener{
	"sqlite": func(t *testing.T, folder string) opener {
		dir := t.TempDir()
		check(t, os.CopyFS(dir, os.DirFS(filepath.Join("testdata", folder))))
		return sqliteAt(t, filepath.Join(dir, "rouse.db"))
	},
	"postgres": func(t *testing.T, folder string) opener {
		url := postgres.URL(t)
		tamper(t, "pgx", url, contents(t, filepath.Join("testdata", folder, "postgres.sql")))
		return postgresAt(t, url)
	},
}

// format1Config is the config of the process that left testdata/format1: a cron with every option, and a one-shot that it saw fire.
func format1Config(r *rig) (watch wake.Schedule) {
	watch = cron("watch", "30 7 * * mon-fri")
	watch.TimeZone, watch.Fresh, watch.MaxLateness, watch.Jitter = "Asia/Tokyo", true, time.Hour, time.Minute
	watch.Check = &wake.Check{Command: []string{"curl", "example.com"}, OnChange: true, OKExitCodes: []int{0, 1}, Timeout: time.Second}
	watch.Limits = wake.Limits{TurnTimeout: time.Minute, Attempts: 2, RetryDelay: time.Second, PauseAfter: 3, TurnsPerDay: 4, TokensPerDay: 5, USDPerDay: 0.5}
	r.declared = map[string][]schedule.Record{"a": {r.entry(watch, schedule.Config), r.entry(once("over", time.Second), schedule.Config)}}
	return watch
}

func TestAStoreOfFormat1OpensWholeAndWorks(t *testing.T) {
	t.Parallel()
	for name, restore := range restoreFixture {
		t.Run(name, func(t *testing.T) {
			r := unstarted(t, restore(t, "format1"))
			r.pass(6 * time.Minute)
			watch := format1Config(r)
			r.restart()
			format1IsWhole(t, r, watch)
			format1Works(t, r)
		})
	}
}

func format1IsWhole(t *testing.T, r *rig, watch wake.Schedule) {
	equal(t, r.names(), "daily hourly paused renew wake watch") // the ephemeral one has ended with its process
	equal(t, reflect.DeepEqual(r.schedule("watch").Schedule, r.entry(watch, schedule.Config).Schedule), true)
	equal(t, r.count(event.TypeScheduled), 8) // so the config was found unchanged
	equal(t, r.schedule("paused").State(), "paused")
	equal(t, r.schedule("renew").Next, epoch.Add(2*day))
	own := r.schedule("hourly")
	equal(t, fmt.Sprintln(own.Owner, own.Trust, own.Channel, own.Thread, own.Cause), "agent participant mail:me@example.com <1@example.com> 2\n")

	equal(t, r.statuses(), "ok ok failed failed interrupted")
	asked := r.history()[1]
	equal(t, fmt.Sprint(asked.Messages[0].Body, asked.Calls, asked.Usage, asked.Channels), "Grüße, 世界[{bash ls}] {100 20 0.25} [mail:me@example.com]")
	status := r.status()
	equal(t, fmt.Sprint(status.Queued, status.Failed, status.Today), "4 1 {5 0 120 0.25}")

	equal(t, r.sent(group), "a could not do this, and has stopped trying. The operator has been told.")
	kept, err := r.History().Deliveries(t.Context(), private, state.Undelivered, 10)
	check(t, err)
	equal(t, words(kept, func(d state.Delivery) string { return d.Text + d.Thread + d.Error }), "Booked.<1@example.com>no such mailbox")
	cursor, err := r.Cursor(t.Context(), "imap")
	check(t, err)
	equal(t, cursor, "7:42")
}

func format1Works(t *testing.T, r *rig) {
	repeat := from(private, wake.Operator, "again")
	repeat.Message.Key = "<1@example.com>"
	equal(t, r.receive(repeat), 2)
	_, err := r.Redeliver(t.Context(), string(private))
	check(t, err)
	_, err = r.Retry(t.Context(), 3)
	check(t, err)

	retried := r.claim()
	equal(t, bodies(retried), "failed for good")
	r.answer(retried, "done")
	resumed := r.claim()
	mentions(t, bodies(resumed), "cut off in its turn waiting $ make", state.CutOff)
	equal(t, string(resumed.Conversation.Context), "the history")
	r.answer(resumed, "Resumed.")
	r.idle()

	for _, body := range []string{"awaiting a retry", "look again", "hourly"} {
		r.pass(map[string]time.Duration{"awaiting a retry": 4 * time.Minute, "look again": 21 * time.Minute, "hourly": 29 * time.Minute}[body])
		c := r.claim()
		equal(t, bodies(c), body)
		r.answer(c, "Next.")
	}
	equal(t, r.sent(private), "Booked. Resumed. Next. Next.")
}
