package e2e

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/rouse/rouse/internal/api"
	"github.com/rouse/rouse/internal/testkit/botapi"
	"github.com/rouse/rouse/internal/testkit/mailserver"
	"github.com/rouse/rouse/internal/testkit/model"
	"github.com/rouse/rouse/internal/testkit/must"
	"github.com/rouse/rouse/internal/testkit/postgres"
	"github.com/rouse/rouse/internal/testkit/rig"
)

// A cluster is daemons that share a database. They are named n0, n1 and so on.
type cluster []*rig.Rig

// startCluster starts its nodes all at once. Each asks for a model of its own name, so that a script can tell them apart.
func startCluster(t testing.TB, url string, size int, lease time.Duration, config string, env ...string) (c cluster) {
	t.Helper()
	var ready []func()
	for i := range size {
		name := fmt.Sprint("n", i)
		r := newNode(t, url, name, lease, strings.ReplaceAll(config, "model: scripted", "model: "+name))
		r.Env = append(r.Env, env...)
		c, ready = append(c, r), append(ready, r.Launch())
	}
	for _, await := range ready {
		await()
	}
	return c
}

// sayNode answers with the name of the node that asks.
func sayNode(_ context.Context, req model.Request) model.Response { return model.Say(req.Model) }

func TestThreeNodesLoseNothingThroughKillsAFreezeAndADatabaseRestart(t *testing.T) {
	t.Parallel()
	// The first turn of "demo" says which node it is on, and answers once that node is frozen.
	var asked atomic.Bool
	holder, frozen := make(chan int, 1), make(chan struct{})
	demo := modelAgent(t, func(_ context.Context, req model.Request) model.Response {
		if asked.Swap(true) {
			return model.Say("fresh")
		}
		holder <- int(req.Model[1] - '0')
		select {
		case <-frozen:
		case <-t.Context().Done():
		}
		return model.Say("stale")
	})
	server, l := postgres.New(t), newLoad(t, *seed)
	nodes := startCluster(t, server.URL(t), 3, shortLease, l.config+strings.TrimPrefix(demo, "agents:\n"), botapi.Env)
	stop := l.offer(nodes[0].Client, nodes[1].Client, nodes[2].Client)
	random := rand.New(rand.NewPCG(*seed, 2))
	killSome := func() {
		for range *kills / 5 {
			victim := nodes[random.IntN(len(nodes))]
			receive(t, "a turn to start", victim.NextLog("msg=started "))
			time.Sleep(time.Duration(random.Int64N(int64(500 * time.Millisecond))))
			victim.Kill()
			takeOver(t, victim)
		}
	}

	killSome()

	sent, err := nodes[0].Client.Send(t.Context(), "demo", api.Send{Body: "Think.", Channel: "webhook:out"})
	must.Do(t, err)
	i := receive(t, "the turn to reach the model", holder)
	sleeper, other := nodes[i], nodes[(i+1)%len(nodes)]
	sleeper.Signal(syscall.SIGSTOP)
	other.Await("ended", "ok: fresh")
	close(frozen) // only now, since a signal takes effect some time after it is sent
	fenced := other.AwaitFunc("the first turn", func(e api.Event) bool { return e.Type == "started" && e.Agent == sent.Agent }).Turn
	sleeper.Signal(syscall.SIGCONT)
	sleeper.AwaitLog(fmt.Sprintf("lost its lease during turn %d,", fenced))

	down := other.NextLog("waiting for the database")
	server.Stop()
	receive(t, "a node to miss the database", down)
	server.Restart(t)
	other.AwaitLog("the database is back")

	killSome()

	stop()
	if l.audit(sleeper)[turnsCutOff] == 0 {
		t.Error("no turn was cut off, so the load has shown nothing")
	}
	if turn, err := other.Client.Turn(t.Context(), fenced); err != nil || turn.Status != "interrupted" || turn.Answer != "" {
		t.Errorf("the frozen node's turn is %+v, %v", turn, err)
	}
	if l.hasArrived("stale") {
		t.Error("the frozen node's answer was delivered")
	}
	for _, node := range nodes {
		wantNoPassword(t, node.Log())
	}
}

