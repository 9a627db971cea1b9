package config_test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/rouse/rouse/internal/config"
	"github.com/rouse/rouse/internal/testkit/expect"
	"github.com/rouse/rouse/internal/testkit/must"
	"github.com/rouse/rouse/internal/text/refusal"
)

// faults returns the lines of the refusal of text, without the file's name.
func faults(t *testing.T, text string) []string {
	t.Helper()
	path := write(t, text)
	_, err := config.Load(path, catalog)
	if refusal.KindOf(err) != refusal.Invalid {
		t.Fatalf("got %v, want a refusal", err)
	}
	return strings.Split(strings.ReplaceAll(err.Error(), path+":", ""), "\n")
}

type mistake struct {
	text string
	line int
	says string
}

func eachHasOneFault(t *testing.T, mistakes map[string]mistake) {
	t.Helper()
	home(t)
	for name, m := range mistakes {
		t.Run(name, func(t *testing.T) {
			got := faults(t, m.text)
			t.Log(got[0])
			if len(got) != 1 || !strings.HasPrefix(got[0], fmt.Sprint(m.line, ": ")) || !strings.Contains(got[0], m.says) {
				t.Errorf("got %q, want one fault on line %d that says %q", got, m.line, m.says)
			}
		})
	}
}

func TestBrokenYAMLIsExplained(t *testing.T) {
	eachHasOneFault(t, map[string]mistake{
		"empty":            {"", 1, "empty"},
		"only comments":    {"# agents:\n---\n", 1, "empty"},
		"two documents":    {anAgent + "---\n" + anAgent, 4, "second YAML document"},
		"not a map":        {"hello", 1, "expected keys with values"},
		"tab":              {anAgent + "\tmodel: m\n", 4, "tab"},
		"tab first":        {"agents:\n\t- id: a\n", 2, "tab"},
		"bare step":        {aSchedule + "      - expression: */5 * * * *\n", 7, "must be quoted"},
		"bare star":        {aSchedule + "      - expression: * * * * *\n", 7, "must be quoted"},
		"bare macro":       {aSchedule + "      - expression: @daily\n", 7, "starts with @ must be quoted"},
		"colon in text":    {anAgent + "    instructions: Note: be brief\n", 4, "quote text"},
		"bracket in text":  {anAgent + "    instructions: [urgent] be brief\n", 4, "in quotes"},
		"template":         {anAgent + "    env: {{vars}}\n", 4, "quote text that starts with {"},
		"open quote":       {anAgent + "    model: \"m\n    keepWarm: 1s\n", 4, "never closed"},
		"open bracket":     {anAgent + "    command: [pi\n    keepWarm: 1s\n", 4, "the [ that opens here"},
		"backslash":        {anAgent + `    workdir: "C:\Users"`, 4, "backslash"},
		"indentation":      {anAgent + "   model: m\n", 4, "indentation"},
		"no colon":         {anAgent + "    model m\n    keepWarm: 1s\n", 4, "key: value"},
		"no space":         {anAgent + "    limits: {attempts:3}\n", 4, `a space after the key "attempts"`},
		"no-break space":   {"timeZone:\u00a0UTC\n" + anAgent, 1, "no-break space"},
		"no-break, later":  {anAgent + "    model:\u00a0m\n    keepWarm: 1s\n", 4, "no-break space"},
		"Markdown fence":   {"```yaml\n" + anAgent + "```\n", 1, "Markdown"},
		"Latin-1":          {anAgent + "    model: caf\xe9 noir\n", 4, "save the file as UTF-8"},
		"control":          {anAgent + "    model: \x1b[0m\n", 4, "control character"},
		"tag":              {anAgent + "    model: !large\n", 4, "must be quoted"},
		"repeated key":     {anAgent + "    runner: pi\n", 4, "also on line 3"},
		"merge of a word":  {anAgent + "    <<: base\n", 4, "alias of a map"},
		"alias of itself":  {anAgent + "    env: &e {<<: *e}\n", 4, "inside the value"},
		"very deep":        {anAgent + "    env: " + strings.Repeat("[", 1<<20), 4, "nested too deeply"},
		"deep but allowed": {anAgent + "    env: " + strings.Repeat("[", 5000) + strings.Repeat("]", 5000), 4, "expected keys"},
	})
}

