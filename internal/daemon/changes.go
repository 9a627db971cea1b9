package daemon

import (
	"maps"
	"reflect"
	"slices"

	"github.com/rouse/rouse/internal/api"
	"github.com/rouse/rouse/internal/config"
	"github.com/rouse/rouse/internal/event"
	"github.com/rouse/rouse/internal/rules/calendar"
	"github.com/rouse/rouse/wake"
)

// A version is what was in force before a reload, or is after it.
type version struct {
	*wiring
	roster map[string]wake.Agent
}

// agent returns what the config said of an agent, without its schedules.
func (v version) agent(id string) config.Agent {
	agent := v.roster[id]
	agent.Runner, agent.Shell = nil, nil
	return config.Agent{Agent: agent, Launch: v.agents[id].launch}
}

// changes lists what a reload has done: to the settings and the agents, going by
// the two versions, and to the schedules, going by the events of its commit.
func changes(old, next version, done []event.Event) api.Reloaded {
	r := api.Reloaded{Added: []api.Change{}, Changed: changedSettings(old.config, next.config), Removed: []api.Change{}}
	renamed := map[string]bool{}
	for _, e := range done {
		if fact, ok := e.Fact.(event.Renamed); ok && e.Schedule == "" {
			renamed[fact.From], renamed[fact.To] = true, true
			r.Changed = append(r.Changed, api.Change{Kind: "agent", ID: e.Agent, Detail: e.Text})
		}
	}
	for _, id := range slices.Sorted(maps.Keys(next.agents)) {
		switch _, had := old.agents[id]; {
		case renamed[id]:
		case !had:
			r.Added = append(r.Added, api.Change{Kind: "agent", ID: id})
		case !reflect.DeepEqual(old.agent(id), next.agent(id)):
			r.Changed = append(r.Changed, api.Change{Kind: "agent", ID: id})
		}
	}
	for _, id := range slices.Sorted(maps.Keys(old.agents)) {
		if _, has := next.agents[id]; !has && !renamed[id] {
			r.Removed = append(r.Removed, api.Change{Kind: "agent", ID: id})
		}
	}
	for _, e := range done {
		change := api.Change{Kind: "schedule", ID: e.Schedule, Detail: e.Text}
		switch e.Fact.(type) {
		case event.Scheduled, event.Adopted, event.Returned, event.NeverAhead:
			r.Added = addChange(r.Added, change)
		case event.Edited, event.Rezoned, event.Renamed:
			r.Changed = addChange(r.Changed, change)
		case event.Withdrawn:
			r.Removed = addChange(r.Removed, change)
		}
	}
	return r
}

// addChange adds a change to a schedule, and joins it to the one before if that is to the same.
func addChange(list []api.Change, c api.Change) []api.Change {
	switch last := len(list) - 1; {
	case c.ID == "":
		return list
	case last >= 0 && list[last].ID == c.ID:
		list[last].Detail += "; " + c.Detail
		return list
	}
	return append(list, c)
}

func changedSettings(a, b config.Config) []api.Change {
	differs := map[string]bool{
		"timeZone": a.Zone.String() != b.Zone.String(), "alerts": a.Alerts != b.Alerts, "concurrency": a.Concurrency != b.Concurrency,
		"retention": a.Retention != b.Retention, "listen": a.Listen != b.Listen, "channels.listen": a.ChannelsListen != b.ChannelsListen,
		"backups": a.Backups != b.Backups, "heartbeat": !reflect.DeepEqual(a.Heartbeat, b.Heartbeat),
		"calendars": !maps.EqualFunc(a.Calendars, b.Calendars, (*calendar.Calendar).Equal),
	}
	before := map[string]any{}
	for _, c := range a.Channels {
		before[c.Kind], differs["channels."+c.Kind] = c.Settings, true // unless it is still there
	}
	for _, c := range b.Channels {
		differs["channels."+c.Kind] = !reflect.DeepEqual(before[c.Kind], c.Settings)
	}
	changed := []api.Change{}
	for _, key := range slices.Sorted(maps.Keys(differs)) {
		if differs[key] {
			changed = append(changed, api.Change{Kind: "setting", ID: key})
		}
	}
	return changed
}
