package client

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/rouse/rouse/internal/api"
)

// Info describes the daemon.
func (c *Client) Info(ctx context.Context) (api.Info, error) {
	return call[api.Info](ctx, c, get("info"))
}

// Fault returns what keeps the daemon from working, in words, or "" if nothing does.
func (c *Client) Fault(ctx context.Context) (string, error) {
	err := c.do(ctx, get("health"))
	if unhealthy, ok := errors.AsType[*Error](err); ok && unhealthy.Status == http.StatusServiceUnavailable {
		return unhealthy.Text, nil
	}
	return "", err
}

// Reload has the daemon read its config again, and returns what that changed.
func (c *Client) Reload(ctx context.Context) (api.Reloaded, error) {
	return call[api.Reloaded](ctx, c, post("reload").where(query{"changes": "true"}))
}

// Stranded lists the schedules that wait too long, because the clock was ahead.
func (c *Client) Stranded(ctx context.Context) (api.Stranded, error) {
	return call[api.Stranded](ctx, c, get("resync"))
}

// Resync mends the schedules of [Client.Stranded], and lists them.
func (c *Client) Resync(ctx context.Context) (api.Stranded, error) {
	return call[api.Stranded](ctx, c, post("resync"))
}

// NewCode returns a code that signs one browser in to the web page.
func (c *Client) NewCode(ctx context.Context) (api.Code, error) {
	return call[api.Code](ctx, c, post("codes"))
}

// Agents lists the agents.
func (c *Client) Agents(ctx context.Context) ([]api.Agent, error) {
	return all[api.Agent](ctx, c, get("agents"))
}

// Agent returns one agent.
func (c *Client) Agent(ctx context.Context, id string) (api.Agent, error) {
	return call[api.Agent](ctx, c, get("agents", id))
}

// Send puts a message in an agent's inbox.
func (c *Client) Send(ctx context.Context, agent string, m api.Send) (api.Message, error) {
	return call[api.Message](ctx, c, post("agents", agent, "messages").with(m))
}

// Message returns a message by its id.
func (c *Client) Message(ctx context.Context, id int64) (api.Message, error) {
	return call[api.Message](ctx, c, get("messages", fmt.Sprint(id)))
}

// AwaitChange waits until the message differs from m, and returns it.
func (c *Client) AwaitChange(ctx context.Context, m api.Message) (api.Message, error) {
	return call[api.Message](ctx, c, get("messages", fmt.Sprint(m.ID)).where(query{"state": m.State, "turn": fmt.Sprint(m.Turn)}))
}

// Stop ends an agent's turn and workers.
func (c *Client) Stop(ctx context.Context, agent string) (api.Stopped, error) {
	return call[api.Stopped](ctx, c, post("agents", agent, "stop"))
}

// StopTurn ends one of an agent's turns.
func (c *Client) StopTurn(ctx context.Context, agent string, turn int64) (api.Stopped, error) {
	return call[api.Stopped](ctx, c, post("agents", agent, "stop").where(query{"turn": fmt.Sprint(turn)}))
}

// Clear starts the conversation of a channel afresh.
func (c *Client) Clear(ctx context.Context, agent string, which api.Clear) (api.Cleared, error) {
	return call[api.Cleared](ctx, c, post("agents", agent, "clear").with(which))
}

// Erase erases an agent.
func (c *Client) Erase(ctx context.Context, agent string) (api.Erased, error) {
	return call[api.Erased](ctx, c, request{method: http.MethodDelete, path: []string{"agents", agent}})
}

// Fork copies a conversation.
func (c *Client) Fork(ctx context.Context, agent string, fork api.Fork) (api.Conversation, error) {
	return call[api.Conversation](ctx, c, post("agents", agent, "fork").with(fork))
}

// Pause pauses or resumes a schedule, given as AGENT/NAME, or an agent.
func (c *Client) Pause(ctx context.Context, id string, paused bool) error {
	verb := "resume"
	if paused {
		verb = "pause"
	}
	return c.do(ctx, onScheduleOrAgent(id, verb))
}

// PauseUntil pauses a schedule or an agent, which then resumes by itself.
func (c *Client) PauseUntil(ctx context.Context, id string, until time.Time) error {
	return c.do(ctx, onScheduleOrAgent(id, "pause").where(query{"until": until.UTC().Format(time.RFC3339Nano)}))
}

