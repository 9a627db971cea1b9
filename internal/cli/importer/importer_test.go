package importer_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"

	"github.com/rouse/rouse/internal/cli/importer"
	"github.com/rouse/rouse/internal/config"
	"github.com/rouse/rouse/internal/daemon"
	"github.com/rouse/rouse/internal/rules/schedule"
	"github.com/rouse/rouse/internal/testkit/expect"
	"github.com/rouse/rouse/internal/testkit/must"
	"github.com/rouse/rouse/wake"
)

// now is a Friday.
var now = time.Date(2027, time.January, 1, 10, 0, 0, 0, time.UTC)

const configText = `
stateDir: ./state
timeZone: America/New_York
channels: {telegram: {agent: demo, tokenEnv: UNSET_TOKEN, operators: [1234], chats: [-1005]}, discord: {agent: demo, tokenEnv: UNSET_TOO, operators: [80], chats: [41]},
  slack: {agent: demo, appTokenEnv: UNSET_APP, botTokenEnv: UNSET_BOT, chats: [C01]}}
agents:
  - {id: demo, runner: pi, sandbox: none, include: [./jobs.yaml], schedules: [{id: Taken, expression: "@daily", body: Hello.}]}
`

// A trial imports files, and loads the output as `rouse check` does.
type trial struct {
	t    *testing.T
	dir  string
	zone *time.Location

	result    importer.Result
	report    string
	schedules []wake.Schedule
}

func newTrial(t *testing.T) *trial { return &trial{t: t, dir: t.TempDir()} }

