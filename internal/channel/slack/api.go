package slack

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"

	"github.com/rouse/rouse/internal/channel"
	"github.com/rouse/rouse/internal/channel/chat"
	"github.com/rouse/rouse/internal/text/secret"
	"github.com/rouse/rouse/internal/text/when"
	"github.com/rouse/rouse/wake"
)

const callTimeout = 30 * time.Second

// A bot is one account's app.
type bot struct {
	cfg                chat.Config
	appToken, botToken secret.Text
	client             *chat.Client
	downloader         *chat.Client // follows redirects
	ackWithin          time.Duration

	directs chat.Cache[string, string] // Slack's id of each operator's direct chat, by the user's
	latest  sync.Map                   // the timestamp of the last message that was heard outside a thread, by chat
}

func newBot(cfg chat.Config) *bot {
	b := &bot{
		cfg: cfg, appToken: cfg.Tokens[0], botToken: cfg.Tokens[1], ackWithin: ackWithin,
		client: chat.NewClient("Slack", cfg.Tokens...), downloader: chat.NewClient("Slack", cfg.Tokens...),
	}
	b.downloader.HTTP.CheckRedirect = b.redirect
	return b
}

// params are the arguments of a method. An empty one is left out, except "status", where it clears the status.
type params map[string]string

// call calls a method of the Web API as the bot, and decodes the answer unless result is nil.
func (b *bot) call(ctx context.Context, method string, p params, result any) error {
	_, err := b.callAs(ctx, b.botToken, method, p, result)
	return err
}

// callAndWait is like [bot.call], but waits out rate limits.
func (b *bot) callAndWait(ctx context.Context, method string, p params, result any) error {
	for {
		err := b.call(ctx, method, p, result)
		if wait := channel.Verdict(err).RetryAfter; wait == 0 || !when.Sleep(ctx, wait) {
			return err
		}
	}
}

// tryCall calls a method whose failure changes nothing. It does so even after ctx has ended.
func (b *bot) tryCall(ctx context.Context, method string, p params) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), chat.CourtesyTimeout)
	defer cancel()
	_ = b.call(ctx, method, p, nil)
}

// status is the part that all answers of the Web API have.
type status struct {
	OK     bool   `json:"ok"`
	Code   string `json:"error"`
	Needed string `json:"needed"` // the scope that is missing
}

func (b *bot) callAs(ctx context.Context, token secret.Text, method string, p params, result any) (http.Header, error) {
	ctx, cancel := b.client.Within(ctx, callTimeout)
	defer cancel()
	form := url.Values{}
	for name, value := range p {
		if value != "" || name == "status" {
			form.Set(name, value)
		}
	}
	resp, err := b.client.Do(ctx, chat.Request{
		Method: http.MethodPost, URL: strings.TrimRight(b.cfg.APIURL, "/") + "/" + method, Body: strings.NewReader(form.Encode()),
		Header: http.Header{"Content-Type": {"application/x-www-form-urlencoded"}, "Authorization": {"Bearer " + token.Reveal()}},
	})
	var s status
	switch {
	case err != nil:
		return nil, err
	case resp.Status == http.StatusTooManyRequests:
		wait := max(channel.RetryAfter(resp.Header.Get("Retry-After")), time.Second)
		return nil, &wake.DeliveryError{Err: fmt.Errorf("%s has met Slack's rate limit", method), RetryAfter: wait}
	case json.Unmarshal(resp.Body, &s) != nil || !s.OK && s.Code == "":
		return nil, fmt.Errorf("HTTP %d came from something other than Slack's API; if it lasts, check apiUrl and any proxy", resp.Status)
	case !s.OK:
		return nil, b.refused(method, s)
	case result == nil:
		return resp.Header, nil
	}
	if err := json.Unmarshal(resp.Body, result); err != nil {
		return nil, fmt.Errorf("cannot read Slack's answer to %s: %s", method, b.client.Scrub(err.Error()))
	}
	return resp.Header, nil
}

// An apiError is a refusal by Slack itself, not by a proxy in front of it.
type apiError struct{ code, text string }

func (e *apiError) Error() string { return e.text }

// errorCode returns the code with which Slack has refused a call, or "".
func errorCode(err error) string {
	if e, ok := errors.AsType[*apiError](err); ok {
		return e.code
	}
	return ""
}

func (b *bot) refused(method string, s status) error {
	cause := &apiError{code: s.Code, text: fmt.Sprintf("Slack refused %s with %q", method, b.client.Scrub(s.Code))}
	err := &wake.DeliveryError{Err: cause, Permanent: true}
	switch s.Code {
	case "invalid_auth", "not_authed", "token_revoked", "token_expired", "account_inactive", "not_allowed_token_type":
		key := "botTokenEnv"
		if method == openSocket {
			key = "appTokenEnv"
		}
		cause.text += "; check the token in the variable that " + b.cfg.Key(key) + " names"
		err.Permanent = false
	case "ratelimited", "rate_limited", "message_limit_exceeded", "internal_error", "fatal_error", "service_unavailable",
		"request_timeout", "team_added_to_org", "org_login_required", "accesslimited":
		err.Permanent = false
	case "missing_scope":
		if method == openSocket {
			cause.text += "; generate an app-level token that has the scope connections:write"
		} else {
			cause.text += "; add the scope " + b.client.Scrub(s.Needed) + " under OAuth & Permissions, and install the app again"
		}
	case "not_in_channel", "channel_not_found":
		cause.text += "; the bot is not a member of this channel, so /invite it there, or check the id in " + b.cfg.Key("chats")
	case "messages_tab_disabled":
		cause.text += "; turn on the Messages tab under App Home"
	}
	return err
}

// conversation returns Slack's id of a chat. rouse names a direct chat by its user, so that one is looked up.
func (b *bot) conversation(ctx context.Context, chatID string) (string, error) {
	if parseID(chatID, "CG") != "" {
		return chatID, nil
	}
	return b.directs.Get(chatID, func() (string, error) {
		var opened struct{ Channel struct{ ID string } }
		err := b.call(ctx, "conversations.open", params{"users": chatID}, &opened)
		return opened.Channel.ID, err
	})
}
