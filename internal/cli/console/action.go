package console

import (
	"context"
	"fmt"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"

	"github.com/rouse/rouse/internal/api"
	"github.com/rouse/rouse/internal/api/client"
	"github.com/rouse/rouse/internal/rules/inbox"
	"github.com/rouse/rouse/internal/text/words"
)

// An action is a call to the daemon that the user has asked for.
type action func(context.Context, *client.Client) outcome

// An outcome is what came of an action.
type outcome struct {
	notice string
	err    error
	then   func(*model) // if set, is run even after an error
}

// A question asks the user to confirm an action that cannot be undone.
type question struct {
	text string
	yes  action
}

// do queues an action. One runs at a time, so messages arrive in the order they were typed.
func (m *model) do(a action) tea.Cmd {
	if m.actions = append(m.actions, a); len(m.actions) > 1 {
		return nil
	}
	return m.start(a)
}

func (m *model) start(a action) tea.Cmd { return func() tea.Msg { return a(m.ctx, m.client) } }

func (m *model) finish(o outcome) tea.Cmd {
	switch {
	case o.err != nil:
		m.fail(o.err)
	case o.notice != "":
		m.notify(o.notice)
	}
	if o.then != nil {
		o.then(m)
	}
	if m.actions, m.outdated = m.actions[1:], true; len(m.actions) == 0 {
		return nil
	}
	return m.start(m.actions[0])
}

// channelOf returns a channel of a conversation. The API takes none for main.
func channelOf(conversation string) string {
	if conversation == mainConversation {
		return ""
	}
	return conversation
}

// whyReadOnly says why the operator cannot write in a conversation, or returns "" if they can.
func whyReadOnly(conversation string) string {
	switch kind, rest, _ := strings.Cut(conversation, "/"); {
	case conversation == mainConversation || !inbox.NamesConversation(conversation):
		return ""
	case kind == "guest":
		return "Only guests write here; what you send on " + rest + " goes to main"
	case kind == "job":
		return "Only the job " + rest + " runs here; ctrl+s can fire it"
	default:
		return "Only the agent's notes go on here; write in " + rest
	}
}

// send posts a message. If the daemon does not take it, the text goes back to the editor.
func send(agent, conversation, text string) action {
	return func(ctx context.Context, c *client.Client) outcome {
		_, err := c.Send(ctx, agent, api.Send{Body: text, Channel: channelOf(conversation), Steer: true})
		if err == nil {
			return outcome{}
		}
		return outcome{err: err, then: func(m *model) {
			m.editor.set(strings.TrimSuffix(text+"\n"+m.editor.text, "\n"))
		}}
	}
}

// stopIn stops a conversation's turn, and the agent's workers unless it is in other turns too.
// It asks the daemon first, since the screen may lag behind.
func stopIn(agent, conversation string) action {
	return func(ctx context.Context, c *client.Client) outcome {
		agents, err := c.Agents(ctx)
		var status api.Agent
		if i := indexOf(agents, agent); i >= 0 {
			status = agents[i]
		}
		switch turn, ok := turnIn(status, conversation); {
		case !ok:
			return outcome{notice: "No turn is running in this conversation.", err: err}
		case len(status.Turns) == 1:
			return stop(agent)(ctx, c)
		default:
			_, err = c.StopTurn(ctx, agent, turn.ID)
			return outcome{notice: fmt.Sprintf("Stopped turn %d, and left %s running.", turn.ID, words.Count(len(status.Turns)-1, "other")), err: err}
		}
	}
}

func stop(agent string) action {
	return func(ctx context.Context, c *client.Client) outcome {
		stopped, err := c.Stop(ctx, agent)
		var what []string
		if n := len(stopped.Turns); n == 1 {
			what = append(what, "the turn")
		} else if n > 1 {
			what = append(what, words.Count(n, "turn"))
		}
		if stopped.Workers > 0 {
			what = append(what, words.Count(stopped.Workers, "worker"))
		}
		if what == nil {
			return outcome{notice: agent + " has no turn or worker running.", err: err}
		}
		return outcome{notice: "Stopped " + strings.Join(what, " and ") + "."}
	}
}

func clearConversation(agent, conversation string) action {
	return func(ctx context.Context, c *client.Client) outcome {
		_, err := c.Clear(ctx, agent, api.Clear{Channel: channelOf(conversation)})
		return outcome{err: err}
	}
}

func fork(agent, conversation, to string) action {
	return func(ctx context.Context, c *client.Client) outcome {
		forked, err := c.Fork(ctx, agent, api.Fork{Name: to, Channel: channelOf(conversation)})
		if err != nil {
			return outcome{err: err}
		}
		return outcome{then: func(m *model) { m.open(agent, forked.Conversation) }}
	}
}

// retry queues all of an agent's failed messages, and ends the back-off of those in its latest turns.
func retry(agent string, depth int) action {
	return func(ctx context.Context, c *client.Client) outcome {
		turns, err := c.History(ctx, agent, depth)
		if err != nil {
			return outcome{err: err}
		}
		queued, err := c.RetryFailed(ctx, agent)
		for _, t := range turns {
			awaits := func(m api.Message) bool { return m.Retriable && !m.Ended() && m.Turn == t.ID }
			if slices.ContainsFunc(t.Messages, awaits) {
				more, _ := c.Retry(ctx, t.ID) // it is refused if their wait has just ended
				queued.Count += more.Count
			}
		}
		if queued.Count == 0 && err == nil {
			err = fmt.Errorf("nothing needs a retry; `rouse dismiss --agent %s` gives up the failures that a cron has left behind", agent)
		}
		return outcome{notice: "Queued " + words.Count(queued.Count, "message") + " again.", err: err}
	}
}

// pause takes the id of an agent or of a schedule.
func pause(id string, paused bool) action {
	return func(ctx context.Context, c *client.Client) outcome {
		notice := "Resumed %s."
		if paused {
			notice = "Paused %s."
		}
		return outcome{notice: fmt.Sprintf(notice, id), err: c.Pause(ctx, id, paused)}
	}
}

func fire(id string) action {
	return func(ctx context.Context, c *client.Client) outcome {
		fired, err := c.Fire(ctx, id)
		if fired.Skipped {
			return outcome{notice: "Skipped: a wakeup of " + id + " is already waiting."}
		}
		return outcome{notice: "Fired " + id + ".", err: err}
	}
}

func unschedule(id string) action {
	return func(ctx context.Context, c *client.Client) outcome {
		_, err := c.Unschedule(ctx, id)
		return outcome{notice: "Removed " + id + ".", err: err}
	}
}
