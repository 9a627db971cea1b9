package engine_test

import (
	"strings"
	"testing"
	"time"

	"github.com/rouse/rouse/internal/rules/relay"
	"github.com/rouse/rouse/internal/rules/schedule"
	"github.com/rouse/rouse/internal/text/when"
	"github.com/rouse/rouse/wake"
)

func TestASilenceWordIsNeverSent(t *testing.T) {
	const nothingToAdd = "(a had nothing to add.)"
	for name, c := range map[string]struct {
		to    wake.Address
		trust wake.Trust // of who wrote, if anyone did
		want  string
	}{
		"the operator in private":  {"sms:me", wake.Operator, nothingToAdd},
		"the operator in a group":  {"sms:group", wake.Operator, ""},
		"a participant in a group": {"sms:group", wake.Participant, ""},
		"a job, in private":        {"sms:me", "", ""},
		"a job, in a group":        {"sms:group", "", ""},
	} {
		t.Run(name, func(t *testing.T) {
			for _, word := range []string{"NO_REPLY", "**NO_REPLY**", `"[silent]"`, "<think>Nothing new.</think>HEARTBEAT_OK."} {
				p := &phone{}
				live(t, withPhone(p), func(w *world) {
					if c.trust == "" {
						w.book(wake.Schedule{Channel: c.to}, hourly)
						w.pass(time.Hour)
					} else {
						w.send(wake.Message{Channel: c.to, Trust: c.trust, Body: "Thanks."})
					}
					w.turn().answer(word)
					if w.pass(time.Second); p.got(c.to) != c.want {
						w.Errorf("for %s the phone got %q", word, p.got(c.to))
					}
				})
			}
		})
	}
}

func TestAMessageThatWaitedOnItsChannelSaysWhenItWasWritten(t *testing.T) {
	for age, believed := range map[time.Duration]bool{6 * time.Hour: true, -time.Hour: false, 9000 * time.Hour: false} {
		live(t, withPhone(&phone{}), func(w *world) {
			m := wake.Message{Agent: "a", Channel: "sms:me", Trust: wake.Operator, Body: "Remind me in ten minutes."}
			w.must(w.Inbox().Receive(w.Context(), relay.Arrival{Message: m, Written: time.Now().Add(-age)}))
			if got := w.turn().Prompt; strings.Contains(got, "written") != believed || believed && !strings.Contains(got, "written 6h ago") {
				w.Errorf("written %v ago:\n%s", age, got)
			}
		})
	}
}

func TestASchedulesPromptGivesTheDateInItsOwnZone(t *testing.T) {
	seoul, err := when.Zone("Asia/Seoul")
	if err != nil {
		t.Fatal(err)
	}
	live(t, func(w *world) { w.setup.Zone = seoul }, func(w *world) { // it is 2000-01-01 09:00 there
		w.book(wake.Schedule{TimeZone: "America/Lima"}, schedule.Typed{Cron: "0 20 * * *"})
		w.pass(time.Hour)
		turn := w.turn()
		w.wantIn(turn.Prompt, "It is now Fri 1999-12-31 20:00:00 -05 (America/Lima).")
		turn.answer("done")
		w.say("Hello.")
		w.wantIn(w.turn().Prompt, "It is now Sat 2000-01-01 10:00:00 KST (Asia/Seoul).")
	})
}
