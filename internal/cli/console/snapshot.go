package console

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/rouse/rouse/internal/api"
	"github.com/rouse/rouse/internal/api/client"
)

const (
	mainConversation = "main"

	firstDepth    = 50 // how many of an agent's turns are read, until the user scrolls further back
	maxDepth      = 3200
	eventsPerTurn = 10
	maxWaiting    = 20
)

// A snapshot is what the daemon has said of all agents, and in detail of one.
type snapshot struct {
	agents    []api.Agent
	approvals []api.Approval // that are open

	agent     string
	depth     int // how many turns were asked for
	turns     []api.Turn
	events    []api.Event
	waiting   []api.Message
	schedules api.Page[api.Schedule]
}

// next reads a new snapshot, and reuses what s already has. If there is no such agent, it takes the first.
func (s snapshot) next(ctx context.Context, c *client.Client, agent string, depth int) (n snapshot, err error) {
	if n.agents, err = c.Agents(ctx); err != nil || len(n.agents) == 0 {
		return n, err
	}
	if slices.ContainsFunc(n.agents, func(a api.Agent) bool { return len(a.Approvals) > 0 }) {
		if n.approvals, err = c.Approvals(ctx, "", false); err != nil {
			return n, err
		}
	}
	status := n.agents[max(indexOf(n.agents, agent), 0)]
	if n.agent, n.depth = status.ID, depth; n.agent != s.agent || n.depth != s.depth {
		s = snapshot{}
	}
	n.events, err = refreshList(s.events, depth*eventsPerTurn, math.MaxInt64, func(e api.Event) int64 { return e.ID },
		func(count int) ([]api.Event, error) { return c.Events(ctx, n.agent, count) })
	if err != nil {
		return n, err
	}
	// Messages are read before turns, so that one which starts its turn meanwhile is not missed by both reads.
	if n.waiting, err = waiting(ctx, c, n.events, min(status.Queued, maxWaiting)); err != nil {
		return n, err
	}
	n.turns, err = refreshList(s.turns, depth, s.oldestRunning(), func(t api.Turn) int64 { return t.ID },
		func(count int) ([]api.Turn, error) { return c.History(ctx, n.agent, count) })
	if err != nil {
		return n, err
	}
	n.schedules, err = c.FirstSchedules(ctx, n.agent)
	return n, err
}

// oldestRunning returns the lowest id of a turn that had not ended. It looks at the agent too,
// since a turn whose check still runs is not in the history.
func (s snapshot) oldestRunning() int64 {
	oldest := int64(math.MaxInt64)
	if i := slices.IndexFunc(s.turns, func(t api.Turn) bool { return t.Status == "running" }); i >= 0 {
		oldest = s.turns[i].ID
	}
	if i := indexOf(s.agents, s.agent); i >= 0 && len(s.agents[i].Turns) > 0 {
		oldest = min(oldest, s.agents[i].Turns[0].ID)
	}
	return oldest
}

// refreshList returns the latest n entries of a list, given those that were read last time. Entries with an id
// below open no longer change, so it first reads only the end of the list. It reads all n if that leaves a gap.
func refreshList[T any](known []T, n int, open int64, id func(T) int64, latest func(int) ([]T, error)) ([]T, error) {
	if len(known) == 0 {
		return latest(n)
	}
	settled, _ := slices.BinarySearchFunc(known, open, func(v T, open int64) int { return cmp.Compare(id(v), open) })
	end, err := latest(len(known) - settled + n/16)
	if err != nil || len(end) == 0 {
		return end, err
	}
	overlap := slices.IndexFunc(known, func(v T) bool { return id(v) == id(end[0]) })
	if overlap < 0 || id(end[0]) > open {
		return latest(n)
	}
	joined := slices.Concat(known[:overlap], end)
	return joined[max(len(joined)-n, 0):], nil
}

// waiting returns up to n messages that still wait in the inbox. The API has no list of them, so it tries those of the latest events.
func waiting(ctx context.Context, c *client.Client, events []api.Event, n int) (found []api.Message, err error) {
	asked := 0
	for _, e := range slices.Backward(events) {
		if len(found) == n || asked == 2*maxWaiting {
			break
		}
		if e.Type != "received" && e.Type != "fired" {
			continue
		}
		asked++
		m, err := c.Message(ctx, e.Message)
		if err != nil && !refused(err) { // an old message may have been pruned
			return nil, err
		}
		if err == nil && !m.Ended() && m.State != "running" {
			found = append(found, m)
		}
	}
	slices.Reverse(found)
	return found, nil
}

func indexOf(agents []api.Agent, id string) int {
	return slices.IndexFunc(agents, func(a api.Agent) bool { return a.ID == id })
}

// conversations lists main, then those that appear in the snapshot and the one named also.
func (s snapshot) conversations(also string) []string {
	names := []string{also}
	for _, t := range s.turns {
		names = append(names, t.Conversation)
	}
	for _, m := range s.waiting {
		names = append(names, m.Conversation)
	}
	for _, schedule := range s.schedules.Items {
		names = append(names, schedule.Conversation)
	}
	for _, e := range s.events {
		if e.Type == "forked" {
			names = append(names, e.Channel)
		}
	}
	slices.Sort(names)
	others := slices.DeleteFunc(slices.Compact(names), func(s string) bool { return s == mainConversation })
	return append([]string{mainConversation}, others...)
}
