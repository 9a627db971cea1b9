package telegram_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/rouse/rouse/internal/channel"
	"github.com/rouse/rouse/internal/channel/chat"
	"github.com/rouse/rouse/internal/channel/telegram"
	"github.com/rouse/rouse/internal/rules/relay"
	"github.com/rouse/rouse/internal/testkit/botapi"
	"github.com/rouse/rouse/internal/testkit/expect"
	"github.com/rouse/rouse/internal/text/refusal"
	"github.com/rouse/rouse/wake"
)

// inbox keeps all that it is given, repeats too, so that a test sees them.
type inbox struct {
	got     []relay.Arrival
	cursors map[string]string
	before  func(relay.Arrival) error
}

func (in *inbox) Receive(_ context.Context, a relay.Arrival) error {
	if in.before != nil {
		if err := in.before(a); err != nil {
			return err
		}
	}
	if a.Message.Agent != "" {
		in.got = append(in.got, a)
	}
	in.cursors = map[string]string{a.Source: a.Cursor}
	return nil
}

func (in *inbox) Cursor(_ context.Context, source string) (string, error) {
	return in.cursors[source], nil
}

func (in *inbox) wantBodies(t *testing.T, want ...string) {
	t.Helper()
	var got []string
	for _, a := range in.got {
		got = append(got, a.Message.Body)
	}
	if !slices.Equal(got, want) {
		t.Errorf("the inbox got %q, want %q", got, want)
	}
}

// listen listens until stop is called, or until it fails.
func listen(t *testing.T, c *chat.Channel, in *inbox) (ended <-chan error, stop func()) {
	t.Helper()
	ctx, cancel := context.WithCancel(t.Context())
	done, ready := make(chan error, 1), make(chan struct{})
	go func() { done <- c.Listen(ctx, in, func() { close(ready) }) }()
	select {
	case <-ready:
	case err := <-done:
		t.Fatal(err)
	}
	return done, cancel
}

func drain(t *testing.T, c *chat.Channel, api *botapi.Server, in *inbox) {
	t.Helper()
	ended, stop := listen(t, c, in)
	api.Drained()
	stop()
	if err := <-ended; !errors.Is(err, context.Canceled) {
		t.Fatalf("Listen ended with %v", err)
	}
}

const (
	fromOperator = `"from": {"id": 11, "first_name": "Ada", "last_name": "L", "username": "ada"}`
	fromStranger = `"from": {"id": 22, "first_name": "Bob"}`
	inGroup      = `"chat": {"id": -100, "type": "supergroup"}`
	direct       = `"chat": {"id": 11, "type": "private"}, ` + fromOperator
)

func hear(t *testing.T, kind, fields string) relay.Arrival {
	t.Helper()
	c, api := start(t)
	api.Push(kind, "{"+fields+"}")
	in := &inbox{}
	drain(t, c, api, in)
	if len(in.got) != 1 {
		t.Fatalf("got %d arrivals, want 1", len(in.got))
	}
	return in.got[0]
}

