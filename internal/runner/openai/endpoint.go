package openai

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/rouse/rouse/internal/text/secret"
	"github.com/rouse/rouse/internal/text/when"
	"github.com/rouse/rouse/wake"
)

const (
	maxRetries = 4
	maxWait    = 5 * time.Minute // a longer Retry-After ends the turn, and the engine does the waiting
)

var (
	retryBackoff = when.Backoff{First: 500 * time.Millisecond, Factor: 2, Max: time.Minute}
	errAddress   = errors.New("baseUrl must be an http or https address, such as http://localhost:11434/v1")
)

// An endpoint is one model on one server. Its errors never hold the key.
type endpoint struct {
	base     *url.URL // without its query; nil if it is no address
	model    string
	key      secret.Text
	query    secret.Text // of the base URL, where some gateways take their key
	fields   map[string]any
	fixedAPI bool // the config names the API
	http     http.Client

	// What the server has made known, which holds for later turns too.
	ollama   atomic.Bool
	mu       sync.Mutex
	dialect  dialect
	busy     *failure // with the latest Retry-After
	window   int      // in tokens
	windowAt time.Time
}

// A request is one call to the model.
type request struct {
	system   string
	messages history
	tools    []wake.Tool
	onText   func(string) // gets the response's text as it comes
	trial    bool         // hang up once the model begins, and wait for nothing
}

// A response is what the model said, and what all the tries at it cost.
type response struct {
	message
	cut      bool // a token limit ended it
	noOutput bool // the endpoint counted no output tokens
	usage    wake.Usage
}

// blank reports whether the model never ran, as opposed to choosing to say nothing.
func (r response) blank() bool { return r.noOutput && r.Text == "" && len(r.Calls) == 0 }

func newEndpoint(o Options) *endpoint {
	address, query, _ := strings.Cut(strings.TrimSpace(o.BaseURL), "?")
	address, namesChat := strings.CutSuffix(strings.TrimRight(address, "/"), chatPath)
	address, namesResponses := strings.CutSuffix(address, responsesPath)
	e := &endpoint{
		model:    strings.TrimSpace(o.Model),
		key:      secret.New(strings.TrimSpace(o.APIKey.Reveal())),
		query:    secret.New(query),
		fields:   o.Request,
		fixedAPI: o.API != "",
	}
	if o.Workspace != nil {
		e.http.Transport = o.Workspace.Transport()
	}
	// The key and the conversation go to the configured address alone.
	e.http.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	base, err := url.Parse(address)
	if err != nil || base.Host == "" || base.Scheme != "http" && base.Scheme != "https" {
		return e
	}
	e.base = base
	e.ollama.Store(base.Port() == ollamaPort)
	prefersResponses := e.isAt("api.openai.com") || e.isAzure() && strings.HasSuffix(base.Path, "/openai/v1")
	e.dialect.responses = o.API == "responses" || o.API == "" && (namesResponses || prefersResponses && !namesChat)
	return e
}

// isAt reports whether the endpoint is in one of the domains.
func (e *endpoint) isAt(domains ...string) bool {
	host := "." + strings.ToLower(e.base.Hostname())
	return slices.ContainsFunc(domains, func(domain string) bool { return strings.HasSuffix(host, "."+domain) })
}

func (e *endpoint) isAzure() bool {
	return e.isAt("azure.com", "azure.us", "azure.cn", "api.cognitive.microsoft.com") || strings.Contains(e.base.Path, "/openai/deployments/")
}

// source names the server, the model and the API, without showing the address.
func (e *endpoint) source(d dialect) string {
	sum := sha256.Sum256(fmt.Appendln(nil, e.base.Host, e.model, d.responses))
	return fmt.Sprintf("%x", sum[:6])
}

// complete gets one response. It waits out trouble that passes, and rewords
// a request that the endpoint refuses for its form.
func (e *endpoint) complete(ctx context.Context, req request, notice func(string, ...any)) (response, error) {
	if e.base == nil {
		return response{}, errAddress
	}
	var spent wake.Usage
	for retries, rewordings := 0, 0; ; {
		if err := e.waitWhileBusy(ctx, notice); err != nil {
			return response{usage: spent}, err
		}
		said, f := e.try(ctx, req)
		spent.InputTokens += said.usage.InputTokens
		spent.OutputTokens += said.usage.OutputTokens
		if f == nil {
			said.usage = spent
			return said, nil
		}
		e.noteWindow(f.window)
		waitable := canWait(ctx, f.retryAt)
		if waitable && !f.retryAt.IsZero() {
			e.noteBusy(f)
		}
		switch {
		case ctx.Err() != nil:
			return response{usage: spent}, interrupted(ctx)
		case rewordings < maxRewordings && e.adapt(f, req):
			rewordings++
		case f.kind != temporary || retries == maxRetries || req.trial || !waitable:
			return response{usage: spent}, f.final()
		case !f.retryAt.After(time.Now()):
			retries++
			notice("trying again in %v: %s", retryBackoff.After(retries), f.cause)
			when.Sleep(ctx, retryBackoff.After(retries))
		default:
			retries++
		}
	}
}

