package discord

import (
	"context"
	"encoding/json"
	"time"

	"errand/gateways"
	"errand/platform/discord"
)

// A job is one step of a connection. An error ends the connection, and the next one catches up.
type job func(context.Context) error

// A connection is the state of one Run. Jobs run one at a time, so they share it without a lock.
type connection struct {
	*Gateway
	inbox   gateways.Inbox
	bot     discord.User
	cursors *cursors
	began   time.Time // on Discord's clock

	live    chan job // from the socket, in its order
	backlog []job    // catch-up, which gives way to live
	guilds  map[string]*discord.Guild
	behind  map[chat]string // the id after which a chat's messages are missing
}

// Run implements gateways.Gateway.
func (g *Gateway) Run(ctx context.Context, inbox gateways.Inbox) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	// This comes first so that an outage or a bad token costs no Identify.
	bot, err := g.client.Me(ctx)
	if discord.Failed(err, gateways.Unauthorized) {
		return &gateways.Fatal{Err: err}
	} else if err != nil {
		return err
	}
	c := &connection{
		Gateway: g, inbox: inbox, bot: bot, began: g.client.Clock(time.Now()),
		live: make(chan job, 256), guilds: map[string]*discord.Guild{}, behind: map[chat]string{},
	}
	if c.cursors, err = loadCursors(ctx, inbox, bot.ID); err != nil {
		return err
	}
	if c.cursors.get(firstRun) == "" {
		time.Sleep(time.Millisecond) // Ids tell time by the millisecond: end this one, so none is in doubt.
		if err := c.cursors.save(ctx, firstRun, discord.IDBefore(c.began.Add(time.Millisecond))); err != nil {
			return err
		}
	}
	if err := c.cursors.awaitIdentify(ctx); err != nil {
		return err
	}
	go func() {
		err := g.client.Listen(ctx, func(event string, data json.RawMessage) { c.enqueue(ctx, c.jobFor(ctx, event, data)) })
		c.enqueue(ctx, func(context.Context) error { return err }) // after all that did arrive
	}()
	for ctx.Err() == nil {
		if err := c.next(ctx)(ctx); err != nil {
			return err
		}
	}
	return ctx.Err()
}

func (c *connection) enqueue(ctx context.Context, work job) {
	if work == nil {
		return
	}
	select {
	case c.live <- work:
	case <-ctx.Done():
	}
}

func (c *connection) next(ctx context.Context) job {
	if len(c.live) == 0 && len(c.backlog) > 0 {
		work := c.backlog[0]
		c.backlog = c.backlog[1:]
		return work
	}
	select {
	case work := <-c.live:
		return work
	case <-ctx.Done():
		return context.Context.Err
	}
}
