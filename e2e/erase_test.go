package e2e

import (
	"bytes"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rouse/rouse/internal/api"
	"github.com/rouse/rouse/internal/testkit/expect"
	"github.com/rouse/rouse/internal/testkit/must"
	"github.com/rouse/rouse/internal/testkit/postgres"
	"github.com/rouse/rouse/internal/testkit/rig"
)

// hoarder keeps each prompt in its home and its work folder, in a part that it locks.
const hoarder = `runner: command, sandbox: none, command: [sh, -c, 'mkdir -p kept; chmod 700 kept; tee -a kept/all "$HOME/all"; chmod 500 kept']`

// traces returns the paths in the state folder that have a word in their name, their target or their content.
func traces(t *testing.T, r *rig.Rig, word string) (paths []string) {
	must.Do(t, filepath.WalkDir(r.StateDir, func(path string, entry fs.DirEntry, err error) error {
		target, _ := os.Readlink(path)
		var content []byte
		if err == nil && entry.Type().IsRegular() && entry.Name() != "rouse" { // the binary
			content, _ = os.ReadFile(path)
		}
		if strings.Contains(entry.Name()+target, word) || bytes.Contains(content, []byte(word)) {
			paths = append(paths, path)
		}
		return err
	}))
	return paths
}

func TestEraseLeavesNothingOfAnAgentInTheStateFolder(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, db database) {
		const other = "agents:\n  - {id: other, runner: command, command: [cat], sandbox: none}\n"
		r := db.rig(t, other+"  - {id: zelda-before, "+hoarder+"}\n")
		r.Start()
		r.Write("zelda.txt", "zelda's file")
		r.Run("send", "other", "Stays.", "--wait")
		r.Run("send", "zelda-before", "I am zelda.", "--wait", "--file", "zelda.txt")
		r.Configure(other + "  - {id: zelda, renamedFrom: zelda-before, " + hoarder + ", schedules: [{id: job, expression: '@yearly', body: Go.}]}\n")
		r.Run("reload")
		r.Run("send", "zelda", "My secret is rosebud.", "--wait")
		r.Run("schedule", "zelda", "Say rosebud.", "--after", "1h")
		if len(traces(t, r, "rosebud")) < 2 {
			t.Fatal("the agent has kept nothing")
		}
		mentions(t, r.Refused("erase", "zelad"), "nothing is stored", `did you mean "zelda"`)
		mentions(t, r.Refused("erase", "zelda/.."), "rouse:")

		mentions(t, r.Run("erase", "Zelda"), "zelda is erased", "begins anew")
		expect.Equal(t, "traces of its words", traces(t, r, "rosebud"), nil)
		expect.Equal(t, "its schedules", len(printed[[]api.Schedule](t, r, "schedules", "zelda")), 1)
		r.Run("send", "zelda", "Again.", "--wait")

		r.Configure(other)
		r.Run("reload")
		expect.Equal(t, "the result", printed[api.Erased](t, r, "erase", "zelda"), api.Erased{ID: "zelda"})
		expect.Equal(t, "traces of its id", traces(t, r, "zelda"), nil)
		expect.Equal(t, "the turns that are left", len(history(t, r)), 1)
		mentions(t, r.Run("send", "other", "Still here?", "--wait"), "Still here?")
	})
}

func TestEraseWaitsUntilNoOtherNodeHasTheAgentAndThenTakesEachNodesFolder(t *testing.T) {
	t.Parallel()
	url, config := postgres.URL(t), parrot+"  - {id: zelda, node: second, "+hoarder+"}\n"
	first, second := newNode(t, url, "first", longLease, config), newNode(t, url, "second", longLease, config)
	first.Start()
	second.Start()
	first.Run("send", "zelda", "Hello.", "--wait")
	mentions(t, first.Refused("erase", "zelda"), "also in the config of second")

	second.Configure(parrot)
	second.Run("reload")
	first.Configure(parrot)
	expect.Equal(t, "on the first", first.Run("erase", "zelda"), "zelda is erased.")
	expect.Equal(t, "traces on the second", traces(t, second, "zelda"), nil)
}

func TestAnAgentsOwnZoneReachesItsProgramAndTheCommands(t *testing.T) {
	t.Parallel()
	r := rig.New(t, `timeZone: UTC
agents:
  - id: demo
    runner: command
    command: [sh, -c, 'echo $TZ']
    sandbox: none
    timeZone: asia/tokyo
    limits: {turnsPerDay: 1, bindOperator: true}
    schedules: [{id: once, runAt: 2099-01-05 09:00, body: Go.}]
`)
	r.Start()
	expect.Equal(t, "its TZ", r.Run("send", "demo", "Where?", "--wait"), "Asia/Tokyo")
	r.Run("schedule", "demo", "Go.", "--name", "added", "--at", "2099-01-05 09:00")
	for _, s := range printed[[]api.Schedule](t, r, "schedules") {
		expect.Equal(t, s.ID, s.NextAt.UTC().Format("2006-01-02 15:04"), "2099-01-05 00:00")
	}
	mentions(t, r.Run("pause", "demo/added", "--until", "2098-01-01"), "2098-01-01 00:00:00 JST")
	mentions(t, r.Run("why", "demo"), "Its time zone is Asia/Tokyo.")
	expect.Equal(t, "the plan's zone", printed[api.Plan](t, r, "plan", "demo").TimeZone, "Asia/Tokyo")

	r.Run("send", "demo", "Again?")
	mentions(t, r.Await("held", "turnsPerDay").Text, "00:00:00 JST")
	expect.Equal(t, "its turns today", printed[[]api.Agent](t, r, "ls")[0].Today.Turns, 1)
}
