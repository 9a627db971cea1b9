package chat

import "sync"

// A Cache keeps what a service has told. It is emptied when it is full, since threads and people come without end.
// The zero one is ready to use, and it is safe for concurrent use.
type Cache[K comparable, V any] struct {
	mu      sync.Mutex
	entries map[K]V
}

// Get returns the value of a key. If it has none, it calls fetch and keeps what that returns without an error.
func (c *Cache[K, V]) Get(key K, fetch func() (V, error)) (value V, err error) {
	c.mu.Lock()
	value, known := c.entries[key]
	c.mu.Unlock()
	if !known {
		if value, err = fetch(); err == nil {
			c.Put(key, value)
		}
	}
	return value, err
}

// Put sets the value of a key.
func (c *Cache[K, V]) Put(key K, value V) {
	const maxEntries = 256
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.entries == nil || len(c.entries) >= maxEntries {
		c.entries = map[K]V{}
	}
	c.entries[key] = value
}
