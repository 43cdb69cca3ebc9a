package discord

import (
	"cmp"
	"context"
	"log/slog"
	"slices"
	"time"

	"errand/platform/discord"
)

const (
	// dormant is the age at which an archived thread is no longer worth a request on each connection.
	dormant = 30 * 24 * time.Hour
	// maxIntroductions limits the direct chats opened on one connection: Discord blocks bots that open many.
	maxIntroductions = 20
)

// ready plans the catch-up of direct chats. That of each guild follows when the guild arrives.
func (c *connection) ready(ctx context.Context) (err error) {
	c.inbox.Connected(c.bot.Name())
	for _, in := range c.cursors.chats("") {
		c.fallBehind(in, c.cursors.get(in.cursor()))
	}
	config := c.client.Config()
	unmet := slices.DeleteFunc(slices.Concat(config.Owners, config.Allow), func(user string) bool {
		return !discord.IsID(user) || c.cursors.get(userMet+user) != ""
	})
	for _, user := range unmet[:min(len(unmet), maxIntroductions)] {
		c.backlog = append(c.backlog, func(ctx context.Context) error { return c.introduce(ctx, user) })
	}
	c.directs.Range(func(id, _ any) bool {
		err = c.meet(ctx, chat{channel: id.(string)})
		return err == nil
	})
	return err
}

// introduce finds a configured user's direct chat, so that even their first message can be caught up.
// It shows them nothing.
func (c *connection) introduce(ctx context.Context, user string) error {
	id, err := c.client.OpenDirect(ctx, user)
	if err != nil {
		slog.Warn("cannot open a Discord direct chat", "user", user, "error", err)
		return nil
	}
	if err := c.meet(ctx, chat{channel: id}); err != nil {
		return err
	}
	return c.cursors.save(ctx, userMet+user, id)
}

// meet records a direct chat that is not known yet. It may hold messages from while the bot was down.
func (c *connection) meet(ctx context.Context, in chat) error {
	if c.cursors.get(in.cursor()) != "" {
		return nil
	}
	c.fallBehind(in, c.cursors.get(firstRun))
	return c.cursors.save(ctx, in.cursor(), c.cursors.get(firstRun))
}

// enter takes in a guild, and plans the catch-up of its chats.
func (c *connection) enter(event guildEvent) {
	guild := &event.Guild
	guild.Channels = append(guild.Channels, event.Threads...)
	c.guilds[guild.ID] = guild

	floor := discord.Newest(c.cursors.get(firstRun), discord.IDBefore(event.JoinedAt))
	seen := func(in chat) string {
		return discord.Newest(floor, cmp.Or(c.cursors.get(in.cursor()), c.cursors.get(guildSeen+guild.ID)))
	}
	for _, channel := range guild.Channels {
		if in := (chat{guild.ID, channel.ID}); channel.HasMessages() && discord.Newer(channel.LastMessageID, seen(in)) {
			c.fallBehind(in, seen(in))
		}
	}
	// An archived thread is not listed, and may have been written in before it was archived.
	for _, in := range c.cursors.chats(guild.ID) {
		if _, listed := guild.Channel(in.channel); !listed && discord.Newer(seen(in), discord.IDBefore(c.began.Add(-dormant))) {
			c.fallBehind(in, seen(in))
		}
	}
	// With this, a channel that is opened to the bot later does not bring its past along.
	c.backlog = append(c.backlog, func(ctx context.Context) error {
		return c.cursors.save(ctx, guildSeen+guild.ID, discord.IDBefore(c.began.Add(-time.Minute)))
	})
}

func (c *connection) fallBehind(in chat, after string) {
	c.behind[in] = after
	c.backlog = append(c.backlog, func(ctx context.Context) error { return c.catchUp(ctx, in, "") })
}

// catchUp stores what a chat is missing, oldest first. The cursor follows each page, so a crash leaves no gap.
// It stops short of live, if set: from that message on, the socket brings them in order with the clicks.
func (c *connection) catchUp(ctx context.Context, in chat, live string) error {
	after, behind := c.behind[in]
	delete(c.behind, in)
	for behind {
		page, err := c.client.After(ctx, in.channel, after)
		page = slices.DeleteFunc(page, func(m discord.Message) bool { return live != "" && !discord.Newer(live, m.ID) })
		if discord.Gone(err) {
			return c.cursors.save(ctx, in.cursor(), "")
		} else if err != nil || len(page) == 0 {
			return err
		}
		events, err := c.eventsOf(ctx, in, page...)
		if err == nil && len(events) > 0 {
			err = c.inbox.Store(ctx, events...)
		}
		if err != nil {
			return err
		}
		after, behind = page[len(page)-1].ID, len(page) == discord.PageSize
		if err := c.cursors.save(ctx, in.cursor(), after); err != nil {
			return err
		}
	}
	return nil
}