func TestAWrongTopLevelKeyIsExplained(t *testing.T) {
	eachHasOneFault(t, map[string]mistake{
		"no agents":      {"concurrency: 2\n", 1, "agents is missing"},
		"agents as map":  {"agents:\n  id: a\n", 1, `start each item with "- "`},
		"key case":       {anAgent + "timezone: UTC\n", 4, `did you mean "timeZone"?`},
		"zone":           {aSchedule + "timeZone: Berlin\n", 7, "Europe/Berlin"},
		"concurrency":    {anAgent + "concurrency: 0\n", 4, "1 or more"},
		"retention":      {anAgent + "retention: 30\n", 4, "add a unit"},
		"alerts":         {anAgent + "alerts: mail:me@example.com\n", 4, "not configured"},
		"other home":     {anAgent + "stateDir: ~bob/state\n", 4, "full path"},
		"default id":     {anAgent + "defaults: {id: b}\n", 4, "cannot be a default"},
		"unused default": {"agents: []\ndefaults: {limits: {atempts: 1}}\n", 2, `"attempts"?`},
		"shared default": {anAgent + "  - {id: b, runner: pi}\ndefaults: {keepWarm: soon}\n", 5, "not a delay"},
	})
}

func TestAMisspeltKeyIsNotAlsoMissing(t *testing.T) {
	const schedules = anAgent + "    schedules:\n"
	eachHasOneFault(t, map[string]mistake{
		"agents":     {"agnets: [{id: a, runner: pi}]\n", 1, `did you mean "agents"?`},
		"runner":     {"agents:\n  - id: a\n    runer: pi\n", 3, `did you mean "runner"?`},
		"expression": {schedules + "      - {expresion: '@daily', body: Go}\n", 5, `did you mean "expression"?`},
		"synonym":    {schedules + "      - {expression: '@daily', prompt: Go}\n", 5, `did you mean "body"?`},
		"no space":   {schedules + "      - {expression: '@daily', body:Go}\n", 5, "a space after"},
	})
}

func TestAWrongAgentIsExplained(t *testing.T) {
	const (
		script   = "agents:\n  - id: a\n    runner: command\n    command: [cat]\n"
		endpoint = "agents:\n  - id: a\n    runner: openai\n    model: m\n    baseUrl: http://localhost\n"
	)
	eachHasOneFault(t, map[string]mistake{
		"a word":            {"agents: [demo]", 1, "expected keys"},
		"no id":             {"agents:\n  - runner: pi\n", 2, "id is missing"},
		"id of a parent":    {"agents: [{id: .., runner: pi}]", 1, "only dots"},
		"hidden id":         {"agents: [{id: .a, runner: pi}]", 1, "names a folder"},
		"id with a slash":   {"agents: [{id: a/b, runner: pi}]", 1, "only letters"},
		"id in other case":  {anAgent + "  - {id: A, runner: pi}\n", 4, "agent on line 2"},
		"no runner":         {"agents: [{id: a}]", 1, "command, openai, pi"},
		"unknown runner":    {"agents: [{id: a, runner: opnai, baseUrl: 'http://x'}]", 1, `"openai"?`},
		"no command":        {"agents: [{id: a, runner: command}]", 1, "command is missing"},
		"empty command":     {anAgent + "    command: []\n", 4, "names no program"},
		"command as string": {anAgent + "    command: pi --fast\n", 4, "as a list"},
		"model of a script": {script + "    model: m\n", 5, "command runner does not take it"},
		"instructed script": {script + "    instructions: Go.\n", 5, "does not take it"},
		"warm script":       {script + "    keepWarm: 1m\n", 5, "does not take it"},
		"endpoint key":      {anAgent + "    shell: false\n", 4, "pi runner does not take it"},
		"endpoint command":  {endpoint + "    command: [x]\n", 6, "does not take it"},
		"no baseUrl":        {"agents: [{id: a, runner: openai, model: m}]", 1, "baseUrl is missing"},
		"no model":          {"agents: [{id: a, runner: openai, baseUrl: 'http://x'}]", 1, "model is missing"},
		"no scheme":         {"agents: [{id: a, runner: openai, model: m, baseUrl: 'localhost:1'}]", 1, "http://"},
		"unset key":         {endpoint + "    apiKeyEnv: NEVER_SET\n", 6, "NEVER_SET is not set"},
		"unset variable":    {anAgent + "    envFrom:\n      KEY: NEVER_SET\n", 5, "NEVER_SET is not set"},
		"dollar":            {anAgent + "    envFrom: {KEY: $HOME}\n", 4, "without $"},
		"variable twice":    {anAgent + "    env: {A: b}\n    envFrom: {A: HOME}\n", 5, "line 4"},
		"reserved in env":   {anAgent + "    env: {ROUSE_TURN_DIR: /tmp}\n", 4, "rouse sets"},
		"reserved, envFrom": {anAgent + "    envFrom: {ROUSE_AGENT: HOME}\n", 4, "rouse sets"},
		"sandbox":           {anAgent + "    sandbox: false\n", 4, "bubblewrap, none"},
		"mount, no path":    {anAgent + "    mounts: [{write: true}]\n", 4, "path is missing"},
		"workdir of config": {anAgent + "    workdir: .\n", 4, "would show the config"},
		"mount of state":    {anAgent + "    mounts:\n      - work\n      - path: ~\n", 6, "would show the state folder"},
		"schedule grant":    {anAgent + "    grants: {schedule: true}\n", 4, "durable, ephemeral or off"},
		"flag":              {anAgent + "    grants: {publicTurns: {wake: maybe}}\n", 4, "neither true nor false"},
		"nested too far":    {anAgent + "    grants: {publicTurns: {scheduledTurns: {}}}\n", 4, "unknown key"},
		"quiet hours":       {anAgent + "    quietHours: nights\n", 4, "22:00-07:00"},
		"zero workers":      {anAgent + "    limits: {workers: 0}\n", 4, "spawn: false"},
		"zero timeout":      {anAgent + "    limits: {turnTimeout: 0s}\n", 4, "longer than zero"},
		"negative dollars":  {anAgent + "    limits: {usdPerDay: -1}\n", 4, "no limit"},
		"NaN dollars":       {anAgent + "    limits: {usdPerDay: NaN}\n", 4, "not an amount"},
		"separator":         {anAgent + "    limits:\n      tokensPerDay: 1.000\n", 5, "digits only"},
		"no tokens":         {script + "    limits: {tokensPerDay: 5}\n", 5, "reports no tokens"},
		"no cost, default":  {endpoint + "defaults: {limits: {usdPerDay: 5}}\n", 6, "usdPerDay: null"},
		"no cost, schedule": {endpoint + "    schedules: [{expression: '@daily', body: x, limits: {usdPerDay: 5}}]", 6, "reports no cost"},
	})
}

