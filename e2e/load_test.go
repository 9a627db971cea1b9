package e2e

import (
	"context"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/rouse/rouse/internal/api"
	"github.com/rouse/rouse/internal/api/client"
	"github.com/rouse/rouse/internal/testkit/botapi"
	"github.com/rouse/rouse/internal/testkit/model"
	"github.com/rouse/rouse/internal/testkit/must"
	"github.com/rouse/rouse/internal/testkit/rig"
)

// loadConfig has limits that no number of kills reaches. More agents may follow it.
const loadConfig = `
concurrency: 8
alerts: webhook:operator
defaults:
  runner: openai
  baseUrl: %[1]s/v1
  model: scripted
  contextTokens: 8000
  sandbox: none
  parallel: 3
  grants: {schedule: durable, spawn: true}
  limits:
    {attempts: 100000, retryDelay: 1s, schedules: 1000, workers: 1000, wakeupsPerDay: 100000, guestTurnsPerDay: 100000, guestTurnsPer10m: 100000}
channels:
  telegram: %[2]s
  webhooks:
    - {id: out, replyUrl: %[3]s/webhook:out}
    - {id: side, replyUrl: %[3]s/webhook:side}
    - {id: operator, replyUrl: %[3]s/webhook:operator}
agents:
  - id: a
    schedules: [{id: report, expression: "0 0 1 %[4]d *", context: fresh, channel: "webhook:side", body: REPORT}]
  - id: b
    schedules: [{id: sequel, follows: a/report, context: fresh, channel: "webhook:side", body: SEQUEL}]
  - id: halting
  - {id: careful, grants: {approve: ask}}
`

const (
	loadOperator, loadGuest, loadGroup = 11, 22, -100 // in Telegram

	tickID = "a/tick"
	// maxBacklog is how many messages may await their answer before the senders slow down.
	maxBacklog = 6
)

// deck is what the senders do, in proportion. Most are jobs, of which [witness.book] has the model's side.
var deck = strings.Fields("tick say say say say say ask ask once once chain file chat chat spawn risk limit pause report report attend attend")

// A load is people who give a daemon numbered jobs, such as say-12, and the [witness] of what comes of them.
type load struct {
	*witness
	config string
	bot    *botapi.Server

	// The witness's mutex guards these.
	random *rand.Rand
	cards  []string // what is left of the deck
}

// newLoad returns a load whose daemons need [botapi.Env].
func newLoad(t testing.TB, seed uint64) *load {
	w := newWitness(t, filepath.Join(t.TempDir(), "commands"))
	l := &load{witness: w, bot: botapi.Start(t), random: rand.New(rand.NewPCG(seed, 0)), cards: slices.Clone(deck)}
	l.bot.Open(loadOperator)
	distant := time.Now().AddDate(0, 6, 0).Month() // so that the report is never due by itself
	l.config = fmt.Sprintf(loadConfig, model.Start(t, w.think).URL, l.bot.Config("a", loadOperator, loadGroup), w.startHooks(), distant)
	return l
}

// offer has each client play the deck, whether or not its daemon is up, until stop is called.
func (l *load) offer(clients ...*client.Client) (stop func()) {
	ctx, cancel := context.WithCancel(l.t.Context())
	var senders sync.WaitGroup
	for _, c := range clients {
		senders.Go(func() {
			for ctx.Err() == nil {
				card, rest := l.draw()
				l.play(c, card) // not under ctx: a request that stop cut off could be stored after the audit has begun
				select {
				case <-ctx.Done():
				case <-l.asked:
					l.attend(c)
				case <-time.After(rest * time.Duration(len(clients))):
				}
			}
		})
	}
	stop = func() {
		cancel()
		senders.Wait()
	}
	l.t.Cleanup(stop)
	return stop
}

// draw returns the next card, and how long to rest after it.
func (l *load) draw() (card string, rest time.Duration) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(l.cards) == 0 {
		l.cards = slices.Clone(deck)
		l.random.Shuffle(len(l.cards), func(i, j int) { l.cards[i], l.cards[j] = l.cards[j], l.cards[i] })
	}
	card, l.cards = l.cards[0], l.cards[1:]
	if rest = time.Duration(l.random.Int64N(int64(30 * time.Millisecond))); len(l.backlog) > maxBacklog {
		rest *= 20
	}
	return card, rest
}

func (l *load) pick(options ...string) string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return options[l.random.IntN(len(options))]
}

