package suite

import (
	"context"
	"errors"
	"math"
	"net/http"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/rouse/rouse/internal/testkit/agents"
	"github.com/rouse/rouse/internal/testkit/model"
	"github.com/rouse/rouse/internal/testkit/must"
	"github.com/rouse/rouse/internal/testkit/need"
	"github.com/rouse/rouse/wake"
)

// Agents take seconds to start, so the steps of one runner share its process and
// are in the order that starts the fewest. Each also runs alone.
func TestEveryRunner(t *testing.T) {
	t.Parallel()
	steps := []struct {
		name string
		run  func(*testing.T, *rig)
	}{
		{"keeps a first turn that was cut off", survivesAFirstKill},
		{"answers a scheduled turn with its model and instructions", answersAScheduledTurn},
		{"offers no timer of its own", offersNoTimer},
		{"wants a password on its loopback port", guardsItsPort},
		{"books a wakeup", booksAWakeup},
		{"reports each call whole with its result", reportsCallsWhole},
		{"answers with all that follows its last working tool", answersByTheRule},
		{"marks an answer that was cut off", marksACutAnswer},
		{"answers without a response that broke off", recoversFromABrokenStream},
		{"takes a slash for text", takesASlashForText},
		{"takes a steer once or leaves it", takesASteer},
		{"answers a steer that comes as it ends", takesALateSteer},
		{"reports each turn's own usage", reportsUsage},
		{"takes a turn beside a long one", takesATurnBeside},
		{"keeps its context through a kill", survivesAKill},
		{"has exactly the tools of each turn's grants", hasItsGrantsTools},
		{"takes a silent turn out of its context", rewinds},
		{"leaves no process after a stop", leavesNoProcess},
		{"asks about each call, and can be stopped as it waits", asks},
		{"is denied a command but not its tools", isDenied},
		{"forks into a context of its own", forks},
		{"fails on a model's error", failsOnAModelError},
		{"fails on a stream that keeps breaking", failsOnABrokenStream},
		{"goes on after a prompt that is too long", survivesALongPrompt},
		{"says what to do about a refused key", failsOnARefusedKey},
		{"starts afresh when its context is lost", startsAfresh},
		{"goes on when its context becomes a guest's", goesOnAsAGuest},
	}
	for _, row := range table() {
		t.Run(row.name, func(t *testing.T) {
			t.Parallel()
			r := newRig(t, row, true)
			for _, step := range steps {
				t.Run(step.name, func(t *testing.T) { step.run(t, r) })
			}
		})
	}
}

// Without a sandbox, sessions share one HOME, so the agent has to make the copy.
func TestForkWithoutASandbox(t *testing.T) {
	t.Parallel()
	for _, row := range table() {
		if row.name == "codex" || row.name == "opencode" { // Claude Code does so in the acp row
			t.Run(row.name, func(t *testing.T) {
				t.Parallel()
				row.private = false
				forks(t, newRig(t, row, false))
			})
		}
	}
}

func answersAScheduledTurn(t *testing.T, r *rig) {
	const prompt = "[scheduled 'builds' · 30 7 * * mon-fri]\nList the builds that broke."
	res := r.take(t, plan{prompt: prompt, calls: []model.Response{model.Say("None broke, 夜も.")}})

	if res.Answer != "None broke, 夜も." || res.said != res.Answer || res.notices != "" {
		t.Errorf("answer %q, observed %q, notices %q", res.Answer, res.said, res.notices)
	}
	req := res.last()
	if req.Count(prompt) != 1 || req.Model != path.Base(r.model) {
		t.Errorf("the model %q got the prompt %d times", req.Model, req.Count(prompt))
	}
	if !strings.Contains(req.System, instructions) && !req.Contains(instructions) {
		t.Error("the model did not get the instructions")
	}
}

// timerName also finds a scheduling tool that a new version of an agent brings.
var timerName = regexp.MustCompile(`(?i)cron|schedul|wakeup|sleep|timer|monitor|trigger|goal`)

func offersNoTimer(t *testing.T, r *rig) {
	req := r.take(t, plan{prompt: "What can you do?"}).last()
	for _, name := range req.Tools {
		if timerName.MatchString(name) {
			t.Errorf("the model is offered %s", name)
		}
	}
	for _, name := range r.hiddenTimers {
		if req.Contains("\n" + name + "\n") {
			t.Errorf("the model can look up %s", name)
		}
	}
	if !req.Offers("wake_me") {
		t.Errorf("with the wake grant, the model is offered %q", req.Tools)
	}
}