func TestAWrongScheduleIsExplained(t *testing.T) {
	const next, key = aSchedule + "      - ", aSchedule + "        "
	eachHasOneFault(t, map[string]mistake{
		"a word":         {next + "daily", 7, "expected keys"},
		"no trigger":     {next + "body: x", 7, "expression or runAt or follows is missing"},
		"no body":        {next + "runAt: 2027-01-05 09:00", 7, "body is missing"},
		"body as a list": {next + "{expression: '@daily', body: [x]}", 7, "quote text"},
		"huge body":      {next + "expression: '@daily'\n        body: " + strings.Repeat("x", 1<<20+1), 8, "1 MiB"},
		"expression":     {next + "body: x\n        expression: 61 * * * *", 8, "61"},
		"instant":        {next + "body: x\n        runAt: 01/02/2027 09:00", 8, "is ambiguous"},
		"both triggers":  {key + "runAt: 2027-01-05 09:00", 7, "conflicts"},
		"wrong kind":     {key + "kind: once", 7, "kind: cron"},
		"synonym":        {key + "name: x", 7, `did you mean "id"?`},
		"reserved name":  {key + "id: wake", 7, "appointment"},
		"same id":        {key + "id: x y\n      - {id: x-y, expression: '@daily', body: x}", 8, "schedule on line 5"},
		"same content":   {next + "{body: Go., expression: 0 9 * * *}", 7, "repeats the one on line 5"},
		"zone":           {key + "timeZone: Mars", 7, "unknown time zone"},
		"far channel":    {key + "channel: telegram:1", 7, "not configured"},
		"minted trust":   {key + "trust: operator\n        createdBy: agent", 7, "cannot carry operator trust"},
		"agent's check":  {key + "check: {command: [x]}\n        createdBy: agent", 7, "only the operator's"},
		"empty check":    {key + "check: {wakeOn: change}", 7, "command is missing"},
		"exit code":      {key + "check: {command: [x], okExitCodes: [0, 256]}", 7, "0 to 255"},
		"agent's limit":  {key + "limits: {workers: 1}", 7, "only an agent"},
	})
}

func TestAllFaultsAreListedInLineOrder(t *testing.T) {
	home(t)
	var lines []string
	for _, f := range faults(t, "colour: red\n"+aSchedule+"        jitter: x\n    keepWarm: x\nconcurrency: x\n") {
		line, _, _ := strings.Cut(f, ":")
		lines = append(lines, line)
	}
	expect.Equal(t, "lines", lines, []string{"1", "8", "9", "10"})
}

