package server

import (
	"context"
	"net/http"
	"reflect"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"github.com/rouse/rouse/internal/api"
	"github.com/rouse/rouse/internal/engine"
	"github.com/rouse/rouse/internal/rules/schedule"
	"github.com/rouse/rouse/internal/store/history"
	"github.com/rouse/rouse/internal/text/advice"
)

// fault returns what keeps the daemon from working, or nil.
func (s *server) fault(ctx context.Context) *api.Fault {
	_, unread := s.engine.History().Events(ctx, "", history.Page{Limit: 1})
	fault, err := s.engine.Health(ctx)
	f := &api.Fault{Title: http.StatusText(http.StatusServiceUnavailable), Status: http.StatusServiceUnavailable}
	switch {
	case fault != nil:
		f.Cause, f.Since, f.Detail = string(fault.Cause), instant(fault.Since), faultWords(fault)
	case err != nil || unread != nil:
		f.Detail = "the store cannot be used; the daemon's log says why" // the error itself is left out, since this route needs no token
	default:
		return nil
	}
	return f
}

func faultWords(f *engine.Fault) string {
	return strings.TrimSuffix(f.Cause.String()+"; "+f.Cause.Remedy()+"; "+advice.Command(f.Step()), "; ")
}

func (s *server) daemonRoutes() {
	health := route{"getHealth", http.MethodGet, api.HealthPath, "Tell whether the daemon can work, or else why not"}.operation()
	problem := func(description string, of reflect.Type) *huma.Response {
		schema := s.api.OpenAPI().Components.Schemas.Schema(of, true, "")
		return &huma.Response{Description: description, Content: map[string]*huma.MediaType{"application/problem+json": {Schema: schema}}}
	}
	anyError := problem("Error", reflect.TypeFor[huma.ErrorModel]())
	health.Responses = map[string]*huma.Response{"503": problem("A fault of the host", reflect.TypeFor[api.Fault]()), "default": anyError}
	huma.Register(s.api, health, func(ctx context.Context, _ *struct{}) (*response[api.Health], error) {
		if f := s.fault(ctx); f != nil {
			return nil, f
		}
		return &response[api.Health]{api.Health{Status: "ok"}}, nil
	})

	handle(s, route{"getInfo", http.MethodGet, "/v1/info", "Describe the daemon"},
		func(context.Context, *struct{}) (api.Info, error) {
			info, now := s.daemon.Info(), s.engine.Now()
			info.Now, info.TimeZone = instant(now), now.Location().String()
			return info, nil
		})

	type reloaded struct {
		Status int
		Body   api.Reloaded
	}
	reload := route{"reload", http.MethodPost, "/v1/reload", "Read the config file again"}.operation()
	reload.Responses = map[string]*huma.Response{"204": {Description: http.StatusText(http.StatusNoContent)}, "default": anyError}
	huma.Register(s.api, reload, func(ctx context.Context, in *struct {
		Changes bool `query:"changes" doc:"Answer with what was added, changed and taken away."`
	},
	) (*reloaded, error) {
		done, err := s.daemon.Reload(ctx)
		if !in.Changes {
			return &reloaded{Status: http.StatusNoContent}, s.problem(err)
		}
		return &reloaded{http.StatusOK, scrubbed(done, s.engine.Scrub)}, s.problem(err)
	})

	stranded := func(find func(context.Context) ([]schedule.Stranded, error)) func(context.Context, *struct{}) (api.Stranded, error) {
		return func(ctx context.Context, _ *struct{}) (api.Stranded, error) {
			found, err := find(ctx)
			return api.Stranded{Schedules: api.Each(found, schedule.Stranded.ID)}, err
		}
	}
	handle(s, route{"listStranded", http.MethodGet, "/v1/resync", "List the schedules that wait too long, because the clock was ahead"},
		stranded(func(ctx context.Context) ([]schedule.Stranded, error) { return s.engine.History().Stranded(ctx) }))
	handle(s, route{"resync", http.MethodPost, "/v1/resync", "Take the present clock to be right, and mend those schedules"}, stranded(s.engine.Resync))

	handle(s, route{"createCode", http.MethodPost, "/v1/codes", "Make a code that signs one browser in, at /#code=CODE, within two minutes"},
		func(context.Context, *struct{}) (api.Code, error) { return api.Code{Code: s.daemon.NewCode()}, nil })

	huma.Register(s.api, route{"getBackup", http.MethodGet, "/v1/backup", "Download a consistent copy of the SQLite store"}.operation(),
		func(ctx context.Context, _ *struct{}) (*huma.StreamResponse, error) {
			backup, err := s.daemon.Backup(ctx)
			return &huma.StreamResponse{Body: func(out huma.Context) {
				out.SetHeader("Content-Type", "application/vnd.sqlite3")
				copyBody(out, backup)
			}}, s.problem(err)
		})
}
