package telegram_test

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"unicode/utf16"

	"pgregory.net/rapid"

	"github.com/rouse/rouse/internal/channel"
	"github.com/rouse/rouse/internal/rules/relay"
	"github.com/rouse/rouse/internal/testkit/botapi"
	"github.com/rouse/rouse/internal/testkit/expect"
	"github.com/rouse/rouse/wake"
)

func answer(text string) wake.Delivery {
	return wake.Delivery{ID: "d_1", Kind: "answer", Agent: "demo", To: "telegram:11", Text: text}
}

func deliver(t *testing.T, text string) []botapi.Message {
	t.Helper()
	c, api := start(t)
	if err := c.Deliver(t.Context(), answer(text)); err != nil {
		t.Fatal(err)
	}
	return api.Sent(1)
}

func texts(sent []botapi.Message) (all []string) {
	for _, m := range sent {
		all = append(all, m.Text)
	}
	return all
}

// formatting lists each entity with the text that it covers.
func formatting(m botapi.Message) string {
	var all []string
	units := utf16.Encode([]rune(m.Text))
	for _, e := range m.Entities {
		all = append(all, fmt.Sprintf("%s[%s]%s", e.Type, string(utf16.Decode(units[e.Offset:e.Offset+e.Length])), e.URL+e.Language))
	}
	return strings.Join(all, " ")
}

func TestMarkdownBecomesTextAndFormatting(t *testing.T) {
	for _, tt := range []struct{ markdown, text, formatting string }{
		{"😀 **bold** _it_ ~~no~~ `a<b`", "😀 bold it no a<b", "bold[bold] italic[it] strikethrough[no] code[a<b]"},
		{"**结果：**正常", "结果：正常", "bold[结果：]"},
		{"5~9 °C, 20~40 mm, 6*7*8, app/__main__.py", "5~9 °C, 20~40 mm, 6*7*8, app/__main__.py", ""},
		{"# Title\r\n\r\none\r\ntwo", "Title\n\none\ntwo", "bold[Title]"},
		{"**run `make` first**", "run make first", "bold[run ] code[make] bold[ first]"},
		{"```go\n@x := `&amp;`\n```", "@x := `&amp;`", "pre[@x := `&amp;`]go"},
		{"```ls -l\npwd\n```", "ls -l\npwd", "pre[ls -l\npwd]"},
		{"- a\n  - b\n- c\n\n3. d\n4. e", "• a\n    • b\n• c\n\n3. d\n4. e", ""},
		{"> a\n> > *b*\n\nc", "a\n\nb\n\nc", "blockquote[a\n\nb] italic[b]"},
		{"[the `doc`](https://example.com/?a=1&amp;b)", "the doc", "text_link[the ]https://example.com/?a=1&b text_link[doc]https://example.com/?a=1&b"},
		{"see https://example.com/@a_b_c.", "see https://example.com/@a_b_c.", "text_link[https://example.com/@a_b_c]https://example.com/@a_b_c"},
		{"[main](cmd/main.go) ![](https://example.com/a.png)", "main (cmd/main.go) https://example.com/a.png", "text_link[https://example.com/a.png]https://example.com/a.png"},
		{`2 * 3 < 7 & snake_case_name \*x\* &lt; \&lt; **open`, `2 * 3 < 7 & snake_case_name *x* &lt; \&lt; **open`, ""},
		{"<b>x</b> me@example.com\n\n<script>\nalert(1)\n</script>", "<b>x</b> me@example.com\n\n<script>\nalert(1)\n</script>", ""},
		{"| a | b |\n|---|---|\n| 1 | 2 |", "| a | b |\n|---|---|\n| 1 | 2 |", ""},
		{"[only]: a-definition", "[only]: a-definition", ""},
	} {
		sent := deliver(t, tt.markdown)
		if len(sent) != 1 || sent[0].Text != tt.text || formatting(sent[0]) != tt.formatting {
			t.Errorf("%q gave %q with %q, want %q with %q", tt.markdown, texts(sent), formatting(sent[0]), tt.text, tt.formatting)
		}
	}
}

