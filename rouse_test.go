package rouse_test

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/rouse/rouse"
	"github.com/rouse/rouse/internal/testkit/must"
	"github.com/rouse/rouse/internal/testkit/postgres"
	"github.com/rouse/rouse/internal/testkit/sqlitefile"
	"github.com/rouse/rouse/wake"
)

type runnerFunc func(context.Context, wake.Turn) (wake.Reply, error)

func (f runnerFunc) Run(ctx context.Context, turn wake.Turn) (wake.Reply, error) { return f(ctx, turn) }

// open opens an engine on a new store, unless o names one.
func open(t *testing.T, o rouse.Options) *rouse.Engine {
	t.Helper()
	if o.Database == "" {
		o.Database = sqlitefile.New(t)
	}
	e := must.Get(rouse.Open(t.Context(), o))
	t.Cleanup(func() {
		if err := e.Close(t.Context()); !errors.Is(err, rouse.ErrInterrupted) {
			must.Do(t, err)
		}
	})
	return e
}

func agent(run runnerFunc) rouse.Options {
	return rouse.Options{Agents: []wake.Agent{{ID: "a", Runner: run, Limits: wake.Limits{Attempts: 1}}}}
}

func hello(text string) wake.Message {
	return wake.Message{Agent: "a", Trust: wake.Operator, Body: text}
}

func TestWaitReturnsTheAnswerOrWhyThereIsNone(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx := t.Context()
		e := open(t, agent(func(ctx context.Context, turn wake.Turn) (wake.Reply, error) {
			switch turn.Messages[0].Body {
			case "fail":
				return wake.Reply{}, errors.New("the key was refused")
			case "hang":
				<-ctx.Done()
			}
			return wake.Reply{Answer: "hi", Usage: wake.Usage{OutputTokens: 7}}, nil
		}))
		if reply := must.Get(e.Wait(ctx, must.Get(e.Send(ctx, hello("hello"))))); reply.Answer != "hi" || reply.Usage.OutputTokens != 7 {
			t.Errorf("got %+v", reply)
		}
		if _, err := e.Wait(ctx, must.Get(e.Send(ctx, hello("fail")))); !errors.Is(err, rouse.ErrFailed) || !strings.Contains(err.Error(), "the key was refused") {
			t.Errorf("a failure gave %v", err)
		}
		id := must.Get(e.Send(ctx, hello("hang")))
		synctest.Wait()
		must.Do(t, e.Stop(ctx, "a"))
		if _, err := e.Wait(ctx, id); !errors.Is(err, rouse.ErrStopped) {
			t.Errorf("a stop gave %v", err)
		}
	})
}

func TestATurnThatEndsAsTheEngineClosesStillAnswersItsWait(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx := t.Context()
		e := open(t, agent(func(context.Context, wake.Turn) (wake.Reply, error) {
			time.Sleep(time.Minute)
			return wake.Reply{Answer: "just in time"}, nil
		}))
		var waits sync.WaitGroup
		for _, want := range []error{nil, rouse.ErrClosed} { // the second gets no turn
			id := must.Get(e.Send(ctx, hello("hello")))
			waits.Go(func() {
				if reply, err := e.Wait(ctx, id); !errors.Is(err, want) || (reply.Answer != "") != (want == nil) {
					t.Errorf("message %d got %+v, %v", id, reply, err)
				}
			})
			synctest.Wait()
		}
		must.Do(t, e.Close(ctx))
		waits.Wait()
		for _, err := range e.Schedules(ctx, "") {
			if !errors.Is(err, rouse.ErrClosed) {
				t.Errorf("a later read gave %v", err)
			}
		}
	})
}

func TestUsageThatCannotBeCountedIsLeftOut(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, e := t.Context(), open(t, agent(func(context.Context, wake.Turn) (wake.Reply, error) {
			return wake.Reply{Answer: "hi", Usage: wake.Usage{InputTokens: -5, OutputTokens: 7, USD: math.NaN()}}, nil
		}))
		if reply := must.Get(e.Wait(ctx, must.Get(e.Send(ctx, hello("hello"))))); reply.Usage != (wake.Usage{OutputTokens: 7}) {
			t.Errorf("got %+v", reply)
		}
	})
}

