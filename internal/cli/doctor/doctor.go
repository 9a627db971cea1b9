// Package doctor tries all that a config depends on, and says how to mend what
// does not work. It calls no model unless told to, sends no message and does not write the store.
package doctor

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/rouse/rouse/internal/config"
	"github.com/rouse/rouse/internal/daemon"
	"github.com/rouse/rouse/internal/host/sandbox"
	"github.com/rouse/rouse/internal/text/display"
	"github.com/rouse/rouse/internal/text/secret"
)

// maxParallelChecks bounds the checks that run together, since an agent's program can take half a gigabyte.
const maxParallelChecks = 4

var errUnset = errors.New("not tried, as its secret is not set")

// Status says whether a check passed.
type Status string

// The statuses.
const (
	OK      Status = "ok"
	Warning Status = "warning" // rouse runs, but perhaps not as is meant
	Broken  Status = "broken"
)

// A Finding is the outcome of one check.
type Finding struct {
	Check   string `json:"check"`
	Agent   string `json:"agent,omitempty"`
	Status  Status `json:"status"`
	Message string `json:"message"` // unless all is well, it ends with what to do
}

// Options say what to examine.
type Options struct {
	ConfigFlag string
	Version    string        // of this binary
	Timeout    time.Duration // for each program and server
	CallModels bool          // send each model that the config names one short message
}

// An exam is what the checks of one config share.
type exam struct {
	Options
	cfg          *config.Config
	probeSandbox func() error // runs only once
}

type check func(context.Context) []Finding

// Examine returns the findings, in an order that depends only on the config.
func Examine(ctx context.Context, o Options) Report {
	file, err := config.Find(o.ConfigFlag, daemon.Catalog())
	if err != nil {
		return found("config", Broken, "%v", err)
	}
	cfg, err := config.LoadDespiteUnset(file, daemon.Catalog())
	if err != nil {
		return found("config", Broken, "%v", err)
	}
	e := &exam{o, cfg, sync.OnceValue(func() error { return sandbox.Probe(ctx) })}
	checks := []check{e.config, e.zone, e.calendars, e.store, e.daemon}
	for _, agent := range cfg.Agents {
		checks = append(checks, e.agent(agent))
	}
	checks = append(checks, e.channels()...)

	results := make([][]Finding, len(checks))
	var group errgroup.Group
	group.SetLimit(maxParallelChecks)
	for i, check := range checks {
		group.Go(func() error {
			results[i] = check(ctx)
			return nil
		})
	}
	_ = group.Wait() // a check's failure is its finding
	report := slices.Concat(results...)
	for i, f := range report {
		report[i].Message = strings.TrimSpace(secret.Scrub(f.Message, cfg.Secrets()...))
	}
	return report
}

// found returns one finding as a list, which is what a check returns.
func found(check string, status Status, format string, args ...any) []Finding {
	return []Finding{{Check: check, Status: status, Message: fmt.Sprintf(format, args...)}}
}

// try runs probe within the timeout, and explains a timeout in its error.
func (e *exam) try(ctx context.Context, probe func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(ctx, e.Timeout)
	defer cancel()
	err := probe(ctx)
	if err != nil && errors.Is(ctx.Err(), context.DeadlineExceeded) {
		return fmt.Errorf("no answer within %s; see that it is up and can be reached, or allow longer with --timeout", e.Timeout)
	}
	return err
}

// A Report is all the findings.
type Report []Finding

// Count returns how many findings have a status.
func (r Report) Count(status Status) (n int) {
	for _, f := range r {
		if f.Status == status {
			n++
		}
	}
	return n
}

// String words the report for a person.
func (r Report) String() string {
	marks := map[Status]string{OK: "✓", Warning: "!", Broken: "✗"}
	var rows [][]string
	for _, f := range r {
		label := marks[f.Status] + " " + strings.TrimPrefix(f.Agent+": "+f.Check, ": ")
		for line := range strings.SplitSeq(f.Message, "\n") {
			rows, label = append(rows, []string{label, line}), ""
		}
	}
	return display.Table(rows)
}