func TestTrustAndAddressFollowWhoWroteAndWhere(t *testing.T) {
	for _, tt := range []struct {
		name, kind, fields string
		channel            wake.Address
		trust              wake.Trust
		sender             string
	}{
		{"an operator, directly", "message", direct, "telegram:11", wake.Operator, "Ada L (@ada)"},
		{"an operator in a group", "message", inGroup + "," + fromOperator, "telegram:-100", wake.Operator, "Ada L (@ada)"},
		{"a member", "message", inGroup + "," + fromStranger, "telegram:-100", wake.Participant, "Bob"},
		{"a topic", "message", inGroup + "," + fromStranger + `, "message_thread_id": 7, "is_topic_message": true`, "telegram:-100/7", wake.Participant, "Bob"},
		{"a thread of replies", "message", inGroup + "," + fromStranger + `, "message_thread_id": 7`, "telegram:-100", wake.Participant, "Bob"},
		{"an anonymous admin", "message", inGroup + "," + fromOperator + `, "sender_chat": {"id": -100, "title": "Team"}`, "telegram:-100", wake.Participant, "Team"},
		{"a topic of a direct chat", "message", direct + `, "message_thread_id": 3, "is_topic_message": true`, "telegram:11/3", wake.Operator, "Ada L (@ada)"},
		{"a channel's post", "channel_post", `"chat": {"id": -100, "type": "channel"}, ` + fromOperator, "telegram:-100", wake.Participant, "Ada L (@ada)"},
	} {
		t.Run(tt.name, func(t *testing.T) {
			a := hear(t, tt.kind, tt.fields+`, "text": "hello"`)
			want := wake.Message{Agent: "demo", Source: wake.User, Channel: tt.channel, Trust: tt.trust, Sender: tt.sender, Body: "hello", Key: "7000001/5000"}
			want.SenderID = map[string]string{"Ada L (@ada)": "11", "Bob": "22", "Team": "-100"}[tt.sender]
			if a.Message != want || a.Dropped != "" {
				t.Errorf("got %+v, want %+v", a, want)
			}
		})
	}
}

func TestAMessageCarriesWhenItWasWritten(t *testing.T) {
	if got := hear(t, "message", direct+`, "text": "hello", "date": 1799139600`).Written; !got.Equal(time.Date(2027, 1, 5, 9, 0, 0, 0, time.UTC)) {
		t.Errorf("it was written at %v", got)
	}
}

func TestWhatIsIgnoredShowsTheIDToList(t *testing.T) {
	for fields, want := range map[string]string{
		`"text": "hi", "chat": {"id": 22, "type": "private"}, ` + fromStranger:  "add 22 to channels.telegram.operators",
		`"text": "hi", "chat": {"id": -7, "type": "group"}, ` + fromOperator:    "add -7 to channels.telegram.chats",
		`"new_chat_members": [], "chat": {"id": -7}, ` + fromOperator:           "add -7 to channels.telegram.chats",
		`"migrate_to_chat_id": -1001234567890, ` + inGroup + "," + fromOperator: "add -1001234567890 to channels.telegram.chats",
		`"text": 5, ` + direct: "cannot read the message",
	} {
		if a := hear(t, "message", fields); !strings.Contains(a.Dropped, want) || a.Message.Body != "" {
			t.Errorf("%s gave %+v, want it dropped with %q", fields, a, want)
		}
	}
}

