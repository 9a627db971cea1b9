package server

import (
	"context"
	"errors"
	"fmt"
	"io"
	"mime"
	"mime/multipart"
	"net/http"
	"strconv"
	"strings"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"

	"github.com/rouse/rouse/internal/api"
	"github.com/rouse/rouse/internal/rules/inbox"
	"github.com/rouse/rouse/internal/text/refusal"
	"github.com/rouse/rouse/internal/text/words"
	"github.com/rouse/rouse/wake"
)

// maxForm leaves room for the most files of the largest size, and for the fields.
const maxForm = wake.MaxFiles*wake.MaxFileSize + maxRequest

func file(f inbox.File) api.File { return api.File{ID: f.ID, Name: f.Name, Size: f.Size} }

// An upload is a request whose form is streamed. Huma's own forms would first be copied whole, to memory or to /tmp.
type upload struct {
	AgentPath
	Key string `header:"Idempotency-Key" doc:"Of the requests with one key, only the first posts a message. All get that message."`

	request *http.Request
}

// Resolve implements [huma.Resolver].
func (u *upload) Resolve(ctx huma.Context) []error {
	request, w := humago.Unwrap(ctx)
	request.Body = http.MaxBytesReader(w, request.Body, maxForm)
	u.request = request
	return nil
}

func (s *server) fileRoutes() {
	send := route{"sendFiles", http.MethodPost, "/v1/agents/{agent}/messages/form", "Put a message with files in an agent's inbox"}
	handle(s, send, func(ctx context.Context, in *upload) (api.Message, error) {
		id, err := s.sendForm(ctx, in)
		if !errors.Is(err, refusal.TooLarge) { // the rest is read, since a client that is still sending may not see the answer
			_, _ = io.Copy(io.Discard, in.request.Body)
		}
		if err != nil {
			return api.Message{}, err
		}
		return s.sent(ctx, in.Agent, id)
	})
	s.api.OpenAPI().Paths[send.path].Post.RequestBody = formBody()

	get := route{"getFile", http.MethodGet, "/v1/files/{id}", "Download a file of a message or of an answer"}.operation()
	get.Responses = map[string]*huma.Response{"200": {
		Description: "Its bytes, always as a download of no type, since a model or a stranger may have written them.",
		Content:     map[string]*huma.MediaType{"application/octet-stream": {Schema: &huma.Schema{Type: huma.TypeString, Format: "binary"}}},
	}}
	huma.Register(s.api, get, func(ctx context.Context, in *struct {
		ID int64 `path:"id"`
	},
	) (*huma.StreamResponse, error) {
		f, err := s.engine.History().File(ctx, in.ID)
		return &huma.StreamResponse{Body: func(out huma.Context) { download(out, f) }}, s.problem(err)
	})
}

// download sends a file so that no browser shows or runs it, also not from a blob that the page makes of it.
func download(out huma.Context, f wake.File) {
	out.SetHeader("Content-Type", "application/octet-stream")
	out.SetHeader("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": f.Name}))
	out.SetHeader("Content-Length", strconv.FormatInt(f.Size, 10))
	out.SetHeader("Content-Security-Policy", "sandbox; default-src 'none'")
	out.SetHeader("X-Content-Type-Options", "nosniff")
	content, err := f.Open(out.Context())
	if err != nil {
		panic(http.ErrAbortHandler)
	}
	copyBody(out, content)
}

func formBody() *huma.RequestBody {
	text := func(about string) *huma.Schema { return &huma.Schema{Type: huma.TypeString, Description: about} }
	return &huma.RequestBody{Required: true, Content: map[string]*huma.MediaType{"multipart/form-data": {Schema: &huma.Schema{
		Type: huma.TypeObject, Required: []string{"file"},
		Properties: map[string]*huma.Schema{
			"body": text("At most 1 MiB."), "channel": text("Default: cli."), "trust": text("operator (the default), participant or public."),
			"file": {
				Type: huma.TypeArray, Items: &huma.Schema{Type: huma.TypeString, Format: "binary"},
				Description: fmt.Sprintf("Up to %d of %s each. They come after the other fields.", wake.MaxFiles, words.Size(wake.MaxFileSize)),
			},
		},
	}}}}
}

func (s *server) sendForm(ctx context.Context, in *upload) (int64, error) {
	form, err := in.request.MultipartReader()
	if err != nil {
		return 0, badForm(err)
	}
	m := wake.Message{Agent: in.Agent, Key: in.Key}
	part, err := readFields(form, &m)
	if err != nil {
		return 0, err
	}
	return s.engine.SendFiles(ctx, m, func(yield func(wake.File, error) bool) {
		open := func(context.Context) (io.ReadCloser, error) { return io.NopCloser(part), nil }
		for yield(wake.File{Name: part.FileName(), Open: open}, nil) {
			switch part, err = form.NextPart(); {
			case err == io.EOF: //nolint:errorlint // a wrapped EOF is a form that was cut off
				return
			case err != nil:
				yield(wake.File{}, badForm(err))
				return
			case part.FormName() != "file":
				yield(wake.File{}, refusal.Invalid.Errorf("the field %.40q follows a file; put the files last", part.FormName()))
				return
			}
		}
	})
}

// readFields fills in a message from the start of a form, and returns the first file.
func readFields(form *multipart.Reader, m *wake.Message) (*multipart.Part, error) {
	fields := map[string]*string{"body": &m.Body, "channel": (*string)(&m.Channel), "trust": (*string)(&m.Trust)}
	for {
		part, err := form.NextPart()
		switch {
		case err == io.EOF:
			return nil, refusal.Field("file", errors.New("the form has no file; send a message without one as JSON, to the route without /form"))
		case err != nil:
			return nil, badForm(err)
		case part.FormName() == "file":
			return part, nil
		}
		name := part.FormName()
		field, known := fields[name]
		if !known {
			return nil, refusal.Invalid.Errorf("the form has a field %.40q; %s", name, words.Hint(name, []string{"body", "channel", "trust", "file"}))
		}
		var text strings.Builder
		if _, err := io.Copy(&text, io.LimitReader(part, wake.MaxBody+1)); err != nil {
			return nil, badForm(err)
		}
		if *field = text.String(); text.Len() > wake.MaxBody {
			return nil, refusal.Field(name, refusal.TooLarge.Errorf("%s is larger than the limit of 1 MiB", name))
		}
	}
}

func badForm(err error) error {
	return refusal.Invalid.Errorf("the request is not a whole multipart/form-data: %w", err)
}
