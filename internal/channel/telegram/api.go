package telegram

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/rouse/rouse/internal/channel/chat"
	"github.com/rouse/rouse/internal/rules/relay"
	"github.com/rouse/rouse/internal/text/secret"
	"github.com/rouse/rouse/wake"
)

const (
	pollSeconds = 30
	callTimeout = (pollSeconds + 15) * time.Second
)

// A bot calls the Bot API for one account. The token is part of every URL, so it is scrubbed from each error here.
type bot struct {
	cfg    chat.Config
	token  secret.Text
	client *chat.Client

	lookEvery, lookAgainAfter time.Duration
}

func newBot(cfg chat.Config) *bot {
	token := cfg.Tokens[0].Reveal()
	key := secret.New(token[strings.LastIndex(token, ":")+1:]) // the part that survives URL encoding
	return &bot{
		cfg: cfg, token: cfg.Tokens[0], client: chat.NewClient("Telegram", cfg.Tokens[0], key),
		lookEvery: lookEvery, lookAgainAfter: lookAgainAfter,
	}
}

// params are those of a method.
type params map[string]any

// number is an id that the Bot API takes as a number.
type number = json.Number

// response is the envelope of every answer of the Bot API.
type response struct {
	OK          bool            `json:"ok"`
	Result      json.RawMessage `json:"result"`
	Code        int             `json:"error_code"`
	Description string          `json:"description"`
	Parameters  struct {
		RetryAfter int32 `json:"retry_after"`
		MigrateTo  int64 `json:"migrate_to_chat_id"`
	} `json:"parameters"`
}

// An apiError is a refusal by the Bot API itself, not by a proxy in front of it.
type apiError struct {
	code  int
	moved bool // the group has become a supergroup
	text  string
}

func (e *apiError) Error() string { return e.text }

// call calls a method, and decodes its result unless result is nil.
func (b *bot) call(ctx context.Context, method string, p params, result any) error {
	body, err := json.Marshal(p)
	if err != nil {
		return err
	}
	ctx, cancel := b.client.Within(ctx, callTimeout)
	defer cancel()
	return b.post(ctx, method, "application/json", bytes.NewReader(body), result)
}

// post is [bot.call] for a body of any type, with no time limit of its own.
func (b *bot) post(ctx context.Context, method, contentType string, body io.Reader, result any) error {
	resp, err := b.client.Do(ctx, chat.Request{
		Method: http.MethodPost, URL: b.url("bot"+b.token.Reveal(), method), Header: http.Header{"Content-Type": {contentType}}, Body: body,
	})
	var r response
	switch {
	case err != nil:
		return err
	case json.Unmarshal(resp.Body, &r) != nil || !r.OK && r.Code == 0:
		return fmt.Errorf("cannot reach Telegram: HTTP %d came from something other than the Bot API; if it lasts, check apiUrl and any proxy", resp.Status)
	case !r.OK:
		return b.refusal(method, r)
	case result == nil:
		return nil
	}
	if err := json.Unmarshal(r.Result, result); err != nil {
		return fmt.Errorf("cannot read Telegram's answer to %s: %s", method, b.client.Scrub(err.Error()))
	}
	return nil
}

func (b *bot) url(path ...string) string {
	target, _ := url.JoinPath(b.cfg.APIURL, path...) // the config has checked apiUrl
	return target
}

func (b *bot) refusal(method string, r response) error {
	cause := &apiError{code: r.Code, text: fmt.Sprintf("Telegram refused %s with %d %q", method, r.Code, b.client.Scrub(r.Description))}
	err := &wake.DeliveryError{
		Err:        cause,
		Permanent:  r.Code == http.StatusBadRequest || r.Code == http.StatusForbidden || r.Code == http.StatusRequestEntityTooLarge,
		RetryAfter: time.Duration(max(r.Parameters.RetryAfter, 0)) * time.Second,
	}
	switch to := decimal(r.Parameters.MigrateTo); {
	case to != "":
		cause.moved, err.Err = true, &relay.MovedError{To: b.cfg.Address(chat.Place{Chat: to}), Err: cause}
		cause.text += "; " + b.cfg.Moved(to)
	case r.Code == http.StatusUnauthorized, r.Code == http.StatusNotFound:
		cause.text += "; check the token in the variable that tokenEnv names against @BotFather"
	case r.Code == http.StatusForbidden:
		cause.text += "; start or unblock the bot, or add it to the group"
	case r.Code == http.StatusConflict:
		cause.text += "; a bot has one reader, so stop the other program or delete the bot's webhook"
	}
	return err
}
