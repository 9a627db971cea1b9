package engine_test

import (
	"context"
	"errors"
	"io"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/rouse/rouse/internal/event"
	"github.com/rouse/rouse/internal/rules/approval"
	"github.com/rouse/rouse/internal/rules/relay"
	"github.com/rouse/rouse/internal/testkit/expect"
	"github.com/rouse/rouse/internal/text/refusal"
	"github.com/rouse/rouse/wake"
)

// asking gives the agent "a" the grant ask in all its turns, and adds "b", which has none.
func asking(p *phone) func(*world) {
	return func(w *world) {
		withPhone(p)(w)
		ask := &wake.Grants{Ask: true}
		w.setup.Agents = []wake.Agent{{ID: "a", Runner: puppet{w.turns}, Grants: ask, ParticipantGrants: ask}, {ID: "b", Runner: puppet{w.turns}}}
		w.setup.Addresses, w.setup.Concurrency = []wake.Address{"sms:club", "sms:me"}, 1
	}
}

// ask has the agent ask about a command, and returns where its answer will be.
func (l *liveTurn) ask(ctx context.Context, command string) <-chan error {
	answer := make(chan error, 1)
	go func() { answer <- l.Ask(ctx, "shell", command) }()
	synctest.Wait()
	return answer
}

func (w *world) requests() []approval.Request {
	w.Helper()
	synctest.Wait()
	open, err := w.History().Approvals(w.Context(), "", false)
	w.must(err)
	return open
}

func (w *world) press(m wake.Message, d wake.Decision) {
	w.Helper()
	w.must(w.Inbox().Receive(w.Context(), relay.Arrival{Message: m, Decision: &d}))
	synctest.Wait()
}

func TestATurnThatWaitsUsesNeitherItsSlotNorItsTime(t *testing.T) {
	live(t, func(w *world) {
		asking(&phone{})(w)
		w.setup.Agents[0].Limits = wake.Limits{TurnTimeout: time.Minute, ApprovalTimeout: time.Hour}
	}, func(w *world) {
		w.say("work")
		turn := w.turn()
		w.send(wake.Message{Agent: "b", Body: "work"})
		w.pass(40 * time.Second)
		w.noTurn()
		answer := turn.ask(w.Context(), "make")
		other := w.turn()
		if turn.Approve || other.Ask != nil {
			w.Error("a turn has more than its grant")
		}
		other.answer("done")

		w.pass(50 * time.Minute)
		_, err := w.Decide(w.Context(), wake.Decision{Approval: 1, Approve: true})
		w.must(errors.Join(err, <-answer))
		w.send(wake.Message{Agent: "b", Body: "more"})
		w.pass(19 * time.Second)
		w.noTurn()
		w.must(turn.ctx.Err())
		w.pass(2 * time.Second)
		w.wantIn(context.Cause(turn.ctx).Error(), "timed out after 1m")
	})
}

func TestNoAnswerIsADenialAndATurnCannotWaitForEver(t *testing.T) {
	live(t, asking(&phone{}), func(w *world) {
		w.say("work")
		turn, began := w.turn(), time.Now()
		for range 5 {
			w.wantIn((<-turn.ask(w.Context(), "make")).Error(), "did not answer in time")
		}
		expect.Equal(w, "the wait", time.Since(began), 30*time.Minute)
		_, err := w.Decide(w.Context(), wake.Decision{Approval: 1, Approve: true, Always: true})
		expect.Equal(w, "a late answer", refusal.KindOf(err), refusal.Conflict)
		w.wantIn(err.Error(), "had no answer in time, so this answer changes nothing")
		if <-turn.ask(w.Context(), "make") == nil {
			w.Error("the late answer stands")
		}
		w.wantIn((<-turn.ask(w.Context(), strings.Repeat("x", approval.MaxCall))).Error(), "too long")
	})
}

