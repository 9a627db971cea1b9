package server

import (
	"cmp"
	"context"
	"net/http"
	"strconv"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/sse"

	"github.com/rouse/rouse/internal/api"
	"github.com/rouse/rouse/internal/event"
	"github.com/rouse/rouse/internal/store/history"
	"github.com/rouse/rouse/internal/text/refusal"
)

// Stream selects what a stream carries.
type Stream struct {
	AgentQuery
	After  int64  `query:"after" minimum:"-1" default:"-1" doc:"Begin after the event with this id. The default is to begin now."`
	LastID string `header:"Last-Event-ID" doc:"Takes the place of after."`
}

// wireEvents gives each event the title of its schedule.
func (s *server) wireEvents(ctx context.Context, events []event.Event) ([]api.Event, error) {
	titles, err := s.engine.History().Titles(ctx, events)
	return api.Each(events, func(e event.Event) api.Event { return wireEvent(e, titles[e.Schedule]) }), err
}

// titleCache spares a stream a read of the store for each event. It holds titles by their schedules' ids.
type titleCache map[string]string

// titleFor returns "" for a title that cannot be read, since the stream must go on while the store fails.
func (s *server) titleFor(ctx context.Context, e event.Event, cache titleCache) string {
	const maxCached = 10_000
	if title, ok := cache[e.Schedule]; ok && e.Type != event.TypeScheduled {
		return title
	}
	titles, err := s.engine.History().Titles(ctx, []event.Event{e})
	title, known := titles[e.Schedule]
	if err != nil || !known {
		return ""
	}
	if len(cache) == maxCached {
		clear(cache)
	}
	cache[e.Schedule] = title
	return title
}

func wireEvent(e event.Event, title string) api.Event {
	wire := api.Event{
		ID: e.ID, Time: instant(e.Time), Type: string(e.Type), Agent: e.Agent, Schedule: e.Schedule, Title: title,
		Turn: e.Turn, Message: e.Message, Channel: string(e.Channel), Text: e.Text,
	}
	if called, ok := e.Fact.(event.Called); ok {
		wire.Call = &api.Call{Tool: string(called.Tool), Input: string(called.Args)}
	}
	return wire
}

func (s *server) eventRoutes() {
	handle(s, route{"listEvents", http.MethodGet, "/v1/events", "List the latest events, oldest first"},
		func(ctx context.Context, in *Latest) (api.Page[api.Event], error) {
			agent, err := s.recordFilter(ctx, in.Agent)
			if err != nil {
				return api.Page[api.Event]{}, err
			}
			events, err := s.engine.History().Events(ctx, agent, in.page())
			wire, titleErr := s.wireEvents(ctx, events)
			return latestOf(wire, *in, func(e api.Event) int64 { return e.ID }), cmp.Or(err, titleErr)
		})

	handle(s, route{"listAlerts", http.MethodGet, "/v1/alerts", "List the alerts that nobody has marked as seen"},
		func(ctx context.Context, _ *struct{}) (api.Alerts, error) {
			const maxListed = 100
			n, latest, err := s.engine.History().UnseenAlerts(ctx, maxListed)
			wire, titleErr := s.wireEvents(ctx, latest)
			return api.Alerts{Unseen: n, Latest: wire, SentTo: string(s.engine.AlertsSentTo())}, cmp.Or(err, titleErr)
		})

	act(s, route{"seeAlerts", http.MethodPost, "/v1/alerts/seen", "Mark alerts as seen"},
		func(ctx context.Context, in *struct{ Body api.Seen }) error {
			return s.engine.SeeAlerts(ctx, in.Body.Through)
		})

	op := route{"streamEvents", http.MethodGet, "/v1/events/stream", "Follow the events, and what running turns do"}.operation()
	op.Middlewares = huma.Middlewares{s.checkStream}
	sse.Register(s.api, op, map[string]any{"connected": api.Connected{}, "event": api.Event{}, "activity": api.Activity{}}, s.stream)
}

// checkStream refuses a bad request while a status can still be sent.
func (s *server) checkStream(ctx huma.Context, next func(huma.Context)) {
	_, err := s.recordFilter(ctx.Context(), ctx.Query("agent"))
	if last := ctx.Header("Last-Event-ID"); last != "" && err == nil {
		if _, bad := strconv.ParseInt(last, 10, 64); bad != nil {
			err = refusal.Invalid.Errorf("Last-Event-ID is %.40q, which is not the id of an event", last)
		}
	}
	if err != nil {
		_ = huma.WriteErr(s.api, ctx, cmp.Or(statusOf[refusal.KindOf(err)], http.StatusServiceUnavailable), s.engine.Scrub(err.Error()))
		return
	}
	next(ctx)
}

// stream ends at any error; the client then connects again, with the last id that it has seen.
func (s *server) stream(ctx context.Context, in *Stream, send sse.Sender) {
	agent, err := s.recordFilter(ctx, in.Agent)
	if err != nil {
		return
	}
	if last, err := strconv.ParseInt(in.LastID, 10, 64); err == nil {
		in.After = last
	}
	latest, err := s.engine.History().Events(ctx, "", history.Page{Limit: 1})
	if err != nil {
		return
	}
	var newest int64
	if len(latest) > 0 {
		newest = latest[0].ID
	}
	if in.After < 0 || in.After > newest { // an id is past the newest if a backup was restored
		in.After = newest
	}
	titles := titleCache{}
	for u, err := range s.engine.Follow(ctx, agent, in.After) {
		switch a := u.Activity; {
		case err != nil:
		case a != nil:
			err = send.Data(scrubbed(api.Activity{
				Agent: a.Agent, Conversation: a.Conversation, Turn: a.Turn, Text: a.Text, Tool: a.Tool, Input: a.Input, Notice: a.Notice,
			}, s.engine.Scrub))
		case u.Event != nil:
			wire := wireEvent(*u.Event, s.titleFor(ctx, *u.Event, titles))
			err = send(sse.Message{IDString: strconv.FormatInt(u.Event.ID, 10), Data: scrubbed(wire, s.engine.Scrub)})
		default:
			err = send(sse.Message{IDString: strconv.FormatInt(in.After, 10), Data: api.Connected{After: in.After}})
		}
		if err != nil {
			return
		}
	}
}
