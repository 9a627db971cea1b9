package discord_test

import (
	"context"
	"sync"
	"testing"

	"github.com/rouse/rouse/internal/rules/relay"
	"github.com/rouse/rouse/internal/testkit/expect"
)

// A slowInbox is still fetching the files of a message until fetched is closed.
type slowInbox struct {
	*world
	fetched chan struct{}
}

func (in slowInbox) Receive(ctx context.Context, a relay.Arrival) error {
	err := in.world.Receive(ctx, a)
	if a.Files != nil {
		select {
		case <-in.fetched:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return err
}

func TestAGuestsSlowFileHoldsUpNoCommandOfTheOperators(t *testing.T) {
	w := newWorld(t)
	in, ready := slowInbox{w, make(chan struct{})}, make(chan struct{})
	ctx, stop := context.WithCancel(t.Context())
	var listening sync.WaitGroup
	defer listening.Wait()
	defer stop()
	listening.Go(func() { _ = w.channel.Listen(ctx, in, func() { close(ready) }) })
	receive(w, "the connection", ready)

	w.api.Write(written{Channel: w.Group, From: w.Member, Content: call, FileName: "slow.bin", File: "x"})
	w.next()
	w.say(w.direct, "in its turn")
	w.say(w.direct, "/stop")
	w.api.Command(w.direct, w.Operator, "status")
	expect.Equal(t, "what goes ahead", []string{w.next().Command, w.next().Command}, []string{"stop", "status"})
	close(in.fetched)
	w.say(w.direct, "last")
	w.wantNext("in its turn")
	w.wantNext("last")
}
