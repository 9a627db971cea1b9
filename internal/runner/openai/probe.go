package openai

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/rouse/rouse/internal/text/words"
	"github.com/rouse/rouse/wake"
)

// A Probe is what was found of an endpoint that shows no fault.
type Probe struct {
	API       string // the one that turns use, by its full name
	Confirmed bool   // the endpoint has the model
	Warning   string // what may still fail a turn, and what to do about it
}

// A listing is what an endpoint publishes about its models. Many that work
// have none, or leave aliases and deployments out of it.
type listing struct {
	names   []string
	listed  bool // the configured model is among them; the rest is about that one
	window  int
	noTools bool
}

// missesMessages matches the refusal of a request for having no messages.
var missesMessages = regexp.MustCompile(`(?i)\b(messages?|input|contents|prompt)\b`)

// Probe checks what can be checked without running the model. It reads what the server
// publishes, and sends a turn's request without messages, which must be refused for that alone.
func (r *Runner) Probe(ctx context.Context, tools []wake.Tool) (Probe, error) {
	return r.probe(ctx, request{tools: r.withShell(tools)})
}

// Try is like [Runner.Probe], but its request has a message. It hangs up once the model begins to answer.
func (r *Runner) Try(ctx context.Context, tools []wake.Tool) (Probe, error) {
	hello := history{{Role: roleUser, Text: "This is a test of the connection. Answer with OK."}}
	return r.probe(ctx, request{system: r.instructions, messages: hello, tools: r.withShell(tools)})
}

func (r *Runner) probe(ctx context.Context, req request) (Probe, error) {
	e := r.endpoint
	if e.base == nil {
		return Probe{}, errAddress
	}
	list := e.listModels(ctx)
	req.trial, req.onText = true, func(string) {}
	_, err := e.complete(ctx, req, func(string, ...any) {})
	ran := err == nil && len(req.messages) > 0

	probe := Probe{API: "Chat Completions", Confirmed: ran || list.listed}
	if e.currentDialect().responses {
		probe.API = "the Responses API"
	}
	switch f, _ := errors.AsType[*failure](err); {
	case err == nil, f != nil && len(req.messages) == 0 && f.onlyLacksMessages(list):
	case f != nil && f.kind == temporary && f.status != 0:
		probe.Warning = "it takes no request now: " + firstLine(f)
		return probe, nil
	case f != nil && f.kind == noSuchModel && !list.listed && len(list.names) > 0:
		f.advice, _ = list.suggest(e.model)
		return probe, f
	default:
		return probe, err
	}

	if !probe.Confirmed && len(list.names) > 0 && !e.isAzure() { // which lists models, and is asked for deployments
		advice, mistyped := list.suggest(e.model)
		if mistyped || e.ollama.Load() {
			return probe, e.fail(noSuchModel, fmt.Sprintf("it has no model %q", e.model), advice)
		}
		probe.Warning = fmt.Sprintf("it does not list the model %q; unless that is an alias, %s", e.model, advice)
	}
	if e.ollama.Load() {
		list.window, list.noTools = e.inspectOllama(ctx)
	}
	if list.noTools && !ran {
		return probe, e.fail(permanent, fmt.Sprintf("the model %q does not support tools", e.model), adviceTools)
	}
	if list.window > 0 && list.window < r.contextTokens {
		probe.Warning = r.smallWindow(list.window)
	}
	return probe, nil
}

// onlyLacksMessages reports whether a request without messages failed for no other reason.
func (f *failure) onlyLacksMessages(list listing) bool {
	if f.kind == notAStream {
		return len(list.names) > 0 // then it is no web page at a wrong address
	}
	invalid := slices.Contains([]int{http.StatusBadRequest, http.StatusUnprocessableEntity, http.StatusInternalServerError}, f.status)
	return invalid && !f.diagnosed && missesMessages.MatchString(f.said)
}

// suggest says what to do about a model that is not listed.
func (l listing) suggest(model string) (advice string, mistyped bool) {
	if name, ok := words.Closest(model, l.names); ok {
		return fmt.Sprintf("did you mean %q?", name), true
	}
	return fmt.Sprintf("install it, or set model to one of its %d, such as %q", len(l.names), l.names[:min(len(l.names), 10)]), false
}

type listedModel struct {
	ID    string
	Owner string `json:"owned_by"`

	MaxModelLen      int      `json:"max_model_len"`        // vLLM
	ContextLength    int      `json:"context_length"`       // OpenRouter
	Parameters       []string `json:"supported_parameters"` // OpenRouter
	MaxContextLength int      `json:"max_context_length"`   // Mistral
	Capabilities     struct {
		Tools *bool `json:"function_calling"` // Mistral
	}
	Meta struct {
		Window int `json:"n_ctx"` // llama.cpp
	}
}

// datedName matches the date that Anthropic lists a model with, and does not need.
var datedName = regexp.MustCompile(`-\d{8}$`)

func (e *endpoint) listModels(ctx context.Context) (l listing) {
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	var list struct{ Data []listedModel }
	e.fetch(ctx, "models", nil, &list)
	for _, m := range list.Data {
		l.names = append(l.names, strings.TrimSuffix(e.scrub(m.ID), ":latest"))
		if m.Owner == "library" {
			e.ollama.Store(true)
		}
		servesAnyName := m.Owner == "llamacpp" && len(list.Data) == 1
		isVariant := strings.HasPrefix(e.model, m.ID+":") && m.ContextLength > 0 // such as OpenRouter's :online
		if e.isModel(m.ID) || !l.listed && (servesAnyName || isVariant || e.isModel(datedName.ReplaceAllString(m.ID, ""))) {
			l.listed, l.window = true, cmp.Or(m.MaxModelLen, m.ContextLength, m.MaxContextLength, m.Meta.Window)
			l.noTools = len(m.Parameters) > 0 && !slices.Contains(m.Parameters, "tools") || m.Capabilities.Tools != nil && !*m.Capabilities.Tools
		}
	}
	return l
}

// inspectOllama loads the model if need be, since Ollama settles its window only then. A request with no prompt does not run it.
func (e *endpoint) inspectOllama(ctx context.Context) (window int, noTools bool) {
	var shown struct{ Capabilities []string }
	e.fetch(ctx, "../api/show", map[string]any{"model": e.model}, &shown)
	if len(shown.Capabilities) > 0 && !slices.Contains(shown.Capabilities, "tools") {
		return 0, true
	}
	if window = e.loadedWindow(ctx); window == 0 {
		e.fetch(ctx, "../api/generate", map[string]any{"model": e.model}, new(struct{}))
		window = e.loadedWindow(ctx)
	}
	return window, false
}
