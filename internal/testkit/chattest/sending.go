package chattest

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/rouse/rouse/internal/channel"
	"github.com/rouse/rouse/internal/channel/chat"
	"github.com/rouse/rouse/internal/rules/relay"
	"github.com/rouse/rouse/internal/testkit/expect"
	"github.com/rouse/rouse/internal/testkit/must"
	"github.com/rouse/rouse/wake"
)

var sending = map[string]func(*world){
	"typing and the answer show in the thread":        theAnswerShowsInTheThread,
	"a long answer goes on after a rate limit":        aLongAnswerGoesOn,
	"an answer mentions nobody":                       anAnswerMentionsNobody,
	"a post in a shared chat names its agent and job": aSharedChatHasBylines,
	"files follow the text, or a line says why not":   filesFollowTheText,
	"a chat that is gone fails for good":              aChatThatIsGoneFailsForGood,
	"a revoked token loses nothing, and is not shown": aRevokedTokenIsRetried,
}

func theAnswerShowsInTheThread(w *world) {
	w.start()
	thread := chat.Place{Chat: w.Group, Thread: w.Thread}
	w.hear(Message{In: thread, From: w.Operator, Text: "hello"})
	ctx, cancel := context.WithCancel(w.Context())
	done := make(chan struct{})
	go func() {
		defer close(done)
		w.channel.Typing(ctx, w.cfg.Address(thread))
	}()
	expect.Equal(w, "typing", w.StandIn.AwaitTyping(), thread)
	cancel()
	<-done
	expect.Equal(w, "the text", w.post(w.answer(thread, "hi"))[0].Text, "hi")
}

func aLongAnswerGoesOn(w *world) {
	var lines []string
	for i := range 3000 {
		lines = append(lines, fmt.Sprintf("line%d😀", i))
	}
	d := w.answer(w.direct, strings.Join(lines, "\n"))
	w.StandIn.Limit(1, 12*time.Second)
	ids, err := w.channel.Post(w.Context(), relay.Parcel{Delivery: d})
	if said := channel.Verdict(err); len(ids) != 1 || said.RetryAfter != 12*time.Second || said.Permanent {
		w.Fatalf("got %q and %v, want one id and a wait of 12s", ids, err)
	}
	w.post(d)
	var got []string
	for _, p := range w.StandIn.Posts(2) {
		got = append(got, strings.Fields(p.Text)...)
	}
	expect.Equal(w, "the lines", got, lines)
}

func anAnswerMentionsNobody(w *world) {
	text := fmt.Sprintf("@everyone @here @channel @alice <!channel> <!here> <@%s> <@&%[1]s> <!subteam^%[1]s> [you](tg://user?id=%[1]s)", w.Member)
	if p := w.post(w.answer(w.group, text))[0]; p.Notifies {
		w.Errorf("%q notifies somebody", p.Text)
	}
}

func aSharedChatHasBylines(w *world) {
	own, shared, other := w.answer(w.group, "one"), w.answer(w.group, "two"), w.answer(w.group, "three")
	own.Job = "Nightly"
	other.Agent, other.Job = "coder", "Review `it` @everyone"
	expect.Equal(w, "alone", w.post(own)[0].Text, "one")
	expect.Text(w, w.postParcel(relay.Parcel{Delivery: shared, Shared: true})[0].Text, "team", "two")
	p := w.post(other)[0]
	if expect.Text(w, p.Text, "coder · Review", "three"); p.Notifies {
		w.Errorf("%q notifies somebody", p.Text)
	}
}

func filesFollowTheText(w *world) {
	huge := File("huge.bin", "")
	huge.Size = w.Service.MaxUpload + 1
	posts := w.post(w.answer(chat.Place{Chat: w.Group, Thread: w.Thread}, "here"), huge, File("résumé 2.pdf", "\x00\xff"))
	if len(posts) != 3 || posts[0].Text != "here" || posts[2].FileName != "résumé 2.pdf" || posts[2].File != "\x00\xff" {
		w.Fatalf("got %+v", posts)
	}
	expect.Text(w, posts[1].Text, "huge.bin", "could not be sent")
}

func aChatThatIsGoneFailsForGood(w *world) {
	adapter := w.Service.Connect(w.cfg)
	must.Do(w, adapter.Probe(w.Context()))
	w.StandIn.Remove(w.Group)
	for _, to := range []chat.Place{w.group, {Chat: w.Unlisted}} {
		if _, err := w.channel.Post(w.Context(), relay.Parcel{Delivery: w.answer(to, "hi"), Files: []wake.File{File("a.txt", "a")}}); !channel.Verdict(err).Permanent {
			w.Errorf("%v: got %v, which would be tried again", to, err)
		}
	}
	expect.Error(w, adapter.ProbeChat(w.Context(), w.cfg.Chats[0]), "member")
	expect.Equal(w, "the posts", len(w.StandIn.Posts(0)), 0)
}

func aRevokedTokenIsRetried(w *world) {
	w.StandIn.Revoke()
	delivering := w.channel.Deliver(w.Context(), w.answer(w.direct, "hi"))
	if channel.Verdict(delivering).Permanent {
		w.Errorf("%v is given up", delivering)
	}
	listening := w.channel.Listen(w.Context(), w.inbox, func() { w.Error("it is ready") })
	for _, err := range []error{delivering, listening, w.Service.Connect(w.cfg).Probe(w.Context())} {
		expect.Error(w, err, "token")
		for _, token := range w.Tokens {
			if strings.Contains(err.Error(), token) {
				w.Errorf("the token is in %q", err)
			}
		}
	}
}