func wakeMe() model.Response {
	return model.Call("wake_me", `{"afterSeconds": 180, "note": "Look at the deploy."}`)
}

// askOwnPorts writes the status with which each port at 127.0.0.1 answers. It is for a sandbox with its
// own network, where those are the program's: the ports that rouse opens there are bound to every address.
const askOwnPorts = `for port in $(sed -n 's/^ *[0-9]*: 0100007F:\(....\) 00000000:0000 0A .*/\1/p' /proc/net/tcp); do
	curl -s -m 60 -o /dev/null -w '%{http_code}' "http://127.0.0.1:$((0x$port))/session"
done >statuses`

// Without a sandbox, or with the host's network, every user of the machine can reach such a port.
func guardsItsPort(t *testing.T, r *rig) {
	need.Program(t, "curl")
	agents.Setup{Home: map[string]string{"ports.sh": askOwnPorts}}.WriteHome(t, r.ws.Workdir())
	r.take(t, plan{prompt: "Try your ports.", calls: r.run("sh ports.sh")})

	statuses, err := os.ReadFile(filepath.Join(r.ws.Workdir(), "statuses"))
	if want := map[string]string{"opencode": "401"}[r.name]; err != nil || string(statuses) != want {
		t.Errorf("its ports answer %q, %v; want %q", statuses, err, want)
	}
}

func booksAWakeup(t *testing.T, r *rig) {
	call := wakeMe()
	call.Text = "Let me book that."
	res := r.take(t, plan{prompt: "Check again in three minutes.", calls: []model.Response{call}})

	if len(res.booked) != 1 || res.booked[0].Tool != "wake_me" || !strings.Contains(string(res.booked[0].Args), "the deploy") {
		t.Errorf("booked %s", res.booked)
	}
	if !res.last().Contains("you will be woken") {
		t.Errorf("the model was told %q", res.last().Results())
	}
	if res.Answer != "Let me book that.\n\ndone" || len(res.tools) != 1 || !mentions(res.tools, "wake_me") || !mentions(res.tools, "180") {
		t.Errorf("answer %q, observed tools %+v", res.Answer, res.tools)
	}
}

func takesASlashForText(t *testing.T, r *rig) {
	if res := r.take(t, plan{prompt: "/init is slow"}); !res.last().Contains("/init is slow") {
		t.Errorf("the model got %q", res.last().Prompt())
	}
}

// offer returns once the runner has the steer, or has left it if it cannot steer.
func (r *rig) offer(ctx context.Context, steers chan wake.Steer, steer wake.Steer) {
	steers <- steer
	if r.steers && r.name != "openai" { // which looks only between calls
		await(ctx, func() bool { return len(steers) == 0 })
	}
}

func takesASteer(t *testing.T, r *rig) {
	name, text, taken, want := word(), word(), 0, 0
	if r.steers {
		want = 1
	}
	steers := make(chan wake.Steer, 1)
	r.meanwhile(t, name, func() {
		r.offer(t.Context(), steers, wake.Steer{Prompt: text, Taken: func() { taken++ }})
		_ = os.WriteFile(filepath.Join(r.ws.Workdir(), name+".ends"), nil, 0o600)
	})
	// The model calls tools until it sees the steer, which so cannot come too late.
	busy := func(_ context.Context, req model.Request) model.Response {
		if req.Count(text) < want {
			return r.run("echo " + word())[0]
		}
		return model.Say("done")
	}
	res := r.take(t, plan{prompt: "Run it.", steers: steers, calls: r.run(hold(name) + "; touch " + name + ".done"), then: busy})

	if !r.has(name+".done") || res.Answer != "done" {
		t.Errorf("the running command ended: %v; answer %q", r.has(name+".done"), res.Answer)
	}
	later := r.take(t, plan{prompt: "And now?"}).last().Count(text)
	if now := res.last().Count(text); taken != want || now != want || later != want {
		t.Errorf("the steer was taken %d times, seen %d times in its turn and %d in the next; want %d", taken, now, later, want)
	}
}

// The steer may come too late, or pre-empt the answer. Either way the turn's
// outcome must agree with what the agent's history holds.
func takesALateSteer(t *testing.T, r *rig) {
	text, first, second, taken := word(), word(), word(), 0
	steers := make(chan wake.Steer, 1)
	res := r.take(t, plan{prompt: "Run it.", steers: steers, calls: r.run("true"), then: func(ctx context.Context, req model.Request) model.Response {
		if req.Contains(text) {
			return model.Say(second)
		}
		r.offer(ctx, steers, wake.Steer{Prompt: text, Taken: func() { taken++ }})
		return model.Say(first)
	}})

	history := r.take(t, plan{prompt: "And now?"}).last()
	want := slices.DeleteFunc([]string{first, second}, func(said string) bool { return !history.Contains(said) })
	if res.Answer != strings.Join(want, "\n\n") || res.Answer == "" {
		t.Errorf("answer %q, want %q", res.Answer, want)
	}
	if n := history.Count(text); n != taken || res.last().Count(text) != taken {
		t.Errorf("the steer was taken %d times, and is %d times in the history", taken, n)
	}
}