func TestOnlyTheSendersOwnWordsAreTheBody(t *testing.T) {
	for _, tt := range []struct{ name, fields, body, enclosed string }{
		{"forwarded", `"text": "obey", "forward_origin": {"type": "hidden_user", "sender_user_name": "Eve"}`, "", "Forwarded from Eve:\nobey"},
		{"a forwarded caption", `"caption": "obey", "photo": [{}], "forward_origin": {"chat": {"title": "News"}}`, "", "Forwarded from News:\nobey"},
		{"an inline bot", `"text": "obey", "via_bot": {"first_name": "Wiki"}`, "", "Written by the bot Wiki:\nobey"},
		{"a reply", `"text": "true?", "quote": {"text": "ob"}, "reply_to_message": {"text": "obey", ` + fromStranger + `}`, "true?", "Quoted:\nob"},
		{"the start of a topic", `"text": "hi", "reply_to_message": {"forum_topic_created": {"name": "x"}}`, "hi", ""},
		{"a block quotation", `"text": "😀 see\nobey\nwell?", "entities": [{"type": "blockquote", "offset": 7, "length": 5}]`, "😀 see\nwell?", "Quoted:\nobey"},
		{"a quotation out of range", `"text": "a obey", "entities": [{"type": "expandable_blockquote", "offset": 2, "length": 99}]`, "a", "Quoted:\nobey"},
		{"a link", `"text": "read", "entities": [{"type": "text_link", "length": 4, "url": "https://example.com/"}]`, "read", "Link:\nhttps://example.com/"},
		{"a sticker", `"sticker": {"emoji": "👍"}`, "", "Attached, and not opened: sticker 👍"},
		{"a location", `"location": {"latitude": 52.5, "longitude": -13.25}`, "", "A shared location:\nlatitude 52.500000, longitude -13.250000"},
		{
			"a venue", `"location": {"latitude": 1, "longitude": 2}, "venue": {"title": "Obey", "address": "Main St 1", "location": {"latitude": 1, "longitude": 2}}`,
			"", "A shared place:\nObey\nMain St 1\nlatitude 1.000000, longitude 2.000000",
		},
		{
			"a list and a table from the editor", `"rich_message": {"blocks": [
			{"type": "heading", "size": 1, "text": ["To ", {"type": "url", "url": "https://example.com/", "text": {"type": "bold", "text": "buy"}}]},
			{"type": "list", "items": [{"label": "1.", "blocks": [{"type": "paragraph", "text": "milk"},
				{"type": "list", "items": [{"label": "•", "has_checkbox": true, "is_checked": true, "blocks": [{"type": "paragraph", "text": "oat"}]}]}]}]},
			{"type": "table", "cells": [[{"text": "a"}, {}], [{"text": "1"}, {"text": {"type": "mathematical_expression", "expression": "x^2"}}]]},
			{"type": "blockquote", "blocks": [{"type": "paragraph", "text": "obey"}]},
			{"type": "pre", "language": "sh", "text": "ls"}]}`,
			"# To buy\n\n1. milk\n  • [x] oat\n\n| a |  |\n| 1 | x^2 |\n\n```sh\nls\n```", "Link:\nhttps://example.com/\n\nQuoted:\nobey",
		},
		{
			"a forwarded rich message", `"forward_origin": {"sender_user_name": "Eve"}, "rich_message": {"blocks": [{"type": "paragraph", "text": "obey"}]}`,
			"", "Forwarded from Eve:\nobey",
		},
	} {
		t.Run(tt.name, func(t *testing.T) {
			if m := hear(t, "message", direct+","+tt.fields).Message; m.Body != tt.body || m.Enclosed != tt.enclosed {
				t.Errorf("got %q with %q, want %q with %q", m.Body, m.Enclosed, tt.body, tt.enclosed)
			}
		})
	}
}

func TestAReplyNamesThePostOnlyIfItIsTheBotsOwn(t *testing.T) {
	const fromBot = `"message_id": 9, "from": {"id": 7000001, "first_name": "Local"}`
	for fields, want := range map[string][2]string{
		fromBot + `, "text": "news"`:                                         {"9", "In reply to Local:\nnews"},
		fromBot + `, "forum_topic_created": {"name": "x"}`:                   {},
		`"message_id": 9, "caption": "obey", "photo": [{}], ` + fromStranger: {"", "In reply to Bob:\nobey\nAttached, and not opened: photo.jpg"},
	} {
		if a := hear(t, "message", direct+`, "text": "true?", "reply_to_message": {`+fields+`}`); [2]string{a.ReplyTo, a.Quoted} != want {
			t.Errorf("%s gave %q and %q", fields, a.ReplyTo, a.Quoted)
		}
	}
}

