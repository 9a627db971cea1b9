package e2e

import (
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/rouse/rouse/internal/api"
	"github.com/rouse/rouse/internal/testkit/must"
	"github.com/rouse/rouse/internal/testkit/rig"
)

// A tally counts what happened under a load.
type tally map[string]int

const (
	turnsCutOff      = "turns cut off"
	turnsFailed      = "turns that failed"
	deliveriesCutOff = "deliveries cut off"
	sentTwice        = "answers that one daemon sent twice"
)

// An audit holds what came of a load to docs/guarantees.md. What was asked, thought and
// delivered it takes from the witness, and how rouse accounts for that from the API.
type audit struct {
	*load
	r      *rig.Rig
	tally  tally
	turns  []api.Turn
	events []api.Event

	kept      map[string]bool    // the replies that rouse had given up sending
	delivered map[string]arrival // the first that was taken of each reply
	order     []string           // those replies, as they came
}

// audit plays each card once more, waits until all the work is done, and checks it. The senders must have stopped.
func (l *load) audit(r *rig.Rig) tally {
	t := l.t
	a := &audit{load: l, r: r, tally: tally{}, kept: map[string]bool{}, delivered: map[string]arrival{}}
	for _, card := range slices.Compact(slices.Clone(deck)) {
		l.play(r.Client, card)
	}
	l.bot.Drained()
	tick, err := r.Client.Unschedule(t.Context(), tickID)
	must.Do(t, err)
	a.drain()
	a.turns, a.events = history(t, r), events(t, r)

	l.mu.Lock()
	defer l.mu.Unlock()
	a.checkDeliveries()
	a.checkJobs()
	a.checkFiles()
	a.checkCommands()
	a.checkTurns()
	a.checkMessages()
	a.checkTicks(tick.NextAt.Time)
	a.checkPauses()
	return a.tally
}

// drain waits until all the work is done. An answer in whose attempts the daemon kept dying is kept and alerted, and is sent again here.
func (a *audit) drain() {
	ctx, c := a.t.Context(), a.r.Client
	done := func() bool {
		a.attend(c)
		return idle(a.t, a.r)
	}
	until(a.t, a.r, "all the work is done", done)
	for _, channel := range must.Get(c.Channels(ctx)) {
		if channel.Undelivered == 0 {
			continue
		}
		for _, d := range must.Get(c.Deliveries(ctx, channel.Channel, "undelivered")) {
			a.kept[d.Text] = true
			a.tally["deliveries kept"]++
		}
		if !slices.ContainsFunc(events(a.t, a.r), func(e api.Event) bool { return e.Type == "alert" && strings.Contains(e.Text, channel.Channel) }) {
			a.t.Errorf("deliveries to %s were given up with no alert", channel.Channel)
		}
		must.Get(c.Redeliver(ctx, channel.Channel))
	}
	until(a.t, a.r, "what was kept is delivered", done)
}

// checkDeliveries holds that a repeat has the id and the channel of the first attempt. It counts the repeats that no kill explains.
func (a *audit) checkDeliveries() {
	arrivals := slices.Clone(a.arrivals)
	for _, m := range a.bot.Sent(0) {
		arrivals = append(arrivals, arrival{channel: fmt.Sprint("telegram:", m.Chat), text: replyPattern.FindString(m.Text), taken: true})
	}
	first, seen := map[string]arrival{}, map[arrival]bool{}
	for _, d := range arrivals {
		if _, ours := a.replies[d.text]; !ours {
			continue
		}
		if f, again := first[d.text]; !again {
			first[d.text] = d
		} else if a.tally[deliveriesCutOff]++; d.id != f.id || d.channel != f.channel {
			a.t.Errorf("an answer came as %+v, and again as %+v", f, d)
		}
		if seen[d] && d.connection != 0 {
			a.tally[sentTwice]++
		}
		seen[d] = true
		if d.taken && !a.delivered[d.text].taken {
			a.delivered[d.text], a.order = d, append(a.order, d.text)
		}
	}
}

