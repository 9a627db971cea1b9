package discord_test

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/rouse/rouse/internal/channel"
	"github.com/rouse/rouse/internal/testkit/discordapi"
	"github.com/rouse/rouse/internal/testkit/expect"
	"github.com/rouse/rouse/internal/testkit/must"
)

func TestAnAnswerThatIsSentAgainAfterARestartShowsOnceAndHasNoPreview(t *testing.T) {
	w := newWorld(t)
	for range 2 {
		must.Do(t, w.deliver(w.Operator, "1", "See https://example.com/?secret"))
		w.restart()
	}
	sent := w.api.Sent(1)
	expect.Equal(t, "the posts, and a preview", []any{len(sent), sent[0].Embeds}, []any{1, false})
}

func TestARateLimitThatIsAnnouncedIsNeverRunInto(t *testing.T) {
	w := newWorld(t)
	w.api.Set(func(s *discordapi.Settings) { s.PostLimit, s.PostWindow = 2, 50*time.Millisecond })
	for i := range 5 {
		must.Do(t, w.deliver(w.Group, fmt.Sprint(i), "hi"))
	}
	w.api.Set(func(s *discordapi.Settings) { s.PostLimit, s.PostWindow = 1, time.Hour })
	must.Do(t, w.deliver(w.Operator, "a", "hi"))
	if err := w.deliver(w.Operator, "b", "hi"); channel.Verdict(err).RetryAfter < 50*time.Minute {
		t.Errorf("got %v, want a wait of an hour", err)
	}
	must.Do(t, w.deliver(w.Group+"/"+w.Thread, "c", "another channel has its own limit"))
	expect.Equal(t, "requests that were refused", w.api.Counted(nil).Limited, 0)
}

func TestAGlobalLimitHoldsEveryRoute(t *testing.T) {
	w := newWorld(t)
	limit := discordapi.RateLimit(time.Hour)
	limit.Global = true
	w.api.Refuse(limit)
	for _, err := range []error{w.deliver(w.Group, "1", "hi"), w.deliver(w.Operator, "2", "hi"), w.refused()} {
		if channel.Verdict(err).RetryAfter < 50*time.Minute {
			t.Errorf("got %v, want a wait of an hour", err)
		}
	}
	expect.Equal(t, "requests that were refused", w.api.Counted(nil).Limited, 1)
}

func TestOnlyARefusalOfTheRequestItselfIsForGood(t *testing.T) {
	w := newWorld(t)
	for _, tt := range []struct {
		discordapi.Error
		says      string
		permanent bool
	}{
		{discordapi.Error{Status: http.StatusForbidden, Code: 50007, Message: "Cannot send messages to this user"}, "share a server", true},
		{discordapi.Error{Status: http.StatusForbidden, Code: 50013, Message: "Missing Permissions"}, "rouse doctor", true},
		{discordapi.Error{Status: http.StatusBadRequest, Code: 200000, Message: "Blocked by " + discordapi.Token}, "Blocked by [", true},
		{discordapi.Error{Status: http.StatusRequestEntityTooLarge}, "413", true},
		{discordapi.Error{Status: http.StatusBadRequest, Code: 40003, Message: "You are opening direct messages too fast"}, "too fast", false},
		{discordapi.Error{Status: http.StatusForbidden}, "any proxy", false},
		{discordapi.Error{Status: http.StatusNotFound, Message: "404: Not Found"}, "apiUrl", false},
		{discordapi.Error{Status: http.StatusBadGateway}, "502", false},
		{discordapi.Error{Status: http.StatusTooManyRequests, RetryAfter: time.Minute}, "429", false},
		{*discordapi.RateLimit(1500 * time.Millisecond), "rate limited", false},
	} {
		w.api.Refuse(&tt.Error)
		err := w.deliver(w.Group, "1", "hi")
		expect.Error(t, err, tt.says)
		expect.Equal(t, tt.says, []any{channel.Verdict(err).Permanent, channel.Verdict(err).RetryAfter}, []any{tt.permanent, tt.RetryAfter})
	}
}

func TestAThreadsAddressReachesNoOtherChannel(t *testing.T) {
	w := newWorld(t)
	elsewhere := w.api.Add(discordapi.Channel{Type: discordapi.PublicThread, Parent: w.Unlisted})
	for _, to := range []string{w.Group + "/" + w.Unlisted, w.Group + "/" + elsewhere, w.Operator + "/" + w.Thread} {
		if err := w.deliver(to, "1", "private"); !channel.Verdict(err).Permanent {
			t.Errorf("%s: got %v", to, err)
		}
	}
	expect.Equal(t, "the posts", len(w.api.Sent(0)), 0)
}
