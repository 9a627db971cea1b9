package e2e

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/rouse/rouse/internal/api"
	"github.com/rouse/rouse/internal/testkit/mailserver"
	"github.com/rouse/rouse/internal/testkit/model"
	"github.com/rouse/rouse/internal/testkit/must"
	"github.com/rouse/rouse/internal/testkit/postgres"
	"github.com/rouse/rouse/internal/testkit/rig"
)

// planted is part of every secret that the test chooses, so that a part of one is found too.
const planted = "pl4nted"

const agentKey = planted + "-for-agent"

// leakyConfig has a secret of each kind, and servers that refuse it or hang up.
// The agent "demo" runs the last line of its prompt, or else says it back.
const leakyConfig = `
listen: 127.0.0.1:0
alerts: webhook:refusing
defaults: {sandbox: none, limits: {attempts: 1}}
agents:
  - id: demo
    runner: command
    command: [sh, -c, 'line=$(tail -n 1); case $line in run:*) eval "${line#run:}" ;; *) echo "I know $KEY." ;; esac']
    envFrom: {KEY: AGENT_KEY}
    grants: {spawn: true, schedule: durable}
    schedules:
      - {id: check, expression: "0 0 29 2 *", body: Look., check: {command: [sh, -c, 'echo "$KEY"']}}
      - {id: broken, expression: "0 0 29 2 *", body: Look., check: {command: [sh, -c, 'echo "$KEY" >&2; exit 9']}}
  - {id: keyed, runner: openai, model: m, baseUrl: "MODEL/v1", apiKeyEnv: MODEL_KEY}
  - {id: asking, runner: openai, model: asking, baseUrl: "MODEL/v1", grants: {approve: ask}}
  - {id: gateway, runner: openai, model: m, baseUrl: "MOODY/v1?key=pl4nted-in-base-url"}
channels:
  listen: 127.0.0.1:0
  webhooks:
    - {id: ci, agent: demo, scheme: standard, secretEnv: HOOK_SECRET, replyUrl: "GONE/reply?token=pl4nted-in-file"}
    - {id: refusing, format: slack, replyUrlEnv: SLACK_URL}
    - {id: gone, format: ntfy, replyUrlEnv: NTFY_URL}
  telegram: {agent: demo, tokenEnv: TELEGRAM_TOKEN, operators: [1234], apiUrl: "GONE"}
  mail: MAIL
`

func startLeaky(t *testing.T, db database) *rig.Rig {
	refusing := startSink(t)
	refusing.refuse(http.StatusForbidden)
	gone := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }))
	t.Cleanup(gone.Close)
	moody := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		http.Error(w, "no such route: "+r.RequestURI, http.StatusBadRequest)
	}))
	t.Cleanup(moody.Close)
	provider := model.Start(t, func(_ context.Context, req model.Request) model.Response {
		if req.Model == "asking" {
			return model.Call("shell", `{"command": "echo `+agentKey+`"}`)
		}
		return model.Fail(http.StatusUnauthorized, "bad key: "+req.Header.Get("Authorization"))
	})

	r := db.rig(t, strings.NewReplacer(
		"MODEL/", provider.URL+"/", "MOODY", moody.URL, "GONE", gone.URL,
		"MAIL", mailserver.Memory(t, mailserver.Options{}).Config("demo", operatorMail),
	).Replace(leakyConfig))
	r.Env = append(r.Env, hookEnv,
		"AGENT_KEY="+agentKey, "MODEL_KEY=sk-pl4nted-for-model", "MAIL_PASSWORD=pl4nted-for-mail", "TELEGRAM_TOKEN=7:pl4nted-for-bot",
		"SLACK_URL="+refusing.URL+"/services/pl4nted-in-path",
		"NTFY_URL="+strings.Replace(gone.URL, "//", "//me:pl4nted%2Fpassword@", 1)+"/pl4nted-topic",
	)
	r.Start()
	return r
}

func TestNoSecretShowsInLogsErrorsEventsOrTheAPI(t *testing.T) { onEachDatabase(t, wantNoSecretToShow) }

