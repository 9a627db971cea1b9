package config_test

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"

	"github.com/rouse/rouse/internal/channel"
	"github.com/rouse/rouse/internal/channel/discord"
	"github.com/rouse/rouse/internal/channel/mail"
	"github.com/rouse/rouse/internal/channel/slack"
	"github.com/rouse/rouse/internal/channel/telegram"
	"github.com/rouse/rouse/internal/channel/webhook"
	"github.com/rouse/rouse/internal/config"
	"github.com/rouse/rouse/internal/host/sandbox"
	"github.com/rouse/rouse/internal/testkit/expect"
	"github.com/rouse/rouse/internal/testkit/must"
	"github.com/rouse/rouse/internal/text/secret"
	"github.com/rouse/rouse/wake"
)

var catalog = config.Catalog{
	Runners: []config.Runner{
		{Name: "pi", Command: []string{"pi"}, Model: true, Instructions: true, MCP: true, KeepsWarm: true, Tokens: true, USD: true},
		{Name: "openai", Endpoint: true, Instructions: true, Tokens: true},
		{Name: "command"},
	},
	Channels: []channel.Descriptor{webhook.Descriptor, mail.Descriptor, discord.Descriptor, slack.Descriptor, telegram.Descriptor},
}

// Openings that leave a test to add keys of an agent from line 4, or of a schedule from line 7.
const (
	anAgent   = "agents:\n  - id: a\n    runner: pi\n"
	aSchedule = anAgent + "    schedules:\n      - body: Go.\n        expression: 0 9 * * *\n"
)

func write(t testing.TB, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "rouse.yaml")
	rewrite(t, path, text)
	return path
}

func rewrite(t testing.TB, path, text string) {
	t.Helper()
	must.Do(t, os.WriteFile(path, []byte(text), 0o600))
}

func loadFile(t testing.TB, path string) *config.Config {
	t.Helper()
	c, err := config.Load(path, catalog)
	must.Do(t, err)
	return c
}

func load(t *testing.T, text string) *config.Config {
	t.Helper()
	return loadFile(t, write(t, text))
}

// home gives the test a home of its own, which holds the default state folder.
func home(t testing.TB) string {
	t.Helper()
	dir := t.TempDir()
	t.Setenv("HOME", dir)
	for _, name := range []string{"XDG_STATE_HOME", "XDG_CONFIG_HOME", "ROUSE_CONFIG", "ROUSE_NODE"} {
		t.Setenv(name, "")
	}
	return dir
}

func TestTheSmallestFileGetsEveryDefault(t *testing.T) {
	dir := home(t)
	t.Setenv("TZ", "Asia/Tokyo")
	c := load(t, anAgent)
	expect.Equal(t, "top level", fmt.Sprintln(c.StateDir, c.Zone, c.Concurrency, c.Alerts, c.Retention),
		dir+"/.local/state/rouse Asia/Tokyo 4 cli 720h0m0s\n")
	expect.Equal(t, "agents", c.Agents, []config.Agent{{
		Agent: wake.Agent{
			ID:                "a",
			Grants:            &wake.Grants{Wake: true, Approve: true},
			ScheduledGrants:   &wake.Grants{Wake: true, Approve: true},
			ParticipantGrants: &wake.Grants{Wake: true},
			PublicGrants:      &wake.Grants{},
			Limits:            wake.Limits{GuestTurnsPerDay: 200, GuestTurnsPer10m: 20},
		},
		Launch: config.Launch{
			Runner: "pi", Command: []string{"pi"}, Env: map[string]secret.Text{}, Sandbox: true, KeepWarm: 30 * time.Second,
		},
	}})
}

