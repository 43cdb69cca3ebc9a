package slack

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"slices"
	"strings"
	"time"

	"errand/gateways"
	"errand/platform/slack"
)

// Catch-up reads every chat from one mark, which moves only once all of them are read. So a crash
// leaves no gap, and the inbox drops what is read twice.
const (
	maxBacklog   = 7 * 24 * time.Hour
	threadMemory = 3 * 24 * time.Hour // before the mark
)

// cursorName keeps the notes of different bots apart: a new app starts with no past.
func (t translator) cursorName(name string) string {
	return t.self.TeamID + "/" + t.self.UserID + "/" + name
}

// threadCursor notes that a thread is active. It is no position, so it cannot hide a gap.
func (t translator) threadCursor(event gateways.Event) *gateways.Cursor {
	return &gateways.Cursor{Name: t.cursorName("thread/" + event.Place.Chat + "/" + event.Place.Thread), Value: event.MessageID}
}

func (c *connection) saveMark(ctx context.Context, ts string) error {
	return c.inbox.SaveCursor(ctx, gateways.Cursor{Name: c.cursorName("since"), Value: ts})
}

// loadCursors sets the first mark before the first socket opens, which keeps older history out for good.
func (c *connection) loadCursors(ctx context.Context) error {
	cursors, err := c.inbox.Cursors(ctx)
	if err != nil {
		return err
	}
	at := slices.IndexFunc(cursors, func(cursor gateways.Cursor) bool { return cursor.Name == c.cursorName("since") })
	if at < 0 {
		c.since = slack.TS(time.Now())
		return c.saveMark(ctx, c.since)
	}
	c.since = max(cursors[at].Value, slack.TS(time.Now().Add(-maxBacklog)))
	c.threads = map[string][]string{}
	recent := slack.TS(slack.Time(c.since).Add(-threadMemory))
	for _, cursor := range cursors {
		if place, ok := strings.CutPrefix(cursor.Name, c.cursorName("thread/")); ok && cursor.Value > recent {
			chat, thread, _ := strings.Cut(place, "/")
			c.threads[chat] = append(c.threads[chat], thread)
		}
	}
	return nil
}

// catchUp goes on until every chat is read. Failures that may pass leave live events alone.
func (c *connection) catchUp(connected time.Time) {
	for pause := time.Second; ; pause = min(2*pause, 10*time.Minute) {
		err := c.sweep()
		if err == nil {
			break
		}
		if slack.Refused(err) && !closedForGood(err) {
			c.fail(err) // the bot token was revoked
		}
		if c.ctx.Err() == nil {
			slog.Warn("Catching up on Slack failed; trying again", "in", pause, "error", err)
		}
		select {
		case <-time.After(pause):
		case <-c.ctx.Done():
			return
		}
	}
	c.mu.Lock()
	c.caughtUp = true
	c.mu.Unlock()
	if err := c.saveMark(c.ctx, max(c.since, slack.TS(connected.Add(-slack.ClockSkew)))); err != nil {
		c.fail(err)
	}
}

// sweep reads the chats that are not caught up, one at a time for the rate limit's sake, direct chats first.
func (c *connection) sweep() error {
	chats, err := c.client.ChatsOf(c.ctx, "")
	slices.SortStableFunc(chats, func(a, b slack.Chat) int { return cmp.Compare(a.Title, b.Title) })
	for _, chat := range chats {
		c.mu.Lock()
		missed := c.backlogOf(chat.ID)
		c.mu.Unlock()
		<-missed.done
		if c.ctx.Err() != nil {
			return c.ctx.Err()
		}
		if missed.err != nil {
			err = missed.err
			c.mu.Lock()
			c.lane(chat.ID).backlog = nil
			c.mu.Unlock()
		}
	}
	return err
}

// A backlog is one attempt to catch up one chat.
type backlog struct {
	started time.Time
	done    chan struct{}
	err     error
}

// backlogOf starts the attempt for whoever needs it first: the sweep, or a new message. It needs c.mu.
func (c *connection) backlogOf(chat string) *backlog {
	l := c.lane(chat)
	if l.backlog == nil {
		missed := &backlog{started: time.Now(), done: make(chan struct{})}
		l.backlog = missed
		c.work.Go(func() {
			defer close(missed.done)
			missed.err = c.storeMissed(chat)
		})
	}
	return l.backlog
}

func (c *connection) storeMissed(chat string) error {
	messages, threads, err := c.readMissed(chat)
	if closedForGood(err) {
		slog.Warn("A Slack chat cannot be caught up", "chat", chat, "error", err)
		return nil
	}
	if err != nil {
		return err
	}
	messages = slices.DeleteFunc(messages, func(m slack.Message) bool { return m.Timestamp <= c.since || !c.fromPerson(&m) })
	for batch := range slices.Chunk(slack.InOrder(messages), slack.HistoryPage) {
		events := make([]gateways.Event, len(batch))
		for i := range batch {
			m := &batch[i]
			m.Channel = chat
			if events[i], err = c.message(c.ctx, m, threads[slack.ThreadOf(m)]); err != nil {
				return err
			}
		}
		if err := c.store(events...); err != nil {
			return err
		}
	}
	return nil
}

// closedForGood is false for a rejected token: with a new one, the same messages can be read.
func closedForGood(err error) bool {
	refusal, ok := errors.AsType[*gateways.SendError](err)
	return ok && (refusal.Reason == gateways.Refused || refusal.Reason == gateways.LostThread)
}

// readMissed returns all messages since the mark, among older ones, and the threads that it read.
// History holds no replies, but each message in it names its latest, so a whole page of it is read
// however little is new. Threads that start further back are known from their cursors.
func (c *connection) readMissed(chat string) (messages []slack.Message, threads map[string][]slack.Message, err error) {
	changed := map[string]bool{}
	for _, thread := range c.threads[chat] {
		changed[thread] = true
	}
	for m, err := range c.client.History(c.ctx, chat, slack.Span{}) {
		if err != nil {
			return nil, nil, err
		}
		if thread := slack.ThreadOf(&m); thread == "" {
			changed[m.Timestamp] = m.LatestReply > c.since
		} else if m.Timestamp > c.since { // a reply that was also sent to the channel
			changed[thread] = true
		}
		if messages = append(messages, m); len(messages) >= slack.HistoryPage && m.Timestamp <= c.since {
			break
		}
	}
	threads = map[string][]slack.Message{}
	for thread, mayHaveNews := range changed {
		if !mayHaveNews {
			continue
		}
		if threads[thread], err = c.client.Thread(c.ctx, chat, thread, slack.Span{}); err != nil && !closedForGood(err) {
			return nil, nil, err
		}
		messages = append(messages, threads[thread]...)
	}
	return messages, threads, nil
}
