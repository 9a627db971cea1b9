package replay

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/rouse/rouse/internal/rules/inbox"
	"github.com/rouse/rouse/internal/rules/schedule"
	"github.com/rouse/rouse/internal/rules/state"
	"github.com/rouse/rouse/internal/store"
	"github.com/rouse/rouse/internal/store/history"
	"github.com/rouse/rouse/wake"
)

// operatorActions are what people do. Many name something that is not there, and are refused.
func (p *player) operatorActions() []action {
	return []action{
		{14, p.receive},
		{3, p.addSchedule},
		{2, p.pauseSchedule},
		{1, p.pauseUntil},
		{1, p.editSchedule},
		{1, p.unschedule},
		{2, p.fire},
		{2, p.reconcile},
		{1, p.rename},
		{1, func() { p.write("Resync")(p.store.Resync(p.ctx)) }},
		{1, func() { p.setAgent(p.someAgent()) }},
		{1, p.removeAgent},
		{1, p.pauseAgent},
		{1, p.stop},
		{2, p.retry},
		{1, p.dismiss},
		{1, p.seeAlerts},
		{1, p.clear},
		{2, p.fork},
		{1, p.redeliver},
	}
}

// presentAgent returns one of the config's. The engine lets no other get as far as most calls.
func (p *player) presentAgent() string { return pick(p, slices.Sorted(maps.Keys(p.config))...) }

func (p *player) receive() {
	m := wake.Message{
		Agent: p.presentAgent(), Source: wake.User, Channel: p.someChannel(), Thread: pick(p, "", "t1", "<2@example.com>"), Body: p.text(),
		Trust: pick(p, wake.Operator, wake.Operator, wake.Participant, wake.Public), Sender: pick(p, "", "Zoë"), Enclosed: pick(p, "", "", p.text()),
		Key: pick(p, "", "", fmt.Sprint("key ", p.rand.IntN(6))),
	}
	if len(p.claims) > 0 && p.oneIn(3) {
		c := pick(p, p.claims...)
		m.Agent, m.Channel, m.Trust, m.Steer = c.Agent.ID, c.Batch[0].Channel, wake.Operator, true
	}
	a := store.Arrival{Message: inbox.Message{Message: m, Conversation: conversationOf(m.Channel)}}
	if p.oneIn(4) {
		a.Source, a.Cursor = cursorSource, fmt.Sprint(p.texts)
	}
	if p.oneIn(12) {
		a.Dropped = "the sender is unknown"
	}
	p.write("Receive %.8q for %s on %s", m.Body, m.Agent, m.Channel)(p.store.Receive(p.ctx, a))
	if m.Steer && p.oneIn(2) { // its turn would mostly be over before chance got to it
		p.join()
	}
}

func (p *player) addSchedule() {
	s := p.newSchedule(p.presentAgent(), pick(p, scheduleNames...), schedule.Operator)
	p.write("AddSchedule %s (%s)", s.ID(), schedule.Trigger(s.Schedule))(p.store.AddSchedule(p.ctx, s))
}

func (p *player) someSchedule() schedule.Record {
	if stored := p.schedules(); len(stored) > 0 && !p.oneIn(10) {
		return pick(p, stored...)
	}
	return schedule.Record{Schedule: wake.Schedule{Agent: p.someAgent(), Name: pick(p, scheduleNames...)}}
}

func (p *player) pauseSchedule() {
	s := p.someSchedule()
	p.write("PauseSchedule %s %t", s.ID(), !s.Paused)(p.store.PauseSchedule(p.ctx, s.Agent, s.Name, !s.Paused))
}

func (p *player) pauseUntil() {
	s, until := p.someSchedule(), p.now().Add(p.seconds(120)).Truncate(time.Microsecond)
	if id := p.presentAgent(); p.oneIn(4) {
		p.write("PauseAgentUntil %s", id)(p.store.PauseAgentUntil(p.ctx, id, until))
	} else {
		p.write("PauseScheduleUntil %s", s.ID())(p.store.PauseScheduleUntil(p.ctx, s.Agent, s.Name, until))
	}
}

func (p *player) editSchedule() {
	s, body := p.someSchedule(), p.text()
	edit := schedule.Edit{Typed: pick(p, schedule.Typed{}, schedule.Typed{Cron: p.newCron()}, schedule.Typed{After: "1m"}), Change: func(s *wake.Schedule) error {
		s.Body = body
		return nil
	}}
	p.write("EditSchedule %s", s.ID())(p.store.EditSchedule(p.ctx, s.Agent, s.Name, func(e schedule.Record, now time.Time) (schedule.Record, error) {
		return e.Edited(edit, zone, nil, now)
	}))
}

func (p *player) unschedule() {
	s := p.someSchedule()
	p.write("Unschedule %s", s.ID())(p.store.Unschedule(p.ctx, s.Agent, s.Name))
}

