package acp

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/rouse/rouse/internal/host/workspace"
	"github.com/rouse/rouse/internal/runner"
)

const (
	maxLine = 10 << 20 // the SDK's limit
	// maxUnanswered bounds the requests of an agent that reads no answers, each
	// of which holds a goroutine.
	maxUnanswered = 256
)

// A conn is a running agent.
//
// The SDK skips junk, and hangs up once 1,024 notifications wait, as they do when
// a long history is replayed. So conn reads the agent's output first: it handles
// updates itself, in order and with no queue, and passes the SDK the rest.
type conn struct {
	*runner.Link
	rpc *sdk.Connection

	unread     bytes.Buffer // what the SDK has yet to take of a line
	ready      chan struct{}
	unanswered atomic.Int64
	readErr    error

	mu      sync.Mutex
	tracker *tracker // nil between turns, so that a replayed history is ignored
	meter   meter
}

func launch(ws *workspace.Workspace, spec workspace.Spec) (*conn, error) {
	link, err := runner.Launch(ws, spec, maxLine)
	if err != nil {
		return nil, err
	}
	c := &conn{Link: link, ready: make(chan struct{})}
	c.rpc = sdk.NewConnection(c.serve, c, c)
	c.rpc.SetLogger(slog.New(slog.DiscardHandler))
	close(c.ready)

	go func() {
		<-c.rpc.Done()
		c.End(c.readErr)
	}()
	return c, nil
}

// Read gives the SDK the agent's requests and responses, until its output ends or makes no sense.
func (c *conn) Read(p []byte) (int, error) {
	<-c.ready // or the SDK could log before it is told not to
	for c.unread.Len() == 0 {
		line, err := c.ReadLine()
		if err == nil {
			err = c.dispatch(line)
		}
		if err != nil {
			c.readErr = err
			return 0, io.EOF
		}
	}
	return c.unread.Read(p)
}

// dispatch handles a line of output, or leaves it for the SDK.
func (c *conn) dispatch(line []byte) error {
	var m struct {
		ID, Params, Result json.RawMessage
		Method             string
		Error              *sdk.RequestError
	}
	if json.Unmarshal(line, &m) != nil || m.ID == nil && m.Method == "" {
		return fmt.Errorf("it printed %.200q, which is not ACP; check the agent's command", line)
	}
	switch {
	case m.Method == sdk.ClientMethodSessionUpdate:
		return c.update(m.Params)
	case m.ID == nil:
		return c.notification(m.Method, m.Params)
	case string(m.ID) == "null" && m.Error != nil:
		return fmt.Errorf("it could not read a request: %w", agentError(m.Error))
	case m.Method == "":
		c.response(m.Result)
	case c.unanswered.Add(1) > maxUnanswered:
		return errors.New("it sends requests without reading the answers")
	}
	c.unread.Write(line)
	return c.unread.WriteByte('\n')
}

func (c *conn) update(params json.RawMessage) error {
	var n sdk.SessionNotification
	if json.Unmarshal(params, &n) != nil {
		return nil // the protocol gains kinds of update, and clients skip those they lack
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if u := n.Update.UsageUpdate; u != nil && u.Cost != nil && u.Cost.Currency == "USD" {
		c.meter.read(u.Cost.Amount)
	}
	if c.tracker == nil {
		return nil
	}
	return c.tracker.update(n)
}

func (c *conn) notification(method string, params json.RawMessage) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.tracker == nil {
		return nil
	}
	return c.tracker.notification(method, params)
}

// response records the end of a prompt, or the acceptance of a steer, in order with the updates.
// The goroutine that made the request gets its result later, and after a crash not at all.
func (c *conn) response(result json.RawMessage) {
	var r struct{ StopReason, Outcome string }
	c.mu.Lock()
	defer c.mu.Unlock()
	switch {
	case c.tracker == nil || json.Unmarshal(result, &r) != nil:
	case r.StopReason != "":
		c.tracker.promptEnded()
	case r.Outcome == "injected":
		c.tracker.steerAccepted = true
	}
}

// serve answers the agent's requests. rouse offers it no files and no terminal.
func (c *conn) serve(ctx context.Context, method string, params json.RawMessage) (any, *sdk.RequestError) {
	if method != sdk.ClientMethodSessionRequestPermission {
		return nil, sdk.NewMethodNotFound(method)
	}
	var request sdk.RequestPermissionRequest
	if err := json.Unmarshal(params, &request); err != nil {
		return nil, sdk.NewInvalidParams(err.Error())
	}
	return choose(request.Options, c.permit(ctx, request)), nil
}

// Write passes on what the SDK says. It never fails.
func (c *conn) Write(p []byte) (int, error) {
	c.Send(p)
	c.unanswered.Store(0)
	return len(p), nil
}

// call makes a request, and waits until the agent answers it or ends.
func call[Result any](c *conn, method string, params any) (Result, error) {
	result, err := sdk.SendRequest[Result](c.rpc, context.Background(), method, params)
	answer, ok := errors.AsType[*sdk.RequestError](err)
	if !ok {
		return result, err
	}
	if bytes.Contains(answer.Data, []byte(`"peer disconnected`)) && isClosed(c.rpc.Done()) {
		return result, c.Wait()
	}
	return result, agentError(answer)
}

// locked calls f while nothing that the agent says is being handled.
func (c *conn) locked(f func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	f()
}

func isClosed(ch <-chan struct{}) bool {
	select {
	case <-ch:
		return true
	default:
		return false
	}
}

// agentError returns an agent's error response as a person would read it.
func agentError(e *sdk.RequestError) error {
	text := strings.TrimPrefix(e.Message, "Internal error: ")
	if data := string(e.Data); len(data) > len("null") {
		text += " " + data // some put the cause only there
	}
	return &runner.AgentError{Text: text, Limited: saysLimited(e), Keyless: e.Code == sdk.NewAuthRequired(nil).Code || e.Code == http.StatusUnauthorized}
}
