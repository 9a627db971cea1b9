package replay

import (
	"errors"
	"slices"
	"time"

	"github.com/rouse/rouse/internal/event"
	"github.com/rouse/rouse/internal/rules/settle"
	"github.com/rouse/rouse/internal/rules/state"
	transcripts "github.com/rouse/rouse/internal/rules/transcript"
	"github.com/rouse/rouse/wake"
)

// engineActions are what the engine's loops do.
func (p *player) engineActions() []action {
	return []action{
		{24, p.advance},
		{20, p.settle},
		{3, p.join},
		{3, p.recordProgress},
		{3, p.endWorker},
		{8, p.deliver},
		{1, p.alert},
		{1, p.prune},
	}
}

// take removes any one of a list, which must not be empty.
func take[T any](p *player, list *[]T) T {
	i := p.rand.IntN(len(*list))
	taken := (*list)[i]
	*list = slices.Delete(*list, i, i+1)
	return taken
}

func (p *player) advance() {
	slots := pick(p, 0, 1, 1, 3, 3)
	p.write("Advance with %d slots", slots)(p.store.Advance(p.ctx, slots))
}

func (p *player) settle() {
	if len(p.claims) == 0 {
		return
	}
	c := take(p, &p.claims)
	o := settle.Outcome{Claim: c, Status: event.Gated, Reason: "the check printed nothing"}
	if c.Schedule.Check == nil || p.oneIn(2) {
		o = p.run(c)
	}
	if o.Status == event.Failed {
		p.failed = append(p.failed, c.ID)
	}
	for range pick(p, 1, 1, 1, 2) { // as when the first one's commit was not acknowledged
		p.write("Settle %d as %s, with %d requests", c.ID, o.Status, len(o.Requests))(p.store.Settle(p.ctx, o))
	}
}

// run takes a turn up to its settle.
func (p *player) run(c state.Claim) settle.Outcome {
	o := settle.Outcome{
		Claim: c, Status: pick(p, event.OK, event.OK, event.OK, event.OK, event.Failed, event.Failed, event.Interrupted), Prompt: p.text(),
		Reply: wake.Reply{
			Answer: pick(p, p.text(), p.text(), "NO_REPLY"), Context: pick(p, nil, []byte{}, []byte(p.text()), []byte{0, 0xff, '\\'}),
			Usage: wake.Usage{InputTokens: pick[int64](p, 0, 60, 60, 1<<33), OutputTokens: 40, USD: pick(p, 0, 0.125, 0.25)}, // exact in binary, since each database sums in its own way
		},
		Calls: pick(p, nil, []state.Call{{Tool: "bash", Input: p.text()}}), Notices: pick(p, nil, nil, nil, []string{p.text()}),
	}
	o.Transcript = pick(p, transcripts.Part{}, p.newPart())
	if c.Schedule.Check != nil {
		o.Seen = pick(p, "one", "two")
		p.write("Pass %d", c.ID)(p.store.StartAfterCheck(p.ctx, c))
	}
	p.read("Snapshot %d", c.ID)(p.store.Snapshot(p.ctx, c))
	if o.Status != event.OK {
		o.Reason, o.Log, o.TooLong = p.text(), pick(p, "", p.text()), o.Status == event.Failed && p.oneIn(5)
	}
	if o.Status == event.Failed && !o.TooLong && p.oneIn(4) {
		o.Refusal = state.Refusal{Kind: event.ProviderLimit, Until: pick(p, time.Time{}, c.StartedAt.Add(p.seconds(200)))}
	}
	for range p.rand.IntN(4) {
		o.Requests = append(o.Requests, p.newRequest(c.Agent.ID))
	}
	return o
}

// newPart returns one of two that may stand at the start of a transcript.
func (p *player) newPart() transcripts.Part {
	return transcripts.Part{From: p.rand.IntN(2), Steps: []transcripts.Step{{Kind: transcripts.Said, Text: p.text()}}}
}

func (p *player) recordProgress() {
	if len(p.claims) > 0 {
		c := pick(p, p.claims...)
		progress := state.Progress{Prompt: p.text(), Calls: []state.Call{{Tool: "bash", Input: p.text()}}, Transcript: p.newPart()}
		p.write("RecordProgress %d", c.ID)(p.store.RecordProgress(p.ctx, c, progress))
	}
}

func (p *player) join() {
	if len(p.steers) == 0 {
		return
	}
	steer := take(p, &p.steers)
	if i := slices.IndexFunc(p.claims, func(c state.Claim) bool { return c.ID == steer.Turn }); i >= 0 {
		p.write("TakeSteer %d in turn %d", steer.Message.ID, steer.Turn)(p.store.TakeSteer(p.ctx, p.claims[i], steer.Message))
	}
}

func (p *player) endWorker() {
	if len(p.workers) > 0 {
		w := take(p, &p.workers)
		p.write("EndWorker %d", w.ID)(p.store.EndWorker(p.ctx, w, "exited with status 0", p.text()))
	}
}

func (p *player) deliver() {
	pending := p.deliveries(pick(p, addresses...), state.Pending)
	if len(pending) == 0 {
		return
	}
	failure := errors.New(p.text())
	a := pick(p, state.Attempt{}, state.Attempt{}, state.Attempt{Err: failure}, state.Attempt{Err: failure, Retry: p.seconds(60), Alert: p.oneIn(2)})
	p.write("Attempted %s: failed %t, retry in %v", pending[0].ID, a.Err != nil, a.Retry)(p.store.EndAttempt(p.ctx, pending[0], a))
}

func (p *player) alert() {
	if cause := pick(p, "disk", "mail"); p.oneIn(3) {
		p.write("Resolve %s", cause)(p.store.Resolve(p.ctx, cause))
	} else {
		p.write("Alert %s", cause)(p.store.Alert(p.ctx, event.Subject{}, cause, event.ReceivingAlert{Error: p.text()}))
	}
}

func (p *player) prune() {
	retention := pick(p, time.Minute, time.Hour, 24*time.Hour)
	for more := true; more; {
		var err error
		more, err = p.store.Prune(p.ctx, retention)
		p.write("Prune what is older than %v", retention)(more, err)
	}
}
