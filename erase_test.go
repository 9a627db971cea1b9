package rouse_test

import (
	"bytes"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/rouse/rouse"
	"github.com/rouse/rouse/internal/testkit/expect"
	"github.com/rouse/rouse/internal/testkit/must"
	"github.com/rouse/rouse/internal/testkit/sqlitefile"
	"github.com/rouse/rouse/wake"
)

// All that is the customer's has this in it: their id, their words and their addresses.
const mark = "zelda"

// dump returns every row of every table that the database has, as text.
func dump(t *testing.T, database string) map[string][]string {
	driver, list := "sqlite", `SELECT name FROM sqlite_schema WHERE type = 'table' AND name NOT LIKE 'sqlite_%'`
	if strings.HasPrefix(database, "postgres") {
		driver, list = "pgx", `SELECT 'rouse.' || tablename FROM pg_tables WHERE schemaname = 'rouse'`
	}
	db := must.Get(sql.Open(driver, database))
	defer db.Close()
	read := func(query string) (found []string) {
		rows := must.Get(db.QueryContext(t.Context(), query))
		defer rows.Close()
		for rows.Next() {
			values := make([]any, len(must.Get(rows.Columns())))
			for i := range values {
				values[i] = new(sql.NullString)
			}
			must.Do(t, rows.Scan(values...))
			var row []string
			for _, v := range values {
				row = append(row, v.(*sql.NullString).String)
			}
			found = append(found, strings.Join(row, "|"))
		}
		must.Do(t, rows.Err())
		return slices.Sorted(slices.Values(found))
	}
	tables := map[string][]string{}
	for _, table := range read(list) {
		tables[strings.TrimPrefix(table, "rouse.")] = read(`SELECT * FROM ` + table)
	}
	return tables
}

// A customer is an agent that leaves a row in every table, and keeps each context outside the store too.
type customer struct {
	mu      sync.Mutex
	outside map[string]bool
}

func (c *customer) agent(id string) wake.Agent {
	grants := *mayBook
	grants.Ask = true
	return wake.Agent{
		ID: id, Runner: c, Grants: &grants, Parallel: 2, Account: id, Limits: wake.Limits{Attempts: 1},
		Shell:     shellFunc(func(ctx context.Context) error { <-ctx.Done(); return ctx.Err() }),
		Schedules: []wake.Schedule{{Name: "declared", Kind: wake.Cron, Expression: "@yearly", Body: mark + " hangs", Fresh: true}},
	}
}

func (c *customer) Run(ctx context.Context, turn wake.Turn) (wake.Reply, error) {
	c.mu.Lock()
	c.outside[turn.Conversation.ContextID] = true
	c.mu.Unlock()
	said := turn.Messages[0].Body
	reply := wake.Reply{Answer: said, Context: []byte(said), Files: turn.Files, Usage: wake.Usage{USD: 1}}
	switch {
	case strings.HasSuffix(said, "hangs"):
		turn.Observe(wake.Activity{Tool: "search", Input: said})
		return reply, turn.Ask(ctx, "pay", said)
	case strings.HasSuffix(said, "fails"):
		return reply, errors.New(said)
	case strings.HasSuffix(said, "is limited"):
		return reply, &wake.LimitError{Until: time.Now().Add(time.Hour), Err: errors.New(said)}
	case strings.HasSuffix(said, "books"):
		must.Get(turn.Call("wake_me", []byte(`{"afterSeconds": 9000, "note": "zelda"}`)))
		must.Get(turn.Call("schedule", []byte(`{"cron": "@yearly", "prompt": "zelda"}`)))
		must.Get(turn.Call("spawn", []byte(`{"command": "echo zelda"}`)))
	}
	return reply, nil
}

func (c *customer) Forget(conversation wake.Conversation) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	delete(c.outside, conversation.ContextID)
	return nil
}

