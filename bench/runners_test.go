package bench

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"syscall"
	"testing"
	"time"

	"github.com/rouse/rouse/internal/testkit/agents"
	"github.com/rouse/rouse/internal/testkit/model"
)

const (
	coldTurns = 3
	warmTurns = 3 // after each cold one

	task       = "List the builds that broke."
	commandArg = "ask-the-model"
)

// TestMain also is the program of the command runner, which passes its prompt to the model.
func TestMain(m *testing.M) {
	if len(os.Args) != 2 || os.Args[1] != commandArg {
		m.Run()
		return
	}
	request := map[string]any{"messages": []map[string]string{{"role": "user", "content": string(must(io.ReadAll(os.Stdin)))}}}
	resp, err := http.Post(os.Getenv("MODEL_BASE_URL")+"/v1/chat/completions", "application/json", bytes.NewReader(must(json.Marshal(request))))
	check(err)
	check(resp.Body.Close())
	fmt.Println("None broke.")
}

// A subject is a runner, and how to point it at a model. With no setup, it runs no program.
type subject struct {
	runner string
	setup  func(testing.TB, *model.Server) agents.Setup
}

// BenchmarkRunners takes the time from due to the first model request, and
// the tokens that rouse adds to that request, and prints them as a table.
func BenchmarkRunners(b *testing.B) {
	binary := buildDaemon(b)
	table := "\n| Runner | Cold, ms: median (least, most) | Warm, ms | Tokens added: prompt | Tools | Whole request |\n|---|--:|--:|--:|--:|--:|\n"
	for _, s := range []subject{
		{"pi", agents.Pi},
		{"claude", agents.Claude},
		{"codex", agents.Codex},
		{"opencode", agents.Opencode},
		{"gemini", geminiAgent},
		{"openai", nil},
		{"command", commandAgent},
	} {
		if regexp.MustCompile(*only).MatchString(s.runner) {
			table += newStage(b, binary, s).measure()
		}
	}
	fmt.Print(table)
}

// geminiAgent names its model. Otherwise Gemini CLI first asks one which to use, and retries on the scripted answer.
func geminiAgent(t testing.TB, server *model.Server) agents.Setup {
	setup := agents.Gemini(t, server)
	setup.Env["GEMINI_MODEL"] = "scripted"
	return setup
}

func commandAgent(_ testing.TB, server *model.Server) agents.Setup {
	return agents.Setup{
		Command: []string{must(os.Executable()), commandArg},
		Env:     map[string]string{"MODEL_BASE_URL": server.URL}, // which lets the sandbox reach it
	}
}

// A stage is a daemon's config with one agent, and that agent's model.
type stage struct {
	subject
	b              *testing.B
	binary, config string
	arrivals       chan arrival
}

// An arrival is a request, and when the model had read it.
type arrival struct {
	at time.Time
	model.Request
}

func newStage(b *testing.B, binary string, s subject) *stage {
	dir := b.TempDir()
	st := &stage{subject: s, b: b, binary: binary, config: filepath.Join(dir, "rouse.yaml"), arrivals: make(chan arrival, 100)}
	server := model.Start(b, func(_ context.Context, req model.Request) model.Response {
		if req.Offers("report") || s.runner == "command" { // any other request is for a title or the like
			st.arrivals <- arrival{time.Now(), req}
		}
		return model.Say("None broke.")
	})
	text := fmt.Sprintf("stateDir: ./state\nagents:\n  - id: demo\n    runner: %s\n    sandbox: bubblewrap\n", s.runner)
	if s.setup == nil {
		text += fmt.Sprintf("    baseUrl: %s/v1\n    model: scripted\n", server.URL)
	} else {
		setup := s.setup(b, server)
		setup.WriteHome(b, filepath.Join(dir, "state", "agents", "demo", "home"))
		text += setup.Config()
	}
	check(os.WriteFile(st.config, []byte(text), 0o600))
	return st
}

// measure returns the runner's row of the table.
func (s *stage) measure() string {
	var first model.Request
	s.withDaemon(func() { _, first = s.turn() }) // in which the program sets up its home
	var cold, warm []float64
	for range coldTurns {
		s.withDaemon(func() {
			late, _ := s.turn()
			cold = append(cold, late)
			for range warmTurns {
				late, _ = s.turn()
				warm = append(warm, late)
			}
		})
	}
	tokens := countTokens(s.b, s.runner, first)
	return fmt.Sprintf("| `%s` | %s | %s | %d | %d | %d |\n", s.runner, spread(cold), spread(warm), tokens.prompt, tokens.tools, tokens.whole)
}

func (s *stage) withDaemon(f func()) {
	daemon := startDaemon(s.b, s.binary, s.config)
	f()
	check(daemon.Process.Signal(syscall.SIGTERM))
	check(daemon.Wait())
}

// turn has a one-shot fire, and waits for the end of its turn. It returns
// the first request to the model, and how many milliseconds after it was due that came.
func (s *stage) turn() (float64, model.Request) {
	const notice = 750 * time.Millisecond
	due := time.Now().Add(notice).Truncate(time.Millisecond)
	s.rouse("schedule", "demo", task, "--name", "builds", "--at", due.Format(time.RFC3339Nano))
	if time.Now().After(due) {
		s.b.Fatalf("booking a turn took over %v; the machine is too busy to measure on", notice)
	}
	var first arrival
	select {
	case first = <-s.arrivals:
	case <-time.After(2 * time.Minute):
		s.b.Fatalf("%s did not call its model:\n%s", s.runner, s.rouse("why", "demo"))
	}
	s.awaitEnd()
	if len(s.arrivals) > 0 {
		s.b.Fatalf("%s called its model more than once in a turn", s.runner)
	}
	return milliseconds(first.at.Sub(due)), first.Request
}

// awaitEnd asks only once the model has been called, so that asking is not part of what is timed.
func (s *stage) awaitEnd() {
	for ; ; time.Sleep(50 * time.Millisecond) {
		var turns []struct{ Status string }
		check(json.Unmarshal(s.rouse("history", "demo", "--json"), &turns))
		if slices.ContainsFunc(turns, func(t struct{ Status string }) bool { return t.Status != "ok" && t.Status != "running" }) {
			s.b.Fatalf("a turn of %s did not end well:\n%s", s.runner, s.rouse("why", "demo"))
		}
		if !slices.Contains(turns, struct{ Status string }{"running"}) {
			return
		}
	}
}

func (s *stage) rouse(args ...string) []byte {
	out, err := exec.Command(s.binary, append([]string{"-c", s.config}, args...)...).Output()
	if exit, failed := errors.AsType[*exec.ExitError](err); failed {
		s.b.Fatalf("rouse %q: %s", args, exit.Stderr)
	}
	return must(out, err)
}

func spread(samples []float64) string {
	f := figure{sorted: slices.Sorted(slices.Values(samples))}
	return fmt.Sprintf("%s (%s, %s)", short(f.quantile(0.5)), short(f.quantile(0)), short(f.quantile(1)))
}
