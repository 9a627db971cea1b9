package cli_test

import (
	"strings"
	"testing"

	"github.com/rouse/rouse/internal/api"
	"github.com/rouse/rouse/internal/config"
	"github.com/rouse/rouse/internal/daemon"
	"github.com/rouse/rouse/internal/testkit/expect"
	"github.com/rouse/rouse/internal/testkit/rig"
)

func TestEveryKeyOfAScheduleHasAFlag(t *testing.T) {
	t.Parallel()
	type section struct{ Properties map[string]section }
	keys := parse[struct{ Definitions map[string]section }](t, string(config.Schema(daemon.Catalog()))).Definitions["schedule"].Properties
	spelt := map[string]string{
		"id": "name", "enabled": "paused", "expression": "cron", "runAt": "at", "startAt": "start", "endAt": "end", "timeZone": "zone", "context": "fresh",
		"command": "check", "timeout": "checktimeout", "body": "bodyfile", "kind": "cron", "renamedFrom": "name", "limits": "attempts",
	}
	help := strings.ReplaceAll(strings.ReplaceAll(rig.New(t, obedient).Run("schedule", "--help"), " --", " ~"), "-", "")
	for _, section := range []map[string]section{keys, keys["check"].Properties, keys["limits"].Properties} {
		if len(section) == 0 {
			t.Error("the schema lacks a section")
		}
		for key := range section {
			if flag, ok := spelt[key]; ok {
				key = flag
			}
			expect.Text(t, help, "~"+strings.ToLower(key)+" ")
		}
	}
}

func TestAScheduleIsEditedExportedAndIncluded(t *testing.T) {
	t.Parallel()
	r := rig.New(t, withCalendar)
	r.Start()
	edit := func(args ...string) api.Schedule {
		return parse[api.Schedule](t, r.Run(append([]string{"edit", "demo/poll", "--json"}, args...)...))
	}
	r.Run("schedule", "demo", "--body-file", r.Write("poll.md", "Look.\r\nAgain.\r\n"), "--name", "poll", "--title", "Poll: *all*", "--cron", "0 9 * * *",
		"--start", "2090-01-02", "--end", "2099-01-01", "--count", "9", "--calendar", "work", "--roll", "next", "--fresh", "--jitter", "90s",
		"--check", "true", "--ok-exit-codes", "0, 1", "--check-timeout", "5s", "--attempts", "2", "--paused")
	r.Run("schedule", "demo", "Then.", "--name", "then", "--follows", "poll")

	want := edit("--title", "Poll: *all*")
	want.Body, want.Check.WakeOn, want.Limits.TurnTimeout = "- Look twice.", new("change"), new("1h30m")
	expect.Equal(t, "all else", edit("- Look twice.", "--wake-on", "change", "--turn-timeout", "90m"), want)
	expect.Equal(t, "the options", []any{want.State, want.Check.OKExitCodes, *want.Limits.Attempts, want.Count}, []any{"paused", []int{0, 1}, 2, 9})
	wantMatch(t, edit("--zone", "asia/tokyo").StartAt.String(), "2090-01-01 15:00")
	for cause, args := range map[string][]string{
		"say what to change": {"demo/poll"}, "edit it there": {"demo/close", "x"}, "cycle": {"demo/poll", "--follows", "then"}, "in the past": {"demo/poll", "--at", "2001-01-01 09:00"},
		"reports no tokens": {"demo/poll", "--tokens-per-day", "5"}, "0 to 255": {"demo/poll", "--ok-exit-codes", "256"}, "blank": {"demo/poll", " "},
	} {
		wantMatch(t, r.Refused(append([]string{"edit"}, args...)...), cause)
	}
	r.Run("resume", "demo/poll")
	want = edit("--end", "", "--jitter", "")

	r.Write("added.yaml", r.Run("export", "demo"))
	r.Configure(withCalendar + "    include: '*.yaml'\n")
	wantMatch(t, r.Run("reload"), "demo/poll.*now the config's")
	want.InConfig = true
	expect.Equal(t, "as included", parse[[]api.Schedule](t, r.Run("schedules", "--json"))[1], want)
	for _, command := range [][]string{{"schedules"}, {"why", "demo/poll"}, {"plan"}, {"events"}} {
		expect.Text(t, r.Run(command...), "demo/poll “Poll: *all*”")
	}
	wantMatch(t, r.Run("export"), `(?m)^\[\]$`)
}