// checkJobs holds that each job that was accepted, or booked by a turn that succeeded, has one
// answer, where it was asked for. One whose request failed may have none, and no other is ever run.
func (a *audit) checkJobs() {
	owed, answers := maps.Clone(a.given), map[string][]string{}
	for name, d := range a.delivered {
		for _, job := range a.replies[name].booked {
			owed[job] = request{channel: d.channel, accepted: true}
		}
		for _, job := range a.replies[name].jobs {
			answers[job] = append(answers[job], name)
		}
	}
	for job := range a.shown {
		r, ok := owed[job]
		if !ok {
			a.t.Errorf("%s was run, though no turn that succeeded has booked it", job)
			continue
		}
		owed[job] = request{channel: r.channel, accepted: true} // it was stored, whatever its sender heard
	}
	for job, r := range owed {
		switch got := answers[job]; {
		case !r.accepted:
			a.tally["requests that failed"]++
		case len(got) != 1:
			a.t.Errorf("%s has the answers %q, want one", job, got)
		case a.delivered[got[0]].channel != r.channel:
			a.t.Errorf("%s was asked for on %s, and answered as %+v", job, r.channel, a.delivered[got[0]])
		default:
			kind, _, _ := strings.Cut(job, "-")
			a.tally["jobs"]++
			a.tally["jobs: "+kind]++
		}
	}
}

// checkFiles holds that each file came back whole.
func (a *audit) checkFiles() {
	got := map[string][]string{}
	for _, m := range a.bot.Sent(0) {
		got[m.FileName] = append(got[m.FileName], m.File)
	}
	for job := range a.shown {
		if strings.HasPrefix(job, "file-") {
			if name, content := fileOf(job); !slices.Equal(slices.Compact(got[name]), []string{content}) {
				a.t.Errorf("the file of %s did not come back as it was sent; %d of its name came", job, len(got[name]))
			}
		}
	}
}

// checkCommands holds that no command ran twice, that a worker ran only if its turn succeeded, and a shell only if it was approved.
func (a *audit) checkCommands() {
	runs := map[string]int{}
	for command := range strings.FieldsSeq(string(must.Get(os.ReadFile(a.commands)))) {
		runs[command]++
	}
	for command, n := range runs {
		if allowed := a.approved[command] || a.shown[strings.Replace(command, "spawned", "worker", 1)]; n > 1 || !allowed {
			a.t.Errorf("%s ran %d times; allowed: %v", command, n, allowed)
		}
	}
	for name := range a.delivered {
		for _, command := range a.replies[name].commands {
			if a.approved[command] && runs[command] == 0 {
				a.t.Errorf("%s was approved, and its turn ended without it", command)
			}
		}
	}
	a.tally["commands"] = len(runs)
}

// checkTurns holds that each turn ended once, and that the answers which arrived are those of the turns that succeeded, in their order.
func (a *audit) checkTurns() {
	type record struct{ started, ended, delivered int }
	records, endedAt := map[int64]record{}, map[int64]int64{}
	for _, e := range a.events {
		r := records[e.Turn]
		switch {
		case e.Type == "started":
			r.started++
		case e.Type == "ended":
			r.ended, endedAt[e.Turn] = r.ended+1, e.ID
		case e.Type == "delivered" && strings.HasPrefix(e.Text, "answer"):
			r.delivered++
		}
		records[e.Turn] = r
	}
	answered := map[string]api.Turn{}
	for _, turn := range a.turns {
		want := record{started: 1, ended: 1}
		switch a.tally["turns"]++; {
		case turn.Crashed:
			a.tally[turnsCutOff]++
		case turn.Status == "ok":
			want.delivered, answered[turn.Answer] = 1, turn
			a.checkAnswer(turn)
		case turn.Status != "interrupted":
			a.tally[turnsFailed]++
			a.t.Logf("turn %d ended as %s: %s", turn.ID, turn.Status, turn.Reason)
		}
		if records[turn.ID] != want {
			a.t.Errorf("turn %d is %s, and has the events %+v", turn.ID, turn.Status, records[turn.ID])
		}
	}
	latest := map[string]int64{} // by agent and channel
	for _, name := range a.order {
		turn, ok := answered[name]
		switch lane := turn.Agent + " " + a.delivered[name].channel; {
		case !ok:
			a.t.Errorf("%s was delivered, and is the answer of no turn that succeeded", name)
		case a.kept[name]:
		case endedAt[turn.ID] < latest[lane]:
			a.t.Errorf("%s, of turn %d, arrived after the answer of a later turn", name, turn.ID)
		default:
			latest[lane] = endedAt[turn.ID]
		}
	}
}