func wantNoSecretToShow(t *testing.T, db database) {
	r := startLeaky(t, db)
	w := watch(t, r)
	stream := w.follow()

	for _, channel := range []string{"webhook:ci", "webhook:refusing", "webhook:gone", "telegram:1234", "mail:" + operatorMail} {
		w.see("the test of "+channel, r.Refused("channels", "test", channel))
		w.command("send", "demo", "What do you know?", "--channel", channel, "--wait")
	}
	w.see("a failed turn", r.Refused("send", "demo", `run:echo "bad key $KEY" >&2; exit 1`, "--wait"))
	w.see("a refused key", r.Refused("send", "keyed", "Hello.", "--wait"))
	refusedURL := r.Refused("send", "gateway", "Hello.", "--wait")
	w.see("a refused URL", refusedURL)
	mentions(t, refusedURL, "no such route: /v1/chat/completions?[redacted]")
	w.command("send", "demo", `run:rouse tool spawn '{"command": "echo $KEY"}'`, "--wait")
	r.Await("worker", "exited")
	if status := postHook(t, r, "1", "Hello."); status != http.StatusAccepted {
		t.Errorf("the webhook answered %d", status)
	}
	r.Run("fire", "demo/check")
	r.Run("fire", "demo/broken")
	r.Await("failed", "the check failed")
	w.command("send", "demo", bookSecrets, "--wait")
	r.Run("fire", "demo/wake")
	w.command("send", "demo", `run:echo "$KEY" >key.txt; rouse tool attach '{"path": "key.txt"}'`, "--wait")
	r.Run("send", "demo", "That is all.", "--wait")
	r.Run("send", "asking", "Show the key.")
	r.Await("approval", "shell")

	w.everyRoute()
	w.get("/metrics")
	if !db.postgres {
		// The store keeps what an agent wrote as it was written, so a backup holds that agent's own key, but no other.
		w.see("the backup", strings.ReplaceAll(w.fetch("/v1/backup"), agentKey, ""))
	}
	for _, args := range [][]string{{"ls"}, {"schedules"}, {"history"}, {"events"}, {"channels"}, {"approvals"}, {"show", "1"}, {"check"}, {"reload"}, {"why", "demo"}, {"plan"}} {
		w.command(args...)
		w.command(append(args, "--json")...)
	}
	doctor := r.Try("doctor")
	w.see("the doctor's report", doctor.Stdout+doctor.Stderr)
	r.Env = append(r.Env, "SLACK_URL=hooks.example/pl4nted-no-scheme", "TELEGRAM_TOKEN=pl4nted no token")
	w.see("a config's faults", r.Refused("check"))
	r.Stop()
	w.see("the stream", receive(t, "the stream to end", stream))
	w.see("the log", r.Log())
	mentions(t, r.Log(), "I know [redacted].", "bad key [redacted]", "bad key: Bearer [redacted]", "Use [redacted].", "not listening")
}

// bookSecrets has the agent write its key into all that it can book.
const bookSecrets = `run:rouse tool wake_me "{\"afterSeconds\": 9999, \"note\": \"Use $KEY.\"}" && ` +
	`rouse tool schedule "{\"after\": \"1h\", \"name\": \"own\", \"prompt\": \"Use $KEY.\"}" && ` +
	`rouse tool spawn "{\"command\": \"sleep 600; echo $KEY\"}"`

// A watcher looks for secrets in all that a daemon shows.
type watcher struct {
	*rig.Rig
	t          *testing.T
	web, token string
}

func watch(t *testing.T, r *rig.Rig) watcher {
	info, err := r.Client.Info(t.Context())
	must.Do(t, err)
	return watcher{r, t, info.Web, strings.TrimSpace(string(readFile(t, filepath.Join(r.StateDir, "token"))))}
}

func (w watcher) see(where, text string) {
	w.t.Helper()
	for _, secret := range []string{planted, hookSecret, postgres.Password, w.token} {
		if at := strings.Index(text, secret); at >= 0 {
			w.t.Errorf("%s shows a secret: %q", where, text[max(at-100, 0):min(at+50, len(text))])
		}
	}
}

func (w watcher) command(args ...string) {
	w.t.Helper()
	w.see(fmt.Sprint("rouse ", args), w.Run(args...))
}