func TestOnlyItsOperatorDecidesAndOnlyOnce(t *testing.T) {
	p := &phone{}
	live(t, asking(p), func(w *world) {
		w.send(wake.Message{Channel: "sms:club", Trust: wake.Participant, Body: "clean up"})
		answer := w.turn().ask(w.Context(), "rm -r *")
		sent := p.tried()[0]
		expect.Equal(w, "the request", []any{sent.Kind, sent.Approval, sent.To}, []any{"approval", int64(1), wake.Address("sms:me")})
		w.wantIn(sent.Text, "A guest (participant) in `sms:club`", "`rouse approve 1`", "```\nshell\nrm -r *\n```")

		yes := wake.Decision{Approval: 1, Approve: true}
		w.press(wake.Message{Agent: "a", Channel: "sms:me", Trust: wake.Participant}, yes)
		w.press(wake.Message{Agent: "a", Channel: "sms:me"}, yes)
		w.press(wake.Message{Agent: "b", Channel: "sms:other", Trust: wake.Operator}, yes)
		w.press(wake.Message{Agent: "a", Channel: "sms:other", Trust: wake.Operator}, wake.Decision{Approval: 9})
		expect.Equal(w, "open", len(w.requests()), 1)
		w.wantIn(p.got("sms:other"), "Request 1 is not known here", "Request 9 is not known here")

		button := wake.Message{Agent: "b", Channel: "sms:me", Trust: wake.Operator, Key: "first"}
		w.press(button, wake.Decision{Approval: 1})
		w.press(button, wake.Decision{Approval: 1})
		button.Key = "second"
		w.press(button, yes)
		w.wantIn((<-answer).Error(), "denied")
		expect.Equal(w, "the replies", strings.TrimPrefix(p.got("sms:me"), sent.Text),
			",Request 1 is denied.,Too late: request 1 was denied, so this answer changes nothing.")
		expect.Equal(w, "what the guests got", p.got("sms:club"), "")
		w.noTurn()
	})
}

func TestARequestDoesNotQueueBehindOtherDeliveries(t *testing.T) {
	p := &phone{}
	live(t, asking(p), func(w *world) {
		p.fail("sms:me", &wake.DeliveryError{Err: errors.New("not now"), RetryAfter: time.Hour})
		for range 2 {
			w.send(wake.Message{Channel: "sms:me", Body: "hello"})
			w.turn().answer("hi")
		}
		p.fail("sms:me", nil)
		w.send(wake.Message{Channel: "sms:me", Thread: "t", Body: "work"})
		w.turn().ask(w.Context(), "make")
		last := p.tried()[len(p.tried())-1]
		expect.Equal(w, "the attempts", []any{len(p.tried()), last.Kind, last.Thread}, []any{2, "approval", "t"})
	})
}

func TestNoRequestOutlastsItsTurn(t *testing.T) {
	for name, end := range map[string]func(*world, *liveTurn, context.CancelFunc){
		"the agent gives the call up": func(_ *world, _ *liveTurn, giveUp context.CancelFunc) { giveUp() },
		"the turn ends":               func(_ *world, turn *liveTurn, _ context.CancelFunc) { turn.answer("never mind") },
		"a stop": func(w *world, _ *liveTurn, _ context.CancelFunc) {
			_, err := w.Stop(w.Context(), "a")
			w.must(err)
		},
		"a shutdown, which does not wait for it": func(w *world, _ *liveTurn, _ context.CancelFunc) {
			began := time.Now()
			w.Drain(w.Context())
			expect.Equal(w, "the turn", []any{w.lastTurn().Status, time.Since(began)}, []any{event.Interrupted, time.Duration(0)})
			w.restart()
		},
	} {
		t.Run(name, func(t *testing.T) {
			p := &phone{}
			live(t, asking(p), func(w *world) {
				p.fail("sms:me", errors.New("offline"))
				w.say("work")
				turn := w.turn()
				ctx, giveUp := context.WithCancel(w.Context())
				defer giveUp()
				answer := turn.ask(ctx, "make")
				expect.Equal(w, "open before", len(w.requests()), 1)
				if end(w, turn, giveUp); <-answer == nil {
					w.Error("the call was approved")
				}
				expect.Equal(w, "open after", len(w.requests()), 0)
				p.fail("sms:me", nil)
				w.pass(time.Minute)
				expect.Equal(w, "sent late", p.got("sms:me"), "")
			})
		})
	}
}

