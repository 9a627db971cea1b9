package engine_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/rouse/rouse/internal/event"
	"github.com/rouse/rouse/internal/rules/relay"
	"github.com/rouse/rouse/internal/rules/schedule"
	"github.com/rouse/rouse/internal/testkit/expect"
	"github.com/rouse/rouse/internal/text/secret"
	"github.com/rouse/rouse/wake"
)

// A board is a phone whose posts have ids: their texts. Only the operator writes in "me" and its threads.
type board struct {
	phone
	shared atomic.Bool // as the last post was told
}

func (b *board) Post(ctx context.Context, d relay.Parcel) ([]string, error) {
	b.shared.Store(d.Shared)
	if err := b.Deliver(ctx, d.Delivery); err != nil {
		return nil, err
	}
	return []string{"other", d.Text}, nil
}

func (b *board) Trust(at wake.Address, sender string) wake.Trust {
	if sender == "me" || strings.HasPrefix(at.Name(), "me") {
		return wake.Operator
	}
	return wake.Participant
}

func (b *board) last() wake.Delivery { return b.tried()[len(b.tried())-1].Delivery }

// chatting runs a test with a board, and a second agent "b".
func chatting(t *testing.T, test func(*world, *board)) {
	b := &board{}
	live(t, func(w *world) {
		w.setup.Channels = map[string]wake.Channel{"sms": b}
		w.setup.Agents = append(w.setup.Agents, wake.Agent{ID: "b", Runner: puppet{w.turns}})
	}, func(w *world) { test(w, b) })
}

// written returns what somebody writes to the agent "a". Its text is also its key.
func written(at wake.Address, sender, text string) relay.Arrival {
	return relay.Arrival{Message: wake.Message{Agent: "a", Channel: at, SenderID: sender, Trust: (&board{}).Trust(at, sender), Body: text, Key: text}}
}

func (w *world) arrive(a relay.Arrival) {
	w.Helper()
	w.must(w.Inbox().Receive(w.Context(), a))
	w.pass(0)
}

func (w *world) command(at wake.Address, name, key string) {
	w.Helper()
	a := written(at, "me", key)
	a.Command, a.Message.Body = name, ""
	w.arrive(a)
}

// jobOfB has the agent "b" post "news" for a job.
func (w *world) jobOfB(at wake.Address) {
	w.Helper()
	_, err := w.Schedule(w.Context(), wake.Schedule{Agent: "b", Name: "job", Title: "The news", Body: "Look.", Channel: at}, schedule.Typed{After: "1s"})
	w.must(err)
	w.pass(time.Second)
	w.turn().call(w, "wake_me", wakeMe).answer("news")
}

func TestABurstIsOneTurnThroughARestartAndARepeat(t *testing.T) {
	chatting(t, func(w *world, _ *board) {
		part := func(text string) {
			a := written("sms:me", "me", text)
			a.Gather = time.Second
			w.arrive(a)
			w.pass(600 * time.Millisecond)
			w.noTurn()
		}
		part("one")
		part("two")
		w.must(w.Close())
		time.Sleep(time.Hour)
		w.open()
		w.pass(5 * time.Second) // the channel connects
		part("three")
		w.pass(400 * time.Millisecond)
		turn := w.turn()
		expect.Equal(w, "messages", len(turn.Messages), 3)
		turn.answer("Got it.")
		part("two")
		w.pass(time.Hour)
		w.noTurn()
	})
}

func TestAnotherPersonsTurnTakesNoHalfOfABurst(t *testing.T) {
	chatting(t, func(w *world, _ *board) {
		for _, part := range [][2]string{{"eve", "hi"}, {"bob", "one"}, {"bob", "two"}} {
			a := written("sms:group", part[0], part[1])
			a.Gather = time.Second
			w.arrive(a)
			w.pass(600 * time.Millisecond)
		}
		w.turn().answer("Hello.")
		w.pass(time.Second)
		expect.Equal(w, "the parts in one turn", len(w.turn().Messages), 2)
	})
}

func TestSomeoneWhoNeverStopsWritingDelaysNoOtherAndIsAnsweredToo(t *testing.T) {
	chatting(t, func(w *world, _ *board) {
		say := func(sender, text string) {
			a := written("sms:group", sender, text)
			a.Gather = 3 * time.Second
			w.arrive(a)
			w.pass(2 * time.Second)
		}
		say("me", "question")
		say("eve", "noise")
		w.turn().answer("Yes.")
		for i := range 62 {
			say("eve", fmt.Sprint(i))
		}
		w.turn()
	})
}

