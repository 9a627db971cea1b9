package turn

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/rouse/rouse/internal/host/process"
	"github.com/rouse/rouse/internal/rules/tools"
	"github.com/rouse/rouse/internal/text/when"
	"github.com/rouse/rouse/wake"
)

const (
	defaultCheckTimeout = time.Minute
	keptErrorOutput     = 2 << 10
)

// gated is the error of a check that worked, and found nothing for the agent to do.
type gated string

func (g gated) Error() string { return string(g) }

// A finding is what a check printed.
type checkOutput struct {
	output string // only the end of a long one
	digest string // of the whole output, to tell whether it has changed
}

// check runs the schedule's check, if it has one. The turn goes on only if the error is nil.
func (r *Running) check(ctx context.Context) (checkOutput, error) {
	check := r.claim.Schedule.Check
	if check == nil {
		return checkOutput{}, nil
	}
	found, err := r.runCheck(ctx, check)
	switch {
	case err != nil:
		return checkOutput{}, fmt.Errorf("the check failed: %w", err)
	case declines(found.output):
		return checkOutput{}, gated(`the check's last line was {"wakeAgent": false}`)
	case check.OnChange && found.digest == r.claim.Schedule.Seen:
		return checkOutput{}, gated("the check's output has not changed since the last successful turn")
	case !check.OnChange && found.output == "":
		return checkOutput{}, gated("the check printed nothing")
	}
	return found, r.retryStore(ctx, func() error { return r.env.Store.StartAfterCheck(ctx, r.claim) })
}

func (r *Running) runCheck(ctx context.Context, check *wake.Check) (checkOutput, error) {
	shell := Shell(r.claim.Agent, r.claim.Conversation, tools.GrantsFor(r.claim.Agent, r.claim.Batch).Approve)
	if shell == nil {
		return checkOutput{}, errors.New("the agent has no shell to run it in")
	}
	limit := cmp.Or(check.Timeout, defaultCheckTimeout)
	ctx, cancel := r.env.Uptime.WithLimit(ctx, limit, fmt.Errorf("it timed out after %s; if it needs longer, raise check.timeout", when.Span(limit)))
	defer cancel()

	stdout, stderr, digest := process.NewTail(wake.MaxBody), process.NewTail(keptErrorOutput), sha256.New()
	status, err := shell.Exec(ctx, r.claim.Conversation.Name, check.Command, io.MultiWriter(stdout, digest), stderr)
	if err = cmp.Or(context.Cause(ctx), err); err != nil {
		return checkOutput{}, stderr.Explain(err)
	}
	if ok := check.OKExitCodes; !slices.Contains(ok, status) && (status != 0 || len(ok) > 0) {
		return checkOutput{}, stderr.Explain(fmt.Errorf("it exited with status %d, which is not in check.okExitCodes", status))
	}
	return checkOutput{output: stdout.Marked(strings.TrimSpace(stdout.String())), digest: hex.EncodeToString(digest.Sum(nil))}, nil
}

// Shell returns the shell for a turn's check and workers, which get what the turn gets.
func Shell(agent wake.Agent, c wake.Conversation, approve bool) wake.Shell {
	if shell, ok := agent.Shell.(jobShell); ok {
		return shell.Shell(c, approve)
	}
	if shell, ok := agent.Shell.(wake.GuestShell); ok && c.Guest {
		return shell.ForGuest(c, approve)
	}
	return agent.Shell
}

// declines reports whether the last line of a check's output turns the wakeup down.
func declines(output string) bool {
	var last struct{ WakeAgent *bool }
	err := json.Unmarshal([]byte(output[strings.LastIndexByte(output, '\n')+1:]), &last)
	return err == nil && last.WakeAgent != nil && !*last.WakeAgent
}
