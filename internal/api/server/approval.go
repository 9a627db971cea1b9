package server

import (
	"context"
	"net/http"

	"github.com/rouse/rouse/internal/api"
	"github.com/rouse/rouse/internal/rules/approval"
	"github.com/rouse/rouse/wake"
)

// ApprovalPath is the request in a route's path.
type ApprovalPath struct {
	ID int64 `path:"id"`
}

func wireApproval(r approval.Request) api.Approval {
	return api.Approval{
		ID: r.ID, Agent: r.Agent, Tool: r.Tool, Input: r.Input, Turn: r.Turn, Job: r.Job, Conversation: r.Conversation,
		Trust: string(r.Asker), State: string(r.Verdict), Always: r.Always,
		AskedAt: instant(r.AskedAt), ExpiresAt: instant(r.ExpiresAt),
	}
}

func (s *server) approvalRoutes() {
	handle(s, route{"listApprovals", http.MethodGet, "/v1/approvals", "List the calls that wait for approval, oldest first"},
		func(ctx context.Context, in *struct {
			AgentQuery
			Always bool `query:"always" doc:"Those that were approved for always, instead."`
		},
		) (api.Page[api.Approval], error) {
			agent, err := s.recordFilter(ctx, in.Agent)
			if err != nil {
				return api.Page[api.Approval]{}, err
			}
			found, err := s.engine.History().Approvals(ctx, agent, in.Always)
			return api.Page[api.Approval]{Items: api.Each(found, wireApproval)}, err
		})

	handle(s, route{"approveCall", http.MethodPost, "/v1/approvals/{id}/approve", "Allow a call that waits"},
		func(ctx context.Context, in *struct {
			ApprovalPath
			Body api.Approve `required:"false"`
		},
		) (api.Approval, error) {
			r, err := s.engine.Decide(ctx, wake.Decision{Approval: in.ID, Approve: true, Always: in.Body.Always})
			return wireApproval(r), err
		})

	handle(s, route{"denyCall", http.MethodPost, "/v1/approvals/{id}/deny", "Refuse a call that waits"},
		func(ctx context.Context, in *ApprovalPath) (api.Approval, error) {
			r, err := s.engine.Decide(ctx, wake.Decision{Approval: in.ID})
			return wireApproval(r), err
		})

	handle(s, route{"revokeApproval", http.MethodPost, "/v1/approvals/{id}/revoke", "End an approval for always"},
		func(ctx context.Context, in *ApprovalPath) (api.Approval, error) {
			r, err := s.engine.Revoke(ctx, in.ID)
			return wireApproval(r), err
		})
}
