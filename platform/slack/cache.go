package slack

import (
	"sync"
	"time"
)

// cacheFor is also how long a member who becomes a guest may still count as a member.
const cacheFor = 5 * time.Minute

// A cache keeps answers, never failures. Its zero value is ready for use.
type cache[T any] struct {
	mu      sync.Mutex
	entries map[string]cached[T]
}

type cached[T any] struct {
	value T
	at    time.Time
}

func (c *cache[T]) get(key string, load func() (T, error)) (T, error) {
	c.mu.Lock()
	entry := c.entries[key]
	c.mu.Unlock()
	if time.Since(entry.at) < cacheFor {
		return entry.value, nil
	}
	value, err := load()
	if err == nil {
		c.put(key, value)
	}
	return value, err
}

func (c *cache[T]) put(key string, value T) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.entries == nil {
		c.entries = map[string]cached[T]{}
	}
	c.entries[key] = cached[T]{value, time.Now()}
}
