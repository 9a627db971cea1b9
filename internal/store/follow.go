package store

import (
	"context"
	"fmt"
	"strings"

	"github.com/rouse/rouse/internal/rules/fire"
	"github.com/rouse/rouse/internal/rules/schedule"
	"github.com/rouse/rouse/internal/rules/state"
	"github.com/rouse/rouse/internal/store/db"
	"github.com/rouse/rouse/internal/store/table"
	"github.com/rouse/rouse/internal/text/refusal"
	"github.com/rouse/rouse/wake"
)

// fireFollowers fires the schedules that follow those whose occurrences have ended.
func (t *tx) fireFollowers(ends []state.LeaderEnd) {
	leaders := db.Map(ends, func(c state.LeaderEnd) string { return c.Leader })
	follows := `follows <> '' AND follows` + t.OneOf(`$1`, len(leaders))
	agents := db.Column[string](t.Rows(`SELECT agent FROM schedules WHERE `+follows, leaders))
	if len(agents) == 0 {
		return
	}
	if t.Shared() { // If two commits come to wait for each other here, PostgreSQL ends one, and it is tried again.
		t.Exec(`SELECT count(*) FROM (SELECT FROM agents WHERE id`+t.OneOf(`$1`, len(agents))+` ORDER BY id FOR UPDATE) AS locked`, agents)
	}
	s, followers := t.newSet(), table.Schedules(t.Query, follows+` ORDER BY key`, leaders)
	t.loadSchedules(s, followers...)
	byLeader := map[string][]int64{}
	for _, e := range followers {
		byLeader[e.Follows] = append(byLeader[e.Follows], e.Key)
	}
	for _, c := range ends {
		for _, key := range byLeader[c.Leader] {
			fire.Follower(s, s.Schedule(key), c)
		}
	}
	t.apply(s)
}

// addFollower is [Store.AddSchedule] for a follower. It has the whole store locked, so that no two close a cycle together.
func (s *Store) addFollower(ctx context.Context, request *adding) error {
	return s.writeAll(ctx, func(t *tx) (err error) {
		if request.wanted.Follows, err = t.findLeader(request.wanted.Schedule); err == nil {
			t.addAll([]*adding{request})
		}
		return err
	})
}

// findLeader returns the id, as it is stored, of the schedule that a follower names. It refuses one that cannot be followed.
func (t *tx) findLeader(follower wake.Schedule) (string, error) {
	agent, name, _ := strings.Cut(follower.Follows, "/")
	leader, err := table.FindSchedule(t.Query, agent, name)
	if err == nil && leader.ByAgent {
		err = fmt.Errorf("%s is the agent's own, and only the operator's schedules can be followed", leader.ID())
	}
	if err != nil {
		return "", refusal.Field("follows", err)
	}
	follower.Follows = leader.ID()
	return leader.ID(), schedule.CheckCycle(follower, t.leaderOf)
}

func (t *tx) leaderOf(id string) (leader string) {
	agent, name, _ := strings.Cut(id, "/")
	t.Row(`SELECT follows FROM schedules WHERE agent = $1 AND name = $2 AND left_at IS NULL`, agent, name)(&leader)
	return leader
}

// checkCycles refuses declared schedules, which are stored by now, if one has come to follow itself.
func (t *tx) checkCycles(agents []string, declared Declared) error {
	for _, id := range agents {
		for _, e := range declared[id].Schedules {
			if err := schedule.CheckCycle(e.Schedule, t.leaderOf); err != nil {
				return fmt.Errorf("the config's schedule %s: %w", e.ID(), err)
			}
		}
	}
	return nil
}
