package server

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"reflect"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/rouse/rouse/internal/api"
	"github.com/rouse/rouse/internal/event"
	"github.com/rouse/rouse/internal/rules/inbox"
	"github.com/rouse/rouse/internal/rules/state"
	"github.com/rouse/rouse/internal/rules/transcript"
	"github.com/rouse/rouse/internal/store/history"
	"github.com/rouse/rouse/wake"
)

// TurnPath is the turn in a route's path.
type TurnPath struct {
	ID int64 `path:"id"`
}

func wireTurn(t history.TurnRecord) api.Turn {
	message := func(m inbox.Message) api.Message { return wireMessage(m, t.Received) }
	return api.Turn{
		ID: t.ID, Agent: t.Agent, Conversation: t.Conversation, Status: string(t.Status), Reason: t.ReasonAndLog(), Attempt: t.Attempt,
		StartedAt: instant(t.StartedAt), EndedAt: instant(t.EndedAt), Messages: api.Each(t.Messages, message), Files: api.Each(t.Attached, file),
		Calls:  api.Each(t.Calls, func(c state.Call) api.Call { return api.Call(c) }),
		Answer: t.Answer, Channels: api.Each(t.Channels, func(to wake.Address) string { return string(to) }), Usage: api.Usage(t.Usage),
		Tree: unlessZero(api.TurnTree(t.Tree)), Crashed: t.Failure == event.Crashed, RetriedIn: t.RetriedIn,
	}
}

func (s *server) turnRoutes() {
	s.listTurnsRoute()
	s.transcriptRoute()

	handle(s, route{"getTurn", http.MethodGet, "/v1/turns/{id}", "Get a turn, with its prompt and deliveries"},
		func(ctx context.Context, in *TurnPath) (api.TurnDetail, error) {
			t, err := s.engine.History().Turn(ctx, in.ID)
			return api.TurnDetail{Turn: wireTurn(t), Prompt: t.Prompt, Deliveries: api.Each(t.Deliveries, delivery)}, err
		})
}

func (s *server) listTurnsRoute() {
	op := route{"listTurns", http.MethodGet, "/v1/turns", "List the latest turns, oldest first"}.operation()
	schema := s.api.OpenAPI().Components.Schemas.Schema(reflect.TypeFor[api.Page[api.Turn]](), true, "")
	op.Responses = map[string]*huma.Response{"200": {Description: "OK", Content: map[string]*huma.MediaType{"application/json": {Schema: schema}}}}
	huma.Register(s.api, op, func(ctx context.Context, in *struct {
		Latest
		Failed bool `query:"failed" doc:"Only those whose messages have failed for good, and wait to be retried or dismissed."`
	},
	) (*huma.StreamResponse, error) {
		agent, err := s.recordFilter(ctx, in.Agent)
		if err != nil {
			return nil, s.problem(err)
		}
		list, err := s.engine.History().ListTurns(ctx, agent, in.Failed, in.page())
		if err != nil {
			return nil, s.problem(err)
		}
		page := latestOf(list.Entries, in.Latest, func(t history.ListedTurn) int64 { return t.ID })
		list.Entries = page.Items
		return &huma.StreamResponse{Body: func(out huma.Context) {
			out.SetHeader("Content-Type", "application/json")
			s.writeTurns(ctx, out.BodyWriter(), list, page.Next)
		}}, nil
	})
}

// writeTurns writes an [api.Page] one turn at a time, since each answer may have megabytes.
// After an error it leaves the JSON unfinished, so that the client sees the failure.
func (s *server) writeTurns(ctx context.Context, w io.Writer, list history.TurnList, next string) {
	encoder, separator := json.NewEncoder(w), ""
	encoder.SetEscapeHTML(false)
	fmt.Fprint(w, `{"items":[`)
	for t, err := range list.All(ctx) {
		if fmt.Fprint(w, separator); err != nil || encoder.Encode(scrubbed(wireTurn(t), s.engine.Scrub)) != nil {
			return
		}
		separator = ","
	}
	if fmt.Fprint(w, "]"); next != "" {
		fmt.Fprintf(w, `,"next":%q`, next)
	}
	fmt.Fprintln(w, "}")
}

func (s *server) transcriptRoute() {
	handle(s, route{"getTranscript", http.MethodGet, "/v1/turns/{id}/transcript", "Get what the agent did in a turn, or has done so far"},
		func(ctx context.Context, in *struct {
			TurnPath
			After int  `query:"after" minimum:"0" doc:"Leave out this many steps from the start."`
			Wait  bool `query:"wait" doc:"Answer only once there is a step, or the turn has ended."`
		},
		) (api.Transcript, error) {
			read := s.engine.History().Transcript
			if in.Wait {
				read = s.engine.AwaitTranscript
			}
			t, err := read(ctx, in.ID, in.After)
			return api.Transcript{Steps: api.Each(t.Steps, step), Next: t.End(), Ended: t.Ended}, err
		})
}

func step(s transcript.Step) api.Step {
	wire := api.Step{Kind: s.Kind.String(), Call: s.Call, Tool: s.Tool, Text: s.Text, Failed: s.Failed}
	if s.Kind == transcript.Call {
		wire.Input, wire.Text = s.Text, ""
	}
	if s.At != 0 {
		wire.Time = instant(time.UnixMilli(s.At).UTC())
	}
	return wire
}