func (x *trial) write(name, text string) string {
	path := filepath.Join(x.dir, name)
	must.Do(x.t, os.MkdirAll(filepath.Dir(path), 0o700))
	must.Do(x.t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

func (x *trial) load(jobs string) *config.Config {
	x.t.Helper()
	x.write("jobs.yaml", jobs)
	cfg, err := config.LoadWithoutSecrets(x.write("rouse.yaml", configText), daemon.Catalog())
	if err == nil {
		err = cfg.CheckNames()
	}
	if err != nil {
		x.t.Fatalf("%v\n%s", err, jobs)
	}
	return cfg
}

func (x *trial) try(text string) (err error) {
	x.t.Helper()
	o := importer.Options{Now: now, Zone: x.zone, HostZone: time.UTC, Config: x.load("[]")}
	if x.result, err = importer.Import([]string{x.write("other.json", text)}, o); err != nil {
		return err
	}
	x.report, x.schedules = strings.Join(x.result.Report(), "\n"), nil
	for _, s := range x.load(x.result.Text).Agents[0].Schedules {
		if s.Name != "Taken" {
			x.schedules = append(x.schedules, s)
		}
	}
	return nil
}

func imported(t *testing.T, text string) *trial {
	t.Helper()
	x := newTrial(t)
	must.Do(t, x.try(text))
	return x
}

func (x *trial) only() wake.Schedule {
	x.t.Helper()
	if len(x.schedules) != 1 {
		x.t.Fatalf("want one schedule:\n%s", x.result.Text)
	}
	return x.schedules[0]
}

// says holds both the report and the comments to parts.
func (x *trial) says(parts ...string) {
	x.t.Helper()
	expect.Text(x.t, x.report, parts...)
	expect.Text(x.t, x.result.Text, parts...)
}

// times returns up to three times of s, in UTC.
func times(s wake.Schedule) string {
	var all []string
	for at := range schedule.Preview(s, nil, now).Times(now) {
		if all = append(all, strings.TrimSuffix(at.UTC().Format("06-01-02T15:04:05"), ":00")); len(all) == 3 {
			break
		}
	}
	return strings.Join(all, " ")
}

func ms(fromNow time.Duration) int64 { return now.Add(fromNow).UnixMilli() }

func openClaw(schedule, more string) string {
	return fmt.Sprintf(`{"version": 1, "jobs": [{"id": "a", "name": "Job", "payload": {"kind": "agentTurn", "message": "Look."}, "schedule": {%s}%s}]}`, schedule, more)
}

func hermes(schedule, more string) string {
	return fmt.Sprintf(`{"jobs": [{"id": "a", "name": "Job", "prompt": "Look.", "schedule": {%s}%s}]}`, schedule, more)
}

func claude(cron, more string) string {
	return fmt.Sprintf(`{"tasks": [{"id": "a", "cron": %q, "prompt": "Look."%s}]}`, cron, more)
}

func codex(rule string) string {
	return fmt.Sprintf("version = 1\nid = 'a'\nname = 'Job'\nprompt = 'Look.'\nstatus = 'ACTIVE'\nrrule = %q\nupdated_at = %d\n", rule, ms(-100*time.Minute))
}

func cron(expression string) string { return fmt.Sprintf(`"kind": "cron", "expr": %q`, expression) }

const recurring = `, "recurring": true`

var daily = cron("0 9 * * *")

var sameTimes = []struct{ name, file, want string }{
	{"OpenClaw's zone", openClaw(daily+`, "tz": "Asia/Tokyo"`, ""), "27-01-02T00:00 27-01-03T00:00 27-01-04T00:00"},
	{"OpenClaw's seconds come first", openClaw(cron("0 30 9 * * 1"), ""), "27-01-04T09:30 27-01-11T09:30 27-01-18T09:30"},
	{"seconds past the minute", openClaw(cron("30 0 9 * * 1"), ""), "27-01-04T09:00:30 27-01-11T09:00:30 27-01-18T09:00:30"},
	{"several times a minute", openClaw(cron("*/20 * * * * *"), ""), "27-01-01T10:00:20 27-01-01T10:00:40 27-01-01T10:01"},
	{"a year", openClaw(cron("0 0 9 1 1,7 * 2028"), ""), "28-01-01T09:00 28-07-01T09:00"},
	{"a stepped day or a weekday", openClaw(cron("0 9 */2 * 1"), ""), "27-01-03T09:00 27-01-04T09:00 27-01-05T09:00"},
	{"a day and a weekday", openClaw(cron("0 9 1-7 * +1"), ""), "27-01-04T09:00 27-02-01T09:00 27-03-01T09:00"},
	{"a question mark", openClaw(cron("0 0 9 ? * 2"), ""), "27-01-05T09:00 27-01-12T09:00 27-01-19T09:00"},
	{"OpenClaw's last Friday", openClaw(cron("0 9 * * 5#L"), ""), "27-01-29T09:00 27-02-26T09:00 27-03-26T09:00"},
	{"an anchor", openClaw(fmt.Sprintf(`"kind": "every", "everyMs": "5400000", "anchorMs": %d`, ms(-time.Hour)), ""), "27-01-01T10:30 27-01-01T12:00 27-01-01T13:30"},
	{
		"an interval that has drifted", openClaw(`"kind": "every", "everyMs": 3600000, "anchorMs": 1`, fmt.Sprintf(`, "state": {"lastRunAtMs": %d}`, ms(-7*time.Minute))),
		"27-01-01T10:53 27-01-01T11:53 27-01-01T12:53",
	},
	{"a time with no offset is in UTC", openClaw(`"kind": "at", "at": "2027-02-01T08:00:00", "tz": "Asia/Tokyo"`, ""), "27-02-01T08:00"},
	{"an older one-shot", openClaw(fmt.Sprintf(`"atMs": %d`, ms(time.Hour)), ""), "27-01-01T11:00"},

	{"Hermes's seconds come last", hermes(cron("0 9 * * 1 30"), ""), "27-01-04T09:00:30 27-01-11T09:00:30 27-01-18T09:00:30"},
	{"a range that wraps", hermes(cron("0 23-1 * * fri-sun"), ""), "27-01-01T23:00 27-01-02T00:00 27-01-02T01:00"},
	{"a step that is too wide", hermes(cron("*/90 * * * *"), ""), "27-01-01T11:00 27-01-01T12:00 27-01-01T13:00"},
	{"a step of weekdays ends on Saturday", hermes(cron("0 9 * * 3/2"), ""), "27-01-06T09:00 27-01-08T09:00 27-01-13T09:00"},
	{"Hermes's last Friday", hermes(cron("0 9 * * L5"), ""), "27-01-29T09:00 27-02-26T09:00 27-03-26T09:00"},
	{"every weekday beside a star", hermes(cron("0 9 */2 * 0-6"), ""), "27-01-03T09:00 27-01-05T09:00 27-01-07T09:00"},
	{
		"a count that is partly used", hermes(`"kind": "interval", "minutes": 1441`, `, "next_run_at": "2027-01-01T13:05:00.25+02:00", "repeat": {"times": 5, "completed": 3}`),
		"27-01-01T11:05 27-01-02T11:06",
	},
	{"Hermes's one-shot", hermes(`"kind": "once", "run_at": "2027-03-01T09:00:00+03:00"`, `, "repeat": {"times": 1, "completed": 0}`), "27-03-01T06:00"},

	{"all days are a wildcard to Claude Code", claude("0 9 1-31 * 1", recurring), "27-01-04T09:00 27-01-11T09:00 27-01-18T09:00"},
	{"Claude Code's one-shot", claude("30 14 28 2 *", fmt.Sprintf(`, "createdAt": %d`, ms(-time.Hour))), "27-02-28T14:30"},

	{"a rule", codex("RRULE:FREQ=WEEKLY;BYHOUR=9;BYMINUTE=0;BYDAY=MO,TU"), "27-01-04T09:00 27-01-05T09:00 27-01-11T09:00"},
	{"a rule that counts from its saving", codex("FREQ=HOURLY;INTERVAL=24;BYMINUTE=0"), "27-01-02T08:00 27-01-03T08:00 27-01-04T08:00"},
	{"a rule with a start", codex("DTSTART;TZID=Asia/Tokyo:20261228T190000\r\nrrule:freq=weekly; interval=2"), "27-01-11T10:00 27-01-25T10:00 27-02-08T10:00"},
}

func TestAJobKeepsItsTimes(t *testing.T) {
	for _, c := range sameTimes {
		t.Run(c.name, func(t *testing.T) { expect.Equal(t, "times", times(imported(t, c.file).only()), c.want) })
	}
}

func TestAJobThatCannotRunIsLeftOutWithItsReason(t *testing.T) {
	for file, reason := range map[string]string{
		openClaw(`"kind": "at", "at": "2026-02-01T08:00:00Z"`, ""):                    "its one time, Sun 2026-02-01 08:00:00 UTC, has passed",
		openClaw(`"kind": "on-exit", "command": "make"`, ""):                          `"on-exit", is not a time`,
		openClaw(daily, `, "payload": {"kind": "command", "argv": ["make"]}`):         `"command", has no prompt`,
		openClaw(daily+`, "tz": "Mars/Olympus"`, ""):                                  "unknown time zone",
		openClaw(cron("0 0 30 2 *"), ""):                                              "never",
		openClaw(`"kind": "every", "everyMs": 1e300`, ""):                             "its interval is missing",
		hermes(daily, `, "repeat": {"times": 3, "completed": 3}`):                     "it has used up its runs",
		hermes(daily, `, "prompt": " "`):                                              "it has no prompt",
		hermes(daily, `, "no_agent": true, "script": "a.sh"`):                         "it runs the script a.sh",
		hermes(daily, fmt.Sprintf(`, "prompt": %q`, strings.Repeat("a", 1<<20+1))):    "the prompt is too large",
		claude("30 14 28 12 *", fmt.Sprintf(`, "createdAt": %d`, ms(-120*time.Hour))): "has passed",
		codex("FREQ=DAILY;COUNT=1;BYHOUR=9;BYMINUTE=0"):                               "it will never fire again",
	} {
		x := imported(t, file)
		x.says("imported 0 of 1 job.", "Left out", reason)
		expect.Equal(t, "schedules", len(x.schedules), 0)
	}
}

func TestOpenClawsSettingsAreCarriedOrNamed(t *testing.T) {
	x := imported(t, openClaw(daily+`, "staggerMs": 90000`, `, "name": "☀️ Morning: news", "enabled": false, "sessionTarget": "isolated", "agentId": "ops",
		"wakeMode": "now", "payload": {"kind": "agentTurn", "message": "Read.\nSum up.", "timeoutSeconds": 3725, "model": "big", "env": {"KEY": "hunter2"}},
		"delivery": {"mode": "webhook", "to": "https://example.com/hunter2"}`))
	s := x.only()
	expect.Equal(t, "the job", fmt.Sprintf("%s|%s|%q|%v %v %v %v", s.Name, s.Title, s.Body, s.Disabled, s.Fresh, s.Jitter, s.Limits.TurnTimeout),
		`morning-news|☀️ Morning: news|"Read.\nSum up."|true true 1m30s 1h2m5s`)
	expect.Equal(t, "its model", s.Overrides.Model, "big")
	x.says("Not carried over: payload.env.", "the agent ops", "delivery to a webhook")
	if strings.Contains(x.report+x.result.Text, "hunter2") {
		t.Errorf("a secret is in:\n%s", x.result.Text)
	}
	s = imported(t, openClaw(daily, `, "sessionTarget": "main", "payload": {"kind": "systemEvent", "text": "Ping."}`)).only()
	expect.Equal(t, "a job of the main session", fmt.Sprint(s.Body, s.Fresh, s.Disabled), "Ping.false false")
}

func TestOpenClawsStateIsReadFromTheFileBeside(t *testing.T) {
	x := newTrial(t)
	x.write("other-state.json", fmt.Sprintf(`{"jobs": {"a": {"state": {"nextRunAtMs": %d}}}}`, ms(time.Minute)))
	must.Do(t, x.try(openClaw(`"kind": "every", "everyMs": 3600000, "anchorMs": 1`, `, "state": {}`)))
	expect.Text(t, times(x.only()), "27-01-01T10:01 27-01-01T11:01")
}

func TestAJobThatAnsweredInTheLastChatAnswersTheOperator(t *testing.T) {
	for _, route := range []string{`"delivery": {"mode": "announce", "channel": "last"}`, `"sessionTarget": "main"`} {
		x := imported(t, openClaw(daily, ", "+route))
		expect.Equal(t, "the channel with "+route, x.only().Channel, "telegram:1234")
		x.says("Here it answers you")

		noChannels := importer.Options{Now: now, HostZone: time.UTC, Config: &config.Config{}}
		expect.Text(t, must.Get(importer.Import([]string{filepath.Join(x.dir, "other.json")}, noChannels)).Text, "give the job a channel")
	}
}

func TestARouteIsCarriedOnlyWhereTheConfigServesIt(t *testing.T) {
	const origin = `, "origin": {"platform": "telegram", "chat_id": "-1005", "thread_id": "7"}`
	for _, c := range []struct{ file, channel, note string }{
		{openClaw(daily, `, "delivery": {"mode": "announce", "channel": "Telegram", "to": 1234}`), "telegram:1234", ""},
		{openClaw(daily, `, "delivery": {"mode": "announce", "to": "telegram:-1005:topic:7"}`), "telegram:-1005/7", ""},
		{openClaw(daily, `, "payload": {"message": "Look.", "deliver": true, "channel": "telegram", "to": "1234"}`), "telegram:1234", ""},
		{openClaw(daily, `, "payload": {"message": "Look.", "deliver": false, "channel": "telegram", "to": "1234"}`), "cron:job", ""},
		{openClaw(daily, `, "delivery": {"mode": "none", "channel": "telegram", "to": "1234"}`), "cron:job", ""},
		{openClaw(daily, `, "delivery": {"mode": "announce", "channel": "telegram", "to": "99"}`), "cron:job", "telegram:99, which the config does not have"},
		{openClaw(daily, `, "delivery": {"mode": "announce", "channel": "discord", "to": "channel:41"}`), "discord:41", ""},
		{openClaw(daily, `, "delivery": {"mode": "announce", "channel": "discord", "to": "user:80"}`), "discord:80", ""},
		{openClaw(daily, `, "delivery": {"mode": "announce", "channel": "slack", "to": "channel:c01"}`), "slack:C01", ""},
		{hermes(daily, `, "deliver": "discord:41:7"`), "discord:41/7", ""},
		{hermes(daily, `, "deliver": "origin"`+origin), "telegram:-1005/7", ""},
		{hermes(daily, `, "deliver": "local"`+origin), "cron:job", ""},
		{hermes(daily, `, "deliver": "discord"`+origin), "cron:job", "discord, which names no chat"},
		{hermes(daily, `, "deliver": "email:a@example.com, telegram:1234,origin"`+origin), "telegram:1234", "a second route, to telegram:-1005/7"},
	} {
		x := imported(t, c.file)
		expect.Equal(t, c.file, string(x.only().Channel), c.channel)
		expect.Equal(t, "whether something is lost from "+c.file, strings.Contains(x.report, "Not carried"), c.note != "")
		x.says(c.note)
	}
}

func TestAMissingZoneIsOneThatFitsTheRecordedTimes(t *testing.T) {
	for file, zone := range map[string]string{
		hermes(daily, ""): "UTC",
		hermes(daily, `, "next_run_at": "2027-01-02T09:00:00+00:00"`):                                   "UTC",
		hermes(daily, `, "next_run_at": "2027-01-02T09:00:00-05:00"`):                                   "America/New_York",
		hermes(cron("0 * * * *"), `, "next_run_at": "2027-01-02T09:00:00+08:00"`):                       "Etc/GMT-8",
		openClaw(daily, fmt.Sprintf(`, "state": {"nextRunAtMs": %d}`, ms(17*time.Hour+30*time.Minute))): "Asia/Kolkata",
		openClaw(daily, fmt.Sprintf(`, "state": {"nextRunAtMs": %d}`, ms(63*time.Second))):              "UTC", // a retry
	} {
		x := imported(t, file)
		expect.Equal(t, file, x.only().TimeZone, zone)
		x.says("Jobs that name no zone are in " + zone)
	}
	x := newTrial(t)
	x.zone = must.Get(time.LoadLocation("Europe/Berlin"))
	must.Do(t, x.try(hermes(daily, `, "next_run_at": "2027-01-02T09:00:00+08:00"`)))
	expect.Equal(t, "the zone that was given", x.only().TimeZone, "Europe/Berlin")
	x.says("does not fit")
}

func TestHermessPipelineKeepsItsTriggersAndSuggestsFollows(t *testing.T) {
	x := imported(t, `{"jobs": {
		"a": {"name": "Publish", "prompt": "Publish.", "context_from": ["b"], "schedule": "5 9 * * *", "workdir": "/srv/news", "repeat": {"times": 999999}},
		"b": {"name": "Draft", "skills": ["write"], "skill": "write", "schedule": "every 2h", "state": "paused"},
		"c": {"name": "Watch", "prompt": "Say what changed.", "script": "diff.py", "schedule": "* * * * *"}}}`)
	var got []string
	for _, s := range x.schedules {
		got = append(got, fmt.Sprint(s.Expression, "|", s.Body, "|", s.Disabled, s.Count))
	}
	expect.Equal(t, "the jobs", strings.Join(got, "\n"), "5 9 * * *|Publish.|false 0\n@every 2h|Follow these skills: write.|true 0\n* * * * *|Say what changed.|true 0")
	x.says("`follows: draft`", "the folder /srv/news", "999999 runs left", "its skills, write;", "the script diff.py")
}

func TestClaudeDesktopsPromptIsReadFromItsSkillAlone(t *testing.T) {
	x := newTrial(t)
	skill := x.write("tasks/brief/SKILL.md", "---\r\nname: brief\r\n---\r\n\r\nBrief me.\r\n---\r\nShortly.\r\n")
	x.write("moved/SKILL.md", "Moved.")
	must.Do(t, x.try(fmt.Sprintf(`{"scheduledTasks": [
		{"id": "brief", "cronExpression": "30 7 * * *", "enabled": true, "filePath": %q, "useWorktree": true},
		{"id": "moved", "fireAt": %d, "filePath": "C:\\tasks\\moved\\SKILL.md"},
		{"id": "key", "cronExpression": "30 7 * * *", "filePath": %q},
		{"id": "manual", "filePath": %[1]q}]}`, skill, ms(time.Hour), x.write("key", "hunter2"))))
	expect.Equal(t, "schedules", len(x.schedules), 2)
	expect.Equal(t, "the prompt", x.schedules[0].Body, "Brief me.\n---\nShortly.")
	expect.Equal(t, "the one-shot", x.schedules[1].Body+times(x.schedules[1]), "Moved.27-01-01T11:00")
	x.says("worktree", "not a plain file named SKILL.md", `"manual": it has no schedule`)
}

func TestEachOfCodexsRulesIsASchedule(t *testing.T) {
	text := codex("RRULE:FREQ=DAILY;BYHOUR=8;BYMINUTE=30\nRRULE:FREQ=DAILY;BYHOUR=10;BYMINUTE=0\nEXDATE:20270105T100000")
	x := imported(t, strings.Replace(text, "ACTIVE", "PAUSED", 1)+"cwds = ['/a', '/b']\nreasoning_effort = 'high'\n")
	expect.Equal(t, "schedules", len(x.schedules), 2)
	s := x.schedules[1]
	expect.Equal(t, "the second", fmt.Sprint(s.Name, " ", s.Expression, " ", s.Disabled, s.Fresh), "job-2 FREQ=DAILY;BYHOUR=10;BYMINUTE=0 true true")
	x.says("EXDATE:20270105T100000", "the folder /a, /b", "reasoning_effort")
}

func awkwardJobs(names ...string) string {
	var jobs []map[string]string
	for _, name := range names {
		jobs = append(jobs, map[string]string{"name": name, "prompt": "? " + name + " #", "schedule": "@daily", "model": name, "deliver": name})
	}
	return string(must.Get(json.Marshal(jobs)))
}

var awkwardNames = []string{"wake", "taken", "News", "news", "每日新闻（早）", "🎉", "..", "null", "a\n- b: c\r\x1b[2J\u2028d", strings.Repeat("long ", 60)}

func TestAnyNameGivesAnIDOfItsOwn(t *testing.T) {
	x := imported(t, awkwardJobs(awkwardNames...))
	var ids []string
	for i, s := range x.schedules {
		ids = append(ids, s.Name)
		expect.Equal(t, "the prompt", s.Body, "? "+awkwardNames[i]+" #")
	}
	expect.Equal(t, "ids", strings.Join(ids, " "), "wake-2 taken-2 news news-2 每日新闻-早 job job-2 null a-b-c-2j-d long"+strings.Repeat("-long", 7))
	x.says("The config already has a schedule taken")
}

func TestAFileIsReadAsPeopleSaveIt(t *testing.T) {
	clean := openClaw(daily, "")
	want := imported(t, clean).only()
	for _, text := range []string{
		"\ufeff" + strings.ReplaceAll(clean, ", ", ",\r\n"),
		must.Get(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)),
		"// mine\n" + openClaw(daily, ","),
	} {
		expect.Equal(t, text, imported(t, text).only(), want)
	}
}

func TestAWrongFileIsRefusedWithItsCause(t *testing.T) {
	x := newTrial(t)
	for cause, text := range map[string]string{
		"it is empty":           " \n",
		"not a job file":        `{"tasks": [{"label": "build"}]}`,
		"neither JSON nor TOML": "0 9 * * * backup.sh\n",
		"larger than 8 MiB":     strings.Repeat(" ", 8<<20+1),
		"100000 brackets":       strings.Repeat("[", 1<<20),
		"at most 1000 jobs":     awkwardJobs(make([]string, 1001)...),
		"more than 8 MiB":       strings.ReplaceAll(awkwardJobs("a", "b", "c"), "#", strings.Repeat("\x7f", 1<<19+1<<18)),
		"longer than 4096":      codex(strings.Repeat("FREQ=DAILY\n", 400)),
	} {
		expect.Error(t, x.try(text), cause)
	}
}

func TestAFileThatIsCutOffIsRefused(t *testing.T) {
	rule, _, _ := strings.Cut(codex("FREQ=DAILY"), "\nupdated_at")
	for _, whole := range []string{openClaw(daily, ""), rule} {
		for n := range len(whole) {
			_, err := importer.Import([]string{"-"}, importer.Options{Config: &config.Config{}, Stdin: strings.NewReader(whole[:n])})
			if err == nil || n > len("version = 1\n") && !strings.Contains(err.Error(), "cut off") {
				t.Errorf("%q: %v", whole[:n], err)
			}
		}
	}
}

func FuzzWhatIsImportedPassesTheCheck(f *testing.F) {
	for _, c := range sameTimes {
		f.Add(c.file)
	}
	f.Add(awkwardJobs(awkwardNames...))
	f.Add(`{"scheduledTasks": [{"id": "a", "fireAt": 1e14, "filePath": ""}, 7]}`)
	f.Add(openClaw(daily, `, "delivery": {"mode": "announce", "channel": "telegram", "to": "-1005:7"}`))
	dir := f.TempDir()
	f.Fuzz(func(t *testing.T, text string) {
		x := &trial{t: t, dir: dir}
		if x.try(text) != nil {
			return
		}
		var want, got []string
		for _, job := range x.result.Sources[0].Jobs {
			if (job.ID == "") == (job.LeftOut == "") {
				t.Errorf("%+v is not either imported or left out", job)
			}
			want = append(want, strings.Fields(job.ID)...)
		}
		for _, s := range x.schedules {
			got = append(got, s.Name)
		}
		expect.Equal(t, "ids", fmt.Sprint(got), fmt.Sprint(want))
	})
}
