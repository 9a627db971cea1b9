package signin

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"

	"github.com/rouse/rouse/internal/text/secret"
)

const (
	maxBody        = 64 << 10 // of a refresh, and of its response
	refreshTimeout = 30 * time.Second
	// expiryMargin is how much earlier than its real expiry programs treat a token as expired.
	expiryMargin = 5 * time.Minute
)

var errSignedOut = errors.New("it is signed out")

// refreshing holds a mutex for each file. Refreshes take turns, since a refresh token may work only once.
var refreshing sync.Map

// A borrower is one guest's process that uses an account.
type borrower struct {
	account
	lent       tokens // its placeholders
	lastAccess string // the real access token at its start or its last refresh; guarded by the file's mutex
}

// A refusal is a provider's response that holds no token.
type refusal struct {
	status int
	body   string
}

func (r *refusal) Error() string { return r.body }

// answerRefresh answers r if it is the guest's request for a refresh, and reports whether it was. It refreshes the agent's
// own sign-in, and answers with the placeholders. Of the provider's response, only a scrubbed refusal is passed on.
func (b *borrower) answerRefresh(w http.ResponseWriter, r *http.Request, upstream http.RoundTripper) bool {
	if !b.service().isRefresh(r.URL) {
		return false
	}
	body, _ := io.ReadAll(io.LimitReader(r.Body, maxBody)) // a body that is cut short lacks the placeholder, or does not parse
	if !bytes.Contains(body, []byte(b.lent.refresh)) && !strings.Contains(r.Header.Get("Authorization"), b.lent.refresh) {
		r.Body = io.NopCloser(io.MultiReader(bytes.NewReader(body), r.Body))
		return false
	}
	w.Header().Set("Content-Type", "application/json")
	entry, err := b.renew(r, body, upstream)
	if refused, ok := errors.AsType[*refusal](err); ok {
		w.WriteHeader(refused.status)
		_, _ = io.WriteString(w, refused.body)
	} else if err != nil {
		http.Error(w, "rouse could not refresh the agent's sign-in: "+err.Error(), http.StatusBadGateway)
	} else {
		_, _ = w.Write(b.response(entry).encode())
	}
	return true
}

// renew returns the account's entry, with an access token that the guest has not had yet.
func (b *borrower) renew(r *http.Request, body []byte, upstream http.RoundTripper) (object, error) {
	lock, _ := refreshing.LoadOrStore(b.home.Path(b.file), new(sync.Mutex))
	lock.(*sync.Mutex).Lock()
	defer lock.(*sync.Mutex).Unlock()
	entry := b.entry(b.home.read(b.layout), b.name)
	if entry.text(b.refresh) == "" {
		return nil, errSignedOut
	}
	// If another process has refreshed the token meanwhile, the provider need not be asked.
	if entry.text(b.access) == b.lastAccess || b.lifetime(entry) <= expiryMargin {
		// Go on even if the guest hangs up, or the new refresh token would be lost.
		ctx, cancel := context.WithTimeout(context.WithoutCancel(r.Context()), refreshTimeout)
		defer cancel()
		granted, err := exchange(b.request(ctx, r, body, entry.text(b.refresh)), upstream, entry.text(b.refresh))
		if err == nil {
			entry, err = b.save(granted)
		}
		if err != nil {
			return nil, err
		}
	}
	b.lastAccess = entry.text(b.access)
	return entry, nil
}

// lifetime returns how long an entry's access token lasts. Codex does not record that, so an hour is assumed.
func (a account) lifetime(entry object) time.Duration {
	if a.expires == "" {
		return time.Hour
	}
	return time.Until(time.UnixMilli(entry.number(a.expires)))
}