func TestALongListOfFaultsIsCut(t *testing.T) {
	home(t)
	for n, last := range map[int]string{60: " and 10 more", 5000: " and at least 950 more"} {
		got := faults(t, strings.ReplaceAll(manySchedules(n), "timeZone: Asia/Tokyo", "jitter: x"))
		expect.Equal(t, "the end", got[50:], []string{last})
	}
}

func TestASecretInTheWrongPlaceIsNotRepeated(t *testing.T) {
	home(t)
	const key = "Zq81hT5mWx09LpAa33"
	for _, line := range []string{
		"apiKey: KEY", "apiKeyEnv: KEY", "apiKeyEnv: sk-KEY", "envFrom: {A: ghp_KEY}", "env: [A=KEY]", "env: {A=KEY}",
		"env: {A:KEY}", "env: A=KEY", "env: {A: *KEY}", "env: {A: !KEY }", "env: {A: &KEY }", "env: {A: @KEY}", `env: {A: "KEY}`,
		"env: {A: [KEY]}", "env: {A: !!int KEY, B: []}", "baseUrl: http://me:KEY@localhost", "baseUrl: localhost?key=KEY", "command: run --key KEY",
	} {
		got := faults(t, "agents:\n  - id: a\n    runner: openai\n    "+strings.ReplaceAll(line, "KEY", key)+
			"\ndefaults: {model: m, baseUrl: 'http://localhost'}")
		if strings.Contains(strings.Join(got, "\n"), key) {
			t.Errorf("%s: %q", line, got)
		}
	}
}

func TestAMountThatLinksToTheConfigIsRefused(t *testing.T) {
	link := filepath.Join(home(t), "link")
	path := write(t, anAgent+"    mounts: [~/link]\n")
	must.Do(t, os.Symlink(filepath.Dir(path), link))
	if _, err := config.Load(path, catalog); !strings.Contains(fmt.Sprint(err), ":4: mounts: "+link+" would show the config") {
		t.Errorf("got %v", err)
	}
}

func TestAFileThatMultipliesItselfIsRefused(t *testing.T) {
	home(t)
	var aliases, heirs strings.Builder
	aliases.WriteString(anAgent + "    env:\n      <<:\n        - &a0 {A: b}\n")
	for i := range 80 {
		fmt.Fprintf(&aliases, "        - &a%d {<<: [*a%d, *a%[2]d]}\n", i+1, i)
	}
	heirs.WriteString("defaults: {runner: pi, sandbox: none, instructions: " + strings.Repeat("x", 1<<20) + "}\nagents:\n")
	for i := range 100 {
		fmt.Fprintf(&heirs, "  - id: a%d\n", i)
	}
	for _, text := range []string{aliases.String(), heirs.String()} {
		if got := faults(t, text); len(got) != 1 || !strings.Contains(got[0], "repeat more than 32 MiB") {
			t.Errorf("got %q", got)
		}
	}
}

func TestAFilePastTheLimitIsRefused(t *testing.T) {
	huge := write(t, anAgent)
	must.Do(t, os.Truncate(huge, 1<<36))
	for _, path := range []string{huge, "/dev/zero"} {
		if _, err := config.Load(path, catalog); refusal.KindOf(err) != refusal.TooLarge {
			t.Errorf("%s: got %v", path, err)
		}
	}
}

func FuzzAnyFileLoadsOrHasFaultsWithLines(f *testing.F) {
	home(f)
	f.Add("stateDir: s\n" + aSchedule + "        check: {command: [./x], okExitCodes: 1}\n")
	f.Add("defaults: &d {env: {A: ~}, mounts: [x, {path: y}]}\nagents: [{<<: *d, id: a, runner: pi, grants: {wake: no}}]")
	path := write(f, "")
	located := regexp.MustCompile(`^` + regexp.QuoteMeta(path) + `:([1-9]\d*:| and) `)
	f.Fuzz(func(t *testing.T, text string) {
		rewrite(t, path, text)
		dir, dirErr := config.StateDir(path)
		c, err := config.Load(path, catalog)
		if err == nil {
			expect.Equal(t, "StateDir", fmt.Sprintln(dir, dirErr), fmt.Sprintln(c.StateDir, nil))
		} else if !located.MatchString(err.Error()) {
			t.Errorf("no line in %q", err)
		}
	})
}
