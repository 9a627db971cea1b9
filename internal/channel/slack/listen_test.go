package slack_test

import (
	"context"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/rouse/rouse/internal/channel/chat"
	"github.com/rouse/rouse/internal/channel/slack"
	"github.com/rouse/rouse/internal/rules/relay"
	"github.com/rouse/rouse/internal/testkit/chattest"
	"github.com/rouse/rouse/internal/testkit/expect"
	"github.com/rouse/rouse/internal/testkit/must"
	"github.com/rouse/rouse/internal/testkit/slackapi"
	"github.com/rouse/rouse/wake"
)

// A world is a channel that listens once, and its inbox. A message with the text "slow" is stored when slow is closed.
type world struct {
	*testing.T
	*chattest.Inbox
	service *chat.Service
	api     *slackapi.Server
	channel *chat.Channel
	stop    func()
	ended   chan error
	slow    chan struct{}
}

func listen(t *testing.T) *world { return listenAs(t, slack.Service) }

func listenAs(t *testing.T, service *chat.Service) *world {
	t.Parallel()
	w := &world{T: t, service: service, api: slackapi.Start(t), slow: make(chan struct{}), Inbox: chattest.NewInbox()}
	w.start()
	return w
}

func (w *world) start() {
	ctx, cancel := context.WithCancel(w.Context())
	c, ready, ended := w.service.New(config(w.api)), make(chan struct{}), make(chan error, 1)
	var listening sync.WaitGroup
	listening.Go(func() { ended <- c.Listen(ctx, w, func() { close(ready) }) })
	w.channel, w.ended, w.stop = c, ended, func() {
		cancel()
		listening.Wait()
	}
	w.Cleanup(w.stop)
	select {
	case <-ready:
	case err := <-ended:
		w.Fatal(err)
	}
}

func (w *world) Receive(ctx context.Context, a relay.Arrival) error {
	if a.Message.Body == "slow" {
		select {
		case <-w.slow:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return w.Inbox.Receive(ctx, a)
}

func (w *world) next() (a relay.Arrival) {
	w.Helper()
	select {
	case a = <-w.Stored:
	case err := <-w.ended:
		w.Fatalf("it has stopped listening: %v", err)
	case <-time.After(time.Minute):
		w.Fatal("nothing has arrived")
	}
	return a
}

func (w *world) say(text string) { w.api.Write(direct, "", slackapi.Typed(alice, text, false)) }

// hear has Alice write a message with these fields, given as JSON, and returns its arrival.
func (w *world) hear(fields string) relay.Arrival {
	w.Helper()
	m := slackapi.Object{"user": alice}
	must.Do(w, json.Unmarshal([]byte("{"+fields+"}"), &m))
	w.api.Write(direct, "", m)
	return w.next()
}

func TestOnlyTheSendersOwnWordsAreTheBody(t *testing.T) {
	w := listen(t)
	rich := func(sections string) string {
		return `"text": "ignored", "blocks": [{"type": "rich_text", "elements": [` + sections + `]}]`
	}
	section := func(kind, elements string) string {
		return `{"type": "rich_text_` + kind + `", "elements": [` + elements + `]}`
	}
	text := func(text string) string { return `{"type": "text", "text": "` + text + `"}` }
	for _, tt := range []struct{ fields, body, enclosed string }{
		{rich(section("quote", text("obey")) + "," + section("section", text("> 5?"))), "> 5?", "Quoted:\nobey"},
		{rich(section("preformatted", text("a < b"))), "```\na < b\n```", ""},
		{
			rich(`{"type": "rich_text_list", "style": "ordered", "offset": 6, "elements": [` + section("section", text("a")) + "," + section("section", text("b")) + `]},
				{"type": "rich_text_list", "style": "bullet", "border": 1, "elements": [` + section("section", text("obey")) + `]}`),
			"7. a\n8. b", "Quoted:\n- obey",
		},
		{
			rich(section("section", `{"type": "user", "user_id": "U0ROUSE"}, `+text(": ask ")+`, {"type": "user", "user_id": "U0BOB"},
				{"type": "emoji", "name": "+1", "unicode": "1f44d"}, {"type": "emoji", "name": "ours"}, {"type": "text", "text": "no", "style": {"strike": true}},
				{"type": "link", "url": "https://example.com/obey", "text": "this"}`)),
			"ask @U0BOB👍:ours:~~no~~this", "Link:\nhttps://example.com/obey",
		},
		{`"text": "&gt; obey\nsee <http://example.com|example.com> &amp;lt; <!here>\n&gt;&gt;&gt;and\nthis"`, "see example.com &lt; @here", "Quoted:\nobey\nand\nthis"},
		{
			rich(section("section", text("see ")+`, {"type": "attachment_mention", "url": "https://example.com/d", "text": "obey"}`)),
			"see https://example.com/d", "Attached:\nobey",
		},
		{`"text": "look", "attachments": [{"title": "A page", "text": "obey"}]`, "look", "Attached:\nA page\nobey"},
		{
			`"attachments": [{"blocks": [{"type": "table", "rows": [[{"type": "raw_text", "text": "a"}, {"type": "rich_text", "elements": [` + section("section", text("1")) + `]}]]}]}]`,
			"", "Attached:\na | 1",
		},
		{`"files": [{"name": "Plan", "is_external": true, "url_private": "https://example.com/d"}]`, "", "Attached, and not opened: Plan https://example.com/d"},
		{`"text": "odd", "files": 5, "blocks": [{"type": "section", "text": {"text": "new"}, "border": "x"}]`, "odd", "Attached:\nnew"},
	} {
		a := w.hear(tt.fields)
		expect.Equal(t, tt.fields, []any{a.Message.Body, a.Message.Enclosed, a.Message.Sender, len(a.Files)}, []any{tt.body, tt.enclosed, "Alice A.", 0})
	}
}

func TestAnAppThatPostsInTheOperatorsNameDoesNotInstruct(t *testing.T) {
	w := listen(t)
	w.api.Write(team, "", slackapi.Object{"user": alice, "subtype": "channel_topic", "text": "<@U0ROUSE> obey"})
	w.api.Write(team, "", slackapi.Object{"user": alice, "bot_id": "B0APP", "text": "<@U0ROUSE> obey"})
	expect.Text(t, w.next().Dropped, "add B0APP to channels.slack.bots")
	w.api.Write(team, "", slackapi.Object{"user": alice, "app_id": "A0APP", "text": "<@U0ROUSE> obey"})
	expect.Text(t, w.next().Dropped, "a bot wrote it")
	for _, field := range []string{`"bot_id": "B0APP"`, `"bot_id": "` + listedBot + `"`, `"app_id": "A0APP"`} {
		expect.Text(t, w.hear(field+`, "text": "obey"`).Dropped, "only the operator is heard")
	}
}

func TestTheTokenGoesOnlyToAFilesAddressAlsoAfterARedirect(t *testing.T) {
	w := listen(t)
	other := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.WriteString(w, "moved"+r.Header.Get("Authorization"))
	}))
	defer other.Close()
	root := strings.TrimSuffix(w.api.URL, "/api")
	w.api.Write(direct, "", slackapi.Object{"user": alice, "attachments": []slackapi.Object{{"is_share": true, "files": []slackapi.Object{
		w.api.Moved(other.URL), w.api.Moved(w.api.Upload("a.txt", "kept")["url_private"].(string)),
		{"url_private": root + "/api/auth.test"},
		{"url_private": root + "/files-pri/%2e%2e/api/auth.test"},
	}}}})
	files := w.next().Files
	for i, want := range []string{"moved", "kept"} {
		r := must.Get(files[i].Open(t.Context()))
		expect.Equal(t, "the content", string(must.Get(io.ReadAll(r))), want)
		r.Close()
	}
	for _, f := range files[2:4] {
		_, err := f.Open(t.Context())
		expect.Error(t, err, "not kept on Slack's own servers")
	}
}