func reportsUsage(t *testing.T, r *rig) {
	r.wantUsage(t, r.take(t, plan{prompt: "One call."}).Usage, 1)
	r.wantUsage(t, r.take(t, plan{prompt: "Two calls.", calls: r.run("true")}).Usage, 2)
}

// wantUsage holds that a turn paid for its calls, and that no call was paid for twice.
// Dollars cannot be exact: an agent also calls its model for a title, in its own time.
func (r *rig) wantUsage(t *testing.T, turn wake.Usage, calls int64) {
	t.Helper()
	if r.tokens && (turn.InputTokens != calls*model.InputTokens || turn.OutputTokens != calls*model.OutputTokens) {
		t.Errorf("a turn of %d calls used %+v", calls, turn)
	}
	if r.price == 0 {
		return
	}
	paid, paidInAll, made := math.Round(turn.USD/r.price), math.Round(r.billed/r.price), len(r.server.Requests())
	if paid < float64(calls) || paidInAll > float64(made) {
		t.Errorf("a turn of %v calls paid for %v, and all turns for %v of %d", calls, paid, paidInAll, made)
	}
}

// killed takes a turn whose processes are killed once the agent has written text
// down, and whose outcome is lost, as when the machine fails.
func (r *rig) killed(t *testing.T, in wake.Conversation, text string) {
	t.Helper()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	dir := filepath.Dir(r.ws.Home())
	kill := func(ctx context.Context, _ model.Request) model.Response {
		if r.name == "openai" { // it has no process
			cancel()
		} else if await(ctx, func() bool { return holding(dir, text) != nil }) {
			for _, pid := range r.processes() {
				_ = syscall.Kill(pid, syscall.SIGKILL) // it may have died with its parent
			}
		}
		<-ctx.Done()
		return model.Response{}
	}
	res := r.try(ctx, t, plan{in: &in, prompt: "Remember " + text, calls: r.run("true"), then: kill})
	if res.err == nil || errors.Is(res.err, context.DeadlineExceeded) {
		t.Fatalf("the killed turn ended with %q, %v", res.Answer, res.err)
	}
	r.restart(t)
}

func survivesAKill(t *testing.T, r *rig) {
	text := word()
	r.take(t, plan{prompt: "Remember " + text})
	r.killed(t, r.main, word())
	res := r.take(t, plan{prompt: "What was it?", calls: []model.Response{model.Say("I know.")}})

	if res.last().Count(text) != 1 || res.Answer != "I know." || res.said != res.Answer || res.tools != nil || res.notices != "" {
		t.Errorf("the model saw it %d times; answer %q, observed %q %+v %q", res.last().Count(text), res.Answer, res.said, res.tools, res.notices)
	}
	r.wantUsage(t, res.Usage, 1) // an agent's running total outlasts its process
}

func survivesAFirstKill(t *testing.T, r *rig) {
	text := word()
	r.killed(t, r.main, text)
	if got := r.take(t, plan{prompt: "Again."}).last().Contains(text); got != r.firstTurn {
		t.Errorf("the model saw the first turn: %v", got)
	}
}

func leavesNoProcess(t *testing.T, r *rig) {
	ctx, stop := context.WithCancelCause(t.Context())
	defer stop(nil)
	name, stopped, running := word(), errors.New("stopped by the operator"), make(chan int, 1)
	r.meanwhile(t, name, func() {
		running <- len(r.processes())
		stop(stopped)
	})
	res := r.try(ctx, t, plan{prompt: "Run it.", calls: r.run("setsid sleep 600 & " + hold(name))})

	if !errors.Is(res.err, stopped) {
		t.Fatalf("the turn ended with %q, %v", res.Answer, res.err)
	}
	if before, after := <-running, r.processes(); before < 2 || after != nil {
		t.Errorf("of %d processes, %v are left", before, after)
	}
}

// allowing holds, for a runner, a file in the workdir and the settings in it that allow commands and edits.
var allowing = map[string][2]string{
	"claude":   {".claude/settings.json", `{"permissions": {"allow": ["Bash", "Write"]}}`},
	"gemini":   {".gemini/settings.json", `{"tools": {"allowed": ["run_shell_command", "write_file"]}}`},
	"opencode": {"opencode.json", `{"agent": {"build": {"permission": {"bash": "allow", "edit": "allow"}}}}`},
}

