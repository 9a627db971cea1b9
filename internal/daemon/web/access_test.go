package web_test

import (
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/rouse/rouse/internal/daemon/web"
	"github.com/rouse/rouse/internal/testkit/must"
	"github.com/rouse/rouse/internal/testkit/rig"
	"github.com/rouse/rouse/internal/text/secret"
)

func TestOnlyHealthAndThePagesFilesNeedNoToken(t *testing.T) {
	t.Parallel()
	s := startSite(t, "agents: [{id: demo, MODEL}]")
	for path, want := range map[string]int{
		"/": 200, "/page/main.js": 200, "/page/theme.css": 200, "/v1/health": 200,
		"/metrics": 401, "/v1/agents": 401, "/v1/attention": 401, "/v1/openapi.json": 401, "/page/": 401, "/page/wire.d.ts": 401, "/token": 401,
	} {
		for _, token := range []string{"", "wrong"} {
			status, header, _ := s.request(path, token)
			if status != want {
				t.Errorf("GET %s with the token %q: %d, want %d", path, token, status, want)
			}
			policy := header.Get("Content-Security-Policy")
			if !strings.Contains(policy, "default-src 'none'") || !strings.Contains(policy, "frame-ancestors 'none'") || strings.Contains(policy, "unsafe") {
				t.Errorf("GET %s has the policy %q", path, policy)
			}
		}
	}
	if status, _, body := s.request("/metrics", s.token); status != http.StatusOK || !strings.Contains(body, "rouse_queue_depth") {
		t.Errorf("GET /metrics with the token: %d %s", status, body)
	}
}

func TestOpenGivesTheAddressToTheBrowserOrElseToTheUser(t *testing.T) {
	t.Parallel()
	s := startSite(t, "agents: [{id: demo, MODEL}]")
	address := s.base + "/#token=" + s.token
	printed := func(why string) {
		t.Helper()
		if got := s.Try("open"); got.Status != 0 || got.Stdout != address+"\n" || !strings.Contains(got.Stderr, "No browser") {
			t.Errorf("%s: %+v", why, got)
		}
	}
	s.Env = append(s.Env, "BROWSER="+filepath.Join(s.Dir, "browser"))
	printed("with a browser that is missing")
	s.Binary, s.Env = must.Get(os.Executable()), append(s.Env, patientRouse+"=1")
	s.Write("browser", "#!/bin/sh\nexit 3\n")
	printed("with a browser that fails")

	s.Write("browser", "#!/bin/sh\nprintf %s \"$1\" > opened\n")
	got := s.Try("open")
	opened, err := os.ReadFile(filepath.Join(s.Dir, "opened"))
	if err != nil || !strings.HasPrefix(string(opened), s.base+"/#code=") || got.Status != 0 || strings.Contains(got.Stdout+got.Stderr+string(opened), s.token) {
		t.Errorf("the browser got %q, %v, and the user %+v", opened, err, got)
	}
}

func TestACodeSignsOneBrowserIn(t *testing.T) {
	t.Parallel()
	s := startSite(t, "agents: [{id: demo, MODEL}]")
	address := s.base + "/#code=" + must.Get(s.Client.NewCode(t.Context())).Code
	b := newBrowser(t)
	b.do(chromedp.Navigate(address))
	b.sees("#link", "Live")
	b = newBrowser(t)
	b.do(chromedp.Navigate(address))
	b.sees("#sign-in-error", "used up")
}

func TestACodeIsNoGoodAfterTwoMinutes(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		var codes web.Codes
		for age, want := range map[time.Duration]int{119 * time.Second: http.StatusOK, 121 * time.Second: http.StatusUnauthorized} {
			code, answer := codes.New(), httptest.NewRecorder()
			time.Sleep(age)
			codes.Exchange(secret.New("token"))(answer, httptest.NewRequest(http.MethodPost, "/", strings.NewReader(code)))
			if answer.Code != want {
				t.Errorf("after %s: %d", age, answer.Code)
			}
		}
	})
}

func TestOpenSaysWhatToAddWhenThePageIsOff(t *testing.T) {
	t.Parallel()
	r := rig.New(t, "agents: [{id: demo, runner: command, command: [cat], sandbox: none}]")
	r.Start()
	if got := r.Refused("open"); !strings.Contains(got, "listen: 127.0.0.1:7685") || !strings.Contains(got, "rouse.yaml") {
		t.Errorf("rouse open said %q", got)
	}
}
