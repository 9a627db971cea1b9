package discord_test

import (
	"testing"
	"time"

	"github.com/rouse/rouse/internal/channel"
	"github.com/rouse/rouse/internal/testkit/discordapi"
	"github.com/rouse/rouse/internal/testkit/expect"
)

func TestASessionIsResumedUnlessDiscordHasEndedIt(t *testing.T) {
	type server = *discordapi.Server
	closeWith := func(code int) func(server) { return func(s server) { s.Close(code) } }
	for name, tt := range map[string]struct {
		end     func(server)
		says    string
		resumes bool
	}{
		"dropped":              {server.Disconnect, "lost", true},
		"asked to reconnect":   {func(s server) { s.Signal(7, nil) }, "new connection", true},
		"invalid, resumable":   {func(s server) { s.Signal(9, true) }, "new connection", true},
		"an unknown error":     {closeWith(4000), "4000", true},
		"rate limited":         {closeWith(4008), "4008", true},
		"invalid":              {func(s server) { s.Signal(9, false) }, "ended the session", false},
		"a wrong token":        {closeWith(4004), "reset the token", false},
		"a wrong sequence":     {closeWith(4007), "4007", false},
		"timed out":            {closeWith(4009), "4009", false},
		"shards are required":  {closeWith(4011), "4011", false},
		"an intent is refused": {closeWith(4014), "Message Content Intent", false},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			c := w.connect()
			tt.end(w.api)
			expect.Error(t, c.ended(), tt.says)
			expect.Equal(t, "it waits before the next session", channel.Verdict(c.ended()).RetryAfter >= 5*time.Second, !tt.resumes)
			w.say(w.direct, "meanwhile")
			w.connect()
			w.say(w.direct, "later")
			w.wantNext("meanwhile", "later")
			counts := w.api.Counted(nil)
			expect.Equal(t, "identifies and resumes", []int{counts.Identifies, counts.Resumes}, map[bool][]int{true: {1, 1}, false: {2, 0}}[tt.resumes])
		})
	}
}

func TestASessionThatHasTimedOutIsReplacedAndNothingIsLost(t *testing.T) {
	w := newWorld(t)
	w.connect().stop()
	w.api.EndSessions()
	w.say(w.direct, "meanwhile")
	expect.Error(t, w.refused(), "ended the session")
	w.connect()
	w.wantNext("meanwhile")
}

func TestAConnectionThatIsOpenAndDeadIsGivenUpAndResumed(t *testing.T) {
	w := newWorld(t)
	w.api.Set(func(s *discordapi.Settings) { s.Heartbeat = 500 * time.Millisecond })
	c := w.connect()
	w.api.Stall()
	command := w.api.Command(w.direct, w.Operator, "status") // which no history holds
	expect.Error(t, c.ended(), "heartbeats")

	w.api.Set(func(s *discordapi.Settings) { s.Heartbeat = time.Hour })
	w.connect()
	expect.Equal(t, "the command", w.next().Command, "status")
	w.api.Answered(command)
	expect.Equal(t, "identifies", w.api.Counted(nil).Identifies, 1)
}

func TestAHeartbeatIsSentWhenDiscordAsks(t *testing.T) {
	w := newWorld(t)
	w.api.Set(func(s *discordapi.Settings) { s.Heartbeat = 1000 * time.Hour })
	w.connect()
	w.api.Signal(1, nil)
	w.api.Counted(func(c discordapi.Counts) bool { return c.Heartbeats == 1 })
}

func TestRestartsNeverUseUpTheSessionsOfADay(t *testing.T) {
	w := newWorld(t)
	w.api.Set(func(s *discordapi.Settings) { s.StartsLeft = 201 })
	c := w.connect()
	w.api.Disconnect()
	_ = c.ended()
	w.connect().stop() // to resume costs none

	for left, want := range map[int]time.Duration{200: 4 * time.Hour / 190, 10: 4 * time.Hour, 0: 4 * time.Hour} {
		w.api.Set(func(s *discordapi.Settings) { s.StartsLeft = left })
		w.restart()
		err := w.refused()
		if expect.Error(t, err, "more sessions today"); (channel.Verdict(err).RetryAfter - want).Abs() > 30*time.Second {
			t.Errorf("with %d left it waits %v, want %v", left, channel.Verdict(err).RetryAfter, want)
		}
	}
	expect.Equal(t, "identifies", w.api.Counted(nil).Identifies, 1)
	w.api.Set(func(s *discordapi.Settings) { s.StartsLeft = 1000 })
	w.connect()
}

func TestTheContentIntentIsNeededOnlyForChannelsAndItsLackLosesNothing(t *testing.T) {
	w := newWorld(t)
	w.cfg.Chats[0].Listen = "always"
	w.restart()
	w.connect().stop()
	w.api.Set(func(s *discordapi.Settings) { s.MessageContent = false })
	w.say(w.Group, "meanwhile")
	w.restart()
	expect.Error(t, w.refused(), "Message Content Intent")
	expect.Equal(t, "identifies", w.api.Counted(nil).Identifies, 1)

	chats := w.cfg.Chats
	w.cfg.Chats = nil
	w.restart()
	c := w.connect()
	w.say(w.direct, "direct")
	w.wantNext("direct")
	c.stop()

	w.api.Set(func(s *discordapi.Settings) { s.MessageContent = true })
	w.cfg.Chats = chats
	w.restart()
	w.connect()
	w.wantNext("meanwhile")
}
