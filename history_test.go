package rouse_test

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/rouse/rouse"
	"github.com/rouse/rouse/internal/testkit/expect"
	"github.com/rouse/rouse/internal/testkit/must"
	"github.com/rouse/rouse/internal/testkit/postgres"
	"github.com/rouse/rouse/wake"
)

func TestWaitHasTheCostOfEveryAttemptAndTheRunnerKnowsWhichItIsIn(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, database string) {
		o := agent(func(_ context.Context, turn wake.Turn) (wake.Reply, error) {
			if turn.Attempt == 1 {
				return wake.Reply{Usage: wake.Usage{USD: 5}}, errors.New("overloaded")
			}
			return wake.Reply{Answer: fmt.Sprint(turn.ID, turn.MessageIDs), Usage: wake.Usage{USD: 1}}, nil
		})
		o.Database, o.Agents[0].Limits = database, wake.Limits{RetryDelay: time.Millisecond}
		e := open(t, o)
		expect.Equal(t, "the first reply", ask(t, e, hello("one")), wake.Reply{Answer: "2 [1]", Usage: wake.Usage{USD: 6}})
		expect.Equal(t, "the second", ask(t, e, hello("two")), wake.Reply{Answer: "4 [2]", Usage: wake.Usage{USD: 6}})
	})
}

func TestARunnerCanAskForNoRetryAndTheNoticeHasItsCode(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, phone := t.Context(), &handset{}
		o := agent(func(_ context.Context, turn wake.Turn) (wake.Reply, error) {
			if turn.Messages[0].Body == "thanks" {
				return wake.Reply{Answer: "NO_REPLY"}, nil
			}
			return wake.Reply{}, fmt.Errorf("the card was declined: %w", wake.ErrNoRetry)
		})
		o.Channels, o.Agents[0].Limits = phone.channels(), wake.Limits{}
		e := open(t, o)
		_, err := e.Wait(ctx, must.Get(e.Send(ctx, sms1("pay"))))
		expect.Error(t, err, "the card was declined")
		ask(t, e, sms1("thanks"))
		synctest.Wait()
		var got []string
		for _, d := range phone.take() {
			got = append(got, fmt.Sprint(d.Kind, " ", d.Code, " ", d.Turn))
		}
		expect.Equal(t, "deliveries", got, []string{"notice failed 1", "answer nothingToAdd 2"})
	})
}

func TestLimitsThatBindTheOperatorHoldUntilTheAgentsOwnMidnight(t *testing.T) {
	synctest.Test(t, func(t *testing.T) { // it is 19:00 on the last day of 1999 in New York
		ctx, phone := t.Context(), &handset{}
		o := agent(func(context.Context, wake.Turn) (wake.Reply, error) {
			return wake.Reply{Answer: "hi", Usage: wake.Usage{USD: 1, OutputTokens: 10}}, nil
		})
		a := &o.Agents[0]
		o.TimeZone, o.Channels, a.TimeZone, a.Limits = time.UTC, phone.channels(), "America/New_York", wake.Limits{USDPerDay: 1}
		e, midnight := open(t, o), time.Now().Add(5*time.Hour).UTC()
		ask(t, e, sms1("one"))
		ask(t, e, sms1("two, which passes the limit"))

		a.Limits.BindOperator = true
		must.Do(t, e.SetAgent(ctx, *a))
		id := must.Get(e.Send(ctx, sms1("three")))
		synctest.Wait()
		notice, held := phone.take()[2], collect(e.Inbox(ctx, "a"))[0]
		expect.Equal(t, "the notice", []any{notice.Code, notice.Until}, []any{"limit", midnight})
		expect.Equal(t, "what waits", []any{held.ID, held.Body, held.State, held.Hold, held.Until}, []any{id, "three", "deferred", "limit", midnight})
		must.Get(e.Wait(ctx, id))
		expect.Equal(t, "the time of its answer", time.Now().UTC(), midnight)

		days := []rouse.DailySpend{{Agent: "a", Day: "1999-12-31", Turns: 2, Tokens: 20, USD: 2}, {Agent: "a", Day: "2000-01-01", Turns: 1, Tokens: 10, USD: 1}}
		expect.Equal(t, "the spend", collect(e.Spend(ctx, "a", time.Time{}, time.Time{})), days)
		expect.Equal(t, "the spend from a day on", collect(e.Spend(ctx, "", midnight, time.Time{})), days[1:])
		expect.Equal(t, "the spend up to a day", collect(e.Spend(ctx, "", time.Time{}, midnight.AddDate(0, 0, -1))), days[:1])
	})
}