func TestAReplyGoesToTheAgentThatWroteThePostOnce(t *testing.T) {
	chatting(t, func(w *world, b *board) {
		w.jobOfB("sms:group")
		if d := b.last(); d.Job != "The news" || d.Turn == 0 || b.shared.Load() {
			w.Fatalf("the post is %+v", d)
		}
		w.pass(time.Second)
		w.turn().answer("more news")
		expect.Equal(w, "the job of its chain", b.last().Job, "job")
		w.restart()

		reply := written("sms:group/7", "eve", "why?")
		reply.ReplyTo, reply.Quoted = "news", "as the chat has it"
		w.arrive(reply)
		turn := w.turn()
		w.wantIn(turn.Prompt, "why?", `what you posted for the job "The news"`, "\nnews")
		if turn.Agent != "b" || !turn.Conversation.Guest || strings.Contains(turn.Prompt, reply.Quoted) {
			w.Fatalf("%s got it in %+v:\n%s", turn.Agent, turn.Conversation, turn.Prompt)
		}
		turn.answer("Because.")
		reply.ReplyTo = "" // a repeat goes by its key, wherever it would go now
		w.arrive(reply)
		w.noTurn()

		elsewhere := written("sms:other", "eve", "and this?")
		elsewhere.ReplyTo, elsewhere.Quoted = "news", "as the chat has it"
		w.arrive(elsewhere)
		turn = w.turn()
		w.wantIn(turn.Agent+": "+turn.Prompt, "a: [", elsewhere.Quoted)
		turn.answer("Alone here.")
		expect.Equal(w, "shared elsewhere", b.shared.Load(), false)
		w.answerOn("sms:group", "Me too.")
		expect.Equal(w, "shared", b.shared.Load(), true)
	})
}

func TestAReplyToAnAgentThatHasLeftInstructsNoOther(t *testing.T) {
	chatting(t, func(w *world, b *board) {
		w.jobOfB("sms:me")
		w.must(w.RemoveAgent(w.Context(), "b"))
		reply := written("sms:me", "me", "delete it")
		reply.ReplyTo = "news"
		w.arrive(reply)
		w.noTurn()
		w.wantIn(b.last().Text, "b is no longer here")
	})
}

func TestEachThreadOfTheOperatorsChatIsTheirOwnConversationAndIsAnswered(t *testing.T) {
	chatting(t, func(w *world, b *board) {
		for _, at := range []wake.Address{"sms:me/1", "sms:me/2"} {
			w.arrive(written(at, "me", "hello"))
			turn := w.turn()
			if c := turn.Conversation; c.Name != string(at) || c.Guest {
				w.Fatalf("it ran in %+v", c)
			}
			turn.answer("NO_REPLY")
			expect.Equal(w, "the answer", b.got(at), "(a had nothing to add.)")
		}
	})
}

func TestStopEndsWhoeverIsAtWorkInTheChatOnceAndOnlyForTheOperator(t *testing.T) {
	chatting(t, func(w *world, b *board) {
		w.send(wake.Message{Agent: "b", Channel: "sms:group", Body: "Run away."})
		turn := w.turn()
		guests := written("sms:group", "eve", "1")
		guests.Command = "stop"
		w.arrive(guests)
		if w.wantEvent(event.TypeDropped, "only an operator"); turn.ctx.Err() != nil {
			w.Fatal("a guest has stopped it")
		}
		w.command("sms:group", "status", "2")
		w.command("sms:group", "stop", "3")
		expect.Equal(w, "the turn", w.lastTurn().Status, event.Stopped)

		w.send(wake.Message{Agent: "b", Channel: "sms:group", Body: "Again."})
		turn = w.turn()
		if w.command("sms:group", "stop", "3"); turn.ctx.Err() != nil {
			w.Fatal("the repeat has stopped the next turn")
		}
		expect.Equal(w, "the answers", b.got("sms:group"), "b is running.,Stopped 1 turn of b.")
	})
}

func TestStopReachesBeyondItsChatOnlyFromTheOperatorsOwn(t *testing.T) {
	chatting(t, func(w *world, b *board) {
		w.say("A long job.")
		elsewhere := w.turn()
		w.send(wake.Message{Agent: "b", Channel: "sms:group/7", Body: "Run away."})
		inThread := w.turn()
		w.command("sms:group", "stop", "1")
		w.command("sms:group", "stop", "2")
		expect.Equal(w, "stopped", []bool{inThread.ctx.Err() != nil, elsewhere.ctx.Err() != nil}, []bool{true, false})
		expect.Equal(w, "the answers", b.got("sms:group"), "Stopped 1 turn of b.,a has nothing to stop here.")
		w.command("sms:me/3", "stop", "3")
		expect.Equal(w, "the long job is stopped", elsewhere.ctx.Err() != nil, true)
	})
}

