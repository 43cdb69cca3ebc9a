package discord

import (
	"context"
	"encoding/json"
	"log/slog"
	"slices"
	"time"

	"errand/gateways"
	"errand/platform/discord"
)

type guildEvent struct {
	discord.Guild
	Unavailable bool              `json:"unavailable"`
	JoinedAt    time.Time         `json:"joined_at"`
	Threads     []discord.Channel `json:"threads"`
}

type roleEvent struct {
	GuildID string       `json:"guild_id"`
	Role    discord.Role `json:"role"`
}

// jobFor runs beside the jobs, as each event arrives. It returns nil for an event of no interest.
func (c *connection) jobFor(ctx context.Context, event string, data json.RawMessage) job {
	switch event {
	case "READY":
		return c.ready
	case "GUILD_CREATE":
		if guild, ok := decode[guildEvent](event, data); ok && !guild.Unavailable {
			return infallible(func() { c.enter(guild) })
		}
	case "CHANNEL_CREATE", "CHANNEL_UPDATE", "THREAD_CREATE", "THREAD_UPDATE":
		if channel, ok := decode[discord.Channel](event, data); ok {
			return infallible(func() { c.learnChannel(channel) })
		}
	case "GUILD_ROLE_CREATE", "GUILD_ROLE_UPDATE":
		if change, ok := decode[roleEvent](event, data); ok {
			return infallible(func() { c.learnRole(change) })
		}
	case "MESSAGE_CREATE":
		if m, ok := decode[discord.Message](event, data); ok {
			if m.GuildID == "" {
				c.directs.Store(m.ChannelID, nil)
			}
			return func(ctx context.Context) error { return c.receive(ctx, m) }
		}
	case "INTERACTION_CREATE":
		if pressed, ok := decode[click](event, data); ok && pressed.isButton() {
			return c.clickJob(ctx, pressed)
		}
	}
	return nil
}

func decode[T any](event string, data json.RawMessage) (value T, ok bool) {
	if err := json.Unmarshal(data, &value); err != nil {
		slog.Error("cannot read a Discord event", "event", event, "error", err)
		return value, false
	}
	return value, true
}

func infallible(work func()) job {
	return func(context.Context) error {
		work()
		return nil
	}
}

func (c *connection) guild(id string) *discord.Guild {
	if c.guilds[id] == nil {
		c.guilds[id] = &discord.Guild{ID: id}
	}
	return c.guilds[id]
}

func (c *connection) learnChannel(channel discord.Channel) {
	guild := c.guild(channel.GuildID)
	guild.Channels = append(slices.DeleteFunc(guild.Channels, func(old discord.Channel) bool { return old.ID == channel.ID }), channel)
}

func (c *connection) learnRole(change roleEvent) {
	guild := c.guild(change.GuildID)
	guild.Roles = append(slices.DeleteFunc(guild.Roles, func(old discord.Role) bool { return old.ID == change.Role.ID }), change.Role)
}

// receive stores a message from the socket, after any that its chat is missing.
func (c *connection) receive(ctx context.Context, m discord.Message) error {
	in := chat{m.GuildID, m.ChannelID}
	if in.guild == "" {
		if err := c.meet(ctx, in); err != nil {
			return err
		}
	}
	if err := c.catchUp(ctx, in, m.ID); err != nil {
		return err
	}
	events, err := c.eventsOf(ctx, in, m)
	switch seen := c.cursors.get(in.cursor()); {
	case err != nil:
		return err
	case len(events) > 0:
		events[0].Cursor = c.cursors.advance(in.cursor(), discord.Newest(seen, m.ID))
		return c.inbox.Store(ctx, events...)
	case seen == "": // A post of the bot's own makes its chat known. Later ones are not worth a write.
		return c.cursors.save(ctx, in.cursor(), m.ID)
	}
	return nil
}

// eventsOf translates what people wrote. A chat that is gone gives nothing, since nobody could be answered there.
func (c *connection) eventsOf(ctx context.Context, in chat, messages ...discord.Message) (events []gateways.Event, err error) {
	for _, m := range messages {
		if m.FromBot() || m.IsNotice() {
			continue
		}
		s, err := c.sceneIn(ctx, in)
		if discord.Gone(err) {
			return nil, nil
		} else if err != nil {
			return nil, err
		}
		event, err := s.translate(ctx, m)
		if err != nil {
			return nil, err
		}
		events = append(events, event)
	}
	return events, nil
}

func (c *connection) sceneIn(ctx context.Context, in chat) (s scene, err error) {
	s = scene{client: c.client, bot: c.bot, guild: c.guild(in.guild), channel: discord.DirectChat(in.channel)}
	if in.guild == "" {
		return s, nil
	}
	var known bool
	if s.channel, known = s.guild.Channel(in.channel); !known {
		if s.channel, err = c.client.Channel(ctx, in.channel); err == nil {
			c.learnChannel(s.channel)
		}
	}
	return s, err
}
