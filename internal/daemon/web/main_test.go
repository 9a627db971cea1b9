package web_test

import (
	"context"
	"encoding/json"
	"io"
	"net/http"
	"os"
	"strings"
	"testing"

	"github.com/rouse/rouse/internal/cli"
	"github.com/rouse/rouse/internal/daemon"
	"github.com/rouse/rouse/internal/daemon/web"
	"github.com/rouse/rouse/internal/host/process"
	"github.com/rouse/rouse/internal/testkit/agents"
	"github.com/rouse/rouse/internal/testkit/model"
	"github.com/rouse/rouse/internal/testkit/postgres"
	"github.com/rouse/rouse/internal/testkit/rig"
)

// patientRouse is a variable that turns the test binary into a rouse which waits for a browser to end, however slow that is.
const patientRouse = "PATIENT_ROUSE"

func TestMain(m *testing.M) {
	process.Supervise()
	if os.Getenv(patientRouse) != "" {
		*web.LaunchGrace = rig.Patience
		os.Exit(cli.Main())
	}
	defer agents.Cleanup()
	m.Run()
	stopChromium()
}

var atNoon = "timeZone: " + rig.Noon + "\n"

// A site is a real daemon that listens on a free port.
type site struct {
	*rig.Rig
	t           testing.TB
	config      string
	base, token string
}

// newSite returns a site that is not yet started. Its agents answer by [script], unless the config gives them a command.
func newSite(t testing.TB, config string) *site {
	t.Helper()
	config = strings.ReplaceAll(config, "MODEL", `runner: openai, model: scripted, baseUrl: "`+model.Start(t, script).URL+`/v1"`)
	config = "listen: 127.0.0.1:0\ndefaults: {sandbox: none}\n" + config
	return &site{t: t, config: config, Rig: rig.New(t, config)}
}

func (s *site) usePostgres() {
	s.Env = append(s.Env, "DATABASE="+postgres.URL(s.t))
	s.Configure("databaseEnv: DATABASE\n" + s.config)
}

func startSite(t testing.TB, config string) *site {
	t.Helper()
	s := newSite(t, config)
	s.start()
	return s
}

func (s *site) start() {
	s.t.Helper()
	s.Start()
	info, err := s.Client.Info(s.t.Context())
	check(s.t, err)
	token, err := daemon.Token(s.StateDir)
	check(s.t, err)
	s.base, s.token = info.Web, token.Reveal()
}

const report = "# Nightly builds\n\n**Two** of 14 broke in Zürich, at 6*7*8 s each. See [the log](https://example.com/log).\n\n" +
	"| Build | Failures | Likely cause |\n|---|--:|---|\n| api | 3 | `TestLogin` times out |\n| web | 1 | A missing font |\n\n" +
	"## Next\n\n1. Raise the timeout.\n2. Install the font:\n   - on the builder\n   - in the image\n\n```sh\napt-get install fonts-inter\n```"

// script does what the words of a prompt ask for.
func script(ctx context.Context, req model.Request) model.Response {
	prompt, first := req.Prompt(), len(req.Results()) == 0
	switch {
	case strings.Contains(prompt, hostile) && first:
		args, _ := json.Marshal(map[string]any{"afterSeconds": 600, "note": hostile})
		return model.Call("wake_me", string(args))
	case strings.Contains(prompt, hostile):
		return model.Say(hostile)
	case strings.Contains(prompt, "take your time") && first:
		return model.Response{Text: "Looking into it.", Calls: []model.ToolCall{{Name: "cancel_wake"}}}
	case strings.Contains(prompt, "take your time"):
		<-ctx.Done()
	case strings.Contains(prompt, "check back") && first:
		return model.Call("wake_me", `{"afterSeconds": 5400, "note": "See whether the rollout has finished."}`)
	case strings.Contains(prompt, "Do the sum") && first:
		return agents.Tools("openai").Run("echo $((6*7))")
	case strings.Contains(prompt, "Do the sum"):
		return model.Say("Result: " + req.Results()[0])
	case strings.Contains(prompt, "Write the report"):
		return model.Say(report)
	case strings.Contains(prompt, "refuse"):
		return model.Fail(http.StatusUnauthorized, "the key was revoked")
	}
	return model.Say("All is well.")
}

// request makes a GET on TCP, with a token unless that is "".
func (s *site) request(path, token string) (status int, header http.Header, body string) {
	s.t.Helper()
	req, err := http.NewRequestWithContext(s.t.Context(), http.MethodGet, s.base+path, nil)
	check(s.t, err)
	if token != "" {
		req.Header.Set("Authorization", "Bearer "+token)
	}
	resp, err := http.DefaultClient.Do(req)
	check(s.t, err)
	defer resp.Body.Close()
	data, err := io.ReadAll(resp.Body)
	check(s.t, err)
	return resp.StatusCode, resp.Header, string(data)
}

func get[T any](s *site, path string) (answer T) {
	s.t.Helper()
	status, _, body := s.request(path, s.token)
	if status != http.StatusOK {
		s.t.Fatalf("GET %s: %d %s", path, status, body)
	}
	check(s.t, json.Unmarshal([]byte(body), &answer))
	return answer
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
