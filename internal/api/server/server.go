// Package server serves the HTTP API under /v1, by mapping its requests onto the engine.
package server

import (
	"context"
	"errors"
	"io"
	"net/http"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"

	"github.com/rouse/rouse/internal/api"
	"github.com/rouse/rouse/internal/engine"
	"github.com/rouse/rouse/internal/store"
	"github.com/rouse/rouse/internal/text/advice"
	"github.com/rouse/rouse/internal/text/refusal"
	"github.com/rouse/rouse/wake"
)

// maxRequest leaves room for a full body with every byte escaped.
const maxRequest = 7 * wake.MaxBody

// A Daemon is what the API needs of the process besides its engine.
type Daemon interface {
	Info() api.Info
	// Reload reads the config again. If that is refused, the running one stays.
	Reload(ctx context.Context) (api.Reloaded, error)
	// Erase erases an agent from the store and the state folder.
	Erase(ctx context.Context, agent string) (api.Erased, error)
	// Backup returns a consistent copy of the store.
	Backup(ctx context.Context) (io.ReadCloser, error)
	// CheckLimits refuses a limit on a figure that an agent's runner does not report.
	CheckLimits(agent string, l wake.Limits) error
	// CheckOverrides refuses a model or a workdir that an agent's job cannot have.
	CheckOverrides(agent string, o wake.Overrides) error
	// Trees lists the working trees of an agent, or of all for "".
	Trees(ctx context.Context, agent string) ([]api.Tree, error)
	// PruneTrees is like Trees, and removes those that are not in use and hold no unsaved work.
	PruneTrees(ctx context.Context, agent string) ([]api.Tree, error)
	// Source returns where the config declares the schedule with an id, or nil.
	Source(schedule string) *api.Source
	// Format reads an answer as Markdown.
	Format(answer string) api.Formatted
	// NewCode returns a code that signs one browser in to the web page.
	NewCode() string
}

type server struct {
	api    huma.API
	engine *engine.Engine
	daemon Daemon
}

// New returns the handler of /v1. It trusts every request; see [RequireToken].
func New(e *engine.Engine, d Daemon) http.Handler {
	config := huma.DefaultConfig("rouse", "1")
	config.Info.Description = "Wake AI agents on a schedule. On the unix socket no token is needed."
	config.OpenAPIPath, config.DocsPath, config.SchemasPath, config.CreateHooks = "/v1/openapi", "", "", nil
	config.Components.SecuritySchemes = map[string]*huma.SecurityScheme{"token": {Type: "http", Scheme: "bearer"}}
	config.Security = []map[string][]string{{"token": {}}}

	mux := http.NewServeMux()
	s := &server{api: humago.New(mux, config), engine: e, daemon: d}
	s.daemonRoutes()
	s.agentRoutes()
	s.messageRoutes()
	s.fileRoutes()
	s.scheduleRoutes()
	s.previewRoutes()
	s.exportRoute()
	s.turnRoutes()
	s.retryRoutes()
	s.answerRoutes()
	s.treeRoutes()
	s.approvalRoutes()
	s.eventRoutes()
	s.channelRoutes()
	s.planRoute()
	s.whyRoute()
	s.overviewRoutes()
	return mux
}

// A route is an operation, named as the OpenAPI document names it.
type route struct{ id, method, path, summary string }

func (r route) operation() huma.Operation {
	op := huma.Operation{OperationID: r.id, Method: r.method, Path: r.path, Summary: r.summary, MaxBodyBytes: maxRequest}
	if r.path == api.HealthPath {
		op.Security = []map[string][]string{}
	}
	return op
}

type response[T any] struct{ Body T }

// handle registers a route that answers with JSON, from which it scrubs the secrets.
func handle[In, Out any](s *server, r route, serve func(context.Context, *In) (Out, error)) {
	huma.Register(s.api, r.operation(), func(ctx context.Context, in *In) (*response[Out], error) {
		out, err := serve(ctx, in)
		return &response[Out]{scrubbed(out, s.engine.Scrub)}, s.problem(err)
	})
}

// act registers a route that answers with no content.
func act[In any](s *server, r route, serve func(context.Context, *In) error) {
	huma.Register(s.api, r.operation(), func(ctx context.Context, in *In) (*struct{}, error) {
		return nil, s.problem(serve(ctx, in))
	})
}

// copyBody writes content as the body of a response. If that fails it breaks the
// connection, so that the client does not take a part for the whole.
func copyBody(out huma.Context, content io.ReadCloser) {
	defer content.Close()
	if _, err := io.Copy(out.BodyWriter(), content); err != nil {
		panic(http.ErrAbortHandler)
	}
}

var statusOf = map[refusal.Kind]int{
	refusal.Invalid:  http.StatusUnprocessableEntity,
	refusal.NotFound: http.StatusNotFound,
	refusal.Conflict: http.StatusConflict,
	refusal.TooLarge: http.StatusRequestEntityTooLarge,
	refusal.Full:     http.StatusTooManyRequests,
}

// problem turns a refusal into a 4xx that names the field, and any other error into a 503.
func (s *server) problem(err error) error {
	if err == nil {
		return nil
	}
	detail := s.engine.Scrub(advice.Spell(err).Error())
	refused, ok := errors.AsType[*refusal.Error](err)
	switch {
	case errors.Is(err, store.ErrClosed):
		return huma.Error503ServiceUnavailable("the daemon is shutting down")
	case !ok:
		return huma.Error503ServiceUnavailable(detail)
	case refused.Field == "":
		return huma.NewError(statusOf[refused.Kind], detail)
	}
	return huma.NewError(statusOf[refused.Kind], detail, &huma.ErrorDetail{Location: refused.Field, Message: s.engine.Scrub(refused.Error())})
}

// AgentQuery narrows a list to one agent.
type AgentQuery struct {
	Agent string `query:"agent" doc:"Only this agent's."`
}

// agentFilter returns the id of the agent that a list is narrowed to, or "" for all.
func (s *server) agentFilter(typed string) (string, error) {
	if typed == "" {
		return "", nil
	}
	agent, err := s.engine.Agent(typed)
	return agent.ID, err
}

// recordFilter is like agentFilter, but also accepts an agent that has left the config and still has records.
func (s *server) recordFilter(ctx context.Context, typed string) (string, error) {
	if typed == "" {
		return "", nil
	}
	return s.engine.Recorded(ctx, typed)
}

func instant(t time.Time) api.Time { return api.Time{Time: t} }
