package server

import (
	"context"
	"net/http"
	"strings"

	"github.com/rouse/rouse/internal/api"
	"github.com/rouse/rouse/internal/report/why"
	"github.com/rouse/rouse/internal/store/history"
	"github.com/rouse/rouse/internal/text/display"
	"github.com/rouse/rouse/internal/text/refusal"
	"github.com/rouse/rouse/wake"
)

func (s *server) whyRoute() {
	handle(s, route{"explain", http.MethodGet, "/v1/why", "Explain what became of recent occurrences"},
		func(ctx context.Context, in *struct {
			ID    string `query:"id" doc:"A schedule's id, also of one that is gone; an agent; or a turn's number."`
			Limit int    `query:"limit" minimum:"1" maximum:"200" default:"10"`
		},
		) (api.Why, error) {
			trail, err := s.trail(ctx, strings.TrimSpace(in.ID), in.Limit)
			if err != nil {
				return api.Why{}, err
			}
			report := why.Explain(trail, s.engine.Now(), in.Limit)
			if f := s.engine.Fault(); f != nil {
				report.Standing += " No turn can start, since " + faultWords(f) + "."
			}
			return s.why(report), nil
		})
}

// trail reads the records of whatever id names. Digits name an agent if there is such a one, and else a turn; "#12" is always a turn.
func (s *server) trail(ctx context.Context, id string, n int) (history.Trail, error) {
	if agent, name, ok := strings.Cut(id, "/"); ok {
		agent, name = s.resolve(&SchedulePath{strings.TrimSpace(agent), name})
		trail, err := s.engine.History().ScheduleTrail(ctx, agent, name, n)
		if _, unknown := s.engine.Agent(agent); unknown != nil && refusal.KindOf(err) == refusal.NotFound {
			err = unknown
		}
		return trail, err
	}
	agent, err := s.engine.Agent(id)
	if err == nil {
		return s.engine.History().AgentTrail(ctx, agent.ID, n)
	}
	if turn, ok := api.ParseID(id); ok {
		return s.engine.History().TurnTrail(ctx, turn, n)
	}
	return history.Trail{}, refusal.NotFound.Errorf("%w (a schedule is named as AGENT/NAME, and a turn by its number)", err)
}

func (s *server) why(r why.Report) api.Why {
	const maxExcerpt = 200
	excerpt := func(text string) string { return display.Line(s.engine.Scrub(text), maxExcerpt) } // a cut could leave half a secret
	w := api.Why{
		ID: r.ID, Standing: r.Standing, Usage: api.Usage(r.Usage), Advice: append([]string{}, r.Advice...),
		Occurrences: api.Each(r.Occurrences, func(o why.Occurrence) api.Occurrence {
			return api.Occurrence{
				At: instant(o.First), LastAt: instant(o.Last), Count: o.Count, Subject: o.Subject, Title: o.Title, Fate: string(o.Fate), Reason: o.Reason,
				Notes: append([]string{}, o.Notes...), Turns: append([]int64{}, o.Turns...), Usage: api.Usage(o.Usage),
				Answer: excerpt(o.Answer), Channels: api.Each(o.Channels, func(to wake.Address) string { return string(to) }),
			}
		}),
	}
	if c := r.Chain; c.Length > 0 || c.Pruned {
		w.Chain = &api.Chain{Length: c.Length, Usage: api.Usage(c.Usage), Pruned: c.Pruned, Links: api.Each(c.Links, func(l history.Link) api.Link {
			return api.Link{
				Turn: l.Turn, StartedAt: instant(l.StartedAt), Source: string(l.Message.Source),
				Subject: why.Subject(l.Message), Title: l.Message.Options.Title, Body: excerpt(l.Message.Body),
			}
		})}
	}
	return w
}
