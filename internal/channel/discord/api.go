package discord

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/rouse/rouse/internal/channel"
	"github.com/rouse/rouse/internal/channel/chat"
	"github.com/rouse/rouse/internal/text/secret"
	"github.com/rouse/rouse/internal/text/when"
	"github.com/rouse/rouse/wake"
)

const (
	userAgent   = "DiscordBot (https://github.com/rouse/rouse, 1)" // Discord blocks any other form
	callTimeout = 30 * time.Second
	// maxPause is the longest that a request waits for a rate limit to end. A longer wait is left to its caller.
	maxPause = 10 * time.Second
	// allRoutes stands for the limit that Discord sets on a bot as a whole.
	allRoutes = ""
)

// A bot calls Discord for one account.
type bot struct {
	cfg     chat.Config
	token   secret.Text
	client  *chat.Client
	targets chat.Cache[chat.Place, string] // the ids of rooms

	mu        sync.Mutex
	clock     time.Time            // Discord's, at its last answer
	exhausted map[string]time.Time // until when, by route

	// These are for Listen alone, and last from one call of it to the next.
	session    session
	identifyAt time.Time // set while a new session is put off
	hasMenu    bool      // the slash commands are registered
}

func newBot(cfg chat.Config) *bot {
	return &bot{cfg: cfg, token: cfg.Tokens[0], client: chat.NewClient("Discord", cfg.Tokens...), exhausted: map[string]time.Time{}}
}

// An object is JSON that is sent.
type object = map[string]any

func (b *bot) get(ctx context.Context, path string, result any) error {
	return b.call(ctx, http.MethodGet, path, nil, result)
}

// call sends payload and decodes the result. Either may be nil.
func (b *bot) call(ctx context.Context, method, path string, payload object, result any) error {
	ctx, cancel := b.client.Within(ctx, callTimeout)
	defer cancel()
	if payload == nil {
		return b.exchange(ctx, method, path, "", nil, result)
	}
	body, err := json.Marshal(payload)
	if err != nil {
		return err
	}
	return b.exchange(ctx, method, path, "application/json", bytes.NewReader(body), result)
}

// exchange is [bot.call] for a body of any type, with no time limit of its own.
func (b *bot) exchange(ctx context.Context, method, path, contentType string, body io.Reader, result any) error {
	route, _, _ := strings.Cut(method+" "+path, "?")
	if err := b.awaitLimit(ctx, route); err != nil {
		return err
	}
	header := http.Header{"Authorization": {"Bot " + b.token.Reveal()}, "User-Agent": {userAgent}}
	if contentType != "" {
		header.Set("Content-Type", contentType)
	}
	resp, err := b.client.Do(ctx, chat.Request{Method: method, URL: strings.TrimSuffix(b.cfg.APIURL, "/") + path, Header: header, Body: body})
	if err != nil {
		return err
	}
	b.recordLimits(route, resp.Header)
	switch {
	case resp.Status >= http.StatusMultipleChoices:
		return b.refusal(resp)
	case result != nil && json.Unmarshal(resp.Body, result) != nil:
		return fmt.Errorf("cannot read Discord's answer to %s; if it lasts, check apiUrl and any proxy", route)
	default:
		return nil
	}
}

// awaitLimit delays a request that would exceed a rate limit. Discord bans an IP address that sends many of those.
func (b *bot) awaitLimit(ctx context.Context, route string) error {
	b.mu.Lock()
	wait := max(time.Until(b.exhausted[route]), time.Until(b.exhausted[allRoutes]))
	b.mu.Unlock()
	if wait > maxPause {
		return &wake.DeliveryError{Err: errors.New("the bot has reached a rate limit of Discord's"), RetryAfter: wait}
	}
	if wait > 0 && !when.Sleep(ctx, wait) {
		return context.Cause(ctx)
	}
	return nil
}

// recordLimits keeps what an answer says of Discord's clock and rate limits.
func (b *bot) recordLimits(route string, h http.Header) {
	now := time.Now()
	date, _ := http.ParseTime(h.Get("Date")) // zero if a proxy has left it out
	b.mu.Lock()
	defer b.mu.Unlock()
	b.clock = cmp.Or(date, now)
	maps.DeleteFunc(b.exhausted, func(_ string, until time.Time) bool { return until.Before(now) })
	if h.Get("X-RateLimit-Remaining") == "0" {
		b.exhausted[route] = now.Add(channel.RetryAfter(h.Get("X-RateLimit-Reset-After")))
	}
	if h.Get("X-RateLimit-Global") != "" {
		b.exhausted[allRoutes] = now.Add(channel.RetryAfter(h.Get("Retry-After")))
	}
}

// serverTime returns a time that has passed on Discord's clock, however wrong this machine's is.
func (b *bot) serverTime() time.Time {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.clock
}

// The codes of Discord's errors that rouse tells apart.
const (
	codeOpeningTooFast = 40003
	codeCloudflare     = 40333
	codeNoAccess       = 50001
	codeCannotWriteTo  = 50007
	codeNoPermission   = 50013
	codeNoSharedServer = 50278
)

func (b *bot) refusal(resp chat.Response) error {
	var said struct {
		Code       int         `json:"code"`
		Message    string      `json:"message"`
		RetryAfter json.Number `json:"retry_after"`
	}
	_ = json.Unmarshal(resp.Body, &said) // a proxy in front of Discord answers in HTML
	status := resp.Status
	text := fmt.Sprintf("Discord refused with %d %q", status, b.client.Scrub(cmp.Or(said.Message, http.StatusText(status))))
	switch {
	case status == http.StatusUnauthorized:
		text += "; " + checkToken
	case said.Code == codeNoAccess, said.Code == codeNoPermission:
		text += "; `rouse doctor` names what the bot lacks in this chat"
	case said.Code == codeCannotWriteTo, said.Code == codeNoSharedServer:
		text += "; the user must share a server with the bot, allow direct messages there, and not have blocked it"
	case said.Code == 0 && status < http.StatusTooManyRequests:
		text += "; if it lasts, check apiUrl and any proxy"
	}
	aboutRequest := said.Code != 0 && said.Code != codeOpeningTooFast && said.Code != codeCloudflare &&
		(status == http.StatusBadRequest || status == http.StatusForbidden || status == http.StatusNotFound)
	return &wake.DeliveryError{
		Err:        errors.New(text),
		Permanent:  aboutRequest || status == http.StatusRequestEntityTooLarge,
		RetryAfter: cmp.Or(channel.RetryAfter(said.RetryAfter.String()), channel.RetryAfter(resp.Header.Get("Retry-After"))),
	}
}

const checkToken = "reset the token on the Bot page of the Developer Portal, and put it in the variable that tokenEnv names"
