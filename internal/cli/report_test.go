package cli_test

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/rouse/rouse/internal/api"
	"github.com/rouse/rouse/internal/testkit/expect"
	"github.com/rouse/rouse/internal/testkit/must"
	"github.com/rouse/rouse/internal/testkit/rig"
)

// planned has a schedule that no test lives to see fire by itself.
const planned = `
timeZone: Europe/Berlin
agents:
  - id: demo
    runner: command
    command: [printf, 'done\n2027-01-05 09:00:00 CET  failed\033[2J']
    sandbox: none
    envFrom: {KEY: SOME_KEY}
    schedules:
      - {id: far, runAt: "2200-01-05 09:00", body: Do it.}
`

func TestAFileIsPlannedWithNoDaemonAndNoSecrets(t *testing.T) {
	r := rig.New(t, planned+`      - {id: poll, expression: "* * * * *", body: Look.}
      - {id: night, expression: "0 23 * * *", body: Look.}
    quietHours: "22:00-07:00"
`)
	plan := r.Run("plan", "DEMO", "--days", "366")
	expect.Text(t, plan,
		"What the config file would fire", ", each day",
		"00:00-23:59  demo/poll   1440 times; quiet hours: 1 held until 07:00, 540 skipped",
		"23:00        demo/night  quiet hours: held until 07:00",
		"no history yet", "it fires next at 2200-01-05 09:00")
	// One change may come 371 days after its like, so a few plans hold only the other.
	day := time.Now().In(must.Get(time.LoadLocation("Europe/Berlin")))
	for range 365 {
		summer := day.IsDST()
		switch day = day.AddDate(0, 0, 1); {
		case !summer && day.IsDST():
			expect.Text(t, plan, "the clocks of Europe/Berlin go forward 1h, from 02:00 to 03:00")
		case summer && !day.IsDST():
			expect.Text(t, plan, "the clocks of Europe/Berlin go back 1h, from 03:00 to 02:00")
		}
	}
	expect.Text(t, r.Refused("plan", "dmeo"), `did you mean "demo"?`)
	expect.Text(t, r.Refused("plan", "--days", "0"), "1 to 366 days")
}

func TestAnEditedFileIsPlannedWithItsHistoryBeforeItIsApplied(t *testing.T) {
	r := rig.New(t, planned)
	r.Env = append(r.Env, "SOME_KEY=a-key-for-the-test")
	r.Start()
	r.Run("fire", "demo/far")
	r.Await("ended", "ok")
	r.Run("schedule", "demo", "Later.", "--after", "2d", "--name", "added")
	r.Configure(strings.Replace(planned, `runAt: "2200-01-05 09:00"`, `expression: "0 9 * * *"`, 1))

	only := func(args ...string) (api.Planned, string) {
		var p api.Plan
		out := r.Run(args...)
		if err := json.Unmarshal([]byte(out), &p); err != nil || len(p.Schedules) != 1 || strings.Contains(out, `s":null`) {
			t.Fatal(err, out)
		}
		return p.Schedules[0], p.Source
	}
	if s, source := only("plan", "--json"); source != "daemon" || s.ID != "demo/added" || s.Fires != 1 || s.Likely != nil {
		t.Errorf("the %s plans %+v", source, s)
	}
	if s, source := only("plan", "--json", "--file"); source != "file" || s.Fires != 7 || s.Likely == nil || s.Likely.Turns != 7 {
		t.Errorf("the %s plans %+v", source, s)
	}

	why := r.Run("why", "demo/far")
	expect.Text(t, why, "demo/far is over", "answered  turn 1", "cron:far", "  < done 2027-01-05 09:00:00 CET failed␛[2J")
}
