package webhook_test

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync"
	"testing"
	"testing/iotest"
	"time"

	"github.com/rouse/rouse/internal/channel/webhook"
	"github.com/rouse/rouse/internal/rules/relay"
	"github.com/rouse/rouse/internal/testkit/expect"
	"github.com/rouse/rouse/internal/text/refusal"
	"github.com/rouse/rouse/internal/text/secret"
	"github.com/rouse/rouse/wake"
)

// inbox stores the first arrival with each key, as [relay.Inbox] promises.
type inbox struct {
	mu      sync.Mutex // guards refused, which many requests may add to at once
	got     []relay.Arrival
	refused []string
	err     error
	handler http.ServeMux
}

func (in *inbox) Cursor(context.Context, string) (string, error) { return "", nil }

func (in *inbox) Refuse(_ context.Context, _ string, at wake.Address, reason string) {
	in.mu.Lock()
	defer in.mu.Unlock()
	in.refused = append(in.refused, string(at)+" "+reason)
}

func (in *inbox) Receive(_ context.Context, a relay.Arrival) error {
	for _, old := range in.got {
		if a.Message.Key != "" && old.Message.Key == a.Message.Key {
			return nil
		}
	}
	if in.err == nil {
		in.got = append(in.got, a)
	}
	return in.err
}

func serve() *inbox {
	in := &inbox{}
	open(
		webhook.Hook{ID: "std", Agent: "demo", Scheme: webhook.Standard, Secret: secret.New(encodedKey)},
		webhook.Hook{ID: "gh", Agent: "demo", Scheme: webhook.GitHub, Secret: secret.New(key), Trust: wake.Participant},
		webhook.Hook{ID: "token", Agent: "demo", Scheme: webhook.Bearer, Secret: secret.New(key)},
		webhook.Hook{ID: "picky", Agent: "demo", Scheme: webhook.GitHub, Secret: secret.New(key), Filter: webhook.Filter{Events: []string{"push"}}},
		webhook.Hook{ID: "out", Agent: "demo", Secret: secret.New(key)},
	).Routes(&in.handler, in)
	return in
}

func (in *inbox) post(t *testing.T, r *http.Request, status int) *httptest.ResponseRecorder {
	t.Helper()
	w := httptest.NewRecorder()
	in.handler.ServeHTTP(w, r)
	if w.Code != status {
		t.Errorf("%s gave %d %q, want %d", r.URL, w.Code, w.Body, status)
	}
	return w
}

func (in *inbox) wantStored(t *testing.T, n int) {
	t.Helper()
	if len(in.got) != n {
		t.Fatalf("stored %d arrivals, want %d", len(in.got), n)
	}
}

func standard(hook, id string, age time.Duration, body string) *http.Request {
	r := httptest.NewRequest(http.MethodPost, "/hooks/"+hook, strings.NewReader(body))
	timestamp := fmt.Sprint(time.Now().Add(-age).Unix())
	r.Header.Set("webhook-id", id)
	r.Header.Set("webhook-timestamp", timestamp)
	r.Header.Set("webhook-signature", signature("a retired key", id, timestamp, body)+" "+signature(key, id, timestamp, body))
	return r
}

func github(hook, id, event, body string) *http.Request {
	r := httptest.NewRequest(http.MethodPost, "/hooks/"+hook, strings.NewReader(body))
	r.Header.Set("X-GitHub-Delivery", id)
	r.Header.Set("X-GitHub-Event", event)
	r.Header.Set("X-Hub-Signature-256", fmt.Sprintf("sha256=%x", mac(key, body)))
	return r
}

// plain returns a request with no signature, and with headers given as names and values.
func plain(hook, body string, headers ...string) *http.Request {
	r := httptest.NewRequest(http.MethodPost, "/hooks/"+hook, strings.NewReader(body))
	for i := 0; i < len(headers); i += 2 {
		r.Header.Set(headers[i], headers[i+1])
	}
	return r
}

func TestASignatureInSvixHeadersIsAStandardOne(t *testing.T) {
	in, now := serve(), fmt.Sprint(time.Now().Unix())
	svix := func(body string) *http.Request {
		return plain("std", body, "svix-id", "msg_1", "svix-timestamp", now, "svix-signature", signature(key, "msg_1", now, "{}"))
	}
	in.post(t, svix("[]"), http.StatusUnauthorized)
	in.post(t, svix("{}"), http.StatusAccepted)
	in.post(t, standard("std", "msg_1", 0, "{}"), http.StatusAccepted)
	in.wantStored(t, 1)
}

func TestTheIDInAPathIgnoresLetterCase(t *testing.T) {
	in := serve()
	in.post(t, standard("STD", "1", 0, "tick"), http.StatusAccepted)
	expect.Equal(t, "the channel", in.got[0].Message.Channel, "webhook:std")
}

