package webhook_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"mime"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/rouse/rouse/internal/channel"
	"github.com/rouse/rouse/internal/channel/webhook"
	"github.com/rouse/rouse/internal/text/secret"
	"github.com/rouse/rouse/wake"
)

func answer(text string) wake.Delivery {
	return wake.Delivery{
		ID: "d_1", Kind: "answer", Agent: "demo", To: "webhook:out", Text: text,
		Time: time.Date(2021, 3, 4, 5, 6, 7, 0, time.UTC),
	}
}

// notice returns a delivery that gets no byline.
func notice(text string) wake.Delivery {
	d := answer(text)
	d.Kind = "notice"
	return d
}

func sendTo(t *testing.T, server string, h webhook.Hook, d wake.Delivery) error {
	t.Helper()
	h.ID, h.ReplyURL = "out", secret.New(server+"/hush?token=hush")
	return open(h).Deliver(t.Context(), d)
}

type received struct {
	*http.Request
	body string
}

func send(t *testing.T, h webhook.Hook, d wake.Delivery) received {
	t.Helper()
	got := make(chan received, 1)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		got <- received{r, string(body)}
		w.WriteHeader(http.StatusNoContent)
	}))
	defer server.Close()
	if err := sendTo(t, server.URL, h, d); err != nil {
		t.Fatal(err)
	}
	return <-got
}

// shown returns the text that a service would show.
func (r received) shown(t *testing.T) string {
	t.Helper()
	if r.Header.Get("Content-Type") != "application/json" {
		return r.body
	}
	var payload struct{ Text, Content string }
	if err := json.Unmarshal([]byte(r.body), &payload); err != nil {
		t.Fatal(err)
	}
	return payload.Text + payload.Content
}

func TestJSONIsSignedUnderTheDeliverysID(t *testing.T) {
	const want = `{"agent":"demo","channel":"webhook:out","id":"d_1","kind":"answer","text":"say \"hi\"","time":"2021-03-04T05:06:07Z"}`
	for text, key := range map[string]string{
		encodedKey: key, strings.TrimRight(encodedKey, "="): key, key: key, "YWJj": "YWJj",
	} {
		before := time.Now().Unix()
		r := send(t, webhook.Hook{Secret: secret.New(text)}, answer(`say "hi"`))
		timestamp := r.Header.Get("webhook-timestamp")
		if r.body != want || r.Header.Get("webhook-id") != "d_1" || timestamp < fmt.Sprint(before) ||
			r.Header.Get("webhook-signature") != signature(key, "d_1", timestamp, want) {
			t.Errorf("with the secret %q, got %v %s", text, r.Header, r.body)
		}
	}
}

func TestEachServiceGetsNoMoreThanItTakes(t *testing.T) {
	units := func(text string) int { return len(utf16.Encode([]rune(text))) }
	for _, tt := range []struct {
		format webhook.Format
		limit  int
		size   func(string) int
	}{
		{webhook.Slack, 40_000, units},
		{webhook.Discord, 2000, units},
		{webhook.Ntfy, 4000, func(text string) int { return len(text) }},
	} {
		h := webhook.Hook{Format: tt.format}
		if whole := strings.Repeat("a", tt.limit); send(t, h, notice(whole)).shown(t) != whole {
			t.Errorf("%s: a text that fits was changed", tt.format)
		}
		for _, piece := range []string{"a", "😀", "&", "@here"} {
			got := send(t, h, notice(strings.Repeat(piece, tt.limit+1))).shown(t)
			if size := tt.size(got); size > tt.limit || size < tt.limit*9/10 || !utf8.ValidString(got) || !strings.HasSuffix(got, "rouse history)") {
				t.Errorf("%s: many of %q came to %d, ending in %q", tt.format, piece, size, got[len(got)-50:])
			}
		}
	}
}

func TestSlackGetsNoMention(t *testing.T) {
	got := send(t, webhook.Hook{Format: webhook.Slack}, notice("<!channel> <@U1> &lt; @here")).shown(t)
	if want := "&lt;!channel&gt; &lt;@U1&gt; &amp;lt; @\u2060here"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestDiscordIsToldToMentionNobodyAndToConfirm(t *testing.T) {
	r := send(t, webhook.Hook{Format: webhook.Discord}, notice("@everyone"))
	if r.body != `{"allowed_mentions":{"parse":[]},"content":"@everyone","flags":4}` || r.RequestURI != "/hush?token=hush&wait=true" {
		t.Errorf("got %s at %s", r.body, r.RequestURI)
	}
}

func TestATitleForNtfyAddsNoHeader(t *testing.T) {
	d := answer("hi")
	d.Job = "Grüße\r\nEmail: x@example.com"
	r := send(t, webhook.Hook{Format: webhook.Ntfy}, d)
	title, err := new(mime.WordDecoder).DecodeHeader(r.Header.Get("Title"))
	if err != nil || title != "demo · Grüße Email: x@example.com" || r.Header.Get("Email") != "" || r.body != "hi" {
		t.Errorf("got %q, %v, in %v", title, err, r.Header)
	}
}

func TestTheStatusDecidesWhetherAndWhenToRetry(t *testing.T) {
	for _, tt := range []struct {
		status     int
		retryAfter string
		permanent  bool
		wait       time.Duration
	}{
		{400, "", true, 0},
		{401, "", true, 0},
		{404, "", true, 0},
		{410, "", true, 0},
		{302, "", true, 0},
		{307, "", true, 0},
		{408, "", false, 0},
		{500, "soon", false, 0},
		{503, "120", false, 2 * time.Minute},
		{429, "1.5", false, 1500 * time.Millisecond},
	} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.URL.Path == "/elsewhere" {
				t.Error("a redirect was followed")
			}
			w.Header().Set("Location", "/elsewhere")
			w.Header().Set("Retry-After", tt.retryAfter)
			w.WriteHeader(tt.status)
		}))
		err := sendTo(t, server.URL, webhook.Hook{}, answer("hi"))
		server.Close()
		if got := channel.Verdict(err); err == nil || got.Permanent != tt.permanent || got.RetryAfter != tt.wait {
			t.Errorf("%d with %q gave %+v, permanent %v, after %v", tt.status, tt.retryAfter, err, got.Permanent, got.RetryAfter)
		}
	}
}

func TestNoErrorHoldsAnyOfTheURL(t *testing.T) {
	raw := func(format string) *httptest.Server {
		return httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			_, _ = io.Copy(io.Discard, r.Body)
			conn, _, err := http.NewResponseController(w).Hijack()
			if err != nil {
				t.Error(err)
				return
			}
			defer conn.Close()
			fmt.Fprintf(conn, format, r.RequestURI)
		}))
	}
	untrusted := httptest.NewUnstartedServer(http.NotFoundHandler())
	untrusted.Config.ErrorLog = log.New(io.Discard, "", 0)
	untrusted.StartTLS()
	for want, server := range map[string]*httptest.Server{
		"404 Not Found":          raw("HTTP/1.1 404 %s\r\n\r\n%[1]s"),
		"did not answer in HTTP": raw("%s\r\n\r\n"),
		"cannot reach":           raw("HTTP/1.1 302 Found\r\nLocation: /%%zz%s\r\n\r\n"),
		"certificate":            untrusted,
	} {
		err := sendTo(t, server.URL, webhook.Hook{Secret: secret.New(key)}, answer("hi"))
		server.Close()
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
		for ; err != nil; err = errors.Unwrap(err) {
			if strings.Contains(err.Error(), "hush") || strings.Contains(err.Error(), "127.0.0.1") {
				t.Errorf("the URL is in %q", err)
			}
		}
	}
}
