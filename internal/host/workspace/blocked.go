package workspace

import (
	"cmp"
	"slices"
	"sync"

	"github.com/rouse/rouse/internal/event"
	"github.com/rouse/rouse/internal/host/proxy"
	"github.com/rouse/rouse/internal/rules/reach"
	"github.com/rouse/rouse/wake"
)

const (
	maxTallies  = 256 // contexts whose counts wait for a turn to end
	maxSuspects = 3
)

// A tally keeps what the proxies have seen of each context since its last turn.
// The operator's checks and workers have no context, and go by their conversation's name.
type tally struct {
	mu     sync.Mutex
	counts map[string]*count
}

type count struct {
	blocked event.Blocked
	keyUsed bool
	// suspects are the hosts whose TLS passed unread while a model's key was hidden.
	suspects []event.Block
}

// watch has a proxy report to the count of a context.
func (t *tally) watch(cfg *proxy.Config, of wake.Conversation) {
	key := cmp.Or(of.ContextID, of.Name)
	cfg.Blocked = func(b event.Block) { t.note(key, func(c *count) { c.blocked.Add(b) }) }
	cfg.Used = func(name string) {
		t.note(key, func(c *count) { c.keyUsed = c.keyUsed || reach.IsProviderKey(name) })
	}
	model := slices.IndexFunc(cfg.Keys, func(k proxy.Key) bool { return reach.IsProviderKey(k.Name) })
	cfg.Tunnelled = func(host string) {
		if model < 0 {
			return
		}
		b := event.Block{Kind: event.KeyUnused, Host: host, Name: cfg.Keys[model].Name}
		t.note(key, func(c *count) {
			if len(c.suspects) < maxSuspects && !slices.Contains(c.suspects, b) {
				c.suspects = append(c.suspects, b)
			}
		})
	}
}

func (t *tally) note(key string, change func(*count)) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.counts[key] == nil {
		if len(t.counts) == maxTallies || t.counts == nil {
			t.counts = map[string]*count{}
		}
		t.counts[key] = &count{}
	}
	change(t.counts[key])
}

// TakeBlocked returns what the proxy has kept from a context's processes since it
// was last asked. If the agent's program has failed with no use of its model's key,
// that includes the hosts which may be a gateway that got the placeholder.
func (w *Workspace) TakeBlocked(of wake.Conversation, programFailed bool) (blocked event.Blocked) {
	t := &w.network().blocked
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, key := range []string{of.Name, cmp.Or(of.ContextID, of.Name)} {
		c := t.counts[key]
		if c == nil {
			continue
		}
		delete(t.counts, key)
		if programFailed && !c.keyUsed {
			c.blocked.Blocks = append(c.blocked.Blocks, c.suspects...)
		}
		for _, b := range c.blocked.Blocks {
			blocked.Add(b)
		}
		blocked.Others, blocked.Public = blocked.Others+c.blocked.Others, !w.cfg.Network.Confined
	}
	return blocked
}