// play does what a card says. A request that fails may or may not have taken effect.
func (l *load) play(c *client.Client, card string) {
	ctx, agent, to := l.t.Context(), l.pick("a", "b"), l.pick("webhook:out", "webhook:side")
	send := func(agent string) func(string) error {
		return func(job string) error {
			_, err := c.Send(ctx, agent, api.Send{Body: job, Channel: to})
			return err
		}
	}
	switch card {
	case "say", "ask", "spawn":
		l.give(card, to, func(job string) error { return l.queue(job, send(agent)) })
	case "risk":
		l.give(card, to, send("careful"))
	case "limit":
		l.give(card, to, send("halting"))
	case "pause":
		_ = c.Pause(ctx, "halting", true)
		l.give("say", to, send("halting"))
	case "once", "chain":
		l.give(card, to, func(job string) error {
			options := api.ScheduleOptions{Channel: &to, Fresh: new(card == "chain")}
			_, err := c.AddSchedule(ctx, api.NewSchedule{Agent: agent, Body: job, After: "1s", ScheduleOptions: options})
			return err
		})
	case "file":
		to = fmt.Sprint("telegram:", loadOperator)
		l.give(card, to, func(job string) error {
			name, content := fileOf(job)
			_, err := c.SendFiles(ctx, "a", api.Send{Body: job, Channel: to}, []client.Upload{{Name: name, Content: strings.NewReader(content)}})
			return err
		})
	case "chat":
		l.give(card, fmt.Sprint("telegram:", loadGroup), func(job string) error {
			l.bot.Say(loadGroup, loadGuest, job)
			return nil
		})
	case "report":
		if fired, _ := c.Fire(ctx, "a/report"); fired.Message != 0 {
			l.note(func() { l.fired = append(l.fired, fired.Message) })
		}
	case "tick":
		options := api.ScheduleOptions{Channel: new("webhook:out")}
		_, _ = c.AddSchedule(ctx, api.NewSchedule{Agent: "a", Name: "tick", Body: "TICK", Cron: "@every 1s", IfAbsent: true, ScheduleOptions: options})
	case "attend":
		l.attend(c)
	}
}

// give numbers a job whose answer belongs on a channel, and records whether it was accepted.
func (l *load) give(kind, channel string, send func(job string) error) {
	var job string
	l.note(func() { job = l.name(kind) })
	err := send(job)
	l.note(func() { l.given[job] = request{channel: channel, accepted: err == nil} })
}

// queue counts a job in the backlog until it is answered.
func (l *load) queue(job string, send func(job string) error) error {
	l.note(func() { l.backlog[job] = true })
	err := send(job)
	if err != nil {
		l.note(func() { delete(l.backlog, job) })
	}
	return err
}

// attend does what the operator is needed for: it approves two in three requests, and ends a pause or a provider's limit.
// What fails is left to the next call.
func (l *load) attend(c *client.Client) {
	ctx := l.t.Context()
	requests, _ := c.Approvals(ctx, "careful", false)
	for _, r := range requests {
		if r.ID%3 == 0 {
			_, _ = c.Deny(ctx, r.ID)
			continue
		}
		l.note(func() { l.approved[commandPattern.FindString(r.Input)] = true })
		_, _ = c.Approve(ctx, r.ID, api.Approve{})
	}
	agents, _ := c.Agents(ctx)
	for _, a := range agents {
		if a.Paused || a.Hold != nil {
			_ = c.Pause(ctx, a.ID, false)
		}
	}
}

// fileOf returns the file that goes with a job. It is stored in two parts, and is not text, which would join the prompt.
func fileOf(job string) (name, content string) {
	_, number, _ := strings.Cut(job, "-")
	return number + ".bin", strings.Repeat(number+"\x00", 300_000/(len(number)+1))
}

// idle reports whether nothing runs, waits, is due within the hour or is still to be delivered.
func idle(t testing.TB, r *rig.Rig) bool {
	t.Helper()
	agents, err := r.Client.Agents(t.Context())
	must.Do(t, err)
	channels, err := r.Client.Channels(t.Context()) // second, since a turn that ends adds to them
	must.Do(t, err)
	return !slices.ContainsFunc(agents, func(a api.Agent) bool {
		return a.Turn != nil || len(a.Workers) > 0 || a.Queued > 0 || !a.NextAt.IsZero() && time.Until(a.NextAt.Time) < time.Hour
	}) && !slices.ContainsFunc(channels, func(c api.Channel) bool { return c.Pending > 0 })
}
