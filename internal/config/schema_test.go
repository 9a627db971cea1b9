package config_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"
	"go.yaml.in/yaml/v4"

	"github.com/rouse/rouse/internal/config"
	"github.com/rouse/rouse/internal/testkit/must"
)

func readFiles(t *testing.T, patterns ...string) string {
	t.Helper()
	var all strings.Builder
	for _, pattern := range patterns {
		paths, _ := filepath.Glob(pattern)
		if len(paths) == 0 {
			t.Fatalf("there is no %s", pattern)
		}
		for _, path := range paths {
			text, err := os.ReadFile(path)
			must.Do(t, err)
			all.Write(text)
		}
	}
	return all.String()
}

func schema(t *testing.T) *jsonschema.Schema {
	t.Helper()
	var s jsonschema.Schema
	must.Do(t, json.Unmarshal(config.Schema(catalog), &s))
	return &s
}

// validate judges YAML as an editor does.
func validate(t *testing.T, text string) error {
	t.Helper()
	resolved, err := schema(t).Resolve(nil)
	must.Do(t, err)
	var file any
	must.Do(t, yaml.Unmarshal([]byte(text), &file))
	plain, err := json.Marshal(file) // to an editor, a time is a string
	if err == nil {
		err = json.Unmarshal(plain, &file)
	}
	must.Do(t, err)
	return resolved.Validate(file)
}

// sections returns the keys of each map in the schema. A section is named by the
// smallest file that has it, with %s in place of its entries.
func sections(t *testing.T) map[string]map[string]*jsonschema.Schema {
	root, found := schema(t), map[string]map[string]*jsonschema.Schema{}
	var walk func(s *jsonschema.Schema, around string)
	walk = func(s *jsonschema.Schema, around string) {
		if s.Ref != "" {
			s = root.Definitions[strings.TrimPrefix(s.Ref, "#/definitions/")]
		}
		for _, one := range s.AnyOf {
			walk(one, around)
		}
		if s.Items != nil {
			walk(s.Items, fmt.Sprintf(around, "[%s]"))
		}
		for name, value := range s.Properties {
			found[fmt.Sprintf(around, "{%s}")] = s.Properties
			walk(value, fmt.Sprintf(around, "{"+name+": %s}"))
		}
	}
	walk(root, "%s")
	return found
}

// complaints returns what the loader says of a section with these entries.
func complaints(t *testing.T, path, section, entries string) string {
	t.Helper()
	rewrite(t, path, fmt.Sprintf(section, entries))
	_, err := config.LoadWithoutSecrets(path, catalog)
	return fmt.Sprint(err)
}

func TestTheLoaderTakesEveryValueThatTheSchemaOffers(t *testing.T) {
	home(t)
	path := write(t, "")
	for section, keys := range sections(t) {
		for name, s := range keys {
			if name == "alerts" || name == "channel" { // these depend on what is configured
				continue
			}
			for _, value := range slices.Concat(s.Enum, s.Examples) {
				text, _ := json.Marshal(value)
				entries := name + ": " + string(text)
				if strings.Contains(section, "webhooks") && name != "scheme" { // some keys are only for one that receives
					entries += ", scheme: github"
				}
				if said := complaints(t, path, section, entries); strings.Contains(said, ":1: "+name+": ") {
					t.Errorf("%s: %s in %s: %s", name, text, section, said)
				}
			}
		}
	}
}

func TestTheSchemaMarksCommonSlips(t *testing.T) {
	must.Do(t, validate(t, aSchedule+"      - {runAt: 2027-01-05T09:00:00+01:00, body: Go.}"))
	for _, text := range []string{
		"concurrency: 2", anAgent + "timezone: UTC", anAgent + "retention: 30", anAgent + "databaseEnv: postgres://db",
		anAgent + "defaults: {id: b}", anAgent + "    sandbox: docker", anAgent + "    limits: {attempts: 0}",
		anAgent + "    mounts: [{write: true}]", aSchedule + "        limits: {workers: 1}", hooks + "{id: a, trust: operator}",
	} {
		if validate(t, text) == nil {
			t.Errorf("the schema takes:\n%s", text)
		}
	}
}

func manual(t *testing.T) string {
	return readFiles(t, "../../docs/config.md", "../../docs/channels/*.md")
}

func TestEveryKeyIsDescribedAndInTheManual(t *testing.T) {
	pages := manual(t)
	for _, keys := range sections(t) {
		for name, s := range keys {
			if s.Description == "" || !strings.Contains(pages, "`"+name+"`") {
				t.Errorf("%s lacks a description, or is not in the manual", name)
			}
		}
	}
}

func TestTheManualsSamplesLoadAndFitTheSchema(t *testing.T) {
	t.Setenv("DISCORD_TOKEN", "MTAw.a.b")
	home(t)
	for _, name := range []string{"ANTHROPIC_API_KEY", "MAIL_PASSWORD", "CI_SECRET", "CODER_TOKEN", "TELEGRAM_TOKEN"} {
		t.Setenv(name, "1:dummy")
	}
	t.Setenv("FAMILY_TOKEN", "2:dummy")
	t.Setenv("SLACK_APP_TOKEN", "xapp-1-dummy")
	t.Setenv("SLACK_BOT_TOKEN", "xoxb-1-dummy")
	t.Setenv("SLACK_URL", "https://example.com/hook")
	t.Setenv("ROUSE_DATABASE_URL", "postgres://db.example.com/rouse")
	pages := manual(t) + readFiles(t, "../../README.md", "../../docs/postgresql.md")
	samples := regexp.MustCompile("(?s)( *)```yaml\n(.*?) *```").FindAllStringSubmatch(pages, -1)
	if len(samples) == 0 {
		t.Fatal("the manual has no samples")
	}
	for _, sample := range samples {
		text := strings.ReplaceAll("\n"+sample[2], "\n"+sample[1], "\n")
		text = strings.ReplaceAll(text, "runner: claude", "runner: pi") // the one agent program in these tests' catalog
		if !strings.Contains(text, "\nagents:") {
			text += "agents: [{id: demo, runner: pi}]\n"
		}
		load(t, text)
		if err := validate(t, text); err != nil {
			t.Errorf("%s\n%v", text, err)
		}
	}
}
