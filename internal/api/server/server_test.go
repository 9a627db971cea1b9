package server_test

import (
	"bufio"
	"bytes"
	"database/sql"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/rouse/rouse/internal/api"
	"github.com/rouse/rouse/internal/store/sqlite"
	"github.com/rouse/rouse/internal/testkit/agents"
	"github.com/rouse/rouse/internal/testkit/golden"
	"github.com/rouse/rouse/internal/testkit/must"
	"github.com/rouse/rouse/internal/testkit/rig"
)

func TestMain(m *testing.M) {
	defer agents.Cleanup()
	m.Run()
}

// A remote is a real daemon, reached over TCP.
type remote struct {
	*rig.Rig
	t          *testing.T
	url, token string
}

func start(t *testing.T) remote {
	t.Parallel()
	r := rig.New(t, `
listen: 127.0.0.1:0
defaults: {runner: command, command: [echo, hi], sandbox: none}
agents: [{id: a}, {id: b}, {id: c}]
`)
	r.Start()
	token := must.Get(os.ReadFile(filepath.Join(r.StateDir, "token")))
	return remote{r, t, must.Get(r.Client.Info(t.Context())).Web, strings.TrimSpace(string(token))}
}

// open makes a request, given as "METHOD /path", with the token unless a header replaces it.
func (r remote) open(line, body string, headers ...string) *http.Response {
	method, path, _ := strings.Cut(line, " ")
	req := must.Get(http.NewRequestWithContext(r.t.Context(), method, r.url+path, strings.NewReader(body)))
	req.Header.Set("Authorization", "Bearer "+r.token)
	req.Header.Set("Content-Type", "application/json")
	for _, header := range headers {
		name, value, _ := strings.Cut(header, ":")
		req.Header.Set(name, strings.TrimSpace(value))
	}
	return must.Get(http.DefaultClient.Do(req))
}

func (r remote) do(line, body string, headers ...string) (status int, answer string) {
	resp := r.open(line, body, headers...)
	defer resp.Body.Close()
	return resp.StatusCode, string(must.Get(io.ReadAll(resp.Body)))
}

func decode[T any](r remote, line, body string, headers ...string) (v T) {
	r.t.Helper()
	if status, answer := r.do(line, body, headers...); status != http.StatusOK || json.Unmarshal([]byte(answer), &v) != nil {
		r.t.Fatalf("%s: %d %s", line, status, answer)
	}
	return v
}

func TestTheOpenAPIDocumentIsAsPromised(t *testing.T) {
	var indented bytes.Buffer
	must.Get(0, json.Indent(&indented, decode[json.RawMessage](start(t), "GET /v1/openapi.json", ""), "", "  "))
	golden.Match(t, "../../../docs/openapi.json", indented.String()+"\n")
}

func TestEveryRouteButHealthIsRefusedWithoutTheToken(t *testing.T) {
	r := start(t)
	routes := []string{"GET /v1/openapi.json", "GET /v1/openapi.yaml", "GET /metrics", "GET /v1/health/../agents", "POST /v1/health"}
	for path, methods := range decode[struct{ Paths map[string]map[string]any }](r, "GET /v1/openapi.json", "").Paths {
		for method := range methods {
			if path != api.HealthPath {
				routes = append(routes, strings.ToUpper(method)+" "+regexp.MustCompile(`\{\w+\}`).ReplaceAllString(path, "a"))
			}
		}
	}
	if len(routes) < 30 {
		t.Fatalf("only %d routes were found", len(routes))
	}
	for _, route := range routes {
		for _, credential := range []string{"", "Bearer", "Bearer wrong", "Basic " + r.token, r.token} {
			if status, _ := r.do(route, `{"body": "hello"}`, "Authorization: "+credential, "Cookie: token="+r.token); status != http.StatusUnauthorized {
				t.Errorf("%s with %q: %d", route, credential, status)
			}
		}
	}
	if status, answer := r.do("GET "+api.HealthPath, "", "Authorization:"); status != http.StatusOK {
		t.Errorf("health: %d %s", status, answer)
	}
	if events := r.Run("events"); events != "" {
		t.Errorf("something happened:\n%s", events)
	}
}