func TestEveryKeyReachesItsField(t *testing.T) {
	homeDir := home(t)
	t.Setenv("DAEMON_KEY", "hunter2")
	c := load(t, `
stateDir: ./state
timeZone: Europe/Berlin
concurrency: 2
alerts: chat:ops
retention: 1w
agents:
  - id: demo
    runner: pi
    command: [bin/pi, ./as-typed, ""]
    model: large
    instructions: Be brief.
    keepWarm: 0s
    workdir: work
    env: {MODE: quiet}
    envFrom: {KEY: DAEMON_KEY}
    mounts: [~/.gitconfig, {path: ~/notes, write: true}]
    quietHours: 22:00-07:00
    limits: {turnTimeout: 1m, attempts: 2, retryDelay: 3s, pauseAfter: 4, minDelay: 5s, schedules: 6, guestTurnsPerDay: 11, guestTurnsPer10m: 12,
      workers: 7, wakeupsPerDay: 8, turnsPerDay: 9, tokensPerDay: 10_000, usdPerDay: 1.5}
    schedules:
      - id: builds
        kind: cron
        expression: 30 7 * * mon-fri
        timeZone: Asia/Tokyo
        channel: chat:team
        body: List the builds.
        trust: public
        check: {command: [./probe], wakeOn: change, okExitCodes: [0, 1], timeout: 5s}
        context: fresh
        maxLateness: 1h
        jitter: 2m
        limits: {attempts: 1, usdPerDay: 0.25}
      - {id: past, runAt: 2020-01-05 09:00, body: Renew., createdBy: agent}
  - {id: bare, runner: openai, baseUrl: "http://localhost:1/v1", model: m, apiKeyEnv: DAEMON_KEY, contextTokens: 8000}
`)
	dir, demo := filepath.Dir(c.File), c.Agents[0]
	expect.Equal(t, "top level", fmt.Sprintln(c.StateDir, c.Zone, c.Concurrency, c.Alerts, c.Retention, demo.QuietHours),
		dir+"/state Europe/Berlin 2 chat:ops 168h0m0s 22:00-07:00\n")
	expect.Equal(t, "launch", demo.Launch, config.Launch{
		Runner: "pi", Command: []string{dir + "/bin/pi", "./as-typed", ""}, Model: "large", Instructions: "Be brief.",
		Workdir: dir + "/work", Env: map[string]secret.Text{"MODE": secret.New("quiet"), "KEY": secret.New("hunter2")},
		FromDaemon: []string{"KEY"}, Sandbox: true, Mounts: []sandbox.Mount{{Path: homeDir + "/.gitconfig"}, {Path: homeDir + "/notes", Write: true}},
	})
	expect.Equal(t, "limits", demo.Limits, wake.Limits{
		TurnTimeout: time.Minute, Attempts: 2, RetryDelay: 3 * time.Second, PauseAfter: 4, MinDelay: 5 * time.Second,
		GuestTurnsPerDay: 11, GuestTurnsPer10m: 12,
		Schedules: 6, Workers: 7, WakeupsPerDay: 8, TurnsPerDay: 9, TokensPerDay: 10000, USDPerDay: 1.5,
	})
	expect.Equal(t, "schedules", demo.Schedules, []wake.Schedule{{
		Agent: "demo", Name: "builds", Kind: wake.Cron, Expression: "30 7 * * mon-fri", TimeZone: "Asia/Tokyo",
		Body: "List the builds.", Channel: "chat:team", Trust: wake.Public, Lifetime: wake.Durable,
		Check: &wake.Check{Command: []string{dir + "/probe"}, OnChange: true, OKExitCodes: []int{0, 1}, Timeout: 5 * time.Second},
		Fresh: true, MaxLateness: time.Hour, Jitter: 2 * time.Minute, Limits: wake.Limits{Attempts: 1, USDPerDay: 0.25},
	}, {
		Agent: "demo", Name: "past", Kind: wake.Once, At: time.Date(2020, 1, 5, 8, 0, 0, 0, time.UTC), TimeZone: "Europe/Berlin",
		Body: "Renew.", Channel: "cron:past", Trust: wake.Participant, ByAgent: true, Lifetime: wake.Durable,
	}})
	expect.Equal(t, "endpoint", c.Agents[1].Launch.Endpoint,
		config.Endpoint{BaseURL: "http://localhost:1/v1", APIKey: secret.New("hunter2"), ContextTokens: 8000, Shell: true})
	if strings.Contains(fmt.Sprintf("%+v %#v", c, c), "hunter2") {
		t.Error("printing the config shows a secret")
	}
}

func TestALaunchDiffersOnlyOnceSomethingInItDoes(t *testing.T) {
	home(t)
	t.Setenv("KEY", "one")
	path := write(t, anAgent+"    envFrom: {KEY: KEY}\n")
	first := loadFile(t, path).Agents[0].Launch
	rewrite(t, path, aSchedule+"    envFrom: {KEY: KEY}\n")
	expect.Equal(t, "after a schedule was added", loadFile(t, path).Agents[0].Launch, first)
	t.Setenv("KEY", "two")
	if reflect.DeepEqual(loadFile(t, path).Agents[0].Launch, first) {
		t.Error("a changed secret went unnoticed")
	}
}

