package chat

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"mime/multipart"
	"net/http"
	"net/url"
	"slices"
	"time"

	"github.com/rouse/rouse/internal/channel"
	"github.com/rouse/rouse/internal/text/secret"
	"github.com/rouse/rouse/wake"
)

// MaxResponse is the most bytes that are read of one answer or event.
const MaxResponse = 32 << 20

// CourtesyTimeout bounds a call that nothing depends on, such as the one that takes the buttons off a message.
const CourtesyTimeout = 5 * time.Second

// A Client makes an adapter's HTTP requests. Its errors hold no token, and no URL, which may be signed.
type Client struct {
	HTTP *http.Client

	title   string
	secrets []secret.Text
}

// NewClient returns a client for the service with this title. It follows no redirect, which could take a token elsewhere.
func NewClient(title string, secrets ...secret.Text) *Client {
	stay := func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return &Client{HTTP: &http.Client{CheckRedirect: stay}, title: title, secrets: secrets}
}

// A Request is a GET unless it names a method.
type Request struct {
	Method, URL string
	Header      http.Header
	Body        io.Reader
	Length      int64 // of a body that is streamed, if the service must know it
}

// A Response is an answer that has been read.
type Response struct {
	Status int
	Header http.Header
	Body   []byte
}

// Within limits the time for a request, with a cause that names the service.
func (c *Client) Within(ctx context.Context, limit time.Duration) (context.Context, context.CancelFunc) {
	return context.WithTimeoutCause(ctx, limit, fmt.Errorf("cannot reach %s: no answer within %v", c.title, limit))
}

// Do returns the answer to a request, whatever its status.
func (c *Client) Do(ctx context.Context, r Request) (Response, error) {
	resp, err := c.open(ctx, r)
	if err != nil {
		return Response{}, err
	}
	defer resp.Body.Close()
	body, err := io.ReadAll(io.LimitReader(resp.Body, MaxResponse))
	if err != nil {
		return Response{}, c.Unreachable(ctx, err)
	}
	return Response{resp.StatusCode, resp.Header, body}, nil
}

// Download streams a file. The listed statuses are permanent failures.
func (c *Client) Download(ctx context.Context, r Request, permanent ...int) (content io.ReadCloser, contentType string, err error) {
	resp, err := c.open(ctx, r)
	if err != nil {
		return nil, "", err
	}
	if resp.StatusCode != http.StatusOK {
		resp.Body.Close()
		return nil, "", &wake.DeliveryError{
			Err:       fmt.Errorf("the download from %s failed with HTTP %d", c.title, resp.StatusCode),
			Permanent: slices.Contains(permanent, resp.StatusCode), RetryAfter: channel.RetryAfter(resp.Header.Get("Retry-After")),
		}
	}
	return resp.Body, resp.Header.Get("Content-Type"), nil
}

func (c *Client) open(ctx context.Context, r Request) (*http.Response, error) {
	req, err := http.NewRequestWithContext(ctx, r.Method, r.URL, r.Body)
	if err != nil {
		return nil, c.Unreachable(ctx, err)
	}
	maps.Copy(req.Header, r.Header)
	req.ContentLength = max(req.ContentLength, r.Length)
	resp, err := c.HTTP.Do(req)
	if err != nil {
		return nil, c.Unreachable(ctx, err)
	}
	return resp, nil
}

// Unreachable returns the error for a request that the service did not answer.
func (c *Client) Unreachable(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if e, ok := errors.AsType[*url.Error](err); ok {
		err = e.Err
	}
	return fmt.Errorf("cannot reach %s: %s", c.title, c.Scrub(err.Error()))
}

// Scrub makes a service's text fit for an error. It redacts before it shortens, so that no half of a token is left.
func (c *Client) Scrub(text string) string {
	return fmt.Sprintf("%.300s", secret.Scrub(text, c.secrets...))
}

// Upload has send stream a form of fields and then a file, which is the part with the given name.
func Upload(ctx context.Context, fields map[string]any, part string, f wake.File, send func(contentType string, body io.Reader) error) error {
	content, err := f.Open(ctx)
	if err != nil {
		return err
	}
	defer content.Close()
	body, pipe := io.Pipe()
	form, written := multipart.NewWriter(pipe), make(chan struct{})
	go func() {
		defer close(written)
		pipe.CloseWithError(writeForm(form, fields, part, f.Name, content))
	}()
	err = send(form.FormDataContentType(), body)
	body.Close()
	<-written
	return err
}

func writeForm(form *multipart.Writer, fields map[string]any, part, name string, content io.Reader) error {
	for key, value := range fields {
		if err := form.WriteField(key, fmt.Sprint(value)); err != nil {
			return err
		}
	}
	w, err := form.CreateFormFile(part, name)
	if err != nil {
		return err
	}
	if _, err := io.Copy(w, content); err != nil {
		return err
	}
	return form.Close()
}

// IsPermanent reports whether a service will refuse the same request again, as for a chat that is gone or closed to the bot.
func IsPermanent(err error) bool { return channel.Verdict(err).Permanent }
