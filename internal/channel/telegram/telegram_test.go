package telegram_test

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"

	"github.com/rouse/rouse/internal/channel"
	"github.com/rouse/rouse/internal/channel/chat"
	"github.com/rouse/rouse/internal/channel/telegram"
	"github.com/rouse/rouse/internal/rules/relay"
	"github.com/rouse/rouse/internal/testkit/botapi"
	"github.com/rouse/rouse/internal/testkit/chattest"
	"github.com/rouse/rouse/internal/testkit/expect"
	"github.com/rouse/rouse/internal/testkit/must"
	"github.com/rouse/rouse/internal/text/secret"
	"github.com/rouse/rouse/wake"
)

const (
	operator = 11
	stranger = 22
	group    = -100
)

func open(apiURL, token string) *chat.Channel { return telegram.Service.New(config(apiURL, token)) }

func config(apiURL, token string) chat.Config {
	return chat.Config{
		Kind: "telegram", Agent: "demo", Tokens: []secret.Text{secret.New(token)}, APIURL: apiURL,
		Operators: []string{"11"}, Chats: []chat.Chat{{ID: "-100"}},
	}
}

func start(t *testing.T) (*chat.Channel, *botapi.Server) {
	t.Helper()
	api := botapi.Start(t)
	api.Open(operator)
	api.Open(group)
	return open(api.URL, botapi.Token), api
}

func TestItPassesTheSuiteOfAllChats(t *testing.T) {
	chattest.Run(t, func(t *testing.T) chattest.Rig { return botapi.Rig(t) })
}

func TestOnlyListedChatsResolveAndOnlyAnOperatorsIsPrivate(t *testing.T) {
	c, _ := start(t)
	for to, want := range map[wake.Address]bool{"telegram:11": true, "telegram:11/3": false, "telegram:-100": false, "telegram:-100/7": false} {
		if private, err := c.Resolve(to); err != nil || private != want {
			t.Errorf("Resolve(%s) = %v, %v; want %v", to, private, err, want)
		}
	}
	for to, want := range map[wake.Address]string{
		"telegram:22":     "add 22 to channels.telegram.operators",
		"telegram:-9":     "add -9 to channels.telegram.chats",
		"telegram:@me":    "write its id",
		"telegram:011":    "write its id",
		"telegram:-100/x": "write its id",
		"mail:11":         "write its id",
	} {
		_, err := c.Resolve(to)
		expect.Error(t, err, want)
	}
}

func TestAProbeFindsABadTokenAndAWebhook(t *testing.T) {
	api := botapi.Start(t)
	bot := telegram.Service.Connect(config(api.URL+"/", botapi.Token))
	must.Do(t, bot.Probe(t.Context()))
	expect.Error(t, telegram.Service.Connect(config(api.URL, "1:wrong")).Probe(t.Context()), "check the token")
	api.SetWebhook("https://example.com/hook")
	expect.Error(t, bot.Probe(t.Context()), "deleteWebhook")
}

func TestAProbeOfAChatNamesPrivacyModeAndAMissingMembership(t *testing.T) {
	_, api := start(t)
	probe := func(id string) error {
		return telegram.Service.Connect(config(api.URL, botapi.Token)).ProbeChat(t.Context(), chat.Chat{ID: id})
	}
	caution, _ := errors.AsType[channel.Caution](probe("-100"))
	expect.Error(t, caution, "privacy mode is on")
	api.SetStatus(group, "administrator")
	must.Do(t, probe("-100"))
	api.SetStatus(group, "member")
	api.TurnPrivacyOff()
	must.Do(t, probe("-100"))

	expect.Error(t, probe("-7"), "@local_bot is not a member")
	api.SetStatus(group, "left")
	expect.Error(t, probe("-100"), "not a member")
	api.Migrate(group, -1009)
	expect.Error(t, probe("-100"), "add -1009")
}

func TestNoErrorHoldsTheToken(t *testing.T) {
	for name, handler := range map[string]http.HandlerFunc{
		"echoed by the API": func(w http.ResponseWriter, r *http.Request) {
			fmt.Fprintf(w, `{"error_code": 400, "description": "no %s or %s"}`, r.URL, url.QueryEscape(r.URL.Path))
		},
		"echoed where a long text is cut": func(w http.ResponseWriter, _ *http.Request) {
			fmt.Fprintf(w, `{"error_code": 400, "description": "%s%s"}`, strings.Repeat("x", 280), botapi.Token)
		},
		"echoed by a proxy": func(w http.ResponseWriter, r *http.Request) { http.Error(w, r.URL.Path, http.StatusForbidden) },
		"echoed as a redirect": func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Location", "/%zz"+r.URL.Path)
			w.WriteHeader(http.StatusFound)
		},
		"hung up on": func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) },
	} {
		t.Run(name, func(t *testing.T) {
			server := httptest.NewServer(handler)
			defer server.Close()
			c := open(server.URL, botapi.Token)
			bot := telegram.Service.Connect(config(server.URL, botapi.Token))
			_, upload := c.Post(t.Context(), relay.Parcel{Delivery: answer(""), Files: []wake.File{chattest.File("a.txt", "a")}})
			for _, err := range []error{bot.Probe(t.Context()), c.Listen(t.Context(), &inbox{}, func() {}), c.Deliver(t.Context(), answer("hi")), upload} {
				if err == nil {
					t.Fatal("no error")
				}
				for ; err != nil; err = errors.Unwrap(err) {
					if strings.Contains(fmt.Sprintf("%v %+v", err, c), "local-bot") {
						t.Errorf("the token is in %q", err)
					}
				}
			}
		})
	}
}