// A logWatch calls a function at each line of a log.
type logWatch func(line string)

func (f logWatch) Write(line []byte) (int, error) {
	f(string(line))
	return len(line), nil
}

func TestAToolCallWaitsOutAnOutageOfTheStore(t *testing.T) {
	server, begun, down := postgres.New(t), make(chan struct{}), make(chan struct{})
	waiting, called := make(chan struct{}), make(chan error, 1)
	o := agent(func(_ context.Context, turn wake.Turn) (wake.Reply, error) {
		close(begun)
		<-down
		_, err := turn.Call("wake_me", []byte(`{"afterSeconds": 600, "note": "Again."}`))
		called <- err
		return wake.Reply{}, nil
	})
	seen := sync.OnceFunc(func() { close(waiting) })
	o.Database, o.Logger = server.URL(t), slog.New(slog.NewTextHandler(logWatch(func(line string) {
		if strings.Contains(line, "could not go on with a turn") {
			seen()
		}
	}), nil))
	must.Get(open(t, o).Send(t.Context(), hello("hello")))
	<-begun
	server.Stop()
	close(down)
	select {
	case <-waiting:
		server.Restart(t)
		must.Do(t, <-called)
	case err := <-called:
		t.Errorf("the call did not wait, and gave %v", err)
	}
}

func TestARunnerInProcessGetsTheToolsAndTheirChecks(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx := t.Context()
		e := open(t, agent(func(_ context.Context, turn wake.Turn) (wake.Reply, error) {
			var accepted []bool
			for _, call := range [][2]string{
				{"wake_me", `{"afterSeconds": "60", "note": "Again."}`},
				{"wake_me", `{"afterSeconds": 5, "note": "A second one."}`},
				{"schedule", `{"cron": "@daily", "prompt": "Not granted."}`},
			} {
				_, err := turn.Call(call[0], []byte(call[1]))
				accepted = append(accepted, err == nil)
			}
			return wake.Reply{Answer: fmt.Sprint(accepted)}, nil
		}))
		if reply := must.Get(e.Wait(ctx, must.Get(e.Send(ctx, hello("hello"))))); reply.Answer != "[true false false]" {
			t.Fatalf("accepted: %s", reply.Answer)
		}
		count := func() (n int) {
			for s, err := range e.Schedules(ctx, "a") {
				if n++; err != nil || s.Kind != wake.Appointment || s.Trust != wake.Participant || time.Until(s.Next) != time.Minute {
					t.Errorf("booked %+v, %v", s, err)
				}
			}
			return n
		}
		booked := count()
		must.Do(t, e.Clear(ctx, "a", wake.CLI))
		if cleared := count(); booked != 1 || cleared != 0 {
			t.Errorf("%d appointments, and %d after the clear", booked, cleared)
		}
	})
}

func TestSchedulesAreListedAcrossPagesPausedAndRemoved(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, options := t.Context(), agent(parrot{}.Run)
		for i := range 600 {
			options.Agents[0].Schedules = append(options.Agents[0].Schedules,
				wake.Schedule{Name: fmt.Sprint("declared", i), Kind: wake.Cron, Expression: "@yearly", Body: "Go."})
		}
		e := open(t, options)
		added := must.Get(e.Schedule(ctx, wake.Schedule{Agent: "a", Name: "added", Kind: wake.Cron, Expression: "@hourly", Body: "Go."}))
		must.Do(t, e.SetPaused(ctx, added.ID(), true))

		ids := map[string]bool{}
		for s, err := range e.Schedules(ctx, "") {
			ids[must.Get(s, err).ID()] = s.Paused
		}
		if len(ids) != 601 || !ids["a/added"] {
			t.Errorf("%d are listed, and the added one is paused: %v", len(ids), ids["a/added"])
		}
		must.Do(t, e.Unschedule(ctx, added.ID()))
		if err := e.Unschedule(ctx, "a/declared7"); !errors.Is(err, rouse.ErrConflict) {
			t.Errorf("removing a declared one gave %v", err)
		}
	})
}