// live has the customer do a bit of everything, first under another id. It returns a message that still waits.
func (c *customer) live(t *testing.T, e *rouse.Engine) (waiting int64) {
	ctx := t.Context()
	says := func(agent, text string) wake.Message {
		return wake.Message{Agent: agent, Channel: "sms:" + mark, Trust: wake.Operator, Body: mark + " " + text, Key: text}
	}
	renamed := c.agent(mark)
	renamed.RenamedFrom, renamed.Grants = mark+"-before", mayBook // its worker needs no approval
	must.Do(t, e.SetAgent(ctx, wake.Agent{ID: renamed.RenamedFrom, Runner: c}))
	ask(t, e, says(renamed.RenamedFrom, "begins"))
	must.Do(t, e.RemoveAgent(ctx, renamed.RenamedFrom))
	must.Do(t, e.SetAgent(ctx, renamed))

	photo := wake.File{Name: mark + ".txt", Open: func(context.Context) (io.ReadCloser, error) {
		return io.NopCloser(strings.NewReader(strings.Repeat(mark, 5000))), nil
	}}
	unsent := says(mark, "books")
	unsent.Channel += "-dead"
	must.Get(e.Wait(ctx, must.Get(e.SendFiles(ctx, unsent, photo))))
	must.Do(t, e.SetAgent(ctx, c.agent(mark)))
	guest := says(mark, "fails")
	guest.Trust = wake.Participant
	_, err := e.Wait(ctx, must.Get(e.Send(ctx, guest)))
	wantError(t, "the failure", err, rouse.ErrFailed)
	must.Get(e.Fire(ctx, mark+"/declared"))
	awaitEvent(t, e, mark, "approval")
	return must.Get(e.Send(ctx, says(mark, "is limited")))
}

// A table that is added to the store fails this test until the customer leaves a row there, and then until Erase deletes it.
func TestErasingLeavesNothingInAnyTableOrFile(t *testing.T) {
	ofNoAgent := []string{"schema_version", "cursors", "leases", "locks", "signals"}
	onEachDatabase(t, func(t *testing.T, database string) {
		ctx, phone, c := t.Context(), &handset{}, &customer{outside: map[string]bool{}}
		options := rouse.Options{Database: database, Channels: phone.channels(), Alerts: "sms:staff"}
		e := open(t, options)
		must.Do(t, e.SetAgent(ctx, wake.Agent{ID: "a", Runner: parrot{}}))
		ask(t, e, sms1("stays"))
		awaitEvent(t, e, "a", "delivered")
		before := dump(t, database)

		waiting := c.live(t, e)
		for deadline := time.Now().Add(time.Minute); ; time.Sleep(20 * time.Millisecond) { // no event tells of a transcript's part
			bare := dump(t, database)
			maps.DeleteFunc(bare, func(table string, rows []string) bool {
				return len(rows) > len(before[table]) || slices.Contains(ofNoAgent, table)
			})
			if len(bare) == 0 {
				break
			} else if time.Now().After(deadline) {
				t.Fatalf("the customer has no row in %v", slices.Collect(maps.Keys(bare)))
			}
		}
		waited := make(chan error)
		go func() {
			_, err := e.Wait(ctx, waiting)
			waited <- err
		}()

		must.Do(t, e.Erase(ctx, mark))
		if err := <-waited; !errors.Is(err, rouse.ErrStopped) && !errors.Is(err, rouse.ErrNotFound) {
			t.Errorf("the wait ended with %v", err)
		}
		expect.Equal(t, "what the runner still has", c.outside, map[string]bool{})
		for table, rows := range dump(t, database) {
			rows = slices.DeleteFunc(rows, func(row string) bool { return table == "events" && strings.Contains(row, "|erased|") })
			if !slices.Contains(ofNoAgent, table) {
				expect.Equal(t, table, strings.Join(rows, "\n"), strings.Join(before[table], "\n"))
			}
		}
		for _, file := range must.Get(filepath.Glob(database + "*")) {
			if bytes.Contains(must.Get(os.ReadFile(file)), []byte(mark)) {
				t.Errorf("%s still has the customer's bytes", file)
			}
		}
		wantError(t, "a second erasure", e.Erase(ctx, mark), rouse.ErrNotFound)

		must.Do(t, e.Close(ctx))
		e = open(t, options)
		if all := fmt.Sprint(dump(t, database)); strings.Contains(all, mark) {
			t.Errorf("after a restart the store has %s", all)
		}
		must.Do(t, e.SetAgent(ctx, wake.Agent{ID: mark, Runner: runnerFunc(func(_ context.Context, turn wake.Turn) (wake.Reply, error) {
			return wake.Reply{Answer: fmt.Sprint(len(turn.Messages), len(turn.Conversation.Context))}, nil
		})}))
		again := wake.Message{Agent: mark, Channel: "sms:" + mark, Trust: wake.Operator, Body: "Who is this?", Key: "begins"}
		expect.Equal(t, "the messages and the context of a successor", ask(t, e, again).Answer, "1 0")
	})
}

