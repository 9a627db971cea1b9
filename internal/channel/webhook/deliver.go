package webhook

import (
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"strconv"
	"syscall"
	"time"

	standard "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/rouse/rouse/internal/channel"
	"github.com/rouse/rouse/wake"
)

const sendTimeout = 30 * time.Second

// Deliver implements [wake.Channel]. Its errors hold no text from the URL or the
// server: any part of the URL may be a token, and the server may echo it in any encoding.
func (c *Channel) Deliver(ctx context.Context, d wake.Delivery) error {
	h, err := c.find(d.To)
	if err == nil && c.Silent(d.To) {
		err = fmt.Errorf("%s has nowhere to send to; give it a replyUrl or a replyUrlEnv", d.To)
	}
	if err != nil {
		return &wake.DeliveryError{Err: err, Permanent: true}
	}
	return c.post(ctx, h, d, h.Format == Slack)
}

// post sends d. If Slack's blocks are refused, whose limits are not all documented, it sends d again without them.
func (c *Channel) post(ctx context.Context, h hook, d wake.Delivery, blocks bool) error {
	req, err := h.request(ctx, d, blocks)
	if err != nil {
		return &wake.DeliveryError{Err: err, Permanent: true}
	}
	resp, err := c.client.Do(req)
	switch {
	case err != nil && ctx.Err() != nil:
		return ctx.Err()
	case err != nil:
		return fmt.Errorf("cannot reach the reply URL: %s", cause(err))
	}
	defer resp.Body.Close()
	_, _ = io.CopyN(io.Discard, resp.Body, 64<<10) // lets the connection be used again
	if blocks && resp.StatusCode == http.StatusBadRequest {
		return c.post(ctx, h, d, false)
	}
	return outcome(resp)
}

func (h hook) request(ctx context.Context, d wake.Delivery, blocks bool) (*http.Request, error) {
	body, header, err := h.Format.encode(d, blocks)
	if err != nil {
		return nil, err
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, h.ReplyURL.Reveal(), bytes.NewReader(body))
	if err != nil {
		return nil, errors.New("the reply URL is not a URL")
	}
	if h.Format == Discord {
		// Otherwise Discord answers before it knows whether the message was saved.
		query := req.URL.Query()
		query.Set("wait", "true")
		req.URL.RawQuery = query.Encode()
	}
	now := time.Now()
	req.Header = header
	header.Set("User-Agent", "rouse")
	header.Set(standard.HeaderWebhookID, d.ID)
	header.Set(standard.HeaderWebhookTimestamp, strconv.FormatInt(now.Unix(), 10))
	if h.signer != nil {
		signature, err := h.signer.Sign(d.ID, now, body)
		if err != nil {
			return nil, err
		}
		header.Set(standard.HeaderWebhookSignature, signature)
	}
	return req, nil
}

func outcome(resp *http.Response) error {
	code := resp.StatusCode
	err := fmt.Errorf("the reply URL answered %d %s", code, http.StatusText(code))
	switch {
	case code/100 == 2:
		return nil
	case code/100 == 3:
		return &wake.DeliveryError{Err: fmt.Errorf("%w; redirects are not followed, so configure the final URL", err), Permanent: true}
	case code/100 == 4 && code != http.StatusRequestTimeout && code != http.StatusTooManyRequests:
		return &wake.DeliveryError{Err: fmt.Errorf("%w; check the hook's URL, secret and format", err), Permanent: true}
	default:
		return &wake.DeliveryError{Err: err, RetryAfter: channel.RetryAfter(resp.Header.Get("Retry-After"))}
	}
}

// cause says why a request got no answer, without quoting err.
func cause(err error) string {
	if errno, ok := errors.AsType[syscall.Errno](err); ok {
		return errno.Error()
	}
	if _, ok := errors.AsType[*net.DNSError](err); ok {
		return "its host's name could not be looked up"
	}
	if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return "its certificate has expired, is for another host or is from an unknown authority"
	}
	if os.IsTimeout(err) {
		return "it did not answer in time"
	}
	return "it closed the connection or did not answer in HTTP; check the port, and http:// against https://"
}