func TestApproveMayBeAskInEachSetOfGrants(t *testing.T) {
	home(t)
	a := load(t, anAgent+"    grants: {approve: Ask, scheduledTurns: {approve: yes}, publicTurns: {approve: ask}}").Agents[0]
	expect.Equal(t, "grants", []wake.Grants{*a.Grants, *a.ScheduledGrants, *a.ParticipantGrants, *a.PublicGrants},
		[]wake.Grants{{Wake: true, Ask: true}, {Wake: true, Approve: true}, {Wake: true}, {Ask: true}})
	for text, want := range map[string]string{
		anAgent + "    grants: {approve: maybe}":                                                  "not true, false or ask",
		"agents: [{id: a, runner: command, command: cat, grants: {publicTurns: {approve: ask}}}]": "cannot ask",
	} {
		if got := faults(t, text); len(got) != 1 || !strings.Contains(got[0], want) {
			t.Errorf("got %q, want one fault with %q", got, want)
		}
	}
}

func TestNarrowerGrantsStartFromTheirOwnColumns(t *testing.T) {
	home(t)
	expect.Equal(t, "pi approves with no sandbox", load(t, anAgent+"    sandbox: none").Agents[0].Grants.Approve, true)
	a := load(t, strings.Replace(anAgent, "runner: pi", "runner: command\n    command: cat", 1)+`    sandbox: none
    grants: {schedule: durable, spawn: yes, scheduledTurns: {wake: off}, publicTurns: {schedule: ephemeral}}`).Agents[0]
	expect.Equal(t, "grants", *a.Grants, wake.Grants{Wake: true, Schedule: wake.Durable, Spawn: true})
	expect.Equal(t, "scheduled", *a.ScheduledGrants, wake.Grants{Spawn: true})
	expect.Equal(t, "public", *a.PublicGrants, wake.Grants{Schedule: wake.Ephemeral})
}

func TestDefaultsMergeKeyByKey(t *testing.T) {
	home(t)
	t.Setenv("SET", "from the daemon")
	c := load(t, `
defaults:
  runner: pi
  model: large
  apiKeyEnv: NEVER_SET
  env: {A: default, B: default, C: default}
  envFrom: {D: NEVER_SET}
  grants: {spawn: true, publicTurns: {wake: true}}
  limits: {attempts: 2, usdPerDay: 5}
  schedules: [{id: daily, expression: "@daily", body: Go.}]
agents:
  - id: heir
    env: {A: own, D: own}
    envFrom: {B: SET}
    grants: {publicTurns: {spawn: true}}
    limits:
      # attempts: 9
  - id: script
    runner: command
    command: cat
    env: {C: null}
    envFrom: {D: null}
    limits: {usdPerDay: null, workers: 1}
    schedules: []
`)
	heir, script := c.Agents[0], c.Agents[1]
	expect.Equal(t, "env", secret.RevealAll(heir.Launch.Env), map[string]string{"A": "own", "B": "from the daemon", "C": "default", "D": "own"})
	expect.Equal(t, "public grants", *heir.PublicGrants, wake.Grants{Wake: true, Spawn: true})
	expect.Equal(t, "spawn", heir.Grants.Spawn, true)
	expect.Equal(t, "limits under an empty key", heir.Limits, wake.Limits{Attempts: 2, USDPerDay: 5, GuestTurnsPerDay: 200, GuestTurnsPer10m: 20})
	expect.Equal(t, "schedule", heir.Schedules[0].ID(), "heir/daily")
	expect.Equal(t, "models", []string{heir.Launch.Model, script.Launch.Model}, []string{"large", ""})
	expect.Equal(t, "env after null", secret.RevealAll(script.Launch.Env), map[string]string{"A": "default", "B": "default"})
	expect.Equal(t, "limits after null", script.Limits, wake.Limits{Attempts: 2, Workers: 1, GuestTurnsPerDay: 200, GuestTurnsPer10m: 20})
	expect.Equal(t, "schedules", len(script.Schedules), 0)
}

func TestAScheduleIsNamedByItsIdThenItsLabelThenItsContent(t *testing.T) {
	home(t)
	text := anAgent + "    schedules:\n"
	for i, keys := range []string{
		"id: morning report, channel: 'cron:other'", "channel: 'cron:builds'",
		"channel: 'cron:shared'", "channel: 'cron:shared'", "channel: 'cron:morning-report'",
		"channel: 'cron:wake'", "channel: 'cron:a/b'", "channel: 'chat:ideas'", "",
	} {
		text += fmt.Sprintf("      - {expression: '@daily', body: Job %d, %s}\n", i, keys)
	}
	schedules := load(t, text).Agents[0].Schedules
	expect.Equal(t, "names", []string{schedules[0].Name, schedules[1].Name}, []string{"morning-report", "builds"})
	hash := regexp.MustCompile(`^[0-9a-f]{10}$`)
	for _, s := range schedules[2:] {
		if !hash.MatchString(s.Name) {
			t.Errorf("the schedule on %s is named %q, not by a hash", s.Channel, s.Name)
		}
	}
}

