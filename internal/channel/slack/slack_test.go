package slack_test

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/rouse/rouse/internal/channel"
	"github.com/rouse/rouse/internal/channel/chat"
	"github.com/rouse/rouse/internal/channel/slack"
	"github.com/rouse/rouse/internal/rules/relay"
	"github.com/rouse/rouse/internal/testkit/chattest"
	"github.com/rouse/rouse/internal/testkit/expect"
	"github.com/rouse/rouse/internal/testkit/must"
	"github.com/rouse/rouse/internal/testkit/slackapi"
	"github.com/rouse/rouse/internal/text/secret"
	"github.com/rouse/rouse/wake"
)

const (
	alice, bob, team = slackapi.Alice, slackapi.Bob, slackapi.Team
	toAlice, toTeam  = "slack:" + alice, "slack:" + team
	listedBot        = "B0LISTED"
)

var direct = slackapi.Direct(alice)

func config(api *slackapi.Server) chat.Config {
	return chat.Config{
		Kind: "slack", Agent: "demo", Tokens: []secret.Text{secret.New(slackapi.AppToken), secret.New(slackapi.BotToken)}, APIURL: api.URL,
		Operators: []string{alice}, Bots: []string{listedBot}, Chats: []chat.Chat{{ID: team}},
	}
}

func answer(to wake.Address, text string) wake.Delivery {
	return wake.Delivery{ID: "msg_1", Kind: "answer", Agent: "demo", To: to, Text: text}
}

func TestItPassesTheSuiteOfAllChats(t *testing.T) {
	chattest.Run(t, func(t *testing.T) chattest.Rig { return slackapi.Rig(t) })
}

func TestAnIDIsReadInAnyCaseAndANameIsRefused(t *testing.T) {
	for _, tt := range []struct {
		parse       func(string) (string, error)
		typed, want string
	}{
		{slack.Service.UserID, "u012ab3cd", "U012AB3CD"},
		{slack.Service.UserID, "WABCDEFGH", "WABCDEFGH"},
		{slack.Service.UserID, "ursula", "not a name"},
		{slack.Service.UserID, slackapi.BotToken, "not a name"},
		{slack.Service.UserID, "C01", "under chats"},
		{slack.Service.ChatID, "G01", "G01"},
		{slack.Service.ChatID, "general", "not its name"},
		{slack.Service.ChatID, "#ci2", "not its name"},
		{slack.Service.ChatID, "D01", "under operators"},
		{slack.Service.ThreadID, "1700000000.0001", "timestamp"},
	} {
		got, err := tt.parse(tt.typed)
		if got != tt.want && (err == nil || !strings.Contains(err.Error(), tt.want) || strings.Contains(err.Error(), tt.typed+" ")) {
			t.Errorf("%q gave %q and %v, want %q", tt.typed, got, err, tt.want)
		}
	}
}

func TestTheManifestHasTheScopesThatDoctorAsksForAndNoOthers(t *testing.T) {
	var manifest struct {
		OAuth struct{ Scopes struct{ Bot []string } } `json:"oauth_config"`
	}
	page := must.Get(os.ReadFile("../../../docs/channels/chats.md"))
	must.Do(t, json.Unmarshal(regexp.MustCompile("(?s)```json\n(\\{\n  \"display_information\".*?)```").FindSubmatch(page)[1], &manifest))
	api, all := slackapi.Start(t), manifest.OAuth.Scopes.Bot
	adapter := slack.Service.Connect(config(api))
	api.Grant(all...)
	must.Do(t, adapter.Probe(t.Context()))
	for i, scope := range all {
		api.Grant(slices.Delete(slices.Clone(all), i, i+1)...)
		err := adapter.Probe(t.Context())
		expect.Error(t, err, "lacks "+scope+" (", "install the app again")
		_, works := errors.AsType[channel.Caution](err)
		expect.Equal(t, "works without "+scope, works, scope != "chat:write" && !strings.HasPrefix(scope, "im:"))
	}
	api.AwaitSockets(0, 0)
}