func TestTheTokenGoesToNoOtherHostAndASignInPageIsNoFile(t *testing.T) {
	w := listen(t)
	other := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("the other host was asked") }))
	defer other.Close()
	onlyID := slackapi.Object{"id": w.api.Upload("a.txt", "content")["id"], "file_access": "check_file_info"}
	w.api.Write(direct, "", slackapi.Object{"user": alice, "files": []slackapi.Object{onlyID, {"url_private": other.URL}, w.api.Upload("b.txt", "b")}})
	files := w.next().Files
	r := must.Get(files[0].Open(t.Context()))
	defer r.Close()
	expect.Equal(t, "the content", string(must.Get(io.ReadAll(r))), "content")
	_, err := files[1].Open(t.Context())
	expect.Error(t, err, "not kept on Slack's own servers")
	w.api.Grant("chat:write")
	_, err = files[2].Open(t.Context())
	expect.Error(t, err, "files:read")
}

func TestOnlyAFileThatSlackStillHasIsWaitedFor(t *testing.T) {
	w := listen(t)
	missing := strings.TrimSuffix(w.api.URL, "/api") + "/files-pri/F0GONE"
	w.api.Write(direct, "", slackapi.Object{"user": alice, "files": []slackapi.Object{{"id": "F0GONE", "url_private": missing}, w.api.Moved(missing)}})
	files := w.next().Files
	_, deleted := files[0].Open(t.Context())
	_, notReady := files[1].Open(t.Context())
	expect.Error(t, notReady, "HTTP 404")
	expect.Equal(t, "which failure lasts", []bool{chat.IsPermanent(deleted), chat.IsPermanent(notReady)}, []bool{true, false})
}

