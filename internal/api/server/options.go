package server

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/rouse/rouse/internal/api"
	"github.com/rouse/rouse/internal/rules/schedule"
	"github.com/rouse/rouse/internal/text/refusal"
	"github.com/rouse/rouse/internal/text/when"
	"github.com/rouse/rouse/wake"
)

// edit returns what a request does to a schedule. A new schedule is such an edit of a blank one.
func (s *server) edit(agent string, in api.ScheduleEdit) schedule.Edit {
	typed := schedule.Typed{Cron: in.Cron, After: in.After, At: in.At}
	set(&typed.StartAt, in.StartAt)
	set(&typed.EndAt, in.EndAt)
	return schedule.Edit{Typed: typed, Change: func(to *wake.Schedule) error {
		var r optionsReader
		set(&to.Body, in.Body)
		if in.Follows != "" {
			to.Follows = in.Follows
		}
		r.read(to, in.ScheduleOptions)
		if to.ByAgent && to.Check != nil {
			r.refuse("check", errors.New("only the operator's schedule may run a check, and this one is created by the agent"))
		}
		if in.Model != nil || in.Workdir != nil || in.Worktree != nil {
			r.errs = append(r.errs, s.daemon.CheckOverrides(agent, to.Overrides))
		}
		if in.Limits != nil {
			r.refuse("limits", s.daemon.CheckLimits(agent, to.Limits))
		}
		return errors.Join(r.errs...)
	}}
}

// set copies a value of a request to a field, unless the request leaves it out.
func set[T any](field, given *T) {
	if given != nil {
		*field = *given
	}
}

// An optionsReader gives a schedule the options of a request, and gathers a refusal for each that is wrong.
type optionsReader struct{ errs []error }

func (r *optionsReader) refuse(field string, err error) {
	r.errs = append(r.errs, refusal.Field(field, err))
}

func (r *optionsReader) read(s *wake.Schedule, o api.ScheduleOptions) {
	set(&s.Title, o.Title)
	set((*string)(&s.When), o.When)
	set(&s.TimeZone, o.TimeZone)
	set((*string)(&s.Channel), o.Channel)
	set(&s.Count, o.Count)
	set(&s.Calendar, o.Calendar)
	set((*string)(&s.Roll), o.Roll)
	set((*string)(&s.Trust), o.Trust)
	set(&s.Fresh, o.Fresh)
	set(&s.Overrides.Model, o.Model)
	set(&s.Overrides.Workdir, o.Workdir)
	set(&s.Overrides.Worktree, o.Worktree)
	r.either("createdBy", &s.ByAgent, o.CreatedBy, "operator", "agent")
	r.delay("jitter", &s.Jitter, o.Jitter)
	r.delay("maxLateness", &s.MaxLateness, o.MaxLateness)
	if o.StartAt != nil { // the new bounds are in [schedule.Typed], since they are read in the schedule's zone
		s.StartAt = time.Time{}
	}
	if o.EndAt != nil {
		s.EndAt = time.Time{}
	}
	if o.Ephemeral != nil {
		s.Lifetime = wake.Durable
		if *o.Ephemeral {
			s.Lifetime = wake.Ephemeral
		}
	}
	if o.Check != nil {
		s.Check = r.check(s.Check, *o.Check)
	}
	if l := o.Limits; l != nil {
		r.delay("limits.turnTimeout", &s.Limits.TurnTimeout, l.TurnTimeout)
		r.delay("limits.approvalTimeout", &s.Limits.ApprovalTimeout, l.ApprovalTimeout)
		r.delay("limits.retryDelay", &s.Limits.RetryDelay, l.RetryDelay)
		set(&s.Limits.Attempts, l.Attempts)
		set(&s.Limits.PauseAfter, l.PauseAfter)
		set(&s.Limits.TurnsPerDay, l.TurnsPerDay)
		set(&s.Limits.TokensPerDay, l.TokensPerDay)
		set(&s.Limits.USDPerDay, l.USDPerDay)
	}
}

// check returns old with the given fields changed, or nil if the command is given as [].
func (r *optionsReader) check(old *wake.Check, given api.Check) *wake.Check {
	if given.Command != nil && len(given.Command) == 0 {
		return nil
	}
	var c wake.Check
	set(&c, old)
	if given.Command != nil {
		c.Command = given.Command
	}
	if given.OKExitCodes != nil {
		c.OKExitCodes = append([]int(nil), given.OKExitCodes...)
	}
	if slices.ContainsFunc(c.OKExitCodes, func(code int) bool { return code < 0 || code > 255 }) {
		r.refuse("check.okExitCodes", errors.New("an exit code is from 0 to 255"))
	}
	r.either("check.wakeOn", &c.OnChange, given.WakeOn, "output", "change")
	r.delay("check.timeout", &c.Timeout, given.Timeout)
	return &c
}

// either reads one of two words into a flag: false for first or for "", and true for second.
func (r *optionsReader) either(field string, isSecond *bool, given *string, first, second string) {
	if given == nil {
		return
	}
	word := strings.ToLower(strings.TrimSpace(*given))
	if *isSecond = word == second; word != "" && word != first && word != second {
		r.refuse(field, fmt.Errorf("%s is %s or %s, not %.40q", field, first, second, *given))
	}
}

func (r *optionsReader) delay(field string, d *time.Duration, given *string) {
	if given == nil {
		return
	}
	var err error
	if *d = 0; *given != "" && *given != "0" {
		*d, err = when.Delay(*given)
	}
	r.refuse(field, err)
}
