package client

import (
	"context"

	"github.com/rouse/rouse/internal/api"
)

// Trees lists the working trees of an agent, or of all for "".
func (c *Client) Trees(ctx context.Context, agent string) ([]api.Tree, error) {
	return all[api.Tree](ctx, c, get("trees").where(query{"agent": agent}))
}

// PruneTrees is like [Client.Trees], and removes those that are not in use and hold no unsaved work.
func (c *Client) PruneTrees(ctx context.Context, agent string) ([]api.Tree, error) {
	return all[api.Tree](ctx, c, post("trees", "prune").where(query{"agent": agent}))
}
