package server

import (
	"context"
	"net/http"

	"github.com/rouse/rouse/internal/api"
	"github.com/rouse/rouse/internal/event"
	"github.com/rouse/rouse/internal/rules/inbox"
	"github.com/rouse/rouse/internal/rules/state"
	"github.com/rouse/rouse/internal/store/history"
	"github.com/rouse/rouse/internal/text/advice"
	"github.com/rouse/rouse/internal/text/refusal"
	"github.com/rouse/rouse/wake"
)

// AgentPath is the agent in a route's path.
type AgentPath struct {
	Agent string `path:"agent"`
}

func (s *server) agent(a history.AgentStatus) api.Agent {
	configured, _ := s.engine.Agent(a.ID) // a reload may just have removed it
	agent := api.Agent{
		ID: a.ID, TimeZone: a.TimeZone, State: a.State(), Paused: a.Paused, PausedUntil: instant(a.ResumeAt), Queued: a.Queued, Held: a.Held, Failed: a.Failed,
		NextAt: instant(a.NextAt), RetryAt: instant(a.RetryAt), Today: api.Spend(a.Today),
		Limits: dailyLimits(configured.Limits), Approvals: a.Approvals,
		Workers: api.Each(a.Workers, func(w state.Worker) api.Worker {
			return api.Worker{
				Name: w.Name, Command: w.Command, Conversation: w.Conversation, StartedAt: instant(w.StartedAt),
			}
		}),
	}
	if a.Hold.Kind != "" {
		agent.Hold = new(hold(a.Hold, a.Queued))
	}
	for _, held := range a.Holds {
		if held.Hold.Kind != a.Hold.Kind {
			agent.Holds = append(agent.Holds, hold(held.Hold, held.Count))
		}
	}
	for _, t := range a.Turns {
		agent.Turns = append(agent.Turns, api.RunningTurn{ID: t.Turn, Conversation: t.Conversation, Fresh: t.Context != t.Conversation, StartedAt: instant(t.StartedAt)})
	}
	if agent.Turns != nil {
		agent.Turn = &agent.Turns[0]
	}
	return agent
}

func hold(h event.Hold, waiting int) api.Hold {
	return api.Hold{Kind: string(h.Kind), Count: waiting, Until: instant(h.Until.Time()), Schedule: h.Schedule, Reason: event.Words(h)}
}

// checkRuns refuses to give work to an agent that has left the config, since nothing would come of it.
func (s *server) checkRuns(ctx context.Context, agent string) error {
	left, err := s.engine.History().HasLeft(ctx, agent)
	if left {
		return advice.Attach(refusal.Conflict.Errorf("the agent %s is no longer in the config, so nothing of it runs", agent), advice.BringBackAgent.On(agent))
	}
	return err
}

// dailyLimits returns those of an agent, with their defaults.
func dailyLimits(configured wake.Limits) api.Spend {
	l := inbox.Limits(configured, wake.Limits{})
	return api.Spend{Turns: l.TurnsPerDay, Wakeups: l.WakeupsPerDay, Tokens: l.TokensPerDay, USD: l.USDPerDay}
}

func (s *server) agentRoutes() {
	handle(s, route{"listAgents", http.MethodGet, "/v1/agents", "List the agents, by id"},
		func(ctx context.Context, in *struct {
			Cursor string `query:"cursor"`
			Limit  int    `query:"limit" minimum:"1" maximum:"10000" default:"1000"`
		},
		) (api.Page[api.Agent], error) {
			found, err := s.engine.History().AgentsAfter(ctx, in.Cursor, in.Limit+1)
			return pageOf(api.Each(found, s.agent), in.Limit, func(a api.Agent) string { return a.ID }), err
		})
	handle(s, route{"getAgent", http.MethodGet, "/v1/agents/{agent}", "Get one agent"},
		func(ctx context.Context, in *AgentPath) (api.Agent, error) {
			agent, err := s.engine.Agent(in.Agent)
			if err != nil {
				return api.Agent{}, err
			}
			status, err := s.engine.History().Agent(ctx, agent.ID)
			return s.agent(status), err
		})

	act(s, route{"pauseAgent", http.MethodPost, "/v1/agents/{agent}/pause", "Keep an agent from starting turns"},
		func(ctx context.Context, in *struct {
			AgentPath
			PauseEnd
		},
		) error {
			until, err := in.end(s.engine.NowFor(in.Agent))
			switch {
			case err != nil:
				return err
			case until.IsZero():
				return s.engine.PauseAgent(ctx, in.Agent, true)
			}
			return s.engine.PauseAgentUntil(ctx, in.Agent, until)
		})
	act(s, route{"resumeAgent", http.MethodPost, "/v1/agents/{agent}/resume", "Let a paused agent start turns again"},
		func(ctx context.Context, in *AgentPath) error { return s.engine.PauseAgent(ctx, in.Agent, false) })

	handle(s, route{"stopAgent", http.MethodPost, "/v1/agents/{agent}/stop", "End an agent's turns and its workers"},
		func(ctx context.Context, in *struct {
			AgentPath
			Turn int64 `query:"turn" minimum:"1" doc:"End only this turn, and no worker."`
		},
		) (_ api.Stopped, err error) {
			var halted state.Halted
			if in.Turn != 0 {
				halted, err = s.engine.StopTurn(ctx, in.Agent, in.Turn)
			} else {
				halted, err = s.engine.Stop(ctx, in.Agent)
			}
			stopped := api.Stopped{Turns: halted.Turns, Workers: len(halted.Workers)}
			if len(halted.Turns) > 0 {
				stopped.Turn = halted.Turns[0]
			}
			return stopped, err
		})

	handle(s, route{"clearConversation", http.MethodPost, "/v1/agents/{agent}/clear", "Start a conversation afresh"},
		func(ctx context.Context, in *struct {
			AgentPath
			Body api.Clear `required:"false"`
		},
		) (api.Cleared, error) {
			cleared, err := s.engine.Clear(ctx, in.Agent, wake.Address(in.Body.Channel))
			return api.Cleared{Conversation: cleared.Old.Name, Dropped: api.Each(cleared.Dropped, wireSchedule)}, err
		})

	handle(s, route{"eraseAgent", http.MethodDelete, "/v1/agents/{agent}", "Erase all that is stored about an agent, and its folder"},
		func(ctx context.Context, in *AgentPath) (api.Erased, error) { return s.daemon.Erase(ctx, in.Agent) })

	handle(s, route{"forkConversation", http.MethodPost, "/v1/agents/{agent}/fork", "Start chat:NAME from a copy of a conversation"},
		func(ctx context.Context, in *struct {
			AgentPath
			Body api.Fork
		},
		) (api.Conversation, error) {
			to, err := s.engine.Fork(ctx, in.Agent, wake.Address(in.Body.Channel), in.Body.Name)
			return api.Conversation{Conversation: string(to)}, err
		})
}
