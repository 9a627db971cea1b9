package server

import (
	"context"
	"errors"
	"net/http"
	"strings"
	"time"

	"github.com/rouse/rouse/internal/api"
	"github.com/rouse/rouse/internal/rules/inbox"
	"github.com/rouse/rouse/internal/rules/schedule"
	"github.com/rouse/rouse/internal/text/refusal"
	"github.com/rouse/rouse/internal/text/when"
	"github.com/rouse/rouse/wake"
)

// SchedulePath is the schedule in a route's path.
type SchedulePath struct {
	Agent string `path:"agent"`
	Name  string `path:"name"`
}

func wireSchedule(e schedule.Record) api.Schedule {
	createdBy := "operator"
	if e.ByAgent {
		createdBy = "agent"
	}
	return api.Schedule{
		ID: e.ID(), Title: e.Title, Agent: e.Agent, Kind: string(e.Kind), Expression: e.Expression, TimeZone: e.TimeZone,
		NextAt: instant(e.Coming().UTC()), LastAt: instant(e.Last.UTC()), Channel: string(e.Channel), Conversation: e.Conversation,
		Body: e.Body, Trust: string(e.Trust), CreatedBy: createdBy, InConfig: e.Owner == schedule.Config,
		Lifetime: string(e.Lifetime), State: e.State(), WaitsFor: e.WaitsFor.Job, Disabled: e.Disabled, Failures: e.Failures,
		PausedAfter: e.PausedAfter, Dormant: e.Dormant,
		Description: e.Describe(), RunAt: instant(e.At.UTC()), StartAt: instant(e.StartAt), EndAt: instant(e.EndAt),
		Count: e.Count, Posted: e.Posted, Calendar: e.Calendar, Roll: string(e.Roll), Follows: e.Follows, When: string(e.When),
		PausedUntil: instant(e.ResumeAt), Fresh: e.RunsFresh(), Jitter: when.Exact(e.Jitter), MaxLateness: when.Exact(e.MaxLateness),
		Model: e.Overrides.Model, Workdir: e.Overrides.Workdir, Worktree: e.Overrides.Worktree,
		Check: wireCheck(e.Check), Limits: scheduleLimits(e.Limits),
	}
}

// PauseEnd is the end of a pause in a route's query.
type PauseEnd struct {
	Until string `query:"until" doc:"It resumes by itself at this time, at the start of this date, or after this delay."`
}

// end returns the zero time for a pause that lasts until it is resumed.
func (p PauseEnd) end(now time.Time) (time.Time, error) {
	if p.Until == "" {
		return time.Time{}, nil
	}
	end, err := when.Until(p.Until, now)
	return end, refusal.Field("until", err)
}

// blameCron renames the field of a refusal from "expression" to "cron", as a request calls it.
func blameCron(err error) error {
	if refusal.FieldOf(err) == "expression" {
		return refusal.Field("cron", err)
	}
	return err
}

// resolve returns the agent and the name as they are stored.
func (s *server) resolve(in *SchedulePath) (agent, name string) {
	agent = in.Agent // it may have left the config; its schedules can still be seen and removed
	if known, err := s.engine.Agent(agent); err == nil {
		agent = known.ID
	}
	return agent, strings.Join(strings.Fields(in.Name), "-")
}

