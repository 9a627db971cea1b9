package server

import (
	"context"
	"net/http"

	"github.com/rouse/rouse/internal/api"
	"github.com/rouse/rouse/internal/rules/inbox"
	"github.com/rouse/rouse/internal/text/refusal"
	"github.com/rouse/rouse/wake"
)

// message converts a message. files may also hold those of other messages.
func wireMessage(m inbox.Message, files []inbox.File) api.Message {
	wire := api.Message{
		ID: m.ID, Agent: m.Agent, Conversation: m.Conversation, State: string(m.State), Turn: m.Turn, Retriable: m.Retriable(), PostedAt: instant(m.PostedAt),
		Source: string(m.Source), Channel: string(m.Channel), Trust: string(m.Trust), Sender: m.Sender,
		Body: m.Body, Enclosed: m.Enclosed, Schedule: m.Schedule, Title: m.Options.Title, DueAt: instant(m.WakeupDue()),
	}
	for _, f := range files {
		if f.Message == m.ID {
			wire.Files = append(wire.Files, file(f))
		}
	}
	return wire
}

func (s *server) messageRoutes() {
	handle(s, route{"sendMessage", http.MethodPost, "/v1/agents/{agent}/messages", "Put a message in an agent's inbox"},
		func(ctx context.Context, in *struct {
			AgentPath
			Key  string `header:"Idempotency-Key" doc:"Of the requests with one key, only the first posts a message. All get that message."`
			Body api.Send
		},
		) (api.Message, error) {
			id, err := s.engine.Send(ctx, wake.Message{
				Agent: in.Agent, Channel: wake.Address(in.Body.Channel), Trust: wake.Trust(in.Body.Trust),
				Body: in.Body.Body, Steer: in.Body.Steer, Key: in.Key,
			})
			if err != nil {
				return api.Message{}, err
			}
			return s.sent(ctx, in.Agent, id)
		})

	handle(s, route{"getMessage", http.MethodGet, "/v1/messages/{id}", "Get a message, or wait for it to change"},
		func(ctx context.Context, in *struct {
			ID    int64  `path:"id"`
			State string `query:"state" doc:"Wait for as long as it is in this state, and in the turn given."`
			Turn  int64  `query:"turn"`
		},
		) (api.Message, error) {
			m, err := s.engine.Await(ctx, in.ID, func(m inbox.Message) bool {
				return string(m.State) != in.State || m.Turn != in.Turn || m.State.Ended()
			})
			if err != nil {
				return api.Message{}, err
			}
			return s.messageWithFiles(ctx, m)
		})
}

// sent returns the message that a request has posted, or whose key it has repeated.
func (s *server) sent(ctx context.Context, typedAgent string, id int64) (api.Message, error) {
	ctx = context.WithoutCancel(ctx)
	m, err := s.engine.History().Message(ctx, id)
	switch {
	case refusal.KindOf(err) == refusal.NotFound:
		agent, _ := s.engine.Agent(typedAgent)
		return api.Message{ID: id, Agent: agent.ID, State: string(inbox.Done), Source: string(wake.User), Pruned: true}, nil
	case err != nil:
		return api.Message{}, err
	}
	return s.messageWithFiles(ctx, m)
}

// messageWithFiles reads a message's files, and converts both.
func (s *server) messageWithFiles(ctx context.Context, m inbox.Message) (api.Message, error) {
	files, err := s.engine.History().MessageFiles(ctx, m.ID)
	return wireMessage(m, files), err
}