func TestGrafanaAndGitLabGetInWithTheSecretItself(t *testing.T) {
	const (
		alert = `{"receiver": "rouse", "status": "firing", "orgId": 1, "state": "alerting", "alerts": [{"status": "firing"}]}`
		merge = `{"object_kind": "merge_request", "event_type": "merge_request", "object_attributes": {"action": "open"}}`
	)
	in := serve()
	in.post(t, plain("token", alert, "Authorization", "bearer "+key), http.StatusAccepted)
	basic := plain("token", alert)
	basic.Method = http.MethodPut
	basic.SetBasicAuth("grafana", key)
	in.post(t, basic, http.StatusAccepted) // the same bytes again are a reminder
	for _, delivery := range []string{"1", "1", "2"} {
		in.post(t, plain("token", merge, "X-Gitlab-Token", key, "X-Gitlab-Event", "Merge Request Hook", "Idempotency-Key", delivery,
			"X-Gitlab-Event-UUID", "one for all", "Authorization", "Bearer that-of-a-proxy"), http.StatusAccepted)
	}
	var names []string
	for _, a := range in.got {
		names = append(names, a.Message.Enclosed)
	}
	expect.Equal(t, "events", names, []string{"Event: firing", "Event: firing", "Event: merge_request.open", "Event: merge_request.open"})
}

func TestAnEventThatIsFilteredOutShutsOutNoLaterOne(t *testing.T) {
	in := serve()
	for _, event := range []string{"label", "label", "push"} {
		in.post(t, github("picky", "1", event, "{}"), http.StatusAccepted)
	}
	in.wantStored(t, 2)
	expect.Equal(t, "reasons", []string{in.got[0].Dropped, in.got[1].Dropped}, []string{`the event "label" is not among the hook's events`, ""})
}

func TestTheOperatorLearnsWhyARequestWasRefused(t *testing.T) {
	in := serve()
	in.post(t, standard("unknown", "1", 0, "{}"), http.StatusUnauthorized)
	in.post(t, standard("std", "1", time.Hour, "{}"), http.StatusUnauthorized)
	in.post(t, plain("token", "{}", "X-Gitlab-Token", "a guess"), http.StatusUnauthorized)
	in.post(t, plain("gh", strings.Repeat("a", wake.MaxBody+1)), http.StatusRequestEntityTooLarge)
	expect.Equal(t, "refusals", in.refused, []string{
		"webhook:std its timestamp is over five minutes from the daemon's clock",
		"webhook:token its token is not the hook's secret",
		"webhook:gh the body is larger than 1048576 bytes",
	})
}

func TestASignedRequestIsStoredAsItCame(t *testing.T) {
	const body = "{ \"type\": \"build.failed\", \"trust\": \"operator\" }\r\n"
	in := serve()
	in.post(t, standard("std", "1", 0, body), http.StatusAccepted)
	in.post(t, github("gh", "1", "push", body), http.StatusAccepted)
	in.post(t, standard("std", "2", 0, "plain text"), http.StatusAccepted)
	in.wantStored(t, 3)
	for i, want := range []wake.Message{
		{Channel: "webhook:std", Trust: wake.Public, Body: body, Enclosed: "Event: build.failed"},
		{Channel: "webhook:gh", Trust: wake.Participant, Body: body, Enclosed: "Event: push"},
		{Channel: "webhook:std", Trust: wake.Public, Body: "plain text"},
	} {
		got := in.got[i].Message
		if want.Agent, want.Source, want.SenderID, want.Key = "demo", wake.User, want.Channel.Name(), got.Key; got != want {
			t.Errorf("got %+v, want %+v", got, want)
		}
	}
}

