// Package lanes runs work one at a time for each key, and for different keys in parallel.
package lanes

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"github.com/cenkalti/backoff/v5"
)

// A Group has a goroutine for each key that has work, and none at rest.
type Group[K comparable] struct {
	ctx  context.Context
	work func(context.Context, K) error

	mu      sync.Mutex
	again   map[K]bool // has a key while its lane runs
	running sync.WaitGroup
}

// New returns a Group that lasts until ctx ends. work drains what is stored for a key,
// and is run again after a pause if it fails.
func New[K comparable](ctx context.Context, work func(context.Context, K) error) *Group[K] {
	return &Group[K]{ctx: ctx, work: work, again: map[K]bool{}}
}

// Wake makes sure that work starts for key after this moment.
func (g *Group[K]) Wake(key K) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.ctx.Err() != nil {
		return
	}
	_, busy := g.again[key]
	if g.again[key] = busy; !busy {
		g.running.Go(func() { g.run(key) })
	}
}

// Busy reports whether key's lane is running.
func (g *Group[K]) Busy(key K) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	_, busy := g.again[key]
	return busy
}

// Wait returns once ctx has ended and all work with it.
func (g *Group[K]) Wait() {
	<-g.ctx.Done()
	g.mu.Lock() // a Wake that saw ctx alive has started its lane by now
	running := &g.running
	g.mu.Unlock()
	running.Wait()
}

func (g *Group[K]) run(key K) {
	for pause := Backoff(); ; {
		if err := g.work(g.ctx, key); err != nil && g.ctx.Err() == nil {
			slog.Error("work failed and will be tried again", "lane", key, "error", err)
			if Sleep(g.ctx, pause.NextBackOff()) == nil {
				continue
			}
		}
		if !g.goesOn(key) {
			return
		}
	}
}

func (g *Group[K]) goesOn(key K) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.again[key] && g.ctx.Err() == nil {
		g.again[key] = false
		return true
	}
	delete(g.again, key)
	return false
}

// Backoff gives the pauses between attempts: a quarter of a second at first, half a minute at last.
func Backoff() *backoff.ExponentialBackOff {
	return &backoff.ExponentialBackOff{InitialInterval: 250 * time.Millisecond, RandomizationFactor: 0.3, Multiplier: 1.6, MaxInterval: 30 * time.Second}
}

// Sleep returns ctx's error if that ends first.
func Sleep(ctx context.Context, d time.Duration) error {
	if d <= 0 {
		return ctx.Err()
	}
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// Linger returns a context that ends a grace period after ctx, for a call that is better finished than cut.
func Linger(ctx context.Context, grace time.Duration) (context.Context, context.CancelFunc) {
	lingering, cancel := context.WithCancel(context.WithoutCancel(ctx))
	stop := context.AfterFunc(ctx, func() { time.AfterFunc(grace, cancel) })
	return lingering, func() { stop(); cancel() }
}
