package web_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/rouse/rouse/internal/api"
)

func period(from, to time.Time) string {
	return "from=" + from.UTC().Format(time.RFC3339Nano) + "&to=" + to.UTC().Format(time.RFC3339Nano)
}

func equal(t *testing.T, what string, got []string, want ...string) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Errorf("%s:\n%s\nwant:\n%s", what, strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
}

func TestTheTimelineGathersEachSlotUnderItsGravestOutcome(t *testing.T) {
	t.Parallel()
	s := newSite(t, "agents: [{id: a, MODEL}, {id: b, MODEL}]")
	from := time.Now().Add(-12 * time.Hour).Truncate(time.Hour)
	at := func(minutes time.Duration) time.Time { return from.Add(minutes * time.Minute) }
	s.inventPast(time.UTC, []record{
		{agent: "b", schedule: "over", kind: "ok", at: at(-20), took: time.Minute},
		{agent: "a", schedule: "long", kind: "ok", at: at(-10), took: 20 * time.Minute},
		{agent: "a", schedule: "x", kind: "ok", at: at(61), took: time.Minute, text: "fine"},
		{agent: "a", schedule: "x", kind: "failed", at: at(70), took: time.Minute},
		{agent: "a", schedule: "x", kind: "skipped", at: at(75), text: "one was waiting"},
		{agent: "a", schedule: "x", kind: "ok", at: at(80), took: time.Minute},
		{agent: "a", schedule: "x", kind: "silent", at: at(130), took: time.Minute},
		{agent: "a", schedule: "late", kind: "ok", at: at(180), took: time.Minute},
	})
	s.start()

	var got []string
	for _, lane := range get[api.Timeline](s, "/v1/timeline?agents=B,a&slots=3&"+period(from, at(180))).Lanes {
		got = append(got, lane.Agent)
		for _, m := range lane.Marks {
			got = append(got, fmt.Sprintf("%d %s %v to %v turn %d %s", m.Count, m.Kind, m.At.Sub(from), m.LastAt.Sub(from), m.Turn, m.Schedule))
		}
	}
	equal(t, "the lanes", got, "b", "a",
		"1 ok -10m0s to -10m0s turn 2 a/long",
		"3 failed 1h1m0s to 1h20m0s turn 0 ",
		"1 skipped 1h15m0s to 1h15m0s turn 0 a/x",
		"1 silent 2h10m0s to 2h10m0s turn 6 a/x")

	got = nil
	for _, m := range get[api.Page[api.Moment]](s, "/v1/timeline/a?limit=3&"+period(at(61), at(81))).Items {
		got = append(got, fmt.Sprintf("%s %d %s", m.Kind, m.Turn, m.Text))
	}
	equal(t, "the moments", got, "ok 3 fine", "failed 4 ", "skipped 0 one was waiting")
}

func TestComingWakeupsAreThoseThatWillFire(t *testing.T) {
	t.Parallel()
	s := startSite(t, "agents: [{id: a, MODEL}]")
	from := time.Now().UTC().Truncate(24 * time.Hour).Add(48 * time.Hour)
	s.Run("schedule", "a", "hi", "--name", "tokyo", "--cron", "0 12 * * *", "--zone", "Asia/Tokyo")
	s.Run("schedule", "a", "hi", "--name", "often", "--cron", "* 5 * * *")
	s.Run("schedule", "a", "hi", "--name", "once", "--at", from.Add(330*time.Minute).Format(time.RFC3339))
	s.Run("schedule", "a", "hi", "--name", "past", "--after", "1h")
	s.Run("schedule", "a", "hi", "--name", "paused", "--cron", "@hourly")
	s.Run("pause", "a/paused")

	var got []string
	for _, m := range get[api.Timeline](s, "/v1/timeline?agents=a&slots=24&"+period(from, from.Add(24*time.Hour))).Lanes[0].Marks {
		got = append(got, fmt.Sprintf("%d %s %s to %s %s", m.Count, m.Kind, m.At.Format("15:04"), m.LastAt.Format("15:04"), m.Schedule))
	}
	equal(t, "the marks", got, "1 coming 03:00 to 03:00 a/tokyo", "2 coming 05:00 to 05:59 ")

	got = nil
	for _, m := range get[api.Page[api.Moment]](s, "/v1/timeline/a?limit=4&"+period(from.Add(329*time.Minute), from.Add(24*time.Hour))).Items {
		got = append(got, m.At.Format("15:04 ")+m.Schedule)
	}
	slices.Sort(got)
	equal(t, "the moments", got, "05:29 a/often", "05:30 a/often", "05:30 a/once", "05:31 a/often")
}