func TestHistoryAndBacklogAreReadAcrossPagesAndKeepToTheirAgent(t *testing.T) {
	const n = 27
	onEachDatabase(t, func(t *testing.T, database string) {
		ctx, o := t.Context(), agent(booker)
		o.Database, o.Channels, o.Agents = database, new(handset).channels(), append(o.Agents, wake.Agent{ID: "b", Runner: parrot{}})
		e := open(t, o)
		unsent := func(agent string, i int) wake.Message {
			return wake.Message{Agent: agent, Channel: "sms:dead", Trust: wake.Operator, Body: fmt.Sprint(i)}
		}
		for i := range n {
			ask(t, e, unsent("a", i))
		}
		ask(t, e, unsent("b", 0))
		_, err := e.Wait(ctx, must.Get(e.Send(ctx, hello("no tool {"))))
		wantError(t, "the failure", err, rouse.ErrFailed)
		must.Do(t, e.SetPaused(ctx, "a", true))
		for i := range n {
			must.Get(e.Send(ctx, unsent("a", i)))
		}

		turns, inbox, outbox := collect(e.Turns(ctx, "a", 0)), collect(e.Inbox(ctx, "a")), collect(e.Outbox(ctx, "a"))
		expect.Equal(t, "a's", []int{len(turns), len(inbox), len(outbox)}, []int{n + 1, n + 1, n})
		expect.Equal(t, "the failure", turns[0].Status+" "+inbox[0].State, "failed failed")
		for i := range n {
			expect.Equal(t, "the order", []string{turns[n-i].Answer, inbox[i+1].Body, outbox[i].Text}, []string{fmt.Sprint(i), fmt.Sprint(i), fmt.Sprint(i)})
		}
		expect.Equal(t, "the turns before one", collect(e.Turns(ctx, "a", turns[9].ID)), turns[10:])
		var none time.Time
		all := []int{len(collect(e.Turns(ctx, "", 0))), len(collect(e.Inbox(ctx, ""))), len(collect(e.Outbox(ctx, "")))}
		expect.Equal(t, "all", all, []int{n + 2, n + 1, n + 1})
		expect.Equal(t, "b's inbox and days", []int{len(collect(e.Inbox(ctx, "b"))), len(collect(e.Spend(ctx, "b", none, none)))}, []int{0, 1})
	})
}

func TestARefusalNamesNoOtherAgent(t *testing.T) {
	ctx, e := t.Context(), open(t, rouse.Options{Agents: []wake.Agent{{ID: "customer-17", Runner: parrot{}}}})
	_, sent := e.Send(ctx, wake.Message{Agent: "customer-1", Trust: wake.Operator, Body: "hello"})
	_, booked := e.Schedule(ctx, wake.Schedule{Agent: "customer-1", Kind: wake.Cron, Expression: "@daily", Body: "Go."})
	for _, err := range []error{sent, booked, e.Stop(ctx, "customer-1"), e.Clear(ctx, "customer-1", wake.CLI), e.Erase(ctx, "customer-1")} {
		expect.Equal(t, "the refusal", err.Error(), `there is no agent "customer-1"`)
	}
}

func TestTheLogHasNoWordsOfACustomerUnlessItTakesDebugLines(t *testing.T) {
	for level, want := range map[slog.Level]bool{slog.LevelInfo: false, slog.LevelDebug: true} {
		synctest.Test(t, func(t *testing.T) {
			var log strings.Builder
			o := agent(func(_ context.Context, turn wake.Turn) (wake.Reply, error) {
				turn.Observe(wake.Activity{Tool: "search", Input: mark})
				if turn.Messages[0].Source == wake.Wakeup {
					return wake.Reply{}, errors.New(mark)
				}
				_, err := turn.Call("schedule", []byte(`{"name": "zelda", "after": "1m", "prompt": "zelda"}`))
				return wake.Reply{Answer: mark}, err
			})
			o.Channels, o.Agents[0].Grants, o.Logger = new(handset).channels(), mayBook, slog.New(slog.NewTextHandler(&log, &slog.HandlerOptions{Level: level}))
			e := open(t, o)
			ask(t, e, wake.Message{Agent: "a", Channel: "sms:" + mark, Trust: wake.Operator, Body: mark})
			time.Sleep(time.Hour)
			must.Do(t, e.Close(t.Context()))
			expect.Text(t, log.String(), "msg=delivered agent=a", "level=WARN msg=alert agent=a")
			expect.Equal(t, "their words are in it", strings.Contains(log.String(), mark), want)
		})
	}
}

func TestTheLogOfAnOutageHasNoAddress(t *testing.T) {
	server, o, logged := postgres.New(t), agent(booker), make(chan string, 1)
	o.Database, o.Channels = server.URL(t), new(handset).channels()
	o.Logger = slog.New(slog.NewTextHandler(logWatch(func(line string) {
		if strings.Contains(line, "could not deliver") && len(logged) == 0 {
			logged <- line
		}
	}), nil))
	e := open(t, o)
	ask(t, e, wake.Message{Agent: "a", Channel: "sms:" + mark + "-dead", Trust: wake.Operator, Body: "Hello."})
	for attempts := 0; attempts == 0; { // no event tells of a failed attempt
		attempts = collect(e.Outbox(t.Context(), "a"))[0].Attempts
	}
	server.Stop()
	if line := <-logged; strings.Contains(line, mark) {
		t.Errorf("the log has %s", line)
	}
	server.Restart(t)
}