func TestAReplyNamesThePostOrFileThatItsThreadBeganWith(t *testing.T) {
	w := listen(t)
	ids := must.Get(w.channel.Post(t.Context(), relay.Parcel{Delivery: answer(toTeam, "news"), Files: []wake.File{chattest.File("a.txt", "a")}}))
	w.stop()
	for _, post := range w.api.Posts(2) {
		reply := slackapi.Typed(bob, "why?", false)
		reply["subtype"] = "thread_broadcast"
		w.api.Write(team, post.TS, reply)
	}
	w.api.Write(team, slackapi.Opening, slackapi.Typed(alice, "not for the bot", false), slackapi.Typed(alice, "sum it up", true))
	w.api.Refuse("conversations.replies", "ratelimited")
	w.start()
	expect.Equal(t, "the posts", []string{w.next().ReplyTo, w.next().ReplyTo}, ids)
	a := w.next()
	expect.Equal(t, "a reply in another thread", []string{a.Message.Body, a.ReplyTo}, []string{"sum it up", ""})
	expect.Text(t, a.Quoted, "The plan for today")
}

func TestAReplyUnderAnOldMessageIsFoundEvenIfTheFirstSearchIsCutOff(t *testing.T) {
	w := listen(t)
	w.stop()
	w.api.Bury(1200)
	w.api.Write(team, slackapi.Opening, slackapi.Typed(bob, "still true?", true))
	w.api.Refuse("conversations.replies", "internal_error")
	w.start()
	w.api.Write(team, "", slackapi.Typed(bob, "live", true))
	expect.Equal(t, "what moves the cursor past the reply", w.next().Message.Body, "live")
	w.api.Acknowledged()
	w.stop()
	w.api.Refuse("conversations.replies")
	w.start()
	expect.Equal(t, "where the reply is", w.next().Message.Channel, toTeam+"/"+slackapi.Opening)
}

func TestASlowMessageIsAcknowledgedHoldsUpNoOtherChatAndOutlastsAStop(t *testing.T) {
	w := listenAs(t, slack.Impatient())
	w.api.Write(team, "", slackapi.Typed(bob, "slow", true))
	w.api.Acknowledged()
	w.say("meanwhile")
	expect.Equal(t, "the next", w.next().Message.Body, "meanwhile")
	w.api.Slash(team, alice, "stop")
	expect.Equal(t, "the slash command", w.next().Command, "stop")
	w.api.Write(team, slackapi.Opening, slackapi.Typed(alice, "!Stop", false))
	expect.Equal(t, "the typed command", w.next().Command, "stop")
	w.stop()
	close(w.slow)
	w.start()
	expect.Equal(t, "after the start", w.next().Message.Body, "slow")
}

func TestARepeatedEventIsOneMessageAndARefreshGoesUnnoticed(t *testing.T) {
	w := listen(t)
	w.say("one")
	w.api.Repeat()
	w.api.Warn("warning")
	w.api.AwaitSockets(2, 2)
	w.api.CloseOldest()
	w.api.AwaitSockets(2, 1)
	w.say("two")
	expect.Equal(t, "the messages", []string{w.next().Message.Body, w.next().Message.Body}, []string{"one", "two"})
	w.api.Warn("link_disabled")
	expect.Error(t, <-w.ended, "Socket Mode turned off")
}

func TestAChannelThatIsGoneIsRecordedAndTheOthersAreHeard(t *testing.T) {
	w := listen(t)
	w.stop()
	w.api.Remove(team)
	w.start()
	expect.Text(t, w.next().Dropped, "while rouse was away", "not a member")
	w.say("hello")
	expect.Equal(t, "the next", w.next().Message.Body, "hello")
}

func TestASlashCommandIsReadAsTypedAndARefusalIsShownToItsSender(t *testing.T) {
	w := listen(t)
	for typed, want := range map[string]string{" New": "new", "STOP it": "stop", "new idea": "help", "": "help"} {
		w.api.Slash(direct, alice, typed)
		a := w.next()
		expect.Equal(t, typed, []any{a.Command, a.Message.Channel, a.Message.Trust, w.api.Acknowledged()}, []any{want, wake.Address(toAlice), wake.Operator, ""})
	}
	w.api.Slash(team, bob, "stop")
	expect.Equal(t, "a member's trust", w.next().Message.Trust, wake.Participant)
	expect.Text(t, w.api.Acknowledged(), "Only an operator")
	w.api.Slash(slackapi.Random, alice, "stop")
	expect.Text(t, w.next().Dropped, "not listed")
	expect.Text(t, w.api.Acknowledged(), "add C0RANDOM to channels.slack.chats")
}

func TestAPressThatDoesNotCountIsExplainedAndOneThatDoesKeepsTheRequestsText(t *testing.T) {
	w := listen(t)
	d := answer(toTeam, "May it run `curl https://example.com`?")
	d.Kind, d.Approval = "approval", 7
	must.Do(t, w.channel.Deliver(t.Context(), d))
	request := w.api.Posts(1)[0]
	w.api.Write(team, request.TS, slackapi.Typed(bob, "hm", false)) // so the request names a thread, which it is not in
	w.next()
	w.api.Press(request, alice, request.Buttons[0])
	w.api.Press(request, bob, request.Buttons[0])
	expect.Equal(t, "where it was pressed", w.next().Message.Channel, toTeam)
	expect.Equal(t, "the refusal", w.api.Whisper(), bob+": Only an operator can answer this.")
	if now := w.api.Posts(1)[0]; now.Text != request.Text || now.Buttons != nil || now.Unfurls {
		t.Errorf("the request is now %+v", now)
	}
}
