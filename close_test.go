package rouse_test

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/rouse/rouse"
	"github.com/rouse/rouse/internal/testkit/expect"
	"github.com/rouse/rouse/internal/testkit/must"
	"github.com/rouse/rouse/internal/testkit/sqlitefile"
	"github.com/rouse/rouse/wake"
)

func TestCloseSendsTheAnswersThatItWaitedForAndWaitsForNoRetry(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, phone := t.Context(), &handset{}
		e := open(t, rouse.Options{Channels: map[string]wake.Channel{"sms": slowLine{phone}}, Concurrency: 4})
		for i, to := range []wake.Address{"sms:1", "sms:1", "sms:2", "sms:dead"} {
			id := fmt.Sprint("a", i)
			must.Do(t, e.SetAgent(ctx, wake.Agent{ID: id, Runner: runnerFunc(func(context.Context, wake.Turn) (wake.Reply, error) {
				time.Sleep(time.Second)
				return wake.Reply{Answer: "hi"}, nil
			})}))
			must.Get(e.Send(ctx, wake.Message{Agent: id, Channel: to, Trust: wake.Operator, Body: "hello"}))
		}
		synctest.Wait()
		began := time.Now()
		must.Do(t, e.Close(ctx))
		expect.Equal(t, "answers", len(phone.take()), 3)
		expect.Equal(t, "the wait", time.Since(began), time.Second+2*time.Minute)
	})
}

func TestCloseSaysThatItCutATurnOffAndNoDeployUsesAnAttempt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		o := agent(func(ctx context.Context, turn wake.Turn) (wake.Reply, error) { // with one attempt
			select {
			case <-time.After(time.Minute):
			case <-ctx.Done():
			}
			return wake.Reply{Answer: fmt.Sprint(turn.Attempt, strings.Contains(turn.Prompt, "may have partly run"))}, ctx.Err()
		})
		o.Database = sqlitefile.New(t)
		e := open(t, o)
		id := must.Get(e.Send(t.Context(), hello("hello")))
		for range 6 {
			synctest.Wait()
			ctx, cancel := context.WithTimeout(t.Context(), time.Second)
			err := e.Close(ctx)
			cancel()
			wantError(t, "Close", err, rouse.ErrInterrupted)
			wantError(t, "Close", err, context.DeadlineExceeded)
			e = open(t, o)
		}
		expect.Equal(t, "the attempt, and whether it is told", must.Get(e.Wait(t.Context(), id)).Answer, "1 true")
	})
}

func TestCloseSendsTheAnswersOfTurnsThatEndAsItBeginsOnEachDatabase(t *testing.T) {
	const turns = 8
	onEachDatabase(t, func(t *testing.T, database string) {
		ctx, phone, begun, closing := t.Context(), &handset{}, make(chan struct{}), make(chan struct{})
		e := open(t, rouse.Options{Database: database, Channels: phone.channels(), Concurrency: turns})
		runner := runnerFunc(func(context.Context, wake.Turn) (wake.Reply, error) {
			begun <- struct{}{}
			<-closing
			return wake.Reply{Answer: "hi"}, nil
		})
		for i := range turns {
			id := fmt.Sprint("a", i)
			must.Do(t, e.SetAgent(ctx, wake.Agent{ID: id, Runner: runner}))
			must.Get(e.Send(ctx, wake.Message{Agent: id, Channel: wake.Address(fmt.Sprint("sms:", i%3)), Trust: wake.Operator, Body: "hello"}))
			<-begun
		}
		close(closing)
		must.Do(t, e.Close(ctx))
		expect.Equal(t, "answers", len(phone.take()), turns)
	})
}