func onScheduleOrAgent(id, verb string) request {
	if agent, name, ok := strings.Cut(id, "/"); ok {
		return post("schedules", agent, name, verb)
	}
	return post("agents", id, verb)
}

// Schedules lists the schedules of an agent, or of all for "".
func (c *Client) Schedules(ctx context.Context, agent string) ([]api.Schedule, error) {
	return all[api.Schedule](ctx, c, get("schedules").where(query{"agent": agent, "limit": "1000"}))
}

// FirstSchedules returns only the first page of an agent's schedules, which has up to a thousand.
func (c *Client) FirstSchedules(ctx context.Context, agent string) (api.Page[api.Schedule], error) {
	return call[api.Page[api.Schedule]](ctx, c, get("schedules").where(query{"agent": agent, "limit": "1000"}))
}

// AddSchedule adds a schedule.
func (c *Client) AddSchedule(ctx context.Context, s api.NewSchedule) (api.AddedSchedule, error) {
	return call[api.AddedSchedule](ctx, c, post("schedules").with(s))
}

// Schedule returns the schedule with an id.
func (c *Client) Schedule(ctx context.Context, id string) (api.Schedule, error) {
	return onSchedule[api.Schedule](ctx, c, id, get())
}

// EditSchedule changes some fields of a schedule, and returns it.
func (c *Client) EditSchedule(ctx context.Context, id string, edit api.ScheduleEdit) (api.Schedule, error) {
	return onSchedule[api.Schedule](ctx, c, id, request{method: http.MethodPatch, body: edit})
}

// Export returns as job files what was added at run time, to an agent or to all for "".
func (c *Client) Export(ctx context.Context, agent string) (api.Export, error) {
	return call[api.Export](ctx, c, get("export").where(query{"agent": agent}))
}

// Unschedule removes a schedule, and returns it.
func (c *Client) Unschedule(ctx context.Context, id string) (api.Schedule, error) {
	return onSchedule[api.Schedule](ctx, c, id, request{method: http.MethodDelete})
}

// Fire makes a schedule due now.
func (c *Client) Fire(ctx context.Context, id string) (api.Fired, error) {
	return onSchedule[api.Fired](ctx, c, id, post("fire"))
}

// onSchedule makes a request, after putting the path of the schedule with an id before its own.
func onSchedule[T any](ctx context.Context, c *Client, id string, r request) (none T, err error) {
	agent, name, ok := strings.Cut(id, "/")
	if !ok {
		return none, fmt.Errorf("a schedule's id is AGENT/NAME, not %.80q; `rouse schedules` lists them", id)
	}
	r.path = append([]string{"schedules", agent, name}, r.path...)
	return call[T](ctx, c, r)
}

// History returns the latest n turns of an agent, or of all for "", oldest first.
func (c *Client) History(ctx context.Context, agent string, n int) ([]api.Turn, error) {
	return latest[api.Turn](ctx, c, get("turns").where(query{"agent": agent}), n)
}

// Turn returns all that is recorded of a turn.
func (c *Client) Turn(ctx context.Context, id int64) (api.TurnDetail, error) {
	return call[api.TurnDetail](ctx, c, get("turns", fmt.Sprint(id)))
}

// Transcript returns a turn's steps, without the first after of them. With wait, it returns only once there is a step, or the turn has ended.
func (c *Client) Transcript(ctx context.Context, turn int64, after int, wait bool) (api.Transcript, error) {
	return call[api.Transcript](ctx, c, get("turns", fmt.Sprint(turn), "transcript").where(query{"after": fmt.Sprint(after), "wait": fmt.Sprint(wait)}))
}

// Retry queues the failed messages of a turn again.
func (c *Client) Retry(ctx context.Context, turn int64) (api.Count, error) {
	return call[api.Count](ctx, c, post("turns", fmt.Sprint(turn), "retry"))
}

// RetryFailed queues all of an agent's failed messages again.
func (c *Client) RetryFailed(ctx context.Context, agent string) (api.Count, error) {
	return call[api.Count](ctx, c, post("agents", agent, "retry"))
}

// FailedTurns is like [Client.History] for the turns whose messages wait to be retried or dismissed.
func (c *Client) FailedTurns(ctx context.Context, agent string, n int) ([]api.Turn, error) {
	return latest[api.Turn](ctx, c, get("turns").where(query{"agent": agent, "failed": "true"}), n)
}