func TestEventsResumeAfterAnID(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, e := t.Context(), open(t, agent(parrot{}.Run))
		must.Get(e.Send(ctx, hello("hello")))
		var types []string
		for event, err := range e.Events(ctx, "a", 1) {
			if types = append(types, must.Get(event, err).Type); event.Type == "ended" {
				break
			}
		}
		if got := strings.Join(types, " "); got != "started ended" {
			t.Errorf("got %s", got)
		}
	})
}

func TestRefusalsMatchTheirErrors(t *testing.T) {
	ctx, e := t.Context(), open(t, agent(parrot{}.Run))
	refused := func(o rouse.Options) error {
		o.Database = filepath.Join(t.TempDir(), "rouse.db")
		return errorOf(rouse.Open(ctx, o))
	}
	for name, c := range map[string][2]error{
		"no database":        {errorOf(rouse.Open(ctx, rouse.Options{})), rouse.ErrInvalid},
		"no trust":           {errorOf(e.Send(ctx, wake.Message{Agent: "a", Body: "x"})), rouse.ErrInvalid},
		"no kind":            {errorOf(e.Schedule(ctx, wake.Schedule{Agent: "a", Body: "x"})), rouse.ErrInvalid},
		"a huge body":        {errorOf(e.Send(ctx, hello(strings.Repeat("x", wake.MaxBody+1)))), rouse.ErrTooLarge},
		"unknown agent":      {e.Stop(ctx, "b"), rouse.ErrNotFound},
		"another case":       {e.Stop(ctx, "A"), rouse.ErrNotFound},
		"a lifetime":         {e.SetAgent(ctx, wake.Agent{ID: "b", Runner: parrot{}, Grants: &wake.Grants{Schedule: "off"}}), rouse.ErrInvalid},
		"a guest's lifetime": {e.SetAgent(ctx, wake.Agent{ID: "b", Runner: parrot{}, ParticipantGrants: &wake.Grants{Schedule: "off"}}), rouse.ErrInvalid},
		"a negative limit":   {e.SetAgent(ctx, wake.Agent{ID: "b", Runner: parrot{}, Limits: wake.Limits{TurnTimeout: -1}}), rouse.ErrInvalid},
		"a schedule's limit": {errorOf(e.Schedule(ctx, wake.Schedule{Agent: "a", Kind: wake.Cron, Expression: "@daily", Body: "x", Limits: wake.Limits{Attempts: -1}})), rouse.ErrInvalid},
		"an agent's zone":    {e.SetAgent(ctx, wake.Agent{ID: "b", Runner: parrot{}, TimeZone: "Mars/Olympus"}), rouse.ErrInvalid},
		"nothing to erase":   {e.Erase(ctx, "b"), rouse.ErrNotFound},
		"a nameless zone":    {refused(rouse.Options{TimeZone: time.FixedZone("", 3600)}), rouse.ErrInvalid},
		"a kind in capitals": {refused(rouse.Options{Channels: map[string]wake.Channel{"SMS": sms(nil)}}), rouse.ErrInvalid},
		"a local kind":       {refused(rouse.Options{Channels: map[string]wake.Channel{"chat": sms(nil)}}), rouse.ErrInvalid},
		"a nil channel":      {refused(rouse.Options{Channels: map[string]wake.Channel{"sms": nil}}), rouse.ErrInvalid},
		"unknown id":         {e.Unschedule(ctx, "a/none"), rouse.ErrNotFound},
	} {
		if !errors.Is(c[0], c[1]) || errors.Is(c[0], rouse.ErrFull) {
			t.Errorf("%s: got %v, want %v", name, c[0], c[1])
		}
	}
}

