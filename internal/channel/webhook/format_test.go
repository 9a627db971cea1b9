package webhook_test

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/rouse/rouse/internal/channel/webhook"
	"github.com/rouse/rouse/internal/testkit/answers"
	"github.com/rouse/rouse/internal/testkit/expect"
)

var formats = []webhook.Format{webhook.JSON, webhook.Slack, webhook.Discord, webhook.Ntfy}

func TestEveryFormatNamesTheAgentAndTheJob(t *testing.T) {
	d := answer("All green.")
	d.Job = "Nightly `build`\n<!here>"
	for format, want := range map[webhook.Format]string{
		webhook.JSON:    `"job":"Nightly ` + "`build`" + `\n\u003c!here\u003e"`,
		webhook.Slack:   `{"type":"text","text":"demo · Nightly 'build' \u003c!here\u003e","style":{"code":true}},{"type":"text","text":"\n\nAll green."}`,
		webhook.Discord: "\"`demo · Nightly 'build' \\u003c!here\\u003e`\\n\\nAll green.\"",
	} {
		expect.Text(t, send(t, webhook.Hook{Format: format}, d).body, want)
	}
}

func TestAnImageIsALinkInEveryFormat(t *testing.T) {
	for _, format := range formats {
		got := send(t, webhook.Hook{Format: format}, notice("See ![chart](https://example.com/c.png).")).shown(t)
		if got != "See [chart](https://example.com/c.png)." {
			t.Errorf("%s: got %q", format, got)
		}
	}
}

func TestNtfyReadsMarkdownOnlyWhereThatKeepsTheText(t *testing.T) {
	const plain, marked = "text/plain; charset=utf-8", "text/markdown"
	for _, tt := range []struct{ typed, sent, contentType string }{
		{"A **joke**.", "A **joke**.", marked},
		{"**结果：**正常", "**结果：\u2060**正常", marked},
		{"5~9 °C, 20~40 mm", "5~9 °C, 20~40 mm", plain},
		{"6*7*8", "6*7*8", plain},
		{"app/__main__.py", "app/__main__.py", plain},
		{"1. a\n1. b", "1. a\n1. b", plain},
		{"<img src=//example.com>", "<img src=//example.com>", plain},
	} {
		r := send(t, webhook.Hook{Format: webhook.Ntfy}, answer(tt.typed))
		if got := r.Header.Get("Content-Type"); r.body != tt.sent || got != tt.contentType {
			t.Errorf("%q went as %q in %s", tt.typed, r.body, got)
		}
	}
}

func TestDiscordGetsEscapesForSignsThatAreText(t *testing.T) {
	got := send(t, webhook.Hook{Format: webhook.Discord}, notice("**Sum:** 6*7*8 in app/__main__.py, a || b, `c*d*e`")).shown(t)
	if want := `**Sum:** 6\*7\*8 in app/\_\_main\_\_.py, a \|| b, ` + "`c*d*e`"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestACallCannotEndItsCodeBlockInDiscord(t *testing.T) {
	request := notice("May it?\n\n```\nbash\necho '````' ||; rm -r build||\n```")
	request.Kind = "approval"
	got := send(t, webhook.Hook{Format: webhook.Discord}, request).shown(t)
	if strings.Count(got, "```") != 2 || strings.ReplaceAll(got, "\u2060", "") != request.Text {
		t.Errorf("got %q", got)
	}
}

func TestSlackGetsFormattingBesideTheText(t *testing.T) {
	r := send(t, webhook.Hook{Format: webhook.Slack}, notice("**结果：**正常\n\n- 6*7*8\n- [a](https://example.com)\n\n```\nb\n```\n\n> c"))
	const want = `{"blocks":[{"type":"rich_text","elements":[{"type":"rich_text_section","elements":[` +
		`{"type":"text","text":"结果：","style":{"bold":true}},{"type":"text","text":"正常\n\n• 6*7*8\n• "},{"type":"link","text":"a","url":"https://example.com"}]},` +
		`{"type":"rich_text_preformatted","elements":[{"type":"text","text":"b"}]},` +
		`{"type":"rich_text_quote","elements":[{"type":"text","text":"c"}]}]}],"mrkdwn":false,`
	if !strings.HasPrefix(r.body, want) {
		t.Errorf("got %s", r.body)
	}
}

func TestALongAnswerIsFormattedForSlackToo(t *testing.T) {
	r := send(t, webhook.Hook{Format: webhook.Slack}, notice(strings.Repeat("**a** "+strings.Repeat("word ", 200)+"\n\n", 30)))
	expect.Equal(t, "the bold words", strings.Count(r.body, `{"type":"text","text":"a","style":{"bold":true}}`), 30)
}

type slackElement struct {
	Text   string
	Blocks []slackElement
}

func TestBlocksThatSlackRefusesAreLeftOut(t *testing.T) {
	posted := make(chan string, 2)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var payload slackElement
		if json.NewDecoder(r.Body).Decode(&payload) != nil || payload.Blocks != nil {
			http.Error(w, "invalid_blocks", http.StatusBadRequest)
			return
		}
		posted <- payload.Text
	}))
	defer server.Close()
	if err := sendTo(t, server.URL, webhook.Hook{Format: webhook.Slack}, notice("**hi**")); err != nil || len(posted) != 1 || <-posted != "**hi**" {
		t.Errorf("got %v, want the answer once, as typed", err)
	}
}

func TestNoAnswerBecomesAHugeRequest(t *testing.T) {
	for _, format := range formats {
		answers.StaysInStep(t, 4, func(text string) int { return len(send(t, webhook.Hook{Format: format}, answer(text)).shown(t)) })
	}
}