// DismissTurn gives up for good the messages that failed in a turn.
func (c *Client) DismissTurn(ctx context.Context, turn int64) (api.Count, error) {
	return call[api.Count](ctx, c, post("turns", fmt.Sprint(turn), "dismiss"))
}

// Dismiss gives up for good all of an agent's failed messages.
func (c *Client) Dismiss(ctx context.Context, agent string) (api.Count, error) {
	return call[api.Count](ctx, c, post("agents", agent, "dismiss"))
}

// UnseenAlerts returns the alerts that nobody has marked as seen.
func (c *Client) UnseenAlerts(ctx context.Context) (api.Alerts, error) {
	return call[api.Alerts](ctx, c, get("alerts"))
}

// SeeAlerts marks the alerts up to an event's id as seen.
func (c *Client) SeeAlerts(ctx context.Context, through int64) error {
	return c.do(ctx, post("alerts", "seen").with(api.Seen{Through: through}))
}

// Events returns the latest n events of an agent, or of all for "", oldest first.
func (c *Client) Events(ctx context.Context, agent string, n int) ([]api.Event, error) {
	return latest[api.Event](ctx, c, get("events").where(query{"agent": agent}), n)
}

// Channels lists the channels.
func (c *Client) Channels(ctx context.Context) ([]api.Channel, error) {
	return all[api.Channel](ctx, c, get("channels"))
}

// Deliveries returns the oldest of a channel's deliveries that are "pending" or "undelivered".
func (c *Client) Deliveries(ctx context.Context, channel, state string) ([]api.Delivery, error) {
	return all[api.Delivery](ctx, c, get("channels", channel, "deliveries").where(query{"state": state}))
}

// TestChannel sends one line to a channel.
func (c *Client) TestChannel(ctx context.Context, channel string) error {
	return c.do(ctx, post("channels", channel, "test"))
}

// Redeliver sends again all that a channel has not taken, or the delivery with an id.
func (c *Client) Redeliver(ctx context.Context, which string) (api.Count, error) {
	return call[api.Count](ctx, c, post("channels", which, "retry"))
}

// Discard gives up all that a channel has not taken, or the delivery with an id.
func (c *Client) Discard(ctx context.Context, which string) (api.Count, error) {
	return call[api.Count](ctx, c, post("channels", which, "discard"))
}

// Why explains the latest n occurrences of a schedule, an agent or a turn.
func (c *Client) Why(ctx context.Context, id string, n int) (api.Why, error) {
	return call[api.Why](ctx, c, get("why").where(query{"id": id, "limit": fmt.Sprint(n)}))
}

// Plan returns what will fire.
func (c *Client) Plan(ctx context.Context, q api.PlanQuery) (api.Plan, error) {
	return call[api.Plan](ctx, c, get("plan").where(query{"agent": q.Agent, "days": fmt.Sprint(q.Days), "limit": fmt.Sprint(q.Limit)}))
}

// Approvals lists the requests of an agent, or of all for "": those that wait, or those that were approved for always.
func (c *Client) Approvals(ctx context.Context, agent string, always bool) ([]api.Approval, error) {
	return all[api.Approval](ctx, c, get("approvals").where(query{"agent": agent, "always": fmt.Sprint(always)}))
}

// Approve allows a call that waits.
func (c *Client) Approve(ctx context.Context, id int64, how api.Approve) (api.Approval, error) {
	return call[api.Approval](ctx, c, post("approvals", fmt.Sprint(id), "approve").with(how))
}

// Deny refuses a call that waits.
func (c *Client) Deny(ctx context.Context, id int64) (api.Approval, error) {
	return call[api.Approval](ctx, c, post("approvals", fmt.Sprint(id), "deny"))
}

// Revoke ends an approval for always.
func (c *Client) Revoke(ctx context.Context, id int64) (api.Approval, error) {
	return call[api.Approval](ctx, c, post("approvals", fmt.Sprint(id), "revoke"))
}

// Trees lists the working trees of an agent, or of all for "".
func (c *Client) Trees(ctx context.Context, agent string) ([]api.Tree, error) {
	return all[api.Tree](ctx, c, get("trees").where(query{"agent": agent}))
}

// PruneTrees is like [Client.Trees], and removes those that are not in use and hold no unsaved work.
func (c *Client) PruneTrees(ctx context.Context, agent string) ([]api.Tree, error) {
	return all[api.Tree](ctx, c, post("trees", "prune").where(query{"agent": agent}))
}