// A slowLine takes a minute over each delivery.
type slowLine struct{ *handset }

func (s slowLine) Deliver(ctx context.Context, d wake.Delivery) error {
	time.Sleep(time.Minute)
	return s.handset.Deliver(ctx, d)
}

func TestNoQueuedAnswerIsSentAfterAnErasureAndTheOneOnItsWayLeavesNoRecord(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		phone, o := &handset{}, agent(booker)
		o.Channels = map[string]wake.Channel{"sms": slowLine{phone}}
		e := open(t, o)
		ask(t, e, sms1("on its way"))
		ask(t, e, sms1("queued"))
		synctest.Wait()
		must.Do(t, e.Erase(t.Context(), "a"))
		time.Sleep(time.Hour)
		expect.Equal(t, "deliveries", len(phone.take()), 1)

		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		for event, err := range e.Events(ctx, "", 0) {
			if err == nil && (event.Agent != "" || event.Channel != "") {
				t.Errorf("there is still %+v", event)
			}
		}
	})
}

func TestADeliveryUnderWayLeavesNoRecordWithASuccessor(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		o := agent(booker)
		o.Channels = map[string]wake.Channel{"sms": slowLine{&handset{}}}
		o.Database = sqlitefile.New(t)
		e := open(t, o)
		ask(t, e, wake.Message{Agent: "a", Channel: "sms:" + mark, Trust: wake.Operator, Body: "Hello."})
		synctest.Wait()
		must.Do(t, e.Erase(t.Context(), "a"))
		must.Do(t, e.SetAgent(t.Context(), o.Agents[0]))
		time.Sleep(time.Hour)
		if all := fmt.Sprint(dump(t, o.Database)); strings.Contains(all, mark) {
			t.Errorf("the store has %s", all)
		}
	})
}

// A forgetful runner fails to forget until it is mended.
type forgetful struct {
	parrot
	err *error
}

func (f forgetful) Forget(wake.Conversation) error { return *f.err }

func TestAnErasureThatFailsIsFinishedByTheNextAlsoAfterARemoval(t *testing.T) {
	ctx, broken := t.Context(), errors.New("the bucket is down")
	runner := forgetful{err: new(broken)}
	e := open(t, rouse.Options{Agents: []wake.Agent{{ID: "a", Runner: runner}}})
	ask(t, e, hello("hello"))
	must.Do(t, e.RemoveAgent(ctx, "a"))

	wantError(t, "the first call", e.Erase(ctx, "a"), broken)
	expect.Equal(t, "turns that are kept", len(collect(e.Turns(ctx, "a", 0))), 1)
	*runner.err = nil
	must.Do(t, e.Erase(ctx, "a"))
	expect.Equal(t, "turns that are left", len(collect(e.Turns(ctx, "a", 0))), 0)
}
