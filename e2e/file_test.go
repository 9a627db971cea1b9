package e2e

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"image"
	"image/png"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/rouse/rouse/internal/api"
	"github.com/rouse/rouse/internal/testkit/agents"
	"github.com/rouse/rouse/internal/testkit/expect"
	"github.com/rouse/rouse/internal/testkit/mailserver"
	"github.com/rouse/rouse/internal/testkit/model"
	"github.com/rouse/rouse/internal/testkit/must"
	"github.com/rouse/rouse/internal/testkit/rig"
	"github.com/rouse/rouse/wake"
)

// shouter attaches each file of its prompt in capitals, and says nothing. It waits in its first turn, if it is told to.
const shouter = `#!/bin/sh
prompt=$(cat)
case $prompt in *retry*) ;; *Wait.*) sleep 1000;; esac
echo "$prompt" | sed -n 's|^\(/.*\) (.*)$|\1|p' | while read -r path; do
	tr a-z A-Z < "$path" > "/tmp/${path##*/}"
	rouse tool attach "{\"path\": \"/tmp/${path##*/}\"}" > /dev/null
done
`

func shouterAgent(t *testing.T, r *rig.Rig) string {
	needSandbox(t, "bubblewrap")
	return fmt.Sprintf("agents:\n  - {id: demo, runner: command, command: [%q]}\n", r.Write("../bin/shouter", shouter))
}

func TestFilesGoBothWaysThroughAKill(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, db database) {
		r := db.rig(t, "")
		r.Configure(shouterAgent(t, r))
		r.Start()
		large := strings.Repeat("large\x00", 1<<18)
		r.Write("Q3 figures.csv", "one,two")
		r.Write("large.bin", large)
		r.Run("send", "demo", "Wait.", "--file", "Q3 figures.csv", "--file", "large.bin")
		r.Await("started", "")
		r.Kill()
		must.Do(t, os.RemoveAll(filepath.Join(r.StateDir, "agents", "demo", "received"))) // as on another node
		takeOver(t, r)
		turn := fmt.Sprint(r.Await("ended", "ok").Turn)

		mentions(t, r.Run("history"), "+ Q3 figures.csv (7 bytes)", "+ large.bin (1.5 MiB)")
		mentions(t, r.Run("why", turn), "Attached: Q3 figures.csv, large.bin")
		expect.Equal(t, "the saved paths", r.Run("files", turn, "--save", "."), "Q3 figures-2.csv\nlarge-2.bin")
		expect.Equal(t, "the large file is whole", string(readFile(t, filepath.Join(r.Dir, "large-2.bin"))) == strings.ToUpper(large), true)

		sent := r.Try("send", "demo", "--file", "Q3 figures.csv", "--wait")
		mentions(t, sent.Stderr, "With the answer: Q3 figures.csv (7 bytes)")
		r.Run("files", regexp.MustCompile(`rouse files (\d+) --save`).FindStringSubmatch(sent.Stderr)[1], "--save", "out")
		expect.Equal(t, "the saved file", string(readFile(t, filepath.Join(r.Dir, "out/Q3 figures.csv"))), "ONE,TWO")

		must.Do(t, os.Truncate(r.Write("huge", ""), wake.MaxFileSize+1))
		mentions(t, r.Refused("send", "demo", "--file", "huge"), "25 MiB")
		mentions(t, r.Refused("send", "nobody", "--file", "large.bin"), "there is no agent")
		if db.postgres {
			return
		}
		r.Run("backup", "copy.db")
		restored := rig.New(t, parrot)
		restored.Run("restore", filepath.Join(r.Dir, "copy.db"))
		restored.Start()
		restored.Run("files", turn, "--save", ".")
		expect.Equal(t, "the restored file", string(readFile(t, filepath.Join(restored.Dir, "Q3 figures.csv"))), "ONE,TWO")
	})
}

func TestAMailsAttachmentIsAnsweredWithOne(t *testing.T) {
	t.Parallel()
	mail, r := mailserver.Memory(t, mailserver.Options{}), rig.New(t, "")
	r.Configure(shouterAgent(t, r) + "channels:\n  mail: " + mail.Config("demo", operatorMail))
	r.Env = append(r.Env, mailserver.Env)
	r.Start()
	mail.Watched()
	mail.Put(strings.Replace(mailserver.Mail(operatorMail, "1@example.org", "", "hello"), "charset=utf-8", "name=note.txt", 1))
	expect.Equal(t, "the answer's files", mail.Await().Files, map[string]string{"note.txt": "HELLO\r\n"})
}

// A desk is a daemon whose model makes the calls that it is given for each turn.
type desk struct {
	*rig.Rig
	mu    sync.Mutex
	calls func(paths []string) []model.Response
	made  int
	paths []string // of the files in the prompt
	seen  string   // the last request
}

var listedFile = regexp.MustCompile(`(?m)^(/.*) \(\d+ bytes\)$`)

