package slack

import (
	"context"
	"sync"
	"time"

	"errand/gateways"
	"errand/platform/slack"
)

// orderTime is how long new messages wait for their chat to be caught up.
// Past it, an ack in time counts for more than their order.
const orderTime = time.Second

// Run stores what one Socket Mode connection brings, and meanwhile catches up.
func (g *Gateway) Run(ctx context.Context, inbox gateways.Inbox) error {
	self, err := g.client.Self(ctx)
	if err != nil {
		return fatalIfRefused(err)
	}
	c := &connection{translator: translator{g.client, self}, inbox: inbox, outer: ctx, lanes: map[string]*lane{}}
	if err := c.loadCursors(ctx); err != nil {
		return err
	}
	c.ctx, c.fail = context.WithCancelCause(ctx)
	c.fail(g.client.Listen(c.ctx, c))
	c.work.Wait()
	return fatalIfRefused(context.Cause(c.ctx))
}

func fatalIfRefused(err error) error {
	if slack.Refused(err) {
		return &gateways.Fatal{Err: err}
	}
	return err
}

// A connection is the state of one Run.
type connection struct {
	translator
	inbox gateways.Inbox
	outer context.Context // the caller's
	ctx   context.Context // also ends with the socket, or at the first failure
	fail  context.CancelCauseFunc
	work  sync.WaitGroup

	since   string              // every message up to this ts is stored, or is not wanted
	threads map[string][]string // recently active ones, by chat

	mu       sync.Mutex
	lanes    map[string]*lane
	caughtUp bool
}

// A lane keeps one chat's order, so that a slow chat holds up no other.
type lane struct {
	last    chan struct{} // closed once the newest event is dealt with
	stored  string        // the ts of the last message, which comes twice if it is a mention
	backlog *backlog      // under connection.mu
}

// lane needs c.mu.
func (c *connection) lane(chat string) *lane {
	if c.lanes[chat] == nil {
		c.lanes[chat] = &lane{}
	}
	return c.lanes[chat]
}

func (c *connection) Hello() {
	connected := time.Now()
	c.inbox.Connected(c.self.Name)
	c.work.Go(func() { c.catchUp(connected) })
}

func (c *connection) Message(m *slack.Message, ack func()) {
	if !c.fromPerson(m) {
		ack()
		return
	}
	c.enqueue(m.Channel, ack, func(l *lane) error {
		if err := c.ctx.Err(); err != nil || l.stored == m.Timestamp {
			return err
		}
		event, err := c.message(c.ctx, m, nil)
		if err != nil {
			return err
		}
		if err := c.store(event); err != nil {
			return err
		}
		l.stored = m.Timestamp
		return nil
	})
}

// Click outlives the socket, since no catch-up would bring it back.
func (c *connection) Click(click slack.Click, ack func()) {
	c.enqueue(click.Chat, ack, func(*lane) error { return c.inbox.Store(c.outer, c.click(c.outer, click)) })
}

// store ends the connection if it fails, so that nothing later overtakes these events.
func (c *connection) store(events ...gateways.Event) error {
	// An event that was translated while the connection ended may lack names and quotes.
	err := c.ctx.Err()
	if err == nil {
		err = c.inbox.Store(c.ctx, events...)
	}
	if err != nil {
		c.fail(err)
	}
	return err
}

// enqueue runs store after the chat's earlier events, and acknowledges only its success.
func (c *connection) enqueue(chat string, ack func(), store func(*lane) error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	l, done := c.lane(chat), make(chan struct{})
	previous := l.last
	l.last = done
	var missed *backlog
	if !c.caughtUp {
		missed = c.backlogOf(chat)
	}
	c.work.Go(func() {
		defer close(done)
		if previous != nil {
			<-previous
		}
		if missed != nil {
			select {
			case <-missed.done:
			case <-time.After(time.Until(missed.started.Add(orderTime))):
			}
		}
		if err := store(l); err != nil {
			c.fail(err)
			return
		}
		ack()
	})
}
