package demo

import (
	"strings"
	"testing"
	"time"

	"github.com/rouse/rouse/internal/api"
)

func at(second int) api.Time { return api.Time{Time: time.Unix(int64(second), 0)} }

func asTold() record {
	r := record{
		approved: at(3).Time, killed: at(5).Time, restarted: at(8).Time,
		ran: []time.Time{at(4).Time}, refused: []string{"cat passwords.txt"}, schedules: []api.Schedule{{ID: "demo/notes"}},
	}
	for i, times := range []struct{ due, started int }{{1, 1}, {2, 2}, {7, 9}, {10, 10}, {11, 11}, {11, 13}} {
		r.turns = append(r.turns, api.Turn{
			ID: int64(i + 1), Status: expected[i].status, Attempt: 1, StartedAt: at(times.started),
			Messages: []api.Message{{Body: expected[i].prompt, DueAt: at(times.due)}},
		})
	}
	return r
}

func TestOnlyARecordThatBearsOutTheStoryPasses(t *testing.T) {
	if err := asTold().check(); err != nil {
		t.Fatal(err)
	}
	for want, spoil := range map[string]func(*record){
		"has 2 turns":               func(r *record) { r.turns = r.turns[:2] },
		"has 7 turns":               func(r *record) { r.turns = append(r.turns, r.turns[2]) },
		"turn 3 was not woken":      func(r *record) { r.turns[2].Messages = r.turns[1].Messages },
		"turn 2 ended as failed":    func(r *record) { r.turns[1].Status = "failed" },
		"before it was due":         func(r *record) { r.turns[0].StartedAt = at(0) },
		"without an approval":       func(r *record) { r.approved = at(5).Time },
		"was not refused":           func(r *record) { r.refused = nil },
		"while the daemon was dead": func(r *record) { r.killed = at(8).Time },
		"by the new daemon":         func(r *record) { r.turns[2].StartedAt = at(7) },
		"used up an attempt":        func(r *record) { r.turns[5].Attempt = 2 },
		"is still booked":           func(r *record) { r.schedules = append(r.schedules, api.Schedule{ID: "demo/wake"}) },
	} {
		r := asTold()
		spoil(&r)
		if err := r.check(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}
