package rouse_test

import (
	"context"
	"errors"
	"io"
	"iter"
	"strings"
	"sync"
	"testing"

	"github.com/rouse/rouse"
	"github.com/rouse/rouse/internal/testkit/must"
	"github.com/rouse/rouse/internal/testkit/postgres"
	"github.com/rouse/rouse/internal/testkit/sqlitefile"
	"github.com/rouse/rouse/wake"
)

// onEachDatabase runs a test with an empty database of each kind.
func onEachDatabase(t *testing.T, test func(t *testing.T, database string)) {
	t.Run("sqlite", func(t *testing.T) { test(t, sqlitefile.New(t)) })
	t.Run("postgres", func(t *testing.T) { test(t, postgres.URL(t)) })
}

// A handset is a channel whose addresses are each private. It takes nothing for one that ends in "dead".
type handset struct {
	mu   sync.Mutex
	sent []wake.Delivery
}

func (h *handset) channels() map[string]wake.Channel { return map[string]wake.Channel{"sms": h} }

func (*handset) Resolve(wake.Address) (private bool, err error) { return true, nil }

func (h *handset) Deliver(_ context.Context, d wake.Delivery) error {
	if strings.HasSuffix(string(d.To), "dead") {
		return errors.New("no signal")
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	h.sent = append(h.sent, d)
	return nil
}

// take returns what has been delivered since it was last called.
func (h *handset) take() (sent []wake.Delivery) {
	h.mu.Lock()
	defer h.mu.Unlock()
	sent, h.sent = h.sent, nil
	return sent
}

// sms1 returns the operator's message to the agent a, from a phone.
func sms1(text string) wake.Message {
	m := hello(text)
	m.Channel = "sms:1"
	return m
}

// ask sends a message, and returns the reply.
func ask(t *testing.T, e *rouse.Engine, m wake.Message) wake.Reply {
	t.Helper()
	id, err := e.Send(t.Context(), m)
	must.Do(t, err)
	reply, err := e.Wait(t.Context(), id)
	must.Do(t, err)
	return reply
}

// awaitEvent returns once an agent has had an event of a type.
func awaitEvent(t *testing.T, e *rouse.Engine, agent, eventType string) {
	t.Helper()
	for event, err := range e.Events(t.Context(), agent, 0) {
		if must.Do(t, err); event.Type == eventType {
			return
		}
	}
}

func collect[T any](items iter.Seq2[T, error]) (all []T) {
	for item, err := range items {
		all = append(all, must.Get(item, err))
	}
	return all
}

func errorOf(_ any, err error) error { return err }

func wantError(t *testing.T, what string, err, want error) {
	t.Helper()
	if !errors.Is(err, want) {
		t.Errorf("%s gave %v, want %v", what, err, want)
	}
}

// booker calls the tool that the first word of a person's message names, with the rest as its arguments.
func booker(_ context.Context, turn wake.Turn) (wake.Reply, error) {
	m := turn.Messages[0]
	if tool, args, isCall := strings.Cut(m.Body, " {"); isCall && m.Source == wake.User {
		answer, err := turn.Call(tool, []byte("{"+args))
		return wake.Reply{Answer: answer}, err
	}
	return wake.Reply{Answer: m.Body}, nil
}

var mayBook = &wake.Grants{Wake: true, Schedule: wake.Durable, Spawn: true}

// A shellFunc runs each command.
type shellFunc func(context.Context) error

func (f shellFunc) Exec(ctx context.Context, _ string, _ []string, _, _ io.Writer) (int, error) {
	return 0, f(ctx)
}
