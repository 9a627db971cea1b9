package webhook

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/rouse/rouse/internal/channel"
	"github.com/rouse/rouse/internal/rules/relay"
	"github.com/rouse/rouse/internal/text/refusal"
	"github.com/rouse/rouse/internal/text/words"
	"github.com/rouse/rouse/wake"
)

const (
	retrySeconds  = "30"
	recordTimeout = 10 * time.Second
)

// Routes adds POST and PUT /hooks/ID to mux. It answers 2xx only for what the inbox has
// stored, and gives the inbox no message whose sender has not proved to know the secret.
func (c *Channel) Routes(mux *http.ServeMux, inbox channel.Inbox) {
	handle := func(w http.ResponseWriter, r *http.Request) {
		h, known := c.hooks[strings.ToLower(r.PathValue("id"))]
		// The body is read whatever the id, so no answer shows which ids exist.
		body, err := c.uploads.read(w, r)
		if err == nil {
			err = h.receive(r.Context(), inbox, r.Header, body)
		}
		if err == nil {
			w.WriteHeader(http.StatusAccepted)
			return
		}
		if reason := refuse(w, err); known {
			ctx, cancel := context.WithTimeout(context.WithoutCancel(r.Context()), recordTimeout)
			defer cancel()
			inbox.Refuse(ctx, h.Agent, h.address(), reason)
		}
	}
	mux.HandleFunc("POST /hooks/{id}", handle)
	mux.HandleFunc("PUT /hooks/{id}", handle) // which Grafana can be set to use
}

// refuse sends the whole response for an error, and returns the reason for the operator.
func refuse(w http.ResponseWriter, err error) (reason string) {
	status, text, reason := http.StatusBadRequest, err.Error(), err.Error()
	_, unproven := errors.AsType[unprovenError](err)
	switch kind := refusal.KindOf(err); {
	case unproven:
		status, text = http.StatusUnauthorized, "not accepted; check the hook's id, its secret and the sender's clock"
	case kind == 0:
		w.Header().Set("Retry-After", retrySeconds)
		status, text, reason = http.StatusServiceUnavailable, "the message was not stored; send it again later", "its upload broke off, or it could not be stored"
	case kind == refusal.Full:
		w.Header().Set("Retry-After", retrySeconds)
		status, text, reason = http.StatusTooManyRequests, "there is no room for it now; send it again later", "the agent's inbox is full"
	case kind == refusal.TooLarge:
		status = http.StatusRequestEntityTooLarge
	}
	// The response is complete before the refusal is recorded, so its timing shows no id either.
	w.Header().Set("Content-Type", "text/plain; charset=utf-8")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.Header().Set("Content-Length", strconv.Itoa(len(text)+1))
	w.WriteHeader(status)
	fmt.Fprintln(w, text)
	_ = http.NewResponseController(w).Flush() // the sender may have left
	return reason
}

func (h hook) receive(ctx context.Context, inbox relay.Inbox, header http.Header, body []byte) error {
	text, key, err := h.verify(header, body)
	if err != nil {
		return err
	}
	e := readEvent(header, text)
	a := relay.Arrival{Dropped: h.Filter.whyNot(e), Message: wake.Message{
		Agent: h.Agent, Source: wake.User, Channel: h.address(), Trust: h.Trust, SenderID: h.ID, Body: text, Key: key,
	}}
	if h.Scheme == GitHub && e.name == "ping" {
		a.Dropped = "GitHub's ping, which shows that the webhook works"
	}
	if e.name != "" {
		a.Message.Enclosed = fmt.Sprintf("Event: %.200s", words.Valid(e.name))
	}
	if a.Dropped != "" && key != "" {
		// What is dropped must not make a later delivery a repeat. The filter may have changed
		// by then, and a real event can be replayed under another name, which GitHub does not sign.
		a.Message.Key = "dropped:" + key
	}
	return inbox.Receive(ctx, a)
}