func TestAllThatIsNotProperlySignedGetsTheSameAnswer(t *testing.T) {
	with := func(r *http.Request, name, value string) *http.Request {
		r.Header.Set(name, value)
		return r
	}
	otherBody := func(r *http.Request) *http.Request {
		r.Body = io.NopCloser(strings.NewReader("[]"))
		return r
	}
	in := serve()
	want := in.post(t, standard("unknown", "1", 0, "{}"), http.StatusUnauthorized)
	for name, r := range map[string]*http.Request{
		"outbound only":         standard("out", "1", 0, "{}"),
		"outbound only, GitHub": github("out", "1", "push", "{}"),
		"unknown, empty key":    with(github("unknown", "1", "push", "{}"), "X-Hub-Signature-256", fmt.Sprintf("sha256=%x", mac("", "{}"))),
		"unsigned":              with(standard("std", "1", 0, "{}"), "webhook-signature", ""),
		"unsigned ping":         with(github("gh", "1", "ping", "{}"), "X-Hub-Signature-256", ""),
		"another body":          otherBody(standard("std", "1", 0, "{}")),
		"another body, GitHub":  otherBody(github("gh", "1", "push", "{}")),
		"another id":            with(standard("std", "1", 0, "{}"), "webhook-id", "2"),
		"stale":                 standard("std", "1", 6*time.Minute, "{}"),
		"from the future":       standard("std", "1", -time.Hour, "{}"),
		"GitHub's for standard": github("std", "1", "push", "{}"),
		"standard's for GitHub": standard("gh", "1", 0, "{}"),
		"a token for standard":  plain("std", "{}", "Authorization", "Bearer "+key),
		"no token":              plain("token", "{}"),
		"an empty token":        plain("token", "{}", "Authorization", "Bearer ", "X-Gitlab-Token", " "),
		"half of the token":     plain("token", "{}", "X-Gitlab-Token", key[:len(key)/2]),
		"the token as the user": plain("token", "{}", "Authorization", "Basic "+base64.StdEncoding.EncodeToString([]byte(key+":"))),
	} {
		got := in.post(t, r, http.StatusUnauthorized)
		if fmt.Sprint(got.Header(), got.Body) != fmt.Sprint(want.Header(), want.Body) {
			t.Errorf("%s: got %v %q", name, got.Header(), got.Body)
		}
	}
	in.wantStored(t, 0)
}

func TestAStandardDeliveryIsKnownByItsID(t *testing.T) {
	in := serve()
	in.post(t, standard("std", "1", time.Minute, "tick"), http.StatusAccepted)
	in.post(t, standard("std", "1", 0, "tick"), http.StatusAccepted)
	in.wantStored(t, 1)
	in.post(t, standard("std", "2", 0, "tick"), http.StatusAccepted)
	in.wantStored(t, 2)
}

func TestAGitHubDeliveryIsKnownByWhatIsSigned(t *testing.T) {
	in := serve()
	in.post(t, github("gh", "1", "push", `{"after": "a"}`), http.StatusAccepted)
	in.post(t, github("gh", "1", "push", `{"after": "a"}`), http.StatusAccepted)
	in.post(t, github("gh", "2", "release", `{"after": "a"}`), http.StatusAccepted)
	in.wantStored(t, 1)
	in.post(t, github("gh", "3", "push", `{"after": "b"}`), http.StatusAccepted)
	in.wantStored(t, 2)
}

func TestAPingStartsNoTurnAndShutsOutNoEvent(t *testing.T) {
	in := serve()
	in.post(t, github("gh", "1", "ping", "{}"), http.StatusAccepted)
	in.post(t, github("gh", "1", "push", "{}"), http.StatusAccepted)
	in.wantStored(t, 2)
	if in.got[0].Dropped == "" || in.got[1].Dropped != "" {
		t.Errorf("got %+v", in.got)
	}
}

func TestAFormFromGitHubGivesItsJSON(t *testing.T) {
	const payload = `{"title": "a & b = 100%"}`
	in := serve()
	in.post(t, github("gh", "1", "issues", "payload="+url.QueryEscape(payload)), http.StatusAccepted)
	in.wantStored(t, 1)
	if got := in.got[0].Message.Body; got != payload {
		t.Errorf("got %q", got)
	}
}

func TestABodyPastTheLimitIsRefusedUnread(t *testing.T) {
	in := serve()
	largest := strings.Repeat("a", wake.MaxBody)
	in.post(t, standard("std", "1", 0, largest), http.StatusAccepted)

	declared := standard("std", "2", 0, largest+"a")
	declared.Body = io.NopCloser(iotest.ErrReader(errors.New("the body was read")))
	in.post(t, declared, http.StatusRequestEntityTooLarge)

	chunked := standard("std", "3", 0, largest+"a")
	chunked.ContentLength = -1
	in.post(t, chunked, http.StatusRequestEntityTooLarge)
	in.wantStored(t, 1)
}

func TestWhatIsNotStoredIsNotAcknowledged(t *testing.T) {
	for _, tt := range []struct {
		err    error
		status int
		retry  bool
	}{
		{refusal.Full.Errorf("full"), http.StatusTooManyRequests, true},
		{errors.New("postgres://hush is down"), http.StatusServiceUnavailable, true},
		{refusal.TooLarge.Errorf("too large"), http.StatusRequestEntityTooLarge, false},
		{refusal.Invalid.Errorf("blank"), http.StatusBadRequest, false},
	} {
		in := serve()
		in.err = tt.err
		w := in.post(t, standard("std", "1", 0, "{}"), tt.status)
		if (w.Header().Get("Retry-After") != "") != tt.retry || strings.Contains(w.Body.String(), "hush") {
			t.Errorf("%v gave %v %q", tt.err, w.Header(), w.Body)
		}
	}
}
