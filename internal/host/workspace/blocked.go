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
	maxTallies  = 256 // contexts that have a count; one more clears them all
	maxSuspects = 3
)

// A tally keeps what the proxies have seen of each context since its last turn.
// The operator's checks and workers have no context, so they are counted under their conversation's name.
type tally struct {
	mu     sync.Mutex
	counts map[string]*count
}

type count struct {
	blocked event.Blocked
	keyUsed bool // the proxy has put a model provider's key in a request
	// suspects are the hosts to which the proxy only passed TLS through, while a provider's key was
	// hidden. One of them may be a gateway, which then got the placeholder in place of the key.
	suspects []event.Block
}

// watch sets a proxy's callbacks, so that they add to the count of a context.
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

// TakeBlocked returns what the proxy has refused a context's processes since the last
// call. If the agent's program failed and its provider's key was never used, it adds
// the hosts that may be a gateway, and may have got the key's placeholder.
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
		blocked.Others += c.blocked.Others
		blocked.Public = !w.cfg.Network.Confined
	}
	return blocked
}
