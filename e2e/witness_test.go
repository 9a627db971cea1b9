package e2e

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/rouse/rouse/internal/testkit/model"
)

var (
	jobPattern     = regexp.MustCompile(`\b(say|ask|own|once|chain|link|note|file|chat|spawn|worker|risk|limit)-[0-9]+`)
	commandPattern = regexp.MustCompile(`(shell|spawned)-[0-9]+`)
	replyPattern   = regexp.MustCompile(`reply-[0-9]+`)
	pathPattern    = regexp.MustCompile(`(?m)^/.*/[0-9]+\.bin`)
)

// A witness is the world outside a daemon under [load]: the model, the webhooks, and the record of all that they
// and the senders saw. Each answer and each booking of each attempt has a name of its own, so none can pass for another.
type witness struct {
	t        testing.TB
	commands string // a file to which each command adds its name as it runs

	// Whoever receives from one of these learns that the daemon is at that point.
	thinking chan struct{} // it waits for the model, which now never answers
	chatting chan struct{} // it is asking the model about a guest's message
	settling chan struct{} // it is getting the model's last word
	sending  chan struct{} // it waits for a webhook, which now neither takes the answer nor responds
	sent     chan struct{} // a webhook has taken an answer, and is saying so

	asked chan struct{} // has a value once a request for approval has arrived

	mu       sync.Mutex
	named    int
	given    map[string]request // by job
	backlog  map[string]bool
	fired    []int64          // the wakeups that `rouse fire` was promised
	approved map[string]bool  // by command
	shown    map[string]bool  // the jobs that the model has seen
	replies  map[string]reply // by name, which is their whole text
	arrivals []arrival
}

// A request is a job as its sender knows it.
type request struct {
	channel  string
	accepted bool
}

// A reply is the end of one attempt at a turn.
type reply struct {
	jobs     []string // that it answers
	booked   []string // the jobs that it has brought about, if it stands
	commands []string // that it asked to run
	calls    int
}

// An arrival is one attempt to deliver an answer.
type arrival struct {
	id, channel, text string
	taken             bool
	connection        int64 // two arrivals on one come from the same daemon; 0 if unknown
}

func newWitness(t testing.TB, commands string) *witness {
	return &witness{
		t: t, commands: commands, asked: make(chan struct{}, 1),
		thinking: make(chan struct{}), chatting: make(chan struct{}), settling: make(chan struct{}),
		sending: make(chan struct{}), sent: make(chan struct{}),
		given: map[string]request{}, backlog: map[string]bool{}, approved: map[string]bool{}, shown: map[string]bool{}, replies: map[string]reply{},
	}
}

func (w *witness) note(change func()) {
	w.mu.Lock()
	defer w.mu.Unlock()
	change()
}

// name returns a new name. The caller holds the mutex.
func (w *witness) name(kind string) string {
	w.named++
	return fmt.Sprint(kind, "-", w.named)
}

// tell signals on c if that needs no wait, and reports whether it did.
func tell(c chan<- struct{}) bool {
	select {
	case c <- struct{}{}:
		return true
	default:
		return false
	}
}

// think is the model's script. It makes the calls that a prompt's jobs need, and then replies.
func (w *witness) think(ctx context.Context, req model.Request) model.Response {
	if len(req.Tools) == 0 {
		return model.Say("A summary.")
	}
	if req.Contains("chat-") && req.Contains("file-") {
		w.t.Errorf("a guest's words and the operator's are in one context: %+v", req.Messages)
	}
	if strings.Contains(req.Prompt(), "chat-") {
		tell(w.chatting)
	}
	if tell(w.thinking) {
		<-ctx.Done()
	}
	response := w.respond(req)
	if response.Text != "" {
		tell(w.settling)
	}
	return response
}

func (w *witness) respond(req model.Request) model.Response {
	w.mu.Lock()
	defer w.mu.Unlock()
	prompt := req.Prompt()
	r, limited := reply{jobs: jobPattern.FindAllString(prompt, -1)}, false
	if strings.Contains(prompt, "SEQUEL") {
		r.jobs = append(r.jobs, "after-"+replyPattern.FindString(prompt))
	}
	for _, job := range r.jobs {
		limited = limited || strings.HasPrefix(job, "limit-") && !w.shown[job]
		w.shown[job] = true
	}
	if limited {
		return model.Limited(time.Now().Add(time.Hour))
	}

	if r.calls = len(req.Results()); r.calls == 0 {
		if calls := w.book(r.jobs, prompt); calls != nil {
			return model.Response{Calls: calls}
		}
	} else {
		for _, call := range req.Messages[len(req.Messages)-r.calls-1].Calls {
			r.booked = append(r.booked, jobPattern.FindAllString(call.Args, -1)...)
			if call.Name == "shell" {
				r.commands = append(r.commands, commandPattern.FindString(call.Args))
			}
		}
	}
	name := w.name("reply")
	if strings.Contains(prompt, "REPORT") {
		r.booked = append(r.booked, "after-"+name)
	}
	w.replies[name] = r
	return model.Say(name)
}

// book returns the calls that some jobs need.
func (w *witness) book(jobs []string, prompt string) (calls []model.ToolCall) {
	call := func(tool, format string, args ...any) {
		calls = append(calls, model.ToolCall{Name: tool, Args: fmt.Sprintf(format, args...)})
	}
	for _, job := range jobs {
		switch kind, _, _ := strings.Cut(job, "-"); kind {
		case "ask":
			call("schedule", `{"after": "1s", "prompt": %q}`, w.name("own"))
		case "chain":
			call("wake_me", `{"afterSeconds": 1, "note": %q}`, w.name("link"))
		case "link":
			call("wake_me", `{"afterSeconds": 1, "note": %q}`, w.name("note"))
		case "spawn":
			worker := w.name("worker")
			call("spawn", `{"name": %q, "command": "echo %s >>'%s'"}`, worker, strings.Replace(worker, "worker", "spawned", 1), w.commands)
		case "risk":
			call("shell", `{"command": "echo %s >>'%s'"}`, w.name("shell"), w.commands)
		}
	}
	for _, path := range pathPattern.FindAllString(prompt, -1) {
		call("attach", `{"path": %q}`, path)
	}
	return calls
}

// startHooks returns the URL below which each webhook's answers go, to the path of its address.
func (w *witness) startHooks() string {
	type connectionKey struct{}
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		var d delivery
		if body, _ := io.ReadAll(r.Body); json.Unmarshal(body, &d) != nil {
			return // the daemon was killed
		}
		switch d.Kind {
		case "approval":
			tell(w.asked)
		case "answer":
			connection, _ := r.Context().Value(connectionKey{}).(int64)
			w.arrive(r.Context(), arrival{id: d.ID, channel: r.URL.Path[1:], text: d.Text, connection: connection})
		}
	}))
	var connections atomic.Int64
	server.Config.ConnContext = func(ctx context.Context, _ net.Conn) context.Context {
		return context.WithValue(ctx, connectionKey{}, connections.Add(1))
	}
	server.Start()
	w.t.Cleanup(server.Close)
	return server.URL
}

func (w *witness) arrive(ctx context.Context, a arrival) {
	a.taken = !tell(w.sending)
	w.note(func() {
		w.arrivals = append(w.arrivals, a)
		for _, job := range w.replies[a.text].jobs {
			delete(w.backlog, job)
		}
	})
	if !a.taken {
		<-ctx.Done()
		return
	}
	tell(w.sent)
}

// hasArrived reports whether an answer with a text has reached a webhook.
func (w *witness) hasArrived(text string) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return slices.ContainsFunc(w.arrivals, func(a arrival) bool { return a.text == text })
}
