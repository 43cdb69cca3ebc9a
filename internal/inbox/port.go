package inbox

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync/atomic"
	"time"

	"errand/gateways"
	"errand/internal/lanes"
	"errand/internal/people"
	"errand/internal/store"
)

// steadyAfter is how long a connection must last before the pauses start short again.
const steadyAfter = 30 * time.Second

// A Port is the inbox as one gateway sees it.
type Port struct {
	inbox   *Inbox
	gateway string
	// keepsChannels is set for an app whose history cannot be read back later.
	keepsChannels bool
	online        atomic.Bool
	run           func(context.Context, gateways.Inbox) error
}

var _ gateways.Inbox = (*Port)(nil)

// Port returns the way in for a gateway.
func (in *Inbox) Port(gateway gateways.Gateway) *Port {
	_, hasHistory := gateway.(gateways.Historian)
	return &Port{inbox: in, gateway: gateway.Traits().Name, keepsChannels: !hasHistory, run: gateway.Run}
}

// Receive keeps the gateway connected until ctx ends, or returns the error that reconnecting cannot mend.
func (p *Port) Receive(ctx context.Context) error {
	for pause := lanes.Backoff(); ; {
		began := time.Now()
		err := p.connect(ctx)
		p.online.Store(false)
		if ctx.Err() != nil {
			return nil
		}
		if _, fatal := errors.AsType[*gateways.Fatal](err); fatal {
			return err
		}
		if time.Since(began) > steadyAfter {
			pause.Reset()
		}
		wait := pause.NextBackOff()
		if refusal, ok := errors.AsType[*gateways.SendError](err); ok {
			wait = max(wait, refusal.RetryAfter)
		}
		slog.Warn("disconnected", "gateway", p.gateway, "error", err, "retry_in", wait.Round(time.Millisecond))
		if lanes.Sleep(ctx, wait) != nil {
			return nil
		}
	}
}

func (p *Port) connect(ctx context.Context) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic: %v", cause)
		}
	}()
	return p.run(ctx, p)
}

// Name is the gateway's.
func (p *Port) Name() string { return p.gateway }

// Online reports whether events can arrive.
func (p *Port) Online() bool { return p.online.Load() }

// Connected implements gateways.Inbox.
func (p *Port) Connected(botName string) {
	if !p.online.Swap(true) && p.gateway != people.Terminal {
		slog.Info("connected", "gateway", p.gateway, "as", botName)
	}
}

// Cursors implements gateways.Inbox.
func (p *Port) Cursors(context.Context) ([]gateways.Cursor, error) {
	return store.All(p.inbox.DB, func(c *gateways.Cursor) []any { return []any{&c.Name, &c.Value, store.Time(&c.At)} },
		`SELECT name, value, at FROM cursors WHERE gateway = $1`, p.gateway)
}

// SaveCursor implements gateways.Inbox.
func (p *Port) SaveCursor(_ context.Context, cursor gateways.Cursor) error {
	return p.inbox.DB.Write(func(tx *store.Tx) error { return p.saveCursor(tx, cursor) })
}

func (p *Port) saveCursor(tx *store.Tx, cursor gateways.Cursor) error {
	return tx.Exec(`INSERT INTO cursors (gateway, name, value, at) VALUES ($1, $2, $3, $4)
		ON CONFLICT (gateway, name) DO UPDATE SET value = $3, at = $4`, p.gateway, cursor.Name, cursor.Value, store.Now())
}

// Failure returns the reason for which the event with this key failed, or nil if it did not.
func (p *Port) Failure(key string) error {
	reason, err := store.Value[string](p.inbox.DB, `SELECT reason FROM inbox WHERE key = $1 AND state = $2`, p.gateway+":"+key, Failed)
	if reason != "" {
		return errors.New("the message was not answered: " + reason)
	}
	return err
}