func TestATriggerOfAnotherKindTakesTheOldOnesFieldsAway(t *testing.T) {
	r := running(t)
	r.Run("schedule", "demo", "x", "--name", "x", "--cron", "@yearly", "--count", "2", "--end", "2099-01-01", "--jitter", "1m", "--check", "true")
	wantMatch(t, r.Run("edit", "demo/x", "--follows", "new-year", "--when", "failed"), "after demo/new-year has failed")
	wantMatch(t, r.Run("edit", "demo/x", "--at", "2099-01-05 09:00", "--check", ""), "It fires once: Mon 2099-01-05 09:00")
	wantMatch(t, r.Run("edit", "demo/x", "--check", ""), "is changed") // even if it has no check
	wantMatch(t, r.Refused("edit", "demo/x", "--count", "3"), "only a schedule with an expression")
}

func TestATitleOutlastsItsScheduleWhoseFollowersAreNotExported(t *testing.T) {
	r := running(t)
	r.Run("schedule", "demo", "echo drafted", "--name", "draft", "--title", "The draft", "--after", "1h")
	r.Run("schedule", "demo", "x", "--name", "publish", "--title", "Out", "--follows", "draft")
	r.Run("schedule", "demo", "x", "--name", "tell", "--follows", "publish", "--when", "failed")
	r.Run("edit", "demo/draft", "--after", "1s")
	ended := r.AwaitFunc("the follower's end", func(e api.Event) bool { return e.Type == "ended" && e.Schedule == "demo/publish" })
	expect.Equal(t, "its title in the stream", ended.Title, "Out")
	for _, command := range [][]string{{"events"}, {"why", "demo"}, {"why", "demo/draft"}, {"why", "demo/publish"}} {
		expect.Text(t, r.Run(command...), "demo/draft “The draft”")
	}
	file := parse[api.Export](t, r.Run("export", "--json")).Files[0]
	wantMatch(t, file.Text, `(?m)^\[\]$`)
	expect.Text(t, strings.Join(file.Notes, "\n"), "demo/tell: It comes after demo/draft, which is over")
}

func TestAPauseEndsByItself(t *testing.T) {
	r := running(t)
	r.Run("schedule", "demo", "x", "--name", "x", "--cron", "@daily")
	wantMatch(t, r.Refused("pause", "demo/x", "--until", "2001-01-01"), "in the past")
	wantMatch(t, r.Run("pause", "demo/x", "--until", "3 days"), "is paused until")
	wantMatch(t, r.Run("schedules"), "demo/x .* paused for 3d")
	wantMatch(t, r.Run("why", "demo/x"), "is paused until 20")
	wantMatch(t, r.Run("plan"), `demo/x +@daily +4 .*paused until`)
	r.Run("pause", "demo", "--until", "3s")
	wantMatch(t, r.Run("send", "demo", "echo hello", "--wait"), "hello")
	r.Await("resumed", "the time of its pause is up")
}

func TestCheckCanDoWithoutSecrets(t *testing.T) {
	t.Parallel()
	r := rig.New(t, obedient+"    envFrom: {KEY: A_KEY_THAT_IS_UNSET}\n")
	wantMatch(t, r.Refused("check"), "is not set")
	wantMatch(t, r.Run("check", "--no-secrets"), "is valid")
	r.Configure(obedient + "    include: gone.yaml\n")
	wantMatch(t, r.Refused("check", "--no-secrets"), "there is no file")
}