// checkAnswer holds that a turn's answer has arrived, and that its transcript has each call that the model made.
func (a *audit) checkAnswer(turn api.Turn) {
	r, ours := a.replies[turn.Answer]
	if ours && !a.delivered[turn.Answer].taken {
		a.t.Errorf("%s, of turn %d, never arrived", turn.Answer, turn.ID)
	}
	if r.calls > 0 {
		steps := must.Get(a.r.Client.Transcript(a.t.Context(), turn.ID, 0, false)).Steps
		if calls := slices.DeleteFunc(steps, func(s api.Step) bool { return s.Kind != "call" }); len(calls) != r.calls {
			a.t.Errorf("the model made %d calls in turn %d, whose transcript has %+v", r.calls, turn.ID, calls)
		}
	}
}

// checkMessages holds that each message was settled once, or else recorded as skipped.
func (a *audit) checkMessages() {
	fates := map[int64]int{}
	for _, turn := range a.turns {
		for _, m := range turn.Messages {
			if turn.Status == "ok" {
				fates[m.ID]++
			}
		}
	}
	posted := slices.Clone(a.fired)
	for _, e := range a.events {
		switch {
		case e.Type == "received", e.Type == "fired":
			posted = append(posted, e.Message)
		case e.Type == "skipped", e.Type == "dropped" && e.Schedule == tickID: // which the audit has removed
			fates[e.Message]++
		}
	}
	for _, id := range posted {
		if fates[id] != 1 {
			a.t.Errorf("message %d was settled %d times", id, fates[id])
		}
	}
}

// checkTicks holds that each second has one fate, from the first wakeup of the tick until it was removed.
func (a *audit) checkTicks(nextAtRemoval time.Time) {
	var next time.Time
	pass := func(occurrences int) {
		if !next.IsZero() {
			next = next.Add(time.Duration(occurrences) * time.Second)
			a.tally["occurrences"] += occurrences
		}
	}
	for _, e := range a.events {
		switch {
		case e.Schedule != tickID:
		case e.Type == "missed":
			var n int
			must.Get(fmt.Sscan(e.Text, &n))
			pass(n)
		case e.Type == "skipped" && e.Message == 0:
			pass(1)
		case e.Type == "fired":
			due := must.Get(a.r.Client.Message(a.t.Context(), e.Message)).DueAt.Time
			if !next.IsZero() && !due.Equal(next) {
				a.t.Errorf("the tick fired for %v, and the first occurrence with no fate was %v", due, next)
			}
			next = due
			pass(1)
		}
	}
	if !next.IsZero() && !next.Equal(nextAtRemoval) {
		a.t.Errorf("the tick was next due at %v, and the first occurrence with no fate was %v", nextAtRemoval, next)
	}
}

// checkPauses holds that a paused agent starts no turn.
func (a *audit) checkPauses() {
	paused := map[string]bool{}
	for _, e := range a.events {
		switch {
		case e.Type == "paused":
			paused[e.Agent] = true
			a.tally["pauses"]++
		case e.Type == "resumed":
			paused[e.Agent] = false
		case e.Type == "started" && paused[e.Agent]:
			a.t.Errorf("%s began turn %d while it was paused", e.Agent, e.Turn)
		}
	}
}