func TestAnotherSiteIsAllowedNoCrossOriginRequest(t *testing.T) {
	r := start(t)
	for _, route := range []string{"OPTIONS /v1/agents/a/messages", "GET /v1/agents"} {
		resp := r.open(route, "", "Origin: https://example.com", "Access-Control-Request-Method: POST")
		if resp.Body.Close(); resp.Header.Get("Access-Control-Allow-Origin") != "" {
			t.Errorf("%s: %v", route, resp.Header)
		}
	}
}

func TestABadRequestGetsA4xxThatNamesTheField(t *testing.T) {
	r := start(t)
	const send, add = "POST /v1/agents/a/messages", "POST /v1/schedules"
	for _, c := range []struct {
		route, body string
		status      int
		names       string
	}{
		{send, `{`, 400, "body"},
		{send, `{}`, 422, "required property body"},
		{send, `{"body": 1}`, 422, `"body.body"`},
		{send, `{"body": " "}`, 422, `"location":"body"`},
		{send, `{"body": "x", "chanel": "cli"}`, 422, `"body.chanel"`},
		{send, `{"body": "x", "trust": "root"}`, 422, `"location":"trust"`},
		{send, `{"body": "x", "channel": "mail:me@example.com"}`, 422, `"location":"channel"`},
		{send, `{"body": "` + strings.Repeat("x", 1<<20+1) + `"}`, 413, `"location":"body"`},
		{"GET /v1/agents/nobody", ``, 404, `"location":"agent"`},
		{"POST /v1/agents/nobody/messages", `{"body": "x"}`, 404, `"location":"agent"`},
		{add, `{"agent": "a", "body": "x", "cron": "61 * * * *"}`, 422, `"location":"cron"`},
		{add, `{"agent": "a", "body": "x", "after": "1h", "check": {"command": []}}`, 422, `"location":"check"`},
		{add, `{"agent": "a", "body": "x", "after": "5"}`, 422, `"location":"after"`},
		{add, `{"agent": "a", "body": "x", "at": "2001-01-01 09:00"}`, 422, `"location":"at"`},
		{add, `{"agent": "a", "body": "x", "after": "1h", "timeZone": "Mars"}`, 422, `"location":"timeZone"`},
		{add, `{"agent": "a", "body": "x", "cron": "@daily", "jitter": "soon"}`, 422, `"location":"jitter"`},
		{add, `{"agent": "a", "body": "x", "after": "1h", "name": "a/b"}`, 422, `"location":"name"`},
		{"GET /v1/turns?limit=0", "", 422, "query.limit"},
		{"GET /v1/turns/x", "", 422, "path.id"},
		{"GET /v1/turns/9", "", 404, "turn 9"},
		{"GET /v1/next?expression=x", "", 422, `"location":"expression"`},
		{"GET /v1/events/stream?agent=nobody", "", 404, "nobody"},
		{"DELETE /v1/schedules/a/none", "", 404, "a/none"},
	} {
		if status, answer := r.do(c.route, c.body); status != c.status || !strings.Contains(answer, c.names) {
			t.Errorf("%s %.60s: %d %.300s", c.route, c.body, status, answer)
		}
	}
}

func TestAnIdempotencyKeyPostsOneMessage(t *testing.T) {
	r := start(t)
	send := func(key string) int64 {
		return decode[api.Message](r, "POST /v1/agents/a/messages", `{"body": "hello"}`, "Idempotency-Key: "+key).ID
	}
	if first, again, other := send("k1"), send("k1"), send("k2"); again != first || other == first {
		t.Errorf("the messages are %d, %d and %d", first, again, other)
	}
}