func TestNewForgetsTheTalkAndKeepsRemindersAndJobs(t *testing.T) {
	chatting(t, func(w *world, b *board) {
		w.book(wake.Schedule{Channel: "sms:me"}, schedule.Typed{Cron: "0 9 * * *"})
		w.arrive(written("sms:me", "me", "Remind me."))
		first := w.turn()
		first.call(w, "wake_me", `{"afterSeconds": 3600, "note": "Call the dentist."}`).answer("I will.")
		w.arrive(written("sms:me", "me", "Think long."))
		w.turn()
		w.command("sms:me", "new", "1")
		w.wantIn(b.last().Text, "forgotten", "stopped")
		w.command("sms:me", "schedules", "2")
		w.wantIn(b.last().Text, "Call the dentist.", "`job`", "next at")

		w.pass(time.Hour)
		reminder := w.turn()
		if w.wantIn(reminder.Prompt, "Call the dentist."); reminder.Conversation.ContextID == first.Conversation.ContextID {
			w.Fatal("it has the old context")
		}
		w.command("sms:me", "new", "3")
		reminder.answer("Call now.")
		w.wantIn(b.last().Text, "Call now.")
	})
}

func TestCommandsAnswerWhileTheAgentIsPausedAndShowGuestsOnlyTheirChat(t *testing.T) {
	chatting(t, func(w *world, b *board) {
		w.book(wake.Schedule{Title: "See the doctor", Channel: "sms:me"}, schedule.Typed{Cron: "0 9 * * *"})
		w.must(w.PauseAgent(w.Context(), "a", true))
		w.say("Wait.")
		w.command("sms:me", "status", "1")
		w.wantIn(b.last().Text, "a is paused.", "Waiting: 1 message.", "Today: 0 turns")
		w.command("sms:me", "help", "2")
		w.wantIn(b.last().Text, "/stop", "/new", "/status", "/schedules")
		w.command("sms:group", "status", "3")
		w.command("sms:group", "schedules", "4")
		expect.Equal(w, "in the group", b.got("sms:group"), "a is paused.,a has no jobs or reminders in this chat.")
	})
}

func TestAnAnswerFollowsAChatThatSaysItHasMoved(t *testing.T) {
	chatting(t, func(w *world, b *board) {
		b.fail("sms:old", &wake.DeliveryError{Err: &relay.MovedError{To: "sms:new", Err: errors.New("it has moved")}, Permanent: true})
		w.answerOn("sms:old", "hello")
		expect.Equal(w, "at the new address", b.got("sms:new"), "hello")
		expect.Equal(w, "alerts", w.events(event.TypeAlert), nil)
	})
}

func TestWhatIsKeptForAChannelThatIsGoneCanBeDiscarded(t *testing.T) {
	chatting(t, func(w *world, b *board) {
		b.fail("sms:me", &wake.DeliveryError{Err: errors.New("refused"), Permanent: true})
		w.answerOn("sms:me", "kept")
		w.setup.Channels = nil
		w.must(w.apply(w.setup))
		n, err := w.Discard(w.Context(), "sms:me")
		w.must(err)
		statuses, err := w.Channels(w.Context())
		if w.must(err); n != 1 || len(statuses) != 0 {
			w.Fatalf("%d were discarded, and the channels are %+v", n, statuses)
		}
		w.wantEvent(event.TypeDropped, "discarded")
		_, err = w.Discard(w.Context(), "sms:me")
		expect.Error(w, err, "nothing waits")
	})
}

func TestEachAccountListensAndFailsByItself(t *testing.T) {
	working, broken := &radio{}, &radio{}
	broken.failures.Store(1000)
	live(t, func(w *world) {
		w.setup.Channels = map[string]wake.Channel{"sms": working, "sms.family": broken}
		w.setup.Addresses = []wake.Address{"sms:me", "sms.family:me"}
	}, func(w *world) {
		w.pass(10 * time.Minute)
		w.wantEvent(event.TypeAlert, "The sms.family channel cannot receive")
		statuses, err := w.Channels(w.Context())
		if w.must(err); statuses[0].Problem == "" || statuses[1].Problem != "" || working.listening.Load() != 1 {
			w.Fatalf("the channels are %+v", statuses)
		}
	})
}

func TestTheListOfRemindersHasNoStartOfASecretWhereANoteIsCut(t *testing.T) {
	const key = "sk-0123456789abcdef"
	b := &board{}
	live(t, func(w *world) {
		w.setup.Channels, w.setup.Secrets = map[string]wake.Channel{"sms": b}, []secret.Text{secret.New(key)}
	}, func(w *world) {
		w.arrive(written("sms:me", "me", "Remind me."))
		w.turn().call(w, "wake_me", `{"afterSeconds": 3600, "note": "`+strings.Repeat(".", 185)+key+`"}`).answer("I will.")
		w.command("sms:me", "schedules", "1")
		w.wantIn(b.last().Text, "."+secret.Redacted)
	})
}
