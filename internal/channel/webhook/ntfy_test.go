package webhook_test

import (
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"golang.org/x/crypto/bcrypt"

	"github.com/rouse/rouse/internal/channel"
	"github.com/rouse/rouse/internal/channel/webhook"
	"github.com/rouse/rouse/internal/testkit/expect"
	"github.com/rouse/rouse/internal/testkit/must"
	"github.com/rouse/rouse/internal/testkit/need"
	"github.com/rouse/rouse/internal/testkit/port"
	"github.com/rouse/rouse/internal/text/secret"
	"github.com/rouse/rouse/wake"
)

// startNtfy starts the real server, which only the user "me" with the password "hush" may use, and returns its HOST:PORT.
func startNtfy(t *testing.T) string {
	program, dir := need.Program(t, "ntfy"), t.TempDir()
	number, release, err := port.Reserve()
	must.Do(t, err)
	t.Cleanup(release)
	host, config := fmt.Sprintf("127.0.0.1:%d", number), filepath.Join(dir, "server.yml")
	must.Do(t, os.WriteFile(config, fmt.Appendf(nil, `listen-http: %q
base-url: "http://%[1]s"
attachment-cache-dir: files
auth-file: users.db
auth-default-access: deny-all
auth-users: ["me:%s:admin"]
`, host, must.Get(bcrypt.GenerateFromPassword([]byte("hush"), bcrypt.DefaultCost))), 0o600))
	server := exec.CommandContext(t.Context(), program, "serve", "--config", config)
	server.Dir, server.Env = dir, []string{"HOME=" + dir}
	var said strings.Builder
	server.Stderr = &said
	must.Do(t, server.Start())
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		_ = server.Wait()
	}()
	t.Cleanup(func() { <-ended })
	for { // it gives no sign once it listens
		if conn, err := net.Dial("tcp", host); err == nil {
			_ = conn.Close()
			return host
		}
		select {
		case <-ended:
			t.Fatalf("ntfy has ended: %s", said.String())
		case <-time.After(20 * time.Millisecond):
		}
	}
}

func TestTheRealNtfyShowsAnswersAsTheyWereSent(t *testing.T) {
	host := startNtfy(t)
	deliver := func(user string, d wake.Delivery) error {
		return open(webhook.Hook{ID: "out", Format: webhook.Ntfy, ReplyURL: secret.New("http://" + user + host + "/news")}).Deliver(t.Context(), d)
	}
	if err := deliver("", answer("hi")); !channel.Verdict(err).Permanent {
		t.Errorf("without the password: got %v, want a refusal for good", err)
	}

	type shown struct {
		Title, Message string
		Type           string `json:"content_type"`
		Attachment     *struct{}
	}
	const job = "Größenprüfung über Nacht, mit einem Titel, der für ein Wort der Kopfzeile zu lang ist"
	report := answer("All **green** 😀\n\n- one")
	report.Job = job
	for _, d := range []wake.Delivery{report, answer("6*7*8"), answer(strings.Repeat("ü", 3000))} {
		must.Do(t, deliver("me:hush@", d))
	}
	resp, err := http.Get("http://me:hush@" + host + "/news/json?poll=1")
	must.Do(t, err)
	defer resp.Body.Close()
	got, messages := make([]shown, 3), json.NewDecoder(resp.Body)
	for i := range got {
		must.Do(t, messages.Decode(&got[i]))
	}
	expect.Equal(t, "the messages", got[:2], []shown{{Title: "demo · " + job, Message: report.Text, Type: "text/markdown"}, {Title: "demo", Message: "6*7*8"}})
	if long := got[2]; long.Attachment != nil || !strings.HasSuffix(long.Message, "ü\n… (cut; the rest is in rouse history)") {
		t.Errorf("a long answer is shown as %+v", long)
	}
}