func TestDoctorNamesAWrongTokenOperatorOrChannel(t *testing.T) {
	api := slackapi.Start(t)
	cfg := config(api)
	cfg.Tokens[0] = secret.New("xapp-1-wrong")
	expect.Error(t, slack.Service.Connect(cfg).Probe(t.Context()), "channels.slack.appTokenEnv")
	cfg = config(api)
	cfg.Operators = []string{"U0NOBODY"}
	adapter := slack.Service.Connect(cfg)
	expect.Error(t, adapter.Probe(t.Context()), "no member U0NOBODY")
	must.Do(t, adapter.ProbeChat(t.Context(), chat.Chat{ID: team}))
	expect.Error(t, adapter.ProbeChat(t.Context(), chat.Chat{ID: "C0NOWHERE"}), "not a member", "/invite")
	api.Grant("chat:write")
	expect.Error(t, adapter.ProbeChat(t.Context(), chat.Chat{ID: team}), "add the scope channels:history")
}

func TestAnAnswerIsFormattedAndUnfurlsNothing(t *testing.T) {
	api := slackapi.Start(t)
	must.Do(t, slack.Service.New(config(api)).Deliver(t.Context(), answer(toTeam, "**6*7*8** in app/__main__.py, see [this](https://example.com/a) &lt;")))
	if p := api.Posts(1)[0]; p.Text != "6*7*8 in app/__main__.py, see this &lt;" || p.Unfurls {
		t.Errorf("got %+v", p)
	}
}

func TestARequestWhoseBlocksAreRefusedGoesAsTextAndKeepsItsButtons(t *testing.T) {
	api := slackapi.Start(t)
	api.Refuse("chat.postMessage", "invalid_blocks")
	d := answer(toAlice, "```\ncurl https://example.com > <!here>\n```")
	d.Kind, d.Approval = "approval", 7
	ids, err := slack.Service.New(config(api)).Post(t.Context(), relay.Parcel{Delivery: d})
	must.Do(t, err)
	posts := api.Posts(2)
	if p := posts[0]; len(ids) != 2 || p.Text != "curl https://example.com > <!here>" || p.Notifies || p.Unfurls || len(posts[1].Buttons) != 3 {
		t.Errorf("got %q for %+v", ids, posts)
	}
}

func TestAFaultOfSlacksIsTriedAgainAndAnEmptyFileIsNamed(t *testing.T) {
	api := slackapi.Start(t)
	c, files := slack.Service.New(config(api)), []wake.File{chattest.File("a.txt", "a"), chattest.File("empty.txt", "")}
	api.Refuse("files.completeUploadExternal", "internal_error")
	_, err := c.Post(t.Context(), relay.Parcel{Delivery: answer(toAlice, "here"), Files: files})
	if said, _ := errors.AsType[*wake.DeliveryError](err); said == nil || said.Permanent {
		t.Fatalf("got %v", err)
	}
	must.Get(c.Post(t.Context(), relay.Parcel{Delivery: answer(toAlice, "here"), Files: files}))
	posts := api.Posts(3)
	expect.Equal(t, "the posts", []any{len(posts), posts[0].Text, posts[1].File}, []any{3, "here", "a"})
	expect.Text(t, posts[2].Text, "empty.txt could not be sent")
}

func TestAPostWhoseResponseWasLostIsNotMadeAgainAfterARestart(t *testing.T) {
	for _, to := range []wake.Address{toAlice, toTeam + "/" + slackapi.Opening} {
		api, d := slackapi.Start(t), answer(to, "once")
		d.Time = time.Now()
		api.LoseResponse("chat.postMessage")
		expect.Error(t, slack.Service.New(config(api)).Deliver(t.Context(), d), "504")
		c := slack.Service.New(config(api))
		expect.Equal(t, "the ids", must.Get(c.Post(t.Context(), relay.Parcel{Delivery: d})), []string{api.Posts(1)[0].TS})

		d.ID = "msg_2"
		must.Do(t, c.Deliver(t.Context(), d))
		api.Grant("chat:write")
		d.ID = "msg_3"
		must.Do(t, c.Deliver(t.Context(), d))
		expect.Equal(t, "the posts, with two others of the same text", len(api.Posts(0)), 3)
	}
}

func TestTheSignOfWorkIsOnTheMessageThatWasHeardAndGoesWithTheTurn(t *testing.T) {
	w := listen(t)
	called := w.api.Write(team, "", slackapi.Typed(bob, "hello", true))
	w.next()
	w.api.Write(team, "", slackapi.Typed(alice, "small talk", false))
	w.api.Acknowledged()
	for to, want := range map[wake.Address]string{toTeam: called, toTeam + "/" + slackapi.Opening: slackapi.Opening} {
		ctx, cancel := context.WithCancel(t.Context())
		go w.channel.Typing(ctx, to)
		_, got := w.api.AwaitWorking()
		expect.Equal(t, "the message", got, want)
		cancel()
		w.api.AwaitIdle()
	}
}
