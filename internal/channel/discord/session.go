package discord

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/coder/websocket"

	"github.com/rouse/rouse/wake"
)

// A session outlives its connection. On a new one, the gateway replays the events after seq.
type session struct {
	ID  string `json:"session_id"`
	URL string `json:"resume_gateway_url"`
	seq int64  // of the last event that was handled
}

// A bot may start 1,000 sessions a day, and at the next Discord resets its token. The last
// scarceStarts are spread over the rest of the day, and spareStarts are never used.
const (
	scarceStarts = 200
	spareStarts  = 10
)

// gatewayInfo is where sessions start, and how many may still start today.
type gatewayInfo struct {
	URL    string `json:"url"`
	Starts struct {
		Left    int   `json:"remaining"`
		ResetMS int64 `json:"reset_after"`
	} `json:"session_start_limit"`
}

func (g gatewayInfo) fewStartsLeft() string {
	return fmt.Sprintf("Discord lets the bot start only %d more sessions today, so rouse spaces them out; "+
		"look for a daemon that keeps restarting, or another program with this token", g.Starts.Left)
}

// askToIdentify returns the gateway's address if a session may start now. It goes by Discord's own count, which a restart does not reset.
func (b *bot) askToIdentify(ctx context.Context) (address string, err error) {
	var g gatewayInfo
	if err := b.get(ctx, "/gateway/bot", &g); err != nil {
		return "", err
	}
	if left := g.Starts.Left; left <= scarceStarts {
		if b.identifyAt.IsZero() || left <= spareStarts {
			b.identifyAt = time.Now().Add(time.Duration(g.Starts.ResetMS) * time.Millisecond / time.Duration(max(left-spareStarts, 1)))
		}
		if wait := time.Until(b.identifyAt); wait > 0 || left <= spareStarts {
			return "", &wake.DeliveryError{Err: errors.New(g.fewStartsLeft()), RetryAfter: wait}
		}
	}
	b.identifyAt = time.Time{}
	return g.URL, nil
}

// The close codes after which a session cannot be resumed. From closeBadShard on, a new one would be refused too.
const (
	closeNoSession       = 4003
	closeBadToken        = 4004
	closeBadSeq          = 4007
	closeTimedOut        = 4009
	closeBadShard        = 4010
	closeForbiddenIntent = 4014
)

const (
	identifyGap = 5 * time.Second // Discord starts one session in this time
	refusedWait = 2 * time.Minute // before a session that was refused is asked for again
)

// ended explains why a connection has ended, and forgets the session if that has ended with it.
func (b *bot) ended(cause error) error {
	text, wait := "lost Discord's gateway: "+b.client.Scrub(cause.Error()), refusedWait
	switch code := websocket.CloseStatus(cause); {
	case code == closeBadToken:
		text = "Discord's gateway refused the token; " + checkToken
	case code == closeForbiddenIntent:
		text = errNoIntent.Error()
	case code >= closeBadShard && code < closeForbiddenIntent:
	case code == closeNoSession, code == closeBadSeq, code == closeTimedOut, errors.Is(cause, errInvalidSession):
		wait = identifyGap
	default:
		return errors.New(text)
	}
	b.session = session{}
	return &wake.DeliveryError{Err: errors.New(text), RetryAfter: wait}
}