func interrupted(ctx context.Context) error {
	return fmt.Errorf("waiting for the model: %w", context.Cause(ctx))
}

// canWait reports whether a turn may wait until a time.
func canWait(ctx context.Context, until time.Time) bool {
	deadline, ok := ctx.Deadline()
	return time.Until(until) <= maxWait && (!ok || !deadline.Before(until))
}

// noteBusy keeps a failure that says when to try again.
func (e *endpoint) noteBusy(f *failure) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.busy = f
}

// waitWhileBusy waits out the latest Retry-After, or fails at once if that takes too long.
func (e *endpoint) waitWhileBusy(ctx context.Context, notice func(string, ...any)) error {
	e.mu.Lock()
	busy := e.busy
	e.mu.Unlock()
	if busy != nil && busy.retryAt.After(time.Now()) {
		delay := time.Until(busy.retryAt)
		if !canWait(ctx, busy.retryAt) {
			return busy.final()
		}
		notice("trying again in %v: %s", delay.Round(100*time.Millisecond), busy.cause)
		when.Sleep(ctx, delay)
	}
	if ctx.Err() != nil {
		return interrupted(ctx)
	}
	return nil
}

// try sends a request once. The response has its cost even beside a failure.
func (e *endpoint) try(ctx context.Context, req request) (response, *failure) {
	d := e.currentDialect()
	source := e.source(d)
	req.messages = req.messages.onlyFrom(source)

	var s stream
	path, body := chatPath, map[string]any(nil)
	if d.responses {
		s, path, body = &responsesStream{}, responsesPath, responsesRequest(req, d, e.fields)
	} else {
		s, body = &chatStream{}, chatRequest(req, d, e.fields)
	}
	body["model"], body["stream"] = e.model, true
	if len(req.tools) == 0 {
		delete(body, "parallel_tool_calls") // which is refused without tools
	}
	if len(req.messages) == 0 { // some servers would run the model on an empty list
		delete(body, "messages")
		delete(body, "input")
	}
	reader, f := e.send(ctx, path, body)
	if f != nil {
		return response{}, f
	}
	defer reader.Close()

	said, f := e.read(reader, s, req)
	if said.Native.size() > 0 {
		said.Native.Source = source
	}
	if f == nil || f.kind == outOfTokens {
		if dropped := e.checkWindow(ctx, req, s.state()); dropped != nil {
			f = dropped
		}
	}
	return said, f
}

// send posts body, or with none gets the path. The caller closes what it returns.
func (e *endpoint) send(ctx context.Context, path string, body map[string]any) (io.ReadCloser, *failure) {
	method, payload := http.MethodGet, []byte(nil)
	if body != nil {
		var err error
		if payload, err = json.Marshal(body); err != nil {
			return nil, e.fail(permanent, "the request cannot be written: "+err.Error(), "")
		}
		method = http.MethodPost
	}
	req, err := http.NewRequestWithContext(ctx, method, e.base.JoinPath(path).String(), bytes.NewReader(payload))
	if err != nil {
		return nil, e.fail(permanent, errAddress.Error(), "")
	}
	req.URL.RawQuery = e.query.Reveal()
	req.Header.Set("User-Agent", "rouse")
	if body != nil {
		req.Header.Set("Content-Type", "application/json")
	}
	e.authorize(req)
	resp, err := e.http.Do(req)
	if err != nil {
		return nil, e.connectionFailure(err)
	}
	if resp.StatusCode >= http.StatusMultipleChoices {
		defer resp.Body.Close()
		return nil, e.statusFailure(resp)
	}
	return resp.Body, nil
}

func (e *endpoint) authorize(req *http.Request) {
	key := e.key.Reveal()
	if key == "" {
		return
	}
	req.Header.Set("Authorization", "Bearer "+key)
	if isEntraToken := strings.HasPrefix(key, "eyJ"); e.isAzure() && !isEntraToken {
		req.Header.Set("Api-Key", key) // its dated routes look for a key nowhere else
	}
	if e.isAt("anthropic.com") && req.Method == http.MethodGet { // its list of models belongs to its own API
		req.Header.Del("Authorization")
		req.Header.Set("X-Api-Key", key)
		req.Header.Set("Anthropic-Version", "2023-06-01")
	}
}

// fetch reads the JSON document at a path below the base URL into v. It leaves v alone if there is none.
func (e *endpoint) fetch(ctx context.Context, path string, body map[string]any, v any) {
	reader, f := e.send(ctx, path, body)
	if f != nil {
		return
	}
	defer reader.Close()
	if data, err := io.ReadAll(io.LimitReader(reader, maxResponse)); err == nil {
		decodeLoosely(data, v)
	}
}
