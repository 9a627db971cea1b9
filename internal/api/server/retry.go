package server

import (
	"cmp"
	"context"
	"net/http"

	"github.com/rouse/rouse/internal/api"
)

// A failedQuery selects among the failed messages of an agent.
type failedQuery struct {
	AgentPath
	Schedule string `query:"schedule" pattern:"^none$|/" patternDescription:"AGENT/NAME or none" doc:"Only the wakeups of the schedule with this id. The value none selects the messages that no schedule has posted."`
}

func counted(n int, err error) (api.Count, error) { return api.Count{Count: n}, err }

func (s *server) retryRoutes() {
	handle(s, route{"dismissTurn", http.MethodPost, "/v1/turns/{id}/dismiss", "Give up for good the messages that failed in a turn"},
		func(ctx context.Context, in *TurnPath) (api.Count, error) {
			return counted(s.engine.DismissTurn(ctx, in.ID))
		})

	handle(s, route{"dismissAgent", http.MethodPost, "/v1/agents/{agent}/dismiss", "Give up for good all of an agent's failed messages"},
		func(ctx context.Context, in *failedQuery) (api.Count, error) {
			if in.Schedule == "" { // this also works for an agent that has left the config, and whose events are pruned
				return counted(s.engine.Dismiss(ctx, in.Agent))
			}
			agent, err := s.engine.Recorded(ctx, in.Agent)
			if err != nil {
				return api.Count{}, err
			}
			return counted(s.engine.DismissFailed(ctx, agent, in.Schedule))
		})

	handle(s, route{"retryTurn", http.MethodPost, "/v1/turns/{id}/retry", "Queue the messages of a failed turn again, without a back-off"},
		func(ctx context.Context, in *TurnPath) (api.Count, error) {
			t, err := s.engine.History().Turn(ctx, in.ID)
			if err := cmp.Or(err, s.checkRuns(ctx, t.Agent)); err != nil {
				return api.Count{}, err
			}
			return counted(s.engine.Retry(ctx, in.ID))
		})

	handle(s, route{"retryAgent", http.MethodPost, "/v1/agents/{agent}/retry", "Queue an agent's failed messages again, but of a cron that is still failing only the latest"},
		func(ctx context.Context, in *failedQuery) (api.Count, error) {
			agent, err := s.engine.Recorded(ctx, in.Agent)
			if err := cmp.Or(err, s.checkRuns(ctx, agent)); err != nil {
				return api.Count{}, err
			}
			return counted(s.engine.RetryFailed(ctx, agent, in.Schedule))
		})
}