func (p *player) fire() {
	s := p.someSchedule()
	p.write("Fire %s", s.ID())(p.store.Fire(p.ctx, s.Agent, s.Name))
}

func (p *player) reconcile() {
	id := p.someAgent()
	switch d, present := p.config[id]; {
	case present && len(p.config) > 1 && p.oneIn(4):
		delete(p.config, id)
	case present && len(d.Schedules) > 0 && p.oneIn(2):
		d.Schedules = slices.Clone(d.Schedules)
		d.Schedules[0].Body, d.Schedules[0].Jitter = p.text(), pick(p, 0, 20*time.Second)
		p.config[id] = d
	default:
		p.config[id] = p.newAgent(id)
	}
	p.write("Reconcile, with a change to %s", id)(p.store.Reconcile(p.ctx, policy(), p.config))
}

// rename has an agent take over the past of another, or a schedule that of its former name.
func (p *player) rename() {
	from, to, next := p.someAgent(), p.presentAgent(), maps.Clone(p.config)
	d := next[to]
	if from != to {
		d.Agent.RenamedFrom = from
		delete(next, from)
	} else if len(d.Schedules) > 0 {
		d.Schedules = slices.Clone(d.Schedules)
		d.Schedules[0].Name, d.Schedules[0].RenamedFrom = pick(p, "c1", "C1", "c3", "x1"), d.Schedules[0].Name
	}
	next[to] = d
	done, err := p.store.Reconcile(p.ctx, policy(), next)
	p.write("Reconcile, with a renaming from %s to %s", from, to)(done, err)
	if d.Agent.RenamedFrom = ""; err == nil {
		next[to], p.config = d, next
	}
}

func (p *player) setAgent(id string) {
	p.config[id] = p.newAgent(id)
	p.write("SetAgent %s", id)(p.store.SetAgent(p.ctx, p.config[id]))
}

func (p *player) removeAgent() {
	if id := p.someAgent(); len(p.config) > 1 {
		delete(p.config, id)
		p.write("RemoveAgent %s", id)(p.store.RemoveAgent(p.ctx, id))
	}
}

func (p *player) pauseAgent() {
	id, paused := p.presentAgent(), p.oneIn(3)
	p.write("PauseAgent %s %t", id, paused)(p.store.PauseAgent(p.ctx, id, paused))
}

func (p *player) stop() {
	id := p.presentAgent()
	if len(p.claims) > 0 && p.oneIn(2) {
		c := pick(p, p.claims...)
		p.write("StopTurn %d", c.ID)(p.store.StopTurn(p.ctx, c.Agent.ID, c.ID))
		return
	}
	p.write("Stop %s", id)(p.store.Stop(p.ctx, id))
}

func (p *player) retry() {
	turn := p.rand.Int64N(p.lastTurn + 2)
	if len(p.failed) > 0 && !p.oneIn(5) {
		turn = pick(p, p.failed[max(len(p.failed)-3, 0):]...)
	}
	p.write("Retry %d", turn)(p.store.Retry(p.ctx, turn))
}

func (p *player) dismiss() {
	id, turn := p.someAgent(), pick(p, 0, p.rand.Int64N(p.lastTurn+2))
	failed, err := p.store.History().ListTurns(p.ctx, id, true, history.Page{Limit: 3})
	p.read("ListTurns that failed")(failed.Entries, err)
	p.write("Dismiss %s %d", id, turn)(p.store.Dismiss(p.ctx, id, turn))
}

func (p *player) seeAlerts() {
	through := p.rand.Int64N(p.lastEvent + 10)
	p.write("SeeAlerts %d", through)(p.store.SeeAlerts(p.ctx, through))
	p.read("UnseenAlerts")(p.store.History().UnseenAlerts(p.ctx, 3))
}

func (p *player) clear() {
	id, name := p.presentAgent(), conversationOf(p.someChannel())
	p.write("Clear %s %s", id, name)(p.store.Clear(p.ctx, id, name))
}

func (p *player) fork() {
	id, from, to := p.presentAgent(), conversationOf(p.someChannel()), pick(p, "chat:ideas", "chat:copy")
	p.write("Fork %s %s to %s", id, from, to)(p.store.Fork(p.ctx, id, from, to, func(from, to wake.Conversation) ([]byte, error) {
		p.transcript.add(false, "the runner copies", from, to)
		return append([]byte("copy of "), from.Context...), nil
	}))
}

func (p *player) redeliver() {
	to := pick(p, addresses...)
	which := string(to)
	if kept := p.deliveries(to, state.Undelivered); len(kept) > 0 && p.oneIn(2) {
		which = pick(p, kept...).ID
	}
	p.write("Redeliver %s", which)(p.store.Redeliver(p.ctx, which))
}
