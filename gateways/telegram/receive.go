package telegram

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"errand/gateways"
	"errand/platform/telegram"
)

// pollWait is below the minute after which many proxies cut a quiet connection.
const pollWait = 45 * time.Second

// Run polls until ctx ends or a poll fails. It needs no cursor: Telegram serves an update
// again until a poll passes its id, and that happens only after it is stored.
func (g *Gateway) Run(ctx context.Context, inbox gateways.Inbox) error {
	err := g.receive(ctx, inbox)
	if ctx.Err() != nil {
		return ctx.Err()
	}
	refused, ok := errors.AsType[*gateways.SendError](err)
	if ok && (refused.Reason == gateways.Unauthorized || errors.Is(err, telegram.ErrWebhook)) {
		return &gateways.Fatal{Err: refused.Err}
	}
	return err
}

func (g *Gateway) receive(ctx context.Context, inbox gateways.Inbox) error {
	var chores sync.WaitGroup // calls that no message should wait for
	defer chores.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()

	me, err := g.client.Me(ctx)
	if err != nil {
		return err
	}
	// The first poll does not wait, so that its success can stand for a connection.
	updates, err := g.client.Updates(ctx, 0, 0)
	if err != nil {
		return err
	}
	inbox.Connected("@" + me.Username)
	chores.Go(func() { g.registerMenu(ctx) })

	reader := translator{me: me, gateway: g.Traits().Name, menu: g.menu}
	var albums albums
	var offset int64
	for {
		ready, held := albums.settle(updates)
		if events := reader.events(ready); len(events) > 0 {
			if err := inbox.Store(ctx, events...); err != nil {
				return err
			}
		}
		for _, p := range ready {
			if click := p[0].Click; click != nil {
				// A failure leaves a spinner for some seconds, and nothing worse.
				chores.Go(func() { _ = g.client.AnswerClick(ctx, click.ID) })
			}
		}
		// The offset follows the batch even downwards: ids start anew after a quiet week.
		if len(held) > 0 {
			offset = held[0][0].ID
			pause(ctx, albumWait)
		} else if len(updates) > 0 {
			offset = updates[len(updates)-1].ID + 1
		}
		if updates, err = g.client.Updates(ctx, offset, pollWait); err != nil {
			return err
		}
	}
}

func (g *Gateway) registerMenu(ctx context.Context) {
	if len(g.menu) == 0 {
		return
	}
	if err := g.client.SetMenu(ctx, g.menu); err != nil && ctx.Err() == nil {
		slog.Warn("could not set Telegram's command menu", "error", err)
	}
}