func TestTextIsKeptAsTyped(t *testing.T) {
	home(t)
	a := load(t, `
agents:
  - id: 007
    runner: pi
    model: 3.10
    command: [run, 0x1F, no, null, 1e3]
    env: {DAY: 2027-01-05, ON: yes, EMPTY: , ZIP: 01234, TOWN: São Paulo 東京}
    schedules: [{id: 2027-01-05, runAt: 2027-01-05T09:00:00+01:00, body: 1.50}]
`).Agents[0]
	expect.Equal(t, "words", []string{a.ID, a.Launch.Model, a.Schedules[0].Name, a.Schedules[0].Body}, []string{"007", "3.10", "2027-01-05", "1.50"})
	expect.Equal(t, "command", a.Launch.Command, []string{"run", "0x1F", "no", "null", "1e3"})
	expect.Equal(t, "env", secret.RevealAll(a.Launch.Env), map[string]string{"DAY": "2027-01-05", "ON": "yes", "EMPTY": "", "ZIP": "01234", "TOWN": "São Paulo 東京"})
}

func TestATildeAloneIsHome(t *testing.T) {
	dir := home(t)
	expect.Equal(t, "workdir", load(t, anAgent+"    sandbox: none\n    workdir: ~\n").Agents[0].Launch.Workdir, dir)
}

// withoutChannels drops what no two loads have in common: a channel holds functions.
func withoutChannels(c *config.Config) *config.Config {
	c.Channels = nil
	return c
}

func TestAFileAsPeopleSaveItReadsLikeACleanOne(t *testing.T) {
	home(t)
	const clean = `stateDir: état
agents:
  - id: 助手
    runner: pi
    command: [pi]
    sandbox: none
    grants: {wake: false, spawn: true, schedule: off}
    schedules:
      - kind: once
        runAt: 2027-01-05 09:00
        timeZone: Europe/Berlin
        trust: participant
        body: |
          Résumé,
          по-русски.
`
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	must.Do(t, err)
	with := func(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(clean) }
	path := write(t, clean)
	want := withoutChannels(loadFile(t, path))
	for name, text := range map[string]string{
		"CRLF":            with("\n", "\r\n"),
		"byte-order mark": "\ufeff" + clean,
		"UTF-16":          utf16,
		"document marks":  "---\n" + clean + "---\n# the end\n",
		"letter case":     with("runner: pi", "runner: PI", "none", "None", "off", "OFF", "once", "Once", "Europe/Berlin", "europe/berlin", "participant", "Participant"),
		"yes and no":      with("false", "No", "true", "on", "off", "false"),
		"RFC 3339":        with("2027-01-05 09:00", "2027-01-05T08:00:00Z"),
		"no kind":         with("kind: once\n        ", ""),
		"one word":        with("[pi]", "pi"),
		"merge keys":      with("{wake: false,", "{<<: [&g {wake: false, spawn: false}, {wake: true}, *g],"),
		"alias":           with("runner: pi", "runner: &p pi", "[pi]", "[*p]"),
	} {
		rewrite(t, path, text)
		got := withoutChannels(loadFile(t, path))
		if name == "document marks" {
			got.Sources = want.Sources // they are a line further down
		}
		expect.Equal(t, name, got, want)
		dir, err := config.StateDir(path)
		expect.Equal(t, name+": StateDir", fmt.Sprintln(dir, err), fmt.Sprintln(want.StateDir, nil))
	}
}

func manySchedules(n int) string {
	var b strings.Builder
	b.WriteString(anAgent + "    schedules:\n")
	for i := range n {
		fmt.Fprintf(&b, "      - id: s%d\n        expression: %d 9 * * 1-5\n        timeZone: Asia/Tokyo\n        body: Check project %[1]d.\n", i, i%60)
	}
	return b.String() + "stateDir: state\n"
}

func BenchmarkLoad(b *testing.B) {
	for _, n := range []int{10_000, 100_000} {
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			path := write(b, manySchedules(n))
			b.ReportAllocs()
			for b.Loop() {
				loadFile(b, path)
			}
		})
	}
}

func TestAOneShotKeepsItsHashedNameInAnotherZone(t *testing.T) {
	home(t)
	name := func(zone string) string {
		text := anAgent + "    schedules: [{body: Go., runAt: 2099-01-05 09:00}]\ntimeZone: " + zone
		return loadFile(t, write(t, text)).Agents[0].Schedules[0].Name
	}
	expect.Equal(t, "the name", name("Europe/Berlin"), name("America/New_York"))
}
