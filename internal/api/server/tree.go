package server

import (
	"context"
	"net/http"

	"github.com/rouse/rouse/internal/api"
)

func (s *server) treeRoutes() {
	handle(s, route{"listTrees", http.MethodGet, "/v1/trees", "List the working trees that runs have kept on this machine"},
		func(ctx context.Context, in *AgentQuery) (page api.Page[api.Tree], _ error) {
			agent, err := s.agentFilter(in.Agent)
			if err == nil {
				page.Items, err = s.daemon.Trees(ctx, agent)
			}
			return page, err
		})

	handle(s, route{"pruneTrees", http.MethodPost, "/v1/trees/prune", "Remove the working trees that are not in use and hold no unsaved work, and list all"},
		func(ctx context.Context, in *AgentQuery) (page api.Page[api.Tree], _ error) {
			agent, err := s.agentFilter(in.Agent)
			if err == nil {
				page.Items, err = s.daemon.PruneTrees(ctx, agent)
			}
			return page, err
		})
}
