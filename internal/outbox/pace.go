package outbox

import (
	"context"
	"maps"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"errand/gateways"
	"errand/internal/lanes"
)

// sweepFrom is the number of chats from which those at rest are forgotten.
const sweepFrom = 256

// A line is a gateway with the pace of its sends.
type line struct {
	gateways.Gateway
	traits gateways.Traits
	all    *rate.Limiter

	mu      sync.Mutex
	chats   map[string]*chatPace
	sweepAt int
}

type chatPace struct {
	limiter   *rate.Limiter
	notBefore time.Time // the end of a retry-after
}

func newLine(gateway gateways.Gateway) *line {
	l := &line{Gateway: gateway, traits: gateway.Traits(), all: rate.NewLimiter(rate.Inf, 1), chats: map[string]*chatPace{}, sweepAt: sweepFrom}
	if l.traits.SendsPerSecond > 0 {
		l.all = rate.NewLimiter(rate.Limit(l.traits.SendsPerSecond), 1)
	}
	return l
}

// pace needs l.mu.
func (l *line) pace(chat string) *chatPace {
	if pace := l.chats[chat]; pace != nil {
		return pace
	}
	if len(l.chats) >= l.sweepAt {
		maps.DeleteFunc(l.chats, func(_ string, p *chatPace) bool { return p.rested() })
		l.sweepAt = max(sweepFrom, 2*len(l.chats))
	}
	interval, burst := time.Duration(0), 1
	if l.traits.ChatPace != nil {
		interval, burst = l.traits.ChatPace(chat)
	}
	l.chats[chat] = &chatPace{limiter: rate.NewLimiter(rate.Every(interval), burst)}
	return l.chats[chat]
}

func (p *chatPace) rested() bool {
	full := p.limiter.Limit() == rate.Inf || p.limiter.Tokens() >= float64(p.limiter.Burst())
	return full && time.Now().After(p.notBefore)
}

// await returns when a send to chat is due.
func (l *line) await(ctx context.Context, chat string) error {
	l.mu.Lock()
	pace := l.pace(chat)
	due := time.Now()
	if pace.notBefore.After(due) {
		due = pace.notBefore
	}
	delay := time.Until(due) + pace.limiter.ReserveN(due, 1).DelayFrom(due)
	l.mu.Unlock()
	if err := lanes.Sleep(ctx, delay); err != nil {
		return err
	}
	return l.all.Wait(ctx)
}

// spare takes a send for a draft, but only one that no finished message is likely to need.
func (l *line) spare(chat string) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	pace := l.pace(chat)
	return pace.rested() && l.all.Allow() && pace.limiter.Allow()
}

func (l *line) throttle(chat string, wait time.Duration) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.pace(chat).notBefore = time.Now().Add(max(wait, 100*time.Millisecond))
}
