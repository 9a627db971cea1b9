package metrics

import (
	"context"
	"sync"
	"sync/atomic"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/rouse/rouse/internal/engine"
	"github.com/rouse/rouse/internal/event"
	"github.com/rouse/rouse/internal/store/history"
)

// timingBatch is how many turns share one read for their lateness, unless a scrape comes first.
const timingBatch = 500

var (
	outcomes = []event.Status{event.OK, event.Silent, event.Failed, event.Stopped, event.Interrupted}
	reasons  = []event.Type{event.TypeSkipped, event.TypeMissed, event.TypeHeld, event.TypeGated, event.TypeDropped}
)

// counters are the metrics that events add to.
type counters struct {
	engine                    *engine.Engine
	channelKinds              []string
	turns, notRun, deliveries *prometheus.CounterVec
	alerts                    prometheus.Counter
	lateness                  prometheus.Histogram

	following atomic.Bool
	last      int64 // the last event counted; only the follower uses it

	mu      sync.Mutex
	untimed []int64        // turns whose lateness is still to be read
	retried map[int64]bool // messages that the operator queued again, long after they were due
}

func newCounters(ctx context.Context, e *engine.Engine, channelKinds []string) (*counters, error) {
	counter := func(name, help string, labels ...string) *prometheus.CounterVec {
		return prometheus.NewCounterVec(prometheus.CounterOpts{Name: name, Help: help}, labels)
	}
	c := &counters{
		engine: e, channelKinds: channelKinds, retried: map[int64]bool{},
		turns:      counter("rouse_turns_total", "Turns that have ended.", "agent", "outcome"),
		notRun:     counter("rouse_not_run_total", "Times that an occurrence or a message did not run when it was due.", "reason"),
		deliveries: counter("rouse_deliveries_total", "Deliveries that a channel took, or that were given up.", "kind", "outcome"),
		alerts:     prometheus.NewCounter(prometheus.CounterOpts{Name: "rouse_alerts_total", Help: "Alerts to the operator."}),
		lateness: prometheus.NewHistogram(prometheus.HistogramOpts{
			Name: "rouse_wakeup_lateness_seconds", Help: "From when a wakeup was due to the start of its first turn.",
			Buckets: []float64{.001, .0025, .005, .01, .025, .05, .1, .25, .5, 1, 2.5, 10, 30, 60, 300, 1800, 3600, 6 * 3600},
		}),
	}
	latest, err := e.History().Events(ctx, "", history.Page{Limit: 1})
	if err != nil {
		return nil, err
	}
	for _, event := range latest {
		c.last = event.ID
	}
	c.follow()
	return c, nil
}

// follow counts events in the background, unless that is under way. After an
// error the next scrape takes it up where it stopped.
func (c *counters) follow() {
	if !c.following.CompareAndSwap(false, true) {
		return
	}
	go func() {
		defer c.following.Store(false)
		for u, err := range c.engine.Follow(context.Background(), "", c.last) {
			if err == nil && u.Event != nil {
				c.last = max(c.last, u.Event.ID)
				c.count(u.Event)
			}
		}
	}()
}

func (c *counters) count(e *event.Event) {
	switch e.Type {
	case event.TypeEnded:
		if ended, ok := e.Fact.(event.Ended); ok {
			c.turns.WithLabelValues(e.Agent, string(ended.Status)).Inc()
		}
	case event.TypeSkipped, event.TypeMissed, event.TypeHeld, event.TypeGated, event.TypeDropped:
		c.notRun.WithLabelValues(string(e.Type)).Inc()
	case event.TypeDelivered, event.TypeUndelivered:
		c.deliveries.WithLabelValues(e.Channel.Kind(), string(e.Type)).Inc()
	case event.TypeAlert:
		c.alerts.Inc()
	case event.TypeRetried:
		c.mu.Lock()
		defer c.mu.Unlock()
		if e.Schedule != "" {
			_ = c.observeLateness() // its first start still counts
			c.retried[e.Message] = true
		}
	case event.TypeStarted:
		c.mu.Lock()
		defer c.mu.Unlock()
		if c.untimed = append(c.untimed, e.Turn); len(c.untimed)%timingBatch == 0 {
			_ = c.observeLateness() // what is left is tried again, and a scrape reports the error
		}
	default:
	}
}

// observeLateness observes the lateness of the untimed turns. c.mu is held.
func (c *counters) observeLateness() error {
	ctx, cancel := context.WithTimeout(context.Background(), readTimeout)
	defer cancel()
	for len(c.untimed) > 0 {
		n := min(len(c.untimed), timingBatch)
		lateness, err := c.engine.History().Lateness(ctx, c.untimed[:n])
		if err != nil {
			return err
		}
		for message, late := range lateness {
			if !c.retried[message] {
				c.lateness.Observe(late.Seconds())
			}
		}
		c.untimed = c.untimed[n:]
	}
	return nil
}

// startAtZero makes each series that can be foreseen, since Prometheus sees no increase in one that first appears at 1.
func (c *counters) startAtZero() {
	for _, agent := range c.engine.AgentIDs() {
		for _, outcome := range outcomes {
			c.turns.WithLabelValues(agent, string(outcome))
		}
	}
	for _, reason := range reasons {
		c.notRun.WithLabelValues(string(reason))
	}
	for _, kind := range c.channelKinds {
		c.deliveries.WithLabelValues(kind, string(event.TypeDelivered))
		c.deliveries.WithLabelValues(kind, string(event.TypeUndelivered))
	}
}

func (c *counters) all() []prometheus.Collector {
	return []prometheus.Collector{c.turns, c.notRun, c.deliveries, c.alerts, c.lateness}
}

// Describe implements [prometheus.Collector].
func (c *counters) Describe(out chan<- *prometheus.Desc) {
	for _, metric := range c.all() {
		metric.Describe(out)
	}
}

// Collect implements [prometheus.Collector].
func (c *counters) Collect(out chan<- prometheus.Metric) {
	c.follow()
	c.startAtZero()
	c.mu.Lock()
	err := c.observeLateness()
	c.mu.Unlock()
	if err != nil {
		out <- prometheus.NewInvalidMetric(c.lateness.Desc(), err)
	}
	for _, metric := range c.all() {
		metric.Collect(out)
	}
}
