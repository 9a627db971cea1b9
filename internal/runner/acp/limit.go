package acp

import (
	"encoding/json"
	"net/http"
	"strings"
	"time"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/rouse/rouse/internal/runner"
)

// maxSleep is how long an agent may wait for its provider within a turn.
const maxSleep = 2 * time.Minute

// A limit is what an agent has reported in a turn about its provider's usage limit.
type limit struct {
	met      bool
	until    time.Time
	longWait *runner.AgentError // if not nil, the agent means to wait it out, for this reason
}

// saysLimited reports whether an error's code or data tells of a limit. Its text is no evidence, since that may quote anyone.
func saysLimited(e *sdk.RequestError) bool {
	var data struct{ ErrorKind, CodexErrorInfo any }
	_ = json.Unmarshal(e.Data, &data) // data of another shape tells of none
	return e.Code == http.StatusTooManyRequests || data.ErrorKind == "rate_limit" || data.CodexErrorInfo == "usageLimitExceeded"
}

// codexGaveUp reports whether the text with which Codex has failed a turn is its own account of the status 429.
func codexGaveUp(failure string) bool {
	return strings.HasPrefix(failure, "exceeded retry limit, last status: 429")
}

// checkLongWait returns a limit's error if the agent means to wait for longer than [maxSleep], and else nil.
func (x *exchange) checkLongWait() error {
	var said *runner.AgentError
	if x.locked(func() { said = x.tracker.limit.longWait }); said == nil {
		return nil
	}
	return x.asLimit(said)
}

// asLimit returns an agent's error as its provider's limit, if it is known to be one.
func (x *exchange) asLimit(said *runner.AgentError) error {
	var known limit
	x.locked(func() { known = x.tracker.limit })
	if said.Limited = said.Limited || known.met; !said.Limited {
		return said
	}
	return runner.Limit(said, known.until, time.Now().In(x.zone))
}