func TestAnAnswerMentionsNobody(t *testing.T) {
	m := deliver(t, "@alice, @**bob** &#64;carol \\@dave <i>@erin</i> [you](tg://user?id=1) <tg://user?id=2> [@frank](x)")[0]
	if len(m.Mentions) > 0 || !strings.HasPrefix(m.Text, "@\u2060alice") {
		t.Errorf("%q mentions %q", m.Text, m.Mentions)
	}
}

func TestALongAnswerIsSplitAtTheBestPlace(t *testing.T) {
	long := strings.Repeat("a", 3000)
	short := strings.Repeat("b", 1000)
	for name, tt := range map[string]struct {
		text string
		want []string
	}{
		"not if it just fits": {strings.Repeat("😀", 2048), []string{strings.Repeat("😀", 2048)}},
		"a paragraph":         {long + "\n\n" + short + "\n" + short, []string{long, short + "\n" + short}},
		"a line":              {long + "\n" + short + " " + short, []string{long, short + " " + short}},
		"before code":         {long + "\n```\n" + short + "\n\n" + short + "\n```", []string{long, short + "\n\n" + short}},
		"a word":              {long + " " + long, []string{long, long}},
		"a whole character":   {"a" + strings.Repeat("😀", 2048), []string{"a" + strings.Repeat("😀", 2047), "😀"}},
	} {
		if got := texts(deliver(t, tt.text)); !slices.Equal(got, tt.want) {
			t.Errorf("%s: got %.40q, want %.40q", name, got, tt.want)
		}
	}
}

func TestFormattingSurvivesASplit(t *testing.T) {
	for _, tt := range []struct {
		markdown, entity string
		want             int
	}{
		{"```sh\n" + strings.Repeat("  echo hello\n", 500) + "```", "pre", 2},
		{strings.Repeat("**x** ", 250), "bold", 250},
		{strings.Repeat("[x](https://example.com/"+strings.Repeat("p", 500)+") ", 40), "text_link", 40},
	} {
		got := 0
		for _, m := range deliver(t, tt.markdown) {
			got += strings.Count(formatting(m), tt.entity+"[")
		}
		if got != tt.want {
			t.Errorf("got %d of %s, want %d", got, tt.entity, tt.want)
		}
	}
}

func TestAHugeAnswerIsSentWholeAsItWasTyped(t *testing.T) {
	text := strings.Repeat("**word** ", 10_000)
	if got := strings.Join(texts(deliver(t, text)), " "); got != strings.TrimSpace(text) {
		t.Errorf("got %d bytes that start %.30q", len(got), got)
	}
}

func TestNoMarkupIsRefusedLostOrAMention(t *testing.T) {
	const filler = "ж"
	pieces := []string{
		"*", "**", "_", "~~", "`", "\n```\n", "\n", "\n\n", "\n> ", "\n- ", "\n1. ", "\n# ", "    ", " ", "\\", "[", "]", "![",
		"](https://example.com/a)", "](tg://user?id=1)", " https://example.com/@b ", "<b>", "<!--", "&amp;", "&#64;", "@", "name",
		"😀", "\x00", "\xff", "\r", strings.Repeat("😀", 700), strings.Repeat("*a* ", 60), " " + filler + " ",
	}
	api := botapi.Start(t)
	api.Open(operator)
	calls := make(chan struct{}, 1000)
	counter := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		calls <- struct{}{}
		api.ServeHTTP(w, r)
	}))
	defer counter.Close()
	c := open(counter.URL, botapi.Token)
	markup := rapid.SliceOfN(rapid.SampledFrom(pieces), 10, 60)
	for seed := range 300 {
		text := filler + "\n\n" + strings.Join(markup.Example(seed), "") + "\n\n" + filler
		before := len(api.Sent(0))
		if err := c.Deliver(t.Context(), answer(text)); err != nil {
			t.Fatalf("%q: %v", text, err)
		}
		sent := api.Sent(0)[before:]
		if len(calls) != len(sent) {
			t.Fatalf("%q took %d calls for %d messages", text, len(calls), len(sent))
		}
		for _, m := range sent {
			<-calls
			if len(m.Mentions) > 0 {
				t.Fatalf("%q mentions %q", text, m.Mentions)
			}
		}
		if got := strings.Join(texts(sent), ""); strings.Count(got, filler) != strings.Count(text, filler) {
			t.Fatalf("%q lost words in %q", text, got)
		}
	}
}

