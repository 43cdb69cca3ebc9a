package discord

import (
	"context"
	"log/slog"
	"strings"
	"time"

	"errand/gateways"
)

// The names of cursors, and what each holds. A name that ends in a slash takes an id.
const (
	firstRun    = "first-run" // the id before which nothing is ever caught up
	identifyDue = "identify"  // the time at which the Identify frames so far are paid off
	chatSeen    = "chat/"     // the last message of a chat with none missing before it; empty once the chat is gone
	guildSeen   = "guild/"    // the id before which a guild's channels lack nothing
	userMet     = "user/"     // the direct chat of someone in owners or allow
)

// A chat is a channel, thread or direct chat. The last has no guild.
type chat struct{ guild, channel string }

func (c chat) cursor() string { return chatSeen + c.guild + "/" + c.channel }

// cursors are those of one bot account.
type cursors struct {
	inbox  gateways.Inbox
	prefix string
	values map[string]string
}

func loadCursors(ctx context.Context, inbox gateways.Inbox, botID string) (*cursors, error) {
	saved, err := inbox.Cursors(ctx)
	c := &cursors{inbox: inbox, prefix: botID + "/", values: map[string]string{}}
	for _, cursor := range saved {
		if name, ours := strings.CutPrefix(cursor.Name, c.prefix); ours {
			c.values[name] = cursor.Value
		}
	}
	return c, err
}

func (c *cursors) get(name string) string { return c.values[name] }

// advance returns the cursor for the caller to save. If that fails, the connection ends and this copy with it.
func (c *cursors) advance(name, value string) *gateways.Cursor {
	c.values[name] = value
	return &gateways.Cursor{Name: c.prefix + name, Value: value}
}

func (c *cursors) save(ctx context.Context, name, value string) error {
	if c.values[name] == value {
		return nil
	}
	return c.inbox.SaveCursor(ctx, *c.advance(name, value))
}

// chats returns the known chats of a guild, or for no guild the direct ones.
func (c *cursors) chats(guild string) (known []chat) {
	for name, value := range c.values {
		if channel, ok := strings.CutPrefix(name, chat{guild: guild}.cursor()); ok && value != "" {
			known = append(known, chat{guild, channel})
		}
	}
	return known
}

// Discord resets the token of a bot that identifies 1,000 times in a day. These allow 460 connections,
// and discordgo may identify a second time in each.
const (
	identifyBurst    = 100
	identifyInterval = 4 * time.Minute
)

// awaitIdentify waits until another Identify is safe, and records it ahead of any crash.
func (c *cursors) awaitIdentify(ctx context.Context) error {
	due, _ := time.Parse(time.RFC3339Nano, c.get(identifyDue))
	wait, due := identifyTurn(due, time.Now())
	if wait > 0 {
		slog.Warn("connecting to Discord too often; waiting, so that it does not reset the token", "wait", wait.Round(time.Second))
		if err := sleep(ctx, wait); err != nil {
			return err
		}
	}
	return c.save(ctx, identifyDue, due.UTC().Format(time.RFC3339Nano))
}

// identifyTurn adds an interval to the debt. A clock that was set back costs one interval at most.
func identifyTurn(due, now time.Time) (wait time.Duration, nextDue time.Time) {
	const credit = identifyBurst * identifyInterval
	debt := min(max(due.Sub(now), 0), credit) + identifyInterval
	return max(debt-credit, 0), now.Add(debt)
}
