package store_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/rouse/rouse/internal/event"
	"github.com/rouse/rouse/internal/rules/schedule"
	"github.com/rouse/rouse/internal/store/migrations"
	"github.com/rouse/rouse/internal/testkit/must"
	"github.com/rouse/rouse/wake"
)

// format2Config is the config of the process that left testdata/format2.
func format2Config(r *rig) {
	a, limited, resting := agent("a"), agent("limited"), agent("resting")
	a.Parallel, limited.Account, resting.TimeZone = 2, "shared", "Asia/Tokyo"
	r.agents = map[string]wake.Agent{"a": a, "limited": limited, "resting": resting}
	r.guests = guestList{group: {"": wake.Participant}, private: {"": wake.Operator}}
	work := wake.Calendar{Closed: []time.Weekday{time.Tuesday}}
	r.calendars = schedule.Calendars{"work": must.Get(schedule.NewCalendar("work", work, epoch))}

	daily, tests := cron("Daily", "0 9 * * *"), freshJob()
	daily.Title, daily.Calendar, daily.Count = "The daily report", "work", 10
	tests.Overrides = wake.Overrides{Model: "small", Workdir: "/project", Worktree: true}
	r.declared["a"] = nil
	for _, s := range []wake.Schedule{daily, follower("review", "a/Daily", wake.Succeeded), tests} {
		r.declared["a"] = append(r.declared["a"], r.entry(s, schedule.Config))
	}
}

func TestAStoreOfFormat2OpensWholeAndWorks(t *testing.T) {
	t.Parallel()
	for name, restore := range restoreFixture {
		t.Run(name, func(t *testing.T) {
			r := unstarted(t, restore(t, "format2"))
			r.pass(6 * time.Minute)
			format2Config(r)
			r.restart()
			format2IsWhole(t, r)
			format2Works(t, r)
		})
	}
}

func format2IsWhole(t *testing.T, r *rig) {
	ctx := t.Context()
	equal(t, words(r.listed(), func(e schedule.Record) string { return e.Name + ":" + e.State() }),
		"Daily:active flaky:paused later:paused review:active tests:active wake@telegram:7:active")
	equal(t, r.count(event.TypeScheduled), 7) // so the config was found unchanged
	daily, reminder := r.schedule("daily"), r.listed()[5]
	equal(t, fmt.Sprintln(daily.Title, daily.Count, daily.Calendar), "The daily report 10 work\n")
	equal(t, fmt.Sprintln(reminder.Channel, reminder.Origin.Guest, reminder.Origin.Sender), "telegram:7 participant ann\n")
	equal(t, r.schedule("flaky").PausedAfter, 1)

	equal(t, r.statuses(), "failed ok ok interrupted interrupted")
	failed, mailed := r.history()[0], r.history()[2]
	equal(t, fmt.Sprintln(failed.Failure, failed.Reason, failed.Log), "run exited 1 no such file\n")
	equal(t, fmt.Sprintln(mailed.Messages[0].Body, mailed.Usage, mailed.Tree), "Grüße, 世界 {100 20 0.25} {/trees/1 /project rouse/1 2 }\n")
	equal(t, r.steps(mailed.ID, 0), "looking found true")
	equal(t, r.steps(r.history()[4].ID, 0), "testing true")
	equal(t, r.content(must.Get(r.History().MessageFiles(ctx, mailed.Messages[0].ID))[0]), "a\x00\xff")
	equal(t, must.Get(r.History().AnswerFiles(ctx, mailed.ID))[0].Name, "out.txt")

	equal(t, r.approvals(true), "a/tests:make test")
	equal(t, r.approvals(false), "") // the open request has ended with its turn
	unsent := r.outbox(private)[0]
	equal(t, fmt.Sprintln(unsent.Text, unsent.Begun, unsent.HasFiles), "Attached. 1 true\n")
	posted, _, err := r.History().Post(ctx, group, "12")
	check(t, err)
	equal(t, posted.Text, "said the group's talk")
	equal(t, must.Get(r.Cursor(ctx, "imap")), "7:42")
}

func format2Works(t *testing.T, r *rig) {
	repeat := from(private, wake.Operator, "again")
	repeat.Message.Key = "<1@example.com>"
	equal(t, r.receive(repeat), 4)

	cutOff := r.advance(10)
	equal(t, len(cutOff), 2)
	result, job := cutOff[0], cutOff[1]
	if result.Batch[0].Alone() {
		result, job = job, result
	}
	equal(t, string(result.Conversation.Context), "the history")
	equal(t, job.Conversation.Overrides.Model, "small")
	equal(t, r.request(job, "make test").Verdict, event.Approved)
	r.answer(result, "")
	r.answer(job, "")

	r.pass(24 * time.Minute)
	reminder := r.claim()
	equal(t, where(reminder)+" "+string(reminder.Conversation.Context), "telegram:7 guest=true the group's talk")
	r.answer(reminder, "")
	for _, want := range []string{"Daily, review", "after the limit", "after the rest", "later"} {
		r.clock.Store(r.now().Truncate(time.Hour).Add(time.Hour).UnixNano())
		equal(t, r.drain(), want)
	}
	equal(t, r.schedule("daily").Coming().UTC(), epoch.Add(2*day+time.Hour))
}

// A released migration that was edited would make new stores unlike those that users have.
func TestTheFixtureOfFormat2HasEveryTableInUseAndTheSchemaOfANewStore(t *testing.T) {
	t.Parallel()
	dir, fresh := t.TempDir(), filepath.Join(t.TempDir(), "rouse.db")
	check(t, os.CopyFS(dir, os.DirFS("testdata/format2")))
	fixture := filepath.Join(dir, "rouse.db")
	for _, table := range migrations.Tables(2) {
		equal(t, ask(t, "sqlite", fixture, `SELECT DISTINCT '`+table+`' FROM `+table), table)
	}

	newRig(t, sqliteAt(t, fixture))
	newRig(t, sqliteAt(t, fresh))
	const schema = `SELECT sql FROM sqlite_schema WHERE sql IS NOT NULL ORDER BY name`
	equal(t, ask(t, "sqlite", fixture, schema), ask(t, "sqlite", fresh, schema))
}