func TestSpendHasEachDayAndOnlyLimitsThatBindAll(t *testing.T) {
	t.Parallel()
	s := newSite(t, "agents: [{id: a, MODEL, limits: {turnsPerDay: 5, tokensPerDay: 900}}, {id: b, MODEL, limits: {turnsPerDay: 7}}]")
	then := time.Now().UTC().AddDate(0, 0, -3)
	s.inventPast(time.UTC, []record{{"a", "x", "ok", then, time.Second, 0.5, ""}, {"b", "x", "failed", then, time.Second, 0.25, ""}})
	s.start()

	for query, want := range map[string]struct{ used, limits api.Spend }{
		"":        {api.Spend{Turns: 2, Tokens: 150_000, USD: 0.75}, api.Spend{Turns: 12, Wakeups: 3000}},
		"agent=a": {api.Spend{Turns: 1, Tokens: 100_000, USD: 0.5}, api.Spend{Turns: 5, Wakeups: 1500, Tokens: 900}},
	} {
		got := get[api.DailySpend](s, "/v1/spend/days?days=7&"+query)
		used := slices.DeleteFunc(slices.Clone(got.Days), func(d api.DayTotal) bool { return d.Spend == api.Spend{} })
		if len(got.Days) != 7 || got.Limits != want.limits || !slices.Equal(used, []api.DayTotal{{Day: then.Format(time.DateOnly), Spend: want.used}}) {
			t.Errorf("?%s gave %+v, want %+v", query, got, want)
		}
	}
}

// startTroubled returns a site with six kinds of concern.
func startTroubled(t *testing.T, prepare ...func(*site)) *site {
	gone := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusGone) }))
	t.Cleanup(gone.Close)
	s := newSite(t, atNoon+`agents:
  - {id: broken, MODEL, limits: {attempts: 1, pauseAfter: 1}}
  - {id: capped, MODEL, limits: {turnsPerDay: 1}}
  - {id: flaky, MODEL, limits: {retryDelay: 1h}}
  - {id: resting, MODEL}
channels: {webhooks: [{id: team, replyUrl: "`+gone.URL+`"}]}`)
	for _, step := range prepare {
		step(s)
	}
	s.start()

	s.Run("schedule", "broken", "refuse", "--name", "nightly", "--cron", "0 3 29 2 *")
	s.Run("fire", "broken/nightly")
	s.Await("paused", "pauseAfter")
	s.Refused("send", "broken", "refuse", "--wait")
	s.Run("send", "capped", "hi", "--channel", "webhook:team", "--wait")
	s.Await("undelivered", "")
	s.Run("send", "capped", "hi", "--trust", "participant")
	s.Await("held", "")
	s.Run("send", "flaky", "refuse")
	s.AwaitFunc("flaky's turn", func(e api.Event) bool { return e.Agent == "flaky" && e.Type == "ended" })
	s.Run("pause", "resting")
	s.Run("send", "resting", "hi")
	return s
}

func concerns(s *site) (all []string) {
	for _, c := range get[api.Page[api.Concern]](s, "/v1/attention").Items {
		all = append(all, strings.Join(strings.Fields(fmt.Sprintln(c.Kind, c.Count, c.Agent, c.Schedule, c.Channel)), " "))
	}
	return all
}