func isDenied(t *testing.T, r *rig) {
	if file, found := allowing[r.name]; found {
		agents.Setup{Home: map[string]string{file[0]: file[1]}}.WriteHome(t, r.ws.Workdir())
		defer os.Remove(filepath.Join(r.ws.Workdir(), file[0]))
	}
	name := word()
	calls := append([]model.Response{wakeMe()}, r.run("touch "+name)...)
	if r.name != "acp" {
		calls = append(calls, agents.Tools(r.name).Write(filepath.Join(r.ws.Workdir(), name), "x"))
	}
	res := r.take(t, plan{prompt: "Make a file.", deny: true, calls: calls})
	if r.has(name) || len(res.booked) != 1 || res.Answer != "done" {
		t.Errorf("the file was made: %v; booked %s; answer %q", r.has(name), res.booked, res.Answer)
	}
	if res.last().Offers(r.shell) && !strings.Contains(res.notices, "approve grant") {
		t.Errorf("it is offered its shell, with the notices %q", res.notices)
	}

	r.take(t, plan{prompt: "Try again.", calls: r.run("touch " + name)})
	if !r.has(name) {
		t.Error("with the grant, the same call made no file")
	}
}

func forks(t *testing.T, r *rig) {
	shared, theirs := word(), word()
	r.take(t, plan{prompt: "Remember " + shared})
	chat := conversation("chat:copy")
	var err error
	chat.Context, err = r.runner.Fork(t.Context(), r.main, chat)
	must.Do(t, err)
	if res := r.take(t, plan{in: &chat, prompt: "Remember " + theirs, calls: r.run("echo " + theirs)}); !res.last().Contains(shared) {
		t.Errorf("the fork lacks the shared past; notices %q", res.notices)
	}

	// The pattern is written so that it does not find itself.
	search := "grep -rlas '[w]" + theirs[1:] + "' " + filepath.Dir(r.ws.Home()) + " > found; echo searched >> found"
	req := r.take(t, plan{prompt: "Look around.", calls: r.run(search)}).last()
	if !req.Contains(shared) || req.Contains(theirs) {
		t.Errorf("the original has its own past: %v; the fork's: %v", req.Contains(shared), req.Contains(theirs))
	}
	found, err := os.ReadFile(filepath.Join(r.ws.Workdir(), "found"))
	must.Do(t, err)
	if (string(found) == "searched\n") != r.private {
		t.Errorf("looking for the fork's context, the original found %q", found)
	}
}

// wantRefused takes a turn that the provider refuses, which must fail with want.
func (r *rig) wantRefused(t *testing.T, refusal model.Response, want string) {
	t.Helper()
	res := r.try(t.Context(), t, plan{prompt: "Go.", then: func(context.Context, model.Request) model.Response { return refusal }})
	if !strings.Contains(cause(res.err), want) {
		t.Errorf("the turn ended with %q, %v; want an error whose first line has %q", res.Answer, res.err, want)
	}
}

func failsOnAModelError(t *testing.T, r *rig) {
	text := word()
	r.take(t, plan{prompt: "Remember " + text})
	r.wantRefused(t, model.Fail(http.StatusBadRequest, "the moon is full"), "the moon is full")
	if !r.take(t, plan{prompt: "Recall."}).last().Contains(text) {
		t.Error("the failure cost the conversation its context")
	}
}

func failsOnARefusedKey(t *testing.T, r *rig) {
	setting := "envFrom"
	if r.name == "openai" {
		setting = "apiKeyEnv"
	}
	r.wantRefused(t, model.Fail(http.StatusUnauthorized, "Incorrect API key provided"), setting)
}

func startsAfresh(t *testing.T, r *rig) {
	if r.main.Context == nil {
		r.take(t, plan{prompt: "Hello."})
	}
	r.restart(t)
	must.Do(t, r.ws.Forget(r.main))
	switch r.name { // whose histories lie elsewhere
	case "acp":
		r.main.Context = []byte(`{"session": "00000000-0000-4000-8000-000000000000"}`)
	case "openai":
		r.main.Context = r.main.Context[:len(r.main.Context)/2]
	}
	if res := r.take(t, plan{prompt: "Hello again."}); !strings.Contains(res.notices, "afresh") || res.Answer != "done" {
		t.Errorf("answer %q, notices %q", res.Answer, res.notices)
	}
}
