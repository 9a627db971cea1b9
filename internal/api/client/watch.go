package client

import (
	"context"
	"fmt"
	"net/http"
	"time"

	"github.com/rouse/rouse/internal/host/statedir"
	"github.com/rouse/rouse/internal/text/when"
)

const (
	// checkAfter is how long a call waits before it asks whether the daemon still runs.
	checkAfter = time.Second
	// maxSilence is how long the daemon may take over that question, which needs no store.
	maxSilence = 7 * time.Second
)

// watch ends a call if the daemon is frozen, which it tests with a second request.
// A timeout would not do, since some calls wait for a whole turn.
func (c *Client) watch(ctx context.Context, r request, end context.CancelCauseFunc) {
	for wait := checkAfter; when.Sleep(ctx, wait); wait = maxSilence {
		if c.answers(ctx) {
			continue
		}
		outcome := ""
		if r.method != http.MethodGet {
			outcome = ", and may still carry this out"
		}
		end(fmt.Errorf("the daemon does not answer on %s: it is frozen, overloaded or out of file descriptors%s; let it go on with `kill -CONT`, or restart it",
			statedir.Socket(c.stateDir), outcome))
	}
}

// answers reports whether the daemon reacts at all. A refused connection is for the call itself to report.
func (c *Client) answers(ctx context.Context) bool {
	// The wait is made of short sleeps. One long one would run out while this process
	// is stopped, as by Ctrl-Z, and the daemon would get the blame.
	const steps = 10
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	go func() {
		defer cancel()
		if resp, err := c.send(ctx, get("info")); err == nil {
			_ = resp.Body.Close()
		}
	}()
	for range steps {
		if !when.Sleep(ctx, maxSilence/steps) {
			return true
		}
	}
	return false
}