func TestWhatIsStuckNeedsAttentionUntilItIsMended(t *testing.T) {
	t.Parallel()
	s := startTroubled(t)
	equal(t, "the concerns", concerns(s),
		"undelivered 1 webhook:team", "suspended 1 broken broken/nightly", "failed 1 broken", "held 1 capped", "retrying 1 flaky", "paused 1 resting")
	s.Run("resume", "resting")
	s.Run("resume", "broken/nightly")
	equal(t, "after resuming", concerns(s), "undelivered 1 webhook:team", "failed 1 broken", "held 1 capped", "retrying 1 flaky")
}

func TestPostgreSQLGivesTheSameOverview(t *testing.T) {
	t.Parallel()
	from := time.Now().Add(-time.Hour)
	overview := func(s *site) []string {
		s.Run("schedule", "capped", "hi", "--name", "soon", "--after", "1h")
		lines, query := concerns(s), period(from, from.Add(3*time.Hour))
		for _, lane := range get[api.Timeline](s, "/v1/timeline?agents=capped,flaky&"+query).Lanes {
			for _, m := range lane.Marks {
				lines = append(lines, fmt.Sprintln(lane.Agent, m.Kind, m.Count, m.Schedule))
			}
		}
		for _, m := range get[api.Page[api.Moment]](s, "/v1/timeline/capped?"+query).Items {
			lines = append(lines, fmt.Sprintln(m.Kind, m.Turn != 0, m.Schedule))
		}
		s.fetch("/metrics")
		return append(lines, fmt.Sprint(get[api.DailySpend](s, "/v1/spend/days?agent=capped")))
	}
	equal(t, "on PostgreSQL", overview(startTroubled(t, (*site).usePostgres)), overview(startTroubled(t))...)
}

func TestQuietHoursAndACronThatRecoveredNeedNoAttention(t *testing.T) {
	t.Parallel()
	now := time.Now().UTC()
	s := startSite(t, `agents:
  - {id: asleep, MODEL, quietHours: "`+now.Add(-time.Hour).Format("15:04-")+now.Add(time.Hour).Format("15:04")+`"}
  - {id: job, runner: command, command: [sh, -c, "test -e tried || { touch tried; exit 1; }; echo fine"], limits: {attempts: 1}}`)
	for _, agent := range []string{"asleep", "job"} {
		s.Run("schedule", agent, "hi", "--name", "x", "--cron", "0 3 29 2 *")
		s.Run("fire", agent+"/x")
	}
	s.Await("held", "quiet hours")
	s.Await("failed", "")
	equal(t, "after a failure", concerns(s), "failed 1 job job/x")
	s.Run("fire", "job/x")
	s.Await("ended", "ok: fine")
	equal(t, "after a success", concerns(s))
}

func TestABadQueryIsRefusedByItsField(t *testing.T) {
	t.Parallel()
	s := startSite(t, "agents: [{id: demo, MODEL}]")
	now := time.Now()
	day := period(now, now.Add(24*time.Hour))
	for path, field := range map[string]string{
		"/v1/timeline?" + day:                                         "agents",
		"/v1/timeline?agents=dmeo&" + day:                             "agent",
		"/v1/timeline?agents=demo&slots=0&" + day:                     "slots",
		"/v1/timeline?agents=demo&from=today&to=2027-01-01T00:00:00Z": "from",
		"/v1/timeline?agents=demo&" + period(now, now):                "to",
		"/v1/timeline/demo?" + period(now, now.AddDate(1, 0, 0)):      "to",
		"/v1/spend/days?days=1000":                                    "days",
		"/v1/attention?limit=-1":                                      "limit",
	} {
		if status, _, body := s.request(path, s.token); status/100 != 4 || !strings.Contains(body, field+`"`) {
			t.Errorf("GET %s: %d %s; want a refusal that names %s", path, status, body, field)
		}
	}
}