func TestARequestStaysInItsThreadOnlyInTheOperatorsChat(t *testing.T) {
	for from, want := range map[wake.Address]wake.Address{"sms:me/7": "sms:me/7", "sms:club/7": "sms:me"} {
		b := &board{}
		live(t, func(w *world) {
			asking(&b.phone)(w)
			w.setup.Channels["sms"] = b
		}, func(w *world) {
			w.arrive(written(from, "me", "work"))
			w.turn().ask(w.Context(), "make")
			expect.Equal(w, "where the request went", b.last().To, want)
		})
	}
}

// decide answers the one open request, and returns its call.
func (w *world) decide(approve bool) string {
	w.Helper()
	open := w.requests()
	if len(open) != 1 {
		w.Fatalf("the open requests are %+v", open)
	}
	_, err := w.Decide(w.Context(), wake.Decision{Approval: open[0].ID, Approve: approve})
	w.must(err)
	synctest.Wait()
	return open[0].Tool + " " + open[0].Input
}

func TestAWorkerStartsOnlyOnceItIsApproved(t *testing.T) {
	live(t, func(w *world) {
		asking(&phone{})(w)
		w.setup.Agents[0].Shell, w.setup.Agents[0].Grants.Spawn = prints("built", 0), true
	}, func(w *world) {
		w.say("work")
		turn := w.turn()
		turn.call(w, "spawn", `{"name": "build", "command": "make && true"}`).call(w, " Spawn", `{"name": "wipe", "command": "rm -r *"}`)
		turn.call(w, "spawn", `{"name": "late", "command": "ls"}`).answer("NO_REPLY")
		w.noTurn()
		expect.Equal(w, "the first", w.decide(true), `spawn {"command":"make && true","name":"build","timeoutSeconds":3600}`)
		w.wantIn(w.decide(false), "rm -r *")
		w.pass(11 * time.Minute)

		result := w.turn()
		w.wantIn(result.Prompt, "build", "built")
		expect.Equal(w, "the results", len(result.Messages), 1)
		first, err := w.History().Turn(w.Context(), turn.ID)
		w.must(err)
		expect.Equal(w, "the answer", first.Answer, "(The worker `wipe` was not started: the operator denied this call.)\n\n"+
			"(The worker `late` was not started: the operator did not answer in time, so this call is denied.)")

		result.call(w, "spawn", `{"command": "ls"}`).answer("Once more.")
		w.Drain(w.Context())
		expect.Equal(w, "a turn that waits at a shutdown", w.lastTurn().Status, event.Interrupted)
	})
}

// A junior is a puppet whose agent reads only "sent" without approval.
type junior struct{ puppet }

func (junior) OpenAttachment(ctx context.Context, _ wake.Conversation, approve bool, path string) (io.ReadCloser, error) {
	if !approve && path != "sent" {
		return nil, errors.New("permission denied")
	}
	return textFile("", "content").Open(ctx)
}

func TestAFileThatTheAgentMayNotReadIsAttachedOnlyOnceItIsApproved(t *testing.T) {
	p := &phone{}
	live(t, func(w *world) {
		asking(p)(w)
		w.setup.Agents[0].Runner = junior{puppet{w.turns}}
	}, func(w *world) {
		w.send(wake.Message{Channel: "sms:club", Trust: wake.Participant, Body: "The chart?"})
		turn := w.turn().call(w, "attach", `{"path": "sent"}`)
		for path, approve := range map[string]bool{"chart": true, "diary": false} {
			attached := make(chan bool, 1)
			go func() {
				_, err := turn.Call("attach", []byte(`{"path": "`+path+`"}`))
				attached <- err == nil
			}()
			expect.Equal(w, "the request", w.decide(approve), "attach "+path)
			expect.Equal(w, "attached", <-attached, approve)
		}
		turn.answer("Here.")
		w.wantIn(p.got("sms:club"), "`sent`, `chart`)")
	})
}
