// Package client calls the API of a daemon over its unix socket.
package client

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"net"
	"net/http"
	"net/url"
	"strings"
	"syscall"

	"github.com/danielgtaylor/huma/v2"

	"github.com/rouse/rouse/internal/api"
	"github.com/rouse/rouse/internal/host/socket"
	"github.com/rouse/rouse/internal/host/statedir"
)

// ErrNotRunning is wrapped by the error of a call that found no daemon.
var ErrNotRunning = errors.New("the daemon is not running")

// A Client is safe for concurrent use.
type Client struct {
	http     *http.Client
	stateDir string
}

// New returns a client of the daemon of a state folder. It does not connect.
func New(stateDir string) *Client {
	dial := func(ctx context.Context, _, _ string) (net.Conn, error) { return socket.Dial(ctx, stateDir) }
	return &Client{stateDir: stateDir, http: &http.Client{Transport: &http.Transport{DialContext: dial, DisableKeepAlives: true}}}
}

// An Error is the daemon's answer to a request that it did not carry out.
type Error struct {
	Status int
	Text   string
}

func (e *Error) Error() string { return e.Text }

// A query holds the parameters of a request. Empty values are left out.
type query map[string]string

// A request is one call of the API.
type request struct {
	method string
	path   []string // its segments after /v1
	query  query
	body   any // sent as JSON, unless it is a [form]
}

func get(path ...string) request { return request{method: http.MethodGet, path: path, query: query{}} }

func post(path ...string) request {
	return request{method: http.MethodPost, path: path, query: query{}}
}

func (r request) with(body any) request {
	r.body = body
	return r
}

func (r request) where(q query) request {
	r.query = q
	return r
}

func (r request) url() string {
	var path strings.Builder
	for _, segment := range r.path {
		if strings.TrimSpace(segment) == "" {
			segment = " " // an empty segment would match another route; a blank matches nothing
		}
		path.WriteString("/" + strings.ReplaceAll(url.PathEscape(segment), ".", "%2E"))
	}
	values := url.Values{}
	for key, value := range r.query {
		if value != "" {
			values.Set(key, value)
		}
	}
	return "http://rouse/v1" + path.String() + "?" + values.Encode()
}

func (c *Client) send(ctx context.Context, r request) (*http.Response, error) {
	var encoded bytes.Buffer
	body, contentType := io.Reader(&encoded), "application/json"
	if f, isForm := r.body.(form); isForm {
		body, contentType = f.content, f.contentType
	} else if r.body != nil {
		if err := json.NewEncoder(&encoded).Encode(r.body); err != nil {
			return nil, err
		}
	}
	req, err := http.NewRequestWithContext(ctx, r.method, r.url(), body)
	if err != nil {
		return nil, err
	}
	req.Header.Set("Content-Type", contentType)
	resp, err := c.http.Do(req)
	return resp, errors.Unwrap(err) // the wrapper would only add the URL, whose host is made up
}

// A reply is the body of a response. Closing it also cancels the context of its call.
type reply struct {
	io.ReadCloser
	end context.CancelCauseFunc
}

func (a reply) Close() error {
	defer a.end(nil)
	return a.ReadCloser.Close()
}

// open returns the body of a successful answer.
func (c *Client) open(ctx context.Context, r request) (_ io.ReadCloser, err error) {
	ctx, end := context.WithCancelCause(ctx)
	defer func() {
		if err != nil {
			end(nil)
		}
	}()
	waiting, answered := context.WithCancel(ctx)
	go c.watch(waiting, r, end)
	resp, err := c.send(ctx, r)
	answered()
	switch {
	case ctx.Err() != nil && err != nil:
		return nil, context.Cause(ctx)
	case errors.Is(err, fs.ErrNotExist), errors.Is(err, syscall.ECONNREFUSED):
		return nil, fmt.Errorf("%w (nothing listens on %s); start it with `rouse run`", ErrNotRunning, statedir.Socket(c.stateDir))
	case errors.Is(err, fs.ErrPermission):
		return nil, fmt.Errorf("%s belongs to another user; run this as the user that runs the daemon", statedir.Socket(c.stateDir))
	case err != nil:
		return nil, fmt.Errorf("the connection to the daemon was lost: %w", err)
	case resp.StatusCode >= http.StatusMultipleChoices:
		defer resp.Body.Close()
		return nil, readError(resp)
	}
	return reply{resp.Body, end}, nil
}

func readError(resp *http.Response) error {
	var problem huma.ErrorModel
	if json.NewDecoder(resp.Body).Decode(&problem) != nil {
		problem.Detail = "the daemon answered " + resp.Status + "; if it is from an older release, restart it"
	}
	text := problem.Detail
	for _, e := range problem.Errors {
		if !strings.Contains(text, e.Message) {
			text += fmt.Sprintf("; %s: %s", e.Location, e.Message)
		}
	}
	return &Error{resp.StatusCode, text}
}

// call returns the JSON of a successful answer.
func call[T any](ctx context.Context, c *Client, r request) (answer T, err error) {
	body, err := c.open(ctx, r)
	if err != nil {
		return answer, err
	}
	defer body.Close()
	switch err := json.NewDecoder(body).Decode(&answer); {
	case errors.Is(err, io.EOF):
		return answer, errors.New("the daemon's answer is empty; if it is from an older release, restart it")
	case err != nil:
		return answer, fmt.Errorf("the daemon's answer was cut off: %w", err)
	}
	return answer, nil
}

// do makes a request that is answered with no content.
func (c *Client) do(ctx context.Context, r request) error {
	body, err := c.open(ctx, r)
	if err != nil {
		return err
	}
	return body.Close()
}

// pages yields the items of each page of a list.
func pages[T any](ctx context.Context, c *Client, r request) iter.Seq2[[]T, error] {
	return func(yield func([]T, error) bool) {
		for {
			page, err := call[api.Page[T]](ctx, c, r)
			if !yield(page.Items, err) || page.Next == "" {
				return
			}
			r.query["cursor"] = page.Next
		}
	}
}

// all returns a whole list, which is never nil.
func all[T any](ctx context.Context, c *Client, r request) ([]T, error) {
	items := []T{}
	for page, err := range pages[T](ctx, c, r) {
		if err != nil {
			return nil, err
		}
		items = append(items, page...)
	}
	return items, nil
}

// latest returns the last n items of a list whose pages go back in time, oldest first.
func latest[T any](ctx context.Context, c *Client, r request, n int) ([]T, error) {
	const maxPage = 1000
	r.query["limit"] = fmt.Sprint(min(n, maxPage))
	items := []T{}
	for page, err := range pages[T](ctx, c, r) {
		if err != nil {
			return nil, err
		}
		if items = append(page, items...); len(items) >= n {
			break
		}
	}
	return items[max(len(items)-n, 0):], nil
}
