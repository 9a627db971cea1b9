package engine

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/rouse/rouse/internal/rules/inbox"
	"github.com/rouse/rouse/internal/rules/relay"
	"github.com/rouse/rouse/internal/rules/state"
	"github.com/rouse/rouse/internal/store"
	"github.com/rouse/rouse/internal/text/when"
	"github.com/rouse/rouse/internal/text/words"
	"github.com/rouse/rouse/wake"
)

const (
	// maxEnclosedPost is how many bytes of a post are shown with a reply to it.
	maxEnclosedPost = 16 << 10
	// fetchWait is how long the earlier parts of a burst wait while the files of the next are fetched.
	fetchWait = time.Minute
)

// prepareArrival follows a chat's move, drops a guest's command, and routes a reply to its agent. Each step is safe to repeat.
func (e *Engine) prepareArrival(ctx context.Context, a *relay.Arrival) error {
	m := &a.Message
	if a.MovedTo != "" {
		if _, err := e.store.Move(ctx, m.Channel, a.MovedTo); err != nil {
			return err
		}
	}
	if m.Agent == "" || a.Dropped != "" {
		return nil
	}
	if a.Command != "" && m.Trust != wake.Operator {
		a.Dropped = "only an operator can give a command"
		return nil
	}
	if err := e.passToAuthor(ctx, a); err != nil || a.Gather == 0 || len(a.Files) == 0 {
		return err
	}
	return e.store.AwaitPart(ctx, inbox.Message{Message: *m, Origin: inbox.Origin{Sender: m.SenderID}}, fetchWait)
}

// passToAuthor gives a reply to the agent that wrote the post, and encloses what it replies to.
func (e *Engine) passToAuthor(ctx context.Context, a *relay.Arrival) error {
	m, quoted := &a.Message, a.Quoted
	if a.ReplyTo != "" {
		post, found, err := e.history.Post(ctx, m.Channel, a.ReplyTo)
		if err != nil {
			return err
		}
		_, here := e.store.Agent(post.Agent)
		switch isAnswer := post.Kind == "answer"; {
		case here && (isAnswer || m.Trust == wake.Operator): // an alert about an agent does not open it to guests
			m.Agent = post.Agent
		case isAnswer: // what was meant for one agent must not instruct another
			a.Dropped = "it replies to " + post.Agent + ", which has left the config"
			a.Reply = post.Agent + " is no longer here, so nobody got your reply."
		}
		if found {
			quoted = describePost(post, e.NowFor(m.Agent).Location())
		}
	}
	if quoted != "" && !a.Continues {
		m.Enclosed = strings.TrimSpace(quoted + "\n\n" + m.Enclosed)
	}
	return nil
}

func describePost(post state.Delivery, zone *time.Location) string {
	what := "rouse's " + post.Kind
	if post.Kind == "answer" {
		what = "what you posted"
	}
	if post.Job != "" {
		what += fmt.Sprintf(" for the job %q", post.Job)
	}
	return fmt.Sprintf("In reply to %s, at %s:\n%s", what, when.Show(post.Time.In(zone)), words.Shorten(post.Text, maxEnclosedPost))
}

// sharesChat reports whether d is an answer to a chat in which another agent has a declared schedule, or has answered lately.
func (e *Engine) sharesChat(ctx context.Context, d wake.Delivery) (bool, error) {
	if d.Kind != "answer" {
		return false, nil
	}
	lately, err := e.history.Posters(ctx, d.To)
	return slices.ContainsFunc(append(lately, e.setup.Load().posters[inbox.Chat(d.To)]...), func(agent string) bool { return agent != d.Agent }), err
}

// postersOf returns, for each chat, the agents whose schedules answer in it.
func postersOf(declared store.Declared) map[wake.Address][]string {
	posters := map[wake.Address][]string{}
	for id, agent := range declared {
		for _, job := range agent.Schedules {
			if chat := inbox.Chat(job.Channel); !chat.Local() && !slices.Contains(posters[chat], id) {
				posters[chat] = append(posters[chat], id)
			}
		}
	}
	return posters
}