func TestAKeyWhoseMessageWasPrunedIsStillARepeat(t *testing.T) {
	r := start(t)
	send := func() api.Message {
		return decode[api.Message](r, "POST /v1/agents/a/messages", `{"body": "hello"}`, "Idempotency-Key: k")
	}
	first := send()
	r.Await("ended", "hi")
	db := must.Get(sql.Open("sqlite", "file:"+filepath.Join(r.StateDir, "rouse.db")+"?_pragma=busy_timeout(60000)"))
	defer db.Close()
	must.Get(db.ExecContext(t.Context(), `DELETE FROM messages`)) // as the daemon does, a minute after it starts
	if again := send(); again.ID != first.ID || !again.Pruned {
		t.Errorf("message %d is repeated as %+v", first.ID, again)
	}
}

func walk[T any](r remote, path string, name func(T) any) string {
	var pages []string
	for cursor := ""; cursor != "" || pages == nil; {
		page := decode[api.Page[T]](r, "GET "+path+"?limit=2&cursor="+cursor, "")
		var names []any
		for _, item := range page.Items {
			names = append(names, name(item))
		}
		pages, cursor = append(pages, fmt.Sprint(names)), page.Next
	}
	return strings.Join(pages, "")
}

func TestListsArePaged(t *testing.T) {
	r := start(t)
	for _, agent := range []string{"c", "a", "b"} {
		r.Run("schedule", agent, "Go.", "--after", "1w", "--name", "job")
		r.Run("send", agent, "hello", "--wait")
	}
	for want, got := range map[string]string{
		"[a b][c]":                          walk(r, "/v1/agents", func(a api.Agent) any { return a.ID }),
		"[a/job b/job][c/job]":              walk(r, "/v1/schedules", func(s api.Schedule) any { return s.ID }),
		"[2 3][1]":                          walk(r, "/v1/turns", func(t api.Turn) any { return t.ID }),
		"[11 12][9 10][7 8][5 6][3 4][1 2]": walk(r, "/v1/events", func(e api.Event) any { return e.ID }),
	} {
		if got != want {
			t.Errorf("got the pages %s, want %s", got, want)
		}
	}
}

func TestTheStreamResumesAfterTheLastID(t *testing.T) {
	r := start(t)
	r.Run("send", "a", "hello", "--wait")
	stream := r.open("GET /v1/events/stream", "", "Last-Event-ID: 2")
	defer stream.Body.Close()
	r.Run("pause", "b")

	var ids []string
	for lines := bufio.NewScanner(stream.Body); lines.Scan() && !strings.Contains(lines.Text(), `"paused"`); {
		if id, ok := strings.CutPrefix(lines.Text(), "id: "); ok {
			ids = append(ids, id)
		}
	}
	if got := strings.Join(ids, " "); got != "2 3 4" { // the first is that of "connected"
		t.Errorf("got the ids %s", got)
	}
}

func TestAReaderThatStopsReadingHoldsUpNeitherTurnsNorTheShutdown(t *testing.T) {
	r := start(t)
	r.Configure("listen: 127.0.0.1:0\n" + `agents: [{id: a, runner: command, command: [sh, -c, "yes | head -c 4000000"], sandbox: none}]`)
	r.Run("reload")
	stream := r.open("GET /v1/events/stream", "")
	defer stream.Body.Close()
	for range 4 { // far more than the sockets between them hold
		if answer := r.Run("send", "a", "talk", "--wait"); len(answer) != 3_999_999 {
			t.Fatalf("an answer of %d bytes", len(answer))
		}
	}
	r.Stop()
}

func TestABackupCanBeDownloaded(t *testing.T) {
	r := start(t)
	status, backup := r.do("GET /v1/backup", "")
	if err := sqlite.Inspect(t.Context(), r.Write("backup.db", backup)); status != http.StatusOK || err != nil {
		t.Errorf("%d, %v", status, err)
	}
}
