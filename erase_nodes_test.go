package rouse_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/rouse/rouse"
	"github.com/rouse/rouse/internal/testkit/expect"
	"github.com/rouse/rouse/internal/testkit/must"
	"github.com/rouse/rouse/internal/testkit/postgres"
	"github.com/rouse/rouse/wake"
)

func TestAnErasureWaitsForTheTurnThatAnotherProcessRuns(t *testing.T) {
	ctx, url, begun, returned := t.Context(), postgres.URL(t), make(chan struct{}), make(chan struct{})
	o := agent(func(ctx context.Context, _ wake.Turn) (wake.Reply, error) {
		defer close(returned)
		close(begun)
		<-ctx.Done()
		return wake.Reply{Context: []byte(mark), Usage: wake.Usage{USD: 1}}, nil
	})
	o.Database, o.Agents[0].ID = url, mark
	runs, erases := open(t, o), open(t, rouse.Options{Database: url, Node: "other"})
	m := wake.Message{Agent: mark, Trust: wake.Operator, Body: "Hello."}
	must.Get(runs.Send(ctx, m))
	<-begun

	must.Do(t, erases.Erase(ctx, mark))
	select {
	case <-returned:
	default:
		t.Error("the turn still runs")
	}
	_, err := runs.Send(ctx, m)
	wantError(t, "a message to the other process", err, rouse.ErrNotFound)
	if all := fmt.Sprint(dump(t, url)); strings.Contains(all, mark) {
		t.Errorf("the store has %s", all)
	}
}

// A hangingLine takes no delivery, and returns only when its context ends.
type hangingLine struct {
	*handset
	begun, returned chan struct{}
}

func (h hangingLine) Deliver(ctx context.Context, _ wake.Delivery) error {
	defer close(h.returned)
	close(h.begun)
	<-ctx.Done()
	return ctx.Err()
}

func TestAnErasureCutsOffTheDeliveryThatAnotherProcessHasUnderWay(t *testing.T) {
	url, line, o := postgres.URL(t), hangingLine{begun: make(chan struct{}), returned: make(chan struct{})}, agent(booker)
	o.Database, o.Channels = url, map[string]wake.Channel{"sms": line}
	ask(t, open(t, o), sms1("hello"))
	<-line.begun

	must.Do(t, open(t, rouse.Options{Database: url, Node: "other"}).Erase(t.Context(), "a"))
	select {
	case <-line.returned:
	default:
		t.Error("the delivery is still under way")
	}
}

// A hoarder keeps each context on its own node, and never ends a turn that is told to hang.
type hoarder struct {
	kept   sync.Map
	broken atomic.Bool
	hangs  chan struct{}
}

func (h *hoarder) Run(ctx context.Context, turn wake.Turn) (wake.Reply, error) {
	if h.kept.Store(turn.Conversation.ContextID, true); turn.Messages[0].Body == "hang" {
		h.hangs <- struct{}{}
		<-ctx.Done()
	}
	return wake.Reply{Answer: "Kept."}, nil
}

func (h *hoarder) Forget(c wake.Conversation) error {
	if h.broken.Load() {
		return errors.New("the disk is read-only")
	}
	h.kept.Delete(c.ContextID)
	return nil
}

func TestAnErasureHasEveryProcessForgetAndNamesTheOneThatCannot(t *testing.T) {
	ctx, url, runner := t.Context(), postgres.URL(t), &hoarder{hangs: make(chan struct{}, 2)}
	job := wake.Schedule{Name: "job", Kind: wake.Cron, Expression: "@yearly", Body: "hang", Fresh: true}
	runs := open(t, rouse.Options{Database: url, Node: "runs", Agents: []wake.Agent{{ID: mark, Runner: runner, Parallel: 2, Schedules: []wake.Schedule{job}}}})
	erases := open(t, rouse.Options{Database: url, Node: "erases"})
	ask(t, runs, wake.Message{Agent: mark, Trust: wake.Operator, Body: "Hello."})
	must.Get(runs.Send(ctx, wake.Message{Agent: mark, Channel: "chat:new", Trust: wake.Operator, Body: "hang"}))
	must.Get(runs.Fire(ctx, mark+"/job"))
	<-runner.hangs
	<-runner.hangs

	runner.broken.Store(true)
	expect.Error(t, erases.Erase(ctx, mark), "could not be deleted on runs")
	runner.broken.Store(false)
	must.Do(t, erases.Erase(ctx, mark))
	for id := range runner.kept.Range {
		t.Errorf("the other process still has %s", id)
	}
	if all := fmt.Sprint(dump(t, url)); strings.Contains(all, mark) {
		t.Errorf("the store has %s", all)
	}
}

func TestAnErasureAmidACustomersRequestsLeavesNothing(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, database string) {
		ctx, d := t.Context(), &directory{}
		o := rouse.Options{Database: database, Channels: new(handset).channels(), FindAgent: d.find}
		erases := open(t, o)
		serves := erases
		if strings.HasPrefix(database, "postgres") {
			serves = open(t, o)
		}
		note := wake.File{Name: mark, Open: func(context.Context) (io.ReadCloser, error) { return io.NopCloser(strings.NewReader(mark)), nil }}
		m := wake.Message{Agent: mark, Channel: "sms:1", Trust: wake.Operator, Body: mark}
		for range 5 {
			d.set(t, erases, wake.Agent{ID: mark, Runner: parrot{}})
			var requests sync.WaitGroup
			for _, request := range []func() error{
				func() error { return errorOf(serves.Send(ctx, m)) },
				func() error { return errorOf(serves.SendFiles(ctx, m, note)) },
				func() error {
					return errorOf(serves.Schedule(ctx, wake.Schedule{Agent: mark, Kind: wake.Cron, Expression: "@daily", Body: mark}))
				},
				func() error { return serves.Clear(ctx, mark, "chat:other") },
				func() error { return serves.SetPaused(ctx, mark, false) },
			} {
				requests.Go(func() {
					err := request()
					for err == nil {
						err = request()
					}
					wantError(t, "the last request", err, rouse.ErrNotFound)
				})
			}
			awaitEvent(t, erases, mark, "ended")
			must.Do(t, erases.Erase(ctx, mark))
			requests.Wait()
			if all := fmt.Sprint(dump(t, database)); strings.Contains(all, mark) {
				t.Fatalf("the store has %s", all)
			}
		}
	})
}

// readerFunc lets a test act while rouse reads a file.
type readerFunc func([]byte) (int, error)

func (f readerFunc) Read(p []byte) (int, error) { return f(p) }

func TestAFileWhoseAgentIsErasedAsItIsStoredIsRefusedAsNotFound(t *testing.T) {
	e := open(t, rouse.Options{Agents: []wake.Agent{{ID: mark, Runner: parrot{}}}})
	erasing := readerFunc(func([]byte) (int, error) {
		must.Do(t, e.Erase(t.Context(), mark))
		return 0, io.EOF
	})
	note := wake.File{Name: "note", Open: func(context.Context) (io.ReadCloser, error) { return io.NopCloser(erasing), nil }}
	_, err := e.SendFiles(t.Context(), wake.Message{Agent: mark, Channel: wake.CLI, Trust: wake.Operator, Body: "hello"}, note)
	wantError(t, "the send", err, rouse.ErrNotFound)
}
