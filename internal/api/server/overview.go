package server

import (
	"cmp"
	"context"
	"net/http"

	"github.com/rouse/rouse/internal/api"
	"github.com/rouse/rouse/internal/store/history"
)

func (s *server) overviewRoutes() {
	handle(s, route{"getTimeline", http.MethodGet, "/v1/timeline", "Get what ran, what did not and what is coming, gathered in slots"}, s.getTimeline)
	handle(s, route{"listMoments", http.MethodGet, "/v1/timeline/{agent}", "List the first of what one agent has in a period, one by one"}, s.listMoments)
	handle(s, route{"listConcerns", http.MethodGet, "/v1/attention", "List what needs attention, the gravest first"}, s.listConcerns)
	handle(s, route{"getDailySpend", http.MethodGet, "/v1/spend/days", "Get the spend of each day, with the daily limits"}, s.getDailySpend)
}

func (s *server) listConcerns(ctx context.Context, in *struct {
	Limit int `query:"limit" minimum:"1" maximum:"1000" default:"50" doc:"The most of each kind that concerns agents."`
},
) (api.Page[api.Concern], error) {
	channels, err := s.engine.Channels(ctx)
	if err != nil {
		return api.Page[api.Concern]{}, err
	}
	concerns := []api.Concern{}
	for _, c := range channels {
		concern := api.Concern{Kind: "channel", Channel: string(c.Channel), Count: cmp.Or(c.Undelivered, c.Pending), Reason: c.Problem}
		if c.Undelivered > 0 {
			concern.Kind = "undelivered"
		}
		if c.Undelivered > 0 || c.Problem != "" {
			concerns = append(concerns, concern)
		}
	}
	stuck, err := s.engine.History().Concerns(ctx, in.Limit)
	for _, c := range stuck {
		concerns = append(concerns, api.Concern{
			Kind: c.Kind, Agent: c.Agent, Schedule: c.Schedule, Count: c.Count, Turn: c.Turn, Since: instant(c.Since), Until: instant(c.Until), Reason: c.Reason,
		})
	}
	return api.Page[api.Concern]{Items: concerns}, err
}

func (s *server) getDailySpend(ctx context.Context, in *struct {
	AgentQuery
	Days int `query:"days" minimum:"1" maximum:"366" default:"14"`
},
) (api.DailySpend, error) {
	agent, err := s.agentFilter(in.Agent)
	if err != nil {
		return api.DailySpend{}, err
	}
	var limits []api.Spend
	for id, a := range s.engine.Roster() {
		if agent == "" || id == agent {
			limits = append(limits, dailyLimits(a.Limits))
		}
	}
	totals, err := s.engine.History().DayTotals(ctx, agent, in.Days)
	return api.DailySpend{
		Days: api.Each(totals, func(t history.DayTotal) api.DayTotal { return api.DayTotal{Day: t.Day, Spend: api.Spend(t.Spend)} }),
		Limits: api.Spend{
			Turns:   jointLimit(limits, func(l api.Spend) int { return l.Turns }),
			Wakeups: jointLimit(limits, func(l api.Spend) int { return l.Wakeups }),
			Tokens:  jointLimit(limits, func(l api.Spend) int64 { return l.Tokens }),
			USD:     jointLimit(limits, func(l api.Spend) float64 { return l.USD }),
		},
	}, err
}

// jointLimit adds up one daily limit of some agents. If any of them has no such limit, neither has the sum.
func jointLimit[T int | int64 | float64](all []api.Spend, pick func(api.Spend) T) (sum T) {
	for _, l := range all {
		if pick(l) == 0 {
			return 0
		}
		sum += pick(l)
	}
	return sum
}