func TestFormattingThatIsRefusedAnywayIsLeftOut(t *testing.T) {
	c, api := start(t)
	api.Refuse("sendMessage", &botapi.Error{Code: 400, Description: "Bad Request: ENTITIES_TOO_LONG"})
	if err := c.Deliver(t.Context(), answer("**see** `@all` [this](https://example.com/)")); err != nil {
		t.Fatal(err)
	}
	if m := api.Sent(1)[0]; m.Text != "see @\u2060all this\nhttps://example.com/" || len(m.Entities) > 0 {
		t.Errorf("got %+v", m)
	}
}

func TestWhatWasGivenUpIsNotSentWithTheNextAnswer(t *testing.T) {
	c, api := start(t)
	api.Block(operator)
	expect.Error(t, c.Deliver(t.Context(), answer("first")), "unblock")
	api.Open(operator)
	next := answer("second")
	next.ID = "d_2"
	if err := c.Deliver(t.Context(), next); err != nil {
		t.Fatal(err)
	}
	if got := texts(api.Sent(1)); !slices.Equal(got, []string{"second"}) {
		t.Errorf("got %q", got)
	}
}

func TestAFailureIsPermanentOnlyIfTheChatIsOutOfReach(t *testing.T) {
	for _, tt := range []struct {
		refusal   botapi.Error
		permanent bool
		says      string
	}{
		{botapi.Error{Code: 400, Description: "Bad Request: chat not found"}, true, "chat not found"},
		{botapi.Error{Code: 400, Description: "Bad Request: group chat was upgraded", MigrateTo: -1009}, true, "add -1009"},
		{botapi.Error{Code: 403, Description: "Forbidden: bot was kicked"}, true, "add it to the group"},
		{botapi.Error{Code: 401, Description: "Unauthorized"}, false, "check the token"},
		{botapi.Error{Code: 404, Description: "Not Found"}, false, "check the token"},
		{botapi.Error{Code: 502, Description: "Bad Gateway"}, false, "Bad Gateway"},
	} {
		c, api := start(t)
		api.Refuse("sendMessage", &tt.refusal, &tt.refusal)
		err := c.Deliver(t.Context(), answer("**hi**"))
		expect.Error(t, err, tt.says)
		if channel.Verdict(err).Permanent != tt.permanent {
			t.Errorf("%v: want permanent to be %v", err, tt.permanent)
		}
	}
}

func TestAProxysRefusalIsRetried(t *testing.T) {
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusForbidden) }))
	defer proxy.Close()
	if err := open(proxy.URL, botapi.Token).Deliver(t.Context(), answer("hi")); err == nil || channel.Verdict(err).Permanent {
		t.Errorf("got %v, want an error that is retried", err)
	}
}

func TestAChatThatIsNoLongerListedGetsNothing(t *testing.T) {
	c, api := start(t)
	api.Open(stranger)
	d := answer("private")
	d.To = "telegram:22"
	if err := c.Deliver(t.Context(), d); !channel.Verdict(err).Permanent || len(api.Sent(0)) > 0 {
		t.Errorf("got %v, and sent %v", err, api.Sent(0))
	}
}

func TestAnAnswerForTheGeneralTopicNamesNone(t *testing.T) {
	c, api := start(t)
	d := answer("hi")
	d.To = "telegram:-100/1"
	if err := c.Deliver(t.Context(), d); err != nil || api.Sent(1)[0].Topic != 0 {
		t.Errorf("got %v, and sent %+v", err, api.Sent(0))
	}
}

func TestAGroupThatBecameASupergroupSaysWhereItWent(t *testing.T) {
	c, api := start(t)
	api.Migrate(group, -1009)
	d := answer("**hi**")
	d.To = "telegram:-100"
	got := channel.Verdict(c.Deliver(t.Context(), d))
	if moved, ok := errors.AsType[*relay.MovedError](got.Err); !ok || moved.To != "telegram:-1009" || !got.Permanent {
		t.Errorf("got %+v", got)
	}
	in := &inbox{}
	drain(t, c, api, in)
	for _, a := range in.got {
		if a.Message.Channel != "telegram:-100" || a.MovedTo != "telegram:-1009" {
			t.Errorf("got %+v", a)
		}
	}
	in.wantBodies(t, "", "")
}