func (w watcher) open(path string) io.ReadCloser {
	w.t.Helper()
	req, err := http.NewRequestWithContext(w.t.Context(), http.MethodGet, w.web+path, nil)
	must.Do(w.t, err)
	req.Header.Set("Authorization", "Bearer "+w.token)
	resp, err := http.DefaultClient.Do(req)
	must.Do(w.t, err)
	if resp.StatusCode != http.StatusOK {
		w.t.Errorf("GET %s: %s", path, resp.Status)
	}
	return resp.Body
}

func (w watcher) fetch(path string) string {
	w.t.Helper()
	body := w.open(path)
	defer body.Close()
	text, err := io.ReadAll(body)
	must.Do(w.t, err)
	return string(text)
}

func (w watcher) get(path string) {
	w.t.Helper()
	w.see("GET "+path, w.fetch(path))
}

// follow returns what the event stream has carried, once the daemon has ended it.
func (w watcher) follow() <-chan string {
	body, all := w.open("/v1/events/stream?after=0"), make(chan string, 1)
	go func() {
		defer body.Close()
		text, _ := io.ReadAll(body)
		all <- string(text)
	}()
	return all
}

// everyRoute gets each route that the OpenAPI document lists, for all that it can name.
func (w watcher) everyRoute() {
	w.t.Helper()
	var document struct {
		Paths map[string]struct{ Get *struct{} }
	}
	must.Do(w.t, json.Unmarshal([]byte(w.fetch("/v1/openapi.json")), &document))
	now := time.Now().UTC()
	query := "?" + url.Values{
		"from": {now.Add(-time.Hour).Format(time.RFC3339)}, "to": {now.Add(2 * time.Hour).Format(time.RFC3339)},
		"agents": {"demo,keyed,gateway"}, "expression": {"@daily"}, "at": {now.Add(time.Hour).Format(time.RFC3339)}, "id": {"demo"}, "state": {"pending"},
	}.Encode()
	names := w.names()
	for route, methods := range document.Paths {
		if methods.Get == nil || route == "/v1/events/stream" || route == "/v1/backup" {
			continue
		}
		prefix, rest, named := strings.Cut(route, "{")
		if !named {
			w.get(route + query)
			continue
		}
		if len(names[prefix]) == 0 {
			w.t.Errorf("this test cannot name anything for %s; add it to names", route)
		}
		for _, name := range names[prefix] {
			path := prefix + name + rest[strings.LastIndex(rest, "}")+1:]
			w.get(path + query)
			w.get(path + strings.Replace(query, "pending", "undelivered", 1))
		}
	}
}

// names returns what may follow each route's fixed start.
func (w watcher) names() map[string][]string {
	ids := []string{"demo", "keyed", "gateway"}
	names := map[string][]string{"/v1/agents/": ids, "/v1/timeline/": ids}
	add := func(prefix string, name any) { names[prefix] = append(names[prefix], fmt.Sprint(name)) }
	for _, turn := range history(w.t, w.Rig) {
		add("/v1/turns/", turn.ID)
		for _, m := range turn.Messages {
			add("/v1/messages/", m.ID)
		}
		for _, f := range turn.Files {
			add("/v1/files/", f.ID)
		}
	}
	for _, s := range printed[[]api.Schedule](w.t, w.Rig, "schedules") {
		add("/v1/schedules/", s.ID)
	}
	for _, c := range printed[[]api.Channel](w.t, w.Rig, "channels") {
		add("/v1/channels/", c.Channel)
	}
	return names
}

func TestASignInsTokensAreRedactedAlsoAfterARefresh(t *testing.T) {
	r := rig.New(t, `agents: [{id: demo, runner: command, command: [sh, ../agent.sh], workdir: ./work, sandbox: none}]`)
	r.Write("state/agents/demo/home/.codex/auth.json", `{"tokens": {"access_token": "pl4nted-first-token"}}`)
	r.Write("agent.sh", `cd ~/.codex; old=$(cat auth.json); echo '{"tokens": {"access_token": "pl4nted-second-token"}}' >auth.json
		echo "$old"; cat auth.json; cat auth.json >&2`)
	r.Start()
	got := r.Run("send", "demo", "Show your sign-in.", "--wait") + r.Run("history", "--json") + r.Run("events", "--json") + r.Log()
	if strings.Contains(got, planted) || !strings.Contains(got, `"access_token": "[redacted]"`) {
		t.Errorf("got %s", got)
	}
}