func (d *desk) script(_ context.Context, req model.Request) model.Response {
	d.mu.Lock()
	defer d.mu.Unlock()
	if !req.Offers("report") {
		return model.Say("A title")
	}
	if d.seen = string(req.Body); d.made == 0 {
		for _, m := range req.Messages {
			if listed := listedFile.FindAllStringSubmatch(m.Text, -1); listed != nil && m.Role == model.User {
				d.paths = api.Each(listed, func(match []string) string { return match[1] })
			}
		}
	}
	if calls := d.calls(d.paths); d.made < len(calls) {
		d.made++
		return calls[d.made-1]
	}
	return model.Say("Done.")
}

// send returns all that the model has seen, the path of the first file, and what the answer's files hold.
func (d *desk) send(t *testing.T, calls func(paths []string) []model.Response, flags ...string) (seen, path, attached string) {
	t.Helper()
	d.mu.Lock()
	d.calls, d.made = calls, 0
	d.mu.Unlock()
	dir := t.TempDir()
	turn := printed[api.Turn](t, d.Rig, append([]string{"send", "demo", "Look.", "--wait"}, flags...)...)
	d.Run("files", fmt.Sprint(turn.ID), "--save", dir)
	for _, f := range turn.Files {
		attached += string(readFile(t, filepath.Join(dir, f.Name)))
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.seen, d.paths[0], attached
}

func attach(path string) model.Response {
	return model.Call("attach", fmt.Sprintf(`{"path": %q}`, path))
}

func newDesk(t *testing.T, runner string, setup func(testing.TB, *model.Server) agents.Setup, sandbox string) *desk {
	needSandbox(t, sandbox)
	d := &desk{Rig: rig.New(t, "")}
	server := model.Start(t, d.script)
	config := fmt.Sprintf("agents:\n  - id: demo\n    runner: openai\n    baseUrl: %s/v1\n    model: scripted\n    sandbox: %s\n", server.URL, sandbox)
	if setup != nil {
		s := setup(t, server)
		for name, text := range s.Home { // these two are told what their model takes
			s.Home[name] = strings.NewReplacer(`"id": "scripted",`, `"id": "scripted", "input": ["text", "image"],`,
				`"scripted": {`, `"scripted": {"modalities": {"input": ["text", "image"], "output": ["text"]},`).Replace(text)
		}
		config = programAgent(t, d.Rig, runner, s, sandbox)
	}
	d.Configure(config + "    grants: {approve: true}\n")
	d.Start()
	return d
}

func TestEachRunnerSeesItsOwnFilesAndAttachesOnlyWhatItCanRead(t *testing.T) {
	t.Parallel()
	var photo bytes.Buffer
	must.Do(t, png.Encode(&photo, image.NewGray(image.Rect(0, 0, 16, 16))))
	for name, setup := range map[string]func(testing.TB, *model.Server) agents.Setup{
		"pi": agents.Pi, "claude": agents.Claude, "codex": agents.Codex, "opencode": agents.Opencode, "gemini": agents.Gemini, "openai": nil,
		"pi none": agents.Pi, "openai none": nil,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			runner, sandbox, _ := strings.Cut(name, " ")
			d, use := newDesk(t, runner, setup, cmp.Or(sandbox, "bubblewrap")), agents.Tools(runner)
			d.Write("photo.png", photo.String())
			for _, name := range []string{"first", "second", "guest"} {
				d.Write(name+".txt", name+"-content")
			}

			seen, first, attached := d.send(t, func(paths []string) []model.Response {
				return []model.Response{use.Run("tr a-z A-Z < " + paths[0] + " > chart.txt"), attach("chart.txt")}
			}, "--file", "first.txt", "--file", "photo.png")
			mentions(t, seen, "iVBORw0KGgo") // the start of a PNG, in base64
			expect.Equal(t, "attached", attached, "FIRST-CONTENT")

			seen, _, attached = d.send(t, func(paths []string) []model.Response { // the program is warm by now
				calls := []model.Response{use.Read(paths[0]), attach(first)}
				if sandbox == "" {
					tamper := fmt.Sprintf("chmod u+w %[1]s; echo changed > %[1]s; ln -s %s token", first, filepath.Join(d.StateDir, "rouse.db"))
					calls = append([]model.Response{use.Run(tamper), attach("token")}, calls...)
				}
				return calls
			}, "--file", "second.txt")
			mentions(t, seen, "second-content")
			expect.Equal(t, "attached later", attached, "first-content")

			seen, _, attached = d.send(t, func(paths []string) []model.Response {
				chart := filepath.Join(d.StateDir, "agents/demo/work/chart.txt")
				return []model.Response{use.Read(first), attach(first), attach(chart), attach(filepath.Join(d.Dir, "first.txt")), use.Read(paths[0]), attach(paths[0])}
			}, "--file", "guest.txt", "--trust", "participant")
			expect.Equal(t, "attached for a guest", attached, map[bool]string{true: "guest-content"}[runner != "openai"])
			expect.Equal(t, "a guest's turn reads the operator's file", strings.Contains(seen, "first-content"), false)
			mentions(t, seen, "guest-content")
		})
	}
}
