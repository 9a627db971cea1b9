package engine

import (
	"cmp"
	"context"
	"slices"

	"github.com/rouse/rouse/internal/report/brief"
	"github.com/rouse/rouse/internal/rules/inbox"
	"github.com/rouse/rouse/internal/rules/relay"
	"github.com/rouse/rouse/internal/rules/state"
	"github.com/rouse/rouse/internal/store"
	"github.com/rouse/rouse/internal/text/refusal"
	"github.com/rouse/rouse/wake"
)

// obey carries out an operator's command. addressee is the agent that the channel named.
func (e *Engine) obey(ctx context.Context, a relay.Arrival, addressee string) error {
	m, err := e.admit(ctx, a.Message)
	if err != nil {
		return err
	}
	if a.ReplyTo == "" && (a.Command == "stop" || a.Command == "status") { // these go to the agent that is working in this chat
		busy, err := e.history.AtWork(ctx, m.Channel)
		if err != nil {
			return err
		}
		if len(busy) > 0 && !slices.Contains(busy, m.Agent) {
			m.Agent = busy[0]
		}
	}
	c := store.Command{Name: a.Command, Stop: a.Command == "stop", Renew: a.Command == "new"}
	switch {
	case c.Stop:
		c.Answer = func(h state.Halted) string { return brief.Stopped(m.Agent, h) }
	case c.Renew:
		c.Answer = func(h state.Halted) string { return brief.Renewed(m.Agent, h) }
	default:
		text, err := e.report(ctx, a, m)
		if err != nil {
			return err
		}
		c.Answer = func(state.Halted) string { return text }
	}
	return e.store.Obey(ctx, store.Arrival{Message: m, Addressee: addressee, Source: a.Source, Cursor: a.Cursor}, c)
}

// report returns the answer to a command that changes nothing. Where guests read it, it keeps to what concerns their chat.
func (e *Engine) report(ctx context.Context, a relay.Arrival, m inbox.Message) (string, error) {
	door := e.setup.Load().door(m.Channel)
	private := door.Private || door.IsAside()
	switch a.Command {
	case "help":
		return brief.Help(m.Agent, cmp.Or(a.CommandPrefix, "/")), nil
	case "status":
		status, err := e.history.Agent(ctx, m.Agent)
		return brief.Status(status, private, e.NowFor(m.Agent)), err
	case "schedules":
		var only wake.Address
		if !private {
			only = inbox.Chat(m.Channel)
		}
		found, err := e.history.Soonest(ctx, m.Agent, only, brief.MaxSchedules+1)
		for i := range found { // scrub first: shortening a note could cut a secret in two
			found[i].Body = e.Scrub(found[i].Body)
		}
		return brief.Schedules(m.Agent, found, private, e.NowFor(m.Agent)), err
	default:
		return "", refusal.Invalid.Errorf("there is no command %.40q", a.Command)
	}
}