func TestWaitingSteeringStoppingAndEventsWorkFromAnotherNode(t *testing.T) {
	t.Parallel()
	thinking, hungUp := make(chan struct{}), make(chan struct{})
	nodes := startCluster(t, postgres.URL(t), 2, longLease, modelAgent(t, func(ctx context.Context, req model.Request) model.Response {
		switch prompt := req.Prompt(); {
		case strings.Contains(prompt, "Keep busy."):
			time.Sleep(100 * time.Millisecond)
			return model.Call("cancel_wake", "") // a steer enters after a tool call
		case strings.Contains(prompt, "Think for ever."):
			close(thinking)
			<-ctx.Done()
			close(hungUp)
		}
		return sayNode(ctx, req)
	})+"    node: n0\n")
	far := nodes[1]

	if answer := far.Run("send", "demo", "Where are you?", "--wait"); answer != "n0" {
		t.Errorf("the answer is %q", answer)
	}

	far.Run("send", "demo", "Keep busy.")
	far.Await("started", "Keep busy.")
	if steered := printed[api.Turn](t, far, "send", "demo", "That will do.", "--steer", "--wait"); len(steered.Messages) != 2 {
		t.Errorf("the steered turn held %+v", steered.Messages)
	}

	far.Run("send", "demo", "Think for ever.")
	receive(t, "the turn to reach the model", thinking)
	far.Run("stop", "demo")
	receive(t, "the stop to reach the turn", hungUp)

	wantHistory(t, far, "ok n0", "ok n0", "stopped")
	if here, there := nodes[0].Await("ended", "stopped"), far.Await("ended", "stopped"); here.ID != there.ID {
		t.Errorf("the nodes' streams have %+v and %+v", here, there)
	}
}

func TestPinnedAgentWaitsForItsNodeWhileOthersMoveOn(t *testing.T) {
	t.Parallel()
	free := modelAgent(t, sayNode)
	pinned := strings.Replace(strings.TrimPrefix(free, "agents:\n"), "demo", "pinned", 1) + "    node: n0\n"
	nodes := startCluster(t, postgres.URL(t), 2, longLease, free+pinned)
	nodes[0].Stop()

	nodes[1].Run("send", "pinned", "Where are you?")
	nodes[1].Run("send", "demo", "Where are you?", "--wait")
	wantHistory(t, nodes[1], "ok n1")

	nodes[0].Start()
	nodes[1].Await("ended", "ok: n0")
	wantHistory(t, nodes[1], "ok n1", "ok n0")
}

func TestEachInboundChannelHasOneReaderWhoseWorkAnotherTakesOver(t *testing.T) {
	t.Parallel()
	mail, bot := mailserver.Memory(t, mailserver.Options{}), botapi.Start(t)
	nodes := startCluster(t, postgres.URL(t), 3, shortLease,
		modelAgent(t, echo)+"channels:\n  mail: "+mail.Config("demo", operatorMail)+"\n  telegram: "+bot.Config("demo", operatorChat),
		mailserver.Env, botapi.Env)
	mail.Watched()
	readers := func(kind string) cluster {
		return slices.DeleteFunc(slices.Clone(nodes), func(r *rig.Rig) bool { return !strings.Contains(r.Log(), "msg=listening channel="+kind) })
	}

	for round, leave := range []func(*rig.Rig){(*rig.Rig).Stop, (*rig.Rig).Kill, (*rig.Rig).Stop} {
		text := fmt.Sprint("round", round)
		bot.Say(operatorChat, operatorChat, text)
		bot.Sent(round + 1)
		mail.Put(mailserver.Mail(operatorMail, text+"@example.org", "Hello", text))
		mail.Await()
		until(t, nodes[0], "all is delivered", func() bool { return idle(t, nodes[0]) })

		byMail, byTelegram, stored := readers("mail"), readers("telegram"), count(t, nodes[0], "received")
		if len(byMail) != 1 || len(byTelegram) != 1 || stored != 2*(round+1) {
			t.Fatalf("in round %d, %d nodes read mail and %d Telegram, and %d messages are stored", round, len(byMail), len(byTelegram), stored)
		}
		leave(byTelegram[0])
		nodes = slices.DeleteFunc(nodes, func(r *rig.Rig) bool { return r == byTelegram[0] })
	}
	if sent := bot.Sent(3); len(sent) != 3 || mail.Unread() > 0 {
		t.Errorf("Telegram got %+v, and %d more mails were sent", sent, mail.Unread())
	}
}