// request rebuilds the guest's refresh with the real token. It copies only the fields and headers
// that identify the program, so that a guest cannot narrow the agent's sign-in or have the token echoed.
func (a account) request(ctx context.Context, r *http.Request, body []byte, token string) *http.Request {
	fields := object{"grant_type": "refresh_token", "refresh_token": token}
	sentJSON := decode(body)
	sentForm, _ := url.ParseQuery(string(body)) // it is either a form or JSON
	for _, name := range []string{"client_id", "client_secret", "resource"} {
		fields.set(name, cmp.Or(sentJSON.text(name), sentForm.Get(name)))
	}
	method, kind, form := http.MethodPost, "application/json", url.Values{}
	body = fields.encode()
	switch {
	case a.name == copilot:
		method, body = http.MethodGet, nil
	case sentJSON == nil:
		for name := range fields {
			form.Set(name, fields.text(name))
		}
		kind, body = "application/x-www-form-urlencoded", []byte(form.Encode())
	}
	out, _ := http.NewRequestWithContext(ctx, method, "https://"+r.URL.Hostname()+r.URL.Path, bytes.NewReader(body)) // the address is one of the service's
	out.Header = http.Header{"Content-Type": {kind}, "Accept": {"application/json"}}
	for _, name := range []string{"User-Agent", "Originator", "Editor-Version", "Editor-Plugin-Version", "Copilot-Integration-Id"} {
		out.Header[name] = r.Header[name]
	}
	if a.name == copilot {
		out.Header.Set("Authorization", "Bearer "+token)
	}
	return out
}

// exchange sends a refresh, and returns the provider's response if that holds a token. Its errors never hold the refresh token.
func exchange(r *http.Request, upstream http.RoundTripper, token string) (object, error) {
	response, err := upstream.RoundTrip(r)
	if err != nil {
		return nil, secret.ScrubError(err, secret.New(token))
	}
	defer response.Body.Close()
	body, _ := io.ReadAll(io.LimitReader(response.Body, maxBody)) // a body that is cut short does not parse
	if response.StatusCode >= http.StatusBadRequest {
		return nil, &refusal{response.StatusCode, secret.Scrub(string(body), secret.New(token), secret.New(url.QueryEscape(token)))}
	}
	granted := decode(body)
	if cmp.Or(granted.text("access_token"), granted.text("token")) == "" {
		return nil, fmt.Errorf("%s answered with status %d, and no token", r.URL.Host, response.StatusCode)
	}
	return granted, nil
}

// save puts what was granted in the agent's file, as its program would, and returns the entry.
func (a account) save(granted object) (object, error) {
	doc := a.home.read(a.layout) // again, since the program may have changed another part
	entry, now := a.entry(doc, a.name), time.Now()
	if entry == nil {
		return nil, errSignedOut
	}
	expires := cmp.Or(granted.number("expires_at"), now.Unix()+cmp.Or(granted.number("expires_in"), 3600))
	entry.set(a.access, cmp.Or(granted.text("access_token"), granted.text("token")))
	entry.set(a.refresh, granted.text("refresh_token"))
	entry.set(a.id, granted.text("id_token"))
	entry.set(a.expires, json.Number(fmt.Sprint(expires*1000)))
	entry.set(a.refreshed, now.UTC().Format(time.RFC3339))
	a.home.remember(a.layout, doc)
	return entry, a.home.Replace(a.file, doc.encode())
}

// response returns what a provider would answer, with placeholders. "token" and "expires_at" are Copilot's fields.
func (b *borrower) response(entry object) object {
	seconds := int64(b.lifetime(entry).Seconds())
	response := object{
		"access_token": b.lent.access, "refresh_token": b.lent.refresh, "token_type": "Bearer", "expires_in": seconds,
		"token": b.lent.access, "expires_at": time.Now().Unix() + seconds,
	}
	if b.id != "" {
		response["id_token"] = b.lent.id
	}
	scope := entry.text(b.scopes)
	if list, ok := entry.get(b.scopes).([]any); ok {
		scope = strings.TrimSpace(fmt.Sprintln(list...))
	}
	response.set("scope", scope)
	return response
}