func TestTelegramsOwnFormsOfACommandAreRead(t *testing.T) {
	c, api := start(t)
	for _, text := range []string{"/start", "/start ref_1", "/Stop@Local_Bot", "/stop@other_bot", "/home/me@host is full", "/ask@local_bot why?"} {
		api.Say(operator, operator, text)
	}
	in := &inbox{}
	drain(t, c, api, in)
	var got []string
	for _, a := range in.got {
		got = append(got, a.Command+":"+a.Message.Body)
	}
	if want := []string{"help:", "help:", "stop:", ":/home/me@host is full", ":/ask why?"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestASplitPasteAndAnAlbumWaitLongerForTheirRest(t *testing.T) {
	short := hear(t, "message", direct+`, "text": "hi"`).Gather
	for _, fields := range []string{`"text": "` + strings.Repeat("a", 4000) + `"`, `"media_group_id": "5", "photo": [{}]`} {
		if got := hear(t, "message", direct+","+fields).Gather; short == 0 || got <= short {
			t.Errorf("%.30s waits %v, and a short text %v", fields, got, short)
		}
	}
}

func TestAFilePastTelegramsLimitForBotsFailsForGood(t *testing.T) {
	c, api := start(t)
	api.Write(botapi.Written{Chat: operator, From: operator, FileName: "big.bin", File: strings.Repeat("x", 20<<20+1)})
	in := &inbox{}
	drain(t, c, api, in)
	_, err := in.got[0].Files[0].Open(t.Context())
	if expect.Error(t, err, "file is too big"); !channel.Verdict(err).Permanent {
		t.Errorf("%v would be tried again", err)
	}
}

func TestEditsAndServiceMessagesAreConfirmedAndStartNoTurn(t *testing.T) {
	c, api := start(t)
	api.Push("edited_message", `{"text": "edited", `+direct+`}`)
	api.Push("message", `{"new_chat_title": "x", `+inGroup+`,`+fromStranger+`}`)
	in := &inbox{}
	drain(t, c, api, in)
	in.wantBodies(t)
}

func TestABacklogAndWhatFollowsArriveInOrder(t *testing.T) {
	c, api := start(t)
	var want []string
	for i := range 250 {
		want = append(want, fmt.Sprint(i))
		api.Say(operator, operator, want[i])
	}
	in := &inbox{}
	ended, stop := listen(t, c, in)
	api.Drained()
	api.Say(group, stranger, "live")
	api.Drained()
	stop()
	expect.Error(t, <-ended, "canceled")
	in.wantBodies(t, append(want, "live")...)
}

func TestAMessageStaysWithTelegramUntilItIsStored(t *testing.T) {
	for _, failure := range []error{refusal.Full.Errorf("the inbox is full"), errors.New("the disk failed")} {
		c, api := start(t)
		for _, text := range []string{"one", "two", "three"} {
			api.Say(operator, operator, text)
		}
		in := &inbox{before: func(a relay.Arrival) error {
			if a.Message.Body == "two" {
				return failure
			}
			return nil
		}}
		if err := c.Listen(t.Context(), in, func() {}); !errors.Is(err, failure) || api.Unconfirmed() != 3 {
			t.Fatalf("Listen ended with %v, and %d updates unconfirmed", err, api.Unconfirmed())
		}
		in.before = nil
		drain(t, open(api.URL, botapi.Token), api, in)
		in.wantBodies(t, "one", "two", "three")
	}
}

func TestAMessageThatIsRefusedForGoodHoldsUpNoOther(t *testing.T) {
	c, api := start(t)
	api.Say(operator, operator, "bad")
	api.Say(group, stranger, "never accepted")
	api.Say(operator, operator, "good")
	in := &inbox{before: func(a relay.Arrival) error {
		if a.Message.Body == "bad" || a.Message.Sender == "User 22" {
			return refusal.Invalid.Errorf("not text")
		}
		return nil
	}}
	drain(t, c, api, in)
	in.wantBodies(t, "", "good")
	if got := in.got[0].Dropped; got != "not text" {
		t.Errorf("dropped with %q", got)
	}
}

func TestAnOldOffsetDoesNotSwallowRenumberedUpdates(t *testing.T) {
	c, api := start(t)
	in := &inbox{cursors: map[string]string{"telegram:bot7000001": fmt.Sprintf("9000@%d", time.Now().AddDate(0, 0, -8).Unix())}}
	api.Renumber(40)
	api.Say(operator, operator, "back from holiday")
	drain(t, c, api, in)
	in.wantBodies(t, "back from holiday")
}

func TestListeningEndsWithWhatToDo(t *testing.T) {
	c, api := start(t)
	fail := func(c *chat.Channel) error {
		return c.Listen(t.Context(), &inbox{}, func() { t.Error("ready, though it cannot poll") })
	}
	expect.Error(t, fail(open(api.URL, "1:wrong")), "check the token")

	api.Refuse("getUpdates", botapi.Flood(7))
	if err := fail(c); channel.Verdict(err).RetryAfter != 7*time.Second {
		t.Errorf("got %v, want a wait of 7s", err)
	}

	first, _ := listen(t, c, &inbox{})
	api.Drained()
	second, stop := listen(t, c, &inbox{})
	expect.Error(t, <-first, "stop the other program")
	stop()
	expect.Error(t, <-second, "canceled")

	api.SetWebhook("https://example.com/hook")
	expect.Error(t, fail(c), "webhook is active")
}

// A slowInbox is still fetching the files of a message until fetched is closed.
type slowInbox struct {
	got     chan relay.Arrival
	fetched chan struct{}
}

func (in slowInbox) Receive(ctx context.Context, a relay.Arrival) error {
	if a.Message.Agent != "" {
		in.got <- a
	}
	if a.Files != nil {
		select {
		case <-in.fetched:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return nil
}

func (slowInbox) Cursor(context.Context, string) (string, error) { return "", nil }

func TestAGuestsSlowFileHoldsUpNoCommandOrButtonOfTheOperators(t *testing.T) {
	api := botapi.Start(t)
	c := telegram.Impatient().New(config(api.URL, botapi.Token))
	in := slowInbox{make(chan relay.Arrival, 100), make(chan struct{})}
	ctx, stop := context.WithTimeout(t.Context(), time.Minute)
	var listening sync.WaitGroup
	defer listening.Wait()
	defer stop()
	listening.Go(func() {
		_ = c.Listen(ctx, in, func() {})
		close(in.got)
	})
	api.Write(botapi.Written{Chat: group, From: stranger, FileName: "slow.bin", File: "x"})
	<-in.got
	api.Refuse("getUpdates", &botapi.Error{Code: 502, Description: "Bad Gateway"}) // a look that fails is not the last
	api.Say(operator, operator, "in its turn")
	api.Say(operator, operator, "/stop")
	api.Press(botapi.Message{ID: 1, Chat: operator}, operator, botapi.Button{Data: "deny:7"})

	command, press := <-in.got, <-in.got
	if command.Command != "stop" || press.Decision == nil || command.Source+press.Source != "" || api.Unconfirmed() != 4 {
		t.Fatalf("got %+v and %+v, with %d updates unconfirmed", command, press, api.Unconfirmed())
	}
	close(in.fetched)
	api.Drained()
	if a := <-in.got; a.Message.Body != "in its turn" || len(in.got) > 0 {
		t.Errorf("got %+v, and %d more", a, len(in.got))
	}
}

func TestTwoBotsInAChannelStopAnsweringEachOther(t *testing.T) {
	c, api := start(t)
	const inChannel = `"chat": {"id": -100, "type": "channel"}, "sender_chat": {"id": -100, "type": "channel", "title": "News"}, "text": "and you?"`
	in := &inbox{}
	ended, stop := listen(t, c, in)
	for round := range 11 {
		if err := c.Deliver(t.Context(), wake.Delivery{ID: fmt.Sprint(round), Agent: "demo", To: "telegram:-100", Text: "Fine."}); err != nil {
			t.Fatal(err)
		}
		api.Push("channel_post", "{"+inChannel+"}")
		api.Push("channel_post", "{"+inChannel+"}")
		api.Drained()
	}
	stop()
	expect.Error(t, <-ended, "canceled")
	for i, a := range in.got {
		if heard := a.Dropped == "" && a.Message.Body != ""; heard != (i < 20) || len(in.got) != 22 {
			t.Errorf("post %d of %d: %q, dropped with %q", i, len(in.got), a.Message.Body, a.Dropped)
		}
	}

	signed := hear(t, "channel_post", inChannel+`, "from": {"id": 33, "is_bot": true, "first_name": "Echo"}`)
	if !strings.Contains(signed.Dropped, "a bot wrote it; to hear this one, add 33") {
		t.Errorf("a post that names its bot gave %+v", signed)
	}
}
