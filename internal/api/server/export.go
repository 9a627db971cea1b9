package server

import (
	"context"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"github.com/rouse/rouse/internal/api"
	"github.com/rouse/rouse/internal/config/jobfile"
	"github.com/rouse/rouse/internal/rules/schedule"
	"github.com/rouse/rouse/internal/text/refusal"
	"github.com/rouse/rouse/wake"
)

// exportRoute does not scrub a job file as one text, which could garble an id in it. [jobfile.Export] scrubs the prompts.
func (s *server) exportRoute() {
	op := route{"exportSchedules", http.MethodGet, "/v1/export", "Write the schedules that were added at run time as job files"}.operation()
	huma.Register(s.api, op, func(ctx context.Context, in *AgentQuery) (*response[api.Export], error) {
		export, err := s.export(ctx, in.Agent)
		return &response[api.Export]{export}, s.problem(err)
	})
}

func (s *server) export(ctx context.Context, typed string) (export api.Export, err error) {
	agent, err := s.recordFilter(ctx, typed)
	if err != nil {
		return export, err
	}
	added, err := s.addedAtRunTime(ctx, agent)
	if err != nil {
		return export, err
	}
	if len(added) == 0 {
		added[agent] = nil
	}
	for _, id := range slices.Sorted(maps.Keys(added)) {
		file, err := s.jobFile(ctx, id, added[id])
		if export.Files = append(export.Files, file); err != nil {
			return export, err
		}
	}
	return export, nil
}

// addedAtRunTime returns, by agent, the schedules that are neither the config's nor appointments.
func (s *server) addedAtRunTime(ctx context.Context, agent string) (map[string][]schedule.Record, error) {
	const pageSize = 1000
	added := map[string][]schedule.Record{}
	for after := (wake.Schedule{}); ; {
		page, err := s.engine.History().Schedules(ctx, agent, after, pageSize)
		for _, e := range page {
			if after = e.Schedule; e.Owner != schedule.Config && e.Kind != wake.Appointment {
				added[e.Agent] = append(added[e.Agent], e)
			}
		}
		if err != nil || len(page) < pageSize {
			return added, err
		}
	}
}

func (s *server) jobFile(ctx context.Context, agent string, schedules []schedule.Record) (api.JobFile, error) {
	file, notes := jobfile.File{Zone: s.engine.NowFor(agent).Location()}, []string{}
	if agent != "" {
		file.Comments = []string{"The schedules of " + agent + " that were added at run time."}
	}
	for _, e := range schedules {
		switch reason, err := s.whyLeftOut(ctx, e); {
		case err != nil:
			return api.JobFile{}, err
		case reason != "":
			notes = append(notes, e.ID()+": "+reason+", and is left out.")
			continue
		}
		job := jobfile.Export(e, s.engine.Scrub)
		for _, comment := range job.Comments {
			notes = append(notes, e.ID()+": "+comment)
		}
		file.Jobs = append(file.Jobs, job)
	}
	text, err := file.Text()
	if len(file.Jobs) > jobfile.MaxJobs || len(text) > jobfile.MaxSize {
		notes = append(notes, fmt.Sprintf("%s: A job file has at most %d schedules and %d MiB, so split this one.", agent, jobfile.MaxJobs, jobfile.MaxSize>>20))
	}
	return api.JobFile{Agent: agent, Text: string(text), Notes: notes}, err
}

// whyLeftOut says why a schedule cannot be exported, or returns "". That is one that will not fire again,
// or a follower of such a one: a config refuses a follower whose leader is missing.
func (s *server) whyLeftOut(ctx context.Context, e schedule.Record) (string, error) {
	if e.Kind != wake.Follow && e.Next.IsZero() {
		return "It has no time left", nil
	}
	for e.Kind == wake.Follow && e.Owner != schedule.Config {
		agent, name, _ := strings.Cut(e.Follows, "/")
		leader, err := s.engine.History().Schedule(ctx, agent, name)
		if err != nil && refusal.KindOf(err) != refusal.NotFound {
			return "", err
		}
		if leader.ID() != e.Follows || leader.Kind != wake.Follow && leader.Owner != schedule.Config && leader.Next.IsZero() {
			return "It comes after " + e.Follows + ", which is over or was removed", nil
		}
		e = leader
	}
	return "", nil
}
