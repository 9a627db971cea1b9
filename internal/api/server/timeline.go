package server

import (
	"context"
	"errors"
	"time"

	"github.com/rouse/rouse/internal/api"
	"github.com/rouse/rouse/internal/report/timeline"
	"github.com/rouse/rouse/internal/store/history"
	"github.com/rouse/rouse/internal/text/refusal"
)

const (
	maxWindow = 62 * 24 * time.Hour
	maxArmed  = 2000 // schedules whose times one request works out
)

// Period is a stretch of time in a query.
type Period struct {
	From time.Time `query:"from" required:"true"`
	To   time.Time `query:"to" required:"true" doc:"Not included. At most 62 days after from."`
}

func (s *server) window(p Period, agents ...string) (history.Window, error) {
	w := history.Window{From: p.From, To: p.To}
	if length := p.To.Sub(p.From); length <= 0 || length > maxWindow {
		return w, refusal.Field("to", errors.New("it must be later than from, by at most 62 days"))
	}
	for _, typed := range agents {
		agent, err := s.engine.Agent(typed)
		if err != nil {
			return w, err
		}
		w.Agents = append(w.Agents, agent.ID)
	}
	return w, nil
}

type timelineQuery struct {
	Period
	Agents []string `query:"agents" required:"true" maxItems:"200" doc:"Whose lanes to give, in this order."`
	Slots  int      `query:"slots" minimum:"1" maximum:"500" default:"100" doc:"Into how many slots the period is cut."`
}

func (s *server) getTimeline(ctx context.Context, in *timelineQuery) (api.Timeline, error) {
	w, err := s.window(in.Period, in.Agents...)
	if err != nil {
		return api.Timeline{}, err
	}
	board := timeline.NewBoard(w.From, w.To, in.Slots)
	tallies, err := s.engine.History().Timeline(ctx, w, board.Slot())
	if err != nil {
		return api.Timeline{}, err
	}
	for _, t := range tallies {
		board.Add(t.Agent, timeline.Mark{Kind: t.Kind, Count: t.Count, First: t.First, Last: t.Last, EndedAt: t.EndedAt, Turn: t.Turn, Schedule: t.Schedule})
	}
	armed, err := s.engine.History().Armed(ctx, w, maxArmed+1)
	for _, e := range armed[:min(len(armed), maxArmed)] {
		board.AddComing(e)
	}
	lanes := api.Each(w.Agents, func(agent string) api.Lane { return api.Lane{Agent: agent, Marks: api.Each(board.Lane(agent), mark)} })
	return api.Timeline{Lanes: lanes, Partial: len(armed) > maxArmed}, err
}

func mark(m timeline.Mark) api.Mark {
	return api.Mark{
		Kind: m.Kind, Count: m.Count, At: instant(m.First), LastAt: instant(m.Last), EndedAt: instant(m.EndedAt), Turn: m.Turn, Schedule: m.Schedule,
	}
}

type momentsQuery struct {
	AgentPath
	Period
	Limit int `query:"limit" minimum:"1" maximum:"500" default:"100"`
}

func (s *server) listMoments(ctx context.Context, in *momentsQuery) (api.Page[api.Moment], error) {
	w, err := s.window(in.Period, in.Agent)
	if err != nil {
		return api.Page[api.Moment]{}, err
	}
	past, err := s.engine.History().Moments(ctx, w, in.Limit)
	if err != nil {
		return api.Page[api.Moment]{}, err
	}
	armed, err := s.engine.History().Armed(ctx, w, maxArmed)
	moments := timeline.Moments(past, armed, w.From, w.To, in.Limit)
	return api.Page[api.Moment]{Items: api.Each(moments, moment)}, err
}

func moment(m history.Moment) api.Moment {
	return api.Moment{Kind: m.Kind, At: instant(m.At), Turn: m.Turn, Schedule: m.Schedule, Text: m.Text}
}
