package daemon

import (
	"fmt"
	"testing"
	"time"

	"github.com/rouse/rouse/internal/config"
	"github.com/rouse/rouse/internal/rules/schedule"
	"github.com/rouse/rouse/internal/testkit/expect"
	"github.com/rouse/rouse/internal/text/secret"
)

func TestAReloadNamesTheSettingsThatItChanged(t *testing.T) {
	with := func(n int) config.Config {
		return config.Config{
			Zone: time.UTC, Concurrency: n, Backups: config.Backups{Keep: n},
			Heartbeat: config.Heartbeat{URL: secret.New(fmt.Sprint("https://example.com/", n))},
			Calendars: schedule.Calendars{"work": {KnownUntil: time.Unix(int64(n), 0)}},
		}
	}
	var names []string
	for _, change := range changedSettings(with(1), with(2)) {
		names = append(names, change.ID)
	}
	expect.Equal(t, "changed", names, []string{"backups", "calendars", "concurrency", "heartbeat"})
	expect.Equal(t, "changes to the same settings", len(changedSettings(with(1), with(1))), 0)
}