func (s *server) scheduleRoutes() {
	const one = "/v1/schedules/{agent}/{name}"

	handle(s, route{"listSchedules", http.MethodGet, "/v1/schedules", "List the schedules and appointments, by id"},
		func(ctx context.Context, in *struct {
			AgentQuery
			Cursor string `query:"cursor"`
			Limit  int    `query:"limit" minimum:"1" maximum:"1000" default:"200"`
		},
		) (api.Page[api.Schedule], error) {
			agent, err := s.recordFilter(ctx, in.Agent)
			if err != nil {
				return api.Page[api.Schedule]{}, err
			}
			var after wake.Schedule
			after.Agent, after.Name, _ = strings.Cut(in.Cursor, "/")
			found, err := s.engine.History().Schedules(ctx, agent, after, in.Limit+1)
			return pageOf(api.Each(found, wireSchedule), in.Limit, func(s api.Schedule) string { return s.ID }), err
		})

	handle(s, route{"addSchedule", http.MethodPost, "/v1/schedules", "Add a schedule, or replace one of the same name"},
		func(ctx context.Context, in *struct{ Body api.NewSchedule }) (api.AddedSchedule, error) {
			n := in.Body
			if n.Check != nil && len(n.Check.Command) == 0 { // in an edit, that would mean no check
				return api.AddedSchedule{}, refusal.Field("check", errors.New("the check has no command"))
			}
			agent, _ := s.resolve(&SchedulePath{Agent: n.Agent})
			edit := s.edit(agent, api.ScheduleEdit{Body: &n.Body, Cron: n.Cron, After: n.After, At: n.At, Follows: n.Follows, ScheduleOptions: n.ScheduleOptions})
			given := wake.Schedule{Agent: agent, Name: n.Name, Disabled: n.Paused}
			if err := edit.Change(&given); err != nil {
				return api.AddedSchedule{}, err
			}
			add := s.engine.Schedule
			if n.IfAbsent {
				add = s.engine.ScheduleIfAbsent
			}
			added, err := add(ctx, given, edit.Typed)
			out := api.AddedSchedule{Schedule: wireSchedule(added.Record), Existed: added.Existed}
			if added.Replaced != nil {
				out.Replaced = new(wireSchedule(*added.Replaced))
			}
			return out, blameCron(err)
		})

	handle(s, route{"getSchedule", http.MethodGet, one, "Get a schedule"},
		func(ctx context.Context, in *SchedulePath) (api.Schedule, error) {
			agent, name := s.resolve(in)
			found, err := s.engine.History().Schedule(ctx, agent, name)
			wire := wireSchedule(found)
			wire.Source = s.daemon.Source(wire.ID)
			return wire, err
		})

	handle(s, route{"editSchedule", http.MethodPatch, one, "Change some fields of a schedule that was added at run time"},
		func(ctx context.Context, in *struct {
			SchedulePath
			Body api.ScheduleEdit
		},
		) (api.Schedule, error) {
			agent, name := s.resolve(&in.SchedulePath)
			edited, err := s.engine.Edit(ctx, agent, name, s.edit(agent, in.Body))
			return wireSchedule(edited), blameCron(err)
		})

	handle(s, route{"removeSchedule", http.MethodDelete, one, "Remove a schedule, with the wakeup that it has queued"},
		func(ctx context.Context, in *SchedulePath) (api.Schedule, error) {
			agent, name := s.resolve(in)
			removed, err := s.engine.Unschedule(ctx, agent, name)
			return wireSchedule(removed), err
		})

	handle(s, route{"fireSchedule", http.MethodPost, one + "/fire", "Make a schedule due now"},
		func(ctx context.Context, in *SchedulePath) (api.Fired, error) {
			agent, name := s.resolve(in)
			if err := s.checkRuns(ctx, agent); err != nil {
				return api.Fired{}, err
			}
			wakeup, err := s.engine.Fire(ctx, agent, name)
			if wakeup == nil {
				return api.Fired{Skipped: true}, err
			}
			return api.Fired{Message: wakeup.ID, UsedUp: inbox.FiresOnce(wakeup.Kind)}, err
		})

	act(s, route{"pauseSchedule", http.MethodPost, one + "/pause", "Keep a schedule from firing"},
		func(ctx context.Context, in *struct {
			SchedulePath
			PauseEnd
		},
		) error {
			agent, name := s.resolve(&in.SchedulePath)
			until, err := in.end(s.engine.NowFor(agent))
			switch {
			case err != nil:
				return err
			case until.IsZero():
				return s.engine.PauseSchedule(ctx, agent, name, true)
			}
			return s.engine.PauseScheduleUntil(ctx, agent, name, until)
		})
	act(s, route{"resumeSchedule", http.MethodPost, one + "/resume", "Let a paused schedule fire again"},
		func(ctx context.Context, in *SchedulePath) error {
			agent, name := s.resolve(in)
			if err := s.checkRuns(ctx, agent); err != nil {
				return err
			}
			return s.engine.PauseSchedule(ctx, agent, name, false)
		})
}

// unlessZero returns nil for a value that a reply leaves out.
func unlessZero[T comparable](v T) *T {
	if v == *new(T) {
		return nil
	}
	return &v
}

func wireCheck(c *wake.Check) *api.Check {
	if c == nil {
		return nil
	}
	out := &api.Check{Command: c.Command, WakeOn: new("output"), OKExitCodes: c.OKExitCodes, Timeout: unlessZero(when.Exact(c.Timeout))}
	if c.OnChange {
		out.WakeOn = new("change")
	}
	return out
}

func scheduleLimits(l wake.Limits) *api.Limits {
	return unlessZero(api.Limits{
		TurnTimeout: unlessZero(when.Exact(l.TurnTimeout)), Attempts: unlessZero(l.Attempts), RetryDelay: unlessZero(when.Exact(l.RetryDelay)),
		ApprovalTimeout: unlessZero(when.Exact(l.ApprovalTimeout)),
		PauseAfter:      unlessZero(l.PauseAfter), TurnsPerDay: unlessZero(l.TurnsPerDay), TokensPerDay: unlessZero(l.TokensPerDay), USDPerDay: unlessZero(l.USDPerDay),
	})
}