func TestAgentsAreAddedAndRemovedWhileItRuns(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, e := t.Context(), open(t, rouse.Options{})
		must.Do(t, e.SetAgent(ctx, wake.Agent{ID: "a", Runner: parrot{}}))
		must.Do(t, e.SetPaused(ctx, "a", true))
		waiting := must.Get(e.Send(ctx, hello("waited")))

		must.Do(t, e.RemoveAgent(ctx, "a"))
		if _, err := e.Send(ctx, hello("too late")); !errors.Is(err, rouse.ErrNotFound) {
			t.Errorf("sending to a removed agent gave %v", err)
		}
		must.Do(t, e.SetAgent(ctx, wake.Agent{ID: "a", Runner: parrot{}}))
		must.Do(t, e.SetPaused(ctx, "a", false))
		if reply := must.Get(e.Wait(ctx, waiting)); reply.Answer != "Done: waited" {
			t.Errorf("got %+v", reply)
		}
	})
}

func TestEnginesOnOneDatabaseShareTheWork(t *testing.T) {
	ctx, url := t.Context(), postgres.URL(t)
	node := func(name string) *rouse.Engine {
		o := agent(func(context.Context, wake.Turn) (wake.Reply, error) { return wake.Reply{Answer: name}, nil })
		o.Database, o.Node, o.Agents[0].Node = url, name, "second"
		return open(t, o)
	}
	first, _ := node("first"), node("second")
	if reply := must.Get(first.Wait(ctx, must.Get(first.Send(ctx, hello("Who are you?"))))); reply.Answer != "second" {
		t.Errorf("the agent ran on %q", reply.Answer)
	}
}

// A busyLine takes a delivery only once it is told to.
type busyLine struct {
	sms
	ringing chan struct{}
}

func (b busyLine) Deliver(ctx context.Context, d wake.Delivery) error {
	b.ringing <- struct{}{}
	return b.sms.Deliver(ctx, d)
}

func TestAnAnswerIsDeliveredByTheNodeThatHasItsChannel(t *testing.T) {
	ctx, url, line := t.Context(), postgres.URL(t), busyLine{make(sms), make(chan struct{})}
	runs := agent(parrot{}.Run)
	runs.Database, runs.Node, runs.Agents[0].Node = url, "runs", "runs"
	delivers := runs
	delivers.Node, delivers.Channels = "delivers", map[string]wake.Channel{"sms": line}

	running := open(t, runs)
	must.Get(open(t, delivers).Send(ctx, wake.Message{Agent: "a", Channel: "sms:1", Trust: wake.Participant, Body: "hello"}))
	<-line.ringing
	must.Do(t, running.Close(ctx)) // which does not wait for the other node's delivery
	if got := <-line.sms; got != "1 gets Done: hello" {
		t.Errorf("got %q", got)
	}
}

func TestAScheduleKeepsToACalendarOfTheOptions(t *testing.T) {
	synctest.Test(t, func(t *testing.T) { // its clock begins on a Saturday
		var days []string
		o := agent(func(context.Context, wake.Turn) (wake.Reply, error) {
			days = append(days, time.Now().UTC().Format("Mon"))
			return wake.Reply{}, nil
		})
		o.TimeZone, o.Calendars = time.UTC, map[string]wake.Calendar{"work": {
			Closed: []time.Weekday{time.Saturday, time.Sunday}, Remove: []wake.DateRange{{First: time.Now().UTC().AddDate(0, 0, 3)}},
		}}
		e := open(t, o)
		s := wake.Schedule{Agent: "a", Kind: wake.Cron, Expression: "FREQ=DAILY;BYHOUR=9", Calendar: "work", Count: 2, Body: "Go."}
		if next := must.Get(e.Schedule(t.Context(), s)).Next; next.Weekday() != time.Monday {
			t.Errorf("it fires next at %v", next)
		}
		time.Sleep(6 * 24 * time.Hour)
		if synctest.Wait(); fmt.Sprint(days) != "[Mon Wed]" {
			t.Errorf("it fired on %v", days)
		}
		s.Calendar = "play"
		if _, err := e.Schedule(t.Context(), s); !errors.Is(err, rouse.ErrInvalid) {
			t.Errorf("an unknown calendar gives %v", err)
		}
	})
}
