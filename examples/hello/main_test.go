package main

import (
	"path/filepath"
	"testing"
	"testing/synctest"
	"time"

	"github.com/rouse/rouse"
	"github.com/rouse/rouse/wake"
)

func TestAMessageIsAnswered(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		if answer, err := ask(filepath.Join(t.TempDir(), "rouse.db"), "Say hello."); answer != "Done: Say hello." || err != nil {
			t.Errorf("got %q, %v", answer, err)
		}
	})
}

func TestADailyBriefingRunsSevenTimesInAWeek(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		briefing := wake.Schedule{Kind: wake.Cron, Expression: "0 9 * * *", Body: "Brief me."}
		engine, err := rouse.Open(t.Context(), rouse.Options{
			Database: filepath.Join(t.TempDir(), "rouse.db"),
			TimeZone: time.UTC,
			Agents:   []wake.Agent{{ID: "helper", Runner: parrot{}, Schedules: []wake.Schedule{briefing}}},
		})
		if err != nil {
			t.Fatal(err)
		}
		defer engine.Close(t.Context())

		time.Sleep(7 * 24 * time.Hour) // the bubble's clock jumps ahead
		synctest.Wait()                // until all that is due has been done

		turns := 0
		for turn, err := range engine.Turns(t.Context(), "helper", 0) {
			if turns++; err != nil || turn.Answer != "Done: Brief me." {
				t.Errorf("got %q, %v", turn.Answer, err)
			}
		}
		if turns != 7 {
			t.Errorf("got %d turns, want 7", turns)
		}
	})
}
